//! The same input gives the same findings, whatever chance, the load and the machine do.

mod installed;

use std::fs;

use serde_json::Value;

use crate::corpus::folder_of;
use crate::support::{Project, text};

/// bash and zsh print another number for it, and no rule knows that.
const UNEXPLAINED: &str = "printf '%x\\n' 010";
/// It is flagged, and does the same in both shells only because nothing else is printed.
const CLEARED_WHOLE: &str = "a=(x y); b=${a[1]}; [ -n \"$b\" ] && echo set";

/// Each finding as `rule severity verdict`.
fn summary(report: &Value) -> Vec<String> {
    let brief = |it: &Value| {
        format!("{} {} {}", text(&it["rule"]), text(&it["severity"]), text(&it["proof"]["verdict"]))
    };
    report["findings"].as_array().unwrap().iter().map(brief).collect()
}

fn under_both(code: &str) -> Vec<String> {
    let project = Project::with(&[("a.sh", &format!("#!/bin/bash\n{code}\n"))]);
    summary(&project.check(&["--shell", "bash,zsh"]).json())
}

/// One line each, with nothing for a rule to find.
fn unsteady_lines() -> Vec<String> {
    let text = fs::read_to_string(folder_of("unsteady.txt")).unwrap();
    text.lines().map(str::to_owned).collect()
}

/// The findings for each of [`unsteady_lines`], with `code` after it.
fn beside_unsteady(code: &str) -> Vec<(String, Vec<String>)> {
    let (project, lines) = (Project::empty(), unsteady_lines());
    for (number, line) in lines.iter().enumerate() {
        project.write(&format!("{number}.sh"), format!("#!/bin/bash\n{line}\n{code}\n"));
    }
    let report = project.check(&["--shell", "bash,zsh"]).json();
    let of_file = |(number, line)| {
        let mut own = report.clone();
        own["findings"].as_array_mut().unwrap().retain(|it| it["path"] == format!("{number}.sh"));
        (line, summary(&own))
    };
    lines.into_iter().enumerate().map(of_file).collect()
}

#[test]
fn an_unsteady_script_raises_nothing() {
    assert_eq!(under_both(UNEXPLAINED), ["observed-difference warning differs"]);
    for (line, found) in beside_unsteady(UNEXPLAINED) {
        assert_eq!(found, [""; 0], "{line}");
    }
}

#[test]
fn an_unsteady_script_clears_nothing() {
    assert_eq!(under_both(CLEARED_WHOLE), ["array-index note same"]);
    for (line, found) in beside_unsteady(CLEARED_WHOLE) {
        assert_eq!(found, ["array-index warning differs"], "{line}");
    }
}

#[test]
fn small_loops_and_temporary_files_still_decide() {
    for line in [
        "i=0; while [ $i -lt 200 ]; do i=$((i + 1)); done",
        "f() { [ $1 = 0 ] || f $(($1 - 1)); }; f 20",
        "printf 'a\\nb\\n' | while read -r l; do echo \"$l\" | tr a b; done",
        "t=$(mktemp); echo a >\"$t\"; cat \"$t\"; rm \"$t\"",
        "echo a & wait",
    ] {
        let found = under_both(&format!("{line}\n{UNEXPLAINED}"));
        assert_eq!(found, ["observed-difference warning differs"], "{line}");
    }
}

/// With an argument in play, only the finding's own probe can clear it.
fn probed(first: &str) -> Vec<String> {
    under_both(&format!("a=({first} 0)\necho ${{a[1]}} \"$1\""))
}

#[test]
fn a_probe_does_not_clear_on_a_value_that_chance_gave() {
    assert_eq!(probed("$((7 % 1))"), ["array-index note same"]);
    for value in ["$(($$ % 1))", "$((PPID % 1))", "$((RANDOM % 1))"] {
        assert!(probed(value)[0].starts_with("array-index warning"), "{value}");
    }
}

#[test]
fn a_probe_whose_set_up_fails_in_silence_clears_nothing() {
    assert_eq!(probed("$(echo 0)"), ["array-index note same"]);
    // `expr` fails when its result is 0.
    assert_eq!(probed("$(expr 1 - 1)"), ["array-index warning inconclusive"]);
}
