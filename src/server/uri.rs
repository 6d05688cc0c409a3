//! Between the client's URIs and real paths.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `None` for another scheme or host, and for Neovim's `file://`, a buffer with no name.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let (scheme, rest) = uri.0.split_once(':')?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let is_local = scheme.eq_ignore_ascii_case("file") && path.starts_with('/');
    is_local.then(|| OsString::from_vec(percent_decode_str(path).collect()).into())
}

pub fn of_path(path: &Path) -> Uri {
    Uri(format!("file://{}", percent_encode(path.as_os_str().as_bytes(), RESERVED)))
}

/// Keeps the client's own spelling of the folder.
pub fn below(folder: &Uri, relative: &Path) -> Uri {
    let folder = folder.0.strip_suffix('/').unwrap_or(&folder.0);
    Uri(format!("{folder}/{}", percent_encode(relative.as_os_str().as_bytes(), RESERVED)))
}

/// Resolves the symlinks in as much of an absolute path as exists.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => real_path(folder).join(name),
        _ => path.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_local_file_gives_its_path() {
        for uri in ["file:///a%20b/%C3%a9+", "file:/a b/é%2B", "FILE://localhost/a%20b/é+"] {
            assert_eq!(to_path(&uri.into()), Some("/a b/é+".into()), "{uri}");
        }
        for uri in ["file://", "file://host/a", "untitled:/a", "/a"] {
            assert_eq!(to_path(&uri.into()), None, "{uri}");
        }
    }

    #[test]
    fn a_name_that_is_not_utf8_survives() {
        let path = PathBuf::from(OsString::from_vec(b"/a#?%/\xE9.sh".into()));
        assert_eq!(of_path(&path).0, "file:///a%23%3F%25/%E9.sh");
        assert_eq!(to_path(&of_path(&path)), Some(path));
    }
}
