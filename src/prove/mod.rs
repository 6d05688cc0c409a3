//! Runs suspect code under the real shells, and says whether they differ.

pub mod compare;
pub mod drift;
mod hazard;
pub mod needs;
mod slice;
mod trial;
mod way;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::compare::ShellRunner;
pub use self::trial::Trials;
use crate::base::finding::{Finding, Proof, Severity, Verdict};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::{Probe, Suspect};
use crate::semantic::{Project, Unit};
use crate::targets::Shells;

/// How many findings one run proves. The rest stand unproven, and say so.
pub const MAX_PROBES: usize = 20_000;
/// How many it proves of one rule that follow from one cause.
const MOST_OF_A_KIND: usize = 10;

/// Gives each finding its proof, and demotes those on which the shells agree.
pub fn prove(
    project: &Project,
    suspects: &mut [Suspect],
    runner: &ShellRunner,
    on_done: impl Fn() + Sync,
) {
    let mut probed: Vec<&mut Suspect> =
        suspects.iter_mut().filter(|it| !matches!(it.probe, Probe::None)).collect();
    let mut tried = FxHashMap::default();
    probed.retain_mut(|Suspect { finding, .. }| {
        let cause = finding.cause.as_ref().map(|it| it.location.place());
        let count = cause.map_or(0, |cause| {
            *tried.entry((cause, finding.rule)).and_modify(|count| *count += 1).or_insert(1)
        });
        let reason = match &finding.doubt {
            Some(_) => "it rests on a guess, which no run can settle",
            None if count > MOST_OF_A_KIND => "others of the same rule and cause were run",
            None => return true,
        };
        finding.proof = Proof::not_run(reason);
        false
    });
    for suspect in probed.iter_mut().skip(MAX_PROBES) {
        suspect.finding.proof =
            Proof::not_run(format!("past the limit of {MAX_PROBES} probes in one run"));
    }
    probed.truncate(MAX_PROBES);
    probed.into_par_iter().with_max_len(1).for_each(|Suspect { finding, probe }| {
        match probe {
            Probe::None => {}
            Probe::Drift(drift) => finding.proof = drift::prove(project, drift, runner),
            Probe::Hazard(hazard) => finding.proof = hazard::prove(project, hazard, runner),
            Probe::Syntax { unit, shells } => {
                ask_to_parse(project, project.unit(*unit), *shells, finding, runner)
            }
        }
        if finding.proof.verdict == Verdict::Same {
            finding.severity = Severity::Note;
        }
        on_done();
    });
}

/// Turns a note about an unparsed region into an error, if a running shell cannot parse it either.
fn ask_to_parse(
    project: &Project,
    unit: &Unit,
    shells: Shells,
    finding: &mut Finding,
    runner: &ShellRunner,
) {
    let text = unit.text(Span { start: 0, end: unit.end });
    for shell in shells.iter() {
        // `set -n` comes first on the line, so that nothing runs and the line numbers hold.
        let extglob = "command shopt -s extglob 2>/dev/null; ";
        let run = match runner.run(format!("{extglob}set -n; {text}"), shell) {
            Ok(run) => run,
            Err(doubt) => return finding.proof = doubt,
        };
        // Debian's bash 5.2.15 reports some syntax errors and still exits with 0.
        let Some(complaint) =
            run.stderr.lines().find(|line| line.contains("error") || run.status != 0)
        else {
            continue;
        };
        let complaint =
            complaint.split_once("probe.sh:").map_or(complaint, |(_, rest)| rest.trim());
        finding.rule = Rule::SyntaxError;
        finding.severity = finding.rule.severity;
        finding.message = format!("{shell} cannot parse this, and stops with \"{complaint}\"");
        finding.advice = "repair the syntax; the commands before it still run".to_owned();
        finding.shells = shell.into();
        (finding.chain, finding.why) = crate::chain::explain(project, unit, shell);
        finding.proof = runner.compare(format!("{extglob}set -n; {text}"), &[shell]);
        finding.proof.verdict = Verdict::Differs;
        return;
    }
    finding.proof = Proof::not_run("the shell parses this; only shdrift does not");
}
