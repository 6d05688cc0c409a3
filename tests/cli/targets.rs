//! `--target`: the recorded programs, and how a project names its targets.

use serde_json::{Value, json};

use crate::support::{Project, text};

const ALL: [&str; 2] = ["--target", "linux,macos,alpine"];

fn alarms(files: &[(&str, &str)], flags: &[&str]) -> Vec<Value> {
    let report = Project::with(files).check(&[&["--no-run"], flags].concat()).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["severity"] != "note").cloned().collect()
}

/// Alarms as `path targets`.
fn blamed(files: &[(&str, &str)], flags: &[&str]) -> Vec<String> {
    alarms(files, flags)
        .iter()
        .map(|it| format!("{} {}", text(&it["path"]), it["targets"]))
        .collect()
}

fn cases() -> impl Iterator<Item = Value> {
    include_str!("../../corpus/platform.jsonl").lines().map(|it| serde_json::from_str(it).unwrap())
}

#[test]
fn each_recorded_fault_is_blamed_on_its_line_and_on_no_target_where_it_works() {
    let is_missed = |case: &Value| {
        let found = alarms(&[("script", text(&case["script"]))], &ALL);
        let (lines, broken) =
            (case["lines"].as_array().unwrap(), case["breaks_on"].as_array().unwrap());
        let targets = |it: &Value| it["targets"].as_array().unwrap().clone();
        !found.iter().any(|it| lines.contains(&it["line"]) && !targets(it).is_empty())
            || found.iter().flat_map(targets).any(|it| !broken.contains(&it))
    };
    let missed = cases().filter(|it| it["kind"] == "fault" && is_missed(it));
    assert_eq!(missed.map(|it| it["id"].clone()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn twins_guarded_forms_and_look_alikes_get_no_alarm() {
    let is_flagged = |case: &Value| {
        let script = if case["kind"] == "fault" { &case["fixed"] } else { &case["script"] };
        !alarms(&[("script", text(script))], &ALL).is_empty()
    };
    assert_eq!(cases().filter(is_flagged).map(|it| it["id"].clone()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_bundled_example() {
    let report = crate::corpus::copy_of("release-script").check(&ALL).expect_status(1).json();
    let line = |it: &Value| format!("{} {} {}", it["line"], text(&it["rule"]), it["targets"]);
    let expected = [
        r#"9 sed-in-place ["macos"]"#,
        r#"9 case-conversion ["macos"]"#,
        r#"10 utility-option ["macos","alpine"]"#,
        r#"11 empty-array ["macos"]"#,
    ];
    assert_eq!(
        report["findings"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(),
        expected
    );
}

const NEEDS_BASH_4: &str = "#!/usr/bin/env bash\ndeclare -A ports\n";

#[test]
fn the_configuration_names_targets_for_all_files_or_for_some() {
    let config = "targets = ['linux', 'macos']\n[[files]]\npaths = ['ci/']\ntargets = ['linux']\n";
    let files = [("shdrift.toml", config), ("run", NEEDS_BASH_4), ("ci/run", NEEDS_BASH_4)];
    assert_eq!(blamed(&files, &[]), [r#"run ["macos"]"#]);
    assert_eq!(blamed(&files, &["--target", "macos-13"]), [r#"run ["macos-13"]"#]);
    assert_eq!(blamed(&files[1..], &[]), [""; 0]);
}

#[test]
fn an_unknown_target_is_an_error_that_lists_the_known_ones() {
    let project = Project::with(&[("run", NEEDS_BASH_4)]);
    project.shdrift(&["check", "--target", "osx"]).expect_complaint(&["osx", "macos"]);
    project.write("shdrift.toml", "targets = ['mac']\n");
    project.shdrift(&["check"]).expect_complaint(&["shdrift.toml", "mac", "macos"]);
}

#[test]
fn oldest_bash_holds_for_all_but_apples_own_path() {
    let files = [
        ("shdrift.toml", "oldest-bash = '4.4'\n"),
        ("env", NEEDS_BASH_4),
        ("fixed", "#!/bin/bash\ndeclare -A ports\n"),
        ("later", "#!/usr/bin/env bash\nrm \"$EPOCHSECONDS\"\n"),
    ];
    let expected = [r#"fixed ["macos"]"#, r#"later ["linux","macos","alpine"]"#];
    assert_eq!(blamed(&files, &ALL), expected);
    assert_eq!(blamed(&files, &[]), ["later []"]);
}

#[test]
fn many_faults_of_the_old_bash_bring_a_hint() {
    let hints = |line: &str| {
        let script = format!("#!/usr/bin/env bash\n{}", line.repeat(5));
        Project::with(&[("run", &script)]).check(&ALL).expect_status(1).json()["hints"].to_string()
    };
    assert!(hints("declare -A ports\n").contains("oldest-bash"));
    assert!(!hints("sed -i s/a/b/ file\n").contains("oldest-bash"));
}

#[test]
fn a_library_for_users_runs_under_each_login_shell() {
    let library = "# Source this from your shell's start-up file.\nfirst() { a=(\"$@\"); echo \"${a[0]}\"; }\n";
    assert_eq!(
        blamed(&[("tool.sh", library)], &["--target", "linux,macos"]),
        [r#"tool.sh ["macos"]"#]
    );
    assert_eq!(blamed(&[("tool.sh", library)], &["--target", "linux"]), [""; 0]);
}

#[test]
fn a_test_of_the_version_keeps_an_old_bash_away() {
    for guard in [
        "((BASH_VERSINFO[0] >= 4)) || exit 1",
        "case $BASH_VERSION in [123].*) exit 1 ;; esac",
        r#"major=$(echo "$BASH_VERSION" | cut -d. -f1); [ "$major" -ge 4 ] || exit 1"#,
        "need() { ((BASH_VERSINFO[0] >= $1)) || exit 1; }; need 4",
        "set -e; need() { ((BASH_VERSINFO[0] >= 4)) || return 1; }; need",
        r#"((BASH_VERSINFO[0] < 4)) && [ -x /usr/local/bin/bash ] && exec /usr/local/bin/bash "$0""#,
        r#"for later in /opt/*/bin/bash; do [ -x "$later" ] && exec "$later" "$0"; done"#,
        "declare -A probe 2>/dev/null || exit 1",
        "[[ $OSTYPE == linux* ]] || exit 1",
        "apt-get update",
    ] {
        let script = format!("#!/usr/bin/env bash\n{guard}\ndeclare -A ports\n");
        assert_eq!(blamed(&[("run", &script)], &ALL), [""; 0], "{guard}");
    }
    for other in [
        "((BASH_VERSINFO[0] >= 3)) || exit 1",
        "((BASH_VERSINFO[0] >= 4)) || echo old",
        r#"[ "$BASH_VERSION" ] || exit 1"#,
    ] {
        let script = format!("#!/usr/bin/env bash\n{other}\ndeclare -A ports\n");
        assert_eq!(blamed(&[("run", &script)], &ALL), [r#"run ["macos"]"#], "{other}");
    }
}

#[test]
fn a_readme_that_asks_for_a_later_bash_makes_a_note() {
    let fixed = "#!/bin/bash\ndeclare -A ports\n";
    let files =
        [("README.md", "# Tool\n\nNeeds bash 4.\n"), ("env", NEEDS_BASH_4), ("fixed", fixed)];
    let report = Project::with(&files).tracked().check(&ALL).expect_status(1).json();
    let doubts = report["findings"].as_array().unwrap().iter().map(|it| it["doubt"].clone());
    assert_eq!(
        json!(doubts.collect::<Vec<_>>()),
        json!(["README.md:3 asks for a later bash", null])
    );
}

#[test]
fn a_short_name_says_which_system_a_file_is_for() {
    let names = ["linux/run", "setup-ubuntu.sh", "bsd-date.sh", "why-it-fails-on-linux.sh"];
    let expected = [r#"bsd-date.sh ["macos"]"#, r#"why-it-fails-on-linux.sh ["macos"]"#];
    assert_eq!(blamed(&names.map(|it| (it, NEEDS_BASH_4)), &ALL), expected);
}

#[test]
fn chain_says_what_each_name_leads_to() {
    let project = Project::with(&[("run", "#!/bin/bash\n:\n")]);
    let map = project.shdrift(&["chain", "--format", "json", "--target", "linux,macos"]).json();
    assert_eq!(map["files"][0]["targets"], json!({"linux": ["bash 5.2"], "macos": ["bash 3.2"]}));
}
