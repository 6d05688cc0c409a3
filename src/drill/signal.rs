//! The signals that a drill can send, and their names.

use std::fmt;

use clap::ValueEnum;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[repr(i32)]
pub enum Signal {
    Term = libc::SIGTERM,
    Int = libc::SIGINT,
    Hup = libc::SIGHUP,
    Kill = libc::SIGKILL,
    Quit = libc::SIGQUIT,
    Abrt = libc::SIGABRT,
    Pipe = libc::SIGPIPE,
    Alrm = libc::SIGALRM,
    Usr1 = libc::SIGUSR1,
    Usr2 = libc::SIGUSR2,
}

impl Signal {
    pub const USUAL: [Signal; 4] = [Signal::Term, Signal::Int, Signal::Hup, Signal::Kill];

    /// Takes what `kill` takes: `KILL`, `sigkill` or `9`.
    pub fn named(text: &str) -> Result<Signal, String> {
        let upper = text.trim().to_ascii_uppercase();
        let name = upper.strip_prefix("SIG").unwrap_or(&upper);
        let all = Signal::value_variants();
        let is_meant = |it: &Signal| it.to_string() == name || name.parse() == Ok(*it as i32);
        let found = all.iter().copied().find(is_meant);
        found.ok_or_else(|| format!("choose from {}", all.iter().join(", ")))
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_ascii_uppercase())
    }
}
