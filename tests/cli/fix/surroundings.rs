//! Puts each construct that has a rewrite into surrounding code of many kinds, fixes the program,
//! and runs it whole before and after. `make fix-safety` does so for many.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Behaviour, INPUTS, behaviour};
use crate::support::{Project, setting, text};

const HOLE: &str = "‹›";
const QUICK_COUNT: usize = 300;
/// Programs that one run of shdrift fixes.
const BATCH: usize = 100;

/// Functions that read the status which they are called with.
const HELPERS: [(&str, &str); 3] = [
    ("report", "report() { echo \"report $? ${1-}\"; }\n"),
    ("relay", "relay() { die \"$@\"; }\n"),
    ("die", "die() { local code=$?; echo \"died: $1\"; exit \"$code\"; }\n"),
];
const ENDING: &str = "echo \"end: ${out-} ${first-} ${text-} ${num-} ${rows+${rows[*]}}\"\n";

/// The lines of `surroundings.txt`, by heading.
struct Pieces(BTreeMap<&'static str, Vec<&'static str>>);

struct Construct {
    kind: &'static str,
    /// The shell that it is written for, and the other one.
    shells: [&'static str; 2],
    code: &'static str,
}

struct Program<'c> {
    construct: &'c Construct,
    script: String,
    is_piped: bool,
}

impl Pieces {
    fn read() -> Pieces {
        let section = |text: &'static str| {
            let (heading, lines) = text.split_once('\n').unwrap();
            (heading, lines.lines().collect())
        };
        Pieces(include_str!("surroundings.txt").split("#### ").skip(1).map(section).collect())
    }

    fn constructs(&self) -> Vec<Construct> {
        let of_section = |(heading, lines): (&&'static str, &Vec<&'static str>)| {
            let (kind, own, other) =
                heading.split(' ').collect_tuple::<(_, _, _)>().filter(|it| it.1 != "place")?;
            Some(
                lines
                    .iter()
                    .map(|code| Construct { kind, shells: [own, other], code })
                    .collect_vec(),
            )
        };
        self.0.iter().filter_map(of_section).flatten().collect()
    }

    /// One of the lines under a heading, or under its variant for the shell.
    fn pick(&self, heading: &str, shell: &str, rng: &mut Rng) -> &'static str {
        let own = self.0.get(&*format!("{heading} {shell}")).into_iter().flatten();
        rng.choice(self.0[heading].iter().chain(own).collect_vec()).unwrap()
    }

    fn program<'c>(&self, construct: &'c Construct, rng: &mut Rng) -> Program<'c> {
        let shell = construct.shells[0];
        let place = self.pick(&format!("{} place", construct.kind), shell, rng);
        let mut code = place.replace(HOLE, construct.code);
        for name in ["text", "num", "list"].into_iter().filter(|it| construct.code.contains(it)) {
            let source =
                self.pick(if name == "list" { "list source" } else { "source" }, shell, rng);
            let pieces = source.replace("NAME", name);
            let mut pieces = pieces.split("VALUE").map(str::to_owned);
            let first = pieces.next().unwrap();
            let source = pieces.fold(first, |all, rest| all + self.pick(name, shell, rng) + &rest);
            code = source.replace(HOLE, &code);
        }
        for depth in 0..rng.usize(0..=2) {
            // A function must not be defined again inside itself.
            let setting = self.pick("setting", shell, rng);
            let setting = ["main", "bare", "inner", "outer"]
                .iter()
                .fold(setting.to_owned(), |it, name| it.replace(name, &format!("{name}{depth}")));
            code = setting.replace(HOLE, &code);
        }
        for (name, definition) in HELPERS {
            if code.contains(name) {
                code.insert_str(0, definition);
            }
        }
        let script = format!("#!/usr/bin/env {shell}\n{}\n{ENDING}", code.replace('⏎', "\n"));
        // A script that is piped to its shell would be the input of its own commands too.
        let is_piped = construct.code.contains("BASH_SOURCE") && rng.bool();
        Program { construct, script, is_piped }
    }
}

/// What `--fix` made of a program.
struct Trial<'p> {
    program: &'p Program<'p>,
    is_flagged: bool,
    fixed: Option<String>,
    harm: Option<[Behaviour; 2]>,
}

fn fix_batch<'p>(batch: &[&'p Program]) -> Vec<Trial<'p>> {
    let project = Project::empty();
    let path = |nth: usize| format!("{nth}/script.sh");
    for (nth, program) in batch.iter().enumerate() {
        project.write(&path(nth), &program.script);
        INPUTS.iter().for_each(|(name, text)| project.write(&format!("{nth}/{name}"), text));
    }
    let shells = batch[0].construct.shells;
    let report = project.check(&["--fix", "--shell", &shells.join(",")]).json();
    let left = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note");
    let left = left.map(|it| text(&it["path"])).collect_vec();
    let trial = |(nth, program): (usize, &&'p Program)| {
        let fixed = Some(project.read(&path(nth))).filter(|it| *it != program.script);
        let harm = fixed.as_ref().and_then(|fixed| {
            let runs =
                [&program.script, fixed].map(|it| behaviour(it, shells[0], program.is_piped));
            (runs[0] != runs[1]).then_some(runs)
        });
        Trial { program, is_flagged: fixed.is_some() || left.contains(&&*path(nth)), fixed, harm }
    };
    batch.par_iter().enumerate().map(trial).collect()
}

/// Prints the shares that were fixed, and fails if a program changed. Gives how many were fixed.
fn try_programs(seed: u64, count: usize) -> usize {
    let (pieces, mut rng) = (Pieces::read(), Rng::with_seed(seed));
    let constructs = pieces.constructs();
    let each = constructs.iter().cycle().take(count);
    let programs = each.map(|construct| pieces.program(construct, &mut rng)).collect_vec();
    let by_shells = programs.iter().into_group_map_by(|it| it.construct.shells);
    let batches = by_shells.values().flat_map(|it| it.chunks(BATCH));
    let trials = batches.flat_map(fix_batch).collect_vec();

    let fixed = |trials: &[&Trial]| trials.iter().filter(|it| it.fixed.is_some()).count();
    let share = |trials: &[&Trial]| {
        let flagged = trials.iter().filter(|it| it.is_flagged).count();
        format!("{:5} programs, {flagged:5} flagged, {:5} fixed", trials.len(), fixed(trials))
    };
    let by_construct = trials
        .iter()
        .into_group_map_by(|it| (it.program.construct.shells, it.program.construct.code));
    for ((shells, code), trials) in by_construct.iter().sorted_by_key(|it| it.0) {
        println!("{}  {:9}{code}", share(trials), shells.join(","));
    }
    let all = trials.iter().collect_vec();
    println!("{}  with seed {seed}", share(&all));
    let describe = |it: &Trial| {
        let ([old, new], fixed) = (it.harm.as_ref()?, it.fixed.as_ref()?);
        let patch = similar::TextDiff::from_lines(&it.program.script, fixed);
        Some(format!(
            "{}before: {old:?}\nafter:  {new:?}\n",
            patch.unified_diff().context_radius(99)
        ))
    };
    let harmed = trials.iter().filter_map(describe).collect_vec();
    assert!(harmed.is_empty(), "{}\n{} programs changed", harmed.join("\n"), harmed.len());
    fixed(&all)
}

#[test]
fn no_program_changes_under_its_own_shell() {
    // Declining every fix would harm nothing either.
    assert!(try_programs(1, QUICK_COUNT) > QUICK_COUNT / 4);
}

#[test]
#[ignore = "takes many minutes; `make fix-safety` runs it"]
fn many_programs_keep_their_behaviour() {
    let seed = setting("SEED").map_or_else(|| fastrand::u64(..1_000_000), |it| it.parse().unwrap());
    try_programs(seed, setting("COUNT").map_or(10_000, |it| it.parse().unwrap()));
}
