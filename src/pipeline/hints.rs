//! Hints about what one flag or setting would clear together, or bring to light.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::finding::{Finding, Remark, Severity};
use crate::base::settings::Settings;
use crate::chain::{is_started_as, signs};
use crate::checks::{Probe, Suspect};
use crate::semantic::{Project, Reason, Unit};
use crate::targets::{Shell, Target};

/// With fewer alarms, mending them is the shorter way.
const FEWEST_FOR_OLDEST_BASH: usize = 5;

/// For those that exist only because `--shell` overrode a shebang.
pub fn overridden_shebangs(
    project: &Project,
    suspects: &[Suspect],
    settings: &Settings,
) -> Option<String> {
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

/// For those that users with a later bash on their `PATH` would not meet.
pub fn oldest_bash(project: &Project, suspects: &[Suspect]) -> Option<String> {
    let old = Shell::APPLE_BASH;
    let is_of_old_bash = |suspect: &&Suspect| {
        let Probe::Drift(drift) = &suspect.probe else { return false };
        suspect.finding.severity > Severity::Note
            && drift.wrong == old.into()
            && !drift.is_about_utilities
            && is_started_as(project, project.unit(drift.unit), "bash")
    };
    let count = suspects.iter().filter(is_of_old_bash).count();
    (count >= FEWEST_FOR_OLDEST_BASH).then(|| {
        format!(
            "{count} of the errors and warnings are about macOS's {old}. If your users install a \
            later one, say so in shdrift.toml: `oldest-bash = \"4.4\"`."
        )
    })
}

/// For a project that names no target, and shows one on which some of its code was not checked.
pub fn unchecked_platforms(project: &Project, settings: &Settings) -> Option<String> {
    let paths = || project.reported().map(|it| &*it.source.real_path).dedup();
    let has_target =
        |it: &Path| !settings.targets(it).is_empty() || settings.own_targets(it).is_some();
    // A hook or an editor would say it again at each commit or save.
    if settings.only_shell_files || settings.reads_stdin() || paths().any(has_target) {
        return None;
    }
    let signs = signs::find(project);
    let first_of = |target: Target| {
        // One sign of the whole project speaks for the others.
        let of_project = signs.iter().find(|it| it.target == target && it.is_of_project());
        let of_scripts = signs.iter().filter(|it| it.target == target && it.script().is_some());
        of_project
            .into_iter()
            .chain(of_scripts)
            .find(|it| signs::leaves_unchecked(it, &signs, project))
    };
    // With no target, the shells are already those of Linux.
    let shown = [Target::Macos, Target::Alpine].into_iter().filter_map(first_of).collect_vec();
    let with_evidence = shown.iter().map(|sign| {
        let Remark { location, text } = &sign.remark;
        format!("{} ({}:{}: {text})", sign.target, location.source.path.display(), location.line())
    });
    let for_good = match paths().any(|it| settings.is_configured(it)) {
        true => "Set `targets` in shdrift.toml",
        false => "Run `shdrift init`",
    };
    // What one script shows is not to be put on them all.
    let for_once = match shown.first()? {
        sign if sign.is_of_project() => format!("pass `--target linux,{}`", sign.target),
        sign => {
            let script = sign.script()?.source.path.display();
            format!("check {script} with `--target {}`", sign.target)
        }
    };
    let platforms = with_evidence.format(" or ");
    Some(format!("Some code was not checked for {platforms}. {for_good}, or {for_once}."))
}
