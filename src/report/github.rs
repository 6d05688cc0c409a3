//! Annotations for GitHub Actions, with the usual report in the log.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use itertools::Itertools;

use super::text::{counted, place, repository_path, sentence, visible, without_log_commands};
use super::{Detail, Report, output, pretty, step_summary, style};
use crate::base::finding::{Finding, Remark, Severity};
use crate::base::source::Location;

/// Findings that the annotation of one chain line lists.
const MOST_LISTED: usize = 5;

const PROOF_WIDTH: usize = 80;

/// GitHub keeps ten annotations of each level, so the chain lines go before the notes.
pub fn print(report: &Report, detail: Detail) -> Result<()> {
    let mut log = inert(&pretty::render(report, detail));
    for problem in &report.problems {
        log += &format!("::error title=shdrift::{}\n", data(&visible(problem)));
    }
    log.extend(report.faults().map(of_finding));
    log += &of_chain_lines(report);
    log.extend(report.notes().map(of_finding));
    output::print(&log)?;
    step_summary::append(report)
}

/// Has the runner ignore commands in `text`, up to a token that the text cannot know: its hash.
fn inert(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let token = format!("shdrift-{:016x}", hasher.finish());
    format!("::stop-commands::{token}\n{text}::{token}::\n")
}

fn of_finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let proof = style::unstyled(&pretty::proof(&finding.proof, PROOF_WIDTH, Detail::Brief));
    let details = [
        ("Why", sentence(finding.why.as_deref().unwrap_or_default())),
        ("Chain", finding.chain.iter().map(|step| place(&step.location)).join(" → ")),
        ("Proof", proof.trim_end().to_owned()),
        ("Help", sentence(&finding.advice)),
    ];
    let mut message = sentence(&finding.message);
    for (name, value) in details.iter().filter(|(_, value)| !value.is_empty()) {
        message += &format!("\n{name}: {value}");
    }
    annotation(level, &finding.location, finding.rule.name, &message)
}

/// The edit that causes a finding is often to another file: a shebang, or a `source` line.
fn of_chain_lines(report: &Report) -> String {
    let mut caused: BTreeMap<_, (&Remark, Vec<&Finding>)> = BTreeMap::new();
    for finding in report.faults() {
        for step in &finding.chain {
            let source = &step.location.source;
            if source.real_path != finding.location.source.real_path {
                let entry = caused.entry((&source.path, step.location.line()));
                entry.or_insert((step, Vec::new())).1.push(finding);
            }
        }
    }
    let annotate = |(step, findings): (&Remark, Vec<&Finding>)| {
        let mut message = format!("This line leads to {}:", counted(findings.len(), "fault"));
        for finding in findings.iter().take(MOST_LISTED) {
            message += &format!("\n{}: {}", place(&finding.location), sentence(&finding.message));
        }
        annotation("notice", &step.location, "fault in another file", &message)
    };
    caused.into_values().map(annotate).collect()
}

fn annotation(level: &str, location: &Location, title: &str, message: &str) -> String {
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
    without_log_commands(&visible(&escaped))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
