//! Holds shdrift to its pinned result on each program of `corpus/drift`. `make score` prints rates.

mod advice;
pub mod corpus;
mod fixed_upstream;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::measure::TRIAL_RULE;
use crate::measure::{self, Behaviour, Direction, Finding, Mode, Rate, Run, Score, Shell};
use crate::pins;
use crate::support::{Outcome, Project};
use corpus::Program;

/// A program, and what the shells did with it.
struct Sample {
    program: Program,
    behaviour: Behaviour,
}

/// A sample, and what shdrift says about it.
struct Case {
    sample: &'static Sample,
    without_proofs: Vec<Finding>,
    with_proofs: Vec<Finding>,
}

static MANUAL_SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| observe(corpus::from_manuals));
static REPORTED_SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| observe(corpus::from_reports));
static MANUAL: LazyLock<Vec<Case>> = LazyLock::new(|| check(&MANUAL_SAMPLES));
static REPORTED: LazyLock<Vec<Case>> = LazyLock::new(|| check(&REPORTED_SAMPLES));

fn observe(read: fn(Direction) -> Vec<Program>) -> Vec<Sample> {
    let programs: Vec<Program> = Direction::ALL.into_iter().flat_map(read).collect();
    let sample = |program: Program| match program.direction.observe(&program.text) {
        Ok(behaviour) => Sample { program, behaviour },
        Err(reason) => panic!("{} {}: {reason}", program.direction, program.name),
    };
    programs.into_par_iter().map(sample).collect()
}

fn check(samples: &'static [Sample]) -> Vec<Case> {
    let mut cases = Vec::new();
    for batch in samples.chunk_by(|a, b| a.program.direction == b.program.direction) {
        let programs: Vec<&Program> = batch.iter().map(|sample| &sample.program).collect();
        let findings = |mode| programs[0].direction.findings(&programs, mode);
        let both = findings(Mode::Static).into_iter().zip(findings(Mode::WithProofs));
        for (sample, (without_proofs, with_proofs)) in batch.iter().zip(both) {
            cases.push(Case { sample, without_proofs, with_proofs });
        }
    }
    cases
}

/// Which alarms count.
#[derive(Clone, Copy, Debug)]
enum Evidence {
    Static,
    /// Findings after their proofs, less those of a whole-script trial.
    Proofs,
    /// All that a plain `shdrift check` reports.
    ProofsAndTrial,
}

impl Evidence {
    const ALL: [Evidence; 3] = [Evidence::Static, Evidence::Proofs, Evidence::ProofsAndTrial];
}

impl Case {
    fn program(&self) -> &Program {
        &self.sample.program
    }

    fn alarms(&self, evidence: Evidence) -> Vec<&Finding> {
        let (findings, counts_trial) = match evidence {
            Evidence::Static => (&self.without_proofs, true),
            Evidence::Proofs => (&self.with_proofs, false),
            Evidence::ProofsAndTrial => (&self.with_proofs, true),
        };
        findings.iter().filter(|f| f.is_alarm() && (counts_trial || f.rule != TRIAL_RULE)).collect()
    }

    /// What is wrong with shdrift's answer, if anything.
    fn mistake(&self, evidence: Evidence) -> Option<&'static str> {
        let (program, alarms) = (self.program(), self.alarms(evidence));
        if !program.differs {
            (!alarms.is_empty()).then_some("false alarm")
        } else if alarms.is_empty() {
            Some("miss")
        } else {
            (!alarms.iter().any(|alarm| program.is_blamed_by(alarm))).then_some("wrong line")
        }
    }

    fn mistakes(&self) -> Vec<String> {
        let mistake = |evidence| Some(format!("{evidence:?}: {}", self.mistake(evidence)?));
        Evidence::ALL.into_iter().filter_map(mistake).collect()
    }

    /// With its mistakes, so that a pin which gets worse says so in a review.
    fn result(&self) -> String {
        let found = pins::result(&self.without_proofs, &self.with_proofs, |f| f.line.to_string());
        let mistakes = self.mistakes().join(", ");
        if mistakes.is_empty() { found } else { format!("{found}wrong: {mistakes}\n") }
    }

    fn describe(&self) -> String {
        let Sample { program, behaviour } = self.sample;
        let proven = self.alarms(Evidence::ProofsAndTrial);
        let stands = |f: &&Finding| proven.iter().any(|g| (&f.rule, f.line) == (&g.rule, g.line));
        let cleared = self.alarms(Evidence::Static).into_iter().filter(|f| !stands(f));
        let alarms: Vec<Finding> = proven.iter().copied().chain(cleared).cloned().collect();
        let details = measure::describe(&program.text, behaviour, &alarms);
        format!(
            "{} {} [{}]\n{details}",
            program.direction,
            program.name,
            self.mistakes().join(", ")
        )
    }
}

fn score(cases: &[&Case], evidence: Evidence) -> Score {
    let mut score = Score::default();
    for case in cases {
        score.count(&case.sample.behaviour, !case.alarms(evidence).is_empty());
    }
    score
}

#[test]
fn every_label_is_what_the_shells_do() {
    let wrong: Vec<String> = (MANUAL_SAMPLES.iter().chain(&*REPORTED_SAMPLES))
        .filter(|sample| sample.program.differs != sample.behaviour.differs())
        .map(|Sample { program, behaviour }| {
            let details = measure::describe(&program.text, behaviour, &[]);
            format!("{} {}\n{details}", program.direction, program.name)
        })
        .collect();
    assert!(wrong.is_empty(), "wrongly labelled:\n{}", wrong.join("\n"));
}

#[test]
fn reported_faults_are_blamed_and_their_twins_pass() {
    assert_eq!(REPORTED.iter().filter(|case| case.program().differs).count(), 42);
    let is_wrong = |case: &&Case| {
        case.mistake(Evidence::Proofs).or(case.mistake(Evidence::ProofsAndTrial)).is_some()
    };
    let wrong: Vec<String> = REPORTED.iter().filter(is_wrong).map(Case::describe).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn proven(cases: &[&Case]) -> Rate {
    let mut proven = Rate::default();
    for finding in cases.iter().flat_map(|case| case.alarms(Evidence::Proofs)) {
        proven.count(finding.proof.verdict == "differs");
    }
    proven
}

/// Each proof script of the reported faults, with its case and finding.
fn reported_proofs() -> Vec<(&'static Case, &'static Finding, &'static str)> {
    let alarms = |case: &'static Case| case.alarms(Evidence::ProofsAndTrial).into_iter();
    let findings = REPORTED.iter().flat_map(|case| alarms(case).map(move |f| (case, f)));
    let proofs: Vec<_> = findings
        .filter(|(_, finding)| !finding.proof.runs.is_empty())
        .map(|(case, finding)| (case, finding, finding.proof.script.as_deref().unwrap()))
        .collect();
    assert!(!proofs.is_empty(), "nothing was run");
    proofs
}

fn flagged_text(program: &Program, finding: &Finding) -> String {
    let script = program.direction.script(&program.text);
    let offset = |line: usize, column: usize| {
        let lines_before = script.split_inclusive('\n').take(line - 1);
        lines_before.map(|line| line.chars().count()).sum::<usize>() + column - 1
    };
    let before_end = script.chars().take(offset(finding.end_line, finding.end_column));
    before_end.skip(offset(finding.line, finding.column)).collect()
}

#[test]
fn a_proof_script_holds_the_flagged_text() {
    for (case, finding, script) in reported_proofs() {
        let flagged = flagged_text(case.program(), finding);
        let is_held = !flagged.is_empty() && script.contains(&flagged);
        assert!(is_held, "{}: no `{flagged}` in:\n{script}", case.program().name);
    }
}

/// Runs a script as a reader of the report would, without shdrift and so without its sandbox.
/// Only for proofs of our own harmless programs.
fn replay_by_hand(script: &str, shell: Shell) -> Outcome {
    let (holder, empty) = (Project::with(&[("proof", script)]), Project::empty());
    let (program, flags): (_, &[&str]) = match shell {
        Shell::Bash => ("bash", &["--norc"]),
        Shell::Zsh => ("zsh", &["-f"]),
        Shell::Sh => ("dash", &[]),
    };
    let mut command = Command::new(program);
    command.args(flags).arg(holder.path("proof")).current_dir(empty.root()).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap());
    Outcome::of(command.env("HOME", empty.root()).env("LC_ALL", "C.UTF-8"))
}

#[test]
fn a_proof_script_replays() {
    for (case, finding, script) in reported_proofs() {
        let (name, recorded) = (&case.program().name, &finding.proof.runs);
        let shells: Vec<Shell> = recorded.iter().map(|run| run.shell).collect();
        let compared = measure::compare(script, &shells).runs;
        for run in recorded {
            let again = compared.iter().find(|again| again.shell == run.shell).map(Run::result);
            assert_eq!(again, Some(run.result()), "{name}, by `compare`:\n{script}");
            let by_hand = replay_by_hand(script, run.shell);
            let again = (by_hand.stdout.as_str(), by_hand.status);
            assert_eq!(again, run.result(), "{name}, under {}:\n{script}", run.shell.name());
        }
    }
}

#[track_caller]
fn assert_pinned<'a>(file: &str, cases: impl Iterator<Item = &'a Case>) {
    let mut by_name = BTreeMap::new();
    for case in cases {
        let name = case.program().name.clone();
        assert!(by_name.insert(name, case).is_none(), "{} is there twice", case.program().name);
    }
    let results = by_name.iter().map(|(name, case)| (name.clone(), case.result())).collect();
    let describe = |name: &str| by_name.get(name).map(|case| case.describe()).unwrap_or_default();
    pins::assert_pinned(&format!("drift/{file}"), &results, describe);
}

#[test]
fn reported_faults_are_as_pinned() {
    assert_pinned("reported", REPORTED.iter());
}

/// A test for each direction, so that one failure hides no other.
macro_rules! pinned {
    ($($direction:ident),*) => {$(
        #[test]
        fn $direction() {
            let name = stringify!($direction).replace('_', "-");
            assert_pinned(&name, MANUAL.iter().filter(|c| c.program().direction.to_string() == name));
        }
    )*};
}

pinned!(bash_under_zsh, zsh_under_bash, bash_under_sh, zsh_under_sh, sh_under_bash, sh_under_zsh);

fn print_scores(title: &str, cases: &[&Case]) {
    println!("{title}: findings proven {}", proven(cases));
    for evidence in Evidence::ALL {
        let mut blamed = Rate::default();
        for case in cases.iter().filter(|case| case.program().differs) {
            blamed.count(case.mistake(evidence).is_none());
        }
        let label = format!("{evidence:?}");
        println!("  {label:<14}  {}, on a blamed line {blamed}", score(cases, evidence));
    }
}

#[test]
#[ignore = "a report, not a check: `make score`"]
fn print_score() {
    for case in REPORTED.iter().chain(&*MANUAL) {
        if Evidence::ALL.into_iter().any(|evidence| case.mistake(evidence).is_some()) {
            println!("{}", case.describe());
        }
    }
    print_scores("reported", &REPORTED.iter().collect::<Vec<_>>());
    for direction in Direction::ALL {
        let cases: Vec<_> = MANUAL.iter().filter(|c| c.program().direction == direction).collect();
        print_scores(&direction.to_string(), &cases);
    }
}
