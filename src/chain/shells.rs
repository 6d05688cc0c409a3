//! The shebang chain: which shells run each unit, and why.

use std::collections::VecDeque;

use super::{path_word, reachable};
use crate::base::settings::Settings;
use crate::semantic::{Edge, EdgeKind, EmbeddedAs, Project, Reason, Site, Unit, UnitId};
use crate::targets::{Dialect, Feature, Shell, Shells, uneven_builtin};

pub fn assign(project: &mut Project, settings: &Settings) {
    let mut files: Vec<UnitId> =
        project.units.iter().filter(|it| it.is_file()).map(|it| it.id).collect();
    // Of two chains of one length the first path wins, whichever files the user named.
    files.sort_by_key(|&id| project.unit(id).source.real_path.as_os_str());
    let what_if = settings.what_if;
    let mut propagation = Propagation { project, queue: VecDeque::new(), what_if };
    for &id in &files {
        let required = settings.runs_under(&propagation.project.unit(id).source.real_path);
        propagation.give(id, required, Reason::Configuration);
        if !has_caller(propagation.project, id, what_if) {
            propagation.start(id);
        }
    }
    propagation.run();

    // Files that only call each other, or whose callers never get to them, stand alone.
    files.retain(|&id| propagation.project.unit(id).runs_under.is_empty());
    let in_cycles: Vec<&UnitId> =
        files.iter().filter(|&&id| is_in_closed_cycle(propagation.project, id)).collect();
    for &id in in_cycles {
        if propagation.project.unit(id).runs_under.is_empty() {
            propagation.start(id);
            propagation.run();
        }
    }
    for &id in &files {
        let unit = propagation.project.unit(id);
        if unit.runs_under.is_empty() {
            propagation.give(id, unit.written_for.into_iter().collect(), Reason::Claim);
            propagation.run();
        }
    }
}

/// Whether another file decides this one's shell.
fn has_caller(project: &Project, id: UnitId, what_if: Shells) -> bool {
    let edges = project.edges_to(project.unit(id));
    edges.filter(|edge| project.file_of(edge.from).id != id).any(|edge| match edge.kind {
        EdgeKind::Source => true,
        EdgeKind::Under(_) => what_if.is_empty(),
        EdgeKind::Execute => false,
    })
}

/// Whether this unit has callers, and all of them are in turn called by it.
fn is_in_closed_cycle(project: &Project, id: UnitId) -> bool {
    let above = reachable::above(project, project.edges_to(project.unit(id)).map(|it| it.from));
    above.contains(&id) && above.is_subset(&reachable::below(project, [id]))
}

/// Passes shells down the edges, breadth first, so that each reason is a shortest chain.
struct Propagation<'p> {
    project: &'p mut Project,
    queue: VecDeque<UnitId>,
    what_if: Shells,
}

impl Propagation<'_> {
    /// A file that is run as a program.
    fn start(&mut self, id: UnitId) {
        let unit = self.project.unit(id);
        match &unit.shebang {
            _ if !self.what_if.is_empty() => self.give(id, self.what_if, Reason::WhatIf),
            Some(shebang) => self.give(id, shebang.dialect.into(), Reason::Shebang),
            None => self.give(id, unit.written_for.into_iter().collect(), Reason::Claim),
        }
        // Even a file of no known shell hands text to the shells that it names.
        self.queue.push_back(id);
    }

    fn give(&mut self, id: UnitId, shells: Shells, reason: Reason) {
        let unit = &mut self.project.units[id.0 as usize];
        let new = shells - unit.runs_under;
        unit.reasons.extend(new.iter().map(|shell| (shell, reason)));
        unit.runs_under = unit.runs_under | new;
        if !new.is_empty() {
            self.queue.push_back(id);
        }
    }

    fn run(&mut self) {
        while let Some(from) = self.queue.pop_front() {
            for index in self.project.links.outgoing(from) {
                self.follow(index);
            }
        }
    }

    fn follow(&mut self, index: usize) {
        let edge = &self.project.links.edges[index];
        let Some(target) = edge.unit().map(|id| self.project.unit(id)) else { return };
        let is_replaced = !self.what_if.is_empty()
            && target.is_file()
            && target.id != edge.from
            && !has_caller(self.project, target.id, self.what_if);
        let (site, running) = (edge.site(self.project), self.project.unit(edge.from).runs_under);
        // Guards cost the most to work out, and most edges bring no new shell even without them.
        if is_replaced || (shells_past(edge, site, target, running) - target.runs_under).is_empty()
        {
            return;
        }
        // The guards around an `eval` or a `trap` are asked again for each finding in its text.
        let is_inline = matches!(target.embedded_as(), Some(EmbeddedAs::Eval | EmbeddedAs::Trap))
            && running.len() == 1;
        let arriving = if is_inline { running } else { running & site.reach() };
        if running.is_empty() || !arriving.is_empty() {
            let by_shebang = edge.kind == EdgeKind::Execute && target.shebang.is_some();
            let reason = if by_shebang { Reason::Shebang } else { Reason::Edge(index) };
            self.give(target.id, shells_past(edge, site, target, arriving), reason);
        }
    }
}

/// The shells that run an edge's target, given those that run its command.
fn shells_past(edge: &Edge, site: Site, target: &Unit, arriving: Shells) -> Shells {
    match (edge.kind, &target.shebang) {
        (EdgeKind::Source, _) => {
            uneven_builtin(site.name()).map_or(arriving, |builtin| arriving & builtin.shells)
        }
        (EdgeKind::Under(named), _) => named,
        (EdgeKind::Execute, Some(shebang)) => shebang.dialect.into(),
        (EdgeKind::Execute, None) => {
            let program = site.words().get(usize::from(site.name() == "exec"));
            let is_direct = program.zip(path_word(site)).is_some_and(|(a, b)| a.span == b.1.span);
            let reads = |it: Shell| is_direct && it.has(Feature::ReadsScriptWithoutShebang);
            arriving
                .iter()
                .map(|it| if reads(it) { it } else { Dialect::Sh.usual_shell() })
                .collect()
        }
    }
}
