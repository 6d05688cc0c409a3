//! The arguments that a command hands its program on one target, as text.
//!
//! Most variables hold paths and names, which say nothing of how a utility is used. Only one that
//! the script gives something like an option or a pattern is evaluated.

use std::cell::Cell;

use crate::base::files::last_segment;
use crate::semantic::{Site, Value, Written};
use crate::syntax::{Element, Parameter, Part, PartKind, Word};
use crate::targets::utilities::{UNKNOWN, UNKNOWN_WORDS, utility};
use crate::targets::{Feature, Target, words_of};

/// Past so many ways to read a word or a command, it is unknown.
const MOST_READINGS: usize = 8;
const MOST_WRITES: usize = 8;
const MOST_DEPTH: usize = 3;

#[derive(Clone)]
pub struct Argument<'p> {
    /// With [`UNKNOWN`] for what the script does not spell.
    pub text: String,
    /// The command and the word that it comes from: in a wrapper function, maybe the caller's.
    pub site: Site<'p>,
    pub word: &'p Word<'p>,
}

type Reading<'p> = Vec<Argument<'p>>;

pub struct Expander<'p> {
    target: Target,
    /// The call that gives `$1` and `"$@"` their values.
    caller: Option<Site<'p>>,
    has_asked_target: Cell<bool>,
}

impl<'p> Expander<'p> {
    pub fn new(target: Target, caller: Option<Site<'p>>) -> Expander<'p> {
        Expander { target, caller, has_asked_target: Cell::new(false) }
    }

    /// Whether another target may have had other readings.
    pub fn has_asked_target(&self) -> bool {
        self.has_asked_target.get()
    }

    /// Each list of arguments that the command's words may come to. Never empty.
    pub fn readings(&self, site: Site<'p>) -> Vec<Reading<'p>> {
        self.words(site, site.words().iter(), 0)
    }

    fn words(
        &self,
        site: Site<'p>,
        words: impl Iterator<Item = &'p Word<'p>>,
        depth: usize,
    ) -> Vec<Reading<'p>> {
        let mut readings = vec![Vec::new()];
        for word in words {
            let mut tails = self.word(site, word, depth);
            if readings.len() * tails.len() > MOST_READINGS {
                tails = vec![vec![Argument { text: UNKNOWN_WORDS.into(), site, word }]];
            }
            readings = followed(readings, tails);
        }
        readings
    }

    fn word(&self, site: Site<'p>, word: &'p Word<'p>, depth: usize) -> Vec<Reading<'p>> {
        let argument = |text: String| Argument { text, site, word };
        let unknown_words = || vec![vec![argument(UNKNOWN_WORDS.into())]];
        if let Some(text) = word.constant().filter(|_| site.unit.is_file()) {
            return vec![vec![argument(text.replace(char::REPLACEMENT_CHARACTER, "\u{e000}"))]];
        }
        let sole = word.sole_parameter();
        if let Some(list) = sole.filter(|it| it.is_whole_list()) {
            return self.list(site, word, list, depth).unwrap_or_else(unknown_words);
        }
        let mut texts = vec![String::new()];
        for (part, _) in word.flat_parts() {
            let tails = self.part(site, part, depth);
            texts = match &tails[..] {
                [tail] => texts.into_iter().map(|head| head + tail).collect(),
                _ if texts.len() * tails.len() > MOST_READINGS => return unknown_words(),
                _ => texts.iter().flat_map(|a| tails.iter().map(move |b| a.clone() + b)).collect(),
            };
        }
        let is_split = matches!(
            &*word.parts,
            [Part { kind: PartKind::Parameter(_) | PartKind::Substitution(_), .. }]
        );
        let fields = |text: String| match text.chars().all(|c| c == UNKNOWN) && !text.is_empty() {
            true if is_split || sole.is_some_and(names_options) => unknown_words().concat(),
            false if is_split && site.main_shell().has(Feature::WordSplitting) => {
                text.split_whitespace().map(|it| argument(it.into())).collect()
            }
            false if is_split && text.is_empty() => Vec::new(),
            true | false => vec![argument(text)],
        };
        texts.into_iter().map(fields).collect()
    }

    fn part(&self, site: Site<'p>, part: &Part, depth: usize) -> Vec<String> {
        let spelt = |values: Vec<Value>| {
            let text = |it: &Value| it.with_unknowns_as("\u{e000}").replace('\u{fffd}', "\u{e000}");
            values.iter().map(text).collect()
        };
        let unknown = || vec![UNKNOWN.to_string()];
        if part.text().is_some() {
            return spelt(site.values_of_part(part));
        }
        let Some(parameter) = part.parameter() else { return unknown() };
        if let Ok(position) = parameter.name.parse::<usize>() {
            let passed = self.passed(site, depth).filter(|_| parameter.is_plain() && position > 0);
            let text = |reading: Reading| {
                let is_counted = reading.iter().take(position).all(|it| it.text != UNKNOWN_WORDS);
                let own = reading.get(position - 1).map(|it| it.text.clone());
                if is_counted { own.unwrap_or_default() } else { UNKNOWN.into() }
            };
            return passed.map_or_else(unknown, |it| it.into_iter().map(text).collect());
        }
        let writes: Vec<_> = site.all_writes(parameter.name).take(MOST_WRITES).collect();
        if !writes.iter().any(|it| matches!(it.write.what, Written::Scalar(it) if is_telling(it))) {
            return unknown();
        }
        // Guards cost the most, and can only pick among several values.
        let values = site.values_of_part(part);
        if !values.iter().any(|it| it.has_text(|_| true)) || values.len() == 1 {
            return spelt(values);
        }
        self.has_asked_target.set(true);
        spelt(site.arriving_on(self.target).values_of_part(part))
    }

    /// The caller's arguments, unless the function has shifted them.
    fn passed(&self, site: Site<'p>, depth: usize) -> Option<Vec<Reading<'p>>> {
        let caller = self.caller.filter(|it| depth == 0 && it.callee() == site.function())?;
        let is_unchanged = site.reaching("@").assignments.is_empty();
        is_unchanged.then(|| self.words(caller, caller.arguments().iter(), depth + 1))
    }

    /// `"$@"` or `"${name[@]}"`
    fn list(
        &self,
        site: Site<'p>,
        word: &'p Word<'p>,
        list: &Parameter,
        depth: usize,
    ) -> Option<Vec<Reading<'p>>> {
        if list.operator.is_some() || !list.is_unadorned() || depth >= MOST_DEPTH {
            return None;
        }
        if list.name == "@" {
            return self.passed(site, depth);
        }
        if !may_hold(site, list.name, is_telling) {
            return None;
        }
        self.has_asked_target.set(true);
        let reaching = site.writes_on(list.name, self.target);
        let mut readings: Vec<Reading> = Vec::new();
        let mut is_open = !reaching.is_closed;
        for it in reaching.assignments.iter().rev() {
            let elements: &[Element] = match it.write.what {
                Written::Array(elements) => elements,
                Written::Declared => &[],
                _ => return None,
            };
            let own = self.words(it.site, elements.iter().map(|it| &it.value), depth + 1);
            is_open &= it.write.appends || it.site.conditions().next().is_some();
            if !it.write.appends {
                readings.extend(own);
            } else if it.site.surely_runs_before(site) {
                readings = followed(readings, own);
            } else {
                readings.extend(followed(readings.clone(), own));
            }
            if readings.len() > MOST_READINGS {
                return None;
            }
        }
        readings.iter_mut().flatten().for_each(|it| (it.site, it.word) = (site, word));
        Some(readings).filter(|it| !it.is_empty() && !is_open)
    }
}

/// Each head followed by each tail.
fn followed<'p>(mut heads: Vec<Reading<'p>>, mut tails: Vec<Reading<'p>>) -> Vec<Reading<'p>> {
    if let ([head], [tail]) = (&mut heads[..], &mut tails[..]) {
        head.append(tail);
        return heads;
    }
    heads.iter().flat_map(|a| tails.iter().map(move |b| [&a[..], b].concat())).collect()
}

/// Whether some write gives the variable, or one of its elements, such a word.
pub fn may_hold(site: Site, name: &str, test: impl Fn(&Word) -> bool) -> bool {
    site.all_writes(name).take(MOST_WRITES).any(|it| match it.write.what {
        Written::Scalar(word) => test(word),
        Written::Array(elements) => elements.iter().any(|it| test(&it.value)),
        _ => false,
    })
}

/// `sed`, or `/usr/bin/sed -i`
pub fn names_utility(word: &Word) -> bool {
    let (text, _) = word.leading_text();
    let name = last_segment(text.split(' ').next().unwrap_or_default());
    utility(name).is_some() || matches!(name, "awk" | "find" | "timeout")
}

/// Whether it looks like an option, a utility, a pattern, a format or a template, or ends in
/// the slash that matters to cp.
fn is_telling(word: &Word) -> bool {
    let mut texts = word.flat_parts().filter_map(|(part, _)| part.text());
    texts.any(|it| it.contains(['\\', '%', '\n', '|', '{']) || it.contains("XXX"))
        || word.leading_text().0.trim_start().starts_with('-')
        || names_utility(word)
        || word.flat_parts().last().and_then(|it| it.0.text()).is_some_and(|it| it.ends_with('/'))
}

fn names_options(parameter: &Parameter) -> bool {
    words_of(parameter.name).any(|word| {
        let word = word.trim_end_matches('s');
        matches!(word, "arg" | "flag" | "inplace" | "opt" | "option" | "param" | "switch")
    })
}
