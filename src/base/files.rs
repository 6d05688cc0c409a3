//! Opening files that may be anything, and naming them in reports.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};

const SIZE_LIMIT_MIB: u64 = 16;

static WORKING_FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_dir().ok());

/// Opens a regular file and gives its size. A FIFO is refused without waiting for a writer.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let file =
        OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "not a regular file"));
    }
    Ok((file, metadata.len()))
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

/// A configuration or a baseline, without its byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open(path).and_then(|(file, size)| read_rest(file, size, &mut bytes)).map_err(plain)?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| anyhow!("not UTF-8 text; save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The system's words, without Rust's "(os error 2)".
pub fn plain(error: io::Error) -> anyhow::Error {
    let message = error.to_string();
    anyhow!(message.split(" (os error").next().unwrap_or_default().to_owned())
}

/// The absolute path with its folder resolved. The file itself may be a symlink, or missing.
pub fn locate(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(plain)?;
    let located = match (absolute.parent(), absolute.file_name()) {
        (Some(folder), Some(name)) => folder.canonicalize().map(|folder| folder.join(name)),
        _ => absolute.canonicalize(),
    };
    located.map_err(plain)
}

/// An absolute path as reports show it: relative to the working folder, with no `./`.
pub fn relative(path: &Path) -> PathBuf {
    WORKING_FOLDER.as_deref().map_or_else(|| path.to_owned(), |folder| relative_to(folder, path))
}

pub fn relative_to(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let climb = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = climb.chain(path.components().skip(shared)).collect();
    if relative.as_os_str().is_empty() { ".".into() } else { relative }
}

/// A path without its folder. Names are too short for a search to pay.
pub fn last_segment(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}
