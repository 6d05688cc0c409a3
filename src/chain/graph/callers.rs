//! Finds the files that may call the checked ones, without parsing the rest.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::chain::{Project, UnitId};
use crate::discover::{self, Script};

/// The scripts around the checked ones that have not been parsed.
pub struct Pool {
    scripts: Vec<Script>,
    searched: FxHashSet<UnitId>,
}

impl Pool {
    pub fn new(paths: &[PathBuf]) -> Pool {
        let scripts = paths.par_iter().filter_map(|path| discover::read_if_shell(path)).collect();
        Pool { scripts, searched: FxHashSet::default() }
    }

    /// Those that may source or run a reported file, or a file that sources one.
    pub fn take_callers(
        &mut self,
        project: &Project,
        is_loaded: impl Fn(&Path) -> bool,
    ) -> Vec<Script> {
        self.scripts.retain(|script| !is_loaded(&script.source.real_path));
        if self.scripts.is_empty() {
            return Vec::new();
        }
        let is_first_search = self.searched.is_empty();
        let mut queue: Vec<UnitId> = project.reported().map(|unit| unit.id).collect();
        let mut seen: FxHashSet<UnitId> = queue.iter().copied().collect();
        let mut names = Vec::new();
        while let Some(id) = queue.pop() {
            let unit = project.unit(id);
            if self.searched.insert(id) {
                let paths = [&unit.source.real_path, &unit.source.path];
                names.extend(paths.into_iter().filter_map(|path| telling_name(path)));
            }
            let callers = project.sourcing_sites(unit).map(|site| site.unit.id);
            queue.extend(callers.filter(|&caller| seen.insert(caller)));
        }
        let Ok(names) = aho_corasick::AhoCorasick::new(&names) else {
            return std::mem::take(&mut self.scripts);
        };
        let may_call = |script: &Script| {
            let text = &script.source.text;
            names.is_match(text) || is_first_search && sources_dynamically(text)
        };
        let callers;
        (callers, self.scripts) =
            std::mem::take(&mut self.scripts).into_par_iter().partition(may_call);
        callers
    }
}

/// What a caller must spell of a file's name, however the file is installed.
fn telling_name(path: &Path) -> Option<String> {
    Some(super::paths::installed_name(path.file_name()?.to_str()?).to_owned())
}

/// Whether some `source` or `.` has a path whose last segment is not spelt out.
fn sources_dynamically(text: &[u8]) -> bool {
    let commands =
        text.find_iter("source ").map(|at| (at, 7)).chain(text.find_iter(". ").map(|at| (at, 2)));
    commands.into_iter().any(|(at, length)| {
        let starts_word = at == 0 || b" \t\n;&|({\\'\"".contains(&text[at - 1]);
        let line = || text[at + length..].lines().next().unwrap_or_default();
        starts_word && {
            let path = line().split(|byte| b";&|#<".contains(byte)).next().unwrap_or_default();
            path.rsplit_str("/").next().is_some_and(|last| last.find_byteset("$*`").is_some())
        }
    })
}
