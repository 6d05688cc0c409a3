//! The files as the user sees them: the editor's texts, saved or not, over the disk.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::snapshot::{Lister, Snapshot};
use super::uri;
use crate::base::files::{Entry, EntryKind, Files, Metadata};

/// By real path.
pub type Texts = FxHashMap<PathBuf, Arc<str>>;

pub struct View {
    snapshot: Arc<Snapshot>,
    texts: Texts,
    /// The texts that are not on the disk. Their folders need not be there either.
    new_files: Vec<PathBuf>,
}

impl View {
    pub fn new(snapshot: Arc<Snapshot>, texts: Texts) -> View {
        let new_files = texts.keys().filter(|it| !it.exists()).cloned().collect();
        View { snapshot, texts, new_files }
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        (self as &dyn Files).absolute(path)
    }

    /// For a path that the disk lacks: its real path, if it is a new file or a folder above one.
    fn new_path(&self, path: &Path, missing: io::Error) -> io::Result<PathBuf> {
        let absolute = self.absolute(path);
        self.snapshot.depend_on(&absolute);
        let real = (!self.new_files.is_empty()).then(|| uri::real_path(&absolute));
        real.filter(|real| self.new_files.iter().any(|it| it.starts_with(real))).ok_or(missing)
    }

    fn with_new_files(&self, mut entries: Vec<Entry>, holds: impl Fn(&Path) -> bool) -> Vec<Entry> {
        for path in self.new_files.iter().filter(|it| holds(it)) {
            if entries.iter().all(|it| it.path != *path) {
                entries.push(Entry { path: path.clone(), kind: EntryKind::File });
            }
        }
        entries
    }
}

impl Files for View {
    fn working_folder(&self) -> Option<&Path> {
        self.snapshot.disk.working_folder()
    }

    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let path = self.absolute(path);
        self.snapshot.depend_on(&path);
        match self.texts.get(&path) {
            Some(text) => Ok((Box::new(text.as_bytes()), text.len() as u64)),
            None => self.snapshot.disk.open(&path),
        }
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.snapshot.disk.real_path(path).or_else(|error| self.new_path(path, error))
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.snapshot.disk.metadata(path).or_else(|error| {
            let text = self.texts.get(&self.new_path(path, error)?);
            let is_executable = text.is_none_or(|it| it.starts_with("#!"));
            Ok(Metadata { is_file: text.is_some(), is_folder: text.is_none(), is_executable })
        })
    }

    fn is_symlink(&self, path: &Path) -> io::Result<bool> {
        let on_disk = self.snapshot.disk.is_symlink(path);
        on_disk.or_else(|error| self.new_path(path, error).map(|_| false))
    }

    fn list(&self, folder: &Path) -> Box<dyn Iterator<Item = io::Result<Entry>>> {
        let absolute = self.absolute(folder);
        // The disk says best what is wrong with a folder.
        let Ok(entries) = self.snapshot.entries(Lister::Folder, &absolute) else {
            return self.snapshot.disk.list(folder);
        };
        let entries = self.with_new_files(entries, |it| it.parent() == Some(&absolute));
        Box::new(entries.into_iter().map(Ok))
    }

    fn is_work_tree(&self, folder: &Path) -> bool {
        self.snapshot.disk.is_work_tree(folder)
    }

    fn git_entries(&self, root: &Path) -> Result<Vec<Entry>> {
        let entries = self.snapshot.entries(Lister::Git, root)?;
        Ok(self.with_new_files(entries, |it| it.starts_with(root)))
    }

    fn git_ignores(&self, root: &Path, folder: &Path) -> Result<bool> {
        self.snapshot.disk.git_ignores(root, folder)
    }
}
