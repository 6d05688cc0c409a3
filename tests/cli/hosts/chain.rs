//! The machine that a host names reaches the scripts that it starts.

use serde_json::Value;

use super::{WORKFLOW, alarms, alarms_in, package, workflow};
use crate::support::{Project, text};

const PACK: &str = "#!/bin/bash\nmapfile -t names <list\necho \"${names[0]}\"\n";
const FAULT: [&str; 1] = ["pack.sh:2:1 bash-builtin"];

fn released_from(runner: &str, command: &str) -> Project {
    Project::with(&[
        (WORKFLOW, &workflow(runner, &format!("- run: {command}"))),
        ("Makefile", "lint:\n\ttrue\ndist: archive\narchive:\n\t./pack.sh\n"),
        ("package.json", &package("make dist")),
        ("pack.sh", PACK),
    ])
    .tracked()
}

/// The one alarm, and its chain with each step as `path:line`.
fn only_alarm(project: &Project, args: &[&str]) -> (Value, Vec<String>) {
    let report = project.check(&[&["--no-run"], args].concat()).expect_status(1).json();
    let [alarm] = alarms_in(&report).collect::<Vec<_>>()[..] else { panic!("{report:#}") };
    let steps = alarm["chain"].as_array().unwrap().iter();
    (alarm.clone(), steps.map(|it| format!("{}:{}", text(&it["path"]), it["line"])).collect())
}

#[test]
fn a_job_puts_the_script_of_a_recipe_on_macos() {
    let (alarm, steps) = only_alarm(&released_from("macos-15", "make dist"), &[]);
    assert_eq!((text(&alarm["path"]), text(&alarm["targets"][0])), ("pack.sh", "macos"));
    let expected = [&format!("{WORKFLOW}:4"), &format!("{WORKFLOW}:6"), "Makefile:5", "pack.sh:1"];
    assert_eq!(steps, expected);
}

#[test]
fn only_the_goals_and_runners_of_the_job_count() {
    assert_eq!(alarms(&released_from("macos-15", "npm run go"), &[]), FAULT);
    assert_eq!(alarms(&released_from("macos-15", "make"), &[]), [""; 0]);
    assert_eq!(alarms(&released_from("ubuntu-24.04", "make dist"), &[]), [""; 0]);
}

#[test]
fn the_script_alone_gets_the_same_finding() {
    let project = released_from("macos-15", "make dist");
    let whole = only_alarm(&project, &[]);
    assert_eq!(only_alarm(&project, &["pack.sh"]), whole);
    assert_eq!(only_alarm(&project, &["--only-shell-files", "pack.sh"]), whole);
    assert_eq!(
        only_alarm(&project, &["--only-shell-files", WORKFLOW, "Makefile", "pack.sh"]),
        whole
    );
}

#[test]
fn the_hook_checks_a_host_that_it_is_given() {
    let project =
        Project::with(&[("Makefile", "a:\n\tsource /dev/null\n"), ("a.yml", "run: [[\n")]);
    let found = alarms(&project.tracked(), &["--only-shell-files", "Makefile", "a.yml"]);
    assert_eq!(found, ["Makefile:2:2 bash-builtin"]);
}

#[test]
fn an_image_runs_the_script_that_it_copied() {
    let project = Project::with(&[
        ("Dockerfile", "FROM alpine:3.19\nWORKDIR /app\nCOPY tools/ .\nRUN sh setup.sh\n"),
        ("tools/setup.sh", "#!/bin/bash\nmkdir -p run/{in,out}\n"),
    ]);
    let project = project.tracked();
    let (alarm, steps) = only_alarm(&project, &[]);
    assert_eq!((text(&alarm["path"]), text(&alarm["targets"][0])), ("tools/setup.sh", "alpine"));
    assert_eq!(steps, ["Dockerfile:1", "Dockerfile:4"]);
    assert_eq!(only_alarm(&project, &["tools/setup.sh"]).0, alarm);
}

#[test]
fn a_script_in_an_image_finds_what_the_image_has_at_an_absolute_path() {
    let project = |script: &str| {
        let image = format!("FROM debian\nCOPY {script} /\nCOPY lib/ /opt/app/\n");
        let files = [
            ("Dockerfile", &*image),
            ("start.sh", "#!/bin/sh\n. /opt/app/names.sh\n"),
            ("lib/names.sh", "#!/bin/bash\nmapfile -t names <list\n"),
        ];
        Project::with(&files).tracked()
    };
    let (alarm, steps) = only_alarm(&project("start.sh"), &["lib/names.sh"]);
    assert_eq!(text(&alarm["path"]), "lib/names.sh");
    assert!(steps.contains(&"start.sh:2".to_owned()), "{steps:?}");
    assert_eq!(alarms(&project("other.sh"), &[]), [""; 0]);
}

#[test]
fn the_drawing_shows_each_host_and_the_machine() {
    let drawing =
        released_from("macos-15", "make dist").shdrift(&["chain"]).expect_status(0).stdout;
    let mut rest = &*drawing;
    for part in [WORKFLOW, "6 runs Makefile", "5 runs pack.sh", "on macos bash 3.2"] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in:\n{drawing}")).1;
    }
}
