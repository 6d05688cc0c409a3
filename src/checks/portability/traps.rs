//! How failure is caught: the conditions of `trap`, how long an EXIT trap lasts, and `set -e`.

use super::context::CheckContext;
use super::facts;
use crate::base::rule::Rule;
use crate::checks::rewrite::{CODE, Fault, Plan, replace};
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Part, Word};
use crate::targets::Feature;

pub fn check(cx: CheckContext) {
    let site = cx.site;
    let [handler, conditions @ ..] = site.flags("").operands else { return };
    for word in conditions {
        let Some(name) = word.plain() else { continue };
        let (feature, advice) = match name {
            "ERR" | "DEBUG" => (
                if name == "ERR" { Feature::TrapErr } else { Feature::TrapDebug },
                "use `set -e` with an EXIT trap that looks at `$?`",
            ),
            "RETURN" => (
                Feature::TrapReturn,
                "clean up before each `return`, or use a subshell with an EXIT trap",
            ),
            "ZERR" => (
                Feature::TrapZerr,
                "use `ERR`; under sh, use `set -e` with an EXIT trap that looks at `$?`",
            ),
            _ if name.starts_with("SIG") => (Feature::SignalPrefix, "leave out the `SIG`"),
            _ if name.starts_with(char::is_lowercase) => {
                (Feature::LowerCaseSignals, "write it in capitals")
            }
            _ => continue,
        };
        let Some(diff) = cx.lacking(feature).filter(|_| !facts::is_tolerated(cx.site)) else {
            continue;
        };
        let message = format!(
            "under {} `trap` does not know `{name}`, so the handler is never set",
            diff.wrong
        );
        diff.report(Rule::TrapCondition, word.span, message, advice)
            .running(format!("trap : {name}\noutcome"))
            .fixed_by(&[fix_conditions]);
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
    let diff = cx.differing_on(Feature::ExitTrapOnReturn);
    let Some(diff) = diff.filter(|_| !ends_process && outlasts_function(site)) else { return };
    let span = site.span().to(exit.span);
    let message =
        diff.contrast(span, "fires when the function returns", "fires when the script ends");
    let code = format!(
        "within() {{ {}; }}\n( within; echo 'the function has returned'; trap > traps; grep -c EXIT traps; trap - EXIT )",
        cx.text(site.span())
    );
    let advice = "set the trap outside the function, or run the function in a subshell";
    let mut probe = diff.report(Rule::FunctionExitTrap, span, message, advice);
    probe.running(code);
}

/// Whether the EXIT trap that this command sets is still there when its function runs to its end.
fn outlasts_function(trap: Site) -> bool {
    let is_exit = |word: &Word| matches!(word.plain(), Some("EXIT" | "0"));
    let clears = |it: Site| match it.arguments() {
        _ if it.name() != "trap" || it.is_in_subshell() => false,
        [condition] => is_exit(condition),
        [handler, conditions @ ..] => {
            let is_none = handler.constant().is_some_and(|it| matches!(&*it, "-" | ""));
            is_none && conditions.iter().any(is_exit)
        }
        [] => false,
    };
    // A branch that clears the trap and returns says nothing about the path that goes on.
    let is_early_return = |clearer: Site, statement: Site| {
        let mut steps = clearer.lineage().take_while(|it| *it != statement);
        steps.any(|it| it.later_siblings().any(Site::leaves))
    };
    !trap.after().any(|statement| {
        statement.exits()
            || statement.subtree().any(|it| clears(it) && !is_early_return(it, statement))
    })
}

/// bash alone turns `set -e` off inside a command substitution.
pub fn check_errexit(cx: CheckContext, substitution: &Part) {
    let site = cx.site;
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
    let stops = |it| site.has_option(it, "errexit") && cx.has(it, Feature::ErrexitInSubstitution);
    let Some(diff) = cx.differing_by(stops) else { return };
    let ((with, without), failure) =
        (Feature::ErrexitInSubstitution.sides(), cx.quote(failing.span()));
    let message = format!(
        "when {failure} fails, `set -e` ends the substitution under {with}; {without} goes on"
    );
    let code = format!("set -e\nvalue={}\nshow \"$value\"", cx.text(substitution.span));
    let advice = "add `|| true` to go on, or `|| exit` to stop";
    diff.report(Rule::ErrexitInSubstitution, failing.span(), message, advice)
        .running(code)
        .after(": > file")
        .trying(&["file"]);
}

/// `SIGINT`, `int` and `ZERR`. One finding stands for all the conditions of a command.
fn fix_conditions(fault: Fault) -> Option<Plan> {
    let conditions = fault.site.flags("").operands.get(1..)?;
    let portable = |word: &Word| {
        let name = word.plain()?.to_uppercase();
        Some(replace(
            word.span,
            if name == "ZERR" { "ERR" } else { name.trim_start_matches("SIG") },
        ))
    };
    let span = conditions.first()?.span.to(conditions.last()?.span);
    let frame = format!("trap ': handler' {CODE}\noutcome\ntrap >traps\ngrep -c handler traps");
    Some(
        Plan::new(span, frame)
            .changing_arguments()
            .offer_edits(conditions.iter().map(portable).collect::<Option<Vec<_>>>()?),
    )
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::TrapCondition, "bash under sh", &["trap : SIGINT"], &["trap : INT"]);
    let hits = &[
        "f() { trap a EXIT; b; }",
        "f() { trap a EXIT; trap - INT; }",
        "f() { trap a EXIT; b || { trap - EXIT; return; }; c; }",
    ];
    let misses = &[
        "f() { trap a EXIT; b; trap - INT EXIT; }",
        "f() { if a; then trap b 0; fi; c; if a; then trap '' 0; fi; }",
        "f() { trap a EXIT; b; exit; }",
    ];
    expect(Rule::FunctionExitTrap, "bash under zsh", hits, misses);
}
