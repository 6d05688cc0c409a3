//! Says why a unit runs under a shell.

use itertools::Itertools;

use crate::base::finding::Remark;
use crate::semantic::{Edge, EdgeKind, EmbeddedAs, Project, Reason, Unit};
use crate::targets::Shell;

/// The lines that put a unit under a shell, entry first, and a clause that sums them up.
pub fn explain(project: &Project, unit: &Unit, shell: Shell) -> (Vec<Remark>, Option<String>) {
    let (mut chain, mut why) = (Vec::new(), None);
    for (current, reason) in steps(project, unit, shell) {
        let (step, clause) = describe(project, current, reason, shell);
        chain.extend(step);
        why.get_or_insert(clause);
    }
    chain.reverse();
    (chain, why)
}

/// Why the process that runs a unit is this shell.
pub fn entry_reason(project: &Project, unit: &Unit, shell: Shell) -> Option<Reason> {
    steps(project, unit, shell).last().map(|(_, reason)| reason)
}

/// Whether `--shell` or the configuration is why a unit's file runs under this shell.
pub fn is_asked_for(project: &Project, unit: &Unit, shell: Shell) -> bool {
    let file = project.file_of(unit.id);
    let shells = if file.runs_under.contains(shell) { shell.into() } else { file.runs_under };
    shells.iter().any(|it| {
        matches!(entry_reason(project, file, it), Some(Reason::WhatIf | Reason::Configuration))
    })
}

/// The line to edit, so that code which is meant for `reference` does not run under `shell`: the
/// first link that leads into a file for another shell, or else the line that starts the process.
pub fn cause(project: &Project, unit: &Unit, shell: Shell, reference: Shell) -> Option<Remark> {
    let steps: Vec<(&Unit, Reason)> = steps(project, unit, shell).collect();
    let is_foreign = |unit: &Unit| unit.is_file() && unit.written_for == Some(reference.dialect());
    let has_one_way_in = |unit: &Unit| {
        let running = |edge: &&Edge| edge.site(project).shells().contains(shell);
        project.edges_to(unit).filter(|it| it.shares_process()).filter(running).nth(1).is_none()
    };
    let on_only_way = steps.iter().take_while_inclusive(|(unit, _)| has_one_way_in(unit));
    let crossing = on_only_way.filter(|(unit, _)| is_foreign(unit)).last();
    let entry = steps.last().filter(|_| steps.iter().all(|(unit, _)| has_one_way_in(unit)));
    let &(at, reason) = crossing.or(entry)?;
    let step = describe(project, at, reason, shell).0;
    match reason {
        Reason::Edge(_) if crossing.is_some() => step.map(|step| Remark {
            text: format!(
                "{}, which is written for {reference}, under {shell}",
                step.text.trim_end_matches(&format!(" with {shell}"))
            ),
            ..step
        }),
        Reason::Shebang | Reason::Host | Reason::Edge(_) => step,
        Reason::OwnTest(_)
        | Reason::WhatIf
        | Reason::Configuration
        | Reason::Claim
        | Reason::Login => None,
    }
}

/// The unit, then each that sources the last, with the reason why it runs under the shell.
pub(super) fn steps<'p>(
    project: &'p Project,
    unit: &'p Unit,
    shell: Shell,
) -> impl Iterator<Item = (&'p Unit, Reason)> {
    let with_reason = move |unit: &'p Unit| Some((unit, unit.reason(shell)?));
    std::iter::successors(with_reason(unit), move |&(_, reason)| {
        let Reason::Edge(edge) = reason else { return None };
        let edge = Some(&project.links.edges[edge]).filter(|it| it.shares_process())?;
        with_reason(project.unit(edge.from))
    })
}

/// The line behind one step, if there is one, and the clause for that step.
fn describe(project: &Project, unit: &Unit, why: Reason, shell: Shell) -> (Option<Remark>, String) {
    let first_line =
        |text| Some(Remark { location: unit.location(unit.source.line_span(1)), text });
    if let (Some(snippet), Reason::Host | Reason::Login) = (&unit.snippet, why) {
        return (snippet.choice.clone(), snippet.why.clone());
    }
    let (step, clause) = match why {
        Reason::Shebang | Reason::Host => {
            (first_line(format!("the shebang names {shell}")), "its shebang says so")
        }
        Reason::WhatIf => {
            (first_line(format!("`--shell` puts this file under {shell}")), "`--shell` asks for it")
        }
        Reason::Configuration => (None, "the configuration requires it"),
        Reason::Claim => (None, "it is written for that shell"),
        Reason::Login => (None, "users source it, and that is their login shell"),
        Reason::OwnTest(node) => {
            let site = project.site(unit.id, node);
            let step =
                Remark { location: site.location(site.span()), text: "tests for the shell".into() };
            (Some(step), "its own tests show that it serves both bash and zsh")
        }
        Reason::Edge(edge) => {
            let (edge, name) = (&project.links.edges[edge], unit.source.path.display());
            let site = edge.site(project);
            let at = |text: &str| {
                Some(Remark { location: site.location(site.span()), text: text.into() })
            };
            let caller = site.unit.source.path.display();
            match (unit.embedded_as(), edge.kind) {
                (Some(EmbeddedAs::Pane | EmbeddedAs::Keys), _) => {
                    (at("hands the text to a tmux pane"), "a tmux pane runs the user's own shell")
                }
                (Some(EmbeddedAs::Emitted), _) => (
                    at(&format!("prints the text for {shell}")),
                    "the script prints it for that shell",
                ),
                (Some(_), EdgeKind::Source) => (at("runs the text"), "the script around it does"),
                (Some(_), _) => {
                    (at(&format!("hands the text to {shell}")), "the text is handed to that shell")
                }
                (None, EdgeKind::Source) => {
                    return (at(&format!("sources {name}")), format!("{caller} sources it"));
                }
                (None, _) => {
                    let clause = format!("{caller} runs it with that shell");
                    return (at(&format!("runs {name} with {shell}")), clause);
                }
            }
        }
    };
    (step, clause.to_owned())
}
