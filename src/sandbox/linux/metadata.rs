//! Changes a file's mode, owner or times for a probe, if the file is in the scratch folder.
//!
//! Landlock does not cover these calls. Checking the path and letting the call go ahead would
//! lose a race against a swapped symlink, so the file is opened here, and that one is changed.

use std::ffi::CStr;
use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::{Errno, Result};

use super::filter::FCHMODAT2;
use super::seccomp_notify::Syscall;

enum MetadataChange {
    Mode(i32),
    Owner,
    /// The address of two `timespec`s, or 0 for now.
    Times(u64),
}

/// The arguments that name a file, as the `*at` calls take them.
struct FileArguments {
    base: i32,
    /// The address of a path, or 0 for `base` itself.
    path: u64,
    flags: i32,
}

pub fn change(call: &Syscall, writable: &[PathBuf]) -> Result<()> {
    let (target, change) = decode(call)?;
    let file = open(call, &target)?;
    call.ensure_still_waiting()?;
    let pinned = format!("/proc/self/fd/{}", file.as_raw_fd());
    let place = fs::read_link(&pinned).map_err(|_| Errno::PERM)?;
    if !writable.iter().any(|folder| place.starts_with(folder)) {
        return Err(Errno::PERM);
    }
    match change {
        MetadataChange::Mode(mode) => {
            rustix::fs::chmod(pinned, Mode::from_raw_mode(mode as u32 & 0o7777))
        }
        // `cp -p` and `sed -i` keep the owner. A file given away could not be wiped.
        MetadataChange::Owner => Ok(()),
        MetadataChange::Times(address) => {
            rustix::fs::utimensat(CWD, pinned, &times(call, address)?, AtFlags::empty())
        }
    }
}

fn decode(call: &Syscall) -> Result<(FileArguments, MetadataChange)> {
    let open_file = FileArguments { base: call.int(0), path: 0, flags: 0 };
    let at = |flags| FileArguments { base: call.int(0), path: call.arguments[1], flags };
    #[cfg(target_arch = "x86_64")]
    let path = |flags| FileArguments { base: libc::AT_FDCWD, path: call.arguments[0], flags };
    Ok(match call.number {
        libc::SYS_fchmod => (open_file, MetadataChange::Mode(call.int(1))),
        libc::SYS_fchmodat => (at(0), MetadataChange::Mode(call.int(2))),
        FCHMODAT2 => (at(call.int(3)), MetadataChange::Mode(call.int(2))),
        libc::SYS_fchown => (open_file, MetadataChange::Owner),
        libc::SYS_fchownat => (at(call.int(4)), MetadataChange::Owner),
        libc::SYS_utimensat => (at(call.int(3)), MetadataChange::Times(call.arguments[2])),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (path(0), MetadataChange::Mode(call.int(1))),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (path(0), MetadataChange::Owner),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (path(libc::AT_SYMLINK_NOFOLLOW), MetadataChange::Owner),
        _ => return Err(Errno::NOSYS),
    })
}

fn open(call: &Syscall, target: &FileArguments) -> Result<OwnedFd> {
    let only_pin = OFlags::PATH | OFlags::CLOEXEC;
    let base = match target.base {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread),
        descriptor => format!("/proc/{}/fd/{descriptor}", call.thread),
    };
    let base = rustix::fs::open(base, only_pin, Mode::empty())?;
    if target.path == 0 {
        return Ok(base);
    }
    let mut buffer = [0; libc::PATH_MAX as usize];
    let length = call.read(target.path, &mut buffer)?;
    let path = CStr::from_bytes_until_nul(&buffer[..length]).map_err(|_| Errno::NAMETOOLONG)?;
    if path.is_empty() && target.flags & libc::AT_EMPTY_PATH != 0 {
        return Ok(base);
    }
    // glibc changes the mode of a file that it has pinned through this path.
    let path = match path.to_bytes().strip_prefix(b"/proc/self/") {
        Some(rest) => [format!("/proc/{}/", call.thread).as_bytes(), rest].concat(),
        None => path.to_bytes().to_vec(),
    };
    let follows = target.flags & libc::AT_SYMLINK_NOFOLLOW == 0;
    let flags = if follows { only_pin } else { only_pin | OFlags::NOFOLLOW };
    rustix::fs::openat(base, path, flags, Mode::empty())
}

fn times(call: &Syscall, address: u64) -> Result<Timestamps> {
    let mut numbers = [0, UTIME_NOW, 0, UTIME_NOW].map(i64::to_ne_bytes);
    if address != 0 && call.read(address, numbers.as_flattened_mut())? < size_of_val(&numbers) {
        return Err(Errno::FAULT);
    }
    let [access, access_nanos, change, change_nanos] = numbers.map(i64::from_ne_bytes);
    Ok(Timestamps {
        last_access: Timespec { tv_sec: access, tv_nsec: access_nanos },
        last_modification: Timespec { tv_sec: change, tv_nsec: change_nanos },
    })
}
