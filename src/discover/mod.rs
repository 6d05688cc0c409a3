//! From the paths that the user gave to shell scripts, and to the files that may call them.

mod empty;
pub mod hosts;
mod language;
mod listing;
mod read;
mod shebang;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::empty::NamedFolder;
use self::hosts::{HostKind, Hosts, Snippet};
use self::language::Language;
pub use self::language::dialect_by_name;
use self::listing::Listing;
use self::read::{Candidate, Evidence, ReadOutcome};
pub use self::read::{SHELL, language_of, load, read_if_shell};
pub use self::shebang::{Interpreter, Shebang, interpreter};
use crate::base::directive::Directives;
use crate::base::files::{self, Entry, EntryKind, Files};
use crate::base::origin::{Foreign, Origin};
use crate::base::settings::Settings;
use crate::base::source::{Source, Span};
use crate::targets::{Dialect, Targets};

#[derive(Clone, Debug)]
pub struct Script {
    pub source: Arc<Source>,
    pub shebang: Option<Shebang>,
    /// The shell that its name, or a mark such as `#compdef`, claims.
    pub named_for: Option<Dialect>,
    pub host: Option<Arc<HostFile>>,
    /// How its host runs it. A launcher does not say.
    pub snippet: Option<Arc<Snippet>>,
}

/// A file in another language, out of which a script was cut.
#[derive(Debug)]
pub struct HostFile {
    pub source: Arc<Source>,
    /// Those in its own comments.
    pub directives: Directives,
    /// What a directive can cover, by its start.
    pub statements: Vec<Span>,
}

/// A file that may be a script, or a folder of them, that shdrift did not check.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct NotCovered {
    #[serde(serialize_with = "files::lossy")]
    pub path: PathBuf,
    pub reason: String,
}

impl NotCovered {
    pub fn of_foreign(Foreign { origin, path }: Foreign, files: &dyn Files) -> NotCovered {
        let reason = match origin {
            Origin::Vendored => "vendored; name it to check it",
            Origin::Generated => "generated; name it to check it",
        };
        NotCovered { path: files.relative(&path), reason: reason.to_owned() }
    }
}

#[derive(Debug, Default)]
pub struct Found {
    /// Sorted by path: one for each shell file, and one for each snippet of a host.
    pub scripts: Vec<Script>,
    pub not_covered: Vec<NotCovered>,
    /// Each makes the exit status 2. git's failures are among them.
    pub problems: Vec<String>,
    /// For each named folder without a script, why.
    pub hints: Vec<String>,
    pub hosts: Hosts,
    listing: Listing,
    folders: Vec<NamedFolder>,
}

/// The files around the scripts that were found.
#[derive(Debug)]
pub struct Neighbours {
    /// Real paths of possible callers and `source` targets, sorted and not yet read.
    pub paths: Vec<PathBuf>,
    /// The git work trees that hold the scripts.
    pub roots: Vec<PathBuf>,
}

/// For `-`, the files must serve standard input at [`real_path_of_stdin`].
pub fn find(settings: &Settings) -> Found {
    let (files, mut found, mut candidates) = (&*settings.files, Found::default(), Vec::new());
    if let Some(stdin) = stdin_candidate(settings) {
        found.record(&stdin.path, stdin.read_any(&found.hosts, settings), files);
    }
    for path in settings.paths.iter().filter(|path| path.as_os_str() != "-") {
        match found.candidates_at(path, settings) {
            Ok(more) => candidates.extend(more),
            Err(error) => found.problems.push(format!("{}: {error:#}", path.display())),
        }
    }
    // Of several ways to one file, keep the one that the user named, or else the file's own name.
    candidates.sort_by_key(|candidate| {
        (candidate.evidence != Evidence::Named, candidate.path != candidate.real_path)
    });
    let readings: Vec<_> =
        candidates.par_iter().map(|it| it.read_any(&found.hosts, settings)).collect();
    let mut seen: FxHashSet<PathBuf> = found.real_paths().map(Path::to_owned).collect();
    for (candidate, reading) in candidates.into_iter().zip(readings) {
        if !matches!(reading, Ok(ReadOutcome::Skipped)) && seen.insert(candidate.real_path.clone())
        {
            found.record_unless_foreign(&candidate.path, &candidate.real_path, reading, settings);
        }
    }
    found.list_working_folder(settings);
    found.finish(settings)
}

pub fn real_path_of_stdin(settings: &Settings) -> Option<PathBuf> {
    stdin_candidate(settings).map(|candidate| candidate.real_path)
}

fn stdin_candidate(settings: &Settings) -> Option<Candidate> {
    let (files, name) = (&*settings.files, settings.stdin_filename.as_deref());
    let name = settings.reads_stdin().then(|| name.unwrap_or(Path::new("-")))?;
    Some(Candidate::named(files.locate(name).unwrap_or_else(|_| files.absolute(name)), files))
}

/// In git, all the files of each work tree that holds a script; elsewhere, those of the
/// folders given, and for a file named alone those of the working folder.
pub fn neighbours(found: &Found, files: &dyn Files) -> Neighbours {
    let checked: FxHashSet<&Path> = found.real_paths().collect();
    let Listing { work_trees, walked, .. } = &found.listing;
    let entries = work_trees.values().flatten().flatten().chain(walked);
    let real_path = |entry: &Entry| match entry.kind {
        EntryKind::File => Some(entry.path.clone()),
        EntryKind::Symlink => files.real_path(&entry.path).ok().filter(|path| files.is_file(path)),
        EntryKind::Folder
        | EntryKind::Submodule
        | EntryKind::Repository
        | EntryKind::Unreadable => None,
    };
    let mut paths: Vec<PathBuf> =
        entries.filter_map(real_path).filter(|path| !checked.contains(path.as_path())).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.dedup();
    Neighbours { paths, roots: work_trees.keys().cloned().collect() }
}

/// Whether a host of this kind is read. Markdown only is for a Mac, whose login shell is zsh.
pub fn is_read(kind: HostKind, real_path: &Path, settings: &Settings) -> bool {
    let targets = || settings.own_targets(real_path).unwrap_or_else(|| settings.targets(real_path));
    !kind.is_markdown() || !(targets() & Targets::MACOS).is_empty()
}

impl Found {
    fn real_paths(&self) -> impl Iterator<Item = &Path> {
        self.scripts.iter().map(|script| script.source.real_path.as_path())
    }

    fn candidates_at(&mut self, path: &Path, settings: &Settings) -> Result<Vec<Candidate>> {
        let files = &*settings.files;
        let located = files.locate(path)?;
        let entries = if files.is_folder(&located) {
            files.list(&located).next().transpose().map_err(files::plain)?;
            let real_path = files.real_path(path)?;
            let mut entries = self.listing.under(&real_path, settings);
            entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
            self.folders.push(NamedFolder { real_path, entries: entries.clone() });
            entries
        } else if settings.only_shell_files {
            let is_link = files.is_symlink(&located).map_err(files::plain)?;
            let kind = if is_link { EntryKind::Symlink } else { EntryKind::File };
            vec![Entry { path: located, kind }]
        } else {
            files.metadata(&located).map_err(files::plain)?;
            return Ok(vec![Candidate::named(located, files)]);
        };
        Ok(entries.into_iter().filter_map(|entry| self.candidate(entry, settings)).collect())
    }

    fn candidate(&mut self, Entry { path, kind }: Entry, settings: &Settings) -> Option<Candidate> {
        let (files, name) = (&*settings.files, language::by_name(&path));
        let is_host = || HostKind::of(&path).is_some() || hosts::unread_host(&path).is_some();
        if matches!(name, Language::Other(_)) && !is_host() || settings.is_excluded(&path) {
            return None;
        }
        let real_path = match kind {
            EntryKind::File => Ok(path.clone()),
            EntryKind::Symlink => match files.real_path(&path) {
                Ok(target) if files.is_folder(&target) || settings.is_excluded(&target) => {
                    return None;
                }
                Ok(target) => Ok(target),
                Err(_) if matches!(name, Language::Unknown | Language::Other(_)) => return None,
                Err(error) => Err(format!("a broken symlink: {}", files::plain(error))),
            },
            EntryKind::Folder => return None,
            EntryKind::Unreadable => {
                let reading = Err(anyhow!("the folder cannot be read"));
                self.record_unless_foreign(&path, &path, reading, settings);
                return None;
            }
            EntryKind::Submodule | EntryKind::Repository if !files.is_work_tree(&path) => {
                return None;
            }
            EntryKind::Submodule | EntryKind::Repository => {
                Err("a submodule; name it to check it".to_owned())
            }
        };
        let real_path = real_path
            .map_err(|reason| Ok(ReadOutcome::NotCovered(reason)))
            .map_err(|reading| self.record_unless_foreign(&path, &path, reading, settings))
            .ok()?;
        let evidence = match settings.written_for(&real_path) {
            Some(_) => Evidence::Configured,
            None => Evidence::Own,
        };
        Some(Candidate { path, real_path, evidence })
    }

    /// Foreign code is only counted, so a file in it that cannot be read is no problem.
    fn record_unless_foreign(
        &mut self,
        path: &Path,
        real_path: &Path,
        reading: Result<ReadOutcome>,
        settings: &Settings,
    ) {
        let text = match &reading {
            Ok(ReadOutcome::Script(script)) => &script.source.text[..],
            Ok(ReadOutcome::Snippets(all)) => {
                all[0].host.as_ref().map_or(&[][..], |it| &it.source.text)
            }
            Ok(ReadOutcome::NotCovered(_) | ReadOutcome::Skipped) | Err(_) => &[],
        };
        let files = &*settings.files;
        match settings.foreign(real_path, text) {
            Some(foreign) => self.not_covered.push(NotCovered::of_foreign(foreign, files)),
            None => self.record(path, reading, files),
        }
    }

    fn record(&mut self, path: &Path, reading: Result<ReadOutcome>, files: &dyn Files) {
        match reading {
            Ok(ReadOutcome::Script(script)) => self.scripts.push(script),
            Ok(ReadOutcome::Snippets(all)) => self.scripts.extend(all),
            Ok(ReadOutcome::NotCovered(reason)) => {
                self.not_covered.push(NotCovered { path: files.relative(path), reason });
            }
            Ok(ReadOutcome::Skipped) => {}
            Err(error) => {
                self.problems.push(format!("{}: {error:#}", files.relative(path).display()));
            }
        }
    }

    /// Outside git nothing marks a project's edge, so the working folder stands for it.
    fn list_working_folder(&mut self, settings: &Settings) {
        let files = &*settings.files;
        let Some(here) = files.working_folder() else { return };
        let is_outside_git = |path: &PathBuf| {
            let file =
                files.real_path(path).ok().filter(|it| files.is_file(it) && it.starts_with(here));
            file.is_some_and(|file| file.parent().and_then(|it| files.work_tree_of(it)).is_none())
        };
        if settings.paths.iter().any(is_outside_git) {
            self.listing.walk_if_small(here, settings);
        }
    }

    fn finish(mut self, settings: &Settings) -> Found {
        let files = &*settings.files;
        // Standard input with no name lies nowhere, so nothing can call it.
        let placed = self.scripts.iter().filter(|script| script.source.path.as_os_str() != "-");
        let roots: FxHashSet<&Path> =
            placed.filter_map(|it| it.source.work_tree.as_deref()).collect();
        for root in roots {
            self.listing.work_tree(root, files);
        }
        self.problems.append(&mut self.listing.problems);
        self.scripts.sort_by(|a, b| a.source.path.cmp(&b.source.path));
        self.not_covered.sort();
        self.not_covered.dedup();
        let folders = std::mem::take(&mut self.folders);
        // A script that could not be read has said why already.
        if self.problems.is_empty() {
            self.hints = folders.iter().filter_map(|it| it.why_empty(&self, settings)).collect();
        }
        self
    }
}
