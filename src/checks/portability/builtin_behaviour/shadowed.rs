//! `which` of a name that the shell itself knows: its builtin answers with that, not with a path.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::facts;
use crate::checks::rewrite::quote;
use crate::semantic::{Site, Value};
use crate::syntax::{Word, is_name};
use crate::targets::{Feature, Shells};

/// Programs that are builtins or keywords too.
const ALSO_BUILT_IN: &[&str] = &["echo", "false", "kill", "printf", "pwd", "test", "time", "true"];

/// Says whether it reported.
pub fn check_which(cx: CheckContext) -> bool {
    let site = cx.site;
    let ([word], 2) = (site.arguments(), site.words().len()) else { return false };
    let Some(diff) = cx.differing_on(Feature::WhichBuiltin) else { return false };
    let (is_read, shells) = (facts::is_output_read(site), diff.sides().0);
    let shadow = |name: String| {
        let mut functions = site.definitions(&name);
        let (what, setup) = if !is_read {
            // Elsewhere, "is there such a command" may well be meant to find the function.
            let is_wrapper = site.is_status_tested() && functions.any(|it| it.contains(site));
            is_wrapper.then(|| ("the function around it", format!("{name}() {{ :; }}")))?
        } else if functions.any(|it| is_in_force(it, site, shells)) {
            ("a function", format!("{name}() {{ :; }}"))
        } else if aliases(site, &name).any(|it| is_in_force(it, site, shells)) {
            ("an alias", format!("alias {}=:", quote(&name)))
        } else {
            ALSO_BUILT_IN.contains(&&*name).then(|| ("built in", String::new()))?
        };
        let is_removed = (site.calls("unalias").chain(site.calls("unset")))
            .any(|it| it.arguments().iter().any(|it| it.plain() == Some(&name)));
        (!is_removed).then(|| (name.clone(), what, setup))
    };
    let values = site.values(word);
    let Some((name, what, setup)) = values.iter().filter_map(Value::constant).find_map(shadow)
    else {
        return false;
    };
    let span = site.words()[0].span.to(word.span);
    let (with, code) = match is_read {
        true => ("prints a description", format!("show \"$({})\"", cx.text(span))),
        false => ("always succeeds", format!("{} >/dev/null\noutcome", cx.text(span))),
    };
    let with = format!("{with}, since `{name}` is {what}");
    let message = diff.contrast(span, &with, "looks for the program");
    let mut probe = diff.report(Rule::BuiltinBehaviour, span, message, "use `command which`");
    probe.running(code).fixed_by(&[super::fix_which]);
    if is_name(&name) || diff.shells().all_have(Feature::FreeFunctionNames) {
        probe.after(setup);
    }
    if let Some(parameter) = word.sole_parameter() {
        probe.given(parameter.name, name);
    }
    true
}

fn aliases<'p>(site: Site<'p>, name: &str) -> impl Iterator<Item = Site<'p>> {
    let defines =
        move |word: &Word| word.leading_text().0.split_once('=').is_some_and(|it| it.0 == name);
    site.calls("alias").filter(move |it| it.arguments().iter().any(defines))
}

/// Whether one of the shells has run a definition by the time that it gets to `user`.
fn is_in_force(definition: Site, user: Site, shells: Shells) -> bool {
    let follows = |it: Site| {
        let is_after = |step: Site| step.earlier_siblings().any(|it| it.contains(definition));
        it.unit.id == definition.unit.id && it.lineage().any(is_after)
    };
    let runs_later = |function: Site| {
        let mut callers = function.callers().peekable();
        callers.peek().is_none() || callers.any(|it| it.function().is_some() || follows(it))
    };
    let is_loaded = definition.function().is_none();
    !(definition.reach() & shells).is_empty()
        && (definition.function_name().is_some() && definition.contains(user)
            || is_loaded && user.function().map_or_else(|| follows(user), runs_later))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use crate::checks::portability::tests::expect;
    let hits = &[
        r#"sort() { "$(which sort)" -r; }"#,
        "real() { x=$(which tool); }; tool() { real; }",
        "real() { x=$(which \"$1\"); }; tool() { real tool; }",
        "alias ls='ls -a'; x=$(which ls)",
        "tool() { which tool >/dev/null || return; }",
        "x=$(which time)",
    ];
    let misses = &[
        r#"sort() { "$(command which sort)" -r; }"#,
        "x=$(which tool); tool() { $x; }",
        "find_it() { x=$(which tool); }; find_it; tool() { $x; }",
        r#"alias ls="$(which ls) -a""#,
        "if a; then alias ls=b; else x=$(which ls); fi",
        "tool() { :; }; which tool >/dev/null && tool",
        r#"[ -z "$BASH_VERSION" ] || alias ls=a; x=$(which ls)"#,
    ];
    expect(Rule::BuiltinBehaviour, "bash under zsh", hits, misses);
}
