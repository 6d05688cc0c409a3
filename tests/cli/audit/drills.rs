//! The `drill` commands that an audit prints, and the results that it joins to its findings.

use serde_json::{Value, json};

use super::audit;
use super::report::assert_in_order;
use crate::support::{Project, text};

const LOOP: &str = "#!/bin/bash\nclaude -p work &\nwait $!\n";

fn commands(project: &Project) -> Vec<String> {
    let report = audit(project, &["--no-run"]).json();
    report["launchers"].as_array().unwrap().iter().map(|it| text(&it["drill"]).to_owned()).collect()
}

#[test]
fn a_launcher_in_the_foreground_is_its_own_victim() {
    let code = "#!/bin/bash\nengine=${ENGINE:-codex}\ncmd=(\"$engine\" exec)\ncmd+=(--fast)\n\"${cmd[@]}\"\n";
    let project = Project::with(&[
        ("it's $(a).sh", code),
        ("tests/loop.sh", LOOP),
        ("version.sh", "#!/bin/bash\nclaude --version\n"),
    ]);
    assert_eq!(commands(&project), [r"shdrift drill --stub codex -- './it'\''s $(a).sh'"]);
}

#[test]
fn a_launcher_that_ends_has_what_it_started_as_victims() {
    let stack =
        "#!/bin/bash\ncase $1 in\n  start) nohup python3 api.py & ;;\n  logs) cat log ;;\nesac\n";
    let project = Project::with(&[
        ("a-wrapper.sh", "#!/bin/bash\n./crew.sh\n"),
        ("crew.sh", "#!/bin/bash\ntmux new -d -s a 'claude --lead'\ntmux new -d -s b codex\n"),
        ("stack.sh", stack),
    ]);
    let crew = "shdrift drill --stub claude --stub codex --victim '^(claude|codex)' -- ./crew.sh";
    let commands = commands(&project);
    assert_eq!(commands[0], crew);
    assert!(commands.contains(&r"shdrift drill --victim 'api\.py' -- ./stack.sh start".into()));
}

#[test]
fn every_agent_that_a_pane_may_get_is_stubbed() {
    let code = r#"#!/bin/bash
case $AGENT in
  a) line="cd '$PWD' && claude --resume" ;;
  b) line="cd '$PWD' && codex -C ." ;;
esac
for flag in a b c d e f g; do [[ $1 == "$flag" ]] && line="$line --$flag"; done
tmux new -d -s crew
tmux send-keys -t =crew: "$line" Enter
"#;
    let command = "shdrift drill --stub claude --stub codex --victim '^(claude|codex)' -- ./up.sh";
    assert_eq!(commands(&Project::with(&[("up.sh", code)])), [command]);
}

fn drilled(project: &Project, scenarios: Value) -> Value {
    project.write("drill.json", json!({"schema": 1, "scenarios": scenarios}).to_string());
    audit(project, &["--no-run", "--drill", "drill.json"]).json()
}

/// For each result, the findings that it confirms.
fn confirmed(report: &Value) -> Vec<String> {
    let finding =
        |it: &Value| format!("{}:{} {}", text(&it["path"]), it["line"], text(&it["rule"]));
    let findings = |it: &Value| it["confirms"].as_array().unwrap().iter().map(finding).collect();
    report["drills"]["results"].as_array().unwrap().iter().map(findings).collect()
}

#[test]
fn survivors_confirm_the_finding_of_their_script_and_program() {
    let project = Project::with(&[("a.sh", LOOP), ("b.sh", LOOP)]);
    let left = |signal, victim, survivor| json!({"signal": signal, "victim": victim, "survivors": [survivor], "later_field": 1});
    let scenarios = json!([
        left("TERM", "bash ./b.sh", "claude -p work"),
        left("HUP", "bash ./b.sh", "claude /tmp/other-prompt"),
        left("TERM", "bash ./a.sh", "redis-server <b>"),
        left("KILL", "bash ./a.sh", "claude -p work"),
    ]);
    let report = drilled(&project, scenarios);
    assert_eq!(confirmed(&report), ["b.sh:2 orphaned-child", "", ""]);
    assert_eq!(report["drills"]["results"][0]["signals"], json!(["TERM", "HUP"]));
    for format in ["pretty", "markdown", "html"] {
        let args = ["audit", "--no-run", "--drill", "drill.json", "--format", format];
        let text = project.shdrift(&args).expect_status(1).stdout;
        let story =
            ["Mend first", "b.sh:2", "a drill confirmed", "a.sh:2", "redis-server", "no finding"];
        assert_in_order(&text, &story);
        assert!(text.contains("--stub claude -- ./a.sh") && !text.contains("-- SCRIPT"), "{text}");
        assert!(format != "html" || !text.contains("server <b>"));
    }
}

#[test]
fn the_orphan_of_a_loop_with_no_trap_is_a_note_that_a_drill_confirms() {
    let project =
        Project::with(&[("a.sh", "#!/bin/bash\nc=claude\nwhile :; do $c -p work; done\n")]);
    let left =
        json!([{"signal": "TERM", "victim": "bash ./a.sh", "survivors": ["claude -p work"]}]);
    let report = drilled(&project, left);
    assert_eq!(confirmed(&report), ["a.sh:3 orphaned-child"]);
    assert_eq!(report["findings"][0]["severity"], "note");
    for format in ["pretty", "markdown", "html"] {
        let text = project.shdrift(&["audit", "--no-run", "--format", format]).stdout;
        assert!(text.contains("(but Ctrl-C reaches both"), "{text}");
    }
}

#[test]
fn each_other_effect_confirms_its_rule() {
    let work = "#!/bin/bash\ntrap 'git worktree remove --force \"$tree\"' EXIT\nclaude -p work\n";
    let poll = "#!/bin/bash\ntrap 'rm -rf \"$dir\"' TERM\nwhile :; do work \"$dir\"; done\n";
    let crew = "#!/bin/bash\ntmux new -d -s two 'agent two'\ntmux new -d -s one 'agent one; tmux kill-session -t =two'\n";
    let project = Project::with(&[("work.sh", work), ("poll.sh", poll), ("crew.sh", crew)]);
    let scenarios = json!([
        {"signal": "TERM", "victim": "bash work.sh", "lost_files": ["tree/a"], "warnings": ["early"]},
        {"signal": "TERM", "victim": "bash poll.sh", "victim_ended": false, "survivors": ["bash poll.sh"]},
        {"signal": "KILL", "victim": "agent one", "casualties": ["agent two"],
            "ran_afterwards": ["tmux kill-session -t =two"]},
        {"signal": "HUP", "victim": "bash work.sh", "victim_ended": false},
    ]);
    let report = drilled(&project, scenarios);
    let expected = [
        "work.sh:2 cleanup-loses-work",
        "poll.sh:2 trap-no-exit",
        "crew.sh:3 teardown-on-exit",
        "",
    ];
    assert_eq!(confirmed(&report), expected);
    assert_eq!(report["drills"]["warnings"], json!(["early"]));
}

#[test]
fn a_file_that_is_no_drill_result_is_refused() {
    let project = Project::with(&[
        ("a.sh", LOOP),
        ("check.json", r#"{"schema": 1, "findings": []}"#),
        ("later.json", r#"{"schema": 2, "scenarios": []}"#),
    ]);
    let refusals = [
        ("check.json", "drill --format json"),
        ("a.sh", "drill --format json"),
        ("later.json", "schema 2"),
        ("gone.json", "cannot read"),
    ];
    for (file, reason) in refusals {
        audit(&project, &["--drill", file]).expect_complaint(&[file, reason]);
    }
}
