//! Decides the system calls that the seccomp filter passes to the warden: forks, signals, and
//! changes to a file's mode, owner or times. The caller waits in the kernel for the response.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::io::Errno;

use super::super::limits::RunLimit;
use super::{filter, metadata, processes};

/// Live processes are counted after this many forks. `RLIMIT_NPROC` would not bind root.
const FORKS_BETWEEN_COUNTS: u32 = 32;
const MAX_FORKS: u32 = 4096;
/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS` and its one flag, from Linux 6.6.
const SET_FLAGS: u32 = 0x4008_2104;
const WAKE_ON_SAME_CPU: libc::c_ulong = 1;

pub struct Supervisor {
    listener: OwnedFd,
    writable: Vec<PathBuf>,
    forks: u32,
}

enum Response {
    /// Safe only if the decision depends on registers alone, since memory can change meanwhile.
    Continue,
    Done(Result<(), Errno>),
}

impl Supervisor {
    pub fn new(listener: OwnedFd, writable: Vec<PathBuf>) -> Supervisor {
        // SAFETY: the argument is a number. An older kernel refuses, and is only slower.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, WAKE_ON_SAME_CPU) };
        Supervisor { listener, writable, forks: 0 }
    }

    pub fn command(&self, program: &Path) -> Command {
        Command::new(program)
    }

    pub fn begin_run(&mut self) {
        self.forks = 0;
    }

    /// Readable when a call waits for its answer.
    pub fn notifications(&self) -> Option<BorrowedFd<'_>> {
        Some(self.listener.as_fd())
    }

    /// Answers one call, unless it would take the run over a limit.
    pub fn respond(&mut self) -> Option<RunLimit> {
        // This fails when the caller has died or was interrupted.
        let notification = self.receive().ok()?;
        let call = Syscall {
            thread: notification.pid as i32,
            number: notification.data.nr.into(),
            arguments: notification.data.args,
        };
        let response = match call.number {
            number if filter::FORKS.contains(&number) => match self.count_fork() {
                Some(limit) => return Some(limit),
                None => Response::Continue,
            },
            libc::SYS_kill | libc::SYS_tkill | libc::SYS_tgkill => check_signal(call.int(0)),
            libc::SYS_rt_sigaction => {
                restart_after_sigchld(&call);
                Response::Continue
            }
            _ => Response::Done(metadata::change(&call, &self.writable)),
        };
        self.send(notification.id, response);
        None
    }

    fn count_fork(&mut self) -> Option<RunLimit> {
        self.forks += 1;
        if self.forks > MAX_FORKS {
            return Some(RunLimit::Processes);
        }
        self.forks.is_multiple_of(FORKS_BETWEEN_COUNTS).then(processes::exceeded).flatten()
    }

    fn receive(&self) -> io::Result<libc::seccomp_notif> {
        // SAFETY: the structure is plain numbers, and is the one that this request fills in.
        unsafe {
            let mut notification: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            match libc::ioctl(self.listener.as_raw_fd(), request as _, &mut notification) {
                0 => Ok(notification),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }

    fn send(&self, id: u64, response: Response) {
        let (error, flags) = match response {
            Response::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Response::Done(result) => (result.err().map_or(0, |error| -error.raw_os_error()), 0),
        };
        let response = libc::seccomp_notif_resp { id, val: 0, error, flags };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the structure is the one that this request reads. It fails only if nobody waits.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), request as _, &response) };
    }
}

/// To a probe, processes outside do not exist. The target 0 is its own group, and -1 everybody.
fn check_signal(target: i32) -> Response {
    let is_inside = match target {
        0 => true,
        1.. => processes::is_member(target),
        -1 => false,
        ..-1 => processes::is_own_group(target.wrapping_neg()),
    };
    if is_inside { Response::Continue } else { Response::Done(Err(Errno::SRCH)) }
}

/// A real fork is never interrupted, but one that waits for the supervisor is, unless the handler
/// has `SA_RESTART`. dash's handler for SIGCHLD lacks it, so its pipelines would fail at random
/// with "Cannot fork". This adds the flag to the handler that the call is about to install.
fn restart_after_sigchld(call: &Syscall) {
    // The flags follow the handler's address in the kernel's `struct sigaction`.
    let address = call.arguments[1].wrapping_add(size_of::<usize>() as u64);
    let mut flags = [0; size_of::<u64>()];
    if call.read(address, &mut flags) == Ok(flags.len()) {
        let flags = u64::from_ne_bytes(flags);
        if flags & libc::SA_RESTART as u64 == 0 {
            call.write(address, &(flags | libc::SA_RESTART as u64).to_ne_bytes());
        }
    }
}

/// A system call that waits for its answer.
pub struct Syscall {
    pub thread: i32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

impl Syscall {
    /// The kernel ignores the upper half of an `int` argument, and so must we.
    pub fn int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    /// Reads the caller's memory, as far as it is mapped.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let ours = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let theirs = libc::iovec { iov_base: address as _, iov_len: buffer.len() };
        // SAFETY: `ours` is a live buffer, and the kernel checks the other address.
        let count = unsafe { libc::process_vm_readv(self.thread, &ours, 1, &theirs, 1, 0) };
        usize::try_from(count).map_err(|_| Errno::FAULT)
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        let ours = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        let theirs = libc::iovec { iov_base: address as _, iov_len: bytes.len() };
        if processes::is_member(self.thread) {
            // SAFETY: `ours` is only read, and the kernel checks the other address.
            unsafe { libc::process_vm_writev(self.thread, &ours, 1, &theirs, 1, 0) };
        }
    }
}
