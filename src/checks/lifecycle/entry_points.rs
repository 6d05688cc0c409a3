//! `orphaned-child` and `kill-without-wait`, in the script that a container starts with.
//!
//! `docker stop` sends TERM to that script alone. When it ends, or ten seconds later, all else is killed.

use super::CheckContext;
use super::facts::containers::{container_start, is_in_container};
use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::traps::Trap;
use super::facts::wording::is_work;
use super::facts::workloads::{is_follower, long_work, name_of};
use super::wrappers::{last_work, script_of};
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Site, calls};

/// Reports a script that passes the signal to nobody.
pub fn check<'p>(context: &CheckContext<'p>, start: Site<'p>, traps: &[Trap]) {
    if !traps.is_empty() {
        return;
    }
    let serves = |it: Site<'p>| long_work(it).filter(|it| !is_follower(*it));
    let last = last_work(context.unit, start);
    let last = last.filter(|it| serves(*it).is_some() || script_of(*it).is_some());
    let in_foreground = last.map(|it| (it, it, "put `exec` before the command"));
    let attended = || {
        let jobs = || context.sites().filter_map(Job::at);
        // The container lasts as long as the job that its script waits for, whatever that is called.
        let wait = context.project.top_level(context.unit).last().filter(|it| it.name() == "wait");
        let pids = wait.map(Trace::of_command);
        let is_awaited = |job: &Job| pids.as_ref().is_some_and(|it| job.is_source_of(it));
        let awaited = jobs().filter(is_awaited).map(|it| (it.site, it.main_command()));
        let named = jobs().filter_map(|it| Some((it.site, serves(it.site)?)));
        let (job, work) = named.chain(awaited.filter(|it| is_work(it.1))).next()?;
        let advice = "keep `pid=$!`, and set `trap 'kill \"$pid\"; wait \"$pid\"' TERM`";
        context.calls("wait").next().map(|_| (job, work, advice))
    };
    let Some((site, work, advice)) = in_foreground.or_else(attended) else { return };
    let message = format!(
        "`docker stop` signals only this shell, so `{}` gets no TERM, and is killed without a chance to save",
        name_of(work)
    );
    context
        .report(Rule::OrphanedChild, site, message, advice)
        .relate(start, "the container starts here");
}

/// Reports a handler that passes the signal on, and lets the container end before the server has.
pub fn hasty_handler(context: &CheckContext) {
    let is_main = |it: &Trap| {
        container_start(it.site).is_some() || it.catches("EXIT") && is_in_container(it.site)
    };
    for trap in
        context.traps().filter(|it| it.catches("TERM") || it.catches("EXIT")).filter(is_main)
    {
        let handler = trap.commands();
        let is_server = |job: &Job| long_work(job.site).is_some_and(|it| is_work(it));
        let jobs = || context.sites().filter_map(Job::at).filter(is_server);
        let mut kills = Kill::among(handler.iter().copied()).filter(|it| it.signal != "KILL");
        let Some(kill) = kills.find(|kill| jobs().any(|it| it.is_killed_by(kill))) else {
            continue;
        };
        let waits = |it: &Site| it.name() == "wait" || it.is_loop() || is_follower(*it);
        // The signal cuts the script's first `wait` short, so it takes a second.
        let goes_on = !trap.catches("EXIT") && !handler.iter().any(|it| it.exits());
        let waits_again = || {
            context.calls("wait").any(|it| it.is_in_loop())
                || context.calls("wait").nth(1).is_some()
        };
        let later =
            calls::in_shell(kill.site.after().chain(
                kill.site.function().into_iter().flat_map(Site::callers).flat_map(Site::after),
            ));
        let is_awaited = later.iter().any(waits) || goes_on && waits_again();
        if !is_awaited {
            let message = "nothing waits for the server to end, so the container stops and kills it in the middle of its shutdown";
            context
                .report(
                    Rule::KillWithoutWait,
                    kill.site,
                    message,
                    "put `wait \"$pid\"` after the `kill`",
                )
                .relate(trap.site, "the trap");
        }
    }
}
