//! Puts each stand-in wherever the command might look for the real program.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::environment;
use super::mounts::{Mount, Mounts};
use super::working_copy::WorkingCopy;
use crate::drill::protocol::STAND_IN;
use crate::drill::stub::Stub;

/// Comes first on `PATH`.
pub const STUB_FOLDER: &str = "/.shdrift/bin";

/// A login shell may reset `PATH`, but each system's default has this folder, ahead of `/usr/bin`.
const LOGIN_FOLDER: &str = "/usr/local/bin";

const DEFAULT_FOLDERS: [&str; 3] = ["/usr/local/sbin", "/usr/sbin", "/usr/bin"];

/// Replacing a link takes a mount for each of its neighbours, too slow for `/usr/bin`.
const MAX_NEIGHBOURS: usize = 300;

/// Gives the places that lie among the copied files.
pub fn place(stubs: &[Stub], mounts: &mut Mounts, copy: &mut WorkingCopy) -> Result<Vec<OsString>> {
    let mut copied = Vec::new();
    for stub in stubs {
        let script = content(stub)?;
        for place in places_of(&stub.program, mounts)? {
            if !mounts.is_read_only(&place) {
                copy.add_file(&place, &script, 0o755)?;
                copied.push(place.into());
                continue;
            }
            if place.is_symlink() || !place.exists() {
                rebuild_folder_of(&place, mounts)?;
            }
            mounts.put(place, Mount::Script(script.clone()));
        }
    }
    Ok(copied)
}

fn content(Stub { program, file }: &Stub) -> Result<Vec<u8>> {
    let Some(file) = file else {
        let name = shlex::try_quote(program)?;
        return Ok(format!("#!/bin/sh\nexec {STAND_IN} {name} \"$@\"\n").into());
    };
    let option = format!("--stub {program}={}", file.display());
    ensure!(file.metadata().context(option.clone())?.is_file(), "{option}: not a regular file");
    let content = fs::read(file).context(option)?;
    // Only a shell would run a script that has no `#!`.
    let is_program = content.starts_with(b"#!") || content.starts_with(b"\x7fELF");
    Ok(if is_program { content } else { [b"#!/bin/sh\n", &content[..]].concat() })
}

fn places_of(stub: &str, mounts: &Mounts) -> Result<Vec<PathBuf>> {
    let name = Path::new(stub).file_name().filter(|_| !stub.ends_with('/'));
    let name = name.with_context(|| format!("--stub `{stub}` is not the name of a program"))?;
    ensure!(name != "sh", "--stub cannot replace `sh`, which starts the stand-ins");
    let located = |path: &Path| in_real_folder(&mounts.working_folder.join(path));
    if stub.contains('/') {
        let place = located(Path::new(stub));
        ensure!(!place.is_dir(), "--stub `{stub}` is a folder, not a program");
        return Ok(vec![place]);
    }
    let folders = environment::search_path().into_iter().chain(DEFAULT_FOLDERS.map(PathBuf::from));
    let mut places: Vec<PathBuf> = folders.map(|folder| located(&folder.join(name))).collect();
    places.retain(|place| place.is_file() && !is_link_in_large_folder(place));
    places.extend([STUB_FOLDER, LOGIN_FOLDER].map(|folder| located(&Path::new(folder).join(name))));
    Ok(places.into_iter().sorted().dedup().collect())
}

fn is_link_in_large_folder(place: &Path) -> bool {
    let neighbours = || place.parent().and_then(|folder| fs::read_dir(folder).ok());
    place.is_symlink() && neighbours().is_none_or(|all| all.count() > MAX_NEIGHBOURS)
}

/// Resolves links in the folders on the way, as far as those exist, but not the file itself.
fn in_real_folder(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        resolved = resolved.canonicalize().unwrap_or(resolved);
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// A read-only folder takes no new entry, and a mount on a link would land on the link's target,
/// which other names may share. So the folder becomes an empty one with a mount for each entry.
fn rebuild_folder_of(place: &Path, mounts: &mut Mounts) -> Result<()> {
    let folder = place.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("/"));
    if mounts.is_read_only(folder) {
        mounts.put(folder, Mount::Frame);
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let mount = fs::read_link(&path).map_or(Mount::ReadOnly(path.clone()), Mount::Link);
            mounts.put_unless_taken(path, mount);
        }
    }
    Ok(())
}
