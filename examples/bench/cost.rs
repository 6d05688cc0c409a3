//! What one run of a program costs, with the processes that it starts.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub const RUNS: usize = 5;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    /// The peak resident size of the largest process.
    pub mebibytes: f64,
}

impl Cost {
    /// The run with the median CPU time.
    pub fn of(command: &mut Command, runs: usize) -> Result<Cost> {
        let mut costs = (0..runs).map(|_| Cost::once(command)).collect::<Result<Vec<_>>>()?;
        costs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
        Ok(costs[runs / 2])
    }

    fn once(command: &mut Command) -> Result<Cost> {
        let program = command.get_program().display().to_string();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let start = Instant::now();
        let ended = command.spawn().with_context(|| format!("cannot run {program}"))?.wait4()?;
        let wall = start.elapsed().as_secs_f64();
        // Any other status means that the tool gave up, so its time would say nothing.
        ensure!(matches!(ended.status.code(), Some(0 | 1)), "{program}: {}", ended.status);
        let cpu = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        Ok(Cost { cpu, wall, mebibytes: ended.rusage.maxrss as f64 / f64::from(1 << 20) })
    }
}
