//! Whether the project has a file that a host's `**` leaves out.
//!
//! Where a pattern matches nothing, the shell hands it on, and most tools then expand it
//! themselves. So the fault needs both a file at one level and another that is missed.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::{Probe, Suspect};
use crate::base::files::{EntryKind, Files};
use crate::base::rule::Rule;
use crate::chain::hosts::calls;
use crate::semantic::Project;
use crate::targets::Feature;

/// Of files and folders that are looked at for one pattern.
const MOST_ENTRIES: usize = 20_000;

/// False for a finding on a host's `**` that no file bears out.
pub fn stands(
    project: &Project,
    Suspect { finding, probe }: &mut Suspect,
    files: &dyn Files,
) -> bool {
    let Probe::Drift(drift) = probe else { return true };
    let site = project.site(drift.unit, drift.node);
    if finding.rule != Rule::RecursiveGlob || !site.is_in_build_host() {
        return true;
    }
    let pattern = finding.location.text();
    let pattern = pattern.trim_start_matches("./");
    let matches_nothing = pattern.contains('{') && !drift.wrong.any_has(Feature::BraceExpansion);
    let folder =
        calls::locate(site, Path::new("."), files).into_iter().next().filter(|_| !matches_nothing);
    let Some(folder) = folder else { return false };
    let Some(missed) = missed_file(pattern, &folder, files) else { return false };
    if site.name() == "chmod"
        && files.metadata(&folder.join(&missed)).is_ok_and(|it| it.is_executable)
    {
        return false;
    }
    finding.message += &format!(", so {} is left out", missed.display());
    true
}

fn missed_file(pattern: &str, folder: &Path, files: &dyn Files) -> Option<PathBuf> {
    let glob = |text: &str| {
        Some(GlobBuilder::new(text).literal_separator(true).build().ok()?.compile_matcher())
    };
    let (deep, shallow) = (glob(pattern)?, glob(&pattern.replace("**", "*"))?);
    let start: PathBuf =
        pattern.split('/').take_while(|it| !it.contains(['*', '?', '[', '{'])).collect();
    let (mut open, mut all) = (vec![folder.join(start)], Vec::new());
    while let Some(next) = open.pop() {
        for entry in files.list(&next).flatten() {
            let name = entry.path.file_name()?.as_encoded_bytes();
            if !name.starts_with(b".") && name != b"node_modules" {
                all.push(entry.path.strip_prefix(folder).ok()?.to_owned());
                open.extend((entry.kind == EntryKind::Folder).then_some(entry.path));
            }
        }
        if all.len() > MOST_ENTRIES {
            return None;
        }
    }
    let (found, missed): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|it| deep.is_match(it)).partition(|it| shallow.is_match(it));
    // A folder that is found brings its files with it.
    let is_lost =
        |it: &PathBuf| !found.is_empty() && !found.iter().any(|found| it.starts_with(found));
    missed.into_iter().filter(is_lost).min()
}
