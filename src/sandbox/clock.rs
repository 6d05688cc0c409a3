//! A run's own time: what its processes compute, and how long they all sleep. Waiting for a
//! processor or a disk is left out, so that a busy machine stops the same runs as an idle one.

use std::time::Duration;

use super::limits::{self, RunLimit};

/// A longer gap between two measurements means that the warden was held up, and says nothing of
/// what the run did meanwhile.
const LONGEST_STEP: Duration = limits::MEASURING_INTERVAL.saturating_mul(2);

/// What one measurement found.
pub struct Tick {
    /// Since the measurement before.
    pub elapsed: Duration,
    /// Of all the run's processes, since it began.
    pub cpu: Duration,
    /// No process could use a processor, or waited for the warden.
    pub is_asleep: bool,
    pub has_shell_exited: bool,
}

#[derive(Debug, PartialEq)]
pub enum TimeUp {
    /// The shell has exited, and its jobs have had their time to print.
    GraceIsOver,
    Limit(RunLimit),
}

#[derive(Default)]
pub struct Clock {
    wall: Duration,
    slept: Duration,
    /// In the run's own time.
    end_of_grace: Option<Duration>,
}

impl Clock {
    pub fn advance(&mut self, tick: &Tick) -> Option<TimeUp> {
        self.wall += tick.elapsed;
        if tick.is_asleep {
            self.slept += tick.elapsed.min(LONGEST_STEP);
        }
        let own_time = self.slept + tick.cpu;
        if tick.has_shell_exited {
            if own_time >= *self.end_of_grace.get_or_insert(own_time + limits::GRACE) {
                return Some(TimeUp::GraceIsOver);
            }
        } else if own_time >= limits::TIME {
            return Some(TimeUp::Limit(RunLimit::Time));
        }
        (self.wall >= limits::WALL_TIME).then_some(TimeUp::Limit(RunLimit::WallTime))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How a run ends that gets this share of a processor, and after how many milliseconds.
    fn end_of(percent: u32, is_asleep: bool, has_shell_exited: bool) -> (TimeUp, u128) {
        let (mut clock, elapsed) = (Clock::default(), limits::MEASURING_INTERVAL);
        let end = (1..).find_map(|step| {
            let cpu = elapsed * step * percent / 100;
            let end = clock.advance(&Tick { elapsed, cpu, is_asleep, has_shell_exited })?;
            Some((end, (elapsed * step).as_millis()))
        });
        end.unwrap()
    }

    #[test]
    fn computing_and_sleeping_count_and_waiting_does_not() {
        assert_eq!(end_of(100, false, false), (TimeUp::Limit(RunLimit::Time), 3000));
        assert_eq!(end_of(0, true, false), (TimeUp::Limit(RunLimit::Time), 3000));
        assert_eq!(end_of(10, false, false), (TimeUp::Limit(RunLimit::Time), 30_000));
        assert_eq!(end_of(0, true, true), (TimeUp::GraceIsOver, 275));
        assert_eq!(end_of(10, false, true), (TimeUp::GraceIsOver, 2525));
    }

    #[test]
    fn a_starved_run_ends_with_no_verdict_even_after_its_shell() {
        for has_shell_exited in [false, true] {
            let end = end_of(0, false, has_shell_exited);
            assert_eq!(end, (TimeUp::Limit(RunLimit::WallTime), 60_000));
        }
    }

    #[test]
    fn a_warden_that_was_held_up_does_not_charge_the_run() {
        let (elapsed, cpu) = (limits::TIME, Duration::ZERO);
        let tick = Tick { elapsed, cpu, is_asleep: true, has_shell_exited: false };
        assert_eq!(Clock::default().advance(&tick), None);
    }
}
