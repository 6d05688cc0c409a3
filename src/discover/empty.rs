//! Says why a folder that the user named holds no script.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Found;
use super::language::{self, Language};
use crate::base::files::Entry;
use crate::base::settings::Settings;

const MOST_EXAMPLES: usize = 3;

/// A folder of the command line, and what was listed in it.
#[derive(Debug)]
pub struct NamedFolder {
    pub real_path: PathBuf,
    pub entries: Vec<Entry>,
}

impl NamedFolder {
    /// `None` when a script was found in it.
    pub fn why_empty(&self, found: &Found, settings: &Settings) -> Option<String> {
        let files = &*settings.files;
        if found.real_paths().any(|path| path.starts_with(&self.real_path)) {
            return None;
        }
        let listed: FxHashSet<PathBuf> =
            self.entries.iter().map(|it| files.relative(&it.path)).collect();
        // A symlink in the folder may lead to a script outside it.
        if found.scripts.iter().any(|it| listed.contains(&it.source.path)) {
            return None;
        }
        let inside: FxHashSet<&Path> = listed.iter().flat_map(|it| it.ancestors()).collect();
        let (excluded, read): (Vec<&Path>, Vec<&Path>) =
            self.entries.iter().map(|it| &*it.path).partition(|path| settings.is_excluded(path));
        let is_script = |path: &&Path| matches!(language::by_name(path), Language::Shell(_));
        let why = if found.not_covered.iter().any(|it| inside.contains(&*it.path)) {
            "the files that may be scripts are not covered"
        } else if excluded.iter().any(is_script) || read.is_empty() && !excluded.is_empty() {
            "`exclude` in shdrift.toml leaves its scripts out"
        } else if !read.is_empty() {
            "apart from ignored and excluded ones, no file has a shell's shebang, extension or name"
        } else {
            "it is empty, or its files are excluded or ignored by git"
        };
        let is_bare = |path: &&Path| {
            let shown = files.relative(path);
            path.extension().is_none()
                && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
                && language::by_name(path) == Language::Unknown
                && settings.foreign(path, b"").is_none()
                && found.not_covered.binary_search_by(|it| it.path.cmp(&shown)).is_err()
        };
        let bare = read.into_iter().filter(is_bare).take(MOST_EXAMPLES);
        let examples = bare.map(|path| files.relative(path).display().to_string()).join(", ");
        let examples = if examples.is_empty() { examples } else { format!(", such as {examples}") };
        Some(format!(
            "Nothing to check in `{}`: {why}. To check files without an extension{examples}, \
            name them on the command line, or give them a `written-for` in a `[[files]]` table of \
            shdrift.toml.",
            files.relative(&self.real_path).display()
        ))
    }
}
