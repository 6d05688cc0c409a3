//! Code by which a script finds out about its utilities, or picks others.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Condition, Site, Slot, Unit, Written, budget};
use crate::syntax::{Assigned, CommandKind, Word, is_name};
use crate::targets::{Target, Userland};

/// Through how many flags and functions an answer is followed.
const MOST_HANDOVERS: usize = 3;
const MOST_WRITES: usize = 6;
/// In commands. A larger function is not taken for a test.
const LARGEST_TEST: usize = 40;
const MOST_SOURCES: usize = 200;

static GNU_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i-u)gnubin|coreutils|gnu-|findutils").expect("the pattern is valid")
});

impl Unit {
    fn names_gnu_folder(&self) -> bool {
        *self.memo.names_gnu_folder.get_or_init(|| GNU_FOLDER.is_match(&self.source.text))
    }
}

impl<'p> Site<'p> {
    /// Whether the name leads to the target's own program, as far as the project shows.
    pub fn has_stock_utility(self, name: &str, target: Target) -> bool {
        !self.redefines(name)
            && !self.may_put_gnu_first(target)
            && !self.has_installed(name, target)
    }

    /// Whether its host has installed another program of this name, wherever it runs on the target.
    pub fn has_installed(self, name: &str, target: Target) -> bool {
        self.unit.whereabouts.always(target, |it| it.packages.replace(name, target))
    }

    pub fn redefines(self, name: &str) -> bool {
        self.definitions(name).next().is_some() || self.has_alias(name)
    }

    /// Whether the script may have put a folder of GNU tools on `PATH`.
    pub fn may_put_gnu_first(self, target: Target) -> bool {
        let is_gnu = |site: Site, word: &Word| {
            let names_gnu = |text: &str| GNU_FOLDER.is_match(text.as_bytes());
            let is_named = || site.project.family(site.unit).any(Unit::names_gnu_folder);
            names_gnu(&site.text(word.span))
                || is_named() && site.values(word).iter().any(|it| names_gnu(&it.outline()))
        };
        let lasting = || {
            let mut writes = ["PATH", "path"].into_iter().flat_map(|it| self.all_writes(it));
            writes.any(|it| match it.write.what {
                Written::Scalar(word) => is_gnu(it.site, word),
                Written::Array(elements) => elements.iter().any(|own| is_gnu(it.site, &own.value)),
                _ => false,
            })
        };
        let mut prefixes = self.command().simple().into_iter().flat_map(|it| &it.assignments);
        target.userland() == Userland::Apple
            && (prefixes.any(|it| {
                it.name == "PATH" && matches!(&it.value, Assigned::Scalar(it) if is_gnu(self, it))
            }) || *self.unit.memo.puts_gnu_first.get_or_init(|| budget::shared(lasting)))
    }

    fn add_sources(self, handovers: usize, found: &mut Vec<Site<'p>>) {
        let is_case = matches!(self.kind(), CommandKind::Case { .. });
        let inner =
            self.children().filter(|it| !is_case || matches!(it.slot(), Slot::Substitution(_)));
        for site in std::iter::once(self).chain(inner.flat_map(Site::subtree)).take(LARGEST_TEST) {
            if found.contains(&site) || found.len() >= MOST_SOURCES {
                continue;
            }
            found.push(site);
            let Some(handovers) = handovers.checked_sub(1) else { continue };
            let function = site.callee().filter(|it| it.subtree().len() <= LARGEST_TEST);
            let giver = site.reads("?").then(|| site.status_giver()).flatten();
            function.into_iter().chain(giver).for_each(|it| it.add_sources(handovers, found));
            for name in site.variables_read().into_iter().filter(|it| is_name(it)) {
                for write in site.reaching(name).assignments.iter().take(MOST_WRITES) {
                    let is_flag =
                        matches!(write.write.what, Written::Scalar(it) if it.constant().is_some());
                    let tests =
                        write.site.conditions().take(if is_flag { 2 } else { 0 }).map(|it| it.site);
                    let own = Some(write.site).filter(|it| it.command().simple().is_some());
                    tests.chain(own).for_each(|it| it.add_sources(handovers, found));
                }
            }
        }
    }
}

impl<'p> Condition<'p> {
    /// The commands that have a say in its outcome: its own, those of the functions that it calls,
    /// and those that set the flags which it reads.
    pub fn sources(self) -> Vec<Site<'p>> {
        let mut found = Vec::new();
        self.site.add_sources(MOST_HANDOVERS, &mut found);
        found
    }
}
