//! Pure functions from the project to suspects: findings, each with a probe described as data.

mod chain;
mod globstar;
mod hosts;
mod interpreter;
pub mod lifecycle;
mod portability;
mod probe;
mod requirements;
pub mod rewrite;
mod suites;
mod utilities;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use self::portability::facts;
pub use self::probe::{Drift, Hazard, Probe, Scene, Sign};
pub use self::suites::suite_of;
use crate::base::finding::{Finding, Severity};
use crate::base::rule::Group;
use crate::base::settings::Settings;
use crate::semantic::{Project, Unit};

pub struct Suspect {
    pub finding: Finding,
    pub probe: Probe,
}

impl From<Finding> for Suspect {
    fn from(finding: Finding) -> Suspect {
        Suspect { finding, probe: Probe::None }
    }
}

/// Code for a message: in backquotes, and cut if it is long.
fn in_backquotes(text: &str) -> String {
    let shown: String = text.lines().next().unwrap_or_default().chars().take(40).collect();
    format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
}

pub fn run(project: &Project, settings: &Settings) -> Vec<Suspect> {
    let check = |unit: &Unit| {
        let mut suspects = portability::check(project, unit);
        suspects.retain_mut(|it| globstar::stands(project, it, &*settings.files));
        suspects.extend(utilities::check(project, unit));
        suspects.extend(interpreter::check(project, unit).into_iter().map(Suspect::from));
        suspects.iter_mut().for_each(|it| hosts::place(project, unit, it));
        if unit.is_file() && unit.snippet.is_none() {
            suspects.extend(lifecycle::check(project, unit, settings));
        }
        suspects
    };
    // What was not parsed or followed is said even of a file that is past its budget.
    let with_gaps = |(id, found)| {
        let unit = project.unit(id);
        let all = chain::check(project, unit).into_iter().chain(found);
        all.filter(|it| hosts::applies(project, unit, it)).update(|Suspect { finding, .. }| {
            // No target is spared a fault of another group.
            let is_fault = finding.rule.severity != Severity::Note;
            if is_fault && finding.rule.group != Group::Portability && finding.targets.is_empty() {
                finding.targets = unit.targets();
            }
        })
    };
    let mut suspects = merged(
        project
            .map_units(project.reported().filter(|it| !it.whereabouts.is_idle), check)
            .into_iter()
            .flat_map(with_gaps)
            .collect(),
    );
    suites::doubt_shebangs(project, &mut suspects);
    requirements::doubt_faults(project, &*settings.files, &mut suspects);
    suspects
}

/// One string may be parsed in several forms, or handed to several shells: one fault stays one.
fn merged(suspects: Vec<Suspect>) -> Vec<Suspect> {
    let mut kept: Vec<Suspect> = Vec::with_capacity(suspects.len());
    let mut places = FxHashMap::default();
    for suspect in suspects {
        let Finding { rule, location, shells, targets, .. } = &suspect.finding;
        let place = (location.source.real_path.clone(), location.span.start, *rule);
        let index = *places.entry(place).or_insert(kept.len());
        match kept.get_mut(index) {
            Some(first) if first.finding.doubt.is_some() && suspect.finding.doubt.is_none() => {
                *first = suspect
            }
            Some(Suspect { finding: first, .. }) => {
                (first.shells, first.targets) = (first.shells | *shells, first.targets | *targets)
            }
            None => kept.push(suspect),
        }
    }
    kept
}
