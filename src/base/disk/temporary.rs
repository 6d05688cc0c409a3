//! Where temporary files go: to `TMPDIR`, or to `/tmp` when that is empty, missing or unwritable.

use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Result, bail};

/// Calls `create` with the real path of each temporary folder, until it succeeds. The error names
/// every folder that was tried.
pub fn create<T>(create: impl Fn(&Path) -> io::Result<T>) -> Result<T> {
    let mut failures = Vec::new();
    for folder in folders() {
        match folder.canonicalize().and_then(|real| create(&real)) {
            Ok(created) => return Ok(created),
            // tempfile adds the random name that it tried, which would differ from run to run.
            Err(error) => failures.push(format!("{} ({})", folder.display(), error.kind())),
        }
    }
    bail!("cannot write to {}; set TMPDIR to a writable folder", failures.join(" or "))
}

pub(super) fn is_temporary_folder(real_path: &Path) -> bool {
    folders().first().is_some_and(|folder| folder.canonicalize().is_ok_and(|it| it == real_path))
}

fn folders() -> Vec<PathBuf> {
    let mut folders = vec![env::temp_dir(), PathBuf::from("/tmp")];
    folders.retain(|folder| !folder.as_os_str().is_empty());
    folders.dedup();
    folders
}
