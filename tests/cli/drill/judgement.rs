//! When the signal is sent, and who then counts as a survivor or a casualty.

use super::*;

#[test]
fn daemons_belong_to_whoever_started_them() {
    let project = script(
        "sh",
        "tmux new-session -d -s other 'sleep 601'
         ./worker.sh &
         (setsid sleep 602 &)
         wait",
    );
    let worker = "#!/bin/sh
        (env -i setsid nohup sleep 603 >/dev/null 2>&1 &)
        tmux new-session -d -s own 'sleep 604'
        while :; do sleep 1; done";
    project.write("worker.sh", worker);
    let outcome = kill(&project, "worker").expect_status(1);
    assert_eq!(each(&outcome, "survivors"), [["sleep 603", "sleep 604"]]);
    assert!(each(&outcome, "casualties")[0].is_empty());
}

#[test]
fn a_slow_start_and_a_slow_teardown_are_waited_for() {
    let body = "(agent lead; sleep 2.5; pkill -x agent) &
                for n in 1 2 3; do sleep 1; agent $n & done
                wait";
    let outcome = kill(&script("bash", body), "agent lead");
    assert_eq!(each(&outcome, "casualties"), [["agent 1", "agent 2", "agent 3"]]);
}

#[test]
fn what_ends_by_itself_is_no_casualty() {
    let body = "agent one &
                timeout 2 agent \"$(mktemp -u)\" &
                timeout 2 agent two &
                while :; do timeout 0.4 agent poll; done";
    let options = ["--stub", "agent", "--victim", "agent one", "--signal", "KILL"];
    let timing = ["--after", "0.5", "--grace", "3"];
    let outcome = drill(&script("bash", body), &[&options[..], &timing].concat()).expect_status(0);
    assert!(outcome.stdout.contains("ends-by-itself"), "{}", outcome.stdout);
}

#[test]
fn waiting_shells_wrappers_and_log_filters_are_no_casualties() {
    let project = script("bash", "sh -c 'timeout 600 agent one; true' | tee log");
    assert_eq!(victims(&kill(&project, "agent").expect_status(0)), ["agent one"]);
}

#[test]
fn an_attached_terminal_and_typed_commands() {
    let body = "for n in 1 2; do tmux new-session -d -s w$n; done
                tmux send-keys -t =w1: 'agent 1; tmux kill-server' Enter
                tmux send-keys -t =w2: 'agent 2' Enter
                tmux attach -t =w1 || tmux kill-server";
    let project = script("bash", body);
    for shell in ["/bin/bash", "/bin/zsh"] {
        let mut drill = command(&project, &["--stub=agent", "--victim=agent 1", "--signal=KILL"]);
        let outcome = Outcome::of(drill.env("SHELL", shell).env("TERM", "dumb"));
        assert_eq!(each(&outcome, "casualties"), [["agent 2"]], "{shell}");
    }
}

#[test]
fn victims_that_look_alike_are_each_hit() {
    let project =
        script("bash", "agent & agent & second=$!; sleep 600 & wait $second; kill $!; wait");
    assert_eq!(each(&kill(&project, "^agent$"), "casualties"), [vec![], vec!["sleep 600"]]);
}

#[test]
fn a_zombie_is_dead() {
    let project = script("sh", "agent one & exec sleep 600");
    assert_eq!(
        kill(&project, "agent").expect_status(0).json()["scenarios"][0]["victim_ended"],
        true
    );
}

#[test]
fn keep_names_what_is_meant_to_stay() {
    let project = script("sh", "tmux new-session -d 'sleep 601'; sleep 602 & wait");
    let outcome = drill(&project, &["--signal", "TERM", "--keep", "^sleep 601"]);
    assert_eq!(each(&outcome, "survivors"), [["sleep 602"]]);
}

#[test]
fn a_victim_that_outlives_term_is_a_survivor_and_one_that_ignores_hup_is_not() {
    let project = script("sh", "trap '' TERM HUP; exec sleep 600");
    let outcome = drill(&project, &["--signal", "TERM", "--signal", "HUP", "--grace", "0.3"]);
    assert_eq!(each(&outcome, "survivors"), [vec!["sleep 600"], vec![]]);
    assert_eq!(outcome.json()["scenarios"][1]["victim_ended"], false);
}

#[test]
fn int_reaches_the_foreground_command_but_no_background_job() {
    let outcome = drill(&script("bash", "sleep 601 &\nsleep 602\nkill $!"), &["--signal", "INT"]);
    assert_eq!(each(&outcome, "survivors"), [["sleep 601"]]);
}

#[test]
fn signals_that_shdrift_inherits_as_ignored_can_be_trapped() {
    let project = script("sh", "sleep 600 & trap 'kill -9 $!; exit' TERM HUP INT; wait");
    let mut shell = project.command("sh");
    shell.args(["-c", "trap '' TERM HUP INT; exec \"$@\"", "sh", SHDRIFT, "drill"]);
    let outcome =
        Outcome::of(shell.args(["--signal", "TERM,HUP,INT", "./run.sh"])).expect_status(0);
    assert!(outcome.stdout.ends_with("no casualties in 3 scenarios.\n"), "{}", outcome.stdout);
}

#[test]
fn ready_waits_for_a_line_where_settling_would_be_too_early() {
    let body = "read -t 2; sleep 600 & printf '\\033[1mall\\033[0m up\\n'; wait";
    let outcome = drill(&script("bash", body), &["--signal", "KILL", "--ready", "^all up$"]);
    assert_eq!(each(&outcome, "survivors"), [["sleep 600"]]);
}

#[test]
fn tracing_leaves_stops_and_real_time_signals_alone() {
    let body = "sleep 600 & kill -STOP $!
                until grep -q 'State:.T' /proc/$!/status; do sleep 0.1; done
                kill -9 $!
                trap 'echo caught; exit' RTMIN+1; kill -RTMIN+1 $$; sleep 1";
    let output = printed(&mut command(&script("bash", body), &["--after", "60"]));
    assert_eq!(output.last().unwrap(), "caught");
}

#[test]
fn a_long_pause_before_anything_has_started_is_sat_out() {
    let outcome = drill(&script("sh", "sleep 4; sleep 600 & wait"), &["--signal", "KILL"]);
    assert_eq!(each(&outcome, "survivors"), [["sleep 600"]]);
}

#[test]
fn a_worker_that_is_started_again_is_no_fault() {
    let project = script("sh", "agent two & while :; do agent one; /bin/echo $((n += 1)); done");
    let outcome = kill(&project, "agent one").expect_status(0);
    let after = outcome.json()["scenarios"][0]["after"].to_string();
    assert!(after.contains("agent one") && after.contains("agent two"), "{after}");
}
