//! The rules, each read from its page in `rules/`.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use crate::finding::Severity;

static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let mut rules: Vec<Rule> = PAGES.files().map(Rule::from_page).collect();
    rules.sort_by_key(|rule| rule.name);
    rules
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Portability,
    Chain,
    Lifecycle,
}

/// `Default` rules run in `check` and `audit`, `Audit` rules in `audit` alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Default,
    Audit,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(skip)]
    pub name: &'static str,
    pub group: Group,
    pub severity: Severity,
    #[serde(default)]
    pub tier: Tier,
    /// For an audit rule: whether `check` reports a narrower case of it, which its page names.
    #[serde(default)]
    pub partly_in_check: bool,
    pub summary: String,
    /// The Markdown after the front matter.
    #[serde(skip)]
    pub page: &'static str,
}

impl Rule {
    pub fn all() -> &'static [Rule] {
        &RULES
    }

    pub fn named(name: &str) -> Option<&'static Rule> {
        let index = RULES.binary_search_by_key(&name, |rule| rule.name).ok()?;
        Some(&RULES[index])
    }

    fn from_page(file: &'static include_dir::File) -> Rule {
        let name = file.path().file_stem().and_then(|stem| stem.to_str());
        let name = name.expect("a page's name is text");
        let (front_matter, page) = (file.contents_utf8())
            .and_then(|text| text.strip_prefix("+++\n")?.split_once("+++\n"))
            .unwrap_or_else(|| panic!("rules/{name}.md opens with front matter between +++ lines"));
        let rule = toml::from_str(front_matter)
            .unwrap_or_else(|error| panic!("rules/{name}.md has bad front matter: {error}"));
        Rule { name, page: page.trim_start(), ..rule }
    }
}
