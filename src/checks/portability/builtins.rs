//! Builtins that a shell lacks, and builtins that all have but that do different things.

use super::look::Look;
use super::{arrays, builtin_options, conditions, declarations, echo, facts, frame, traps};
use crate::chain::{Site, Slot};
use crate::dialect::{self, Builtin};
use crate::shell::{Shell, Shells};
use crate::syntax::{self, CommandKind};

pub fn check(look: Look) {
    let (site, name) = (look.site, look.site.name());
    if site.words().len() > site.arguments().len() + 1
        && site.words()[0].plain() == Some("builtin")
        && let Some(clash) = look.only_in(Shells::BASH_ZSH)
    {
        clash.report(
            "bash-builtin",
            site.words()[0].span,
            "`builtin` is not found under sh, so the command does not run",
            "use `command`",
        );
    }
    if !dialect::is_builtin(name) && name != "which" {
        return;
    }
    let suspects = look.suspects.borrow().len();
    if let Some(builtin) = dialect::uneven_builtin(name) {
        missing(look, name, builtin);
    }
    // Where the builtin is missing, its options need no finding of their own.
    let having = dialect::uneven_builtin(name).map_or(Shells::ALL, |builtin| builtin.shells);
    let look = Look { admitted: look.admitted & having, ..look };
    builtin_options::check(look);
    match name {
        "[" | "test" => conditions::check_test_command(look),
        "echo" => echo::check_echo(look),
        "printf" => echo::check_printf(look),
        "trap" => traps::check(look),
        "." | "source" => source(look),
        "alias" => alias(look),
        _ if !look.is_crossed() => {}
        "unset" => {
            arrays::check_unset(look);
            declarations::check_unset(look);
        }
        "which" | "type" | "jobs" | "pushd" | "popd" | "cd" | "umask" => output(look),
        "getopts" => getopts(look),
        "return" => {
            return_status(look);
            sourced_test(look);
        }
        _ if syntax::is_declaration(name) => declarations::check(look),
        _ => {}
    }
    if look.is_crossed() && site.words().first().and_then(syntax::Word::plain) == Some("command") {
        behind_command(look);
    }
    // Asked last, since it searches every file that shares the process.
    if look.suspects.borrow().len() > suspects && site.callee().is_some() {
        look.suspects.borrow_mut().truncate(suspects);
    }
}

fn missing(look: Look, name: &str, Builtin { shells, advice }: Builtin) {
    let site = look.site;
    let Some(clash) = look.only_in(shells) else { return };
    let is_everyday_word = matches!(
        name,
        "print"
            | "where"
            | "functions"
            | "integer"
            | "float"
            | "private"
            | "bye"
            | "limit"
            | "repeat"
            | "disable"
            | "sched"
            | "complete"
            | "bind"
            | "caller"
            | "help"
            | "enable"
            | "history"
            | "suspend"
            | "logout"
            | "dirs"
            | "-"
            | "strftime"
            | "fc"
            | "chdir"
    );
    let is_claimed = look.written_for().is_some_and(|shell| shells.contains(shell))
        || look.written_for().is_none() && !(look.running & shells).is_empty();
    let has_zsh_flags = name == "print" && site.flags("").has_any("rlPn");
    let is_defined_out_of_sight =
        is_everyday_word && !is_claimed && !has_zsh_flags && !facts::is_self_contained(site);
    let is_alias =
        || site.calls("alias").any(|alias| alias.text(alias.span()).contains(&format!(" {name}=")));
    // zsh has bash's completion builtins once `bashcompinit` has run.
    let is_emulated =
        matches!(name, "complete" | "compgen") && site.calls("bashcompinit").next().is_some();
    // A silenced `setopt` is how scripts say "only where there is one".
    let is_setting = matches!(name, "setopt" | "unsetopt" | "emulate" | "shopt" | "zmodload");
    let is_optional = is_setting
        && site.command().redirects.iter().any(|it| it.diverts(2))
        && !clash.wrong.iter().any(|shell| site.has_option(shell, "errexit"));
    if is_defined_out_of_sight
        || is_optional
        || look.is_tolerated()
        || has_fallback(site, clash.wrong)
        || is_emulated
        || is_alias()
    {
        return;
    }
    let Some(word) = site.name_word() else { return };
    let rule = if shells.contains(Shell::Bash) { "bash-builtin" } else { "zsh-builtin" };
    let stops = clash.wrong.iter().all(|shell| site.has_option(shell, "errexit"))
        && !facts::is_status_tested(site);
    let effect =
        if stops { "`set -e` stops the script" } else { "the script goes on without its effect" };
    let message = format!("`{name}` is not found under {}, and {effect}", clash.wrong);
    let mut probe = clash.report(rule, word.span, message, advice);
    if matches!(name, "mapfile" | "readarray") {
        let shown = if clash.involves(Shell::Sh) { String::new() } else { frame::assigned(site) };
        let words = look.text(word.span.to(site.words().last().unwrap_or(word).span));
        probe.running(format!("{words} <<END\none\ntwo\nEND\noutcome{shown}"));
    }
    probe.or_running(format!("command -v {name} >/dev/null\noutcome"));
    if matches!(
        name,
        "compdef"
            | "compinit"
            | "bashcompinit"
            | "promptinit"
            | "add-zsh-hook"
            | "is-at-least"
            | "vcs_info"
            | "zmv"
            | "zargs"
            | "regexp-replace"
    ) {
        let load = if name == "compdef" {
            "autoload -Uz compinit; compinit -D -u".to_owned()
        } else {
            format!("autoload -Uz {name}")
        };
        probe.after(frame::only_in_zsh(&load));
    }
}

/// Whether `a || b` goes on to the wrong shells' own builtin, or comes from it.
fn has_fallback(site: Site, wrong: Shells) -> bool {
    let Some(chain) = site.parent().filter(|it| matches!(it.kind(), CommandKind::AndOr { connectors, .. } if connectors.contains(&syntax::Connector::Or))) else { return false };
    let is_theirs = |it: Site| {
        dialect::uneven_builtin(it.name())
            .is_some_and(|builtin| (wrong - builtin.shells).is_empty())
    };
    chain.children().any(|other| other != site && other.subtree().any(is_theirs))
}

/// zsh's `command` looks only for programs.
fn behind_command(look: Look) {
    let (site, name) = (look.site, look.site.name());
    let is_program_too = matches!(
        name,
        "echo" | "printf" | "test" | "[" | "true" | "false" | "pwd" | "kill" | "command" | "which"
    );
    let Some(clash) = look
        .peculiar_to_zsh_unless("posixbuiltins", true)
        .filter(|_| !is_program_too && dialect::is_common_builtin(name))
    else {
        return;
    };
    let span = site.words()[0].span.to(site.words()[1].span);
    let message = clash.contrast(
        span,
        "looks for a program of that name, and finds none",
        "runs the builtin",
    );
    clash
        .report("builtin-behaviour", span, message, "use `builtin`, or the bare name")
        .trying(&["/usr"]);
}

fn source(look: Look) {
    let site = look.site;
    let Some((file, arguments)) = site.arguments().split_first() else { return };
    let spelt = look.text(site.span());
    if site.name() == "."
        && !arguments.is_empty()
        && file.plain() != Some("--")
        && let Some(clash) = look.only_in(Shells::BASH_ZSH)
    {
        let span = arguments[0].span.to(arguments[arguments.len() - 1].span);
        let message = "under sh `.` drops its arguments, so the file sees those of its caller";
        let code = format!(
            "echo 'echo \"$# arguments\"' > library.sh\n. ./library.sh {}",
            look.text(span)
        );
        clash
            .report("source-arguments", span, message, "use `set -- …` before it, or a variable")
            .running(code);
    }
    let Some(name) = file.plain().filter(|name| {
        !name.contains(['/', '~', '*']) && site.name() == "." && !name.starts_with('-')
    }) else {
        return;
    };
    let Some(clash) = look.peculiar_to(Shells::BASH).filter(|it| it.reference == Shell::Bash)
    else {
        return;
    };
    let message = format!(
        "under {} `.` looks for `{name}` only in PATH, and not in the working folder",
        clash.wrong
    );
    clash
        .report("source-lookup", file.span, message, format!("use `./{name}`"))
        .after(format!("echo 'echo found' > {name}"))
        .running(spelt);
}

/// Scripts expand aliases under zsh and sh, and under bash only with `expand_aliases`.
fn alias(look: Look) {
    let site = look.site;
    if !look.is_crossed()
        || site.unit.shebang.is_none()
        || site.project.sourcing_sites(site.unit).next().is_some()
    {
        return;
    }
    for word in site.arguments() {
        let text = word.leading_text().0;
        let Some((name, _)) = text.split_once('=') else { continue };
        let is_later_use =
            |it: &Site| it.node > site.node && it.lineage().last() != site.lineage().last();
        let is_bare = |it: &Site| it.words().first().and_then(syntax::Word::plain) == Some(name);
        let mut uses = site
            .calls_in_unit(name)
            .filter(is_bare)
            .chain(site.definitions(name).filter(|it| it.unit.id == site.unit.id));
        let Some(using) = uses.find(is_later_use) else { continue };
        let expands = |shell| {
            Some(
                shell != Shell::Bash
                    || using.has_option(shell, "expandaliases")
                    || using.has_option(shell, "posix"),
            )
        };
        let at_use = Look { site: using, ..look };
        let Some(clash) = at_use.differing(expands) else { continue };
        let span = using.name_word().map_or(using.span(), |it| it.span);
        let message = format!(
            "`{name}` is an alias here under zsh and sh; bash does not expand aliases in a script"
        );
        let code = format!("{}\n{}\noutcome", look.text(site.span()), frame::spelt(using));
        clash.report("alias-expansion", span, message, "use a function").running(code);
    }
}

/// Builtins whose output the script reads, and that print something else in each shell.
fn output(look: Look) {
    let site = look.site;
    let flags = site.flags("");
    let is_substituted = matches!(site.slot(), Slot::Substitution(_));
    let checks_status = site.parent().is_some_and(|it| {
        is_substituted
            && facts::is_status_tested(it)
            && it.words().is_empty()
            && it.command().simple().is_some()
    });
    let (peculiar, in_zsh, elsewhere, advice) = match site.name() {
        _ if !facts::is_output_read(site) => return,
        "which"
            if site.words().len() == site.arguments().len() + 1
                && !checks_status
                && expects_absence(site) =>
        {
            (
                Shells::ZSH,
                "prints \"not found\", or a function's text, to standard output",
                "prints a path or nothing",
                "use `command -v`",
            )
        }
        "type" if flags.has('p') || flags.flags.is_empty() && expects_wording(site) => (
            Shells::ZSH,
            "words its answer in zsh's way, and prints failures to standard output",
            "words it in another way",
            "use `command -v`, or `typeset -f` for a function",
        ),
        // At a prompt, zsh does list its jobs there.
        "jobs" if is_substituted && site.unit.shebang.is_some() => (
            Shells::ZSH_SH,
            "lists nothing, since a substitution has no jobs",
            "lists the jobs",
            "collect each `$!` in a variable",
        ),
        "pushd" | "popd" if !is_substituted => {
            (Shells::ZSH, "prints nothing in a script", "prints the stack", "add `>/dev/null`")
        }
        "cd" if site.arguments().first().and_then(syntax::Word::plain) == Some("-") => {
            (Shells::ZSH, "prints nothing in a script", "prints the folder", "use `cd \"$OLDPWD\"`")
        }
        _ => return,
    };
    let Some(clash) = look.peculiar_to(peculiar) else { return };
    let message = match clash.involves(Shell::Zsh) {
        true => clash.contrast(site.span(), in_zsh, elsewhere),
        false => format!("under sh {} {in_zsh}", look.quote(site.span())),
    };
    let code = look.text(site.span());
    let mut probe = clash.report("builtin-behaviour", site.span(), message, advice);
    match site.name() {
        "jobs" => probe.running(format!(
            "sleep 1 &\nvalue=$({code})\nshow \"${{value:+lists a job}}\"\nkill $!"
        )),
        "pushd" | "popd" | "cd" => {
            probe.after("cd /usr; cd /").running(format!("show \"$({code})\"")).trying(&["/usr"])
        }
        _ => probe.running(format!("show \"$({code})\"")).trying(&["no-such-program", "ls"]),
    };
    for function in
        flags.operands.iter().filter_map(|it| site.definitions(it.plain()?).next()?.function_name())
    {
        probe.after(format!("{function}() {{ :; }}"));
    }
}

/// Whether the script is ready for `which` to find nothing.
fn expects_absence(which: Site) -> bool {
    let is_test =
        |it: Site| matches!(it.kind(), CommandKind::Test(_)) || matches!(it.name(), "[" | "test");
    let Some(user) = which.parent() else { return false };
    let tests_emptiness = |it: Site| {
        is_test(it) && !["-x ", "-f ", "-e "].iter().any(|flag| it.text(it.span()).contains(flag))
    };
    tests_emptiness(user)
        || !is_test(user)
            && user
                .later_siblings()
                .take(1)
                .flat_map(|it| it.subtree().take(4))
                .any(tests_emptiness)
}

/// Whether the script looks at the words of `type`'s answer, or at its mere presence.
fn expects_wording(site: Site) -> bool {
    site.parent().is_some_and(|user| {
        let text = user.text(user.span());
        text.contains("is a function") != text.contains("shell function")
            || text.contains("-n ") && text.starts_with('[')
            || text.contains("-z ") && text.starts_with('[')
    })
}

/// zsh resets `OPTIND` for each function call; bash and sh carry on where the last call ended.
fn getopts(look: Look) {
    let site = look.site;
    let Some(function) = site.function() else { return };
    let resets = site.all_writes("OPTIND").next().is_some();
    let Some(clash) =
        look.peculiar_to(Shells::ZSH_SH).filter(|_| !resets && function.callers().nth(1).is_some())
    else {
        return;
    };
    let message = "bash does not reset `OPTIND` when the function is called again, so the second call skips its options; zsh and sh do";
    let letter = site
        .arguments()
        .first()
        .and_then(|it| it.leading_text().0.chars().find(char::is_ascii_alphabetic))
        .unwrap_or('a');
    let code = format!(
        "parse() {{ {}; outcome; }}\nparse -{letter} value\nparse -{letter} value",
        look.text(site.span())
    );
    clash.report("builtin-behaviour", site.span(), message, "add `local OPTIND=1`").running(code);
}

/// `(return 0 2>/dev/null)` asks bash whether the file is sourced; zsh and sh always say yes.
fn sourced_test(look: Look) {
    let site = look.site;
    let is_alone =
        |it: &Site| matches!(it.kind(), CommandKind::Subshell(_)) && it.subtree().len() == 2;
    let Some(subshell) = site
        .parent()
        .filter(is_alone)
        .filter(|it| site.function().is_none() && facts::is_status_tested(*it))
    else {
        return;
    };
    let Some(clash) = look.peculiar_to(Shells::BASH).filter(|_| site.unit.shebang.is_some()) else {
        return;
    };
    let message = format!(
        "{} fails outside a sourced file only under bash; under zsh and sh it always succeeds",
        look.quote(subshell.span())
    );
    let advice = "under zsh, look for `:file` in `$ZSH_EVAL_CONTEXT`";
    clash
        .report("builtin-behaviour", subshell.span(), message, advice)
        .running(format!("{}\noutcome", look.text(subshell.span())));
}

fn return_status(look: Look) {
    let Some(word) = look.site.arguments().first() else { return };
    let Some(text) = word.plain().filter(|text| text.parse::<u8>().is_err() && *text != "--")
    else {
        return;
    };
    let Some(clash) =
        look.differing(Some).filter(|it| it.involves(Shell::Zsh) || text.starts_with('-'))
    else {
        return;
    };
    let message = format!(
        "a status of {} is not a number from 0 to 255, and {} and {} make different things of it",
        look.quote(word.span),
        clash.reference,
        clash.wrong
    );
    let code =
        format!("within() {{ {}; }}\nwithin\necho \"status $?\"", look.text(look.site.span()));
    clash
        .report("builtin-behaviour", word.span, message, "return a number from 0 to 255")
        .running(code);
}
