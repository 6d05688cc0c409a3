//! `orphaned-child`: the script ends, and an agent or a server that it started runs on.

use super::CheckContext;
use super::facts::jobs::{Job, pid_file_written};
use super::facts::kills::Kill;
use super::facts::traps::{MOST_TRAPS, Trap};
use super::facts::wording::is_in_test;
use super::facts::workloads::{is_agent, is_under_timeout, long_work};
use crate::base::rule::Rule;
use crate::semantic::trace::{Trace, spelling};
use crate::semantic::{Site, Slot, calls};
use crate::syntax::CommandKind;

const RULE: Rule = Rule::OrphanedChild;
const DRILL: &str = "to confirm, run `shdrift drill -- SCRIPT` and look for survivors";

pub fn check(context: &CheckContext) {
    let Some(first) = context.sites().next().filter(|it| !is_in_test(*it)) else { return };
    if !context.unit.is_file() || first.calls("trap").nth(MOST_TRAPS).is_some() {
        return;
    }
    let traps = Trap::in_family(first).filter(|it| it.handler.is_some());
    let traps: Vec<Trap> = traps
        .filter(|it| ["EXIT", "TERM", "INT"].iter().any(|signal| it.catches(signal)))
        .collect();
    for site in context.sites() {
        match Job::at(site) {
            Some(job) => in_background(context, &job, &traps),
            None if is_agent(site) && !is_backgrounded(site) => {
                in_foreground(context, site, &traps)
            }
            None => {}
        }
    }
}

/// Itself, or through every call of its function.
pub fn is_backgrounded(site: Site) -> bool {
    fn within(site: Site, depth: usize) -> bool {
        let mut callers = site.function().into_iter().flat_map(Site::callers).peekable();
        site.lineage_in_scope().any(|it| matches!(it.kind(), CommandKind::Background(_)))
            || depth > 0 && callers.peek().is_some() && callers.all(|it| within(it, depth - 1))
    }
    within(site, 3)
}

fn in_background<'p>(context: &CheckContext<'p>, job: &Job<'p>, traps: &[Trap<'p>]) {
    let Some(work) = long_work(job.site).filter(|_| !job.watches_its_parent()) else { return };
    let name = program_of(work);
    let kills: Vec<Kill> =
        Kill::among(job.site.calls("kill")).filter(|it| job.is_killed_by(it)).collect();
    if let Some(kill) = kills.first()
        && let Some(between) = wrapper(job, work).filter(|_| !reaches_descendants(job.site))
    {
        let message = format!("`$!` is {between}, so the `kill` of it leaves `{name}` running");
        let advice = format!(
            "start the job after `set -m`, and kill its whole group: `kill -- \"-$pid\"`; {DRILL}"
        );
        context
            .report(RULE, job.site, message, advice)
            .relate(kill.site, "this kills only that process");
        return;
    }
    let stops_it = |trap: &Trap| trap.is_opaque() || trap.may_stop(job);
    let Some(wait) = attendant(job).filter(|_| !job.is_detached() && !traps.iter().any(stops_it))
    else {
        return;
    };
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

fn program_of(site: Site) -> String {
    let word = site.launched().get(if site.callee().is_some() { 2 } else { 0 });
    word.map(|it| spelling(site, it)).unwrap_or_default()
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
    let is_killed = |site: &Site| Kill::among([*site]).any(|it| job.is_killed_by(&it));
    calls::in_shell(later).into_iter().take_while(|it| !is_killed(it)).find(waits)
}

/// What stands between `$!` and the work, and passes no signal on.
fn wrapper(job: &Job, work: Site) -> Option<&'static str> {
    let inner = job.site.children().next()?;
    if calls::in_shell([inner]).iter().any(|it| it.name() == "trap") || work.name() == "exec" {
        return None;
    }
    let in_job = || work.lineage().take_while(|it| *it != job.site);
    let is_in_pipeline = in_job().any(|it| matches!(it.slot(), Slot::Stage(_)));
    match inner.kind() {
        CommandKind::Pipeline(_) if !inner.last_child()?.contains(work) => {
            Some("the last stage of the pipeline")
        }
        CommandKind::Pipeline(_) => None,
        _ if work == inner || work.unit.id != inner.unit.id && work.function().is_none() => None,
        // bash may run the last command of a subshell in the subshell's own process.
        _ if inner.contains(work)
            && !is_in_pipeline
            && !in_job().any(Site::is_loop)
            && work.after().next().is_none() =>
        {
            None
        }
        _ => Some("a subshell"),
    }
}

/// Whether the script, somewhere, kills a process group or looks for a process's children.
fn reaches_descendants(site: Site) -> bool {
    let is_group = |kill: Kill| {
        kill.hits_own_shell()
            || kill
                .arguments
                .iter()
                .any(|it| it.leading_text().0.starts_with(['-', '%']) && it.plain() != Some("--"))
    };
    Kill::among(site.calls("kill")).any(is_group)
        || ["pkill", "pgrep", "killall"].iter().any(|it| site.calls(it).next().is_some())
        || site.calls("ps").any(|it| it.text(it.span()).contains("ppid"))
}

/// Whether a `while` loop runs it, which the user is expected to interrupt.
fn runs_until_stopped(site: Site, depth: usize) -> bool {
    let mut callers = site.function().into_iter().flat_map(Site::callers);
    site.lineage_in_scope().any(|it| matches!(it.kind(), CommandKind::While { .. }))
        || depth > 0 && callers.any(|it| runs_until_stopped(it, depth - 1))
}

fn in_foreground<'p>(context: &CheckContext<'p>, agent: Site<'p>, traps: &[Trap<'p>]) {
    let kills_children = |trap: &Trap| {
        trap.is_opaque()
            || Kill::among(trap.commands()).any(|it| it.is_by_name || it.hits_own_shell())
    };
    let name = program_of(agent);
    let catches_term = traps.iter().any(|it| it.catches("TERM"));
    let own_pid_file = || {
        let writes_own = |it: &Site| pid_file_written(*it).is_some() && it.reads("$");
        agent.calls("echo").chain(agent.calls("printf")).find(writes_own)
    };
    let (message, other) = if is_under_timeout(agent)
        && (!traps.is_empty() || runs_until_stopped(agent, 3))
    {
        let message = format!(
            "`timeout` takes `{name}` out of the terminal's process group, so Ctrl-C does not stop it"
        );
        (message, traps.first().map(|it| (it.site, "this cannot run before the agent ends")))
    } else if catches_term || traps.iter().any(kills_children) {
        return;
    } else if let Some(writer) = own_pid_file() {
        (
            format!("TERM to the pid in the pid file ends only the script, and `{name}` works on"),
            Some((writer, "the pid file")),
        )
    } else if let Some(trap) =
        traps.iter().find(|it| it.catches("EXIT")).filter(|_| agent.repeats())
    {
        (
            format!("on TERM the script cleans up and ends, while `{name}` works on"),
            Some((trap.site, "the cleanup")),
        )
    } else {
        return;
    };
    let advice = format!(
        "run it with `& pid=$!` and `wait \"$pid\"`, and have a trap for INT and TERM run `kill \"$pid\"`; {DRILL}"
    );
    let mut reported = context.report(RULE, agent, message, advice);
    other.inspect(|(site, text)| _ = reported.relate(*site, *text));
}
