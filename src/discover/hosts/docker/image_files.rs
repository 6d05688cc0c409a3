//! Which files of the project lie where in an image.

use std::path::{Component, Path, PathBuf};

use super::super::glob;

#[derive(Clone, Debug, Default)]
pub struct ImageFiles {
    /// The folders that may be the build's context, likeliest first.
    pub contexts: Vec<PathBuf>,
    pub working_folder: PathBuf,
    /// Each source as it is spelt, and its destination.
    pub copies: Vec<(String, PathBuf)>,
}

impl ImageFiles {
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let mut absolute = PathBuf::from("/");
        for part in self.working_folder.join(path).components() {
            match part {
                Component::Normal(name) => absolute.push(name),
                Component::ParentDir => _ = absolute.pop(),
                Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
            }
        }
        absolute
    }

    /// The files of the project that may have been copied to a path. Not all need exist.
    pub fn locate(&self, path: &Path) -> Vec<PathBuf> {
        let path = self.absolute(path);
        let origin = |(source, destination): &(String, PathBuf)| {
            let (source, rest) =
                (Path::new(source.trim_start_matches('/')), path.strip_prefix(destination).ok()?);
            let name = source.file_name().unwrap_or_default().to_string_lossy();
            // A file keeps its name in a folder, and a folder gives only its content.
            let is_it = || fits(&name, &rest.to_string_lossy());
            Some(match rest.components().count() {
                0 => source.to_owned(),
                1 if is_it() => source.with_file_name(rest),
                _ => source.join(rest),
            })
        };
        let origins = self.copies.iter().rev().filter_map(origin);
        origins.flat_map(|origin| self.contexts.iter().map(move |it| it.join(&origin))).collect()
    }
}

/// This is asked for each copy and command, so the usual patterns are not compiled.
fn fits(pattern: &str, name: &str) -> bool {
    let is_plain = |it: &str| !it.contains(['*', '?', '[']);
    match pattern.split_once('*') {
        None if is_plain(pattern) => pattern == name,
        Some((start, end)) if is_plain(start) && is_plain(end) => {
            name.strip_prefix(start).is_some_and(|it| it.ends_with(end))
        }
        Some(_) | None => glob(pattern).is_some_and(|it| it.is_match(name)),
    }
}
