//! What a run found, and one renderer for each format.

pub mod chain;
pub mod drill;
mod excerpt;
mod github;
pub mod json;
pub mod markdown;
mod output;
pub mod page;
pub mod pretty;
mod progress;
mod sarif;
mod short;
mod side_by_side;
pub mod step_summary;
pub mod style;
pub mod summary;
pub mod text;

use anyhow::Result;

pub use self::output::{complain, print, print_bytes, print_json, tell, terminal_width};
pub use self::progress::progress_bar;
pub use self::side_by_side::side_by_side;
pub use self::text::{counted, visible, visible_path};
use crate::base::finding::{CheckedFile, Finding, Severity};
use crate::discover::NotCovered;

#[derive(Debug, Default)]
pub struct Report {
    pub files: Vec<CheckedFile>,
    pub findings: Vec<Finding>,
    pub not_covered: Vec<NotCovered>,
    /// What shdrift could not do. Any one makes the exit status 2.
    pub problems: Vec<String>,
    /// How many findings a directive hid.
    pub ignored: usize,
    /// How many findings the baseline hid.
    pub baselined: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Pretty,
    Short,
    Json,
    Github,
    Sarif,
}

/// How much the formats for people show. The formats for programs always hold everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Brief,
    Full,
}

impl Report {
    /// Puts everything in an order that does not depend on how threads were scheduled.
    pub fn sort(&mut self) {
        self.files.sort_by(|a, b| a.source.path.cmp(&b.source.path));
        self.findings.sort_by(|a, b| {
            let order = |f: &Finding| (f.location.span, f.rule.name, f.shells);
            (a.location.source.path.cmp(&b.location.source.path))
                .then_with(|| order(a).cmp(&order(b)))
                .then_with(|| a.message.cmp(&b.message))
        });
        self.not_covered.sort();
        self.not_covered.dedup();
        self.problems.sort();
        self.problems.dedup();
    }

    /// The errors and warnings.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity > Severity::Note)
    }

    pub fn notes(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Note)
    }

    pub fn print(&self, format: Format, detail: Detail) -> Result<()> {
        match format {
            Format::Pretty => print(&pretty::render(self, detail)),
            Format::Short => print(&short::render(self, detail)),
            Format::Json => print_json(&json::Document::of(self)),
            Format::Github => github::print(self, detail),
            Format::Sarif => print_json(&sarif::log(self)),
        }
    }
}
