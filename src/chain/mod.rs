//! Who sources or runs whom, and what holds at each command: shells, options and values.
//!
//! `graph` builds the [`Project`]. `flow` answers questions about a [`Site`] on demand, so
//! that code which raises no suspicion costs almost nothing.

pub mod allowance;
mod code;
mod family;
mod flow;
mod graph;
mod index;
pub mod launch;
mod mentions;
mod site;
pub mod tmux;
mod translation;
mod unit;

use std::sync::atomic::AtomicUsize;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};

pub use self::flow::*;
pub use self::graph::{Edge, EdgeKind, Target, path_word};
pub use self::index::{NodeId, Slot};
pub use self::site::Site;
pub use self::translation::{Stretch, Translation};
pub use self::unit::{Embedding, Host, Unit, UnitId};
use crate::shell::Shell;
use crate::source::Source;

#[derive(Default)]
pub struct Project {
    pub units: Vec<Unit>,
    pub edges: Vec<Edge>,
    /// Files that are sourced and could not be read.
    pub problems: Vec<String>,
    mentions: mentions::Mentions,
    /// In bytes of text.
    parsed_since_sweep: AtomicUsize,
}

impl Project {
    /// A project of one snippet, linked to nothing.
    pub fn of_text(text: &str, written_for: Shell) -> Project {
        let source = Source::new(Default::default(), Default::default(), text.into());

        Project { units: vec![Unit::new(source.into(), Some(written_for))], ..Project::default() }
    }

    pub fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.0 as usize]
    }

    /// The files that findings are reported for, and the text embedded in them.
    pub fn reported(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.is_reported)
    }

    pub fn sites<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = Site<'p>> {
        (0..self.command_count(unit)).map(move |node| self.site(unit.id, NodeId(node)))
    }

    pub fn top_level<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = Site<'p>> {
        Site::run(self, unit, 0, self.command_count(unit))
    }

    fn command_count(&self, unit: &Unit) -> u32 {
        self.code(unit).index().nodes.len() as u32
    }

    pub fn site(&self, unit: UnitId, node: NodeId) -> Site<'_> {
        Site { project: self, unit: self.unit(unit), node }
    }

    pub fn edges_from<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = &'p Edge> {
        unit.outgoing.iter().map(|&edge| &self.edges[edge])
    }

    pub fn edges_to<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = &'p Edge> {
        unit.incoming.iter().map(|&edge| &self.edges[edge])
    }

    /// The commands that source this unit, or that `eval` or `trap` it.
    pub fn sourcing_sites<'p>(&'p self, unit: &'p Unit) -> impl Iterator<Item = Site<'p>> {
        self.edges_to(unit).filter(|edge| edge.shares_process()).map(|edge| edge.site(self))
    }
}

/// Finds any of some words. The default kind of match would rule out the fast search.
fn searcher(words: &[impl AsRef<[u8]>]) -> Result<AhoCorasick, BuildError> {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words)
}
