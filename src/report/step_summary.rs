//! The Markdown summary of a GitHub Actions step, with the proofs.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::markdown::{escaped, fenced, prose};
use super::outline::{Length, Outline, Part};
use super::text::{counted, cut, place, sentence, severity_name};
use super::{Detail, Report, excerpt, pretty, style, summary, uses};
use crate::base::files;
use crate::base::finding::Finding;

/// GitHub drops a summary of more than 1 MiB altogether. The rest is room for the last line.
const MOST_BYTES: usize = 1_000_000;

const WIDTH: usize = 110;

/// Of a probe or a list, in a brief report.
const MOST_LINES: usize = 60;

/// Does nothing outside GitHub Actions.
pub fn append(report: &Report, detail: Detail) -> Result<()> {
    let path = std::env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default();
    if path.is_empty() {
        return Ok(());
    }
    let write = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        let room = MOST_BYTES.saturating_sub(file.metadata()?.len() as usize);
        file.write_all(render(report, detail, room).as_bytes())
    };
    (write().map_err(files::plain))
        .with_context(|| format!("cannot write the step summary {}", Path::new(&path).display()))
}

pub(super) fn render(report: &Report, detail: Detail, room: usize) -> String {
    let totals = style::unstyled(&summary::render(report, detail));
    let bullet = |line: &str| format!("- {}\n", prose(line));
    let problems: String = report.problems.iter().map(|it| bullet(it)).collect();
    let bullets = totals.lines().map(bullet).chain([cut(problems, MOST_LINES, detail)]);
    let code = |it: &Finding| fenced("sh", &excerpt::line_start(&it.location, 2 * WIDTH));
    let parts = bullets.chain(blocks(&Outline::of(report.faults(), detail), detail, &code));
    let mut text = "\n## shdrift\n\n".to_owned();
    for part in parts {
        if text.len() + part.len() > room {
            let total = counted(report.faults().count(), "fault");
            return format!("{text}\nThere is no room for more; see the log for the {total}.\n");
        }
        text += &part;
    }
    text
}

/// The block that shows a finding's code.
type Code<'a> = &'a dyn Fn(&Finding) -> String;

/// Each cause with its findings, and then the others.
pub fn blocks(outline: &Outline, detail: Detail, show: Code) -> Vec<String> {
    let mut blocks = Vec::new();
    for cause in &outline.causes {
        let location = &cause.remark.location;
        let (place, code) = (escaped(&place(location)), excerpt::line_start(location, 2 * WIDTH));
        let (text, effects, code) = (prose(&cause.text()), cause.effects(), fenced("sh", &code));
        blocks.push(format!(
            "\n### {place}: cause\n\n{text}\n\n{code}\nThis line gives {effects}.\n"
        ));
        blocks.extend(part(&cause.part, "####", detail, show));
    }
    if outline.has_both_parts() {
        blocks.push("\n### Other findings\n".to_owned());
    }
    let level = if outline.causes.is_empty() { "###" } else { "####" };
    blocks.extend(part(&outline.others, level, detail, show));
    blocks
}

fn part(part: &Part, level: &str, detail: Detail, show: Code) -> Vec<String> {
    let mut blocks = Vec::new();
    for run in part.shown.chunk_by(|a, b| a.1 == b.1) {
        if run[0].1 == Length::Line {
            blocks.push("\n".to_owned());
        }
        blocks.extend(run.iter().map(|&(finding, length)| match length {
            Length::Full => section(finding, level, detail, show),
            Length::Line => bullet(finding),
        }));
    }
    blocks.extend(part.rest().map(|rest| format!("\n{rest}\n")));
    blocks
}

pub fn bullet(finding: &Finding) -> String {
    let (place, message) = (escaped(&place(&finding.location)), prose(&sentence(&finding.message)));
    let uses = uses::list(finding, Detail::Brief).map(|it| format!(" ({it})")).unwrap_or_default();
    let doubt = finding.doubt.as_ref().map(|it| format!(" (but {})", prose(&sentence(it))));
    format!("- {place} `{}`: {message}{uses}{}\n", finding.rule.name, doubt.unwrap_or_default())
}

fn section(finding: &Finding, level: &str, detail: Detail, show: Code) -> String {
    let (location, severity) = (&finding.location, severity_name(finding.severity));
    let mut blocks = vec![
        format!("\n{level} {}: {severity} `{}`\n", escaped(&place(location)), finding.rule.name),
        prose(&sentence(&finding.message)) + "\n",
        show(finding),
    ];
    blocks.extend(uses::explained(finding, detail).map(|it| format!("**Uses:** {it}\n")));
    blocks.extend(finding.why.iter().map(|why| format!("**Why:** {}\n", prose(&sentence(why)))));
    let steps = finding.chain.iter().chain(&finding.related).map(|remark| {
        format!("- {} {}\n", escaped(&place(&remark.location)), prose(&sentence(&remark.text)))
    });
    blocks.push(cut(steps.collect(), MOST_LINES, detail));
    let proof = style::unstyled(&pretty::proof(&finding.proof, WIDTH, Detail::Brief));
    if !proof.is_empty() {
        blocks.push(format!("**Proof:**\n\n{}", fenced("text", &proof)));
    }
    let example = style::unstyled(&pretty::recorded(&finding.proof, WIDTH, Detail::Brief));
    if !example.is_empty() {
        blocks.push(format!("**Example:**\n\n{}", fenced("text", &example)));
    }
    blocks.extend(finding.proof.script.iter().map(|script| {
        let title = "The probe; replay it with <code>shdrift compare FILE</code>";
        let script = fenced("sh", &cut(pretty::copyable(script), MOST_LINES, detail));
        format!("<details><summary>{title}</summary>\n\n{script}\n</details>\n")
    }));
    if !finding.advice.is_empty() {
        blocks.push(format!("**Help:** {}\n", prose(&sentence(&finding.advice))));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}
