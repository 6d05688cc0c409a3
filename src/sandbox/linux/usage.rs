//! Measures the processes of a run through `/proc`. Any may end meanwhile, so absence is no error.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::super::limits::{self, RunLimit, Usage};
use super::processes::{self, Stat};

/// The kernel does not tell the size of a deleted file that is only mapped, so it counts as large.
const SIZE_OF_MAPPED_FILE: u64 = limits::FILE_BYTES - 1;

/// Until its exec is through, a shell is as unreadable as the warden that started it.
const CPU_OF_EXEC: Duration = Duration::from_millis(100);

pub fn usage(scratch_root: &Path) -> Result<Usage, RunLimit> {
    if processes::are_too_many() {
        return Err(RunLimit::Processes);
    }
    let (mut usage, mut memory) = (Usage::default(), 0);
    let mut sizes_by_inode = FxHashMap::default();
    for process in processes::members().map(processes::folder) {
        usage.cpu += Stat::read(&process).map_or(Duration::ZERO, |stat| stat.cpu);
        // The first thread may have ended, and each can have descriptors of its own.
        let mut own_memory = 0;
        for thread in processes::threads(&process) {
            let Some(stat) = Stat::read(&thread) else { continue };
            usage.is_busy |= stat.is_busy();
            own_memory = own_memory.max(resident_bytes(&thread));
            let added = add_deleted_files(&thread, scratch_root, &mut sizes_by_inode);
            // So it is with a program whose file may be executed, but not read.
            let is_hidden = added.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
            if is_hidden && (stat.state == 'S' || stat.cpu > CPU_OF_EXEC) {
                return Err(RunLimit::UnreadableProcess);
            }
        }
        memory += own_memory;
        if memory > limits::MEMORY_BYTES {
            return Err(RunLimit::Memory);
        }
    }
    Ok(Usage { deleted_files: sizes_by_inode.into_values().collect(), ..usage })
}

fn resident_bytes(thread: &Path) -> u64 {
    let status = fs::read(thread.join("status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let kib = |field: &str| {
        let rest = status.lines().find_map(|line| line.strip_prefix(field))?;
        rest.split_whitespace().next()?.parse::<u64>().ok()
    };
    // gVisor has only the total, which includes the program's files.
    let own = kib("RssAnon:").or_else(|| kib("VmRSS:"));
    1024 * (own.unwrap_or(0) + kib("RssShmem:").unwrap_or(0))
}

/// A deleted file fills the disk for as long as it is open or mapped.
fn add_deleted_files(
    thread: &Path,
    scratch_root: &Path,
    sizes_by_inode: &mut FxHashMap<u64, u64>,
) -> io::Result<()> {
    let root = scratch_root.as_os_str().as_encoded_bytes();
    for mapping in fs::read(thread.join("maps"))?.lines() {
        if mapping.ends_with(b" (deleted)") && mapping.contains_str(root) {
            let inode = mapping.fields().nth(4).and_then(|it| it.to_str().ok()?.parse().ok());
            sizes_by_inode.entry(inode.unwrap_or(0)).or_insert(SIZE_OF_MAPPED_FILE);
        }
    }
    // Without memory, a thread that is ending has a folder that only root may read.
    let descriptors = fs::read_dir(thread.join("fd")).into_iter().flatten().flatten();
    for file in descriptors.filter_map(|descriptor| fs::metadata(descriptor.path()).ok()) {
        if file.is_file() && file.nlink() == 0 {
            sizes_by_inode.insert(file.ino(), file.len());
        }
    }
    Ok(())
}
