//! What a drill found. These types are also the JSON report.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Signal;
use crate::targets::Dialect;

/// One signal to one victim. Processes are given as their command lines.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scenario {
    pub signal: Signal,
    pub victim: String,
    pub victim_pane: Option<Pane>,
    /// `None` if the victim is no shell.
    pub victim_shell: Option<Dialect>,
    pub survivors: Vec<String>,
    pub casualties: Vec<String>,
    /// Paths whose content was in no commit at the signal, and is gone after it.
    pub lost_files: Vec<String>,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
    /// How the command ended, if it did so before the signal.
    pub launcher: Option<Ending>,
    pub victim_ended: bool,
    /// The first programs that were new after the signal, which is where teardown shows.
    pub ran_afterwards: Vec<String>,
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Scenario {
    pub fn is_clean(&self) -> bool {
        self.survivors.is_empty() && self.casualties.is_empty() && self.lost_files.is_empty()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ending {
    /// As a shell would give it: 128 more than the signal, if one ended it.
    pub status: i32,
    pub signal: Option<i32>,
    /// The last lines on its terminal.
    pub output: Vec<String>,
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.signal {
            Some(signal) => write!(formatter, "the command was killed by signal {signal}"),
            None => write!(formatter, "the command exited with status {}", self.status),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pane {
    pub session: String,
    pub window: u32,
    /// `None` if tmux names the window after whatever runs in it.
    pub window_name: Option<String>,
    pub pane: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Each process comes after its parent.
    pub processes: Vec<Listed>,
    pub tmux_sessions: Vec<Session>,
}

impl Snapshot {
    pub fn parent_of(&self, process: &Listed) -> Option<&Listed> {
        self.processes.iter().find(|other| Some(other.pid) == process.parent)
    }

    /// The process, its parent, and so on.
    pub fn lineage<'a>(&'a self, process: &'a Listed) -> impl Iterator<Item = &'a Listed> {
        std::iter::successors(Some(process), |process| self.parent_of(process))
    }

    pub fn victim(&self) -> Option<&Listed> {
        self.processes.iter().find(|process| process.fate == Some(Fate::Victim))
    }

    pub fn mark(&mut self, pid: i32, fate: Fate) {
        if let Some(process) = self.processes.iter_mut().find(|process| process.pid == pid) {
            process.fate = Some(fate);
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    pub pid: i32,
    /// The nearest ancestor that still runs.
    pub parent: Option<i32>,
    pub command: String,
    pub is_tmux_server: bool,
    /// Set for the first process of a pane.
    pub pane: Option<Pane>,
    pub fate: Option<Fate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Victim,
    Survivor,
    Casualty,
    /// It would be a survivor, but `--keep` names it.
    Kept,
    /// It would be a casualty, but it ended in the undisturbed run too.
    EndsByItself,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    pub name: String,
    pub socket: String,
    /// The process that each pane runs.
    pub panes: Vec<i32>,
}

/// A run that gave no answer, with what the user needs to see why.
#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub cause: String,
    /// The end of what the command wrote to its terminal.
    pub output: String,
    pub snapshot: Snapshot,
    /// The signal was put off for a command that seemed to be starting, so an earlier one may work.
    pub was_put_off: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Failure {}
