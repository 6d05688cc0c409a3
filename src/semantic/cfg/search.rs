//! The latest events, such as the writes of one variable, on each path to a command.

use smallvec::{SmallVec, smallvec};

use super::{Arrow, Graph, Scope, VertexId, When};
use crate::semantic::NodeId;
use crate::semantic::guards::Viewpoint;

/// A search that would follow more arrows than this is cut short.
const MOST_ARROWS: usize = 400;

#[derive(Clone, Copy)]
pub enum Start {
    Before(VertexId),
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
        // The events of a vertex, and the earliest vertex that has the same events before it.
        let look_at = |id: VertexId| {
            let node = graph.vertex(id).node;
            let (before, rest) = events.split_at(events.partition_point(|it| node_of(it) < node));
            let own = &rest[..rest.partition_point(|it| node_of(it) == node)];
            (own, [before.last(), rest.first()].map(|it| it.map(&node_of)))
        };
        let first = match start {
            Start::Before(id) => graph.past_quiet_code(id, look_at(id).1),
            Start::FallingOff | Start::Returning => graph.end(),
        };
        // Going from the last vertex to the first visits each once, but for the turns of loops.
        let mut open: SmallVec<[VertexId; 8]> = smallvec![first];
        let mut turned: SmallVec<[VertexId; 4]> = SmallVec::new();
        let (mut outcome, mut room) = (Outcome::default(), MOST_ARROWS);
        while let Some(id) = open.pop() {
            outcome.is_open |= id == 0;
            let is_new = |it: &&Arrow| it.from < id || !turned.contains(&id);
            let mut arrows: SmallVec<[&Arrow; 4]> =
                graph.arrows_to(id).filter(is_new).take(room).collect();
            room -= arrows.len();
            if room == 0 {
                return Outcome { is_open: true, is_cut_short: true };
            }
            turned.extend(arrows.iter().any(|it| it.from >= id).then_some(id));
            // Where no arrow passes, the question is about code that never runs, so any will do.
            let mut prefer = |is_wanted: &dyn Fn(&Arrow) -> bool| {
                if arrows.len() > 1 && arrows.iter().any(|it| is_wanted(it)) {
                    arrows.retain(|it| is_wanted(it));
                }
            };
            if let Some(viewpoint) = viewpoint {
                prefer(&|arrow| self.taking(arrow, viewpoint.level).contains(viewpoint.shell));
            }
            if let (Start::FallingOff, true) = (start, id == graph.end()) {
                prefer(&|arrow| arrow.when != When::Leaves);
            }
            for arrow in arrows.into_iter().rev() {
                let (own, nearest) = look_at(arrow.from);
                if own.is_empty()
                    || arrow.when == When::Pass
                    || !visit(own, arrow.when == When::Fork)
                {
                    let next = graph.past_quiet_code(arrow.from, nearest);
                    if let Err(position) = open.binary_search(&next) {
                        open.insert(position, next);
                    }
                }
            }
        }
        outcome
    }
}

impl Graph {
    /// The earliest dominator from which no path to the vertex meets an event, given the nearest
    /// event on each side of it.
    fn past_quiet_code(&self, id: VertexId, [before, after]: [Option<NodeId>; 2]) -> VertexId {
        let mut first_turn = 0;
        if let Some(after) = after {
            // A later event comes round again, through the head of a loop that holds both.
            let around = |&id: &VertexId| self.vertex(id).loop_head;
            let mut heads = std::iter::successors(Some(id), around);
            let head = heads.find(|&it| self.vertex(it).loop_end.is_some_and(|end| after < end));
            first_turn = head.unwrap_or(0);
        }
        self.earliest_dominator(id, |it| {
            it >= first_turn && Some(self.vertices[it as usize].node) > before
        })
    }
}
