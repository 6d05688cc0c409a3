//! Finds the programs that shdrift starts. The checked project must not choose them, and it could
//! wherever `PATH` leads into it, as with direnv, a virtual environment or `node_modules/.bin`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::{links_on_the_way, temporary};

/// No project owns these, even if `/` is a work tree.
pub const SYSTEM_PATH: [&str; 2] = ["/usr/bin", "/bin"];

/// `PATH`, without what is relative or leads into a project.
#[derive(Clone)]
pub struct SearchPath {
    projects: Vec<PathBuf>,
}

impl SearchPath {
    /// Passes over the projects that hold these files and folders.
    pub fn outside(checked: &[PathBuf]) -> SearchPath {
        let none = SearchPath { projects: Vec::new() };
        checked.iter().fold(none, |search_path, path| search_path.and_outside(path))
    }

    pub fn and_outside(mut self, checked: &Path) -> SearchPath {
        if let Ok(path) = checked.canonicalize()
            && !self.is_in_project(&path)
        {
            self.projects.extend(project_of(&path));
        }
        self
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let is_usable = |file: &PathBuf| {
            file.is_file() && access(file, Access::EXEC_OK).is_ok() && self.is_trusted(file)
        };
        self.folders().map(|folder| folder.join(name)).find(is_usable)
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let value = env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.join(":").into());
        let all: Vec<PathBuf> = env::split_paths(&value).collect();
        all.into_iter().filter(|folder| folder.is_absolute() && self.is_trusted(folder))
    }

    /// The `PATH` for a program that was found here, since it may start others by name.
    pub fn value(&self) -> OsString {
        env::join_paths(self.folders()).expect("these were split at the separator")
    }

    /// A link that lies in a project can point anywhere, so it counts as much as the end of the way.
    fn is_trusted(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let mut places = links_on_the_way(path).into_iter().map(|(place, _)| place).chain([real]);
        is_on_system_path(path)
            || places.all(|place| is_on_system_path(&place) || !self.is_in_project(&place))
    }

    fn is_in_project(&self, path: &Path) -> bool {
        self.projects.iter().any(|project| path.starts_with(project))
    }
}

pub fn is_on_system_path(path: &Path) -> bool {
    SYSTEM_PATH.iter().any(|folder| path.starts_with(folder))
}

/// The user's home folder, with links resolved.
pub fn home() -> PathBuf {
    env::home_dir().and_then(|home| home.canonicalize().ok()).unwrap_or_else(|| "/root".into())
}

/// The outermost work tree that holds the path, or else its own folder. Without git, a home folder
/// or a temporary folder is no project: people install programs there.
fn project_of(path: &Path) -> Option<PathBuf> {
    let folder = if path.is_dir() { path } else { path.parent()? };
    let work_tree = folder.ancestors().filter(|it| it.join(".git").exists()).last();
    let is_project = !home().starts_with(folder) && !temporary::is_temporary_folder(folder);
    work_tree.or(is_project.then_some(folder)).map(Path::to_owned)
}
