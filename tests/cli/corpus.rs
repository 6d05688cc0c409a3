//! The whole projects of `corpus/`, each against its `expected.txt`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::pins;
use crate::support::{Project, text};

pub fn folder_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name)
}

/// A copy, so that the repository around it plays no part.
pub fn copy_of(name: &str) -> Project {
    let project = Project::empty();
    let mut copy = project.command("cp");
    assert!(copy.arg("-R").arg(folder_of(name).join(".")).arg(".").status().unwrap().success());
    project.tracked()
}

#[track_caller]
fn assert_as_expected(name: &str) {
    let project = copy_of(name);
    let report = project.check(&[]).expect_status(1).json();
    let line = |it: &Value| {
        let (path, rule, verdict) = (text(&it["path"]), text(&it["rule"]), &it["proof"]["verdict"]);
        format!("{path}:{} {rule} {}\n", it["line"], text(verdict))
    };
    let found: String = report["findings"].as_array().unwrap().iter().map(line).collect();
    if pins::is_recording() {
        return fs::write(folder_of(name).join("expected.txt"), found).unwrap();
    }
    assert_eq!(found, project.read("expected.txt"), "if the change is right, run `make pin`");
}

#[test]
fn swarm_shaped() {
    assert_as_expected("swarm-shaped");
}

#[test]
fn dotfiles() {
    assert_as_expected("dotfiles");
}

#[test]
fn two_shell_library() {
    assert_as_expected("two-shell-library");
}

#[test]
fn the_library_alone_is_explained_by_its_caller() {
    let report = copy_of("swarm-shaped").check(&["scripts/terminal.sh"]).expect_status(1).json();
    let chain = serde_json::json!([
        {"path": "scripts/cleanup.sh", "line": 1},
        {"path": "scripts/cleanup.sh", "line": 9},
    ]);
    assert_eq!(report["findings"][0]["chain"], chain);
}

#[test]
fn the_caller_alone_reaches_every_adapter() {
    let report = copy_of("swarm-shaped").check(&["scripts/cleanup.sh"]).expect_status(1).json();
    let files = report["files"].as_array().unwrap();
    let adapters = files.iter().filter(|it| text(&it["path"]).starts_with("scripts/adapters/"));
    assert_eq!(adapters.map(|it| &it["runs_under"][0]).collect::<Vec<_>>(), ["bash"; 3]);
}

#[test]
fn with_its_old_shebang_the_example_is_clean() {
    let project = copy_of("swarm-shaped");
    let cleanup = project.read("scripts/cleanup.sh").replacen("env bash", "env zsh", 1);
    project.write("scripts/cleanup.sh", cleanup);
    assert_eq!(project.check(&[]).expect_status(0).findings(), [""; 0]);
}

#[test]
fn agreement_on_values_that_are_not_certain_demotes_nothing() {
    for (rule, code) in [
        ("bare-array", "found=()\nfor name in \"$@\"; do found+=(\"$name\"); done\necho $found\n"),
        ("regex-quoting", "[[ $1 =~ '^([a-z]+)(\\(.+\\))?: .+$' ]] && echo conventional\n"),
    ] {
        let project = Project::with(&[("a.zsh", code)]);
        let report = project.check(&["--shell", "bash"]).json();
        assert_eq!(report["findings"][0]["rule"], rule);
        assert_eq!(report["findings"][0]["severity"], "warning", "{report:#}");
    }
}
