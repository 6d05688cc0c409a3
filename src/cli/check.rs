//! `shdrift check`: find what behaves differently, and prove it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Exit;
use crate::base::rule::Tier;
use crate::base::settings::{Flags, Settings};
use crate::fix::{self, Change};
use crate::pipeline::{self, Analysis};
use crate::report::{self, Detail, Format, Report, counted, visible_path};
use crate::suppress::Baseline;

const EXAMPLES: &str = "\
Examples:
  shdrift check                                   Every shell script under this folder
  shdrift check --shell bash,zsh lib/             Would these work under both shells?
  shdrift check --fix                             Apply the fixes that are proven
  shdrift check --write-baseline known.json       Record today's findings...
  shdrift check --baseline known.json             ...and report only new ones

Exit status: 0 nothing but notes, 1 errors or warnings, 2 shdrift could not do the job.";

/// Find code that behaves differently under the shell that runs it, and prove it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,

    /// Apply the fixes that the sandbox proves, and report what is left
    #[arg(long, conflicts_with_all = ["no_run", "write_baseline"])]
    fix: bool,

    /// Print those fixes as a patch, and change nothing
    #[arg(long, conflicts_with_all = ["no_run", "write_baseline", "format"])]
    diff: bool,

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
    let mut settings = Settings::new(args.flags, Tier::Default)?;
    if let Some(path) = &args.write_baseline {
        return write_baseline(path, settings, args.format);
    }
    if args.diff {
        return print_patch(&mut settings);
    }
    if args.fix && settings.paths.iter().any(|path| path.as_os_str() == "-") {
        return filter(&mut settings);
    }
    let report = match (args.fix, args.format) {
        (true, _) => apply_fixes(&mut settings)?,
        // Only these formats show the edits, and proving them takes time.
        (false, format) if format == Format::Sarif || format == Format::Json && args.verbose => {
            let mut analysis = Analysis::of(&settings)?;
            fix::attach(&mut analysis, &mut settings);
            analysis.into_report()
        }
        (false, _) => pipeline::check(&settings)?,
    };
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

fn apply_fixes(settings: &mut Settings) -> Result<Report> {
    let (mut changes, mut analysis) = fix::converge(settings)?;
    let mut problems = Vec::new();
    changes.retain(|change| {
        let failure = change.save().err();
        let path = change.source.path.display();
        problems.extend(failure.as_ref().map(|cause| format!("{path}: not fixed: {cause:#}")));
        failure.is_none()
    });
    if !problems.is_empty() {
        settings.drafts.clear();
        analysis = Analysis::on(analysis.runner, settings)?;
        analysis.report.problems.extend(problems);
    }
    announce("Fixed", &changes);
    Ok(analysis.into_report())
}

/// `--fix -` prints the script, fixed or not, so that an editor can pipe a buffer through.
fn filter(settings: &mut Settings) -> Result<Exit> {
    ensure!(
        settings.paths.len() == 1,
        "`--fix -` prints the fixed script, so it takes no other path"
    );
    let (mut changes, analysis) = fix::converge(settings)?;
    // Standard input is read first, so it is the first unit.
    let script = analysis.project.units.first().map(|unit| &unit.source.real_path);
    changes.retain(|change| Some(&change.source.real_path) == script);
    let unchanged = settings.stdin.get().map_or(&[][..], Vec::as_slice);
    report::print_bytes(changes.first().map_or(unchanged, |change| &change.fixed))?;
    announce("Fixed", &changes);
    let report = analysis.into_report();
    if let count @ 1.. = report.faults().count() {
        report::tell(format_args!(
            "{} left; run without --fix to see why.",
            counted(count, "finding")
        ));
    }
    Ok(conclude(&report))
}

fn print_patch(settings: &mut Settings) -> Result<Exit> {
    let (changes, analysis) = fix::converge(settings)?;
    report::print_bytes(&changes.iter().flat_map(Change::patch).collect::<Vec<u8>>())?;
    announce("Would fix", &changes);
    Ok(match conclude(&analysis.report) {
        Exit::Failure => Exit::Failure,
        _ if changes.is_empty() => Exit::Clean,
        _ => Exit::Findings,
    })
}

fn announce(deed: &str, changes: &[Change]) {
    if !changes.is_empty() {
        let findings = counted(changes.iter().map(|change| change.count).sum(), "finding");
        report::tell(format_args!("{deed} {findings} in {}.", counted(changes.len(), "file")));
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
