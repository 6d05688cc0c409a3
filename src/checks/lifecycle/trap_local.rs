//! `trap-local-variable`: a handler reads what is gone when its function has returned.

use super::cleanup::with_drill;
use super::facts::releases::Release;
use super::facts::traps::Trap;
use super::{CheckContext, probes};
use crate::base::rule::Rule;
use crate::semantic::{Assignment, Site, Written, calls, writes_of};
use crate::syntax::{OperatorKind, Part, is_name};

pub fn check(context: &CheckContext) {
    let traps = context.traps().filter(|it| it.catches("EXIT") && !it.site.is_in_subshell());
    for trap in traps {
        let Some(function) = trap.site.function() else { continue };
        // A function also sees the locals of the one that calls it.
        let call = function.callers().next().filter(|it| !it.is_in_subshell());
        let handler = trap.commands();
        let mut places = std::iter::once(trap.site).chain(call);
        if let Some((place, reader, name)) = places.find_map(|it| lost_read(&handler, it)) {
            report(context, &trap, place, reader, name);
        }
    }
    if context.wants_all_of(Rule::TrapLocalVariable) {
        context.traps().filter(|it| it.catches("RETURN")).for_each(|it| fires_again(context, &it));
    }
}

/// bash keeps a RETURN trap, and runs it again when the function's caller returns.
fn fires_again(context: &CheckContext, trap: &Trap) {
    let handler = trap.commands();
    let later = handler.iter().copied().chain(calls::in_shell(trap.site.after()));
    if later.filter_map(Trap::at).any(|it| it.catches("RETURN")) || trap.site.is_in_subshell() {
        return;
    }
    let Some((_, reader, name)) = lost_read(&handler, trap.site) else { return };
    let returns = |call: &Site| {
        call.function().is_some()
            && !call.is_in_subshell()
            && !call.is_local(name)
            && !call.after().any(|it| it.exits())
    };
    let call = trap.site.function().into_iter().flat_map(Site::callers).find(returns);
    let Some(call) = call.filter(|_| is_fatal(trap, reader, name)) else { return };
    let message = format!(
        "the trap runs again when the caller returns, and `${name}` is gone by then: under `set -u` the script fails"
    );
    context
        .report(Rule::TrapLocalVariable, trap.site, message, "end the handler with `trap - RETURN`")
        .relate(call, "the caller");
}

/// A command of the handler that reads a local of the function around `place`, and that local.
fn lost_read<'p>(handler: &[Site<'p>], place: Site<'p>) -> Option<(Site<'p>, Site<'p>, &'p str)> {
    let function = place.function()?;
    let is_local = |name: &str| {
        let writes = place.project.writes(place.unit, name).iter();
        writes.filter(|it| it.is_local).any(|it| place.at(it.node).function() == Some(function))
    };
    let is_set_anyway = |name: &str| {
        let is_global = |it: Assignment| {
            let is_blank = match it.write.what {
                Written::Scalar(word) => {
                    word.constant().is_some_and(|text| text.is_empty()) || word.parts.is_empty()
                }
                _ => false,
            };
            it.site.function().is_none() && !is_blank
        };
        handler.iter().any(|it| writes_of(*it).iter().any(|write| write.name == name))
            || place.all_writes(name).any(is_global)
    };
    let is_lost = |&(reader, name): &(Site, &str)| match name {
        "1" | "2" | "3" => reader.function().is_none() && place.name() == "trap",
        _ => is_name(name) && is_local(name) && !is_set_anyway(name),
    };
    let mut reads =
        handler.iter().flat_map(|&it| it.variables_read().into_iter().map(move |name| (it, name)));
    reads.find(is_lost).map(|(reader, name)| (place, reader, name))
}

fn report(context: &CheckContext, trap: &Trap, place: Site, reader: Site, name: &str) {
    let mut rest: Vec<Site> = trap.site.after().collect();
    if place != trap.site {
        rest.extend(place.after());
    }
    if rest.iter().copied().any(never_returns) {
        return;
    }
    let later = calls::in_shell(rest);
    let is_replaced = later.iter().filter_map(|it| Trap::at(*it)).any(|it| it.catches("EXIT"));
    // The trap is then only for an early `exit`, during which the variable is still there.
    let cleans_up_itself =
        later.iter().any(|&it| it == reader || it.mentions(name) && !Release::at(it).is_empty());
    let is_fatal = is_fatal(trap, reader, name);
    if is_replaced || cleans_up_itself && !is_fatal {
        return;
    }
    let effect = match is_fatal {
        true => "under `set -u` the handler stops there, and the script fails",
        false => "the handler does not get its value",
    };
    let message =
        format!("`${name}` is gone when the trap runs, after the function has returned: {effect}");
    let advice = "keep the value in a global variable, or expand it when the trap is set";
    context
        .report(Rule::TrapLocalVariable, trap.site, message, with_drill(advice, reader))
        .relate(reader, "it is read here")
        .prove_with(probes::loses_local(trap, name));
}

fn is_fatal(trap: &Trap, reader: Site, name: &str) -> bool {
    let has_fallback = |part: &Part| {
        part.parameter().is_some_and(|it| {
            it.name == name
                && matches!(
                    it.operator_kind(),
                    Some(OperatorKind::Default | OperatorKind::Alternative)
                )
        })
    };
    trap.site.has_nounset() && !reader.any_part(has_fallback)
}

fn never_returns(statement: Site) -> bool {
    let has_way_out = || statement.subtree().any(|it| matches!(it.name(), "break" | "return"));
    (statement.leaves() || statement.is_endless()) && !has_way_out()
}
