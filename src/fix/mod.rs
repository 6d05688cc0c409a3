//! Rewrites flagged code, where the sandbox shows that the new code does what the old was meant to.
//!
//! A check's rewriter offers spellings, `verify` runs them, and `review` checks the files that result.

mod patch;

mod propose;
mod review;

mod save;
mod values;
mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::base::files::Files;
use crate::base::settings::Settings;
use crate::base::source::Source;
use crate::pipeline::{Analysis, Observer};

/// Each round takes one level off nested constructs, so real scripts need two or three.
const MOST_ROUNDS: usize = 20;

/// A file, and all that can be fixed in it.
pub struct Change {
    pub source: Arc<Source>,
    pub fixed: Vec<u8>,
    pub count: usize,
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

/// Gives the findings their proven edits, each of which applies to the file as it is.
pub fn attach(analysis: &mut Analysis, settings: &mut Settings) {
    let rewrites = propose::rewrites(analysis, settings);
    for rewrite in review::settle(analysis, settings, rewrites) {
        analysis.suspects[rewrite.suspect].finding.fix = rewrite.edits;
    }
}

/// Lays fixes over `settings.files` until nothing changes, and gives the analysis of the result.
pub fn converge(settings: &mut Settings, observer: Observer) -> Result<(Vec<Change>, Analysis)> {
    let mut analysis = Analysis::of(settings, observer)?;
    let mut changes: BTreeMap<PathBuf, Change> = BTreeMap::new();
    for _ in 0..MOST_ROUNDS {
        let rewrites = propose::rewrites(&analysis, settings);
        let rewrites = review::settle(&analysis, settings, rewrites);
        if rewrites.is_empty() {
            break;
        }
        for rewrite in rewrites {
            let source = &analysis.project.unit(rewrite.unit).source;
            let untouched = || Change { source: source.clone(), fixed: Vec::new(), count: 0 };
            changes.entry(source.real_path.clone()).or_insert_with(untouched).count += 1;
        }
        analysis = Analysis::on(analysis.runner, settings, observer)?;
    }
    for (path, change) in &mut changes {
        change.fixed = settings.files.read(path)?;
    }
    Ok((changes.into_values().collect(), analysis))
}
