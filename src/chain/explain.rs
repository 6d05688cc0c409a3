//! Says why a unit runs under a shell.

use crate::base::finding::Remark;
use crate::semantic::{EdgeKind, EmbeddedAs, Project, Reason, Unit};
use crate::targets::Shell;

/// The lines that put a unit under a shell, entry first, and a clause that sums them up.
pub fn explain(project: &Project, unit: &Unit, shell: Shell) -> (Vec<Remark>, Option<String>) {
    let (mut chain, mut why) = (Vec::new(), None);
    let mut current = unit;
    while let Some(reason) = current.reason(shell) {
        let (step, clause) = describe(project, current, reason, shell);
        chain.extend(step);
        why.get_or_insert(clause);
        match reason {
            Reason::Edge(edge) if project.links.edges[edge].shares_process() => {
                current = project.unit(project.links.edges[edge].from)
            }
            _ => break,
        }
    }
    chain.reverse();
    (chain, why)
}

/// The line behind one step, if there is one, and the clause for that step.
fn describe(project: &Project, unit: &Unit, why: Reason, shell: Shell) -> (Option<Remark>, String) {
    let first_line =
        |text| Some(Remark { location: unit.location(unit.source.line_span(1)), text });
    let (step, clause) = match why {
        Reason::Shebang => {
            (first_line(format!("the shebang names {shell}")), "its shebang says so")
        }
        Reason::WhatIf => {
            (first_line(format!("`--shell` puts this file under {shell}")), "`--shell` asks for it")
        }
        Reason::Configuration => (None, "the configuration requires it"),
        Reason::Claim => (None, "it is written for that shell"),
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
