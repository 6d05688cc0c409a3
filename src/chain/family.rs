//! The units that can share a process, and so functions, variables and options, with one unit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::{self, Key, Mention};
use super::{Edge, Project, Unit, UnitId, allowance};

pub(super) struct Family {
    /// The unit itself, then what it sources, then its callers and what they source.
    members: Vec<UnitId>,
    ranks: FxHashMap<UnitId, usize>,
    /// How many members the unit and what it sources make up.
    own: usize,
}

impl Project {
    /// Itself, then what it sources, then its callers and what they source.
    pub fn family<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = &'p Unit> {
        self.family_of(unit).members.iter().map(|&id| self.unit(id))
    }

    pub(super) fn has_relatives(&self, unit: &Unit) -> bool {
        let mut edges = self.edges_from(unit).chain(self.edges_to(unit));
        edges.any(|it| it.shares_process() && it.unit().is_some_and(|target| target != it.from))
    }

    /// Whether `unit` sources `other`, directly or through other files.
    pub(super) fn brings_in(&self, unit: &Unit, other: &Unit) -> bool {
        let family = self.family_of(unit);
        family.ranks.get(&other.id).is_some_and(|&rank| rank < family.own)
    }

    /// The unit itself, then in the family's order at least those members that mention the name.
    pub(super) fn members_that<'p>(
        &'p self,
        unit: &'p Unit,
        mention: Mention,
        name: &str,
    ) -> impl Iterator<Item = &'p Unit> + use<'p> {
        let others = self.relatives_with(unit, mention.of(name));
        std::iter::once(unit).chain(others.into_iter().map(|id| self.unit(id)))
    }

    pub(super) fn relatives_with(&self, unit: &Unit, key: Key) -> Vec<UnitId> {
        if unit.incoming.is_empty() && unit.outgoing.is_empty() {
            mentions::note_asked(key);
            return Vec::new();
        }
        let mentions = self.mentions.with(key);
        if mentions.iter().all(|it| it.1 == unit.id) {
            return Vec::new();
        }
        let family = self.family_of(unit);
        let relatives = &family.members[1..];
        allowance::steps(relatives.len().min(mentions.len()));
        if relatives.len() <= mentions.len() {
            let has_it = |id: &UnitId| mentions.binary_search(&(key, *id)).is_ok();
            return relatives.iter().copied().filter(has_it).collect();
        }
        let is_relative = |id: &UnitId| *id != unit.id && family.ranks.contains_key(id);
        let mut found: Vec<UnitId> = mentions.iter().map(|it| it.1).filter(is_relative).collect();
        found.sort_unstable_by_key(|id| family.ranks[id]);
        found
    }

    fn family_of<'p>(&self, unit: &'p Unit) -> &'p Family {
        unit.shelf.family().get_or_init(|| {
            let mut family = Family { members: Vec::new(), ranks: FxHashMap::default(), own: 0 };
            self.add_with_sourced(&mut family, unit.id);
            family.own = family.members.len();
            let mut callers = std::collections::VecDeque::from([unit.id]);
            let mut seen = FxHashSet::from_iter([unit.id]);
            while let Some(caller) = callers.pop_front() {
                self.add_with_sourced(&mut family, caller);
                let above = self.sourcing_sites(self.unit(caller)).map(|site| site.unit.id);
                callers.extend(above.filter(|&id| seen.insert(id)));
            }
            Box::new(family)
        })
    }

    fn add_with_sourced(&self, family: &mut Family, id: UnitId) {
        let mut next = family.members.len();
        family.add(id);
        while let Some(&member) = family.members.get(next) {
            next += 1;
            let sourced = self.edges_from(self.unit(member)).filter(|edge| edge.shares_process());
            sourced.filter_map(Edge::unit).for_each(|id| family.add(id));
        }
    }
}

impl Family {
    fn add(&mut self, id: UnitId) {
        allowance::step();
        self.ranks.entry(id).or_insert_with(|| {
            self.members.push(id);
            self.members.len() - 1
        });
    }
}
