//! `shdrift server`: the Language Server Protocol, on standard input and output.

use anyhow::Result;

use super::{Exit, threads, toolchains};
use crate::base::settings::ToolchainFlags;
use crate::server::{self, Ending};

const EXAMPLES: &str = "\
Examples:
  shdrift server  The command to give your editor; docs/editors.md has the set-up";

/// Show findings in an editor, as a language server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Talk on standard input and output, as it always does
    #[arg(long)]
    stdio: bool,

    #[command(flatten)]
    toolchains: ToolchainFlags,
}

pub fn run(args: Args) -> Result<Exit> {
    threads::start_pool();
    Ok(match server::serve(toolchains::named(&args.toolchains)?, threads::half_pool)? {
        Ending::AfterShutdown => Exit::Clean,
        // The protocol asks for status 1.
        Ending::Abrupt => Exit::Findings,
    })
}
