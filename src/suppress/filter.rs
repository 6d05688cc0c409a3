//! Selection, severities, ignore directives and the baseline, applied in that order.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Baseline;
use super::baseline::Unmatched;
use super::ignores::Ignores;
use crate::base::finding::{Finding, Severity};
use crate::base::settings::Settings;
use crate::base::source::{Source, Span};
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
        let by_file = files().into_group_map_by(|unit| &*unit.source.real_path);
        let ignores = by_file.iter().filter_map(|(path, units)| Some((*path, ignores_of(units)?)));
        let reported = files().map(|unit| (&*unit.source.real_path, &**unit.file())).collect();
        let sources =
            files().map(|unit| &**unit.file()).dedup_by(|a, b| a.real_path == b.real_path);
        baseline.find_gone_files(sources, &*settings.files);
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

/// `units` are those of one file.
fn ignores_of(units: &[&Unit]) -> Option<Ignores> {
    let (file, host) = (units[0].file(), units[0].host.as_ref());
    let directives = host.map_or(&units[0].directives, |it| &it.directives);
    if directives.ignores.is_empty() && directives.malformed.is_empty() {
        return None;
    }
    Some(Ignores::new(file, directives, &statements_of(units)))
}

/// What a directive can cover in the file of these units, by its start.
pub fn statements_of(units: &[&Unit]) -> Vec<Span> {
    let of_shell = units.iter().filter(|it| !it.is_launcher()).flat_map(|unit| {
        let places = unit.statements().into_iter().map(|it| unit.location(it));
        places.filter(|it| it.source.real_path == unit.file().real_path).map(|it| it.span)
    });
    let of_host = units[0].host.iter().flat_map(|it| it.statements.iter().copied());
    of_host.chain(of_shell).sorted_by_key(|it| it.start).collect()
}
