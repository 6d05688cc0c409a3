//! The chain as SVG: a box for each file, in the colour of the shell that runs it.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::Audit;
use crate::report::Detail;
use crate::report::chain::{self, File, LinkKind, Row};
use crate::report::text::{clipped, counted, visible, visible_path};

/// In pixels. Monospaced letters are about 0.6 of the font's size, which `document.css` sets to 13.
const LETTER: usize = 8;
const ROW: usize = 28;
const BOX: usize = 22;
const PADDING: usize = 8;
/// From a box's left edge to that of the boxes under it; the label of their link fits in between.
const INDENT: usize = 120;
const STEM: usize = 12;

/// A longer first tree is folded like the others.
const MOST_OPEN_ROWS: usize = 12;

const LEGEND: [(&str, &str); 6] = [
    ("bash", "bash"),
    ("zsh", "zsh"),
    ("sh", "sh"),
    ("several", "several shells"),
    ("other", "another language, or unknown"),
    ("other crossed", "outlined: written for another shell"),
];

type Faults<'a> = HashMap<&'a Path, usize>;

pub fn of(audit: &Audit, detail: Detail) -> Markup {
    let faults = audit.report.faults().counts_by(|it| &*it.location.source.path);
    let (mut trees, loners) = chain::rows(&audit.map, detail);
    let is_faulty = |file: &&File| faults.contains_key(&*file.path);
    let faulty_files =
        |tree: &[Row]| tree.iter().filter_map(|it| it.file).filter(is_faulty).count();
    let is_main = |row: &Row| row.file.is_some_and(|it| Some(&it.path) == audit.map.main.as_ref());
    trees.sort_by_key(|tree| {
        std::cmp::Reverse((
            is_main(&tree[0]),
            tree.iter().any(is_main),
            faulty_files(tree),
            tree.len(),
        ))
    });
    let alone: usize = loners.iter().map(Vec::len).sum();
    html! {
        @if let Some((first, others)) = trees.split_first() {
            details open[first.len() <= MOST_OPEN_ROWS] {
                summary {
                    "From " code { (name(&first[0])) } @if is_main(&first[0]) { ", the main launcher" }
                    ": " (counted(first.len() - 1, "link"))
                }
                (tree(first, &faults))
                p.legend {
                    @for (class, meaning) in LEGEND { span class={ "chip " (class) } { (meaning) } " " }
                    span.faint { "A solid line sources a file, a dashed one runs it. Numbers are the caller's lines, and … is its folder." }
                }
            }
            @if !others.is_empty() {
                details {
                    summary { (counted(others.len(), "more tree")) }
                    @for rows in others { (tree(rows, &faults)) }
                }
            }
        }
        @if alone > 0 {
            details {
                summary { (counted(alone, "file")) " linked to no other" }
                @for files in &loners { (unlinked(files)) }
            }
        }
    }
}

fn class(file: Option<&File>) -> String {
    let Some(file) = file else { return "missing".to_owned() };
    let shell = match file.runs_under.dialects().collect::<Vec<_>>()[..] {
        [] => "other",
        [dialect] => dialect.name(),
        _ => "several",
    };
    format!("{shell}{}", if file.overruled_claim().is_some() { " crossed" } else { "" })
}

/// A row's texts: in its box, then how many faults it has, then the rest.
fn texts(row: &Row, faults: &Faults) -> [String; 3] {
    let count = row.file.and_then(|file| faults.get(&*file.path));
    let count = count.map(|&count| counted(count, "finding") + " ").unwrap_or_default();
    // The page has the trees in another order than they were laid out in.
    let reworded =
        |it: String| if it.starts_with("see ") { "drawn elsewhere".to_owned() } else { it };
    let remarks = row.file.map(File::shells_in_words).into_iter().chain(row.remarks());
    [name(row), count, visible(&remarks.map(reworded).join(" · ")).into_owned()]
}

/// With `…/` for the caller's folder, so that deep trees stay on the page.
fn name(row: &Row) -> String {
    let Some(file) = row.file else { return clipped(&row.links[0].word, 60) };
    let folder = row.links.first().and_then(|link| link.path.parent());
    match folder.and_then(|folder| file.path.strip_prefix(folder).ok()) {
        Some(rest) if rest != file.path => format!("…/{}", visible_path(rest)),
        _ => visible_path(&file.path),
    }
}

fn tree(rows: &[Row], faults: &Faults) -> Markup {
    let (mut width, mut parents, mut shapes) = (0, Vec::new(), Vec::new());
    for (position, row) in rows.iter().enumerate() {
        let (x, middle) = (1 + row.stems.len() * INDENT, position * ROW + ROW / 2);
        let [name, count, remarks] = texts(row, faults);
        let box_width = name.width() * LETTER + 2 * PADDING;
        width = width.max(x + box_width + (count.width() + remarks.width()) * LETTER + 2 * PADDING);
        parents.truncate(row.stems.len());
        let link = row.links.first().zip(parents.last());
        shapes.push(html! {
            @if let Some((link, above)) = link {
                @let stem = x - INDENT + STEM;
                path d=(format!("M{stem} {}V{middle}", above + BOX / 2)) {}
                path.runs[link.kind == LinkKind::Run] d=(format!("M{stem} {middle}H{x}")) {}
                text.label x=(stem + PADDING) y=(middle - 4) { (link.line) " " (link.verb()) }
            }
            rect class=(class(row.file)) x=(x) y=(middle - BOX / 2) width=(box_width) height=(BOX) rx="5" {}
            text x=(x + PADDING) y=(middle + 4) { (name) }
            text.remark x=(x + box_width + PADDING) y=(middle + 4) { tspan.count { (count) } (remarks) }
        });
        parents.push(middle);
    }
    let height = rows.len() * ROW;
    html! { div.tree { svg width=(width) height=(height) { @for shape in shapes { (shape) } } } }
}

/// Files that all run under the same shells.
fn unlinked(files: &[&File]) -> Markup {
    let chip = |file: &&File| html! { span class={ "chip " (class(Some(file))) } { (visible_path(&file.path)) } " " };
    html! {
        h3 { (visible(&files[0].shells_in_words())) }
        div { @for file in files { (chip(file)) } }
    }
}
