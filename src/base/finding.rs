//! What shdrift has to say about a piece of code, and the evidence for it.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::recording::Recording;
use crate::base::rule::{Harm, Rule};
use crate::base::source::{Location, Span};
use crate::targets::{Dialect, Shell, Shells, Target, Targets};

/// What a list of related places says of each of [`Finding::other_uses`].
pub const OTHER_USE: &str = "and here";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// The rule's, unless this command can do less.
    pub harm: Harm,
    pub location: Location,
    /// What happens.
    pub message: String,
    /// What to write instead.
    pub advice: String,
    /// The shells under which it goes wrong.
    pub shells: Shells,
    /// The targets on which it does.
    pub targets: Targets,
    /// Why the code runs under those shells, as a clause: "it is sourced by cleanup.sh".
    pub why: Option<String>,
    /// The lines that put the code under that shell, entry first.
    pub chain: Vec<Remark>,
    /// The one place whose edit would clear this finding together with others.
    pub cause: Option<Remark>,
    /// Other places that take part in the fault.
    pub related: Vec<Remark>,
    /// The other uses of the same mistake that this finding stands for, all in its file.
    pub other_uses: Vec<Location>,
    /// For a finding on a `case`, the whole command, whose history an audit reads.
    pub whole_case: Option<Location>,
    /// The guess that it rests on, which makes it a note.
    pub doubt: Option<String>,
    pub proof: Proof,
    /// Edits to `location`'s file that the sandbox has shown to be right.
    pub fix: Vec<Edit>,
    /// Why there are none, if a fix was looked for.
    pub fix_declined: Option<String>,
}

impl Finding {
    pub fn new(rule: Rule, location: Location, message: impl Into<String>) -> Finding {
        Finding {
            rule,
            severity: rule.severity,
            harm: rule.harm,
            location,
            message: message.into(),
            advice: String::new(),
            shells: Shells::NONE,
            targets: Targets::NONE,
            why: None,
            chain: Vec::new(),
            cause: None,
            related: Vec::new(),
            other_uses: Vec::new(),
            whole_case: None,
            doubt: None,
            proof: Proof::not_run("this rule has no probe"),
            fix: Vec::new(),
            fix_declined: None,
        }
    }

    /// Names the targets on which it goes wrong, in its message too.
    pub fn blame(&mut self, targets: Targets) {
        self.targets = targets;
        if !targets.is_empty() {
            self.message = format!("on {targets}, {}", self.message);
        }
    }

    /// The related places, and then the other uses.
    pub fn other_places(&self) -> impl Iterator<Item = Remark> {
        let used = |it: &Location| Remark { location: it.clone(), text: OTHER_USE.to_owned() };
        self.related.iter().cloned().chain(self.other_uses.iter().map(used))
    }
}

/// A place, and its part in a finding.
#[derive(Clone, Debug)]
pub struct Remark {
    pub location: Location,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub replacement: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Differs,
    Same,
    Inconclusive,
    NotRun,
}

#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub script: Option<String>,
    pub runs: Vec<Run>,
    /// Values that the script does not give and the probe chose, as `name=value`.
    pub chosen: Vec<String>,
    /// The rule's own example, where nothing ran for want of a target's programs.
    pub recorded: Option<Box<Recording>>,
}

impl Proof {
    /// For a script that is not worth running.
    pub fn inconclusive(script: &str, reason: String) -> Proof {
        Proof {
            verdict: Verdict::Inconclusive,
            script: Some(script.to_owned()),
            ..Proof::not_run(reason)
        }
    }

    pub fn not_run(reason: impl Into<String>) -> Proof {
        Proof {
            verdict: Verdict::NotRun,
            reason: Some(reason.into()),
            script: None,
            runs: Vec::new(),
            chosen: Vec::new(),
            recorded: None,
        }
    }

    pub fn is_across_targets(&self) -> bool {
        !self.runs.iter().filter_map(|run| run.target).all_equal()
    }

    /// The names of the stand-ins that took part.
    pub fn stand_ins(&self) -> Option<String> {
        let names = self.runs.iter().filter_map(|run| run.stand_in.as_deref()).unique();
        Some(names.collect_vec().join(" and ")).filter(|it| !it.is_empty())
    }
}

/// What one shell did with a script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Run {
    pub shell: Shell,
    pub version: String,
    /// Which target it ran as.
    pub target: Option<Target>,
    /// What took the place of that target's programs.
    pub stand_in: Option<String>,
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
    /// The files that it left, and that another run left otherwise or not at all.
    pub files: Vec<LeftFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftFile {
    pub path: String,
    pub content: String,
}

impl Run {
    /// As in "zsh" or "sh on alpine".
    pub fn name(&self) -> String {
        let place = self.target.map(|target| format!(" on {target}"));
        format!("{}{}", self.shell.name(), place.unwrap_or_default())
    }

    /// As in "bash 3.2.57 on macos".
    pub fn title(&self) -> String {
        let place = self.target.map(|target| format!(" on {target}")).unwrap_or_default();
        let label = if self.stand_in.is_some() { " (stand-in)" } else { "" };
        format!("{} {}{place}{label}", self.shell.name(), self.version)
    }
}

/// An installed shell that ran probes.
#[derive(Clone, Debug, Serialize)]
pub struct UsedShell {
    pub shell: Shell,
    pub version: String,
    /// The version that findings are about.
    pub modelled: String,
    /// The target whose toolchain it ran with.
    pub target: Option<Target>,
    pub stand_in: Option<String>,
}

/// A file that was checked.
#[derive(Clone, Debug, Serialize)]
pub struct CheckedFile {
    #[serde(serialize_with = "files::lossy")]
    pub path: PathBuf,
    /// What kind of file it is, if it is no shell script.
    pub host: Option<&'static str>,
    pub written_for: Option<Dialect>,
    pub runs_under: Shells,
    /// The first and the last line of each region.
    pub unparsed: Vec<[usize; 2]>,
}
