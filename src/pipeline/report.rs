//! What a run found, before it is rendered.

use itertools::Itertools;
use serde::Serialize;

use crate::base::finding::{CheckedFile, Finding, Severity, UsedShell};
use crate::base::settings::Settings;
use crate::discover::hosts::HostKind;
use crate::discover::{Found, NotCovered};
use crate::semantic::{Project, Unit};
use crate::suppress::{Hidden, Unmatched};

/// Its fields are those of the JSON report.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub files: Vec<CheckedFile>,
    pub findings: Vec<Finding>,
    pub not_covered: Vec<NotCovered>,
    /// What shdrift could not do. Any one makes the exit status 2.
    pub problems: Vec<String>,
    #[serde(flatten)]
    pub hidden: Hidden,
    pub unmatched_baseline: Vec<Unmatched>,
    /// Advice about the run as a whole. It changes no exit status.
    pub hints: Vec<String>,
    pub shells: Vec<UsedShell>,
}

impl Report {
    /// What was read and what was not, with no findings yet.
    pub fn new(project: &Project, found: Found, settings: &Settings) -> Report {
        let mut report = Report {
            files: checked_files(project),
            not_covered: found.not_covered,
            problems: [found.problems, project.problems.clone(), settings.problems()].concat(),
            hints: found.hints,
            ..Report::default()
        };
        report.not_covered.extend(sourced_foreign_code(project, settings));
        report.sort();
        report
    }

    /// Puts everything in an order that does not depend on how threads were scheduled.
    pub(super) fn sort(&mut self) {
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.findings.sort_by(|a, b| {
            let order = |f: &Finding| (f.location.span, f.rule.name, f.shells);
            (a.location.source.path.cmp(&b.location.source.path))
                .then_with(|| order(a).cmp(&order(b)))
                .then_with(|| a.message.cmp(&b.message))
        });
        self.not_covered.sort();
        self.not_covered.dedup();
        self.problems.sort();
        self.problems.dedup();
    }

    /// The errors and warnings.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity > Severity::Note)
    }

    pub fn notes(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Note)
    }
}

/// A host is one file, however many snippets it holds.
fn checked_files(project: &Project) -> Vec<CheckedFile> {
    let units = project.reported().filter(|unit| unit.is_file() && !unit.is_launcher());
    let checked = |units: Vec<&Unit>| {
        let host = units[0].snippet.as_ref().map(|it| it.kind);
        let parsed = units
            .iter()
            .filter(|it| !it.whereabouts.is_idle && !host.is_some_and(HostKind::is_markdown));
        let regions = parsed.flat_map(|unit| unit.unparsed.iter().map(|it| unit.location(it.span)));
        CheckedFile {
            path: units[0].source.path.clone(),
            host: host.map(HostKind::name),
            written_for: units.iter().map(|it| it.written_for).all_equal_value().ok().flatten(),
            runs_under: units.iter().map(|it| it.runs_under).collect(),
            unparsed: regions.map(|it| it.source.lines_of(it.span)).sorted().dedup().collect(),
        }
    };
    units.into_group_map_by(|it| &it.source.real_path).into_values().map(checked).collect()
}

/// It is read for its definitions and gets no findings, even where discovery never met it.
fn sourced_foreign_code(project: &Project, settings: &Settings) -> Vec<NotCovered> {
    let edges = project.reported().flat_map(|unit| project.edges_from(unit));
    let sourced = edges.filter(|edge| edge.shares_process()).filter_map(|edge| edge.unit());
    let skipped = sourced.map(|id| project.unit(id)).filter(|unit| !unit.is_reported);
    (skipped.filter(|unit| !settings.is_excluded(&unit.source.real_path)))
        .filter_map(|unit| settings.foreign(&unit.source.real_path, &unit.source.text))
        .map(|foreign| NotCovered::of_foreign(foreign, &*settings.files))
        .collect()
}
