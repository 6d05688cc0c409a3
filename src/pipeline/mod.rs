//! The stages of a check, in order.

mod hints;
mod report;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

pub use self::hints::unchecked_platforms;
pub use self::report::Report;
use crate::base::finding::{Proof, Severity};
use crate::base::rule::Rule;
use crate::base::settings::Settings;
use crate::checks::{self, Probe, Suspect};
use crate::prove::compare::ShellRunner;
use crate::prove::{self, Trials};
use crate::semantic::{Project, Unit};
use crate::suppress::{Baseline, Filter};
use crate::{chain, discover};

/// Who is told how the work goes.
#[derive(Clone, Copy)]
pub struct Observer {
    /// Starts an activity of so many steps. Call the result after each, and drop it at the end.
    pub progress: fn(&'static str, usize) -> Box<dyn Fn() + Sync>,
    /// Takes the reason why a shell cannot be run.
    pub complain: fn(&str),
}

impl Observer {
    pub const NONE: Observer = Observer { progress: |_, _| Box::new(|| ()), complain: |_| () };
}

/// The project, and the findings that stand in it with their probes and proofs.
pub struct Analysis {
    pub project: Project,
    pub suspects: Vec<Suspect>,
    /// All but the findings.
    pub report: Report,
    pub runner: ShellRunner,
    pub observer: Observer,
}

/// Discovers, parses and links the scripts.
pub fn load(settings: &Settings) -> (Project, Report) {
    let found = discover::find(settings);
    let project = chain::build(&found, settings);
    let report = Report::new(&project, found, settings);
    (project, report)
}

pub fn runner(settings: &Settings) -> ShellRunner {
    ShellRunner::new().checking(&settings.paths).with_toolchains(&settings.toolchains)
}

impl Analysis {
    pub fn of(settings: &Settings, observer: Observer) -> Result<Analysis> {
        Analysis::on(runner(settings), settings, observer)
    }

    /// With a runner that remembers the probes of an earlier analysis.
    pub fn on(runner: ShellRunner, settings: &Settings, observer: Observer) -> Result<Analysis> {
        let baseline = Baseline::of(settings)?;
        let unfiltered = Analysis::unfiltered(load(settings), runner, settings, observer);
        Ok(unfiltered.filter_and_prove(baseline, settings))
    }

    /// All that the checks suspect in what [`load`] gave.
    pub fn unfiltered(
        (project, report): (Project, Report),
        runner: ShellRunner,
        settings: &Settings,
        observer: Observer,
    ) -> Analysis {
        let suspects = checks::run(&project, settings);
        Analysis { project, suspects, report, runner, observer }
    }

    /// Drops the suspects that are not to be reported, and runs the probes of the rest.
    pub fn filter_and_prove(mut self, baseline: Baseline, settings: &Settings) -> Analysis {
        let Analysis { project, suspects, report, runner, observer } = &mut self;
        report.problems.extend(project.passed_limits());
        let mut filter = Filter::new(project, settings, baseline);
        let mut suppress = |suspects: &mut Vec<Suspect>| filter.apply(suspects, &mut report.hidden);
        let faults_before = faults_by_file(suspects);
        suppress(suspects);

        if settings.run_probes {
            let faults_after = faults_by_file(suspects);
            let hides = |unit: &Unit| {
                faults_before.get(&unit.source.real_path)
                    != faults_after.get(&unit.source.real_path)
            };
            let mut late =
                prove(project, suspects, &Trials::plan(project, hides), runner, observer);
            suppress(&mut late);
            suspects.extend(late);
        } else {
            let probed = suspects.iter_mut().filter(|it| !matches!(it.probe, Probe::None));
            probed.for_each(|it| it.finding.proof = Proof::not_run("`--no-run` was given"));
        }
        suspects.extend(filter.leftover_notes().map(Suspect::from));
        keep_shared_causes(suspects);
        if report.problems.is_empty() {
            let has_run = settings.run_probes
                && runner.complaints().is_empty()
                && runner.reservations().is_empty();
            report.unmatched_baseline = filter.unmatched_entries(has_run);
        }
        report.shells = runner.used_shells();
        report.hints.extend(runner.reservations());
        report.hints.extend(hints::overridden_shebangs(project, suspects, settings));
        report.hints.extend(hints::oldest_bash(project, suspects));
        self
    }

    pub fn into_parts(self) -> (Project, Report) {
        let findings = self.suspects.into_iter().map(|suspect| suspect.finding).collect();
        let mut report = Report { findings, ..self.report };
        report.sort();
        (self.project, report)
    }
}

/// Gives the findings that only the runs have revealed.
fn prove(
    project: &Project,
    suspects: &mut Vec<Suspect>,
    trials: &Trials,
    runner: &ShellRunner,
    observer: &Observer,
) -> Vec<Suspect> {
    let probes = suspects.iter().filter(|it| !matches!(it.probe, Probe::None)).count();
    let progress = (observer.progress)("proving", probes.min(prove::MAX_PROBES));
    prove::prove(project, suspects, runner, &progress);
    let observed = trials.run(suspects, runner);
    drop(progress);
    runner.complaints().iter().for_each(|cause| (observer.complain)(cause));
    let promoted = suspects.extract_if(.., |it| it.finding.rule == Rule::SyntaxError);
    promoted.chain(observed.into_iter().map(Suspect::from)).collect()
}

/// A line is only named as a cause where it stands for several errors or warnings.
fn keep_shared_causes(suspects: &mut [Suspect]) {
    let place = |it: &Suspect| {
        let cause = it.finding.cause.as_ref().filter(|_| it.finding.severity > Severity::Note);
        cause.map(|cause| cause.location.place())
    };
    let counts = suspects.iter().filter_map(place).counts();
    for suspect in suspects {
        if place(suspect).is_none_or(|place| counts[&place] < 2) {
            suspect.finding.cause = None;
        }
    }
}

fn faults_by_file(suspects: &[Suspect]) -> HashMap<PathBuf, usize> {
    let faults = suspects.iter().filter(|it| it.finding.severity > Severity::Note);
    faults.counts_by(|it| it.finding.location.source.real_path.clone())
}
