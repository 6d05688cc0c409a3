//! Which runtimes a finding is tried in, and what is left to show where they are not here.

use itertools::Itertools;

use super::compare::ShellRunner;
use super::runtime::Runtime;
use super::script::Script;
use crate::base::finding::{Finding, Proof, Verdict};
use crate::base::recording::{Recording, Wanted};
use crate::checks::Drift;
use crate::targets::{Placement, Shell, Target, Targets};

#[derive(Clone)]
pub struct Lineup {
    pub wrong: Vec<Runtime>,
    pub reference: Runtime,
    /// Why the runtimes that were left out cannot be used.
    pub gaps: Vec<String>,
}

impl Drift {
    /// Whether bash, zsh and dash cannot show it alone, on any machine.
    pub fn needs_target(&self) -> bool {
        let shells = self.wrong | self.reference.into();
        let is_on_a_target = |it: Shell| self.wrong.contains(it) || home_of(it).is_some();
        (shells - shells.usual()).iter().any(is_on_a_target) || self.is_about_utilities
    }

    /// Whether only a later version than any target has gives the code its meaning.
    pub fn lacks_reference(&self) -> bool {
        self.reference != self.reference.usual() && home_of(self.reference).is_none()
    }
}

/// The first target that comes with this very shell.
fn home_of(shell: Shell) -> Option<Target> {
    Target::ALL.into_iter().find(|it| it.shell(shell.dialect()) == shell)
}

impl Lineup {
    pub fn of(drift: &Drift, runner: &ShellRunner) -> Lineup {
        let is_on_linux = !drift.broken.is_empty() && runner.is_this_machine(Target::Linux);
        let of_machine =
            |shell, is_linux: bool| Runtime { shell, target: is_linux.then_some(Target::Linux) };
        let placed = |it: &Placement| match it.shell == it.shell.usual() {
            true if !drift.is_about_utilities => {
                let on_linux = Placement { target: Target::Linux, ..*it };
                of_machine(it.shell, is_on_linux && drift.broken.contains(&on_linux))
            }
            true | false => Runtime::from(*it),
        };
        let unplaced = |shell: Shell| of_machine(shell, shell != shell.usual());
        let wrong = match drift.broken.is_empty() {
            true => drift.wrong.iter().map(unplaced).collect_vec(),
            false => drift.broken.iter().map(placed).unique().collect(),
        };
        let working = Some(drift.working).filter(|it| *it != Target::Linux);
        let reference = match working.or(home_of(drift.reference)).unwrap_or(Target::Linux) {
            Target::Linux => of_machine(drift.reference, is_on_linux || drift.needs_target()),
            target => Placement { target, shell: target.shell(drift.reference.dialect()) }.into(),
        };
        Lineup { wrong, reference, gaps: Vec::new() }
    }

    /// The reference comes last.
    pub fn all(&self) -> Vec<Runtime> {
        self.wrong.iter().copied().chain([self.reference]).collect()
    }

    /// Without the wrong runtimes that cannot run this script. The error is the `not-run` proof.
    pub fn able_to_run(&self, script: &Script, runner: &ShellRunner) -> Result<Lineup, Proof> {
        let mut lineup = self.clone();
        lineup.wrong.retain(|&it| runner.gap(it, script).map(|it| lineup.gaps.push(it)).is_none());
        let gap = match lineup.wrong.is_empty() {
            true => Some(lineup.gaps.iter().unique().join("; ")),
            false => runner.gap(self.reference, script),
        };
        gap.map_or(Ok(lineup), |reason| Err(Proof::not_run(reason)))
    }

    /// Says who did not run. Nothing short of a difference counts then.
    pub fn admit_gaps(&self, proof: &mut Proof) {
        let gaps = self.gaps.iter().unique().join("; ");
        match proof.verdict {
            _ if gaps.is_empty() => {}
            Verdict::Differs => {
                let earlier = proof.reason.take().into_iter();
                proof.reason =
                    Some(earlier.chain([format!("not all were run: {gaps}")]).join("; "));
            }
            Verdict::Same | Verdict::Inconclusive | Verdict::NotRun => {
                *proof = Proof::not_run(gaps)
            }
        }
    }
}

/// The example of the rule's page that is nearest to the finding.
pub fn recording(finding: &Finding, drift: &Drift) -> Option<Box<Recording>> {
    let targets: Targets = drift.broken.iter().map(|it| it.target).collect();
    let dialect = drift.broken.first()?.shell.dialect();
    let wanted = Wanted { name: drift.example, targets, dialect, code: &drift.code };
    Recording::of(finding.rule, &wanted).map(Box::new)
}
