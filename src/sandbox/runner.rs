//! Runs the script of a scratch folder under one shell.

use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::launcher::Launcher;
use super::programs::Programs;
use super::scratch::{self, Folders};
use super::wire::Finished;
use super::{platform, watch};
use crate::targets::Program;

/// All that a probe is given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Surroundings {
    pub programs: Programs,
    pub folders: Folders,
    pub path: OsString,
}

pub trait Runner {
    /// No process of the run is left when this returns. It fails at once when `connection` closes.
    fn run(&mut self, shell: Program, connection: BorrowedFd) -> Result<Finished>;
}

/// Starts the shells as children of this process.
pub struct DirectRunner {
    surroundings: Surroundings,
    launcher: Launcher,
}

impl DirectRunner {
    pub fn start(surroundings: Surroundings, boundary: platform::Boundary) -> Result<DirectRunner> {
        std::env::set_current_dir(&surroundings.folders.work)?;
        Ok(DirectRunner { surroundings, launcher: Launcher::start(boundary)? })
    }

    fn command(&self, shell: Program) -> Result<Command> {
        let Surroundings { programs, folders, path } = &self.surroundings;
        let program = programs.shell(shell).map_err(anyhow::Error::msg)?;
        let mut command = self.launcher.supervisor.command(program);
        command
            .args(shell.no_startup_files())
            .arg(scratch::SCRIPT)
            .stdin(Stdio::null())
            .process_group(0)
            .env_clear()
            .env("PATH", path)
            .env("HOME", &folders.home)
            .env("LC_ALL", platform::LOCALE)
            // `/tmp` is out of reach, and here-documents, `=(…)` and mktemp need a place.
            .env("TMPDIR", &folders.temporary)
            .env("TMPPREFIX", folders.temporary.join("zsh"));
        Ok(command)
    }
}

impl Runner for DirectRunner {
    fn run(&mut self, shell: Program, connection: BorrowedFd) -> Result<Finished> {
        let command = self.command(shell)?;
        watch::run(command, &mut self.launcher, &self.surroundings.folders, connection)
    }
}
