//! From the tree to the graph. This is the one place that knows what runs next.

use smallvec::{SmallVec, smallvec};

use super::{Arrow, EXIT, Graph, Vertex, VertexId, When};
use crate::semantic::{NodeId, Site, Slot};
use crate::syntax::{Arm, CommandKind, Connector, FormKind};
use crate::targets::Feature;

/// Arrows whose target is not known yet.
type Loose = SmallVec<[Arrow; 2]>;

/// The ways out of a command. Unless its status is tested, either list may hold any of them.
#[derive(Default)]
struct Exits {
    success: Loose,
    failure: Loose,
}

#[derive(Clone, Copy, Default)]
struct Context {
    is_tested: bool,
    ignores_errexit: bool,
    is_in_subshell: bool,
}

const TESTED: fn(Context) -> Context =
    |it| Context { is_tested: true, ignores_errexit: true, ..it };
const UNTESTED: fn(Context) -> Context = |it| Context { is_tested: false, ..it };

struct Loop {
    head: VertexId,
    breaks: Loose,
    /// How many `break` and `continue` commands mean this loop.
    jumps: usize,
}

struct Builder {
    graph: Graph,
    /// Those that a `break` can leave, which excludes any outside the subshell.
    loops: Vec<Loop>,
    loop_head: Option<VertexId>,
    returns: Loose,
    /// How many commands so far may leave for a place outside what is being built.
    escapes: usize,
}

pub fn graph(site: Site, function: Option<Site>) -> Graph {
    let (vertices, arrows, by_source, reach) = Default::default();
    let graph = Graph { vertices, arrows, by_source, reach };
    let mut builder =
        Builder { graph, loops: Vec::new(), loop_head: None, returns: Loose::new(), escapes: 0 };
    let (from, context) = (Loose::new(), Context::default());
    let exits = match function {
        Some(function) => builder.list(function.children_in(Slot::Body(0)), from, context),
        None => builder.list(site.project.top_level(site.unit), from, context),
    };
    let mut ends = exits.all();
    ends.append(&mut builder.returns);
    builder.add(NodeId(u32::MAX), ends, context);
    let mut graph = builder.graph;
    graph.arrows.sort_by_key(|arrow| arrow.to);
    for (position, arrow) in graph.arrows.iter().enumerate().rev().filter(|it| it.1.to != EXIT) {
        graph.vertices[arrow.to as usize].first_arrow = position as u32;
    }
    graph
}

fn arrow(from: VertexId, when: When) -> Arrow {
    Arrow { from, to: EXIT, when, is_success: None, is_possible: true }
}

fn with_status(mut arrows: Loose, is_success: bool) -> Loose {
    arrows.iter_mut().for_each(|arrow| arrow.is_success = Some(is_success));
    arrows
}

impl Exits {
    fn all(mut self) -> Loose {
        self.success.append(&mut self.failure);
        self.success
    }

    fn add(&mut self, other: Exits) {
        self.success.extend(other.success);
        self.failure.extend(other.failure);
    }

    fn succeeding(arrows: Loose) -> Exits {
        Exits { success: with_status(arrows, true), failure: Loose::new() }
    }

    /// Of a vertex whose own status decides.
    fn of(id: VertexId, context: Context, [can_succeed, can_fail]: [bool; 2]) -> Exits {
        let way = |when, is_possible| smallvec![Arrow { is_possible, ..arrow(id, when) }];
        match context.is_tested {
            true => Exits {
                success: way(When::Success, can_succeed),
                failure: way(When::Failure, can_fail),
            },
            false => {
                Exits { success: way(When::Always, can_succeed || can_fail), failure: Loose::new() }
            }
        }
    }
}

impl Builder {
    fn connect(&mut self, arrows: Loose, to: VertexId) {
        self.graph.arrows.extend(arrows.into_iter().map(|arrow| Arrow { to, ..arrow }));
    }

    fn add(&mut self, node: NodeId, mut from: Loose, context: Context) -> VertexId {
        let graph = &self.graph;
        let id = graph.vertices.len() as VertexId;
        if from.is_empty() && id > 0 {
            from.push(Arrow { is_possible: false, ..arrow(id - 1, When::Pass) });
        }
        let is_live = id == 0 || from.iter().any(|it| graph.is_live(it));
        let sources = from.iter().filter(|it| !is_live || graph.is_live(it)).map(|it| it.from);
        let dominator = sources.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
        // A skew-binary ladder: two jumps of one length give way to one that spans both.
        let above = |id: VertexId| {
            graph.vertices.get(id as usize).map_or((0, 0), |it| (it.far_dominator, it.depth))
        };
        let (far, depth) = above(dominator);
        let (farther, far_depth) = above(far);
        let is_even = depth - far_depth == far_depth - above(farther).1;
        self.graph.vertices.push(Vertex {
            node,
            is_live,
            is_tested: context.is_tested,
            ignores_errexit: context.ignores_errexit,
            is_in_subshell: context.is_in_subshell,
            completes: true,
            may_stop_a_shell: false,
            same_paths_as: id,
            first_arrow: 0,
            dominator,
            far_dominator: if is_even { farther } else { dominator },
            depth: depth + 1,
            loop_head: self.loop_head,
            loop_end: None,
        });
        self.connect(from, id);
        id
    }

    fn common_dominator(&self, mut one: VertexId, mut other: VertexId) -> VertexId {
        while one != other {
            let (earlier, later) = (one.min(other), one.max(other));
            (one, other) = (
                earlier,
                self.graph
                    .vertex(self.graph.earliest_dominator(later, |it| it > earlier))
                    .dominator,
            );
        }
        one
    }

    fn vertex(&mut self, id: VertexId) -> &mut Vertex {
        &mut self.graph.vertices[id as usize]
    }

    fn list<'p>(
        &mut self,
        sites: impl Iterator<Item = Site<'p>>,
        from: Loose,
        context: Context,
    ) -> Exits {
        let mut sites = sites.peekable();
        if sites.peek().is_none() {
            return Exits::succeeding(from);
        }
        let (mut exits, mut same_paths_as) = (Exits { success: from, ..Exits::default() }, None);
        while let Some(site) = sites.next() {
            let (id, escapes) = (self.graph.vertices.len() as VertexId, self.escapes);
            let context = if sites.peek().is_some() { UNTESTED(context) } else { context };
            exits = self.command(site, exits.all(), context);
            self.vertex(id).same_paths_as = same_paths_as.unwrap_or(id);
            same_paths_as = (self.escapes == escapes).then_some(self.vertex(id).same_paths_as);
        }
        exits
    }

    fn slot(&mut self, site: Site, slot: Slot, from: Loose, context: Context) -> Exits {
        self.list(site.children_in(slot), from, context)
    }

    fn subshell(&mut self, site: Site, slot: Slot, parent: VertexId, context: Context) {
        let (loops, escapes) = (std::mem::take(&mut self.loops), self.escapes);
        let first = self.graph.vertices.len();
        let context = Context { is_in_subshell: true, ..context };
        let exits = self.slot(site, slot, smallvec![arrow(parent, When::Fork)], context);
        if self.graph.vertices.len() > first {
            self.connect(exits.all(), EXIT);
        }
        (self.loops, self.escapes) = (loops, escapes);
    }

    fn command(&mut self, site: Site, from: Loose, context: Context) -> Exits {
        let id = self.add(site.node, from, context);
        debug_assert_eq!(id, site.vertex_id());
        // A `for` expands its items once, so its turns begin at a second vertex.
        let is_for = matches!(site.kind(), CommandKind::For(_));
        let head = if is_for {
            self.add(site.node, smallvec![arrow(id, When::Pass)], context)
        } else {
            id
        };
        let substitutions =
            site.children().take_while(|it| matches!(it.slot(), Slot::Substitution(_)));
        for first in substitutions.filter(|it| it.earlier_siblings().next().is_none()) {
            self.subshell(site, first.slot(), id, UNTESTED(context));
        }
        let exits = self.by_kind(site, head, context);
        // In dead code no arrow is live, but those that are possible still tell.
        let is_live = self.vertex(id).is_live;
        let goes_on = |it: &Arrow| if is_live { self.graph.is_live(it) } else { it.is_possible };
        self.vertex(id).completes = exits.success.iter().chain(&exits.failure).any(goes_on);
        exits
    }

    fn by_kind(&mut self, site: Site, id: VertexId, context: Context) -> Exits {
        let next: Loose = smallvec![arrow(id, When::Always)];
        match site.kind() {
            CommandKind::Simple(_) => self.simple(site, id, context),
            CommandKind::Test(_) | CommandKind::Arithmetic(_) | CommandKind::Function(_) => {
                Exits::of(id, context, [true; 2])
            }
            CommandKind::Subshell(_) | CommandKind::Background(_) | CommandKind::Coprocess(_) => {
                self.subshell(site, Slot::Body(0), id, context);
                Exits::of(id, context, [true; 2])
            }
            CommandKind::Pipeline(stages) => {
                let last = stages.len() as u32 - 1;
                (0..last).for_each(|n| self.subshell(site, Slot::Stage(n), id, UNTESTED(context)));
                if site.unit.intended_shell().is_some_and(|it| it.has(Feature::LastStageInShell)) {
                    return self.slot(site, Slot::Stage(last), next, context);
                }
                self.subshell(site, Slot::Stage(last), id, context);
                Exits::of(id, context, [true; 2])
            }
            CommandKind::Group(_) | CommandKind::Time(_) => {
                self.slot(site, Slot::Body(0), next, context)
            }
            CommandKind::Not(_) => {
                let Exits { success, failure } =
                    self.slot(site, Slot::Body(0), next, TESTED(context));
                Exits { success: with_status(failure, true), failure: with_status(success, false) }
            }
            CommandKind::AndOr { connectors, .. } => {
                let mut exits = Exits { success: next, ..Exits::default() };
                let each = std::iter::once(&Connector::And).chain(*connectors).zip(site.children());
                for (position, (connector, operand)) in each.enumerate() {
                    let from = std::mem::take(match connector {
                        Connector::And => &mut exits.success,
                        Connector::Or => &mut exits.failure,
                    });
                    let context =
                        if position < connectors.len() { TESTED(context) } else { context };
                    exits.add(self.command(operand, from, context));
                }
                exits
            }
            CommandKind::If { branches, .. } => {
                let (mut exits, mut untaken) = (Exits::default(), next);
                for n in 0..branches.len() as u32 {
                    let test = self.slot(site, Slot::Condition(n), untaken, TESTED(context));
                    exits.add(self.slot(site, Slot::Body(n), test.success, context));
                    untaken = test.failure;
                }
                exits.add(self.slot(site, Slot::Body(branches.len() as u32), untaken, context));
                exits
            }
            CommandKind::Case { arms, .. } => self.case(site, arms, id, context),
            CommandKind::While { .. } | CommandKind::For(_) | CommandKind::Counted { .. } => {
                self.repetition(site, id, context)
            }
        }
    }

    fn simple(&mut self, site: Site, id: VertexId, context: Context) -> Exits {
        let name = site.name();
        let leaving = smallvec![arrow(id, When::Leaves)];
        match name {
            "true" | ":" => return Exits::of(id, context, [true, false]),
            "false" => return Exits::of(id, context, [false, true]),
            "break" | "continue" if !self.loops.is_empty() => {
                let levels = site.arguments().first().and_then(|it| it.plain()?.parse().ok());
                let position = self.loops.len().saturating_sub(levels.unwrap_or(1_usize).max(1));
                let (target, jump) =
                    (&mut self.loops[position], smallvec![arrow(id, When::Always)]);
                target.jumps += 1;
                match (name, target.head) {
                    ("break", _) => target.breaks.extend::<Loose>(jump),
                    (_, head) => self.connect(jump, head),
                }
            }
            "return" | "break" | "continue" if !context.is_in_subshell => {
                self.returns.extend::<Loose>(leaving)
            }
            "return" | "break" | "continue" => self.connect(leaving, EXIT),
            _ if site.exits() => self.connect(leaving, EXIT),
            _ => {
                self.vertex(id).may_stop_a_shell = site.may_stop_a_shell();
                self.escapes += usize::from(self.vertex(id).may_stop_a_shell);
                return Exits::of(id, context, [true; 2]);
            }
        }
        self.escapes += 1;
        Exits::of(id, context, [false; 2])
    }

    fn case(&mut self, site: Site, arms: &[Arm], id: VertexId, context: Context) -> Exits {
        let forms = &site.command().forms;
        let (mut exits, mut carried) = (Exits::default(), Loose::new());
        for (n, arm) in arms.iter().enumerate() {
            carried.push(arrow(id, When::Arm(n as u32)));
            let body = self.slot(site, Slot::Body(n as u32), std::mem::take(&mut carried), context);
            let ending = arms.get(n + 1).and_then(|next| {
                let before =
                    forms.partition_point(|it| it.span.start < next.patterns[0].span.start);
                forms[..before].last().filter(|it| it.span.start > arm.patterns[0].span.start)
            });
            match ending.map(|form| form.kind) {
                Some(FormKind::CaseFallThrough) => carried = body.all(),
                Some(FormKind::CaseRetestBash | FormKind::CaseRetestZsh) => {
                    carried.extend(body.success.iter().chain(&body.failure).copied());
                    exits.add(body);
                }
                Some(_) | None => exits.add(body),
            }
        }
        let is_possible =
            !arms.iter().flat_map(|arm| arm.patterns).any(|it| it.plain() == Some("*"));
        let no_arm = Arrow { is_possible, ..arrow(id, When::Arm(arms.len() as u32)) };
        exits.add(Exits::succeeding(smallvec![no_arm]));
        exits
    }

    fn repetition(&mut self, site: Site, head: VertexId, context: Context) -> Exits {
        self.vertex(head).loop_end = Some(NodeId(site.data().end));
        self.loops.push(Loop { head, breaks: Loose::new(), jumps: 0 });
        let outer_head = self.loop_head.replace(head);
        let next = smallvec![arrow(head, When::Always)];
        let (turn, mut done): (Loose, Loose) = match site.kind() {
            CommandKind::While { until, .. } => {
                let Exits { success, failure } =
                    self.slot(site, Slot::Condition(0), next, TESTED(context));
                if *until { (failure, success) } else { (success, failure) }
            }
            CommandKind::For(_) => (next, smallvec![arrow(head, When::Pass)]),
            _ => (
                next,
                smallvec![Arrow {
                    is_possible: !site.counts_for_ever(),
                    ..arrow(head, When::Always)
                }],
            ),
        };
        let body = self.slot(site, Slot::Body(0), turn, UNTESTED(context));
        self.connect(body.all(), head);
        let Loop { breaks, jumps, .. } = self.loops.pop().expect("it was pushed above");
        self.loop_head = outer_head;
        self.escapes -= jumps;
        // Its status is that of the last turn, which the arrows do not show.
        let failure =
            if context.is_tested { with_status(done.clone(), false) } else { Loose::new() };
        done.extend(breaks);
        Exits { success: with_status(done, true), failure }
    }
}
