//! Follows every fork, exec and exit with ptrace.
//!
//! A daemon has lost its parent within a millisecond, too soon for anyone who only reads `/proc`.
//! A traced process stands still until we have noted what it did, however loaded the machine is.

use std::convert::Infallible;
use std::process::Command;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use rustix::io::Errno;
use rustix::process::{WaitOptions, WaitStatus};

use super::history::History;
use super::procfs;

/// Threads too, but not the children of the observer's other thread, which waits for its own.
const WHOM: WaitOptions = WaitOptions::from_bits_retain((libc::__WALL | libc::__WNOTHREAD) as u32);

/// The thread that calls this must also call [`follow`].
pub fn attach(launcher: rustix::process::Pid) -> Result<()> {
    let events = Options::PTRACE_O_TRACEFORK
        | Options::PTRACE_O_TRACEVFORK
        | Options::PTRACE_O_TRACECLONE
        | Options::PTRACE_O_TRACEEXEC;
    ptrace::seize(Pid::from_raw(launcher.as_raw_pid()), events).context(
        "cannot follow the command's children with ptrace; \
         it needs `sysctl kernel.yama.ptrace_scope` at 0 or 1, and no debugger on shdrift",
    )
}

/// Also does process 1's duty of collecting orphans.
pub fn follow(history: &Mutex<History>) -> Result<Infallible> {
    loop {
        match rustix::process::wait(WHOM) {
            Ok(Some((pid, status))) => {
                // This fails only for a process that was killed meanwhile, whose end comes next.
                let _ = handle(Pid::from_raw(pid.as_raw_pid()), status, history);
            }
            Ok(None) | Err(Errno::INTR | Errno::CHILD) => thread::sleep(Duration::from_millis(20)),
            Err(error) => return Err(error).context("cannot wait for the command"),
        }
    }
}

fn handle(pid: Pid, status: WaitStatus, history: &Mutex<History>) -> nix::Result<()> {
    let mut history = history.lock().unwrap();
    let Some(signal) = status.stopping_signal() else {
        history.note_exit(pid.as_raw(), status);
        return Ok(());
    };
    match status.as_raw() >> 16 {
        0 => {
            history.note_signal(pid.as_raw(), signal);
            deliver(pid, signal)
        }
        libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK => {
            history.refresh(ptrace::getevent(pid)? as i32);
            ptrace::cont(pid, None)
        }
        // Threads use real-time signals, and a stopped job must stay stopped. nix can do
        // neither for a traced process, so from here on these are only seen in `/proc`.
        libc::PTRACE_EVENT_CLONE => ptrace::detach(pid, None),
        libc::PTRACE_EVENT_STOP
            if signal != libc::SIGTRAP || procfs::is_further_thread(pid.as_raw()) =>
        {
            ptrace::detach(pid, None)
        }
        // An exec, or the first stop of a new process, which may come before its parent's fork.
        _ => {
            history.refresh(pid.as_raw());
            ptrace::cont(pid, None)
        }
    }
}

fn deliver(pid: Pid, signal: i32) -> nix::Result<()> {
    if let Ok(signal) = Signal::try_from(signal) {
        return ptrace::cont(pid, signal);
    }
    // nix has no name for a real-time signal, so it is sent again to the untraced process.
    ptrace::detach(pid, None)?;
    let _ = Command::new("/bin/sh").arg("-c").arg(format!("kill -{signal} {pid}")).status();
    Ok(())
}
