//! What comes before and after a command, and under which conditions it runs.

use super::reach;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Connector, Primary, Unary, Word};
use crate::targets::{Dialect, Shell};

/// The commands that follow this one in its function or file, each whole. Other branches are
/// left out, and so is what follows a command that surely leaves.
pub fn after(site: Site) -> Vec<Site> {
    let mut later = Vec::new();
    for step in site.lineage_in_scope() {
        for next in step.later_siblings() {
            later.push(next);
            if matches!(next.name(), "exit" | "return") {
                return later;
            }
        }
        if step.starts_subshell() && step != site {
            break;
        }
    }
    later
}

/// The commands before this one in its function or file, nearest first, with the conditions and
/// operands that lead to it.
pub fn before(site: Site) -> impl Iterator<Item = Site> {
    site.lineage_in_scope().flat_map(|step| {
        let leads_here = move |other: &Site| {
            other.node < step.node
                && other.slot() != step.slot()
                && matches!(other.slot(), Slot::Condition(_) | Slot::Operand(_))
        };
        let parent = step.parent().filter(|_| step.slot() != Slot::Condition(0));
        let mut leading: Vec<Site> =
            parent.into_iter().flat_map(Site::children).filter(leads_here).collect();
        leading.reverse();
        step.earlier_siblings().chain(leading)
    })
}

/// The whole statements of the function or file that a command is in.
pub fn scope(site: Site) -> Vec<Site> {
    match site.function() {
        Some(function) => function.children().flat_map(Site::children).collect(),
        None => site.project.top_level(site.unit).collect(),
    }
}

/// Whether the command runs more than once: in a loop, or in a function with several calls.
pub fn repeats(site: Site) -> bool {
    let is_in_loop = |site: Site| site.lineage_in_scope().any(Site::is_loop);
    let callers: Vec<Site> = site.function().into_iter().flat_map(Site::callers).take(2).collect();
    is_in_loop(site) || callers.len() > 1 || callers.into_iter().any(is_in_loop)
}

pub fn is_test(site: Site) -> bool {
    matches!(site.kind(), CommandKind::Test(_) | CommandKind::Arithmetic(_))
        || matches!(site.name(), "[" | "test")
}

/// Whether the script looks at this command's status, so that `set -e` does not.
pub fn is_tested(site: Site) -> bool {
    site.lineage_in_scope().any(|step| match (step.slot(), step.parent().map(Site::kind)) {
        (Slot::Operand(n), Some(CommandKind::AndOr { connectors, .. })) => {
            (n as usize) < connectors.len()
        }
        (Slot::Condition(_), _) | (_, Some(CommandKind::Not(_))) => true,
        _ => false,
    })
}

pub fn shell_of(site: Site) -> Shell {
    site.unit
        .runs_under
        .first()
        .unwrap_or(site.unit.written_for.unwrap_or(Dialect::Bash).usual_shell())
}

pub fn has_errexit(site: Site) -> bool {
    site.has_option(shell_of(site), "errexit")
}

pub fn is_in_subshell(site: Site) -> bool {
    site.lineage_in_scope().any(Site::starts_subshell)
}

/// Whether the command ends the script, itself or as the last of a function such as `die`.
pub fn exits(site: Site) -> bool {
    let is_exit =
        |it: Site| it.name() == "exit" || it.name() == "exec" && !it.arguments().is_empty();
    is_exit(site) || last_command_of_callee(site).is_some_and(is_exit)
}

/// Whether the command surely ends its script, function or turn of a loop.
pub fn leaves(site: Site) -> bool {
    match site.kind() {
        CommandKind::Group(_) => site.children().any(leaves),
        _ => matches!(site.name(), "return" | "continue" | "break") || exits(site),
    }
}

/// `while true`, and its like.
pub fn is_endless(site: Site) -> bool {
    match site.kind() {
        CommandKind::While { until, .. } => {
            let condition = site.children_in(Slot::Condition(0)).last();
            let text = condition.map(|it| it.text(it.span()).replace(' ', "")).unwrap_or_default();
            let is_true = matches!(&*text, "true" | ":" | "[1]" | "[[1]]" | "((1))" | "[true]");
            if *until {
                text == "false"
            } else {
                is_true
                    || text.starts_with("sleep")
                    || condition.is_some_and(is_flag_that_stays_true)
            }
        }
        CommandKind::Counted { header, .. } => {
            site.text(header.span).split(';').nth(1).is_some_and(|it| it.trim().is_empty())
        }
        _ => false,
    }
}

/// `$running`, where its only assignment is `running=true`.
fn is_flag_that_stays_true(test: Site) -> bool {
    let [flag] = test.words() else { return false };
    flag.sole_parameter().is_some_and(|it| test.all_writes(it.name).count() == 1)
        && test.constant(flag).as_deref() == Some("true")
}

/// What runs because a test came out one way or the other.
pub struct Fork<'p> {
    /// The `if`, `while` or `&&` chain.
    pub statement: Site<'p>,
    pub on_success: Vec<Site<'p>>,
    pub on_failure: Vec<Site<'p>>,
}

impl<'p> Fork<'p> {
    /// A side that has no commands of its own, while the other leaves, gets all that follows.
    pub fn of(test: Site<'p>) -> Option<Fork<'p>> {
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
                    break (parent, [body(0), after(parent)]);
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
            if sides[side].is_empty() && sides[other].iter().copied().any(leaves) {
                let following = statement.lineage_in_scope().find(|it| it.is_loop());
                sides[side] = after(statement);
                let goes_round = sides[other].iter().any(|it| it.name() == "continue");
                sides[side].retain(|it| !goes_round || following.is_none_or(|l| l.contains(*it)));
            }
        }
        if is_negated {
            sides.swap(0, 1);
        }
        let [on_success, on_failure] = sides;
        Some(Fork { statement, on_success, on_failure })
    }
}

/// The commands that decide whether this one runs, with what they call: conditions around it, and
/// earlier statements that may leave.
pub fn guards(site: Site) -> Vec<Site> {
    let decides = |it: &Site| {
        matches!(it.slot(), Slot::Condition(_) | Slot::Operand(_))
            || it.function_name().is_none() && it.subtree().any(leaves)
    };
    let cases = site.lineage_in_scope().filter(|it| matches!(it.kind(), CommandKind::Case { .. }));
    reach::in_shell(before(site).filter(decides)).into_iter().chain(cases).collect()
}

pub fn last_command_of_callee(call: Site) -> Option<Site> {
    let may_call = !call.name().is_empty() && !crate::targets::is_common_builtin(call.name());
    may_call.then(|| call.callee()?.children().next()?.children().last()).flatten()
}

/// The operand of a test for a file, such as `-f`, and whether the test is negated.
pub fn tested_file(test: Site<'_>) -> Option<(&Word<'_>, bool)> {
    let mut found = None;
    test.command().condition()?.each_primary(&mut |primary, is_negated| {
        if let Primary::Unary {
            kind: Unary::File('f' | 'e' | 's' | 'r' | 'S' | 'd'),
            operand,
            ..
        } = primary
        {
            found.get_or_insert((operand, is_negated));
        }
    });
    found
}

/// Whether the script takes one way or another by this command.
pub fn decides(site: Site) -> bool {
    is_test(site) || matches!(site.kind(), CommandKind::Case { .. }) || is_tested(site)
}

pub fn has_nounset(site: Site) -> bool {
    site.option(shell_of(site), "unset") == Some(false)
}
