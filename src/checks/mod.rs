//! Pure functions from the project to suspects: findings, each with a probe described as data.

mod chain;
pub mod lifecycle;
mod portability;
mod probe;

use rustc_hash::FxHashMap;

pub use self::probe::{Drift, Hazard, Probe, Scene, Sign};
use crate::chain::{Project, Unit};
use crate::finding::Finding;
use crate::settings::Settings;

pub struct Suspect {
    pub finding: Finding,
    pub probe: Probe,
}

impl From<Finding> for Suspect {
    fn from(finding: Finding) -> Suspect {
        Suspect { finding, probe: Probe::None }
    }
}

pub fn run(project: &mut Project, settings: &Settings) -> Vec<Suspect> {
    let check = |project: &Project, unit: &Unit| -> Vec<Suspect> {
        let drift = project.within_allowance(unit, || portability::check(project, unit));
        let hazards = project.within_allowance(unit, || lifecycle::check(project, unit, settings));
        chain::check(project, unit).into_iter().chain(drift).chain(hazards).collect()
    };
    let found = project.map_units(project.ids_where(|unit| unit.is_reported), check);
    merged(found.into_iter().flat_map(|(_, suspects)| suspects).collect())
}

/// One string may be parsed in several forms, or handed to several shells: one fault stays one.
fn merged(suspects: Vec<Suspect>) -> Vec<Suspect> {
    let mut kept: Vec<Suspect> = Vec::with_capacity(suspects.len());
    let mut places = FxHashMap::default();
    for suspect in suspects {
        let Finding { rule, location, shells, .. } = &suspect.finding;
        let place = (std::sync::Arc::as_ptr(&location.source), location.span.start, rule.name);
        let index = *places.entry(place).or_insert(kept.len());
        match kept.get_mut(index) {
            Some(first) => first.finding.shells = first.finding.shells | *shells,
            None => kept.push(suspect),
        }
    }
    kept
}
