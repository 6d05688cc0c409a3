//! Who starts and who stops each tmux session, daemon and pid file.

pub mod entries;
mod names;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::names::{CommandLine, OR, resolved};
use super::facts::jobs::{Job, pid_file_written};
use super::facts::kills::Kill;
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::facts::wording::{is_in_test, is_work};
use super::teardown;
use super::vocabulary::{self, has_word};
use crate::base::files::last_segment;
use crate::base::source::Location;
use crate::semantic::trace::{outlines, spelling};
use crate::semantic::{EmbeddedAs, Project, Site, calls};
use crate::syntax::Word;
use crate::targets::is_builtin;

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
    /// Whether only tests deal with it.
    pub is_for_tests: bool,
}

impl Resource {
    /// Whether it is a session or a daemon that the scripts start.
    pub fn is_process(&self) -> bool {
        matches!(self.kind, ResourceKind::Session | ResourceKind::Daemon) && !self.starts.is_empty()
    }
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

/// By kind, then by name, with those of tests last.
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
    ledger.resources.into_values().sorted_by_key(|it| it.is_for_tests).collect()
}

type Key = (ResourceKind, Name, Option<Socket>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Name {
    resolved: String,
    spelt: String,
}

impl Name {
    fn plain(name: String) -> Name {
        Name { resolved: name.clone(), spelt: name }
    }

    /// Whether the code gives both their values, and none is the same.
    fn excludes(&self, other: &Name) -> bool {
        let is_known = |name: &Name| !name.resolved.contains(['$', '…']);
        let is_shared = |name| other.resolved.split(OR).contains(&name);
        is_known(self) && is_known(other) && !self.resolved.split(OR).any(is_shared)
    }
}

/// How a kill finds its process.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'p> {
    /// By the `$!` that this command reads.
    Pid(Site<'p>),
    File(String),
    /// By a word of its pattern.
    Name(String),
    /// As one of all the jobs of this file.
    Jobs(PathBuf),
}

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
            resource.is_for_tests &= is_in_test(site);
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
        let triggers = [(is_explicit, Trigger::Explicit), (is_on_exit, Trigger::OnExit)];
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
            let spelt = tmux.target().map_or("(unnamed)".to_owned(), |it| name_of(tmux.site, it));
            let spelt = bare(&spelt).to_owned();
            let known = tmux.target().and_then(|it| resolved(tmux.site, it, bare));
            let name = Name { resolved: known.unwrap_or_else(|| spelt.clone()), spelt };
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
            if ends_all || hit.is_empty() {
                hit.push(if ends_all { server(kill) } else { session(kill) });
            }
            hit.into_iter().for_each(|key| self.stop(key, kill.site));
        }
    }

    fn add_pid_files(&mut self, sites: impl Iterator<Item = Site<'p>>) {
        for (site, file) in sites.filter_map(|site| Some((site, pid_file_written(site)?))) {
            for name in file_names(site, file) {
                self.start((ResourceKind::PidFile, name, None), site);
            }
        }
    }

    fn add_kill(&mut self, kill: &Kill<'p>) -> Vec<Clue<'p>> {
        let trace = kill.trace();
        let mut clues: Vec<Clue> =
            trace.reads.iter().filter(|it| it.1 == "!").map(|it| Clue::Pid(it.0)).collect();
        for name in trace.files.iter().flat_map(|&(site, file)| file_names(site, file)) {
            let written = self.resources.values().filter(|it| it.kind == ResourceKind::PidFile);
            let written = written.filter(|it| !it.starts.is_empty());
            let written = written
                .map(|it| Name { resolved: it.resolved_name.clone(), spelt: it.name.clone() });
            let written = written.filter(|it| fits(&name, it));
            let mut keys = written.map(|it| (ResourceKind::PidFile, it, None)).collect_vec();
            if keys.is_empty() && name.resolved.to_lowercase().contains("pid") {
                keys.push((ResourceKind::PidFile, name.clone(), None));
            }
            clues.extend(keys.iter().map(|it| Clue::File(it.1.resolved.clone())));
            keys.into_iter().for_each(|key| self.stop(key, kill.site));
        }
        if kill.hits_all_jobs() || kill.arguments.iter().any(|it| it.plain() == Some("0")) {
            clues.push(Clue::Jobs(kill.site.unit.source.real_path.clone()));
        }
        let own = kill.arguments.last().filter(|_| kill.is_by_name).map(|it| (kill.site, it));
        let search = trace.runs(&["pgrep"]).and_then(|it| Some((it, it.arguments().last()?)));
        let pattern = own.or(search).map(|(site, word)| {
            format!("{} {}", spelling(site, word), outlines(site, word).join(" "))
        });
        let pattern =
            pattern.unwrap_or_default().replace(".*", " ").replace(['\\', '[', ']', '^'], "");
        clues.extend(
            pattern
                .split([' ', '/', '|', '(', ')'])
                .map(|it| Clue::Name(it.trim_end_matches('$').to_owned())),
        );
        clues
    }

    /// A job is meant to last if it is a server, is cut loose, has a pid file, or is killed somewhere.
    fn add_daemon(&mut self, job: &Job<'p>, kills: &FxHashMap<Clue<'p>, Vec<Site<'p>>>) {
        if job.is_time_limited() || job.site.subtree().any(|it| self.on_exit.contains(&it)) {
            return;
        }
        let nearby = job.site.later_siblings().take(4);
        let files = nearby.filter_map(|it| Some(file_names(it, pid_file_written(it)?)));
        let files = files.flatten().collect_vec();
        let stops_by = |clue: Clue<'p>| kills.get(&clue).into_iter().flatten().copied();
        for (name, is_server) in job_names(job) {
            let own = (job.pid_readers.iter().map(|it| Clue::Pid(*it)))
                .chain(files.iter().map(|it| Clue::File(it.resolved.clone())))
                .chain([&*name.spelt, program_of(&name.resolved)].map(|it| Clue::Name(it.into())));
            let stops = own.flat_map(stops_by).collect_vec();
            let is_cut_loose = job.is_detached() && !has_word(&name.resolved, vocabulary::ERRANDS);
            if is_server || is_cut_loose || !files.is_empty() || !stops.is_empty() {
                let key = (ResourceKind::Daemon, name, None);
                self.start(key.clone(), job.site);
                let with_all = stops_by(Clue::Jobs(job.site.unit.source.real_path.clone()));
                stops.into_iter().chain(with_all).for_each(|site| self.stop(key.clone(), site));
            }
        }
    }
}

/// Each program that a job may be, with whether it is a server or an agent.
fn job_names(job: &Job) -> Vec<(Name, bool)> {
    let (spelt, main) = (job.name(), job.main_command());
    let lines = CommandLine::of_work(job.site.subtree());
    let is_chore = is_builtin(&spelt) || !spelt.contains('$') && lines.is_empty() && !is_work(main);
    if lines.is_empty() || main.callee().is_some() && !lines.iter().any(CommandLine::lasts) {
        let is_function = main.callee().is_some();
        let name = match job.site.subtree().any(Site::is_loop) {
            true if !is_function => format!("(loop in {})", place_of(job.site)),
            _ if is_function || !is_chore || spelt == "tail" => spelt,
            _ => String::new(),
        };
        return Vec::from_iter((!name.is_empty()).then(|| (Name::plain(name), false)));
    }
    let name = |line: &CommandLine| {
        let is_spelt = spelt.contains('$') || line.title().split(' ').contains(&&*spelt);
        let spelt = if is_spelt { spelt.clone() } else { line.title() };
        (Name { resolved: line.title(), spelt }, line.lasts())
    };
    // `"$@" &` is a helper's, such as one that stands in for `timeout`.
    lines.iter().filter(|it| it.program() != "$@").map(name).collect()
}

/// The function that holds a command, or else its file.
fn place_of(site: Site) -> String {
    let file = || last_segment(&site.unit.source.path.to_string_lossy()).to_owned();
    site.function().and_then(Site::function_name).map_or_else(file, str::to_owned)
}

/// `uvicorn` for `uv run uvicorn`.
fn program_of(title: &str) -> &str {
    title.rsplit(' ').next().unwrap_or(title)
}

fn bare(target: &str) -> &str {
    target.trim_matches(['=', ':'])
}

/// The text before the unknown part of a name, and after it, if there is such text.
fn frame(name: &str) -> Option<(&str, &str)> {
    let (before, rest) = name.split_once(['$', '*'])?;
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    (!before.is_empty() || !after.is_empty()).then_some((before, after))
}

/// Whether the file that a kill reads, such as `*.pid`, can be the one that is written.
fn fits(read: &Name, written: &Name) -> bool {
    let is_framed = |(before, after): (&str, &str)| {
        written.resolved.starts_with(before) && written.resolved.ends_with(after)
    };
    read.resolved == written.resolved
        || read.spelt == written.spelt && !read.excludes(written)
        || frame(&read.resolved).is_some_and(is_framed)
}

/// The one text that a word has, or else its spelling.
fn name_of(site: Site, word: &Word) -> String {
    site.constant(word).unwrap_or_else(|| spelling(site, word))
}

/// Scripts find a folder in different ways, so a file goes by its last segment.
fn file_names(site: Site, word: &Word) -> Vec<Name> {
    let path = outlines(site, word).into_iter().next().unwrap_or_default();
    let spelt = last_segment(&path).to_owned();
    let Some(known) = resolved(site, word, last_segment) else { return vec![Name::plain(spelt)] };
    let name = |it: &str| {
        let spelt = if spelt.contains('$') { &spelt } else { it };
        Name { resolved: it.to_owned(), spelt: spelt.to_owned() }
    };
    known.split(OR).filter(|it| *it != "…").map(name).collect()
}
