//! The offer of a baseline, on a terminal and without one.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{BASELINE, CLEAN, CONFIG, GNU_GREP, faulty, init};
use crate::packaging::tool;
use crate::support::{Outcome, Project, SHDRIFT};

const QUESTION: &str = "[Y/n] ";

/// Types each answer once its question is on the screen, and gives the exit status.
fn on_a_terminal(project: &Project, answers: &[&str]) -> Option<i32> {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    let device = || File::options().read(true).write(true).open(&name).unwrap();
    let mut child =
        project.command(SHDRIFT).arg("init").stdin(device()).stdout(device()).spawn().unwrap();
    let (mut screen, mut shown, mut answers) = (File::from(screen), Vec::new(), answers.iter());
    let mut byte = [0];
    // Linux reports the end of a terminal's output as an error.
    while screen.read(&mut byte).is_ok_and(|count| count > 0) {
        shown.extend(byte);
        if shown.ends_with(QUESTION.as_bytes()) {
            assert!(!project.path(CONFIG).exists(), "Ctrl-C would leave a file");
            screen.write_all(answers.next().expect("no more questions").as_bytes()).unwrap();
        }
    }
    assert_eq!(answers.next(), None, "{}", String::from_utf8_lossy(&shown));
    child.wait().unwrap().code()
}

/// Runs the command that `init` printed, in the folder where `init` ran.
fn follow_advice(project: &Project, folder: &str, printed: &str) {
    let advice = printed.lines().find_map(|it| it.strip_prefix("    shdrift ")).unwrap();
    let mut command = project.command(SHDRIFT);
    Outcome::of(command.args(advice.split(' ')).current_dir(project.path(folder))).expect_status(0);
}

#[test]
fn yes_records_the_findings() {
    for answers in [&["\n"][..], &["what?\n", "Y\n"]] {
        let project = faulty();
        assert_eq!(on_a_terminal(&project, answers), Some(0));
        assert_eq!(project.check(&[]).expect_status(0).json()["baselined"], 1);
    }
}

#[test]
fn no_leaves_no_baseline() {
    let (asked, told) = (faulty(), faulty());
    assert_eq!(on_a_terminal(&asked, &["n\n"]), Some(0));
    init(&told, &["--no-baseline"]);
    for project in [asked, told] {
        assert!(!project.path(BASELINE).exists());
        project.check(&[]).expect_status(1);
    }
}

#[test]
fn the_end_of_input_is_no_yes() {
    let project = faulty();
    assert_eq!(on_a_terminal(&project, &["\x04"]), Some(0));
    project.check(&[]).expect_status(1);
}

#[test]
fn with_no_findings_there_is_no_question_and_no_baseline() {
    let project = Project::with(&[("a.sh", CLEAN)]);
    assert_eq!(on_a_terminal(&project, &[]), Some(0));
    assert!(!project.path(BASELINE).exists());
    project.check(&[]).expect_status(0);
}

#[test]
fn without_a_terminal_the_printed_command_records_them() {
    for folder in ["", ".github/workflows"] {
        let project = faulty();
        // The pipe stays open, so a read would never end.
        let (reader, _writer) = std::io::pipe().unwrap();
        let mut command = project.command(SHDRIFT);
        command.arg("init").current_dir(project.path(folder)).stdin(reader);
        let printed = Outcome::of(&mut command).expect_status(0).stdout;
        assert!(!printed.contains(QUESTION), "{printed}");
        assert!(project.read(CONFIG).contains("# macos: .github/workflows/ci.yml:8: "));
        assert_eq!(
            project.check(&[]).expect_status(1).findings(),
            ["tools/edit.sh:2 sed-in-place"]
        );
        follow_advice(&project, folder, &printed);
        project.check(&[]).expect_status(0);
    }
}

#[test]
fn the_printed_hook_passes_old_findings_and_refuses_a_new_one() {
    let (project, cache) = (faulty(), Project::empty());
    let printed = init(&project, &["--baseline"]).stdout;
    let hook = printed.split("\n\n").find(|it| it.starts_with("repos:")).unwrap();
    project.write(".pre-commit-config.yaml", hook);
    let run_hook = || {
        project.git(&["add", "--all"]);
        let folder = SHDRIFT.rsplit_once('/').unwrap().0;
        let mut command = project.command(&tool("pre-commit"));
        command.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
        command.env("PRE_COMMIT_HOME", cache.root()).env_remove("SKIP");
        Outcome::of(command.args(["run", "--all-files"]).stdin(Stdio::null()))
    };
    assert!(run_hook().expect_status(0).stdout.contains("Passed"));
    project.write("new.sh", GNU_GREP);
    assert!(run_hook().expect_status(1).stdout.contains("new.sh:2"));
}

#[test]
fn an_existing_baseline_is_used_and_left() {
    let project = faulty();
    project.shdrift(&["check", "--target=macos", "--write-baseline", BASELINE]).expect_status(0);
    let recorded = project.read(BASELINE);
    project.write("new.sh", GNU_GREP);
    project.shdrift(&["init", "--baseline"]).expect_complaint(&["shdrift-baseline.json exists"]);
    init(&project, &[]);
    assert_eq!(project.read(BASELINE), recorded);
    assert_eq!(project.check(&[]).findings(), ["new.sh:2 utility-option"]);
}

#[test]
fn another_file_of_that_name_is_left() {
    let project = faulty();
    project.write(BASELINE, "[]");
    project.shdrift(&["init"]).expect_complaint(&[BASELINE, "--no-baseline"]);
    init(&project, &["--no-baseline"]);
    assert_eq!(project.read(BASELINE), "[]");
    project.check(&[]).expect_status(1);
}

#[test]
fn a_nearer_configuration_counts_for_what_is_recorded() {
    let project = faulty();
    project.write("part/shdrift.toml", "targets = [\"alpine\"]\n");
    project.write("part/list.sh", "#!/bin/sh\nsort -R file | grep -P a\n");
    project.write("part/edit.sh", super::GNU_SED);
    init(&project, &["--baseline"]);
    let report = project.check(&[]).expect_status(0).json();
    assert_eq!(report["unmatched_baseline"].to_string(), "[]");
}

#[test]
fn an_incomplete_check_records_nothing() {
    let project = faulty();
    project.write("wide.sh", b"\xff\xfe#\0!\0");
    let outcome = project.shdrift(&["init", "--baseline"]).expect_complaint(&["wide.sh"]);
    assert!(!project.read(BASELINE).contains("edit.sh"));
    project.write("wide.sh", CLEAN);
    follow_advice(&project, "", &outcome.stdout);
    project.check(&[]).expect_status(0);
}
