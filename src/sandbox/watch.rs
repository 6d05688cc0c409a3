//! Watches one run: collects its output, holds it to its limits, and ends all its processes.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

use super::clock::{Clock, Tick, TimeUp};
use super::launcher::Launcher;
use super::limits::{self, RunLimit, Usage};
use super::platform;
use super::scratch::Folders;
use super::wire::{Exit, Finished};

/// No process of the run is left when this returns. It fails at once when `connection` closes.
pub fn run(
    mut command: Command,
    launcher: &mut Launcher,
    folders: &Folders,
    connection: BorrowedFd,
) -> anyhow::Result<Finished> {
    let [(stdout, stdout_end), (stderr, stderr_end)] = [io::pipe()?, io::pipe()?];
    command.stdout(stdout_end).stderr(stderr_end);
    let (stdout, stderr) = (Stream::new(stdout)?, Stream::new(stderr)?);
    let shell =
        start(command, launcher).map_err(|error| limits::cannot_start("a process", error))?;

    let mut run = Running { launcher, stdout, stderr, has_exited: false };
    let stopped_by = run.follow(folders, connection);
    let _ = kill_process_group(shell, Signal::KILL);
    let _ = kill_process(shell, Signal::KILL);
    let exited = if run.has_exited { Ok(()) } else { run.launcher.exited() };
    let reaped = reap(shell);
    kill_remaining();
    let (stopped_by, (), (status, peak_memory)) = (stopped_by?, exited?, reaped?);

    run.stdout.read_available()?;
    run.stderr.read_available()?;
    let limit = stopped_by
        .or(run.launcher.supervisor.has_started_too_many().then_some(RunLimit::Processes))
        .or((peak_memory > limits::MEMORY_BYTES).then_some(RunLimit::Memory))
        .or_else(|| limits::complained_of(&run.stderr.bytes))
        .or((status == 128 + libc::SIGXFSZ).then_some(RunLimit::FileSize));
    let exit = Exit { status, limit, files: None };
    Ok(Finished { exit, stdout: run.stdout.bytes, stderr: run.stderr.bytes })
}

/// Before its exec, the new process makes a call that waits for the supervisor.
fn start(command: Command, launcher: &mut Launcher) -> io::Result<Pid> {
    launcher.supervisor.begin_run();
    launcher.spawn(command)?;
    loop {
        let [has_event, has_notification] =
            readable([Some(launcher.events()), launcher.supervisor.notifications()], limits::TIME)?;
        if has_event {
            return launcher.started().inspect(|&shell| platform::limit_cpu(shell));
        }
        if has_notification {
            launcher.supervisor.respond();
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
    /// Returns when the shell has exited and its jobs have finished printing, or with a limit.
    fn follow(
        &mut self,
        folders: &Folders,
        connection: BorrowedFd,
    ) -> io::Result<Option<RunLimit>> {
        let (mut clock, mut measured) = (Clock::default(), Instant::now());
        let mut next_measuring = measured + limits::MEASURING_INTERVAL;
        while !self.has_exited || self.stdout.pipe.is_some() {
            let timeout = next_measuring.saturating_duration_since(Instant::now());
            if timeout.is_zero() {
                let usage = match self.measure(folders) {
                    Ok(usage) => usage,
                    Err(limit) => return Ok(Some(limit)),
                };
                // A process that waits for the warden looks asleep too.
                let is_waited_for = self.events(connection, Duration::ZERO)?.contains(&true);
                let now = Instant::now();
                let tick = Tick {
                    elapsed: now - measured,
                    cpu: usage.cpu,
                    is_asleep: !usage.is_busy && !is_waited_for,
                    has_shell_exited: self.has_exited,
                };
                match clock.advance(&tick) {
                    Some(TimeUp::GraceIsOver) => return Ok(None),
                    Some(TimeUp::Limit(limit)) => return Ok(Some(limit)),
                    None => (measured, next_measuring) = (now, now + limits::MEASURING_INTERVAL),
                }
            } else if let Some(limit) = self.handle_event(connection, timeout)? {
                return Ok(Some(limit));
            }
        }
        Ok(None)
    }

    /// The error is the limit that the run is over.
    fn measure(&self, folders: &Folders) -> Result<Usage, RunLimit> {
        if self.launcher.supervisor.has_started_too_many() {
            return Err(RunLimit::Processes);
        }
        let usage = platform::usage(&folders.root)?;
        folders.exceeded(&usage.deleted_files).map_or(Ok(usage), Err)
    }

    fn events(&self, connection: BorrowedFd, timeout: Duration) -> io::Result<[bool; 5]> {
        let sources = [
            Some(connection),
            self.stdout.pipe.as_ref().map(AsFd::as_fd),
            self.stderr.pipe.as_ref().map(AsFd::as_fd),
            Some(self.launcher.events()),
            self.launcher.supervisor.notifications(),
        ];
        readable(sources, timeout)
    }

    /// Waits for output, an exit or a notification, and handles it.
    fn handle_event(
        &mut self,
        connection: BorrowedFd,
        timeout: Duration,
    ) -> io::Result<Option<RunLimit>> {
        let [is_abandoned, has_stdout, has_stderr, has_event, has_notification] =
            self.events(connection, timeout)?;
        if is_abandoned {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        if has_stdout {
            self.stdout.read_available()?;
        }
        if has_stderr {
            self.stderr.read_available()?;
        }
        if has_event {
            self.has_exited = true;
            self.launcher.exited()?;
        }
        if self.stdout.bytes.len().max(self.stderr.bytes.len()) > limits::OUTPUT_BYTES {
            return Ok(Some(RunLimit::Output));
        }
        Ok(if has_notification { self.launcher.supervisor.respond() } else { None })
    }
}

/// Waits for any of the sources, and says which can be read or have closed.
pub fn readable<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    timeout: Duration,
) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> =
        sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
    match poll(&mut polled, timeout.try_into().ok().as_ref()) {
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
    fn read_available(&mut self) -> io::Result<()> {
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

/// Orphans become the warden's children, so once it has none, nothing is left. Most runs need only
/// one `wait`.
fn kill_remaining() {
    while wait(WaitOptions::NOHANG).is_ok() {
        platform::kill_all();
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        thread::sleep(Duration::from_millis(1));
    }
}
