//! Lays the map out as trees, in which what lies under a file is drawn once.

use std::collections::VecDeque;
use std::path::Path;

use anstyle::AnsiColor;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{File, FileLink, Map};
use crate::report::Detail;
use crate::report::style::{self, paint};
use crate::report::text::{branches, clipped, counted, grouped, visible, visible_path};
use crate::targets::Dialect;

/// A deeper branch goes on as a tree of its own, so that it stays on the screen.
const DEEPEST: usize = 10;
/// Of the plain files that one line leads to, a brief tree shows this many.
const MOST_ALIKE: usize = 8;
const LONGEST_WORD: usize = 70;

/// One line of a tree.
pub struct Row<'m> {
    /// For each level below the root, whether more rows follow at that level.
    pub stems: Vec<bool>,
    /// The links of the file above that lead here alike. Empty for a root.
    pub links: Vec<&'m FileLink>,
    /// `None` where the link was not followed.
    pub file: Option<&'m File>,
    /// Why the file's own links are not drawn under this row.
    pub cut: Option<&'static str>,
    /// How many more files of the same line and shells this row stands for.
    pub folded: usize,
}

impl Row<'_> {
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = self.links.first().map(|link| link.remarks()).unwrap_or_default();
        if self.links.len() > 1 {
            remarks.push(format!("and on {}", counted(self.links.len() - 1, "more line")));
        }
        if self.folded > 0 {
            remarks.push(format!("and {} like it", counted(self.folded, "more file")));
        }
        remarks.extend(self.cut.map(str::to_owned));
        remarks
    }
}

/// The trees, and the files that are linked to no other, grouped by their shells.
pub fn rows(map: &Map, detail: Detail) -> (Vec<Vec<Row<'_>>>, Vec<Vec<&File>>) {
    let others = map.links().filter(|link| link.target.as_ref() != Some(&link.path));
    let called: FxHashSet<&Path> = others.filter_map(|link| link.target.as_deref()).collect();
    let (callers, ends): (Vec<&File>, Vec<&File>) =
        map.files().partition(|file| !map.links_from(file).is_empty());
    let (inner, entries): (Vec<&File>, Vec<&File>) =
        callers.into_iter().partition(|file| called.contains(&*file.path));
    let mut layout =
        Layout { map, detail, drawn: FxHashSet::default(), postponed: VecDeque::new() };
    let mut trees = Vec::new();
    // What is left after the entry points lies in cycles, or under them.
    let main = map.main.as_deref().and_then(|it| map.file(it));
    let main = main.filter(|it| !map.links_from(it).is_empty());
    for root in main.into_iter().chain(entries).chain(inner) {
        if layout.drawn.insert(&root.path) {
            layout.postponed.push_back(root);
        }
        while let Some(file) = layout.postponed.pop_front() {
            let mut tree =
                vec![Row { stems: vec![], links: vec![], file: Some(file), cut: None, folded: 0 }];
            layout.branch(&mut vec![file], &[], &mut tree);
            trees.push(tree);
        }
    }
    let loners = ends.into_iter().filter(|file| !called.contains(&*file.path));
    (trees, grouped(loners, |file| file.shells_in_words()).into_values().collect())
}

struct Layout<'m> {
    map: &'m Map,
    detail: Detail,
    drawn: FxHashSet<&'m Path>,
    postponed: VecDeque<&'m File>,
}

impl<'m> Layout<'m> {
    /// Adds the rows under the last file of `trail`.
    fn branch(&mut self, trail: &mut Vec<&'m File>, stems: &[bool], tree: &mut Vec<Row<'m>>) {
        let groups = self.fold(alike(self.map.links_from(trail[trail.len() - 1])));
        let count = groups.len();
        for (position, (links, folded)) in groups.into_iter().enumerate() {
            let stems = [stems, &[position + 1 < count]].concat();
            let file = self.map.target_of(links[0]);
            let caller = file.filter(|file| !self.map.links_from(file).is_empty());
            let cut = caller.and_then(|file| self.cut(file, trail));
            tree.push(Row { stems: stems.clone(), links, file, cut, folded });
            if let Some(file) = caller.filter(|_| cut.is_none()) {
                trail.push(file);
                self.branch(trail, &stems, tree);
                trail.pop();
            }
        }
    }

    /// A loop over a folder of plugins would fill the screen. Files with links of their own stay.
    fn fold(&self, groups: Vec<Vec<&'m FileLink>>) -> Vec<(Vec<&'m FileLink>, usize)> {
        let mut kept: Vec<(Vec<&FileLink>, usize)> = Vec::new();
        let mut shown: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for links in groups {
            let file = self.map.target_of(links[0]).filter(|_| self.detail == Detail::Brief);
            let is_plain = |file: &&File| {
                self.map.links_from(file).is_empty() || self.drawn.contains(&*file.path)
            };
            if let Some(file) = file.filter(is_plain) {
                let rows = shown.entry((links[0].line, file.shells_in_words())).or_default();
                if let Some(&last) = rows.get(MOST_ALIKE - 1) {
                    kept[last].1 += 1;
                    continue;
                }
                rows.push(kept.len());
            }
            kept.push((links, 0));
        }
        kept
    }

    fn cut(&mut self, file: &'m File, trail: &[&'m File]) -> Option<&'static str> {
        match trail.iter().rev().position(|above| above.path == file.path) {
            Some(0) => Some("itself"),
            Some(_) => Some("a cycle"),
            None if self.postponed.iter().any(|it| it.path == file.path) => Some("see below"),
            None if !self.drawn.insert(&file.path) => Some("see above"),
            None if trail.len() < DEEPEST => None,
            None => {
                self.postponed.push_back(file);
                Some("see below")
            }
        }
    }
}

/// Links that differ only in their line, together.
fn alike(links: &[FileLink]) -> Vec<Vec<&FileLink>> {
    let mut groups: Vec<Vec<&FileLink>> = Vec::new();
    let mut positions = FxHashMap::default();
    for link in links {
        let word = link.target.is_none().then_some(&link.word);
        let key = (link.kind, &link.target, word, link.remarks());
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(link),
            None => groups.push(vec![link]),
        }
    }
    groups
}

/// Styled, with an empty line after each part.
pub fn draw(map: &Map, detail: Detail) -> String {
    let (trees, loners) = rows(map, detail);
    let mut text: String =
        trees.iter().map(|tree| tree.iter().map(line).collect::<String>() + "\n").collect();
    for files in loners {
        let mut paths: Vec<String> = files.iter().map(|file| visible_path(&file.path)).collect();
        if detail == Detail::Brief && paths.len() > 2 * MOST_ALIKE {
            paths.truncate(MOST_ALIKE);
            paths.push(format!("… and {} more; --verbose lists all", files.len() - MOST_ALIKE));
        }
        text += &format!("Linked to no other file, {}:\n", shells(files[0]));
        text += &format!("  {}\n\n", paths.join("\n  "));
    }
    text
}

fn line(row: &Row) -> String {
    let mut lead = branches(&row.stems);
    lead.extend(row.links.first().map(|link| format!("{} {} ", link.line, link.verb())));
    let subject = match row.file {
        Some(file) if row.links.is_empty() => {
            format!("{}  {}", paint(style::STRONG, visible_path(&file.path)), shells(file))
        }
        Some(file) => format!("{}  {}", visible_path(&file.path), shells(file)),
        None => paint(style::DOUBT, clipped(&row.links[0].word, LONGEST_WORD)),
    };
    let remarks = match row.remarks().join(", ") {
        none if none.is_empty() => none,
        remarks => paint(style::FAINT, format_args!("  ({})", visible(&remarks))),
    };
    format!("{}{subject}{remarks}\n", paint(style::FAINT, lead))
}

fn shells(file: &File) -> String {
    let style = match file.runs_under.dialects().collect::<Vec<_>>()[..] {
        _ if file.overruled_claim().is_some() => style::DOUBT,
        [] => style::FAINT,
        [Dialect::Bash] => AnsiColor::Green.on_default(),
        [Dialect::Zsh] => AnsiColor::Blue.on_default(),
        [_] => AnsiColor::Cyan.on_default(),
        _ => AnsiColor::Magenta.on_default(),
    };
    paint(style, format_args!("[{}]", visible(&file.shells_in_words())))
}
