//! Who starts and who stops each session, daemon, container and pid file.

mod arguments;
mod daemons;
pub mod entries;
mod managed;
mod names;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use self::names::{Name, frame, name_of, resolved};
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::facts::wording::{is_in_test, is_work};
use super::teardown;
use crate::base::files::last_segment;
use crate::base::source::Location;
use crate::discover::hosts::HostKind;
use crate::semantic::trace::Trace;
use crate::semantic::{EmbeddedAs, Project, Site, calls};

pub struct Resource {
    pub kind: ResourceKind,
    /// As the script spells it, with unknown parts by name: `worker-$n`.
    pub name: String,
    /// With the variables filled in that the code gives a value.
    pub resolved_name: String,
    /// `None` for what is not tmux's.
    pub socket: Option<Socket>,
    pub starts: Vec<Location>,
    pub stops: Vec<Stop>,
    /// Whether only tests and CI jobs deal with it.
    pub is_for_tests: bool,
}

impl Resource {
    /// Whether it is a session, a daemon or a container that the scripts start.
    pub fn is_process(&self) -> bool {
        !matches!(self.kind, ResourceKind::Server | ResourceKind::PidFile)
            && !self.starts.is_empty()
    }

    /// Whether a drill can start it, and reach it with a signal.
    pub fn can_be_drilled(&self) -> bool {
        self.is_process() && matches!(self.kind, ResourceKind::Session | ResourceKind::Daemon)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResourceKind {
    Server,
    Session,
    Daemon,
    ScreenSession,
    Container,
    ComposeProject,
    PidFile,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Socket {
    /// The server that the user's own sessions are on.
    Default,
    /// With the name or path that chooses it.
    Private(String),
}

impl Socket {
    /// One script's `$SOCKET` is often another's `$socket`.
    fn likeness(self) -> Socket {
        match self {
            Socket::Private(name) if name.starts_with('$') => {
                Socket::Private(name.to_ascii_lowercase())
            }
            other => other,
        }
    }
}

pub struct Stop {
    pub location: Location,
    pub trigger: Trigger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    /// Someone runs the command.
    Explicit,
    /// It follows from the end of a process: a pane's suffix, a hook or a trap.
    OnExit,
    /// The code of another language decides.
    Unknown,
}

/// By kind, then by name, with those of tests last.
pub fn inventory(project: &Project) -> Vec<Resource> {
    let calls: Vec<Tmux> = project.reported().flat_map(|it| Tmux::in_unit(project, it)).collect();
    let sites = project.reported().flat_map(|unit| project.sites(unit)).collect_vec();
    let traps = sites.iter().copied().filter_map(Trap::at).filter(|trap| trap.catches("EXIT"));
    let mut on_exit: FxHashSet<Site> =
        traps.flat_map(|it| calls::with_scripts(it.statements())).collect();
    on_exit.extend(calls.iter().flat_map(teardown::run_on_exit));
    let mut ledger = Ledger { resources: BTreeMap::new(), on_exit, listed: FxHashSet::default() };
    ledger.add_tmux(&calls);
    ledger.add_daemons(&sites);
    ledger.add_managed(&sites);
    ledger.resources.into_values().sorted_by_key(|it| it.is_for_tests).collect()
}

type Key = (ResourceKind, Name, Option<Socket>);

struct Ledger<'p> {
    /// By resolved name, so that two spellings of one name share a row.
    resources: BTreeMap<(ResourceKind, String, Option<Socket>), Resource>,
    /// The commands that run because a process has ended.
    on_exit: FxHashSet<Site<'p>>,
    /// One string may be parsed in several forms, and is still one start or stop.
    listed: FxHashSet<(Key, Option<Trigger>, PathBuf, u32)>,
}

impl<'p> Ledger<'p> {
    /// A start has no trigger.
    fn add(&mut self, key: &Key, trigger: Option<Trigger>, site: Site) {
        let location = site.location(site.span());
        if !self.listed.insert((
            key.clone(),
            trigger,
            location.source.real_path.clone(),
            location.span.start,
        )) {
            return;
        }
        let (kind, Name { resolved: resolved_name, spelt: name }, socket) = key.clone();
        let (starts, stops) = Default::default();
        let row = (kind, resolved_name.clone(), socket.clone());
        let new = Resource { kind, name, resolved_name, socket, starts, stops, is_for_tests: true };
        let resource = self.resources.entry(row).or_insert(new);
        if trigger.is_none() || resource.starts.is_empty() {
            let is_in_ci = matches!(site.host_kind(), Some(HostKind::Workflow | HostKind::Action));
            resource.is_for_tests &= is_in_test(site) || is_in_ci;
        }
        match trigger {
            Some(trigger) => resource.stops.push(Stop { location, trigger }),
            None => resource.starts.push(location),
        }
    }

    fn start(&mut self, key: Key, site: Site) {
        self.add(&key, None, site);
    }

    /// A script that is run both by hand and on exit gives a stop of each kind.
    fn stop(&mut self, key: Key, site: Site<'p>) {
        let is_in_pane =
            matches!(site.unit.embedded_as(), Some(EmbeddedAs::Pane | EmbeddedAs::Keys));
        let is_suffix = is_in_pane && site.earlier_siblings().any(is_work);
        let is_on_exit = is_suffix || self.on_exit.contains(&site);
        let file = site.project.edges_to(site.unit).filter(|_| site.unit.is_file());
        let mut runners: Vec<Site> = file.map(|edge| edge.site(site.project)).collect();
        // Running a script by hand does not make the stop in its own trap explicit.
        if !runners.iter().any(|runner| self.on_exit.contains(runner)) {
            runners.clear();
        }
        let callers = runners.into_iter();
        let callers = callers.chain(site.function().into_iter().flat_map(Site::callers));
        let mut callers = callers.filter(|it| it.name() != "source" && it.name() != ".");
        let is_explicit = !is_on_exit || callers.any(|caller| !self.on_exit.contains(&caller));
        let is_foreign = site.project.file_of(site.unit.id).is_launcher();
        let asked = if is_foreign { Trigger::Unknown } else { Trigger::Explicit };
        let triggers = [(is_explicit, asked), (is_on_exit, Trigger::OnExit)];
        triggers.into_iter().filter(|it| it.0).for_each(|(_, it)| self.add(&key, Some(it), site));
    }

    fn add_tmux(&mut self, calls: &[Tmux<'p>]) {
        let socket = |tmux: &Tmux| {
            let spelt = tmux.call.socket.map(|it| name_of(it.site, it.word));
            tmux.private_socket()
                .map_or(Socket::Default, |name| Socket::Private(spelt.unwrap_or(name.to_owned())))
        };
        let server = |tmux: &Tmux| {
            let name = match socket(tmux) {
                Socket::Default => Name::plain("default".to_owned()),
                Socket::Private(spelt) => {
                    let known =
                        tmux.call.socket.and_then(|it| resolved(it.site, it.word, last_segment));
                    Name { resolved: known.unwrap_or_else(|| spelt.clone()), spelt }
                }
            };
            (ResourceKind::Server, name, Some(socket(tmux)))
        };
        let session = |tmux: &Tmux| {
            let name = tmux.target().map(|it| Name::of(tmux.site, it, bare));
            let name = name.unwrap_or_else(|| Name::plain("(unnamed)".to_owned()));
            (ResourceKind::Session, name, Some(socket(tmux)))
        };
        // By server, and then by each name of the session; the empty name stands for all.
        let mut created: FxHashMap<(Socket, String), Vec<Key>> = FxHashMap::default();
        let names = |tmux: &Tmux| [tmux.sessions(), &[session(tmux).1.spelt]].concat();
        for creation in calls.iter().filter(|it| it.is("new-session")) {
            for name in
                names(creation).into_iter().filter(|it| !it.is_empty()).chain([String::new()])
            {
                created
                    .entry((socket(creation).likeness(), name))
                    .or_default()
                    .push(session(creation));
            }
            self.start(session(creation), creation.site);
            if socket(creation) != Socket::Default {
                self.start(server(creation), creation.site);
            }
        }
        for kill in calls.iter().filter(|it| it.is("kill-server") || it.is("kill-session")) {
            let ends_all = kill.is("kill-server");
            let named =
                |name| created.get(&(socket(kill).likeness(), name)).map_or(&[][..], Vec::as_slice);
            let all = named(String::new());
            // A name that only a run knows can mean the one session that is made on that server.
            let mut hit: Vec<Key> =
                match ends_all || all.len() == 1 && session(kill).1.spelt.starts_with('$') {
                    true => all.to_vec(),
                    false => names(kill)
                        .into_iter()
                        .filter(|it| !it.is_empty())
                        .flat_map(named)
                        .cloned()
                        .collect(),
                };
            let target = session(kill).1;
            hit.retain(|it| ends_all || !it.1.excludes(&target));
            // `orch-$target` in one function is `orch-$name` of another.
            if hit.is_empty() {
                let is_alike = |it: &&Key| frame(&it.1.resolved) == frame(&target.resolved);
                let has_frame = frame(&target.resolved).is_some();
                hit.extend(all.iter().filter(|it| has_frame && is_alike(it)).cloned());
            }
            if let Some(pattern) = listed_by(kill) {
                let is_listed = |it: &&Key| pattern.is_match(&it.1.resolved);
                hit.extend(all.iter().filter(is_listed).cloned());
            }
            if ends_all || hit.is_empty() {
                hit.push(if ends_all { server(kill) } else { session(kill) });
            }
            hit.into_iter().for_each(|key| self.stop(key, kill.site));
        }
    }
}

/// The pattern of a kill whose targets come from `tmux list-sessions | grep PATTERN`.
fn listed_by(kill: &Tmux) -> Option<Regex> {
    let commands = Trace::of(kill.site, kill.target()).commands;
    Tmux::among(commands.iter().copied()).find(|it| it.is("list-sessions"))?;
    let grep = selecting_grep(&commands)?;
    Regex::new(&grep.constant(grep.arguments().last()?)?).ok()
}

/// The `grep` that picks lines, and not one that drops them.
fn selecting_grep<'p>(commands: &[Site<'p>]) -> Option<Site<'p>> {
    commands.iter().copied().find(|it| it.name() == "grep" && !it.flags("e").has('v'))
}

fn bare(target: &str) -> &str {
    target.trim_matches(['=', ':'])
}
