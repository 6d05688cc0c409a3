//! Tells a probe that it cannot write to `/tmp`, which Landlock lets it find out only by trying.
//!
//! bash 3.2 ignores `TMPDIR` for here-documents. It asks about these folders, and then takes the
//! working one. Nothing is granted here, so a race for the path gains nothing.

use std::ffi::CStr;

use rustix::io::Errno;

use super::filter::ACCESS_CHECK;
use super::seccomp_notify::{Response, Syscall};

const SHARED: [&CStr; 3] = [c"/tmp", c"/var/tmp", c"/usr/tmp"];

pub fn decide(call: &Syscall) -> Response {
    let mut buffer = [0; 16];
    let length = call.read(call.arguments[ACCESS_CHECK.1], &mut buffer).unwrap_or(0);
    match CStr::from_bytes_until_nul(&buffer[..length]) {
        Ok(path) if SHARED.contains(&path) => Response::Done(Err(Errno::ACCESS)),
        Ok(_) | Err(_) => Response::Continue,
    }
}
