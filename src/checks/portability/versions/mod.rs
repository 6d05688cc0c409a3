//! What differs between the versions of bash. These checks run only where a target or
//! `oldest-bash` says which versions matter.

mod additions;
mod changes;
mod errexit;
mod nounset;
mod substitutions;

pub use self::changes::unwanted_feature;
use super::context::CheckContext;

pub fn check(cx: CheckContext) {
    additions::check(cx);
    changes::check(cx);
    errexit::check(cx);
    nounset::check_declaration(cx);
    nounset::check_exit_trap(cx);
    cx.site.command().each_word(&mut |word, role| {
        if word.plain().is_some_and(|it| !it.contains(['{', '['])) {
            return;
        }
        additions::check_word(cx, word, role);
        changes::check_word(cx, word, role);
        nounset::check_word(cx, word);
        substitutions::check_word(cx, word, role);
    });
}

/// Each hit has one finding, of this rule and on these targets. No miss has any finding.
#[cfg(test)]
#[track_caller]
fn expect(rule: crate::base::rule::Rule, targets: &str, hits: &[&str], misses: &[&str]) {
    for code in hits.iter().chain(misses) {
        let expected = hits.contains(code).then(|| format!("{} on {targets}", rule.name));
        assert_eq!(super::tests::alarms_on_targets(code), Vec::from_iter(expected), "{code}");
    }
}
