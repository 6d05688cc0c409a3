//! The end of a warden that its starter holds.

use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use anyhow::Result;
use serde::Serialize;

use super::limits;
use super::toolchains::Toolchain;
use super::wire::{self, Exit, Finished, Launch, Request};
use crate::targets::Targets;

pub struct Warden {
    process: Child,
    connection: BufReader<UnixStream>,
    /// Whose programs it has been sent.
    toolchains: Targets,
}

impl Warden {
    /// Returns once the warden has set up its sandbox.
    pub fn start(mut command: Command, setup: &impl Serialize) -> Result<Warden> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).spawn();
        // The command holds the other end, which must close if the warden dies.
        drop(command);
        let process = process.map_err(|error| limits::cannot_start("a process", error))?;
        let mut warden =
            Warden { process, connection: BufReader::new(ours), toolchains: Targets::NONE };
        wire::send(warden.connection.get_ref(), setup, [])?;
        let (ready, []): (Result<(), String>, _) = wire::receive(&mut warden.connection)?;
        ready.map_err(anyhow::Error::msg)?;
        Ok(warden)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn begin_run(
        &mut self,
        launch: Launch,
        toolchain: Option<&Toolchain>,
        script: &[u8],
    ) -> io::Result<()> {
        let new = launch.toolchain.filter(|&it| !self.toolchains.contains(it));
        self.toolchains = self.toolchains | new.into_iter().collect();
        let programs = new.and(toolchain).map(|it| it.programs.clone());
        wire::send(self.connection.get_ref(), &Request { launch, programs }, [script])
    }

    pub fn wait_for_run(&mut self) -> io::Result<Finished> {
        let (exit, [stdout, stderr]): (Result<Exit, String>, _) =
            wire::receive(&mut self.connection)?;
        Ok(Finished { exit: exit.map_err(io::Error::other)?, stdout, stderr })
    }
}

/// Readable when the run has ended.
impl AsFd for Warden {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.connection.get_ref().as_fd()
    }
}

impl Drop for Warden {
    /// Returns once the warden has cleaned up.
    fn drop(&mut self) {
        let _ = self.connection.get_ref().shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}
