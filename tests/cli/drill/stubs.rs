//! `--stub`, and the programs on `PATH`.

use std::os::unix::fs::symlink;

use super::*;

const REAL: &str = "#!/bin/sh\necho real\n";

fn path_with(folder: &std::path::Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

#[test]
fn a_stub_is_found_however_it_is_called() {
    let tools = Project::with(&[("bin/agent", REAL), ("bin/multi", REAL)]);
    symlink("multi", tools.path("bin/linked")).unwrap();
    let bin = tools.path("bin");
    let body = format!(
        "bash -lc 'agent login' &
         env -i PATH=/usr/local/bin:/usr/bin:/bin agent bare &
         {0}/agent by path &
         {0}/linked link &
         ./tools/serve --port 1 &
         sh ./tools/serve --port 2 &
         ./absent/daemon &
         /usr/bin/yes system &
         [ \"$(multi)\" = real ] && ! [ -w /usr/local/bin ] && wait",
        bin.display()
    );
    let project = script("sh", &body);
    project.write("tools/serve", REAL);
    let stubs = ["agent", "linked", "./tools/serve", "absent/daemon", "yes"].map(|s| ["--stub", s]);
    let mut drill = command(&project, &[&stubs.concat()[..], &["--signal", "KILL"]].concat());
    let outcome = Outcome::of(drill.env("PATH", path_with(&bin))).expect_status(1);
    let expected = [
        "./tools/serve --port 1",
        "./tools/serve --port 2",
        "absent/daemon",
        "agent bare",
        "agent by path",
        "agent login",
        "linked link",
        "yes system",
    ];
    assert_eq!(each(&outcome, "survivors"), [expected]);
    assert_eq!([project.read("tools/serve"), tools.read("bin/agent")], [REAL, REAL]);
}

#[test]
fn programs_under_the_home_folder_run_and_its_secrets_stay_out() {
    let home = Project::with(&[
        (
            ".local/share/tool/1.0/tool",
            "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/data\"\n",
        ),
        (".local/share/tool/1.0/data", "tool ran\n"),
        (".local/share/keyring", "secret\n"),
        (".local/bin/.env", "secret\n"),
        (".ssh/id", "secret\n"),
        (".zshrc", "secret\n"),
        ("loose", "#!/bin/sh\necho loose ran\n"),
    ]);
    symlink("../share/tool/1.0/tool", home.path(".local/bin/tool")).unwrap();
    let body = "tool; loose; own; grep -rs secret ~; wc -c < ~/.zshrc
                touch ~/new && echo writable; touch ~/.local/bin/new 2>/dev/null || echo read-only";
    let project = script("sh", body);
    project.write("bin/own", "#!/bin/sh\necho own ran\n");
    let path =
        format!("{0}:{0}/.local/bin:{1}", home.root().display(), path_with(&project.path("bin")));
    let mut drill = command(&project, &["--after", "60"]);
    let output = printed(drill.env("HOME", home.root()).env("PATH", path));
    assert_eq!(output, ["tool ran", "loose ran", "own ran", "0", "writable", "read-only"]);
    assert!(!home.path("new").exists());
}

#[test]
fn the_idle_stand_in_answers_version_and_help() {
    let project = script("sh", "agent --version && agent run --help | head -1");
    let output = printed(&mut command(&project, &["--stub=agent", "--after=60"]));
    assert_eq!(output, ["agent 99.0.0 (shdrift stand-in)", "Usage: agent [ARGUMENT]..."]);
}

#[test]
fn the_users_own_stand_in_runs_in_a_login_shell_too() {
    let body = "tmux new-session -d -s one
                tmux send-keys -t =one: 'agent typed; tmux wait-for -S typed' Enter
                tmux wait-for typed; agent direct; cat /tmp/calls; tmux kill-server";
    let project = script("sh", body);
    // It lies outside the project, is not executable and has no `#!`.
    let tools = Project::with(&[("fake", "echo \"fake $1\" >> /tmp/calls\n")]);
    let stub = format!("agent={}", tools.path("fake").display());
    let output = printed(&mut command(&project, &["--stub", &stub, "--after=60"]));
    assert_eq!(output, ["fake typed", "fake direct"]);
}
