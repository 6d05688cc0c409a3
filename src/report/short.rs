//! One line for each finding, in the form that editors read.

use std::cmp::Reverse;

use itertools::Itertools;

use super::outline::{Cause, Outline, Part};
use super::style::{self, paint};
use super::text::{grouped, place, sentence, severity_name};
use super::{Detail, Report, summary, uses};
use crate::base::finding::{Finding, Verdict};
use crate::base::source::Location;

/// With more notes than this, each rule's first note stands for the others.
const MOST_NOTES: usize = 8;

pub fn render(report: &Report, detail: Detail) -> String {
    let outline = Outline::of(report.faults(), detail);
    let causes = outline.causes.iter().map(|it| cause_line(it) + &part(&it.part, detail));
    let faults: String = causes.chain([part(&outline.others, detail)]).collect();
    let notes = match detail {
        Detail::Brief => notes(report),
        Detail::Full => report.notes().map(|it| line(it, detail)).collect(),
    };
    faults + &notes + &summary::render(report, detail)
}

fn cause_line(cause: &Cause) -> String {
    let (start, tag) = (start(&cause.remark.location), cause_tag(cause));
    format!("{start}: {tag}: {}; this line gives {}\n", cause.text(), cause.effects())
}

fn part(part: &Part, detail: Detail) -> String {
    let lines = part.shown.iter().map(|(finding, _)| line(finding, detail));
    lines.chain(part.rest().map(|rest| paint(style::FAINT, rest) + "\n")).collect()
}

fn start(location: &Location) -> String {
    format!("{}:{}", place(location), location.start().column)
}

pub fn cause_tag(cause: &Cause) -> String {
    paint(style::of_severity(cause.severity()), "cause")
}

pub fn line(finding: &Finding, detail: Detail) -> String {
    let proof = match finding.proof.verdict {
        Verdict::Differs if finding.proof.stand_ins().is_some() => " (proven on a stand-in)",
        Verdict::Differs => " (proven)",
        Verdict::Same => " (the shells agreed on every value tried)",
        Verdict::NotRun if finding.proof.recorded.is_some() => " (not run; an example is recorded)",
        Verdict::Inconclusive | Verdict::NotRun => "",
    };
    let doubt =
        finding.doubt.as_ref().map(|it| format!(" (but {})", sentence(it))).unwrap_or_default();
    let uses = uses::list(finding, detail).map(|it| format!(" ({it})")).unwrap_or_default();
    let (start, message) = (start(&finding.location), sentence(&finding.message));
    format!("{start}: {}: {message}{uses}{doubt}{proof}\n", tag(finding))
}

/// `error[zsh-modifier]`.
pub fn tag(finding: &Finding) -> String {
    let tag = format!("{}[{}]", severity_name(finding.severity), finding.rule.name);
    paint(style::of_severity(finding.severity), tag)
}

/// The notes, in so few lines that they bury nothing.
pub fn notes(report: &Report) -> String {
    let notes: Vec<&Finding> = report.notes().collect();
    let line = |note| line(note, Detail::Brief);
    if notes.len() <= MOST_NOTES {
        return notes.into_iter().map(line).collect();
    }
    let by_rule = grouped(&notes, |note| note.rule.name).into_values();
    let commonest = by_rule.sorted_by_key(|alike| Reverse(alike.len())).take(MOST_NOTES);
    let rest = super::counted(notes.len() - commonest.len(), "more note");
    let firsts: String = commonest.map(|alike| line(alike[0])).collect();
    format!("{firsts}{}\n", paint(style::FAINT, format_args!("… and {rest}; --verbose lists all")))
}
