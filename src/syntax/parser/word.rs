//! Words: quotes, patterns and substitutions.

use super::list::Until;
use super::{Parsed, Parser, ends_word};
use crate::syntax::{Few, List, Obstacle, Part, PartKind, Word, is_name_byte};
use crate::targets::Dialect;

/// Where a word stands, which decides what ends it and what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Argument,
    /// The right side of an assignment.
    Value,
    /// Like an argument, but a `}` never closes a group here.
    Pattern,
    FunctionName,
    /// Inside the parentheses of a pattern.
    Group,
    Regex,
    DoubleQuoted,
    HereDocument,
    /// Up to an unmatched `)`.
    Arithmetic,
    /// Up to an unmatched `]`.
    Subscript,
    /// Inside `${…}`, up to the `}` or to `separator`.
    Operand {
        quoted: bool,
        separator: u8,
    },
}

/// What to do with a byte that is special somewhere.
enum Step {
    Keep,
    Stop,
    Part,
}

/// The bytes that are plain text in every mode.
static IS_ORDINARY: [bool; 256] = all_but(b"\0 \t\n;&|()<>\\'\"$`{}[]/:");
static IS_ORDINARY_IN_ARGUMENT: [bool; 256] = all_but(b"\0 \t\n;&|()<>\\'\"$`{}");
static IS_ORDINARY_IN_QUOTES: [bool; 256] = all_but(b"\0\\\"$`");

const fn all_but(special: &[u8]) -> [bool; 256] {
    let mut table = [true; 256];
    let mut index = 0;
    while index < special.len() {
        table[special[index] as usize] = false;
        index += 1;
    }
    table
}

impl Mode {
    fn ordinary_bytes(self) -> &'static [bool; 256] {
        match self {
            Mode::Argument | Mode::Value | Mode::Pattern => &IS_ORDINARY_IN_ARGUMENT,
            Mode::DoubleQuoted | Mode::HereDocument => &IS_ORDINARY_IN_QUOTES,
            _ => &IS_ORDINARY,
        }
    }

    fn is_quoted(self) -> bool {
        matches!(self, Mode::DoubleQuoted | Mode::HereDocument | Mode::Operand { quoted: true, .. })
    }
}

impl<'t> Parser<'t> {
    #[inline]
    pub(super) fn sees_word(&self) -> bool {
        match self.peek() {
            b'<' | b'>' => self.sees_angled_word(),
            b'(' => true,
            b'}' => !self.closes_group(),
            byte => !ends_word(byte),
        }
    }

    /// `<(`, `>(` and `<1-9>` begin words, not redirections.
    pub(super) fn sees_angled_word(&self) -> bool {
        self.sees("<(") || self.sees(">(") || self.number_glob_length().is_some()
    }

    fn number_glob_length(&self) -> Option<usize> {
        let digits = |from| self.count_ahead(from, |byte| byte.is_ascii_digit());
        let dash = 1 + digits(1);
        let close = dash + 1 + digits(dash + 1);
        let is_glob =
            self.peek() == b'<' && self.peek_at(dash) == b'-' && self.peek_at(close) == b'>';
        is_glob.then_some(close + 1)
    }

    /// zsh takes a `}` at the end of any word for the end of a group.
    fn closes_group(&self) -> bool {
        self.is_zsh() && self.open_braces > 0 && ends_word(self.peek_at(1))
    }

    #[inline]
    pub(super) fn required_word(&mut self) -> Parsed<Word<'t>> {
        // Most words are bare names and options.
        let (start, length) =
            (self.at, self.count_ahead(0, |byte| IS_ORDINARY_IN_ARGUMENT[byte as usize]));
        if length > 0 && matches!(self.peek_at(length), b' ' | b'\n' | b';') {
            self.at += length;
            return Ok(Word::of_part(
                self.span_from(start),
                PartKind::Bare(self.string(start, self.at)),
            ));
        }
        let word = self.word(Mode::Argument)?;
        if word.parts.is_empty() { Err(Obstacle::Unexpected) } else { Ok(word) }
    }

    pub(super) fn name_word(&mut self) -> Parsed<Word<'t>> {
        let start = self.at;
        self.at += self.count_ahead(0, is_name_byte);
        if self.at == start {
            return Err(Obstacle::Unexpected);
        }
        let span = self.span_from(start);
        let kind = PartKind::Bare(self.string(start, self.at));
        Ok(Word::of_part(span, kind))
    }

    /// `[…]`, giving its inside.
    pub(super) fn subscript(&mut self) -> Parsed<Word<'t>> {
        self.at += 1;
        let inside = self.word(Mode::Subscript)?;
        self.expect("]")?;
        Ok(inside)
    }

    /// Reads to whatever ends a word in this mode. The word may be empty.
    pub(super) fn word(&mut self, mode: Mode) -> Parsed<Word<'t>> {
        let (start, first_part) = (self.at, self.parts.len());
        let mut text_start = start;
        let (mut open, is_ordinary) = (0, mode.ordinary_bytes());
        loop {
            self.at += self.count_ahead(0, |byte| is_ordinary[byte as usize]);
            match self.step(mode, &mut open) {
                Step::Keep => self.at += 1,
                Step::Stop => break,
                Step::Part => {
                    let prefix = self.group_prefix(mode, start, text_start);
                    let part_start = self.at - usize::from(prefix.is_some());
                    self.push_text(mode, text_start, part_start);
                    let kind = self.part(mode, prefix)?;
                    self.parts.push(Part { span: self.span_from(part_start), kind });
                    text_start = self.at;
                }
            }
        }
        self.push_text(mode, text_start, self.at);
        let parts = Few::new(&self.parts[first_part..], self.arena);
        self.parts.truncate(first_part);
        Ok(Word { span: self.span_from(start), parts })
    }

    #[inline]
    fn push_text(&mut self, mode: Mode, start: usize, end: usize) {
        if start < end {
            let text = self.string(start, end);
            let is_quoted = matches!(mode, Mode::DoubleQuoted | Mode::HereDocument);
            let kind = if is_quoted { PartKind::Text(text) } else { PartKind::Bare(text) };
            self.parts.push(Part { span: self.span(start, end), kind });
        }
    }

    /// The character before a `(` that belongs to it, as in `@(a|b)` and `=(command)`.
    fn group_prefix(&self, mode: Mode, word_start: usize, text_start: usize) -> Option<u8> {
        let before = *self.text[text_start..self.at].last().filter(|_| self.peek() == b'(')?;
        let opens_process = before == b'=' && self.at == word_start + 1 && mode != Mode::Group;
        (opens_process || b"?*+@!".contains(&before)).then_some(before)
    }

    /// `open` counts the brackets that the mode pairs up.
    fn step(&self, mode: Mode, open: &mut usize) -> Step {
        let (byte, is_outermost) = (self.peek(), *open == 0);
        let mut pair = |opener: u8, closer: u8| {
            if byte == closer && is_outermost {
                return Step::Stop;
            }
            *open = *open + usize::from(byte == opener) - usize::from(byte == closer);
            Step::Keep
        };
        match (byte, mode) {
            (0, _) => Step::Stop,
            (b'`', _) => Step::Part,
            (b'$', _) if self.sees_expansion(mode.is_quoted()) => Step::Part,
            (b'\\', Mode::DoubleQuoted | Mode::HereDocument) => match self.peek_at(1) {
                b'$' | b'`' | b'\\' | b'\n' => Step::Part,
                b'"' if mode == Mode::DoubleQuoted => Step::Part,
                _ => Step::Keep,
            },
            (b'\\', _) if self.peek_at(1) != 0 => Step::Part,
            (b'"', Mode::DoubleQuoted) => Step::Stop,
            (_, Mode::DoubleQuoted | Mode::HereDocument) => Step::Keep,
            // To zsh, `##` gives the code of any character.
            (b'"', Mode::Arithmetic) if self.is_zsh() && self.text[..self.at].ends_with(b"##") => {
                Step::Keep
            }
            (b'"', _) => Step::Part,
            (b'\'', Mode::Arithmetic) => Step::Keep,
            (b'\'', Mode::Operand { quoted: true, .. }) if self.dialect != Dialect::Bash => {
                Step::Keep
            }
            (b'\'', _) => Step::Part,
            (_, Mode::Arithmetic) => pair(b'(', b')'),
            (_, Mode::Subscript) => pair(b'[', b']'),
            (b'<', Mode::Operand { .. }) if self.number_glob_length().is_some() => Step::Part,
            (_, Mode::Operand { separator, .. }) if byte == separator => Step::Stop,
            // zsh pairs up the braces in an unquoted operand; bash stops at the first `}`.
            (b'{', Mode::Operand { quoted, .. }) if quoted || !self.is_zsh() => Step::Keep,
            (_, Mode::Operand { .. }) => pair(b'{', b'}'),
            (b'(' | b')', Mode::Regex) => pair(b'(', b')'),
            (b'|', Mode::Regex) if !is_outermost || self.peek_at(1) != b'|' => Step::Keep,
            (_, Mode::Regex) if is_outermost && ends_word(byte) => Step::Stop,
            (_, Mode::Regex) => Step::Keep,
            (b'(', Mode::FunctionName) => Step::Stop,
            (b'(', Mode::Argument) if self.sees_empty_parentheses() => Step::Stop,
            (b'(', _) => Step::Part,
            (b'<' | b'>', _) if self.sees_angled_word() => Step::Part,
            (b')', Mode::Group) => Step::Stop,
            (_, Mode::Group) => Step::Keep,
            (b'}', Mode::Argument | Mode::Value) if is_outermost && !self.closes_group() => {
                Step::Keep
            }
            (b'{' | b'}', Mode::Argument | Mode::Value) => pair(b'{', b'}'),
            _ if ends_word(byte) => Step::Stop,
            _ => Step::Keep,
        }
    }

    fn part(&mut self, mode: Mode, prefix: Option<u8>) -> Parsed<PartKind<'t>> {
        let start = self.at;
        match self.peek() {
            b'\\' => {
                self.at += 2;
                self.at += self.count_ahead(0, is_utf8_continuation).min(3);
                let is_continuation = self.text[start + 1] == b'\n';
                Ok(PartKind::Escaped(
                    self.string(start + 1 + usize::from(is_continuation), self.at),
                ))
            }
            b'\'' => {
                let length = memchr::memchr(b'\'', &self.rest()[1..]);
                self.at = length.map_or(self.text.len(), |length| start + 1 + length);
                self.expect("'")?;
                Ok(PartKind::SingleQuoted(self.string(start + 1, self.at - 1)))
            }
            b'"' => self.double_quoted(false),
            b'`' => self.nested(|parser| parser.backquoted(mode == Mode::DoubleQuoted)),
            b'$' => self.nested(|parser| parser.expansion(mode.is_quoted())),
            b'(' if prefix == Some(b'=') => {
                let body = self.substitution()?;
                Ok(PartKind::Process { body, through_file: true, is_output: false })
            }
            b'(' => {
                self.at += 1;
                let inner = self.nested(|parser| parser.kept(|it| it.word(Mode::Group)))?;
                self.expect(")")?;
                Ok(PartKind::Group { prefix, inner })
            }
            _ => match self.number_glob_length() {
                Some(length) => {
                    self.at += length;
                    Ok(PartKind::NumberGlob)
                }
                None => {
                    let is_output = self.peek() == b'>';
                    self.at += 1;
                    let body = self.substitution()?;
                    Ok(PartKind::Process { body, through_file: false, is_output })
                }
            },
        }
    }

    pub(super) fn double_quoted(&mut self, translated: bool) -> Parsed<PartKind<'t>> {
        self.at += 1;
        let parts = self.word(Mode::DoubleQuoted)?.parts.into_slice(self.arena);
        self.expect("\"")?;
        Ok(PartKind::DoubleQuoted { parts, translated })
    }

    /// `(commands)`
    pub(super) fn substitution(&mut self) -> Parsed<List<'t>> {
        self.at += 1;
        self.commands_up_to(Until::Parenthesis, ")")
    }

    /// `{ commands; }` or `{| commands; }`, after a `$`.
    pub(super) fn current_shell_substitution(&mut self) -> Parsed<PartKind<'t>> {
        self.at += 1;
        let gives_reply = self.eat("|");
        Ok(PartKind::CurrentShell { body: self.commands_up_to(Until::Brace, "}")?, gives_reply })
    }

    /// Here-documents and groups that are open outside do not reach in.
    fn commands_up_to(&mut self, until: Until, closer: &'static str) -> Parsed<List<'t>> {
        self.effects += 1;
        let outer_bodies = std::mem::take(&mut self.pending_bodies);
        let outer_braces = std::mem::take(&mut self.open_braces);
        let body = self.nested(|parser| parser.list(until));
        let inner_bodies = std::mem::replace(&mut self.pending_bodies, outer_bodies);
        self.pending_bodies.extend(inner_bodies);
        self.open_braces = outer_braces;
        let body = body?;
        self.expect(closer)?;
        Ok(body)
    }

    /// Backquotes lose one level of backslashes before their commands are parsed.
    fn backquoted(&mut self, in_double_quotes: bool) -> Parsed<PartKind<'t>> {
        self.at += 1;
        self.effects += 1;
        let (mut text, mut origins) = (Vec::new(), Vec::new());
        while !matches!(self.peek(), b'`' | 0) {
            origins.push(self.span_from(self.at).start);
            let next = self.peek_at(1);
            let is_escaped =
                matches!(next, b'$' | b'`' | b'\\') || next == b'"' && in_double_quotes;
            self.at += usize::from(self.peek() == b'\\' && is_escaped);
            text.push(self.peek());
            self.at += 1;
        }
        origins.push(self.span_from(self.at).start);
        self.expect("`")?;
        let mut inner = Parser {
            origins: Some(self.keep_all(&origins)),
            depth: self.depth,
            reread_budget: self.reread_budget,
            ..Parser::new(self.keep_all(&text), self.dialect, self.arena)
        };
        let body = inner.list(Until::End);
        self.reread_budget = inner.reread_budget;
        self.commands += inner.commands;
        self.unparsed.append(&mut inner.unparsed);
        Ok(PartKind::Substitution(body?))
    }
}

fn is_utf8_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}
