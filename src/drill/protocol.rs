//! What passes between shdrift and its observer in the namespace.
//!
//! The observer's standard input gets a line of JSON (the [`RunPlan`]) and then a tar archive of
//! the first files. An undisturbed run later gets a second line, with the time at which to stop.
//! The observer prints one [`Answer`], and ends at once if its standard input is closed.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Failure, Request, Scenario, Signal};

/// shdrift is mounted under each of these names, and the name tells it what to be.
pub const OBSERVER: &str = "/.shdrift/observer";
pub const LAUNCHER: &str = "/.shdrift/launcher";
pub const STAND_IN: &str = "/.shdrift/stand-in";

#[derive(Serialize, Deserialize)]
pub struct RunPlan {
    pub request: Request,
    /// `None` for the undisturbed run.
    pub signal_plan: Option<SignalPlan>,
    pub working_folder: OsString,
    /// Every file system that can be written to, for the cap on disk.
    pub writable: Vec<OsString>,
    /// For finding lost work. `None` if it is missing or a stand-in.
    pub git: Option<OsString>,
    /// The stand-ins among the first files, which are nobody's work.
    pub stub_files: Vec<OsString>,
    pub archive_bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SignalPlan {
    pub signal: Signal,
    /// The command lines that matched in the first run, in order. Empty in that run itself.
    pub victim_commands: Vec<String>,
    /// Which of them to hit.
    pub turn: usize,
    /// Until when the signal is put off for a command that is still starting.
    pub start_limit: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Signalled(Box<Signalled>),
    Undisturbed(Undisturbed),
    Failed(Failure),
}

#[derive(Serialize, Deserialize)]
pub struct Signalled {
    /// Its casualties are still to be chosen from the suspects.
    pub scenario: Scenario,
    pub suspects: Vec<Death>,
    /// If waiting for the start was in vain: when a long-lived process last came or went.
    pub idle_since: Option<Duration>,
    pub victim_commands: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Undisturbed {
    /// All that ran for a while, whether or not they ended.
    pub commands: Vec<String>,
    pub deaths: Vec<Death>,
}

/// Times count from the start of the command.
#[derive(Clone, Serialize, Deserialize)]
pub struct Death {
    pub pid: i32,
    pub command: String,
    /// The program and the number of its arguments, which random names do not change.
    pub outline: String,
    pub born: Duration,
    pub ended: Duration,
}
