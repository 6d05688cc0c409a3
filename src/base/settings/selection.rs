//! Choosing rules by their own name or their group's.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::base::rule::{Group, Rule, Tier};
use crate::base::spelling;

const GROUPS: [Group; 3] = [Group::Portability, Group::Chain, Group::Lifecycle];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Selector {
    Group(Group),
    Rule(Rule),
}

impl Selector {
    pub fn name(self) -> &'static str {
        match self {
            Selector::Group(Group::Portability) => "portability",
            Selector::Group(Group::Chain) => "chain",
            Selector::Group(Group::Lifecycle) => "lifecycle",
            Selector::Rule(rule) => rule.name,
        }
    }

    pub fn covers(self, rule: Rule) -> bool {
        self == Selector::Group(rule.group) || self == Selector::Rule(rule)
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(name: &str) -> Result<Selector, String> {
        let all = GROUPS.map(Selector::Group).into_iter().chain(Rule::all().map(Selector::Rule));
        (all.clone().find(|selector| selector.name() == name.trim()))
            .ok_or_else(|| spelling::unknown("rule", name, all.map(Selector::name)))
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(name: String) -> Result<Selector, String> {
        name.parse()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A rule's own name counts for more than its group's; at the same level, `ignore` wins.
pub fn is_selected(rule: Rule, select: &[Selector], ignore: &[Selector], tier: Tier) -> bool {
    let (own, group) = (Selector::Rule(rule), Selector::Group(rule.group));
    if ignore.contains(&own) || select.contains(&own) {
        return !ignore.contains(&own);
    }
    let is_in_tier = rule.tier == Tier::Default || tier == Tier::Audit;
    is_in_tier && !ignore.contains(&group) && (select.is_empty() || select.contains(&group))
}
