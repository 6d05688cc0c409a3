//! The closing lines: what was checked, proven, hidden and not covered.

use super::style::{self, paint};
use super::text::{clipped, counted, cut, grouped, sentence, severity_name, visible_path};
use super::{Detail, Report, outline};
use crate::base::finding::{CheckedFile, Severity, UsedShell, Verdict};
use crate::base::rule::Group;
use crate::suppress::{Hidden, Unmatched};

/// Names or reasons that a brief summary lists before it only counts.
const MOST_LISTED: usize = 3;
const LONGEST_CODE: usize = 40;

/// Styled, with a line feed after each line.
pub fn render(report: &Report, detail: Detail) -> String {
    facts(report, detail) + &hints(report, detail)
}

/// All but the hints.
pub fn facts(report: &Report, detail: Detail) -> String {
    counts(report, detail) + &topic("Not covered", &not_covered(report, detail))
}

/// All but what was not covered.
pub fn totals(report: &Report, detail: Detail) -> String {
    counts(report, detail) + &hints(report, detail)
}

fn counts(report: &Report, detail: Detail) -> String {
    let topics = [
        topic("Causes", &causes(report)),
        topic("Proofs", &proofs(report)),
        topic("Shells", &shells(report)),
        topic("Hidden", &hidden(report)),
        topic("Baseline", &unmatched(report, detail)),
    ];
    format!("{}\n{}", headline(report), topics.concat())
}

pub fn hints(report: &Report, detail: Detail) -> String {
    let lines: String = report.hints.iter().map(|it| format!("Hint: {}\n", sentence(it))).collect();
    cut(lines, MOST_LISTED, detail)
}

fn most_listed(detail: Detail) -> usize {
    if detail == Detail::Full { usize::MAX } else { MOST_LISTED }
}

fn topic(title: &str, parts: &[String]) -> String {
    if parts.is_empty() { String::new() } else { format!("{title}: {}.\n", parts.join("; ")) }
}

pub fn headline(report: &Report) -> String {
    let mut parts = Vec::new();
    if report.faults().next().is_none() {
        let none = if report.hidden.baselined > 0 { "no new faults" } else { "no faults" };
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
    let proofs = || report.findings.iter().map(|it| &it.proof);
    let (on_stand_ins, on_targets): (Vec<_>, Vec<_>) = proofs()
        .filter(|it| {
            it.verdict == Verdict::Differs && (it.is_across_targets() || it.stand_ins().is_some())
        })
        .partition(|it| it.stand_ins().is_some());
    let (on_stand_ins, on_targets) = (on_stand_ins.len(), on_targets.len());
    let ran = [
        (
            count(Verdict::Differs) - hazards - on_targets - on_stand_ins,
            "showed that the shells differ",
        ),
        (on_targets, "showed that the targets differ"),
        (on_stand_ins, "showed it on a stand-in"),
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

/// Those that ran the probes. A report with no finding stays one line.
fn shells(report: &Report) -> Vec<String> {
    let named = |UsedShell { shell, version, modelled, target, stand_in }: &UsedShell| {
        if let Some(target) = target {
            let role = if stand_in.is_some() { "as a stand-in for" } else { "of" };
            return format!("{} {} {role} {target}", shell.name(), sentence(version));
        }
        let is_other = !shell.is_named_by(version);
        let instead = if is_other { format!(", in place of {modelled}") } else { String::new() };
        format!("{} {}{instead}", shell.name(), sentence(version))
    };
    report.shells.iter().filter(|_| !report.findings.is_empty()).map(named).collect()
}

/// A fault that shares no cause is one of its own.
fn causes(report: &Report) -> Vec<String> {
    let shared = outline::cause_sizes(report.faults());
    let (faults, caused) = (report.faults().count(), shared.iter().sum::<usize>());
    let lines = match shared.len() {
        0 => return Vec::new(),
        1 => "1 line leads".to_owned(),
        count => format!("{count} lines lead"),
    };
    let total = shared.len() + faults - caused;
    vec![total.to_string(), format!("{lines} to {caused} of the {faults} errors and warnings")]
}

fn hidden(report: &Report) -> Vec<String> {
    let Hidden { ignored, baselined, ignored_uses, baselined_uses } = report.hidden;
    let part = |(findings, uses, means)| match (findings, uses) {
        (0, 0) => None,
        (_, 0) => Some(format!("{findings} by {means}")),
        (0, _) => Some(format!("{} by {means}", counted(uses, "later use"))),
        (_, _) => Some(format!("{findings} by {means}, and {}", counted(uses, "later use"))),
    };
    let means =
        [(ignored, ignored_uses, "directives"), (baselined, baselined_uses, "the baseline")];
    means.into_iter().filter_map(part).collect()
}

fn unmatched(report: &Report, detail: Detail) -> Vec<String> {
    let (count, them) = match report.unmatched_baseline.len() {
        0 => return Vec::new(),
        1 => ("1 entry no longer matches".to_owned(), "it"),
        count => (format!("{count} entries no longer match"), "them"),
    };
    let entries = report.unmatched_baseline.iter().map(entry_in_words);
    let entries = listed(&entries.collect::<Vec<_>>(), most_listed(detail));
    vec![
        format!("{count} ({entries})"),
        format!("`--write-baseline` on the whole project drops {them}"),
    ]
}

pub fn entry_in_words(Unmatched { path, rule, code, .. }: &Unmatched) -> String {
    format!("{} {} `{}`", sentence(path), sentence(rule), clipped(code, LONGEST_CODE))
}

fn nonzero(counts: &[(usize, &str)]) -> Vec<String> {
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, what)| format!("{count} {what}")).collect()
}

pub fn not_covered(report: &Report, detail: Detail) -> Vec<String> {
    let most = most_listed(detail);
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
