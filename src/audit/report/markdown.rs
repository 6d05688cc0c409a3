//! The audit as Markdown.

use super::resources::Resource;
use super::{Audit, DRILLS, NO_RESOURCES, context};
use crate::audit::harm;
use crate::base::finding::Finding;
use crate::base::rule::Harm;
use crate::base::source::Location;
use crate::report::markdown::{escaped, fenced, prose};
use crate::report::outline::Outline;
use crate::report::text::{cut, place};
use crate::report::{Detail, chain, step_summary, style, summary};

/// In a brief report, a longer list is cut.
const MOST_LINES: usize = 500;
const MOST_PLACES: usize = 50;

pub fn render(audit: &Audit, detail: Detail) -> String {
    let totals = style::unstyled(&summary::totals(&audit.report, detail));
    let mut text = format!("# shdrift audit of {}\n\n", escaped(&audit.subject));
    text.extend(audit.commit_in_words().map(|it| escaped(&it) + "\n\n"));
    let priorities = audit.priorities();
    if !priorities.is_empty() {
        text += "## Mend first\n\n";
        for (number, it) in (1..).zip(priorities) {
            text += &format!("{number}. {}: {}\n", linked(audit, it.location), prose(&it.text));
        }
        text += "\n";
    }
    let code = |Finding { location, .. }: &Finding| {
        let link = audit.link(location).map(|it| format!("\n[View the source]({it})\n"));
        fenced("sh", &context::numbered(location)) + &link.unwrap_or_default()
    };
    text.extend(totals.lines().map(|line| format!("- {}\n", prose(line))));
    for (harm, findings) in harm::groups(&audit.findings()) {
        text += &format!("\n## {} ({})\n", harm.title(), findings.len());
        match (harm, detail) {
            (Harm::Note, Detail::Brief) => {
                let notes = findings.iter().map(step_summary::bullet).collect();
                text += &format!("\n{}", cut(notes, MOST_LINES, detail));
            }
            _ => text.extend(step_summary::blocks(&Outline::of(findings, detail), detail, &code)),
        }
    }
    text += &drills(audit, detail);
    let tree = cut(style::unstyled(&chain::draw(&audit.map, detail)), MOST_LINES, detail);
    if !tree.is_empty() {
        let (title, tree) = ("Who sources or runs whom", fenced("text", &tree));
        text += &format!(
            "\n## The chain\n\n<details><summary>{title}</summary>\n\n{tree}\n</details>\n"
        );
    }
    text + &cut(resources(audit), MOST_LINES, detail) + &gaps(audit, detail)
}

fn linked(audit: &Audit, location: &Location) -> String {
    let place = escaped(&place(location));
    audit.link(location).map(|it| format!("[{place}]({it})")).unwrap_or(place)
}

fn drills(audit: &Audit, detail: Detail) -> String {
    let results = audit.drill_results().iter().map(|it| format!("- {}\n", prose(it))).collect();
    let mut text = cut(results, MOST_PLACES, detail);
    if !audit.launchers.is_empty() {
        let commands = audit.launchers.iter().map(|it| format!("{}\n", it.drill)).collect();
        text += &format!("\n{DRILLS}\n\n{}", fenced("sh", &cut(commands, MOST_PLACES, detail)));
    }
    if text.is_empty() { text } else { format!("\n## Drills\n\n{}", text.trim_start()) }
}

fn resources(audit: &Audit) -> String {
    let title = "\n## Who starts and stops what\n\n";
    if audit.resources.is_empty() {
        return format!("{title}{NO_RESOURCES}\n");
    }
    let rows: String = audit.resources.iter().map(row).collect();
    let stop = audit.stop_in_words().map(|it| prose(&it) + "\n\n").unwrap_or_default();
    let triggers = audit.triggers();
    format!(
        "{title}{stop}{triggers}\n\n| kind | name | started at | stopped at |\n|---|---|---|---|\n{rows}"
    )
}

fn row(resource: &Resource) -> String {
    let cell = |lines: Vec<String>| match lines.is_empty() {
        true => "none in sight".to_owned(),
        false => lines.join("<br>"),
    };
    let name = [resource.resolved_name.clone()].into_iter().chain(resource.socket_in_words());
    let starts = resource.starts.iter().map(|place| escaped(&place.to_string()));
    let stops =
        resource.stops.iter().map(|it| format!("**{}** {}", it.trigger, escaped(&it.route())));
    let name = cell(name.map(|it| escaped(&it)).collect());
    let (starts, stops) = (cell(starts.collect()), cell(stops.collect()));
    format!("| {} | {name} | {starts} | {stops} |\n", resource.kind_in_words())
}

fn gaps(audit: &Audit, detail: Detail) -> String {
    let mut text = "\n## Not covered\n\n".to_owned();
    let gaps = audit.gaps();
    if gaps.is_empty() {
        text += "Every script was parsed, and every `source` followed.\n";
    }
    for (reason, places) in gaps {
        text += &format!("- {}\n", escaped(&reason));
        let places = places.iter().map(|place| format!("  - {}\n", escaped(place)));
        text += &cut(places.collect(), MOST_PLACES, detail);
    }
    cut(text, MOST_LINES, detail)
}
