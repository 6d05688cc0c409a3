//! The parts of one run of shdrift that are compared.

use std::process::Output;

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// How it ended, unless with status 0 or 1 and a report.
    pub failure: Option<String>,
    pub report: Option<Report>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub files: Vec<File>,
    pub findings: Vec<Finding>,
    pub not_covered: Vec<NotCovered>,
    pub problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: String,
}

#[derive(Serialize, Deserialize)]
pub struct NotCovered {
    pub path: String,
    pub reason: String,
}

/// The fields are in the order in which findings are listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub path: String,
    pub line: usize,
    pub rule: String,
    pub column: usize,
    pub severity: String,
    pub proof: Proof,
    pub shells: Vec<String>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Proof {
    pub verdict: String,
}

impl Finding {
    /// What it claims, apart from the wording.
    pub fn claim(&self) -> String {
        format!("{}, {}, under [{}]", self.severity, self.proof.verdict, self.shells.join(" "))
    }
}

impl Outcome {
    pub fn of(output: &Output) -> Outcome {
        match serde_json::from_slice(&output.stdout) {
            Ok(report) => {
                let is_normal = matches!(output.status.code(), Some(0 | 1));
                let failure = (!is_normal).then(|| output.status.to_string());
                Outcome { failure, report: Some(report) }
            }
            Err(error) => {
                let stderr = String::from_utf8_lossy(&output.stderr);
                let start = stderr.trim().lines().take(3).collect::<Vec<_>>().join(" ");
                let cause = if start.is_empty() { error.to_string() } else { start };
                Outcome::failed(format!("{}, and no report: {cause}", output.status))
            }
        }
    }

    pub fn failed(failure: String) -> Outcome {
        Outcome { failure: Some(failure), report: None }
    }
}
