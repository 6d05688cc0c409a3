//! The recipes and `$(shell …)` commands of GNU makefiles. make is never run.

mod conditions;
mod expand;
mod lines;
mod parse;
mod recipes;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::parse::Parser;
use super::snippet::Draft;
use super::{MAKEFILE_NAMES, Reading, text};
use crate::base::files::{EntryKind, Files};
use crate::base::source::{Source, Span};
use crate::targets::{Dialect, Targets};

/// How many folders above a fragment its includer is looked for.
const MOST_LEVELS: usize = 5;
/// Beside or below it, in how many folders.
const MOST_NEIGHBOURS: usize = 50;

/// A makefile with its includes, as make would read it on each system.
#[derive(Default)]
struct Makefile {
    sources: Vec<Arc<Source>>,
    /// Each with its place in `sources`.
    drafts: Vec<(u16, Draft)>,
    rules: Vec<(u16, Span)>,
}

#[derive(Default)]
pub struct Makefiles(Mutex<FxHashMap<PathBuf, Result<Arc<Makefile>, String>>>);

impl fmt::Debug for Makefiles {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Makefiles")
    }
}

impl Makefiles {
    /// A file that a makefile includes, such as `rules.mk`, is read as a part of that one.
    pub fn read(&self, source: &Arc<Source>, files: &dyn Files) -> Result<Reading> {
        let path = &source.real_path;
        let is_fragment = !MAKEFILE_NAMES.iter().any(|it| path.ends_with(it));
        let holds_it = |it: &Arc<Makefile>| it.sources.iter().any(|it| it.real_path == *path);
        let includers = possible_includers(source, is_fragment, files).filter(|it| it != path);
        let includer = includers.filter_map(|it| self.get(&it, files).ok()).find(holds_it);
        let is_alone = is_fragment && includer.is_none();
        let makefile = includer.map_or_else(|| self.get(path, files), Ok)?;
        let is_own = |file: u16| makefile.sources[usize::from(file)].real_path == *path;
        let copy = |Draft { text, snippet }: &Draft| {
            let mut snippet = snippet.clone();
            if is_alone && snippet.choice.is_none() && snippet.shell.dialect == Dialect::Sh {
                snippet
                    .doubt
                    .get_or_insert("a makefile that includes it may set `SHELL`".to_owned());
            }
            snippet.with(text.clone())
        };
        Ok(Reading {
            drafts: makefile
                .drafts
                .iter()
                .filter(|it| is_own(it.0))
                .map(|it| copy(&it.1))
                .collect(),
            statements: makefile.rules.iter().filter(|it| is_own(it.0)).map(|it| it.1).collect(),
            sources: makefile.sources.clone(),
        })
    }

    pub fn included_by(&self, path: &Path, files: &dyn Files) -> Vec<PathBuf> {
        let makefile = self.get(path, files).unwrap_or_default();
        makefile.sources.iter().skip(1).map(|it| it.real_path.clone()).unique().collect()
    }

    fn get(&self, path: &Path, files: &dyn Files) -> Result<Arc<Makefile>> {
        let known = || self.0.lock().expect("no holder panics");
        let cached = known().get(path).cloned();
        let makefile = cached.unwrap_or_else(|| {
            let makefile =
                Makefile::read(path, files).map(Arc::new).map_err(|it| format!("{it:#}"));
            known().entry(path.to_owned()).or_insert(makefile).clone()
        });
        makefile.map_err(|it| anyhow!(it))
    }
}

impl Makefile {
    fn read(path: &Path, files: &dyn Files) -> Result<Makefile> {
        let root = super::load(path, path, files)?;
        let mut makefile = Makefile::default();
        let mut places = FxHashMap::<_, usize>::default();
        for (kernel, targets) in
            [("Linux", Targets::ALL - Targets::MACOS), ("Darwin", Targets::MACOS)]
        {
            let mut parser = Parser::run(&root, kernel, files)?;
            let first = makefile.sources.len() as u16;
            makefile.rules.extend(parser.rules.iter().map(|it| (first + it.file, it.span)));
            let drafts = recipes::drafts(&mut parser);
            parser.expander.check_budget()?;
            let is_for_all = first == 0 && !parser.expander.has_asked_system;
            for (file, Draft { mut text, mut snippet }) in drafts {
                let path = parser.sources[usize::from(file)].real_path.clone();
                let key = (path, snippet.statement, text::string(&text), snippet.shell.clone());
                let place = *places.entry(key).or_insert(makefile.drafts.len());
                if let Some((_, Draft { snippet, .. })) = makefile.drafts.get_mut(place) {
                    snippet.only_on = snippet.only_on | targets;
                    continue;
                }
                text.iter_mut().for_each(|it| it.file += first);
                snippet.only_on = if is_for_all { Targets::ALL } else { targets };
                makefile.drafts.push((first + file, snippet.with(text)));
            }
            makefile.sources.append(&mut parser.sources);
            if is_for_all {
                break;
            }
        }
        Ok(makefile)
    }
}

/// The makefiles above a file, and then for a fragment those beside and below it.
fn possible_includers<'a>(
    source: &'a Source,
    is_fragment: bool,
    files: &'a dyn Files,
) -> impl Iterator<Item = PathBuf> + 'a {
    let is_inside = |it: &&Path| source.work_tree.as_ref().is_none_or(|root| it.starts_with(root));
    let above = source.real_path.ancestors().skip(1).take_while(is_inside).take(MOST_LEVELS);
    let beside = above.clone().take(if is_fragment { 2 } else { 0 }).flat_map(|folder| {
        let folders = files.list(folder).flatten().filter(|it| it.kind == EntryKind::Folder);
        folders.map(|it| it.path).sorted().take(MOST_NEIGHBOURS)
    });
    let makefile_in = |folder: PathBuf| {
        let mut paths = MAKEFILE_NAMES.iter().map(|it| folder.join(it));
        files.real_path(&paths.find(|it| files.is_file(it))?).ok()
    };
    above.map(Path::to_owned).chain(beside).filter_map(makefile_in)
}
