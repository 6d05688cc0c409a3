//! Keeps a probe's signals among its own processes, where Landlock cannot: before Linux 6.12.

use std::thread;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::Pid;

use super::processes::{self, Stat};
use super::seccomp_notify::{Response, Syscall};

/// A target that is still running after this many pauses has not died of the signal.
const MOST_PAUSES: usize = 200;
const PAUSE: Duration = Duration::from_micros(500);

/// To a probe, processes outside do not exist. The filter has refused the target -1 already.
pub fn decide(call: &Syscall) -> Response {
    let target = call.int(0);
    let targets: Vec<Pid> = match Pid::from_raw(target.saturating_abs()) {
        // The caller's own group.
        None => return Response::Continue,
        Some(group) if target < 0 => processes::members_of_group(group).collect(),
        Some(process) => Vec::from_iter(processes::is_member(target).then_some(process)),
    };
    if targets.is_empty() {
        Response::Done(Err(Errno::SRCH))
    } else if call.number == libc::SYS_kill && call.int(1) != 0 && call.listener.holds_calls {
        Response::Done(send_and_wait(call, &targets))
    } else {
        Response::Continue
    }
}

/// A real `kill` is never interrupted, but one that waits for the warden is, by the SIGCHLD handler
/// of dash or zsh. So in `kill $a $b`, the death of the first would fail the second. Therefore the
/// warden sends the signal itself, and holds the caller until the targets have acted on it.
fn send_and_wait(call: &Syscall, targets: &[Pid]) -> Result<(), Errno> {
    call.ensure_still_waiting()?;
    // SAFETY: the call takes no pointer. rustix's takes no arbitrary signal number.
    if unsafe { libc::kill(call.int(0), call.int(1)) } != 0 {
        return Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::SRCH));
    }
    let has = |test: fn(&Stat) -> bool, id| {
        Stat::read(&processes::folder(id)).is_some_and(|it| test(&it))
    };
    // The caller comes last: an answer that it gets while SIGCHLD is waking it may be lost.
    let caller = Pid::from_raw(call.thread);
    let is_unsettled = || {
        targets.iter().any(|&target| Some(target) != caller && has(Stat::is_busy, target))
            || caller.is_some_and(|caller| has(Stat::is_runnable, caller))
    };
    for _ in (0..MOST_PAUSES).take_while(|_| is_unsettled()) {
        thread::sleep(PAUSE);
    }
    Ok(())
}
