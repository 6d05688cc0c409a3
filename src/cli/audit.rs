//! `shdrift audit`: a check with every rule, and a report to hand to the team.

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, baseline, check, input};
use crate::audit;
use crate::audit::drills::Results;
use crate::audit::report::{Audit, Format};
use crate::base::rule::Tier;
use crate::base::settings::CheckFlags;
use crate::report::{self, Detail};

const EXAMPLES: &str = "\
Examples:
  shdrift audit                               Every script under this folder
  shdrift audit --format html >audit.html     One page to hand to the team
  shdrift audit --drill drill.json            With what `drill --format json` showed
  shdrift audit --shell bash                  What ties this project to zsh?

Exit status: 0 nothing but notes, 1 errors or warnings, 2 shdrift could not do the job.";

/// Find how a project's scripts lose work, leak processes or hide failure
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: CheckFlags,

    /// Record the findings in this file instead of reporting them
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,

    /// Join the results of `drill --format json` to the findings that they confirm; repeats
    #[arg(long, value_name = "FILE", conflicts_with = "write_baseline")]
    drill: Vec<PathBuf>,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Show every finding, note and file in full
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let (settings, _) = input::prepare(args.flags, Tier::Audit)?;
    if let Some(path) = &args.write_baseline {
        let format = match args.format {
            Format::Json => report::Format::Json,
            Format::Sarif => report::Format::Sarif,
            Format::Pretty | Format::Short | Format::Github | Format::Markdown | Format::Html => {
                report::Format::Pretty
            }
        };
        return baseline::write(path, settings, audit::analyse, format);
    }
    let drills = Results::read(&args.drill, settings.files.working_folder())?;
    let (project, report) =
        audit::with_history(audit::analyse(&settings, input::TERMINAL)?, &settings);
    let audit = Audit::new(&project, report, drills, &settings);
    let exit = check::conclude(&audit.report);
    audit.print(args.format, if args.verbose { Detail::Full } else { Detail::Brief })?;
    Ok(exit)
}
