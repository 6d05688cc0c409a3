//! Replays the tables in the real shells.

mod shells;

use std::collections::BTreeSet;

use self::shells::at_hand;
pub use self::shells::printed;
use super::*;

/// A `match` cannot list its keys, so they are taken from the strings in the tables' source.
fn rows<T>(table: impl Fn(&str) -> Option<T>) -> Vec<(&'static str, T)> {
    let sources = [
        include_str!("builtins.rs"),
        include_str!("identity.rs"),
        include_str!("options.rs"),
        include_str!("variables.rs"),
    ];
    let strings: BTreeSet<&str> = sources.iter().flat_map(|text| text.split('"')).collect();
    strings.into_iter().filter_map(|name| Some((name, table(name)?))).collect()
}

/// Asks each shell about each name, and fails where those that say yes are not the table's.
#[track_caller]
fn expect_shells(rows: &[(&str, Shells)], question: impl Fn(Shell, &str) -> String) {
    assert!(!rows.is_empty());
    let mut faults = Vec::new();
    for &(name, listed) in rows {
        let says_yes =
            |shell| printed(shell, &format!("{} && echo yes", question(shell, name))) == "yes\n";
        for shell in at_hand().iter().filter(|&it| says_yes(it) != listed.contains(it)) {
            let (shell, listed) = (shell.full_name(), listed.contains(shell));
            faults.push(format!("`{name}` under {shell}: the table says {listed}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

const ZSH_MODULES: &str = "zmodload zsh/datetime zsh/net/socket zsh/net/tcp zsh/stat zsh/system \
                           zsh/zprof zsh/zpty zsh/zselect";

#[test]
fn builtins_are_in_the_listed_shells_and_no_others() {
    let shells = |name: &str| match uneven_builtin(name) {
        // Not every build of zsh has zsh/pcre.
        _ if name.starts_with("pcre_") => None,
        Some(builtin) => Some(builtin.shells),
        None => is_common_builtin(name).then_some(Shells::ALL),
    };
    expect_shells(&rows(shells), |shell, name| {
        let is_known = format!("PATH=/nowhere; command -v -- '{name}' >/dev/null");
        match (shell.program(), name) {
            (Program::Zsh, "compdef") => format!("autoload compinit; compinit -D -u; {is_known}"),
            (Program::Zsh, _) => format!("{ZSH_MODULES}\n{is_known} || autoload +X -- '{name}'"),
            _ => is_known,
        }
    });
}

#[test]
fn every_builtin_of_bash_is_listed() {
    let bashes = at_hand().filter(|it| it.program() == Program::Bash);
    let names: String = bashes.iter().map(|it| printed(it, "compgen -b")).collect();
    assert!(names.contains("mapfile"), "{names}");
    let missing: Vec<_> = names.lines().filter(|name| !is_builtin(name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

/// What has to happen before a shell sets this variable.
fn occasion(shell: Shell, name: &str) -> &'static str {
    match (shell.program(), name) {
        (Program::Bash | Program::AppleSh | Program::Zsh, "BASH_REMATCH") => "[[ a =~ (a) ]]",
        (
            Program::Bash | Program::AppleSh | Program::Zsh,
            "match" | "MATCH" | "mbegin" | "mend" | "MBEGIN" | "MEND",
        ) => "[[ a =~ (a) ]]",
        (Program::Bash | Program::AppleSh | Program::Zsh, "COPROC" | "COPROC_PID") => "coproc cat",
        (Program::Bash | Program::AppleSh, "BASH_ARGC" | "BASH_ARGV") => "shopt -s extdebug",
        (_, "BASH_ALIASES") => "alias a=b",
        (_, "BASH_CMDS") => "hash ls",
        (Program::Zsh, "sysparams") => "zmodload zsh/system",
        _ => ":",
    }
}

#[test]
fn variables_are_set_by_the_listed_shells_and_no_others() {
    expect_shells(&rows(|name| Some(uneven_variable(name)?.shells)), |shell, name| {
        let is_set = match shell.program() {
            Program::Bash | Program::AppleSh => format!("[ -n \"${{{name}[*]+set}}\" ]"),
            _ => format!("[ -n \"${{{name}+set}}\" ]"),
        };
        format!("{}\nwithin() {{ {is_set}; }}\nwithin argument", occasion(shell, name))
    });
}

#[test]
fn telltale_variables_have_a_value_only_in_their_own_shell() {
    let owners = |name: &str| {
        identity(name, Dialect::Bash.usual_shell())?;
        Some(Shells::ALL.filter(|shell| !matches!(identity(name, shell), Some(Identity::Unset))))
    };
    expect_shells(&rows(owners), |_, name| format!("[ -n \"${name}\" ]"));
}

/// Whether the shell treats an assignment to the name in this way.
fn behaves_as(reserved: Reserved, shell: Shell, name: &str) -> bool {
    let assign = format!("{name}=plain-text");
    let says = |script: String| printed(shell, &script);
    let is_refused = || says(format!("( {assign} ) 2>&1 | grep -c 'read-*only'")) == "1\n";
    let kept = || says(format!(":\n{assign}\n:\necho \"[${name}]\""));
    match reserved {
        Reserved::ReadOnly => is_refused(),
        Reserved::TiedTo(other) => says(format!("{assign}\necho \"${other}\"")) == "plain-text\n",
        // It takes a plain value, but a script that appends finds it filled already.
        Reserved::Typed if name == "signals" => says("echo $signals".to_owned()).contains("HUP"),
        Reserved::Typed => !is_refused() && kept() != "[plain-text]\n",
        Reserved::Ignored => !is_refused() && !["", "[plain-text]\n"].contains(&kept().as_str()),
        // Only root may change its identity, so for others the proof is that the value is not kept.
        Reserved::Identity => {
            let flag = if name == "USERNAME" { "-un" } else { "-g" };
            let answer = says(format!("( {assign}; echo \"${name}\"; id {flag} ) | sort -u"));
            !is_refused() && answer.lines().count() <= 1 && !answer.contains("plain-text")
        }
    }
}

#[test]
fn reserved_names_do_what_the_table_says() {
    let mut faults = Vec::new();
    let rows = rows(reservation);
    assert!(!rows.is_empty());
    for (name, Reservation { shells, kind: reserved, .. }) in rows {
        for shell in shells.usual().iter() {
            if !behaves_as(reserved, shell, name) {
                faults.push(format!("under {shell} `{name}` is not {reserved:?}"));
            }
            assert!(!behaves_as(reserved, shell, "ordinary"), "{reserved:?} fits any name");
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn features_are_in_the_listed_shells_and_follow_their_options() {
    let mut faults = Vec::new();
    for &(feature, example) in features::EXAMPLES {
        for shell in at_hand().iter() {
            let command = |(option, state)| shell.program().option_command(option, state).unwrap();
            for switch in feature.switches(shell).map(command).chain([String::new()]) {
                let has_it = printed(shell, &format!("{switch}\n{example} && echo yes")) == "yes\n";
                if has_it != (shell.has(feature) == switch.is_empty()) {
                    let name = shell.full_name();
                    faults.push(format!("{feature:?} is {has_it} under {name} after `{switch}`"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn set_takes_the_listed_names() {
    // Turned on, `noexec` and `onecmd` would end the script.
    expect_shells(&rows(|name| Some(set_option(name)?.shells)), |_, name| {
        format!("(set +o {name})")
    });
}
