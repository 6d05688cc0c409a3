//! The single-letter options of a command, read as `getopt` would.

use super::Word;

#[derive(Clone, Copy, Debug)]
pub struct Flag<'a> {
    pub letter: char,
    /// `+x` rather than `-x`.
    pub is_plus: bool,
    /// The word that spells the flag.
    pub word: &'a Word<'a>,
    /// For a flag that takes a value: the next word, or `word` itself when they are joined.
    pub value: Option<&'a Word<'a>>,
}

#[derive(Debug)]
pub struct Flags<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: &'a [Word<'a>],
}

impl<'a> Flags<'a> {
    /// `with_value` lists the letters that take a value. Long options are passed over.
    pub fn read(arguments: &'a [Word<'a>], with_value: &str) -> Flags<'a> {
        Flags::read_after(&['-', '+'], arguments, with_value)
    }

    /// For a command to which `+x` is an operand.
    pub fn read_dashed(arguments: &'a [Word<'a>], with_value: &str) -> Flags<'a> {
        Flags::read_after(&['-'], arguments, with_value)
    }

    fn read_after(signs: &[char], arguments: &'a [Word<'a>], with_value: &str) -> Flags<'a> {
        let mut flags = Vec::new();
        let mut operands = arguments;
        while let [word, rest @ ..] = operands {
            if word.plain().is_some_and(|text| !text.starts_with(signs)) {
                break;
            }
            let (text, is_whole) = word.leading_text();
            let Some(letters) = text.strip_prefix(signs).filter(|it| !it.is_empty()) else {
                break;
            };
            operands = rest;
            if text == "--" && is_whole {
                break;
            }
            if letters.starts_with('-') {
                continue;
            }
            for (offset, letter) in letters.char_indices() {
                let mut value = None;
                if with_value.contains(letter) {
                    let is_joined = offset + 1 < letters.len() || !is_whole;
                    value = if is_joined { Some(word) } else { operands.split_off_first() };
                }
                flags.push(Flag { letter, is_plus: text.starts_with('+'), word, value });
                if value.is_some() {
                    break;
                }
            }
        }
        Flags { flags, operands }
    }

    pub fn get(&self, letter: char) -> Option<&Flag<'a>> {
        self.flags.iter().find(|flag| flag.letter == letter && !flag.is_plus)
    }

    pub fn has(&self, letter: char) -> bool {
        self.get(letter).is_some()
    }

    pub fn has_any(&self, letters: &str) -> bool {
        letters.chars().any(|letter| self.has(letter))
    }

    pub fn value(&self, letter: char) -> Option<&'a Word<'a>> {
        self.get(letter)?.value
    }
}
