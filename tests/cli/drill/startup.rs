//! No all-clear for a command that has not finished starting.

use super::*;

#[test]
fn a_readiness_poll_is_waited_out() {
    let body = "agent server &
                for n in $(seq 30); do [ $n = 5 ] && break; sleep 1; done
                agent late & wait";
    for shell in ["bash", "sh", "zsh"] {
        let outcome = drill(&script(shell, body), &["--stub=agent", "--signal=KILL"]);
        assert_eq!(each(&outcome, "survivors"), [["agent late", "agent server"]], "{shell}");
        assert_eq!(each(&outcome, "warnings"), [NONE], "{shell}");
    }
}

#[test]
fn a_signal_during_a_poll_has_a_warning() {
    let body = "trap 'kill $!' EXIT; agent server &
                until [ -f up ]; do sleep 50; done
                agent late";
    let options = ["drill", "--stub=agent", "--signal=TERM", "--after=5", "./run.sh"];
    let report = script("bash", body).shdrift(&options).stdout;
    assert!(report.contains("`./run.sh` was waiting in `sleep 50`"), "{report}");
}

#[test]
fn a_poll_that_gives_up_is_drilled_half_started() {
    let body = "agent server &
                for n in $(seq 12); do [ -f up ] && break; sleep 1; done
                [ -f up ] || exit 7
                agent late";
    let outcome = drill(&script("bash", body), &["--stub=agent", "--signal=KILL"]);
    assert_eq!(each(&outcome, "survivors"), [["agent server"]]);
    let warnings = each(&outcome, "warnings").concat().join("\n");
    assert!(
        warnings.contains("still have been starting") && warnings.contains("status 7"),
        "{warnings}"
    );
}

#[test]
fn an_unanswered_question_makes_the_result_inconclusive() {
    let project = script("bash", "read -p 'Start? ' answer; agent & wait");
    let report = project.shdrift(&["drill", "--signal=KILL", "./run.sh"]).expect_status(0).stdout;
    assert!(
        report.contains("waiting for an answer") && report.contains("Inconclusive"),
        "{report}"
    );
    assert!(!report.contains("No survivors"), "{report}");
}

#[test]
fn an_idle_stand_in_that_should_have_answered_has_a_warning() {
    let warnings = |body| {
        each(&drill(&script("bash", body), &["--stub=agent", "--signal=KILL"]), "warnings").concat()
    };
    let stuck = warnings("agent auth status; agent one; true");
    assert!(matches!(&stuck[..], [one] if one.contains("--stub agent=FILE")), "{stuck:?}");
    assert_eq!(warnings("agent -p 'check the status'; true"), NONE);
}

#[test]
fn a_supervisor_is_not_starting() {
    let body = "agent one & while kill -0 $!; do sleep 1; done; agent two";
    let outcome = drill(&script("bash", body), &["--stub=agent", "--signal=KILL"]);
    assert_eq!(each(&outcome, "warnings"), [NONE]);
}

#[test]
fn a_launcher_that_died_is_the_headline() {
    let project = script("sh", "tmux new-session -d 'agent one'; echo 'no config'; exit 4");
    let first = &kill(&project, "agent one").expect_status(0).json()["scenarios"][0];
    assert_eq!(first["launcher"]["status"], 4);
    assert!(text(&first["warnings"][0]).contains("status 4"), "{first}");

    let options = ["drill", "--stub=agent", "--victim=agent one", "--signal=KILL", "./run.sh"];
    let report = project.shdrift(&options).stdout;
    assert!(report.starts_with("The command exited with status 4"), "{report}");
    assert!(report.contains("│ no config") && !report.contains("No survivors"), "{report}");

    let complaint = kill(&project, "absent").expect_status(2).stderr;
    assert!(
        complaint.starts_with("error: the command exited with status 4; no long"),
        "{complaint}"
    );
}
