//! What `audit` adds to a check: launchers in other languages, history, drills, and an order of harm.

mod checkout;
mod copies;
pub mod drills;
mod harm;
mod history;
mod launchers;
pub mod report;

use anyhow::Result;

use crate::base::disk::git::Git;
use crate::base::settings::Settings;
use crate::pipeline::{self, Analysis, Observer, Report};
use crate::semantic::Project;
use crate::suppress::Baseline;
use crate::{checks, discover};

/// The steps of a check, on a project that holds the launchers too.
pub fn analyse(settings: &Settings, observer: Observer) -> Result<Analysis> {
    let baseline = Baseline::of(settings)?;
    let mut found = discover::find(settings);
    let project = launchers::build_project(&mut found, settings);
    let report = Report::new(&project, found, settings);
    let mut suspects = checks::run(&project, settings);
    launchers::review(&project, &mut suspects, settings);
    let runner = pipeline::runner(settings);
    Ok(Analysis { project, suspects, report, runner, observer }
        .filter_and_prove(baseline, settings))
}

/// Ends an analysis. `check` needs the history too, since it can select an audit rule by name.
pub fn with_history(mut analysis: Analysis, settings: &Settings) -> (Project, Report) {
    let git = Git::outside(&settings.paths);
    analysis.suspects.iter_mut().for_each(|suspect| history::remark_on(&mut suspect.finding, &git));
    analysis.into_parts()
}
