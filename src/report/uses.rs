//! The words for a finding that stands for several uses of one mistake.

use itertools::Itertools;

use super::Detail;
use super::summary::listed;
use crate::base::finding::Finding;

const MOST_LINES: usize = 8;

/// "3 uses, on lines 4, 7, 9". `None` for a finding with one use.
pub fn list(finding: &Finding, detail: Detail) -> Option<String> {
    let count = 1 + Some(finding.other_uses.len()).filter(|&others| others > 0)?;
    let lines = finding.other_uses.iter().chain([&finding.location]).map(|it| it.line());
    let lines = lines.sorted().dedup().map(|line| line.to_string()).collect_vec();
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    let most = if detail == Detail::Full { usize::MAX } else { MOST_LINES };
    Some(format!("{count} uses, on {noun} {}", listed(&lines, most)))
}

/// The list, and what hides them.
pub fn explained(finding: &Finding, detail: Detail) -> Option<String> {
    let (list, line) = (list(finding, detail)?, finding.location.line());
    Some(format!("{list}; a directive or baseline entry for line {line} covers them all"))
}
