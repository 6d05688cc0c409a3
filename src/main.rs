//! shdrift finds shell code that behaves differently under the shell that really runs it.

mod cli;
mod commands;
mod directive;
mod discover;
mod files;
mod finding;
mod git;
mod pipeline;
mod report;
mod rule;
mod settings;
mod shell;
mod source;
mod spelling;
mod suppress;

use std::process::ExitCode;

use crate::commands::Exit;

fn main() -> ExitCode {
    let exit = cli::run().unwrap_or_else(|error| {
        report::complain(format_args!("{error:#}"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}
