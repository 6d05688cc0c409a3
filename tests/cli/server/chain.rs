//! An edit shows in the files that the chain joins to it, as a whole `check` would have it.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;
use walkdir::WalkDir;

use super::client::Client;
use super::{CLEAN, FAULTY, LIBRARY, caller, zsh_project};
use crate::support::{Project, text};

#[test]
fn a_shebang_marks_the_library_and_shows_the_way_there() {
    for is_open in [false, true] {
        let project = zsh_project();
        let mut client = Client::of(&project);
        client.open("main.sh", &caller("zsh"));
        if is_open {
            client.open("lib.sh", LIBRARY);
        }
        assert_eq!(client.first_diagnostics("main.sh").len(), 0);
        client.edit("main.sh", &caller("bash"));
        let found = client.proven("lib.sh");
        let steps = found["relatedInformation"].as_array().unwrap().iter().map(|it| {
            (
                text(&it["location"]["uri"]),
                it["location"]["range"]["start"]["line"].as_u64().unwrap(),
            )
        });
        let main = client.uri("main.sh");
        assert_eq!(steps.collect_vec(), [(&*main, 0), (&*main, 1)]);
        client.edit("main.sh", &caller("zsh"));
        client.expect(&[]);
        client.edit("main.sh", &caller("bash"));
        client.expect(&["lib.sh:2 zsh-modifier"]);
        client.close("main.sh");
        client.expect(&[]);
    }
}

#[test]
fn a_library_keeps_the_finding_that_another_caller_gives_it() {
    let project = zsh_project();
    project.write("other.sh", caller("bash"));
    let mut client = Client::of(&project);
    client.open("main.sh", &caller("bash"));
    client.proven("lib.sh");
    let before = client.received.len();
    client.edit("main.sh", &(caller("zsh") + "echo \"${1,,}\"\n"));
    client.proven("main.sh");
    let is_library = |it: &&Value| it["params"]["uri"] == client.uri("lib.sh");
    for update in client.received[before..].iter().filter(is_library) {
        assert_eq!(update["params"]["diagnostics"][0]["code"], "zsh-modifier");
    }
    client.open("other.sh", CLEAN);
    client.wait(|it| it.diagnostics().all(|it| it.0 == "main.sh").then_some(()));
}

#[test]
fn a_new_shebang_does_not_wait_for_a_pause_to_mark_a_shared_library() {
    let project = zsh_project();
    project.write("other.sh", caller("zsh"));
    let mut client = Client::of(&project);
    client.open("main.sh", &caller("zsh"));
    client.first_diagnostics("main.sh");
    for text in [caller("bash"), caller("bash") + "\n"] {
        client.edit("main.sh", &text);
        client.first_diagnostics("main.sh");
    }
    assert_eq!(client.shown(), ["lib.sh:2 zsh-modifier"]);
}

#[test]
fn a_file_with_no_sign_of_shell_is_checked_while_it_is_sourced() {
    let sourcing = "#!/bin/bash\n. ./settings\n";
    let project = Project::with(&[("main.sh", CLEAN), ("settings", LIBRARY)]);
    let mut client = Client::of(&project);
    client.open("main.sh", CLEAN);
    client.first_diagnostics("main.sh");
    client.edit("main.sh", sourcing);
    client.proven("settings");
    client.open("settings", &format!("\n{LIBRARY}"));
    assert_eq!(client.first_diagnostics("settings")[0]["range"]["start"]["line"], 2);
    client.edit("main.sh", CLEAN);
    client.expect(&[]);
}

#[test]
fn a_test_is_judged_with_its_suite() {
    let project = Project::empty();
    (0..4).for_each(|number| project.write(&format!("tests/{number}.sh"), FAULTY));
    let mut client = Client::of(&project);
    client.open("tests/0.sh", FAULTY);
    client.first_diagnostics("tests/0.sh");
    client.edit("tests/0.sh", &format!("{FAULTY}\n"));
    assert_eq!(client.first_diagnostics("tests/0.sh")[0]["severity"], 3);
    client.edit("tests/0.sh", CLEAN);
    let severities =
        |it: &Client| it.diagnostics().map(|it| it.1["severity"].clone()).collect_vec();
    client.wait(|it| (severities(it) == [1, 1, 1]).then_some(()));
}

#[test]
fn the_chain_runs_through_hosts() {
    let job = |runner| {
        format!(
            "on: push\njobs:\n  a:\n    runs-on: {runner}\n    steps:\n      - run: make dist\n"
        )
    };
    let (workflow, script) = (".github/workflows/a.yml", "#!/bin/bash\necho \"${1,,}\"\n");
    let makefile = "dist:\n\t./pack.sh A\n";
    let project = Project::with(&[
        (workflow, &job("ubuntu-24.04")),
        ("Makefile", makefile),
        ("pack.sh", script),
    ])
    .tracked();
    let mut client = Client::of(&project);
    client.open(workflow, &job("macos-15"));
    client.expect(&["pack.sh:2 case-conversion"]);
    client.open("pack.sh", &script.replace("echo", "\necho"));
    assert_eq!(client.first_diagnostics("pack.sh")[0]["code"], "case-conversion");
    client.open("Makefile", "dist:\n\ttrue\n");
    client.expect(&[]);
    client.close("Makefile");
    client.expect(&["pack.sh:3 case-conversion"]);
}

/// What `check` reports and no proof has cleared, in the form of [`on_show`].
fn checked(project: &Project) -> Vec<String> {
    let report = project.check(&[]).json();
    let brief = |it: &Value| {
        let severity = ["error", "warning", "note"].iter().position(|name| it["severity"] == *name);
        let (path, verdict) = (text(&it["path"]), &it["proof"]["verdict"]);
        format!("{path}:{} {} {} {verdict}", it["line"], it["rule"], severity.unwrap() + 1)
    };
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["proof"]["verdict"] != "same").map(brief).sorted().collect()
}

fn on_show(client: &Client) -> Vec<String> {
    let brief = |(path, it): (&str, &Value)| {
        let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
        format!("{path}:{line} {} {} {}", it["code"], it["severity"], it["data"]["verdict"])
    };
    client.diagnostics().map(brief).sorted().collect()
}

#[test]
fn after_any_edits_the_answers_are_those_of_check() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/swarm-shaped");
    let (edited, saved, mut scripts) = (Project::empty(), Project::empty(), Vec::new());
    for entry in WalkDir::new(&corpus).sort_by_file_name().into_iter().map(Result::unwrap) {
        let Ok(text) = std::fs::read_to_string(entry.path()) else { continue };
        let name = entry.path().strip_prefix(&corpus).unwrap().to_str().unwrap().to_owned();
        edited.write(&name, &text);
        saved.write(&name, &text);
        if text.starts_with("#!") && text.lines().next().unwrap().ends_with("sh") {
            scripts.push(name);
        }
    }
    let (mut client, mut random) = (Client::of(&edited), fastrand::Rng::with_seed(15));
    for name in &scripts {
        client.open(name, &saved.read(name));
    }
    let mut answers = Vec::new();
    for _ in 0..12 {
        let name = &scripts[random.usize(..scripts.len())];
        let old = saved.read(name);
        let mut lines = old.lines().collect_vec();
        lines[0] = ["#!/bin/bash", "#!/bin/zsh", "#!/bin/sh"][random.usize(..3)];
        let other = format!(". \"$ROOT/{}\"", scripts[random.usize(..scripts.len())]);
        match lines.iter().position(|it| it.starts_with(". ") || it.starts_with("source ")) {
            Some(link) if random.bool() => _ = lines.remove(link),
            _ => lines.insert(1, &other),
        }
        let new = lines.join("\n") + "\n";
        saved.write(name, &new);
        client.edit(name, &new);
        let expected = checked(&saved);
        println!("after an edit of {name}: {expected:#?}");
        client.wait(|it| (on_show(it) == expected).then_some(()));
        answers.push(expected);
    }
    assert!(answers.iter().unique().count() > 6, "the edits changed too little");
}
