//! The audit's report in the terminal, as Markdown, and for programs.

use serde_json::json;

use super::{audit, crew};
use crate::support::Project;

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its place in:\n{text}")).1
    });
}

/// All that a report of [`crew`] must tell, in the order of its sections.
pub const STORY: [&str; 18] = [
    "Mend first",
    "Can destroy work",
    "teardown-on-exit",
    "literals only",
    "Breaks under its shell",
    "zsh-disown",
    "event not found",
    "The chain",
    "launch.py",
    "Who starts and stops what",
    "private socket",
    "explicit",
    "stop.sh:5, through close:2",
    "on-exit",
    "stop.sh:5, through launch.py:5",
    "Not covered",
    "Python: string literals only",
    "start:2",
];

#[test]
fn the_terminal_and_markdown_tell_the_same_story() {
    for format in ["pretty", "markdown"] {
        let text = crew().shdrift(&["audit", "--format", format]).expect_status(1).stdout;
        assert_in_order(&text, &STORY);
    }
}

#[test]
fn findings_come_in_order_of_harm() {
    let project = Project::with(&[
        ("a.sh", "#!/bin/bash\ntrap 'rm -rf \"$dir\"' INT\nwhile :; do work \"$dir\"; done\n"),
        ("b.sh", "#!/bin/bash\necho ${1:l}\n"),
        ("c.sh", "#!/bin/bash\ntmux kill-server\n"),
    ]);
    let expected = ["c.sh:2 tmux-shared-server", "b.sh:2 zsh-modifier", "a.sh:2 trap-no-exit"];
    assert_eq!(audit(&project, &["--no-run"]).findings(), expected);
}

#[test]
fn a_hazard_is_not_said_to_be_a_difference_between_shells() {
    let code = "#!/bin/bash\ntrap 'rm -rf \"$dir\"' INT\nwhile :; do work \"$dir\"; done\n";
    let text = Project::with(&[("a.sh", code)]).shdrift(&["audit"]).expect_status(1).stdout;
    assert_in_order(&text, &["proof: the probe showed the hazard", "Proofs: 1 showed the hazard."]);
}

#[test]
fn json_adds_the_chain_and_the_resources() {
    let report = audit(&crew(), &["--no-run"]).json();
    let at = |path, line| json!({"path": path, "line": line});
    let session = json!({
        "kind": "tmux-session", "name": "$session", "resolved_name": "$session",
        "socket": "private", "socket_name": "$socket",
        "starts": [at("launch.py", 6)],
        "stops": [
            {"path": "stop.sh", "line": 5, "trigger": "explicit", "through": [at("close", 2)]},
            {"path": "stop.sh", "line": 5, "trigger": "on-exit", "through": [at("launch.py", 5)]},
        ],
    });
    assert!(
        report["resources"].as_array().unwrap().contains(&session),
        "{:#}",
        report["resources"]
    );
    assert_eq!(report["chain"]["links"][1]["inside"], "tmux pane");
    assert_eq!(report["files"].as_array().unwrap().len(), 3);
}

#[test]
fn a_trap_is_on_exit_however_its_script_is_run_and_a_launchers_reason_is_unknown() {
    let project = Project::with(&[
        ("main", "#!/bin/sh\n./work.sh\n./stop.py\n"),
        ("work.sh", "#!/bin/bash\ntmux new -d -s a\ntrap 'tmux kill-session -t =a' EXIT\n"),
        ("stop.py", "run(['tmux', 'kill-session', '-t', '=a'])\n"),
    ]);
    let report = audit(&project, &["--no-run"]).json();
    let stops = report["resources"][0]["stops"].as_array().unwrap();
    assert_eq!(stops.iter().map(|it| &it["trigger"]).collect::<Vec<_>>(), ["unknown", "on-exit"]);
}

#[test]
fn every_format_has_the_same_exit_status() {
    let (faulty, clean) = (crew(), Project::with(&[("a.sh", "#!/bin/sh\n")]));
    for format in ["pretty", "short", "json", "github", "sarif", "markdown", "html"] {
        let args = ["audit", "--no-run", "--format", format];
        assert!(faulty.shdrift(&args).expect_status(1).stdout.contains("teardown-on-exit"));
        clean.shdrift(&args).expect_status(0);
        Project::empty().shdrift(&args).expect_status(0);
        clean.shdrift(&[&args[..], &[".", "gone"]].concat()).expect_complaint(&["gone"]);
    }
}

#[test]
fn markdown_keeps_names_as_text() {
    let code = "#!/bin/sh\ntmux new-session -d -s 'a|<i>[b](c)' work\n. '$x ```'\n";
    let project = Project::with(&[("<b>|*.sh", code)]);
    let text = project.shdrift(&["audit", "--format", "markdown"]).stdout;
    assert!(text.contains(r"| a\|&lt;i&gt;\[b\](c)<br>") && text.contains("````text"), "{text}");
    let outside_fences: String =
        text.split("````").step_by(2).flat_map(|it| it.split("```").step_by(2)).collect();
    assert!(!outside_fences.contains("<b>") && !outside_fences.contains("<i>"), "{text}");
}

#[test]
fn copies_of_one_template_are_one_finding() {
    let script = |role: &str| {
        format!("#!/bin/bash\nrole={role}\nmkdir -p out\ncd out\ntmux kill-server\necho done\n")
    };
    let other = "#!/bin/bash\nprepare\ntmux kill-server\nfinish\n";
    let project = Project::with(&[("a.sh", &script("a")), ("b.sh", &script("b")), ("c.sh", other)]);
    let outcome = audit(&project, &["--no-run"]);
    assert_eq!(outcome.findings(), ["a.sh:5 tmux-shared-server", "c.sh:3 tmux-shared-server"]);
    assert_eq!(outcome.json()["findings"][0]["related"][0]["path"], "b.sh");
}

#[test]
fn findings_link_to_the_commit_without_the_remotes_password() {
    let code = "#!/bin/bash\necho before\ntmux kill-server\necho after\n";
    let project = Project::with(&[("a (1)#.sh", code), ("b.sh", code)]).tracked();
    project.git(&["commit", "--quiet", "--message", "Start"]);
    project.git(&["remote", "add", "origin", "https://me:secret@example.com/crew/tool.git"]);
    project.write("b.sh", "#!/bin/bash\ntmux kill-server\n");
    let commit = project.git(&["rev-parse", "HEAD"]).stdout.trim().to_owned();
    let link = format!("https://example.com/crew/tool/blob/{commit}/a%20%281%29%23.sh#L3");
    for format in ["markdown", "html"] {
        let text = project.shdrift(&["audit", "--no-run", "--format", format]).stdout;
        let story = [
            &commit[..8],
            "uncommitted changes to b.sh",
            "Mend first",
            &link,
            "echo before",
            "echo after",
        ];
        assert_in_order(&text, &story);
        for absent in ["secret", "/b.sh#L", "under bash", ">Proof<", "**Proof"] {
            assert!(!text.contains(absent), "{absent} in {text}");
        }
    }
    let checkout = json!({"commit": commit, "repository": "https://example.com/crew/tool"});
    assert_eq!(audit(&project, &["--no-run"]).json()["checkout"], checkout);
}

#[test]
fn the_chain_starts_from_the_main_launcher() {
    let project = Project::with(&[
        ("build.sh", "#!/bin/bash\n. ./lib.sh\n"),
        ("lib.sh", ""),
        ("start.sh", "#!/bin/bash\n. ./lib.sh\ntmux new -d -s a claude\n"),
    ]);
    for format in ["pretty", "markdown", "html"] {
        let text = project.shdrift(&["audit", "--no-run", "--format", format]).stdout;
        assert_in_order(&text, &["The chain", "start.sh", "build.sh"]);
    }
}
