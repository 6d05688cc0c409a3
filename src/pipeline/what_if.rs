//! The hint for findings that exist only because `--shell` overrode a shebang.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::finding::{Finding, Severity};
use crate::base::settings::Settings;
use crate::checks::Suspect;
use crate::semantic::{Project, Reason, Unit};

pub fn hint(project: &Project, suspects: &[Suspect], settings: &Settings) -> Option<String> {
    if settings.what_if.is_empty() {
        return None;
    }
    let files = project.units.iter().filter(|unit| unit.is_shell_file());
    let files: FxHashMap<&Path, &Unit> = files.map(|it| (&*it.source.real_path, it)).collect();
    let overridden_entry = |finding: &Finding| {
        let entry = files.get(&*finding.chain.first()?.location.source.real_path)?;
        let named = entry.shebang.as_ref()?.dialect;
        let is_forced = |shell| matches!(entry.reason(shell), Some(Reason::WhatIf));
        let mut shells = finding.shells.iter();
        shells.all(|shell| shell.dialect() != named && is_forced(shell)).then_some(entry.id)
    };
    let faults = suspects.iter().map(|it| &it.finding).filter(|it| it.severity > Severity::Note);
    let entries = faults.filter_map(overridden_entry).collect_vec();
    let scripts = match entries.iter().unique().count() {
        0 => return None,
        1 => "the shebang of 1 script".to_owned(),
        count => format!("the shebangs of {count} scripts"),
    };
    Some(format!(
        "`--shell` overrode {scripts}, which led to {} of the errors and warnings. For scripts that \
        are run by their shebangs, leave the flag out, or name only the libraries that users source.",
        entries.len()
    ))
}
