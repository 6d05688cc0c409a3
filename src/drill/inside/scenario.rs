//! One run from start to answer: wait, signal the victim, wait, look again.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex::{Regex, RegexSet};

use super::history::{COMMAND, History, Id};
use super::judge::{self, AtSignal};
use super::watch::Watch;
use super::{tmux, victims};
use crate::drill::outcome::Session;
use crate::drill::protocol::{Answer, RunPlan, SignalPlan, Signalled};
use crate::drill::{Failure, Fate, Listed, Request, Scenario, Snapshot};

/// How long a victim may keep us waiting once the rest is ready.
const VICTIM_TIMEOUT: Duration = Duration::from_secs(5);

/// Teardown that is seen to be under way gets this many grace periods.
const MAX_GRACE_PERIODS: u32 = 3;

pub fn play(mut watch: Watch, plan: &RunPlan, stop_time: &Receiver<Duration>) -> Answer {
    let answer = match &plan.signal_plan {
        Some(signal_plan) => signal_and_observe(&mut watch, &plan.request, signal_plan),
        None => leave_undisturbed(&mut watch, stop_time),
    };
    answer.unwrap_or_else(|error| {
        // Holding the history keeps a runaway command from forking while we report it.
        let processes = listing(&watch.history(), &[]);
        Answer::Failed(Failure {
            cause: format!("{error:#}"),
            output: watch.terminal.output(),
            snapshot: Snapshot { processes, tmux_sessions: Vec::new() },
        })
    })
}

fn leave_undisturbed(watch: &mut Watch, stop_time: &Receiver<Duration>) -> Result<Answer> {
    let mut stop = Duration::MAX;
    while !watch.is_out_of_time() && watch.history().now() < stop {
        stop = stop_time.try_recv().unwrap_or(stop);
        watch.tick()?;
    }
    Ok(Answer::Undisturbed(judge::undisturbed_outcome(&watch.history())))
}

fn signal_and_observe(watch: &mut Watch, request: &Request, plan: &SignalPlan) -> Result<Answer> {
    await_start(watch, request)?;
    let (victim, victim_commands) = await_victim(watch, request, plan)?;
    let tmux_sessions = sessions(watch);

    let history = watch.history();
    let victim_command = history[victim].command.text.clone();
    let mut before = Snapshot { processes: listing(&history, &[]), tmux_sessions };
    let at_signal = AtSignal::record(victim, plan.signal, &history);
    let running_at_signal = history.running().collect();
    victims::send(&history, victim, plan.signal)
        .with_context(|| format!("`{victim_command}` ended by itself just before the signal"))?;
    drop(history);

    watch.note_signal(running_at_signal);
    await_teardown(watch, &at_signal, request.grace)?;
    let tmux_sessions = sessions(watch);

    let history = watch.history();
    let left = at_signal.left_running(&history, &RegexSet::new(&request.keep)?);
    let survivors = left.iter().filter(|(_, fate)| *fate == Fate::Survivor);
    let fates = [&[(victim, Fate::Victim)], &left[..]].concat();
    before.mark(history[victim].pid, Fate::Victim);
    let scenario = Scenario {
        signal: plan.signal,
        victim: victim_command,
        survivors: survivors.map(|&(id, _)| history[id].command.text.clone()).collect(),
        casualties: Vec::new(),
        victim_ended: !history.is_running(victim),
        ran_afterwards: at_signal.ran_afterwards(&history),
        before,
        after: Snapshot { processes: listing(&history, &fates), tmux_sessions },
    };
    let suspects = at_signal.suspects(&history);
    Ok(Answer::Signalled(Box::new(Signalled { scenario, suspects, victim_commands })))
}

/// `--after` counts from the ready line if there is one.
fn await_start(watch: &mut Watch, request: &Request) -> Result<()> {
    if let Some(pattern) = &request.ready {
        while !watch.terminal.showed_ready_line() && !watch.history().is_over() {
            watch.tick_awaiting(&format!("a line of output that matches `{pattern}`"))?;
        }
    }
    if let Some(delay) = request.after {
        let due = watch.history().now() + delay;
        while watch.history().now() < due && !watch.history().is_over() {
            watch.tick_awaiting("the time given with --after")?;
        }
    } else if request.ready.is_none() {
        while !watch.is_settled() && !watch.history().is_over() {
            watch.tick_awaiting("a settled set of processes; say when with --ready or --after")?;
        }
    }
    Ok(())
}

/// Also gives the command lines of all that match.
fn await_victim(
    watch: &mut Watch,
    request: &Request,
    plan: &SignalPlan,
) -> Result<(Id, Vec<String>)> {
    let pattern = request.victim.as_deref().map(Regex::new).transpose()?;
    let has_start_condition = request.ready.is_some() || request.after.is_some();
    let (began, give_up) = (watch.history().now(), watch.adjusted_time + VICTIM_TIMEOUT);
    loop {
        let history = watch.history();
        let matches = victims::matching(&history, pattern.as_ref());
        // A process that had started by then needs a moment to show that it is long-lived.
        let is_clear = pattern.is_none() || history.has_classified(began);
        if let Some(victim) = victims::choose(&history, &matches, plan)
            && (if has_start_condition { is_clear } else { watch.is_settled() })
        {
            let commands = matches.iter().map(|&id| history[id].command.text.clone());
            return Ok((victim, commands.collect()));
        }
        let gives_up = history.is_over() || pattern.is_none() || watch.adjusted_time > give_up;
        let is_missing = matches.len() < plan.victim_commands.len().max(1);
        drop(history);
        if is_missing && gives_up {
            // The command's status and its last output may still be on their way.
            watch.tick()?;
            bail!(why_no_victim(&watch.history(), request, plan, matches.len()));
        }
        watch.tick_awaiting("a process that matches --victim")?;
    }
}

fn why_no_victim(history: &History, request: &Request, plan: &SignalPlan, found: usize) -> String {
    let status = history[COMMAND].status;
    let ending = match status.map(|status| (status.exit_status(), status.terminating_signal())) {
        Some((Some(code), _)) => format!("the command exited with status {code}"),
        Some((None, Some(signal))) => format!("the command was killed by signal {signal}"),
        Some((None, None)) | None => "the command ended".to_owned(),
    };
    let is_success = status.is_some_and(|status| status.exit_status() == Some(0));
    match &request.victim {
        _ if history.is_over() && history.turnover > 0 && is_success => {
            format!("{ending} before any signal was sent; send it sooner with --after or --ready")
        }
        _ if history.is_over() => {
            format!("{ending} before any signal was sent, and left nothing running")
        }
        None => format!(
            "{ending} before any signal was sent; name a process that it left running with --victim"
        ),
        Some(pattern) if plan.victim_commands.is_empty() => {
            format!("no long-lived process matches --victim `{pattern}`")
        }
        Some(pattern) => format!(
            "--victim `{pattern}` matched {} processes in the first run and {found} in this one; \
             say when the command is up with --ready or --after",
            plan.victim_commands.len()
        ),
    }
}

fn await_teardown(watch: &mut Watch, at_signal: &AtSignal, grace: Duration) -> Result<()> {
    let signalled_at = watch.adjusted_time;
    loop {
        watch.tick_awaiting("the end of the teardown")?;
        let history = watch.history();
        let periods = if at_signal.is_teardown_under_way(&history) { MAX_GRACE_PERIODS } else { 1 };
        let is_over = history.running().all(|id| history.is_orphaned_pause(id));
        if is_over || (watch.adjusted_time >= signalled_at + grace * periods && watch.is_settled())
        {
            return Ok(());
        }
    }
}

fn sessions(watch: &Watch) -> Vec<Session> {
    let history = watch.history();
    let servers = history.running().map(|id| &history[id]).filter(|process| process.is_tmux_server);
    let servers: Vec<i32> = servers.map(|server| server.pid).collect();
    // A server cannot answer while the tracer is locked out.
    drop(history);
    tmux::sessions(&servers)
}

fn listing(history: &History, fates: &[(Id, Fate)]) -> Vec<Listed> {
    let listed = |id: Id| Listed {
        pid: history[id].pid,
        parent: (history.lineage(id).skip(1).find(|&above| history.is_running(above)))
            .map(|above| history[above].pid),
        command: history[id].command.text.clone(),
        is_tmux_server: history[id].is_tmux_server,
        fate: fates.iter().find(|(other, _)| *other == id).map(|&(_, fate)| fate),
    };
    history.running_in_tree_order().into_iter().map(listed).collect()
}
