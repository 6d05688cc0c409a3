//! `orphaned-child`: the script ends, and an agent or a server that it started runs on.

use itertools::Itertools;

use super::facts::containers::{container_start, is_in_container};
use super::facts::jobs::{Job, is_backgrounded, own_pid_file, runs_until_stopped};
use super::facts::kills::Kill;
use super::facts::traps::{MOST_TRAPS, Trap};
use super::facts::wording::is_in_test;
use super::facts::workloads::{
    ends_with_process, is_agent, is_follower, is_under_timeout, long_work, name_of, time_limit,
};
use super::vocabulary::{self, has_word};
use super::{CheckContext, entry_points, prompt, wrappers};
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Site, Slot, calls};

const RULE: Rule = Rule::OrphanedChild;
pub const DRILL: &str = "to confirm, run `shdrift drill -- SCRIPT` and look for survivors";
/// In seconds.
const BRIEF: u64 = 120;

pub fn check(context: &CheckContext) {
    let Some(first) = context.sites().next().filter(|it| !is_in_test(*it)) else { return };
    if !context.unit.is_file() || first.calls("trap").nth(MOST_TRAPS).is_some() {
        return;
    }
    let traps = Trap::in_family(first).filter(|it| it.handler.is_some() && !is_in_test(it.site));
    let traps: Vec<Trap> = traps
        .filter(|it| ["EXIT", "TERM", "INT"].iter().any(|signal| it.catches(signal)))
        .collect();
    wrappers::parent_first(context);
    // What a container's script leaves behind ends with the container.
    if let Some(start) = container_start(first) {
        entry_points::check(context, start, &traps);
        for job in context.sites().filter_map(Job::at) {
            wrappers::killed_job(context, &job);
        }
        return;
    }
    let mut agents = Vec::new();
    for site in context.sites() {
        match Job::at(site) {
            Some(job) => in_background(context, &job, &traps),
            None if is_agent(site) && !is_backgrounded(site) => agents.push(site),
            None => {}
        }
    }
    in_foreground(context, &agents, &traps);
}

fn in_background<'p>(context: &CheckContext<'p>, job: &Job<'p>, traps: &[Trap<'p>]) {
    if job.watches_its_parent() || wrappers::killed_job(context, job) {
        return;
    }
    // A program that is chosen at run time shows in the name of its pid.
    let is_called_agent = job.main_command().callee().is_none()
        && job.variables().iter().any(|it| has_word(it, vocabulary::AGENT_PROGRAMS));
    let Some(work) = long_work(job.site).or(is_called_agent.then(|| job.main_command())) else {
        return;
    };
    if is_follower(work) && attendant(job).is_none() {
        return never_stopped(context, job, traps);
    }
    let name = name_of(work);
    let stops_it = |trap: &Trap| trap.is_opaque() || trap.may_stop(job);
    let wait = attendant(job).or_else(|| poller(job).filter(|_| is_agent(work)));
    let Some(wait) = wait.filter(|_| !job.is_detached()) else { return };
    let stoppers: Vec<&Trap> = traps.iter().filter(|it| stops_it(it)).collect();
    if !stoppers.is_empty() {
        return one_signal_only(context, job, &name, &stoppers);
    }
    let handler = traps.iter().find(|it| it.catches("TERM") || it.catches("INT")).or(traps.first());
    let message = match handler {
        Some(_) => format!(
            "the handler does not stop this job, so after a signal `{name}` runs on with nobody watching"
        ),
        None => format!(
            "no trap stops this job, and it ignores Ctrl-C, so after a signal `{name}` runs on with nobody watching"
        ),
    };
    let place = if handler.is_some() { "the handler" } else { "a trap for EXIT, INT and TERM" };
    let advice = format!(
        "keep `pid=$!`, and in {place} run `kill \"$pid\" 2>/dev/null; wait \"$pid\"`; {DRILL}"
    );
    let mut reported = context.report(RULE, job.site, message, advice);
    reported.relate(wait, "the script waits here");
    handler.inspect(|it| _ = reported.relate(it.site, "the handler"));
}

/// Traps that stop the job on TERM and not on INT, or the other way round.
fn one_signal_only(context: &CheckContext, job: &Job, name: &str, stoppers: &[&Trap]) {
    let is_missed = |signal| stoppers.iter().all(|it| !it.catches(signal) && !it.catches("EXIT"));
    let (signal, excuse) = match (is_missed("INT"), is_missed("TERM")) {
        // A script with a pid file is stopped through that.
        (true, _) if own_pid_file(job.site).is_some() => return,
        (true, _) => ("INT", "a job that sets its own handler does get Ctrl-C"),
        (false, true) => ("TERM", "nothing in sight expects TERM"),
        (false, false) => return,
    };
    let message = format!("no trap stops this job on {signal}, so `{name}` then runs on");
    context
        .report(RULE, job.site, message, format!("add {signal} to the trap's signals; {DRILL}"))
        .relate(stoppers[0].site, "the trap")
        .slight(Some(excuse));
}

/// `tail -f log &`, which shows a log for as long as the script runs, and for ever after.
fn never_stopped(context: &CheckContext, job: &Job, traps: &[Trap]) {
    let mut tails = job.site.subtree().filter(|it| is_follower(*it));
    let sweeps = |it: Kill| {
        it.is_by_name || it.hits_own_shell() || it.hits_all_jobs() || job.is_killed_by(&it)
    };
    let mut kills =
        Kill::among(["kill", "pkill", "killall"].into_iter().flat_map(|it| job.site.calls(it)));
    let is_forgotten = job.pid_readers.is_empty() && !job.is_detached() && !kills.any(sweeps);
    if tails.next().is_some_and(|it| !ends_with_process(it))
        && is_forgotten
        && !traps.iter().any(Trap::is_opaque)
    {
        let message = "nothing stops this `tail`, so each run leaves one behind";
        let advice =
            format!("keep `pid=$!`, and have a trap for EXIT run `kill \"$pid\"`; {DRILL}");
        context
            .report(RULE, job.site, message, advice)
            .slight(is_in_container(job.site).then_some("it ends with its container"));
    }
}

/// A loop that watches pids, where the job's own has gone through a file or a list.
fn poller<'p>(job: &Job<'p>) -> Option<Site<'p>> {
    let is_handed_on =
        job.site.function().is_some() && job.site.repeats() && !job.pid_readers.is_empty();
    let polls = |it: &Site| Kill::at(*it).is_some_and(|it| it.signal == "0") && it.repeats();
    job.site.calls("kill").find(polls).filter(|_| is_handed_on && job.pid_file().is_none())
}

/// The command by which the script stays with the job until that ends.
fn attendant<'p>(job: &Job<'p>) -> Option<Site<'p>> {
    let later = job.site.after().chain(
        job.site.function().into_iter().flat_map(Site::callers).take(2).flat_map(Site::after),
    );
    let is_its_pid = |site: Site<'p>, words| {
        let trace = Trace::of(site, words);
        job.is_source_of(&trace) || job.variables().iter().any(|name| trace.reads(name))
    };
    let waits = |site: &Site<'p>| match Kill::at(*site) {
        Some(kill) => {
            let is_loop_test = site.lineage_in_scope().any(|it| {
                matches!(it.slot(), Slot::Condition(_)) && it.parent().is_some_and(Site::is_loop)
            });
            kill.signal == "0" && is_loop_test && is_its_pid(*site, kill.arguments)
        }
        None => {
            site.name() == "wait"
                && (site.flags("p").operands.is_empty() || is_its_pid(*site, site.arguments()))
        }
    };
    // After a kill, a `wait` only sees it end.
    let is_killed = |site: &Site| {
        Kill::among([*site]).any(|it| job.is_killed_by(&it))
            && site.conditions().count() <= job.site.conditions().count()
            && !site.lineage_in_scope().any(|it| Job::at(it).is_some())
    };
    calls::in_shell(later).into_iter().take_while(|it| !is_killed(it)).find(waits)
}

/// Why a signal does not reach an agent in the foreground.
struct Unreached<'p> {
    agent: Site<'p>,
    message: String,
    /// Another command that takes part, and how.
    other: Option<(Site<'p>, &'static str)>,
    /// Why it is only a note.
    excuse: Option<&'static str>,
}

/// One finding stands for all the agents of a file, since one change mends them.
fn in_foreground<'p>(context: &CheckContext<'p>, agents: &[Site<'p>], traps: &[Trap<'p>]) {
    let found = agents.iter().filter_map(|&it| unreached(it, traps));
    let mut found = found.sorted_by_key(|it| it.excuse.is_some());
    let Some(Unreached { agent, message, other, excuse }) = found.next() else { return };
    let advice = format!(
        "run it with `& pid=$!` and `wait \"$pid\"`, and have a trap for INT and TERM run `kill \"$pid\"`; {DRILL}"
    );
    let mut reported = context.report(RULE, agent, message, advice);
    reported.slight(excuse);
    other.inspect(|(site, text)| _ = reported.relate(*site, *text));
    found.for_each(|it| _ = reported.relate(it.agent, "and here"));
}

fn unreached<'p>(agent: Site<'p>, traps: &[Trap<'p>]) -> Option<Unreached<'p>> {
    let name = name_of(agent);
    let is_brief = time_limit(agent).is_some_and(|it| (1..=BRIEF).contains(&it));
    let excuse = is_brief.then_some("its time limit ends it soon");
    if is_under_timeout(agent) && (!traps.is_empty() || runs_until_stopped(agent)) {
        let message = format!(
            "`timeout` takes `{name}` out of the terminal's process group, so Ctrl-C does not stop it"
        );
        let other = traps.first().map(|it| (it.site, "this cannot run before the agent ends"));
        return Some(Unreached { agent, message, other, excuse });
    }
    let passes_it_on = |trap: &Trap| {
        trap.catches("TERM")
            || trap.is_opaque()
            || Kill::among(trap.commands()).any(|it| it.is_by_name || it.hits_own_shell())
    };
    if traps.iter().any(passes_it_on) {
        return None;
    }
    if let Some(writer) = own_pid_file(agent) {
        let message =
            format!("TERM to the pid in the pid file ends only the script, and `{name}` works on");
        return Some(Unreached { agent, message, other: Some((writer, "the pid file")), excuse });
    }
    // Nobody sends TERM to a chat, which waits for its user between two turns.
    let chats = || agent.calls("read").any(|it| prompt::is_prompt(it) && it.is_in_loop());
    if !runs_until_stopped(agent) && !agent.is_in_loop() || chats() {
        return None;
    }
    Some(match traps.iter().find(|it| it.catches("EXIT")) {
        Some(trap) => {
            let message = format!("on TERM the script cleans up and ends, while `{name}` works on");
            Unreached { agent, message, other: Some((trap.site, "the cleanup")), excuse }
        }
        None => {
            let message = format!("TERM ends only this loop, and `{name}` works on");
            let excuse = Some("Ctrl-C reaches both, and nothing in sight expects TERM");
            Unreached { agent, message, other: None, excuse }
        }
    })
}
