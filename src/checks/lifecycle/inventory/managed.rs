//! What a script leaves to a manager: containers, Compose projects and `screen` sessions.
//!
//! One that has no name goes by the command that starts it.

use itertools::Itertools;

use super::names::{Name, fits, programs};
use super::{Ledger, ResourceKind};
use crate::base::files::last_segment;
use crate::checks::lifecycle::facts::wording::names;
use crate::checks::lifecycle::vocabulary::{self, has_word, is_one_of};
use crate::semantic::Site;
use crate::syntax::{Flags, Word};

/// A command to a manager, about one thing.
struct Order<'p> {
    site: Site<'p>,
    kind: ResourceKind,
    name: Name,
    is_start: bool,
}

impl<'p> Ledger<'p> {
    pub(super) fn add_managed(&mut self, sites: &[Site<'p>]) {
        let (starts, stops): (Vec<_>, Vec<_>) =
            sites.iter().copied().flat_map(orders).partition(|it| it.is_start);
        for start in &starts {
            let key = (start.kind, start.name.clone(), None);
            self.start(key.clone(), start.site);
            let own = stops.iter().filter(|it| it.kind == start.kind && it.may_mean(&start.name));
            own.for_each(|it| self.stop(key.clone(), it.site));
        }
    }
}

impl Order<'_> {
    /// A name that only a run knows, such as a container's id, can mean any.
    fn may_mean(&self, name: &Name) -> bool {
        fits(&self.name, name) || self.name.resolved.starts_with('$')
    }
}

fn orders(site: Site<'_>) -> Vec<Order<'_>> {
    let Some((first, arguments)) = site.launched().split_first() else { return Vec::new() };
    let verb = arguments.iter().position(|it| spells(it, "up down run start stop kill rm"));
    // Working out a variable's values takes time.
    let program = match first.plain() {
        Some(name) => name.to_owned(),
        None if verb.is_some() => programs(site, first).swap_remove(0),
        None => return Vec::new(),
    };
    let manager = last_segment(program.split(' ').next().unwrap_or_default());
    match (manager, verb) {
        ("screen", _) => Vec::from_iter(screen(site, arguments)),
        ("docker" | "podman" | "docker-compose" | "podman-compose", Some(at)) => {
            let (before, rest) = arguments.split_at(at);
            let (verb, after) = (rest[0].plain().unwrap_or_default(), &rest[1..]);
            let mut nouns = before.iter().filter_map(Word::plain);
            if program.contains("compose") || before.iter().any(|it| spells(it, "compose")) {
                Vec::from_iter(compose(site, before, verb, after))
            } else if nouns.all(|it| it == "container" || it.starts_with('-')) {
                containers(site, verb, after)
            } else {
                Vec::new()
            }
        }
        _ => Vec::new(),
    }
}

/// A project goes by its name, or else by its file.
fn compose<'p>(site: Site<'p>, before: &[Word], verb: &str, after: &[Word]) -> Option<Order<'p>> {
    let is_detached = detaches(after) || after.iter().any(|it| spells(it, "--wait"));
    let is_start = verb == "up" && is_detached;
    let name =
        option(site, before, "-p --project-name").or_else(|| option(site, before, "-f --file"));
    let name = name.unwrap_or_else(|| Name::plain("docker compose".to_owned()));
    (is_start || matches!(verb, "down" | "stop" | "kill")).then_some(Order {
        site,
        kind: ResourceKind::ComposeProject,
        name,
        is_start,
    })
}

fn containers<'p>(site: Site<'p>, verb: &str, after: &'p [Word<'p>]) -> Vec<Order<'p>> {
    let order = |name, is_start| Order { site, kind: ResourceKind::Container, name, is_start };
    let flags = Flags::read(after, "st");
    let named = flags.operands.iter().map(|it| Name::of(site, it, |it| it));
    match verb {
        "run" if detaches(after) => {
            vec![order(
                option(site, after, "--name")
                    .unwrap_or_else(|| Name::plain("docker run".to_owned())),
                true,
            )]
        }
        "start" if !flags.has_any("ai") => named.map(|it| order(it, true)).collect(),
        "stop" | "kill" => named.map(|it| order(it, false)).collect(),
        // Without force, only a container that has stopped is removed.
        "rm" if flags.has('f') || after.iter().any(|it| spells(it, "--force")) => {
            named.map(|it| order(it, false)).collect()
        }
        _ => Vec::new(),
    }
}

/// `screen -dmS game …`, and `screen -S game -X quit` or a typed `stop`.
fn screen<'p>(site: Site<'p>, arguments: &'p [Word<'p>]) -> Option<Order<'p>> {
    let flags = Flags::read(arguments, "SchprtTe");
    let name = flags.value('S').or(flags.value('r')).map(|it| Name::of(site, it, |it| it));
    let is_start = flags.has('d') && flags.has('m');
    let is_stop = flags.has('X') && has_word(&names(site), vocabulary::QUITS);
    let name = name.unwrap_or_else(|| Name::plain("screen".to_owned()));
    (is_start || is_stop).then_some(Order {
        site,
        kind: ResourceKind::ScreenSession,
        name,
        is_start,
    })
}

/// `--detach`, `-d` or `-itd`
fn detaches(arguments: &[Word]) -> bool {
    let is_bundle = |it: &str| it.contains('d') && it.chars().all(|c| "ditP".contains(c));
    let mut options = arguments.iter().filter_map(Word::plain);
    options.any(|it| it == "--detach" || it.strip_prefix('-').is_some_and(is_bundle))
}

/// The value of `--name NAME` or `--name=NAME`, without a folder.
fn option(site: Site, arguments: &[Word], spellings: &'static str) -> Option<Name> {
    let is_joined = |word: &&Word| {
        word.leading_text().0.split_once('=').is_some_and(|it| is_one_of(it.0, spellings))
    };
    let apart = arguments.iter().tuple_windows().find(|(it, _)| spells(it, spellings));
    let word = apart.map(|it| it.1).or_else(|| arguments.iter().find(is_joined))?;
    Some(Name::of(site, word, |it| it.rsplit(['/', '=']).next().unwrap_or(it)))
}

fn spells(word: &Word, wanted: &'static str) -> bool {
    word.plain().is_some_and(|it| is_one_of(it, wanted))
}
