//! The last step of the chain: the targets of each unit, and what its shells' names lead to there.

use std::borrow::Cow;

use super::explain::steps;
use super::hosts;
use crate::base::settings::Settings;
use crate::semantic::{Edge, EdgeKind, Project, Reason, Unit};
use crate::targets::{Dialect, Placement, Shell, Shells, Target, Targets, Userland};

pub fn assign(project: &mut Project, settings: &Settings) {
    let named = named_targets(project, settings);
    place(project, &named, settings, false);
    // Guards can only be asked about a target once the code is placed on it.
    if project.units.iter().flat_map(|it| &it.whereabouts.visits).any(|it| it.via.is_some()) {
        place(project, &named, settings, true);
        project.forget_answers();
    }
}

fn place(project: &mut Project, named: &[Targets], settings: &Settings, asks_guards: bool) {
    let passes = |edge: &Edge, target| !asks_guards || edge.site(project).runs_on(target);
    let all = hosts::whereabouts(project, named, &*settings.files, &passes);
    for (unit, mut whereabouts) in project.units.iter_mut().zip(all) {
        // A table that names a script says that it runs there too, whatever else runs it.
        let own = settings.own_targets(&unit.source.real_path).filter(|_| unit.is_shell_file());
        whereabouts.named = own.unwrap_or(whereabouts.named);
        unit.whereabouts = whereabouts;
    }
    let placed: Vec<_> = (project.units.iter())
        .map(|unit| {
            let targets =
                unit.whereabouts.named | unit.whereabouts.assumed | unit.whereabouts.visited();
            let oldest = settings.oldest_bash(&unit.source.real_path);
            let on = |target| {
                let has_own_bash = unit.whereabouts.always(target, |it| it.has_own_bash);
                let oldest = has_own_bash.then(|| Dialect::Bash.usual_shell()).or(oldest);
                let shells = shells_on(project, unit, target, oldest);
                shells.iter().map(move |shell| Placement { target, shell })
            };
            let runs_bash = unit.runs_under.contains(Dialect::Bash.usual_shell());
            (
                targets.iter().flat_map(on).collect(),
                oldest.filter(|_| targets.is_empty() && runs_bash),
            )
        })
        .collect();
    for (unit, placed) in project.units.iter_mut().zip(placed) {
        (unit.placements, unit.oldest_bash) = placed;
    }
}

/// A file has the targets of its own `[[files]]` table. Without one, it has those of the files
/// that source it or, if there are none, the project's, and those of the files that run it.
fn named_targets(project: &Project, settings: &Settings) -> Vec<Targets> {
    let path = |unit: &'_ Unit| unit.source.real_path.clone();
    let own = |unit: &Unit| settings.own_targets(&path(unit)).filter(|_| unit.is_file());
    let own: Vec<Option<Targets>> = project.units.iter().map(own).collect();
    if own.iter().all(Option::is_none) {
        return project.units.iter().map(|it| settings.targets(&it.source.real_path)).collect();
    }
    let at_start = |(unit, own): (&Unit, &Option<Targets>)| {
        let is_entry =
            unit.is_file() && project.sourcing_sites(unit).all(|it| it.unit.id == unit.id);
        own.unwrap_or_else(|| if is_entry { settings.targets(&path(unit)) } else { Targets::NONE })
    };
    let mut targets: Vec<Targets> = project.units.iter().zip(&own).map(at_start).collect();
    let mut open: Vec<&Unit> = project.units.iter().collect();
    while let Some(unit) = open.pop() {
        for id in project.edges_from(unit).filter_map(|it| it.unit()) {
            let (from, to) = (unit.id.0 as usize, id.0 as usize);
            if own[to].is_none() && !(targets[from] - targets[to]).is_empty() {
                targets[to] = targets[to] | targets[from];
                open.push(project.unit(id));
            }
        }
    }
    targets
}

fn shells_on(project: &Project, unit: &Unit, target: Target, oldest: Option<Shell>) -> Shells {
    // Its utilities are the same under any shell.
    if unit.runs_under.is_empty() {
        return Dialect::Bash.into();
    }
    let on_target = |shell: Shell| {
        let (dialect, entry) = (shell.dialect(), steps(project, unit, shell).last());
        let stock = Shells::from(target.shell(dialect));
        if matches!(entry, Some((_, Reason::Login))) && dialect != target.login_dialect() {
            return Shells::NONE;
        }
        let program = entry.and_then(|(unit, reason)| spelling(project, unit, reason));
        let program = program.as_deref().unwrap_or(dialect.name());
        let is_apples = program == "/bin/bash" && target.userland() == Userland::Apple;
        match dialect {
            Dialect::Sh if program.ends_with("dash") => shell.into(),
            Dialect::Bash if is_apples => stock,
            Dialect::Bash
                if program.starts_with("/") && program != "/bin/bash" || oldest.is_some() =>
            {
                oldest.into_iter().chain(Some(shell).filter(|it| oldest < Some(*it))).collect()
            }
            Dialect::Bash | Dialect::Zsh | Dialect::Sh => stock,
        }
    };
    unit.runs_under.iter().map(on_target).collect()
}

/// Whether the process that runs a unit under bash was started by this very name.
pub fn is_started_as(project: &Project, unit: &Unit, program: &str) -> bool {
    let entry = steps(project, unit, Dialect::Bash.usual_shell()).last();
    entry.and_then(|(unit, reason)| spelling(project, unit, reason)).is_some_and(|it| it == program)
}

/// How the shebang or the command that starts a unit's process names its shell.
fn spelling<'p>(project: &'p Project, unit: &'p Unit, reason: Reason) -> Option<Cow<'p, str>> {
    let by_shebang = || Some(unit.shebang.as_ref()?.program.as_str().into());
    match reason {
        Reason::Shebang | Reason::Host => by_shebang(),
        Reason::Edge(edge) => match &project.links.edges[edge] {
            edge if edge.kind == EdgeKind::Execute => by_shebang(),
            edge => edge.site(project).launched().first()?.constant(),
        },
        Reason::WhatIf
        | Reason::Configuration
        | Reason::Claim
        | Reason::Login
        | Reason::OwnTest(_) => None,
    }
}
