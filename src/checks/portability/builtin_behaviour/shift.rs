//! `shift` past the last argument, where the script shows that the argument may be missing.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::facts;
use crate::semantic::{Site, Slot, Written, writes_of};
use crate::syntax::{CommandKind, Connector, OperatorKind, Parameter, Word};
use crate::targets::Feature;

/// How far around the `shift` its arguments are followed.
const MOST_STATEMENTS: usize = 20;
const MOST_CALLERS: usize = 40;

pub fn check(cx: CheckContext) {
    let site = cx.site;
    let is_even = !cx.is_crossed() && cx.running.all_have(Feature::ShiftPastEndGoesOn);
    // A loop over the arguments has its own way to stop.
    if is_even || site.is_in_loop() || site.words()[0].plain() != Some("shift") {
        return;
    }
    let Some(shift) = Shift::of(site).filter(|it| !it.is_guarded()) else { return };
    let Some(reason) = shift.why_optional() else { return };
    let fatal = cx.lacking(Feature::ShiftPastEndGoesOn);
    let noisy = || cx.differing_on(Feature::ShiftPastEndIsQuiet).filter(|it| it.reference_has_it);
    let Some(diff) = fatal.or_else(|| noisy().filter(|_| !site.diverts_errors())) else { return };
    let is_slight = !cx.is_crossed() && cx.site.function().is_none();
    let diff = diff.slight_if(is_slight, "that only stops a run that was given too few arguments");
    // `set -e` stops every shell.
    if site.has_errexit() && !site.is_status_tested() {
        return;
    }
    let effect = if fatal.is_some() { "ends the script" } else { "prints an error" };
    let span = site.words()[0].span.to(site.words()[site.words().len() - 1].span);
    let message = format!(
        "when `${}` is missing, {} {effect} under {}, though {reason}",
        shift.count,
        cx.quote(span),
        diff.wrong
    );
    let advice = match shift.count {
        1 => "use `[ $# -eq 0 ] || shift`".to_owned(),
        count => format!("use `shift $(($# < {count} ? $# : {count}))`"),
    };
    let code = format!(
        "within() {{ {}; echo 'the script goes on'; }}\n( within{} ) 2>errors\n\
         [ ! -s errors ] || echo 'with an error message'",
        cx.text(span),
        " argument".repeat(shift.count - 1)
    );
    diff.report(Rule::BuiltinBehaviour, span, message, advice).running(code);
}

struct Shift<'p> {
    site: Site<'p>,
    count: usize,
    /// The commands that lead to it since the arguments last changed.
    lead_up: Vec<Site<'p>>,
    /// The variables that those have given the last argument which it needs.
    copies: Vec<String>,
}

fn count_of(shift: Site) -> Option<usize> {
    match shift.arguments() {
        [] => Some(1),
        [count] => count.plain()?.parse().ok().filter(|it| (1..=9).contains(it)),
        _ => None,
    }
}

fn changes_arguments(site: Site) -> bool {
    site.function_name().is_none() && site.writes_inside("@").next().is_some()
}

fn sets_arguments(site: Site) -> bool {
    site.name() == "eval" || site.name() == "set" && changes_arguments(site)
}

fn position(parameter: &Parameter) -> Option<usize> {
    parameter.name.parse().ok().filter(|&it| it > 0)
}

impl<'p> Shift<'p> {
    fn of(site: Site<'p>) -> Option<Shift<'p>> {
        let count = count_of(site)?;
        let before = site.before().take(MOST_STATEMENTS).filter(|it| it.function_name().is_none());
        let lead_up: Vec<Site> =
            before.take_while(|it| !changes_arguments(*it)).flat_map(Site::subtree).collect();
        let is_last = |word: &Word| word.sole_parameter().and_then(position) == Some(count);
        let copies = (lead_up.iter().flat_map(|it| writes_of(*it)))
            .filter(|it| matches!(it.what, Written::Scalar(word) if is_last(word)))
            .map(|it| it.name.to_string())
            .collect();
        Some(Shift { site, count, lead_up, copies })
    }

    fn is_copy(&self, parameter: &Parameter) -> bool {
        self.copies.iter().any(|it| it == parameter.name)
    }

    /// Whether the script has looked at the arguments, in a way that may keep a short list away.
    fn is_guarded(&self) -> bool {
        let site = self.site;
        let is_needed = |it: &Parameter| position(it).is_some_and(|it| it >= self.count);
        let tells =
            |it: &Parameter| is_needed(it) || self.is_copy(it) || matches!(it.name, "@" | "*");
        let last_change = site.before().find(|it| changes_arguments(*it));
        let is_current = |it: Site| last_change.is_none_or(|change| it.node > change.node);
        let guards = |it: Site| {
            it.function() == site.function()
                && (it.reads("#")
                    || is_current(it) && it.decides() && facts::any_parameter(it, tells))
        };
        let requires = |it: &Parameter| match it.operator_kind() {
            Some(OperatorKind::Require) => is_needed(it) || self.is_copy(it),
            None => is_needed(it) && site.has_nounset(),
            Some(_) => false,
        };
        // A count that is kept in a variable, or handed to a helper, is there to be tested.
        let counts = |it: Site| it.reads("#") && !it.is_test();
        site.guards().into_iter().any(guards)
            || self.lead_up.iter().any(|it| facts::any_parameter(*it, requires) || counts(*it))
    }

    fn why_optional(&self) -> Option<&'static str> {
        let site = self.site;
        let earlier = site.before().filter(|it| it.name() == "shift").filter_map(count_of);
        let needed = self.count + earlier.sum::<usize>();
        let callers: Vec<Site> =
            site.function().into_iter().flat_map(Site::callers).take(MOST_CALLERS).collect();
        let is_list =
            |word: &Word| word.any_part(|it| it.parameter().is_some_and(Parameter::is_whole_list));
        let is_short =
            |call: &&Site| call.arguments().iter().filter(|it| !is_list(it)).count() < needed;
        let mut short = callers.iter().filter(is_short).peekable();
        if !callers.is_empty() && short.peek().is_none() {
            return None;
        }
        let is_one_field = |word: &Word| {
            !is_list(word)
                && !facts::has_bare(word, &['*', '?', '[', '{'])
                && word.flat_parts().all(|(part, is_quoted)| is_quoted || part.text().is_some())
        };
        // An empty default or a test for emptiness shows no more than that the argument may be
        // empty, unless it comes from a user or from a call that may leave it out.
        let has_users = site.function().is_none() || !callers.is_empty();
        let has_default = |it: &Parameter| {
            position(it).is_some_and(|it| it <= self.count)
                && it.operator.is_some_and(|it| {
                    it.kind == OperatorKind::Default && (has_users || !it.operand.parts.is_empty())
                })
        };
        match () {
            () if self.expects_failure() => Some("the script is ready for it to fail"),
            () if self.lead_up.iter().any(|it| facts::any_parameter(*it, has_default)) => {
                Some("that argument is optional")
            }
            () if has_users && self.is_tested_later() => {
                Some("the script goes on to test for that case")
            }
            () if site.guards().is_empty()
                && !site.before().flat_map(Site::subtree).any(sets_arguments)
                && short.any(|call| call.arguments().iter().all(is_one_field)) =>
            {
                Some("a caller passes no such argument")
            }
            () => None,
        }
    }

    /// `shift || …` and `shift 2>/dev/null`
    fn expects_failure(&self) -> bool {
        let has_fallback = match (self.site.slot(), self.site.parent().map(Site::kind)) {
            (Slot::Operand(at), Some(CommandKind::AndOr { connectors, .. })) => {
                connectors.get(at as usize) == Some(&Connector::Or)
            }
            _ => false,
        };
        has_fallback || self.site.command().redirects.iter().any(|it| it.diverts(2))
    }

    /// Whether the script has a branch for an empty copy, such as one that prints its usage.
    fn is_tested_later(&self) -> bool {
        let is_copy = |word: &Word| word.sole_parameter().is_some_and(|it| self.is_copy(it));
        let takes_empty = |word: &Word| {
            word.plain() == Some("*") || word.constant().is_some_and(|it| it.is_empty())
        };
        let tests = |it: Site| match it.kind() {
            CommandKind::Case { subject, arms } => {
                is_copy(subject) && arms.iter().flat_map(|arm| arm.patterns).any(takes_empty)
            }
            _ => facts::tested_for_text(it).any(is_copy),
        };
        // In `[ -z "$name" ] && usage`, the test is the statement's first part.
        let opening = |it: Site<'p>| it.subtree().take(4);
        self.site.after().take(MOST_STATEMENTS).flat_map(opening).any(tests)
    }
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use crate::checks::portability::tests::expect;
    let hits = &[
        "f() { a=$1 b=${2:-none}; shift 2; }",
        "f() { a=$1; shift; }; f a; f",
        "verb=$1; shift; case $verb in a) g ;; *) usage ;; esac",
        r#"verb=$1; shift; [ -n "$verb" ] || usage"#,
        "case $1 in a) shift; b=${1:-c}; shift ;; esac",
        "shift || true",
    ];
    let misses = &[
        "f() { a=$1; shift; }",
        "f() { a=$1 b=${2:-none}; shift; }",
        r#"f() { b=${2:-none}; shift 2; }; f a """#,
        "f() { a=$1; shift 2; }; f $x",
        "a=${1:-b}; [ $# -eq 0 ] || shift",
        r#"a=${1-}; [ -n "$a" ] || exit; shift"#,
        "case ${1-} in a) shift ;; esac",
        r#"a=${1:?}; shift; [ -n "$a" ]"#,
        r#"f() { a=$1; shift; [ -n "$a" ] && b; }"#,
        "f() { a=${1-}; shift; }",
        r#"f() { set -- "$@" a b; shift 2; }; f"#,
        "set -e; a=${1:-b}; shift",
    ];
    for direction in ["sh under sh", "bash under sh", "bash under zsh"] {
        expect(Rule::BuiltinBehaviour, direction, hits, misses);
    }
    expect(Rule::BuiltinBehaviour, "zsh under bash,zsh", &[], hits);
    expect(Rule::BuiltinBehaviour, "bash under zsh", &[], &["shift 2>/dev/null"]);
    expect(Rule::BuiltinBehaviour, "sh under sh", &["shift 2>/dev/null"], &[]);
}
