//! The real file system. This folder holds all the I/O of `base`.

pub mod git;
mod links;
pub mod search_path;
pub mod temporary;

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{DirEntry, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use rustc_hash::FxHashMap;

use self::git::Git;
pub use self::links::links_on_the_way;
use super::files::{Entry, EntryKind, Files, Metadata};

/// Make one for each run, since it remembers where the work trees are.
pub struct Disk {
    working_folder: Option<PathBuf>,
    git: Git,
    /// Every script asks about each folder above it.
    work_trees: Mutex<FxHashMap<OsString, bool>>,
}

impl Disk {
    pub fn new(working_folder: Option<PathBuf>, git: Git) -> Disk {
        Disk { working_folder, git, work_trees: Mutex::default() }
    }

    fn at<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        let folder = self.working_folder.as_ref().filter(|_| path.is_relative());
        folder.map_or(path.into(), |folder| folder.join(path).into())
    }
}

impl Files for Disk {
    fn working_folder(&self) -> Option<&Path> {
        self.working_folder.as_deref()
    }

    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = OpenOptions::new().read(true).custom_flags(flags).open(self.at(path))?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "not a regular file"));
        }
        Ok((Box::new(file), metadata.len()))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.at(path).canonicalize()
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let found = self.at(path).metadata()?;
        let is_executable = found.mode() & 0o111 != 0;
        Ok(Metadata { is_file: found.is_file(), is_folder: found.is_dir(), is_executable })
    }

    fn is_symlink(&self, path: &Path) -> io::Result<bool> {
        Ok(self.at(path).symlink_metadata()?.is_symlink())
    }

    fn list(&self, folder: &Path) -> Box<dyn Iterator<Item = io::Result<Entry>>> {
        let entry = |found: DirEntry| {
            let kind = match found.file_type()? {
                kind if kind.is_dir() => EntryKind::Folder,
                kind if kind.is_symlink() => EntryKind::Symlink,
                _ => EntryKind::File,
            };
            Ok(Entry { path: found.path(), kind })
        };
        match self.at(folder).read_dir() {
            Ok(entries) => Box::new(entries.map(move |found| entry(found?))),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }

    /// Does not ask git, so that a git that refuses to answer is not taken for "no repository".
    fn is_work_tree(&self, folder: &Path) -> bool {
        let mut known = self.work_trees.lock().expect("no holder panics");
        known.get(folder.as_os_str()).copied().unwrap_or_else(|| {
            let marker = self.at(folder).join(".git");
            let answer =
                marker.metadata().is_ok_and(|it| it.is_file() || marker.join("HEAD").exists());
            *known.entry(folder.into()).or_insert(answer)
        })
    }

    fn git_entries(&self, root: &Path) -> Result<Vec<Entry>> {
        self.git.entries(root)
    }

    fn git_ignores(&self, root: &Path, folder: &Path) -> Result<bool> {
        self.git.ignores_folder(root, folder)
    }
}
