//! Runs one script under several shells, and gives the verdict.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use crate::base::finding::{Proof, Run, Verdict};
use crate::sandbox::{Cell, Outcome, Sandbox};
use crate::targets::Shell;

/// How much is reported of what a run printed before a limit stopped it.
const SHOWN_OF_STOPPED_RUN: usize = 1024;

/// Why a shell could not be run.
type Obstacle = String;

/// The shells of this machine, for any number of threads. Nothing starts before the first run.
pub struct ShellRunner {
    checked: Vec<PathBuf>,
    sandbox: OnceLock<Sandbox>,
    versions: Memo<Shell, Result<String, Obstacle>>,
    first_runs: Memo<(Shell, Vec<u8>), Result<Outcome, Obstacle>>,
    proofs: Memo<(Vec<Shell>, Vec<u8>), Proof>,
    complaints: Mutex<BTreeSet<Obstacle>>,
}

impl ShellRunner {
    /// A runner that takes no shell from the project of the working folder.
    pub fn new() -> ShellRunner {
        ShellRunner {
            checked: vec![PathBuf::from(".")],
            sandbox: OnceLock::new(),
            versions: Memo::new(),
            first_runs: Memo::new(),
            proofs: Memo::new(),
            complaints: Mutex::default(),
        }
    }

    /// Takes no shell from the projects that hold these files or folders either.
    pub fn checking(mut self, paths: &[PathBuf]) -> ShellRunner {
        self.checked.extend_from_slice(paths);
        self
    }

    /// The verdict is `differs` only when stdout or status differ, and do so again in a repeat.
    pub fn compare(&self, script: impl AsRef<[u8]>, shells: &[Shell]) -> Proof {
        let script = script.as_ref();
        self.proofs.get((shells.to_vec(), script.to_vec()), || {
            let mut outcomes = Vec::new();
            let judged = self.judge(script, shells, &mut outcomes);
            self.proof(script, judged.unwrap_or_else(|doubt| doubt), &outcomes)
        })
    }

    /// One run. The error is the `inconclusive` or `not-run` proof.
    pub fn run(&self, script: impl AsRef<[u8]>, shell: Shell) -> Result<Run, Proof> {
        let mut proof = self.compare(script, &[shell]);
        match proof.verdict {
            Verdict::Same | Verdict::Differs => Ok(proof.runs.remove(0)),
            Verdict::Inconclusive | Verdict::NotRun => Err(proof),
        }
    }

    /// Why nothing, or some shell, could run: one line for each cause.
    pub fn complaints(&self) -> Vec<String> {
        self.complaints.lock().unwrap().iter().cloned().collect()
    }

    /// Leaves in `outcomes` the runs that the judgement rests on.
    fn judge(
        &self,
        script: &[u8],
        shells: &[Shell],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<Judgement, Judgement> {
        let mut cell = self.sandbox.get_or_init(|| Sandbox::new(&self.checked)).cell();
        for &shell in shells {
            self.versions.get(shell, || ask_version(&mut cell, shell))?;
        }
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
        let version = self.versions.get(outcome.shell, || unreachable!("asked before any run"));
        Run {
            shell: outcome.shell,
            version: version.unwrap_or_default(),
            stdout: text(&outcome.stdout),
            stderr: text(&outcome.stderr),
            status: outcome.status,
        }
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
struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Memo(Mutex::default())
    }

    fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let slot = Arc::clone(self.0.lock().unwrap().entry(key).or_default());
        slot.get_or_init(work).clone()
    }
}
