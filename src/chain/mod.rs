//! Builds the project: loads scripts, links them, and works out which shells run each.

mod callers;
mod census;
mod claims;
mod embedded;
mod emitted;
mod explain;
#[cfg(test)]
pub mod fixture;
mod guesses;
mod images;
mod links;
mod listings;
mod paths;
mod placements;
pub mod reachable;
mod shells;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::callers::CallerSearch;
use self::emitted::Reader;
pub use self::explain::{cause, entry_reason, explain, is_asked_for};
use self::images::Images;
use self::links::Resolution;
pub use self::links::path_word;
use self::paths::KnownFiles;
pub use self::placements::is_started_as;
pub use self::shells::{able_to_follow, is_for_any_shell};
use crate::base::settings::Settings;
use crate::discover::{self, Found, Script};
use crate::semantic::{Destination, Edge, EdgeKind, Project, Unit, UnitId};
use crate::targets::{Dialect, Shells, System};

/// How often paths are resolved again, since a `source` can depend on what other ones brought in.
const MOST_ROUNDS: usize = 6;
/// How many files deep a chain may bring in files that were not found otherwise.
const MAX_CHAIN_DEPTH: usize = 1000;
/// Shell inside shell inside shell is followed, and no further.
const MOST_EMBEDDING_LEVELS: usize = 3;

struct Builder<'s> {
    settings: &'s Settings,
    project: Project,
    known: KnownFiles<'s>,
    /// Each file that was asked for; `None` if it is no shell script or cannot be read.
    by_path: FxHashMap<OsString, Option<UnitId>>,
    /// For each unit, where its commands lead.
    links: Vec<Vec<Resolution>>,
    /// How many units the user named or the search found.
    given: usize,
}

pub fn build(found: &Found, settings: &Settings) -> Project {
    let files = &*settings.files;
    let neighbours = discover::neighbours(found, files);
    let mut search = CallerSearch::new(&neighbours.paths, files);
    let mut builder = Builder {
        settings,
        project: Project::default(),
        known: KnownFiles::new(found, neighbours, files),
        by_path: FxHashMap::default(),
        links: Vec::new(),
        given: found.scripts.len(),
    };
    let given = found.scripts.iter().map(|it| (&*it.source.real_path, &it.source.text[..]));
    let all = given.chain(search.scripts());
    let systems =
        census::systems(all.filter_map(|(path, text)| Some((builder.known.root_of(path)?, text))));
    let mut scripts = found.scripts.clone();
    while !scripts.is_empty() {
        builder.add_scripts(scripts);
        builder.link_files();
        let is_loaded =
            |path: &Path| matches!(builder.by_path.get(path.as_os_str()), Some(Some(_)));
        let is_unsettled = |unit: &Unit| builder.has_open_link(unit) || unit.calls("eval");
        scripts = search.take_callers(&builder.project, is_loaded, is_unsettled);
        scripts.retain(|it| settings.foreign(&it.source.real_path, &it.source.text).is_none());
    }
    builder.embed();
    builder.place_files(&systems);
    shells::assign(&mut builder.project, settings);
    placements::assign(&mut builder.project, settings);
    builder.project
}

/// A project of one snippet, with the text that it hands to a shell.
pub fn of_text(text: &str, written_for: Dialect) -> Project {
    let (mut project, mut done) = (Project::of_text(text, written_for), 0);
    for _ in 0..MOST_EMBEDDING_LEVELS {
        let units = project.units[done..].iter();
        let found: Vec<_> =
            units.flat_map(|it| embedded::units(&project, it, Shells::NONE)).collect();
        if found.is_empty() {
            break;
        }
        done = project.units.len();
        let mut edges = project.links.edges.clone();
        for (Reader { kind, .. }, text) in found {
            let (from, node) = text.embedding.as_ref().expect("it is embedded").site;
            edges.push(Edge::new(from, node, kind, Destination::Unit(project.add(text))));
        }
        project.set_edges(edges);
    }
    project
}

impl Builder<'_> {
    fn add_scripts(&mut self, scripts: Vec<Script>) {
        let parse = |script| Unit::of_script(script, self.settings);
        for unit in scripts.into_par_iter().map(parse).collect::<Vec<_>>() {
            self.by_path.insert(unit.source.real_path.clone().into(), Some(self.project.add(unit)));
        }
    }

    fn has_open_link(&self, unit: &Unit) -> bool {
        self.links[unit.id.0 as usize].iter().any(|link| link.is_open)
    }

    /// Resolves every unit's paths, and loads what they lead to, until nothing changes.
    fn link_files(&mut self) {
        self.link_new_units();
        for _ in 1..MOST_ROUNDS {
            // A path may depend on a variable from another file, or start at a caller's folder.
            let is_open =
                |unit: &&Unit| self.has_open_link(unit) && self.project.has_relatives(unit);
            let mut has_changed = false;
            for (id, new) in self.resolve(self.project.units.iter().filter(is_open)) {
                let links = &mut self.links[id.0 as usize];
                has_changed |= std::mem::replace(links, new) != *links;
            }
            if !has_changed {
                break;
            }
            self.load_targets();
            self.link_new_units();
        }
    }

    fn resolve<'p>(
        &'p self,
        units: impl Iterator<Item = &'p Unit>,
    ) -> Vec<(UnitId, Vec<Resolution>)> {
        self.project.map_units(units, |it| links::of(&self.project, it, &self.known, self.settings))
    }

    /// Links the units that have no links yet, then those that they lead to, and so on.
    fn link_new_units(&mut self) {
        for depth in 0.. {
            let new = &self.project.units[self.links.len()..];
            let Some(first) = new.first() else { break };
            if depth == MAX_CHAIN_DEPTH {
                self.project.problems.push(format!(
                    "{}: the chain is over {MAX_CHAIN_DEPTH} files deep; name its folder to check the rest",
                    first.source.path.display()
                ));
                self.links.resize_with(self.project.units.len(), Vec::new);
            } else {
                self.links.extend(self.resolve(new.iter()).into_iter().map(|(_, links)| links));
            }
            self.load_targets();
        }
    }

    fn load_targets(&mut self) {
        self.connect();
        let mut wanted: Vec<(&PathBuf, bool, bool)> = Vec::new();
        for edge in &self.project.links.edges {
            let is_reported = self.project.unit(edge.from).is_reported;
            if let Destination::File(path) = &edge.target
                && !self.by_path.contains_key(path.as_os_str())
                && (edge.shares_process() || is_reported)
            {
                wanted.push((path, edge.kind != EdgeKind::Execute, is_reported));
            }
        }
        wanted.sort_by(|a, b| a.0.cmp(b.0).then(b.cmp(a)));
        wanted.dedup_by_key(|(path, ..)| *path);
        let files = &*self.settings.files;
        let read = |&(path, is_sourced, matters): &(&PathBuf, bool, bool)| match is_sourced {
            true => (path.clone(), discover::load(path, files).map(Some), matters),
            false => (path.clone(), Ok(discover::read_if_shell(path, files)), matters),
        };
        let mut scripts = Vec::new();
        for (path, reading, matters) in wanted.par_iter().map(read).collect::<Vec<_>>() {
            match reading {
                Ok(script) => scripts.extend(script),
                Err(error) if matters => {
                    let path = files.relative(&path);
                    self.project.problems.push(format!("{}: {error:#}", path.display()));
                }
                Err(_) => {}
            }
            self.by_path.insert(path.into(), None);
        }
        if !scripts.is_empty() {
            self.add_scripts(scripts);
            self.connect();
        }
    }

    /// Hands the links to the model, as edges.
    fn connect(&mut self) {
        let loaded = |target: &Destination| match target {
            Destination::File(path) => {
                self.by_path.get(path.as_os_str()).copied()?.map(Destination::Unit)
            }
            Destination::Unit(_) | Destination::Unresolved(_) => None,
        };
        let edges = self.links.iter().flatten().map(|Resolution { edge, .. }| Edge {
            target: loaded(&edge.target).unwrap_or_else(|| edge.target.clone()),
            ..*edge
        });
        let edges: Vec<Edge> = edges.collect();
        if edges != self.project.links.edges {
            self.project.set_edges(edges);
        }
        self.mark_reported();
    }

    /// The files that were given, what they source, and the text embedded in those.
    fn mark_reported(&mut self) {
        let project = &mut self.project;
        project.units.iter_mut().for_each(|unit| unit.is_reported = unit.id.0 < self.given as u32);
        let mut queue: Vec<UnitId> = project.reported().map(|unit| unit.id).collect();
        while let Some(id) = queue.pop() {
            for position in project.links.outgoing(id) {
                let edge = &project.links.edges[position];
                let Some(unit) = edge.unit().map(|id| &mut project.units[id.0 as usize]) else {
                    continue;
                };
                let (path, text) = (&unit.source.real_path, &unit.source.text);
                let is_included = || {
                    !self.settings.is_excluded(path) && self.settings.foreign(path, text).is_none()
                };
                if !unit.is_reported && (!unit.is_file() || edge.shares_process() && is_included())
                {
                    unit.is_reported = true;
                    queue.push(unit.id);
                }
            }
        }
    }

    /// Notes what machine a file is for, where that matters. `systems` are those of whole projects.
    fn place_files(&mut self, systems: &FxHashMap<PathBuf, System>) {
        let mut images = Images::new(&*self.settings.files);
        let matters = |it: &&mut Unit| {
            it.is_file()
                && (it.written_for.is_none_or(|it| it == Dialect::Sh)
                    || !self.settings.targets(&it.source.real_path).is_empty())
        };
        for unit in self.project.units.iter_mut().filter(matters) {
            let path = &unit.source.real_path;
            let Some(root) = self.known.root_of(path) else { continue };
            unit.image = images.system_of(path, root);
            unit.project_system = systems.get(root).copied();
        }
    }

    /// Adds the text that commands hand to a shell, as units of its own.
    fn embed(&mut self) {
        let mut done = 0;
        for _ in 0..MOST_EMBEDDING_LEVELS {
            let (project, what_if) = (&self.project, self.settings.what_if);
            let found = project
                .map_units(&project.units[done..], |it| embedded::units(project, it, what_if));
            done = project.units.len();
            for (from, texts) in found.into_iter().filter(|(_, texts)| !texts.is_empty()) {
                let link = |(Reader { kind, is_guessed }, text): (Reader, Unit)| {
                    let node = text.embedding.as_ref().expect("it is embedded").site.1;
                    let target = Destination::Unit(self.project.add(text));
                    let edge = Edge { is_guessed, ..Edge::new(from, node, kind, target) };
                    Resolution { edge, is_open: false }
                };
                let added: Vec<Resolution> = texts.into_iter().map(link).collect();
                // A file that the script writes is no longer missing.
                let is_supplied = |Resolution { edge, .. }: &Resolution| {
                    matches!(edge.target, Destination::Unresolved(_))
                        && added.binary_search_by_key(&edge.node, |it| it.edge.node).is_ok()
                };
                let links = &mut self.links[from.0 as usize];
                links.retain(|link| !is_supplied(link));
                links.extend(added);
                links.sort_by_key(|link| link.edge.node);
            }
            self.connect();
            self.link_new_units();
        }
    }
}
