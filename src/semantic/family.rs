//! The units that can share a process, and so functions, variables and options, with one unit.
//!
//! A family is never listed whole, since each of a script's thousand libraries would then hold a
//! copy. It is the unit's callers, and what each of those loads.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Edge, Outcome, Project, Unit, UnitId, budget};

/// A search through more units than this is remembered.
const LARGEST_QUICK_SEARCH: usize = 16;
/// What is remembered for each unit must not grow with its family.
const LONGEST_KEPT: usize = 64;

/// What a unit can do with a name.
#[derive(Clone, Copy, Hash)]
pub(super) enum Mention {
    Defines,
    Calls,
    Writes,
    SetsOption,
    /// In a function, so that a call of that sets it too.
    SetsOptionOnCall,
}

/// The hash of a mention. Two may be alike, which only costs a look at a unit in vain.
type Key = u32;

impl Mention {
    fn of(self, name: &str) -> Key {
        FxBuildHasher.hash_one((self, name)) as Key
    }
}

/// Who mentions each name, of the units that share a process with another.
#[derive(Default)]
pub(super) struct Mentions {
    /// Each list is sorted.
    units: FxHashMap<Key, SmallVec<[UnitId; 4]>>,
    noted: FxHashSet<UnitId>,
}

#[derive(Default)]
pub(super) struct Family {
    /// The unit, then those that source it, nearest first.
    callers: OnceLock<Ranked>,
    /// The unit, then all that it sources, nearest first.
    loaded: OnceLock<Ranked>,
    /// Those of `loaded` that mention a name.
    loaded_among: Searches,
    /// Those of the whole family that do.
    members: Searches,
}

type Searches = Mutex<FxHashMap<Key, Arc<[UnitId]>>>;

fn remembered(searches: &Searches, key: Key, search: impl Fn() -> Arc<[UnitId]>) -> Arc<[UnitId]> {
    let mut searches = searches.lock().expect("no holder panics");
    searches.entry(key).or_insert_with(|| budget::shared(search)).clone()
}

fn each_of(units: Option<Arc<[UnitId]>>) -> impl Iterator<Item = UnitId> {
    (0..).map_while(move |at| units.as_ref()?.get(at).copied())
}

#[derive(Default)]
struct Ranked {
    units: Vec<UnitId>,
    ranks: FxHashMap<UnitId, usize>,
}

impl Ranked {
    fn breadth_first<I: Iterator<Item = UnitId>>(
        start: UnitId,
        next: impl Fn(UnitId) -> I,
    ) -> Ranked {
        let mut all = Ranked { units: vec![start], ranks: [(start, 0)].into_iter().collect() };
        let mut done = 0;
        while let Some(&unit) = all.units.get(done) {
            done += 1;
            for other in next(unit) {
                all.ranks.entry(other).or_insert_with(|| {
                    all.units.push(other);
                    all.units.len() - 1
                });
            }
        }
        all
    }
}

impl Project {
    /// Itself, then what it sources, then its callers and what they source.
    pub fn family<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = &'p Unit> {
        let loaded = self.callers(unit.id).units.iter().flat_map(|&it| &self.loaded(it).units);
        self.each_once(unit, loaded.copied())
    }

    pub fn has_relatives(&self, unit: &Unit) -> bool {
        let mut edges = self.edges_from(unit).chain(self.edges_to(unit));
        edges.any(|it| it.shares_process() && it.unit().is_some_and(|target| target != it.from))
    }

    /// Whether `unit` sources `other`, directly or through other files.
    pub(super) fn loads(&self, unit: &Unit, other: &Unit) -> bool {
        self.loaded(unit.id).ranks.contains_key(&other.id)
    }

    /// Whether a member of `unit`'s family is sure to share a run with it: one loads the other, or
    /// some command sources it by name, and not as one arm of a `case`.
    pub(super) fn is_loaded_with(&self, other: &Unit, unit: &Unit) -> bool {
        let is_sure = |edge: &Edge| {
            let site = edge.site(self);
            edge.shares_process()
                && !edge.is_guessed
                && site.edges().nth(1).is_none()
                && !site.conditions().any(|it| matches!(it.outcome, Outcome::Arm(_)))
        };
        self.loads(unit, other) || self.loads(other, unit) || self.edges_to(other).any(is_sure)
    }

    /// The unit itself, then in the family's order at least those members that mention the name.
    pub(super) fn members_that<'p>(
        &'p self,
        unit: &'p Unit,
        mention: Mention,
        name: &str,
    ) -> impl Iterator<Item = &'p Unit> + use<'p> {
        let key = mention.of(name);
        // Most searches end in the unit itself, so the others are looked up only when needed.
        let others = std::iter::once(()).flat_map(move |()| {
            let mentioning = self.links.mentions.units.get(&key).map_or(&[][..], |it| it);
            let is_shared = mentioning.iter().any(|&it| it != unit.id);
            let callers = if is_shared { &self.callers(unit.id).units[..] } else { &[] };
            let search = move |callers: &'p [UnitId]| {
                callers.iter().flat_map(move |&caller| self.loaded_among(caller, key, mentioning))
            };
            // A library that many scripts source would ask each of them, each time.
            let is_kept = callers.len() > LARGEST_QUICK_SEARCH && mentioning.len() <= LONGEST_KEPT;
            let kept = is_kept.then(|| {
                let members = &self.links.family(unit.id).members;
                remembered(members, key, || search(callers).unique().collect())
            });
            each_of(kept).chain(search(if is_kept { &[] } else { callers }))
        });
        self.each_once(unit, others)
    }

    fn each_once<'p, I: Iterator<Item = UnitId>>(
        &'p self,
        first: &'p Unit,
        others: I,
    ) -> impl Iterator<Item = &'p Unit> + use<'p, I> {
        let mut seen = FxHashSet::default();
        let others = others.filter(move |&id| {
            budget::step();
            id != first.id && seen.insert(id)
        });
        std::iter::once(first).chain(others.map(|id| self.unit(id)))
    }

    /// Those of `mentioning` that a unit loads, nearest first.
    fn loaded_among(
        &self,
        unit: UnitId,
        key: Key,
        mentioning: &[UnitId],
    ) -> impl Iterator<Item = UnitId> + use<> {
        budget::step();
        let Ranked { units, ranks } = self.loaded(unit);
        let search = || -> SmallVec<[UnitId; 4]> {
            if units.len() <= mentioning.len() {
                return units
                    .iter()
                    .copied()
                    .filter(|it| mentioning.binary_search(it).is_ok())
                    .collect();
            }
            let mut found: SmallVec<_> =
                mentioning.iter().copied().filter(|it| ranks.contains_key(it)).collect();
            found.sort_unstable_by_key(|it| ranks[it]);
            found
        };
        let is_quick = units.len().min(mentioning.len()) <= LARGEST_QUICK_SEARCH;
        let searches = &self.links.family(unit).loaded_among;
        let kept = (!is_quick).then(|| remembered(searches, key, || search()[..].into()));
        is_quick.then(search).into_iter().flatten().chain(each_of(kept))
    }

    fn callers(&self, unit: UnitId) -> &Ranked {
        let sourcing = |id| self.sourcing_sites(self.unit(id)).map(|site| site.unit.id);
        self.links.family(unit).callers.get_or_init(|| Ranked::breadth_first(unit, sourcing))
    }

    fn loaded(&self, unit: UnitId) -> &Ranked {
        let sourced = |id| {
            self.edges_from(self.unit(id)).filter(|it| it.shares_process()).filter_map(Edge::unit)
        };
        self.links.family(unit).loaded.get_or_init(|| Ranked::breadth_first(unit, sourced))
    }

    /// Takes in the units that have come to share a process since the last time.
    pub(super) fn note_mentions(&mut self) {
        let is_new =
            |it: &&Unit| !self.links.mentions.noted.contains(&it.id) && self.has_relatives(it);
        let new: Vec<&Unit> = self.units.iter().filter(is_new).collect();
        let keys: Vec<_> = new.into_par_iter().map(|it| (it.id, self.mentions_in(it))).collect();
        for (unit, keys) in keys {
            self.links.mentions.noted.insert(unit);
            for key in keys {
                let units = self.links.mentions.units.entry(key).or_default();
                if let Err(position) = units.binary_search(&unit) {
                    units.insert(position, unit);
                }
            }
        }
    }

    fn mentions_in(&self, unit: &Unit) -> Vec<Key> {
        let defined = unit.index().definitions.keys().map(|name| Mention::Defines.of(name));
        let called = unit.index().calls.keys().map(|name| Mention::Calls.of(name));
        let written = unit.variables().names().map(|name| Mention::Writes.of(name));
        let options = self.option_changes(unit).iter().map(|it| Mention::SetsOption.of(&it.name));
        let in_functions = self.option_changes(unit).iter().filter(|it| it.function.is_some());
        let on_call = in_functions.map(|it| Mention::SetsOptionOnCall.of(&it.name));
        defined.chain(called).chain(written).chain(options).chain(on_call).collect()
    }
}
