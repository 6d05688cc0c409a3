//! A drill's report as Markdown, for an issue or a pull request.

use itertools::Itertools;

use super::advice::advice;
use super::outline::{Outline, headline};
use super::tree::{self, DOCUMENT_WIDTH};
use crate::drill::Scenario;
use crate::report::markdown::{escaped, fenced, prose};
use crate::report::style::unstyled;
use crate::report::visible;

pub fn markdown(command: &str, scenarios: &[Scenario]) -> String {
    let outline = Outline::of(scenarios);
    let block = |lines: &[String]| fenced("text", &lines.iter().map(|it| visible(it)).join("\n"));
    let mut blocks = vec![format!("# shdrift drill of {}\n", escaped(command))];
    if let Some(death) = outline.death {
        blocks.push(format!("**{}**\n", headline(death)));
        blocks.extend((!death.output.is_empty()).then(|| block(&death.output)));
    }
    blocks.push(format!("**{}**\n", outline.verdict));
    blocks.extend(outline.warnings.iter().map(|it| format!("Warning: {}\n", prose(it))));
    let mut table =
        "| signal | survivors | casualties | lost files | victim |\n|---|--:|--:|--:|---|\n"
            .to_owned();
    for row in &outline.rows {
        let victim = escaped(&tree::victim(row.scenario, DOCUMENT_WIDTH));
        let counts = row.counts().iter().join(" | ");
        table += &format!("| {} | {counts} | {victim}{} |\n", row.signals, row.remark());
    }
    blocks.push(table);
    for result in &outline.results {
        blocks.push(format!("## {}\n", escaped(&result.shown.title(DOCUMENT_WIDTH))));
        if !result.shown.scenario.lost_files.is_empty() {
            blocks.extend(["Lost files:\n".to_owned(), block(&result.shown.lost_files())]);
        }
        blocks
            .push(fenced("text", &unstyled(&tree::course(result.shown.scenario, DOCUMENT_WIDTH))));
        if !result.others.is_empty() {
            let titles = result.others.iter().map(|row| escaped(&row.title(DOCUMENT_WIDTH)));
            blocks.push(format!("Likewise:\n\n- {}\n", titles.format("\n- ")));
        }
    }
    let advice = advice(scenarios);
    blocks.extend((!advice.is_empty()).then(|| "## What to do\n".to_owned()));
    for advice in advice {
        blocks.push(prose(&advice.text.replace('\n', " ")) + "\n");
        blocks.extend((!advice.code.is_empty()).then(|| fenced("sh", advice.code)));
    }
    blocks.join("\n")
}
