//! What hosts and their machines add to a finding: the way there, and what is not known of them.

use super::{Probe, Suspect};
use crate::base::finding::{Finding, Remark};
use crate::base::rule::{Group, Rule};
use crate::base::source::Location;
use crate::chain::hosts::{Route, route};
use crate::chain::reachable;
use crate::discover::hosts::HostKind;
use crate::semantic::{Project, Reason, Unit, Visit};
use crate::targets::{Dialect, Shell, System, Target};

/// Whether a rule applies to the code of this unit's host.
pub fn applies(project: &Project, unit: &Unit, Suspect { finding, probe }: &Suspect) -> bool {
    let rule = finding.rule;
    // What the block's own shell cannot run is no command, but output or a sample of a file.
    let is_no_command = matches!(probe, Probe::Drift(it)
        if !it.is_about_utilities && unit.intended_shell().is_some_and(|own| it.wrong.contains(own)));
    match project.file_of(unit.id).snippet.as_ref().map(|it| it.kind) {
        // A page's blocks are for many machines and shells. Only what cancels a command counts.
        Some(HostKind::Page) => matches!(rule, Rule::GlobNoMatch | Rule::PastedComment),
        // Blocks may be sketches, and some agents fill in `$0` themselves.
        Some(HostKind::Instructions) => {
            rule.group == Group::Portability && rule != Rule::DollarZero && !is_no_command
        }
        _ => true,
    }
}

pub fn place(project: &Project, unit: &Unit, suspect: &mut Suspect) {
    let rule = suspect.finding.rule;
    if rule.group != Group::Portability && rule != Rule::MissingInterpreter {
        return;
    }
    let of_host = project.file_of(unit.id).snippet.as_ref().and_then(|it| it.doubt.clone());
    let doubt = of_host.or(suspect.finding.doubt.take()).or_else(|| doubt(project, unit, suspect));
    let is_of_shell = matches!(&suspect.probe, Probe::Drift(it)
        if !it.is_about_utilities && it.wrong != Shell::APPLE_BASH.into());
    add_remarks(project, unit, suspect);
    let finding = &mut suspect.finding;
    finding.doubt = doubt;
    // Where another caller brings the wrong shell, this way says nothing of the fault.
    let brings_shell = |visit: &&Visit| match finding.shells.first().and_then(|it| unit.reason(it))
    {
        Some(Reason::Edge(edge)) if is_of_shell => visit.via.is_some_and(|it| it.0 == edge),
        Some(_) | None => true,
    };
    let visits = visits_of(unit, finding).filter(brings_shell);
    let telling = visits.clone().find(|it| !may_be_spared(it)).or(visits.clone().next());
    let Some(Route { mut steps, clause }) = telling.map(|it| route(project, unit, it)) else {
        return;
    };
    let places: Vec<_> = finding.chain.iter().map(|it| it.location.place()).collect();
    steps.retain(|it| !places.contains(&it.location.place()));
    finding.chain.splice(..0, steps);
    let name = telling.map_or("", |it| &it.machine.name);
    finding.why = Some(match finding.why.take() {
        Some(why) if why.contains(name) => why,
        Some(why) => format!("{why}, and {clause}"),
        None => clause,
    });
}

/// Where a variable's text is run, and how the host can be given the shell that has what is missing.
fn add_remarks(project: &Project, unit: &Unit, Suspect { finding, probe }: &mut Suspect) {
    let file = project.file_of(unit.id);
    let Some(snippet) = &file.snippet else { return };
    let statement = Location { source: file.file().clone(), span: snippet.statement };
    let Location { source, span } = &finding.location;
    if snippet.kind == HostKind::Makefile
        && !(source.real_path == statement.source.real_path && statement.span.contains(*span))
    {
        finding.related.push(Remark { location: statement, text: "is run here".to_owned() });
    }
    let needs_bash = matches!(probe, Probe::Drift(it) if !it.is_about_utilities && !it.is_ambiguous
        && it.reference.dialect() == Dialect::Bash && it.wrong.dialects().all(|it| it == Dialect::Sh));
    let setting = match snippet.kind {
        _ if !needs_bash || !unit.is_file() || finding.targets.contains(Target::Alpine) => return,
        HostKind::Makefile => "`SHELL := bash`",
        HostKind::Dockerfile => "`SHELL [\"/bin/bash\", \"-c\"]`",
        HostKind::Workflow | HostKind::Action => "`shell: bash`",
        HostKind::Package => "`script-shell=bash` in .npmrc",
        HostKind::Instructions | HostKind::Page => return,
    };
    finding.advice += &format!("; or have bash run it, with {setting}");
}

fn visits_of<'u>(
    unit: &'u Unit,
    finding: &Finding,
) -> impl Iterator<Item = &'u Visit> + Clone + use<'u> {
    let (targets, is_pinned) = (finding.targets, unit.whereabouts.is_pinned);
    let is_blamed = move |it: &&Visit| match it.machine.platform.target {
        Some(target) => targets.contains(target),
        None => targets.is_empty() && is_pinned,
    };
    unit.whereabouts.visits.iter().filter(is_blamed)
}

fn may_be_spared(visit: &Visit) -> bool {
    !visit.machine.platform.is_known || visit.packages.has_unknown
}

/// A `SHELL=` on make's command line, which holds for the makes that it starts too.
fn shell_from_caller(project: &Project, unit: &Unit) -> Option<Location> {
    let above = reachable::above(project, [unit.id]).into_iter().map(|id| project.unit(id));
    let calls = above.filter(|it| it.snippet.is_some()).flat_map(|it| project.edges_to(it));
    let settings = calls.map(|it| it.site(project)).filter_map(|site| {
        let arguments = site.launched().iter();
        Some(
            site.location({ arguments }.find(|it| it.leading_text().0.starts_with("SHELL="))?.span),
        )
    });
    settings.min_by_key(Location::place)
}

fn doubt(project: &Project, unit: &Unit, Suspect { finding, probe }: &Suspect) -> Option<String> {
    let snippet = project.file_of(unit.id).snippet.as_ref();
    let is_recipe = snippet.is_some_and(|it| it.kind == HostKind::Makefile);
    if let Some(caller) = is_recipe.then(|| shell_from_caller(project, unit)).flatten() {
        return Some(format!(
            "{}:{} gives make another `SHELL`",
            caller.source.path.display(),
            caller.line()
        ));
    }
    let is_named =
        !(finding.targets & (unit.whereabouts.named | unit.whereabouts.assumed)).is_empty();
    if is_named && finding.rule != Rule::MissingInterpreter {
        return None;
    }
    let is_about_programs = match probe {
        Probe::Drift(drift) => drift.is_about_utilities || drift.wrong == Shell::APPLE_BASH.into(),
        Probe::Hazard(_) | Probe::Syntax { .. } | Probe::None => true,
    };
    let is_about_sh = finding.shells.dialects().all(|it| it == Dialect::Sh);
    // An image can bring a `SHELL` of its own.
    let is_in_image =
        snippet.is_some_and(|it| it.kind == HostKind::Dockerfile && it.choice.is_none());
    let of_visit = |Visit { machine, packages, .. }: &Visit| {
        let (name, platform) = (&machine.name, machine.platform);
        match () {
            () if is_about_sh && platform.has_bash_as_sh() => Some(format!("sh is bash on {name}")),
            () if platform.system == System::Linux => None,
            () if !platform.is_known && (is_about_programs || is_about_sh || is_in_image) => {
                Some(format!("it is not known which shell and programs {name} has"))
            }
            () if packages.has_unknown && is_about_programs => {
                Some(format!("it is not known which packages are installed on {name}"))
            }
            () => None,
        }
    };
    visits_of(unit, finding).map(of_visit).collect::<Option<Vec<_>>>()?.into_iter().next()
}
