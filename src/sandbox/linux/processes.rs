//! The processes of the current run. They cannot leave the warden's session or join its process
//! group, and nobody else can enter that session, so membership is exact.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpgid, getpid, kill_process_group};

use super::super::limits;

/// Its last fields are `RUNNABLE/ALL_THREADS` and the newest process id of the reader's namespace.
pub const LOAD_FILE: &str = "/proc/loadavg";

/// Whether the process or thread with this id belongs to the run.
pub fn is_member(id: i32) -> bool {
    let warden = getpid().as_raw_nonzero().get();
    // SAFETY: these calls take no pointer. rustix's would panic on the 0 of a kernel thread.
    id > 0 && unsafe { libc::getsid(id) == warden && ![-1, warden].contains(&libc::getpgid(id)) }
}

/// Those that have exited too, until they are reaped.
pub fn members() -> impl Iterator<Item = Pid> {
    (fs::read_dir("/proc").into_iter().flatten())
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|&id| is_member(id))
        .filter_map(Pid::from_raw)
}

pub fn members_of_group(group: Pid) -> impl Iterator<Item = Pid> {
    members().filter(move |&member| getpgid(Some(member)) == Ok(group))
}

/// No fork outruns a signal to a whole namespace or group, as it would one to each process. Outside
/// a namespace, a process needs the warden's answer to change its group, and gets none any more.
pub fn kill_all() {
    if getpid().is_init() {
        // SAFETY: the call takes no pointer. For process 1, everybody is its own namespace.
        unsafe { libc::kill(-1, libc::SIGKILL) };
        return;
    }
    for group in members().filter_map(|member| getpgid(Some(member)).ok()) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// It stops counting at the limit, so that it is quick when they multiply.
pub fn are_too_many() -> bool {
    members().flat_map(|member| threads(&folder(member))).nth(limits::PROCESSES as usize).is_some()
}

pub fn folder(process: Pid) -> PathBuf {
    PathBuf::from(format!("/proc/{}", process.as_raw_nonzero()))
}

/// The folder of each thread of a process.
pub fn threads(process: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(process.join("task")).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn threads_of_machine() -> Option<u64> {
    let load = fs::read_to_string(LOAD_FILE).ok()?;
    // gVisor says 0.
    load.split(['/', ' ']).nth(4)?.parse().ok().filter(|&threads| threads > 0)
}

pub fn newest_id() -> Option<usize> {
    fs::read_to_string(LOAD_FILE).ok()?.split_whitespace().next_back()?.parse().ok()
}

/// From the `stat` file of a process or thread. The procfs crate fails on a name that is not UTF-8,
/// or on any other field that it cannot read, and the process would then escape the limits.
pub struct Stat {
    /// The letter that `ps` shows.
    pub state: char,
    /// With that of the children that it has reaped.
    pub cpu: Duration,
}

impl Stat {
    pub fn read(folder: &Path) -> Option<Stat> {
        let bytes = fs::read(folder.join("stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let mut fields = text.rsplit_once(')')?.1.split_whitespace();
        let state = fields.next()?.chars().next()?;
        // Fields 14 to 17 of proc_pid_stat(5).
        let ticks: u64 = fields.skip(10).take(4).filter_map(|it| it.parse::<u64>().ok()).sum();
        let cpu = Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
        Some(Stat { state, cpu })
    }

    /// It has a processor, or waits for one or for a tracer.
    pub fn is_runnable(&self) -> bool {
        matches!(self.state, 'R' | 't')
    }

    /// Or it waits for the kernel, as for a disk.
    pub fn is_busy(&self) -> bool {
        self.is_runnable() || self.state == 'D'
    }
}
