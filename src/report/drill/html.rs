//! A drill's report as one page. maud escapes all text in it.

use maud::{Markup, html};

use super::advice::advice;
use super::outline::{Outline, Row, SameResult, Standing, headline};
use super::tree::{self, DOCUMENT_WIDTH};
use crate::drill::{Scenario, Snapshot};
use crate::report::document::document;
use crate::report::text::{split_at_code, visible};

pub fn html(command: &str, scenarios: &[Scenario]) -> String {
    let (outline, advice) = (Outline::of(scenarios), advice(scenarios));
    let title = format!("shdrift drill of {}", visible(command));
    let standing = match outline.standing {
        Standing::Clean => "clean",
        Standing::Doubtful => "doubtful",
        Standing::Faulty => "faulty",
    };
    let body = html! {
        header {
            h1 { (title) }
            @if let Some(death) = outline.death {
                p.verdict.faulty { (headline(death)) }
                (lines(&death.output))
            }
            p.verdict.(standing) { (outline.verdict) }
            @for warning in &outline.warnings {
                p { span.tag.warning { "warning" } " " (prose(warning)) }
            }
        }
        main {
            (table(&outline.rows))
            p.faint {
                "A survivor is something that the victim started and left running. "
                "A casualty is another process that died with it."
            }
            @for it in &outline.results { (result(it)) }
            @if !advice.is_empty() { h2 { "What to do" } }
            @for it in advice {
                p { (prose(&it.text.replace('\n', " "))) }
                @if !it.code.is_empty() { pre { (it.code) } }
            }
        }
        footer { "Made by shdrift " (env!("CARGO_PKG_VERSION")) "." }
    };
    document(&title, include_str!("page.css"), body)
}

fn table(rows: &[Row]) -> Markup {
    html! {
        table.scenarios {
            thead { tr { th { "Signal and victim" } th { "Survivors" } th { "Casualties" } th { "Lost files" } } }
            @for row in rows {
                tr {
                    td { (row.title(DOCUMENT_WIDTH)) (row.remark()) }
                    @for count in row.counts() { td.faulty[count > 0] { (count) } }
                }
            }
        }
    }
}

fn result(SameResult { shown, others }: &SameResult) -> Markup {
    let scenario = shown.scenario;
    html! {
        h2 { (shown.title(DOCUMENT_WIDTH)) }
        @if !scenario.lost_files.is_empty() { h3.faulty { "Lost files" } (lines(&shown.lost_files())) }
        h3 { "Before" } (snapshot(&scenario.before))
        @if !scenario.ran_afterwards.is_empty() { h3 { "Then ran" } (lines(&tree::ran_afterwards(scenario, DOCUMENT_WIDTH))) }
        h3 { "After" } (snapshot(&scenario.after))
        @if !others.is_empty() {
            h3 { "Likewise" }
            ul { @for row in others { li { (row.title(DOCUMENT_WIDTH)) } } }
        }
    }
}

fn snapshot(snapshot: &Snapshot) -> Markup {
    html! {
        @if snapshot.processes.is_empty() { p.faint { "Nothing was running." } } @else {
            pre {
                @for line in tree::lines(snapshot, DOCUMENT_WIDTH) {
                    @let label = tree::label(line.fate);
                    span class=(label) { (format!("{label:<8}")) } "  " (line.text) "\n"
                }
            }
            @for note in tree::notes(snapshot) { p.faint { (note) } }
        }
    }
}

fn lines(lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() { pre { @for line in lines { (visible(line)) "\n" } } } }
}

/// One of our messages, in which backquotes mark code.
fn prose(text: &str) -> Markup {
    let text = visible(text);
    let parts = split_at_code(&text);
    html! { @for (at, part) in parts.iter().enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}
