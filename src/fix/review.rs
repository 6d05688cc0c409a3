//! Reads the rewritten files again, and withdraws each rewrite that brings a new finding.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::propose::Rewrite;
use super::save::on_disk;
use super::{hosts, runtimes};
use crate::base::files::Overlay;
use crate::base::finding::{Edit, Finding};
use crate::base::rule::Rule;
use crate::base::settings::Settings;
use crate::base::source::Span;
use crate::checks;
use crate::checks::rewrite::edited;
use crate::pipeline::{self, Analysis};
use crate::prove::Runtime;
use crate::semantic::Project;

type Identity = (PathBuf, Rule, usize);
type Tally = FxHashMap<Identity, usize>;

/// Lays the rewrites that are kept over `settings.files`. Text that does not parse is a finding too.
pub fn settle(
    analysis: &Analysis,
    settings: &mut Settings,
    mut rewrites: Vec<Rewrite>,
) -> Vec<Rewrite> {
    if rewrites.is_empty() {
        return rewrites;
    }
    let project = &analysis.project;
    let mut old = Tally::default();
    for suspect in suspects(settings) {
        *old.entry(identity(&suspect.finding)).or_default() += 1;
    }
    let earlier = settings.files.clone();
    while !rewrites.is_empty() {
        let rewritten = |of_file: &[Rewrite]| {
            let source = project.unit(of_file[0].unit).file();
            (
                source.real_path.clone(),
                Ok(on_disk(source, of_file.iter().flat_map(|it| &it.file_edits))),
            )
        };
        let path = |it: &Rewrite| &project.unit(it.unit).source.real_path;
        let texts = rewrites.chunk_by(|a, b| path(a) == path(b)).map(rewritten).collect();
        settings.files = Arc::new(Overlay { below: earlier.clone(), texts });
        let repaired = rewrites.iter().map(|it| &analysis.suspects[it.suspect].finding);
        let mut allowed = old.clone();
        repaired.for_each(|finding| _ = take(&mut allowed, finding));
        let reread = pipeline::load(settings).0;
        let new = checks::run(&reread, settings);
        let fresh = new.iter().map(|it| &it.finding).filter(|it| !take(&mut allowed, it));
        let mut blamed: FxHashSet<usize> =
            fresh.flat_map(|it| blame(project, &rewrites, it)).collect();
        if blamed.is_empty() {
            let files = rewrites.par_chunk_by(|a, b| a.unit == b.unit);
            let broken = files.filter(|of_file| {
                !still_parses(analysis, of_file)
                    || !hosts::reads_back(project.unit(of_file[0].unit), of_file, &reread)
            });
            blamed = broken.flat_map_iter(|of_file| of_file.iter().map(|it| it.suspect)).collect();
        }
        if blamed.is_empty() {
            break;
        }
        rewrites.retain(|it| !blamed.contains(&it.suspect));
        settings.files = earlier.clone();
    }
    rewrites
}

fn suspects(settings: &Settings) -> Vec<checks::Suspect> {
    checks::run(&pipeline::load(settings).0, settings)
}

/// Whether each real shell that could parse the file still can.
fn still_parses(analysis: &Analysis, of_file: &[Rewrite]) -> bool {
    let unit = analysis.project.unit(of_file[0].unit);
    let parses = |shell: Runtime, rewrites: &[Rewrite]| {
        let edits = rewrites.iter().flat_map(|it| &it.edits);
        let text = edited(&unit.source.text, Span { start: 0, end: unit.end }, edits);
        let script = [&b"command shopt -s extglob 2>/dev/null\nset -n\n"[..], &text].concat();
        // Debian's bash 5.2.15 reports some syntax errors and still exits with 0.
        analysis.runner.run(script, shell).is_ok_and(|run| run.status == 0 && run.stderr.is_empty())
    };
    let usual = unit.runs_under.iter().chain(unit.intended_shell()).map(Runtime::from);
    let mut shells = usual.chain(runtimes::of_file(unit, &analysis.runner));
    shells.all(|shell| parses(shell, of_file) || !parses(shell, &[]))
}

/// Rewrites add and remove no lines, so a finding keeps its own.
fn identity(finding: &Finding) -> Identity {
    (finding.location.source.real_path.clone(), finding.rule, finding.location.line())
}

/// Whether the tally had such a finding left.
fn take(tally: &mut Tally, finding: &Finding) -> bool {
    tally.get_mut(&identity(finding)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// The rewrite that begins nearest before the finding, or else all that could have caused it.
fn blame(project: &Project, rewrites: &[Rewrite], finding: &Finding) -> Vec<usize> {
    let path = &finding.location.source.real_path;
    let own: Vec<&Rewrite> =
        rewrites.iter().filter(|it| project.unit(it.unit).source.real_path == *path).collect();
    let growth = |edit: &Edit| edit.replacement.len() as i64 - edit.span.len() as i64;
    let mut shift = 0;
    let before = own.iter().take_while(|rewrite| {
        let start = i64::from(project.unit(rewrite.unit).location(rewrite.span).span.start) + shift;
        shift += rewrite.file_edits.iter().map(growth).sum::<i64>();
        start < i64::from(finding.location.span.end)
    });
    match before.last().or(own.first()) {
        Some(rewrite) => vec![rewrite.suspect],
        None => rewrites.iter().map(|it| it.suspect).collect(),
    }
}
