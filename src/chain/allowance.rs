//! A limit on the work that one file may cause, so that no script can hang a run.
//!
//! The analyses ask open-ended questions, and a generated file can make any of them quadratic.
//! Rather than have each one report exhaustion, every look at a command is a step, and the step
//! that passes the limit unwinds to [`Project::within_allowance`].

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::{Project, Unit};

/// Processor time, so that a busy machine changes nothing.
const SECONDS_FOR_A_FILE: u64 = 2;
const NANOSECONDS_FOR_A_BYTE: u64 = 1000;
const MOMENT: Duration = Duration::from_millis(1);
const STEPS_BETWEEN_CLOCKS: usize = 1 << 14;
/// Each probe holds a copy of its command, and one long command can have thousands of findings.
const PROBE_CODE_MIB: usize = 64;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static LAST_READING: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
    static ROOM: Cell<Room> = const { Cell::new(Room::UNLIMITED) };
}

/// What the work in progress on this thread may still use.
#[derive(Clone, Copy)]
struct Room {
    deadline: u64,
    probe_bytes: usize,
}

impl Room {
    const UNLIMITED: Room = Room { deadline: u64::MAX, probe_bytes: usize::MAX };
}

/// What a file has used, together with the text embedded in it.
#[derive(Default)]
pub(super) struct Allowance {
    nanoseconds: AtomicU64,
    passed: OnceLock<Limit>,
}

#[derive(Clone, Copy)]
enum Limit {
    Time,
    ProbeCode,
}

impl Project {
    /// Does some work on a unit. Past a limit it gives nothing, and [`Self::passed_limits`] says so.
    pub fn within_allowance<T>(&self, unit: &Unit, work: impl FnOnce() -> Vec<T>) -> Vec<T> {
        let file = self.file_of(unit.id);
        let Allowance { nanoseconds, passed } = &file.allowance;
        let left = time_for(file).saturating_sub(nanoseconds.load(Relaxed));
        if left == 0 {
            passed.get_or_init(|| Limit::Time);
            return Vec::new();
        }
        let start = thread_time();
        let room = Room { deadline: start + left, probe_bytes: PROBE_CODE_MIB << 20 };
        let outer = ROOM.replace(room);
        let result = catch_unwind(AssertUnwindSafe(work));
        // Shared work has moved the deadline on by what it took.
        let shared = ROOM.replace(outer).deadline - room.deadline;
        nanoseconds.fetch_add(thread_time().saturating_sub(start).saturating_sub(shared), Relaxed);
        result.unwrap_or_else(|cause| {
            let limit = cause.downcast::<Limit>().unwrap_or_else(|panic| resume_unwind(panic));
            passed.get_or_init(|| *limit);
            Vec::new()
        })
    }

    /// A complaint for each reported file whose analysis was cut short.
    pub fn passed_limits(&self) -> impl Iterator<Item = String> {
        self.reported().filter_map(|file| {
            let limit = match file.allowance.passed.get()? {
                Limit::Time => format!("{:.0} seconds of analysis", time_for(file) as f64 / 1e9),
                Limit::ProbeCode => format!("{PROBE_CODE_MIB} MiB of code in its probes"),
            };
            let path = file.source.path.display();
            Some(format!("{path}: not fully checked, because it is past the limit of {limit}"))
        })
    }
}

#[inline]
pub(super) fn step() {
    steps(1);
}

#[inline]
pub(super) fn steps(count: usize) {
    let steps = STEPS.get() + count;
    STEPS.set(steps);
    if steps >= STEPS_BETWEEN_CLOCKS {
        look_at_clock();
    }
}

#[cold]
fn look_at_clock() {
    STEPS.set(0);
    if thread_time() > ROOM.get().deadline {
        resume_unwind(Box::new(Limit::Time));
    }
}

pub fn keep_probe_code(bytes: usize) {
    let room = ROOM.get();
    match room.probe_bytes.checked_sub(bytes) {
        Some(probe_bytes) => ROOM.set(Room { probe_bytes, ..room }),
        None => resume_unwind(Box::new(Limit::ProbeCode)),
    }
}

/// Work that serves other files too, such as parsing, and so is not charged to this one.
pub(super) fn shared<T>(work: impl FnOnce() -> T) -> T {
    let (room, start) = (ROOM.replace(Room::UNLIMITED), thread_time());
    let result = work();
    ROOM.set(Room {
        deadline: room.deadline.saturating_add(thread_time().saturating_sub(start)),
        ..room
    });
    result
}

fn time_for(file: &Unit) -> u64 {
    SECONDS_FOR_A_FILE * 1_000_000_000 + file.source.text.len() as u64 * NANOSECONDS_FOR_A_BYTE
}

/// Asking for a thread's time is a system call, so for a moment after one the wall clock stands in.
fn thread_time() -> u64 {
    let now = Instant::now();
    let recent = LAST_READING.get().map(|(at, time)| (now - at, time));
    let time = match recent.filter(|(passed, _)| *passed < MOMENT) {
        Some((passed, time)) => time + passed,
        None => {
            let time = ThreadTime::now().as_duration();
            LAST_READING.set(Some((now, time)));
            time
        }
    };
    time.as_nanos() as u64
}
