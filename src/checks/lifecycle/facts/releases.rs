//! Commands that remove, stop or restore something, and what that thing is.

use super::comparisons::tested_file;
use super::jobs::pid_file_written;
use super::kills::Kill;
use super::tmux::Tmux;
use super::wording::is_work;
use crate::checks::lifecycle::vocabulary::{self, has_word, is_one_of};
use crate::semantic::trace::{Trace, outlines, program};
use crate::semantic::{Site, calls};
use crate::syntax::{Word, is_name};

/// How many statements on each side of a trap are searched for the lock that it gives up.
const NEARBY: usize = 8;

/// One thing that a command lets go of.
pub struct Release<'p> {
    pub site: Site<'p>,
    pub thing: Thing,
}

/// A file, a process or a service, by the variables and the texts that name it.
pub struct Thing(Vec<String>);

impl<'p> Release<'p> {
    pub fn at(site: Site<'p>) -> Vec<Release<'p>> {
        if site.words().is_empty()
            || matches!(site.name(), "echo" | "printf" | "local" | "[" | "return")
        {
            return Vec::new();
        }
        let name = program(site);
        let arguments = site.launched().get(1..).unwrap_or_default();
        let has_verb =
            |word: &Word| word.plain().is_some_and(|it| is_one_of(it, vocabulary::RELEASES));
        let is_operand = |word: &&Word| !word.leading_text().0.starts_with('-');
        let each = |words: &'p [Word<'p>]| -> Vec<Thing> {
            words.iter().filter(is_operand).map(|word| Thing::of(site, word)).collect()
        };
        let things = match Kill::at(site) {
            Some(kill) if kill.terminates() => each(kill.arguments),
            Some(_) => Vec::new(),
            None if site.name() == "flock" && site.flags("").has('u') => {
                vec![Thing(vec!["flock".to_owned()])]
            }
            None if matches!(&*name, "rm" | "rmdir" | "unlink" | "umount") => each(arguments),
            None if Tmux::at(site).any(|it| it.is_kill())
                || (arguments.iter().take(4).any(has_verb)
                    || has_word(&name, vocabulary::RELEASES))
                    && is_work(site)
                || matches!(&*name, "mv" | "stty")
                || name == "tput"
                    && arguments.iter().any(|it| matches!(it.plain(), Some("cnorm" | "rmcup"))) =>
            {
                let last = site.launched().iter().rfind(is_operand);
                last.map(|word| Thing::of(site, word)).into_iter().collect()
            }
            None => Vec::new(),
        };
        things.into_iter().map(|thing| Release { site, thing }).collect()
    }

    pub fn among(sites: impl IntoIterator<Item = Site<'p>>) -> impl Iterator<Item = Release<'p>> {
        sites.into_iter().flat_map(Release::at)
    }

    /// Whether it gives up what keeps other runs out: a lock, an empty folder, a pid file, or a
    /// file whose presence the script tests.
    pub fn is_unlock(&self, trap: Site) -> bool {
        let takes = |site: Site| {
            let file = pid_file_written(site).or(tested_file(site).map(|it| it.0));
            let is_attempt = site.is_status_tested()
                && (matches!(site.name(), "mkdir" | "ln") || site.is_in_subshell());
            file.is_some_and(|it| self.thing.is(&Thing::of(site, it)))
                || is_attempt && self.thing.is_named_by(site)
        };
        let around = trap.before().take(NEARBY).chain(trap.after().take(NEARBY));
        let is_called_so = |name: &String| match name.rsplit_once('.') {
            Some((_, extension)) => matches!(extension, "lock" | "pid"),
            None => {
                name.starts_with('$') && !name.contains('/') && has_word(name, vocabulary::LOCKS)
            }
        };
        matches!(self.site.name(), "rmdir" | "flock")
            || self.thing.0.iter().any(is_called_so)
            || !self.is_kill() && calls::in_shell(around).into_iter().any(takes)
    }

    pub fn is_kill(&self) -> bool {
        Kill::at(self.site).is_some()
    }
}

impl Thing {
    pub fn of(site: Site, word: &Word) -> Thing {
        let mut names = outlines(site, word);
        // Every pid is `$!`, and every first argument `$1`.
        names.retain(|name| {
            name.strip_prefix('$').is_none_or(|it| it.get(..1).is_some_and(is_name))
        });
        if word.sole_part().is_some() {
            // Further back in a path lie the folders that many things share.
            let most = if names.iter().any(|it| it.contains('/')) { 1 } else { 4 };
            let reads = Trace::nearest_reads(site, word, 3 * most).into_iter();
            let own = reads.filter(|it| is_name(it) && !matches!(&**it, "HOME" | "TMPDIR" | "PWD"));
            names.extend(own.take(most).map(|name| format!("${name}")));
        }
        Thing(names)
    }

    /// Whether the other is the same, or lies in this folder.
    pub fn covers(&self, other: &Thing) -> bool {
        let holds = |own: &String, theirs: &String| {
            theirs.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.0.iter().any(|own| other.0.iter().any(|theirs| holds(own, theirs)))
    }

    pub fn is(&self, other: &Thing) -> bool {
        self.covers(other) && other.covers(self)
    }

    pub fn is_named_by(&self, site: Site) -> bool {
        let mut is_named = false;
        site.command().each_word(&mut |word, _| {
            is_named = is_named
                || word.plain() != Some(site.name()) && self.covers(&Thing::of(site, word));
        });
        is_named
    }
}
