//! Proofs and fixes, on threads of their own.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::sync::mpsc::Sender;

use rayon::ThreadPool;

use super::graph::Paths;
use super::results::{Stage, Ticket};
use super::{Event, surviving};
use crate::base::finding::Finding;
use crate::base::settings::Settings;
use crate::checks::Suspect;
use crate::fix;
use crate::pipeline::{Analysis, Observer, Report};
use crate::prove::compare::ShellRunner;
use crate::semantic::Project;
use crate::suppress::Baseline;
use crate::targets::Target;

/// A runner remembers every probe, which makes the next job fast, and would grow without end.
const JOBS_OF_A_RUNNER: usize = 50;

/// There are two, so that the file at hand need not wait for a whole project.
#[derive(Clone, Copy)]
pub enum Lane {
    Edits,
    Projects,
}

pub struct Job {
    pub lane: Lane,
    pub ticket: Weak<Ticket>,
    pub settings: Settings,
    pub project: Project,
    /// The files whose findings to prove.
    pub files: Paths,
    /// Those whose fixes to prove as well.
    pub open: Paths,
}

/// What a job has found so far.
pub struct Proven {
    pub ticket: Weak<Ticket>,
    pub stage: Stage,
    /// `None` if the job failed.
    pub findings: Option<Vec<Finding>>,
    /// Why something could not be run.
    pub complaints: Vec<String>,
    lane: Lane,
    runner: Option<ShellRunner>,
}

pub struct Prover {
    lanes: [Worker; 2],
    toolchains: Vec<(Target, PathBuf)>,
    events: Sender<Event>,
}

struct Worker {
    pool: ThreadPool,
    waiting: VecDeque<Job>,
    is_busy: bool,
    runner: Option<ShellRunner>,
    /// The runner takes no shell from this folder's project, and so serves no other.
    folder: PathBuf,
    jobs_done: usize,
}

impl Prover {
    pub fn new(
        pools: [ThreadPool; 2],
        toolchains: Vec<(Target, PathBuf)>,
        events: Sender<Event>,
    ) -> Prover {
        let worker = |pool| {
            let (waiting, runner, folder) = Default::default();
            Worker { pool, waiting, is_busy: false, runner, folder, jobs_done: 0 }
        };
        Prover { lanes: pools.map(worker), toolchains, events }
    }

    /// Drops the jobs that this one has made stale.
    pub fn add(&mut self, mut job: Job) {
        job.settings.toolchains = self.toolchains.clone();
        self.lanes[job.lane as usize].waiting.push_back(job);
        for worker in &mut self.lanes {
            worker.waiting.retain(|it| it.ticket.strong_count() > 0);
        }
    }

    /// Gives each idle lane its latest job.
    pub fn start(&mut self) {
        for worker in self.lanes.iter_mut().filter(|it| !it.is_busy) {
            let Some(job) = worker.waiting.pop_back() else { continue };
            let folder = job.settings.files.working_folder().unwrap_or(Path::new("."));
            if worker.jobs_done == JOBS_OF_A_RUNNER || worker.folder != folder {
                (worker.runner, worker.folder, worker.jobs_done) = (None, folder.to_owned(), 0);
            }
            let runner = worker.runner.take().unwrap_or_else(|| {
                ShellRunner::new().checking(&[folder.to_owned()]).with_toolchains(&self.toolchains)
            });
            (worker.is_busy, worker.jobs_done) = (true, worker.jobs_done + 1);
            let events = self.events.clone();
            worker.pool.spawn(move || job.run(runner, &events));
        }
    }

    /// Frees the lane, if its job is done.
    pub fn note(&mut self, proven: &mut Proven) {
        if proven.stage == Stage::Done {
            let worker = &mut self.lanes[proven.lane as usize];
            (worker.is_busy, worker.runner) = (false, proven.runner.take());
        }
    }
}

impl Job {
    fn run(self, runner: ShellRunner, events: &Sender<Event>) {
        let Job { lane, ticket, mut settings, project, files, open } = self;
        let tell = |stage, findings, complaints, runner| {
            let proven =
                Proven { ticket: ticket.clone(), stage, findings, complaints, lane, runner };
            // It fails only when the server is on its way out.
            let _ = events.send(Event::Proven(Box::new(proven)));
        };
        let is_in =
            |files: &Paths, it: &Suspect| files.contains(&it.finding.location.source.real_path);
        let work = || {
            settings.run_probes = true;
            let loaded = (project, Report::default());
            let mut analysis = Analysis::unfiltered(loaded, runner, &settings, Observer::NONE);
            analysis.suspects.retain(|it| is_in(&files, it));
            // The check has told the user of a broken baseline.
            let baseline = Baseline::of(&settings).unwrap_or_default();
            let mut analysis = analysis.filter_and_prove(baseline, &settings);
            if !open.is_empty() && ticket.strong_count() > 0 {
                let findings = analysis.suspects.iter().map(|it| it.finding.clone()).collect();
                tell(Stage::Proven, Some(findings), Vec::new(), None);
                let closed = analysis.suspects.extract_if(.., |it| !is_in(&open, it));
                let closed: Vec<Suspect> = closed.collect();
                fix::attach_where(&mut analysis, &mut settings, |_| true);
                analysis.suspects.extend(closed);
            }
            Ok((analysis.suspects.into_iter().map(|it| it.finding).collect(), analysis.runner))
        };
        match surviving(work) {
            Ok((findings, runner)) => {
                tell(Stage::Done, Some(findings), runner.complaints(), Some(runner));
            }
            Err(error) => tell(Stage::Done, None, vec![format!("{error:#}")], None),
        }
    }
}
