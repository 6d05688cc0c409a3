//! The words that a script takes as its first argument, and what each makes it run.

use itertools::Itertools;

use crate::checks::lifecycle::facts::comparisons::Comparison;
use crate::checks::lifecycle::vocabulary::{self, has_word, words};
use crate::semantic::{Project, Site, Slot, Unit, writes_of};
use crate::syntax::CommandKind;

/// A word that a `case` or an `if` of a script takes as an argument.
pub struct Arm<'p> {
    choice: Site<'p>,
    index: u32,
    pub word: String,
}

pub fn arms<'p>(project: &'p Project, unit: &'p Unit) -> Vec<Arm<'p>> {
    let mut found = Vec::new();
    for choice in project.sites(unit) {
        if matches!(choice.kind(), CommandKind::If { .. }) && choice.function().is_none() {
            let tests = choice.children_in(Slot::Condition(0)).flat_map(Site::subtree);
            let asks = |it: &Comparison| it.variable == Some("1") && it.symbol == "==";
            let words = tests.flat_map(Comparison::all_in).filter(asks).filter_map(|it| it.value);
            found.extend(words.filter(|it| is_name(it.trim_start_matches('-'))).map(|word| Arm {
                choice,
                index: 0,
                word,
            }));
        }
        let CommandKind::Case { arms, .. } = choice.kind() else { continue };
        let function = choice.function().and_then(Site::function_name);
        // An inner `case` takes a later argument, as in `tunnel start`.
        let is_inner =
            choice.lineage().filter(|it| matches!(it.kind(), CommandKind::Case { .. })).count() > 1;
        if is_inner || function.is_some_and(|it| !has_word(it, vocabulary::MAIN_FUNCTIONS)) {
            continue;
        }
        for (index, arm) in (0..).zip(arms.iter()) {
            let words = arm.patterns.iter().filter_map(|it| it.plain());
            let words = words.filter(|it| is_name(it.trim_start_matches('-')));
            found.extend(words.map(|word| Arm { choice, index, word: word.to_owned() }));
        }
    }
    found
}

impl<'p> Arm<'p> {
    /// Its commands, the function that `"cmd_$1"` picks, and the `if`s that ask for what it sets.
    pub fn roots(&self) -> Vec<Site<'p>> {
        let body = self.choice.children_in(Slot::Body(self.index)).collect_vec();
        let own = || body.iter().flat_map(|it| it.subtree());
        let picks = own().any(|it| it.name().is_empty() && !it.words().is_empty());
        let set = own().flat_map(writes_of).map(|it| it.name.to_string()).collect_vec();
        let (verb, mut roots) = (self.word.trim_start_matches('-'), body.clone());
        let asks = |test: Site| {
            let mut read = test.subtree().flat_map(Site::variables_read);
            read.any(|name| set.iter().any(|it| it == name))
                && words(&test.text(test.span())).iter().any(|it| it == verb)
        };
        for site in self.choice.project.sites(self.choice.unit) {
            if picks && site.function_name().is_some_and(|it| it.ends_with(&format!("_{verb}"))) {
                roots.extend(site.children());
            }
            if matches!(site.kind(), CommandKind::If { .. })
                && site.children_in(Slot::Condition(0)).any(asks)
            {
                roots.extend(site.children_in(Slot::Body(0)));
            }
        }
        roots
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
