//! From flagged code to probe scripts, and from their runs to a verdict.

use itertools::Itertools;

use super::chance::{self, Unsteady};
use super::compare::ShellRunner;
use super::lineup::Lineup;
use super::needs::Needs;
use super::script::Script;
use super::slice::{Choice, Slice};
use super::trust;
use super::way::{WRONG_SHELL, WRONG_VALUE, Way};
use crate::base::finding::{Proof, Run, Verdict};
use crate::checks::Drift;
use crate::sandbox;
use crate::semantic::{Project, Site};

const START: &str = "[start]\n";
const END: &str = "[end]\n";
const MOST_ALTERNATIVES: usize = 3;

const SHOW: &str = r#"show() { for field; do printf '[%s]\n' "$field"; done; }"#;
const OUTCOME: &str =
    "outcome() { case $? in 0) echo ok ;; 127) echo 'not found' ;; *) echo failed ;; esac; }";

/// That of `grep` tells a refusal from a search that finds nothing.
const STATUS: &str = "outcome() { echo \"status $?\"; }";

/// One self-contained script.
pub struct Attempt {
    pub script: String,
    /// The lines of it that give the code its values and files, each with a test of its status.
    set_up: String,
    chosen: Vec<String>,
    alternatives: usize,
    is_open: bool,
    has_stubs: bool,
}

/// Tries the script's own values first, and chosen ones only where it leaves room for them.
pub fn prove(project: &Project, drift: &Drift, runner: &ShellRunner) -> Proof {
    let site = project.site(drift.unit, drift.node);
    let lineup = Lineup::of(drift, runner);
    if drift.lacks_reference() {
        return without_reference(site, drift, &lineup, runner);
    }
    // This spares the work of building scripts that nothing here can run.
    if drift.needs_target()
        && let Err(proof) = lineup.able_to_run(&Script::parse("", &lineup.all()), runner)
    {
        return proof;
    }
    let (mut agreement, mut doubt, mut turned_away, mut not_run) = (None, None, None, None);
    for code in std::iter::once(&drift.code).chain(&drift.fallbacks) {
        let way = match drift.is_about_utilities {
            // Its probe holds values already, and the conditions may call anything.
            true => Way::default(),
            false => Way::to(site, drift, &Needs::of(code, drift.reference)),
        };
        for attempt in attempts_along(&way, site, drift, code) {
            let proof = run_at_hand(&attempt, drift, &lineup, runner);
            match proof.verdict {
                // Other values may still show it on the targets that are here.
                Verdict::NotRun if drift.needs_target() => _ = not_run.get_or_insert(proof),
                Verdict::Differs | Verdict::NotRun => return proof,
                Verdict::Same => _ = agreement.get_or_insert(proof),
                Verdict::Inconclusive if proof.runs.iter().any(|it| it.stdout == WRONG_VALUE) => {
                    turned_away.get_or_insert(proof);
                }
                Verdict::Inconclusive => {
                    // An endless loop is as endless with other values.
                    let hit_limit = (1..lineup.all().len()).contains(&proof.runs.len());
                    doubt.get_or_insert(proof);
                    if hit_limit {
                        break;
                    }
                }
            }
        }
    }
    not_run.or(doubt).or(agreement).or(turned_away).expect("there is at least one attempt")
}

/// For a construct that only a later version has. No run is known to show what it means.
fn without_reference(site: Site, drift: &Drift, lineup: &Lineup, runner: &ShellRunner) -> Proof {
    let straight = Way { lines: String::new(), samples: Vec::new() };
    let mut attempts = attempts_along(&straight, site, drift, &drift.code);
    let attempt = attempts.next().expect("there is at least one attempt");
    let reference = drift.reference;
    let reason =
        format!("only {reference} {} has this, and no probe runs it", reference.series_name());
    let script = Script::parse(&attempt.script, &lineup.wrong);
    let wrong = lineup.wrong.iter().copied().filter(|&it| runner.gap(it, &script).is_none());
    let wrong = wrong.collect_vec();
    let mut proof =
        Proof { chosen: attempt.chosen, ..Proof::inconclusive(&attempt.script, reason) };
    if !matches!(chance::find(&script), Some(Unsteady::Chance(_))) {
        proof.runs = runner.compare(&attempt.script, &wrong).runs;
    }
    proof
}

/// The scripts that run `code` in the place of the flagged code, each with other values.
fn attempts_along<'a>(
    way: &'a Way,
    site: Site<'a>,
    drift: &'a Drift,
    code: &'a str,
) -> impl Iterator<Item = Attempt> + 'a {
    let needs = Needs::of(&format!("{}{}{code}", drift.setup, way.lines), drift.reference);
    let base = Choice { alternative: 0, sample: drift.samples[0], overrides: false, witness: None };
    let first =
        build(site, drift, (way, code), &needs, Choice { witness: drift.witness.as_ref(), ..base });
    let own = (0..first.alternatives.min(MOST_ALTERNATIVES))
        .map(move |alternative| Choice { alternative, ..base });
    let samples = drift.samples.iter().copied().chain(way.samples.iter().map(String::as_str));
    let samples = samples.take(if first.is_open { usize::MAX } else { 0 });
    let chosen = [false, true].into_iter().flat_map(move |overrides| {
        samples.clone().map(move |sample| Choice { sample, overrides, ..base })
    });
    let mut seen = vec![first.script.clone()];
    let later =
        own.chain(chosen).map(move |choice| build(site, drift, (way, code), &needs, choice));
    std::iter::once(first).chain(later.filter(move |attempt| {
        let is_new = !seen.contains(&attempt.script);
        seen.push(attempt.script.clone());
        is_new
    }))
}

fn build(
    site: Site,
    drift: &Drift,
    (way, code): (&Way, &str),
    needs: &Needs,
    choice: Choice,
) -> Attempt {
    let mut slice = Slice::new(choice, drift.reference, drift.wrong);
    // Such a probe is there to run the utility, and no function or stand-in of its name.
    let utilities = needs.commands.iter().filter(|_| drift.is_about_utilities);
    utilities.for_each(|name| slice.leave_alone(name));
    slice.supply(site, needs, 0);
    slice.lines.extend(drift.setup.lines().map(str::to_owned));
    // `set -e` overlooks a failure in an `&&` list. Options are set for the shells that have them.
    let checked = slice.lines.iter().filter(|it| !it.starts_with("command shopt "));
    let set_up = checked.flat_map(|line| [line, "\n[ $? = 0 ]\n"]).collect();
    slice.supply_settings(site);
    let outcome = if drift.is_about_utilities { STATUS } else { OUTCOME };
    let helpers = [("show", SHOW), ("outcome", outcome)].into_iter();
    let helpers = helpers.filter(|(name, _)| code.contains(name)).map(|(_, definition)| definition);
    let setup: String = helpers
        .chain(slice.lines.iter().map(String::as_str))
        .flat_map(|line| [line, "\n"])
        .collect();
    let is_in_function = needs.needs_function && site.function().is_some();
    let code = if is_in_function {
        format!("within() {{\n{code}\n}}\nwithin \"$@\"")
    } else {
        code.to_owned()
    };
    let Slice { chosen, alternatives, is_open, has_stubs, .. } = slice;
    Attempt {
        script: format!("{setup}{}echo '[start]'\n{code}\necho '[end]'\n", way.lines),
        set_up,
        chosen,
        alternatives,
        is_open,
        has_stubs,
    }
}

/// Runs it on the targets whose programs are here.
fn run_at_hand(attempt: &Attempt, drift: &Drift, lineup: &Lineup, runner: &ShellRunner) -> Proof {
    if !drift.needs_target() {
        return run(attempt, drift, lineup, runner);
    }
    match lineup.able_to_run(&Script::parse(&attempt.script, &lineup.all()), runner) {
        Ok(able) => {
            let mut proof = run(attempt, drift, &able, runner);
            able.admit_gaps(&mut proof);
            proof
        }
        Err(proof) => proof,
    }
}

fn run(attempt: &Attempt, drift: &Drift, lineup: &Lineup, runner: &ShellRunner) -> Proof {
    let runtimes = lineup.all();
    let script = Script::parse(&attempt.script, &runtimes);
    // The frames for these two hide what changes, and the repeat would show if one did not.
    let is_masked = |it: &Unsteady| {
        let is_framed = |code: &str| code.starts_with("date ") || code.contains("mktemp");
        drift.is_about_utilities && matches!(it, Unsteady::Chance(code) if is_framed(code))
    };
    let unsteady = chance::find(&script).filter(|it| !is_masked(it));
    if let Some(chance @ Unsteady::Chance(_)) = &unsteady {
        let chosen = attempt.chosen.clone();
        return Proof { chosen, ..Proof::inconclusive(&attempt.script, chance.reason()) };
    }
    let mut proof = runner.compare(&attempt.script, &runtimes);
    if proof.runs.iter().any(|run| sandbox::shows_scratch_path(&run.stdout)) {
        proof = runner.compare(format!("cd /; HOME=/home/user\n{}", attempt.script), &runtimes);
    }
    proof.chosen = attempt.chosen.clone();
    let mut wrong = proof.runs.iter().take(lineup.wrong.len());
    if proof.verdict == Verdict::Differs && wrong.all(|run| run.stdout == WRONG_SHELL) {
        let reason = format!("a test before the code keeps {} away", drift.wrong);
        (proof.verdict, proof.reason) = (Verdict::Same, Some(reason));
    } else if let Some(reason) = flaw(&proof, attempt).or_else(|| flaw_on_targets(&proof, drift)) {
        (proof.verdict, proof.reason) = (Verdict::Inconclusive, Some(reason.to_owned()));
    }
    let doubt = match (proof.verdict, unsteady) {
        (Verdict::Same, _) => check_set_up(attempt, lineup, runner).err(),
        (Verdict::Differs, Some(order @ (Unsteady::Race(_) | Unsteady::Order(_))))
            if differ_in_order(&proof.runs) =>
        {
            Some(order.reason())
        }
        (Verdict::Differs | Verdict::Inconclusive | Verdict::NotRun, _) => None,
    };
    if doubt.is_some() {
        (proof.verdict, proof.reason) = (Verdict::Inconclusive, doubt);
    }
    match proof.verdict {
        Verdict::Same => trust::doubt_agreement(&script, &mut proof, runner),
        Verdict::Differs | Verdict::Inconclusive => {
            trust::remark_on_shells(&script, &mut proof, runner)
        }
        Verdict::NotRun => {}
    }
    proof
}

/// Shells agree on anything once the values that would tell them apart are missing.
fn check_set_up(attempt: &Attempt, lineup: &Lineup, runner: &ShellRunner) -> Result<(), String> {
    let script = format!("set -e\n{}\necho '[start]'\n", attempt.set_up);
    let works = |shell| runner.run(&script, shell).is_ok_and(|run| run.stdout == START);
    match lineup.all().into_iter().find(|&shell| !works(shell)) {
        Some(shell) => Err(format!("a line that sets the probe up fails under {shell}")),
        None => Ok(()),
    }
}

fn differ_in_order(runs: &[Run]) -> bool {
    runs.iter().map(|run| (run.status, run.stdout.bytes().sorted().collect_vec())).all_equal()
}

/// Whether a run got through the flagged code with no complaint.
pub fn is_clean(run: &Run) -> bool {
    run.stdout.starts_with(START) && run.stdout.ends_with(END) && run.stderr.is_empty()
}

fn never_matches(run: &Run) -> bool {
    run.stdout.lines().any(|line| line == "failed" || line == "does not match")
}

/// [`flaw`], where the runs have other utilities or other versions of one shell.
fn flaw_on_targets(proof: &Proof, drift: &Drift) -> Option<&'static str> {
    let reference = proof.runs.last().filter(|_| drift.needs_target())?;
    let fails = !reference.stderr.is_empty() && (drift.is_about_utilities || reference.status != 0);
    match proof.verdict {
        Verdict::Differs if fails => {
            Some("when run by itself, the flagged code also fails where it should work")
        }
        Verdict::Same if drift.is_about_utilities => {
            Some("the programs agreed on this input, and other input may tell them apart")
        }
        Verdict::Same if proof.stand_ins().is_some() => {
            Some("they agreed only on a stand-in, which clears nothing")
        }
        Verdict::Differs | Verdict::Same | Verdict::Inconclusive | Verdict::NotRun => None,
    }
}

/// Why a verdict would say nothing about the flagged code.
fn flaw(proof: &Proof, attempt: &Attempt) -> Option<&'static str> {
    let runs = &proof.runs;
    let stop_alike = runs
        .iter()
        .all(|run| !run.stdout.ends_with(END) && run.stdout == runs[0].stdout && run.status != 0);
    match proof.verdict {
        Verdict::Inconclusive | Verdict::NotRun => None,
        _ if runs.iter().any(|run| run.stdout == WRONG_VALUE) => {
            Some("no value that was tried gets past the conditions before the code")
        }
        _ if !runs.iter().all(|run| run.stdout.starts_with(START)) => {
            Some("the probe did not get as far as the flagged code")
        }
        _ if stop_alike => Some("the flagged code stopped every shell when run by itself"),
        Verdict::Differs => None,
        Verdict::Same if !runs.iter().all(is_clean) => {
            Some("output and status agree, but a shell complained or stopped early")
        }
        Verdict::Same if attempt.has_stubs => Some("the shells agreed only on a stand-in"),
        Verdict::Same if attempt.is_open && runs.iter().all(never_matches) => {
            Some("the test failed in every shell, and other values may tell them apart")
        }
        Verdict::Same => None,
    }
}
