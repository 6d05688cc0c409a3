//! A drill that could not give an answer is never a pass.

use super::*;
use crate::support::installed;

#[track_caller]
fn expect_failure(outcome: Outcome, words: &[&str]) {
    let outcome = outcome.expect_status(2);
    assert_eq!(outcome.stdout, "");
    for word in words {
        assert!(outcome.stderr.contains(word), "no `{word}` in: {}", outcome.stderr);
    }
}

#[test]
fn a_command_that_fails_to_start() {
    expect_failure(drill(&Project::empty(), &[]), &["status 127", "cannot run ./run.sh"]);
    let project = script("sh", "printf 'no \\033]0;title\\007config\\n' >&2; exit 3");
    expect_failure(kill(&project, "agent"), &["status 3", "│ no config\n"]);
}

#[test]
fn a_victim_that_is_not_there() {
    let project = script("sh", "echo started; tmux new-session -d 'sleep 600'");
    let evidence = ["│ started", "tmux server", "sleep 600"];
    expect_failure(
        kill(&project, "agent"),
        &[&evidence[..], &["matches --victim `agent`"]].concat(),
    );
    expect_failure(
        drill(&project, &[]),
        &[&evidence[..], &["left running with --victim"]].concat(),
    );
}

#[test]
fn each_cap_stops_the_run() {
    for (body, cap, amount) in [
        ("for n in $(seq 40); do sleep 600 & done", "--max-processes", "20"),
        ("text=$(head -c 60000000 /dev/zero | tr '\\0' x)", "--max-memory", "40"),
        ("head -c 3000000 /dev/zero | tee a /dev/shm/b > /tmp/c", "--max-disk", "8"),
        ("true", "--timeout", "1"),
    ] {
        let project = script("bash", &format!("{body}\nsleep 600; true"));
        expect_failure(drill(&project, &["--ready", "never", cap, amount]), &[cap]);
    }
}

#[test]
fn without_bubblewrap_or_namespaces_nothing_runs() {
    let project = Project::with(&[("run.sh", "#!/bin/sh\n: > ran\n")]);
    let mut drill = command(&project, &[]);
    Outcome::of(drill.env("PATH", project.path("bin"))).expect_complaint(&["install bubblewrap"]);

    // The real bubblewrap, in a namespace that may make no further ones.
    let mut confined = project.command("unshare");
    let forbid = "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"";
    confined.args(["--map-root-user", "sh", "-c", forbid, "sh", SHDRIFT, "drill", "./run.sh"]);
    Outcome::of(&mut confined).expect_complaint(&["nothing was run", "user namespaces"]);
    assert!(!project.path("ran").exists());
}

#[test]
fn an_old_bubblewrap_is_named_as_the_cause() {
    let (project, tools) = (script("sh", "sleep 600"), Project::empty());
    let old = r#"#!/bin/sh
        case " $* " in
            " --version ") echo bubblewrap 0.4.1 ;;
            *" --perms "*) echo 'bwrap: Unknown option --perms' >&2; exit 1 ;;
        esac"#;
    tools.write("bwrap", old);
    let mut drill = command(&project, &["--stub", "agent"]);
    let outcome = Outcome::of(drill.env("PATH", tools.root()));
    let said = outcome.expect_complaint(&["bubblewrap 0.4.1 is too old", "0.5.0"]).stderr;
    assert!(!said.contains("user namespaces"), "{said}");
}

#[test]
fn bubblewrap_is_never_taken_from_the_drilled_project() {
    let project = script("bash", "echo inside");
    project.write("bin/bwrap", "#!/bin/sh\nexit 1\n");
    // A wrapper of the user's does not find the project's programs either.
    project.write("bin/sh", "#!/bin/sh\nexit 1\n");
    let wrapper = format!("#!/usr/bin/env sh\nexec '{}' \"$@\"\n", installed("bwrap").display());
    let tools = Project::with(&[("bwrap", &wrapper)]);
    let path =
        format!("{}:{}:/usr/bin:/bin", project.path("bin").display(), tools.root().display());
    assert_eq!(printed(command(&project, &[]).env("PATH", path)), ["inside"]);
}

#[test]
fn stubs_need_no_usable_tmpdir() {
    let project = script("sh", "command -v agent >/dev/null && echo found");
    for folder in ["", "/no/such/folder"] {
        assert_eq!(
            printed(command(&project, &["--stub", "agent"]).env("TMPDIR", folder)),
            ["found"]
        );
    }
}

#[test]
fn bad_options_name_their_cause() {
    let project = script("sh", "sleep 600");
    for (options, cause) in [
        (["--victim", "agent ("], "unclosed group"),
        (["--keep", ""], "match everything"),
        (["--signal", "STOP"], "choose from TERM"),
        (["--grace", "soon"], "number of seconds"),
        (["--stub", ""], "not the name of a program"),
        (["--stub", "agent="], "expected a file"),
        (["--stub", "agent=absent"], "--stub agent=absent: No such file"),
        (["--stub", "agent=."], "not a regular file"),
        (["--read-only", "absent"], "No such file"),
    ] {
        drill(&project, &options).expect_complaint(&[cause]);
    }
    Outcome::of(command(&project, &[]).current_dir("/")).expect_complaint(&["system folder"]);
}
