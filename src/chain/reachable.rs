//! The units that the edges lead to, or come from.

use rustc_hash::FxHashSet;

use crate::semantic::{Edge, Project, UnitId};

/// These units and all that they lead to.
pub fn below(project: &Project, start: impl IntoIterator<Item = UnitId>) -> FxHashSet<UnitId> {
    closure(start, |id| project.edges_from(project.unit(id)).filter_map(Edge::unit))
}

/// These units and all that lead to them.
pub fn above(project: &Project, start: impl IntoIterator<Item = UnitId>) -> FxHashSet<UnitId> {
    closure(start, |id| project.edges_to(project.unit(id)).map(|edge| edge.from))
}

fn closure<I: Iterator<Item = UnitId>>(
    start: impl IntoIterator<Item = UnitId>,
    next: impl Fn(UnitId) -> I,
) -> FxHashSet<UnitId> {
    let (mut queue, mut seen) = (Vec::from_iter(start), FxHashSet::default());
    while let Some(id) = queue.pop() {
        if seen.insert(id) {
            queue.extend(next(id));
        }
    }
    seen
}
