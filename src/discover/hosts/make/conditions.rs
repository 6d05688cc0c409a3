//! `ifeq` and its kin. A branch that cannot be decided is read, like the others.

use anyhow::{Context, Result};

use super::super::text::{self, Byte};
use super::expand::Expander;
use super::lines;
use crate::targets::{System, words_of};

/// Variables that only Windows sets.
const OF_WINDOWS: [&str; 4] = ["comspec", "msystem", "systemroot", "windir"];

struct Level {
    /// Of the branch that is being read. `None` is unknown.
    holds: Option<bool>,
    earlier_held: Option<bool>,
    /// The variable that the test wants unset, where only the environment could set it.
    unset: Option<String>,
}

#[derive(Default)]
pub struct Conditions(Vec<Level>);

impl Conditions {
    pub fn are_failing(&self) -> bool {
        self.0.iter().any(|it| it.holds == Some(false))
    }

    pub fn are_sure(&self) -> bool {
        self.0.iter().all(|it| it.holds == Some(true))
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// `ifndef A` around `A = …` gives a default as `?=` does, or guards against a second include.
    pub fn note_assignment(&mut self, name: &str) {
        if let Some(level) = self.0.last_mut().filter(|it| it.unset.as_deref() == Some(name)) {
            level.holds = Some(true);
        }
    }

    /// Whether the line is a conditional.
    pub fn read(&mut self, line: &[Byte], expander: &mut Expander) -> Result<bool> {
        let (word, rest) = text::split_word(line);
        match &*text::string(word) {
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                let holds = if self.are_failing() { Some(false) } else { holds(line, expander) };
                let unset = wanted_unset(line)
                    .filter(|it| holds.is_none() && !expander.variables.contains_key(it));
                self.0.push(Level { holds, earlier_held: Some(false), unset });
            }
            "else" => {
                let level = self.0.pop().context("`else` has no `if`")?;
                let earlier_held = either(level.earlier_held, level.holds);
                let is_out = earlier_held == Some(true) || self.are_failing();
                let own =
                    if rest.is_empty() || is_out { Some(!is_out) } else { holds(rest, expander) };
                let holds = either(earlier_held, own.map(|it| !it)).map(|it| !it);
                // Where this test holds, no later branch is taken, whatever the earlier ones did.
                self.0.push(Level { holds, earlier_held: either(earlier_held, own), unset: None });
            }
            "endif" => _ = self.0.pop().context("`endif` has no `if`")?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn either(one: Option<bool>, other: Option<bool>) -> Option<bool> {
    if one == Some(true) || other == Some(true) { Some(true) } else { one.and(other) }
}

fn holds(line: &[Byte], expander: &mut Expander) -> Option<bool> {
    let (word, rest) = text::split_word(text::trim(line));
    let keyword = text::string(word);
    let is_met = if keyword.ends_with("def") {
        let name = expander.known(rest)?;
        match expander.variables.get(&name).map(|it| text::known(&it.text)) {
            Some(Some(value)) => !value.is_empty(),
            Some(None) | None => is_system(&name, expander)?,
        }
    } else {
        let [left, right] = operands(rest)?;
        match [left, right].map(|it| expander.known(text::trim(it))) {
            [Some(left), Some(right)] => left == right,
            // What is compared with the name of a system is taken to be this one's name.
            [Some(name), None] | [None, Some(name)] => match is_system(&name, expander) {
                Some(is_this) => is_this,
                None => {
                    let is_no = matches!(&*name, "" | "0" | "false" | "no");
                    is_system(&text::string(rest), expander)? != is_no
                }
            },
            [None, None] => return None,
        }
    };
    Some(is_met != keyword.starts_with("ifn"))
}

/// The `A` of `ifndef A`, `ifeq ($(A),)` and `ifeq (,$(A))`.
fn wanted_unset(line: &[Byte]) -> Option<String> {
    let (word, rest) = text::split_word(text::trim(line));
    match &*text::string(word) {
        "ifndef" => Some(text::string(rest)),
        "ifeq" => {
            let ([[], reference] | [reference, []]) = operands(rest)?.map(text::trim) else {
                return None;
            };
            Some(text::string(reference).strip_prefix("$(")?.strip_suffix(')')?.to_owned())
        }
        _ => None,
    }
}

fn operands(text: &[Byte]) -> Option<[&[Byte]; 2]> {
    match text {
        [open, inner @ .., _] if open.value == b'(' => lines::arguments(inner, 2).try_into().ok(),
        _ => {
            let mut quoted = text.split(|it| b"\"'".contains(&it.value)).skip(1).step_by(2);
            Some([quoted.next()?, quoted.next()?])
        }
    }
}

/// Whether text that speaks of a system speaks of the one that the file is being read for.
fn is_system(text: &str, expander: &mut Expander) -> Option<bool> {
    let is_windows =
        words_of(text).any(|it| OF_WINDOWS.contains(&&*it) || it == "win" || it == "msvc");
    let system = System::named(text).or(is_windows.then_some(System::Other))?;
    expander.has_asked_system |= system != System::Other;
    match system {
        System::Macos => Some(expander.kernel == "Darwin"),
        System::Linux | System::Debian => Some(expander.kernel == "Linux"),
        System::Bsd | System::Other => Some(false),
        System::BashLinux | System::Busybox | System::Container => None,
    }
}
