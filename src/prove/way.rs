//! The conditions that lead to flagged code, as the lines of a probe that come before it.

use itertools::Itertools;

use super::needs::{self, Needs};
use crate::checks::{Drift, facts};
use crate::semantic::{Condition, Outcome, Site};
use crate::syntax::{CommandKind, Primary, Word};
use crate::targets::Shells;

/// What a probe prints in a shell that a test of the shell, or of a value, keeps from the code.
pub const WRONG_SHELL: &str = "[this shell does not get here]\n";
pub const WRONG_VALUE: &str = "[these values do not get here]\n";

const MOST_CONDITIONS: usize = 6;
/// In commands.
const LARGEST_CONDITION: usize = 12;

#[derive(Default)]
pub struct Way {
    /// Farthest first. A condition that cannot be run stands there as a comment.
    pub lines: String,
    /// The texts that the conditions look for, and so values that may get through.
    pub samples: Vec<String>,
}

impl Way {
    /// `needs` are those of the flagged code.
    pub fn to(site: Site, drift: &Drift, needs: &Needs) -> Way {
        let mut way = Way::default();
        let conditions = site.conditions().take(MOST_CONDITIONS).collect_vec();
        // A shell parses the branch that it skips.
        for condition in conditions.into_iter().rev().filter(|_| !drift.is_unparsable) {
            let test = as_test(condition);
            let names = variables_of(condition.site);
            let is_shared = |name: &&str| needs.variables.iter().any(|it| it.0 == *name);
            let is_unchanged = |name: &&str| {
                let writes = |at: Site| {
                    at.reaching(name).assignments.iter().map(|it| it.write.span).collect_vec()
                };
                writes(site) == writes(condition.site)
            };
            // A toolchain's shell reports the system that it was built for.
            let asks_system = drift.needs_target() && names.contains(&"OSTYPE");
            let can_run = !asks_system
                && can_run(condition.site, drift.wrong)
                && names.iter().all(is_unchanged);
            let stop = |sign: &str| format!("{{ echo '{}'; exit; }}", sign.trim_end());
            way.lines += &if can_run && names.iter().any(is_shared) {
                way.samples.extend(wanted_texts(condition, drift.samples[0]));
                format!("{{ {test}; }} >/dev/null 2>&1 || {}\n", stop(WRONG_VALUE))
            } else if can_run && asks_only_shell(condition.site, drift.wrong) {
                // The reference shows what the code means, even where it would not get to it.
                let is_reference = drift.reference.test();
                format!(
                    "{{ {test}; }} >/dev/null 2>&1 || {is_reference} || {}\n",
                    stop(WRONG_SHELL)
                )
            } else {
                format!("# taken to succeed: {}\n", test.lines().next().unwrap_or_default())
            };
        }
        way
    }
}

/// A command that succeeds if the condition holds.
fn as_test(Condition { site, outcome }: Condition) -> String {
    let spelt = |words: &[Word]| words.iter().map(|it| site.text(it.span)).join("|");
    match (outcome, site.kind()) {
        (Outcome::Arm(arm), CommandKind::Case { subject, arms }) => {
            let (earlier, rest) = arms.split_at(arm as usize);
            let earlier = earlier.iter().map(|it| spelt(it.patterns)).join("|");
            let earlier =
                if earlier.is_empty() { earlier } else { format!("{earlier}) false ;; ") };
            let own = rest.first().map_or("*".to_owned(), |it| spelt(it.patterns));
            format!("case {} in {earlier}{own}) ;; *) false ;; esac", site.text(subject.span))
        }
        (Outcome::Failure, _) => format!("! {}", site.text(site.span())),
        (Outcome::Success | Outcome::Arm(_), _) => site.text(site.span()).into_owned(),
    }
}

/// A `case` without its arms.
fn commands_of(site: Site) -> impl Iterator<Item = Site> {
    let is_case = matches!(site.kind(), CommandKind::Case { .. });
    let inner = site.children().take_while(move |it| !is_case || it.starts_subshell());
    std::iter::once(site).chain(inner.flat_map(Site::subtree))
}

fn variables_of(site: Site<'_>) -> Vec<&str> {
    commands_of(site).flat_map(Site::variables_read).collect()
}

/// Whether it needs no file, input or program, and no syntax that is a finding of its own.
fn can_run(site: Site, shells: Shells) -> bool {
    let is_closed = |it: Site| {
        let is_simple_test = it.is_test() && !facts::tests_file(it, "bcdefghkLNOGprsSuwx");
        let is_known =
            it.words().is_empty() || needs::runs_for_real(it.name()) && it.callee().is_none();
        (is_simple_test
            || !it.is_test() && is_known && (it.words().is_empty() || site.holds_feature_test()))
            && it.test_syntax().is_none_or(|needed| shells.all_have(needed))
            && it.command().redirects.iter().all(|it| it.body().is_none())
            && !["?", "#", "-", "0"].iter().any(|name| it.reads(name))
    };
    commands_of(site).nth(LARGEST_CONDITION).is_none() && commands_of(site).all(is_closed)
}

/// Whether nothing but the shell has a say in it.
fn asks_only_shell(site: Site, shells: Shells) -> bool {
    site.is_decided_for(shells) || site.holds_feature_test() && variables_of(site).is_empty()
}

fn wanted_texts(Condition { site, outcome }: Condition, filler: &str) -> Vec<String> {
    let compared = site.command().primaries().into_iter().filter_map(|primary| match primary {
        Primary::Binary { right, .. } => Some(right),
        Primary::Word(_) | Primary::Unary { .. } | Primary::Other(_) => None,
    });
    let patterns = match (outcome, site.kind()) {
        (Outcome::Arm(arm), CommandKind::Case { arms, .. }) => arms.get(arm as usize),
        _ => None,
    };
    let words = compared.chain(patterns.into_iter().flat_map(|it| it.patterns.first()));
    words
        .map(|word| word.leading_text())
        .filter(|it| it.1)
        .map(|it| it.0.replace('*', filler).replace('?', "x"))
        .collect()
}
