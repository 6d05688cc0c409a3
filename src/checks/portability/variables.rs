//! Variables that only some shells set, and `$0`.

use super::facts;
use super::look::Look;
use super::words::Expansion;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::{EmbeddedAs, Site, Written};
use crate::syntax::{CommandKind, OperatorKind, Parameter, Role, is_name};
use crate::targets::{self};
use crate::targets::{Shell, Shells};

/// Says whether the variable is one of a shell's own, which no array rule should judge.
pub fn check_read(look: Look, it: Expansion) -> bool {
    let name = it.parameter.name;
    if name == "0" && look.is_crossed() {
        dollar_zero(look, it);
    }
    if targets::uneven_variable(name).is_none() {
        return false;
    }
    // In `tmp$$-$RANDOM` the process id already makes the name unique.
    if name == "RANDOM" && it.place.word.mentions("$") {
        return true;
    }
    let has_fallback = matches!(
        it.parameter.operator_kind(),
        Some(OperatorKind::Default | OperatorKind::AssignDefault)
    ) || it.parameter.operator_kind() == Some(OperatorKind::Alternative)
        && is_presence_test(it);
    let is_own = if has_fallback {
        look.site.all_writes(name).next().is_some()
    } else {
        check_name(look, name, it.part.span, it.place.role)
    };
    // sh still rejects the subscript, and zsh numbers bash's captures from 1.
    let is_shifted = name == "BASH_REMATCH"
        && look.running.contains(Shell::Zsh)
        && look.site.has_option(Shell::Zsh, "bashrematch");
    !(is_own || is_shifted || has_fallback && look.running == Shells::SH.usual())
}

/// `${name+x}` asks whether the shell has the variable, and `${ZSH_VERSION:+…}` which shell it is.
fn is_presence_test(it: Expansion) -> bool {
    let has_colon = it.parameter.operator.as_ref().is_some_and(|it| it.symbol.starts_with(':'));
    let name = it.parameter.name;
    !has_colon
        || name.starts_with("BASH")
        || name.starts_with("ZSH")
        || name.starts_with(char::is_lowercase)
}

/// Reports the read of a variable that a running shell leaves empty. True if the script sets it.
pub fn check_name(look: Look, name: &str, span: Span, role: Role) -> bool {
    let site = look.site;
    let Some(variable) = targets::uneven_variable(name) else { return false };
    if (look.running - variable.shells).is_empty() && !look.is_crossed() {
        return false;
    }
    let is_extended = |what| {
        matches!(what, Written::Array(_))
            && targets::reserved_in(Shell::Zsh, name).is_some()
            && look.written_for() == Some(Shell::Zsh)
    };
    if site.all_writes(name).any(|it| !is_extended(it.write.what)) {
        return true;
    }
    let Some(clash) = look.only_in(variable.shells) else { return false };
    let is_provided = |shell| match name {
        "BASH_REMATCH" if site.has_option(shell, "bashrematch") => true,
        "EPOCHSECONDS" | "EPOCHREALTIME" => {
            shell == Shell::Zsh
                && (look.written_for() == Some(shell) || site.calls("zmodload").next().is_some())
        }
        _ => has_counterpart(site, name, shell),
    };
    let Some(clash) = clash.unless(is_provided).filter(|_| {
        is_shells_own(look, name, variable.shells) && !asks_for_shell(look, name, role)
    }) else {
        return false;
    };
    let rule = if variable.shells == Shells::ZSH { Rule::ZshVariable } else { Rule::BashVariable };
    let stops = clash.wrong.iter().any(|shell| site.option(shell, "unset") == Some(false));
    let effect = if stops {
        "so `set -u` stops the script"
    } else {
        "so the script goes on with an empty value"
    };
    let message = format!("`{name}` is not set under {}, {effect}", clash.wrong);
    let prelude = match name {
        "BASH_REMATCH" | "match" | "MATCH" | "mbegin" | "mend" | "MBEGIN" | "MEND" => {
            "[[ abcd =~ (a)(b)(c)(d) ]] 2>/dev/null; "
        }
        "PIPESTATUS" | "pipestatus" => "false | true | true; ",
        "argv" => "set -- a b; ",
        "COPROC" | "COPROC_PID" => "eval 'coproc sleep 1' 2>/dev/null; ",
        _ => "",
    };
    // Values such as paths and process ids differ from run to run.
    let shows = |code: &str| format!("{prelude}value=\"{code}\"\nshow \"${{value:+has a value}}\"");
    let mut probe = clash.report(rule, span, message, variable.advice);
    let spelt = look.text(span);
    probe.running(shows(&if spelt.starts_with('$') {
        spelt.to_string()
    } else {
        format!("${spelt}")
    }));
    probe.or_running(format!(
        "# {spelt}\nwithin() {{ {prelude}show \"${{{name}+is set}}\"; }}\nwithin",
        spelt = spelt.replace('\n', " ")
    ));
    false
}

/// Whether the name can only mean the shell's variable, and not one from the environment or
/// from a file that is out of sight.
fn is_shells_own(look: Look, name: &str, owners: Shells) -> bool {
    let is_distinctive = name.starts_with("BASH")
        || name.starts_with("ZSH_")
        || name.starts_with("func") && name != "functions"
        || matches!(
            name,
            "pipestatus"
                | "PIPESTATUS"
                | "FUNCNAME"
                | "RANDOM"
                | "UID"
                | "EUID"
                | "OSTYPE"
                | "SECONDS"
                | "EPOCHSECONDS"
                | "SRANDOM"
        );
    let is_lower_case = name.starts_with(|c: char| c.is_ascii_lowercase());
    is_distinctive
        || look.written_for().is_some_and(|shell| owners.contains(shell))
        || look.written_for().is_none()
            && !(owners & look.running).is_empty()
            && !is_lower_case
            && owners != Shells::ZSH
        || (is_lower_case || matches!(name, "HOSTNAME" | "HOSTTYPE" | "MACHTYPE" | "ARGC"))
            && facts::is_self_contained(look.site)
            && !facts::has_other_free_variable(look.site, name)
}

/// Whether the read is a test of which shell this is, or of whether it has the variable.
fn asks_for_shell(look: Look, name: &str, role: Role) -> bool {
    let site = look.site;
    let is_test =
        |site: Site| facts::is_test(site) || matches!(site.kind(), CommandKind::Case { .. });
    let tests_presence = |site: Site| {
        let text = site.text(site.span()).replace(['"', '{'], "");
        is_test(site)
            && [format!("-n ${name}"), format!("-z ${name}")].iter().any(|test| text.contains(test))
    };
    let is_version =
        matches!(name, "BASH_VERSION" | "ZSH_VERSION" | "ZSH_NAME" | "ZSH_EVAL_CONTEXT" | "BASH");
    let is_under_test = || {
        site.lineage_in_scope().filter_map(Site::parent).any(|it| {
            it.children()
                .next()
                .is_some_and(|first| first.subtree().take(4).any(tests_presence) && first != site)
        })
    };
    is_version
        && (is_test(site) && !look.text(site.span()).contains("-x ")
            || name != "BASH"
            || role == Role::Arithmetic)
        || targets::telltale_value(name, Shell::Bash).is_some() && tests_presence(site)
        || is_under_test()
}

/// Whether the same command also reads what `shell` has in its place.
fn has_counterpart(site: Site, name: &str, shell: Shell) -> bool {
    let mut found = false;
    let whole =
        site.parent().filter(|it| matches!(it.kind(), CommandKind::AndOr { .. })).unwrap_or(site);
    for command in whole.subtree().take(8) {
        command.command().each_word(&mut |word, _| {
            found |= word.any_part(|part| {
                let other =
                    part.parameter().filter(|it| it.name != name && !it.name.ends_with("_VERSION"));
                other
                    .and_then(|it| targets::uneven_variable(it.name))
                    .is_some_and(|it| it.shells == shell.any_version())
            });
        });
    }
    found
}

/// In a function or a sourced file, zsh gives that one's name; bash and sh give the script's.
fn dollar_zero(look: Look, it: Expansion) {
    let (site, span) = (look.site, it.part.span);
    let is_sourced = site.unit.embedded_as().is_none_or(|host| host == EmbeddedAs::WrittenFile)
        && site.project.sourcing_sites(site.unit).next().is_some();
    if site.function().is_none() && !is_sourced {
        return;
    }
    let is_unused = |(at, parameter): &(Site, &Parameter)| {
        site.function().is_none() || at.reaching(parameter.name).is_closed
    };
    let statement = site
        .lineage_in_scope()
        .take_while(|it| {
            !matches!(
                it.kind(),
                CommandKind::If { .. } | CommandKind::Group(_) | CommandKind::Case { .. }
            ) && !it.is_loop()
        })
        .last()
        .unwrap_or(site);
    let text = look.text(statement.span());
    let knows_better = text.contains("ZSH_EVAL_CONTEXT")
        || text.contains("ZSH_ARGZERO")
        || text.contains("BASH_SOURCE") && !(text.contains(":-$0") && site.function().is_some());
    // At a prompt, bash has no useful name to put in a message either.
    let is_library_message = site.function().is_some()
        && site.unit.shebang.is_none()
        && matches!(site.name(), "echo" | "printf" | "cat");
    if knows_better
        || is_library_message
        || facts::fallbacks_around(site, span).iter().any(is_unused)
    {
        return;
    }
    let Some(clash) = look
        .peculiar_to_zsh_unless("functionargzero", false)
        .and_then(|it| it.unless(|_| site.has_option(Shell::Zsh, "posixargzero")))
    else {
        return;
    };
    let code = format!("show \"{}\"", look.text(span));
    let (in_zsh, probe) = match site.function() {
        Some(function) => {
            let name = function.function_name().filter(|it| is_name(it)).unwrap_or("within");
            ("is the function's name", format!("{name}() {{ {code}; }}\n{name}"))
        }
        None => (
            "is the sourced file's name",
            format!(": \"$0\"\ncat > library.sh <<'END'\n{code}\nEND\n. ./library.sh"),
        ),
    };
    let advice =
        "take `${BASH_SOURCE[0]:-$0}` into a variable at the top of the file, and use that";
    clash
        .report(
            Rule::DollarZero,
            span,
            clash.contrast(span, in_zsh, "is the name of the script that was started"),
            advice,
        )
        .running(probe);
}
