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

/// Each socket's path as it was given to `bind`, by its inode. The procfs crate would cut a path
/// at a space, and give up on the whole table at one that is not UTF-8.
pub fn named_sockets() -> FxHashMap<u64, PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let socket = |row: regex::bytes::Captures| {
        Some((str::from_utf8(&row[1]).ok()?.parse().ok()?, OsStr::from_bytes(&row[2]).into()))
    };
    ROW.captures_iter(&table).filter_map(socket).collect()
}
