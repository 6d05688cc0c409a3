//! Says why a unit runs under a shell.

use crate::base::finding::Remark;
use crate::base::source::Location;
use crate::semantic::{EdgeKind, EmbeddedAs, Project, Reason, Unit};
use crate::targets::Shell;

/// The lines that put a unit under a shell, entry first, and a clause that sums them up.
pub fn explain(project: &Project, unit: &Unit, shell: Shell) -> (Vec<Remark>, Option<String>) {
    let (mut chain, mut why) = (Vec::new(), None);
    let mut current = unit;
    while let Some(reason) = current.reason(shell) {
        let (location, text, clause) = describe(project, current, reason, shell);
        chain.extend(location.map(|location| Remark { location, text }));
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

fn describe(
    project: &Project,
    unit: &Unit,
    reason: Reason,
    shell: Shell,
) -> (Option<Location>, String, String) {
    let span = unit.source.line_span(1);
    let first_line = Some(unit.location(span));
    let (location, text, clause) = match reason {
        Reason::Shebang => {
            (first_line, format!("the shebang names {shell}"), "its shebang says so".to_owned())
        }
        Reason::WhatIf => (
            first_line,
            format!("`--shell` puts this file under {shell}"),
            "`--shell` asks for it".to_owned(),
        ),
        Reason::Configuration => (None, String::new(), "the configuration requires it".to_owned()),
        Reason::Claim => (None, String::new(), "it is written for that shell".to_owned()),
        Reason::Edge(edge) => {
            let (edge, name) = (&project.links.edges[edge], unit.source.path.display());
            let site = edge.site(project);
            let caller = site.unit.source.path.display();
            let (text, clause) = match (unit.embedded_as(), edge.kind) {
                (Some(EmbeddedAs::Pane | EmbeddedAs::Keys), _) => (
                    "hands the text to a tmux pane".to_owned(),
                    "a tmux pane runs the user's own shell".to_owned(),
                ),
                (Some(_), EdgeKind::Source) => {
                    ("runs the text".to_owned(), "the script around it does".to_owned())
                }
                (Some(_), _) => (
                    format!("hands the text to {shell}"),
                    "the text is handed to that shell".to_owned(),
                ),
                (None, EdgeKind::Source) => {
                    (format!("sources {name}"), format!("{caller} sources it"))
                }
                (None, _) => (
                    format!("runs {name} with {shell}"),
                    format!("{caller} runs it with that shell"),
                ),
            };
            (Some(site.location(site.span())), text, clause)
        }
    };
    (location, text, clause)
}
