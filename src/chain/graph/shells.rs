//! The shebang chain: which shells run each unit, and why.

use std::collections::VecDeque;

use super::{Edge, EdgeKind, path_word};
use crate::chain::{Host, Project, Unit, UnitId};
use crate::finding::Remark;
use crate::settings::Settings;
use crate::shell::{Shell, Shells};
use crate::source::Location;

/// Why a unit runs under a shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Shebang,
    WhatIf,
    Configuration,
    /// Nothing else decides, so it runs under what it is written for.
    Claim,
    /// The edge with this index, from a command that runs under that shell.
    Edge(usize),
}

impl Project {
    /// `reaches` has for each edge the shells that its guards let through.
    pub(super) fn assign_shells(&mut self, reaches: Vec<Shells>, settings: &Settings) {
        let mut spread =
            Spread { project: self, reaches, queue: VecDeque::new(), what_if: settings.what_if };
        let mut files: Vec<UnitId> =
            spread.project.units.iter().filter(|it| it.is_file()).map(|it| it.id).collect();
        // Of two chains of one length the first path wins, whichever files the user named.
        files.sort_by_key(|&id| spread.project.unit(id).source.real_path.as_os_str());
        for &id in &files {
            let required = settings.runs_under(&spread.project.unit(id).source.real_path);
            spread.give(id, required, Reason::Configuration);
            if !spread.project.has_caller(id, settings.what_if) {
                spread.start(id);
            }
        }
        spread.run();
        // Files that only call each other, or whose callers never get to them, stand alone.
        files
            .iter()
            .filter(|&&id| spread.project.is_in_closed_cycle(id))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|&id| {
                if spread.project.unit(id).runs_under.is_empty() {
                    spread.start(id);
                    spread.run();
                }
            });
        for &id in &files {
            let unit = spread.project.unit(id);
            if unit.runs_under.is_empty() {
                spread.give(id, unit.written_for.into_iter().collect(), Reason::Claim);
                spread.run();
            }
        }
    }

    /// Whether another file decides this one's shell.
    fn has_caller(&self, id: UnitId, what_if: Shells) -> bool {
        let mut edges =
            self.edges_to(self.unit(id)).filter(|edge| self.file_of(edge.from).id != id);
        edges.any(|edge| match edge.kind {
            EdgeKind::Source => true,
            EdgeKind::Under(_) => what_if.is_empty(),
            EdgeKind::Execute => false,
        })
    }

    /// Whether everything that calls this unit is in turn called by it.
    fn is_in_closed_cycle(&self, id: UnitId) -> bool {
        let closure = |next: &dyn Fn(&Unit) -> Vec<UnitId>| {
            let (mut seen, mut queue) = (rustc_hash::FxHashSet::default(), vec![id]);
            while let Some(unit) = queue.pop() {
                queue.extend(next(self.unit(unit)).into_iter().filter(|&other| seen.insert(other)));
            }
            seen
        };
        if !self.unit(id).runs_under.is_empty() || self.unit(id).incoming.is_empty() {
            return false;
        }
        let above = closure(&|unit| self.edges_to(unit).map(|edge| edge.from).collect());
        above.is_subset(&closure(&|unit| self.edges_from(unit).filter_map(Edge::unit).collect()))
    }

    /// The file that holds a unit.
    pub fn file_of(&self, id: UnitId) -> &Unit {
        let unit = self.unit(id);
        unit.embedding.as_ref().map_or(unit, |embedding| self.file_of(embedding.site.0))
    }

    /// The lines that put a unit under a shell, entry first, and a clause that sums them up.
    pub fn explain(&self, unit: &Unit, shell: Shell) -> (Vec<Remark>, Option<String>) {
        let (mut chain, mut why) = (Vec::new(), None);
        let mut current = unit;
        while let Some(reason) = current.reason(shell) {
            let (location, text, clause) = self.describe(current, reason, shell);
            chain.extend(location.map(|location| Remark { location, text }));
            why.get_or_insert(clause);
            match reason {
                Reason::Edge(edge) if self.edges[edge].shares_process() => {
                    current = self.unit(self.edges[edge].from)
                }
                _ => break,
            }
        }
        chain.reverse();
        (chain, why)
    }

    fn describe(
        &self,
        unit: &Unit,
        reason: Reason,
        shell: Shell,
    ) -> (Option<Location>, String, String) {
        let span = unit.source.line_span(1);
        let first_line = Some(self.locate(crate::chain::Origin { unit: unit.id, span }));
        let (location, text, clause) = match reason {
            Reason::Shebang => {
                (first_line, format!("the shebang names {shell}"), "its shebang says so".to_owned())
            }
            Reason::WhatIf => (
                first_line,
                format!("`--shell` puts this file under {shell}"),
                "`--shell` asks for it".to_owned(),
            ),
            Reason::Configuration => {
                (None, String::new(), "the configuration requires it".to_owned())
            }
            Reason::Claim => (None, String::new(), "it is written for that shell".to_owned()),
            Reason::Edge(edge) => {
                let (edge, name) = (&self.edges[edge], unit.source.path.display());
                let site = edge.site(self);
                let caller = site.unit.source.path.display();
                let (text, clause) = match (unit.host(), edge.kind) {
                    (Some(Host::Pane | Host::Keys), _) => (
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
}

impl Unit {
    pub fn reason(&self, shell: Shell) -> Option<Reason> {
        self.reasons[shell as usize]
    }
}

/// Passes shells down the edges, breadth first, so that each reason is a shortest chain.
struct Spread<'p> {
    project: &'p mut Project,
    /// For each edge, the shells that its guards let through.
    reaches: Vec<Shells>,
    queue: VecDeque<UnitId>,
    what_if: Shells,
}

impl Spread<'_> {
    /// A file that is run as a program.
    fn start(&mut self, id: UnitId) {
        let unit = self.project.unit(id);
        match &unit.shebang {
            _ if !self.what_if.is_empty() => self.give(id, self.what_if, Reason::WhatIf),
            Some(shebang) => self.give(id, shebang.shell.into(), Reason::Shebang),
            None => self.give(id, unit.written_for.into_iter().collect(), Reason::Claim),
        }
        // Even a file of no known shell hands text to the shells that it names.
        self.queue.push_back(id);
    }

    fn give(&mut self, id: UnitId, shells: Shells, reason: Reason) {
        let unit = &mut self.project.units[id.0 as usize];
        let new = shells - unit.runs_under;
        new.iter().for_each(|shell| unit.reasons[shell as usize] = Some(reason));
        unit.runs_under = unit.runs_under | new;
        if !new.is_empty() {
            self.queue.push_back(id);
        }
    }

    fn run(&mut self) {
        while let Some(from) = self.queue.pop_front() {
            for index in self.project.unit(from).outgoing.clone() {
                self.follow(index);
            }
        }
    }

    fn follow(&mut self, index: usize) {
        let edge = &self.project.edges[index];
        let Some(target) = edge.unit().map(|id| self.project.unit(id)) else { return };
        let running = self.project.unit(edge.from).runs_under;
        let shells = running & self.reaches[index];
        let is_reexec = target.id == edge.from;
        let is_replaced = !self.what_if.is_empty()
            && target.is_file()
            && !is_reexec
            && !self.project.has_caller(target.id, self.what_if);
        if is_replaced || shells.is_empty() && !running.is_empty() {
            return;
        }
        match (edge.kind, &target.shebang) {
            (EdgeKind::Source, _) => self.give(target.id, shells, Reason::Edge(index)),
            (EdgeKind::Under(named), _) => self.give(target.id, named, Reason::Edge(index)),
            (EdgeKind::Execute, Some(shebang)) => {
                self.give(target.id, shebang.shell.into(), Reason::Shebang)
            }
            (EdgeKind::Execute, None) => {
                let site = edge.site(self.project);
                let program = site.words().get(usize::from(site.name() == "exec"));
                let is_direct =
                    program.zip(path_word(site)).is_some_and(|(a, b)| a.span == b.1.span);
                // With no shebang, bash reads the file itself. All others hand it to /bin/sh.
                let reader =
                    |shell| if shell == Shell::Bash && is_direct { shell } else { Shell::Sh };
                self.give(target.id, shells.iter().map(reader).collect(), Reason::Edge(index))
            }
        }
    }
}
