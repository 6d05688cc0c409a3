//! The command line: which commands exist, and how a mistake in it is worded.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};
use clap::error::ErrorKind;
use clap::{Parser, Subcommand};
use itertools::Itertools;

use super::{Exit, audit, chain, check, compare, completions, drill, explain, init, man, server};

const EXAMPLES: &str = "\
Examples:
  shdrift check                          Check every shell script under this folder
  shdrift check --shell bash,zsh lib.sh  Can both shells source this library?
  shdrift explain zsh-modifier           Read about one rule";

/// Finds shell code that behaves differently under the shell that really runs it, and proves it
#[derive(Parser)]
#[command(name = "shdrift", version, after_help = EXAMPLES, max_term_width = 100)]
// A flag given twice counts the last time, so that a user's can follow a hook's.
#[command(args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Init(init::Args),
    Audit(audit::Args),
    Chain(chain::Args),
    Compare(compare::Args),
    Drill(drill::Args),
    Explain(explain::Args),
    Server(server::Args),
    Completions(completions::Args),
    Man(man::Args),
}

pub fn run() -> Result<Exit> {
    let cli = match Cli::try_parse_from(arguments()) {
        Ok(cli) => cli,
        Err(error) => return answer_without_command(&error),
    };
    match cli.command {
        Command::Check(args) => check::run(args),
        Command::Init(args) => init::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Chain(args) => chain::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Drill(args) => drill::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Server(args) => server::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args),
    }
}

/// pre-commit puts file names after the user's own flags, with no `--` between. So after the hooks'
/// flag, an argument that names a file is that file, even if it starts with a dash.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let from_hook = arguments.iter_mut().skip_while(|argument| *argument != "--only-shell-files");
    for argument in from_hook.skip(1) {
        if argument.as_encoded_bytes().starts_with(b"-") && Path::new(argument).is_file() {
            *argument = Path::new(".").join(&argument).into();
        }
    }
    arguments
}

/// clap hands over `--help` and `--version` as errors too.
fn answer_without_command(error: &clap::Error) -> Result<Exit> {
    let exit = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => Exit::Clean,
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => Exit::Failure,
        _ => bail!(in_one_line(&error.to_string())),
    };
    // Help that nobody reads any more, as in `--help | head -1`, is no failure.
    let _ = error.print();
    Ok(exit)
}

/// Keeps clap's cause and tips, and drops its usage text.
fn in_one_line(message: &str) -> String {
    let is_kept = |paragraph: &&str| {
        !paragraph.starts_with("Usage:") && !paragraph.starts_with("For more information")
    };
    let paragraphs = message.trim_start_matches("error: ").split("\n\n").filter(is_kept);
    paragraphs.map(|paragraph| paragraph.lines().map(str::trim).join(" ")).join("; ")
}
