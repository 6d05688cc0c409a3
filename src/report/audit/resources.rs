//! Who starts and who stops each session, daemon and pid file, with the callers behind each stop.

use serde::Serialize;

use crate::checks::lifecycle::inventory::{self, ResourceKind, Socket, Trigger};
use crate::report::chain::{Kind, Link, Map};
use crate::report::text::visible;
use crate::source::Location;

#[derive(Serialize)]
pub struct Resource {
    pub kind: &'static str,
    pub name: String,
    /// `private` or `default`, for what is tmux's.
    pub socket: Option<&'static str>,
    pub socket_name: Option<String>,
    pub starts: Vec<Place>,
    pub stops: Vec<Stop>,
}

#[derive(Serialize)]
pub struct Stop {
    #[serde(flatten)]
    pub place: Place,
    /// `explicit` or `on-exit`.
    pub trigger: &'static str,
    /// The commands that run the stop's file in that way.
    pub through: Vec<Place>,
}

#[derive(Serialize, PartialEq)]
pub struct Place {
    path: String,
    line: usize,
}

impl Resource {
    pub fn of(resource: inventory::Resource, map: &Map) -> Resource {
        let (socket, socket_name) = match resource.socket {
            Some(Socket::Private(name)) => (Some("private"), Some(name)),
            Some(Socket::Default) => (Some("default"), None),
            None => (None, None),
        };
        Resource {
            kind: match resource.kind {
                ResourceKind::Server => "tmux-server",
                ResourceKind::Session => "tmux-session",
                ResourceKind::Daemon => "daemon",
                ResourceKind::PidFile => "pid-file",
            },
            name: resource.name,
            socket,
            socket_name,
            starts: resource.starts.iter().map(Place::of).collect(),
            stops: resource.stops.iter().map(|stop| Stop::of(stop, map)).collect(),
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
    fn of(stop: &inventory::Stop, map: &Map) -> Stop {
        let is_on_exit = stop.trigger == Trigger::OnExit;
        let path = &stop.location.source.path;
        let leads_here = |link: &&Link| {
            link.kind == Kind::Run
                && link.target.as_ref() == Some(path)
                && link.path != *path
                && is_on_exit == matches!(link.inside, Some("tmux pane" | "tmux hook" | "trap"))
        };
        let place =
            |link: &Link| Place { path: link.path.to_string_lossy().into(), line: link.line };
        let mut through: Vec<Place> = map.links().filter(leads_here).map(place).collect();
        through.dedup_by(|later, first| later.path == first.path);
        let trigger = if is_on_exit { "on-exit" } else { "explicit" };
        Stop { place: Place::of(&stop.location), trigger, through }
    }

    /// `a.sh:3, through b.sh:9`.
    pub fn route(&self) -> String {
        const MOST_CALLERS: usize = 3;
        let callers: Vec<String> = self.through.iter().map(Place::to_string).collect();
        match callers.is_empty() {
            true => self.place.to_string(),
            false => {
                let callers = crate::report::summary::listed(&callers, MOST_CALLERS);
                format!("{}, through {callers}", self.place)
            }
        }
    }
}

impl Place {
    fn of(location: &Location) -> Place {
        Place { path: location.source.path.to_string_lossy().into(), line: location.line() }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", visible(&self.path), self.line)
    }
}
