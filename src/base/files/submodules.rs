//! The work trees that hold another one as a submodule.

use std::path::{Path, PathBuf};

use super::Files;
use crate::base::source::Source;

impl dyn Files + '_ {
    /// This work tree, then the one whose submodule it is, and so on. A repository that only lies
    /// inside another, as in a home folder under git, is a project of its own.
    pub fn with_superprojects<'p>(&self, work_tree: &'p Path) -> impl Iterator<Item = &'p Path> {
        std::iter::successors(Some(work_tree), |inner| {
            let outer = self.work_tree_of(inner.parent()?)?;
            let listed = self.read_text(&outer.join(".gitmodules")).ok()?;
            let mut paths = listed.lines().filter_map(submodule_path);
            paths.any(|path| outer.join(path) == **inner).then_some(outer)
        })
    }

    /// The path that `git apply` wants in the working folder. It reads a patch from the root of the
    /// work tree that it runs in, which may be a superproject's.
    pub fn path_in_patch(&self, source: &Source) -> PathBuf {
        let root = source.work_tree.as_deref().map(|own| {
            let current = self.working_folder().and_then(|it| self.work_tree_of(it));
            self.with_superprojects(own).find(|&it| Some(it) == current).unwrap_or(own)
        });
        let path = root.and_then(|root| source.real_path.strip_prefix(root).ok());
        path.map_or_else(|| self.relative(&source.real_path), Path::to_owned)
    }
}

/// The value in a line such as `path = vendor/lib`.
fn submodule_path(line: &str) -> Option<&str> {
    let (key, value) = line.split_once('=')?;
    key.trim().eq_ignore_ascii_case("path").then(|| value.trim().trim_matches('"'))
}
