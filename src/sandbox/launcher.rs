//! The one confined thread of a warden, which starts the shells.
//!
//! Linux confines threads, and a process inherits the confinement of the thread that starts it.
//! So the boundary is set up once, and a run costs a plain `posix_spawn`.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::Result;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::limits;
use super::platform::{Boundary, Supervisor};

pub struct Launcher {
    pub supervisor: Supervisor,
    commands: Sender<Command>,
    /// For each command: its process id or a negated error number, then 0 once it has exited.
    /// A pipe, because the warden waits for it together with other descriptors.
    events: PipeReader,
}

impl Launcher {
    pub fn start(boundary: Boundary) -> Result<Launcher> {
        let (commands, queue) = mpsc::channel();
        let (events, reporter) = io::pipe()?;
        let (tell, confinement) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let supervisor = boundary.confine_this_thread();
            let is_confined = supervisor.is_ok();
            if tell.send(supervisor).is_ok() && is_confined {
                let _ = launch_all(queue, reporter);
            }
        });
        thread.map_err(|error| limits::cannot_start("a thread", error))?;
        Ok(Launcher { supervisor: confinement.recv()??, commands, events })
    }

    pub fn spawn(&self, command: Command) -> io::Result<()> {
        self.commands.send(command).map_err(|_| io::Error::other("the launcher has ended"))
    }

    /// Readable when `started` or `exited` would not block.
    pub fn events(&self) -> BorrowedFd<'_> {
        self.events.as_fd()
    }

    pub fn started(&self) -> io::Result<Pid> {
        let number = self.next_number()?;
        Pid::from_raw(number.max(0)).ok_or_else(|| io::Error::from_raw_os_error(-number))
    }

    /// The process is left unreaped, so that its id cannot be reused yet.
    pub fn exited(&self) -> io::Result<()> {
        self.next_number().map(drop)
    }

    fn next_number(&self) -> io::Result<i32> {
        let mut number = [0; size_of::<i32>()];
        (&self.events).read_exact(&mut number)?;
        Ok(i32::from_ne_bytes(number))
    }
}

fn launch_all(queue: Receiver<Command>, mut reporter: PipeWriter) -> io::Result<()> {
    let mut report = |number: i32| reporter.write_all(&number.to_ne_bytes());
    for mut command in queue {
        let spawned = command.spawn();
        // The command holds the write ends of the output pipes.
        drop(command);
        match spawned {
            Ok(child) => {
                let pid = Pid::from_child(&child);
                report(pid.as_raw_nonzero().get())?;
                let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                retry_on_intr(|| waitid(WaitId::Pid(pid), options))?;
                report(0)?;
            }
            Err(error) => report(-error.raw_os_error().unwrap_or(libc::EINVAL))?,
        }
    }
    Ok(())
}
