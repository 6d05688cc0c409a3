//! Listing the files under a folder: through git in a work tree, and by walking elsewhere.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::files;
use crate::base::git::{self, Entry, Kind};
use crate::base::settings::Settings;

const VERSION_CONTROL_FOLDERS: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// In files and folders.
const LARGEST_SURVEY: usize = 5000;

/// Asks git about each work tree once. Every folder that it takes is a real path.
#[derive(Debug, Default)]
pub struct Listing {
    /// By root; `None` where git failed.
    pub work_trees: BTreeMap<PathBuf, Option<Vec<Entry>>>,
    pub walked: Vec<Entry>,
    pub problems: Vec<String>,
}

impl Listing {
    /// Never holds a [`Kind::Repository`]: those are entered.
    pub fn under(&mut self, folder: &Path, settings: &Settings) -> Vec<Entry> {
        let Some(entries) = self.known_to_git(folder) else {
            return self.walk(folder, settings);
        };
        let mut found = Vec::with_capacity(entries.len());
        for entry in entries {
            match entry.kind {
                Kind::Repository if settings.is_excluded(&entry.path) => {}
                Kind::Repository if entry.path != folder => {
                    found.extend(self.under(&entry.path, settings));
                }
                _ => found.push(entry),
            }
        }
        found
    }

    /// Lists a folder that the user did not name, unless it is too large to be one project.
    pub fn survey(&mut self, folder: &Path, settings: &Settings) {
        if WalkDir::new(folder).into_iter().nth(LARGEST_SURVEY).is_none() {
            let problems = self.problems.len();
            self.walk(folder, settings);
            self.problems.truncate(problems);
        }
    }

    pub fn work_tree(&mut self, root: &Path) -> Option<&[Entry]> {
        let problems = &mut self.problems;
        let list = || git::entries(root).map_err(|error| problems.push(failure(root, &error))).ok();
        self.work_trees.entry(root.to_owned()).or_insert_with(list).as_deref()
    }

    /// `None` where git cannot say, or would hide the very folder that the user named.
    fn known_to_git(&mut self, folder: &Path) -> Option<Vec<Entry>> {
        let root = git::work_tree_of(folder)?;
        let inside = self.work_tree(root)?.iter().filter(|entry| entry.path.starts_with(folder));
        let entries = inside.cloned().collect();
        if folder == root {
            return Some(entries);
        }
        let is_ignored = git::ignores_folder(root, folder);
        let is_ignored =
            is_ignored.map_err(|error| self.problems.push(failure(root, &error))).ok()?;
        (!is_ignored && !folder.starts_with(root.join(".git"))).then_some(entries)
    }

    fn walk(&mut self, folder: &Path, settings: &Settings) -> Vec<Entry> {
        let mut found = Vec::new();
        let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(step) = walk.next() {
            let step = match step {
                Ok(step) => step,
                Err(error) => {
                    self.note_unreadable(folder, error);
                    continue;
                }
            };
            if !step.file_type().is_dir() {
                let kind = if step.path_is_symlink() { Kind::Symlink } else { Kind::File };
                let entry = Entry { path: step.into_path(), kind };
                self.walked.push(entry.clone());
                found.push(entry);
            } else if VERSION_CONTROL_FOLDERS.iter().any(|name| step.file_name() == *name)
                || settings.is_excluded(step.path())
            {
                walk.skip_current_dir();
            } else if git::is_work_tree(step.path()) {
                walk.skip_current_dir();
                found.extend(self.under(step.path(), settings));
            }
        }
        found
    }

    fn note_unreadable(&mut self, folder: &Path, error: walkdir::Error) {
        let path = files::relative(error.path().unwrap_or(folder));
        let cause = error
            .into_io_error()
            .map_or("cannot be read".to_owned(), |error| files::plain(error).to_string());
        self.problems.push(format!("{}: {cause}", path.display()));
    }
}

fn failure(root: &Path, error: &anyhow::Error) -> String {
    format!("cannot search {} for callers and ignored files: {error:#}", root.display())
}
