//! One run from start to answer: wait, signal the victim, wait, look again.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex::{Regex, RegexSet};

use super::history::{COMMAND, History, Id};
use super::judge::{self, Blow};
use super::watch::Watch;
use super::{tmux, victims};
use crate::drill::outcome::Session;
use crate::drill::protocol::{Answer, Plan, Strike, Struck};
use crate::drill::{Failure, Fate, Listed, Request, Scenario, Snapshot};

/// How long a victim may keep us waiting once the rest is ready.
const VICTIM_PATIENCE: Duration = Duration::from_secs(5);

/// Teardown that is seen to be under way gets this many grace periods.
const MOST_GRACE_PERIODS: u32 = 3;

pub fn play(mut watch: Watch, plan: &Plan, stop_time: &Receiver<Duration>) -> Answer {
    let answer = match &plan.strike {
        Some(strike) => hit_and_look(&mut watch, &plan.request, strike),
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
    Ok(Answer::Undisturbed(judge::natural_course(&watch.history())))
}

fn hit_and_look(watch: &mut Watch, request: &Request, strike: &Strike) -> Result<Answer> {
    await_start(watch, request)?;
    let (victim, roster) = await_victim(watch, request, strike)?;
    let tmux_sessions = sessions(watch);

    let history = watch.history();
    let victim_command = history[victim].command.text.clone();
    let mut before = Snapshot { processes: listing(&history, &[]), tmux_sessions };
    let blow = Blow::aimed_at(victim, strike.signal, &history);
    let witnesses = history.running().collect();
    victims::send(&history, victim, strike.signal)
        .with_context(|| format!("`{victim_command}` ended by itself just before the signal"))?;
    drop(history);

    watch.note_strike(witnesses);
    await_aftermath(watch, &blow, request.grace)?;
    let tmux_sessions = sessions(watch);

    let history = watch.history();
    let left = blow.left_running(&history, &RegexSet::new(&request.keep)?);
    let survivors = left.iter().filter(|(_, fate)| *fate == Fate::Survivor);
    let fates = [&[(victim, Fate::Victim)], &left[..]].concat();
    before.mark(history[victim].pid, Fate::Victim);
    let scenario = Scenario {
        signal: strike.signal,
        victim: victim_command,
        survivors: survivors.map(|&(id, _)| history[id].command.text.clone()).collect(),
        casualties: Vec::new(),
        victim_ended: !history.is_running(victim),
        ran_afterwards: blow.ran_afterwards(&history),
        before,
        after: Snapshot { processes: listing(&history, &fates), tmux_sessions },
    };
    let suspects = blow.suspects(&history);
    Ok(Answer::Struck(Box::new(Struck { scenario, suspects, roster })))
}

/// `--after` counts from the ready line if there is one.
fn await_start(watch: &mut Watch, request: &Request) -> Result<()> {
    let is_over = |watch: &Watch| watch.history().running().next().is_none();
    if let Some(pattern) = &request.ready {
        while !watch.terminal.showed_ready_line() && !is_over(watch) {
            watch.tick_awaiting(&format!("a line of output that matches `{pattern}`"))?;
        }
    }
    if let Some(delay) = request.after {
        let due = watch.history().now() + delay;
        while watch.history().now() < due && !is_over(watch) {
            watch.tick_awaiting("the time given with --after")?;
        }
    } else if request.ready.is_none() {
        while !watch.is_calm() && !is_over(watch) {
            watch.tick_awaiting("a settled set of processes; say when with --ready or --after")?;
        }
    }
    Ok(())
}

/// Also gives the command lines of all that match.
fn await_victim(
    watch: &mut Watch,
    request: &Request,
    strike: &Strike,
) -> Result<(Id, Vec<String>)> {
    let pattern = request.victim.as_deref().map(Regex::new).transpose()?;
    let is_on_cue = request.ready.is_some() || request.after.is_some();
    let (began, give_up) = (watch.history().now(), watch.fair_time + VICTIM_PATIENCE);
    loop {
        let history = watch.history();
        let matches = victims::matching(&history, pattern.as_ref());
        // What had started by the cue needs a moment to show that it is long-lived.
        let is_clear = pattern.is_none() || history.has_sorted_out(began);
        if let Some(victim) = victims::whose_turn(&history, &matches, strike)
            && (if is_on_cue { is_clear } else { watch.is_calm() })
        {
            let roster = matches.iter().map(|&id| history[id].command.text.clone()).collect();
            return Ok((victim, roster));
        }
        let is_over = history.running().next().is_none();
        let is_hopeless = is_over || pattern.is_none() || watch.fair_time > give_up;
        let is_missing = matches.len() < strike.roster.len().max(1);
        drop(history);
        if is_missing && is_hopeless {
            // The command's status and its last words may still be on their way.
            watch.tick()?;
            bail!(why_no_victim(&watch.history(), request, strike, matches.len()));
        }
        watch.tick_awaiting("a process that matches --victim")?;
    }
}

fn why_no_victim(history: &History, request: &Request, strike: &Strike, found: usize) -> String {
    let status = history[COMMAND].status;
    let ending = match status.map(|status| (status.exit_status(), status.terminating_signal())) {
        Some((Some(code), _)) => format!("the command exited with status {code}"),
        Some((None, Some(signal))) => format!("the command was killed by signal {signal}"),
        Some((None, None)) | None => "the command ended".to_owned(),
    };
    let is_success = status.is_some_and(|status| status.exit_status() == Some(0));
    match &request.victim {
        _ if history.running().next().is_none() && history.turnover > 0 && is_success => {
            format!("{ending} before any signal was sent; send it sooner with --after or --ready")
        }
        _ if history.running().next().is_none() => {
            format!("{ending} before any signal was sent, and left nothing running")
        }
        None => format!(
            "{ending} before any signal was sent; name a process that it left running with --victim"
        ),
        Some(pattern) if strike.roster.is_empty() => {
            format!("no long-lived process matches --victim `{pattern}`")
        }
        Some(pattern) => format!(
            "--victim `{pattern}` matched {} processes in the first run and {found} in this one; \
             say when the command is up with --ready or --after",
            strike.roster.len()
        ),
    }
}

fn await_aftermath(watch: &mut Watch, blow: &Blow, grace: Duration) -> Result<()> {
    let struck_at = watch.fair_time;
    loop {
        watch.tick_awaiting("the end of the teardown")?;
        let history = watch.history();
        let periods = if blow.is_teardown_under_way(&history) { MOST_GRACE_PERIODS } else { 1 };
        let is_over = history.running().all(|id| history.is_orphaned_pause(id));
        if is_over || (watch.fair_time >= struck_at + grace * periods && watch.is_calm()) {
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
