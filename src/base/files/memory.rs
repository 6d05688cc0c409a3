//! Files for unit tests, spelt in one string.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::{Entry, EntryKind, Files, Metadata};

const WORKING_FOLDER: &str = "/project";

/// By absolute path: a file's text, or a symlink's target.
pub struct Memory(BTreeMap<PathBuf, (EntryKind, String)>);

impl Memory {
    /// See [`crate::chain::fixture`] for the notation.
    pub fn new(fixture: &str) -> Memory {
        let (fixture, indent) = match fixture.strip_prefix('\n') {
            Some(rest) => (rest.trim_end_matches(' '), rest.find(|c| c != ' ').unwrap_or(0)),
            None => (fixture, 0),
        };
        let (mut entries, mut path) = (BTreeMap::new(), Path::new(WORKING_FOLDER).join("main.sh"));
        for line in fixture.split_inclusive('\n') {
            let line = line.strip_prefix(&" ".repeat(indent)).unwrap_or(line);
            if let Some(header) = line.strip_prefix("--- ").map(str::trim_end) {
                let (name, target) = header.split_once(" -> ").unwrap_or((header, ""));
                let kind = if target.is_empty() { EntryKind::File } else { EntryKind::Symlink };
                path = Path::new(WORKING_FOLDER).join(name);
                entries.insert(path.clone(), (kind, target.to_owned()));
            } else {
                entries.entry(path.clone()).or_insert((EntryKind::File, String::new())).1 += line;
            }
        }
        let paths = entries.keys().flat_map(|path| path.ancestors().skip(1));
        let folders: Vec<PathBuf> =
            paths.chain([WORKING_FOLDER.as_ref()]).map(Into::into).collect();
        entries.extend(folders.into_iter().map(|it| (it, (EntryKind::Folder, String::new()))));
        Memory(entries)
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.iter().map(|(path, (kind, _))| Entry { path: path.clone(), kind: *kind })
    }
}

impl Files for Memory {
    fn working_folder(&self) -> Option<&Path> {
        Some(WORKING_FOLDER.as_ref())
    }

    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        match &self.0[&self.real_path(path)?] {
            (EntryKind::File, text) => Ok((Box::new(text.as_bytes()), text.len() as u64)),
            _ => Err(ErrorKind::InvalidInput.into()),
        }
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        let mut real = PathBuf::new();
        for component in Path::new(WORKING_FOLDER).join(path).components() {
            match component {
                Component::ParentDir => _ = real.pop(),
                _ => real.push(component),
            }
            if let (EntryKind::Symlink, target) = self.0.get(&real).ok_or(ErrorKind::NotFound)? {
                real = self.real_path(&real.with_file_name(target))?;
            }
        }
        Ok(real)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let (kind, text) = &self.0[&self.real_path(path)?];
        let is_file = *kind == EntryKind::File;
        Ok(Metadata { is_file, is_folder: !is_file, is_executable: text.starts_with("#!") })
    }

    fn is_symlink(&self, path: &Path) -> io::Result<bool> {
        Ok(self.0.get(path).ok_or(ErrorKind::NotFound)?.0 == EntryKind::Symlink)
    }

    fn list(&self, folder: &Path) -> Box<dyn Iterator<Item = io::Result<Entry>>> {
        let entries = match self.real_path(folder) {
            Ok(real) => {
                self.entries().filter(|it| it.path.parent() == Some(&real)).map(Ok).collect()
            }
            Err(error) => vec![Err(error)],
        };
        Box::new(entries.into_iter())
    }

    fn is_work_tree(&self, folder: &Path) -> bool {
        self.0.contains_key(&folder.join(".git"))
    }

    fn git_entries(&self, root: &Path) -> Result<Vec<Entry>> {
        let files = self.entries().filter(|it| it.kind != EntryKind::Folder);
        Ok(files.filter(|it| it.path.starts_with(root) && !it.path.ends_with(".git")).collect())
    }

    fn git_ignores(&self, _: &Path, _: &Path) -> Result<bool> {
        Ok(false)
    }
}
