//! The stages of a check, in order.

use std::path::Path;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::audit::{history, launchers};
use crate::chain::{Project, Unit};
use crate::checks::{self, Probe, Suspect};
use crate::discover;
use crate::finding::{CheckedFile, Finding, Proof, Severity};
use crate::prove::compare::Bench;
use crate::prove::{self, Trials};
use crate::report::{self, Report};
use crate::rule::Tier;
use crate::settings::Settings;
use crate::suppress::{Baseline, Ignores};

pub fn check(settings: &Settings) -> Result<Report> {
    Ok(Analysis::of(settings)?.into_report())
}

/// The project, and the findings that stand in it with their probes and proofs.
pub struct Analysis {
    pub project: &'static Project,
    pub suspects: Vec<Suspect>,
    pub bench: Bench,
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
        Tier::Default => Project::build(&found, settings),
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
        Analysis::on(Bench::new().checking(&settings.paths), settings)
    }

    /// With a bench that remembers the probes of an earlier analysis.
    pub fn on(bench: Bench, settings: &Settings) -> Result<Analysis> {
        let baseline = Baseline::of(settings)?;
        let (mut project, report) = load(settings);
        let suspects = checks::run(&mut project, settings);
        // It is needed to the end, and freeing it piece by piece would only cost time.
        let project: &'static Project = Box::leak(Box::new(project));
        let mut analysis = Analysis { project, suspects, bench, report };
        launchers::review(project, &mut analysis.suspects, settings);
        analysis.report.problems.extend(project.passed_limits());
        let filter = Filter::new(project, settings, baseline);

        let faults_before = faults_by_file(&analysis.suspects);
        filter.apply(&mut analysis.suspects, &mut analysis.report);
        let mut late = Vec::new();
        if settings.run_probes {
            let faults_after = faults_by_file(&analysis.suspects);
            let hides = |unit: &Unit| {
                faults_before.get(&unit.source.real_path)
                    != faults_after.get(&unit.source.real_path)
            };
            late = analysis.prove(&Trials::plan(project, hides));
        } else {
            let probed = analysis.suspects.iter_mut().filter(|it| !matches!(it.probe, Probe::None));
            probed
                .for_each(|suspect| suspect.finding.proof = Proof::not_run("`--no-run` was given"));
        }
        filter.apply(&mut late, &mut analysis.report);
        analysis.suspects.extend(late);
        analysis.suspects.iter_mut().for_each(|suspect| history::remark_on(&mut suspect.finding));
        analysis.suspects.extend(filter.leftover_notes().map(Suspect::from));
        Ok(analysis)
    }

    /// Gives the findings that only the runs have brought to light.
    fn prove(&mut self, trials: &Trials) -> Vec<Suspect> {
        let probes = self.suspects.iter().filter(|it| !matches!(it.probe, Probe::None)).count();
        let progress = report::progress_bar("proving", probes.min(prove::MAX_PROBES));
        prove::prove(self.project, &mut self.suspects, &self.bench, || progress.inc(1));
        let observed = trials.run(&mut self.suspects, &self.bench);
        progress.finish_and_clear();
        self.bench.complaints().iter().for_each(report::complain);
        let is_promoted = |suspect: &mut Suspect| suspect.finding.rule.name == "syntax-error";
        self.suspects
            .extract_if(.., is_promoted)
            .chain(observed.into_iter().map(Suspect::from))
            .collect()
    }

    pub fn into_report(self) -> Report {
        let findings = self.suspects.into_iter().map(|suspect| suspect.finding).collect();
        let mut report = Report { findings, ..self.report };
        report.sort();
        report
    }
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
    if let Some(launcher) = &unit.translation {
        return Some(Ignores::new(&launcher.original, &launcher.directives, &launcher.statements));
    }
    let has_any = !unit.directives.ignores.is_empty() || !unit.directives.malformed.is_empty();
    has_any.then(|| Ignores::new(&unit.source, &unit.directives, &unit.statements))
}
