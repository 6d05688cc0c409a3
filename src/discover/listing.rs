//! Listing the files under a folder: through git in a work tree, and by walking elsewhere.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::files::{self, Entry, EntryKind, Files};
use crate::base::settings::Settings;

const VERSION_CONTROL_FOLDERS: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// Of files and folders, in a folder that the user did not name.
const MOST_UNNAMED_ENTRIES: usize = 5000;

/// Asks git about each work tree once. Every folder that it takes is a real path.
#[derive(Debug, Default)]
pub struct Listing {
    /// By root; `None` where git failed.
    pub work_trees: BTreeMap<PathBuf, Option<Vec<Entry>>>,
    pub walked: Vec<Entry>,
    pub problems: Vec<String>,
}

impl Listing {
    /// Never holds a folder or an [`EntryKind::Repository`]: those are entered.
    pub fn under(&mut self, folder: &Path, settings: &Settings) -> Vec<Entry> {
        let Some(entries) = self.known_to_git(folder, &*settings.files) else {
            return self.walk(folder, settings);
        };
        let mut found = Vec::with_capacity(entries.len());
        for entry in entries {
            match entry.kind {
                EntryKind::Repository if settings.is_excluded(&entry.path) => {}
                EntryKind::Repository if entry.path != folder => {
                    found.extend(self.under(&entry.path, settings));
                }
                _ => found.push(entry),
            }
        }
        found
    }

    /// Lists a folder that the user did not name, unless it is too large to be one project.
    pub fn walk_if_small(&mut self, folder: &Path, settings: &Settings) {
        let (mut open, mut count) = (vec![folder.to_owned()], 0);
        while let Some(next) = open.pop() {
            for entry in settings.files.list(&next) {
                count += 1;
                if count == MOST_UNNAMED_ENTRIES {
                    return;
                }
                open.extend(entry.ok().filter(|it| it.kind == EntryKind::Folder).map(|it| it.path));
            }
        }
        let problems = self.problems.len();
        self.walk(folder, settings);
        self.problems.truncate(problems);
    }

    pub fn work_tree(&mut self, root: &Path, files: &dyn Files) -> Option<&[Entry]> {
        let problems = &mut self.problems;
        let list =
            || files.git_entries(root).map_err(|error| problems.push(failure(root, &error))).ok();
        self.work_trees.entry(root.to_owned()).or_insert_with(list).as_deref()
    }

    /// `None` where git cannot say, or would hide the very folder that the user named.
    fn known_to_git(&mut self, folder: &Path, files: &dyn Files) -> Option<Vec<Entry>> {
        let root = files.work_tree_of(folder)?;
        let inside =
            self.work_tree(root, files)?.iter().filter(|entry| entry.path.starts_with(folder));
        let entries = inside.cloned().collect();
        if folder == root {
            return Some(entries);
        }
        let is_ignored = files.git_ignores(root, folder);
        let is_ignored =
            is_ignored.map_err(|error| self.problems.push(failure(root, &error))).ok()?;
        (!is_ignored && !folder.starts_with(root.join(".git"))).then_some(entries)
    }

    fn walk(&mut self, folder: &Path, settings: &Settings) -> Vec<Entry> {
        let (files, mut found, mut open) = (&*settings.files, Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = open.pop() {
            for entry in files.list(&folder) {
                match entry.map_err(files::plain) {
                    Err(cause) => {
                        self.problems
                            .push(format!("{}: {cause}", files.relative(&folder).display()));
                    }
                    Ok(entry) if entry.kind != EntryKind::Folder => {
                        self.walked.push(entry.clone());
                        found.push(entry);
                    }
                    Ok(Entry { path, .. })
                        if VERSION_CONTROL_FOLDERS.iter().any(|name| path.ends_with(name))
                            || settings.is_excluded(&path) => {}
                    Ok(Entry { path, .. }) if files.is_work_tree(&path) => {
                        found.extend(self.under(&path, settings));
                    }
                    Ok(Entry { path, .. }) => open.push(path),
                }
            }
        }
        found
    }
}

fn failure(root: &Path, error: &anyhow::Error) -> String {
    format!("cannot search {} for callers and ignored files: {error:#}", root.display())
}
