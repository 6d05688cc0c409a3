//! One line for each finding, in the form that editors read.

use std::cmp::Reverse;

use itertools::Itertools;

use super::style::{self, paint};
use super::text::{grouped, place, sentence, severity_name};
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
    let by_rule = grouped(&notes, |note| note.rule.name).into_values();
    let commonest = by_rule.sorted_by_key(|alike| Reverse(alike.len())).take(MOST_NOTES);
    let rest = super::counted(notes.len() - commonest.len(), "more note");
    let firsts: String = commonest.map(|alike| line(alike[0])).collect();
    format!("{firsts}{}\n", paint(style::FAINT, format_args!("… and {rest}; --verbose lists all")))
}
