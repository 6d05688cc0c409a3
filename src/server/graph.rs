//! Which file leads to which, kept between checks. It says what an edit can affect.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::semantic::{Destination, Edge, Project};

/// Real paths.
pub type Paths = FxHashSet<PathBuf>;

type Links = FxHashMap<PathBuf, Paths>;

#[derive(Default)]
pub struct Graph {
    callees: Links,
    callers: Links,
}

impl Graph {
    /// Adds the links of a project to those that are known.
    pub fn learn(&mut self, project: &Project) {
        for edge in &project.links.edges {
            let from = &project.file_of(edge.from).source.real_path;
            let Some(to) = Graph::target_of(project, edge) else { continue };
            if from != to && self.callees.entry(from.clone()).or_default().insert(to.clone()) {
                self.callers.entry(to.clone()).or_default().insert(from.clone());
            }
        }
    }

    pub fn target_of<'p>(project: &'p Project, edge: &'p Edge) -> Option<&'p PathBuf> {
        match &edge.target {
            Destination::Unit(id) => Some(&project.file_of(*id).source.real_path),
            Destination::File(path) => Some(path),
            Destination::Unresolved(_) => None,
        }
    }

    pub fn forget_links_from(&mut self, file: &Path) {
        for callee in self.callees.remove(file).unwrap_or_default() {
            self.callers.entry(callee).or_default().remove(file);
        }
    }

    pub fn has_links(&self, file: &Path) -> bool {
        self.callees.contains_key(file) || self.callers_of(file).next().is_some()
    }

    pub fn callers_of(&self, file: &Path) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.callers.get(file).into_iter().flatten()
    }

    /// These files and all that lead to them.
    pub fn above<'g>(
        &'g self,
        files: impl IntoIterator<Item = &'g PathBuf>,
    ) -> FxHashSet<&'g PathBuf> {
        closure(&self.callers, files)
    }

    /// The files whose findings an edit of these can change. A library sees what its caller's other
    /// libraries define, so they are the callers and all that those lead to.
    pub fn around<'g>(&'g self, files: &'g Paths) -> FxHashSet<&'g PathBuf> {
        closure(&self.callees, self.above(files))
    }

    /// Those of the files to which nothing leads that was left unread.
    pub fn with_all_callers(&self, files: &Paths, was_read: impl Fn(&Path) -> bool) -> Paths {
        // A library of hundreds of scripts is the usual case, and the first of them settles it.
        let is_whole = |file: &&PathBuf| {
            let (mut open, mut seen) = (vec![*file], FxHashSet::default());
            while let Some(next) = open.pop() {
                for caller in self.callers_of(next) {
                    if !was_read(caller) {
                        return false;
                    }
                    open.extend(seen.insert(caller).then_some(caller));
                }
            }
            true
        };
        files.iter().filter(is_whole).cloned().collect()
    }
}

fn closure<'g>(
    links: &'g Links,
    start: impl IntoIterator<Item = &'g PathBuf>,
) -> FxHashSet<&'g PathBuf> {
    let (mut open, mut seen) = (Vec::from_iter(start), FxHashSet::default());
    while let Some(file) = open.pop() {
        if seen.insert(file) {
            open.extend(links.get(file).into_iter().flatten());
        }
    }
    seen
}
