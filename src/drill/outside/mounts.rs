//! The namespace's file system, as a table of mounts over an empty, writable `/`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use rustix::io::FdFlags;

use crate::base::disk::temporary;
use crate::drill::sockets::named_sockets;

const SYSTEM_FOLDERS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap \
    /nix/store /gnu/store";

#[derive(Clone)]
pub enum Mount {
    /// A file or folder of the host.
    ReadOnly(PathBuf),
    /// An empty folder that can be written to.
    Scratch,
    /// A read-only folder that holds only what is mounted in it.
    Frame,
    Link(PathBuf),
    /// An executable file with this content.
    Script(Vec<u8>),
    /// Covers a file of the host, so that it can be neither opened nor connected to.
    Hidden,
}

/// The order of paths puts each folder before what lies in it, which is the order to mount in.
#[derive(Clone)]
pub struct Mounts {
    table: BTreeMap<PathBuf, Mount>,
    pub working_folder: PathBuf,
    pub home: Option<PathBuf>,
}

/// Arguments for bubblewrap, and the files that they name by number.
#[derive(Default)]
pub struct Arguments {
    pub words: Vec<OsString>,
    pub open_files: Vec<File>,
    pub writable: Vec<OsString>,
}

impl Mounts {
    pub fn of_system(working_folder: PathBuf, home: Option<PathBuf>) -> Mounts {
        let mut mounts = Mounts { table: BTreeMap::new(), working_folder, home };
        for folder in SYSTEM_FOLDERS.split(' ').map(Path::new).filter(|folder| folder.exists()) {
            let mount = fs::read_link(folder).map_or(Mount::ReadOnly(folder.into()), Mount::Link);
            mounts.put(folder, mount);
        }
        // Root needs no capability to change the host's kernel through these.
        for settings in ["/proc/sys", "/proc/sysrq-trigger"] {
            mounts.put(settings, Mount::ReadOnly(settings.into()));
        }
        mounts
    }

    pub fn is_system_folder(path: &Path) -> bool {
        SYSTEM_FOLDERS.split(' ').any(|folder| Path::new(folder).starts_with(path))
    }

    pub fn put(&mut self, place: impl Into<PathBuf>, mount: Mount) {
        self.table.insert(place.into(), mount);
    }

    pub fn put_unless_taken(&mut self, place: PathBuf, mount: Mount) {
        self.table.entry(place).or_insert(mount);
    }

    /// Whether this path lies under a read-only mount, as the host's own files do.
    pub fn is_read_only(&self, path: &Path) -> bool {
        let nearest = path.ancestors().find_map(|above| self.table.get(above));
        nearest.is_some_and(|mount| !matches!(mount, Mount::Scratch))
    }

    pub fn is_shown(&self, path: &Path) -> bool {
        path.starts_with(&self.working_folder) || self.is_read_only(path)
    }

    /// Shows a file or folder read-only, both where it really is and by the path given.
    pub fn show(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        if !self.is_shown(&real) {
            let is_repeated = |place: &Path, mount: &Mount| {
                place.starts_with(&real) && matches!(mount, Mount::ReadOnly(_) | Mount::Link(_))
            };
            self.table.retain(|place, mount| !is_repeated(place, mount));
            self.put(&real, Mount::ReadOnly(real.clone()));
        }
        self.link_to_real_place(path);
    }

    /// Repeats the links on the way to a path, such as `/home` to `/var/home`.
    pub fn link_to_real_place(&mut self, path: &Path) {
        let mut reached = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                reached.pop();
                continue;
            }
            reached.push(component);
            if reached.is_symlink()
                && let Ok(real) = reached.canonicalize()
            {
                if !self.is_shown(&reached) {
                    self.put(&reached, Mount::Link(real.clone()));
                }
                reached = real;
            }
        }
    }

    /// Needs a mount only below a read-only one. A plain folder is better, as it can be deleted.
    pub fn make_writable(&mut self, folder: &Path) {
        if self.is_read_only(folder) && folder.is_dir() {
            self.put(folder, Mount::Scratch);
        }
    }

    /// A read-only mount does not stop `connect`, so each socket under one is covered.
    pub fn hide_open_sockets(&mut self) {
        for socket in named_sockets().values().filter_map(|path| path.canonicalize().ok()) {
            let is_socket = socket.metadata().is_ok_and(|file| file.file_type().is_socket());
            if is_socket && self.is_read_only(&socket) {
                self.put(socket, Mount::Hidden);
            }
        }
    }

    pub fn arguments(&self) -> Result<Arguments> {
        let mut arguments =
            Arguments { writable: vec!["/".into(), "/dev".into()], ..<_>::default() };
        for (place, mount) in &self.table {
            let option: Vec<OsString> = match mount {
                Mount::ReadOnly(source) => vec!["--ro-bind-try".into(), source.into()],
                Mount::Link(target) => vec!["--symlink".into(), target.into()],
                Mount::Hidden if !place.exists() => continue,
                Mount::Hidden => vec!["--ro-bind".into(), "/dev/null".into()],
                Mount::Scratch => {
                    arguments.writable.push(place.into());
                    vec!["--tmpfs".into()]
                }
                Mount::Frame => vec!["--tmpfs".into()],
                Mount::Script(content) => {
                    let file = inheritable_file(content).context("cannot write a stub")?;
                    let number = file.as_raw_fd().to_string();
                    arguments.open_files.push(file);
                    ["--perms", "0755", "--ro-bind-data", &number].map(OsString::from).into()
                }
            };
            arguments.words.extend(option);
            arguments.words.push(place.into());
        }
        for (place, _) in self.table.iter().filter(|(_, mount)| matches!(mount, Mount::Frame)) {
            arguments.words.extend(["--remount-ro".into(), place.into()]);
        }
        Ok(arguments)
    }
}

/// It has no name, so nothing is left behind if shdrift is killed.
fn inheritable_file(content: &[u8]) -> Result<File> {
    let mut file = temporary::create(|folder| tempfile::tempfile_in(folder))?;
    file.write_all(content)?;
    file.rewind()?;
    rustix::io::fcntl_setfd(&file, FdFlags::empty())?;
    Ok(file)
}
