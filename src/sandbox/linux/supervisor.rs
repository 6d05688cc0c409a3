//! Counts a run's new processes, and decides the system calls that the filter passes to the warden.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::FxHashSet;

use super::super::limits::RunLimit;
use super::seccomp_notify::{Listener, Response};
use super::{filter, metadata, processes, shared_folders, signals};

/// Live processes are counted after this many have started. `RLIMIT_NPROC` does not bind root.
const STARTS_BETWEEN_COUNTS: usize = 32;
const MOST_STARTS: usize = 4096;

pub enum Supervisor {
    Listening {
        listener: Listener,
        writable: Vec<PathBuf>,
        started: FxHashSet<i32>,
    },
    /// No call is passed on. A namespace numbers its processes in order, and that counts them.
    InNamespace {
        id_before_run: Option<usize>,
    },
}

impl Supervisor {
    pub(super) fn listening(listener: Listener, writable: Vec<PathBuf>) -> Supervisor {
        Supervisor::Listening { listener, writable, started: FxHashSet::default() }
    }

    pub(super) fn in_namespace() -> Supervisor {
        Supervisor::InNamespace { id_before_run: None }
    }

    pub fn command(&self, program: &Path) -> Command {
        Command::new(program)
    }

    pub fn begin_run(&mut self) {
        match self {
            Supervisor::Listening { started, .. } => started.clear(),
            Supervisor::InNamespace { id_before_run } => *id_before_run = processes::newest_id(),
        }
    }

    pub fn has_started_too_many(&self) -> bool {
        let started = match self {
            Supervisor::Listening { started, .. } => Some(started.len()),
            Supervisor::InNamespace { id_before_run } => (processes::newest_id()
                .zip(*id_before_run))
            .and_then(|(newest, before)| newest.checked_sub(before)),
        };
        started.is_some_and(|count| count > MOST_STARTS)
    }

    /// Readable when a call waits for its answer.
    pub fn notifications(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Supervisor::Listening { listener, .. } => Some(listener.as_fd()),
            Supervisor::InNamespace { .. } => None,
        }
    }

    /// Answers one call, unless it would take the run over a limit.
    pub fn respond(&mut self) -> Option<RunLimit> {
        let Supervisor::Listening { listener, writable, started } = self else { return None };
        let call = listener.receive()?;
        let response = match call.number {
            number if filter::FIRST_CALLS.contains(&number) => {
                let is_due = started.insert(call.thread)
                    && started.len().is_multiple_of(STARTS_BETWEEN_COUNTS);
                if is_due && processes::are_too_many() {
                    return Some(RunLimit::Processes);
                }
                Response::Continue
            }
            number if filter::SIGNALS.contains(&number) => signals::decide(&call),
            number if number == filter::ACCESS_CHECK.0 => shared_folders::decide(&call),
            // It comes here only so that it stays unanswered once the run is being ended.
            libc::SYS_setpgid => Response::Continue,
            _ => Response::Done(metadata::change(&call, writable)),
        };
        call.answer(response);
        None
    }
}
