//! Passes the machines that hosts name down the chain.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::packages::installed_by;
use crate::base::files::Files;
use crate::chain::reachable;
use crate::discover::hosts::HostKind;
use crate::semantic::{Edge, EmbeddedAs, Packages, Project, Unit, UnitId, Visit, Whereabouts};
use crate::targets::{Target, Targets};

/// Of visits to one target that differ in what is installed.
const MOST_ALIKE: usize = 12;

/// For each unit. `named` are the targets that the user gives each, and `passes` tells whether an
/// edge's guards let a target through.
pub fn whereabouts(
    project: &Project,
    named: &[Targets],
    files: &dyn Files,
    passes: &dyn Fn(&Edge, Target) -> bool,
) -> Vec<Whereabouts> {
    let mut visits = visits(project, passes);
    let for_users = for_users(project, &visits, files);
    let is_started_elsewhere = |unit: &Unit| match unit.snippet.as_ref() {
        Some(snippet) if !snippet.machines.is_empty() => false,
        // An action outside `.github` is published, for others' workflows.
        Some(snippet) if snippet.kind == HostKind::Action => {
            !unit.source.real_path.iter().any(|it| it == ".github")
                || callers(project, unit).next().is_none()
        }
        Some(_) => true,
        None => callers(project, unit).next().is_none() || for_users.contains(&unit.id),
    };
    let is_unvisited = |unit: &Unit| visits[unit.id.0 as usize].is_empty();
    let free =
        spread(project, |it| is_started_elsewhere(it) || it.is_shell_file() && is_unvisited(it));
    let unplaced = spread(project, |it| {
        is_unvisited(it) && free[it.id.0 as usize] || for_users.contains(&it.id)
    });
    let of_unit = |unit: &Unit| {
        let (at, snippet) = (unit.id.0 as usize, project.file_of(unit.id).snippet.as_ref());
        let (visits, is_pinned) = (std::mem::take(&mut visits[at]), !free[at]);
        let only_on = snippet.map_or(Targets::ALL, |it| match it.kind {
            HostKind::Page => it.only_on & Targets::MACOS,
            HostKind::Instructions => it.only_on - Targets::ALPINE,
            _ => it.only_on,
        });
        let is_default = named[at].is_empty() && unplaced[at] && only_on.contains(Target::Linux);
        let named = if is_pinned { Targets::NONE } else { named[at] & only_on };
        let mut whereabouts = Whereabouts { visits, is_pinned, named, ..Whereabouts::default() };
        if is_default && !whereabouts.visited().is_empty() {
            whereabouts.assumed = Targets::LINUX;
        }
        whereabouts.is_idle =
            snippet.is_some() && !is_default && named.is_empty() && whereabouts.visits.is_empty();
        whereabouts
    };
    project.units.iter().map(of_unit).collect()
}

fn callers<'p>(project: &'p Project, unit: &'p Unit) -> impl Iterator<Item = &'p Edge> {
    project.edges_to(unit).filter(|it| project.file_of(it.from).id != unit.id)
}

/// For each unit, whether it passes the test or is a script that such a unit leads to.
fn spread(project: &Project, test: impl Fn(&Unit) -> bool) -> Vec<bool> {
    let mut marks = project.units.iter().map(test).collect_vec();
    let mut open = project.units.iter().filter(|it| marks[it.id.0 as usize]).collect_vec();
    while let Some(unit) = open.pop() {
        for next in project.edges_from(unit).filter_map(Edge::unit).map(|it| project.unit(it)) {
            let takes_it = next.snippet.as_ref().is_none_or(|it| it.kind == HostKind::Action);
            if takes_it && !std::mem::replace(&mut marks[next.id.0 as usize], true) {
                open.push(next);
            }
        }
    }
    marks
}

/// The visited scripts that the README names, and that people therefore run themselves.
fn for_users(project: &Project, visits: &[Vec<Visit>], files: &dyn Files) -> Vec<UnitId> {
    let mut readmes = FxHashMap::<&Path, Vec<u8>>::default();
    let visited = project
        .units
        .iter()
        .filter(|it| it.is_shell_file() && !visits[it.id.0 as usize].is_empty());
    let named = visited.filter_map(|unit| {
        let root = unit.source.work_tree.as_deref()?;
        let readme =
            readmes.entry(root).or_insert_with(|| files.readme(root).unwrap_or_default().1);
        readme
            .contains_str(unit.source.real_path.file_name()?.as_encoded_bytes())
            .then_some(unit.id)
    });
    named.collect()
}

/// Breadth first, so that each visit comes by a shortest chain.
fn visits(project: &Project, passes: &dyn Fn(&Edge, Target) -> bool) -> Vec<Vec<Visit>> {
    let mut visits = vec![Vec::<Visit>::new(); project.units.len()];
    let snippets = project.units.iter().filter(|it| it.snippet.is_some());
    let snippets = snippets.sorted_by_key(|it| it.source.real_path.as_os_str()).collect_vec();
    if snippets.iter().flat_map(|it| &it.snippet).all(|it| it.machines.is_empty()) {
        return visits;
    }
    let (installs, mut queue) = (Installs::of(project, &snippets), VecDeque::new());
    for unit in snippets {
        for machine in unit.snippet.iter().flat_map(|it| &it.machines) {
            let start = Visit {
                machine: Arc::new(machine.clone()),
                packages: Packages::default(),
                has_own_bash: false,
                via: None,
            };
            queue.push_back((unit.id, visits[unit.id.0 as usize].len()));
            visits[unit.id.0 as usize].push(installs.entering(start, unit));
        }
    }
    while let Some((from, place)) = queue.pop_front() {
        let visit = visits[from.0 as usize][place].clone();
        let platform = visit.machine.platform;
        for index in project.links.outgoing(from) {
            let edge = &project.links.edges[index];
            let Some(unit) = edge.unit().map(|it| project.unit(it)) else { continue };
            let only_on = unit.snippet.as_ref().map_or(Targets::ALL, |it| it.only_on);
            let is_taken = !edge.is_guessed
                && unit.embedded_as() != Some(EmbeddedAs::Emitted)
                && platform.target.is_none_or(|it| only_on.contains(it) && passes(edge, it))
                // People run these too, so a machine that says nothing takes nothing from them.
                && (platform.is_known && platform.target.is_some() || unit.snippet.is_none());
            let mut next =
                installs.entering(Visit { via: Some((index, place)), ..visit.clone() }, unit);
            if edge.shares_process() {
                next.has_own_bash = visit.has_own_bash;
            }
            let known = &mut visits[unit.id.0 as usize];
            let alike = || known.iter().filter(|it| it.machine.platform == platform);
            let is_new = alike()
                .all(|it| (&it.packages, it.has_own_bash) != (&next.packages, next.has_own_bash));
            if is_taken && is_new && alike().count() < MOST_ALIKE {
                queue.push_back((unit.id, known.len()));
                known.push(next);
            }
        }
    }
    visits
}

/// By unit, the packages that are installed in its own file's run.
struct Installs {
    before: FxHashMap<UnitId, Packages>,
    /// By itself and by all that it starts.
    during: FxHashMap<UnitId, Packages>,
}

impl Installs {
    /// `snippets` are in the order of their files.
    fn of(project: &Project, snippets: &[&Unit]) -> Installs {
        let mut installs = Installs { before: FxHashMap::default(), during: FxHashMap::default() };
        for unit in &project.units {
            let packages = installed_by(project, unit);
            if packages != Packages::default() {
                let above = reachable::above(project, [unit.id]);
                above
                    .into_iter()
                    .for_each(|id| installs.during.entry(id).or_default().add(&packages));
            }
        }
        for of_file in snippets.chunk_by(|a, b| a.source.real_path == b.source.real_path) {
            for unit in of_file {
                let Some(earlier) = unit.snippet.as_ref().and_then(|it| of_file.get(it.after?))
                else {
                    continue;
                };
                let mut before = installs.before.get(&earlier.id).cloned().unwrap_or_default();
                installs.during.get(&earlier.id).inspect(|it| before.add(it));
                installs.before.insert(unit.id, before);
            }
        }
        installs
    }

    fn entering(&self, mut visit: Visit, unit: &Unit) -> Visit {
        self.before.get(&unit.id).inspect(|it| visit.packages.add(it));
        visit.has_own_bash = visit.packages.names.contains("bash");
        self.during.get(&unit.id).inspect(|it| visit.packages.add(it));
        visit
    }
}
