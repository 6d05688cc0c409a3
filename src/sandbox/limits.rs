//! The caps on one run.

use std::fmt;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

const MIB: u64 = 1 << 20;

pub const TIME: Duration = Duration::from_secs(3);
/// How long jobs may go on printing after their shell has exited, as in `cmd > >(tee log)`.
pub const GRACE: Duration = Duration::from_millis(250);
/// How often memory and disk are measured. Most runs end before the first time.
pub const MEASURING_INTERVAL: Duration = Duration::from_millis(25);
pub const OUTPUT_BYTES: usize = MIB as usize;
pub const MEMORY_BYTES: u64 = 256 * MIB;
pub const PROCESSES: u64 = 128;
pub const FILE_BYTES: u64 = 8 * MIB;
pub const DISK_BYTES: u64 = 32 * MIB;
pub const FILES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunLimit {
    Time,
    Output,
    Memory,
    Processes,
    FileSize,
    Disk,
    /// It cannot be measured, so it may be over the limit.
    UnreadableFolder,
}

/// Continues a sentence that starts with the shell's name.
impl fmt::Display for RunLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RunLimit::Time => write!(f, "timed out after {} seconds", TIME.as_secs()),
            RunLimit::Output => write!(f, "printed more than {} MiB", OUTPUT_BYTES as u64 / MIB),
            RunLimit::Memory => write!(f, "needed more than {} MiB of memory", MEMORY_BYTES / MIB),
            RunLimit::Processes => write!(f, "started too many processes"),
            RunLimit::FileSize => write!(f, "needed a file of {} MiB or more", FILE_BYTES / MIB),
            RunLimit::UnreadableFolder => write!(f, "made a folder whose size cannot be measured"),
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

/// A refused allocation shows only in these messages of bash, zsh, dash and GNU tools.
pub fn ran_out_of_memory(stderr: &[u8]) -> bool {
    let complaints = [
        "alloc: cannot allocate",
        "failed to allocate memory",
        "fatal error: out of",
        ": Out of space",
        ": memory exhausted",
    ];
    complaints.iter().any(|words| memchr::memmem::find(stderr, words.as_bytes()).is_some())
}
