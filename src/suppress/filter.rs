//! Selection, severities, ignore directives and the baseline, applied in that order.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Baseline;
use super::ignores::Ignores;
use crate::base::finding::{Finding, Severity};
use crate::base::settings::Settings;
use crate::checks::Suspect;
use crate::semantic::{Project, Unit};

pub struct Filter<'a> {
    settings: &'a Settings,
    baseline: Baseline,
    reported: FxHashSet<&'a Path>,
    ignores: FxHashMap<&'a Path, Ignores>,
}

impl<'a> Filter<'a> {
    pub fn new(project: &'a Project, settings: &'a Settings, baseline: Baseline) -> Filter<'a> {
        let files = || project.reported().filter(|unit| unit.is_file());
        let ignores = files().filter_map(|unit| Some((&*unit.source.real_path, ignores_of(unit)?)));
        let reported = files().map(|unit| &*unit.source.real_path).collect();
        Filter { settings, baseline, reported, ignores: ignores.collect() }
    }

    /// Gives how many findings a directive hid, and how many the baseline.
    pub fn apply(&self, suspects: &mut Vec<Suspect>) -> (usize, usize) {
        let mut ignored = 0;
        suspects.retain_mut(|Suspect { finding, .. }| {
            let path = &*finding.location.source.real_path;
            let severity = self.settings.severity(path, finding.rule);
            let Some(severity) = severity.filter(|_| self.reported.contains(path)) else {
                return false;
            };
            let is_kept = self.ignores.get(path).is_none_or(|ignores| ignores.keeps(finding));
            ignored += usize::from(!is_kept);
            finding.severity = if finding.doubt.is_some() { Severity::Note } else { severity };
            is_kept
        });
        (ignored, self.baseline.remove_known(suspects))
    }

    pub fn leftover_notes(&self) -> impl Iterator<Item = Finding> {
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
