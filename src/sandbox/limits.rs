//! The caps on one run.

use std::time::Duration;
use std::{fmt, io};

use anyhow::anyhow;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

const MIB: u64 = 1 << 20;

/// Like `GRACE`, this is the run's own time, as `clock` counts it.
pub const TIME: Duration = Duration::from_secs(3);
/// Ends a run that gets hardly any processor.
pub const WALL_TIME: Duration = Duration::from_secs(60);
/// How long jobs may go on printing after their shell has exited, as in `cmd > >(tee log)`.
pub const GRACE: Duration = Duration::from_millis(250);
/// How often a run is measured. Most runs end before the first time.
pub const MEASURING_INTERVAL: Duration = Duration::from_millis(25);
pub const OUTPUT_BYTES: usize = MIB as usize;
pub const MEMORY_BYTES: u64 = 256 * MIB;
pub const PROCESSES: u64 = 128;
pub const FILE_BYTES: u64 = 8 * MIB;
pub const DISK_BYTES: u64 = 32 * MIB;
pub const FILES: usize = 4096;

pub const ALLOW_MORE_PROCESSES: &str = "allow more processes with `ulimit -u`";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunLimit {
    Time,
    WallTime,
    Output,
    Memory,
    Processes,
    FileSize,
    Disk,
    /// It cannot be measured, so it may be over the limit.
    UnreadableFolder,
    /// The same for the deleted files that it holds.
    UnreadableProcess,
    /// bash 3.2 ignores `TMPDIR`. Of the folders that it tries, only the working one can be ours.
    HereDocument,
    /// A signal came while a `kill` waited for the warden, which a real one never does.
    InterruptedKill,
}

/// What the processes of a run use at one moment.
#[derive(Default)]
pub struct Usage {
    pub cpu: Duration,
    /// One of them computes, or waits for a processor or a disk.
    pub is_busy: bool,
    /// The sizes of those that are still held, and so still fill the disk.
    pub deleted_files: Vec<u64>,
}

/// Continues a sentence that starts with the shell's name.
impl fmt::Display for RunLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RunLimit::Time => write!(f, "timed out after {} seconds", TIME.as_secs()),
            RunLimit::WallTime => {
                write!(f, "timed out after {} seconds on a busy machine", WALL_TIME.as_secs())
            }
            RunLimit::Output => write!(f, "printed more than {} MiB", OUTPUT_BYTES as u64 / MIB),
            RunLimit::Memory => write!(f, "needed more than {} MiB of memory", MEMORY_BYTES / MIB),
            RunLimit::Processes => write!(f, "started too many processes"),
            RunLimit::FileSize => write!(f, "needed a file of {} MiB or more", FILE_BYTES / MIB),
            RunLimit::UnreadableFolder => write!(f, "made a folder whose size cannot be measured"),
            RunLimit::UnreadableProcess => write!(f, "ran a program that cannot be measured"),
            RunLimit::HereDocument => {
                write!(f, "needed to write outside the sandbox for a here-document")
            }
            RunLimit::InterruptedKill => write!(f, "had a `kill` interrupted by the sandbox"),
            RunLimit::Disk => {
                write!(f, "wrote more than {} MiB or {FILES} files", DISK_BYTES / MIB)
            }
        }
    }
}

/// Sets the caps that the kernel enforces, on this process and all that it starts.
pub fn impose() -> rustix::io::Result<()> {
    lower(Resource::Fsize, FILE_BYTES)?;
    lower(Resource::Nofile, 256)?;
    // With 0, Linux would still hand the dump to a crash reporter. With 1 it does not.
    lower(Resource::Core, 1)
}

pub fn lower(resource: Resource, cap: u64) -> rustix::io::Result<()> {
    let cap = getrlimit(resource).maximum.map_or(cap, |maximum| maximum.min(cap));
    setrlimit(resource, Rlimit { current: Some(cap), maximum: Some(cap) })
}

/// Some limits show only in these messages of bash, zsh, dash and GNU tools.
const COMPLAINTS: [(&str, RunLimit); 12] = [
    ("alloc: cannot allocate", RunLimit::Memory),
    ("failed to allocate memory", RunLimit::Memory),
    ("fatal error: out of", RunLimit::Memory),
    (": Out of space", RunLimit::Memory),
    (": memory exhausted", RunLimit::Memory),
    (": fork: retry: ", RunLimit::Processes),
    (": fork: Resource temporarily unavailable", RunLimit::Processes),
    (": fork failed: resource temporarily unavailable", RunLimit::Processes),
    (": Cannot fork", RunLimit::Processes),
    (": kill: Interrupted system call", RunLimit::InterruptedKill),
    (" failed: interrupt", RunLimit::InterruptedKill),
    // Later versions, which heed `TMPDIR`, write "here-document".
    (": cannot create temp file for here document", RunLimit::HereDocument),
];

pub fn complained_of(stderr: &[u8]) -> Option<RunLimit> {
    let is_said = |words: &str| memchr::memmem::find(stderr, words.as_bytes()).is_some();
    COMPLAINTS.into_iter().find_map(|(words, limit)| is_said(words).then_some(limit))
}

/// The failure to start a process or thread, with the remedy if the user's own limit is the cause.
pub fn cannot_start(what: &str, error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::WouldBlock => {
            anyhow!("cannot start {what}: {error}; {ALLOW_MORE_PROCESSES}")
        }
        _ => anyhow!("cannot start {what}: {error}"),
    }
}
