//! shdrift finds shell code that behaves differently under the shell that really runs it.

mod cli;
mod commands;
mod finding;
mod report;
mod rule;
mod shell;
mod source;

use std::process::ExitCode;

use crate::commands::Exit;

fn main() -> ExitCode {
    let exit = cli::run().unwrap_or_else(|error| {
        report::complain(format_args!("{error:#}"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}
