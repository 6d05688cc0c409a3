//! `trap-overwritten`: a later EXIT trap drops the cleanup of an earlier one.

use super::cleanup::with_drill;
use super::facts::kills::Kill;
use super::facts::releases::Release;
use super::facts::traps::Trap;
use super::facts::wording::is_in_test;
use super::{CheckContext, probes};
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Site, Slot, Written, calls, writes_of};
use crate::syntax::CommandKind;
use crate::targets::Feature;

const RULE: Rule = Rule::TrapOverwritten;
const MOST_CALLER_LEVELS: usize = 3;
const MOST_CALLERS: usize = 4;
/// How many commands on each side of a trap are searched for the cleanup that it drops.
const MOST_COMMANDS: usize = 400;

pub fn check(context: &CheckContext) {
    for trap in context.traps().filter(|it| it.catches("EXIT") && !is_scoped(it.site)) {
        if trap.is_opaque() {
            continue;
        }
        if let Some((earlier, dropped)) = replaced_by(&trap) {
            // A library's handler that first looks for something to clean up may find nothing.
            let may_be_idle = || dropped.is_in_loop() || dropped.conditions().next().is_some();
            if earlier.site.unit.id != trap.site.unit.id
                && !context.wants_all_of(RULE)
                && may_be_idle()
            {
                continue;
            }
            let message = "this replaces the earlier EXIT trap, whose cleanup then never runs";
            let mut reported = context.report(
                RULE,
                trap.site,
                message,
                with_drill("do both in one handler", dropped),
            );
            reported.relate(earlier.site, "the earlier trap");
            if dropped.function().is_some() {
                reported.relate(dropped, "this is lost");
            }
            reported.prove_with(probes::replaces(&earlier, &trap));
        } else if context.wants_all_of(RULE) && replaces_itself(&trap) {
            let message =
                "each time this runs it replaces its own trap, so only the last one cleans up";
            context.report(
                RULE,
                trap.site,
                message,
                "collect what there is to clean up in a list, for one handler",
            );
        }
    }
}

/// zsh runs an EXIT trap that a function sets when that function returns.
fn is_scoped(trap: Site) -> bool {
    let (running, feature) = (trap.unit.runs_under, Feature::ExitTrapOnReturn);
    trap.function().is_some()
        && running.any_has(feature)
        && (running.all_have(feature)
            || !trap.shells().is_empty() && trap.shells().all_have(feature))
}

/// The trap that was in force, and a command of its handler that nothing else makes up for.
fn replaced_by<'p>(trap: &Trap<'p>) -> Option<(Trap<'p>, Site<'p>)> {
    let mut between = Vec::new();
    let earlier = in_force_before(trap.site, &mut between, 0).filter(|it| it.site != trap.site)?;
    // `trap -p` keeps the earlier handler, to chain it or to put it back.
    if between.iter().any(|it| {
        it.name() == "trap"
            && it.flags("").operands.len() < 2
            && Trap::at(*it).is_none_or(|it| !it.catches("EXIT"))
    }) {
        return None;
    }
    let later_traps =
        trap.site.later_in_scope().filter_map(Trap::at).filter(|it| it.catches("EXIT"));
    let handler = trap.commands();
    let dropped = Release::among(earlier.commands().into_iter().filter(|it| !handler.contains(it)));
    let mut dropped: Vec<Release> = dropped.collect();
    strike_off(&mut dropped, handler.into_iter().chain(later_traps.flat_map(|it| it.commands())));
    strike_off(&mut dropped, between);
    if !dropped.is_empty() {
        strike_off(&mut dropped, trap.guarded("EXIT"));
    }
    Some((earlier, dropped.first()?.site))
}

/// Removes the releases that one of the commands makes up for.
fn strike_off<'p>(dropped: &mut Vec<Release<'p>>, commands: impl IntoIterator<Item = Site<'p>>) {
    let sweeps = |kill: Kill| kill.hits_own_shell() || kill.is_by_name || kill.hits_all_jobs();
    for site in commands.into_iter().filter(|it| !it.words().is_empty()).take(MOST_COMMANDS) {
        if dropped.is_empty() {
            return;
        }
        let own = Release::at(site);
        dropped.retain(|release| {
            let is_made_up_for = site == release.site
                || matches!(site.name(), "mv" | "wait") && release.thing.is_named_by(site)
                || release.is_kill() && Kill::at(site).is_some_and(sweeps)
                || own.iter().any(|it| it.thing.covers(&release.thing));
            !is_made_up_for
        });
    }
}

/// A trap in a loop, or in a function that is called twice, for something that each turn makes.
fn replaces_itself(trap: &Trap) -> bool {
    let site = trap.site;
    let calls: Vec<Site> =
        site.function().into_iter().flat_map(Site::callers).take(MOST_CALLERS).collect();
    let calls: Vec<Site> = calls.into_iter().filter(|it| !it.is_in_subshell()).collect();
    let is_called_again =
        calls.iter().any(|call| call.is_in_loop() || call.after().any(|it| calls.contains(&it)));
    let turn = site
        .lineage_in_scope()
        .find(|it| it.is_loop())
        .or(site.function().filter(|_| is_called_again));
    let Some(turn) = turn.filter(|_| !site.is_in_subshell()) else { return false };
    let rest: Vec<Site> = site.after().filter(|it| turn.contains(*it)).collect();
    if rest.iter().any(|it| it.exits() || it.name() == "break") {
        return false;
    }
    let rest = calls::in_shell(rest);
    let is_cleared = rest.iter().any(|it| it.name() == "trap" || it.name() == "wait");
    let mut lost: Vec<Release> = Release::among(trap.commands()).collect();
    lost.retain(|release| !is_cleared && is_new_each_turn(release.site, turn));
    strike_off(&mut lost, rest);
    !lost.is_empty()
}

fn is_new_each_turn(release: Site, turn: Site) -> bool {
    let trace = Trace::of(release, release.arguments());
    let writes =
        turn.subtree().flat_map(|site| writes_of(site).into_iter().map(move |it| (site, it)));
    let collects = writes.filter(|(_, write)| trace.reads(&write.name)).any(|(site, write)| {
        write.appends || matches!(write.what, Written::Element(..)) || site.mentions(&write.name)
    });
    let is_made_here = |site: Site| turn.contains(site);
    let has_new_pid = trace.reads.iter().any(|(site, name)| name == "!" && is_made_here(*site));
    !collects && (has_new_pid || trace.runs(&["mktemp"]).is_some_and(is_made_here))
}

/// The EXIT trap that holds when a command runs. `between` gets the commands since it was set.
fn in_force_before<'p>(
    site: Site<'p>,
    between: &mut Vec<Site<'p>>,
    level: usize,
) -> Option<Trap<'p>> {
    let subshell = site.lineage_in_scope().find(|it| it.starts_subshell()).and_then(Site::parent);
    let is_in_shell = |statement: &Site| subshell.is_none_or(|it| it.contains(*statement));
    for statement in site.before().filter(is_in_shell) {
        let commands = calls::in_shell([statement]);
        for &command in commands.iter().rev() {
            match Trap::at(command).filter(|it| it.catches("EXIT") && outlasts(command, statement))
            {
                Some(_) if commands.iter().any(|it| sources_one_of_several(*it)) => return None,
                Some(trap) if trap.handler.is_none() || is_alternative(trap.site, site) => {
                    return None;
                }
                Some(trap) => return Some(trap),
                None => between.push(command),
            }
        }
    }
    if subshell.is_some() || level == MOST_CALLER_LEVELS {
        return None;
    }
    let callers: Vec<Site> = match site.function() {
        Some(function) => function.callers().take(MOST_CALLERS).collect(),
        // Under a condition, it may be the part that runs only when the file is executed.
        None if site.parent().is_some() => Vec::new(),
        None => site.project.sourcing_sites(site.unit).take(MOST_CALLERS).collect(),
    };
    // A test that loads a script says nothing of how the script is used.
    let mut callers =
        callers.into_iter().filter(|it| it.name() != "trap" && is_in_test(*it) == is_in_test(site));
    callers.find_map(|call| in_force_before(call, between, level + 1))
}

fn sources_one_of_several(site: Site) -> bool {
    matches!(site.name(), "source" | ".") && site.edges().nth(1).is_some()
}

/// Whether a trap that a statement sets is still there when the statement is over.
fn outlasts(trap: Site, statement: Site) -> bool {
    let leaves = |site: Site| site.exits() || site.name() == "return" && statement.contains(site);
    let stays = |site: Site| {
        let mut steps = site.lineage_in_scope().take_while(|step| *step != statement);
        !steps.any(|step| step.starts_subshell() || step.later_siblings().any(leaves))
    };
    let mut calls = trap.function().into_iter().flat_map(Site::callers);
    let is_called_in_this_shell = trap.function().is_none()
        || statement.contains(trap)
        || calls.any(|call| statement.contains(call) && stays(call));
    stays(trap) && is_called_in_this_shell && !is_scoped(trap)
}

/// Two traps under different conditions may exclude each other.
fn is_alternative(one: Site, other: Site) -> bool {
    let is_choice = |site: Site| {
        matches!(site.slot(), Slot::Operand(1..))
            || matches!(site.kind(), CommandKind::If { .. } | CommandKind::Case { .. })
    };
    let is_conditional = |site: Site, apart: Site| {
        site.lineage_in_scope().take_while(|it| !it.contains(apart)).any(is_choice)
    };
    is_conditional(one, other) && is_conditional(other, one)
}
