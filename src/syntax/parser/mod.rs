//! A recursive-descent parser that reads bytes directly. This file holds its cursor.

mod compound;
mod condition;
mod list;
mod modifiers;
mod parameter;
mod redirect;
mod simple;
mod word;

use bumpalo::Bump;
use smallvec::SmallVec;

use self::list::Until;
use self::redirect::PendingBody;
use super::{Form, FormKind, MAX_NESTING, Obstacle, Part, Tree, Unparsed};
use crate::base::source::Span;
use crate::targets::Dialect;

/// How many times over the parser may read its input again, on trying a second reading or on
/// resuming after an error. It keeps the time linear on any input.
const REREAD_FACTOR: usize = 20;
const REREAD_ALLOWANCE: usize = 1 << 16;

type Parsed<T> = Result<T, Obstacle>;

/// Items on their way into the arena. Most lists are short enough to need no allocation.
type Gathered<T> = SmallVec<[T; 6]>;

struct Parser<'t> {
    arena: &'t Bump,
    text: &'t [u8],
    /// The text, if all of it is UTF-8, and otherwise nothing.
    utf8: &'t str,
    at: usize,
    /// For text that was unescaped out of backquotes: where each byte stands in the file.
    origins: Option<&'t [u32]>,
    dialect: Dialect,
    /// Whether to accept a command without its last part, or a line break inside a test. zsh
    /// does, but in a file that is not written for it they are mistakes.
    allows_omissions: bool,
    depth: usize,
    /// How many `{` are open since the nearest substitution.
    open_braces: usize,
    reread_budget: usize,
    pending_bodies: Vec<PendingBody<'t>>,
    /// The parts of all words under construction, innermost last, so that each word is
    /// allocated once and at its size.
    parts: Vec<Part<'t>>,
    /// The forms of all commands under construction, likewise.
    forms: Vec<Form>,
    comments: Vec<Span>,
    unparsed: Vec<Unparsed>,
    commands: usize,
    /// How many parts so far may run a command or set a variable.
    effects: usize,
}

/// A point to return to.
#[derive(Clone, Copy)]
struct Checkpoint {
    at: usize,
    open_braces: usize,
    pending_bodies: usize,
    parts: usize,
    forms: usize,
    comments: usize,
    unparsed: usize,
}

pub fn parse<'t>(
    text: &'t [u8],
    dialect: Dialect,
    written_for: Option<Dialect>,
    arena: &'t Bump,
) -> Tree<'t> {
    let allows_omissions = dialect == Dialect::Zsh && written_for == Some(dialect);
    let mut parser = Parser { allows_omissions, ..Parser::new(text, dialect, arena) };
    let body = parser.list(Until::End).unwrap_or_else(|obstacle| {
        parser.unparsed = vec![Unparsed { span: Span::new(0, text.len()), obstacle }];
        &[]
    });
    let end = parser.text.len() as u32;
    Tree {
        body,
        comments: parser.comments,
        unparsed: parser.unparsed,
        end,
        commands: parser.commands,
    }
}

impl<'t> Parser<'t> {
    fn new(text: &'t [u8], dialect: Dialect, arena: &'t Bump) -> Parser<'t> {
        Parser {
            arena,
            text,
            utf8: str::from_utf8(text).unwrap_or_default(),
            at: 0,
            origins: None,
            dialect,
            allows_omissions: false,
            depth: 0,
            open_braces: 0,
            reread_budget: text.len() * REREAD_FACTOR + REREAD_ALLOWANCE,
            pending_bodies: Vec::new(),
            parts: Vec::new(),
            forms: Vec::new(),
            comments: Vec::new(),
            unparsed: Vec::new(),
            commands: 0,
            effects: 0,
        }
    }

    fn is_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh
    }

    /// The byte at the cursor, or 0 at the end. The text itself holds no NUL.
    fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    fn sees(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol.as_bytes())
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let seen = self.sees(symbol);
        if seen {
            self.at += symbol.len();
        }
        seen
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(Obstacle::Expected(symbol)) }
    }

    fn count_ahead(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        let ahead = self.text.get(self.at + from..).unwrap_or_default();
        ahead.iter().position(|&byte| !test(byte)).unwrap_or(ahead.len())
    }

    /// The length of a token at the cursor. Shells drop a line continuation even inside one.
    #[inline]
    fn token_length(&self, token: &str) -> Option<usize> {
        let mut length = 0;
        for byte in token.bytes() {
            while length > 0 && self.peek_at(length) == b'\\' && self.peek_at(length + 1) == b'\n' {
                length += 2;
            }
            if self.peek_at(length) != byte {
                return None;
            }
            length += 1;
        }
        Some(length)
    }

    fn eat_token(&mut self, token: &str) -> bool {
        self.token_length(token).map(|length| self.at += length).is_some()
    }

    #[inline]
    fn sees_keyword(&self, keyword: &str) -> bool {
        self.token_length(keyword).is_some_and(|length| {
            ends_word(self.peek_at(length)) || self.rest()[length..].starts_with(b"\\\n")
        })
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.sees_keyword(keyword) && self.eat_token(keyword)
    }

    /// Whether what encloses the command ends here, in a place where zsh lets it.
    fn sees_omission(&self) -> bool {
        self.allows_omissions
            && ["fi", "done", "esac", "else", "elif", "}"].iter().any(|it| self.sees_keyword(it))
    }

    fn expect_keyword(&mut self, keyword: &'static str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(Obstacle::Expected(keyword)) }
    }

    /// Skips blanks, line continuations and a comment, but not the end of the line.
    #[inline]
    fn skip_blanks(&mut self) {
        self.at += self.count_ahead(0, is_blank);
        if matches!(self.peek(), b'\\' | b'#') {
            self.skip_continuations_and_comment();
        }
    }

    fn skip_continuations_and_comment(&mut self) {
        while self.eat("\\\n") {
            self.at += self.count_ahead(0, is_blank);
        }
        if self.peek() == b'#' {
            let start = self.at;
            self.at = self.line_end(start);
            self.comments.push(self.span_from(start));
        }
    }

    /// Skips blank lines too, and reads the here-documents that wait for a line's end.
    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.peek() == b'\n' {
            self.at += 1;
            self.read_pending_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text[from..]).map_or(self.text.len(), |feed| from + feed)
    }

    fn span(&self, start: usize, end: usize) -> Span {
        match self.origins {
            Some(origins) => Span { start: origins[start], end: origins[end] },
            None => Span::new(start, end),
        }
    }

    fn span_from(&self, start: usize) -> Span {
        self.span(start, self.at)
    }

    #[inline]
    fn string(&self, start: usize, end: usize) -> &'t str {
        self.utf8.get(start..end).unwrap_or_else(|| self.decoded(start, end))
    }

    #[cold]
    fn decoded(&self, start: usize, end: usize) -> &'t str {
        self.arena.alloc_str(&String::from_utf8_lossy(&self.text[start..end]))
    }

    fn keep<T: Copy>(&self, item: T) -> &'t T {
        self.arena.alloc(item)
    }

    fn keep_all<T: Copy>(&self, items: &[T]) -> &'t [T] {
        self.arena.alloc_slice_copy(items)
    }

    /// Keeps what `parse` reads.
    fn kept<T: Copy>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<&'t T> {
        parse(self).map(|item| self.keep(item))
    }

    /// Notes a form of the command under construction, spanning from `start` to the cursor.
    fn form(&mut self, kind: FormKind, start: usize) {
        self.forms.push(Form { kind, span: self.span_from(start) });
    }

    /// Notes a form that the next `length` bytes spell.
    fn form_ahead(&mut self, kind: FormKind, length: usize) {
        let end = (self.at + length).min(self.text.len());
        self.forms.push(Form { kind, span: self.span(self.at, end) });
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(Obstacle::NestedTooDeeply);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            at: self.at,
            open_braces: self.open_braces,
            pending_bodies: self.pending_bodies.len(),
            parts: self.parts.len(),
            forms: self.forms.len(),
            comments: self.comments.len(),
            unparsed: self.unparsed.len(),
        }
    }

    /// Returns to `point`. False once the parser has read too much twice.
    fn rewind(&mut self, point: Checkpoint) -> bool {
        self.reread_budget = self.reread_budget.saturating_sub(self.at.abs_diff(point.at) + 1);
        self.at = point.at;
        self.open_braces = point.open_braces;
        self.pending_bodies.truncate(point.pending_bodies);
        self.parts.truncate(point.parts);
        self.forms.truncate(point.forms);
        self.comments.truncate(point.comments);
        self.unparsed.truncate(point.unparsed);
        self.reread_budget > 0
    }

    /// Tries one reading of ambiguous text, and leaves the cursor where it was if that fails.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let point = self.checkpoint();
        match parse(self) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(obstacle) if obstacle == Obstacle::NestedTooDeeply || !self.rewind(point) => {
                Err(obstacle)
            }
            Err(_) => Ok(None),
        }
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, 0 | b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}
