//! One line for each finding, in the form that editors read.

use std::collections::BTreeMap;

use super::style::{self, paint};
use super::text::{place, sentence, severity_name};
use super::{Detail, Report, summary};
use crate::base::finding::{Finding, Verdict};

/// With more notes than this, each rule's first note stands for the others.
const MOST_NOTES: usize = 8;

pub fn render(report: &Report, detail: Detail) -> String {
    let faults: String = report.faults().map(line).collect();
    let notes = match detail {
        Detail::Brief => notes(report),
        Detail::Full => report.notes().map(line).collect(),
    };
    faults + &notes + &summary::render(report, detail)
}

pub fn line(finding: &Finding) -> String {
    let proof = match finding.proof.verdict {
        Verdict::Differs => " (proven)",
        Verdict::Same => " (the shells agreed on every value tried)",
        Verdict::Inconclusive | Verdict::NotRun => "",
    };
    let (place, column) = (place(&finding.location), finding.location.start().column);
    format!("{place}:{column}: {}: {}{proof}\n", tag(finding), sentence(&finding.message))
}

/// `error[zsh-modifier]`.
pub fn tag(finding: &Finding) -> String {
    let tag = format!("{}[{}]", severity_name(finding.severity), finding.rule.name);
    paint(style::of_severity(finding.severity), tag)
}

/// The notes, in so few lines that they bury nothing.
pub fn notes(report: &Report) -> String {
    let notes: Vec<&Finding> = report.notes().collect();
    if notes.len() <= MOST_NOTES {
        return notes.into_iter().map(line).collect();
    }
    let mut by_rule: BTreeMap<&str, (&Finding, usize)> = BTreeMap::new();
    for &note in &notes {
        by_rule.entry(note.rule.name).or_insert((note, 0)).1 += 1;
    }
    let mut kinds: Vec<_> = by_rule.into_values().collect();
    kinds.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    kinds.truncate(MOST_NOTES);
    let rest = super::counted(notes.len() - kinds.len(), "more note");
    let firsts: String = kinds.into_iter().map(|(first, _)| line(first)).collect();
    format!("{firsts}{}\n", paint(style::FAINT, format_args!("… and {rest}; --verbose lists all")))
}
