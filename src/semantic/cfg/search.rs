//! The latest events, such as the writes of one variable, on each path to a command.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::{Arrow, Graph, Scope, VertexId, When};
use crate::semantic::NodeId;
use crate::semantic::guards::Viewpoint;

/// A search that would look at more places than this is cut short.
const MOST_VERTICES: usize = 400;

#[derive(Clone, Copy)]
pub enum Start {
    Before(NodeId),
    /// Where the last command of the scope ends.
    FallingOff,
    /// That, and every `return`.
    Returning,
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// Whether some path from the scope's start has no event that settles the search.
    pub is_open: bool,
    pub is_cut_short: bool,
}

impl Scope<'_> {
    /// Goes back along every path, nearest events first, until `visit` says that they settle it.
    ///
    /// `events` are sorted by `node_of`. `visit` gets those of one command, and whether the path
    /// left that command by a fork, before it had its effect. With a `viewpoint`, only the paths
    /// that its shell takes are followed.
    pub fn search_back<T>(
        self,
        start: Start,
        viewpoint: Option<Viewpoint>,
        (events, node_of): (&[T], impl Fn(&T) -> NodeId),
        mut visit: impl FnMut(&[T], bool) -> bool,
    ) -> Outcome {
        let graph = self.graph;
        let position = |node: NodeId| events.partition_point(|it| node_of(it) < node);
        let past_quiet_code = |id: VertexId| {
            let (before, after) = events.split_at(position(graph.vertex(id).node));
            graph.past_quiet_code(id, before.last().map(&node_of), after.first().map(&node_of))
        };
        let first = match start {
            Start::Before(node) => past_quiet_code(graph.vertex_of(node)),
            Start::FallingOff | Start::Returning => graph.end(),
        };
        let (mut open, mut seen) = (BTreeSet::from([first]), BTreeSet::from([first]));
        let mut outcome = Outcome::default();
        while let Some(id) = open.pop_last() {
            if seen.len() > MOST_VERTICES {
                return Outcome { is_open: true, is_cut_short: true };
            }
            outcome.is_open |= id == 0;
            let mut arrows: SmallVec<[&Arrow; 4]> =
                graph.arrows_to(id).take(MOST_VERTICES).collect();
            outcome.is_cut_short |= arrows.len() == MOST_VERTICES;
            // Where no arrow passes, the question is about code that never runs, so any will do.
            let mut prefer = |is_wanted: &dyn Fn(&Arrow) -> bool| {
                if arrows.len() > 1 && arrows.iter().any(|it| is_wanted(it)) {
                    arrows.retain(|it| is_wanted(it));
                }
            };
            if let Some(viewpoint) = viewpoint {
                prefer(&|arrow| self.taking(arrow, viewpoint.level).contains(viewpoint.shell));
            }
            if let Start::FallingOff = start {
                prefer(&|arrow| arrow.when != When::Leaves);
            }
            for arrow in arrows.into_iter().rev() {
                let node = graph.vertex(arrow.from).node;
                let own = &events[position(node)..position(NodeId(node.0 + 1))];
                if own.is_empty()
                    || arrow.when == When::Pass
                    || !visit(own, arrow.when == When::Fork)
                {
                    open.extend(Some(past_quiet_code(arrow.from)).filter(|&it| seen.insert(it)));
                }
            }
        }
        outcome
    }
}

impl Graph {
    /// The earliest dominator from which no path to the vertex meets an event, given the nearest
    /// event on each side of it.
    fn past_quiet_code(
        &self,
        id: VertexId,
        before: Option<NodeId>,
        after: Option<NodeId>,
    ) -> VertexId {
        let mut floor = before.map_or(0, |node| self.vertex_of(NodeId(node.0 + 1)));
        if let Some(after) = after {
            // A later event comes round again, through the head of a loop that holds both.
            let around = |&id: &VertexId| self.vertex(id).loop_head;
            let mut heads = std::iter::successors(Some(id), around);
            let head = heads.find(|&it| self.vertex(it).loop_end.is_some_and(|end| after < end));
            floor = floor.max(head.unwrap_or(0));
        }
        self.dominator_from(floor, id)
    }
}
