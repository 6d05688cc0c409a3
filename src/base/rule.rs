//! The rules. `build.rs` generates the type from their pages in `rules/`.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::finding::Severity;

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// A rule's page: its name, its front matter and its text.
#[derive(Debug)]
pub struct Page {
    pub name: &'static str,
    pub group: Group,
    pub severity: Severity,
    pub tier: Tier,
    /// For an audit rule: whether `check` reports a narrower case of it, which its page names.
    pub partly_in_check: bool,
    pub harm: Harm,
    /// Its place among the rules of the same harm, worst first.
    pub rank: u8,
    /// Whether only a run can find it, so that `--no-run` says nothing about it.
    pub needs_run: bool,
    /// Whether it depends on the files around, so that a run in an empty folder cannot clear it.
    pub depends_on_files: bool,
    /// For a lifecycle rule: whether the string literals of a launcher are enough to judge it.
    pub in_launchers: bool,
    pub summary: &'static str,
    /// The Markdown after the front matter.
    pub page: &'static str,
}

/// For the keys that a page leaves out. It must give `group`, `severity` and `summary`.
const DEFAULTS: Page = Page {
    name: "",
    group: Group::Portability,
    severity: Severity::Error,
    tier: Tier::Default,
    partly_in_check: false,
    harm: Harm::BreaksUnderItsShell,
    rank: 0,
    needs_run: false,
    depends_on_files: false,
    in_launchers: false,
    summary: "",
    page: "",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Portability,
    Chain,
    Lifecycle,
}

/// `Default` rules run in `check` and `audit`, `Audit` rules in `audit` alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    #[default]
    Default,
    Audit,
}

/// What a finding can cost, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    LosesWork,
    HidesFailure,
    BreaksUnderItsShell,
    LeaksProcesses,
    Note,
}

impl Rule {
    /// By name.
    pub fn all() -> impl Iterator<Item = Rule> + Clone {
        PAGES.iter().map(|(rule, _)| *rule)
    }

    pub fn named(name: &str) -> Option<Rule> {
        Rule::all().find(|rule| rule.name == name)
    }
}

impl Deref for Rule {
    type Target = Page;

    fn deref(&self) -> &Page {
        &PAGES[*self as usize].1
    }
}
