//! Finds the shells, and the folders that they and the system's tools have to read.

use std::env;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use serde::{Deserialize, Serialize};

use super::platform;
use crate::targets::Program;

/// Where a probe's tools come from.
const SYSTEM_PATH: [&str; 2] = ["/usr/bin", "/bin"];
/// Nix and Guix keep all programs here, and none on `SYSTEM_PATH`.
const STORES: [&str; 2] = ["/nix/store", "/gnu/store"];

#[derive(Serialize, Deserialize)]
pub struct Programs {
    shells: Vec<(Program, PathBuf)>,
    /// The folders of a probe's `PATH`.
    pub path: Vec<PathBuf>,
    /// Files and folders that a probe may read and execute.
    pub readable: Vec<PathBuf>,
}

impl Programs {
    pub fn find(checked: &[PathBuf]) -> Programs {
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let home = home.as_deref().unwrap_or(Path::new("/root"));
        let projects = projects_of(checked, home);
        let is_trusted = |path: &Path| {
            path.canonicalize().is_ok_and(|real| {
                let is_in_project = |path: &Path| projects.iter().any(|it| path.starts_with(it));
                is_on_system_path(&real) || !(is_in_project(path) || is_in_project(&real))
            })
        };
        let search_path = env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.join(":").into());
        let folders: Vec<PathBuf> =
            env::split_paths(&search_path).filter(|folder| folder.is_absolute()).collect();
        let find = |shell: Program| {
            let is_usable = |file: &PathBuf| {
                file.is_file()
                    && access(file, Access::EXEC_OK).is_ok()
                    && file.parent().is_some_and(is_trusted)
                    && is_trusted(file)
            };
            let mut files = folders.iter().map(|folder| folder.join(shell.name()));
            Some((shell, files.find(is_usable)?))
        };
        let shells: Vec<_> = Program::ALL.into_iter().filter_map(find).collect();

        let in_store = (folders.iter().filter_map(|folder| folder.canonicalize().ok()))
            .filter(|real| STORES.iter().any(|store| real.starts_with(store)));
        let path = SYSTEM_PATH.iter().map(PathBuf::from).chain(in_store).collect();

        let system = platform::SYSTEM_FILES.split(' ').chain(STORES).map(PathBuf::from);
        let mut readable: Vec<PathBuf> = system
            .chain(shells.iter().flat_map(|(_, program)| installation(program, home)))
            .filter_map(|path| path.canonicalize().ok())
            .filter(|real| !home.starts_with(real))
            .collect();
        readable.sort();
        readable.dedup_by(|inner, outer| inner.starts_with(outer));
        Programs { shells, path, readable }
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

fn is_on_system_path(path: &Path) -> bool {
    SYSTEM_PATH.iter().any(|folder| path.starts_with(folder))
}

/// For each path, the outermost work tree that holds it, or else its own folder. Without git, a
/// home folder or the temporary folder is no project: people install shells there.
fn projects_of(checked: &[PathBuf], home: &Path) -> Vec<PathBuf> {
    let temporary = env::temp_dir();
    let mut projects: Vec<PathBuf> = Vec::new();
    for path in checked.iter().filter_map(|path| path.canonicalize().ok()) {
        if projects.iter().any(|project| path.starts_with(project)) {
            continue;
        }
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let work_tree = folder.ancestors().filter(|it| it.join(".git").exists()).last();
        let is_project = !home.starts_with(folder) && folder != temporary;
        projects.extend(work_tree.or(is_project.then_some(folder)).map(Path::to_owned));
    }
    projects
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
    parts.iter().map(|part| prefix.join(part)).chain([real.clone()]).collect()
}
