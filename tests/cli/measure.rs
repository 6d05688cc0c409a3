//! Holds what shdrift says about small programs against what the real shells do with them.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Project, toolchain_flags};

/// The rule that reports a trial run of a whole script, and so needs to know no cause.
pub const TRIAL_RULE: &str = "observed-difference";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    Zsh,
    Sh,
}

impl Shell {
    pub fn name(self) -> &'static str {
        match self {
            Shell::Bash => "bash",
            Shell::Zsh => "zsh",
            Shell::Sh => "sh",
        }
    }
}

/// Code written for its `own` shell, and run under an `other`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Direction {
    pub own: Shell,
    pub other: Shell,
    /// The target whose programs the other shell is, where it is not this machine's.
    pub target: Option<&'static str>,
}

impl Direction {
    pub const BASH_UNDER_ZSH: Direction =
        Direction { own: Shell::Bash, other: Shell::Zsh, target: None };
    pub const ZSH_UNDER_BASH: Direction =
        Direction { own: Shell::Zsh, other: Shell::Bash, target: None };
    pub const BASH_UNDER_SH: Direction =
        Direction { own: Shell::Bash, other: Shell::Sh, target: None };
    pub const BASH_ON_MACOS: Direction =
        Direction { own: Shell::Bash, other: Shell::Bash, target: Some("macos") };
    pub const ALL: [Direction; 6] = [
        Direction::BASH_UNDER_ZSH,
        Direction::ZSH_UNDER_BASH,
        Direction::BASH_UNDER_SH,
        Direction { own: Shell::Zsh, other: Shell::Sh, target: None },
        Direction { own: Shell::Sh, other: Shell::Bash, target: None },
        Direction { own: Shell::Sh, other: Shell::Zsh, target: None },
    ];

    /// A program as a file: line 1 is the shebang.
    pub fn script(self, program: &str) -> String {
        format!("#!/bin/{}\n{program}", self.own.name())
    }

    /// Runs a program under both shells in the sandbox. The error says why nothing was learnt.
    pub fn observe(self, program: &str) -> Result<Behaviour, String> {
        let script = self.script(program);
        let proof = match self.target {
            Some(_) => compare_with(&script, &self.target_flags()),
            None => compare(&script, &[self.own, self.other]),
        };
        // A toolchain may lack a program that only some need.
        let has_shells = proof.verdict != "not-run"
            || self.target.is_some() && proof.reason.as_ref().is_some_and(|it| it.contains('`'));
        assert!(has_shells, "{:?}", proof.reason);
        if matches!(&*proof.verdict, "inconclusive" | "not-run") {
            return Err(proof.reason.unwrap_or_default());
        }
        Ok(Behaviour { own: proof.runs[0].clone(), other: proof.runs[1].clone() })
    }

    fn target_flags(self) -> Vec<String> {
        let targets = self.target.map(|it| format!("--target=linux,{it}"));
        targets.into_iter().chain(toolchain_flags()).collect()
    }

    /// The findings of each program, from one call of `shdrift check`.
    pub fn findings(self, programs: &[impl AsRef<str>], mode: Mode) -> Vec<Vec<Finding>> {
        let project = Project::empty();
        for (index, program) in programs.iter().enumerate() {
            project.write(&format!("{index}.sh"), self.script(program.as_ref()));
        }
        let target_flags = self.target_flags();
        let mut args = match self.target {
            Some(_) => target_flags.iter().map(String::as_str).collect(),
            None => vec!["--shell", self.other.name()],
        };
        if mode == Mode::Static {
            args.push("--no-run");
        }
        let outcome = project.check(&args);
        assert!(matches!(outcome.status, Some(0 | 1)), "{:?}: {}", outcome.status, outcome.stderr);
        let report = outcome.json();
        assert_eq!(report["files"].as_array().unwrap().len(), programs.len());

        let mut findings = vec![Vec::new(); programs.len()];
        for finding in Finding::all_of(&report) {
            let index: usize = finding.path.trim_end_matches(".sh").parse().unwrap();
            findings[index].push(finding);
        }
        findings
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.target {
            Some(target) => write!(f, "{}-on-{target}", self.own.name()),
            None => write!(f, "{}-under-{}", self.own.name(), self.other.name()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Static,
    WithProofs,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: String,
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    message: String,
    pub advice: String,
    pub group: String,
    pub proof: Proof,
}

impl Finding {
    pub fn all_of(report: &Value) -> Vec<Finding> {
        Vec::deserialize(&report["findings"]).unwrap()
    }

    pub fn is_alarm(&self) -> bool {
        self.severity != "note"
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Proof {
    pub verdict: String,
    pub reason: Option<String>,
    pub script: Option<String>,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Run {
    pub shell: Shell,
    pub target: Option<String>,
    pub stdout: String,
    pub stderr: String,
    pub status: Option<i32>,
}

impl Run {
    /// The part of a run that decides whether two shells differ.
    pub fn result(&self) -> (&str, Option<i32>) {
        (&self.stdout, self.status)
    }
}

pub fn compare(script: &str, shells: &[Shell]) -> Proof {
    let shells: Vec<&str> = shells.iter().map(|shell| shell.name()).collect();
    compare_with(script, &[format!("--shell={}", shells.join(","))])
}

fn compare_with(script: &str, flags: &[String]) -> Proof {
    let project = Project::with(&[("program", script)]);
    let mut args = vec!["compare", "--format", "json", "program"];
    args.extend(flags.iter().map(String::as_str));
    Proof::deserialize(project.shdrift(&args).json()).unwrap()
}

/// What one program did under the two shells of a direction.
#[derive(Clone, Debug)]
pub struct Behaviour {
    pub own: Run,
    pub other: Run,
}

impl Behaviour {
    pub fn differs(&self) -> bool {
        self.own.result() != self.other.result()
    }

    /// Whether the other shell got through without a word on standard error.
    pub fn is_silent(&self) -> bool {
        self.other.stderr.is_empty()
    }
}

pub fn numbered(text: &str, first: usize) -> String {
    text.lines().zip(first..).map(|(line, number)| format!("  {number:>3} | {line}\n")).collect()
}

/// A program with its outputs and alarms, indented for a listing.
pub fn describe(program: &str, behaviour: &Behaviour, alarms: &[Finding]) -> String {
    // In the file, the shebang comes first.
    let mut text = numbered(program, 2);
    for run in [&behaviour.own, &behaviour.other] {
        let status = run.status.map_or("none".to_owned(), |status| status.to_string());
        let complaint = run.stderr.lines().next().map(|line| format!(", stderr {line:?}"));
        let (shell, complaint) = (run.shell.name(), complaint.unwrap_or_default());
        text += &format!("  {shell:>4}: {:?}, status {status}{complaint}\n", run.stdout);
    }
    for Finding { line, rule, message, proof, .. } in alarms {
        text += &format!("  line {line}: {rule} ({}): {message}\n", proof.verdict);
    }
    text
}

#[derive(Clone, Copy, Default)]
pub struct Rate {
    hits: usize,
    pub total: usize,
}

impl Rate {
    pub fn count(&mut self, hit: bool) {
        self.hits += usize::from(hit);
        self.total += 1;
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let percent = 100.0 * self.hits as f64 / self.total as f64;
        write!(f, "{}/{} ({percent:.1}%)", self.hits, self.total)
    }
}

/// The share of programs with an alarm, among three kinds of program.
#[derive(Clone, Copy, Default)]
pub struct Score {
    /// Those that differ.
    pub caught: Rate,
    /// Those that differ silently.
    pub silent: Rate,
    /// Those that agree.
    pub flagged: Rate,
}

impl Score {
    pub fn count(&mut self, behaviour: &Behaviour, has_alarm: bool) {
        if !behaviour.differs() {
            return self.flagged.count(has_alarm);
        }
        self.caught.count(has_alarm);
        if behaviour.is_silent() {
            self.silent.count(has_alarm);
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Score { caught, silent, flagged } = self;
        write!(f, "caught {caught}, silent ones {silent}, agreeing ones flagged {flagged}")
    }
}
