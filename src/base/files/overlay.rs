//! Unsaved text in the place of some files: standard input, or fixes that are not written yet.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Entry, Files, Metadata};

/// Changes what opening a real path gives, and not what a folder lists.
pub struct Overlay {
    pub below: Arc<dyn Files>,
    /// By real path: the text, or why it could not be had.
    pub texts: FxHashMap<PathBuf, Result<Vec<u8>, String>>,
}

impl Files for Overlay {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        match self.texts.get(path) {
            Some(Ok(text)) => Ok((Box::new(&text[..]), text.len() as u64)),
            Some(Err(cause)) => Err(io::Error::other(cause.clone())),
            None => self.below.open(path),
        }
    }

    fn working_folder(&self) -> Option<&Path> {
        self.below.working_folder()
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.below.real_path(path)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.below.metadata(path)
    }

    fn is_symlink(&self, path: &Path) -> io::Result<bool> {
        let is_unsaved = self.texts.contains_key(path);
        self.below.is_symlink(path).or_else(|error| if is_unsaved { Ok(false) } else { Err(error) })
    }

    fn list(&self, folder: &Path) -> Box<dyn Iterator<Item = io::Result<Entry>>> {
        self.below.list(folder)
    }

    fn is_work_tree(&self, folder: &Path) -> bool {
        self.below.is_work_tree(folder)
    }

    fn git_entries(&self, root: &Path) -> Result<Vec<Entry>> {
        self.below.git_entries(root)
    }

    fn git_ignores(&self, root: &Path, folder: &Path) -> Result<bool> {
        self.below.git_ignores(root, folder)
    }
}
