//! The stages of a check, in order.

use std::path::Path;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::audit::{history, launchers};
use crate::base::finding::{CheckedFile, Finding, Proof, Severity};
use crate::base::rule::Rule;
use crate::base::rule::Tier;
use crate::base::settings::Settings;
use crate::checks::{self, Probe, Suspect};
use crate::discover;
use crate::prove::compare::ShellRunner;
use crate::prove::{self, Trials};
use crate::report::{self, Report};
use crate::semantic::{Project, Unit};
use crate::suppress::{Baseline, Ignores};

pub fn check(settings: &Settings) -> Result<Report> {
    Ok(Analysis::of(settings)?.into_report())
}

/// The project, and the findings that stand in it with their probes and proofs.
pub struct Analysis {
    pub project: Project,
    pub suspects: Vec<Suspect>,
    pub runner: ShellRunner,
    /// All but the findings.
    pub report: Report,
}

/// Discovers, parses and links the scripts. The report has no findings yet.
pub fn load(settings: &Settings) -> (Project, Report) {
    // Every walk recurses to the nesting limit, some of them inside each other. A second call
    // finds the pool there already.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(8 << 20).build_global();
    let mut found = discover::find(&settings.paths, settings);
    let project = match settings.tier {
        Tier::Default => crate::chain::build(&found, settings),
        Tier::Audit => launchers::build_project(&mut found, settings),
    };

    let checked = |unit: &Unit| CheckedFile {
        source: unit.source.clone(),
        written_for: unit.written_for,
        runs_under: unit.runs_under,
        unparsed: unit.unparsed.iter().map(|region| region.span).collect(),
    };
    let mut report = Report {
        files: project.reported().filter(|unit| unit.is_shell_file()).map(checked).collect(),
        not_covered: found.not_covered,
        problems: [found.problems, project.problems.clone(), settings.problems()].concat(),
        ..Report::default()
    };
    report.sort();
    (project, report)
}

impl Analysis {
    pub fn of(settings: &Settings) -> Result<Analysis> {
        Analysis::on(ShellRunner::new().checking(&settings.paths), settings)
    }

    /// With a runner that remembers the probes of an earlier analysis.
    pub fn on(runner: ShellRunner, settings: &Settings) -> Result<Analysis> {
        let baseline = Baseline::of(settings)?;
        let (project, mut report) = load(settings);
        let mut suspects = checks::run(&project, settings);
        launchers::review(&project, &mut suspects, settings);
        report.problems.extend(project.passed_limits());
        let filter = Filter::new(&project, settings, baseline);
        let faults_before = faults_by_file(&suspects);
        filter.apply(&mut suspects, &mut report);

        let mut late = Vec::new();
        if settings.run_probes {
            let faults_after = faults_by_file(&suspects);
            let hides = |unit: &Unit| {
                faults_before.get(&unit.source.real_path)
                    != faults_after.get(&unit.source.real_path)
            };
            late = prove(&project, &mut suspects, &Trials::plan(&project, hides), &runner);
        } else {
            let probed = suspects.iter_mut().filter(|it| !matches!(it.probe, Probe::None));
            probed.for_each(|it| it.finding.proof = Proof::not_run("`--no-run` was given"));
        }
        filter.apply(&mut late, &mut report);
        suspects.extend(late);
        suspects.iter_mut().for_each(|suspect| history::remark_on(&mut suspect.finding));
        suspects.extend(filter.leftover_notes().map(Suspect::from));
        Ok(Analysis { project, suspects, runner, report })
    }

    pub fn into_report(self) -> Report {
        self.into_parts().1
    }

    pub fn into_parts(self) -> (Project, Report) {
        let findings = self.suspects.into_iter().map(|suspect| suspect.finding).collect();
        let mut report = Report { findings, ..self.report };
        report.sort();
        (self.project, report)
    }
}

/// Gives the findings that only the runs have brought to light.
fn prove(
    project: &Project,
    suspects: &mut Vec<Suspect>,
    trials: &Trials,
    runner: &ShellRunner,
) -> Vec<Suspect> {
    let probes = suspects.iter().filter(|it| !matches!(it.probe, Probe::None)).count();
    let progress = report::progress_bar("proving", probes.min(prove::MAX_PROBES));
    prove::prove(project, suspects, runner, || progress.inc(1));
    let observed = trials.run(suspects, runner);
    progress.finish_and_clear();
    runner.complaints().iter().for_each(report::complain);
    let promoted = suspects.extract_if(.., |it| it.finding.rule == Rule::SyntaxError);
    promoted.chain(observed.into_iter().map(Suspect::from)).collect()
}

fn faults_by_file(suspects: &[Suspect]) -> FxHashMap<std::path::PathBuf, usize> {
    let mut counts = FxHashMap::default();
    for Suspect { finding, .. } in suspects.iter().filter(|it| it.finding.severity > Severity::Note)
    {
        *counts.entry(finding.location.source.real_path.clone()).or_default() += 1;
    }
    counts
}

/// Selection, severities, ignore directives and the baseline.
struct Filter<'a> {
    settings: &'a Settings,
    baseline: Baseline,
    reported: FxHashSet<&'a Path>,
    ignores: FxHashMap<&'a Path, Ignores>,
}

impl<'a> Filter<'a> {
    fn new(project: &'a Project, settings: &'a Settings, baseline: Baseline) -> Filter<'a> {
        let files = || project.reported().filter(|unit| unit.is_file());
        let ignores = files().filter_map(|unit| Some((&*unit.source.real_path, ignores_of(unit)?)));
        let reported = files().map(|unit| &*unit.source.real_path).collect();
        Filter { settings, baseline, reported, ignores: ignores.collect() }
    }

    fn apply(&self, suspects: &mut Vec<Suspect>, report: &mut Report) {
        suspects.retain_mut(|Suspect { finding, .. }| {
            let path = &*finding.location.source.real_path;
            let severity = self.settings.severity(path, finding.rule);
            let Some(severity) = severity.filter(|_| self.reported.contains(path)) else {
                return false;
            };
            let is_kept = self.ignores.get(path).is_none_or(|ignores| ignores.keeps(finding));
            report.ignored += usize::from(!is_kept);
            finding.severity = severity;
            is_kept
        });
        report.baselined += self.baseline.remove_known(suspects, |suspect| &suspect.finding);
    }

    fn leftover_notes(&self) -> impl Iterator<Item = Finding> {
        self.ignores.values().flat_map(|ignores| ignores.leftover_notes(self.settings))
    }
}

fn ignores_of(unit: &Unit) -> Option<Ignores> {
    if let Some(host) = &unit.host {
        return Some(Ignores::new(&host.source, &host.directives, &host.statements));
    }
    let has_any = !unit.directives.ignores.is_empty() || !unit.directives.malformed.is_empty();
    has_any.then(|| Ignores::new(&unit.source, &unit.directives, &unit.statements()))
}
