//! The audit for a terminal.

use super::resources::Resource;
use super::{Audit, DRILLS, MOST_LAUNCHERS, NO_RESOURCES};
use crate::audit::harm;
use crate::pipeline::Report;
use crate::report::style::{self, paint};
use crate::report::text::{self, clipped, counted, place};
use crate::report::{Detail, chain, pretty, summary, terminal_width};

/// In a brief report, a longer section is cut.
const MOST_LINES: usize = 60;
const MOST_CHAIN_LINES: usize = 25;
const MOST_PLACES: usize = 4;

pub fn render(audit: &Audit, detail: Detail) -> String {
    let mut text = audit.commit_in_words().map(|it| it + "\n\n").unwrap_or_default();
    text += &section("Mend first", &priorities(audit));
    for (harm, findings) in harm::groups(&audit.findings()) {
        let part = Report { findings: findings.to_vec(), ..Report::default() };
        let title = format!("{} ({})", harm.title(), findings.len());
        text += &section(&title, &pretty::findings(&part, detail));
    }
    text += &section("Drills", &drills(audit, detail));
    if !audit.report.files.is_empty() {
        let tree = text::cut(chain::draw(&audit.map, detail), MOST_CHAIN_LINES, detail);
        text += &section("The chain", &tree);
        text += &section("Who starts and stops what", &cut(resources(audit, detail), detail));
    }
    text += &section("Not covered", &cut(gaps(audit, detail), detail));
    text += &summary::totals(&audit.report, detail);
    if let Some(first) = audit.report.faults().next() {
        let hints = format!(
            "To read about a rule, run `shdrift explain {}`. For a page to share, add `--format html`.",
            first.rule.name
        );
        text += &(paint(style::FAINT, hints) + "\n");
    }
    text
}

fn priorities(audit: &Audit) -> String {
    let numbered = (1..).zip(audit.priorities());
    numbered
        .map(|(number, it)| {
            format!("{number}. {}: {}\n", paint(style::STRONG, place(it.location)), it.text)
        })
        .collect()
}

fn drills(audit: &Audit, detail: Detail) -> String {
    let results: String = audit.drill_results().iter().map(|it| format!("{it}\n")).collect();
    if audit.launchers.is_empty() {
        return cut(results, detail);
    }
    let most = if detail == Detail::Full { usize::MAX } else { 3 * MOST_LAUNCHERS };
    let mut text = cut(results, detail) + &paint(style::FAINT, DRILLS) + "\n\n";
    text.extend(audit.launchers.iter().take(most).map(|it| format!("  {}\n", it.drill)));
    if let Some(rest @ 1..) = audit.launchers.len().checked_sub(most) {
        text += &format!("  … and {}; --verbose shows all\n", counted(rest, "more launcher"));
    }
    text
}

fn section(title: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    let rule = "━".repeat(terminal_width().min(80).saturating_sub(title.len() + 4));
    let heading = paint(style::STRONG, format_args!("━━ {title} {rule}"));
    format!("{heading}\n\n{}\n\n", body.trim_end())
}

fn cut(body: String, detail: Detail) -> String {
    text::cut(body, MOST_LINES, detail)
}

fn resources(audit: &Audit, detail: Detail) -> String {
    if audit.resources.is_empty() {
        return NO_RESOURCES.to_owned();
    }
    let stop = audit.stop_in_words().map(|it| it + "\n\n");
    stop.into_iter().chain(audit.resources.iter().map(|it| resource(it, detail))).collect()
}

fn resource(resource: &Resource, detail: Detail) -> String {
    let name = paint(style::STRONG, clipped(&resource.resolved_name, 70));
    let socket = resource.socket_in_words().map(|it| format!("  ({it})")).unwrap_or_default();
    let starts = resource.starts.iter().map(ToString::to_string).collect();
    let stops = resource.stops.iter().map(|stop| {
        let style = match stop.trigger {
            "explicit" => style::GOOD,
            "on-exit" => style::DOUBT,
            _ => style::FAINT,
        };
        format!("{}  {}", paint(style, format_args!("{:8}", stop.trigger)), stop.route())
    });
    let (starts, stops) =
        (lines("  start  ", starts, detail), lines("  stop   ", stops.collect(), detail));
    format!("{} {name}{socket}\n{starts}{stops}", resource.kind_in_words())
}

fn lines(label: &str, mut items: Vec<String>, detail: Detail) -> String {
    if items.is_empty() {
        items.push(paint(style::FAINT, "none in sight"));
    } else if detail == Detail::Brief && items.len() > MOST_PLACES + 1 {
        let rest = items.split_off(MOST_PLACES).len();
        items.push(paint(style::FAINT, format_args!("… and {rest} more")));
    }
    items.iter().map(|item| format!("{}{item}\n", paint(style::ACCENT, label))).collect()
}

fn gaps(audit: &Audit, detail: Detail) -> String {
    let gap = |(reason, places)| format!("{reason}:\n{}", lines("  ", places, detail));
    audit.gaps().into_iter().map(gap).collect()
}
