//! A command line, read as one target's utility reads it.

use super::{Takes, Utility};
use crate::targets::Target;

/// In an argument, this stands for text that is not known.
pub const UNKNOWN: char = '\u{e000}';
/// An argument that stands for any number of words, which may be options.
pub const UNKNOWN_WORDS: &str = "\u{e000}\u{e000}\u{e000}*";

pub fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

/// An option. Positions count the utility's name as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Given<'a> {
    /// The letter, or the long name in full.
    pub name: &'a str,
    pub at: usize,
    /// With its position.
    pub value: Option<(usize, &'a str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal<'a> {
    Letter(usize, &'a str),
    Long(usize, &'a str),
    /// The line ends where this option's value should be.
    NoValue(usize, &'a str),
}

impl<'a> Refusal<'a> {
    /// The option's position and name.
    pub fn place(self) -> (usize, &'a str) {
        let (Refusal::Letter(at, name) | Refusal::Long(at, name) | Refusal::NoValue(at, name)) =
            self;
        (at, name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLine<'a> {
    pub options: Vec<Given<'a>>,
    pub operands: Vec<usize>,
    /// Reading stops at the first.
    pub refusal: Option<Refusal<'a>>,
    /// Whether unknown words may hold more options and operands.
    pub is_open: bool,
}

impl<'a> CommandLine<'a> {
    /// The last of these options.
    pub fn get(&self, names: &[&str]) -> Option<Given<'a>> {
        self.options.iter().rfind(|it| names.contains(&it.name)).copied()
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.get(names).is_some()
    }

    pub fn value(&self, names: &[&str]) -> Option<(usize, &'a str)> {
        self.get(names)?.value
    }

    pub fn values(&self, names: &[&str]) -> Vec<(usize, &'a str)> {
        self.options
            .iter()
            .filter(|it| names.contains(&it.name))
            .filter_map(|it| it.value)
            .collect()
    }
}

impl Utility {
    /// `words` start with the utility's name.
    pub fn read<'a>(&self, target: Target, words: &[&'a str]) -> CommandLine<'a> {
        let mut line = CommandLine::default();
        let mut rest = words.iter().copied().enumerate().skip(1);
        let mut takes_options = true;
        while let Some((at, word)) = rest.next() {
            let option = word.strip_prefix('-').filter(|it| takes_options && !it.is_empty());
            match option {
                _ if word == UNKNOWN_WORDS => line.is_open = true,
                Some("-") => takes_options = false,
                // `head -5` is a count, and `seq -5 5` an operand.
                Some(count) if self.takes_count(count) && self.name != "seq" => {
                    line.options.push(Given { name: "#", at, value: Some((at, count)) });
                }
                Some(option) if !self.takes_count(option) => {
                    line.refusal = self.read_option(target, at, option, &mut rest, &mut line).err();
                    if line.refusal.is_some() {
                        break;
                    }
                }
                Some(_) | None => {
                    line.operands.push(at);
                    takes_options &= self.permutes(target);
                }
            }
        }
        line
    }

    fn takes_count(&self, option: &str) -> bool {
        matches!(self.name, "fold" | "grep" | "head" | "seq" | "split" | "tail" | "uniq")
            && option.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == UNKNOWN)
    }

    /// `option` is without its first dash.
    fn read_option<'a>(
        &self,
        target: Target,
        at: usize,
        option: &'a str,
        rest: &mut impl Iterator<Item = (usize, &'a str)>,
        line: &mut CommandLine<'a>,
    ) -> Result<(), Refusal<'a>> {
        let mut add = |name, takes, attached: Option<&'a str>| {
            let value = match (takes, attached) {
                (Takes::Value, None) => Some(rest.next().ok_or(Refusal::NoValue(at, name))?),
                (_, attached) => attached.map(|it| (at, it)),
            };
            line.is_open |= value.is_some_and(|it| it.1 == UNKNOWN_WORDS);
            line.options.push(Given { name, at, value });
            Ok(())
        };
        if let Some(long) = option.strip_prefix('-') {
            let (name, value) = long.split_once('=').map_or((long, None), |it| (it.0, Some(it.1)));
            if is_known(name) {
                let (name, takes) = self.long(target, name).ok_or(Refusal::Long(at, name))?;
                return add(name, takes, value);
            }
        }
        for (offset, letter) in option.char_indices() {
            if letter == UNKNOWN || option.starts_with('-') {
                line.is_open = true;
                break;
            }
            let (name, after) = option[offset..].split_at(letter.len_utf8());
            match self.letter(target, letter).ok_or(Refusal::Letter(at, name))? {
                Takes::Nothing => add(name, Takes::Nothing, None)?,
                takes => return add(name, takes, Some(after).filter(|it| !it.is_empty())),
            }
        }
        Ok(())
    }
}
