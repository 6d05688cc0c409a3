//! How failure is caught: the conditions of `trap`, how long an EXIT trap lasts, and `set -e`.

use super::look::Look;
use crate::base::rule::Rule;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Part};
use crate::targets::{Shell, Shells};

pub fn check(look: Look) {
    let site = look.site;
    let [handler, conditions @ ..] = site.flags("").operands else { return };
    for word in conditions {
        let Some(name) = word.plain() else { continue };
        let (having, advice) = match name {
            "ERR" | "DEBUG" => {
                (Shells::BASH_ZSH, "use `set -e` with an EXIT trap that looks at `$?`")
            }
            "RETURN" => {
                (Shells::BASH, "clean up before each `return`, or use a subshell with an EXIT trap")
            }
            "ZERR" => (Shells::ZSH, "use `ERR`"),
            _ if name.starts_with("SIG") => (Shells::BASH_ZSH, "leave out the `SIG`"),
            _ if name.starts_with(char::is_lowercase) => (Shells::BASH_SH, "write it in capitals"),
            _ => continue,
        };
        let Some(clash) = look.only_in(having).filter(|_| !look.is_tolerated()) else { continue };
        let message = format!(
            "under {} `trap` does not know `{name}`, so the handler is never set",
            clash.wrong
        );
        clash
            .report(Rule::TrapCondition, word.span, message, advice)
            .running(format!("trap : {name}\noutcome"));
        return;
    }
    let exit = conditions.iter().find(|word| matches!(word.plain(), Some("EXIT" | "0")));
    let is_set =
        handler.plain() != Some("-") && !handler.constant().is_some_and(|it| it.is_empty());
    let Some((exit, function)) = exit.zip(site.function()).filter(|_| is_set) else { return };
    // Where the function's return is the end of the process, there is no difference.
    let is_last = |call: Site| {
        call.later_siblings().next().is_none()
            && call.parent().is_none_or(|_| call.starts_subshell())
            && call.project.sourcing_sites(call.unit).next().is_none()
    };
    let ends_process = site.lineage_in_scope().any(Site::starts_subshell)
        || function.callers().next().is_some() && function.callers().all(is_last);
    let Some(clash) = look
        .peculiar_to_zsh_unless("posixtraps", true)
        .filter(|it| !ends_process && it.involves(Shell::Zsh))
    else {
        return;
    };
    let span = site.span().to(exit.span);
    let message =
        clash.contrast(span, "fires when the function returns", "fires when the script ends");
    let code = format!(
        "within() {{ {}; }}\n( within; echo 'the function has returned'; trap > traps; grep -c EXIT traps; trap - EXIT )",
        look.text(site.span())
    );
    let mut probe = clash.report(
        Rule::FunctionExitTrap,
        span,
        message,
        "set the trap outside the function, or run the function in a subshell",
    );
    probe.running(code);
}

/// bash alone turns `set -e` off inside a command substitution.
pub fn check_errexit(look: Look, substitution: &Part) {
    let site = look.site;
    let commands: Vec<Site> =
        site.children_in(Slot::Substitution(substitution.span.start)).collect();
    let fails_in_normal_use = |it: &Site| {
        matches!(it.name(), "false" | "grep" | "diff" | "cmp" | "test" | "[")
            || matches!(it.kind(), CommandKind::Test(_) | CommandKind::Arithmetic(_))
    };
    let Some(failing) = commands[..commands.len() - 1].iter().find(|it| fails_in_normal_use(it))
    else {
        return;
    };
    let stops = |shell| {
        Some(
            site.has_option(shell, "errexit")
                && (shell != Shell::Bash || site.has_option(shell, "inheriterrexit")),
        )
    };
    let Some(clash) = look.differing(stops) else { return };
    let message = format!(
        "when {} fails, `set -e` ends the substitution under zsh and sh; bash goes on",
        look.quote(failing.span())
    );
    let code = format!("set -e\nvalue={}\nshow \"$value\"", look.text(substitution.span));
    clash
        .report(
            Rule::ErrexitInSubstitution,
            failing.span(),
            message,
            "add `|| true` to go on, or `|| exit` to stop",
        )
        .running(code)
        .after(": > file")
        .trying(&["file"]);
}
