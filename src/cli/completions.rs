//! `shdrift completions`: the script that teaches a shell to complete shdrift's arguments.

use anyhow::Result;
use clap::CommandFactory;

use super::Exit;
use super::arguments::Cli;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  shdrift completions bash >~/.local/share/bash-completion/completions/shdrift
  shdrift completions zsh >~/.zfunc/_shdrift";

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that you type in
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "shdrift", &mut script);
    report::print_bytes(&script)?;
    Ok(Exit::Clean)
}
