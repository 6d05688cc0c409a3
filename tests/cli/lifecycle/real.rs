//! The cases of `corpus/lifecycle-real.jsonl`, which were rebuilt from real orchestrators.

use rayon::prelude::*;
use serde_json::Value;

use crate::measure::Finding;
use crate::support::{Project, text};

/// Those of an audit of a case's files, with others laid over them.
fn alarms(files: &Value, changed: &Value) -> Vec<Finding> {
    let project = Project::empty();
    let all = [files, changed].into_iter().filter_map(Value::as_object).flatten();
    all.for_each(|(path, it)| project.write(path, text(it)));
    let report = project.shdrift(&["audit", "--no-run", "--format", "json"]).json();
    Finding::all_of(&report).into_iter().filter(Finding::is_alarm).collect()
}

fn mistake(case: &Value) -> Option<String> {
    let found = alarms(&case["files"], &Value::Null);
    let is_blamed = |it: &Finding| {
        it.path == "main.sh" && case["lines"].as_array().unwrap().contains(&it.line.into())
    };
    let wrong = match case["hazardous"] == true {
        true if case["required"] == true && !found.iter().any(is_blamed) => "missed",
        true if !alarms(&case["files"], &case["fixed"]).is_empty() => "its twin gets an alarm",
        false if !found.is_empty() => "harmless, and gets an alarm",
        true | false => return None,
    };
    Some(format!("{}: {wrong}", case["id"]))
}

#[test]
fn required_hazards_are_caught_and_twins_and_harmless_cases_are_not() {
    let cases = include_str!("../../../corpus/lifecycle-real.jsonl").par_lines();
    let mistakes: Vec<String> =
        cases.filter_map(|line| mistake(&serde_json::from_str(line).unwrap())).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
