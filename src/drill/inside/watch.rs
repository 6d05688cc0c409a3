//! The observer's clock: it looks at the namespace in ticks, and knows when things are calm.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use regex::Regex;

use super::caps::Meter;
use super::history::{COMMAND, History, Id};
use super::terminal::Terminal;
use crate::drill::protocol::Plan;

const TICK: Duration = Duration::from_millis(30);

/// How long nothing new must happen.
const CALM: Duration = Duration::from_millis(600);

/// How long a script gets to take its next step after a pause.
const AFTER_PAUSE: Duration = Duration::from_millis(200);

/// A longer pause may be the command's work, so it is sat out only while there is nothing to hit.
const LONGEST_AWAITED_PAUSE: Duration = Duration::from_secs(3);

/// Short-lived commands that differ each time, as with random names, hold things up only so long.
const MOST_CHURN: Duration = Duration::from_secs(10);

/// While some process wants a processor, only one part in this many of the time counts.
const SLOWDOWN_WHEN_BUSY: u32 = 4;

/// Its times are fair: they leave out most of what a loaded machine took from the command.
pub struct Watch {
    history: Arc<Mutex<History>>,
    pub terminal: Terminal,
    meter: Meter,
    time_cap: Duration,
    turnover: usize,
    novelties: usize,
    pub fair_time: Duration,
    last_lasting_change: Duration,
    calm_at: Duration,
    /// The processes that ran when the signal was sent.
    witnesses: Vec<Id>,
}

impl Watch {
    pub fn new(history: Arc<Mutex<History>>, terminal: Terminal, plan: &Plan) -> Result<Watch> {
        terminal.record(plan.request.ready.as_deref().map(Regex::new).transpose()?)?;
        let command = history.lock().unwrap()[COMMAND].pid;
        Ok(Watch {
            history,
            terminal,
            meter: Meter::new(plan.request.caps, &plan.writable, command)?,
            time_cap: plan.request.caps.time,
            turnover: 0,
            novelties: 0,
            fair_time: Duration::ZERO,
            last_lasting_change: Duration::ZERO,
            calm_at: CALM,
            witnesses: Vec::new(),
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
        let census = history.look_at_all()?;
        self.meter.check(&history, &census)?;
        self.fair_time += if census.is_busy { TICK / SLOWDOWN_WHEN_BUSY } else { TICK };
        if history.turnover != self.turnover {
            self.last_lasting_change = self.fair_time;
        }
        if (history.turnover, history.novelties.len()) != (self.turnover, self.novelties) {
            (self.turnover, self.novelties) = (history.turnover, history.novelties.len());
            self.calm_at = self.fair_time + CALM;
        }
        if history
            .running()
            .any(|id| history.is_undecided(id) || self.is_awaited_pause(&history, id))
        {
            self.calm_at = self.calm_at.max(self.fair_time + AFTER_PAUSE);
        }
        Ok(())
    }

    pub fn is_calm(&self) -> bool {
        self.fair_time >= self.calm_at.min(self.last_lasting_change + MOST_CHURN)
    }

    pub fn note_strike(&mut self, witnesses: Vec<Id>) {
        self.witnesses = witnesses;
        self.last_lasting_change = self.fair_time;
    }

    /// A script that pauses for the first time has more to do, and one that slept through the
    /// signal has not yet had the chance to notice it.
    fn is_awaited_pause(&self, history: &History, id: Id) -> bool {
        let has_started_nothing = || {
            self.witnesses.is_empty()
                && history.running().all(|id| id == COMMAND || !history[id].is_long_lived)
        };
        let is_bearable = |length| length <= LONGEST_AWAITED_PAUSE || has_started_nothing();
        history[id].command.pause().is_some_and(is_bearable)
            && !history.is_orphan(id)
            && (!history.is_idle_round(id) || self.witnesses.contains(&id))
    }
}
