//! Runs untrusted scripts where they can harm nothing. `docs/sandbox.md` is the manual.
//!
//! shdrift never starts a shell itself. It starts wardens: copies of its own program, each with
//! one scratch folder, that run one script at a time. A warden cleans up as soon as its connection
//! to shdrift closes, so nothing outlives a SIGKILL.

pub mod bubblewrap;
mod client;
mod clock;
mod launcher;
mod limits;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod platform;
mod programs;
mod runner;
mod scratch;
pub mod warden;
mod watch;
mod wire;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

use client::Warden;
use limits::RunLimit;
use programs::Programs;
use wire::{Exit, Finished};

use crate::targets::Shell;

/// Whether output depends on the folder of the run, so that a replay elsewhere would not give it.
pub fn shows_scratch_path(output: &str) -> bool {
    output.contains(scratch::SHOWN_ROOT)
}

/// What one shell did with a script.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub shell: Shell,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// 128 + n after signal n.
    pub status: i32,
    /// The limit that stopped or may have changed the run.
    pub limit: Option<RunLimit>,
    warden: Option<u32>,
}

pub struct Sandbox {
    programs: Programs,
    idle: Mutex<Vec<Warden>>,
    /// Why a warden could not be set up. No other is tried after that.
    failure: OnceLock<String>,
}

impl Sandbox {
    /// No program is taken from the projects that hold the `checked` paths.
    pub fn new(checked: &[PathBuf]) -> Sandbox {
        let programs = Programs::find(checked);
        Sandbox { programs, idle: Mutex::default(), failure: OnceLock::new() }
    }

    pub fn cell(&self) -> Cell<'_> {
        Cell { sandbox: self, warden: None }
    }

    fn idle_or_new_warden(&self) -> Result<Warden, String> {
        if let Some(warden) = self.idle.lock().unwrap().pop() {
            return Ok(warden);
        }
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        self.start_warden().map_err(|cause| {
            self.failure.get_or_init(|| format!("no sandbox, so nothing runs: {cause:#}")).clone()
        })
    }

    fn start_warden(&self) -> anyhow::Result<Warden> {
        let mut command = Command::new(platform::own_program()?);
        command.arg0(warden::NAME).arg(warden::FLAG).stderr(Stdio::null());
        Warden::start(command, &self.programs)
    }
}

/// A place for runs that are to be compared: all see the same paths, and find them empty.
pub struct Cell<'a> {
    sandbox: &'a Sandbox,
    warden: Option<Warden>,
}

impl Cell<'_> {
    /// The error says why the shell could not be run.
    pub fn run(&mut self, shell: Shell, script: &[u8]) -> Result<Outcome, String> {
        self.sandbox.programs.shell(shell.program())?;
        if script.len() as u64 >= limits::FILE_BYTES {
            let (stdout, stderr, limit) = (Vec::new(), Vec::new(), Some(RunLimit::FileSize));
            return Ok(Outcome { shell, stdout, stderr, status: 0, limit, warden: None });
        }
        let mut warden =
            self.warden.take().map_or_else(|| self.sandbox.idle_or_new_warden(), Ok)?;
        let finished =
            warden.begin_run(shell.program(), script).and_then(|()| warden.wait_for_run());
        let Finished { exit: Exit { status, limit }, stdout, stderr } =
            finished.map_err(|cause| format!("cannot run {shell}: {cause}"))?;
        let outcome = Outcome { shell, stdout, stderr, status, limit, warden: Some(warden.id()) };
        self.warden = Some(warden);
        Ok(outcome)
    }

    pub fn made(&self, outcome: &Outcome) -> bool {
        self.warden.as_ref().map(Warden::id) == outcome.warden
    }
}

impl Drop for Cell<'_> {
    fn drop(&mut self) {
        self.sandbox.idle.lock().unwrap().extend(self.warden.take());
    }
}
