//! A drill's report for a terminal, where the verdict comes last.

use itertools::Itertools;

use super::advice::{Advice, advice};
use super::outline::{Outline, Row, SameResult, Standing, headline};
use super::tree::{self, heading};
use crate::drill::{Failure, Scenario};
use crate::report::style::{self, paint};
use crate::report::{terminal_width, visible};

const MOST_OUTPUT_LINES: usize = 40;

const COLUMNS: [&str; 3] = ["survivors", "casualties", "lost files"];

pub fn pretty(scenarios: &[Scenario]) -> String {
    let (outline, width) = (Outline::of(scenarios), terminal_width());
    let mut sections = Vec::new();
    if let Some(death) = outline.death {
        let output = output(death.output.iter().map(String::as_str));
        sections.push(format!("{}\n{output}", paint(style::BAD, headline(death))));
    }
    sections.extend(outline.results.iter().map(|result| details(result, width)));
    sections.push(table(&outline.rows, width));
    sections.extend(advice(scenarios).into_iter().map(help));
    for warning in &outline.warnings {
        sections.push(format!("{} {}\n", paint(style::DOUBT, "warning:"), visible(warning)));
    }
    let colour = match outline.standing {
        Standing::Clean => style::GOOD,
        Standing::Doubtful => style::DOUBT,
        Standing::Faulty => style::BAD,
    };
    sections.push(paint(colour, outline.verdict) + "\n");
    sections.join("\n")
}

pub fn title(scenario: &Scenario, width: usize) -> String {
    format!("{} to {}", scenario.signal, tree::victim(scenario, width))
}

/// What follows the complaint about a run that gave no answer.
pub fn failure(failure: &Failure) -> String {
    let lines: Vec<&str> = failure.output.lines().filter(|line| !line.trim().is_empty()).collect();
    let last_lines = &lines[lines.len().saturating_sub(MOST_OUTPUT_LINES)..];
    heading("The command's output", lines.is_empty())
        + &output(last_lines.iter().copied())
        + &tree::styled("Its processes", &failure.snapshot, terminal_width().max(160))
}

fn output<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| format!("  │ {}\n", visible(&line.replace('\t', "    ")))).join("")
}

fn details(SameResult { shown, others }: &SameResult, width: usize) -> String {
    let mut text = paint(style::STRONG, shown.title(width)) + "\n";
    text += &tree::course(shown.scenario, width);
    let lost = shown.lost_files().iter().map(|path| paint(style::BAD, visible(path))).collect_vec();
    let likewise = others.iter().map(|row| row.title(width - 2)).collect_vec();
    for (title, lines) in [("Lost files", lost), ("Likewise", likewise)] {
        if !lines.is_empty() {
            text += &format!("{}  {}\n", heading(title, false), lines.join("\n  "));
        }
    }
    text
}

/// The column of lost files is there only if some are.
fn table(rows: &[Row], width: usize) -> String {
    let has_losses = rows.iter().any(|row| !row.scenario.lost_files.is_empty());
    let columns = &COLUMNS[..if has_losses { 3 } else { 2 }];
    let first = rows.iter().map(|row| row.signals.len()).fold("signal".len(), usize::max);
    let head = format!("{:first$}  {}  ", "signal", columns.join("  "));
    let mut text = paint(style::STRONG, format!("{head}victim")) + "\n";
    for row in rows {
        let cell = |(count, column): (usize, &&str)| {
            let cell = format!("{count:>0$}", column.len());
            if count == 0 { cell } else { paint(style::BAD, cell) }
        };
        text += &format!(
            "{:first$}  {}  {}{}\n",
            row.signals,
            row.counts().into_iter().zip(columns).map(cell).join("  "),
            tree::victim(row.scenario, width.saturating_sub(head.len() + row.remark().len())),
            paint(style::DOUBT, row.remark()),
        );
    }
    text
}

fn help(Advice { text, code }: Advice) -> String {
    let code = code.lines().map(|line| format!("    {line}"));
    let body = text.lines().map(str::to_owned).chain(code).join("\n      ");
    format!("{} {body}\n", paint(style::ACCENT, "help:"))
}
