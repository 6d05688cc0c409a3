//! The process that runs probes for shdrift, and cleans up even if shdrift is killed.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufReader};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rustix::fs::Mode;

use super::launcher::Launcher;
use super::programs::Programs;
use super::scratch::{self, Scratch};
use super::watch::{self, Finished};
use super::wire::{self, Exit};
use super::{limits, platform};
use crate::targets::Program;

/// Without "shdrift" in it, so that `pkill -9 shdrift` spares the process that cleans up.
pub(super) const NAME: &str = "probe-warden";
pub(super) const FLAG: &str = "--probe-warden";

/// Whether shdrift started this process to be a warden.
pub fn is_requested() -> bool {
    env::args_os().nth(1).is_some_and(|argument| argument == FLAG)
}

/// Runs the scripts that come over standard input, until that closes.
pub fn serve() {
    // An error here means that the connection is closed, so there is nobody to tell.
    let _ = answer_requests();
}

fn answer_requests() -> io::Result<()> {
    reset_inherited_state()?;
    let connection = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(&connection);
    let (programs, []) = wire::receive(&mut requests)?;
    let mut runner = match Runner::set_up(programs) {
        Ok(runner) => runner,
        Err(error) => return wire::send(&connection, &Err::<(), _>(format!("{error:#}")), []),
    };
    wire::send(&connection, &Ok::<_, String>(()), [])?;
    loop {
        let (shell, [script]) = wire::receive(&mut requests)?;
        match runner.run(shell, script, &connection) {
            Ok(Finished { exit, stdout, stderr }) => {
                wire::send(&connection, &Ok::<_, String>(exit), [&stdout, &stderr])?;
            }
            Err(error) => {
                return wire::send(&connection, &Err::<Exit, _>(format!("{error:#}")), [&[], &[]]);
            }
        }
    }
}

/// Leaves the terminal and shdrift's process group, and drops what a probe could inherit from
/// whoever started shdrift: open files, ignored and blocked signals, and the umask.
fn reset_inherited_state() -> io::Result<()> {
    rustix::process::setsid()?;
    rustix::process::umask(Mode::from_raw_mode(0o022));
    let open: Vec<RawFd> = fs::read_dir(platform::OPEN_FILES)?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    // SAFETY: the process has just started and has one thread, so nothing owns a descriptor above
    // 2 or relies on a handler. `hang_up` makes one call, which is safe in a signal handler.
    unsafe {
        for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
            libc::close(descriptor);
        }
        // Rust ignores SIGPIPE, and restores it in the programs that it starts.
        for signal in (1..32).filter(|&signal| signal != libc::SIGPIPE) {
            libc::signal(signal, libc::SIG_DFL);
        }
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
            libc::signal(signal, hang_up as extern "C" fn(_) as libc::sighandler_t);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
    Ok(())
}

/// Makes a signal to the warden look like the end of shdrift, after which it cleans up.
extern "C" fn hang_up(_signal: libc::c_int) {
    // SAFETY: `shutdown` takes no pointer, and standard input stays open.
    unsafe { libc::shutdown(libc::STDIN_FILENO, libc::SHUT_RDWR) };
}

/// All that a warden keeps between runs.
struct Runner {
    programs: Programs,
    path: OsString,
    launcher: Launcher,
    scratch: Scratch,
}

impl Runner {
    fn set_up(programs: Programs) -> Result<Runner> {
        let scratch = Scratch::create().context("cannot make a scratch folder")?;
        env::set_current_dir(&scratch.work)?;
        let links = scratch.link(programs.off_path())?;
        let path = env::join_paths(links.iter().chain(&programs.path))?;
        limits::impose().context("cannot set limits")?;
        let launcher = Launcher::start(platform::Boundary::new(&scratch, &programs.readable)?)?;
        Ok(Runner { programs, path, launcher, scratch })
    }

    fn run(
        &mut self,
        shell: Program,
        script: Vec<u8>,
        connection: &UnixStream,
    ) -> Result<Finished> {
        self.scratch.put_script(script).context("cannot write the script")?;
        let command = self.command(shell)?;
        let Finished { mut exit, stdout, stderr } =
            watch::run(command, &mut self.launcher, &self.scratch, connection.as_fd())?;
        let over = self.scratch.wipe().context("cannot empty the scratch folder")?;
        exit.limit = exit.limit.or(over);
        let [stdout, stderr] = [stdout, stderr].map(|it| self.scratch.without_random_path(&it));
        Ok(Finished { exit, stdout, stderr })
    }

    fn command(&self, shell: Program) -> Result<Command> {
        let program = self.programs.shell(shell).map_err(anyhow::Error::msg)?;
        let mut command = self.launcher.supervisor.command(program);
        command
            .args(shell.no_startup_files())
            .arg(scratch::SCRIPT)
            .stdin(Stdio::null())
            .process_group(0)
            .env_clear()
            .env("PATH", &self.path)
            .env("HOME", &self.scratch.home)
            .env("LC_ALL", platform::LOCALE)
            // `/tmp` is out of reach, and here-documents, `=(…)` and mktemp need a place.
            .env("TMPDIR", &self.scratch.temporary)
            .env("TMPPREFIX", self.scratch.temporary.join("zsh"));
        Ok(command)
    }
}
