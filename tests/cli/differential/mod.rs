//! Compares shdrift's static answer with the real shells, on programs that nobody thought of.
//! `make differential` runs many, and lists each kind of disagreement in its smallest form.

mod grammar;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use fastrand::Rng;
use rayon::prelude::*;

use crate::measure::{self, Behaviour, Direction, Finding, Mode, Score};
use grammar::Program;

const MAIN_DIRECTIONS: [Direction; 3] =
    [Direction::BASH_UNDER_ZSH, Direction::ZSH_UNDER_BASH, Direction::BASH_UNDER_SH];
const QUICK_SEED: u64 = 1;
const QUICK_COUNT: usize = 250;

/// A program, what the shells did with it, and what shdrift says without running it.
#[derive(Clone)]
struct Case {
    program: Program,
    behaviour: Behaviour,
    alarms: Vec<Finding>,
}

impl Case {
    fn is_disagreement(&self) -> bool {
        self.behaviour.differs() == self.alarms.is_empty()
    }

    fn title(&self) -> &'static str {
        match (self.behaviour.differs(), self.behaviour.is_silent()) {
            (true, true) => "silent miss",
            (true, false) => "miss",
            (false, true) => "false alarm",
            (false, false) => "alarm where only stderr differs",
        }
    }
}

/// Tries programs in one direction. Shrinking meets the same small programs again and again, so
/// the shells are asked about each only once.
struct Bench {
    direction: Direction,
    behaviours: Mutex<HashMap<String, Option<Behaviour>>>,
}

impl Bench {
    fn new(direction: Direction) -> Bench {
        Bench { direction, behaviours: Mutex::default() }
    }

    /// `None` for a program that is unstable or that its own shell complains about: nobody ships those.
    fn case(&self, program: Program, alarms: Vec<Finding>) -> Option<Case> {
        let text = program.text();
        let known = self.behaviours.lock().unwrap().get(&text).cloned();
        let behaviour = known.unwrap_or_else(|| {
            let behaviour = self.direction.observe(&text).ok().filter(|b| b.own.stderr.is_empty());
            self.behaviours.lock().unwrap().insert(text, behaviour.clone());
            behaviour
        })?;
        Some(Case { program, behaviour, alarms })
    }

    fn with_alarms(&self, programs: Vec<Program>) -> Vec<(Program, Vec<Finding>)> {
        if programs.is_empty() {
            return Vec::new();
        }
        let texts: Vec<String> = programs.iter().map(Program::text).collect();
        programs.into_iter().zip(self.direction.alarms(&texts, Mode::Static)).collect()
    }

    fn generate(&self, seed: u64, count: usize) -> Vec<Case> {
        let mut rng = Rng::with_seed(seed);
        let programs = (0..count).map(|_| Program::random(self.direction.own, &mut rng)).collect();
        let checked = self.with_alarms(programs).into_par_iter();
        checked.filter_map(|(program, alarms)| self.case(program, alarms)).collect()
    }

    /// The smallest form of a case that still differs or agrees as it did, and still draws the
    /// same first rule, or none.
    fn shrink(&self, mut case: Case) -> Case {
        let first_rule = |alarms: &[Finding]| alarms.first().map(|alarm| alarm.rule.clone());
        let (title, rule) = (case.title(), first_rule(&case.alarms));
        loop {
            let smaller = (self.with_alarms(case.program.simpler()).into_iter())
                .filter(|(_, alarms)| first_rule(alarms) == rule)
                .filter_map(|(program, alarms)| self.case(program, alarms))
                .find(|smaller| smaller.title() == title);
            match smaller {
                Some(smaller) => case = smaller,
                None => return case,
            }
        }
    }

    /// Each distinct shrunk disagreement, the most frequent first.
    fn disagreements(&self, cases: &[Case]) -> String {
        let wrong = cases.par_iter().filter(|case| case.is_disagreement());
        let shrunk: Vec<Case> = wrong.map(|case| self.shrink(case.clone())).collect();
        let mut groups: BTreeMap<String, Vec<Case>> = BTreeMap::new();
        for case in shrunk {
            groups.entry(case.program.text()).or_default().push(case);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.len()));
        let describe = |(text, group): (String, Vec<Case>)| {
            let details = measure::describe(&text, &group[0].behaviour, &group[0].alarms);
            format!("{} {} (x{})\n{details}\n", self.direction, group[0].title(), group.len())
        };
        groups.into_iter().map(describe).collect()
    }
}

fn score(cases: &[Case]) -> Score {
    let mut score = Score::default();
    for case in cases {
        score.count(&case.behaviour, !case.alarms.is_empty());
    }
    score
}

#[track_caller]
fn assert_quick_run_meets_target(direction: Direction) {
    let bench = Bench::new(direction);
    let cases = bench.generate(QUICK_SEED, QUICK_COUNT);
    let (score, mut target) = (score(&cases), direction.target());
    // A test that dash cannot find is false, and so often agrees by luck. Such true alarms count as
    // flagged here, as they do for zsh programs under bash, so the same ceiling applies.
    if direction == Direction::BASH_UNDER_SH {
        target.flagged = Direction::ZSH_UNDER_BASH.target().flagged;
    }
    let is_balanced = score.caught.total.min(score.flagged.total) >= QUICK_COUNT / 5;
    assert!(is_balanced, "the grammar gives too few programs of one kind: {score}");
    assert!(score.meets(target), "{}{score}; needs {target:?}", bench.disagreements(&cases));
}

#[test]
fn generated_bash_under_zsh_meets_its_target() {
    assert_quick_run_meets_target(Direction::BASH_UNDER_ZSH);
}

#[test]
fn generated_zsh_under_bash_meets_its_target() {
    assert_quick_run_meets_target(Direction::ZSH_UNDER_BASH);
}

#[test]
fn generated_bash_under_sh_meets_its_target() {
    assert_quick_run_meets_target(Direction::BASH_UNDER_SH);
}

/// An environment variable, where make's empty default counts as unset.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

#[test]
#[ignore = "a long report, not a check: `make differential`"]
fn print_disagreements() {
    let seed = setting("SEED").map(|seed| seed.parse().expect("SEED is a whole number"));
    let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let count = setting("COUNT").map_or(1000, |n| n.parse().expect("COUNT is a whole number"));
    let directions = setting("DIRECTION").map_or(MAIN_DIRECTIONS.to_vec(), |name| {
        let direction = Direction::ALL.into_iter().find(|d| d.to_string() == name);
        vec![direction.expect("DIRECTION is the name of a folder in corpus/drift")]
    });
    let mut summary = format!("SEED={seed} COUNT={count}\n");
    for direction in directions {
        let bench = Bench::new(direction);
        let cases = bench.generate(seed, count);
        print!("{}", bench.disagreements(&cases));
        summary += &format!("{direction}: {}, {} discarded\n", score(&cases), count - cases.len());
    }
    print!("{summary}");
}
