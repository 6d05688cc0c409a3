//! The one interface through which analysis reads files, and how reports name them.

#[cfg(test)]
mod memory;
mod overlay;
mod submodules;

use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serializer;

#[cfg(test)]
pub use self::memory::Memory;
pub use self::overlay::Overlay;
use super::source::Source;

/// With six random letters or digits, the name of a fixed file before it takes its place.
pub const DRAFT_PREFIX: &str = ".shdrift-";

const SIZE_LIMIT_MIB: u64 = 16;

/// A tree of files, read only. A relative path starts at the working folder.
pub trait Files: Send + Sync {
    /// A real path. `None` when the folder has been deleted.
    fn working_folder(&self) -> Option<&Path>;
    /// Opens a regular file and gives its size. A FIFO is refused without waiting for a writer.
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)>;
    /// Absolute, with symlinks resolved.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;
    /// Follows symlinks.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;
    /// Fails when nothing is there.
    fn is_symlink(&self, path: &Path) -> io::Result<bool>;
    /// In no order. A folder that cannot be opened gives one error.
    fn list(&self, folder: &Path) -> Box<dyn Iterator<Item = io::Result<Entry>>>;
    /// Whether the folder is the root of a git work tree.
    fn is_work_tree(&self, folder: &Path) -> bool;
    /// Everything that is tracked, or untracked and not ignored. A tracked file may be gone.
    fn git_entries(&self, root: &Path) -> Result<Vec<Entry>>;
    /// Whether git ignores the folder, or all that is in it.
    fn git_ignores(&self, root: &Path, folder: &Path) -> Result<bool>;
}

pub struct Metadata {
    pub is_file: bool,
    pub is_folder: bool,
    pub is_executable: bool,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// Also a FIFO, a socket or a device.
    File,
    Symlink,
    Folder,
    Submodule,
    /// An untracked folder with a `.git` of its own, which git does not enter.
    Repository,
    /// A folder that git could not open, which it only warns about.
    Unreadable,
}

impl dyn Files + '_ {
    pub fn is_file(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|it| it.is_file)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|it| it.is_folder)
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let (file, size) = self.open(path).map_err(plain)?;
        read_rest(file, size, &mut bytes).map_err(plain)?;
        Ok(bytes)
    }

    /// A configuration or a baseline, without its byte order mark.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        let text = String::from_utf8(self.read(path)?).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| anyhow!("not UTF-8 text; save it as UTF-8"))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// The name and the text of a project's README.
    pub fn readme(&self, root: &Path) -> Option<(&'static str, Vec<u8>)> {
        let names = ["README.md", "README", "README.rst", "readme.md"];
        names.into_iter().find_map(|it| Some((it, self.read(&root.join(it)).ok()?)))
    }

    /// The source of a file that was found at the absolute `path`.
    pub fn source(&self, path: &Path, real_path: &Path, bytes: Vec<u8>) -> Source {
        let mut source = Source::new(self.relative(path), real_path.to_owned(), bytes);
        source.work_tree = real_path.parent().and_then(|it| self.work_tree_of(it)).map(Into::into);
        let outermost =
            source.work_tree.as_deref().and_then(|it| self.with_superprojects(it).last());
        source.project_root = outermost.map(Into::into);
        source
    }

    pub fn work_tree_of<'p>(&self, real_folder: &'p Path) -> Option<&'p Path> {
        real_folder.ancestors().find(|folder| self.is_work_tree(folder))
    }

    /// Resolves no symlink. Without a working folder, a relative path stays as it is.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.working_folder().unwrap_or("".as_ref()).join(path).components().collect()
    }

    /// The absolute path with its folder resolved. The file itself may be a symlink, or missing.
    pub fn locate(&self, path: &Path) -> Result<PathBuf> {
        let absolute = self.absolute(path);
        let located = match (absolute.parent(), absolute.file_name()) {
            (Some(folder), Some(name)) => self.real_path(folder).map(|folder| folder.join(name)),
            _ => self.real_path(&absolute),
        };
        located.map_err(plain)
    }

    /// An absolute path as reports show it: relative to the working folder, with no `./`.
    pub fn relative(&self, path: &Path) -> PathBuf {
        self.working_folder().map_or_else(|| path.to_owned(), |folder| relative_to(folder, path))
    }
}

/// Appends the rest of `input`, of which `size` bytes in all are expected, up to the size limit.
pub fn read_rest(input: impl Read, size: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let limit = SIZE_LIMIT_MIB << 20;
    if size <= limit {
        bytes.reserve_exact((size as usize).saturating_sub(bytes.len()));
        // Looking for the end would be one more system call. A pipe has no size.
        let most = if size == 0 { limit + 1 } else { size.saturating_sub(bytes.len() as u64) };
        input.take(most).read_to_end(bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        let cause = format!("larger than the size limit of {SIZE_LIMIT_MIB} MiB");
        return Err(io::Error::new(ErrorKind::FileTooLarge, cause));
    }
    Ok(())
}

/// The system's words, without Rust's "(os error 2)".
pub fn plain(error: io::Error) -> anyhow::Error {
    let message = error.to_string();
    anyhow!(message.split(" (os error").next().unwrap_or_default().to_owned())
}

/// For serde, which would refuse a path that is not UTF-8.
pub fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

pub fn relative_to(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let climb = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = climb.chain(path.components().skip(shared)).collect();
    if relative.as_os_str().is_empty() { ".".into() } else { relative }
}

/// A path without its folder. A plain scan beats `memrchr` on text this short.
pub fn last_segment(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}
