//! The findings of each file: first as they were read, and then as they were proven.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::graph::Paths;
use crate::base::finding::{Finding, Severity, Verdict};
use crate::base::source::Location;
use crate::semantic::{Project, Unit};

/// Stands for one check. The files that rest on that check hold it, and its proofs hold it weakly,
/// so they are stale once every file has been checked again.
pub struct Ticket;

/// How far the background has got with a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Read,
    Proven,
    /// Its fixes are proven too, if it is open.
    Done,
}

pub struct FileResult {
    pub findings: Vec<Finding>,
    pub stage: Stage,
    ticket: Arc<Ticket>,
    /// Of the text, and of the findings before their proofs.
    digest: u64,
    /// The findings that the last proofs cleared, which would else come back at each keystroke.
    cleared: FxHashSet<u64>,
}

#[derive(Default)]
pub struct Results {
    files: FxHashMap<PathBuf, FileResult>,
    /// The files whose findings may have changed since they were published.
    pub unpublished: Paths,
}

impl Results {
    pub fn get(&self, file: &Path) -> Option<&FileResult> {
        self.files.get(file)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    pub fn remove(&mut self, file: &Path) {
        self.unpublished.extend(self.files.remove_entry(file).map(|it| it.0));
    }

    /// Takes what a check says of these files. Where that is what the last one said, the old proofs
    /// stay on show until the new ones come.
    pub fn take_read(
        &mut self,
        files: &Paths,
        project: &Project,
        findings: Vec<Finding>,
    ) -> Weak<Ticket> {
        let (ticket, mut by_file) = (Arc::new(Ticket), by_file(findings));
        let units = project.reported().filter(|it| it.is_file());
        let texts: FxHashMap<_, _> =
            units.map(Unit::file).map(|it| (&it.real_path, &it.text)).collect();
        for file in files {
            let mut findings = by_file.remove(file).unwrap_or_default();
            let digest = digest(texts.get(file), &findings);
            let old = self.files.remove(file);
            let (is_same, shown, cleared) =
                old.map(|it| (it.digest == digest, it.findings, it.cleared)).unwrap_or_default();
            if is_same {
                findings = shown;
                findings.iter_mut().for_each(|it| it.fix.clear());
            } else {
                findings.retain(|it| !cleared.contains(&identity(it)));
                self.unpublished.insert(file.clone());
            }
            let (stage, ticket) = (Stage::Read, ticket.clone());
            self.files
                .insert(file.clone(), FileResult { findings, stage, ticket, digest, cleared });
        }
        Arc::downgrade(&ticket)
    }

    /// Only for the files that have not been checked again since. Without `findings`, those on show stay.
    pub fn take_proven(
        &mut self,
        ticket: &Weak<Ticket>,
        stage: Stage,
        findings: Option<&[Finding]>,
    ) {
        let Some(ticket) = ticket.upgrade() else { return };
        let mut by_file = findings.map(|it| by_file(it.to_vec()));
        for (file, result) in self.files.iter_mut().filter(|it| Arc::ptr_eq(&it.1.ticket, &ticket))
        {
            result.stage = stage;
            let Some(by_file) = &mut by_file else { continue };
            result.findings = by_file.remove(file).unwrap_or_default();
            let is_cleared = |it: &mut Finding| {
                it.proof.verdict == Verdict::Same && it.severity == Severity::Note
            };
            let cleared = result.findings.extract_if(.., is_cleared);
            result.cleared = cleared.map(|it| identity(&it)).collect();
            // Of two equal lines, the one that stands must not be hidden for the other's sake.
            result.findings.iter().for_each(|it| _ = result.cleared.remove(&identity(it)));
            self.unpublished.insert(file.clone());
        }
    }
}

fn by_file(findings: Vec<Finding>) -> HashMap<PathBuf, Vec<Finding>> {
    findings.into_iter().into_group_map_by(|it| it.location.source.real_path.clone())
}

/// The same for a finding whose line has only moved.
fn identity(Finding { rule, message, location, .. }: &Finding) -> u64 {
    let line = location.source.line_span(location.line());
    FxBuildHasher.hash_one((rule, message, &location.source.text[line.range()]))
}

fn digest(text: impl Hash, findings: &[Finding]) -> u64 {
    let mut hasher = FxHasher::default();
    text.hash(&mut hasher);
    let place = |it: &Location| (it.place(), it.start().column, it.span.len());
    for finding in findings {
        let Finding { severity, why, doubt, location, .. } = finding;
        (identity(finding), *severity as u8, why, doubt, place(location)).hash(&mut hasher);
        for remark in finding.chain.iter().cloned().chain(finding.other_places()) {
            (place(&remark.location), remark.text).hash(&mut hasher);
        }
    }
    hasher.finish()
}
