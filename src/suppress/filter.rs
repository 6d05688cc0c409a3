//! Selection, severities, ignore directives and the baseline, applied in that order.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Baseline;
use super::baseline::Unmatched;
use super::ignores::Ignores;
use crate::base::finding::{Finding, Severity};
use crate::base::settings::Settings;
use crate::base::source::Source;
use crate::checks::Suspect;
use crate::semantic::{Project, Unit};

pub struct Filter<'a> {
    settings: &'a Settings,
    baseline: Baseline,
    reported: FxHashMap<&'a Path, &'a Source>,
    ignores: FxHashMap<&'a Path, Ignores>,
}

/// What directives and the baseline hid. Its fields are those of the JSON report.
#[derive(Debug, Default, Serialize)]
pub struct Hidden {
    pub ignored: usize,
    pub baselined: usize,
    /// Uses besides the first of each finding.
    pub ignored_uses: usize,
    pub baselined_uses: usize,
}

impl<'a> Filter<'a> {
    pub fn new(project: &'a Project, settings: &'a Settings, mut baseline: Baseline) -> Filter<'a> {
        let files = || project.reported().filter(|unit| unit.is_file());
        let ignores = files().filter_map(|unit| Some((&*unit.source.real_path, ignores_of(unit)?)));
        let reported = files().map(|unit| (&*unit.source.real_path, &*unit.source)).collect();
        baseline.find_gone_files(files().map(|unit| &*unit.source), &*settings.files);
        Filter { settings, baseline, reported, ignores: ignores.collect() }
    }

    /// A directive on a finding's first use hides them all. One on a later use hides only that.
    pub fn apply(&mut self, suspects: &mut Vec<Suspect>, hidden: &mut Hidden) {
        suspects.retain_mut(|Suspect { finding, .. }| {
            let path = &*finding.location.source.real_path;
            let severity = self.settings.severity(path, finding.rule);
            let Some(severity) = severity.filter(|_| self.reported.contains_key(path)) else {
                return false;
            };
            finding.severity = if finding.doubt.is_some() { Severity::Note } else { severity };
            let Some(ignores) = self.ignores.get(path) else { return true };
            let (is_kept, uses) = (ignores.keeps(finding), finding.other_uses.len());
            finding.other_uses.retain(|it| !ignores.covers(finding.rule, it.span) && is_kept);
            hidden.ignored += usize::from(!is_kept);
            hidden.ignored_uses += uses - finding.other_uses.len();
            is_kept
        });
        for known in self.baseline.take_known(suspects) {
            hidden.baselined += 1;
            hidden.baselined_uses += known.finding.other_uses.len();
        }
    }

    pub fn leftover_notes(&self) -> impl Iterator<Item = Finding> {
        self.ignores.values().flat_map(|ignores| ignores.leftover_notes(self.settings))
    }

    /// Once every finding has been through [`Self::apply`]. `has_run` says that the shells all ran.
    pub fn unmatched_entries(&self, has_run: bool) -> Vec<Unmatched> {
        self.baseline.unmatched(self.reported.values().copied(), has_run, self.settings)
    }
}

fn ignores_of(unit: &Unit) -> Option<Ignores> {
    if let Some(host) = &unit.host {
        return Some(Ignores::new(&host.source, &host.directives, &host.statements));
    }
    let has_any = !unit.directives.ignores.is_empty() || !unit.directives.malformed.is_empty();
    has_any.then(|| Ignores::new(&unit.source, &unit.directives, &unit.statements()))
}
