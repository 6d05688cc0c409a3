//! `happy-path-cleanup`: a background job is killed only when all goes well.

use super::facts::containers::container_start;
use super::facts::jobs::{Job, pid_file_written};
use super::facts::kills::{Kill, ends_something};
use super::facts::traps::{MOST_TRAPS, Trap};
use super::facts::wording::is_work;
use super::orphans::DRILL;
use super::{CheckContext, probes};
use crate::base::rule::Rule;
use crate::checks::Probe;
use crate::semantic::trace::Trace;
use crate::semantic::{Site, Slot, calls};
use crate::syntax::{CommandKind, Connector};
use crate::targets::Feature;

const RULE: Rule = Rule::HappyPathCleanup;
pub const EXIT_ON_SIGNALS: &str = "trap 'exit 129' HUP; trap 'exit 130' INT; trap 'exit 143' TERM";
const MOST_CALLERS: usize = 4;

pub fn check(context: &CheckContext) {
    context.calls("kill").filter_map(Kill::at).for_each(|it| own_end_on_success(context, &it));
    // Among more traps than are looked at, any may be the one that stops a job.
    let jobs = context
        .sites()
        .filter_map(Job::at)
        .filter(|it| it.site.calls("trap").nth(MOST_TRAPS).is_none());
    // What a container's script leaves behind ends with the container.
    let jobs = jobs.filter(|it| container_start(it.site).is_none());
    for job in jobs.filter(|it| !it.is_time_limited() && !it.watches_its_parent()) {
        let mut traps: Vec<Trap> = Trap::in_family(job.site).collect();
        traps.retain(|trap| trap.handler.is_some());
        let on_exit = || traps.iter().filter(|trap| trap.catches("EXIT"));
        match on_exit().find(|trap| trap.may_stop(&job)) {
            Some(trap) if trap_falls_short(context, &job, trap, &traps) => {}
            Some(trap) => exit_before_trap(context, &job, trap),
            None if on_exit().any(Trap::is_opaque) => {}
            None if traps.iter().any(|it| it.catches("RETURN") && it.may_stop(&job)) => {}
            None => {
                let traps_errors = traps.iter().any(|it| it.catches("ERR") && it.may_stop(&job));
                exit_before_kill(context, &job, traps_errors);
            }
        }
    }
}

/// `server && kill $$`, which is to end the rest of a pipeline.
fn own_end_on_success(context: &CheckContext, kill: &Kill) {
    let Some(list) = kill.site.parent().filter(|_| kill.terminates() && kill.hits_own_shell())
    else {
        return;
    };
    let CommandKind::AndOr { connectors, .. } = list.kind() else { return };
    let is_last = list.last_child() == Some(kill.site) && list.after().next().is_none();
    let work = list.children().next().filter(|it| is_work(*it) && *it != kill.site);
    if work.is_some()
        && is_last
        && list.is_in_subshell()
        && connectors.iter().all(|it| *it == Connector::And)
    {
        let message = "this only runs if the command succeeds, so after a crash the script and its other processes stay";
        context.report(RULE, kill.site, message, format!("put `;` in place of the `&&`; {DRILL}"));
    }
}

/// Advice on a cleanup that is lost. If that is a kill, a drill shows what it leaves running.
pub fn with_drill(advice: &str, lost: Site) -> String {
    if ends_something(lost) { format!("{advice}; {DRILL}") } else { advice.to_owned() }
}

/// Reports an EXIT trap that the shell skips on a signal, or whose list of jobs is empty there.
fn trap_falls_short(context: &CheckContext, job: &Job, trap: &Trap, traps: &[Trap]) -> bool {
    let shells = trap.site.shells() - Feature::ExitTrapOnSignal.shells();
    let Some(shell) = shells.first() else { return false };
    let catches_term = traps.iter().any(|it| it.catches("TERM"))
        || job.site.definitions("TRAPTERM").next().is_some();
    let lists_jobs =
        Kill::among(trap.commands()).any(|kill| kill.trace().runs(&["jobs"]).is_some());
    let (message, advice, probe) = if lists_jobs {
        let message =
            format!("`$(jobs -p)` is empty in {shells}, so the trap does not kill this job");
        (message, "keep the pid from `$!`, and kill that".to_owned(), Probe::None)
    } else if !catches_term {
        let message = format!(
            "under {shells} no EXIT trap runs when TERM or INT ends the script, so this job lives on"
        );
        let advice = format!("add `{EXIT_ON_SIGNALS}`");
        (message, advice, probes::exit_trap_on_term(trap, shell))
    } else {
        return false;
    };
    context
        .report(RULE, job.site, message, format!("{advice}; {DRILL}"))
        .relate(trap.site, "the trap")
        .under(shells)
        .prove_with(probe);
    true
}

fn exit_before_trap(context: &CheckContext, job: &Job, trap: &Trap) {
    let later: Vec<Site> = job.site.after().collect();
    let Some(position) = later.iter().position(|it| *it == trap.site) else { return };
    let is_covered = Trap::in_family(job.site).any(|it| it.site != trap.site && it.may_stop(job));
    let way_out = later[..position].iter().find_map(|it| way_out(job, *it, false));
    if let Some((exit, cause)) = way_out.filter(|_| !is_covered) {
        let message = format!(
            "this job lives on if the script ends before the trap is set, as it does {cause}"
        );
        context
            .report(RULE, job.site, message, "set the trap right after the job starts")
            .relate(exit, "the script can end here")
            .relate(trap.site, "the trap");
    }
}

fn exit_before_kill(context: &CheckContext, job: &Job, traps_errors: bool) {
    let calls = job.site.function().into_iter().flat_map(Site::callers).take(MOST_CALLERS);
    // A function that leaves a pid file starts a daemon, and one that waits has seen its job end.
    let is_settled = job
        .site
        .after()
        .flat_map(Site::subtree)
        .any(|it| pid_file_written(it).is_some() || waits_for(job, it));
    let calls = calls.filter(|_| !is_settled);
    let mut paths = std::iter::once(job.site).chain(calls).map(Site::after);
    let found = match paths.find_map(|later| until_kill(job, later)) {
        Some((between, kill)) => {
            let exit = between.iter().find_map(|it| way_out(job, *it, traps_errors));
            exit.or_else(|| interruption(job, &between)).map(|it| (it, kill))
        }
        None => killed_on_success(job),
    };
    // A job with a pid file, which only a shared stop function kills, is meant to stay.
    let is_daemon = |kill: Site| job.pid_file().is_some() && Kill::at(kill).is_none();
    if let Some(((exit, cause), kill)) = found.filter(|it| !is_daemon(it.1)) {
        let message =
            format!("this job lives on if the script ends before its `kill`, as it does {cause}");
        context
            .report(RULE, job.site, message, format!("{}; {DRILL}", trap_advice(job)))
            .relate(exit, "the script can end here")
            .relate(kill, "it is killed only here");
    }
}

/// Work during which Ctrl-C ends the script, and not an endless loop such as a spinner.
/// bash does let Ctrl-C end a job that is a function call, so the loop must be in the job itself.
fn interruption<'p>(job: &Job, between: &[Site<'p>]) -> Option<(Site<'p>, &'static str)> {
    let ends_loop = |it: Site| matches!(it.name(), "break" | "return") || it.exits();
    let is_endless = |it: Site| it.is_endless() && !it.subtree().any(ends_loop);
    let is_trapped = Trap::in_family(job.site).any(|it| it.catches("INT") && it.may_stop(job));
    let works = |it: &&Site| calls::in_shell([**it]).into_iter().any(is_work);
    let work = between.iter().find(works).filter(|_| !is_trapped)?;
    job.site.subtree().any(is_endless).then_some((*work, "on Ctrl-C, which a job ignores"))
}

fn trap_advice(job: &Job) -> String {
    let (site, shells) = (job.site, job.site.shells());
    let has_trap =
        |signal| Trap::in_family(site).any(|it| it.handler.is_some() && it.catches(signal));
    // The job may have ended by then, and under `set -e` a failed `kill` would change the status.
    let kill = "kill \"$pid\" 2>/dev/null || :";
    let advice = if has_trap("EXIT") {
        format!(
            "keep its pid with `pid=$!`, and add `{kill}` to the EXIT trap, since a second trap would replace that"
        )
    } else if site.function().is_some() && shells.any_has(Feature::ExitTrapOnReturn) {
        format!(
            "keep its pid in a global with `pid=$!`, and set `trap '{kill}' EXIT` outside the function"
        )
    } else {
        format!("kill it in a trap, set right after it starts: `pid=$!; trap '{kill}' EXIT`")
    };
    match shells.all_have(Feature::ExitTrapOnSignal) || has_trap("TERM") {
        true => advice,
        false => format!("{advice}, and add `{EXIT_ON_SIGNALS}`"),
    }
}

/// `work && kill "$pid"`, with no other kill after it.
fn killed_on_success<'p>(job: &Job<'p>) -> Option<((Site<'p>, &'static str), Site<'p>)> {
    let later = job.site.after();
    let mut all = later.flat_map(Site::subtree).filter(|it| kills(job, *it));
    let (Some(kill), None) = (all.next(), all.next()) else { return None };
    let CommandKind::AndOr { connectors, .. } = kill.parent()?.kind() else { return None };
    let work = kill.parent()?.children().next().filter(|it| *it != kill && is_work(*it))?;
    connectors
        .iter()
        .all(|it| *it == Connector::And)
        .then_some(((work, "when a command fails"), kill))
}

/// The statements between a job and the kill that ends it when all goes well.
fn until_kill<'p>(
    job: &Job,
    later: impl Iterator<Item = Site<'p>>,
) -> Option<(Vec<Site<'p>>, Site<'p>)> {
    let mut between = Vec::new();
    for statement in later {
        let is_on_main_path = |site: &Site| !is_on_side_path(job, *site, statement);
        let commands = || statement.subtree().filter(|it| it.function() == statement.function());
        if let Some(kill) = commands().filter(|it| kills(job, *it)).find(is_on_main_path) {
            return Some((between, kill));
        }
        if commands().filter(|it| waits_for(job, *it)).any(|it| is_on_main_path(&it)) {
            return None;
        }
        between.push(statement);
    }
    None
}

/// Whether a simple command kills the job, itself or through a function.
fn kills(job: &Job, site: Site) -> bool {
    !site.words().is_empty()
        && Kill::among(calls::in_shell([site]))
            .any(|it| job.is_killed_by(&it) || it.hits_all_jobs())
}

fn waits_for(job: &Job, site: Site) -> bool {
    let operands = site.flags("p").operands;
    site.name() == "wait" && (operands.is_empty() || job.is_source_of(&Trace::of(site, operands)))
}

fn is_about(job: &Job, site: Site) -> bool {
    site.mentions("!") || job.variables().iter().any(|name| site.mentions(name))
}

/// Whether a command within a statement depends on more than the job's being there.
fn is_on_side_path(job: &Job, site: Site, statement: Site) -> bool {
    let is_side_step = |step: Site| {
        let Some(parent) = step.parent() else { return false };
        let is_choice = matches!(parent.kind(), CommandKind::If { .. } | CommandKind::Case { .. });
        let is_branch = matches!(step.slot(), Slot::Operand(1..))
            || is_choice && matches!(step.slot(), Slot::Body(_));
        let asks_only_about_job = parent.children().next().is_some_and(|condition| {
            is_about(job, condition)
                && condition.subtree().all(|it| !is_work(it) && it.callee().is_none())
        });
        is_branch && !asks_only_about_job || step.later_siblings().any(Site::leaves)
    };
    site.exits() || site.lineage().take_while(|step| *step != statement).any(is_side_step)
}

/// A command within a statement at which the script can end while the job runs.
fn way_out<'p>(
    job: &Job,
    statement: Site<'p>,
    traps_errors: bool,
) -> Option<(Site<'p>, &'static str)> {
    let steps = |site: Site<'p>| site.lineage().take_while(move |it| statement.contains(*it));
    // The job has been killed on the way here, or found dead.
    let is_settled = |site: Site| {
        let mut earlier = site.before().take_while(|it| statement.contains(*it));
        let is_condition = |it: Site| matches!(it.slot(), Slot::Condition(_) | Slot::Operand(_));
        kills(job, site)
            || earlier.any(|it| {
                is_condition(it) && is_about(job, it) || it.subtree().any(|it| kills(job, it))
            })
    };
    let own = || statement.subtree().filter(|it| it.function() == statement.function());
    let leaves = |site: &Site<'p>| {
        (site.exits() || site.name() == "return") && !steps(*site).any(Site::starts_subshell)
    };
    if let Some(exit) = own().filter(leaves).find(|it| !is_settled(*it)) {
        return Some((exit, "on an early way out"));
    }
    let can_fail = |site: &Site<'p>| {
        let works = |it: Site| {
            (is_work(it) || it.name() == "grep" || it.is_test()) && !it.ignores_errexit()
        };
        !site.words().is_empty()
            && !site.ignores_errexit()
            && !steps(*site).any(|it| Job::at(it).is_some())
            && calls::in_shell([*site]).into_iter().any(works)
    };
    let failing = own().filter(can_fail).find(|it| !is_settled(*it));
    let failing = failing.filter(|it| !traps_errors && it.has_errexit());
    failing.map(|site| (site, "when a command fails under `set -e`"))
}
