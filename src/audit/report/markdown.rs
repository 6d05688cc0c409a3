//! The audit as Markdown.

use super::resources::Resource;
use super::{Audit, NO_RESOURCES, TRIGGERS};
use crate::audit::harm;
use crate::base::finding::Finding;
use crate::base::rule::Harm;
use crate::report::markdown::{escaped, fenced, prose};
use crate::report::text::{place, sentence};
use crate::report::{Detail, chain, step_summary, style, summary};

pub fn render(audit: &Audit, detail: Detail) -> String {
    let totals = style::unstyled(&summary::totals(&audit.report));
    let mut text = format!("# shdrift audit of {}\n\n", escaped(&audit.subject));
    text.extend(totals.lines().map(|line| format!("- {}\n", prose(line))));
    for (harm, findings) in harm::groups(&audit.report.findings) {
        text += &format!("\n## {} ({})\n", harm.title(), findings.len());
        match (harm, detail) {
            (Harm::Note, Detail::Brief) => {
                text += &format!("\n{}", findings.iter().map(note).collect::<String>())
            }
            _ => text.extend(findings.iter().map(step_summary::section)),
        }
    }
    let tree = style::unstyled(&chain::draw(&audit.map, detail));
    if !tree.is_empty() {
        text += &format!("\n## The chain\n\n{}", fenced("text", &tree));
    }
    text + &resources(audit) + &gaps(audit)
}

fn note(finding: &Finding) -> String {
    let (place, message) = (escaped(&place(&finding.location)), prose(&sentence(&finding.message)));
    format!("- {place} `{}`: {message}\n", finding.rule.name)
}

fn resources(audit: &Audit) -> String {
    let title = "\n## Who starts and stops what\n\n";
    if audit.resources.is_empty() {
        return format!("{title}{NO_RESOURCES}\n");
    }
    let rows: String = audit.resources.iter().map(row).collect();
    format!(
        "{title}{TRIGGERS}\n\n| kind | name | started at | stopped at |\n|---|---|---|---|\n{rows}"
    )
}

fn row(resource: &Resource) -> String {
    let cell = |lines: Vec<String>| match lines.is_empty() {
        true => "none in sight".to_owned(),
        false => lines.join("<br>"),
    };
    let name = [resource.name.clone()].into_iter().chain(resource.socket_in_words());
    let starts = resource.starts.iter().map(|place| escaped(&place.to_string()));
    let stops =
        resource.stops.iter().map(|it| format!("**{}** {}", it.trigger, escaped(&it.route())));
    let name = cell(name.map(|it| escaped(&it)).collect());
    let (starts, stops) = (cell(starts.collect()), cell(stops.collect()));
    format!("| {} | {name} | {starts} | {stops} |\n", resource.kind_in_words())
}

fn gaps(audit: &Audit) -> String {
    let mut text = "\n## Not covered\n\n".to_owned();
    let gaps = audit.gaps();
    if gaps.is_empty() {
        text += "Every script was parsed, and every `source` followed.\n";
    }
    for (reason, places) in gaps {
        text += &format!("- {}\n", escaped(&reason));
        text.extend(places.iter().map(|place| format!("  - {}\n", escaped(place))));
    }
    text
}
