//! What the formats for people say.

use super::*;

fn report(project: &Project, options: &[&str]) -> String {
    let mut command = project.command(SHDRIFT);
    command.env("SHELL", "/bin/bash").arg("drill").args(options).arg("./run.sh");
    Outcome::of(&mut command).expect_status(1).stdout
}

#[test]
fn victims_carry_their_pane_and_equal_results_are_shown_once() {
    let body = "tmux new-session -d -s team -n 'a:b' 'agent; tmux kill-server'
                tmux split-window -t =team: 'agent; tmux kill-server'";
    let project = script("sh", body);
    let pane = &kill(&project, "^agent$").json()["scenarios"][1]["victim_pane"];
    let expected =
        serde_json::json!({"session": "team", "window": 0, "window_name": "a:b", "pane": 1});
    assert_eq!(*pane, expected);

    let report = report(&project, &["--stub=agent", "--victim=^agent$", "--signal=TERM,KILL"]);
    assert!(report.starts_with("TERM, KILL to [team:a:b.0] agent\n"), "{report}");
    assert!(report.contains("Likewise:\n  TERM, KILL to [team:a:b.1] agent\n"), "{report}");
    assert_eq!(report.matches("Before:").count(), 1, "{report}");
}

#[test]
fn advice_fits_the_shell() {
    for (shell, fitting, unfitting) in [
        ("bash", "bash also runs", "exit 143"),
        ("zsh", "zsh skips", "dash"),
        ("sh", "dash skips", "zsh"),
    ] {
        let report = report(&script(shell, "sleep 600 & wait"), &["--signal=TERM"]);
        assert!(report.contains(fitting) && !report.contains(unfitting), "{report}");
    }
}

#[test]
fn the_advice_for_grandchildren_works() {
    let job = "job() { timeout 600 sh -c 'sleep 601; true'; }";
    let faulty = script("bash", &format!("{job}\njob & trap 'kill $!' EXIT; wait"));
    assert!(report(&faulty, &["--signal=TERM"]).contains("set -m; job & child=$!; set +m"));

    for (shell, body) in [
        ("bash", "set -m; ./job & child=$!; set +m\ntrap 'kill -- \"-$child\"' EXIT"),
        ("sh", "setsid ./job & child=$!\ntrap 'kill -s TERM -- \"-$child\"' EXIT"),
        ("zsh", "setsid ./job & child=$!\ntrap 'kill -s TERM -- \"-$child\"' EXIT"),
    ] {
        let project = script(shell, &format!("trap 'exit 143' TERM\n{body}; wait \"$child\""));
        project.write("job", "#!/bin/sh\nsleep 601; true\n");
        assert_eq!(each(&drill(&project, &["--signal=TERM"]), "survivors"), [NONE], "{shell}");
    }
}

#[test]
fn documents_keep_the_commands_text_as_text() {
    let body = "echo work > '<b>```.md'; trap 'rm ./*.md' EXIT; agent '<script>|*x*' & wait";
    let project = script("bash", body);
    let document =
        |format| report(&project, &["--stub=agent", "--signal=TERM", "--format", format]);

    let html = document("html");
    for part in ["Lost work in 1 of 1 scenario.", "&lt;b&gt;```.md", "agent &lt;script&gt;|*x*"] {
        assert!(html.contains(part), "no `{part}` in: {html}");
    }
    assert!(html.contains("default-src 'none'") && !html.contains("<script"), "{html}");

    let markdown = document("markdown");
    for part in
        ["# shdrift drill of \\./run.sh\n", "| TERM | 1 | 0 | 1 |", "````text\n<b>```.md\n````\n"]
    {
        assert!(markdown.contains(part), "no `{part}` in: {markdown}");
    }
}
