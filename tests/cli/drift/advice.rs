//! Advice is code too. Each piece of code that a portability finding advises has an example in
//! `advice.txt`, which must work in both of the finding's shells and get no finding itself.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::corpus;
use crate::measure::{Direction, Mode};

/// Between a piece of advice and its example. A piece with none is only mentioned, as in "drop `$`".
const ARROW: &str = " ⟶ ";

/// Programs for advice that neither the corpus nor the tables draw.
const RARE: [&str; 6] = [
    "unset -f helper\nhelper() { :; }\n",
    "[[ a -regex-match a ]]\n",
    "TRAPZERR() { echo failed; }\nfalse\n",
    "echo =ls\n",
    "if exec 3<file; then echo open; else echo missing; fi\n",
    "[ -n $ZSH_VERSION ] && echo zsh\n",
];

struct Example {
    /// `…` stands for any text.
    piece: &'static str,
    script: Option<String>,
}

fn pattern(piece: &str) -> String {
    regex::escape(piece).replace('…', "(?s:.*)")
}

fn examples() -> Vec<Example> {
    let example = |line: &'static str| {
        let (piece, script) = line.split_once(ARROW).map_or((line, None), |it| (it.0, Some(it.1)));
        let script = script.map(|it| it.replace('⏎', "\n") + "\n");
        let uses_piece = |it: &String| Regex::new(&pattern(piece)).unwrap().is_match(it);
        assert!(script.iter().all(uses_piece), "the example does not use its piece: {line}");
        Example { piece, script }
    };
    include_str!("advice.txt").lines().map(example).collect()
}

/// Programs that use each name of the tables as a command and as a variable, and each letter as
/// an option of each builtin, since the corpus has only some.
fn table_programs() -> Vec<String> {
    let names = |source: &'static str| {
        let is_name = |it: &&str| it.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        source.split('"').filter(is_name).filter(|it| it.len() > 1).unique()
    };
    let commands = names(include_str!("../../../src/targets/builtins.rs"));
    let variables = names(include_str!("../../../src/targets/variables.rs"));
    let with_options = names(include_str!("../../../src/targets/options.rs")).map(|name| {
        let letters = ('a'..='z').chain('A'..='Z');
        let calls = letters.map(|letter| format!("({name} -{letter} word)\n")).join("");
        format!("within() {{\n{calls}set -o {name}\n}}\nwithin\n")
    });
    (commands.map(|name| format!("{name} word\n")))
        .chain(variables.map(|name| format!("echo \"${name}\"\n")))
        .chain(with_options)
        .chain(RARE.map(str::to_owned))
        .collect()
}

/// Each piece of code that is advised in this direction, with one sentence that holds it.
fn advised(direction: Direction) -> BTreeMap<String, String> {
    let same_author = Direction::ALL.into_iter().filter(|it| it.own == direction.own);
    let sets = [corpus::from_manuals, corpus::from_reports, corpus::from_fixes];
    let programs = same_author.flat_map(|it| sets.map(|read| read(it))).flatten().map(|it| it.text);
    let programs = programs.chain(table_programs()).collect_vec();
    let findings = direction.findings(&programs, Mode::Static).concat();
    let sentences: BTreeSet<String> =
        findings.into_iter().filter(|it| it.group == "portability").map(|it| it.advice).collect();
    let pieces = |sentence: &String| {
        let pieces = sentence.split('`').skip(1).step_by(2);
        pieces.map(|piece| (piece.to_owned(), sentence.clone())).collect_vec()
    };
    sentences.iter().flat_map(pieces).collect()
}

fn faults(direction: Direction, examples: &[Example], unused: &mut BTreeSet<&str>) -> Vec<String> {
    let (mut faults, mut tried) = (Vec::new(), Vec::new());
    for (piece, sentence) in advised(direction) {
        let is_like = |it: &&Example| {
            Regex::new(&format!("^{}$", pattern(it.piece))).unwrap().is_match(&piece)
        };
        match examples.iter().find(|it| it.piece == piece).or_else(|| examples.iter().find(is_like))
        {
            Some(example) => {
                unused.remove(example.piece);
                tried.extend(example.script.as_ref().map(|it| (it, sentence)));
            }
            None => faults.push(format!("{direction}: `{piece}` has no example ({sentence})")),
        }
    }
    assert!(!tried.is_empty(), "{direction}");
    let findings = direction.findings(&tried.iter().map(|it| it.0).collect_vec(), Mode::Static);
    let fault = |((script, sentence), findings): (&(&String, String), &Vec<_>)| {
        let seen = direction.observe(script).unwrap();
        let works =
            [&seen.own, &seen.other].iter().all(|it| it.status == Some(0) && it.stderr.is_empty());
        let is_right = works && !seen.differs() && findings.is_empty();
        let shown = crate::measure::describe(script, &seen, findings);
        (!is_right).then(|| format!("{direction}: {sentence}\n{shown}"))
    };
    faults.par_extend(tried.par_iter().zip(&findings).filter_map(fault));
    faults
}

#[test]
fn advice_works_in_the_shells_that_it_is_given_for_and_is_not_flagged() {
    let examples = examples();
    let mut unused = examples.iter().map(|it| it.piece).collect();
    let faults = Direction::ALL.map(|it| faults(it, &examples, &mut unused)).concat();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(unused.is_empty(), "no program draws this advice: {unused:?}");
}
