//! Receives and answers the system calls that the seccomp filter passes to the warden, as
//! seccomp_unotify(2) prescribes. The caller waits in the kernel for the response.
//!
//! Nothing here writes to a probe's memory, which is never safe: a signal can make the probe
//! abandon its call at any time.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;

/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS` and its one flag, from Linux 6.6.
const SET_FLAGS: u32 = 0x4008_2104;
const WAKE_ON_SAME_CPU: libc::c_ulong = 1;

pub struct Listener {
    descriptor: OwnedFd,
    /// Once a call is received, only a fatal signal ends its wait. This needs Linux 5.19.
    pub holds_calls: bool,
}

pub enum Response {
    /// Safe only if the decision depends on registers alone, since memory can change meanwhile.
    Continue,
    Done(Result<(), Errno>),
}

impl Listener {
    pub fn new(descriptor: OwnedFd, holds_calls: bool) -> Listener {
        // SAFETY: the argument is a number. An older kernel refuses, and is only slower.
        unsafe { libc::ioctl(descriptor.as_raw_fd(), SET_FLAGS as _, WAKE_ON_SAME_CPU) };
        Listener { descriptor, holds_calls }
    }

    /// `None` when the caller has died or was interrupted.
    pub fn receive(&self) -> Option<Syscall<'_>> {
        let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
        // SAFETY: the structure is plain numbers, and is the one that this request fills in.
        let (result, notification) = unsafe {
            let mut notification: libc::seccomp_notif = std::mem::zeroed();
            (
                libc::ioctl(self.descriptor.as_raw_fd(), request as _, &mut notification),
                notification,
            )
        };
        (result == 0).then(|| Syscall {
            listener: self,
            id: notification.id,
            thread: notification.pid as i32,
            number: notification.data.nr.into(),
            arguments: notification.data.args,
        })
    }
}

/// Readable when a call waits for its answer.
impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

/// A system call that waits for its answer.
pub struct Syscall<'a> {
    pub listener: &'a Listener,
    id: u64,
    pub thread: i32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

impl Syscall<'_> {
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
        self.ensure_still_waiting()?;
        usize::try_from(count).map_err(|_| Errno::FAULT)
    }

    /// Has to come between any look at the caller and the use of what was seen. Had the caller
    /// given up, its memory might hold something else, and its id might be another process's.
    pub fn ensure_still_waiting(&self) -> Result<(), Errno> {
        let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
        // SAFETY: this request reads one `u64`.
        match unsafe { libc::ioctl(self.listener.descriptor.as_raw_fd(), request as _, &self.id) } {
            0 => Ok(()),
            _ => Err(Errno::INTR),
        }
    }

    pub fn answer(self, response: Response) {
        let (error, flags) = match response {
            Response::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Response::Done(result) => (result.err().map_or(0, |error| -error.raw_os_error()), 0),
        };
        let response = libc::seccomp_notif_resp { id: self.id, val: 0, error, flags };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the structure is the one that this request reads. It fails only if nobody waits.
        unsafe { libc::ioctl(self.listener.descriptor.as_raw_fd(), request as _, &response) };
    }
}
