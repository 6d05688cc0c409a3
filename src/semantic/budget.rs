//! A limit on the work that one file may cause, so that no script can hang a run.
//!
//! The analyses ask open-ended questions, and a generated file can make any of them quadratic.
//! Rather than have each one report exhaustion, every look at a command is a counted step, and the
//! step that passes the limit unwinds to [`Project::map_units`]. No clock plays a part, so the
//! same input meets the limit on every machine.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rayon::prelude::*;

use super::{Project, Unit, UnitId};

const STEPS_FOR_A_FILE: usize = 50_000_000;
const STEPS_FOR_A_BYTE: usize = 50;
/// Each probe holds a copy of its command, and one long command can have thousands of findings.
const PROBE_CODE_MIB: usize = 64;

thread_local! {
    static STEPS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
    static PROBE_BYTES_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    Steps,
    ProbeCode,
}

impl Project {
    /// Works on units in parallel. A file and the text embedded in it share one budget, past which
    /// they give nothing and [`Self::passed_limits`] says so. The results are by id.
    pub fn map_units<'p, T: Send>(
        &'p self,
        units: impl IntoIterator<Item = &'p Unit>,
        work: impl Fn(&'p Unit) -> Vec<T> + Sync,
    ) -> Vec<(UnitId, Vec<T>)> {
        let mut units: Vec<_> = units.into_iter().map(|it| (self.file_of(it.id), it)).collect();
        units.sort_by_key(|(file, _)| file.id);
        let of_file = |units: &[(&'p Unit, &'p Unit)]| {
            let file = units[0].0;
            let outer = (
                STEPS_LEFT.replace(steps_for(file)),
                PROBE_BYTES_LEFT.replace(PROBE_CODE_MIB << 20),
            );
            let of_unit = |&(_, unit): &(&Unit, &'p Unit)| {
                let result =
                    catch_unwind(AssertUnwindSafe(|| work(unit))).unwrap_or_else(|cause| {
                        let limit =
                            cause.downcast::<Limit>().unwrap_or_else(|it| resume_unwind(it));
                        file.passed_limit.get_or_init(|| *limit);
                        Vec::new()
                    });
                (unit.id, result)
            };
            let results: Vec<_> = units.iter().map(of_unit).collect();
            STEPS_LEFT.set(outer.0);
            PROBE_BYTES_LEFT.set(outer.1);
            results
        };
        let files = units.par_chunk_by(|a, b| a.0.id == b.0.id);
        let mut results: Vec<_> = files.flat_map_iter(of_file).collect();
        results.sort_unstable_by_key(|(id, _)| *id);
        results
    }

    /// A complaint for each reported file whose analysis was cut short.
    pub fn passed_limits(&self) -> impl Iterator<Item = String> {
        self.reported().filter_map(|file| {
            let limit = match file.passed_limit.get()? {
                Limit::Steps => {
                    format!("{} million steps of analysis", steps_for(file) / 1_000_000)
                }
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
    STEPS_LEFT.with(|left| spend(left, count, Limit::Steps));
}

pub fn keep_probe_code(bytes: usize) {
    PROBE_BYTES_LEFT.with(|left| spend(left, bytes, Limit::ProbeCode));
}

#[inline]
fn spend(left: &Cell<usize>, amount: usize, limit: Limit) {
    match left.get().checked_sub(amount) {
        Some(rest) => left.set(rest),
        None => stop(limit),
    }
}

#[cold]
fn stop(limit: Limit) -> ! {
    resume_unwind(Box::new(limit))
}

/// Work whose result is remembered for all files. Which file asks first is a matter of
/// scheduling, so none is charged, and the work must have a bound of its own.
pub(super) fn shared<T>(work: impl FnOnce() -> T) -> T {
    let left = STEPS_LEFT.replace(usize::MAX);
    let result = work();
    STEPS_LEFT.set(left);
    result
}

fn steps_for(file: &Unit) -> usize {
    STEPS_FOR_A_FILE + file.source.text.len() * STEPS_FOR_A_BYTE
}
