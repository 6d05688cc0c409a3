//! What comes before and after a command, and what hangs on its status.

use super::cfg::{EXIT, When};
use super::evaluate::Evaluator;
use super::guards::Viewpoint;
use super::{Site, Slot};
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{CommandKind, Connector};
use crate::targets::{Dialect, Shell};

/// Through how many functions a call such as `die` is followed to its `exit`.
const MOST_EXIT_DEPTH: usize = 3;

impl<'p> Site<'p> {
    /// The shell to judge by, where a question is not about the differences between shells.
    pub fn main_shell(self) -> Shell {
        let unit = self.unit;
        unit.runs_under.first().or(unit.intended_shell()).unwrap_or(Dialect::Bash.usual_shell())
    }

    /// The commands that follow this one in its function or file, each whole. Other branches are
    /// left out, and so is what follows a command that surely leaves.
    pub fn after(self) -> impl Iterator<Item = Site<'p>> {
        let mut is_in_process = true;
        let steps = self.lineage_in_scope().take_while(move |&step| {
            std::mem::replace(&mut is_in_process, step == self || !step.starts_subshell())
        });
        let mut goes_on = true;
        steps.flat_map(Site::later_siblings).take_while(move |next| {
            // After a `break` or a `continue`, what follows the loop still runs.
            let stays = || next.subtree().any(|it| matches!(it.name(), "break" | "continue"));
            std::mem::replace(&mut goes_on, !next.leaves() || stays())
        })
    }

    /// The commands before this one in its function or file, nearest first, with the conditions
    /// and operands that lead to it.
    pub fn before(self) -> impl Iterator<Item = Site<'p>> {
        self.lineage_in_scope().flat_map(|step| {
            let leads_here = move |other: &Site| {
                other.slot() != step.slot()
                    && matches!(other.slot(), Slot::Condition(_) | Slot::Operand(_))
            };
            let leading = std::iter::once(()).flat_map(move |()| {
                let earlier = step.parent().into_iter().flat_map(Site::children);
                let earlier =
                    earlier.take_while(|it| it.node < step.node && it.slot() != step.slot());
                earlier.filter(leads_here).collect::<Vec<_>>().into_iter().rev()
            });
            step.earlier_siblings().chain(leading)
        })
    }

    /// The whole statements of the function or file that this command is in.
    pub fn statements_in_scope(self) -> impl Iterator<Item = Site<'p>> {
        let inner = self.function().into_iter().flat_map(Site::children).flat_map(Site::children);
        inner
            .chain(self.project.top_level(self.unit).take_while(move |_| self.function().is_none()))
    }

    /// Whether something other than `set -e` acts on its status.
    pub fn is_status_tested(self) -> bool {
        self.vertex().is_tested
    }

    /// Whether it lies in a condition, where `set -e` lets a failure pass.
    pub fn ignores_errexit(self) -> bool {
        self.vertex().ignores_errexit
    }

    /// Whether its failure only leads to a command that does nothing, as in `|| true`.
    pub fn shrugs_off_failure(self) -> bool {
        let scope = self.scope();
        let arrows = scope.graph.arrows_from(self.vertex_id());
        let mut on_failure =
            arrows.filter(|it| it.when == When::Failure && it.to < scope.graph.end());
        on_failure.any(|it| {
            matches!(scope.site(it.to).name(), "true" | ":")
                && scope.site(it.to).parent() == self.parent()
        })
    }

    /// The commands that can start with this one's status in `$?`. `None` stands for whatever
    /// gets it when the function, the file or a subshell ends.
    pub fn status_takers(self) -> Vec<Option<Site<'p>>> {
        let scope = self.scope();
        let (graph, own) = (scope.graph, self.vertex_id());
        let inside = own..(own..graph.end())
            .find(|&id| !self.contains(scope.site(id)))
            .unwrap_or(graph.end());
        let mut open: Vec<_> = inside.clone().flat_map(|id| graph.arrows_from(id)).collect();
        // What ends a substitution inside it gives no status to the code outside.
        open.retain(|it| {
            !inside.contains(&it.to) && (it.to != EXIT || it.from == own || it.when == When::Leaves)
        });
        let mut takers = Vec::new();
        while let Some(arrow) = open.pop() {
            let taker = (arrow.to < graph.end()).then(|| scope.site(arrow.to));
            // A loop ends with the status of its last turn, which the arrows do not show.
            if arrow.is_success.is_some() && !self.is_loop() || takers.contains(&taker) {
                continue;
            }
            takers.push(taker);
            // A compound command hands the status on to the first command in it.
            let hands_on = |it: &&super::cfg::Arrow| {
                taker.is_some_and(|site| it.to < graph.end() && site.contains(scope.site(it.to)))
            };
            open.extend(taker.iter().flat_map(|_| graph.arrows_from(arrow.to)).filter(hands_on));
        }
        takers
    }

    /// The simple command whose status `$?` holds when this one runs, if there is one such.
    pub fn status_giver(self) -> Option<Site<'p>> {
        let scope = self.scope();
        let mut id = self.vertex_id();
        loop {
            // In `work && rc=0 || rc=$?`, the assignment in the middle cannot fail.
            let can_happen = |it: &&super::cfg::Arrow| {
                let site = scope.site(it.from);
                it.when != When::Failure
                    || !site.words().is_empty()
                    || site.subtree().len() > 1
                    || site.command().simple().is_none()
            };
            let mut arrows = scope.graph.arrows_to(id).filter(can_happen).filter(|it| it.from < id);
            let arrow = arrows.next().filter(|first| arrows.all(|it| it.from == first.from))?;
            let source = scope.site(arrow.from);
            if !source.contains(self) {
                return Some(source)
                    .filter(|it| it.command().simple().is_some() && arrow.is_success.is_none());
            }
            id = arrow.from;
        }
    }

    /// Whether it surely ends its script, function or turn of a loop, or never ends.
    pub fn leaves(self) -> bool {
        !self.vertex().completes
    }

    /// Whether this simple command ends the process, itself or as a function such as `die`.
    pub fn exits(self) -> bool {
        self.exits_within(MOST_EXIT_DEPTH)
    }

    /// The graph is built on this, so it can only ask the tree.
    fn exits_within(self, depth: usize) -> bool {
        match self.name() {
            "exit" => true,
            "exec" => !self.flags("a").operands.is_empty(),
            name if depth == 0 || name.is_empty() || crate::targets::is_common_builtin(name) => {
                false
            }
            _ => self.callee().is_some_and(|function| {
                let body = function
                    .children()
                    .next()
                    .filter(|it| matches!(it.kind(), CommandKind::Group(_)));
                !function.data().has_return
                    && body.and_then(Site::last_child).is_some_and(|it| it.exits_within(depth - 1))
            }),
        }
    }

    /// `while true`, and its like. A `break` or an `exit` may still end it.
    pub fn is_endless(self) -> bool {
        let CommandKind::While { until, .. } = self.kind() else { return self.counts_for_ever() };
        self.children_in(Slot::Condition(0)).last().is_some_and(|test| {
            // A trap, or another process, may be what changes a flag that the script sets twice.
            let is_fixed = |name: &&str| test.all_writes(name).nth(1).is_none();
            let outcomes = || Evaluator::under(Viewpoint::of(self.main_shell())).outcomes(test);
            test.name() == "sleep" && !until
                || test.variables_read().iter().all(is_fixed) && outcomes() == [!until, *until]
        })
    }

    /// `for ((;;))`
    pub(super) fn counts_for_ever(self) -> bool {
        let CommandKind::Counted { header, .. } = self.kind() else { return false };
        let header = header.arithmetic();
        let mut clauses = header.operators.windows(2).zip(&header.operands[1..]);
        clauses.any(|(around, test)| {
            around.iter().all(|it| it.text == ";") && matches!(test.kind, OperandKind::Missing)
        })
    }

    pub fn is_in_subshell(self) -> bool {
        self.lineage_in_scope().any(Site::starts_subshell)
    }

    pub fn is_in_loop(self) -> bool {
        self.lineage_in_scope().any(Site::is_loop)
    }

    /// Whether it runs more than once: in a loop, or in a function with several calls.
    pub fn repeats(self) -> bool {
        let callers: Vec<Site> =
            self.function().into_iter().flat_map(Site::callers).take(2).collect();
        self.is_in_loop() || callers.len() > 1 || callers.into_iter().any(Site::is_in_loop)
    }

    /// `[[`, `[`, `test` or `((`.
    pub fn is_test(self) -> bool {
        self.command().condition().is_some() || matches!(self.kind(), CommandKind::Arithmetic(_))
    }

    /// Whether the script takes one way or another by this command.
    pub fn decides(self) -> bool {
        self.is_test() || matches!(self.kind(), CommandKind::Case { .. }) || self.ignores_errexit()
    }

    /// The commands that decide whether this one runs, with what they call: conditions around it,
    /// and earlier statements that may leave.
    pub fn guards(self) -> Vec<Site<'p>> {
        let decides = |it: &Site| {
            matches!(it.slot(), Slot::Condition(_) | Slot::Operand(_))
                || it.function_name().is_none() && it.subtree().any(Site::leaves)
        };
        let cases =
            self.lineage_in_scope().filter(|it| matches!(it.kind(), CommandKind::Case { .. }));
        super::calls::in_shell(self.before().filter(decides)).into_iter().chain(cases).collect()
    }
}

/// The statements that run because a test came out one way or the other.
pub struct Branches<'p> {
    /// The `if`, `while` or `&&` chain.
    pub statement: Site<'p>,
    pub on_success: Vec<Site<'p>>,
    pub on_failure: Vec<Site<'p>>,
}

impl<'p> Branches<'p> {
    /// A side that has no commands of its own, while the other leaves, gets all that follows.
    pub fn of(test: Site<'p>) -> Option<Branches<'p>> {
        let mut is_negated = false;
        let mut steps = test.lineage_in_scope();
        let (statement, mut sides) = loop {
            let step = steps.next()?;
            let parent = step.parent()?;
            let body = |n| parent.children_in(Slot::Body(n)).collect::<Vec<_>>();
            match (parent.kind(), step.slot()) {
                (CommandKind::Not(_), _) => is_negated = !is_negated,
                (CommandKind::If { .. }, Slot::Condition(n)) => {
                    break (parent, [body(n), body(n + 1)]);
                }
                (CommandKind::While { until, .. }, Slot::Condition(_)) => {
                    is_negated ^= until;
                    break (parent, [body(0), parent.after().collect()]);
                }
                (CommandKind::AndOr { connectors, .. }, Slot::Operand(n))
                    if !matches!(parent.slot(), Slot::Condition(_)) =>
                {
                    let rest = || parent.children().skip(1).zip(*connectors).skip(n as usize);
                    let side = |wanted| rest().filter(move |it| *it.1 == wanted).map(|it| it.0);
                    break (
                        parent,
                        [side(Connector::And).collect(), side(Connector::Or).collect()],
                    );
                }
                (CommandKind::AndOr { .. } | CommandKind::Pipeline(_), _) => {}
                _ => return None,
            }
        };
        for (side, other) in [(0, 1), (1, 0)] {
            if sides[side].is_empty() && sides[other].iter().copied().any(Site::leaves) {
                let goes_round = sides[other].iter().any(|it| it.name() == "continue");
                let turn =
                    statement.lineage_in_scope().find(|it| it.is_loop()).filter(|_| goes_round);
                sides[side] = statement
                    .after()
                    .take_while(|it| turn.is_none_or(|turn| turn.contains(*it)))
                    .collect();
            }
        }
        if is_negated {
            sides.swap(0, 1);
        }
        let [on_success, on_failure] = sides;
        Some(Branches { statement, on_success, on_failure })
    }
}
