//! The background jobs that are meant to last, their pid files, and the kills that reach them.

use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::names::{CommandLine, Name, file_names, fits};
use super::{Ledger, ResourceKind, selecting_grep};
use crate::base::files::last_segment;
use crate::checks::lifecycle::facts::jobs::{Job, pid_file_written};
use crate::checks::lifecycle::facts::kills::Kill;
use crate::checks::lifecycle::facts::ports::{port_search, ports_in};
use crate::checks::lifecycle::facts::wording::is_work;
use crate::checks::lifecycle::vocabulary::{self, has_word};
use crate::semantic::Site;
use crate::semantic::trace::{outlines, spelling};
use crate::targets::is_builtin;

/// A lower number is more likely a count or a time.
const FIRST_FREE_PORT: u16 = 1024;
/// How many statements on each side of a server may tell its port.
const NEARBY: usize = 6;

/// How a kill finds its process.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'p> {
    /// By the `$!` that this command reads.
    Pid(Site<'p>),
    File(String),
    /// By a word of its pattern.
    Name(String),
    Port(u16),
    /// As one of all the jobs of this file.
    Jobs(PathBuf),
}

impl<'p> Ledger<'p> {
    pub(super) fn add_daemons(&mut self, sites: &[Site<'p>]) {
        self.add_pid_files(sites.iter().copied());
        let mut kills: FxHashMap<Clue, Vec<Site>> = FxHashMap::default();
        for kill in Kill::among(sites.iter().copied()) {
            for clue in self.add_kill(&kill) {
                kills.entry(clue).or_default().push(kill.site);
            }
        }
        for &kill in sites {
            let ports = port_search(kill).map(ports_in).unwrap_or_default();
            for port in ports.into_iter().filter(|it| *it >= FIRST_FREE_PORT) {
                kills.entry(Clue::Port(port)).or_default().push(kill);
            }
        }
        sites.iter().copied().filter_map(Job::at).for_each(|job| self.add_daemon(&job, &kills));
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
        let grep = trace.runs(&["ps"]).and_then(|_| selecting_grep(&trace.commands));
        let search = trace
            .runs(&["pgrep", "pidof"])
            .or(grep)
            .and_then(|it| Some((it, it.arguments().last()?)));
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
            let ports = is_server.then(|| ports_near(job)).into_iter().flatten().map(Clue::Port);
            let stops = own.chain(ports).flat_map(stops_by).collect_vec();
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

/// Those in the job's own words, or else in the nearest statement with any, as in "starting on port 3000".
fn ports_near(job: &Job) -> Vec<u16> {
    let around = job.site.earlier_siblings().interleave(job.site.later_siblings()).take(2 * NEARBY);
    let ports = |site: Site| {
        site.subtree().flat_map(ports_in).filter(|it| *it >= FIRST_FREE_PORT).collect_vec()
    };
    std::iter::once(job.site).chain(around).map(ports).find(|it| !it.is_empty()).unwrap_or_default()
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
