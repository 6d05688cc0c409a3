//! Reads the namespace's `/proc`. A process may end at any moment, so absence is no error.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::command_line::CommandLine;

pub struct Stat {
    /// The short name that `pkill` matches.
    pub name: String,
    pub parent: i32,
    pub group: i32,
    pub threads: usize,
    /// Running, or waiting for a processor, a disk or the tracer.
    pub is_busy: bool,
    pub is_zombie: bool,
    pub ignores_interrupt: bool,
    /// Tells apart two processes that got the same number.
    pub start_ticks: u64,
}

pub fn numbered_entries(folder: impl AsRef<Path>) -> io::Result<Vec<i32>> {
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.parse().ok();
    Ok(fs::read_dir(folder)?.flatten().filter_map(number).collect())
}

pub fn stat(pid: i32) -> Option<Stat> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The name may hold blanks and brackets of its own.
    let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    let threads = fields.get(17)?.parse().ok()?;
    Some(Stat {
        name: name.to_owned(),
        parent: fields[1].parse().ok()?,
        group: fields[2].parse().ok()?,
        threads,
        is_busy: matches!(fields[0], "R" | "D" | "t"),
        // A process whose first thread has ended shows as a zombie while the others run on.
        is_zombie: matches!(fields[0], "Z" | "X") && threads <= 1,
        ignores_interrupt: fields.get(30)?.parse::<u64>().ok()? & (1 << (libc::SIGINT - 1)) != 0,
        start_ticks: fields.get(19)?.parse().ok()?,
    })
}

/// `None` also in the moments when a process is exiting or between two programs.
pub fn command_line(pid: i32) -> Option<CommandLine> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let text = bytes.to_str_lossy();
    let text = text.trim_end_matches('\0');
    (!text.is_empty()).then(|| CommandLine::new(text.split('\0').map(str::to_owned).collect()))
}

pub fn is_further_thread(pid: i32) -> bool {
    let group = || {
        let status = fs::read(format!("/proc/{pid}/status")).ok()?;
        let field = status.lines().find_map(|line| line.strip_prefix(b"Tgid:"))?;
        field.to_str().ok()?.trim().parse::<i32>().ok()
    };
    group().is_some_and(|group| group != pid)
}

/// Resident memory without mapped files, which many processes share.
pub fn private_memory(pid: i32) -> Option<u64> {
    let statm = fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
    let mut pages = statm.split(' ').skip(1).map(|field| field.parse::<u64>().ok());
    let (resident, shared) = (pages.next()??, pages.next()??);
    Some(resident.saturating_sub(shared) * rustix::param::page_size() as u64)
}

pub fn standard_input(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/fd/0")).ok()
}

/// What a process has open, as `/some/path` or `socket:[INODE]`.
pub fn open_files(pid: i32) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok()).collect()
}
