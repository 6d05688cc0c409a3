//! `linguist-vendored` and `linguist-generated` in one `.gitattributes`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::Origin;
use crate::base::files::Files;

pub struct Attributes {
    folder: PathBuf,
    marks: Vec<Mark>,
}

struct Mark {
    pattern: GlobMatcher,
    origin: Origin,
    is_set: bool,
    /// For a pattern such as `lib/ext/**`, that folder.
    whole_folder: Option<PathBuf>,
}

impl Attributes {
    /// `None` when the folder has no such marks. `is_top` says that it holds a whole project.
    pub fn read(folder: &Path, is_top: bool, files: &dyn Files) -> Option<Attributes> {
        let bytes = files.read(&folder.join(".gitattributes")).ok()?;
        let mut marks = Vec::new();
        for line in String::from_utf8_lossy(&bytes).lines().map(str::trim) {
            let split = match line.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"'),
                None => line.split_once([' ', '\t']).filter(|_| !line.starts_with('#')),
            };
            let Some((pattern, words)) = split else { continue };
            for (origin, is_set) in words.split_whitespace().filter_map(attribute) {
                if !(is_set && only_tunes_statistics(pattern, is_top)) {
                    marks.extend(Mark::new(folder, pattern, origin, is_set));
                }
            }
        }
        (!marks.is_empty()).then(|| Attributes { folder: folder.to_owned(), marks })
    }

    /// What the last line that matches says: the file or folder that it marks, or that it is own code.
    pub fn mark<'a>(&'a self, file: &'a Path, origin: Origin) -> Option<Option<&'a Path>> {
        let relative = file.strip_prefix(&self.folder).ok()?;
        let mark =
            self.marks.iter().rfind(|it| it.origin == origin && it.pattern.is_match(relative))?;
        Some(mark.is_set.then(|| mark.whole_folder.as_deref().unwrap_or(file)))
    }
}

impl Mark {
    fn new(folder: &Path, pattern: &str, origin: Origin, is_set: bool) -> Option<Mark> {
        let glob = match pattern.contains('/') {
            true => pattern.trim_start_matches('/').to_owned(),
            false => format!("**/{pattern}"),
        };
        let start = glob.trim_end_matches(['*', '/']);
        let is_folder = glob[start.len()..].contains('/') && !start.contains(['*', '?', '[', '\\']);
        let whole_folder = is_folder.then(|| folder.join(start).components().collect());
        let pattern = GlobBuilder::new(&glob).literal_separator(true).build().ok()?;
        Some(Mark { pattern: pattern.compile_matcher(), origin, is_set, whole_folder })
    }
}

fn attribute(word: &str) -> Option<(Origin, bool)> {
    let (name, value) = word.split_once('=').unwrap_or((word, "true"));
    let origin = match name.trim_start_matches(['-', '!']) {
        "linguist-vendored" => Origin::Vendored,
        "linguist-generated" => Origin::Generated,
        _ => return None,
    };
    Some((origin, value != "false" && !name.starts_with(['-', '!'])))
}

/// Projects mark `*.sh`, or everything, to change the language that GitHub shows for them.
fn only_tunes_statistics(pattern: &str, is_top: bool) -> bool {
    let rest = pattern.trim_start_matches(['*', '/']);
    let is_extension = rest.strip_prefix('.').is_some_and(|it| !it.contains(['.', '/']));
    rest.is_empty() && is_top || is_extension && pattern.ends_with(&format!("*{rest}"))
}
