//! The inside of `[[ … ]]`.

use super::word::Mode;
use super::{Gathered, Parsed, Parser};
use crate::syntax::{Condition, Obstacle, PartKind, Primary, Word};

impl<'t> Parser<'t> {
    /// The condition after `[[`, and its `]]`.
    pub(super) fn test(&mut self) -> Parsed<Condition<'t>> {
        let condition = self.any()?;
        self.expect("]]")?;
        Ok(condition)
    }

    /// The condition of a simple command, if that is `[` or `test`.
    pub(super) fn test_arguments(&self, words: &'t [Word<'t>]) -> Option<&'t Condition<'t>> {
        let (name, rest) = words.split_first()?;
        let arguments = match (name.plain(), rest) {
            (Some("test"), arguments) => arguments,
            (Some("["), [arguments @ .., end]) if end.constant()? == "]" => arguments,
            // A variable in front may hold `builtin` or `command`, as in `$run [ … ]`.
            (Some("builtin" | "command") | None, [next, ..]) if next.plain() == Some("[") => {
                return self.test_arguments(rest);
            }
            (Some("builtin" | "command"), [next, ..]) if next.plain() == Some("test") => &rest[1..],
            (None, arguments) if name.constant()? == "test" => arguments,
            (None, [arguments @ .., _]) if name.constant()? == "[" => arguments,
            _ => return None,
        };
        Some(self.keep(Condition::of_arguments(arguments, self.arena)))
    }

    fn any(&mut self) -> Parsed<Condition<'t>> {
        self.joined("||", Condition::Any, |parser| {
            parser.joined("&&", Condition::All, Parser::term)
        })
    }

    fn joined(
        &mut self,
        connector: &str,
        join: fn(&'t [Condition<'t>]) -> Condition<'t>,
        operand: fn(&mut Self) -> Parsed<Condition<'t>>,
    ) -> Parsed<Condition<'t>> {
        let first = operand(self)?;
        self.skip_lines()?;
        if !self.sees(connector) {
            return Ok(first);
        }
        let mut operands = Gathered::from_slice(&[first]);
        while self.eat(connector) {
            operands.push(operand(self)?);
            self.skip_lines()?;
        }
        Ok(join(self.keep_all(&operands)))
    }

    fn term(&mut self) -> Parsed<Condition<'t>> {
        self.skip_lines()?;
        if self.eat_keyword("!") {
            return Ok(Condition::Not(self.nested(|parser| parser.kept(Parser::term))?));
        }
        if self.eat("(") {
            let inner = self.nested(Parser::any)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let mut words: Gathered<Word> = Gathered::new();
        while !self.ends_primary() {
            let follows_match = words.len() == 2 && words[1].plain() == Some("=~");
            words.push(if follows_match { self.word(Mode::Regex)? } else { self.test_word()? });
            if words[words.len() - 1].parts.is_empty() {
                return Err(Obstacle::Expected("]]"));
            }
            self.skip_blanks();
            if self.allows_omissions {
                self.skip_lines()?;
            }
        }
        if words.is_empty() {
            Err(Obstacle::Unexpected)
        } else {
            Ok(Condition::Primary(Primary::of(self.keep_all(&words))))
        }
    }

    fn ends_primary(&self) -> bool {
        matches!(self.peek(), 0 | b')' | b'\n')
            || self.sees("&&")
            || self.sees("||")
            || self.sees_keyword("]]")
            || self.sees("]]}")
            || self.sees("]]`")
    }

    fn test_word(&mut self) -> Parsed<Word<'t>> {
        if !matches!(self.peek(), b'<' | b'>') || self.sees_angled_word() {
            return self.word(Mode::Pattern);
        }
        self.at += 1;
        let span = self.span_from(self.at - 1);
        let kind = PartKind::Bare(self.string(self.at - 1, self.at));
        Ok(Word::of_part(span, kind))
    }
}
