//! Holds each case of the corpus to its recorded result in `corpus/pins`. `make pin` records anew.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use similar::{ChangeTag, TextDiff};

use crate::measure::Finding;
use crate::support::setting;

/// The result of each case, by its name.
pub type Results = BTreeMap<String, String>;

pub fn is_recording() -> bool {
    setting("SHDRIFT_PIN").is_some()
}

/// A line for each finding of `check --no-run`, then one for each of `check`.
pub fn result(
    without_proofs: &[Finding],
    with_proofs: &[Finding],
    place: impl Fn(&Finding) -> String,
) -> String {
    let line = |it: &Finding| format!("{} {} {}", place(it), it.rule, it.severity);
    let read = without_proofs.iter().map(|it| format!("static {}\n", line(it)));
    let run = with_proofs.iter().map(|it| format!("proofs {} {}\n", line(it), it.proof.verdict));
    read.chain(run).collect()
}

/// `describe` gives a case's text by its name, for the message of a failure.
#[track_caller]
pub fn assert_pinned(file: &str, results: &Results, describe: impl Fn(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("corpus/pins/{file}.txt"));
    if is_recording() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        return fs::write(path, render(results)).unwrap();
    }
    let pinned = fs::read_to_string(&path)
        .unwrap_or_else(|error| panic!("{}: {error}; run `make pin`", path.display()));
    let differences = differences(&parse(&pinned), results, describe);
    assert!(
        differences.is_empty(),
        "corpus/pins/{file}.txt (-) is not what shdrift says now (+). If the change is right, run \
         `make pin`.\n{differences}"
    );
}

fn render(results: &Results) -> String {
    results.iter().map(|(name, result)| format!("#### {name}\n{result}")).collect()
}

fn parse(text: &str) -> Results {
    let case = |block: &str| block.split_once('\n').map(|(a, b)| (a.to_owned(), b.to_owned()));
    text.split("#### ").filter_map(case).collect()
}

fn differences(pinned: &Results, results: &Results, describe: impl Fn(&str) -> String) -> String {
    let mut text = String::new();
    for name in pinned.keys().chain(results.keys()).collect::<BTreeSet<_>>() {
        let remark = match (pinned.get(name), results.get(name)) {
            (old, new) if old == new => continue,
            (None, _) => " (not pinned)",
            (_, None) => " (pinned, but gone)",
            (Some(_), Some(_)) => "",
        };
        text += &format!("\n#### {name}{remark}\n{}", describe(name));
        let [old, new] = [pinned, results].map(|it| it.get(name).map_or("", String::as_str));
        for change in TextDiff::from_lines(old, new).iter_all_changes() {
            if change.tag() != ChangeTag::Equal {
                text += &format!("{} {change}", change.tag());
            }
        }
    }
    text
}

#[test]
fn a_difference_names_its_case_and_shows_its_lines() {
    let pinned = parse("#### same\nstatic 2 a\n#### moved\nstatic 2 a\nstatic 5 b\n#### old\n");
    let results = parse("#### same\nstatic 2 a\n#### moved\nstatic 3 a\nstatic 5 b\n#### new\n");
    assert_eq!(parse(&render(&results)), results);
    assert_eq!(
        differences(&pinned, &results, |_| String::new()),
        "\n#### moved\n- static 2 a\n+ static 3 a\n\n#### new (not pinned)\n\n#### old (pinned, but gone)\n"
    );
}
