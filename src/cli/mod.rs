//! The command line. There is one module for each command, each with its `Args` and a `run`.

mod arguments;
mod audit;
mod baseline;
mod chain;
mod check;
mod compare;
mod completions;
mod drill;
mod explain;
mod init;
mod input;
mod man;
mod server;
mod threads;
mod toolchains;

use std::process::ExitCode;

use crate::sandbox::warden;
use crate::{drill::take_role, report};

/// The exit status, which is the same in every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Nothing to report but notes.
    Clean = 0,
    /// Errors or warnings, shells that differ, or processes that a drill left behind.
    Findings = 1,
    /// shdrift could not do the job.
    Failure = 2,
}

pub fn main() -> ExitCode {
    take_role();
    if warden::is_requested() {
        warden::serve();
        return ExitCode::SUCCESS;
    }
    let exit = arguments::run().unwrap_or_else(|error| {
        report::complain(format_args!("{error:#}"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}
