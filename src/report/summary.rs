//! The closing lines: what was checked, proven, hidden and not covered.

use super::style::{self, paint};
use super::text::{counted, grouped, sentence, severity_name, visible_path};
use super::{Detail, Report};
use crate::base::finding::{CheckedFile, Severity, Verdict};
use crate::base::rule::Group;

/// Names or reasons that a brief summary lists before it only counts.
const MOST_LISTED: usize = 3;

/// Styled, with a line feed after each line.
pub fn render(report: &Report, detail: Detail) -> String {
    totals(report) + &topic("Not covered", &not_covered(report, detail))
}

/// All but what was not covered.
pub fn totals(report: &Report) -> String {
    let (proofs, hidden) = (topic("Proofs", &proofs(report)), topic("Hidden", &hidden(report)));
    format!("{}\n{proofs}{hidden}", headline(report))
}

fn topic(title: &str, parts: &[String]) -> String {
    if parts.is_empty() { String::new() } else { format!("{title}: {}.\n", parts.join("; ")) }
}

fn headline(report: &Report) -> String {
    let mut parts = Vec::new();
    if report.faults().next().is_none() {
        let none = if report.baselined > 0 { "no new faults" } else { "no faults" };
        parts.push(paint(style::GOOD, none));
    }
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let count = report.findings.iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            parts
                .push(paint(style::of_severity(severity), counted(count, severity_name(severity))));
        }
    }
    let checked = match report.files.len() {
        0 if report.findings.is_empty() => "No shell scripts were checked.".to_owned(),
        0 => format!("Checked launchers alone: {}.", parts.join(", ")),
        files => format!("Checked {}: {}.", counted(files, "file"), parts.join(", ")),
    };
    match report.problems.len() {
        0 => checked,
        count => {
            let warning = format!("The check is incomplete: {}.", counted(count, "problem"));
            format!("{checked} {}", paint(style::BAD, warning))
        }
    }
}

fn proofs(report: &Report) -> Vec<String> {
    let count = |verdict| report.findings.iter().filter(|f| f.proof.verdict == verdict).count();
    let lifecycle = report.findings.iter().filter(|it| it.rule.group == Group::Lifecycle);
    let hazards = lifecycle.filter(|it| it.proof.verdict == Verdict::Differs).count();
    let ran = [
        (count(Verdict::Differs) - hazards, "showed that the shells differ"),
        (hazards, "showed the hazard"),
        (count(Verdict::Same), "showed no difference (now notes)"),
        (count(Verdict::Inconclusive), "inconclusive"),
    ];
    let not_run = report.faults().map(|it| &it.proof).filter(|it| it.verdict == Verdict::NotRun);
    let reasons = grouped(not_run, |it| it.reason.as_deref().unwrap_or("no reason given"));
    let not_run =
        reasons.iter().map(|(why, all)| format!("{} not run ({})", all.len(), sentence(why)));
    nonzero(&ran).into_iter().chain(not_run).collect()
}

fn hidden(report: &Report) -> Vec<String> {
    nonzero(&[(report.ignored, "by directives"), (report.baselined, "by the baseline")])
}

fn nonzero(counts: &[(usize, &str)]) -> Vec<String> {
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, what)| format!("{count} {what}")).collect()
}

pub fn not_covered(report: &Report, detail: Detail) -> Vec<String> {
    let most = if detail == Detail::Full { usize::MAX } else { MOST_LISTED };
    let mut parts = Vec::new();
    for (reason, files) in grouped(&report.not_covered, |file| sentence(&file.reason)) {
        let paths: Vec<String> = files.iter().map(|file| visible_path(&file.path)).collect();
        parts.push(format!("{} ({reason})", listed(&paths, most)));
    }
    let regions: Vec<String> = report.files.iter().flat_map(unparsed).collect();
    if !regions.is_empty() {
        let count = counted(regions.len(), "unparsed region");
        parts.push(format!("{count} at {}", listed(&regions, most)));
    }
    parts
}

/// Where each region that could not be parsed starts.
pub fn unparsed(file: &CheckedFile) -> impl Iterator<Item = String> {
    file.unparsed.iter().map(|[first, _]| format!("{}:{first}", visible_path(&file.path)))
}

pub fn listed(names: &[String], most: usize) -> String {
    match names.len().saturating_sub(most) {
        0 => names.join(", "),
        rest => format!("{} and {rest} more", names[..most].join(", ")),
    }
}
