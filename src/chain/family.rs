//! The units that can share a process, and so functions, variables and options, with one unit.

use std::sync::OnceLock;

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, Project, Unit, UnitId, allowance};

/// Up to this size, asking each member is cheaper than indexing the whole project.
const SMALL_FAMILY: usize = 24;

pub(super) struct Family {
    /// The unit itself, then what it sources, then its callers and what they source.
    members: Vec<UnitId>,
    ranks: FxHashMap<UnitId, usize>,
    /// How many members the unit and what it sources make up.
    own: usize,
}

/// What a unit can do with a name.
#[derive(Clone, Copy)]
pub(super) enum Mention {
    Defines,
    Calls,
    Writes,
    SetsOption,
}

/// For each kind of mention, the units that have each name.
#[derive(Default)]
pub(super) struct Mentions([OnceLock<FxHashMap<CompactString, Vec<UnitId>>>; 4]);

impl Project {
    /// Itself, then what it sources, then its callers and what they source.
    pub fn family<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = &'p Unit> {
        self.family_of(unit).members.iter().map(|&id| self.unit(id))
    }

    /// Whether `unit` sources `other`, directly or through other files.
    pub(super) fn brings_in(&self, unit: &Unit, other: &Unit) -> bool {
        let family = self.family_of(unit);
        family.ranks.get(&other.id).is_some_and(|&rank| rank < family.own)
    }

    /// In the family's order, at least those members that mention the name.
    pub(super) fn members_that<'p>(
        &'p self,
        unit: &'p Unit,
        mention: Mention,
        name: &str,
    ) -> impl Iterator<Item = &'p Unit> + use<'p> {
        let family = self.family_of(unit);
        let mut ranks = Vec::new();
        if family.members.len() > SMALL_FAMILY {
            let index = self.mentions.0[mention as usize]
                .get_or_init(|| allowance::shared(|| self.index_mentions(mention)));
            ranks.extend(
                index.get(name).into_iter().flatten().filter_map(|id| family.ranks.get(id)),
            );
            ranks.iter().for_each(|_| allowance::step());
            ranks.sort_unstable();
        }
        let all = if family.members.len() > SMALL_FAMILY { 0 } else { family.members.len() };
        (0..all).chain(ranks).map(|rank| self.unit(family.members[rank]))
    }

    pub(super) fn forget_families(&mut self) {
        self.units.iter_mut().for_each(|unit| unit.family = OnceLock::new());
        self.mentions = Mentions::default();
    }

    fn index_mentions(&self, mention: Mention) -> FxHashMap<CompactString, Vec<UnitId>> {
        let mut index: FxHashMap<CompactString, Vec<UnitId>> = FxHashMap::default();
        for unit in &self.units {
            let mut add = |name: &str| {
                let units = index.entry(name.into()).or_default();
                if units.last() != Some(&unit.id) {
                    units.push(unit.id);
                }
            };
            match mention {
                Mention::Defines => unit.index.definitions.keys().for_each(|name| add(name)),
                Mention::Calls => unit.index.calls.keys().for_each(|name| add(name)),
                Mention::Writes => self.written_names(unit).for_each(add),
                Mention::SetsOption => {
                    self.option_changes(unit).iter().for_each(|it| add(&it.name))
                }
            }
        }
        index
    }

    fn family_of<'p>(&self, unit: &'p Unit) -> &'p Family {
        unit.family.get_or_init(|| {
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
            family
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
