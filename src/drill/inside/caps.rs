//! Holds a run to its caps. They are measured, not left to `setrlimit`: root ignores the limit on
//! processes, the others count for each process alone, and a script may swallow the errors.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use rustix::process::{Resource, Rlimit};

use super::history::{History, Load};
use super::procfs;
use crate::drill::request::Caps;

const MIB: u64 = 1024 * 1024;
const THREADS_PER_PROCESS: usize = 16;

/// What an empty file costs the kernel.
const INODE_BYTES: u64 = 1024;

pub struct CapChecker {
    caps: Caps,
    writable: Vec<OsString>,
    disk_at_start: u64,
}

impl CapChecker {
    pub fn new(caps: Caps, writable: &[OsString], command: i32) -> Result<CapChecker> {
        // One `fallocate` could take all memory between two measurements.
        let inherited = rustix::process::getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        let largest_file = Some(inherited.min(2 * u64::from(caps.max_disk) * MIB));
        let limit = Rlimit { current: largest_file, maximum: largest_file };
        rustix::process::prlimit(rustix::process::Pid::from_raw(command), Resource::Fsize, limit)?;
        Ok(CapChecker { caps, writable: writable.to_vec(), disk_at_start: disk_used(writable) })
    }

    pub fn check(&self, history: &History, load: &Load) -> Result<()> {
        let Caps { max_processes, max_memory, max_disk, .. } = self.caps;
        ensure!(
            history.peak <= max_processes && load.threads / THREADS_PER_PROCESS <= max_processes,
            "the command ran more than {max_processes} processes at once; --max-processes allows more"
        );
        let pids = history.running().map(|id| history[id].pid);
        ensure!(
            pids.filter_map(procfs::private_memory).sum::<u64>() <= u64::from(max_memory) * MIB,
            "the command used more than {max_memory} MiB of memory; --max-memory allows more"
        );
        ensure!(
            disk_used(&self.writable) <= self.disk_at_start + u64::from(max_disk) * MIB,
            "the command wrote more than {max_disk} MiB of files; --max-disk allows more"
        );
        Ok(())
    }
}

fn disk_used(file_systems: &[OsString]) -> u64 {
    let used = |stat: rustix::fs::StatVfs| {
        (stat.f_blocks - stat.f_bfree) * stat.f_frsize + (stat.f_files - stat.f_ffree) * INODE_BYTES
    };
    file_systems.iter().filter_map(|path| rustix::fs::statvfs(path).ok()).map(used).sum()
}
