//! Crashes an orchestrator in a disposable namespace, to see what dies and what is left.
//!
//! `outside` builds one namespace for each run and starts this same program in it as process 1.
//! That is `inside`, which starts the command, signals a victim and answers as `protocol` says.

#[cfg(target_os = "linux")]
mod inside;
mod outcome;
mod outside;
mod protocol;
mod signal;
mod sockets;

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
pub use inside::take_role;
pub use outcome::{Failure, Fate, Listed, Scenario, Snapshot};
pub use outside::run;
pub use signal::Signal;

/// What the user asked for. The patterns are valid regular expressions.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub command: Vec<OsString>,
    /// Without one, the victim is the command itself.
    pub victim: Option<String>,
    pub signals: Vec<Signal>,
    pub stubs: Vec<String>,
    pub keep: Vec<String>,
    pub read_only: Vec<OsString>,
    pub after: Option<Duration>,
    pub ready: Option<String>,
    pub grace: Duration,
    pub caps: Caps,
}

/// What one run may use.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Caps {
    pub time: Duration,
    pub processes: usize,
    pub memory_mib: u32,
    pub disk_mib: u32,
}

/// What a drill tells while it runs.
pub trait Progress: Sync {
    /// Something about the namespace that may change what the command does.
    fn note(&self, note: &str);
    fn finished(&self, scenario: &Scenario, of: usize);
}

#[cfg(not(target_os = "linux"))]
pub fn take_role() {}
