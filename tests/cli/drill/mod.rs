//! `shdrift drill`, with real bubblewrap, tmux and signals.

mod copy;
mod errors;
mod isolation;
mod judgement;
mod lost_work;
mod reports;
mod startup;
mod stubs;
mod twins;

use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Project, SHDRIFT, text};

/// Opens each script, since many would do harm if they ever ran outside the namespace.
const ONLY_IN_NAMESPACE: &str = "grep -q '^/.shdrift/observer' /proc/1/cmdline || exit 99";

const NONE: [&str; 0] = [];

/// A project whose `run.sh` is this script.
fn script(shell: &str, body: &str) -> Project {
    Project::with(&[("run.sh", &format!("#!/usr/bin/env {shell}\n{ONLY_IN_NAMESPACE}\n{body}\n"))])
}

/// Drills `./run.sh`, with bash in the panes.
fn command(project: &Project, options: &[&str]) -> Command {
    let mut command = project.command(SHDRIFT);
    command.env("SHELL", "/bin/bash").args(["drill", "--format", "json"]).args(options);
    command.args(["--", "./run.sh"]);
    command
}

fn drill(project: &Project, options: &[&str]) -> Outcome {
    Outcome::of(&mut command(project, options))
}

/// Kills each process that matches.
fn kill(project: &Project, victim: &str) -> Outcome {
    drill(project, &["--stub", "agent", "--victim", victim, "--signal", "KILL"])
}

/// One list from each scenario, sorted.
#[track_caller]
fn each(outcome: &Outcome, field: &str) -> Vec<Vec<String>> {
    let sorted = |scenario: &Value| {
        let commands = scenario[field].as_array().unwrap().iter();
        let mut commands: Vec<String> = commands.map(|command| text(command).to_owned()).collect();
        commands.sort();
        commands
    };
    outcome.json()["scenarios"].as_array().unwrap().iter().map(sorted).collect()
}

#[track_caller]
fn victims(outcome: &Outcome) -> Vec<String> {
    let json = outcome.json();
    json["scenarios"].as_array().unwrap().iter().map(|s| text(&s["victim"]).to_owned()).collect()
}

/// What a script printed before it exited, which drill shows as it reports that there was no victim.
#[track_caller]
fn printed(command: &mut Command) -> Vec<String> {
    let outcome = Outcome::of(command).expect_status(2);
    assert!(outcome.stderr.contains("exited with status 0"), "{}", outcome.stderr);
    outcome.stderr.lines().filter_map(|line| line.strip_prefix("  │ ")).map(Into::into).collect()
}
