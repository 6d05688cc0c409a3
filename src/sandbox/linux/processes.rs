//! The processes of the current run. They cannot leave the warden's session or join its process
//! group, and nobody else can enter that session, so membership is exact.

use std::fs;

use rustix::process::{Pid, Signal, getpid, kill_process};

use super::super::limits::{self, RunLimit};

/// Whether the process or thread with this id belongs to the run.
pub fn is_member(id: i32) -> bool {
    let warden = getpid().as_raw_nonzero().get();
    // SAFETY: these calls take no pointer. rustix's would panic on the 0 of a kernel thread.
    id > 0 && unsafe { libc::getsid(id) == warden && ![-1, warden].contains(&libc::getpgid(id)) }
}

pub fn is_own_group(group: i32) -> bool {
    let in_group = |pid| rustix::process::getpgid(Some(pid)).ok() == Pid::from_raw(group);
    group > 0 && members().any(in_group)
}

pub fn kill_all() {
    for member in members() {
        let _ = kill_process(member, Signal::KILL);
    }
}

/// The limit that all processes together are over.
pub fn exceeded() -> Option<RunLimit> {
    let (mut threads, mut kib) = (0, 0);
    for member in members() {
        // The procfs crate fails on a name that is not UTF-8, or on any other field that it cannot
        // read. The process would then escape the limits.
        let status = fs::read(format!("/proc/{}/status", member.as_raw_nonzero()));
        let status = String::from_utf8_lossy(status.as_deref().unwrap_or_default());
        let number = |field| {
            let rest = status.lines().find_map(|line| line.strip_prefix(field));
            rest.and_then(|rest| rest.split_whitespace().next()?.parse().ok()).unwrap_or(0_u64)
        };
        threads += number("Threads:");
        kib += number("RssAnon:") + number("RssShmem:");
    }
    ((threads > limits::PROCESSES).then_some(RunLimit::Processes))
        .or((kib * 1024 > limits::MEMORY_BYTES).then_some(RunLimit::Memory))
}

fn members() -> impl Iterator<Item = Pid> {
    (fs::read_dir("/proc").into_iter().flatten())
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|&id| is_member(id))
        .filter_map(Pid::from_raw)
}
