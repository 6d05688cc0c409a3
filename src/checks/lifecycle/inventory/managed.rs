//! What a script leaves to a manager: containers, Compose projects and `screen` sessions.
//!
//! One that has no name goes by the command that starts it.

use std::path::{Component, Path};

use itertools::Itertools;

use super::names::{Name, OR, fits, programs};
use super::{Key, Ledger, ResourceKind};
use crate::base::files::last_segment;
use crate::checks::lifecycle::facts::kills::signal_name;
use crate::checks::lifecycle::facts::wording::{names, names_in};
use crate::checks::lifecycle::vocabulary::{self, has_word, is_one_of};
use crate::semantic::Site;
use crate::semantic::trace::outlines;
use crate::syntax::{Flags, Word};

const UNNAMED_PROJECT: &str = "docker compose";
const DEFAULT_FILES: &str = "compose.yaml compose.yml docker-compose.yaml docker-compose.yml";
/// The long options of `docker run` that take no value.
const SWITCHES: &str = "--detach --init --interactive --no-healthcheck --oom-kill-disable \
    --privileged --publish-all --quiet --read-only --rm --sig-proxy --tty";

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
        starts.iter().for_each(|it| self.start(it.key(), it.site));
        for stop in &stops {
            let alike = || starts.iter().filter(|it| it.kind == stop.kind);
            let mut hit = alike().filter(|it| fits(&stop.name, &it.name)).collect_vec();
            if hit.is_empty() {
                hit.extend(alike().filter(|it| stop.may_mean(it)));
            }
            hit.into_iter().for_each(|it| self.stop(it.key(), stop.site));
        }
    }
}

impl Order<'_> {
    fn key(&self) -> Key {
        (self.kind, self.name.clone(), None)
    }

    /// A name that only a run knows, such as a container's id, can mean any. So can the working folder.
    fn may_mean(&self, start: &Order) -> bool {
        let names = [&self.name.resolved, &start.name.resolved];
        let is_by_folder = |it: &&String| *it == UNNAMED_PROJECT || it.ends_with('/');
        self.name.resolved.starts_with('$')
            || names.iter().all(is_by_folder) && names.iter().any(|it| *it == UNNAMED_PROJECT)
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

fn compose<'p>(
    site: Site<'p>,
    before: &[Word],
    verb: &str,
    after: &'p [Word<'p>],
) -> Option<Order<'p>> {
    let is_start = verb == "up" && (detaches(after) || after.iter().any(|it| spells(it, "--wait")));
    let names_service =
        |it: &Word| it.plain().is_some_and(|it| it.starts_with(char::is_alphabetic));
    let is_stop =
        verb == "down" || matches!(verb, "stop" | "kill") && !after.iter().any(names_service);
    let kind = ResourceKind::ComposeProject;
    (is_start || is_stop).then(|| Order { site, kind, name: project(site, before), is_start })
}

/// A project goes by its name, or else by a file of its own, or else by its folder.
fn project(site: Site, options: &[Word]) -> Name {
    let file = option(options, "-f --file");
    let named = option(options, "-p --project-name").or(file).map(|it| value(site, it));
    let by_folder = || {
        let change =
            site.last_call_before("cd").and_then(|it| Some((it, it.flags("").operands.first()?)));
        let (at, word) = option(options, "--project-directory").map(|it| (site, it)).or(change)?;
        let path = outlines(at, word).into_iter().next()?;
        let Some(Component::Normal(name)) = Path::new(&path).components().next_back() else {
            return None;
        };
        Some(format!("{}/", name.to_string_lossy())).filter(|it| !it.contains('$'))
    };
    let named = named.filter(|it| !is_one_of(&it.resolved, DEFAULT_FILES));
    named.unwrap_or_else(|| Name::plain(by_folder().unwrap_or(UNNAMED_PROJECT.to_owned())))
}

fn containers<'p>(site: Site<'p>, verb: &str, after: &'p [Word<'p>]) -> Vec<Order<'p>> {
    let (names, is_start) = match verb {
        "run" => (Vec::from_iter(detached_run(site, after)), true),
        _ => (existing(site, verb, after), verb == "start"),
    };
    let each = |name: &Name| {
        let one = |it: &str| Name { resolved: it.to_owned(), spelt: name.spelt.clone() };
        name.resolved.split(OR).map(one).collect_vec()
    };
    let kind = ResourceKind::Container;
    names.iter().flat_map(each).map(|name| Order { site, kind, name, is_start }).collect()
}

fn detached_run<'p>(site: Site, arguments: &'p [Word<'p>]) -> Option<Name> {
    let options = Some(run_options(arguments)).filter(|it| detaches(it))?;
    let name = option(options, "--name").map(|it| value(site, it));
    Some(name.unwrap_or_else(|| Name::plain("docker run".to_owned())))
}

/// The existing containers that a command starts in the background, or stops.
fn existing<'p>(site: Site, verb: &str, arguments: &'p [Word<'p>]) -> Vec<Name> {
    let flags = Flags::read(arguments, "st");
    let ends = |signal: &Word| {
        is_one_of(&signal_name(&value(site, signal).resolved), "TERM KILL INT QUIT")
    };
    let counts = match verb {
        "start" => !flags.has_any("ai"),
        "stop" => true,
        "kill" => flags.value('s').or(option(arguments, "--signal")).is_none_or(ends),
        // Without force, only a container that has stopped is removed.
        "rm" => flags.has('f') || arguments.iter().any(|it| spells(it, "--force")),
        _ => false,
    };
    match flags.operands {
        _ if !counts => Vec::new(),
        // `--all` or `xargs` gives the names.
        [] if verb != "start" => vec![Name::plain("$@".to_owned())],
        operands => operands.iter().map(|it| Name::of(site, it, |it| it)).collect(),
    }
}

/// The words before the image. Those after it are its command's.
fn run_options<'p>(arguments: &'p [Word<'p>]) -> &'p [Word<'p>] {
    let mut at = 0;
    while let Some(word) = arguments.get(at) {
        let text = word.leading_text().0;
        let is_switch = text.contains('=') || is_one_of(&text, SWITCHES) || is_bundle(&text);
        at += match text.starts_with('-') {
            true if is_switch || text.len() > 2 && !text.starts_with("--") => 1,
            true => 2,
            false if text.is_empty() && !has_word(&names_in(word), "image img") => 1,
            false => break,
        };
    }
    &arguments[..at.min(arguments.len())]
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

fn detaches(options: &[Word]) -> bool {
    let mut options = options.iter().filter_map(Word::plain);
    options.any(|it| it == "--detach" || is_bundle(it) && it.contains('d'))
}

/// `-d` or `-itd`
fn is_bundle(option: &str) -> bool {
    option.strip_prefix('-').is_some_and(|it| it.chars().all(|c| "diqtP".contains(c)))
}

/// The word with the value of `--name NAME` or `--name=NAME`.
fn option<'w, 'p>(arguments: &'w [Word<'p>], spellings: &'static str) -> Option<&'w Word<'p>> {
    let is_joined = |word: &&Word| {
        word.leading_text().0.split_once('=').is_some_and(|it| is_one_of(it.0, spellings))
    };
    let apart = arguments.iter().tuple_windows().find(|(it, _)| spells(it, spellings));
    apart.map(|it| it.1).or_else(|| arguments.iter().find(is_joined))
}

/// Without its option and its folder.
fn value(site: Site, word: &Word) -> Name {
    Name::of(site, word, |it| it.rsplit(['/', '=']).next().unwrap_or(it))
}

fn spells(word: &Word, wanted: &'static str) -> bool {
    word.plain().is_some_and(|it| is_one_of(it, wanted))
}
