//! How few arguments a script or a function can have left at a command.

use super::Written;
use super::emptiness::{Emptiness, MOST_CALLERS};
use crate::semantic::{Condition, NodeId, Outcome, Site};
use crate::syntax::{Binary, Parameter, Primary, Word};

impl<'p> Site<'p> {
    /// Whether a run can get here with no more than `skipped` arguments.
    pub(super) fn lack_of_arguments(self, skipped: usize, depth: usize) -> Option<Emptiness<'p>> {
        let function = self.function();
        let variable = self.project.variable(self.unit, "@");
        let changes = variable.in_scope(function.map(|it| it.node)).iter();
        let changes = changes.map(|&it| variable.write(it)).filter(|it| it.node < self.node);
        // For each `shift` on every path, its place and its count.
        let mut shifts = Vec::new();
        let mut is_drained = false;
        for write in changes {
            let site = self.at(write.node);
            let count = match (write.what, site.arguments()) {
                (Written::Input, []) => Some(1),
                (Written::Input, [count]) => count.constant().and_then(|it| it.parse().ok()),
                _ => return None,
            };
            match count.filter(|_| site.surely_runs_before(self)) {
                Some(count) => shifts.push((site.node, count)),
                None => is_drained |= site.is_in_loop() || site.surely_runs_before(self),
            }
        }
        let shifted_since =
            |node: NodeId| shifts.iter().filter(|it| it.0 > node).map(|it| it.1).sum::<usize>();
        for condition in self.conditions() {
            let least = least_arguments(condition)?;
            if least > skipped + shifted_since(condition.site.node) {
                return (is_drained && !condition.site.is_in_loop())
                    .then(|| Emptiness::at(condition.site).guess());
            }
        }
        // Under `set -u`, a run without `$1` has stopped where that was read.
        let needs_argument = |it: Site| {
            let first = (skipped + shifted_since(it.node) + 1).to_string();
            let needs = |it: &Parameter| it.name == first && it.stops_if_unset();
            it.any_part(|part| part.parameter().is_some_and(needs))
        };
        if !is_drained && self.before().chain([self]).any(needs_argument) {
            return None;
        }
        let needed = skipped + shifts.iter().map(|it| it.1).sum::<usize>();
        let Some(function) = function else {
            let is_program = self.unit.is_file() && !self.project.is_library(self.unit);
            return Some(Emptiness { origin: None, is_guess: !is_program });
        };
        let of_call = |call: Site<'p>| {
            let is_forwarded = |it: &&Word| {
                it.sole_parameter().is_some_and(|it| it.is_whole_list() && it.marks.is_empty())
            };
            let (lists, others): (Vec<_>, Vec<_>) = call.arguments().iter().partition(is_forwarded);
            let left = needed.checked_sub(others.len())?;
            let depth = depth.checked_sub(1)?;
            let of_list = |word: &&Word| match word.sole_parameter()? {
                it if it.operator.is_some() => Some(Emptiness::at(call).guess()),
                it if it.subscripts.is_empty() => call.lack_of_arguments(left, depth),
                it => call.emptiness_within(it.name, depth),
            };
            let found = lists.iter().map(of_list).collect::<Option<Vec<_>>>()?;
            Some(found.into_iter().max_by_key(|it| it.is_guess).unwrap_or(Emptiness::at(call)))
        };
        let callers = function.callers().filter(|it| !function.contains(*it));
        Emptiness::surest(callers.take(MOST_CALLERS).filter_map(of_call))
    }
}

/// How many arguments a run has at the least, once past a condition. `None` for a test of them that
/// is not understood.
fn least_arguments(Condition { site, outcome }: Condition) -> Option<usize> {
    let read = site.variables_read();
    let is_about =
        |it: &&str| matches!(*it, "#" | "@" | "*") || it.parse().is_ok_and(|it: u8| it > 0);
    if !site.decides() || !read.iter().any(is_about) {
        return Some(0);
    }
    let mut primaries = Vec::new();
    site.command()
        .condition()
        .inspect(|it| it.each_primary(&mut |it, not| primaries.push((it, not))));
    match &primaries[..] {
        [(Primary::Binary { kind, left, right, .. }, is_negated)] if left.mentions("#") => {
            let bound: usize = right.constant()?.parse().ok()?;
            let holds = |count: usize| match kind {
                Binary::Equal | Binary::Number("==") => Some(count == bound),
                Binary::NotEqual | Binary::Number("!=") => Some(count != bound),
                Binary::Number("<") => Some(count < bound),
                Binary::Number("<=") => Some(count <= bound),
                Binary::Number(">") => Some(count > bound),
                Binary::Number(">=") => Some(count >= bound),
                _ => None,
            };
            let wanted = (outcome == Outcome::Success) != *is_negated;
            (0..=bound + 1).find(|&it| holds(it) == Some(wanted))
        }
        _ if read.iter().any(|it| matches!(*it, "#" | "@" | "*")) => None,
        // A test of `$2` is taken to have found it, or else to have turned away the runs without it.
        _ => {
            let is_found = Condition { site, outcome }.label().is_none_or(|it| it.1);
            let last = read.iter().filter_map(|it| it.parse().ok()).max()?;
            Some(if is_found { last } else { 0 })
        }
    }
}
