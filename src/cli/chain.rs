//! `shdrift chain`: who sources or runs whom, and under which shell.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::base::rule::Tier;
use crate::base::settings::CheckFlags;
use crate::pipeline;
use crate::report::{self, Detail, chain::Format, chain::Map};
use crate::targets::{Dialect, Target};

const EXAMPLES: &str = "\
Examples:
  shdrift chain                  The tree of every script under this folder
  shdrift chain lib/util.sh      Who calls this library, and what it calls
  shdrift chain --shell bash     The same tree if bash ran the scripts

Exit status: 0, or 2 if shdrift could not do the job.";

/// Draw who sources or runs whom, and under which shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files and folders to draw; `-` reads standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What if these shells ran every file that nothing sources
    #[arg(long, value_delimiter = ',', value_name = "SHELLS")]
    shell: Vec<Dialect>,

    /// Show which shell each name leads to on these kinds of machine
    #[arg(long, value_delimiter = ',', value_name = "TARGETS", ignore_case = true)]
    target: Vec<Target>,

    /// Use this configuration instead of the nearest shdrift.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Treat standard input as the file at this path
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,

    /// How to write the chain
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every file, also where many are alike
    #[arg(long, short)]
    verbose: bool,

    /// Changes nothing, since this command runs no proofs
    #[arg(long, hide = true)]
    no_run: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let Args { paths, shell, target, config, stdin_filename, format, verbose, no_run } = args;
    let flags = CheckFlags {
        paths,
        shell,
        target,
        config,
        stdin_filename,
        no_run,
        ..CheckFlags::default()
    };
    let (settings, _) = super::input::prepare(flags, Tier::Default)?;
    let (project, report) = pipeline::load(&settings);
    let exit = super::check::conclude(&report);
    let detail = if verbose { Detail::Full } else { Detail::Brief };
    report::chain::print(&Map::of(&project, &*settings.files), &report, format, detail)?;
    Ok(exit)
}
