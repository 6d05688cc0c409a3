//! Builtins that every shell has, and that do different things.

use super::look::Look;
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::semantic::{Site, Slot};
use crate::syntax::{self, CommandKind};
use crate::targets::{self};
use crate::targets::{Shell, Shells};

/// zsh's `command` looks only for programs.
pub fn behind_command(look: Look) {
    let (site, name) = (look.site, look.site.name());
    let is_program_too = matches!(
        name,
        "echo" | "printf" | "test" | "[" | "true" | "false" | "pwd" | "kill" | "command" | "which"
    );
    let Some(clash) = look
        .peculiar_to_zsh_unless("posixbuiltins", true)
        .filter(|_| !is_program_too && targets::is_common_builtin(name))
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
        .report(Rule::BuiltinBehaviour, span, message, "use `builtin`, or the bare name")
        .trying(&["/usr"]);
}

pub fn source(look: Look) {
    let site = look.site;
    let Some((file, arguments)) = site.arguments().split_first() else { return };
    let spelt = look.text(site.span());
    if site.name() == "."
        && facts::chain_with_fallback(site)
            .is_some_and(|chain| chain.children().next() == Some(site))
        && site.words().len() == site.arguments().len() + 1
        && site.command().redirects.iter().any(|it| it.diverts(2))
        && let Some(clash) = look.peculiar_to(Shells::SH)
    {
        let message =
            "when the file is missing, `.` ends the script under sh, so the fallback never runs";
        let code = format!("{spelt} || echo 'the fallback runs'");
        clash
            .report(
                Rule::BuiltinBehaviour,
                site.span(),
                message,
                "test the file with `[ -r … ]` first",
            )
            .running(code);
    }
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
            .report(Rule::SourceArguments, span, message, "use `set -- …` before it, or a variable")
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
        .report(Rule::SourceLookup, file.span, message, format!("use `./{name}`"))
        .after(format!("echo 'echo found' > {name}"))
        .running(spelt);
}

/// Scripts expand aliases under zsh and sh, and under bash only with `expand_aliases`.
pub fn alias(look: Look) {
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
        clash.report(Rule::AliasExpansion, span, message, "use a function").running(code);
    }
}

/// Builtins whose output the script reads, and that print something else in each shell.
pub fn output(look: Look) {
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
        "type"
            if flags.flags.is_empty()
                && look.involved().contains(Shell::Sh)
                && expects_wording(site) =>
        {
            (
                Shells::ZSH_SH,
                "prints \"not found\" to standard output",
                "prints nothing for a missing command",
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
    let mut probe = clash.report(Rule::BuiltinBehaviour, site.span(), message, advice);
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
    let Some(user) = which.parent() else { return false };
    let tests_emptiness = |it: Site| {
        facts::is_test(it)
            && !["-x ", "-f ", "-e "].iter().any(|flag| it.text(it.span()).contains(flag))
    };
    tests_emptiness(user)
        || !facts::is_test(user)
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
        let knows_both = text.contains("an alias for")
            || text.contains("is a function") == text.contains("shell function");
        !knows_both
            || text.contains("-n ") && text.starts_with('[')
            || text.contains("-z ") && text.starts_with('[')
    })
}

/// zsh resets `OPTIND` for each function call; bash and sh carry on where the last call ended.
pub fn getopts(look: Look) {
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
    clash
        .report(Rule::BuiltinBehaviour, site.span(), message, "add `local OPTIND=1`")
        .running(code);
}

/// `(return 0 2>/dev/null)` asks bash whether the file is sourced; zsh and sh always say yes.
pub fn sourced_test(look: Look) {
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
        .report(Rule::BuiltinBehaviour, subshell.span(), message, advice)
        .running(format!("{}\noutcome", look.text(subshell.span())));
}

pub fn return_status(look: Look) {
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
        .report(Rule::BuiltinBehaviour, word.span, message, "return a number from 0 to 255")
        .running(code);
}

pub fn negative_exit(look: Look) {
    let is_negative = |word: &&syntax::Word| {
        word.plain().is_some_and(|it| it.parse::<i32>().is_ok_and(|status| status < 0))
    };
    let Some(word) = look.site.arguments().first().filter(is_negative) else { return };
    let Some(clash) = look.peculiar_to(Shells::SH) else { return };
    let message = "sh rejects a negative status with an error, and exits with 2";
    let code = format!("( {} )\necho \"status $?\"", look.text(look.site.span()));
    clash
        .report(Rule::BuiltinBehaviour, word.span, message, "exit with a number from 0 to 255")
        .running(code);
}
