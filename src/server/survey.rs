//! What a check of a whole folder has shown, and how a part of it is checked alone.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHasher};

use super::check::{Check, Scope};
use super::graph::{Graph, Paths};
use super::view::View;
use crate::base::settings::Surroundings;
use crate::targets::System;

/// Checks of parts keep it up to date. Its keys are real paths.
#[derive(Default)]
pub struct Survey {
    pub graph: Graph,
    files: FxHashMap<PathBuf, Reported>,
    /// The name under which discovery finds each file, which may be a symlink's. Other files are
    /// only reported while they are open, or while something sources them.
    names: FxHashMap<PathBuf, PathBuf>,
    suites: FxHashMap<PathBuf, PathBuf>,
    systems: FxHashMap<PathBuf, System>,
}

#[derive(Default)]
struct Reported {
    /// Whether it is shell from end to end, and so acts on other files only through the chain.
    is_script: bool,
    /// Of its shells, its targets and where it leads.
    role: FxHasher,
}

impl Survey {
    /// `listed` are the files that discovery has met.
    pub fn new(whole: &Check, folder: &Path, listed: &Paths) -> Survey {
        let sources = whole.project.reported().filter(|it| it.is_file()).map(|it| it.file());
        let names = sources.map(|it| (it.real_path.clone(), folder.join(&it.path)));
        let names = names.filter(|(_, name)| name.starts_with(folder) && listed.contains(name));
        Survey {
            names: names.collect(),
            systems: whole.project.systems.clone(),
            ..Survey::default()
        }
    }

    /// Takes what a check says of these files in place of what was known.
    pub fn update(&mut self, check: &Check, files: &Paths) {
        for file in files {
            self.graph.forget_links_from(file);
            self.suites.remove(file);
            self.files.insert(file.clone(), Reported::default());
        }
        self.graph.learn(&check.project);
        self.suites.extend(check.suites.clone());
        for unit in check.project.reported().filter(|it| files.contains(&it.source.real_path)) {
            let file = self.files.entry(unit.source.real_path.clone()).or_default();
            file.is_script |= unit.is_shell_file();
            let edges = check.project.edges_from(unit);
            for (edge, target) in
                edges.filter_map(|it| Some((it, Graph::target_of(&check.project, it)?)))
            {
                if *target != unit.source.real_path {
                    (target, edge.shares_process(), unit.runs_under, unit.targets())
                        .hash(&mut file.role);
                }
            }
        }
    }

    pub fn forget(&mut self, file: &Path) {
        self.files.remove(file);
    }

    pub fn is_script(&self, file: &Path) -> bool {
        self.files.get(file).is_some_and(|it| it.is_script)
    }

    pub fn is_listed(&self, file: &Path) -> bool {
        self.names.contains_key(file)
    }

    /// Changes when the file hands another shell or target to others, or leads to other files.
    pub fn role(&self, file: &Path) -> Option<u64> {
        self.files.get(file).map(|it| it.role.finish())
    }

    /// A check that covers the `wanted` files, and all the files that it could read. `None` if none
    /// of them is there to be checked.
    pub fn check_part(
        &self,
        wanted: &Paths,
        open: &Paths,
        view: impl Fn() -> View,
    ) -> Result<Option<(Check, Paths)>> {
        let name = |path: &PathBuf| self.names.get(path).or(open.get(path)).cloned();
        let mut files = wanted.clone();
        loop {
            let names: BTreeSet<PathBuf> = files.iter().filter_map(name).collect();
            let mut read: Paths = self.graph.above(&files).into_iter().cloned().collect();
            let callers = read.iter().filter(|it| !files.contains(*it) || name(it).is_none());
            let callers = BTreeSet::from_iter(callers).into_iter().cloned().collect();
            let scope = Scope::Part(Surroundings { callers, systems: self.systems.clone() });
            let check = (!names.is_empty())
                .then(|| Check::of(view(), names.into_iter().collect(), scope))
                .transpose()?;
            let count = files.len();
            files.extend(self.left_out(&files, check.as_ref()));
            if files.len() == count {
                let units = check.iter().flat_map(|it| &it.project.units);
                read.extend(units.map(|it| it.source.real_path.clone()));
                return Ok(check.map(|check| (check, read)));
            }
        }
    }

    /// What else a check of these files must name, to say of them what a check of the whole would.
    fn left_out(&self, files: &Paths, check: Option<&Check>) -> Vec<PathBuf> {
        // A library with no sign of being shell is only reported with a script that sources it.
        let is_lost = |file: &&PathBuf| {
            self.files.contains_key(*file) && check.is_none_or(|it| !it.reported.contains(*file))
        };
        let callers = files.iter().filter(is_lost).flat_map(|it| self.graph.callers_of(it));
        let now = check.iter().flat_map(|it| it.suites.values());
        let suites: BTreeSet<&PathBuf> =
            now.chain(files.iter().filter_map(|it| self.suites.get(it))).collect();
        let tests = self.suites.iter().filter(|it| suites.contains(it.1)).map(|it| it.0);
        callers.chain(tests).cloned().collect()
    }
}
