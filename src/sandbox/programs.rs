//! Finds the shells, and the folders that they and the system's tools have to read.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::toolchains::Toolchains;
use super::{bubblewrap, platform};
use crate::base::disk::search_path::{self, SYSTEM_PATH, SearchPath, is_on_system_path};
use crate::targets::{Dialect, Program};

/// Nix and Guix keep all programs here, and none on `SYSTEM_PATH`.
const STORES: [&str; 2] = ["/nix/store", "/gnu/store"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Programs {
    shells: Vec<(Program, PathBuf)>,
    /// The folders of a probe's `PATH`.
    pub path: Vec<PathBuf>,
    /// Files and folders that a probe may read and execute.
    pub readable: Vec<PathBuf>,
    /// The paths by which these are reached, with their links unresolved.
    pub names: Vec<PathBuf>,
    pub bubblewrap: Option<PathBuf>,
}

impl Programs {
    pub fn find(search_path: &SearchPath, toolchains: &Toolchains) -> Programs {
        let home = &search_path::home();
        let find = |shell: Program| Some((shell, search_path.find(shell.name())?));
        let shells: Vec<_> = Dialect::ALL
            .into_iter()
            .map(|it| it.usual_shell().program())
            .filter_map(find)
            .collect();

        let in_store = (search_path.folders().filter_map(|folder| folder.canonicalize().ok()))
            .filter(|real| STORES.iter().any(|store| real.starts_with(store)));
        let path = SYSTEM_PATH.iter().map(PathBuf::from).chain(in_store).collect();

        let system = platform::SYSTEM_FILES.split(' ').chain(STORES).map(PathBuf::from);
        let installations = shells.iter().flat_map(|(_, program)| installation(program, home));
        let of_targets = toolchains.files().flat_map(|program| installation(&program, home));
        let of_targets = toolchains.folders().map(Path::to_owned).chain(of_targets);
        let names: Vec<PathBuf> = system.chain(installations).chain(of_targets).unique().collect();
        let mut readable: Vec<PathBuf> = (names.iter().filter_map(|path| path.canonicalize().ok()))
            .filter(|real| !home.starts_with(real))
            .collect();
        readable.sort();
        readable.dedup_by(|inner, outer| inner.starts_with(outer));
        Programs {
            shells,
            path,
            readable,
            names,
            bubblewrap: search_path.find(bubblewrap::PROGRAM),
        }
    }

    /// The error is the line that tells the user.
    pub fn shell(&self, shell: Program) -> Result<&Path, String> {
        let found = self.shells.iter().find(|(candidate, _)| *candidate == shell);
        let missing = || format!("{} is not installed, or not on PATH", shell.name());
        found.map(|(_, program)| program.as_path()).ok_or_else(missing)
    }

    /// The shells that a probe would not find by their names on `path`.
    pub fn off_path(&self) -> impl Iterator<Item = &Path> {
        (self.shells.iter().map(|(_, program)| program.as_path()))
            .filter(|program| !is_on_system_path(program))
    }
}

/// A shell's own file and the libraries around it, but not the rest of its prefix.
fn installation(program: &Path, home: &Path) -> Vec<PathBuf> {
    let Ok(real) = program.canonicalize() else { return Vec::new() };
    let homebrew = real.ancestors().find(|it| it.ends_with("Cellar")).and_then(Path::parent);
    let prefix = homebrew.or(real.ancestors().nth(2)).unwrap_or(Path::new("/"));
    let parts: &[&str] = if homebrew.is_some() {
        &["Cellar", "lib", "opt", "share/zsh"]
    } else if prefix == home || prefix == home.join(".local") {
        &["lib/zsh", "share/zsh"]
    } else {
        &["lib", "lib64", "share/zsh"]
    };
    parts.iter().map(|part| prefix.join(part)).chain([program.to_owned()]).collect()
}
