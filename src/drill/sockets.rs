//! The named Unix sockets of this network namespace.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

/// A row of `/proc/net/unix` ends in the inode and the path. Abstract names begin with `@`.
static ROW: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^\S+:(?: \S+){5} +(\d+) ([^@\n].*)$").expect("the pattern is valid")
});

/// Each socket's path as it was given to `bind`, by what a link in `/proc/PID/fd` shows for it.
pub fn named_sockets() -> FxHashMap<PathBuf, PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let socket = |row: regex::bytes::Captures| {
        let link = format!("socket:[{}]", String::from_utf8_lossy(&row[1]));
        (link.into(), OsStr::from_bytes(&row[2]).into())
    };
    ROW.captures_iter(&table).map(socket).collect()
}
