//! Starts the threads of the analysis, or does without them where `ulimit -u` leaves no room.

use std::num::NonZero;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::{env, io};

use anyhow::{Context, Result};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

/// Walks recurse to the nesting limit, some of them inside each other.
const STACK_SIZE: usize = 8 << 20;

/// rayon gets one try at its global pool, and panics at each use if that failed. So the threads
/// are started first, and handed over only if all of them could be had.
pub fn start_pool() {
    let count = wanted_count();
    let waiting: Vec<Waiting> = (0..count).map_while(|_| Waiting::start().ok()).collect();
    let pool = ThreadPoolBuilder::new();
    // Either fails only if the pool is there already.
    let _ = if waiting.len() == count {
        let hand_over = |worker: ThreadBuilder| {
            waiting[worker.index()].work.send(worker).map_err(|_| io::ErrorKind::BrokenPipe.into())
        };
        pool.num_threads(count).spawn_handler(hand_over).build_global()
    } else {
        // What little room there is, git and the sandbox need more.
        waiting.into_iter().for_each(Waiting::dismiss);
        pool.num_threads(1).use_current_thread().build_global()
    };
}

/// A pool for work in the background, which leaves half of the cores to the rest.
pub fn half_pool() -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(wanted_count().div_ceil(2));
    pool.stack_size(STACK_SIZE).build().context("cannot start a thread")
}

/// As rayon would choose.
fn wanted_count() -> usize {
    let chosen = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let count = chosen.or_else(|| thread::available_parallelism().ok());
    count.map_or(1, NonZero::get).min(rayon::max_num_threads())
}

/// A thread that waits to become one of the pool.
struct Waiting {
    work: Sender<ThreadBuilder>,
    thread: JoinHandle<()>,
}

impl Waiting {
    fn start() -> io::Result<Waiting> {
        let (work, inbox) = mpsc::channel();
        let run = move || inbox.into_iter().take(1).for_each(ThreadBuilder::run);
        Ok(Waiting { work, thread: thread::Builder::new().stack_size(STACK_SIZE).spawn(run)? })
    }

    fn dismiss(self) {
        drop(self.work);
        let _ = self.thread.join();
    }
}
