//! The shebang chain: which shells run each unit, and why.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::claims::{self, LOGIN_DIALECTS};
use super::explain::entry_reason;
use super::{path_word, reachable};
use crate::base::files::Files;
use crate::base::settings::Settings;
use crate::discover::hosts::HostKind;
use crate::semantic::{Edge, EdgeKind, EmbeddedAs, Project, Reason, Site, Unit, UnitId};
use crate::targets::{Dialect, Feature, Shell, Shells, Target, Targets, uneven_builtin};

pub fn assign(project: &mut Project, settings: &Settings) {
    let mut files: Vec<UnitId> = project
        .units
        .iter()
        .filter(|it| it.is_file() && it.snippet.is_none())
        .map(|it| it.id)
        .collect();
    // Of two chains of one length the first path wins, whichever files the user named.
    files.sort_by_key(|&id| project.unit(id).source.real_path.as_os_str());
    let what_if = settings.what_if;
    let tests = project.map_units(files.iter().map(|&id| project.unit(id)), |unit| {
        Vec::from_iter(what_if.is_empty().then(|| claims::test_for_both(project, unit)).flatten())
    });
    let mut propagation =
        Propagation { project, queue: VecDeque::new(), what_if, files: &*settings.files };
    for &id in &files {
        let required = settings.runs_under(&propagation.project.unit(id).source.real_path);
        propagation.give(id, required, Reason::Configuration);
    }
    let snippets = propagation.project.units.iter().filter(|it| it.snippet.is_some());
    let snippets = snippets.sorted_by_key(|it| it.source.real_path.as_os_str());
    for id in snippets.map(|it| it.id).collect_vec() {
        propagation.start_snippet(id, settings);
    }
    let serves_both: FxHashSet<UnitId> =
        tests.iter().filter(|it| !it.1.is_empty()).map(|it| it.0).collect();
    for &id in files.iter().filter(|id| !serves_both.contains(id)) {
        if !has_caller(propagation.project, id, what_if) {
            propagation.start(id);
        }
    }
    propagation.run();
    for (id, test) in tests.into_iter().flat_map(|(id, test)| Some((id, *test.first()?))) {
        let unit = propagation.project.unit(id);
        let sure = claims::surely_served(propagation.project, unit);
        let by_shebang = unit.shebang.iter().map(|it| it.dialect).collect();
        propagation.give(id, sure, Reason::OwnTest(test));
        propagation.guess(id, LOGIN_DIALECTS.into_iter().collect(), Reason::OwnTest(test));
        if !has_caller(propagation.project, id, what_if) {
            propagation.guess(id, by_shebang, Reason::Shebang);
        }
    }
    propagation.run();

    let for_users: Vec<UnitId> = files.iter().copied().filter(|_| what_if.is_empty()).collect();
    // Files that only call each other, or whose callers may never get to them, stand alone.
    files.retain(|&id| !propagation.is_settled(id));
    let in_cycles: Vec<&UnitId> =
        files.iter().filter(|&&id| is_in_closed_cycle(propagation.project, id)).collect();
    for &id in in_cycles {
        if !propagation.is_settled(id) {
            propagation.start(id);
            propagation.run();
        }
    }
    for &id in &files {
        if !propagation.is_settled(id) {
            propagation.stand_alone(id);
            propagation.run();
        }
    }
    for id in for_users {
        let unit = propagation.project.unit(id);
        let path = &unit.source.real_path;
        let targets = settings.own_targets(path).unwrap_or_else(|| settings.targets(path));
        let Some(is_sure) = claims::is_for_login_shells(propagation.project, unit, targets) else {
            continue;
        };
        let logins = targets.iter().map(Target::login_dialect).collect();
        match is_sure {
            true => propagation.give(id, logins, Reason::Login),
            false => propagation.guess(id, logins, Reason::Login),
        }
    }
    propagation.run();
    project.units.iter_mut().for_each(prefer_name);
}

/// A `.zshrc` that zsh alone runs was written for zsh, whatever shebang its editor gave it.
fn prefer_name(unit: &mut Unit) {
    let is_by_shebang = unit.shebang.as_ref().map(|it| it.dialect) == unit.written_for;
    if is_by_shebang && unit.named_for.is_some_and(|it| unit.runs_under == it.into()) {
        unit.written_for = unit.named_for;
    }
}

/// Whether another file decides this one's shell.
fn has_caller(project: &Project, id: UnitId, what_if: Shells) -> bool {
    let unit = project.unit(id);
    // `--shell` is a question about the files that the user names, whoever else sources them.
    let is_asked_about = !what_if.is_empty() && unit.is_reported && unit.named_for.is_none();
    let edges =
        project.edges_to(unit).filter(|it| !is_asked_about || project.unit(it.from).is_reported);
    // What an agent is told to run, people run too.
    let decides = |caller: &Unit| match &caller.snippet {
        Some(snippet) => what_if.is_empty() && !snippet.kind.is_markdown(),
        None => caller.id != id,
    };
    edges.filter(|edge| decides(project.file_of(edge.from))).any(|edge| match edge.kind {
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
    files: &'p dyn Files,
}

impl Propagation<'_> {
    fn is_settled(&self, id: UnitId) -> bool {
        let unit = self.project.unit(id);
        unit.runs_under != unit.guessed_under
    }

    /// A file that nothing in sight sources. A shebang says nothing of who does so out of sight.
    fn start(&mut self, id: UnitId) {
        let (project, unit) = (&*self.project, self.project.unit(id));
        let extension = unit.source.path.extension().unwrap_or_default();
        let is_start_up_file = !extension.as_encoded_bytes().ends_with(b"sh");
        let named = unit.named_for.filter(|_| is_start_up_file || project.is_library(unit));
        match &unit.shebang {
            _ if !self.what_if.is_empty() => self.give(id, self.what_if, Reason::WhatIf),
            Some(shebang) if named.is_some_and(|it| it != shebang.dialect) => {
                self.give(id, named.into_iter().collect(), Reason::Claim)
            }
            Some(shebang) if self.is_for_editors(unit) => {
                self.guess(id, shebang.dialect.into(), Reason::Shebang)
            }
            Some(shebang) => self.give(id, shebang.dialect.into(), Reason::Shebang),
            None => self.give(id, unit.written_for.into_iter().collect(), Reason::Claim),
        }
        // Even a file of no known shell hands text to the shells that it names.
        self.queue.push_back(id);
    }

    /// Its host names its shell, or leaves it to the user's login shell.
    fn start_snippet(&mut self, id: UnitId, settings: &Settings) {
        let Unit { source, snippet: Some(snippet), .. } = self.project.unit(id) else { return };
        let path = &source.real_path;
        let named = settings.own_targets(path).unwrap_or_else(|| settings.targets(path));
        let logins = |among: Targets| (named & among).iter().map(Target::login_dialect).collect();
        match snippet.kind {
            HostKind::Page => self.give(id, logins(Targets::MACOS), Reason::Login),
            HostKind::Instructions => {
                self.give(id, logins(Targets::ALL - Targets::ALPINE), Reason::Login)
            }
            _ if snippet.doubt.is_some() => {
                self.guess(id, snippet.shell.dialect.into(), Reason::Host)
            }
            _ => self.give(id, snippet.shell.dialect.into(), Reason::Host),
        }
    }

    /// Whether a shebang may only be there to have the text coloured.
    fn is_for_editors(&self, unit: &Unit) -> bool {
        let path = &unit.source.real_path;
        let is_settings = path.extension().is_some_and(|it| it == "conf" || it == "cfg")
            && !self.files.metadata(path).is_ok_and(|it| it.is_executable);
        is_settings || self.project.is_for_prompt(unit)
    }

    /// A file with callers, none of which surely gets to it. Its own claim is as sure as theirs.
    fn stand_alone(&mut self, id: UnitId) {
        let unit = self.project.unit(id);
        let claim: Shells = unit.written_for.into_iter().collect();
        let is_disputed = !(unit.runs_under - claim).is_empty() && self.project.is_library(unit);
        match unit.shebang {
            _ if !self.what_if.is_empty() && !unit.runs_under.is_empty() => self.start(id),
            Some(_) if is_disputed || self.is_for_editors(unit) => {
                self.guess(id, claim, Reason::Claim)
            }
            Some(_) | None => self.give(id, claim, Reason::Claim),
        }
    }

    fn give(&mut self, id: UnitId, shells: Shells, reason: Reason) {
        let unit = &mut self.project.units[id.0 as usize];
        let new = shells - (unit.runs_under - unit.guessed_under);
        unit.reasons.retain(|(shell, _)| !new.contains(*shell));
        unit.guessed_under = unit.guessed_under - new;
        self.add(id, new, reason);
    }

    fn guess(&mut self, id: UnitId, shells: Shells, reason: Reason) {
        let unit = &mut self.project.units[id.0 as usize];
        let new = shells - unit.runs_under;
        unit.guessed_under = unit.guessed_under | new;
        self.add(id, new, reason);
    }

    fn add(&mut self, id: UnitId, new: Shells, reason: Reason) {
        let unit = &mut self.project.units[id.0 as usize];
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
        if target.snippet.is_some() {
            return;
        }
        let is_replaced = !self.what_if.is_empty()
            && target.is_file()
            && target.id != edge.from
            && !has_caller(self.project, target.id, self.what_if);
        let site = edge.site(self.project);
        // A test that may be a leftover says too little to put further files under its shell.
        let is_leftover =
            |it| target.is_file() && matches!(site.unit.reason(it), Some(Reason::OwnTest(_)));
        let running = site.unit.runs_under - site.unit.guessed_under.filter(is_leftover);
        let known = target.runs_under - target.guessed_under;
        // Guards cost the most to work out, and most edges bring no new shell even without them.
        if is_replaced || (shells_past(edge, site, target, running) - known).is_empty() {
            return;
        }
        // The guards around an `eval` or a `trap` are asked again for each finding in its text.
        let is_inline = matches!(target.embedded_as(), Some(EmbeddedAs::Eval | EmbeddedAs::Trap))
            && running.len() == 1;
        let arriving = if is_inline { running } else { running & site.reach() & edge.shells };
        if !running.is_empty() && arriving.is_empty() {
            return;
        }
        let by_shebang = edge.kind == EdgeKind::Execute && target.shebang.is_some();
        let reason =
            if by_shebang && target.is_file() { Reason::Shebang } else { Reason::Edge(index) };
        let all = shells_past(edge, site, target, arriving);
        let (id, guessed) =
            (target.id, all.filter(|it| !by_shebang && is_doubtful(edge, site, target, it)));
        self.give(id, all - guessed, reason);
        self.guess(id, guessed, reason);
    }
}

/// Whether it is a guess that this shell runs an edge's target.
fn is_doubtful(edge: &Edge, site: Site, target: &Unit, shell: Shell) -> bool {
    let may_be_other_sh = || shell.dialect() == Dialect::Sh && site.system().is_some();
    let may_be_turned_away = || {
        edge.shares_process()
            && is_for_any_shell(site.project, site.unit, shell)
            && site.condition_where(&|it| it.may_turn_away(shell.into())).is_some()
    };
    edge.is_guessed
        || edge.shares_process() && site.unit.guessed_under.contains(shell)
        || target.is_file() && (may_be_other_sh() || may_be_turned_away())
}

/// A library whose shell no shebang and no user has named may learn it from anywhere, `$SHELL` too.
pub fn is_for_any_shell(project: &Project, unit: &Unit, shell: Shell) -> bool {
    matches!(
        entry_reason(project, unit, shell),
        None | Some(Reason::Claim | Reason::OwnTest(_) | Reason::Login)
    )
}

/// The shells that have the command by which this site leads to a file.
pub fn able_to_follow(site: Site) -> Shells {
    uneven_builtin(site.name()).map_or(Shells::ALL, |builtin| builtin.shells)
}

/// The shells that run an edge's target, given those that run its command.
fn shells_past(edge: &Edge, site: Site, target: &Unit, arriving: Shells) -> Shells {
    match (edge.kind, &target.shebang) {
        (EdgeKind::Source, _) => arriving & able_to_follow(site),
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
