//! Shell patterns: matching text that is partly known, and trimming or replacing in text that is.

use super::{Piece, PieceKind, Value};
use crate::syntax::{Operator, OperatorKind, Part, Word};

/// Longer text is not worth trying every cut of.
const LONGEST_TEXT: usize = 200;

/// A set of states has a bit for each item, and one for the end.
#[derive(Clone, Default)]
pub struct Pattern(Vec<Item>);

#[derive(Clone, PartialEq)]
enum Item {
    Star,
    Char(char),
    /// Ranges of characters, and whether it is "none of". `?` is none of nothing.
    Class(Vec<(char, char)>, bool),
}

impl Pattern {
    pub fn push_text(&mut self, text: &str) {
        self.0.extend(text.chars().map(Item::Char));
    }

    /// Adds text in which `*`, `?` and `[` are live. `None` for what shells or locales disagree on.
    pub fn push_live(&mut self, mut text: &str, has_caret: impl Fn() -> bool) -> Option<()> {
        while let Some(next) = text.chars().next() {
            text = &text[next.len_utf8()..];
            self.0.push(match next {
                '*' if self.0.last() == Some(&Item::Star) => continue,
                '*' => Item::Star,
                '?' => Item::Class(Vec::new(), true),
                '[' => {
                    let is_negated = text.starts_with('!') || text.starts_with('^') && has_caret();
                    let (ranges, rest) = class(&text[usize::from(is_negated)..])?;
                    text = rest;
                    Item::Class(ranges, is_negated)
                }
                '(' | ')' | '|' | '\\' | '<' | '^' | '#' | '~' => return None,
                plain => Item::Char(plain),
            });
        }
        Some(())
    }

    /// A word whose parts are all constant.
    fn of_word(word: &Word) -> Option<Pattern> {
        let mut pattern = Pattern::default();
        let add = |(part, _): (&Part, bool)| match part.bare() {
            Some(live) => pattern.push_live(live, || true),
            None => part.text().map(|text| pattern.push_text(&text)),
        };
        word.flat_parts().try_for_each(add).map(|()| pattern)
    }

    /// `None` if that depends on what is unknown in the value.
    pub fn matches(&self, value: &Value) -> Option<bool> {
        let end = u32::try_from(self.0.len()).ok().filter(|&it| it < u128::BITS - 1)?;
        let stars = self.states(|item| *item == Item::Star);
        // The states that the text may lead to, and those that it surely does.
        let (mut may, mut must) = (1 | (1 & stars) << 1, 1 | (1 & stars) << 1);
        for Piece { kind, text, .. } in &value.pieces {
            if *kind == PieceKind::Text {
                (may, must) = text.chars().fold((may, must), |(may, must), next| {
                    (self.step(may, stars, next), self.step(must, stars, next))
                });
                continue;
            }
            let first = may & may.wrapping_neg();
            let is_filled = matches!(kind, PieceKind::Path | PieceKind::Number);
            may = first.wrapping_neg() & !(if is_filled { first & !stars } else { 0 });
            must = must & stars | (must & stars) << 1;
        }
        let [may, must] = [may, must].map(|states| states >> end & 1 == 1);
        (may == must).then_some(must)
    }

    fn states(&self, is_wanted: impl Fn(&Item) -> bool) -> u128 {
        self.0.iter().rev().fold(0, |states, item| states << 1 | u128::from(is_wanted(item)))
    }

    fn step(&self, states: u128, stars: u128, next: char) -> u128 {
        let fitting = self.states(|item| match item {
            Item::Star => false,
            Item::Char(own) => *own == next,
            Item::Class(ranges, is_negated) => {
                ranges.iter().any(|&(first, last)| (first..=last).contains(&next)) != *is_negated
            }
        });
        let states = (states & fitting) << 1 | states & stars;
        states | (states & stars) << 1
    }

    fn matches_text(&self, text: &str) -> bool {
        self.matches(&Value::of(PieceKind::Text, text, Default::default())) == Some(true)
    }

    /// What the operator with this symbol, such as `%%` or `//`, makes of a text.
    pub fn edit(&self, text: &str, symbol: &str, replacement: &str) -> Option<String> {
        // Shells differ on `&`, and on where a replacement matches nothing.
        let is_uneven =
            symbol.starts_with('/') && (replacement.contains('&') || self.matches_text(""));
        if text.len() > LONGEST_TEXT || self.0.len() > LONGEST_TEXT / 2 || is_uneven {
            return None;
        }
        let cuts = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        let is_head = |at: &usize| self.matches_text(&text[..*at]);
        let is_tail = |at: &usize| self.matches_text(&text[*at..]);
        let found = match symbol {
            "#" => cuts().find(is_head).map(|end| 0..end),
            "##" | "/#" => cuts().rfind(is_head).map(|end| 0..end),
            "%" => cuts().rfind(is_tail).map(|start| start..text.len()),
            "%%" | "/%" => cuts().find(is_tail).map(|start| start..text.len()),
            _ => cuts().find_map(|start| {
                Some(
                    start
                        ..cuts()
                            .rfind(|&end| end > start && self.matches_text(&text[start..end]))?,
                )
            }),
        };
        let Some(found) = found else { return Some(text.to_owned()) };
        let rest = &text[found.end..];
        let rest = if symbol == "//" { &self.edit(rest, symbol, replacement)? } else { rest };
        Some(format!("{}{replacement}{rest}", &text[..found.start]))
    }
}

/// The ranges up to a `]`, and the text after that.
fn class(mut text: &str) -> Option<(Vec<(char, char)>, &str)> {
    let mut ranges = Vec::new();
    loop {
        let mut chars = text.chars();
        let (length, more): (_, &[_]) = match (chars.next()?, chars.next(), chars.next()) {
            (']', ..) => return (!ranges.is_empty()).then(|| (ranges, &text[1..])),
            ('[', Some(':'), _) => match text.split_inclusive(']').next()? {
                "[:digit:]" => (9, &[('0', '9')]),
                "[:alpha:]" => (9, &[('a', 'z'), ('A', 'Z')]),
                "[:space:]" => (9, &[('\t', '\r'), (' ', ' ')]),
                _ => return None,
            },
            (first, Some('-'), Some(last)) if last != ']' => (3, &[(first, last)]),
            (only, ..) => (1, &[(only, only)]),
        };
        ranges.extend(more);
        text = text
            .get(length..)
            .filter(|_| more.iter().all(|it| it.1.is_ascii() && !"\\[".contains(it.0)))?;
    }
}

/// Whether a shell pattern surely matches the whole text.
pub fn pattern_matches(live: &str, text: &str) -> bool {
    let mut pattern = Pattern::default();
    pattern.push_live(live, || true).map_or(live == text, |()| pattern.matches_text(text))
}

/// What a trim or a replacement makes of a text, if the operator's own words are constant.
pub fn edited(text: &str, operator: &Operator) -> Option<String> {
    let replacement = operator.second.as_ref().map_or(Some("".into()), Word::constant)?;
    let pattern = Pattern::of_word(&operator.operand)?;
    let is_edit = matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace);
    pattern.edit(text, operator.symbol, &replacement).filter(|_| is_edit)
}
