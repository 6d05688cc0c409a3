//! Rewrites flagged code, where the sandbox shows that the new code does what the old was meant to.
//!
//! A check's rewriter offers spellings. `effects` rules out those that the script could notice,
//! `verify` runs the rest, alone and then in the `enclosing` command, and `review` checks the
//! files that result.

mod effects;
mod enclosing;
mod harness;
mod hosts;
mod patch;
mod propose;
mod review;
mod runtimes;
mod save;
mod values;
mod verify;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use self::propose::Rewrite;
pub use self::save::uninterrupted;
use crate::base::files::Files;
use crate::base::finding::{Finding, Verdict};
use crate::base::settings::Settings;
use crate::base::source::Source;
use crate::pipeline::{Analysis, Observer};
use crate::targets::Targets;

/// Each round takes one level off nested constructs, so real scripts need two or three.
const MOST_ROUNDS: usize = 20;

/// The reason for a finding that no rewriter has an offer for.
pub const NONE_KNOWN: &str = "no rewrite is known for this code";

/// A file, and all that can be fixed in it.
pub struct Change {
    pub source: Arc<Source>,
    pub fixed: Vec<u8>,
    pub count: usize,
    /// The targets on whose own programs some of its fixes were not run.
    pub untried: Targets,
}

impl Change {
    pub fn patch(&self, files: &dyn Files) -> Vec<u8> {
        let path = files.path_in_patch(&self.source);
        patch::of_file(&path, &save::on_disk(&self.source, []), &self.fixed)
    }

    pub fn save(&self) -> Result<()> {
        save::replace_file(&self.source.real_path, &save::on_disk(&self.source, []), &self.fixed)
    }
}

/// Gives the findings that were run their proven edits, each of which applies to the file as it is.
pub fn attach(analysis: &mut Analysis, settings: &mut Settings) {
    attach_where(analysis, settings, |finding| finding.proof.verdict != Verdict::NotRun);
}

/// [`attach`], for the findings that are wanted.
pub fn attach_where(
    analysis: &mut Analysis,
    settings: &mut Settings,
    is_wanted: fn(&Finding) -> bool,
) {
    for rewrite in round(analysis, settings, is_wanted) {
        analysis.suspects[rewrite.suspect].finding.fix = rewrite.file_edits;
    }
}

/// Lays one rewrite for each wanted finding over `settings.files`, or notes why there is none.
fn round(
    analysis: &mut Analysis,
    settings: &mut Settings,
    is_wanted: fn(&Finding) -> bool,
) -> Vec<Rewrite> {
    let (proposed, mut declined) = propose::rewrites(analysis, settings, is_wanted);
    let mut withdrawn: BTreeSet<usize> = proposed.iter().map(|it| it.suspect).collect();
    let kept = review::settle(analysis, settings, proposed);
    kept.iter().for_each(|it| _ = withdrawn.remove(&it.suspect));
    let reason = "the rewritten file would get a finding of its own";
    declined.extend(withdrawn.into_iter().map(|suspect| (suspect, reason.to_owned())));
    for (suspect, reason) in declined {
        analysis.suspects[suspect].finding.fix_declined = Some(reason);
    }
    kept
}

/// Lays fixes over `settings.files` until nothing changes, and gives the analysis of the result.
pub fn converge(settings: &mut Settings, observer: Observer) -> Result<(Vec<Change>, Analysis)> {
    let mut analysis = Analysis::of(settings, observer)?;
    let mut changes: BTreeMap<PathBuf, Change> = BTreeMap::new();
    for _ in 0..MOST_ROUNDS {
        let rewrites = round(&mut analysis, settings, |_| true);
        if rewrites.is_empty() {
            break;
        }
        for rewrite in rewrites {
            let source = analysis.project.unit(rewrite.unit).file();
            let untouched = || Change {
                source: source.clone(),
                fixed: Vec::new(),
                count: 0,
                untried: Targets::NONE,
            };
            let change = changes.entry(source.real_path.clone()).or_insert_with(untouched);
            change.count += 1;
            change.untried = change.untried | rewrite.untried;
        }
        analysis = Analysis::on(analysis.runner, settings, observer)?;
    }
    for (path, change) in &mut changes {
        change.fixed = settings.files.read(path)?;
    }
    Ok((changes.into_values().collect(), analysis))
}
