//! One proven rewrite for each finding that has one.

use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{NONE_KNOWN, hosts, verify};
use crate::base::finding::{Edit, Finding, Severity};
use crate::base::settings::Settings;
use crate::base::source::Span;
use crate::checks::rewrite::Fault;
use crate::checks::{Drift, Probe, Suspect};
use crate::pipeline::Analysis;
use crate::semantic::UnitId;
use crate::targets::{Shell, Target, Targets};

pub struct Rewrite {
    /// Its place in [`Analysis::suspects`].
    pub suspect: usize,
    pub unit: UnitId,
    /// The code that the proof is about, which no other rewrite may change at the same time.
    pub span: Span,
    /// To the unit's own text.
    pub edits: Vec<Edit>,
    /// The same, to the file that holds it.
    pub file_edits: Vec<Edit>,
    /// The targets for which only the tables vouch.
    pub untried: Targets,
}

/// The rewrites, and for each other error or warning its place in [`Analysis::suspects`] and the
/// reason. Rewrites are in the order of the text; of two that touch, one waits for the next round.
pub fn rewrites(
    analysis: &Analysis,
    settings: &Settings,
    is_wanted: fn(&Finding) -> bool,
) -> (Vec<Rewrite>, Vec<(usize, String)>) {
    let ours = our_paths(settings);
    let undecided = files_of_unclear_intent(analysis, settings.first_what_if);
    let rewrite = |index: usize, suspect: &Suspect| -> Result<Rewrite, String> {
        let path = &suspect.finding.location.source.real_path;
        let drift = match &suspect.probe {
            Probe::Drift(drift) if !drift.rewriters.is_empty() => drift,
            Probe::Drift(_) | Probe::None | Probe::Hazard(_) | Probe::Syntax { .. } => {
                Err(NONE_KNOWN)?
            }
        };
        if !analysis.project.unit(drift.unit).is_file() {
            Err("the code is inside a string")?;
        }
        if !ours.iter().any(|folder| path.starts_with(folder)) || settings.is_excluded(path) {
            Err("the file is excluded, or outside the paths given")?;
        }
        let fault = fault(analysis, drift, settings.first_what_if)
            .filter(|_| !undecided.contains(&drift.unit))
            .ok_or("the file does not say which shell it is written for")?;
        if drift.working != Target::Linux || fault.reference != fault.reference.usual() {
            Err(format!("only {} gives the code its meaning", fault.reference.full_name()))?;
        }
        let plan = drift.rewriters.iter().find_map(|rewriter| rewriter(fault)).ok_or(NONE_KNOWN)?;
        let (edits, untried) = verify::first_proven(fault, &plan, &analysis.runner)?;
        let file_edits = hosts::in_file(fault.site.unit, plan.span, &edits)
            .ok_or("the rewrite does not map back exactly to the file that holds the code")?;
        Ok(Rewrite {
            suspect: index,
            unit: drift.unit,
            span: plan.span,
            edits,
            file_edits,
            untried,
        })
    };
    let wanted: Vec<_> = (analysis.suspects.iter().enumerate())
        .filter(|(_, it)| it.finding.severity > Severity::Note && is_wanted(&it.finding))
        .collect();
    let progress = (analysis.observer.progress)("proving fixes", wanted.len());
    let (mut proven, declined): (Vec<Rewrite>, _) =
        wanted.into_par_iter().with_max_len(1).partition_map(|(index, suspect)| {
            progress();
            rewrite(index, suspect)
                .map_or_else(|reason| Either::Right((index, reason)), Either::Left)
        });
    drop(progress);
    let place = |it: &Rewrite| analysis.project.unit(it.unit).location(it.span);
    proven.sort_by_cached_key(|it| (place(it).source.real_path.clone(), place(it).span));
    proven.dedup_by(|later, kept| {
        let (later, kept) = (place(later), place(kept));
        later.source.real_path == kept.source.real_path && later.span.start < kept.span.end
    });
    (proven, declined)
}

fn drifts(analysis: &Analysis) -> impl Iterator<Item = &Drift> {
    analysis.suspects.iter().filter_map(|suspect| match &suspect.probe {
        Probe::Drift(drift) => Some(&**drift),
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
        let unclaimed =
            drifts(analysis).filter(|it| analysis.project.unit(it.unit).written_for.is_none());
        unclaimed.filter(|it| test(it)).map(|it| it.unit).collect()
    };
    let contradicts =
        |it: &Drift| !it.is_ambiguous && assumed.is_some_and(|shell| it.wrong.contains(shell));
    &units_with(&contradicts) & &units_with(&|it| it.is_ambiguous)
}

fn fault<'p>(analysis: &'p Analysis, drift: &Drift, assumed: Option<Shell>) -> Option<Fault<'p>> {
    let site = analysis.project.site(drift.unit, drift.node);
    let unit = site.unit;
    let meant = unit.intended_shell().or(assumed.filter(|&it| unit.runs_under.contains(it)));
    // That Alpine's sh lacks something is no sign that dash has it.
    let has_it = |it: &Shell| drift.wrong.dialects().all(|wrong| wrong != it.dialect());
    let reference = match drift.is_ambiguous {
        // Only a claim says which of two readings the author had in mind.
        true => meant?,
        false => meant.filter(has_it).unwrap_or(drift.reference),
    };
    let involved = unit.runs_under | unit.written_for.into_iter().collect();
    let shells = involved & site.reach() | drift.wrong | reference.into();
    Some(Fault { site, span: drift.span, reference, shells })
}
