//! Who starts and who stops each tmux session, daemon and pid file.

use std::collections::BTreeMap;

use super::facts::jobs::{Job, pid_file_written};
use super::facts::kills::Kill;
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::teardown;
use crate::base::files::last_segment;
use crate::base::source::Location;
use crate::semantic::trace::{Trace, outlines, spelling};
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
    fn is_like(&self, other: &Socket) -> bool {
        match (self, other) {
            (Socket::Private(one), Socket::Private(other)) if one.starts_with('$') => {
                one.eq_ignore_ascii_case(other)
            }
            _ => self == other,
        }
    }
}

pub struct Stop {
    pub location: Location,
    pub trigger: Trigger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    let mut on_exit: Vec<Site> =
        traps.flat_map(|it| calls::with_scripts(it.statements())).collect();
    on_exit.extend(calls.iter().flat_map(teardown::run_on_exit));
    let mut ledger = Ledger { resources: BTreeMap::new(), on_exit };
    ledger.add_tmux(&calls);
    let kills: Vec<(Kill, Trace)> = Kill::among(sites())
        .map(|kill| {
            let trace = kill.trace();
            (kill, trace)
        })
        .collect();
    ledger.add_pid_files(sites(), &kills);
    sites().filter_map(Job::at).for_each(|job| ledger.add_daemon(&job, &kills));
    ledger.resources.into_values().collect()
}

type Key = (ResourceKind, String, Option<Socket>);

struct Ledger<'p> {
    resources: BTreeMap<Key, Resource>,
    /// The commands that run because a process has ended.
    on_exit: Vec<Site<'p>>,
}

impl<'p> Ledger<'p> {
    fn resource(&mut self, key: Key) -> &mut Resource {
        self.resources.entry(key).or_insert_with_key(|(kind, name, socket)| Resource {
            kind: *kind,
            name: name.clone(),
            socket: socket.clone(),
            starts: Vec::new(),
            stops: Vec::new(),
        })
    }

    fn start(&mut self, key: Key, site: Site) {
        let (starts, location) = (&mut self.resource(key).starts, site.location(site.span()));
        if !starts.iter().any(|known| is_same_place(known, &location)) {
            starts.push(location);
        }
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
        let stops = &mut self.resource(key).stops;
        for (_, trigger) in triggers.into_iter().filter(|(applies, _)| *applies) {
            let location = site.location(site.span());
            if !stops
                .iter()
                .any(|it| it.trigger == trigger && is_same_place(&it.location, &location))
            {
                stops.push(Stop { location, trigger });
            }
        }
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
        let creations: Vec<&Tmux> = calls.iter().filter(|it| it.is("new-session")).collect();
        for creation in &creations {
            self.start(session(creation), creation.site);
            if socket(creation) != Socket::Default {
                self.start(server(creation), creation.site);
            }
        }
        for kill in calls.iter().filter(|it| it.is("kill-server") || it.is("kill-session")) {
            let ends_all = kill.is("kill-server");
            let on_server = || creations.iter().filter(|it| socket(it).is_like(&socket(kill)));
            let is_hit = |it: &&&Tmux| {
                ends_all || it.shares_session_with(kill) || session(it).1 == session(kill).1
            };
            let mut hit: Vec<Key> = on_server().filter(is_hit).map(|it| session(it)).collect();
            // A name that only a run knows can mean the one session that is made on that server.
            if let ([only], true) =
                (&on_server().collect::<Vec<_>>()[..], session(kill).1.starts_with('$'))
            {
                hit.push(session(only));
            }
            if ends_all || hit.is_empty() {
                hit.push(if ends_all { server(kill) } else { session(kill) });
            }
            hit.into_iter().for_each(|key| self.stop(key, kill.site));
        }
    }

    fn add_pid_files(
        &mut self,
        sites: impl Iterator<Item = Site<'p>>,
        kills: &[(Kill<'p>, Trace<'p>)],
    ) {
        let key = |site, file| (ResourceKind::PidFile, file_name(site, file), None);
        for site in sites {
            pid_file_written(site).into_iter().for_each(|file| self.start(key(site, file), site));
        }
        for (kill, trace) in kills {
            for key in trace.files.iter().map(|&(site, file)| key(site, file)) {
                if self.resources.contains_key(&key) || key.1.to_lowercase().contains("pid") {
                    self.stop(key, kill.site);
                }
            }
        }
    }

    /// A job is meant to last if it is cut loose, has a pid file, or is killed somewhere.
    fn add_daemon(&mut self, job: &Job<'p>, kills: &[(Kill<'p>, Trace<'p>)]) {
        let nearby = job.site.later_siblings().take(4);
        let files: Vec<String> =
            nearby.filter_map(|it| Some(file_name(it, pid_file_written(it)?))).collect();
        let name = job.name();
        let stops_it = |(kill, trace): &&(Kill, Trace)| {
            job.is_source_of(trace)
                || trace.files.iter().any(|&(site, file)| files.contains(&file_name(site, file)))
                || kill.is_by_name
                    && kill
                        .arguments
                        .last()
                        .is_some_and(|it| spelling(kill.site, it).contains(&name))
        };
        let stops: Vec<Site> = kills.iter().filter(stops_it).map(|(kill, _)| kill.site).collect();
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

fn is_same_place(one: &Location, other: &Location) -> bool {
    one.span.start == other.span.start && one.source.real_path == other.source.real_path
}
