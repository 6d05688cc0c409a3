//! What a finding can cost, which is the order in which an audit lists it.

use std::cmp::Reverse;

use crate::finding::{Finding, Severity, Verdict};
use crate::rule::Group;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    LosesWork,
    HidesFailure,
    BreaksUnderItsShell,
    LeaksProcesses,
    Note,
}

/// Worst first, also within each kind.
const LIFECYCLE: [(&str, Harm); 15] = [
    ("teardown-on-exit", Harm::LosesWork),
    ("tmux-shared-server", Harm::LosesWork),
    ("tmux-missing-target", Harm::LosesWork),
    ("kill-by-name", Harm::LosesWork),
    ("prompt-as-guard", Harm::LosesWork),
    ("existence-as-activity", Harm::LosesWork),
    ("stale-pidfile", Harm::LosesWork),
    ("tmux-prefix-target", Harm::LosesWork),
    ("default-votes-healthy", Harm::HidesFailure),
    ("unhandled-exit-code", Harm::HidesFailure),
    ("silenced-failure", Harm::HidesFailure),
    ("trap-no-exit", Harm::LeaksProcesses),
    ("happy-path-cleanup", Harm::LeaksProcesses),
    ("trap-overwritten", Harm::LeaksProcesses),
    ("trap-local-variable", Harm::LeaksProcesses),
];

impl Harm {
    pub fn of(finding: &Finding) -> Harm {
        match rank(finding) {
            _ if finding.severity == Severity::Note => Harm::Note,
            Some(rank) => LIFECYCLE[rank].1,
            None => Harm::BreaksUnderItsShell,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Harm::LosesWork => "Can destroy work",
            Harm::HidesFailure => "Hides failure",
            Harm::BreaksUnderItsShell => "Breaks under its shell",
            Harm::LeaksProcesses => "Leaves processes or files behind",
            Harm::Note => "Notes",
        }
    }
}

fn rank(finding: &Finding) -> Option<usize> {
    let is_lifecycle = finding.rule.group == Group::Lifecycle;
    LIFECYCLE.iter().position(|(name, _)| is_lifecycle && *name == finding.rule.name)
}

/// Findings that weigh the same keep their order.
pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|it| {
        (Harm::of(it), rank(it), Reverse(it.severity), it.proof.verdict != Verdict::Differs)
    });
}

/// Sorted findings, in runs of one harm.
pub fn groups(findings: &[Finding]) -> impl Iterator<Item = (Harm, &[Finding])> {
    findings.chunk_by(|a, b| Harm::of(a) == Harm::of(b)).map(|run| (Harm::of(&run[0]), run))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rule::Rule;

    #[test]
    fn every_lifecycle_rule_has_a_rank() {
        let rules = Rule::all().iter().filter(|rule| rule.group == Group::Lifecycle);
        let mut ranked = LIFECYCLE.map(|(name, _)| name);
        ranked.sort();
        assert_eq!(rules.map(|rule| rule.name).collect::<Vec<_>>(), ranked);
    }
}
