//! From the paths that the user gave to shell scripts, and to the files that may call them.

mod language;
mod listing;
mod read;
mod shebang;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::language::Language;
use self::listing::Listing;
use self::read::{Candidate, Evidence, Reading};
pub use self::read::{SHELL, language_of, load, read_if_shell};
pub use self::shebang::Shebang;
use crate::base::directive::Directives;
use crate::base::files;
use crate::base::git::{self, Entry, Kind};
use crate::base::settings::Settings;
use crate::base::source::{Source, Span};
use crate::targets::Dialect;

#[derive(Clone, Debug)]
pub struct Script {
    pub source: Arc<Source>,
    pub shebang: Option<Shebang>,
    /// The shell that its name, or a mark such as `#compdef`, claims.
    pub named_for: Option<Dialect>,
    pub host: Option<Arc<HostFile>>,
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

/// A file that may be a script, and that shdrift did not check.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotCovered {
    pub path: PathBuf,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Found {
    /// Sorted by path, one for each real path.
    pub scripts: Vec<Script>,
    pub not_covered: Vec<NotCovered>,
    /// Each makes the exit status 2. git's failures are among them.
    pub problems: Vec<String>,
    listing: Listing,
}

/// The files around the scripts that were found.
#[derive(Debug)]
pub struct Neighbours {
    /// Real paths of possible callers and `source` targets, sorted and not yet read.
    pub files: Vec<PathBuf>,
    /// The git work trees that hold the scripts.
    pub roots: Vec<PathBuf>,
}

pub fn find(paths: &[PathBuf], settings: &Settings) -> Found {
    let mut found = Found::default();
    let mut candidates = Vec::new();
    let (stdin, paths): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.as_os_str() == "-");
    if !stdin.is_empty() {
        found.read_stdin(settings);
    }
    for path in paths {
        match found.candidates_at(path, settings) {
            Ok(more) => candidates.extend(more),
            Err(error) => found.problems.push(format!("{}: {error:#}", path.display())),
        }
    }
    // Of several ways to one file, keep the one that the user named, or else the file's own name.
    candidates.sort_by_key(|candidate| {
        (candidate.evidence != Evidence::Named, candidate.path != candidate.real_path)
    });
    let readings: Vec<_> = candidates.par_iter().map(Candidate::read).collect();
    let mut seen: FxHashSet<PathBuf> = found.real_paths().map(Path::to_owned).collect();
    for (candidate, reading) in candidates.into_iter().zip(readings) {
        if !matches!(reading, Ok(Reading::Passed)) && seen.insert(candidate.real_path) {
            found.record(&candidate.path, reading);
        }
    }
    found.look_around(settings);
    found.finish()
}

/// In git, all the files of each work tree that holds a script; elsewhere, those of the
/// folders given, and for a file named alone those of the working folder.
pub fn neighbours(found: &Found) -> Neighbours {
    let checked: FxHashSet<&Path> = found.real_paths().collect();
    let Listing { work_trees, walked, .. } = &found.listing;
    let entries = work_trees.values().flatten().flatten().chain(walked);
    let real_path = |entry: &Entry| match entry.kind {
        Kind::File => Some(entry.path.clone()),
        Kind::Symlink => entry.path.canonicalize().ok().filter(|path| path.is_file()),
        Kind::Submodule | Kind::Repository | Kind::Unreadable => None,
    };
    let mut files: Vec<PathBuf> =
        entries.filter_map(real_path).filter(|path| !checked.contains(path.as_path())).collect();
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup();
    Neighbours { files, roots: work_trees.keys().cloned().collect() }
}

impl Found {
    fn real_paths(&self) -> impl Iterator<Item = &Path> {
        self.scripts.iter().map(|script| script.source.real_path.as_path())
    }

    fn read_stdin(&mut self, settings: &Settings) {
        let name = settings.stdin_filename.as_deref().unwrap_or(Path::new("-"));
        let path = files::locate(name).ok().or_else(|| std::path::absolute(name).ok());
        let path = path.unwrap_or_else(|| name.to_owned());
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let candidate = Candidate { path, real_path, evidence: Evidence::Named };
        let mut read = Ok(());
        let bytes = settings.stdin.get_or_init(|| {
            let mut bytes = Vec::new();
            read = files::read_rest(std::io::stdin().lock(), 0, &mut bytes);
            bytes
        });
        let reading = read.map_err(files::plain).and_then(|()| candidate.read_from(&bytes[..], 0));
        self.record(&candidate.path, reading);
    }

    fn candidates_at(&mut self, path: &Path, settings: &Settings) -> Result<Vec<Candidate>> {
        let located = files::locate(path)?;
        let entries = if located.is_dir() {
            located.read_dir().map_err(files::plain)?;
            let mut entries = self.listing.under(&path.canonicalize()?, settings);
            entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
            entries
        } else if settings.only_shell_files {
            let is_link = located.symlink_metadata().map_err(files::plain)?.is_symlink();
            vec![Entry { path: located, kind: if is_link { Kind::Symlink } else { Kind::File } }]
        } else {
            // The pipe of `<(command)` has no real path, and is refused when it is read.
            located.metadata().map_err(files::plain)?;
            let real_path = located.canonicalize().unwrap_or_else(|_| located.clone());
            return Ok(vec![Candidate { path: located, real_path, evidence: Evidence::Named }]);
        };
        Ok(entries.into_iter().filter_map(|entry| self.candidate(entry, settings)).collect())
    }

    fn candidate(&mut self, Entry { path, kind }: Entry, settings: &Settings) -> Option<Candidate> {
        let name = language::by_name(&path);
        if matches!(name, Language::Other(_)) || settings.is_excluded(&path) {
            return None;
        }
        let real_path = match kind {
            Kind::File => Ok(path.clone()),
            Kind::Symlink => match path.canonicalize() {
                Ok(target) if target.is_dir() || settings.is_excluded(&target) => return None,
                Ok(target) => Ok(target),
                Err(_) if name == Language::Unknown => return None,
                Err(error) => Err(format!("a broken symlink: {}", files::plain(error))),
            },
            Kind::Unreadable => {
                self.record(&path, Err(anyhow!("the folder cannot be read")));
                return None;
            }
            Kind::Submodule | Kind::Repository if !git::is_work_tree(&path) => return None,
            Kind::Submodule | Kind::Repository => {
                Err("a submodule; name it to check it".to_owned())
            }
        };
        let real_path =
            real_path.map_err(|reason| self.record(&path, Ok(Reading::NotCovered(reason)))).ok()?;
        let evidence = match settings.written_for(&real_path) {
            Some(_) => Evidence::Configured,
            None => Evidence::Own,
        };
        Some(Candidate { path, real_path, evidence })
    }

    fn record(&mut self, path: &Path, reading: Result<Reading>) {
        match reading {
            Ok(Reading::Script(script)) => self.scripts.push(script),
            Ok(Reading::NotCovered(reason)) => {
                self.not_covered.push(NotCovered { path: files::relative(path), reason });
            }
            Ok(Reading::Passed) => {}
            Err(error) => {
                self.problems.push(format!("{}: {error:#}", files::relative(path).display()));
            }
        }
    }

    /// Outside git nothing marks a project's edge, so the working folder stands for it.
    fn look_around(&mut self, settings: &Settings) {
        let Ok(here) = Path::new(".").canonicalize() else { return };
        let is_loose = |path: &PathBuf| {
            let file = path.canonicalize().ok().filter(|it| it.is_file() && it.starts_with(&here));
            file.is_some_and(|file| git::work_tree_of(&file).is_none())
        };
        if settings.paths.iter().any(is_loose) {
            self.listing.survey(&here, settings);
        }
    }

    fn finish(mut self) -> Found {
        // Standard input with no name lies nowhere, so nothing can call it.
        let placed = self.scripts.iter().filter(|script| script.source.path.as_os_str() != "-");
        let folders: FxHashSet<&Path> =
            placed.filter_map(|script| script.source.real_path.parent()).collect();
        for root in folders.into_iter().filter_map(git::work_tree_of) {
            self.listing.work_tree(root);
        }
        self.problems.append(&mut self.listing.problems);
        self.scripts.sort_by(|a, b| a.source.path.cmp(&b.source.path));
        self.not_covered.sort();
        self.not_covered.dedup();
        self
    }
}
