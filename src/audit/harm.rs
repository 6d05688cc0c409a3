//! What a finding can cost, which is the order in which an audit lists it.

use std::cmp::Reverse;

use crate::base::finding::{Finding, Severity, Verdict};
use crate::base::rule::Harm;

impl Harm {
    pub fn of(finding: &Finding) -> Harm {
        if finding.severity == Severity::Note { Harm::Note } else { finding.harm }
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

/// Findings that weigh the same keep their order.
pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|it| {
        (Harm::of(it), it.rule.rank, Reverse(it.severity), it.proof.verdict != Verdict::Differs)
    });
}

/// Sorted findings, in runs of one harm.
pub fn groups(findings: &[Finding]) -> impl Iterator<Item = (Harm, &[Finding])> {
    findings.chunk_by(|a, b| Harm::of(a) == Harm::of(b)).map(|run| (Harm::of(&run[0]), run))
}
