//! Simple commands and assignments.

use super::word::Mode;
use super::{Gathered, Parsed, Parser};
use crate::syntax::{
    Assigned, Assignment, Command, CommandKind, Element, Obstacle, Rare, Redirect, RedirectKind,
    Simple, Word, is_declaration, is_name_byte,
};

impl<'t> Parser<'t> {
    /// The rest of a command that began at `start` with `redirects`.
    pub(super) fn simple(
        &mut self,
        start: usize,
        redirects: &mut Gathered<Redirect<'t>>,
        forms: usize,
    ) -> Parsed<Command<'t>> {
        let (mut assignments, mut declared) = (Gathered::new(), Gathered::new());
        let mut words: Gathered<Word> = Gathered::new();
        let (mut declares, effects) = (false, self.effects);
        let has_leading_redirect = !redirects.is_empty();
        let mut last = redirects.last().map(|redirect| redirect.span);
        loop {
            if let Some(redirect) = self.redirect()? {
                last = Some(redirect.span);
                redirects.push(redirect);
            } else if !words.is_empty() && self.eat_empty_parentheses() {
                let kind = self.function(&words)?;
                let CommandKind::Function(function) = &kind else { unreachable!() };
                let span = self.span_from(start).to(function.body.span);
                return Ok(self.node(span, kind, forms));
            } else if !self.sees_word() {
                break;
            } else if let Some(assignment) = self.assignment_if(words.is_empty() || declares)? {
                last = Some(assignment.span);
                if declares { &mut declared } else { &mut assignments }.push(assignment);
            } else {
                let word = self.required_word()?;
                let is_name = words.len() < 3
                    && words.iter().all(|it| matches!(it.plain(), Some("builtin" | "command")));
                declares |= is_name && word.plain().is_some_and(is_declaration);
                last = Some(word.span);
                words.push(word);
            }
            self.skip_blanks();
        }
        let span = self.span_from(start).to(last.ok_or(Obstacle::Unexpected)?);
        let words = self.keep_all(&words);
        let simple = Simple {
            assignments: Rare::new(&assignments, self.arena),
            words,
            test: self.test_arguments(words),
            is_inert: self.effects == effects
                && !has_leading_redirect
                && redirects.iter().all(|it| it.kind != RedirectKind::HereDocument),
            declared: Rare::new(&declared, self.arena),
        };
        Ok(Command {
            redirects: Rare::new(redirects, self.arena),
            ..self.node(span, CommandKind::Simple(simple), forms)
        })
    }

    /// The words up to the end of the command.
    pub(super) fn words(&mut self) -> Parsed<&'t [Word<'t>]> {
        let mut words = Gathered::new();
        self.skip_blanks();
        while self.sees_word() {
            words.push(self.required_word()?);
            self.skip_blanks();
        }
        Ok(self.keep_all(&words))
    }

    fn assignment_if(&mut self, allowed: bool) -> Parsed<Option<Assignment<'t>>> {
        let length = if allowed { self.count_ahead(0, is_name_byte) } else { 0 };
        // zsh assigns to positional parameters, as in `1=value`.
        let is_name =
            !self.peek().is_ascii_digit() || self.count_ahead(0, |b| b.is_ascii_digit()) == length;
        if length == 0 || !is_name || !matches!(self.peek_at(length), b'=' | b'+' | b'[') {
            return Ok(None);
        }
        let start = self.at;
        let head = self.attempt(|parser| {
            parser.at += length;
            let subscript = if parser.peek() == b'[' { Some(parser.subscript()?) } else { None };
            let appends = parser.eat("+");
            parser.expect("=")?;
            Ok((subscript, appends))
        })?;
        let Some((subscript, appends)) = head else { return Ok(None) };
        let value = if self.eat("(") || self.eat("\\\n(") {
            Assigned::Array(self.elements()?)
        } else {
            Assigned::Scalar(self.word(Mode::Value)?)
        };
        let name = self.string(start, start + length);
        Ok(Some(Assignment { span: self.span_from(start), name, subscript, appends, value }))
    }

    /// The inside of an array literal, and its closing parenthesis.
    pub(super) fn elements(&mut self) -> Parsed<&'t [Element<'t>]> {
        let mut elements = Gathered::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(self.keep_all(&elements));
            }
            if self.is_zsh() && self.eat(";") {
                continue;
            }
            let mut key = None;
            if self.peek() == b'[' {
                key = self.attempt(|parser| {
                    let key = parser.subscript()?;
                    parser.eat("+");
                    parser.expect("=")?;
                    Ok(key)
                })?;
            }
            let value = self.word(Mode::Pattern)?;
            if value.parts.is_empty() && key.is_none() {
                return Err(Obstacle::Expected(")"));
            }
            elements.push(Element { key, value });
        }
    }
}
