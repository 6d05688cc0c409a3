//! `shdrift check`: find what behaves differently, and prove it.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::input::{self, TERMINAL};
use super::{Exit, baseline};
use crate::audit::with_history;
use crate::base::finding::Finding;
use crate::base::rule::Tier;
use crate::base::settings::{CheckFlags, Settings};
use crate::fix::{self, Change};
use crate::pipeline::{Analysis, Report, unchecked_platforms};
use crate::report::text::{cut, place, sentence};
use crate::report::{self, Detail, Format, counted};
use crate::targets::Targets;

const MOST_REASONS: usize = 40;

const EXAMPLES: &str = "\
Examples:
  shdrift check                                   Every shell script under this folder
  shdrift check --shell bash,zsh lib.sh           Can both shells source this library?
  shdrift check --fix                             Apply the fixes that are proven
  shdrift check --write-baseline known.json       Record today's findings...
  shdrift check --baseline known.json             ...and report only new ones

Exit status: 0 nothing but notes, 1 errors or warnings, 2 shdrift could not do the job.";

/// Find code that behaves differently under the shell that runs it, and prove it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: CheckFlags,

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

    /// Fold nothing: show every finding and note in full, with its probe
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let (mut settings, stdin) = input::prepare(args.flags, Tier::Default)?;
    if let Some(path) = &args.write_baseline {
        return baseline::write(path, settings, Analysis::of, args.format);
    }
    let detail = if args.verbose { Detail::Full } else { Detail::Brief };
    if args.diff {
        return print_patch(&mut settings, detail);
    }
    if args.fix && settings.reads_stdin() {
        return filter(&mut settings, &stdin, detail);
    }
    let analysis = match (args.fix, args.format) {
        (true, _) => apply_fixes(&mut settings)?,
        // Only these formats show the edits, and proving them takes time.
        (false, format) if format == Format::Sarif || format == Format::Json && args.verbose => {
            let mut analysis = Analysis::of(&settings, TERMINAL)?;
            fix::attach(&mut analysis, &mut settings);
            analysis
        }
        (false, _) => Analysis::of(&settings, TERMINAL)?,
    };
    let (project, mut report) = with_history(analysis, &settings);
    report.hints.extend(unchecked_platforms(&project, &settings));
    let exit = conclude(&report);
    if args.fix && !matches!(args.format, Format::Pretty | Format::Json) {
        explain_declined(&report, detail);
    }
    report.print(args.format, detail)?;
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

fn apply_fixes(settings: &mut Settings) -> Result<Analysis> {
    let saved = settings.files.clone();
    let (mut changes, mut analysis) = fix::converge(settings, TERMINAL)?;
    let mut problems = Vec::new();
    fix::uninterrupted(|| {
        changes.retain(|change| {
            let failure = change.save().err();
            let path = change.source.path.display();
            problems.extend(failure.as_ref().map(|cause| format!("{path}: not fixed: {cause:#}")));
            failure.is_none()
        })
    })?;
    if !problems.is_empty() {
        settings.files = saved;
        analysis = Analysis::on(analysis.runner, settings, TERMINAL)?;
        analysis.report.problems.extend(problems);
    }
    announce("Fixed", &changes);
    Ok(analysis)
}

/// `--fix -` prints the script, fixed or not, so that an editor can pipe a buffer through.
fn filter(settings: &mut Settings, unchanged: &[u8], detail: Detail) -> Result<Exit> {
    ensure!(
        settings.paths.len() == 1,
        "`--fix -` prints the fixed script, so it takes no other path"
    );
    let (mut changes, analysis) = fix::converge(settings, TERMINAL)?;
    // Standard input is read first, so it is the first unit.
    let script = analysis.project.units.first().map(|unit| &unit.source.real_path);
    changes.retain(|change| Some(&change.source.real_path) == script);
    report::print_code(changes.first().map_or(unchanged, |change| &change.fixed))?;
    announce("Fixed", &changes);
    let (_, report) = analysis.into_parts();
    explain_declined(&report, detail);
    if let count @ 1.. = report.faults().count() {
        report::tell(format_args!(
            "{} left; run without --fix for advice.",
            counted(count, "finding")
        ));
    }
    Ok(conclude(&report))
}

fn print_patch(settings: &mut Settings, detail: Detail) -> Result<Exit> {
    let (changes, analysis) = fix::converge(settings, TERMINAL)?;
    let patch: Vec<u8> = changes.iter().flat_map(|it| it.patch(&*settings.files)).collect();
    report::print_code(&patch)?;
    announce("Would fix", &changes);
    let (_, report) = analysis.into_parts();
    explain_declined(&report, detail);
    Ok(match conclude(&report) {
        Exit::Failure => Exit::Failure,
        _ if changes.is_empty() => Exit::Clean,
        _ => Exit::Findings,
    })
}

/// On standard error, where the report itself has no place for the reasons.
fn explain_declined(report: &Report, detail: Detail) {
    let declined = report.faults().filter_map(|it| Some((it, it.fix_declined.as_deref()?)));
    let (listed, without_rewrite): (Vec<_>, Vec<_>) =
        declined.partition(|it| it.1 != fix::NONE_KNOWN || detail == Detail::Full);
    let line = |(finding, reason): (&Finding, &str)| {
        let (at, rule) = (place(&finding.location), finding.rule.name);
        format!("Not fixed: {at} [{rule}]: {}\n", sentence(reason))
    };
    cut(listed.into_iter().map(line).collect(), MOST_REASONS, detail)
        .lines()
        .for_each(report::tell);
    if !without_rewrite.is_empty() {
        let findings = counted(without_rewrite.len(), "finding");
        report::tell(format_args!(
            "Not fixed: {findings} with no known rewrite; --verbose lists them."
        ));
    }
}

fn announce(verb: &str, changes: &[Change]) {
    if !changes.is_empty() {
        let findings = counted(changes.iter().map(|change| change.count).sum(), "finding");
        report::tell(format_args!("{verb} {findings} in {}.", counted(changes.len(), "file")));
    }
    let untried: Targets = changes.iter().map(|change| change.untried).collect();
    if !untried.is_empty() {
        report::tell(format_args!(
            "The new code was not run on the programs of {untried}; it draws no finding there."
        ));
    }
}
