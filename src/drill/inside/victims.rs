//! Which running processes `--victim` means, which of them this run signals, and how.

use regex::Regex;
use rustix::process::Pid;

use super::history::{COMMAND, History, Id};
use super::procfs;
use crate::drill::Signal;
use crate::drill::protocol::SignalPlan;

/// In the same order in every run. Without a pattern it is the command, while that runs.
pub fn matching(history: &History, pattern: Option<&Regex>) -> Vec<Id> {
    let Some(pattern) = pattern else {
        return history.running().filter(|&id| id == COMMAND).collect();
    };
    let mut matches = history.running_in_tree_order();
    matches.retain(|&id| history[id].is_long_lived && pattern.is_match(&history[id].command.text));
    // `tmux new-session 'claude …'` and `sh -c 'claude …; cleanup'` only mention what is meant.
    let only_mentions = |id: Id| {
        let command = &history[id].command;
        let is_in_arguments =
            |found: regex::Match| found.start() >= command.arguments_offset() && !found.is_empty();
        let is_below = |&other: &Id| other != id && history.stems_from(other, id);
        command.quotes_command()
            && pattern.find(&command.text).is_some_and(is_in_arguments)
            && (command.is_tmux() || matches.iter().any(is_below))
    };
    matches.iter().copied().filter(|&id| !only_mentions(id)).collect()
}

/// By command line where that is the same as in the first run, and otherwise by position.
pub fn choose(history: &History, matches: &[Id], plan: &SignalPlan) -> Option<Id> {
    if matches.len() < plan.victim_commands.len() {
        return None;
    }
    let by_command_line = plan.victim_commands.get(plan.turn).and_then(|wanted| {
        let earlier_twins =
            plan.victim_commands[..plan.turn].iter().filter(|c| *c == wanted).count();
        matches.iter().filter(|&&id| history[id].command.text == *wanted).nth(earlier_twins)
    });
    by_command_line.or(matches.get(plan.turn)).copied()
}

/// INT also goes to the command that a shell is waiting for, as it does from Ctrl-C. bash takes an
/// INT that this command has outlived as not meant for itself, and carries on.
pub fn send(history: &History, victim: Id, signal: Signal) -> Option<()> {
    let send_to = |id: Id| {
        let pid = Pid::from_raw(history[id].pid).filter(|_| history.is_running(id))?;
        rustix::process::kill_process(pid, rustix::process::Signal::from_named_raw(signal as i32)?)
            .ok()
    };
    let is_ctrl_c = signal == Signal::Int && history[victim].command.is_shell();
    let foreground = if is_ctrl_c { foreground_of(history, victim) } else { None };
    send_to(victim)?;
    for id in foreground.unwrap_or_default() {
        send_to(id);
    }
    Some(())
}

/// A shell starts its background jobs with INT ignored and `/dev/null` as their input. Either may
/// be undone, so a command counts as in the foreground only if it shows neither.
fn foreground_of(history: &History, shell: Id) -> Option<Vec<Id>> {
    let group_unless_ignoring = |id: Id| {
        let stat = procfs::stat(history[id].pid)?;
        (stat.sigignore & (1 << (libc::SIGINT - 1)) == 0).then_some(stat.pgrp)
    };
    let input = |id: Id| procfs::standard_input(history[id].pid);
    let group = group_unless_ignoring(shell)?;
    let is_reached = |id: Id| group_unless_ignoring(id) == Some(group);
    let is_awaited = |id: Id| {
        history[id].parent == Some(shell)
            && is_reached(id)
            && (history[id].command.pause().is_some() || input(id) == input(shell))
    };
    let awaited: Vec<Id> = history.running().filter(|&id| is_awaited(id)).collect();
    let is_part = |id: Id| history.lineage(id).any(|above| awaited.contains(&above));
    Some(history.running().filter(|&id| is_part(id) && is_reached(id)).collect())
}
