//! The control-flow graph of a function, or of a unit's top level.
//!
//! Each command is a vertex, and vertices are in the order of the text. So every arrow but a
//! loop's leads forward, and a vertex comes after its dominators. What runs in another process
//! hangs off its parent by a [`When::Fork`], and no arrow leads back from there.

mod build;
mod search;

use std::sync::OnceLock;

pub(super) use self::search::Start;
use super::guards::ReachMemo;
use super::{NodeId, Site, Unit, budget};

pub(super) type VertexId = u32;

/// Where an arrow leads when its process ends.
pub(super) const EXIT: VertexId = VertexId::MAX;

pub(super) struct Graph {
    /// The last one is no command: it is where the function or the file returns.
    vertices: Vec<Vertex>,
    /// By target.
    arrows: Vec<Arrow>,
    by_source: OnceLock<Vec<Arrow>>,
    pub reach: ReachMemo,
}

pub(super) struct Vertex {
    pub node: NodeId,
    /// Whether any run can get here, as far as the commands' names show.
    pub is_live: bool,
    /// Whether something other than `set -e` acts on its status.
    pub is_tested: bool,
    pub ignores_errexit: bool,
    pub is_in_subshell: bool,
    /// Whether a run that starts it can go on to what follows it.
    pub completes: bool,
    /// Whether it calls or sources code that may end some shells and not others.
    pub may_stop_a_shell: bool,
    /// The first vertex that runs whenever this one does, and only then.
    pub same_paths_as: VertexId,
    first_arrow: u32,
    pub dominator: VertexId,
    /// A dominator further up, placed so that climbing takes logarithmic time.
    far_dominator: VertexId,
    depth: u32,
    /// The head of the innermost loop around it.
    loop_head: Option<VertexId>,
    /// For the head of a loop, the first node after the loop.
    loop_end: Option<NodeId>,
}

#[derive(Clone, Copy)]
pub(super) struct Arrow {
    pub from: VertexId,
    pub to: VertexId,
    pub when: When,
    /// Whether `$?` is zero at its end, where that is not the status of its source.
    pub is_success: Option<bool>,
    /// False for the way on from an `exit`, say. Such arrows keep dead code in the graph.
    pub is_possible: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum When {
    Always,
    Success,
    Failure,
    /// The `case` picks this arm. One past the last is no arm.
    Arm(u32),
    /// Into a subshell, a substitution or a stage of a pipeline, before the source's own effect.
    Fork,
    /// Past a `for` that does not set its variable on this way.
    Pass,
    /// By `return` or `exit`.
    Leaves,
}

/// A unit's graphs, each built when it is first needed.
#[derive(Default)]
pub(super) struct Graphs(OnceLock<Box<[OnceLock<Box<Graph>>]>>);

impl Graph {
    pub fn vertex(&self, id: VertexId) -> &Vertex {
        budget::step();
        &self.vertices[id as usize]
    }

    pub fn end(&self) -> VertexId {
        self.vertices.len() as VertexId - 1
    }

    /// Of a live vertex, only those that a run can take.
    pub fn arrows_to(&self, id: VertexId) -> impl Iterator<Item = &Arrow> + Clone {
        let Vertex { is_live, first_arrow, .. } = *self.vertex(id);
        let arrows = self.arrows[first_arrow as usize..].iter().take_while(move |it| it.to == id);
        arrows.filter(move |it| !is_live || self.is_live(it))
    }

    pub fn arrows_from(&self, id: VertexId) -> impl Iterator<Item = &Arrow> + Clone {
        let arrows = self.by_source.get_or_init(|| {
            let mut arrows: Vec<Arrow> =
                self.arrows.iter().copied().filter(|it| it.is_possible).collect();
            arrows.sort_by_key(|it| it.from);
            arrows
        });
        arrows[arrows.partition_point(|it| it.from < id)..]
            .iter()
            .take_while(move |it| it.from == id)
    }

    fn is_live(&self, arrow: &Arrow) -> bool {
        arrow.is_possible && self.vertex(arrow.from).is_live
    }

    /// The earliest dominator of a vertex, or else itself, that is late enough.
    fn earliest_dominator(&self, mut id: VertexId, is_late: impl Fn(VertexId) -> bool) -> VertexId {
        loop {
            let Vertex { dominator, far_dominator, .. } = *self.vertex(id);
            match [far_dominator, dominator].into_iter().find(|&it| it < id && is_late(it)) {
                Some(earlier) => id = earlier,
                None => return id,
            }
        }
    }
}

impl Unit {
    fn graphs(&self) -> &[OnceLock<Box<Graph>>] {
        let empty = || (0..=self.index().functions.len()).map(|_| OnceLock::new()).collect();
        self.memo.graphs.0.get_or_init(empty)
    }
}

/// A function's body, or a unit's top level.
#[derive(Clone, Copy)]
pub(super) struct Scope<'p> {
    /// The function's definition, or else any command of the unit.
    site: Site<'p>,
    pub function: Option<Site<'p>>,
    pub graph: &'p Graph,
}

impl<'p> Scope<'p> {
    /// `site` is any command of the unit.
    pub fn of(site: Site<'p>, function: Option<Site<'p>>) -> Scope<'p> {
        let functions = &site.index().functions;
        let position = function.map_or(0, |it| functions.partition_point(|&node| node <= it.node));
        let build = || Box::new(budget::shared(|| build::graph(site, function)));
        Scope { site, function, graph: site.unit.graphs()[position].get_or_init(build) }
    }

    pub fn site(self, id: VertexId) -> Site<'p> {
        self.site.at(self.graph.vertex(id).node)
    }

    /// For embedded text, the command that hands it over.
    pub fn embedder(self) -> Option<Site<'p>> {
        self.site.embedder()
    }

    pub fn unit(self) -> &'p Unit {
        self.site.unit
    }
}

impl<'p> Site<'p> {
    pub(super) fn scope(self) -> Scope<'p> {
        Scope::of(self, self.function())
    }

    pub(super) fn vertex(self) -> &'p Vertex {
        self.scope().graph.vertex(self.vertex_id())
    }

    pub(super) fn vertex_id(self) -> VertexId {
        self.data().vertex
    }

    /// Whether this command has surely run by the time of `later`, and in its process.
    pub fn surely_runs_before(self, later: Site) -> bool {
        let is_earlier = self.unit.id == later.unit.id
            && self.node < later.node
            && self.function() == later.function();
        let own = self.vertex_id();
        is_earlier
            && self.scope().graph.earliest_dominator(later.vertex_id(), |it| it >= own) == own
    }
}
