//! Lists the files that a run has left, so that runs can be compared by them too.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::limits;
use super::scratch::Scratch;

/// Of a longer file only the start is kept, with a hash of the whole.
const KEPT_BYTES: usize = 512;

/// By path: a file's text, or in brackets what else it is.
pub type LeftFiles = BTreeMap<String, String>;

/// Without the temporary folder, where names are random. No process of the run may be left.
pub fn list(scratch: &Scratch) -> LeftFiles {
    let mut files = LeftFiles::new();
    let mut folders = vec![
        (scratch.folders.work.clone(), PathBuf::new()),
        (scratch.folders.home.clone(), "~".into()),
    ];
    while let Some((folder, shown)) = folders.pop().filter(|_| files.len() <= limits::FILES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, shown) = (entry.path(), shown.join(entry.file_name()));
            let Ok(metadata) = entry.metadata() else { continue };
            let description = describe(&path, &metadata, scratch);
            files.insert(shown.to_string_lossy().into_owned(), description);
            folders.extend(metadata.is_dir().then_some((path, shown)));
        }
    }
    files
}

/// `metadata` is that of a link itself, so nothing outside is ever opened.
fn describe(path: &Path, metadata: &fs::Metadata, scratch: &Scratch) -> String {
    if metadata.is_dir() {
        return "(folder)".to_owned();
    }
    if let Ok(end) = fs::read_link(path) {
        let end = scratch.without_random_path(end.as_os_str().as_encoded_bytes());
        return format!("(link to {})", String::from_utf8_lossy(&end));
    }
    let can_read = metadata.is_file() && metadata.len() < limits::FILE_BYTES;
    let Some(bytes) = can_read.then(|| fs::read(path).ok()).flatten() else {
        return "(cannot be read)".to_owned();
    };
    let bytes = scratch.without_random_path(&bytes);
    let mode = if metadata.permissions().mode() & 0o100 == 0 { "" } else { "(executable) " };
    if let (Ok(text), ..=KEPT_BYTES) = (str::from_utf8(&bytes), bytes.len()) {
        return format!("{mode}{text}");
    }
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(KEPT_BYTES)]);
    format!("{mode}({} bytes, hash {:016x}) {start}", bytes.len(), hasher.finish())
}
