//! The closing lines: what was checked, proven, hidden and not covered.

use std::collections::BTreeMap;

use super::style::{self, paint};
use super::text::{counted, sentence, severity_name, visible_path};
use super::{Detail, Report};
use crate::base::finding::{Proof, Severity, Verdict};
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
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    for Proof { verdict, reason, .. } in report.faults().map(|finding| &finding.proof) {
        if *verdict == Verdict::NotRun {
            *reasons.entry(reason.as_deref().unwrap_or("no reason given")).or_default() += 1;
        }
    }
    let not_run =
        reasons.into_iter().map(|(why, count)| format!("{count} not run ({})", sentence(why)));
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
    let mut by_reason: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for file in &report.not_covered {
        by_reason.entry(sentence(&file.reason)).or_default().push(visible_path(&file.path));
    }
    let mut parts: Vec<String> = (by_reason.into_iter())
        .map(|(reason, paths)| format!("{} ({reason})", listed(&paths, most)))
        .collect();
    let regions: Vec<String> = (report.files.iter())
        .flat_map(|file| file.unparsed.iter().map(|span| (&file.source, span.start)))
        .map(|(source, start)| format!("{}:{}", visible_path(&source.path), source.line_of(start)))
        .collect();
    if !regions.is_empty() {
        let count = counted(regions.len(), "unparsed region");
        parts.push(format!("{count} at {}", listed(&regions, most)));
    }
    parts
}

pub fn listed(names: &[String], most: usize) -> String {
    match names.len().saturating_sub(most) {
        0 => names.join(", "),
        rest => format!("{} and {rest} more", names[..most].join(", ")),
    }
}
