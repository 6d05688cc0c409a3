//! `shdrift check`: find what behaves differently, and prove it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Exit;
use crate::pipeline;
use crate::report::{self, Detail, Format, Report, counted, visible_path};
use crate::rule::Tier;
use crate::settings::{Flags, Settings};
use crate::suppress::Baseline;

const EXAMPLES: &str = "\
Examples:
  shdrift check                                   Every shell script under this folder
  shdrift check --shell bash,zsh lib/             Would these work under both shells?
  shdrift check --write-baseline known.json       Record today's findings...
  shdrift check --baseline known.json             ...and report only new ones

Exit status: 0 nothing but notes, 1 errors or warnings, 2 shdrift could not do the job.";

/// Find code that behaves differently under the shell that runs it, and prove it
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

    /// Show every finding and note in full, with its probe
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let settings = Settings::new(args.flags, Tier::Default)?;
    if let Some(path) = &args.write_baseline {
        return write_baseline(path, settings, args.format);
    }
    let report = pipeline::check(&settings)?;
    let exit = conclude(&report);
    report.print(args.format, if args.verbose { Detail::Full } else { Detail::Brief })?;
    Ok(exit)
}

/// Says what could not be done, and gives the exit status.
pub fn conclude(report: &Report) -> Exit {
    report.problems.iter().for_each(report::complain);
    match report.faults().next() {
        _ if !report.problems.is_empty() => Exit::Failure,
        Some(_) => Exit::Findings,
        None => Exit::Clean,
    }
}

pub fn write_baseline(path: &Path, mut settings: Settings, format: Format) -> Result<Exit> {
    let failure = || format!("cannot write the baseline {}", path.display());
    Baseline::ensure_replaceable(path).with_context(failure)?;
    settings.baseline = None;
    let report = pipeline::check(&settings)?;
    // A run that missed some files would drop what the baseline records for them.
    if conclude(&report) == Exit::Failure {
        return Ok(Exit::Failure);
    }
    let count = Baseline::write(path, &report.findings, &settings).with_context(failure)?;
    match format {
        Format::Json | Format::Sarif => report.print(format, Detail::Brief)?,
        Format::Pretty | Format::Short | Format::Github => {
            let (findings, path) = (counted(count, "finding"), visible_path(path));
            report::print(&format!("Recorded {findings} in {path}.\n"))?;
        }
    }
    Ok(Exit::Clean)
}
