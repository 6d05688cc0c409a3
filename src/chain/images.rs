//! The container images that a script is copied into, which decide what its `sh` is and where its
//! absolute paths lead.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::files::Files;
use crate::discover::hosts::{self, Contents, HostKind};
use crate::semantic::pattern_matches;
use crate::targets::System;

/// How many folders above a script its Dockerfile is looked for.
const MOST_LEVELS: usize = 5;

pub struct Images<'f> {
    files: &'f dyn Files,
    by_folder: Mutex<FxHashMap<PathBuf, Vec<Arc<Contents>>>>,
}

impl<'f> Images<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Images { files, by_folder: Mutex::default() }
    }

    /// The system of the images that take this file, Debian if one of several is.
    pub fn system_of(&self, file: &Path, root: &Path) -> Option<System> {
        let is_entry_point = file.file_name()?.to_string_lossy().contains("entrypoint");
        let systems = self.holding(file, root).into_iter().map(|it| it.1);
        systems.min().or(is_entry_point.then_some(System::Container))
    }

    /// The files of the project that the images with this script may have at a path. Not all need exist.
    pub fn locate(&self, script: &Path, root: &Path, path: &Path) -> Vec<PathBuf> {
        self.holding(script, root).iter().flat_map(|it| it.0.layout.locate(path)).collect()
    }

    /// Each copy that takes the file by its name or its folder's. `COPY . .` takes the developers'
    /// own scripts too, and so says nothing.
    fn holding(&self, file: &Path, root: &Path) -> Vec<(Arc<Contents>, System)> {
        let mut found = Vec::new();
        for folder in
            file.ancestors().skip(1).take(MOST_LEVELS).take_while(|it| it.starts_with(root))
        {
            let inside = file.strip_prefix(folder).expect("it is one of the file's folders");
            let takes_it = |source: &str| {
                let source =
                    source.trim_start_matches("../").trim_start_matches("./").trim_matches('/');
                let is_it = |path: &Path| pattern_matches(source, &path.to_string_lossy());
                source.contains(char::is_alphanumeric)
                    && (inside.ancestors().any(is_it) || file.ends_with(source))
            };
            for image in self.built_from(folder) {
                let copies = image.copied.iter().filter(|it| takes_it(&it.0));
                found.extend(copies.map(|it| (image.clone(), it.1)));
            }
        }
        found
    }

    fn built_from(&self, folder: &Path) -> Vec<Arc<Contents>> {
        let list =
            |folder: &Path| self.files.list(folder).flatten().map(|it| it.path).collect::<Vec<_>>();
        let read = || {
            // Dockerfiles in a folder of their own are built from the folder above it.
            let is_theirs =
                |path: &&PathBuf| path.ends_with("docker") || path.ends_with("dockerfiles");
            let own = list(folder);
            let paths = own.iter().filter(is_theirs).flat_map(|it| list(it)).chain(own.clone());
            let dockerfiles = paths.filter(|it| HostKind::of(it) == Some(HostKind::Dockerfile));
            dockerfiles.sorted().map(|it| Arc::new(hosts::contents(&it, self.files))).collect()
        };
        let mut known = self.by_folder.lock().expect("no holder panics");
        known.entry(folder.to_owned()).or_insert_with(read).clone()
    }
}
