//! `shdrift audit`: a check with every rule, and a report to hand to the team.

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, check};
use crate::audit::report::{Audit, Format};
use crate::base::rule::Tier;
use crate::base::settings::{Flags, Settings};
use crate::pipeline::Analysis;
use crate::report::{self, Detail};

const EXAMPLES: &str = "\
Examples:
  shdrift audit                               Every script under this folder
  shdrift audit --format html >audit.html     One page to hand to the team
  shdrift audit --shell bash                  What ties this project to zsh?

Exit status: 0 nothing but notes, 1 errors or warnings, 2 shdrift could not do the job.";

/// Find how a project's scripts lose work, leak processes or hide failure
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,

    /// Record the findings in this file instead of reporting them
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Show every finding, note and file in full
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let settings = Settings::new(args.flags, Tier::Audit)?;
    if let Some(path) = &args.write_baseline {
        let format = match args.format {
            Format::Json => report::Format::Json,
            Format::Sarif => report::Format::Sarif,
            Format::Pretty | Format::Short | Format::Github | Format::Markdown | Format::Html => {
                report::Format::Pretty
            }
        };
        return check::write_baseline(path, settings, format);
    }
    let (project, report) = Analysis::of(&settings)?.into_parts();
    let audit = Audit::new(&project, report, subject(&settings));
    let exit = check::conclude(&audit.report);
    audit.print(args.format, if args.verbose { Detail::Full } else { Detail::Brief })?;
    Ok(exit)
}

/// By name alone, so that a page which is passed on tells nothing of this machine.
fn subject(settings: &Settings) -> String {
    let name = |path: &PathBuf| {
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    };
    report::summary::listed(&settings.paths.iter().map(name).collect::<Vec<_>>(), 3)
}
