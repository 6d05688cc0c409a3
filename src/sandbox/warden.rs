//! The process that runs probes for shdrift, and cleans up even if shdrift is killed.

use std::io::{self, BufReader};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{env, fs};

use anyhow::{Context, Result};
use rustix::fs::Mode;
use serde::de::DeserializeOwned;

use super::programs::Programs;
use super::runner::{Runner, Surroundings};
use super::scratch::Scratch;
use super::wire::{self, Exit, Finished, Request};
use super::{left_files, limits, platform};

/// Without "shdrift" in it, so that `pkill -9 shdrift` spares the process that cleans up.
pub(super) const NAME: &str = "probe-warden";
pub(super) const FLAG: &str = "--probe-warden";
/// Follows `FLAG` for the warden that another one starts inside a namespace.
pub(super) const INNER: &str = "inner";

/// Whether shdrift started this process to be a warden.
pub fn is_requested() -> bool {
    env::args_os().nth(1).is_some_and(|argument| argument == FLAG)
}

/// Runs the scripts that come over standard input, until that closes.
pub fn serve() {
    // An error here means that the connection is closed, so there is nobody to tell.
    let _ = if env::args_os().nth(2).is_some_and(|argument| argument == INNER) {
        answer_requests(platform::inner_runner, |runner, request, _, outer| {
            runner.run(request.launch, outer)
        })
    } else {
        answer_requests(Workplace::set_up, Workplace::run)
    };
}

fn answer_requests<Setup: DeserializeOwned, State>(
    set_up: fn(Setup) -> Result<State>,
    run: fn(&mut State, Request, Vec<u8>, BorrowedFd) -> Result<Finished>,
) -> io::Result<()> {
    reset_inherited_state()?;
    let connection = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(&connection);
    let (setup, []) = wire::receive(&mut requests)?;
    let mut state = match set_up(setup) {
        Ok(state) => state,
        Err(error) => return wire::send(&connection, &Err::<(), _>(format!("{error:#}")), []),
    };
    wire::send(&connection, &Ok::<_, String>(()), [])?;
    loop {
        let (request, [script]) = wire::receive(&mut requests)?;
        match run(&mut state, request, script, connection.as_fd()) {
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
    // SAFETY: the call takes no pointer. rustix's would panic on the 0 that gVisor returns.
    if unsafe { libc::setsid() } < 0 {
        return Err(io::Error::last_os_error());
    }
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
struct Workplace {
    /// First, so that its processes are gone before the folder is removed.
    runner: Box<dyn Runner>,
    scratch: Scratch,
}

impl Workplace {
    fn set_up(programs: Programs) -> Result<Workplace> {
        let scratch = Scratch::create()?;
        let provided = scratch.provide(programs.off_path(), platform::REPLACED_TOOLS)?;
        let path = env::join_paths(provided.iter().chain(&programs.path))?;
        limits::impose().context("cannot set limits")?;
        let surroundings = Surroundings { programs, folders: scratch.folders.clone(), path };
        Ok(Workplace { runner: platform::runner(surroundings)?, scratch })
    }

    fn run(
        &mut self,
        request: Request,
        script: Vec<u8>,
        connection: BorrowedFd,
    ) -> Result<Finished> {
        let Request { launch, programs } = request;
        if let Some((target, programs)) = launch.toolchain.zip(programs) {
            let linked = self.scratch.link_toolchain(target, &programs, platform::REPLACED_TOOLS);
            linked.context("cannot link the target's programs")?;
        }
        self.scratch.put_script(script).context("cannot write the script")?;
        let Finished { mut exit, stdout, stderr } = self.runner.run(launch, connection)?;
        let is_listed = launch.lists_files && exit.limit.is_none();
        exit.files = is_listed.then(|| left_files::list(&self.scratch));
        let over = self.scratch.wipe().context("cannot empty the scratch folder")?;
        exit.limit = exit.limit.or(over);
        let [stdout, stderr] = [stdout, stderr].map(|it| self.scratch.without_random_path(&it));
        Ok(Finished { exit, stdout, stderr })
    }
}
