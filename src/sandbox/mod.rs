//! Runs untrusted scripts where they can harm nothing. `docs/sandbox.md` is the manual.
//!
//! shdrift never starts a shell itself. It starts wardens: copies of its own program, each with
//! one scratch folder, that run one script at a time. A warden cleans up as soon as its connection
//! to shdrift closes, so nothing outlives a SIGKILL.

pub mod bubblewrap;
mod client;
mod clock;
mod launcher;
mod left_files;
mod limits;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod platform;
mod programs;
mod runner;
mod scratch;
mod toolchains;
pub mod warden;
mod watch;
mod wire;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

use client::Warden;
use left_files::LeftFiles;
use limits::RunLimit;
use programs::Programs;
use toolchains::Toolchains;
pub use toolchains::{Toolchain, folder_of_programs};
pub use wire::Launch;
use wire::{Exit, Finished};

use crate::base::disk::search_path::{SYSTEM_PATH, SearchPath};
use crate::targets::Target;

/// Whether output depends on the folder of the run, so that a replay elsewhere would not give it.
pub fn shows_scratch_path(output: &str) -> bool {
    output.contains(scratch::SHOWN_ROOT)
}

/// Whether output names the folder from which a target's programs are started here.
pub fn shows_toolchain_path(output: &str) -> bool {
    output.contains(&format!("{}/{}/", scratch::SHOWN_ROOT, scratch::TOOLCHAINS))
}

/// Whether a run with no target finds a program of this name.
pub fn is_installed(name: &str) -> bool {
    SYSTEM_PATH.iter().any(|folder| Path::new(folder).join(name).is_file())
}

/// What one shell did with a script.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// 128 + n after signal n.
    pub status: i32,
    /// The limit that stopped or may have changed the run.
    pub limit: Option<RunLimit>,
    /// If the launch asked for them.
    pub files: Option<LeftFiles>,
    warden: Option<u32>,
}

pub struct Sandbox {
    programs: Programs,
    pub toolchains: Toolchains,
    idle: Mutex<Vec<Warden>>,
    /// Why a warden could not be set up. No other is tried after that.
    failure: OnceLock<String>,
}

impl Sandbox {
    /// No program is taken from the projects that hold the `checked` paths.
    pub fn new(checked: &[PathBuf], toolchains: &[(Target, PathBuf)]) -> Sandbox {
        let search_path = SearchPath::outside(checked);
        let toolchains = Toolchains::new(toolchains, &search_path);
        let programs = Programs::find(&search_path, &toolchains);
        Sandbox { programs, toolchains, idle: Mutex::default(), failure: OnceLock::new() }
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
    pub fn run(&mut self, launch: Launch, script: &[u8]) -> Result<Outcome, String> {
        if !launch.has_own_shell {
            self.sandbox.programs.shell(launch.program)?;
        }
        if script.len() as u64 >= limits::FILE_BYTES {
            let (stdout, stderr, limit) = (Vec::new(), Vec::new(), Some(RunLimit::FileSize));
            return Ok(Outcome { stdout, stderr, status: 0, limit, files: None, warden: None });
        }
        let mut warden =
            self.warden.take().map_or_else(|| self.sandbox.idle_or_new_warden(), Ok)?;
        let toolchain = launch.toolchain.and_then(|it| self.sandbox.toolchains.of(it));
        let finished =
            warden.begin_run(launch, toolchain, script).and_then(|()| warden.wait_for_run());
        let Finished { exit: Exit { status, limit, files }, stdout, stderr } =
            finished.map_err(|cause| format!("cannot run {launch}: {cause}"))?;
        let outcome = Outcome { stdout, stderr, status, limit, files, warden: Some(warden.id()) };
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
