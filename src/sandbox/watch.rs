//! Watches one run: collects its output, holds it to its limits, and ends all its processes.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

use super::launcher::Launcher;
use super::limits::{self, Limit};
use super::platform;
use super::scratch::Scratch;
use super::wire::Ending;

pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// No process of the run is left when this returns. It fails at once when `line` closes.
pub fn run(
    mut command: Command,
    launcher: &mut Launcher,
    scratch: &Scratch,
    line: BorrowedFd,
) -> io::Result<Finished> {
    let [(stdout, stdout_end), (stderr, stderr_end)] = [io::pipe()?, io::pipe()?];
    command.stdout(stdout_end).stderr(stderr_end);
    let (stdout, stderr) = (Stream::new(stdout)?, Stream::new(stderr)?);
    let shell = start(command, launcher)?;

    let mut run = Running { launcher, stdout, stderr, has_exited: false };
    let stopped_by = run.follow(scratch, line);
    let _ = kill_process_group(shell, Signal::KILL);
    let _ = kill_process(shell, Signal::KILL);
    let exited = if run.has_exited { Ok(()) } else { run.launcher.exited() };
    let reaped = reap(shell);
    end_the_rest();
    let (stopped_by, (), (status, peak_memory)) = (stopped_by?, exited?, reaped?);

    run.stderr.take_in()?;
    let is_out_of_memory =
        peak_memory > limits::MEMORY_BYTES || limits::ran_out_of_memory(&run.stderr.bytes);
    let limit = stopped_by
        .or(is_out_of_memory.then_some(Limit::Memory))
        .or((status == 128 + libc::SIGXFSZ).then_some(Limit::FileSize));
    let ending = Ending { status, limit };
    Ok(Finished { ending, stdout: run.stdout.bytes, stderr: run.stderr.bytes })
}

/// The launcher's own fork needs the referee's consent, like any other.
fn start(command: Command, launcher: &mut Launcher) -> io::Result<Pid> {
    launcher.referee.begin_run();
    launcher.order(command)?;
    loop {
        let [has_news, has_question] =
            readable([Some(launcher.news()), launcher.referee.questions()], limits::TIME)?;
        if has_news {
            return launcher.started().inspect(|&shell| platform::limit_cpu(shell));
        }
        if has_question {
            launcher.referee.answer();
        }
    }
}

struct Running<'a> {
    launcher: &'a mut Launcher,
    stdout: Stream,
    stderr: Stream,
    has_exited: bool,
}

impl Running<'_> {
    /// Returns when the shell has exited and its jobs have had their say, or with a limit.
    fn follow(&mut self, scratch: &Scratch, line: BorrowedFd) -> io::Result<Option<Limit>> {
        let mut deadline = Instant::now() + limits::TIME;
        let mut next_measuring = Instant::now() + limits::MEASURING_INTERVAL;
        while !self.has_exited || self.stdout.pipe.is_some() {
            let now = Instant::now();
            if now >= deadline {
                return Ok((!self.has_exited).then_some(Limit::Time));
            }
            if now >= next_measuring {
                if let Some(limit) = platform::exceeded().or_else(|| scratch.exceeded()) {
                    return Ok(Some(limit));
                }
                next_measuring = Instant::now() + limits::MEASURING_INTERVAL;
            }
            let was_running = !self.has_exited;
            if let Some(limit) = self.attend(line, deadline.min(next_measuring) - now)? {
                return Ok(Some(limit));
            }
            if was_running && self.has_exited {
                deadline = Instant::now() + limits::GRACE;
            }
        }
        Ok(None)
    }

    /// Deals with whatever happens next.
    fn attend(&mut self, line: BorrowedFd, patience: Duration) -> io::Result<Option<Limit>> {
        let sources = [
            Some(line),
            self.stdout.pipe.as_ref().map(AsFd::as_fd),
            self.stderr.pipe.as_ref().map(AsFd::as_fd),
            Some(self.launcher.news()),
            self.launcher.referee.questions(),
        ];
        let [is_abandoned, has_stdout, has_stderr, has_news, has_question] =
            readable(sources, patience)?;
        if is_abandoned {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        if has_stdout {
            self.stdout.take_in()?;
        }
        if has_stderr {
            self.stderr.take_in()?;
        }
        if has_news {
            self.has_exited = true;
            self.launcher.exited()?;
        }
        if self.stdout.bytes.len().max(self.stderr.bytes.len()) > limits::OUTPUT_BYTES {
            return Ok(Some(Limit::Output));
        }
        Ok(if has_question { self.launcher.referee.answer() } else { None })
    }
}

/// Waits for any of the sources, and says which can be read or have closed.
fn readable<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    patience: Duration,
) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> =
        sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
    match poll(&mut polled, patience.try_into().ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut answers = polled.iter().map(|source| !source.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && answers.next() == Some(true)))
}

struct Stream {
    /// `None` once every writer has closed it.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Stream {
    fn new(pipe: PipeReader) -> io::Result<Stream> {
        ioctl_fionbio(&pipe, true)?;
        Ok(Stream { pipe: Some(pipe), bytes: Vec::new() })
    }

    /// Reads what is there now, up to one byte past the limit.
    fn take_in(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        let room = limits::OUTPUT_BYTES + 1 - self.bytes.len();
        match pipe.take(room as u64).read_to_end(&mut self.bytes) {
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// The shell's status, and the most memory that it or a child that it waited for has held.
fn reap(shell: Pid) -> io::Result<(i32, u64)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and both pointers are to live locals.
    let (reaped, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(shell.as_raw_nonzero().get(), &mut status, 0, &mut usage), usage)
    };
    if reaped < 0 {
        return Err(io::Error::last_os_error());
    }
    let status = match libc::WIFSIGNALED(status) {
        true => 128 + libc::WTERMSIG(status),
        false => libc::WEXITSTATUS(status),
    };
    Ok((status, usage.ru_maxrss as u64 * platform::RUSAGE_UNIT))
}

/// Orphans become the warden's children, so once it has none, nothing is left. Those who remain
/// cannot multiply, as nobody answers their forks. Most runs pass through here in one call.
fn end_the_rest() {
    while let Ok(reaped) = wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            platform::kill_all();
            thread::sleep(Duration::from_millis(1));
        }
    }
}
