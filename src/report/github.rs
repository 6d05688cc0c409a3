//! Annotations for GitHub Actions, with the usual report in the log.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use itertools::Itertools;

use super::outline::{Cause, Outline};
use super::text::{counted, place, repository_path, sentence, visible};
use super::{Detail, Report, output, pretty, step_summary, style, uses};
use crate::base::finding::{Finding, Remark, Severity};
use crate::base::source::Location;

/// Findings that the annotation of one cause or chain line lists.
const MOST_LISTED: usize = 5;

const PROOF_WIDTH: usize = 80;

/// GitHub shows this many annotations of each level for a step, and drops the rest unsaid.
const MOST_OF_A_LEVEL: usize = 10;

pub fn print(report: &Report, detail: Detail) -> Result<()> {
    let log = inert(&output::in_style(&pretty::render(report, detail))) + &annotations(report);
    output::print_bytes(log.as_bytes())?;
    step_summary::append(report, detail)
}

/// The annotations so far, and how many of each level.
#[derive(Default)]
struct Annotations {
    text: String,
    counts: BTreeMap<Severity, usize>,
}

impl Annotations {
    /// Whether there was room for it.
    fn add(&mut self, severity: Severity, annotation: impl FnOnce() -> String) -> bool {
        let count = self.counts.entry(severity).or_default();
        let has_room = *count < MOST_OF_A_LEVEL;
        if has_room {
            *count += 1;
            self.text += &annotation();
        }
        has_room
    }
}

/// What matters most comes first, since there is little room.
pub(super) fn annotations(report: &Report) -> String {
    let (outline, mut all) = (Outline::of(report.faults(), Detail::Brief), Annotations::default());
    // One notice is kept for saying what was left out.
    all.counts.insert(Severity::Note, 1);
    let mut problems = 0;
    for problem in &report.problems {
        let annotation = || format!("::error title=shdrift::{}\n", data(&visible(problem)));
        problems += usize::from(!all.add(Severity::Error, annotation));
    }
    for cause in &outline.causes {
        all.add(cause.severity(), || of_cause(cause));
    }
    let mut findings = report.findings.len();
    let parts = [&outline.others].into_iter().chain(outline.causes.iter().map(|it| &it.part));
    for (finding, _) in parts.flat_map(|part| &part.shown) {
        findings -= usize::from(all.add(finding.severity, || of_finding(finding)));
    }
    for (step, caused) in chain_lines(&outline) {
        all.add(Severity::Note, || of_chain_line(step, &caused));
    }
    for note in report.notes() {
        findings -= usize::from(all.add(Severity::Note, || of_finding(note)));
    }
    let left_out = [(findings, "finding"), (problems, "problem")].into_iter();
    let left_out =
        left_out.filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)).join(" and ");
    if !left_out.is_empty() {
        all.text += &format!(
            "::notice title=shdrift::{left_out} got no annotation, since GitHub shows \
            {MOST_OF_A_LEVEL} of each level. See the log and the step summary.\n"
        );
    }
    all.text
}

/// Has the runner ignore commands in `text`, up to a token that the text cannot know: its hash.
fn inert(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let token = format!("shdrift-{:016x}", hasher.finish());
    format!("::stop-commands::{token}\n{text}::{token}::\n")
}

fn of_cause(cause: &Cause) -> String {
    let message = format!(
        "{}\nThis line gives {}:{}",
        cause.text(),
        cause.effects(),
        first_few(cause.part.all())
    );
    annotation(cause.severity(), &cause.remark.location, "cause", &message)
}

fn of_finding(finding: &Finding) -> String {
    let proof = style::unstyled(&pretty::proof(&finding.proof, PROOF_WIDTH, Detail::Brief));
    let example = style::unstyled(&pretty::recorded(&finding.proof, PROOF_WIDTH, Detail::Brief));
    let details = [
        ("Uses", uses::explained(finding, Detail::Brief).unwrap_or_default()),
        ("Why", sentence(finding.why.as_deref().unwrap_or_default())),
        ("Chain", finding.chain.iter().map(|step| place(&step.location)).join(" → ")),
        ("Proof", proof.trim_end().to_owned()),
        ("Example", example.trim_end().to_owned()),
        ("Help", sentence(&finding.advice)),
    ];
    let mut message = sentence(&finding.message);
    for (name, value) in details.iter().filter(|(_, value)| !value.is_empty()) {
        message += &format!("\n{name}: {value}");
    }
    annotation(finding.severity, &finding.location, finding.rule.name, &message)
}

/// The edit that causes a finding is often to another file: a shebang, or a `source` line.
/// Those that lead to the most come first, and a cause has an annotation of its own.
fn chain_lines<'a>(outline: &Outline<'a>) -> impl Iterator<Item = (&'a Remark, Vec<&'a Finding>)> {
    let line = |step: &'a Remark| (&step.location.source.path, step.location.line());
    let mut caused: BTreeMap<_, (&Remark, Vec<&Finding>)> = BTreeMap::new();
    for finding in outline.causes.iter().flat_map(|it| it.part.all()).chain(outline.others.all()) {
        for step in &finding.chain {
            if step.location.source.real_path != finding.location.source.real_path {
                caused.entry(line(step)).or_insert((step, Vec::new())).1.push(finding);
            }
        }
    }
    for cause in &outline.causes {
        caused.remove(&line(cause.remark));
    }
    caused.into_values().sorted_by_key(|(_, findings)| Reverse(findings.len()))
}

fn of_chain_line(step: &Remark, findings: &[&Finding]) -> String {
    let (count, first) = (counted(findings.len(), "fault"), first_few(findings.iter().copied()));
    let message = format!("This line leads to {count}:{first}");
    annotation(Severity::Note, &step.location, "fault in another file", &message)
}

fn first_few<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    let line = |it: &Finding| format!("\n{}: {}", place(&it.location), sentence(&it.message));
    findings.take(MOST_LISTED).map(line).collect()
}

fn annotation(severity: Severity, location: &Location, title: &str, message: &str) -> String {
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = property(&repository_path(&location.source).to_string_lossy());
    let (start, end) = (location.start(), location.end());
    let mut range = format!("line={},endLine={}", start.line, end.line);
    // GitHub takes columns only within one line.
    if start.line == end.line {
        range += &format!(",col={},endColumn={}", start.column, end.column);
    }
    format!("::{level} file={file},{range},title=shdrift {title}::{}\n", data(message))
}

fn data(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    visible(&escaped).replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
