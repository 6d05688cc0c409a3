//! Runs a drill's scenarios, each in a fresh namespace, beside one undisturbed run.

mod control;
mod environment;
mod mounts;
mod namespace;
mod programs;
mod stubs;
mod working_copy;

use std::num::NonZero;
use std::sync::RwLock;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use self::namespace::Namespace;
use super::protocol::{Answer, SignalPlan, Signalled};
use super::{Failure, Progress, Request, Scenario, Signal};

/// Runs mostly wait, but each holds its own copy of the working folder in memory.
const MAX_RUNS_AT_ONCE: usize = 4;
/// The processes and threads of that many runs, and of the undisturbed one, around small commands.
const LEAST_ROOM: usize = 64;

/// The scenarios in order: each victim in turn, with each signal.
pub fn run(request: &Request, progress: &dyn Progress) -> Result<Vec<Scenario>> {
    ensure!(
        cfg!(target_os = "linux"),
        "drill needs Linux namespaces, so nothing was run; \
         run it in a Linux virtual machine or CI job that has bubblewrap"
    );
    ensure_room()?;
    let namespace = Namespace::prepare(request, progress)?;
    // Everything stems from the command itself, so hitting that can have no casualties.
    let undisturbed = request.victim.as_ref().map(|_| namespace.start(None)).transpose()?;
    let hit = |signal_plan: &SignalPlan| match namespace.start(Some(signal_plan))?.answer()? {
        Answer::Signalled(signalled) => Ok(*signalled),
        Answer::Undisturbed(_) | Answer::Failed(_) => bail!("the observer hit nobody"),
    };

    let signals = if request.signal.is_empty() { &Signal::USUAL[..] } else { &request.signal };
    // The first run also finds out who the victims are.
    let start_limit = request.caps.timeout / 2;
    let mut plan =
        SignalPlan { signal: signals[0], victim_commands: Vec::new(), turn: 0, start_limit };
    let mut left_alone = None;
    let first = match hit(&plan) {
        // A half-started system, with a warning, tells more than no answer.
        Err(error) if error.downcast_ref::<Failure>().is_some_and(|it| it.was_put_off) => {
            plan.start_limit = Duration::ZERO;
            left_alone = Some(format!("in a run that waited for the start, {error}"));
            hit(&plan).map_err(|_| error)?
        }
        first => first?,
    };
    // The other runs need not sit out a wait that led to nothing.
    if let Some(idle_since) = first.idle_since {
        plan.start_limit = plan.start_limit.min(idle_since * 2);
    }
    let signal_plans = all_signal_plans(signals, &first.victim_commands, plan.start_limit);
    progress.finished(&first.scenario, signal_plans.len());
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.clamp(2, MAX_RUNS_AT_ONCE));
    let hit_and_tell = |signal_plan: &SignalPlan| {
        hit(signal_plan)
            .inspect(|signalled| progress.finished(&signalled.scenario, signal_plans.len()))
    };
    let mut runs: Vec<Signalled> = pool.build()?.install(|| {
        signal_plans[1..].par_iter().with_max_len(1).map(hit_and_tell).collect::<Result<_>>()
    })?;
    runs.insert(0, first);

    if let Some(undisturbed) = undisturbed {
        control::find_casualties(&mut runs, undisturbed)?;
    }
    for run in &mut runs {
        run.scenario.warnings.extend(left_alone.clone());
    }
    Ok(runs.into_iter().map(|run| run.scenario).collect())
}

/// Short of room, a run would fail half-way: with a panic where a library starts a thread, or with
/// a command that dies and is blamed for it.
fn ensure_room() -> Result<()> {
    let gate = RwLock::new(());
    let started = thread::scope(|threads| {
        let _closed = gate.write();
        (0..LEAST_ROOM).try_for_each(|_| {
            let thread = thread::Builder::new().stack_size(64 << 10);
            thread.spawn_scoped(threads, || drop(gate.read())).map(drop)
        })
    });
    started.with_context(|| {
        format!(
            "drill needs room for {LEAST_ROOM} more processes, so nothing was run; see `ulimit -u`"
        )
    })
}

fn all_signal_plans(
    signals: &[Signal],
    victims: &[String],
    start_limit: Duration,
) -> Vec<SignalPlan> {
    let plan = |(turn, &signal)| SignalPlan {
        signal,
        victim_commands: victims.to_vec(),
        turn,
        start_limit,
    };
    (0..victims.len()).cartesian_product(signals.iter().unique()).map(plan).collect()
}
