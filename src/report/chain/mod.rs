//! The chain as a report: a tree for people, lines for `grep`, and JSON.

mod map;
mod tree;

use anyhow::Result;
use serde::Serialize;

pub use self::map::{File, FileLink, LinkKind, Map};
pub use self::tree::{Row, draw, rows};
use super::style::{self, paint};
use super::text::{counted, sentence, visible, visible_path};
use super::{Detail, Report, summary};
use crate::discover::NotCovered;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Pretty,
    Short,
    Json,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    map: &'a Map,
    not_covered: &'a [NotCovered],
    problems: &'a [String],
}

pub fn print(map: &Map, report: &Report, format: Format, detail: Detail) -> Result<()> {
    match format {
        Format::Pretty => super::print(&(draw(map, detail) + &closing(map, report, detail))),
        Format::Short => super::print(&lines(map)),
        Format::Json => {
            let Report { not_covered, problems, .. } = report;
            super::json::print(Document { map, not_covered, problems })
        }
    }
}

/// A line for each file, and under it one for each of its links.
fn lines(map: &Map) -> String {
    let mut text = String::new();
    for file in map.files() {
        let path = visible_path(&file.path);
        text += &format!("{path}: {}\n", visible(&file.shells_in_words()));
        for link in map.links_from(file) {
            let target = link.target.as_deref().map_or_else(|| sentence(&link.word), visible_path);
            let remarks: String = link.remarks().iter().map(|it| format!(" ({it})")).collect();
            text += &format!("{path}:{}:{}: {} {target}", link.line, link.column, link.verb());
            text += &format!("{}\n", visible(&remarks));
        }
    }
    text
}

fn closing(map: &Map, report: &Report, detail: Detail) -> String {
    let unresolved = map.unresolved().count();
    let mut text = match map.files().count() {
        0 => "No shell scripts were found.".to_owned(),
        files => {
            let links = counted(map.links().count() - unresolved, "link");
            format!("{}, {links}.", counted(files, "file"))
        }
    };
    if unresolved > 0 {
        let count = paint(style::DOUBT, counted(unresolved, "`source` line"));
        text +=
            &format!(" Not followed: {count}; `# shdrift source=PATH` above one names its file.");
    }
    let gaps = summary::not_covered(report, detail);
    if !gaps.is_empty() {
        text += &format!("\nNot covered: {}.", gaps.join("; "));
    }
    text + "\n"
}
