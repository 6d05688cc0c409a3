//! What a drill found. These types are also the JSON report.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Signal;

/// One signal to one victim. Processes are given as their command lines.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scenario {
    pub signal: Signal,
    pub victim: String,
    pub survivors: Vec<String>,
    pub casualties: Vec<String>,
    pub victim_ended: bool,
    /// The first programs that were new after the signal, which is where teardown shows.
    pub ran_afterwards: Vec<String>,
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Scenario {
    pub fn is_clean(&self) -> bool {
        self.survivors.is_empty() && self.casualties.is_empty()
    }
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

    /// The session that has this very process as a pane.
    pub fn session_of(&self, process: &Listed) -> Option<&str> {
        let session =
            self.tmux_sessions.iter().find(|session| session.panes.contains(&process.pid));
        session.map(|session| session.name.as_str())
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
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Failure {}
