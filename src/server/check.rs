//! One run of the pipeline without proofs, as `check --no-run` makes it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::graph::Paths;
use super::surviving;
use super::view::View;
use crate::base::finding::Proof;
use crate::base::rule::Tier;
use crate::base::settings::{CheckFlags, Settings, Surroundings};
use crate::checks::{self, Probe, Suspect};
use crate::pipeline::{self, Analysis, Observer, Report};
use crate::semantic::Project;
use crate::suppress::Baseline;

pub enum Scope {
    /// The named files.
    Files,
    /// Those, and all that is in the working folder.
    Folder,
    /// The named files, as a part of a folder that has been checked.
    Part(Surroundings),
}

pub struct Check {
    pub settings: Settings,
    pub project: Project,
    pub report: Report,
    /// The files that findings are reported for.
    pub reported: Paths,
    /// The folder of each test with a suspect. Such tests are judged together.
    pub suites: FxHashMap<PathBuf, PathBuf>,
    /// What is wrong with the configuration or the baseline, which were done without.
    pub faults: Vec<String>,
}

impl Check {
    /// To open a file is not to ask for its findings, so `paths` are taken as from a hook: what is
    /// no shell, or is excluded, vendored or generated, is passed over.
    pub fn of(view: View, mut paths: Vec<PathBuf>, scope: Scope) -> Result<Check> {
        let files = Arc::new(view);
        let flags = CheckFlags { no_run: true, only_shell_files: true, ..CheckFlags::default() };
        let settings_for = |paths| {
            Settings::lenient(CheckFlags { paths, ..flags.clone() }, Tier::Default, files.clone())
        };
        if matches!(scope, Scope::Folder) {
            paths.insert(0, ".".into());
        }
        let mut settings = settings_for(paths)?;
        // A check of a whole folder takes no baseline from a configuration further down.
        if !matches!(scope, Scope::Files) {
            settings.baseline = settings_for(Vec::new())?.baseline;
        }
        if let Scope::Part(surroundings) = scope {
            settings.surroundings = Some(surroundings);
        }
        surviving(|| Ok(Check::with(settings)))
    }

    fn with(settings: Settings) -> Check {
        let mut faults = Vec::new();
        let baseline = Baseline::of(&settings).map_err(|it| faults.push(format!("{it:#}")));
        let (loaded, runner) = (pipeline::load(&settings), pipeline::runner(&settings));
        let analysis = Analysis::unfiltered(loaded, runner, &settings, Observer::NONE);
        let test_and_suite = |suspect: &Suspect| {
            let Probe::Drift(drift) = &suspect.probe else { return None };
            let file = analysis.project.file_of(drift.unit);
            Some((file.source.real_path.clone(), checks::suite_of(file)?.to_owned()))
        };
        let suites = analysis.suspects.iter().filter_map(test_and_suite).collect();
        let mut analysis = analysis.filter_and_prove(baseline.unwrap_or_default(), &settings);
        let probed = analysis.suspects.iter_mut().filter(|it| !matches!(it.probe, Probe::None));
        probed.for_each(|it| it.finding.proof = Proof::not_run("its proof is still to come"));
        let (project, report) = analysis.into_parts();
        faults.extend(settings.problems());
        let files = project.reported().filter(|it| it.is_file()).map(|it| &it.source);
        let flagged = report.findings.iter().map(|it| &it.location.source);
        let reported = files.chain(flagged).map(|it| it.real_path.clone()).collect();
        Check { settings, project, report, reported, suites, faults }
    }
}
