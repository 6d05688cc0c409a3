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
use super::wire::{Finished, Launch};
use super::{platform, watch};

/// All that a probe is given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Surroundings {
    pub programs: Programs,
    pub folders: Folders,
    pub path: OsString,
}

pub trait Runner {
    /// No process of the run is left when this returns. It fails at once when `connection` closes.
    fn run(&mut self, launch: Launch, connection: BorrowedFd) -> Result<Finished>;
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

    fn command(&self, launch: Launch) -> Result<Command> {
        let Surroundings { programs, folders, path } = &self.surroundings;
        let (shell, toolchain) = (launch.program, launch.toolchain.map(|it| folders.toolchain(it)));
        let program = match toolchain.as_ref().filter(|_| launch.has_own_shell) {
            Some(folder) => folder.join(shell.name()),
            None => programs.shell(shell).map_err(anyhow::Error::msg)?.to_owned(),
        };
        let mut command = self.launcher.supervisor.command(&program);
        command
            .args(shell.no_startup_files())
            .arg(scratch::SCRIPT)
            .stdin(Stdio::null())
            .process_group(0)
            .env_clear()
            .env("PATH", toolchain.as_ref().map_or(path.as_os_str(), |it| it.as_os_str()))
            .env("HOME", &folders.home)
            .env("LC_ALL", platform::LOCALE)
            // `/tmp` is out of reach, and here-documents, `=(…)` and mktemp need a place.
            .env("TMPDIR", &folders.temporary)
            .env("TMPPREFIX", folders.temporary.join("zsh"));
        Ok(command)
    }
}

impl Runner for DirectRunner {
    fn run(&mut self, launch: Launch, connection: BorrowedFd) -> Result<Finished> {
        let command = self.command(launch)?;
        watch::run(command, &mut self.launcher, &self.surroundings.folders, connection)
    }
}
