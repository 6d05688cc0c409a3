//! shdrift finds shell code that behaves differently under the shell that really runs it.

mod audit;
mod chain;
mod checks;
mod cli;
mod commands;
mod dialect;
mod directive;
mod discover;
mod drill;
mod files;
mod finding;
mod fix;
mod git;
mod pipeline;
mod prove;
mod report;
mod rule;
mod settings;
mod shell;
mod source;
mod spelling;
mod suppress;
mod syntax;

use std::process::ExitCode;

use crate::commands::Exit;
use crate::prove::sandbox::warden;

fn main() -> ExitCode {
    drill::take_role();
    if warden::is_requested() {
        warden::serve();
        return ExitCode::SUCCESS;
    }
    let exit = cli::run().unwrap_or_else(|error| {
        report::complain(format_args!("{error:#}"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}
