//! Runs one script under several shells, and gives the verdict.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::script::{Script, names_in, program};
use super::tools;
use crate::base::finding::{Proof, Run, UsedShell, Verdict};
use crate::sandbox::{Cell, Outcome, Sandbox};
use crate::targets::{self, Feature, Shell};

/// How much is reported of what a run printed before a limit stopped it.
const SHOWN_OF_STOPPED_RUN: usize = 1024;

/// Why a shell could not be run.
type Obstacle = String;

/// The shells of this machine, for any number of threads. Nothing starts before the first run.
pub struct ShellRunner {
    checked: Vec<PathBuf>,
    sandbox: OnceLock<Sandbox>,
    start_ups: Memo<Shell, Result<StartUp, Obstacle>>,
    pub(super) unexpected: Memo<Shell, Result<Vec<Feature>, Obstacle>>,
    first_runs: Memo<(Shell, Vec<u8>), Result<Outcome, Obstacle>>,
    proofs: Memo<(Vec<Shell>, Vec<u8>), Proof>,
    complaints: Mutex<BTreeSet<Obstacle>>,
    reservations: Mutex<BTreeSet<String>>,
}

/// What a shell's first runs have shown.
#[derive(Clone)]
struct StartUp {
    version: String,
    runs_programs: bool,
}

impl ShellRunner {
    /// A runner that takes no shell from the project of the working folder.
    pub fn new() -> ShellRunner {
        ShellRunner {
            checked: vec![PathBuf::from(".")],
            sandbox: OnceLock::new(),
            start_ups: Memo::new(),
            unexpected: Memo::new(),
            first_runs: Memo::new(),
            proofs: Memo::new(),
            complaints: Mutex::default(),
            reservations: Mutex::default(),
        }
    }

    /// Takes no shell from the projects that hold these files or folders either.
    pub fn checking(mut self, paths: &[PathBuf]) -> ShellRunner {
        self.checked.extend_from_slice(paths);
        self
    }

    /// The verdict is `differs` only when stdout or status differ, and do so again in a repeat.
    /// Runs that lacked a program, in all shells alike, are `inconclusive`.
    pub fn compare(&self, script: impl AsRef<[u8]>, shells: &[Shell]) -> Proof {
        let proof = self.compare_bare(script.as_ref(), shells);
        let reason = match proof.verdict {
            Verdict::Same | Verdict::Differs => self.lacking_program(&proof, shells),
            Verdict::Inconclusive | Verdict::NotRun => None,
        };
        if reason.is_some() {
            Proof { verdict: Verdict::Inconclusive, reason, ..proof }
        } else {
            proof
        }
    }

    /// One run. The error is the `inconclusive` or `not-run` proof.
    pub fn run(&self, script: impl AsRef<[u8]>, shell: Shell) -> Result<Run, Proof> {
        only_run(self.compare(script, &[shell]))
    }

    /// [`Self::run`], for a script that does not depend on the programs that it names.
    pub(super) fn run_bare(&self, script: impl AsRef<[u8]>, shell: Shell) -> Result<Run, Proof> {
        only_run(self.compare_bare(script.as_ref(), &[shell]))
    }

    fn compare_bare(&self, script: &[u8], shells: &[Shell]) -> Proof {
        self.proofs.get((shells.to_vec(), script.to_vec()), || {
            let mut outcomes = Vec::new();
            let judged = self.judge(script, shells, &mut outcomes);
            self.proof(script, judged.unwrap_or_else(|doubt| doubt), &outcomes)
        })
    }

    /// A script may hide the failure of a program, so each that it runs is tried by itself.
    fn lacking_program(&self, proof: &Proof, shells: &[Shell]) -> Option<String> {
        let (text, shell) = (proof.script.as_deref()?, *shells.first()?);
        let fails = |name: &str| {
            let run = tools::check_of(name).map(|check| self.run_bare(check, shell));
            run.map(|run| !run.is_ok_and(|run| run.stdout.as_bytes() == tools::WORKS))
        };
        let runs_programs = self.start_up(shell).is_ok_and(|it| it.runs_programs);
        if !runs_programs || names_in(text).any(|name| fails(name) == Some(true)) {
            let is_outside = |name: &String| !name.is_empty() && !targets::is_builtin(name);
            let script = Script::parse(text, shells);
            let sites = script.sites().into_iter().filter(|it| it.callee().is_none());
            // The second is a wrapper such as `env`.
            let mut programs =
                sites.flat_map(|it| [program(it), it.name().to_owned()]).filter(is_outside);
            if let Some(name) = programs.find(|name| fails(name).unwrap_or(!runs_programs)) {
                return Some(format!("`{name}` is missing, or does not work in the sandbox"));
            }
        }
        let all_say = |words| proof.runs.iter().all(|run| run.stderr.contains(words));
        let is_lacking = [" not found", "panicked at", "error while loading shared libraries"];
        (proof.verdict == Verdict::Same && shells.len() > 1 && is_lacking.into_iter().any(all_say))
            .then(|| "a program is missing or has crashed, in every shell alike".to_owned())
    }

    /// As the installed shell tells it. The error says why that cannot be run.
    pub(super) fn version(&self, shell: Shell) -> Result<String, Obstacle> {
        let start_up = self.start_up(shell);
        self.complaints.lock().unwrap().extend(start_up.as_ref().err().cloned());
        Ok(start_up?.version)
    }

    /// The shells that have been run.
    pub fn used_shells(&self) -> Vec<UsedShell> {
        let used = self.start_ups.known().into_iter().filter_map(|(shell, start_up)| {
            let version = start_up.ok()?.version;
            Some(UsedShell { shell, version, modelled: shell.series_name() })
        });
        used.sorted_by_key(|it| it.shell).collect()
    }

    /// Notes what another machine might have decided, and this one could not.
    pub(super) fn reserve(&self, reservation: String) {
        self.reservations.lock().unwrap().insert(reservation);
    }

    pub fn reservations(&self) -> Vec<String> {
        self.reservations.lock().unwrap().iter().cloned().collect()
    }

    /// Why nothing, or some shell, could run: one line for each cause.
    pub fn complaints(&self) -> Vec<String> {
        self.complaints.lock().unwrap().iter().cloned().collect()
    }

    fn cell(&self) -> Cell<'_> {
        self.sandbox.get_or_init(|| Sandbox::new(&self.checked)).cell()
    }

    fn start_up(&self, shell: Shell) -> Result<StartUp, Obstacle> {
        self.start_ups.get(shell, || {
            let mut cell = self.cell();
            let version = ask_version(&mut cell, shell)?;
            let name = tools::FIRST_TRIED;
            let tried = cell.run(shell, tools::check_of(name).unwrap_or_default().as_bytes())?;
            let runs_programs = tried.stdout == tools::WORKS;
            if !runs_programs {
                let complaint = format!(
                    "`{name}` does not work in the sandbox, so runs that need such a program show nothing"
                );
                self.complaints.lock().unwrap().insert(complaint);
            }
            Ok(StartUp { version, runs_programs })
        })
    }

    /// Leaves in `outcomes` the runs that the judgement rests on.
    fn judge(
        &self,
        script: &[u8],
        shells: &[Shell],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<Judgement, Judgement> {
        for &shell in shells {
            self.start_up(shell)?;
        }
        let mut cell = self.cell();
        for &shell in shells {
            let first =
                self.first_runs.get((shell, script.to_vec()), || cell.run(shell, script))?;
            outcomes.push(first.clone());
            within_limits(&first)?;
        }
        if !all_agree(outcomes) {
            // A remembered run had other scratch paths, which may be all the difference there is.
            for outcome in outcomes.iter_mut() {
                if !cell.made(outcome) {
                    *outcome = cell.run(outcome.shell, script)?;
                    within_limits(outcome)?;
                }
            }
        }
        if all_agree(outcomes) {
            return Ok(Judgement { verdict: Verdict::Same, reason: None });
        }
        for first in outcomes.iter() {
            let repeat = cell.run(first.shell, script)?;
            within_limits(&repeat)?;
            if !agree(first, &repeat) {
                let shell = first.shell;
                return Err(inconclusive(format!("{shell} gave another result when run again")));
            }
        }
        Ok(Judgement { verdict: Verdict::Differs, reason: None })
    }

    fn proof(&self, script: &[u8], judgement: Judgement, outcomes: &[Outcome]) -> Proof {
        let Judgement { verdict, reason } = judgement;
        if verdict == Verdict::NotRun {
            self.complaints.lock().unwrap().extend(reason.clone());
        }
        Proof {
            verdict,
            reason,
            script: Some(String::from_utf8_lossy(script).into_owned()),
            runs: outcomes.iter().map(|outcome| self.shown(outcome)).collect(),
            chosen: Vec::new(),
        }
    }

    fn shown(&self, outcome: &Outcome) -> Run {
        let most = if outcome.limit.is_some() { SHOWN_OF_STOPPED_RUN } else { usize::MAX };
        let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(most)]).into();
        Run {
            shell: outcome.shell,
            version: self.version(outcome.shell).unwrap_or_default(),
            stdout: text(&outcome.stdout),
            stderr: text(&outcome.stderr),
            status: outcome.status,
        }
    }
}

fn only_run(mut proof: Proof) -> Result<Run, Proof> {
    match proof.verdict {
        Verdict::Same | Verdict::Differs => Ok(proof.runs.remove(0)),
        Verdict::Inconclusive | Verdict::NotRun => Err(proof),
    }
}

struct Judgement {
    verdict: Verdict,
    reason: Option<String>,
}

impl From<Obstacle> for Judgement {
    fn from(obstacle: Obstacle) -> Judgement {
        Judgement { verdict: Verdict::NotRun, reason: Some(obstacle) }
    }
}

fn inconclusive(reason: String) -> Judgement {
    Judgement { verdict: Verdict::Inconclusive, reason: Some(reason) }
}

fn within_limits(outcome: &Outcome) -> Result<(), Judgement> {
    outcome.limit.map_or(Ok(()), |limit| Err(inconclusive(format!("{} {limit}", outcome.shell))))
}

fn agree(one: &Outcome, other: &Outcome) -> bool {
    one.status == other.status && one.stdout == other.stdout
}

fn all_agree(outcomes: &[Outcome]) -> bool {
    outcomes.windows(2).all(|pair| agree(&pair[0], &pair[1]))
}

/// This also shows that the shell works in the sandbox: one that fails to start would otherwise
/// differ from every other.
fn ask_version(cell: &mut Cell, shell: Shell) -> Result<String, Obstacle> {
    let answer = cell.run(shell, shell.program().version_script().as_bytes())?;
    let version = String::from_utf8_lossy(&answer.stdout).trim().to_owned();
    if answer.status == 0 && !version.is_empty() {
        return Ok(version);
    }
    let stderr = String::from_utf8_lossy(&answer.stderr);
    let cause = stderr.lines().next().unwrap_or("it does not tell its version");
    Err(format!("{shell} does not start in the sandbox: {cause}"))
}

/// Works each value out once, however many threads ask for it at the same time.
pub(super) struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Memo(Mutex::default())
    }

    fn known(&self) -> Vec<(K, V)>
    where
        K: Clone,
    {
        let slots = self.0.lock().unwrap();
        slots.iter().filter_map(|(key, slot)| Some((key.clone(), slot.get()?.clone()))).collect()
    }

    pub(super) fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let slot = Arc::clone(self.0.lock().unwrap().entry(key).or_default());
        slot.get_or_init(work).clone()
    }
}
