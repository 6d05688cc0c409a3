//! Compares shdrift's static answer with the real shells, on programs that nobody thought of.
//! `make differential` runs many, and lists each kind of disagreement in its smallest form.

mod grammar;
mod macos;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use fastrand::Rng;
use rayon::prelude::*;

use crate::measure::{self, Behaviour, Direction, Finding, Mode, Score};
use crate::pins;
use crate::support::setting;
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

    fn describe(&self) -> String {
        measure::describe(&self.program.text(), &self.behaviour, &self.alarms)
    }

    fn result(&self) -> String {
        let alarms = pins::result(&self.alarms, &[], |alarm| alarm.line.to_string());
        format!("{}{alarms}wrong: {}\n", measure::numbered(&self.program.text(), 2), self.title())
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
        let mut alarms = self.direction.findings(&texts, Mode::Static);
        alarms.iter_mut().for_each(|findings| findings.retain(Finding::is_alarm));
        programs.into_iter().zip(alarms).collect()
    }

    /// `None` keeps the place of a discarded program, so that each has a lasting number.
    fn generate(&self, seed: u64, count: usize) -> Vec<Option<Case>> {
        let mut rng = Rng::with_seed(seed);
        let programs = (0..count).map(|_| Program::random(self.direction.own, &mut rng)).collect();
        let checked = self.with_alarms(programs).into_par_iter();
        checked.map(|(program, alarms)| self.case(program, alarms)).collect()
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
        let describe = |(_, group): (String, Vec<Case>)| {
            let details = group[0].describe();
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
fn assert_disagreements_are_as_pinned(direction: Direction) {
    let bench = Bench::new(direction);
    let numbered = bench.generate(QUICK_SEED, QUICK_COUNT).into_iter().enumerate();
    let cases: BTreeMap<String, Case> = numbered
        .filter_map(|(number, case)| Some((format!("program-{number:03}"), case?)))
        .collect();
    let differing = cases.values().filter(|case| case.behaviour.differs()).count();
    let is_balanced = differing.min(cases.len() - differing) >= QUICK_COUNT / 5;
    assert!(is_balanced, "too few programs of one kind: {differing} of {} differ", cases.len());

    let wrong = cases.iter().filter(|(_, case)| case.is_disagreement());
    let results = wrong.map(|(name, case)| (name.clone(), case.result())).collect();
    let describe = |name: &str| match cases.get(name) {
        Some(case) if case.is_disagreement() => {
            format!("in its smallest form:\n{}", bench.shrink(case.clone()).describe())
        }
        Some(_) => "shdrift now agrees with the shells\n".to_owned(),
        None => "the program is now discarded\n".to_owned(),
    };
    pins::assert_pinned(&format!("generated/{direction}"), &results, describe);
}

#[test]
fn generated_bash_under_zsh_is_as_pinned() {
    assert_disagreements_are_as_pinned(Direction::BASH_UNDER_ZSH);
}

#[test]
fn generated_zsh_under_bash_is_as_pinned() {
    assert_disagreements_are_as_pinned(Direction::ZSH_UNDER_BASH);
}

#[test]
fn generated_bash_under_sh_is_as_pinned() {
    assert_disagreements_are_as_pinned(Direction::BASH_UNDER_SH);
}

#[test]
#[ignore = "a long report, not a check: `make differential`"]
fn print_disagreements() {
    let seed = setting("SEED").map(|seed| seed.parse().expect("SEED is a whole number"));
    let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let count = setting("COUNT").map_or(1000, |n| n.parse().expect("COUNT is a whole number"));
    if setting("DIRECTION") == Some(Direction::BASH_ON_MACOS.to_string()) {
        return macos::report(seed, count);
    }
    let directions = setting("DIRECTION").map_or(MAIN_DIRECTIONS.to_vec(), |name| {
        let direction = Direction::ALL.into_iter().find(|d| d.to_string() == name);
        vec![direction.expect("DIRECTION is the name of a folder in corpus/drift")]
    });
    let mut summary = format!("SEED={seed} COUNT={count}\n");
    for direction in directions {
        let bench = Bench::new(direction);
        let cases: Vec<Case> = bench.generate(seed, count).into_iter().flatten().collect();
        print!("{}", bench.disagreements(&cases));
        summary += &format!("{direction}: {}, {} discarded\n", score(&cases), count - cases.len());
    }
    print!("{summary}");
}
