//! Functions: names that some shell rejects or calls by itself, and ways of defining one.

use super::context::CheckContext;
use super::facts::has_literal;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, insert, replace};
use crate::semantic::Site;
use crate::syntax::{CommandKind, FormKind, Function, is_name};
use crate::targets::{Feature, KEEP_TO_ZSH};

const SPECIAL_BUILTINS: &[&str] = &[
    "exit", "return", "export", "set", "unset", "eval", "exec", "trap", "shift", "break",
    "continue", "readonly", "times", "local",
];

pub fn check(cx: CheckContext, function: &Function) {
    for word in function.names {
        let Some(name) = word.plain() else { continue };
        let defines = format!("{name}() {{ echo called; }}\n{name}");
        let feature = match name {
            "end" | "foreach" | "repeat" | "nocorrect" => Some(Feature::LoopWordsAreNames),
            _ => (!is_name(name) || SPECIAL_BUILTINS.contains(&name))
                .then_some(Feature::FreeFunctionNames),
        };
        // A shell with no `function` keyword gets a finding for that alone.
        let has_keyword = cx.site.command().has_form(FormKind::FunctionKeyword);
        let parsing = if has_keyword { cx.among(Feature::FunctionKeyword) } else { cx };
        if let Some(diff) = feature.and_then(|it| parsing.unable_to_parse(it)) {
            let message = format!(
                "`{name}` is no function name under {}, so the script stops with a syntax error",
                diff.wrong
            );
            let advice = "rename it, with letters, digits and `_` only";
            diff.report(Rule::FunctionName, word.span, message, advice).running(&defines);
        }
        hook(cx, name, word.span);
    }
}

/// Functions that one shell calls by itself.
fn hook(cx: CheckContext, name: &str, span: Span) {
    const HOOKS: Feature = Feature::HookFunctions;
    let (handle, handler) = ("command_not_found_handle", "command_not_found_handler");
    let not_found = |feature, twin| {
        let advice = format!("define `{twin}` too; under sh, ask `command -v` before the call");
        (feature, "PATH=/nowhere; ls".into(), advice)
    };
    let (feature, trigger, advice): (_, String, String) = match name {
        "TRAPEXIT" | "zshexit" => (HOOKS, String::new(), "use `trap … EXIT`".into()),
        "TRAPZERR" | "TRAPERR" => (
            HOOKS,
            "false".into(),
            "use `trap … ERR`; under sh, use `set -e` with an EXIT trap".into(),
        ),
        "TRAPINT" | "TRAPTERM" | "TRAPHUP" | "TRAPUSR1" | "TRAPUSR2" | "TRAPQUIT" | "TRAPALRM"
        | "TRAPWINCH" | "TRAPCHLD" | "TRAPPIPE" => {
            (HOOKS, format!("kill -{} $$", &name[4..]), "use `trap`".into())
        }
        "chpwd" => (HOOKS, "cd /".into(), KEEP_TO_ZSH.into()),
        _ if name == handler && cx.site.definitions(handle).next().is_none() => {
            not_found(Feature::NotFoundHandler, handle)
        }
        _ if name == handle && cx.site.definitions(handler).next().is_none() => {
            not_found(Feature::NotFoundHandle, handler)
        }
        _ => return,
    };
    let Some(diff) = cx.lacking(feature) else { return };
    let is_called = cx.site.callers().next().is_some()
        || cx.site.calls("trap").any(|trap| has_literal(trap, name));
    if is_called || !cx.is_meant_for(feature) && !name.starts_with("TRAP") {
        return;
    }
    let owner = diff.reference;
    let message = format!(
        "{owner} calls a function named `{name}` by itself; under {} it never runs",
        diff.wrong
    );
    diff.report(Rule::HookFunction, span, message, advice)
        .running(format!("{name}() {{ echo called; }}\n{trigger}"));
}

/// `function name {`
pub fn fix_keyword(fault: Fault) -> Option<Plan> {
    let CommandKind::Function(function) = fault.site.kind() else { return None };
    let [name] = function.names else { return None };
    // Without the keyword, an alias of that name is expanded. Wrappers often have one.
    let is_wrapped = |it: Site| it.words()[0].plain() == Some("command");
    if fault.site.has_alias(name.plain()?) || fault.site.calls(name.plain()?).any(is_wrapped) {
        let reason = "without the keyword, an alias of this name would be expanded";
        return Some(Plan::declined(fault, reason));
    }
    let span = Span { end: function.body.span.start, ..fault.site.span() };
    let keyword = replace(Span { end: name.span.start, ..span }, "");
    let plan = Plan::new(span, format!("{CODE} {{ echo called; }}\n{}", name.plain()?));
    // The first is for `function name()`, which has its parentheses.
    Some(plan.offer_edits([keyword.clone()]).offer_edits([keyword, insert(name.span.end, "()")]))
}

/// `() { … } arguments`
pub fn fix_anonymous(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let CommandKind::Function(function) = site.kind() else { return None };
    let line = site.unit.source.line_of(site.span().start);
    let (body, name) = (function.body.span, fault.fresh_name(&format!("block_{line}")));
    let head = Span { end: body.start, ..site.span() };
    let is_simple = site.command().redirects.is_empty() && function.body.redirects.is_empty();
    if !fault.is_statement() || !is_simple || fault.spans_lines(head) || site.mentions("0") {
        return None;
    }
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome"))
        .standing_in(body, "{ show \"$@\"; return 1; }");
    let edits = [replace(head, format!("{name}() ")), insert(body.end, format!("; {name}"))];
    Some(plan.offer_edits(edits))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["TRAPINT() { :; }"];
    expect(Rule::HookFunction, "zsh under bash", hits, &["TRAPINT() { :; }; trap TRAPINT INT"]);
    expect(Rule::FunctionName, "bash under sh", &["a-b() { :; }"], &["a_b() { :; }"]);
}
