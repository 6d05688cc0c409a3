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
pub mod hosts;
mod images;
mod links;
mod listings;
mod paths;
mod placements;
pub mod reachable;
mod shells;
pub mod signs;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::callers::CallerSearch;
use self::emitted::Reader;
pub use self::explain::{cause, entry_reason, explain, is_asked_for};
use self::hosts::calls::Call;
use self::links::Resolution;
pub use self::links::path_word;
use self::paths::KnownFiles;
pub use self::placements::is_started_as;
pub use self::shells::{able_to_follow, is_for_any_shell};
use crate::base::settings::Settings;
use crate::discover::hosts::{HostKind, Hosts};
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
    hosts: &'s Hosts,
    /// Each file that was asked for; `None` if it is no shell script or cannot be read.
    by_path: FxHashMap<OsString, Option<UnitId>>,
    /// The hosts that have been read.
    read_hosts: FxHashSet<PathBuf>,
    /// The snippets of each makefile, package and action, with those of the files that it includes.
    by_entry: FxHashMap<PathBuf, Vec<UnitId>>,
    /// Those of them that something starts, and that have been read in full.
    entered: FxHashSet<PathBuf>,
    /// For each unit, where its commands lead.
    links: Vec<Vec<Resolution>>,
    /// How many units the user named or the search found.
    given: usize,
}

pub fn build(found: &Found, settings: &Settings) -> Project {
    let files = &*settings.files;
    let neighbours = discover::neighbours(found, files);
    let surroundings = settings.surroundings.as_ref();
    let callers = surroundings.map_or(&neighbours.paths, |it| &it.callers);
    let mut search = CallerSearch::new(callers, &found.hosts, settings);
    let mut builder = Builder {
        settings,
        project: Project::default(),
        known: KnownFiles::new(found, neighbours, files),
        hosts: &found.hosts,
        by_path: FxHashMap::default(),
        read_hosts: FxHashSet::default(),
        by_entry: FxHashMap::default(),
        entered: FxHashSet::default(),
        links: Vec::new(),
        given: found.scripts.len(),
    };
    let given = found
        .scripts
        .iter()
        .filter(|it| it.snippet.is_none())
        .map(|it| (&*it.source.real_path, &it.source.text[..]));
    let all = given.chain(search.scripts());
    let rooted = all.filter_map(|(path, text)| Some((builder.known.root_of(path)?, text)));
    let systems = surroundings.map_or_else(|| census::systems(rooted), |it| it.systems.clone());
    let mut scripts = found.scripts.clone();
    while !scripts.is_empty() {
        builder.add_scripts(scripts);
        builder.link_files();
        let is_loaded = |path: &Path| {
            matches!(builder.by_path.get(path.as_os_str()), Some(Some(_)))
                || builder.read_hosts.contains(path)
        };
        let is_unsettled = |unit: &Unit| builder.has_open_link(unit) || unit.calls("eval");
        scripts = search.take_callers(&builder.project, is_loaded, is_unsettled);
        scripts.retain(|it| {
            let file = it.host.as_ref().map_or(&it.source, |it| &it.source);
            settings.foreign(&file.real_path, &file.text).is_none()
        });
    }
    builder.embed();
    builder.place_files(&systems);
    builder.project.systems = systems;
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
            let (path, snippet) = (unit.source.real_path.clone(), unit.snippet.clone());
            let id = self.project.add(unit);
            match snippet {
                Some(snippet) => {
                    self.read_hosts.insert(path);
                    if let Some(entry) = &snippet.entry {
                        self.by_entry.entry(entry.path.clone()).or_default().push(id);
                    }
                }
                None => _ = self.by_path.insert(path.into(), Some(id)),
            }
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

    /// Reads the makefiles, packages and actions that commands start.
    fn load_entries(&mut self) {
        let (files, links) = (&*self.settings.files, self.links.iter().flatten());
        let entries = links.filter_map(|it| Some(it.call.as_ref()?.entry.clone()));
        let mut wanted = Vec::new();
        for entry in entries.filter(|it| self.entered.insert(it.clone())) {
            // `make -f` takes a file of any name.
            let kind = HostKind::of(&entry).unwrap_or(HostKind::Makefile);
            let included =
                (kind == HostKind::Makefile).then(|| self.hosts.included_by(&entry, files));
            wanted.extend(
                [entry].into_iter().chain(included.into_iter().flatten()).map(|it| (it, kind)),
            );
        }
        wanted.retain(|(path, _)| {
            self.settings.foreign(path, b"").is_none() && self.read_hosts.insert(path.clone())
        });
        let read = wanted
            .par_iter()
            .filter_map(|(path, kind)| self.hosts.read(*kind, path, path, files).ok());
        self.add_scripts(read.flatten().collect());
    }

    fn load_targets(&mut self) {
        self.load_entries();
        self.connect();
        let mut wanted: Vec<(&PathBuf, bool, bool)> = Vec::new();
        for edge in &self.project.links.edges {
            let Unit { is_reported, ref snippet, .. } = *self.project.unit(edge.from);
            if let Destination::File(path) = &edge.target
                && !self.by_path.contains_key(path.as_os_str())
                && (edge.shares_process() || is_reported || snippet.is_some())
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
        let mut edges = Vec::new();
        for Resolution { edge, call, .. } in self.links.iter().flatten() {
            let to = |target| Edge { target, ..*edge };
            match call {
                Some(call) => edges.extend(self.started_by(call).map(Destination::Unit).map(to)),
                None => edges.push(to(loaded(&edge.target).unwrap_or_else(|| edge.target.clone()))),
            }
        }
        if edges != self.project.links.edges {
            self.project.set_edges(edges);
        }
        self.mark_reported();
    }

    fn started_by<'b>(&'b self, Call { entry, goals }: &'b Call) -> impl Iterator<Item = UnitId> {
        let ids = self.by_entry.get(entry).into_iter().flatten();
        let snippets = ids.filter_map(|&id| Some((id, self.project.unit(id).snippet.as_ref()?)));
        let entry = snippets.clone().find_map(|it| it.1.entry.as_ref());
        let run = entry.map(|it| it.goals_run_by(goals)).unwrap_or_default();
        let is_run =
            move |goals: &[String]| goals.is_empty() || goals.iter().any(|it| run.contains(&**it));
        snippets.filter(move |it| is_run(&it.1.goals)).map(|it| it.0)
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
        let images = &self.known.images;
        let matters = |it: &&mut Unit| {
            (it.is_shell_file()
                || it.is_launcher()
                || it.snippet.as_ref().is_some_and(|it| it.machines.is_empty()))
                && (it.written_for.is_none_or(|it| it == Dialect::Sh)
                    || memchr::memmem::find(&it.source.text, b"kill").is_some()
                    || !self.settings.targets(&it.source.real_path).is_empty())
        };
        for unit in self.project.units.iter_mut().filter(matters) {
            let path = &unit.source.real_path;
            let Some(root) = self.known.root_of(path) else { continue };
            unit.image = unit.host.is_none().then(|| images.system_of(path, root)).flatten();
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
                    Resolution { edge, is_open: false, call: None }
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
