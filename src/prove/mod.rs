//! Runs suspect code under the real shells, and says whether they differ.

mod chance;
mod closed;
pub mod compare;
pub mod drift;
mod hazard;
mod installed;
mod lineup;
pub mod needs;
mod opaque;
mod races;
mod runtime;
mod script;
mod slice;
mod tools;
mod trial;
mod trust;
mod way;
mod work;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::compare::ShellRunner;
pub use self::runtime::Runtime;
pub use self::trial::Trials;
use crate::base::finding::{Finding, Proof, Severity, Verdict};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::{Probe, Suspect};
use crate::semantic::{Project, Unit};
use crate::targets::{Shells, Use};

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
            Probe::Drift(drift) => {
                finding.proof = drift::prove(project, drift, runner);
                if finding.proof.verdict == Verdict::NotRun && drift.needs_target() {
                    finding.proof.recorded = lineup::recording(finding, drift);
                }
            }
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
    // `set -n` comes first on the line, so that nothing runs and the line numbers hold.
    let script = format!("command shopt -s extglob 2>/dev/null; set -n; {text}");
    let mut doubt = None;
    for shell in shells.iter() {
        let run = match runner.run_bare(&script, shell) {
            Ok(run) => run,
            Err(proof) => {
                doubt.get_or_insert(proof);
                continue;
            }
        };
        // Debian's bash 5.2.15 reports some syntax errors and still exits with 0.
        let complaint = run.stderr.lines().find(|line| line.contains("error") || run.status != 0);
        let stands = match complaint {
            Some(_) => runner.stands_for_on(shell, &text, Use::Parse),
            // Any other version may accept more.
            None => runner.stands_for(shell),
        };
        if let Err(reason) = stands {
            runner.reserve(format!("A syntax error may have been missed: {reason}."));
            doubt.get_or_insert(Proof { runs: vec![run], ..Proof::inconclusive(&script, reason) });
            continue;
        }
        let Some(complaint) = complaint else { continue };
        let complaint =
            complaint.split_once("probe.sh:").map_or(complaint, |(_, rest)| rest.trim());
        finding.rule = Rule::SyntaxError;
        (finding.severity, finding.harm) = (finding.rule.severity, finding.rule.harm);
        finding.message = format!("{shell} cannot parse this, and stops with \"{complaint}\"");
        finding.advice = "repair the syntax; the commands before it still run".to_owned();
        finding.shells = shell.into();
        (finding.chain, finding.why) = crate::chain::explain(project, unit, shell);
        let (verdict, runs) = (Verdict::Differs, vec![run]);
        let (script, chosen) = (Some(script), Vec::new());
        finding.proof = Proof { verdict, reason: None, script, runs, chosen, recorded: None };
        return;
    }
    finding.proof =
        doubt.unwrap_or_else(|| Proof::not_run("the shell parses this; only shdrift does not"));
}
