//! Crashes an orchestrator in a disposable namespace, to see what dies and what is left.
//!
//! `outside` builds one namespace for each run and starts this same program in it as process 1.
//! That is `inside`, which starts the command, signals a victim and answers as `protocol` says.

#[cfg(target_os = "linux")]
mod inside;
mod outcome;
mod outside;
mod protocol;
mod request;
mod signal;
mod sockets;
mod stub;

#[cfg(target_os = "linux")]
pub use inside::take_role;
pub use outcome::{Ending, Failure, Fate, Listed, Pane, Scenario, Snapshot};
pub use outside::run;
pub use request::{Format, Request};
pub use signal::Signal;

/// What a drill tells while it runs.
pub trait Progress: Sync {
    /// Something about the namespace that may change what the command does.
    fn note(&self, note: &str);
    fn finished(&self, scenario: &Scenario, of: usize);
}

#[cfg(not(target_os = "linux"))]
pub fn take_role() {}
