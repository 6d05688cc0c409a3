//! The Markdown summary of a GitHub Actions step, with the proofs.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::markdown::{escaped, fenced, prose};
use super::text::{counted, place, sentence, severity_name};
use super::{Detail, Report, excerpt, pretty, style, summary};
use crate::base::files;
use crate::base::finding::Finding;

/// GitHub drops a summary of more than 1 MiB altogether. The rest is room for the last line.
const MOST_BYTES: usize = 1_000_000;

const WIDTH: usize = 110;

/// Does nothing outside GitHub Actions.
pub fn append(report: &Report) -> Result<()> {
    let path = std::env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default();
    if path.is_empty() {
        return Ok(());
    }
    let write = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        let room = MOST_BYTES.saturating_sub(file.metadata()?.len() as usize);
        file.write_all(render(report, room).as_bytes())
    };
    (write().map_err(files::plain))
        .with_context(|| format!("cannot write the step summary {}", Path::new(&path).display()))
}

fn render(report: &Report, room: usize) -> String {
    let totals = style::unstyled(&summary::render(report, Detail::Brief));
    let lines = totals.lines().chain(report.problems.iter().map(String::as_str));
    let bullets = lines.map(|line| format!("- {}\n", prose(line)));
    let parts = bullets.chain(report.faults().map(section));
    let mut text = "\n## shdrift\n\n".to_owned();
    for part in parts {
        if text.len() + part.len() > room {
            let total = counted(report.faults().count(), "fault");
            return format!("{text}\nThere is no room for more; the log has all {total}.\n");
        }
        text += &part;
    }
    text
}

pub fn section(finding: &Finding) -> String {
    let (location, severity) = (&finding.location, severity_name(finding.severity));
    let mut blocks = vec![
        format!("\n### {}: {severity} `{}`\n", escaped(&place(location)), finding.rule.name),
        prose(&sentence(&finding.message)) + "\n",
        fenced("sh", &excerpt::line_start(location, 2 * WIDTH)),
    ];
    blocks.extend(finding.why.iter().map(|why| format!("**Why:** {}\n", prose(&sentence(why)))));
    let steps = finding.chain.iter().chain(&finding.related).map(|remark| {
        format!("- {} {}\n", escaped(&place(&remark.location)), prose(&sentence(&remark.text)))
    });
    blocks.push(steps.collect());
    let proof = style::unstyled(&pretty::proof(&finding.proof, WIDTH, Detail::Brief));
    if !proof.is_empty() {
        blocks.push(format!("**Proof:**\n\n{}", fenced("text", &proof)));
    }
    blocks.extend(finding.proof.script.iter().map(|script| {
        let title = "The probe; replay it with <code>shdrift compare FILE</code>";
        let script = fenced("sh", &pretty::copyable(script));
        format!("<details><summary>{title}</summary>\n\n{script}\n</details>\n")
    }));
    if !finding.advice.is_empty() {
        blocks.push(format!("**Help:** {}\n", prose(&sentence(&finding.advice))));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}
