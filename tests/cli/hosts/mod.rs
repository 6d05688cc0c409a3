//! Shell inside Makefiles, Dockerfiles, workflows, `package.json` and Markdown.

mod chain;
mod corpus;
mod fixes;
mod limits;
mod real_programs;
mod reports;

use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Project, text};

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// Its steps begin on line 6.
fn workflow(runner: &str, steps: &str) -> String {
    let steps: String = steps.lines().map(|it| format!("      {it}\n")).collect();
    format!("on: push\njobs:\n  build:\n    runs-on: {runner}\n    steps:\n{steps}")
}

fn package(script: &str) -> String {
    format!("{{\n  \"scripts\": {{\n    \"go\": {}\n  }}\n}}\n", Value::from(script))
}

/// The errors and warnings of a JSON report.
fn alarms_in(report: &Value) -> impl Iterator<Item = &Value> {
    report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note")
}

/// Those of a check without proofs, each as `path:line:column rule`.
fn alarms(project: &Project, args: &[&str]) -> Vec<String> {
    let brief = |it: &Value| {
        format!("{}:{}:{} {}", text(&it["path"]), it["line"], it["column"], text(&it["rule"]))
    };
    alarms_in(&project.check(&[&["--no-run"], args].concat()).json()).map(brief).collect()
}

/// A host's own program, without the settings of the developer or of the make that runs the tests.
fn real(project: &Project, program: &str) -> Command {
    let mut command = project.command(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", project.path(".home"));
    command
}

fn make(project: &Project, args: &[&str]) -> Outcome {
    Outcome::of(real(project, "make").arg("--silent").args(args))
}

fn npm_run(project: &Project, folder: &str) -> Outcome {
    let args = ["run", "--silent", "--offline", "--no-update-notifier", "go"];
    Outcome::of(real(project, "npm").args(args).current_dir(project.path(folder)))
}
