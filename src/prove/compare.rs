//! Runs one script under several shells, and gives the verdict.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::runtime::{Found, Obstacle, Runtime};
use super::script::{Script, names_in, program};
use super::tools;
use crate::base::finding::{LeftFile, Proof, Run, UsedShell, Verdict};
use crate::sandbox::{Outcome, Sandbox};
use crate::targets::{self, Feature, Shell, Target};

/// How much is reported of what a run printed before a limit stopped it.
const SHOWN_OF_STOPPED_RUN: usize = 1024;

/// The shells of this machine and of toolchains, for any number of threads. Nothing starts before the first run.
pub struct ShellRunner {
    checked: Vec<PathBuf>,
    toolchains: Vec<(Target, PathBuf)>,
    sandbox: OnceLock<Sandbox>,
    start_ups: Memo<Runtime, Result<StartUp, Obstacle>>,
    pub(super) unexpected: Memo<Shell, Result<Vec<Feature>, String>>,
    first_runs: Memo<(Runtime, Vec<u8>), Result<Outcome, String>>,
    proofs: Memo<(Vec<Runtime>, Vec<u8>), Proof>,
    complaints: Mutex<BTreeSet<String>>,
    reservations: Mutex<BTreeSet<String>>,
}

/// What a shell's first runs have shown.
#[derive(Clone)]
pub(super) struct StartUp {
    pub found: Found,
    runs_programs: bool,
}

impl ShellRunner {
    /// A runner that takes no shell from the project of the working folder.
    pub fn new() -> ShellRunner {
        ShellRunner {
            checked: vec![PathBuf::from(".")],
            toolchains: Vec::new(),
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

    pub fn with_toolchains(mut self, folders: &[(Target, PathBuf)]) -> ShellRunner {
        self.toolchains.extend_from_slice(folders);
        self
    }

    /// The verdict is `differs` only when stdout or status differ, or on targets the files that are
    /// left, and do so again in a repeat. Runs that lacked a program are `inconclusive`.
    pub fn compare(&self, script: impl AsRef<[u8]>, shells: &[impl Into<Runtime> + Copy]) -> Proof {
        let runtimes = shells.iter().map(|&it| it.into()).collect_vec();
        let proof = self.compare_bare(script.as_ref(), &runtimes);
        let reason = match proof.verdict {
            Verdict::Same | Verdict::Differs => self.lacking_program(&proof, &runtimes),
            Verdict::Inconclusive | Verdict::NotRun => None,
        };
        if reason.is_some() {
            Proof { verdict: Verdict::Inconclusive, reason, ..proof }
        } else {
            proof
        }
    }

    /// [`Self::compare`] in those of the runtimes that can run the script as on their targets. Short
    /// of a difference, the verdict is `not-run` unless all can.
    pub fn compare_at_hand(&self, script: &[u8], runtimes: &[Runtime]) -> Proof {
        let text = String::from_utf8_lossy(script);
        let parsed = Script::parse(&text, runtimes);
        let (mut gaps, mut able) = (Vec::new(), runtimes.to_vec());
        able.retain(|&it| self.gap(it, &parsed).map(|gap| gaps.push(gap)).is_none());
        let mut proof = self.compare(script, &able);
        if !gaps.is_empty() {
            let reasons = proof.reason.take().into_iter().chain(gaps);
            proof.reason = Some(reasons.unique().join("; "));
            if proof.verdict != Verdict::Differs {
                proof.verdict = Verdict::NotRun;
            }
        }
        proof
    }

    /// One run. The error is the `inconclusive` or `not-run` proof.
    pub fn run(&self, script: impl AsRef<[u8]>, shell: impl Into<Runtime>) -> Result<Run, Proof> {
        only_run(self.compare(script, &[shell.into()]))
    }

    /// [`Self::run`], for a script that does not depend on the programs that it names.
    pub(super) fn run_bare(
        &self,
        script: impl AsRef<[u8]>,
        shell: impl Into<Runtime>,
    ) -> Result<Run, Proof> {
        only_run(self.compare_bare(script.as_ref(), &[shell.into()]))
    }

    fn compare_bare(&self, script: &[u8], runtimes: &[Runtime]) -> Proof {
        self.proofs.get((runtimes.to_vec(), script.to_vec()), || {
            let mut outcomes = Vec::new();
            let judged = self.judge(script, runtimes, &mut outcomes);
            let Judgement { verdict, reason } = judged.unwrap_or_else(|doubt| doubt);
            let shown = |(&runtime, outcome)| self.shown(runtime, outcome, &outcomes);
            let mut runs = runtimes.iter().zip(&outcomes).map(shown).collect_vec();
            // Files may have random names, so they are shown only where the verdict rests on them.
            if verdict != Verdict::Differs || !all_agree(&outcomes, prints_alike) {
                runs.iter_mut().for_each(|run| run.files.clear());
            }
            let script = Some(String::from_utf8_lossy(script).into_owned());
            Proof { verdict, reason, script, runs, chosen: Vec::new(), recorded: None }
        })
    }

    fn lacking_program(&self, proof: &Proof, runtimes: &[Runtime]) -> Option<String> {
        let mut with_own_programs = runtimes.iter().unique_by(|it| self.foreign_target(**it));
        let text = proof.script.as_deref()?;
        let broken = with_own_programs.find_map(|&it| self.broken_tool(text, it, runtimes));
        let all_say = |words| proof.runs.iter().all(|run| run.stderr.contains(words));
        let is_lacking = [" not found", "panicked at", "error while loading shared libraries"];
        broken.or_else(|| proof.runs.iter().find_map(|run| self.gap_in_run(run))).or_else(|| {
            (proof.verdict == Verdict::Same
                && runtimes.len() > 1
                && is_lacking.into_iter().any(all_say))
            .then(|| "a program is missing or has crashed, in every shell alike".to_owned())
        })
    }

    /// A script may hide the failure of a program, so each that it runs is tried by itself.
    fn broken_tool(&self, text: &str, runtime: Runtime, all: &[Runtime]) -> Option<String> {
        let fails = |name: &str| {
            let check = tools::check_of(name);
            let check = check.filter(|_| !runtime.target.is_some_and(|it| it.lacks_program(name)));
            let run = check.map(|check| self.run_bare(check, runtime));
            run.map(|run| !run.is_ok_and(|run| run.stdout.as_bytes() == tools::WORKS))
        };
        let runs_programs = self.start_up(runtime).is_ok_and(|it| it.runs_programs);
        if runs_programs && !names_in(text).any(|name| fails(name) == Some(true)) {
            return None;
        }
        let is_outside = |name: &String| !name.is_empty() && !targets::is_builtin(name);
        let script = Script::parse(text, all);
        let sites = script.sites().into_iter().filter(|it| it.callee().is_none());
        // The second is a wrapper such as `env`.
        let mut programs =
            sites.flat_map(|it| [program(it), it.name().to_owned()]).filter(is_outside);
        let name = programs.find(|name| fails(name).unwrap_or(!runs_programs))?;
        let owner = self.foreign_target(runtime).map(|it| format!(" of {it}")).unwrap_or_default();
        Some(format!("`{name}`{owner} is missing, or does not work in the sandbox"))
    }

    /// As the installed shell tells it. The error says why that cannot be run.
    pub(super) fn version(&self, shell: Shell) -> Result<String, String> {
        Ok(self.start_up(shell.into()).map_err(|it| self.noted(it))?.found.version)
    }

    /// Whether it is here, and can run the script as its target would.
    pub fn can_run(&self, script: &str, runtime: Runtime) -> bool {
        self.start_up(runtime).is_ok()
            && self.gap(runtime, &Script::parse(script, &[runtime])).is_none()
    }

    pub fn is_stand_in(&self, runtime: Runtime) -> bool {
        self.start_up(runtime).is_ok_and(|it| it.found.stand_in.is_some())
    }

    /// The reason, which becomes a complaint if something here is broken.
    pub(super) fn noted(&self, obstacle: Obstacle) -> String {
        if let Obstacle::Broken(reason) = &obstacle {
            self.complaints.lock().unwrap().insert(reason.clone());
        }
        obstacle.reason()
    }

    /// The shells that have been run.
    pub fn used_shells(&self) -> Vec<UsedShell> {
        let used = self.start_ups.known().into_iter().filter_map(|(runtime, start_up)| {
            let Found { version, stand_in, .. } = start_up.ok()?.found;
            let (shell, target) = (runtime.shell, self.foreign_target(runtime));
            Some(UsedShell { shell, version, modelled: shell.series_name(), target, stand_in })
        });
        let key = |it: &UsedShell| (it.target, it.shell);
        used.sorted_by_key(key).unique_by(key).collect()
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

    pub(super) fn sandbox(&self) -> &Sandbox {
        self.sandbox.get_or_init(|| Sandbox::new(&self.checked, &self.toolchains))
    }

    pub(super) fn start_up(&self, runtime: Runtime) -> Result<StartUp, Obstacle> {
        self.start_ups.get(runtime, || {
            let found = self.find(runtime)?;
            // A toolchain need not have the program that is tried.
            if found.launch.toolchain.is_some() {
                return Ok(StartUp { found, runs_programs: true });
            }
            let name = tools::FIRST_TRIED;
            let check = tools::check_of(name).unwrap_or_default();
            let tried = self.sandbox().cell().run(found.launch, check.as_bytes());
            let runs_programs = tried.map_err(Obstacle::Broken)?.stdout == tools::WORKS;
            if !runs_programs {
                let complaint = format!(
                    "`{name}` does not work in the sandbox, so runs that need such a program show nothing"
                );
                self.complaints.lock().unwrap().insert(complaint);
            }
            Ok(StartUp { found, runs_programs })
        })
    }

    /// Leaves in `outcomes` the runs that the judgement rests on, in the order of the runtimes.
    fn judge(
        &self,
        script: &[u8],
        runtimes: &[Runtime],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<Judgement, Judgement> {
        let not_run = |it| Judgement { verdict: Verdict::NotRun, reason: Some(self.noted(it)) };
        let broken = |cause| not_run(Obstacle::Broken(cause));
        let start = |&it: &Runtime| Ok((it, self.start_up(it).map_err(not_run)?.found.launch));
        let launches = runtimes.iter().map(start).collect::<Result<Vec<_>, Judgement>>()?;
        let mut cell = self.sandbox().cell();
        for &(runtime, launch) in &launches {
            let first =
                self.first_runs.get((runtime, script.to_vec()), || cell.run(launch, script));
            outcomes.push(first.map_err(broken)?);
            within_limits(runtime, &outcomes[outcomes.len() - 1])?;
        }
        if !all_agree(outcomes, does_alike) {
            // A remembered run had other scratch paths, which may be all the difference there is.
            for (outcome, &(runtime, launch)) in outcomes.iter_mut().zip(&launches) {
                if !cell.made(outcome) {
                    *outcome = cell.run(launch, script).map_err(broken)?;
                    within_limits(runtime, outcome)?;
                }
            }
        }
        if all_agree(outcomes, does_alike) {
            return Ok(Judgement { verdict: Verdict::Same, reason: None });
        }
        let agree = if all_agree(outcomes, prints_alike) { does_alike } else { prints_alike };
        for (first, &(runtime, launch)) in outcomes.iter().zip(&launches) {
            let repeat = cell.run(launch, script).map_err(broken)?;
            within_limits(runtime, &repeat)?;
            if !agree(first, &repeat) {
                return Err(inconclusive(format!("{runtime} gave another result when run again")));
            }
        }
        Ok(Judgement { verdict: Verdict::Differs, reason: None })
    }

    fn shown(&self, runtime: Runtime, outcome: &Outcome, all: &[Outcome]) -> Run {
        let most = if outcome.limit.is_some() { SHOWN_OF_STOPPED_RUN } else { usize::MAX };
        let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(most)]).into();
        let found = self.start_up(runtime).ok().map(|it| (it.found.version, it.found.stand_in));
        let (version, stand_in) = found.unwrap_or_default();
        let listings = || all.iter().filter_map(|it| it.files.as_ref());
        let files = (outcome.files.iter().flatten())
            .filter(|(path, content)| listings().any(|it| it.get(*path) != Some(content)))
            .map(|(path, content)| LeftFile { path: path.clone(), content: content.clone() });
        Run {
            shell: runtime.shell,
            version,
            target: runtime.target,
            stand_in,
            stdout: text(&outcome.stdout),
            stderr: text(&outcome.stderr),
            status: outcome.status,
            files: files.collect(),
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

fn inconclusive(reason: String) -> Judgement {
    Judgement { verdict: Verdict::Inconclusive, reason: Some(reason) }
}

fn within_limits(runtime: Runtime, outcome: &Outcome) -> Result<(), Judgement> {
    outcome.limit.map_or(Ok(()), |limit| Err(inconclusive(format!("{runtime} {limit}"))))
}

fn prints_alike(one: &Outcome, other: &Outcome) -> bool {
    one.status == other.status && one.stdout == other.stdout
}

fn does_alike(one: &Outcome, other: &Outcome) -> bool {
    let files = one.files.as_ref().zip(other.files.as_ref());
    prints_alike(one, other) && files.is_none_or(|(one, other)| one == other)
}

fn all_agree(outcomes: &[Outcome], agree: fn(&Outcome, &Outcome) -> bool) -> bool {
    outcomes.iter().array_combinations().all(|[one, other]| agree(one, other))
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
