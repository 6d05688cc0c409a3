//! `shdrift compare`: verdicts, formats, inputs, and the choice of shells.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, SHDRIFT, installed, text};

const FIRST_ELEMENT: &str = "a=(x y); echo ${a[1]}";

fn compare(script: &str) -> Outcome {
    Project::empty().shdrift(&["compare", "--format", "json", "-c", script])
}

fn outputs(report: &Value) -> Vec<&str> {
    report["runs"].as_array().unwrap().iter().map(|run| text(&run["stdout"])).collect()
}

#[test]
fn a_difference_shows_what_each_shell_did() {
    let report =
        compare(&format!("{FIRST_ELEMENT}; echo oops >&2; exit 3")).expect_status(1).json();
    assert_eq!(report["schema"], 1);
    assert_eq!(report["verdict"], "differs");
    assert_eq!(report["reason"], Value::Null);
    let version = Outcome::of(Project::empty().command("zsh").args(["-fc", "echo $ZSH_VERSION"]));
    let version = version.stdout.trim();
    let zsh = json!({"shell": "zsh", "version": version, "stdout": "x\n", "stderr": "oops\n", "status": 3,
        "target": null, "stand_in": null, "files": []});
    assert_eq!(report["runs"][1], zsh);
    assert_eq!(outputs(&report), ["y\n", "x\n"]);
}

#[test]
fn the_status_and_raw_bytes_count_and_stderr_does_not() {
    compare("[ -n \"$ZSH_VERSION\" ]").expect_status(1);
    compare(r"[ $ZSH_VERSION ] && printf '\376' || printf '\377'").expect_status(1);
    assert_eq!(compare("echo $ZSH_VERSION >&2").expect_status(0).json()["verdict"], "same");
}

#[test]
fn agreement_is_remarked_on_when_a_shell_reported_an_error() {
    let script = "echo own >&2; setopt no_nomatch; echo done";
    let report = compare(script).expect_status(0).json();
    assert_eq!(report["verdict"], "same");
    let reason = text(&report["reason"]);
    assert!(reason.contains("but bash wrote to standard error") && reason.contains("setopt"));
    let short = Project::empty().shdrift(&["compare", "--format=short", "-c", script]).stdout;
    assert_eq!(short, format!("same: {reason}\n"));
    assert_eq!(compare("echo own >&2").json()["reason"], Value::Null);
}

#[test]
fn output_that_changes_from_run_to_run_is_inconclusive() {
    let report = compare("echo $$").expect_status(2).json();
    assert_eq!(report["verdict"], "inconclusive");
    assert!(text(&report["reason"]).contains("run again"));
}

#[test]
fn scratch_paths_and_leftovers_make_no_difference() {
    let script = "ls -A . ~; touch left ~/left; echo $0 $PWD $HOME";
    let report = compare(script).expect_status(0).json();
    assert_eq!(
        outputs(&report)[1],
        ".:\n\n/scratch/home:\n../probe.sh /scratch/work /scratch/home\n"
    );
    compare("echo $PWD | cksum").expect_status(0);

    let project = Project::with(&[("a b/file", "")]);
    let mut command = project.command(SHDRIFT);
    command.args(["compare", "-c", "set -- $PWD; echo $#"]).env("TMPDIR", project.path("a b"));
    Outcome::of(&mut command).expect_status(0);
}

#[test]
fn death_by_signal_is_128_plus_its_number() {
    assert_eq!(compare("kill -KILL $$").expect_status(0).json()["runs"][0]["status"], 137);
}

#[test]
fn a_file_text_and_standard_input_give_the_same_report() {
    let project = Project::with(&[("a b.sh", FIRST_ELEMENT)]);
    let from_file = project.shdrift(&["compare", "a b.sh"]).expect_status(1).stdout;
    assert_eq!(project.shdrift(&["compare", "-c", FIRST_ELEMENT]).stdout, from_file);
    assert_eq!(project.shdrift_with_input(&["compare", "-"], FIRST_ELEMENT).stdout, from_file);
    let cells = |line: &str| line.split('│').map(str::trim).eq(["y", "x"]);
    assert!(from_file.lines().any(cells), "{from_file}");
    let short = project.shdrift(&["compare", "--format", "short", "a b.sh"]).expect_status(1);
    assert_eq!(short.stdout, "differs: bash and zsh disagree on output\n");
}

#[test]
fn shells_run_in_the_order_given_and_sh_is_dash() {
    let args = ["compare", "--format", "json", "--shell", "sh,bash,dash", "-c", r"echo 'a\tb'"];
    let report = Project::empty().shdrift(&args).expect_status(1).json();
    assert_eq!(outputs(&report), ["a\tb\n", "a\\tb\n"]);
}

#[test]
fn control_characters_are_shown_and_not_sent() {
    let shown = Project::empty().shdrift(&["compare", "-c", r"printf '\033[2J'"]).stdout;
    assert!(shown.contains("␛[2J") && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn bad_input_is_named() {
    let project = Project::with(&[("dos.sh", "echo a\r\n")]);
    project.write("wide.sh", b"\xFF\xFEe\0");
    project.shdrift(&["compare", "gone.sh"]).expect_complaint(&["gone.sh", "No such file"]);
    project.shdrift(&["compare", "wide.sh"]).expect_complaint(&["wide.sh", "UTF-16"]);
    project.shdrift(&["compare"]).expect_complaint(&["FILE"]);
    project.shdrift(&["compare", "--shell", "fish", "-c", ":"]).expect_complaint(&["fish"]);
    assert!(project.shdrift(&["compare", "dos.sh"]).expect_status(0).stderr.contains("CRLF"));
}

#[test]
fn a_missing_shell_is_not_run() {
    let (project, tools) = (Project::empty(), Project::empty());
    symlink(installed("bash"), tools.path("bash")).unwrap();
    let mut command = project.command(SHDRIFT);
    command.args(["compare", "--format", "json", "-c", ":"]).env("PATH", tools.root());
    let report = Outcome::of(&mut command).expect_complaint(&["zsh is not installed"]).json();
    assert_eq!(report["verdict"], "not-run");
}

#[test]
fn a_shell_in_the_checked_project_is_never_chosen() {
    let impostor = "#!/bin/sh\necho 9.9\n";
    let project = Project::with(&[("bin/zsh", impostor), ("src/a.sh", FIRST_ELEMENT)]).tracked();
    let elsewhere = Project::with(&[("zsh", impostor)]);
    let path = format!(".:{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    for folder in [project.path("src"), elsewhere.root().to_owned()] {
        let mut command = project.command(SHDRIFT);
        command.args(["compare", "--format", "json"]).arg(project.path("src/a.sh"));
        let report = Outcome::of(command.current_dir(folder).env("PATH", &path)).json();
        assert_eq!(outputs(&report), ["y\n", "x\n"]);
    }
}

#[test]
fn a_shell_in_the_home_folder_runs_without_opening_that_folder() {
    let home = Project::with(&[("secret", "hidden\n"), ("lib/secret", "hidden\n")]);
    fs::create_dir(home.path("bin")).unwrap();
    fs::copy(installed("bash"), home.path("bin/bash")).unwrap();
    let script = format!("cd '{}'; cat secret lib/secret; type -p bash", home.root().display());
    let project = Project::empty();
    let mut command = project.command(SHDRIFT);
    command.args(["compare", "--format", "json", "--shell", "bash", "-c", &script]);
    let report = Outcome::of(command.env("HOME", home.root()).env("PATH", home.path("bin"))).json();
    assert_eq!(outputs(&report), ["/scratch/bin/bash\n"]);
}
