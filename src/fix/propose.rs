//! One proven rewrite for each finding that has one.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::verify;
use crate::base::finding::{Edit, Severity, Verdict};
use crate::base::settings::Settings;
use crate::base::source::Span;
use crate::checks::rewrite::Fault;
use crate::checks::{Drift, Probe, Suspect};
use crate::pipeline::Analysis;
use crate::semantic::UnitId;
use crate::targets::Shell;

pub struct Rewrite {
    /// Its place in [`Analysis::suspects`].
    pub suspect: usize,
    pub unit: UnitId,
    /// The code that the proof is about, which no other rewrite may change at the same time.
    pub span: Span,
    pub edits: Vec<Edit>,
}

/// In the order of the text, and with no overlap: of two that touch, one waits for the next round.
pub fn rewrites(analysis: &Analysis, settings: &Settings) -> Vec<Rewrite> {
    let ours = our_paths(settings);
    let undecided = files_of_unclear_intent(analysis, settings.first_what_if);
    let is_eligible = |Suspect { finding, .. }: &Suspect, drift: &Drift| {
        let path = &finding.location.source.real_path;
        finding.severity > Severity::Note
            && finding.proof.verdict != Verdict::NotRun
            && analysis.project.unit(drift.unit).is_file()
            && !undecided.contains(&drift.unit)
            && ours.iter().any(|folder| path.starts_with(folder))
            && !settings.is_excluded(path)
    };
    let eligible: Vec<_> =
        drifts(analysis).filter(|(_, it, drift)| is_eligible(it, drift)).collect();
    let progress = (analysis.observer.progress)("proving fixes", eligible.len());
    let proven = eligible.into_par_iter().with_max_len(1).filter_map(|(index, suspect, drift)| {
        progress();
        let fault = fault(analysis, suspect, drift, settings.first_what_if)?;
        let plan = drift.rewriters.iter().find_map(|rewriter| rewriter(fault))?;
        let edits = verify::first_proven(fault, &plan, drift, &analysis.runner)?;
        Some(Rewrite { suspect: index, unit: drift.unit, span: plan.span, edits })
    });
    let mut proven: Vec<Rewrite> = proven.collect();
    drop(progress);
    proven.sort_by_key(|it| (it.unit, it.span));
    proven.dedup_by(|later, kept| later.unit == kept.unit && later.span.start < kept.span.end);
    proven
}

fn drifts(analysis: &Analysis) -> impl Iterator<Item = (usize, &Suspect, &Drift)> {
    analysis.suspects.iter().enumerate().filter_map(|(index, suspect)| match &suspect.probe {
        Probe::Drift(drift) => Some((index, suspect, &**drift)),
        Probe::None | Probe::Hazard(_) | Probe::Syntax { .. } => None,
    })
}

/// A script may source files from anywhere on the machine, and those are not ours to change.
fn our_paths(settings: &Settings) -> Vec<PathBuf> {
    let given = settings.paths.iter().chain(&settings.stdin_filename).map(PathBuf::as_path);
    let real = |path: &Path| {
        settings.files.real_path(path).unwrap_or_else(|_| settings.files.absolute(path))
    };
    given.chain([Path::new(".")]).map(real).collect()
}

/// Files that name no shell, and hold both ambiguous code and code that the assumed shell lacks.
fn files_of_unclear_intent(analysis: &Analysis, assumed: Option<Shell>) -> FxHashSet<UnitId> {
    let units_with = |test: &dyn Fn(&Drift) -> bool| -> FxHashSet<UnitId> {
        let all = drifts(analysis).map(|(_, _, drift)| drift);
        let unclaimed = all.filter(|it| analysis.project.unit(it.unit).written_for.is_none());
        unclaimed.filter(|it| test(it)).map(|it| it.unit).collect()
    };
    let contradicts =
        |it: &Drift| !it.is_ambiguous && assumed.is_some_and(|shell| it.wrong.contains(shell));
    &units_with(&contradicts) & &units_with(&|it| it.is_ambiguous)
}

fn fault<'p>(
    analysis: &'p Analysis,
    suspect: &Suspect,
    drift: &Drift,
    assumed: Option<Shell>,
) -> Option<Fault<'p>> {
    let site = analysis.project.site(drift.unit, drift.node);
    let unit = site.unit;
    let meant = unit.intended_shell().or(assumed.filter(|&it| unit.runs_under.contains(it)));
    let reference = match drift.is_ambiguous {
        // Only a claim says which of two readings the author had in mind.
        true => meant?,
        false => meant.filter(|&it| !drift.wrong.contains(it)).unwrap_or(drift.reference),
    };
    let involved = unit.runs_under | unit.written_for.into_iter().collect();
    let shells = involved & site.reach() | drift.wrong | reference.into();
    Some(Fault { site, span: suspect.finding.location.span, reference, shells })
}
