//! Shows the programs on `PATH` and what they need to run, but not what else lies near them.

use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::environment;
use super::mounts::{Mount, Mounts};

/// What installers and version managers put beside `bin` or `shims`. The rest of such a folder is
/// left out, since it may hold tokens, as `~/.cargo` does.
const SUPPORT: &str = "lib lib64 libexec share pyvenv.cfg version versions installs plugins \
    pyenv.d rbenv.d Cellar opt";

/// Deeper sockets are found in the kernel's list, as long as they were bound by a full path.
const SOCKET_SEARCH_DEPTH: usize = 3;

const MAX_LINK_HOPS: usize = 40;

pub struct ProgramMounter<'a> {
    mounts: &'a mut Mounts,
    seen_folders: FxHashSet<PathBuf>,
}

impl ProgramMounter<'_> {
    /// `files` are further programs, such as the command and the user's shell.
    pub fn show(mounts: &mut Mounts, files: &[PathBuf]) {
        let mut programs = ProgramMounter { mounts, seen_folders: FxHashSet::default() };
        for folder in environment::search_path() {
            let folder = programs.mounts.working_folder.join(folder);
            programs.show_folder(&folder);
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let is_shown = programs.mounts.is_shown(&folder);
            for entry in entries {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                if is_link || !is_shown {
                    programs.show_program(&entry.path());
                }
            }
        }
        for file in files {
            programs.show_program(file);
        }
    }

    /// Follows links hop by hop, since each may lie in yet another folder.
    fn show_program(&mut self, program: &Path) {
        if !program.metadata().is_ok_and(|file| file.is_file() && is_executable(&file)) {
            return;
        }
        let mut hop = program.to_owned();
        for _ in 0..MAX_LINK_HOPS {
            let Some(folder) = hop.parent().map(Path::to_owned) else { return };
            self.show_folder(&folder);
            match fs::read_link(&hop) {
                Ok(target) => hop = folder.join(target),
                Err(_) => break,
            }
        }
        self.mounts.show(program);
        if hop.ends_with("rustup") {
            let usual = self.mounts.home.as_ref().map(|home| home.join(".rustup"));
            if let Some(toolchains) = environment::folder("RUSTUP_HOME").or(usual) {
                self.mounts.show(&toolchains);
            }
        }
    }

    fn show_folder(&mut self, folder: &Path) {
        if !self.seen_folders.insert(folder.to_owned()) {
            return;
        }
        let Ok(real) = folder.canonicalize() else { return };
        self.mounts.link_to_real_place(folder);
        if self.mounts.is_shown(&real) || self.holds_more_than_programs(&real) {
            return;
        }
        self.mounts.show(&real);
        hide_channels(self.mounts, &real);
        self.hide_private_files(&real);
        if ["bin", "sbin", "shims"].iter().any(|name| real.ends_with(name))
            && let Some(prefix) = real.parent()
        {
            // `~/.local/share` is where keyrings and histories live.
            let is_personal = prefix.ends_with(".local") || self.holds_more_than_programs(prefix);
            for name in SUPPORT.split(' ').filter(|name| !is_personal || name.starts_with("lib")) {
                self.mounts.show(&prefix.join(name));
            }
        }
    }

    /// Of such a folder, only the programs themselves are shown.
    fn holds_more_than_programs(&self, folder: &Path) -> bool {
        let crowded = ["/tmp", "/var/tmp", "/run", "/dev/shm", "/proc"].map(PathBuf::from);
        (crowded.into_iter().chain(environment::scratch_folders()).chain(self.mounts.home.clone()))
            .any(|crowded| crowded.starts_with(folder))
    }

    /// Dot files, and data that its owner keeps from those who may read the folder.
    fn hide_private_files(&mut self, folder: &Path) {
        let is_public = |file: &Metadata| file.permissions().mode() & 0o044 != 0;
        let is_public_folder = folder.metadata().is_ok_and(|folder| is_public(&folder));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(file) = entry.metadata() else { continue };
            let is_dotted = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_private = is_dotted || (is_public_folder && !is_public(&file));
            if is_private && file.is_dir() {
                self.mounts.put(entry.path(), Mount::Scratch);
            } else if is_private && file.is_file() && !is_executable(&file) {
                self.mounts.put(entry.path(), Mount::Hidden);
            }
        }
    }
}

/// Sockets and named pipes lead to host processes even through a read-only mount.
pub fn hide_channels(mounts: &mut Mounts, folder: &Path) {
    for entry in WalkDir::new(folder).max_depth(SOCKET_SEARCH_DEPTH).into_iter().flatten() {
        if entry.file_type().is_socket() || entry.file_type().is_fifo() {
            mounts.put(entry.path(), Mount::Hidden);
        }
    }
}

fn is_executable(file: &Metadata) -> bool {
    file.permissions().mode() & 0o111 != 0
}
