//! A warden's scratch folder: the script, and the three folders that it may write to.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::limits::{self, RunLimit};
use crate::base::disk::search_path::is_on_system_path;
use crate::base::disk::temporary;
use crate::targets::Target;

/// The script as seen from the working folder. Error messages show this name.
pub const SCRIPT: &str = "../probe.sh";
/// What stands in a run's output for the scratch folder's random path.
pub const SHOWN_ROOT: &str = "/scratch";
/// In the scratch folder: for each target, a folder of links to its programs.
pub const TOOLCHAINS: &str = "targets";

#[derive(Clone, Serialize, Deserialize)]
pub struct Folders {
    pub root: PathBuf,
    pub work: PathBuf,
    pub home: PathBuf,
    pub temporary: PathBuf,
}

impl Folders {
    pub fn writable(&self) -> [&Path; 3] {
        [&self.work, &self.home, &self.temporary]
    }

    pub fn toolchain(&self, target: Target) -> PathBuf {
        self.root.join(TOOLCHAINS).join(target.name())
    }

    /// Measures the folders while a probe is changing them. `deleted_files` are further sizes.
    pub fn exceeded(&self, deleted_files: &[u64]) -> Option<RunLimit> {
        let mut usage = DiskUsage::default();
        deleted_files.iter().for_each(|&bytes| usage.add(bytes));
        let mut folders = self.writable().map(Path::to_owned).to_vec();
        while let Some(folder) = folders.pop() {
            let entries = match fs::read_dir(folder) {
                Ok(entries) => entries,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(_) => return Some(RunLimit::UnreadableFolder),
            };
            for entry in entries.flatten() {
                let Ok(metadata) = entry.metadata() else { continue };
                usage.add(metadata.len());
                if usage.exceeded.is_some() {
                    return usage.exceeded;
                }
                folders.extend(metadata.is_dir().then(|| entry.path()));
            }
        }
        usage.exceeded
    }
}

/// Removes the folders when it is dropped.
pub struct Scratch {
    pub folders: Folders,
    script: File,
    script_text: Vec<u8>,
    _folder: TempDir,
}

impl Scratch {
    pub fn create() -> anyhow::Result<Scratch> {
        temporary::create(Scratch::create_in)
    }

    fn create_in(parent: &Path) -> io::Result<Scratch> {
        // With a space or `*` in our path, an unquoted `$PWD` alone would set bash and zsh apart.
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte);
        if !parent.as_os_str().as_encoded_bytes().iter().all(is_plain) {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let folder = tempfile::Builder::new()
            .prefix("shdrift-")
            .permissions(private())
            .tempdir_in(parent)?;
        let root = folder.path().to_owned();
        let [work, home, temporary] = ["work", "home", "tmp"].map(|name| root.join(name));
        let folders = Folders { root, work, home, temporary };
        for folder in folders.writable() {
            DirBuilder::new().mode(0o700).create(folder)?;
        }
        fs::create_dir(folders.root.join(TOOLCHAINS))?;
        let script = File::create(folders.work.join(SCRIPT))?;
        Ok(Scratch { folders, script, script_text: Vec::new(), _folder: folder })
    }

    /// Makes a folder for `PATH` with links to the programs and with the scripts, each given by its
    /// name and text, if there are any.
    pub fn provide<'a>(
        &self,
        programs: impl Iterator<Item = &'a Path>,
        scripts: &[(&str, &str)],
    ) -> io::Result<Option<PathBuf>> {
        let folder = self.folders.root.join("bin");
        for program in programs {
            fs::create_dir_all(&folder)?;
            symlink(program, folder.join(program.file_name().unwrap_or_default()))?;
        }
        for (name, text) in scripts {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(name), text)?;
            fs::set_permissions(folder.join(name), private())?;
        }
        Ok(folder.exists().then_some(folder))
    }

    /// Makes the one folder on a target's `PATH`. A script takes the place of the system's program.
    pub fn link_toolchain(
        &self,
        target: Target,
        programs: &BTreeMap<String, PathBuf>,
        scripts: &[(&str, &str)],
    ) -> io::Result<()> {
        let folder = self.folders.toolchain(target);
        fs::create_dir(&folder)?;
        programs.iter().try_for_each(|(name, program)| {
            let is_replaced = is_on_system_path(program) && scripts.iter().any(|it| it.0 == name);
            let replacement = is_replaced.then(|| self.folders.root.join("bin").join(name));
            symlink(replacement.as_ref().unwrap_or(program), folder.join(name))
        })
    }

    /// Overwrites in place: ext4 flushes a file to disk that was emptied and written again.
    pub fn put_script(&mut self, text: Vec<u8>) -> io::Result<()> {
        if text != self.script_text {
            self.script.write_all_at(&text, 0)?;
            self.script.set_len(text.len() as u64)?;
            self.script_text = text;
        }
        Ok(())
    }

    pub fn without_random_path(&self, output: &[u8]) -> Vec<u8> {
        output.replace(self.folders.root.as_os_str().as_encoded_bytes(), SHOWN_ROOT)
    }

    /// Empties the folders, and returns the limit that their contents were over. Each subfolder
    /// is unlocked and moved to the top first, so that neither modes nor depth can prevent it.
    pub fn wipe(&self) -> io::Result<Option<RunLimit>> {
        let mut usage = DiskUsage::default();
        let mut folders = self.folders.writable().map(Path::to_owned).to_vec();
        while let Some(folder) = folders.pop() {
            fs::set_permissions(&folder, private())?;
            for entry in fs::read_dir(&folder)? {
                let entry = entry?;
                let metadata = entry.metadata()?;
                usage.add(metadata.len());
                if metadata.is_dir() {
                    let moved = self.folders.root.join(usage.files.to_string());
                    fs::set_permissions(entry.path(), private())?;
                    fs::rename(entry.path(), &moved)?;
                    folders.push(moved);
                } else {
                    fs::remove_file(entry.path())?;
                }
            }
            if !self.folders.writable().contains(&folder.as_path()) {
                fs::remove_dir(folder)?;
            }
        }
        Ok(usage.exceeded)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.wipe();
    }
}

fn private() -> Permissions {
    Permissions::from_mode(0o700)
}

#[derive(Default)]
struct DiskUsage {
    files: usize,
    bytes: u64,
    exceeded: Option<RunLimit>,
}

impl DiskUsage {
    fn add(&mut self, bytes: u64) {
        self.files += 1;
        self.bytes += bytes;
        if bytes >= limits::FILE_BYTES {
            self.exceeded = Some(RunLimit::FileSize);
        } else if self.files > limits::FILES || self.bytes > limits::DISK_BYTES {
            self.exceeded = Some(RunLimit::Disk);
        }
    }
}
