//! Redirections and here-documents.

use std::sync::OnceLock;

use super::word::Mode;
use super::{Parsed, Parser};
use crate::syntax::{
    Descriptor, LateWord, Obstacle, PartKind, Redirect, RedirectKind, Word, is_name_byte,
};

/// Longest first.
const OPERATORS: &[(&str, RedirectKind)] = &[
    ("&>>|", RedirectKind::WriteBoth),
    ("&>>!", RedirectKind::WriteBoth),
    (">>&|", RedirectKind::WriteBoth),
    (">>&!", RedirectKind::WriteBoth),
    ("&>>", RedirectKind::WriteBoth),
    ("&>|", RedirectKind::WriteBoth),
    ("&>!", RedirectKind::WriteBoth),
    (">&|", RedirectKind::WriteBoth),
    (">&!", RedirectKind::WriteBoth),
    (">>&", RedirectKind::WriteBoth),
    (">>|", RedirectKind::Append),
    (">>!", RedirectKind::Append),
    ("<<<", RedirectKind::HereString),
    ("<<-", RedirectKind::HereDocument),
    ("&>", RedirectKind::WriteBoth),
    (">>", RedirectKind::Append),
    (">|", RedirectKind::Write),
    (">!", RedirectKind::Write),
    (">&", RedirectKind::DuplicateOutput),
    ("<&", RedirectKind::DuplicateInput),
    ("<>", RedirectKind::ReadWrite),
    ("<<", RedirectKind::HereDocument),
    (">", RedirectKind::Write),
    ("<", RedirectKind::Read),
];

/// A here-document whose body begins on the next line.
pub(super) struct PendingBody<'t> {
    delimiter: Vec<u8>,
    is_quoted: bool,
    strips_tabs: bool,
    body: &'t OnceLock<Word<'t>>,
}

impl<'t> Parser<'t> {
    #[inline]
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect<'t>>> {
        self.descriptor()
            .map_or(Ok(None), |(descriptor, length)| self.redirect_of(descriptor, length))
    }

    /// The descriptor takes up the next `length` bytes.
    fn redirect_of(
        &mut self,
        descriptor: Descriptor,
        length: usize,
    ) -> Parsed<Option<Redirect<'t>>> {
        let start = self.at;
        let rest = &self.rest()[length..];
        let fits = |symbol: &str| symbol.bytes().eq(rest.iter().copied().take(symbol.len()));
        let operator = OPERATORS.iter().find(|(symbol, _)| fits(symbol));
        let Some(&(symbol, kind)) = operator else { return Ok(None) };
        self.at += length;
        if self.sees_angled_word() || length > 0 && symbol.starts_with('&') {
            self.at = start;
            return Ok(None);
        }
        self.at += symbol.len();
        self.skip_blanks();
        let target_start = self.at;
        let target = self.required_word()?;
        let here_document = (kind == RedirectKind::HereDocument).then(|| {
            let spelt = &self.text[target_start..self.at];
            let is_quote = |byte: &u8| matches!(byte, b'\'' | b'"' | b'\\');
            let body = &*self.arena.alloc(OnceLock::new());
            self.pending_bodies.push(PendingBody {
                delimiter: match target.constant() {
                    Some(text) if spelt.is_ascii() => text.as_bytes().to_vec(),
                    _ => spelt.iter().copied().filter(|byte| !is_quote(byte)).collect(),
                },
                is_quoted: spelt.iter().any(is_quote),
                strips_tabs: symbol == "<<-",
                body,
            });
            body as &dyn LateWord
        });
        let span = self.span_from(start);
        Ok(Some(Redirect { span, descriptor, kind, symbol, target, here_document }))
    }

    /// What may stand before an operator, and its length.
    #[inline]
    fn descriptor(&self) -> Option<(Descriptor, usize)> {
        match self.peek() {
            b'<' | b'>' | b'&' => Some((Descriptor::Default, 0)),
            b'0'..=b'9' => {
                let digits = self.count_ahead(0, |byte| byte.is_ascii_digit());
                let number = self.string(self.at, self.at + digits).parse().ok()?;
                Some((Descriptor::Number(number), digits))
            }
            b'{' => {
                let name = self.count_ahead(1, is_name_byte);
                (name > 0 && self.peek_at(name + 1) == b'}')
                    .then_some((Descriptor::Variable, name + 2))
            }
            _ => None,
        }
    }

    pub(super) fn read_pending_bodies(&mut self) -> Parsed<()> {
        if self.pending_bodies.is_empty() {
            return Ok(());
        }
        for pending in std::mem::take(&mut self.pending_bodies) {
            let (end, resume) = self.find_delimiter(&pending);
            let body = self.here_body(end, pending.is_quoted)?;
            // A second reading of the same line finds the body already there.
            let _ = pending.body.set(body);
            self.at = resume;
        }
        Ok(())
    }

    /// Where the body ends, and where the commands go on.
    fn find_delimiter(&self, pending: &PendingBody) -> (usize, usize) {
        let mut start = self.at;
        while start < self.text.len() {
            let end = self.line_end(start);
            let mut line = &self.text[start..end];
            while pending.strips_tabs && line.first() == Some(&b'\t') {
                line = &line[1..];
            }
            match line.strip_prefix(&pending.delimiter[..]) {
                Some([]) => return (start, (end + 1).min(self.text.len())),
                // bash lets the `)` of a substitution follow the delimiter.
                Some(after @ [b')', ..]) if !self.is_zsh() && self.depth > 1 => {
                    return (start, end - after.len());
                }
                Some(_) | None => start = end + 1,
            }
            // A continued line takes in the next one, even if that spells the delimiter.
            let backslashes = line.iter().rev().take_while(|&&byte| byte == b'\\').count();
            if !pending.is_quoted
                && backslashes % 2 == 1
                && line.len() > 1
                && start < self.text.len()
            {
                start = self.line_end(start) + 1;
            }
        }
        (self.text.len(), self.text.len())
    }

    fn here_body(&mut self, end: usize, is_quoted: bool) -> Parsed<Word<'t>> {
        let start = self.at;
        if !is_quoted {
            let whole = self.text;
            self.text = &whole[..end];
            let body = self.attempt(|parser| parser.word(Mode::HereDocument));
            self.text = whole;
            match body {
                Ok(Some(body)) => return Ok(body),
                Err(Obstacle::NestedTooDeeply) => return Err(Obstacle::NestedTooDeeply),
                // Shells read a body only when they run it, so a stray backquote is no
                // syntax error. Scripts use `: <<END` for comments.
                Ok(None) | Err(_) => {}
            }
        }
        let span = self.span(start, end);
        Ok(Word::of_part(span, PartKind::Text(self.string(start, end))))
    }
}
