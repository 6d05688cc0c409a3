//! Who starts and who stops each tmux session, daemon and pid file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::jobs::{Job, pid_file_written};
use super::facts::kills::Kill;
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::teardown;
use crate::base::files::last_segment;
use crate::base::source::Location;
use crate::semantic::trace::{outlines, spelling};
use crate::semantic::{Project, Site, calls};
use crate::syntax::Word;

pub struct Resource {
    pub kind: ResourceKind,
    /// As the script spells it, with unknown parts by name: `worker-$n`.
    pub name: String,
    /// `None` for what is not tmux's.
    pub socket: Option<Socket>,
    pub starts: Vec<Location>,
    pub stops: Vec<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResourceKind {
    Server,
    Session,
    Daemon,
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
}

/// By kind, then by name.
pub fn inventory(project: &Project) -> Vec<Resource> {
    let calls: Vec<Tmux> = project.reported().flat_map(|it| Tmux::in_unit(project, it)).collect();
    let sites = || project.reported().flat_map(|unit| project.sites(unit));
    let traps = sites().filter_map(Trap::at).filter(|trap| trap.catches("EXIT"));
    let mut on_exit: FxHashSet<Site> =
        traps.flat_map(|it| calls::with_scripts(it.statements())).collect();
    on_exit.extend(calls.iter().flat_map(teardown::run_on_exit));
    let mut ledger = Ledger { resources: BTreeMap::new(), on_exit, listed: FxHashSet::default() };
    ledger.add_tmux(&calls);
    ledger.add_pid_files(sites());
    let mut kills: FxHashMap<Clue, Vec<Site>> = FxHashMap::default();
    for kill in Kill::among(sites()) {
        ledger
            .add_kill(&kill)
            .into_iter()
            .for_each(|clue| kills.entry(clue).or_default().push(kill.site));
    }
    sites().filter_map(Job::at).for_each(|job| ledger.add_daemon(&job, &kills));
    ledger.resources.into_values().collect()
}

type Key = (ResourceKind, String, Option<Socket>);

/// How a kill finds its process.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'p> {
    /// By the `$!` that this command reads.
    Pid(Site<'p>),
    File(String),
    /// By a word of its pattern.
    Name(String),
}

struct Ledger<'p> {
    resources: BTreeMap<Key, Resource>,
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
        let (kind, name, socket) = key.clone();
        let new = Resource { kind, name, socket, starts: Vec::new(), stops: Vec::new() };
        let resource = self.resources.entry(key.clone()).or_insert(new);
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
        let is_on_exit = self.on_exit.contains(&site);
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
        let triggers = [(is_explicit, Trigger::Explicit), (is_on_exit, Trigger::OnExit)];
        triggers.into_iter().filter(|it| it.0).for_each(|(_, it)| self.add(&key, Some(it), site));
    }

    fn add_tmux(&mut self, calls: &[Tmux<'p>]) {
        let socket = |tmux: &Tmux| {
            let spelt = tmux.call.socket.map(|it| name_of(it.site, it.word));
            tmux.private_socket()
                .map_or(Socket::Default, |name| Socket::Private(spelt.unwrap_or(name.to_owned())))
        };
        let server = |tmux: &Tmux| match socket(tmux) {
            Socket::Default => (ResourceKind::Server, "default".to_owned(), Some(Socket::Default)),
            Socket::Private(name) => {
                (ResourceKind::Server, name.clone(), Some(Socket::Private(name)))
            }
        };
        let session = |tmux: &Tmux| {
            let name = tmux.target().map_or("(unnamed)".to_owned(), |it| name_of(tmux.site, it));
            (ResourceKind::Session, name.trim_matches(['=', ':']).to_owned(), Some(socket(tmux)))
        };
        // By server, and then by each name of the session; the empty name stands for all.
        let mut created: FxHashMap<(Socket, String), Vec<Key>> = FxHashMap::default();
        let names = |tmux: &Tmux| [tmux.sessions(), &[session(tmux).1]].concat();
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
                match ends_all || all.len() == 1 && session(kill).1.starts_with('$') {
                    true => all.to_vec(),
                    false => names(kill)
                        .into_iter()
                        .filter(|it| !it.is_empty())
                        .flat_map(named)
                        .cloned()
                        .collect(),
                };
            if ends_all || hit.is_empty() {
                hit.push(if ends_all { server(kill) } else { session(kill) });
            }
            hit.into_iter().for_each(|key| self.stop(key, kill.site));
        }
    }

    fn add_pid_files(&mut self, sites: impl Iterator<Item = Site<'p>>) {
        for (site, file) in sites.filter_map(|site| Some((site, pid_file_written(site)?))) {
            self.start((ResourceKind::PidFile, file_name(site, file), None), site);
        }
    }

    fn add_kill(&mut self, kill: &Kill<'p>) -> Vec<Clue<'p>> {
        let trace = kill.trace();
        let mut clues: Vec<Clue> =
            trace.reads.iter().filter(|it| it.1 == "!").map(|it| Clue::Pid(it.0)).collect();
        for name in trace.files.iter().map(|&(site, file)| file_name(site, file)) {
            let key = (ResourceKind::PidFile, name.clone(), None);
            if self.resources.contains_key(&key) || name.to_lowercase().contains("pid") {
                self.stop(key, kill.site);
            }
            clues.push(Clue::File(name));
        }
        let pattern =
            kill.arguments.last().filter(|_| kill.is_by_name).map(|it| spelling(kill.site, it));
        let pattern =
            pattern.unwrap_or_default().replace(".*", " ").replace(['\\', '[', ']', '^'], "");
        clues.extend(
            pattern
                .split([' ', '/', '|', '(', ')'])
                .map(|it| Clue::Name(it.trim_end_matches('$').to_owned())),
        );
        clues
    }

    /// A job is meant to last if it is cut loose, has a pid file, or is killed somewhere.
    fn add_daemon(&mut self, job: &Job<'p>, kills: &FxHashMap<Clue<'p>, Vec<Site<'p>>>) {
        let nearby = job.site.later_siblings().take(4);
        let files: Vec<String> =
            nearby.filter_map(|it| Some(file_name(it, pid_file_written(it)?))).collect();
        let name = job.name();
        let clues = job
            .pid_readers
            .iter()
            .map(|it| Clue::Pid(*it))
            .chain(files.iter().cloned().map(Clue::File));
        let stops: Vec<Site> = clues
            .chain([Clue::Name(name.clone())])
            .filter_map(|it| kills.get(&it))
            .flatten()
            .copied()
            .collect();
        let lasts = job.is_detached() || !files.is_empty() || !stops.is_empty();
        let is_teardown = || job.site.subtree().any(|it| self.on_exit.contains(&it));
        if lasts && !name.is_empty() && !job.is_time_limited() && !is_teardown() {
            let key = (ResourceKind::Daemon, name, None);
            self.start(key.clone(), job.site);
            stops.into_iter().for_each(|site| self.stop(key.clone(), site));
        }
    }
}

/// The one text that a word has, or else its spelling.
fn name_of(site: Site, word: &Word) -> String {
    site.constant(word).unwrap_or_else(|| spelling(site, word))
}

/// Scripts find a folder in different ways, so a file goes by its last segment.
fn file_name(site: Site, word: &Word) -> String {
    let path = outlines(site, word).into_iter().next().unwrap_or_default();
    last_segment(&path).to_owned()
}
