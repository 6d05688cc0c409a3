//! What `chain` tells the model: who sources or runs whom.
//!
//! A path is a value, and a value may come from a sourced file. So `chain` asks the model for
//! paths, hands over the edges that they give, and asks again until nothing changes.

use std::path::PathBuf;

use super::family::{Family, Mentions};
use super::{NodeId, Project, Site, Unit, UnitId};
use crate::targets::Shells;

#[derive(Default)]
pub struct Links {
    /// By the unit that they leave, and then by command.
    pub edges: Vec<Edge>,
    of_units: Vec<UnitLinks>,
    pub(super) mentions: Mentions,
}

#[derive(Default)]
struct UnitLinks {
    outgoing: std::ops::Range<usize>,
    incoming: Vec<usize>,
    family: Family,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub from: UnitId,
    pub node: NodeId,
    pub kind: EdgeKind,
    pub target: Destination,
    /// The shells in which the path can be this target's.
    pub shells: Shells,
    /// Whether the path only may be this target's.
    pub is_guessed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// `source`, `.`, `eval` or `trap`: the target runs in the caller's shell.
    Source,
    /// The target runs under its own shebang.
    Execute,
    /// `bash FILE`, `zsh -c` or a tmux pane: the target runs under these shells.
    Under(Shells),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Unit(UnitId),
    /// A file in another language, or one that this run has no need to read.
    File(PathBuf),
    /// With the reason.
    Unresolved(String),
}

/// Why a unit runs under a shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Shebang,
    /// It is a snippet, and its host runs it with that shell.
    Host,
    WhatIf,
    Configuration,
    /// Nothing else decides, so it runs under what it is written for.
    Claim,
    /// It is for users to source, and this is the login shell of one of its targets.
    Login,
    /// This command of its own tests for the shell.
    OwnTest(NodeId),
    /// The edge with this index, from a command that runs under that shell.
    Edge(usize),
}

impl Edge {
    /// One that is known, and that holds in every shell.
    pub fn new(from: UnitId, node: NodeId, kind: EdgeKind, target: Destination) -> Edge {
        Edge { from, node, kind, target, shells: Shells::ALL, is_guessed: false }
    }

    pub fn shares_process(&self) -> bool {
        self.kind == EdgeKind::Source
    }

    pub fn unit(&self) -> Option<UnitId> {
        if let Destination::Unit(id) = self.target { Some(id) } else { None }
    }

    pub fn site<'p>(&self, project: &'p Project) -> Site<'p> {
        project.site(self.from, self.node)
    }
}

impl Links {
    pub(super) fn add_unit(&mut self) {
        self.of_units.push(UnitLinks::default());
    }

    /// Positions in [`Self::edges`].
    pub fn outgoing(&self, unit: UnitId) -> std::ops::Range<usize> {
        self.of_units[unit.0 as usize].outgoing.clone()
    }

    pub(super) fn family(&self, unit: UnitId) -> &Family {
        &self.of_units[unit.0 as usize].family
    }
}

impl Project {
    /// Replaces all edges, and forgets what was worked out from the old ones.
    pub fn set_edges(&mut self, edges: Vec<Edge>) {
        let Project { units, links, .. } = self;
        links.of_units.fill_with(UnitLinks::default);
        for (position, edge) in edges.iter().enumerate() {
            let outgoing = &mut links.of_units[edge.from.0 as usize].outgoing;
            *outgoing = position - outgoing.len()..position + 1;
            if let Some(target) = edge.unit() {
                links.of_units[target.0 as usize].incoming.push(position);
            }
        }
        // By path, so that nothing depends on which files the user named.
        let caller =
            |&edge: &usize| units[edges[edge].from.0 as usize].source.real_path.as_os_str();
        links.of_units.iter_mut().for_each(|it| it.incoming.sort_by_key(caller));
        links.edges = edges;
        self.forget_answers();
        self.note_mentions();
    }

    /// Those that depend on the links or on the targets.
    pub fn forget_answers(&mut self) {
        self.units.iter_mut().for_each(|unit| unit.memo = Default::default());
    }

    pub fn edges_from(&self, unit: &Unit) -> std::slice::Iter<'_, Edge> {
        self.links.edges[self.links.outgoing(unit.id)].iter()
    }

    pub fn edges_to<'p>(&'p self, unit: &Unit) -> impl Iterator<Item = &'p Edge> + use<'p> {
        let incoming = &self.links.of_units[unit.id.0 as usize].incoming;
        incoming.iter().map(|&edge| &self.links.edges[edge])
    }

    /// The commands that source this unit, or that `eval` or `trap` it.
    pub fn sourcing_sites<'p>(&'p self, unit: &Unit) -> impl Iterator<Item = Site<'p>> + use<'p> {
        self.edges_to(unit).filter(|edge| edge.shares_process()).map(|edge| edge.site(self))
    }
}

impl<'p> Site<'p> {
    /// What this command sources, runs or hands to a shell.
    pub fn edges(self) -> impl Iterator<Item = &'p Edge> {
        let edges = self.project.edges_from(self.unit).as_slice();
        let own = &edges[edges.partition_point(|edge| edge.node < self.node)..];
        own.iter().take_while(move |edge| edge.node == self.node)
    }
}
