//! Whether a run may decide: raise a finding, or clear one. It may if every machine, under any
//! load, would come to the same result.

use super::compare::ShellRunner;
use super::runtime::{Obstacle, Runtime};
use super::script::Script;
use super::{chance, work};
use crate::base::finding::{Proof, Run, Verdict};
use crate::semantic::commands::launch::Invocation;
use crate::targets::{Dialect, Shell, Shells, Use};

/// Why it may not.
pub enum Distrust {
    /// For what the script does, and so on no machine.
    Code(String),
    /// For the shells that are installed here.
    Machine(String),
}

/// Makes agreement that may not decide `inconclusive`.
pub fn doubt_agreement(script: &Script, proof: &mut Proof, runner: &ShellRunner) {
    let reason = match check(script, runner) {
        Ok(()) => return,
        Err(Distrust::Code(reason)) => reason,
        Err(Distrust::Machine(reason)) => {
            runner.reserve(format!("Some findings stand that a run might have cleared: {reason}."));
            format!("no run can clear it, since {reason}")
        }
    };
    (proof.verdict, proof.reason) = (Verdict::Inconclusive, Some(reason));
}

pub fn check(script: &Script, runner: &ShellRunner) -> Result<(), Distrust> {
    if let Some(unsteady) = chance::find(script) {
        return Err(Distrust::Code(unsteady.reason()));
    }
    check_shells(script, runner).map_err(Distrust::Machine)?;
    work::check(script, runner).map_err(Distrust::Code)
}

/// For a proof that clears nothing: says if the modelled shells might have.
pub fn remark_on_shells(script: &Script, proof: &mut Proof, runner: &ShellRunner) {
    // Asking for the features takes time, which the usual versions are spared.
    let is_usual = |run: &&Run| {
        run.target.is_some_and(|it| !runner.is_this_machine(it))
            || run.shell.is_named_by(&run.version)
                && run.version.ends_with(|c: char| c.is_ascii_digit())
    };
    let mut others = proof.runs.iter().filter(|run| !is_usual(run));
    let reason =
        others.find_map(|run| runner.stands_for_on(run.shell, script.text, Use::Run).err());
    reason.inspect(|reason| remark(proof, reason));
}

pub fn remark(proof: &mut Proof, reason: &str) {
    let remark = format!("no run can clear it, since {reason}");
    proof.reason = match proof.reason.take() {
        Some(earlier) if earlier.contains(reason) => Some(earlier),
        Some(earlier) => Some(format!("{earlier}; {remark}")),
        None => Some(remark),
    };
}

/// Those that run the script, and those that it starts.
fn check_shells(script: &Script, runner: &ShellRunner) -> Result<(), String> {
    let (of_targets, of_machine): (Vec<Runtime>, Vec<Runtime>) =
        script.runtimes.iter().partition(|it| runner.foreign_target(**it).is_some());
    let mut shells: Shells = of_machine.iter().map(|it| it.shell).collect();
    for runtime in of_targets {
        if let Some(stand_in) = runner.start_up(runtime).map_err(Obstacle::reason)?.found.stand_in {
            return Err(format!("{stand_in} only stands in for {runtime}"));
        }
    }
    for site in script.sites() {
        let Some(Invocation { dialect, .. }) = Invocation::of(site.launched()) else { continue };
        let (word, shell) = (&site.launched()[0], dialect.usual_shell());
        let is_own_sh = |asked: Shell| dialect == Dialect::Sh && runner.has_own_sh(asked, shell);
        let is_known = match word.plain() {
            Some("sh" | "/bin/sh") => shells.first().is_some_and(is_own_sh),
            name => name == Some(shell.program().name()),
        };
        if !is_known {
            return Err(format!(
                "it starts `{}`, which may be any shell here",
                site.text(word.span)
            ));
        }
        shells = shells | Shells::from(shell);
    }
    shells.iter().try_for_each(|shell| runner.stands_for_on(shell, script.text, Use::Run))
}
