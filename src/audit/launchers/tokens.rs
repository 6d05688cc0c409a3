//! Splits a launcher into strings, names and brackets. Any bytes give some tokens.

use bstr::ByteSlice;

use super::Language;
use crate::base::source::Span;

/// Deeper brackets are read as plain marks. This bounds every recursion over tokens.
const MOST_NESTING: usize = 64;

pub struct Token {
    pub span: Span,
    pub kind: Kind,
}

pub enum Kind {
    String(Vec<Fragment>),
    Name(String),
    Mark(String),
    /// With its opening bracket.
    Group(u8, Vec<Token>),
    LineEnd,
    /// A regular expression or a character.
    Other,
}

pub enum Fragment {
    /// What the text at this span stands for.
    Text(String, Span),
    /// The inside of `${…}` in a template, or of `{…}` in an f-string.
    Code(Vec<Token>),
}

impl Token {
    /// The text of a name or a mark; empty for the rest.
    pub fn word(&self) -> &str {
        if let Kind::Name(text) | Kind::Mark(text) = &self.kind { text } else { "" }
    }

    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn inside(&self, bracket: u8) -> Option<&[Token]> {
        match &self.kind {
            Kind::Group(opening, tokens) if *opening == bracket => Some(tokens),
            _ => None,
        }
    }

    pub fn is_line_end(&self) -> bool {
        matches!(self.kind, Kind::LineEnd)
    }
}

#[derive(Default)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// The spans of all brackets.
    pub groups: Vec<Span>,
}

pub fn read(text: &[u8], language: Language) -> Tokens {
    let mut reader = Reader { text, language, at: 0, depth: 0, found: Tokens::default() };
    if text.starts_with(b"#!") {
        reader.skip_to(b"\n");
    }
    let tokens = reader.until_closed();
    Tokens { tokens, ..reader.found }
}

struct Reader<'t> {
    text: &'t [u8],
    language: Language,
    at: usize,
    depth: usize,
    found: Tokens,
}

impl Reader<'_> {
    fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    fn advance(&mut self, bytes: usize) {
        self.at = (self.at + bytes).min(self.text.len());
    }

    fn skip_to(&mut self, end: &[u8]) {
        self.advance(self.rest().find(end).unwrap_or(self.text.len()));
    }

    fn take_while(&mut self, fits: impl Fn(u8) -> bool) -> String {
        let start = self.at;
        self.advance(self.rest().iter().take_while(|&&byte| fits(byte)).count().max(1));
        self.text[start..self.at].to_str_lossy().into_owned()
    }

    fn until_closed(&mut self) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some(&byte) = self.rest().first() {
            let start = self.at;
            if b")]}".contains(&byte) && self.depth > 0 {
                self.advance(1);
                break;
            }
            if let Some(kind) = self.token(byte, tokens.last()) {
                tokens.push(Token { span: Span::new(start, self.at), kind });
            }
        }
        tokens
    }

    fn nested(&mut self) -> Vec<Token> {
        let start = self.at;
        self.advance(1);
        self.depth += 1;
        let tokens = self.until_closed();
        self.depth -= 1;
        self.found.groups.push(Span::new(start, self.at));
        tokens
    }

    fn token(&mut self, byte: u8, previous: Option<&Token>) -> Option<Kind> {
        let (start, is_lisp) = (self.at, self.language == Language::Babashka);
        let comment: &[u8] = match self.language {
            Language::Babashka => b";",
            Language::Python => b"#",
            Language::JavaScript => b"//",
        };
        match byte {
            _ if self.rest().starts_with(comment) => {
                self.skip_to(b"\n");
                self.found.comments.push(Span::new(start, self.at));
                None
            }
            b'(' | b'[' | b'{' if self.depth < MOST_NESTING => {
                Some(Kind::Group(byte, self.nested()))
            }
            _ if byte.is_ascii_whitespace() => {
                self.advance(1);
                (byte == b'\n' && !is_lisp).then_some(Kind::LineEnd)
            }
            _ if is_lisp => self.lisp_token(byte),
            _ => self.infix_token(byte, previous),
        }
    }

    fn lisp_token(&mut self, byte: u8) -> Option<Kind> {
        match self.rest() {
            [b'"', ..] => Some(self.string("")),
            [b'#', b'"', ..] => {
                self.advance(1);
                self.string("r");
                Some(Kind::Other)
            }
            [b'\\', ..] => {
                self.advance(2);
                Some(Kind::Other)
            }
            [b'#', b'_', ..] => {
                self.advance(2);
                Some(Kind::Mark("#_".to_owned()))
            }
            _ if b",#'`~@^".contains(&byte) => {
                self.advance(1);
                None
            }
            _ => Some(Kind::Name(
                self.take_while(|it| !it.is_ascii_whitespace() && !b"()[]{}\";,".contains(&it)),
            )),
        }
    }

    fn infix_token(&mut self, byte: u8, previous: Option<&Token>) -> Option<Kind> {
        let is_python = self.language == Language::Python;
        let is_in_name = |it: u8| it.is_ascii_alphanumeric() || b"_$".contains(&it) || it > 127;
        match self.rest() {
            [b'"' | b'\'', ..] => Some(self.string("")),
            [b'`', ..] if !is_python => Some(self.string("")),
            [b'\\', ..] => {
                self.advance(2);
                None
            }
            [b'/', b'*', ..] if !is_python => {
                self.skip_to(b"*/");
                self.advance(2);
                None
            }
            [b'/', ..] if !is_python && expects_operand(previous) => Some(self.regex()),
            _ if is_in_name(byte) => {
                let name = self.take_while(is_in_name);
                let prefix = name.to_ascii_lowercase();
                let is_prefix =
                    is_python && name.len() < 3 && prefix.bytes().all(|it| b"rbfu".contains(&it));
                let is_string = is_prefix && matches!(self.rest(), [b'"' | b'\'', ..]);
                Some(if is_string { self.string(&prefix) } else { Kind::Name(name) })
            }
            rest => {
                const LONG: [&str; 13] = [
                    "...", "===", "!==", "==", "!=", "<=", ">=", "=>", "+=", "&&", "||", "??", "?.",
                ];
                let long = LONG.into_iter().find(|mark| rest.starts_with(mark.as_bytes()));
                self.advance(long.map_or(1, str::len));
                let mark =
                    long.map_or_else(|| char::from(byte).to_string(), |it| it.replace("?.", "."));
                Some(Kind::Mark(mark))
            }
        }
    }

    fn regex(&mut self) -> Kind {
        let mut is_in_class = false;
        self.advance(1);
        while let Some(&byte) = self.rest().first().filter(|&&byte| byte != b'\n') {
            self.advance(if byte == b'\\' { 2 } else { 1 });
            is_in_class = byte == b'[' || is_in_class && byte != b']';
            if byte == b'/' && !is_in_class {
                break;
            }
        }
        Kind::Other
    }

    /// `prefix` holds Python's letters, `r` for raw and `f` for formatted.
    fn string(&mut self, prefix: &str) -> Kind {
        let quote = self.rest()[0];
        let is_triple = self.language == Language::Python && self.rest().starts_with(&[quote; 3]);
        let closing = vec![quote; if is_triple { 3 } else { 1 }];
        let spans_lines = is_triple || quote == b'`' || self.language == Language::Babashka;
        let is_formatted = prefix.contains('f');
        self.advance(closing.len());
        let mut fragments = Vec::new();
        while !self.rest().is_empty() && !self.rest().starts_with(&closing) {
            let start = self.at;
            let (text, length) = match self.rest() {
                [b'\n', ..] if !spans_lines => return Kind::String(fragments),
                [b'\\', b'{' | b'}', ..] if is_formatted => ("\\".to_owned(), 1),
                [b'\\', next @ ..=127, ..] if prefix.contains('r') => {
                    (format!("\\{}", char::from(*next)), 2)
                }
                [b'\\', next @ ..=127, ..] => (self.unescaped(*next), 2),
                [b'{', b'{', ..] if is_formatted => ("{".to_owned(), 2),
                [b'}', b'}', ..] if is_formatted => ("}".to_owned(), 2),
                [b'{', ..] if is_formatted && self.depth < MOST_NESTING => {
                    fragments.push(self.replacement_field());
                    continue;
                }
                [b'$', b'{', ..] if quote == b'`' && self.depth < MOST_NESTING => {
                    self.advance(1);
                    fragments.push(Fragment::Code(self.nested()));
                    continue;
                }
                _ => {
                    let text = self.take_while(|it| it != quote && !b"\\\n${}".contains(&it));
                    (text, 0)
                }
            };
            self.advance(length);
            fragments.push(Fragment::Text(text, Span::new(start, self.at)));
        }
        self.advance(closing.len());
        Kind::String(fragments)
    }

    /// Its end is found first, since a format such as `{n:#x}` is no Python.
    fn replacement_field(&mut self) -> Fragment {
        let mut open = 0;
        let length = self.rest().iter().position(|&byte| {
            open += i32::from(byte == b'{') - i32::from(byte == b'}');
            open == 0 || byte == b'\n'
        });
        let (whole, comments) = (self.text, self.found.comments.len());
        self.text = &whole[..length.map_or(whole.len(), |length| self.at + length + 1)];
        let mut tokens = self.nested();
        (self.at, self.text) = (self.text.len(), whole);
        self.found.comments.truncate(comments);
        tokens.truncate(tokens.iter().take_while(|it| !matches!(it.word(), ":" | "!")).count());
        Fragment::Code(tokens)
    }

    fn unescaped(&self, escaped: u8) -> String {
        match escaped {
            b'n' => "\n".to_owned(),
            b't' | b'r' => " ".to_owned(),
            b'\n' => String::new(),
            b'\\' | b'"' | b'\'' => char::from(escaped).to_string(),
            _ if self.language == Language::Python => format!("\\{}", char::from(escaped)),
            _ => char::from(escaped).to_string(),
        }
    }
}

/// There a `/` opens a regular expression, and does not divide.
fn expects_operand(previous: Option<&Token>) -> bool {
    previous.is_none_or(|token| match &token.kind {
        Kind::Mark(_) | Kind::LineEnd => true,
        Kind::Name(name) => matches!(&**name, "return" | "case"),
        Kind::String(_) | Kind::Group(..) | Kind::Other => false,
    })
}
