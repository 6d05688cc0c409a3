//! Each faulty script beside its repaired twin.

use super::*;

fn swarm(first_pane: &str) -> Project {
    let body = format!(
        "tmux new-session -d -s one '{first_pane}'
         tmux new-session -d -s two 'agent two'
         tmux new-session -d -s three 'agent three'"
    );
    script("bash", &body)
}

#[test]
fn teardown_on_one_panes_exit() {
    let faulty = kill(&swarm("agent one; tmux kill-server"), "agent .*").expect_status(1);
    assert_eq!(victims(&faulty), ["agent one", "agent two", "agent three"]);
    assert_eq!(each(&faulty, "casualties"), [vec!["agent three", "agent two"], vec![], vec![]]);
    assert_eq!(each(&faulty, "survivors"), [NONE; 3]);
    let first = &faulty.json()["scenarios"][0];
    assert_eq!(first["ran_afterwards"][0], "tmux kill-server");
    assert_eq!(first["before"]["tmux_sessions"].as_array().unwrap().len(), 3);
    assert_eq!(first["after"]["tmux_sessions"].as_array().unwrap().len(), 0);

    let repaired = kill(&swarm("agent one; echo gone"), "agent .*").expect_status(0);
    assert_eq!(each(&repaired, "casualties"), [NONE; 3]);
}

#[test]
fn server_killed_only_on_the_last_line() {
    let body = "tmux new-session -d -s web 'sleep 600'
                while :; do sleep 0.2; done
                tmux kill-session -t =web";
    let faulty = drill(&script("bash", body), &[]).expect_status(1);
    let left = ["sleep 600", "tmux new-session -d -s web sleep 600"];
    assert_eq!(each(&faulty, "survivors"), [left; 4]);
    let signals = (0..4).map(|index| faulty.json()["scenarios"][index]["signal"].clone());
    assert_eq!(signals.collect::<Vec<_>>(), ["TERM", "INT", "HUP", "KILL"]);

    let repaired = script("bash", &format!("trap 'tmux kill-session -t =web' EXIT\n{body}"));
    let repaired = drill(&repaired, &[]).expect_status(1);
    assert_eq!(each(&repaired, "survivors"), [vec![], vec![], vec![], left.to_vec()]);
}

#[test]
fn exit_trap_alone_under_zsh() {
    let body = "trap 'tmux kill-server' EXIT
                tmux new-session -d 'sleep 600'
                while :; do sleep 0.2; done";
    let options = ["--signal", "TERM,INT,HUP"];
    let faulty = drill(&script("zsh", body), &options).expect_status(1);
    let left = vec!["sleep 600", "tmux new-session -d sleep 600"];
    assert_eq!(each(&faulty, "survivors"), [left.clone(), left, vec![]]);

    let repaired = script("zsh", &format!("trap 'exit 143' TERM; trap 'exit 130' INT\n{body}"));
    assert_eq!(each(&drill(&repaired, &options).expect_status(0), "survivors"), [NONE; 3]);
}

#[test]
fn child_of_a_killed_parent() {
    let parent = |condition: &str| {
        let project =
            script("sh", "tmux new-session -d \"./child.sh $$\"\nwhile :; do sleep 1; done");
        project.write("child.sh", format!("#!/bin/sh\nwhile {condition}; do sleep 1; done\n"));
        drill(&project, &["--signal", "KILL"])
    };
    let faulty = each(&parent("true").expect_status(1), "survivors").concat();
    assert_eq!(faulty.len(), 2, "{faulty:?}");
    assert!(faulty[0].starts_with("/bin/sh ./child.sh"), "{faulty:?}");

    assert_eq!(each(&parent("kill -0 $1").expect_status(0), "survivors"), [NONE]);
}

#[test]
fn the_report_shows_trees_sessions_and_fitting_advice() {
    let project = swarm("agent one; tmux kill-session -t =two");
    let options = ["--stub", "agent", "--victim", "agent one", "--signal", "9", "./run.sh"];
    let mut command = project.command(SHDRIFT);
    let outcome = Outcome::of(command.env("SHELL", "/bin/bash").arg("drill").args(options));
    let outcome = outcome.expect_status(1);
    let expected = "\
KILL to [one] agent one
Before:
            tmux server
            ├─ [one] bash -c agent one; tmux kill-session -t =two
  victim    │  └─ agent one
  casualty  ├─ [two] agent two
            └─ [three] agent three
  tmux sessions: one, three, two
Then ran:
  tmux kill-session -t =two
After:
            tmux server
            └─ [three] agent three
  tmux sessions: three

signal  survivors  casualties  victim
KILL            0           1  [one] agent one
";
    assert!(outcome.stdout.starts_with(expected), "{}", outcome.stdout);
    assert!(
        outcome.stdout.contains("Make teardown explicit") && !outcome.stdout.contains("No trap")
    );
    assert_eq!(outcome.stderr, "drilled 1/1: KILL to [one] agent one\n");

    let project = script("sh", "sleep 600 & wait");
    let advice = |signal| project.shdrift(&["drill", "--signal", signal, "./run.sh"]).stdout;
    let (term, kill) = (advice("TERM"), advice("KILL"));
    assert!(term.contains("trap 'exit 143' TERM") && !term.contains("watch its parent"), "{term}");
    assert!(kill.contains("watch its parent") && !kill.contains("trap 'exit 143' TERM"), "{kill}");
}
