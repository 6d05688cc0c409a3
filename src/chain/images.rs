//! The container image that a script is copied into, which decides what its `sh` is.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::base::files::Files;
use crate::discover::hosts::{self, HostKind};
use crate::semantic::pattern_matches;
use crate::targets::System;

/// How many folders above a script its Dockerfile is looked for.
const MOST_LEVELS: usize = 5;

/// A `COPY` or `ADD` of one path.
struct Copy {
    source: String,
    /// That of the stage's base image.
    system: System,
}

pub struct Images<'f> {
    files: &'f dyn Files,
    by_folder: FxHashMap<PathBuf, Vec<Copy>>,
}

impl<'f> Images<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Images { files, by_folder: FxHashMap::default() }
    }

    /// The system of the images that take this file by its name or its folder's, Debian if one of
    /// several is. `COPY . .` takes the developers' own scripts too, and so says nothing.
    pub fn system_of(&mut self, file: &Path, root: &Path) -> Option<System> {
        let mut systems = Vec::new();
        for folder in
            file.ancestors().skip(1).take(MOST_LEVELS).take_while(|it| it.starts_with(root))
        {
            let copies = self
                .by_folder
                .entry(folder.to_owned())
                .or_insert_with(|| copies_in(folder, self.files));
            let inside = file.strip_prefix(folder).ok()?;
            let takes_it = |copy: &&Copy| {
                let source = copy
                    .source
                    .trim_start_matches("../")
                    .trim_start_matches("./")
                    .trim_matches('/');
                let is_it = |path: &Path| pattern_matches(source, &path.to_string_lossy());
                source.contains(char::is_alphanumeric)
                    && (inside.ancestors().any(is_it) || file.ends_with(source))
            };
            systems.extend(copies.iter().filter(takes_it).map(|it| it.system));
        }
        let is_entry_point = file.file_name()?.to_string_lossy().contains("entrypoint");
        systems.extend((systems.is_empty() && is_entry_point).then_some(System::Container));
        systems.into_iter().min()
    }
}

fn copies_in(folder: &Path, files: &dyn Files) -> Vec<Copy> {
    let list = |folder: &Path| files.list(folder).flatten().map(|it| it.path).collect::<Vec<_>>();
    // Dockerfiles in a folder of their own are built from the folder above it.
    let is_theirs = |path: &&PathBuf| path.ends_with("docker") || path.ends_with("dockerfiles");
    let own = list(folder);
    let paths = own.iter().filter(is_theirs).flat_map(|it| list(it)).chain(own.clone());
    let dockerfiles = paths.filter(|it| HostKind::of(it) == Some(HostKind::Dockerfile));
    let copies = dockerfiles.flat_map(|it| hosts::copied_paths(&it, files));
    copies.map(|(source, system)| Copy { source, system }).collect()
}
