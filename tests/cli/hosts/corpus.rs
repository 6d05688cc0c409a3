//! The cases of `corpus/hosts.jsonl` and `corpus/hosts-variants.jsonl`.

use rayon::prelude::*;
use serde_json::Value;

use super::alarms_in;
use crate::support::{Project, text};

/// What is wrong with the report on a case, if anything.
fn mistake(case: &Value, flags: &[&str]) -> Option<String> {
    let files = case["files"].as_object().unwrap().iter();
    let files: Vec<_> = files.map(|(path, it)| (path.as_str(), text(it))).collect();
    let targets = case["targets"].as_array().unwrap().iter();
    let targets: Vec<_> = targets.flat_map(|it| ["--target", text(it)]).collect();
    let report = Project::with(&files).tracked().check(&[flags, &targets].concat()).json();
    let is_blamed = |it: &Value| {
        it["path"] == case["blame"]["path"]
            && case["blame"]["lines"].as_array().unwrap().contains(&it["line"])
    };
    let is_right = match case["faulty"] == true {
        true => alarms_in(&report).any(is_blamed),
        false => alarms_in(&report).next().is_none(),
    };
    (!is_right).then(|| format!("{} {flags:?}: {}", case["id"], report["findings"]))
}

#[test]
fn each_fault_is_blamed_and_no_look_alike_gets_an_alarm() {
    let variants = include_str!("../../../corpus/hosts-variants.jsonl").par_lines();
    let cases = include_str!("../../../corpus/hosts.jsonl").par_lines().chain(variants);
    let mistakes = cases.flat_map_iter(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        [mistake(&case, &[]), mistake(&case, &["--no-run"])].into_iter().flatten()
    });
    let mistakes: Vec<String> = mistakes.collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
