//! zsh's modifiers, as in `${name:t:r}` and `$name:h`.

use super::{Gathered, Parser, ends_word};
use crate::base::source::Span;
use crate::syntax::{Modifier, Operator, Rare};

/// More text than this is no modifier that anyone typed, and nested ones would be read over and over.
const LONGEST: usize = 1000;

impl<'t> Parser<'t> {
    /// Those in the text from `start` to the `}` at the cursor, unless it can only be an offset.
    pub(super) fn braced_modifiers(&self, start: usize, operator: &Operator) -> Rare<'t, Modifier> {
        let text = &self.text[start..self.at.min(start + LONGEST)];
        // One may follow an offset, as in `${name:1:l}`.
        let is_named = |at: &usize| {
            text.get(*at) == Some(&b':')
                && text.get(at + 1).is_some_and(|it| it.is_ascii_alphabetic() || *it == b'&')
        };
        let first = [Some(0), operator.second.map(|_| operator.operand.span.end as usize - start)];
        let Some(first) = first.into_iter().flatten().find(is_named) else {
            return Rare::default();
        };
        let (modifiers, rest) = self.modifiers(start + first, &text[first..], true);
        let is_whole = matches!(rest.first(), None | Some(b':'));
        Rare::new(if is_whole { &modifiers } else { &[] }, self.arena)
    }

    /// Those that zsh reads in the plain text at the cursor.
    pub(super) fn unbraced_modifiers(&self, quoted: bool) -> Rare<'t, Modifier> {
        if self.peek() != b':' {
            return Rare::default();
        }
        let is_text = |byte: &&u8| {
            !b"\"$`\\".contains(byte) && (quoted || !ends_word(**byte) && **byte != b'\'')
        };
        let length = self.rest().iter().take(LONGEST).take_while(is_text).count();
        Rare::new(&self.modifiers(self.at, &self.rest()[..length], false).0, self.arena)
    }

    /// The modifiers at the start of `text`, which lies at `start`, and the text after them.
    fn modifiers(
        &self,
        start: usize,
        text: &'t [u8],
        is_braced: bool,
    ) -> (Gathered<Modifier>, &'t [u8]) {
        let (mut modifiers, mut rest) = (Gathered::new(), text);
        while let Some([letter, after @ ..]) = rest.strip_prefix(b":").map(after_repetition) {
            let digits = after.iter().take_while(|it| is_braced && it.is_ascii_digit()).count();
            let length = match letter {
                b's' if !after.is_empty() && (!is_braced || self.is_substitution(after)) => {
                    after.len()
                }
                _ if b"aAcehlPqQrtu&".contains(letter) => digits,
                _ => break,
            };
            let end = start + text.len() - after.len() + length;
            let span = self.span(start + text.len() - rest.len(), end);
            modifiers.push(Modifier {
                span,
                letter: char::from(*letter),
                has_argument: length > 0,
                is_global: rest[1] == b'g' && rest.len() == after.len() + 3,
                substitution: self
                    .halves(end - length, &after[..length])
                    .filter(|_| *letter == b's'),
            });
            rest = &after[length..];
        }
        (modifiers, rest)
    }

    /// Where `old` and `new` lie in `/old/new` or `/old/new/`, which lies at `start`.
    fn halves(&self, start: usize, text: &[u8]) -> Option<[Span; 2]> {
        let (delimiter, rest) = text.split_first()?;
        let fields: Vec<&[u8]> = rest.split(|it| it == delimiter).collect();
        let ([old, new] | [old, new, []]) = fields[..] else { return None };
        let middle = start + 1 + old.len();
        Some([self.span(start + 1, middle), self.span(middle + 1, middle + 1 + new.len())])
    }

    /// Whether what follows an `s` is `/old/new/`, and not the rest of an offset such as `s+1`.
    fn is_substitution(&self, text: &[u8]) -> bool {
        let is_repeated = text[1..].contains(&text[0]);
        match text[0] {
            b':' => is_repeated,
            b'_' | b'+' | b'-' | b'*' => is_repeated && self.is_zsh(),
            delimiter => delimiter.is_ascii_punctuation(),
        }
    }
}

/// Without what says how often a modifier applies, such as `g` or `F[2]`.
fn after_repetition(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b'g' | b'f' | b'w', rest @ ..] => rest,
            [b'F' | b'W', opener, rest @ ..]
                if opener.is_ascii_punctuation() && *opener != b'_' =>
            {
                let closer =
                    b"([{".iter().position(|it| it == opener).map_or(*opener, |at| b")]}"[at]);
                let Some(length) = memchr::memchr(closer, rest) else { return text };
                &rest[length + 1..]
            }
            _ => return text,
        };
    }
}
