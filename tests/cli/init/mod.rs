//! `shdrift init`, and the hint of `check` that leads to it.

mod baseline;
mod hint;
mod targets;

use std::os::unix::fs::symlink;

use crate::support::{Outcome, Project};

const CONFIG: &str = "shdrift.toml";
const BASELINE: &str = "shdrift-baseline.json";
const WORKFLOW: &str = ".github/workflows/ci.yml";

const CLEAN: &str = "#!/bin/sh\necho fine\n";
/// Fails on macOS alone.
const GNU_SED: &str = "#!/bin/sh\nsed -i s/a/b/ file\n";
/// Fails on macOS and on Alpine.
const GNU_GREP: &str = "#!/bin/sh\ngrep -P 'a+?' file\n";
const DARWIN_BRANCH: &str = "#!/bin/sh\nif [ \"$(uname)\" = Darwin ]; then\n  echo mac\nfi\n";

/// One job for each runner, whose `runs-on` is on line 4, 8 and so on.
fn workflow(runners: &[&str], command: &str) -> String {
    let job = |(number, runner)| {
        format!("  job{number}:\n    runs-on: {runner}\n    steps:\n      - run: {command}\n")
    };
    format!("on: push\njobs:\n{}", runners.iter().enumerate().map(job).collect::<String>())
}

/// A project with one finding, once it has the targets that its workflow shows.
fn faulty() -> Project {
    let workflow = workflow(&["ubuntu-latest", "macos-14"], "echo fine");
    Project::with(&[(WORKFLOW, &workflow), ("tools/edit.sh", GNU_SED)]).tracked()
}

#[track_caller]
fn init(project: &Project, flags: &[&str]) -> Outcome {
    project.shdrift(&[&["init"], flags].concat()).expect_status(0)
}

#[test]
fn the_printed_hook_and_action_are_those_of_the_manual() {
    let manual = [
        include_str!("../../../docs/pre-commit.md"),
        include_str!("../../../docs/github-action.md"),
    ];
    let printed = init(&Project::empty(), &[]).stdout;
    let lines = printed.lines().filter(|it| it.starts_with("  "));
    let lines: Vec<&str> = lines.filter_map(|it| it.split("  #").next()).collect();
    assert!(lines.contains(&"      - uses: OWNER/shdrift@COMMIT"), "{printed}");
    for line in lines {
        assert!(manual.iter().any(|it| it.contains(line)), "{line}");
    }
}

#[test]
fn an_existing_configuration_is_left() {
    let project = faulty();
    project.write(CONFIG, "not even TOML");
    project.shdrift(&["init"]).expect_complaint(&["shdrift.toml exists"]);
    project.shdrift(&["init", "--baseline"]).expect_complaint(&["--write-baseline"]);
    assert_eq!(project.read(CONFIG), "not even TOML");
    assert!(!project.path(BASELINE).exists());
}

#[test]
fn nothing_is_written_through_a_symlink() {
    for name in [CONFIG, BASELINE] {
        for flags in [&["init"][..], &["init", "--baseline"]] {
            let project = faulty();
            symlink("elsewhere", project.path(name)).unwrap();
            project.shdrift(flags).expect_complaint(&[name]);
            assert!(["elsewhere", CONFIG, BASELINE].iter().all(|it| !project.path(it).exists()));
        }
    }
}

#[test]
fn a_failure_of_git_writes_nothing() {
    let project = faulty();
    let mut init = project.command(crate::support::SHDRIFT);
    init.arg("init").env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    Outcome::of(&mut init).expect_complaint(&["dubious ownership"]);
    assert!(!project.path(CONFIG).exists());
}
