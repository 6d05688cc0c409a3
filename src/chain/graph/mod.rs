//! Builds the project: loads scripts, links them, and works out which shells run each.

mod callers;
mod embedded;
mod forecast;
mod guesses;
mod listings;
mod paths;
mod shells;
mod targets;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::callers::Pool;
use self::forecast::Forecast;
use self::paths::KnownFiles;
pub(super) use self::shells::Reason;
pub use self::targets::path_word;
use self::targets::{Lead, Link};
use super::mentions::Mention;
use super::{NodeId, Project, Site, Unit, UnitId, code};
use crate::discover::{self, Found, Script};
use crate::files;
use crate::settings::Settings;
use crate::shell::Shells;

/// How often paths are resolved again, since a `source` can lean on what other ones brought in.
const MOST_ROUNDS: usize = 6;
/// How many files deep a chain may bring in files that were not found otherwise.
pub const MAX_CHAIN_DEPTH: usize = 1000;
/// Shell inside shell inside shell is followed, and no further.
const MOST_EMBEDDING_LEVELS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub from: UnitId,
    pub node: NodeId,
    pub kind: EdgeKind,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// `source`, `.`, `eval` or `trap`: the target runs in the caller's shell.
    Source,
    /// The target runs under its own shebang.
    Execute,
    /// `bash FILE`, `zsh -c` or a tmux pane: the target runs under these shells.
    Under(Shells),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Unit(UnitId),
    /// A file in another language, or one that this run has no need to read.
    File(PathBuf),
    /// With the reason.
    Unresolved(String),
}

impl Edge {
    pub fn shares_process(&self) -> bool {
        self.kind == EdgeKind::Source
    }

    pub fn unit(&self) -> Option<UnitId> {
        if let Target::Unit(id) = self.target { Some(id) } else { None }
    }

    pub fn site<'p>(&self, project: &'p Project) -> Site<'p> {
        project.site(self.from, self.node)
    }
}

struct Builder<'s> {
    settings: &'s Settings,
    project: Project,
    known: KnownFiles,
    /// Each file that was asked for; `None` if it is no shell script or cannot be read.
    by_path: FxHashMap<OsString, Option<UnitId>>,
    /// For each unit, where its commands lead.
    links: Vec<Vec<Link>>,
    /// How many units the user named or the search found.
    given: usize,
    /// For each unit, its latest answers. Its links have moved to `links`.
    forecasts: Vec<Forecast>,
}

impl Project {
    fn leading_to_units(&self, unit: &Unit) -> Vec<NodeId> {
        self.edges_from(unit).filter(|edge| edge.unit().is_some()).map(|edge| edge.node).collect()
    }

    pub fn build(found: &Found, settings: &Settings) -> Project {
        let neighbours = discover::neighbours(found);
        let mut pool = Pool::new(&neighbours.files);
        let mut builder = Builder {
            settings,
            project: Project::default(),
            known: KnownFiles::new(found, neighbours),
            by_path: FxHashMap::default(),
            links: Vec::new(),
            given: found.scripts.len(),
            forecasts: Vec::new(),
        };
        builder.add_unlinked(found.scripts.clone());
        loop {
            builder.link_files();
            let is_loaded =
                |path: &Path| matches!(builder.by_path.get(path.as_os_str()), Some(Some(_)));
            let is_unsettled = |unit: &Unit| {
                builder.links[unit.id.0 as usize].iter().any(|link| link.is_guess)
                    || builder.project.mentions.has(unit.id, Mention::Calls.of("eval"))
            };
            let callers = pool.take_callers(&builder.project, is_loaded, is_unsettled);
            if callers.is_empty() {
                break;
            }
            builder.add_unlinked(callers);
        }
        builder.embed();
        let reaches = builder.reaches();
        builder.project.assign_shells(reaches, settings);
        builder.project
    }
}

impl Builder<'_> {
    /// Adds scripts that nothing is known to lead to.
    fn add_unlinked(&mut self, scripts: Vec<Script>) {
        self.add_scripts(scripts, Builder::forecast);
    }

    /// For the units from this position on, which have no links yet.
    fn forecast(&mut self, first: usize) {
        let Builder { project, known, settings, .. } = self;
        let ask = |project: &Project, unit: &Unit| {
            (Forecast::of(project, unit, known, settings), project.mentions_in(unit))
        };
        for (id, (mut forecast, mentions)) in project.map_units(project.ids_from(first), ask) {
            self.project.mentions.add(id, mentions);
            self.links.push(std::mem::take(&mut forecast.links.items));
            self.forecasts[id.0 as usize] = forecast;
        }
    }

    fn note_mentions(&mut self, first: usize) {
        let project = &mut self.project;
        for (id, mentions) in project.map_units(project.ids_from(first), Project::mentions_in) {
            project.mentions.add(id, mentions);
        }
    }

    /// `after_round` gets the position of the first of some units whose trees are at hand.
    fn add_scripts(&mut self, scripts: Vec<Script>, after_round: fn(&mut Self, usize)) {
        let mut scripts = scripts.into_iter().peekable();
        while scripts.peek().is_some() {
            let mut room = code::round_size();
            let round = std::iter::from_fn(|| {
                let script = scripts.next_if(|_| room > 0)?;
                room = room.saturating_sub(code::weight(&script.source));
                Some(script)
            });
            let round: Vec<Script> = round.collect();
            let units: Vec<Unit> =
                round.into_par_iter().map(|it| Unit::of_script(it, self.settings)).collect();
            let first = self.project.units.len();
            for unit in units {
                let path = unit.source.real_path.clone();
                let id = self.add_unit(unit);
                self.by_path.insert(path.into(), Some(id));
            }
            after_round(self, first);
            if scripts.peek().is_some() {
                self.project.sweep();
            }
        }
    }

    fn add_unit(&mut self, unit: Unit) -> UnitId {
        let id = UnitId(self.project.units.len() as u32);
        self.forecasts.push(Forecast::default());
        self.project.units.push(Unit { id, ..unit });
        id
    }

    /// Resolves every unit's paths, and loads what they lead to, until nothing changes.
    fn link_files(&mut self) {
        self.load_targets();
        for round in 0..MOST_ROUNDS {
            let mut changed = round > 0 && self.relink();
            for depth in 1.. {
                let fresh = &self.project.units[self.links.len()..];
                if fresh.is_empty() {
                    break;
                }
                if depth == MAX_CHAIN_DEPTH {
                    let path = fresh[0].source.path.display();
                    let limit = format!(
                        "{path}: the chain is over {MAX_CHAIN_DEPTH} files deep; name its folder to check the rest"
                    );
                    self.project.problems.push(limit);
                    self.links.resize_with(self.project.units.len(), Vec::new);
                } else {
                    self.link_fresh();
                }
                self.load_targets();
                changed = true;
            }
            if round > 0 && !changed {
                break;
            }
        }
    }

    /// Tries again where a path leant on a variable from another file. True if any leads elsewhere now.
    fn relink(&mut self) -> bool {
        let is_open = |links: &[Link]| links.iter().any(|link| link.is_guess);
        let Builder { project, links, known, settings, forecasts, .. } = self;
        let open = project.ids_where(|unit| {
            // A relative path may also start at a caller's folder.
            let is_sourced = project.sourcing_sites(unit).next().is_some();
            is_open(&links[unit.id.0 as usize])
                && project.has_relatives(unit)
                && (is_sourced || !forecasts[unit.id.0 as usize].links.holds(project, unit))
        });
        let mut changed = false;
        let link = |project: &Project, unit: &Unit| targets::links(project, unit, known, settings);
        for (id, new) in project.map_units(open, link) {
            forecasts[id.0 as usize].links = Default::default();
            changed |= std::mem::replace(&mut links[id.0 as usize], new) != links[id.0 as usize];
        }
        if changed {
            self.load_targets();
        }
        changed
    }

    /// Finds the links of the units that have none yet.
    fn link_fresh(&mut self) {
        let Builder { project, links, known, settings, .. } = self;
        let link = |project: &Project, unit: &Unit| targets::links(project, unit, known, settings);
        let found = project.map_units(project.ids_from(links.len()), link);
        links.extend(found.into_iter().map(|(_, found)| found));
    }

    fn load_targets(&mut self) {
        self.connect();
        let mut wanted: Vec<(&PathBuf, bool, bool)> = Vec::new();
        for (unit, links) in self.project.units.iter().zip(&self.links) {
            for link in links {
                let is_sourced = link.kind != EdgeKind::Execute;
                if let Lead::File(path) = &link.lead
                    && !self.by_path.contains_key(path.as_os_str())
                    && (link.kind == EdgeKind::Source || unit.is_reported)
                {
                    wanted.push((path, is_sourced, unit.is_reported));
                }
            }
        }
        wanted.sort_by(|a, b| a.0.cmp(b.0).then(b.cmp(a)));
        wanted.dedup_by_key(|(path, ..)| *path);
        let read = |&(path, is_sourced, matters): &(&PathBuf, bool, bool)| match is_sourced {
            true => (path.clone(), discover::load(path).map(Some), matters),
            false => (path.clone(), Ok(discover::read_if_shell(path)), matters),
        };
        let readings: Vec<_> = wanted.par_iter().map(read).collect();
        let mut scripts = Vec::new();
        for (path, reading, matters) in readings {
            match reading {
                Ok(script) => scripts.extend(script),
                Err(error) if matters => {
                    self.project
                        .problems
                        .push(format!("{}: {error:#}", files::relative(&path).display()));
                }
                Err(_) => {}
            }
            self.by_path.insert(path.into(), None);
        }
        if !scripts.is_empty() {
            self.add_scripts(scripts, Builder::note_mentions);
            self.connect();
        }
    }

    /// Turns the links into the project's edges.
    fn connect(&mut self) {
        let project = &mut self.project;
        project.edges.clear();
        project.mentions.settle();
        for unit in &mut project.units {
            (unit.outgoing, unit.incoming) = Default::default();
            unit.shelf.forget_links();
        }
        for (from, links) in self.links.iter().enumerate() {
            for link in links {
                let target = match &link.lead {
                    Lead::File(path) => match self.by_path.get(path.as_os_str()) {
                        Some(Some(id)) => Target::Unit(*id),
                        Some(None) | None => Target::File(path.clone()),
                    },
                    Lead::Unit(id) => Target::Unit(*id),
                    Lead::Nowhere(reason) => Target::Unresolved(reason.clone()),
                };
                let edge =
                    Edge { from: UnitId(from as u32), node: link.node, kind: link.kind, target };
                project.units[from].outgoing.push(project.edges.len());
                if let Some(id) = edge.unit() {
                    project.units[id.0 as usize].incoming.push(project.edges.len());
                }
                project.edges.push(edge);
            }
        }
        self.order_callers();
        self.mark_reported();
    }

    /// By path, so that nothing depends on which files the user named.
    fn order_callers(&mut self) {
        let Project { units, edges, .. } = &mut self.project;
        for id in 0..units.len() {
            let mut incoming = std::mem::take(&mut units[id].incoming);
            let caller = |edge: usize| &units[edges[edge].from.0 as usize];
            incoming.sort_by_key(|&edge| caller(edge).source.real_path.as_os_str());
            units[id].incoming = incoming;
        }
    }

    /// The files that were given, what they source, and the text embedded in those.
    fn mark_reported(&mut self) {
        let project = &mut self.project;
        project.units.iter_mut().for_each(|unit| unit.is_reported = false);
        let mut queue: Vec<UnitId> = (0..self.given as u32).map(UnitId).collect();
        while let Some(id) = queue.pop() {
            if std::mem::replace(&mut project.units[id.0 as usize].is_reported, true) {
                continue;
            }
            for edge in project.edges_from(project.unit(id)) {
                let follows = |unit: &Unit| {
                    !unit.is_file()
                        || edge.shares_process()
                            && !self.settings.is_excluded(&unit.source.real_path)
                };
                queue.extend(edge.unit().filter(|&id| follows(project.unit(id))));
            }
        }
    }

    /// For each edge, the shells that its guards let through.
    fn reaches(&mut self) -> Vec<Shells> {
        let Builder { project, forecasts, .. } = self;
        let open = project.ids_where(|unit| {
            let (answer, nodes) =
                (&forecasts[unit.id.0 as usize].reaches, project.leading_to_units(unit));
            let is_complete = nodes.iter().all(|&node| answer.at(node).is_some());
            !(nodes.is_empty() || is_complete && answer.holds(project, unit))
        });
        let ask = |project: &Project, unit: &Unit| {
            forecast::reaches(project, unit, project.leading_to_units(unit))
        };
        for (id, reaches) in project.map_units(open, ask) {
            forecasts[id.0 as usize].reaches.items = reaches;
        }
        let reach = |edge: &Edge| forecasts[edge.from.0 as usize].reaches.at(edge.node);
        project.edges.iter().map(|edge| reach(edge).unwrap_or(Shells::ALL)).collect()
    }

    /// The text inside the units from this position on.
    fn embedded_from(&mut self, first: usize) -> Vec<(EdgeKind, Unit)> {
        let Builder { project, forecasts, .. } = self;
        let mut open = project.ids_from(first);
        open.retain(|&id| !forecasts[id.0 as usize].embedded.holds(project, project.unit(id)));
        for (id, inside) in project.map_units(open, embedded::units) {
            forecasts[id.0 as usize].embedded.items = inside;
        }
        forecasts[first..]
            .iter_mut()
            .flat_map(|it| std::mem::take(&mut it.embedded.items))
            .collect()
    }

    /// Adds the text that commands hand to a shell, as units of its own.
    fn embed(&mut self) {
        let mut done = 0;
        for _ in 0..MOST_EMBEDDING_LEVELS {
            let found = self.embedded_from(done);
            done = self.project.units.len();
            if found.is_empty() {
                break;
            }
            let mut added: FxHashMap<UnitId, Vec<Link>> = FxHashMap::default();
            for (kind, unit) in found {
                let (host, node) = unit.embedding.as_ref().expect("it is embedded").site;
                let lead = Lead::Unit(self.add_unit(unit));
                added.entry(host).or_default().push(Link { node, kind, lead, is_guess: false });
            }
            self.note_mentions(done);
            for (host, added) in added {
                let links = &mut self.links[host.0 as usize];
                // A file that the script writes is no longer missing.
                let is_supplied =
                    |link: &Link| added.binary_search_by_key(&link.node, |it| it.node).is_ok();
                links.retain(|link| !matches!(link.lead, Lead::Nowhere(_)) || !is_supplied(link));
                links.extend(added);
                links.sort_by_key(|link| link.node);
            }
            self.connect();
            while self.links.len() < self.project.units.len() {
                self.link_fresh();
                self.load_targets();
            }
        }
    }
}
