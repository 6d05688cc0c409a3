//! The targets on which a command runs: its guards let them in, and it is not meant for another.

use std::path::{Component, Path};
use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::commands::launch::program_name;
use super::guards::Level;
use super::{Condition, Edge, NodeId, Outcome, Site, Slot, budget};
use crate::syntax::Word;
use crate::targets::{self, Placement, Shell, Shells, System, Target, Targets, words_of};

/// How many calls and links back the way is followed, and through how many at each step.
const MOST_STEPS: usize = 4;
const MOST_CALLERS: usize = 6;
/// In words.
const LONGEST_NAME: usize = 3;

/// By the command around a list, and the list's place in it.
pub(super) type HomeMemo = Mutex<FxHashMap<(Option<NodeId>, Slot), Option<Targets>>>;

impl<'p> Site<'p> {
    /// The newest of the shells that run its unit on a target.
    pub fn shell_on(self, target: Target) -> Shell {
        let own = self.unit.placements.iter().rfind(|it| it.target == target);
        let shell = own.map_or(self.main_shell(), |it| it.shell);
        // A script that turns an old version away is run with a new one.
        let usual = shell.any_version().usual().first().unwrap_or(shell);
        if shell == usual || !self.may_test_version() || self.exact_reach().contains(shell) {
            shell
        } else {
            usual
        }
    }

    /// [`Self::exact_reach`], where tests of the system count too.
    pub fn reach_on(self, target: Target) -> Shells {
        self.reach_at(Level::top(target))
    }

    /// Whether this test is known to come out in one way on a target.
    pub fn is_decided_on(self, target: Target) -> bool {
        let shell = self.shell_on(target);
        let outcomes = self.outcomes(Level::top(target));
        outcomes.is_some_and(|it| it.iter().filter(|it| it.contains(shell)).count() == 1)
    }

    /// Whether it runs on the target, under some version of its shell.
    pub fn runs_on(self, target: Target) -> bool {
        let placed = self.unit.placements.iter().filter(|it| it.target == target);
        let shells: Shells = placed.map(|it| it.shell).collect();
        self.is_reached(target, shells.in_any_version(), MOST_STEPS)
            && self.is_meant_for(target)
            && self.speller().is_none_or(|it| it.runs_on(target))
    }

    /// For embedded text from a variable, the command that assigned this part of it.
    fn speller(self) -> Option<Site<'p>> {
        let pieces = &self.unit.embedding.as_ref()?.pieces;
        let origin = pieces.iter().rfind(|it| it.0 <= self.span().start)?.1.origin;
        let sites = self.project.sites(self.project.unit(origin.unit));
        let speller = sites.filter(|it| it.span().contains(origin.span)).last()?;
        Some(speller).filter(|it| it.unit.id != self.unit.id && Some(*it) != self.embedder())
    }

    /// Whether it runs under just this shell on the target.
    pub fn runs_at(self, placement: Placement) -> bool {
        self.unit.placements.contains(&placement)
            && !self.unit.has_bash_in_place_of(placement)
            && self.is_reached(placement.target, placement.shell.into(), MOST_STEPS)
            && self.is_meant_for(placement.target)
    }

    fn is_reached(self, target: Target, shells: Shells, steps: usize) -> bool {
        let leads_here = |edge: &Edge| {
            let site = edge.site(self.project);
            let placed = site.unit.placements.iter().filter(|it| it.target == target);
            let callers: Shells = placed.map(|it| it.shell).collect();
            // A test of the version in a caller speaks for the scripts that it starts by that name.
            let shells = match callers & shells {
                shared if !shared.is_empty() && (edge.shares_process() || shells.len() == 1) => {
                    shells
                }
                _ if edge.shares_process() => return false,
                _ if callers.is_empty() => return true,
                _ => callers.in_any_version(),
            };
            site.is_reached(target, shells, steps - 1)
        };
        let edges = || self.project.edges_to(self.unit).filter(|it| it.from != self.unit.id);
        let is_sourced_elsewhere = || {
            let sourcing =
                self.project.sourcing_sites(self.unit).flat_map(|it| &it.unit.placements);
            !{ sourcing }.any(|it| it.target == target && shells.contains(it.shell))
        };
        !(self.reach_on(target) & shells).is_empty()
            && (steps == 0
                || edges().next().is_none()
                || edges().nth(MOST_CALLERS).is_some()
                || edges().any(leads_here)
                || edges().any(Edge::shares_process) && is_sourced_elsewhere())
    }

    /// False where a name, a program or a test that the evaluator cannot decide shows another system.
    fn is_meant_for(self, target: Target) -> bool {
        !self.is_kept_from(target, MOST_STEPS)
    }

    fn is_kept_from(self, target: Target, steps: usize) -> bool {
        let is_other = |name: &str| System::named(name).is_some_and(|it| !target.is_of(it));
        let all_are_kept = |sites: &mut dyn Iterator<Item = Site>| {
            let sites: Vec<Site> = sites.take(MOST_CALLERS + 1).collect();
            steps > 0
                && (1..=MOST_CALLERS).contains(&sites.len())
                && sites.iter().all(|it| it.is_kept_from(target, steps - 1))
        };
        if self.conditions().any(|it| it.turns_away(target))
            || self
                .lineage_in_scope()
                .any(|it| it.home_of_list().is_some_and(|it| !it.contains(target)))
        {
            return true;
        }
        match (self.function(), self.embedder()) {
            (Some(function), _) => {
                function.function_name().is_some_and(is_other)
                    || function.is_kept_from(target, steps)
                    || all_are_kept(&mut function.callers().filter(|it| !function.contains(*it)))
            }
            (None, Some(embedder)) => embedder.is_kept_from(target, steps),
            (None, None) if self.unit.whereabouts.on(target).next().is_some() => false,
            (None, None) => {
                System::named(&self.telling_names()).is_some_and(|it| !target.is_of(it))
                    || self.unit.image.is_some_and(|it| !target.is_of(it))
                    || all_are_kept(&mut self.project.sourcing_sites(self.unit))
            }
        }
    }

    /// The parts of its path that may say which system it is for. A longer name, or one that only
    /// speaks of BSD, more likely says what the script is about.
    fn telling_names(self) -> String {
        let path = self.path_in_project();
        let is_inside = path.components().all(|it| matches!(it, Component::Normal(_)));
        let parts = path.iter().rev().take(if is_inside { usize::MAX } else { 1 });
        let names = parts.filter_map(|it| Path::new(it).file_stem()?.to_str());
        let is_telling = |name: &&str| {
            words_of(name).count() <= LONGEST_NAME
                && (*name == "bsd" || words_of(name).all(|it| it != "bsd"))
        };
        names.filter(is_telling).join("/")
    }

    pub(super) fn path_in_project(self) -> &'p Path {
        let source = &self.unit.source;
        let inside =
            source.work_tree.as_ref().and_then(|it| source.real_path.strip_prefix(it).ok());
        inside.unwrap_or(&source.path)
    }

    /// The targets of a system's own program that its list runs on every path.
    fn home_of_list(self) -> Option<Targets> {
        if !matches!(self.slot(), Slot::Top | Slot::Body(_)) {
            return None;
        }
        let memo = || self.unit.memo.homes.lock().expect("no holder panics");
        let key = (self.parent().map(|it| it.node), self.slot());
        if let Some(&known) = memo().get(&key) {
            return known;
        }
        let list = self.earlier_siblings().chain([self]).chain(self.later_siblings());
        let homes = list.filter_map(|it| it.needed_home(MOST_STEPS));
        let home = budget::shared(|| homes.reduce(|all, more| all | more));
        memo().insert(key, home);
        home
    }

    /// Those of a program that this statement runs whatever happens, with no fallback.
    fn needed_home(self, steps: usize) -> Option<Targets> {
        if !self.unit.names_home_program() {
            return None;
        }
        self.needed_by(&|site| match site.callee() {
            Some(function) => {
                let body = function.children().next()?;
                body.children().find_map(|it| it.needed_home(steps.checked_sub(1)?))
            }
            None => home_of_words(site.launched()),
        })
        .filter(|home| {
            // An early exit on the other systems leaves what comes before it to them.
            let is_own = |it: Target| home.contains(it) || !self.reach_on(it).is_empty();
            self.unit.targets().iter().all(is_own)
                && !self.conditions().any(|it| it.speaks_of_system())
        })
    }
}

/// The targets that have the program which these words start.
pub(super) fn home_of_words(words: &[Word]) -> Option<Targets> {
    match words {
        [dot, file, ..] if matches!(dot.plain(), Some("." | "source")) => {
            let path = file.plain()?;
            Some(Targets::ALL.filter(|it| it.has_file(path) != Some(false)))
                .filter(|it| *it != Targets::ALL)
        }
        _ => targets::home_of_program(&program_name(words.first()?)?),
    }
}

impl Condition<'_> {
    /// The targets that its label lets through, if that speaks of a system or of its utilities.
    fn named_targets(self) -> Option<Targets> {
        let looked_up = || {
            let is_lookup = matches!(self.site.name(), "command" | "type" | "which" | "hash");
            let name = self.site.words().last()?.plain().filter(|_| is_lookup)?;
            targets::home_of_program(name)
                .filter(|_| self.outcome == Outcome::Success && name != "brew")
        };
        looked_up().or_else(|| {
            let (label, is_found) = self.label()?;
            let of_word = |word: String| match word.as_str() {
                "gnu" => Some(Targets::LINUX),
                "musl" => Some(Targets::ALPINE),
                // macOS has the utilities of a BSD, and the name of none.
                "freebsd" | "netbsd" | "openbsd" | "dragonfly" => Some(Targets::NONE),
                word => {
                    System::named(word).map(|system| Targets::ALL.filter(|it| it.is_of(system)))
                }
            };
            let whole =
                || System::named(&label).map(|system| Targets::ALL.filter(|it| it.is_of(system)));
            let named = words_of(&label)
                .filter_map(of_word)
                .reduce(|all, more| all | more)
                .or_else(whole)?;
            // Not being Ubuntu leaves Debian.
            let is_partial = named == Targets::LINUX && !words_of(&label).any(|it| it == "gnu");
            Some(if is_found {
                named
            } else if is_partial {
                Targets::ALL
            } else {
                Targets::ALL - named
            })
        })
    }

    fn speaks_of_system(self) -> bool {
        self.named_targets().is_some()
    }

    fn turns_away(self, target: Target) -> bool {
        self.named_targets().is_some_and(|it| !it.contains(target))
            && !self.site.is_decided_on(target)
    }
}
