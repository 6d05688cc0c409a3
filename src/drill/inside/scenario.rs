//! One run from start to answer: wait, signal the victim, wait, look again.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex::{Regex, RegexSet};

use super::history::{COMMAND, History, Id, Process};
use super::judge::{self, AtSignal};
use super::startup::Startup;
use super::tmux::{self, Layout};
use super::victims;
use super::watch::Watch;
use super::work::Work;
use crate::drill::protocol::{Answer, RunPlan, SignalPlan, Signalled};
use crate::drill::{Ending, Failure, Fate, Listed, Request, Scenario, Snapshot};

/// How long a victim may keep us waiting once the rest is ready.
const VICTIM_TIMEOUT: Duration = Duration::from_secs(5);

/// Teardown that is seen to be under way gets this many grace periods.
const MAX_GRACE_PERIODS: u32 = 3;

/// Of the output of a command that has ended.
const LAST_LINES: usize = 10;

pub fn play(mut watch: Watch, plan: &RunPlan, stop_time: &Receiver<Duration>) -> Answer {
    let mut was_put_off = false;
    let answer = match &plan.signal_plan {
        Some(signal_plan) => await_start(&mut watch, &plan.request, signal_plan.start_limit)
            .and_then(|start| {
                let victim = await_victim(&mut watch, &plan.request, signal_plan);
                was_put_off = start.was_put_off && victim.is_err();
                signal_and_observe(&mut watch, plan, signal_plan, start, victim?)
            }),
        None => leave_undisturbed(&mut watch, stop_time),
    };
    answer.unwrap_or_else(|error| {
        // Holding the history keeps a runaway command from forking while we report it.
        let history = watch.history();
        let (output, mut cause) = (watch.terminal.output(), format!("{error:#}"));
        // A launcher that died explains whatever else went wrong, so that comes first.
        if let Some(death) = ending(&history, &output).filter(|ending| ending.status != 0)
            && !cause.starts_with(&death.to_string())
        {
            cause = format!("{death}; {cause}");
        }
        let snapshot = snapshot(&history, &[], Layout::default());
        Answer::Failed(Failure { cause, output, snapshot, was_put_off })
    })
}

/// How the wait for the command's start ended.
#[derive(Default)]
struct Start {
    was_put_off: bool,
    /// Why the command may not be up.
    warning: Option<String>,
    idle_since: Option<Duration>,
}

fn leave_undisturbed(watch: &mut Watch, stop_time: &Receiver<Duration>) -> Result<Answer> {
    let mut stop = Duration::MAX;
    while !watch.is_out_of_time() && watch.history().now() < stop {
        stop = stop_time.try_recv().unwrap_or(stop);
        watch.tick()?;
    }
    Ok(Answer::Undisturbed(judge::undisturbed_outcome(&watch.history())))
}

fn signal_and_observe(
    watch: &mut Watch,
    plan: &RunPlan,
    &SignalPlan { signal, .. }: &SignalPlan,
    Start { warning, idle_since, .. }: Start,
    (victim, victim_commands): (Id, Vec<String>),
) -> Result<Answer> {
    let mut work = Work::record(plan, &running_pids(watch, |_| true));
    let layout = tmux_layout(watch);

    let history = watch.history();
    work.forget_removed();
    let had_work = !work.is_empty();
    let victim_command = history[victim].command.clone();
    let before = snapshot(&history, &[(victim, Fate::Victim)], layout);
    let launcher = ending(&history, &watch.terminal.output());
    let at_signal = AtSignal::record(victim, signal, &history);
    let running_at_signal = history.running().collect();
    victims::send(&history, victim, signal).with_context(|| {
        format!("`{}` ended by itself just before the signal", victim_command.text)
    })?;
    drop(history);

    watch.note_signal(running_at_signal);
    await_teardown(watch, &at_signal, plan.request.grace)?;
    let layout = tmux_layout(watch);

    let history = watch.history();
    let mut warnings = Vec::from_iter(warning);
    if let Some(death) = launcher.as_ref().filter(|ending| ending.status != 0) {
        warnings
            .insert(0, format!("{death} before the signal, so it may have started only a part"));
    }
    if let Some(command) = at_signal.discarding_command(&history).filter(|_| !had_work) {
        warnings.push(format!(
            "`{}` ran after the signal, with no uncommitted work there to lose; \
             try a stand-in that edits a file, with --stub NAME=FILE",
            command.text
        ));
    }
    let left = at_signal.left_running(&history, &RegexSet::new(&plan.request.keep)?);
    let survivors = left.iter().filter(|(_, fate)| *fate == Fate::Survivor);
    let fates = [&[(victim, Fate::Victim)], &left[..]].concat();
    let mut scenario = Scenario {
        signal,
        victim_pane: before
            .victim()
            .and_then(|it| before.lineage(it).find_map(|it| it.pane.clone())),
        victim_shell: victim_command.dialect(),
        victim: victim_command.text,
        survivors: survivors.map(|&(id, _)| history[id].command.text.clone()).collect(),
        casualties: Vec::new(),
        lost_files: Vec::new(),
        warnings,
        launcher,
        victim_ended: !history.is_running(victim),
        ran_afterwards: at_signal.ran_afterwards(&history),
        before,
        after: snapshot(&history, &fates, layout),
    };
    let suspects = at_signal.suspects(&history);
    drop(history);
    scenario.lost_files = work.lost_files();
    scenario.warnings.append(&mut work.warnings);
    Ok(Answer::Signalled(Box::new(Signalled { scenario, suspects, idle_since, victim_commands })))
}

/// `--after` counts from the ready line if there is one.
fn await_start(watch: &mut Watch, request: &Request, limit: Duration) -> Result<Start> {
    let (mut start, mut startup) = (Start::default(), Startup::new(request)?);
    if let Some(pattern) = &request.ready {
        while !watch.terminal.showed_ready_line() && !watch.history().is_over() {
            watch.tick_awaiting(&format!("a line of output that matches `{pattern}`"))?;
        }
    }
    if let Some(delay) = request.after {
        let due = watch.history().now() + delay;
        while watch.history().now() < due && !watch.history().is_over() {
            watch.tick_awaiting("the time given with --after")?;
            startup.look(&watch.history(), watch.adjusted_time);
        }
    } else if request.ready.is_none() {
        while !watch.history().is_over() {
            if watch.is_settled() {
                if startup.wait().is_none() || watch.history().now() >= limit {
                    break;
                }
                start.was_put_off = true;
            }
            watch.tick_awaiting("a settled set of processes; say when with --ready or --after")?;
            startup.look(&watch.history(), watch.adjusted_time);
        }
    }
    if request.ready.is_some() {
        return Ok(start);
    }
    start.idle_since = startup.wait().map(|_| watch.last_turnover);
    let history = watch.history();
    let is_churning = request.after.is_none() && history.is_running(COMMAND) && watch.is_churning();
    let wait = startup.wait().map(|wait| {
        format!("{wait}; give it what it waits for with --stub NAME=FILE, or say when it is up with --ready")
    });
    let churn =
        || "it kept running new commands; say when it is up with --ready or --after".to_owned();
    let reason = wait.or_else(|| startup.dead_end(&history)).or_else(|| is_churning.then(churn));
    start.warning =
        reason.map(|it| format!("the command may still have been starting at the signal: {it}"));
    Ok(start)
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
    let ending = ending(history, "");
    let is_success = ending.as_ref().is_some_and(|ending| ending.status == 0);
    let ending = ending.map_or("the command ended".to_owned(), |ending| ending.to_string());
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

/// `None` while the command runs.
fn ending(history: &History, output: &str) -> Option<Ending> {
    let status = history[COMMAND].status?;
    let signal = status.terminating_signal();
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let last_lines = &lines[lines.len().saturating_sub(LAST_LINES)..];
    Some(Ending {
        status: status.exit_status().or(signal.map(|signal| 128 + signal))?,
        signal,
        output: last_lines.iter().map(|&line| line.to_owned()).collect(),
    })
}

fn running_pids(watch: &Watch, is_wanted: fn(&Process) -> bool) -> Vec<i32> {
    let history = watch.history();
    history.running().map(|id| &history[id]).filter(|it| is_wanted(it)).map(|it| it.pid).collect()
}

/// A server cannot answer while the history is held, which locks out the tracer.
fn tmux_layout(watch: &Watch) -> Layout {
    tmux::layout(&running_pids(watch, |process| process.is_tmux_server))
}

fn snapshot(history: &History, fates: &[(Id, Fate)], layout: Layout) -> Snapshot {
    let listed = |id: Id| Listed {
        pid: history[id].pid,
        parent: (history.lineage(id).skip(1).find(|&above| history.is_running(above)))
            .map(|above| history[above].pid),
        command: history[id].command.text.clone(),
        is_tmux_server: history[id].is_tmux_server,
        pane: layout.panes.iter().find(|(pid, _)| *pid == history[id].pid).map(|it| it.1.clone()),
        fate: fates.iter().find(|(other, _)| *other == id).map(|&(_, fate)| fate),
    };
    let processes = history.running_in_tree_order().into_iter().map(listed).collect();
    Snapshot { processes, tmux_sessions: layout.sessions }
}
