//! One model of what scripts mean: control flow, variables, options and values.
//!
//! A [`Site`] answers questions on demand, so code that raises no suspicion costs almost nothing.
//! What the model needs of `chain` comes in through [`Links`], and through nothing else.

pub mod budget;
mod callbacks;
pub mod calls;
mod cfg;
pub mod commands;
mod conditions;
mod evaluate;
mod family;
mod feature_tests;
mod guards;
mod hosts;
mod in_force;
mod index;
mod libraries;
mod links;
mod options;
mod order;
mod site;
mod status;
mod systems;
mod targets;
#[cfg(test)]
mod tests;
pub mod trace;
mod unit;
mod utility_guards;
mod variables;
mod version_tests;
mod visits;

use std::path::PathBuf;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use rustc_hash::FxHashMap;

pub use self::conditions::{Condition, Outcome};
pub use self::evaluate::{
    Arriving, Consequences, Origin, Piece, PieceKind, Supposition, Value, edited, pattern_matches,
};
pub use self::index::{NodeId, Slot};
pub use self::links::{Destination, Edge, EdgeKind, Links, Reason};
pub use self::order::Branches;
pub use self::site::Site;
pub use self::status::PIPE_STATUSES;
pub use self::unit::{EmbeddedAs, Embedding, Unit, UnitId};
pub use self::variables::{Assignment, Shape, Write, Written, variables_in, writes_of};
pub use self::visits::{Packages, Visit, Whereabouts};
use crate::base::source::Source;
use crate::targets::{Dialect, System};

#[derive(Default)]
pub struct Project {
    pub units: Vec<Unit>,
    pub links: Links,
    /// Files that are sourced and could not be read.
    pub problems: Vec<String>,
    /// The kind of machine that each project is for, by its root, where its scripts show one.
    pub systems: FxHashMap<PathBuf, System>,
}

impl Project {
    /// A project of one snippet, linked to nothing.
    pub fn of_text(text: &str, written_for: Dialect) -> Project {
        let source = Source::new(Default::default(), Default::default(), text.into());
        let mut project = Project::default();
        project.add(Unit::new(source.into(), Some(written_for)));
        project
    }

    pub fn add(&mut self, unit: Unit) -> UnitId {
        let id = UnitId(self.units.len() as u32);
        self.units.push(Unit { id, ..unit });
        self.links.add_unit();
        id
    }

    pub fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.0 as usize]
    }

    /// The file that holds a unit.
    pub fn file_of(&self, id: UnitId) -> &Unit {
        let unit = self.unit(id);
        unit.embedding.as_ref().map_or(unit, |embedding| self.file_of(embedding.site.0))
    }

    /// The files that findings are reported for, and the text embedded in them.
    pub fn reported(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.is_reported)
    }

    pub fn sites<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = Site<'p>> {
        (0..unit.index().len()).map(move |node| Site { project: self, unit, node: NodeId(node) })
    }

    pub fn top_level<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = Site<'p>> {
        Site::run(self, unit, 0, unit.index().len())
    }

    pub fn site(&self, unit: UnitId, node: NodeId) -> Site<'_> {
        Site { project: self, unit: self.unit(unit), node }
    }
}

/// Finds any of some words. The default kind of match would rule out the fast search.
pub fn searcher(words: &[impl AsRef<[u8]>]) -> Result<AhoCorasick, BuildError> {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words)
}
