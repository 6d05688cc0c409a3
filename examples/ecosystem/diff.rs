//! The differences between two runs on the same repository.

use std::collections::{BTreeMap, BTreeSet};

use crate::outcome::{Finding, Outcome, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Came,
    Went,
    /// Another severity, verdict or set of shells.
    Changed,
    /// Only another message, or another column of the line.
    Reworded,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    pub kind: Kind,
    /// The new one, unless it went.
    pub finding: Finding,
    /// What a changed or reworded one was.
    pub before: Option<Finding>,
}

/// Nothing if either run gave no report: one crash is one difference, not thousands.
pub fn findings(old: &Outcome, new: &Outcome) -> Vec<Difference> {
    let (Some(old), Some(new)) = (&old.report, &new.report) else { return Vec::new() };
    let mut lines = BTreeMap::<_, [Vec<&Finding>; 2]>::new();
    for (side, report) in [old, new].into_iter().enumerate() {
        for it in &report.findings {
            lines.entry((&it.path, it.line, &it.rule)).or_default()[side].push(it);
        }
    }
    lines.into_values().flat_map(|[old, new]| on_one_line(old, new)).collect()
}

/// Pairs the most alike first, since a rule can fire more than once on a line.
fn on_one_line(mut old: Vec<&Finding>, mut new: Vec<&Finding>) -> Vec<Difference> {
    let likenesses: [fn(&Finding, &Finding) -> bool; 4] =
        [|a, b| a == b, |a, b| a.column == b.column, |a, b| a.message == b.message, |_, _| true];
    let mut differences = Vec::new();
    for are_alike in likenesses {
        new.retain(|&finding| {
            let Some(index) = old.iter().position(|it| are_alike(it, finding)) else { return true };
            let before = old.remove(index);
            if before != finding {
                let is_same_claim = before.claim() == finding.claim();
                let kind = if is_same_claim { Kind::Reworded } else { Kind::Changed };
                let (finding, before) = (finding.clone(), Some(before.clone()));
                differences.push(Difference { kind, finding, before });
            }
            false
        });
    }
    for (kind, unpaired) in [(Kind::Came, new), (Kind::Went, old)] {
        let difference = |it: &Finding| Difference { kind, finding: it.clone(), before: None };
        differences.extend(unpaired.into_iter().map(difference));
    }
    differences
}

/// Failures, problems and files, as lines that start with `-` for old and `+` for new. A failure
/// of both is kept, with `=`, since no difference could show through it.
pub fn coverage(old: &Outcome, new: &Outcome) -> Vec<String> {
    let failures = if old.failure == new.failure {
        vec![('=', &new.failure)]
    } else {
        vec![('-', &old.failure), ('+', &new.failure)]
    };
    let describe = |(sign, it): (_, &Option<_>)| Some(format!("{sign} failed: {}", it.as_ref()?));
    let mut lines: Vec<String> = failures.into_iter().filter_map(describe).collect();
    if let (Some(old), Some(new)) = (&old.report, &new.report) {
        let (old, new) = (statements(old), statements(new));
        lines.extend(old.difference(&new).map(|it| format!("- {it}")));
        lines.extend(new.difference(&old).map(|it| format!("+ {it}")));
    }
    lines
}

fn statements(report: &Report) -> BTreeSet<String> {
    let checked = report.files.iter().map(|it| format!("checked: {}", it.path));
    let skipped =
        report.not_covered.iter().map(|it| format!("not covered: {} ({})", it.path, it.reason));
    let problems = report.problems.iter().map(|it| format!("problem: {it}"));
    checked.chain(skipped).chain(problems).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::{File, NotCovered, Proof};

    fn finding(line: usize, column: usize, severity: &str, message: &str) -> Finding {
        Finding {
            path: "a.sh".into(),
            line,
            rule: "zsh-modifier".into(),
            column,
            severity: severity.into(),
            proof: Proof { verdict: "not-run".into() },
            shells: vec!["bash".into()],
            message: message.into(),
        }
    }

    fn outcome(report: Report) -> Outcome {
        Outcome { failure: None, report: Some(report) }
    }

    fn with(findings: &[Finding]) -> Outcome {
        outcome(Report { findings: findings.to_vec(), ..Report::default() })
    }

    fn brief(old: &[Finding], new: &[Finding]) -> Vec<(Kind, usize, usize)> {
        let differences = findings(&with(old), &with(new));
        differences.iter().map(|it| (it.kind, it.finding.line, it.finding.column)).collect()
    }

    #[test]
    fn each_kind_of_difference_is_told_apart() {
        let error = |line| finding(line, 1, "error", "a");
        let old = [error(1), error(2), error(3), error(4)];
        let new = [error(1), finding(3, 1, "note", "b"), finding(4, 1, "error", "b"), error(5)];
        assert_eq!(
            brief(&old, &new),
            [(Kind::Went, 2, 1), (Kind::Changed, 3, 1), (Kind::Reworded, 4, 1), (Kind::Came, 5, 1)]
        );
    }

    #[test]
    fn of_two_findings_on_a_line_the_right_one_went() {
        let old = [finding(1, 1, "error", "a"), finding(1, 9, "error", "b")];
        let moved = finding(1, 8, "error", "b");
        assert_eq!(brief(&old, &old[1..]), [(Kind::Went, 1, 1)]);
        assert_eq!(brief(&old, &[moved]), [(Kind::Reworded, 1, 8), (Kind::Went, 1, 1)]);
    }

    #[test]
    fn a_crash_is_one_difference_and_is_never_hidden() {
        let (old, new) = (with(&[finding(1, 1, "error", "a")]), Outcome::failed("signal".into()));
        assert_eq!(findings(&old, &new), []);
        assert_eq!(coverage(&old, &new), ["+ failed: signal"]);
        assert_eq!(coverage(&new, &new), ["= failed: signal"]);
    }

    #[test]
    fn a_file_that_is_no_longer_checked_is_a_difference() {
        let old = Report { files: vec![File { path: "a".into() }], ..Report::default() };
        let not_covered = vec![NotCovered { path: "a".into(), reason: "ksh".into() }];
        let new = Report { not_covered, ..Report::default() };
        let lines = coverage(&outcome(old), &outcome(new));
        assert_eq!(lines, ["- checked: a", "+ not covered: a (ksh)"]);
    }
}
