//! Who starts and who stops each session, daemon and pid file, with the callers behind each stop.

use std::ffi::OsStr;

use itertools::Itertools;
use serde::Serialize;

use crate::audit::drills::typed;
use crate::base::files::Files;
use crate::base::source::Location;
use crate::checks::lifecycle::inventory::{self, ResourceKind, Socket, Trigger, entries};
use crate::report::chain::{FileLink, LinkKind, Map};
use crate::report::summary;
use crate::report::text::{clipped, visible};
use crate::semantic::Project;

#[derive(Serialize)]
pub struct Resource {
    pub kind: &'static str,
    pub name: String,
    pub resolved_name: String,
    /// `private` or `default`, for what is tmux's.
    pub socket: Option<&'static str>,
    pub socket_name: Option<String>,
    pub starts: Vec<Place>,
    pub stops: Vec<Stop>,
    #[serde(skip)]
    pub is_for_tests: bool,
}

#[derive(Serialize)]
pub struct Stop {
    #[serde(flatten)]
    pub place: Place,
    /// `explicit`, `on-exit`, or `unknown` where the code of another language decides.
    pub trigger: &'static str,
    /// The commands that run the stop's file in that way.
    pub through: Vec<Place>,
}

#[derive(Serialize)]
pub struct Place {
    path: String,
    line: usize,
    #[serde(skip)]
    pub location: Option<Location>,
}

/// The command that comes closest to stopping everything.
#[derive(Serialize)]
pub struct StopCommand {
    command: String,
    /// The sessions and daemons that it does not stop.
    leaves: Vec<String>,
}

impl StopCommand {
    pub fn of(project: &Project, all: &[inventory::Resource], files: &dyn Files) -> Option<Self> {
        let stopper = entries::stopper(project, all)?;
        let leaves = stopper.misses.iter().map(|&at| all[at].resolved_name.clone());
        Some(StopCommand {
            command: typed(&stopper.command, files),
            leaves: leaves.unique().collect(),
        })
    }

    pub fn in_words(stop: Option<&StopCommand>) -> String {
        let Some(StopCommand { command, leaves }) = stop else {
            return "There is no command that stops everything.".to_owned();
        };
        let names = leaves.iter().map(|it| format!("`{}`", clipped(&it.replace('`', "'"), 40)));
        match summary::listed(&names.collect_vec(), 5) {
            none if none.is_empty() => format!("To stop everything, run `{command}`."),
            names => format!(
                "There is no command that stops everything. `{command}` comes closest, but is not seen to stop {names}."
            ),
        }
    }
}

pub fn of(all: &[inventory::Resource], map: &Map) -> Vec<Resource> {
    // What signals the pid that a daemon has stored itself stops that daemon.
    let pid_files = all.iter().filter(|it| it.kind == ResourceKind::PidFile);
    let by_writer = pid_files.flat_map(|file| {
        let own = file.starts.iter().filter(|it| !it.text().contains("$!"));
        own.filter_map(move |it| Some((it.source.path.file_name()?, file)))
    });
    let own_pid_files = by_writer.into_group_map();
    let runs =
        map.links().filter(|it| it.kind == LinkKind::Run && it.target.as_ref() != Some(&it.path));
    let runs = runs.filter_map(|link| Some((link.target.as_deref()?, link))).into_group_map();
    let stop = |it: &inventory::Stop| {
        Stop::of(it, runs.get(&*it.location.source.path).map_or(&[], Vec::as_slice))
    };
    let order = |it: &Stop| (it.place.path.clone(), it.place.line, it.trigger);
    let resource = |it: &inventory::Resource| {
        let pid_files = own_pid_files
            .get(OsStr::new(&it.resolved_name))
            .filter(|_| it.kind == ResourceKind::Daemon);
        let stops = pid_files.into_iter().flatten().copied().chain([it]).flat_map(|it| &it.stops);
        Resource::of(it, stops.map(stop).sorted_by_key(order).unique_by(order).collect())
    };
    // A server ends with its last session, so it is listed only where something kills it.
    let listed = all.iter().filter(|it| it.kind != ResourceKind::Server || !it.stops.is_empty());
    listed.map(resource).collect()
}

impl Resource {
    fn of(resource: &inventory::Resource, stops: Vec<Stop>) -> Resource {
        let (socket, socket_name) = match resource.socket.clone() {
            Some(Socket::Private(name)) => (Some("private"), Some(name)),
            Some(Socket::Default) => (Some("default"), None),
            None => (None, None),
        };
        Resource {
            kind: match resource.kind {
                ResourceKind::Server => "tmux-server",
                ResourceKind::Session => "tmux-session",
                ResourceKind::Daemon => "daemon",
                ResourceKind::ScreenSession => "screen-session",
                ResourceKind::Container => "container",
                ResourceKind::ComposeProject => "compose-project",
                ResourceKind::PidFile => "pid-file",
            },
            name: resource.name.clone(),
            resolved_name: resource.resolved_name.clone(),
            socket,
            socket_name,
            starts: resource.starts.iter().map(Place::of).collect(),
            stops,
            is_for_tests: resource.is_for_tests,
        }
    }

    pub fn kind_in_words(&self) -> String {
        self.kind.replace('-', " ")
    }

    pub fn socket_in_words(&self) -> Option<String> {
        match (self.socket?, &self.socket_name) {
            (_, Some(name)) if *name != self.name => {
                Some(format!("private socket {}", visible(name)))
            }
            (_, Some(_)) => Some("private socket".to_owned()),
            (_, None) => Some("the user's own tmux server".to_owned()),
        }
    }
}

impl Stop {
    /// `runs` are the commands of other files that run the stop's file.
    fn of(stop: &inventory::Stop, runs: &[&FileLink]) -> Stop {
        let is_on_exit = stop.trigger == Trigger::OnExit;
        let leads_here = |link: &&FileLink| {
            is_on_exit == matches!(link.inside, Some("tmux pane" | "tmux hook" | "trap"))
        };
        let place = |link: &FileLink| Place {
            path: link.path.to_string_lossy().into(),
            line: link.line,
            location: None,
        };
        let mut through: Vec<Place> = runs.iter().copied().filter(leads_here).map(place).collect();
        through.dedup_by(|later, first| later.path == first.path);
        let trigger = match stop.trigger {
            Trigger::OnExit => "on-exit",
            Trigger::Explicit => "explicit",
            Trigger::Unknown => "unknown",
        };
        Stop { place: Place::of(&stop.location), trigger, through }
    }

    /// `a.sh:3, through b.sh:9`.
    pub fn route(&self) -> String {
        const MOST_CALLERS: usize = 3;
        format!("{}{}", self.place, self.callers(MOST_CALLERS))
    }

    /// `, through b.sh:9`, or nothing.
    pub fn callers(&self, most: usize) -> String {
        let callers: Vec<String> = self.through.iter().map(Place::to_string).collect();
        let through = if callers.is_empty() { "" } else { ", through " };
        format!("{through}{}", summary::listed(&callers, most))
    }
}

impl Place {
    fn of(location: &Location) -> Place {
        let path = location.source.path.to_string_lossy().into();
        Place { path, line: location.line(), location: Some(location.clone()) }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", visible(&self.path), self.line)
    }
}
