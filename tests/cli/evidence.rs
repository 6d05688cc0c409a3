//! Runs on targets: toolchains, stand-ins, recordings, and what each may be called.
//!
//! The toolchains here are folders of links to busybox, which the user declares to be Alpine's.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, SHDRIFT, installed, text};

const LOWER: &str = "#!/bin/bash\nanswer=YES\necho \"${answer,,}\"\n";
const ARRAY: &str = "#!/bin/sh\nfiles=(a b)\n";

fn toolchain(programs: &[&str]) -> Project {
    let folder = Project::empty();
    fs::create_dir(folder.path("bin")).unwrap();
    // A copy, so that the sandbox has to let in a program from outside the system's folders.
    fs::copy(installed("busybox"), folder.path("bin/busybox")).unwrap();
    programs.iter().for_each(|it| symlink("busybox", folder.path("bin").join(it)).unwrap());
    folder
}

fn flag(target: &str, toolchain: &Project) -> String {
    format!("--toolchain={target}={}", toolchain.root().display())
}

fn compare(args: &[&str], script: &str) -> Outcome {
    let start = ["compare", "--format", "json", "--shell", "sh", "-c", script];
    Project::empty().shdrift(&[&start, args].concat())
}

fn only_finding(script: &str, args: &[&str]) -> Value {
    let report = Project::with(&[("a.sh", script)]).check(args).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report:#}");
    report["findings"][0].clone()
}

fn places(runs: &Value) -> Value {
    runs.as_array().unwrap().iter().map(|it| json!([it["target"], it["stand_in"]])).collect()
}

#[test]
fn without_its_programs_a_target_gets_a_recording_and_no_proof() {
    let proof = &only_finding(LOWER, &["--target", "linux,macos"])["proof"];
    assert_eq!((&proof["verdict"], &proof["runs"]), (&json!("not-run"), &json!([])));
    let recorded = &proof["recorded"];
    assert!(text(&recorded["script"]).contains("${answer,,}"));
    assert_eq!(places(&recorded["runs"]), json!([["macos", null], ["linux", null]]));
    assert_eq!(recorded["runs"][0]["status"], 1);
    assert_eq!(recorded["runs"][1]["stdout"], "yes\n");

    let unrun = only_finding(LOWER, &["--target", "macos", "--no-run"]);
    assert_eq!(unrun["proof"]["recorded"], Value::Null);
}

#[test]
fn each_format_labels_recordings_and_stand_ins() {
    let cases = [(LOWER, "macos", "recorded"), (ARRAY, "alpine", "stand-in")];
    for (script, target, label) in cases {
        let project = Project::with(&[("a.sh", script)]);
        for format in ["pretty", "short", "github", "sarif", "markdown", "html"] {
            let report = project.shdrift(&["audit", "--target", target, "--format", format]);
            let report = report.expect_status(1).stdout;
            assert!(report.contains(label), "no `{label}` in {format}:\n{report}");
            let claims = ["(proven)", ">proven<", "the targets differ\n", "the shells differ\n"];
            assert!(!claims.iter().any(|it| report.contains(it)), "{format}:\n{report}");
        }
    }
}

#[test]
fn busybox_stands_in_for_alpine_and_a_toolchain_is_the_target_itself() {
    let proof = &only_finding(ARRAY, &["--target", "alpine"])["proof"];
    assert_eq!((&proof["verdict"], &proof["recorded"]), (&json!("differs"), &Value::Null));
    assert_eq!(places(&proof["runs"])[0], json!(["alpine", "this machine's busybox"]));

    let own = toolchain(&["sh"]);
    let proof = &only_finding(ARRAY, &["--target", "alpine", &flag("alpine", &own)])["proof"];
    assert_eq!(proof["verdict"], "differs");
    assert_eq!(places(&proof["runs"])[0], json!(["alpine", null]));
}

#[test]
fn a_utility_is_proven_only_where_both_sides_have_it() {
    let script = "#!/bin/sh\ngrep -P 'a+' notes\n";
    let proof = |args: &[&str]| {
        only_finding(script, &[&["--target", "linux,alpine"], args].concat())["proof"].clone()
    };
    assert_eq!(proof(&[&flag("alpine", &toolchain(&["sh", "grep"]))])["verdict"], "differs");
    let lacking = proof(&[&flag("alpine", &toolchain(&["sh"]))]);
    assert_eq!(lacking["verdict"], "not-run");
    assert!(text(&lacking["reason"]).contains("no `grep`"), "{lacking}");

    // It breaks here, but what it should do can only be seen on a Mac.
    let from_mac =
        only_finding("#!/bin/sh\nsed -i '' s/a/b/ notes\n", &["--target", "linux,macos"]);
    assert_eq!(from_mac["proof"]["verdict"], "not-run");
    assert_eq!(
        places(&from_mac["proof"]["recorded"]["runs"]),
        json!([["linux", null], ["macos", null]])
    );
}

#[test]
fn only_the_targets_own_programs_clear_a_finding() {
    // This busybox is bash, and so has arrays.
    let busybox = "#!/bin/sh\ncase $1 in\n--help) echo 'BusyBox v1.36.1 ' ;;\n--list) echo sh ;;\n\
        *) exec /bin/bash \"$@\" ;;\nesac\n";
    let odd = Project::with(&[("bin/busybox", busybox), ("bin/sh", busybox)]);
    let project = Project::with(&[("a.sh", ARRAY)]);
    let result = |args: &[&str]| {
        let path = format!("{}:{}", odd.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = project.command(SHDRIFT);
        command.args(["check", "--format=json", "--target=alpine"]).args(args).env("PATH", path);
        let finding = &Outcome::of(&mut command).json()["findings"][0];
        json!([finding["severity"], finding["proof"]["verdict"]])
    };
    assert_eq!(result(&[]), json!(["error", "inconclusive"]));
    assert_eq!(result(&[&flag("alpine", &odd)]), json!(["note", "same"]));
}

#[test]
fn a_variable_names_a_toolchain_and_the_flag_wins() {
    let own = toolchain(&["sh"]);
    let run = |folder: &str, more: &[&str]| {
        let mut command = own.command(SHDRIFT);
        command.args(["compare", "--format", "json", "--shell", "sh", "--target", "alpine"]);
        Outcome::of(command.args(more).args(["-c", ":"]).env("SHDRIFT_TOOLCHAIN_ALPINE", folder))
    };
    assert_eq!(places(&run("bin", &[]).json()["runs"]), json!([["alpine", null]]));
    run("nowhere", &[]).expect_complaint(&["SHDRIFT_TOOLCHAIN_ALPINE=nowhere", "cannot find"]);
    run("nowhere", &["--toolchain", "alpine=."]).expect_status(0);
}

#[test]
fn a_bad_toolchain_is_refused_in_one_line() {
    let project = Project::with(&[("empty/notes.txt", ""), ("a.sh", LOWER)]);
    let refusals = [
        ("macos", "a target and a folder"),
        ("macos=", "a target and a folder"),
        ("macso=empty", "macos"),
        ("macos=nowhere", "cannot find the folder"),
        ("macos=a.sh", "not a folder"),
        ("macos=empty", "no program"),
    ];
    for (value, words) in refusals {
        project.check(&["--toolchain", value]).expect_complaint(&[words]);
    }
    project.write("shdrift.toml", "toolchain = \"macos=empty\"\n");
    project.check(&[]).expect_complaint(&["toolchain"]);
}

#[test]
fn another_bash_is_not_taken_for_apples() {
    let folder = Project::empty();
    symlink(installed("bash"), folder.path("bash")).unwrap();
    let project = Project::with(&[("a.sh", LOWER)]);
    let outcome = project.check(&["--target", "macos", &flag("macos", &folder)]).expect_status(1);
    assert!(outcome.stderr.contains("is not bash 3.2"), "{}", outcome.stderr);
    assert_eq!(outcome.json()["findings"][0]["proof"]["verdict"], "not-run");
}

#[test]
fn nothing_falls_through_to_this_machines_programs() {
    let own = toolchain(&["sh", "cat", "find", "xargs"]);
    let verdict = |script: &str| {
        let report = compare(&["--target", "linux,alpine", &flag("alpine", &own)], script).json();
        text(&report["verdict"]).to_owned()
    };
    assert_eq!(verdict("echo a | cat"), "same");
    for script in [
        "echo a | sed s/a/b/",
        "echo a | sed s/a/b/ 2>/dev/null",
        "tool=sed; echo a | $tool s/a/b/ 2>/dev/null",
        "echo f | xargs sed p",
        "find . -exec sed p {} +",
        "command -v sed >/dev/null && echo found",
        "echo a | /usr/bin/sed s/a/b/",
        "PATH=/usr/bin; echo a | cat",
        "cat /etc/passwd",
    ] {
        assert_eq!(verdict(script), "not-run", "{script}");
    }
    assert_eq!(verdict("command -v cat"), "inconclusive");
}

#[test]
fn runs_on_targets_are_compared_by_their_files() {
    let script = "echo a >kept; echo a >f; sed -i 's/a/\\U&/' f";
    let report = compare(&["--target", "linux,alpine"], script).expect_status(1).json();
    assert_eq!(report["runs"][0]["files"], json!([{"path": "f", "content": "A\n"}]));
    assert_eq!(report["runs"][1]["files"], json!([{"path": "f", "content": "Ua\n"}]));
    compare(&["--target", "linux,alpine"], "echo a >f; ln -s /nowhere link; mkfifo pipe")
        .expect_status(0);
}

#[test]
fn compare_says_which_target_did_not_run() {
    let report = compare(&["--target", "linux,macos"], "echo a").expect_status(2).json();
    assert_eq!(report["verdict"], "not-run");
    assert!(text(&report["reason"]).contains("macos"), "{report}");
    let report = compare(&["--target", "linux,macos,alpine"], "echo -e a").expect_status(1).json();
    assert!(text(&report["reason"]).contains("macos are not here"), "{report}");
}

#[test]
fn compare_takes_the_shell_of_a_target_from_the_shebang() {
    let project = Project::with(&[("a.sh", "#!/bin/sh\necho a\n"), ("b.sh", "echo a\n")]);
    for (file, shell) in [("a.sh", "sh"), ("b.sh", "bash")] {
        let report = project.shdrift(&["compare", "--format=json", "--target=alpine", file]).json();
        assert_eq!(report["runs"][0]["shell"], shell);
    }
}

#[test]
fn a_fix_for_an_absent_target_says_that_it_was_not_run_there() {
    let project = Project::with(&[("a.sh", LOWER)]);
    let outcome = project.shdrift(&["check", "--fix", "--target", "linux,macos"]).expect_status(0);
    assert!(project.read("a.sh").contains("tr '[:upper:]' '[:lower:]'"));
    assert!(outcome.stderr.contains("not run on the programs of macos"), "{}", outcome.stderr);
}

#[test]
fn a_fix_must_work_on_the_programs_of_a_target() {
    let script = "#!/bin/sh\ntext=a-b\ntr a-z A-Z <<< \"$text\"\nx=Yes\necho \"${x,,}\"\n";
    let fixed = |toolchain: &Project| {
        let project = Project::with(&[("a.sh", script)]);
        let args = ["check", "--fix", "--target", "alpine", &flag("alpine", toolchain)];
        let outcome = project.shdrift(&args);
        (project.read("a.sh"), outcome)
    };
    let (text, outcome) = fixed(&toolchain(&["sh", "cat", "tr"]));
    assert!(!text.contains(",,") && !outcome.stderr.contains("not run"), "{text}{outcome:#?}");

    // Its `tr` passes the check of the tools, and knows no classes.
    let odd = toolchain(&["sh", "cat", "sed"]);
    odd.write("bin/tr", "#!/bin/sh\nsed s/b/a/\n");
    let (text, outcome) = fixed(&odd);
    assert!(text.contains(",,") && outcome.stdout.contains("on alpine"), "{text}{outcome:#?}");
}
