//! The observer's clock: it looks at the namespace in ticks, and knows when it has settled.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use regex::Regex;

use super::caps::CapChecker;
use super::history::{COMMAND, History, Id};
use super::terminal::Terminal;
use crate::drill::protocol::RunPlan;

const TICK: Duration = Duration::from_millis(30);

/// How long nothing new must happen.
const SETTLING_TIME: Duration = Duration::from_millis(600);

/// How long a script gets to take its next step after a pause.
const AFTER_PAUSE: Duration = Duration::from_millis(200);

/// A longer pause may be the command's work, so it is awaited only while there is no victim.
const LONGEST_AWAITED_PAUSE: Duration = Duration::from_secs(3);

/// Short-lived commands with a random name each time delay settling this long at most.
const MAX_CHURN: Duration = Duration::from_secs(10);

/// While some process wants a processor, only one part in this many of the time counts.
const SLOWDOWN_WHEN_BUSY: u32 = 4;

/// Its times are adjusted: they leave out most of the time spent waiting for a loaded machine.
pub struct Watch {
    history: Arc<Mutex<History>>,
    pub terminal: Terminal,
    caps: CapChecker,
    time_cap: Duration,
    turnover: usize,
    new_commands: usize,
    pub adjusted_time: Duration,
    /// When a long-lived process last came or went, by the real clock.
    pub last_turnover: Duration,
    last_lasting_change: Duration,
    settled_at: Duration,
    /// The processes that ran when the signal was sent.
    running_at_signal: Vec<Id>,
}

impl Watch {
    pub fn new(history: Arc<Mutex<History>>, terminal: Terminal, plan: &RunPlan) -> Result<Watch> {
        terminal.record(plan.request.ready.as_deref().map(Regex::new).transpose()?)?;
        let command = history.lock().unwrap()[COMMAND].pid;
        Ok(Watch {
            history,
            terminal,
            caps: CapChecker::new(plan.request.caps, &plan.writable, command)?,
            time_cap: plan.request.caps.timeout,
            turnover: 0,
            new_commands: 0,
            adjusted_time: Duration::ZERO,
            last_turnover: Duration::ZERO,
            last_lasting_change: Duration::ZERO,
            settled_at: SETTLING_TIME,
            running_at_signal: Vec::new(),
        })
    }

    /// Traced processes can neither fork nor take a signal while this is held.
    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    pub fn is_out_of_time(&self) -> bool {
        self.history().now() > self.time_cap
    }

    /// Fails once the time is up, saying what was awaited.
    pub fn tick_awaiting(&mut self, what: &str) -> Result<()> {
        let seconds = self.time_cap.as_secs_f64();
        ensure!(!self.is_out_of_time(), "timed out after {seconds} s (--timeout), awaiting {what}");
        self.tick()
    }

    pub fn tick(&mut self) -> Result<()> {
        thread::sleep(TICK);
        let mut history = self.history.lock().unwrap();
        let load = history.refresh_all()?;
        self.caps.check(&history, &load)?;
        self.adjusted_time += if load.is_busy { TICK / SLOWDOWN_WHEN_BUSY } else { TICK };
        if history.turnover != self.turnover {
            self.last_turnover = history.now();
            self.last_lasting_change = self.adjusted_time;
        }
        if (history.turnover, history.new_commands.len()) != (self.turnover, self.new_commands) {
            (self.turnover, self.new_commands) = (history.turnover, history.new_commands.len());
            self.settled_at = self.adjusted_time + SETTLING_TIME;
        }
        let is_awaited = |id| history.is_undecided(id) || self.is_awaited_pause(&history, id);
        if history.running().any(is_awaited) {
            self.settled_at = self.settled_at.max(self.adjusted_time + AFTER_PAUSE);
        }
        Ok(())
    }

    pub fn is_settled(&self) -> bool {
        self.adjusted_time >= self.settled_at.min(self.last_lasting_change + MAX_CHURN)
    }

    /// New commands keep coming, so it counts as settled only because that has lasted so long.
    pub fn is_churning(&self) -> bool {
        self.is_settled() && self.adjusted_time < self.settled_at
    }

    pub fn note_signal(&mut self, running_at_signal: Vec<Id>) {
        self.running_at_signal = running_at_signal;
        self.last_lasting_change = self.adjusted_time;
    }

    /// A script that pauses for the first time has more to do, and one that slept through the
    /// signal has not yet had the chance to notice it.
    fn is_awaited_pause(&self, history: &History, id: Id) -> bool {
        let has_started_nothing = || {
            self.running_at_signal.is_empty()
                && history.running().all(|id| id == COMMAND || !history[id].is_long_lived)
        };
        let is_awaited = |length| length <= LONGEST_AWAITED_PAUSE || has_started_nothing();
        history[id].command.pause().is_some_and(is_awaited)
            && !history.is_orphan(id)
            && (!history.is_idle_round(id) || self.running_at_signal.contains(&id))
    }
}
