//! A sed program, read as GNU sed reads it, with a note of each extension that it uses.

use super::regex::bracket_length;
use crate::targets::utilities::{Behaviour, UNKNOWN};

/// Each part comes with its offset.
#[derive(Default)]
pub struct Script<'a> {
    pub extensions: Vec<(usize, Behaviour, &'a str)>,
    /// Without the backslashes that only hide the delimiter.
    pub patterns: Vec<(usize, String)>,
    pub commands: usize,
}

enum Stop {
    Unknown,
    Invalid,
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    script: Script<'a>,
}

/// `None` for text that is no sed program.
pub fn read(text: &str) -> Option<Script<'_>> {
    let mut reader = Reader { text, at: 0, script: Script::default() };
    match reader.commands() {
        Ok(()) | Err(Stop::Unknown) => Some(reader.script),
        // Unknown text may hold the delimiter that seems to be missing.
        Err(Stop::Invalid) if text.contains(UNKNOWN) => Some(Script::default()),
        Err(Stop::Invalid) => None,
    }
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Result<char, Stop> {
        let next = self.peek().ok_or(Stop::Invalid)?;
        self.at += next.len_utf8();
        Ok(next)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.next().is_ok()
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn skip_blanks(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
    }

    fn number(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_digit() || c == UNKNOWN)
    }

    fn note(&mut self, behaviour: Behaviour, start: usize) {
        self.script.extensions.push((start, behaviour, &self.text[start..self.at]));
    }

    fn commands(&mut self) -> Result<(), Stop> {
        loop {
            self.take_while(|c| c.is_whitespace() || c == ';');
            if self.rest().is_empty() {
                return Ok(());
            }
            self.command()?;
            self.script.commands += 1;
        }
    }

    fn command(&mut self) -> Result<(), Stop> {
        let first = self.at;
        let is_range = self.addresses()?;
        self.take_while(|c| c == ' ' || c == '\t' || c == '!');
        let start = self.at;
        // What looked like an unknown address may have been the whole command.
        let is_unsure = self.text[first..start].trim_end().ends_with(UNKNOWN);
        let letter = self.next().map_err(|it| if is_unsure { Stop::Unknown } else { it })?;
        if is_unsure && !"acdipqs{".contains(letter) || letter == UNKNOWN {
            return Err(Stop::Unknown);
        }
        match letter {
            '{' => return Ok(()),
            '#' | 'r' | 'w' => _ = self.take_while(|c| c != '\n'),
            'R' | 'W' | 'e' | 'v' | 'F' | 'z' | 'Q' => {
                self.note(Behaviour::SedGnuCommands, start);
                self.take_while(|c| {
                    if "RWe".contains(letter) {
                        c != '\n'
                    } else {
                        c.is_ascii_digit() || c == ' ' || c == '.'
                    }
                });
            }
            'a' | 'i' | 'c' => {
                if is_range && letter != 'c' {
                    self.note(Behaviour::SedTextAtRange, start);
                }
                return self.added_text(start);
            }
            ':' | 'b' | 't' | 'T' => {
                if letter == 'T' {
                    self.note(Behaviour::SedBranchIfUnchanged, start);
                }
                self.skip_blanks();
                self.take_while(|c| !c.is_whitespace() && c != ';' && (c != '}' || letter == ':'));
                self.skip_blanks();
                if self.peek().is_some_and(|c| c != '\n') {
                    self.next()?;
                    self.note(Behaviour::SedSemicolonAfterLabel, start);
                }
                return Ok(());
            }
            's' => self.substitution()?,
            'y' => {
                let delimiter = self.delimiter()?;
                self.delimited(delimiter, false)?;
                self.delimited(delimiter, false)?;
            }
            'q' | 'l' => {
                self.skip_blanks();
                if !self.take_while(|c| c.is_ascii_digit()).is_empty() {
                    self.note(Behaviour::SedExitCode, start);
                }
            }
            '}' | '=' | 'd' | 'D' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x' => {}
            _ => return Err(Stop::Invalid),
        }
        self.skip_blanks();
        match self.peek() {
            None | Some(';' | '\n') => Ok(()),
            Some('#') => {
                self.script.extensions.push((self.at, Behaviour::SedCommentAfterCommand, "#"));
                Ok(())
            }
            Some('}') => {
                self.script.extensions.push((self.at, Behaviour::SedBraceAfterCommand, "}"));
                Ok(())
            }
            Some(UNKNOWN) => Err(Stop::Unknown),
            Some(_) => Err(Stop::Invalid),
        }
    }

    /// Whether there are two.
    fn addresses(&mut self) -> Result<bool, Stop> {
        let start = self.at;
        self.address()?;
        let is_zero = &self.text[start..self.at] == "0";
        self.skip_blanks();
        if !self.eat(',') {
            return Ok(false);
        }
        if is_zero {
            self.note(Behaviour::SedLineZero, start);
        }
        self.skip_blanks();
        self.eat('+');
        self.address().map(|()| true)
    }

    fn address(&mut self) -> Result<(), Stop> {
        let start = self.at;
        if self.eat('$') {
            return Ok(());
        }
        if self.peek() != Some('/') && !self.eat('\\') {
            self.number();
            if self.eat('~') {
                self.number();
                self.note(Behaviour::SedStepAddress, start);
            }
            return Ok(());
        }
        let delimiter = self.delimiter()?;
        self.pattern(delimiter)?;
        loop {
            let start = self.at;
            match self.peek() {
                Some('I') if self.eat('I') => self.note(Behaviour::SedAddressIgnoresCase, start),
                Some('M') if self.eat('M') => self.note(Behaviour::SedGnuFlags, start),
                _ => return Ok(()),
            }
        }
    }

    fn delimiter(&mut self) -> Result<char, Stop> {
        match self.next()? {
            UNKNOWN => Err(Stop::Unknown),
            '\n' | '\\' => Err(Stop::Invalid),
            delimiter => Ok(delimiter),
        }
    }

    fn delimited(&mut self, delimiter: char, has_brackets: bool) -> Result<String, Stop> {
        let mut text = String::new();
        loop {
            let rest = self.rest();
            match self.next()? {
                end if end == delimiter => return Ok(text),
                '[' if has_brackets => {
                    let length = bracket_length(rest).ok_or(Stop::Invalid)?;
                    text += &rest[..length];
                    self.at += length - 1;
                }
                '\\' => match self.next()? {
                    // Bare, it could read as an operator.
                    own if own == delimiter => text.extend(['[', own, ']']),
                    other => text.extend(['\\', other]),
                },
                other => text.push(other),
            }
        }
    }

    fn pattern(&mut self, delimiter: char) -> Result<(), Stop> {
        let start = self.at;
        let pattern = self.delimited(delimiter, true)?;
        self.script.patterns.push((start, pattern));
        Ok(())
    }

    fn substitution(&mut self) -> Result<(), Stop> {
        let delimiter = self.delimiter()?;
        self.pattern(delimiter)?;
        loop {
            let start = self.at;
            match self.next()? {
                end if end == delimiter => break,
                '\\' => match self.next()? {
                    own if own == delimiter => {}
                    'U' | 'L' | 'u' | 'l' => self.note(Behaviour::SedCaseConversion, start),
                    '0' if !self.rest().starts_with(|c: char| c.is_ascii_digit()) => {
                        self.note(Behaviour::SedGroupZero, start);
                    }
                    'x' if self.rest().starts_with(|c: char| c.is_ascii_hexdigit()) => {
                        self.note(Behaviour::SedHexEscape, start);
                    }
                    'o' | 'd' if self.rest().starts_with(|c: char| c.is_ascii_digit()) => {
                        self.note(Behaviour::SedNumberEscape, start);
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        let start = self.at;
        let flags = self.take_while(|c| c.is_ascii_digit() || "gpiIeMm".contains(c));
        if flags.contains(['e', 'M', 'm']) {
            self.note(Behaviour::SedGnuFlags, start);
        } else if flags.contains('g') && flags.contains(|c: char| c.is_ascii_digit()) {
            self.note(Behaviour::SedNumberWithGlobal, start);
        }
        if self.eat('w') {
            self.take_while(|c| c != '\n');
        }
        Ok(())
    }

    /// What follows `a`, `i` or `c`.
    fn added_text(&mut self, start: usize) -> Result<(), Stop> {
        self.skip_blanks();
        let has_backslash = self.eat('\\');
        self.skip_blanks();
        match self.peek() {
            None if has_backslash => return Ok(()),
            None => return Err(Stop::Invalid),
            // It may start with the newline.
            Some(UNKNOWN) if has_backslash => return Err(Stop::Unknown),
            Some('\n') if has_backslash => {
                self.note(Behaviour::SedTextInNextExpression, start);
                self.next()?;
            }
            Some(_) => self.note(Behaviour::SedTextOnSameLine, start),
        }
        while let Ok(next) = self.next() {
            match next {
                '\n' => break,
                '\\' => _ = self.next(),
                _ => {}
            }
        }
        Ok(())
    }
}
