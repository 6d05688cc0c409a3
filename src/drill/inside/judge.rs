//! Decides who survived a victim and who may have died with it.

use std::time::Duration;

use regex::RegexSet;

use super::command_line::CommandLine;
use super::history::{History, Id, Process};
use crate::drill::protocol::{Death, Undisturbed};
use crate::drill::{Fate, Signal};

const MAX_COMMANDS_SHOWN: usize = 10;

/// A process that ends sooner cannot be the counterpart of a long-lived one.
const SHORTEST_RECORDED_LIFE: Duration = Duration::from_millis(150);

/// The namespace at the moment of the signal.
pub struct AtSignal {
    victim: Id,
    /// Whether a victim that runs on is at fault. `nohup` ignores HUP on purpose, and background
    /// jobs ignore INT.
    must_exit: bool,
    /// The running processes, in tree order.
    running_at_signal: Vec<ProcessAtSignal>,
    first_new_process: Id,
    first_new_command: usize,
}

/// A shell may later `exec` its last command, so the command line is kept as it was.
struct ProcessAtSignal {
    id: Id,
    command: CommandLine,
    is_long_lived: bool,
}

impl AtSignal {
    pub fn record(victim: Id, signal: Signal, history: &History) -> AtSignal {
        let process = |id: Id| ProcessAtSignal {
            id,
            command: history[id].command.clone(),
            is_long_lived: history[id].is_long_lived,
        };
        AtSignal {
            victim,
            must_exit: matches!(signal, Signal::Term | Signal::Kill),
            running_at_signal: history.running_in_tree_order().into_iter().map(process).collect(),
            first_new_process: history.all().end,
            first_new_command: history.new_commands.len(),
        }
    }

    /// The victim has yet to obey, or a program that never ran before the signal is at work.
    pub fn is_teardown_under_way(&self, history: &History) -> bool {
        let is_at_work = |(id, command): &(Id, CommandLine)| {
            history.is_running(*id) && !command.is_interactive_shell()
        };
        (self.must_exit && history.is_running(self.victim))
            || history.new_commands[self.first_new_command..].iter().any(is_at_work)
    }

    /// What the victim started and left running, each as a survivor or as meant to stay.
    pub fn left_running(&self, history: &History, keep: &RegexSet) -> Vec<(Id, Fate)> {
        if history.is_running(self.victim) && !self.must_exit {
            return Vec::new();
        }
        let mut left = history.running_in_tree_order();
        left.retain(|&id| history.stems_from(id, self.victim) && self.is_lasting(history, id));
        let is_named = |id: Id| keep.is_match(&history[id].command.text);
        let named: Vec<Id> = left.iter().copied().filter(|&id| is_named(id)).collect();
        let is_kept = |id: Id| named.iter().any(|&named| history.stems_from(id, named));
        // A tmux server must stay as long as it holds a pane that is someone else's, or is kept.
        let holds_others = |server: Id| {
            let mut others = history.running().filter(|id| !left.contains(id));
            others.any(|id| history[id].parent == Some(server) && history[id].is_long_lived)
        };
        let holds_kept = |id: Id| {
            let process = &history[id];
            (process.is_tmux_server || process.command.is_interactive_shell())
                && named.iter().any(|&named| history.lineage(named).any(|above| above == id))
        };
        let fate = |id: Id| if is_kept(id) || holds_kept(id) { Fate::Kept } else { Fate::Survivor };
        let is_shared =
            |id: Id| id != self.victim && history[id].is_tmux_server && holds_others(id);
        left.iter().filter(|&&id| !is_shared(id)).map(|&id| (id, fate(id))).collect()
    }

    /// Leaves out the pauses and commands of a loop; the loop itself is what survives.
    fn is_lasting(&self, history: &History, id: Id) -> bool {
        let process = &history[id];
        id == self.victim
            || process.command.pause().is_none()
                && (process.is_long_lived || id < self.first_new_process || history.is_orphan(id))
    }

    /// The possible casualties. Those that also end in the undisturbed run are dropped later.
    pub fn suspects(&self, history: &History) -> Vec<Death> {
        let mut dead: Vec<&ProcessAtSignal> = self.running_at_signal.iter().collect();
        dead.retain(|process| {
            process.is_long_lived
                && !history.is_running(process.id)
                && !history.stems_from(process.id, self.victim)
                && !self.only_waited(history, process)
        });
        // A pane's shell that went down with its program adds nothing to that program's death.
        let is_pane_shell = |shell: &ProcessAtSignal| {
            shell.command.is_interactive_shell()
                && dead.iter().any(|other| history[other.id].parent == Some(shell.id))
        };
        let suspects = dead.iter().filter(|process| !is_pane_shell(process));
        suspects.filter_map(|process| death(&history[process.id], &process.command)).collect()
    }

    fn only_waited(&self, history: &History, process: &ProcessAtSignal) -> bool {
        let ProcessAtSignal { id, command, .. } = process;
        let was_signalled = history[*id].was_signalled;
        // A tmux server ends with its last pane, and a client with its session.
        if command.is_tmux() || (command.is_log_filter() && !was_signalled) {
            return true;
        }
        let is_above_victim = |id: Id| history.stems_from(self.victim, id);
        let children =
            || self.running_at_signal.iter().filter(|it| history[it.id].parent == Some(*id));
        let has_other_work = children().any(|child| {
            child.is_long_lived
                && !(is_above_victim(child.id)
                    || child.command.is_tmux()
                    || child.command.is_log_filter())
        });
        let is_attached = children().any(|child| child.is_long_lived && child.command.is_tmux());
        (command.is_shell() || command.is_wrapper())
            && (is_above_victim(*id) || (is_attached && !was_signalled))
            && !(was_signalled && has_other_work)
    }

    /// The first git command since the signal that would have destroyed uncommitted work.
    pub fn discarding_command<'a>(&self, history: &'a History) -> Option<&'a CommandLine> {
        let mut commands =
            (self.first_new_process..history.all().end).map(|id| &history[id].command);
        commands.find(|command| command.discards_work())
    }

    pub fn ran_afterwards(&self, history: &History) -> Vec<String> {
        let commands =
            history.new_commands[self.first_new_command..].iter().map(|(_, command)| command);
        let relevant = commands.filter(|command| !command.is_tmux_bookkeeping());
        relevant.take(MAX_COMMANDS_SHOWN).map(|command| command.text.clone()).collect()
    }
}

/// What became of each command in a run where nobody was hit.
pub fn undisturbed_outcome(history: &History) -> Undisturbed {
    let mut outcome = Undisturbed::default();
    for id in history.all() {
        let process = &history[id];
        if process.ended.is_some_and(|ended| ended - process.born < SHORTEST_RECORDED_LIFE) {
            continue;
        }
        for command in process.former_commands.iter().chain([&process.command]) {
            outcome.commands.push(command.text.clone());
            outcome.deaths.extend(death(process, command));
        }
    }
    outcome
}

/// `None` while it runs.
fn death(process: &Process, command: &CommandLine) -> Option<Death> {
    Some(Death {
        pid: process.pid,
        command: command.text.clone(),
        outline: command.outline(),
        born: process.born,
        ended: process.ended?,
    })
}
