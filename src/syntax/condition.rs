//! The conditions of `[[ … ]]`, `[ … ]` and `test`.

use bumpalo::Bump;

use super::Word;
use crate::base::source::Span;

/// A longer `test` is left as words, which bounds the recursion.
const MOST_WORDS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Condition<'t> {
    Primary(Primary<'t>),
    Not(&'t Condition<'t>),
    All(&'t [Condition<'t>]),
    Any(&'t [Condition<'t>]),
}

#[derive(Clone, Copy, Debug)]
pub enum Primary<'t> {
    /// True unless it is empty.
    Word(&'t Word<'t>),
    Unary {
        kind: Unary,
        operator: &'t Word<'t>,
        operand: &'t Word<'t>,
    },
    Binary {
        kind: Binary,
        left: &'t Word<'t>,
        operator: &'t Word<'t>,
        right: &'t Word<'t>,
    },
    /// A mistake, an operator in a variable, or a condition of a zsh module. It may be empty.
    Other(&'t [Word<'t>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    /// `-z`
    Empty,
    /// `-n`
    NonEmpty,
    /// `-v`
    IsSet,
    /// `-R`
    IsReference,
    /// `-o`
    OptionIsOn,
    /// `-t`
    IsTerminal,
    /// `-e`, `-f` and their like, by their letter.
    File(char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// `=` and `==`
    Equal,
    NotEqual,
    /// `=~`
    Matches,
    /// `<` and `>`, by their symbol.
    TextOrder(&'static str),
    /// `-eq`, `-lt` and their like, by the symbol that arithmetic has for each.
    Number(&'static str),
    /// `-nt`, `-ot` and `-ef`
    Files,
    /// zsh's `-pcre-match` and `-regex-match`
    ModuleMatch,
}

impl Unary {
    fn of(word: &Word) -> Option<Unary> {
        Some(match word.constant()?.strip_prefix('-')?.parse().ok()? {
            'z' => Unary::Empty,
            'n' => Unary::NonEmpty,
            'v' => Unary::IsSet,
            'R' => Unary::IsReference,
            'o' => Unary::OptionIsOn,
            't' => Unary::IsTerminal,
            letter => Unary::File("abcdefghkprsuwxGLNOS".contains(letter).then_some(letter)?),
        })
    }
}

impl Binary {
    fn of(word: &Word) -> Option<Binary> {
        Some(match &*word.constant()? {
            "=" | "==" => Binary::Equal,
            "!=" => Binary::NotEqual,
            "=~" => Binary::Matches,
            "<" => Binary::TextOrder("<"),
            ">" => Binary::TextOrder(">"),
            "-eq" => Binary::Number("=="),
            "-ne" => Binary::Number("!="),
            "-lt" => Binary::Number("<"),
            "-le" => Binary::Number("<="),
            "-gt" => Binary::Number(">"),
            "-ge" => Binary::Number(">="),
            "-nt" | "-ot" | "-ef" => Binary::Files,
            "-pcre-match" | "-regex-match" => Binary::ModuleMatch,
            _ => return None,
        })
    }
}

impl<'t> Primary<'t> {
    pub(super) fn of(words: &'t [Word<'t>]) -> Primary<'t> {
        let known = match words {
            [word] => Some(Primary::Word(word)),
            [operator, operand] => {
                Unary::of(operator).map(|kind| Primary::Unary { kind, operator, operand })
            }
            [left, operator, right] => {
                Binary::of(operator).map(|kind| Primary::Binary { kind, left, operator, right })
            }
            _ => None,
        };
        known.unwrap_or(Primary::Other(words))
    }

    /// The operators too.
    pub fn words(self) -> impl Iterator<Item = &'t Word<'t>> {
        let (known, other): (_, &[Word]) = match self {
            Primary::Word(word) => ([Some(word), None, None], &[]),
            Primary::Unary { operator, operand, .. } => {
                ([Some(operator), Some(operand), None], &[])
            }
            Primary::Binary { left, operator, right, .. } => {
                ([left, operator, right].map(Some), &[])
            }
            Primary::Other(words) => ([None; 3], words),
        };
        known.into_iter().flatten().chain(other)
    }

    pub fn span(self) -> Span {
        self.words().map(|word| word.span).reduce(Span::to).unwrap_or_default()
    }
}

impl<'t> Condition<'t> {
    /// The arguments of `test`, each taken for one field. As in POSIX, their number decides first.
    pub fn of_arguments(words: &'t [Word<'t>], arena: &'t Bump) -> Condition<'t> {
        let primary = Primary::of(words);
        if !matches!(primary, Primary::Other(_)) || words.len() > MOST_WORDS {
            return Condition::Primary(primary);
        }
        let is_short_negation = words.len() == 4 && is(&words[0], "!");
        let connectors = if words.len() == 3 { vec![1] } else { connectors(words) };
        let joins = [("-o", Condition::Any as fn(_) -> _), ("-a", Condition::All)];
        for (symbol, join) in joins.into_iter().filter(|_| !is_short_negation) {
            if let Some(&at) = connectors.iter().find(|&&at| is(&words[at], symbol)) {
                let sides = [&words[..at], &words[at + 1..]];
                return join(arena.alloc(sides.map(|side| Condition::of_arguments(side, arena))));
            }
        }
        match words {
            [not, rest @ ..] if is(not, "!") => {
                Condition::Not(arena.alloc(Condition::of_arguments(rest, arena)))
            }
            [open, inner @ .., close] if is(open, "(") && is(close, ")") && !inner.is_empty() => {
                Condition::of_arguments(inner, arena)
            }
            _ => Condition::Primary(primary),
        }
    }

    /// Visits each primary, with whether it stands under an odd number of `!`.
    pub fn each_primary(&self, visit: &mut impl FnMut(Primary<'t>, bool)) {
        self.each_under(false, visit);
    }

    fn each_under(&self, is_negated: bool, visit: &mut impl FnMut(Primary<'t>, bool)) {
        match self {
            Condition::Primary(primary) => visit(*primary, is_negated),
            Condition::Not(inner) => inner.each_under(!is_negated, visit),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().for_each(|part| part.each_under(is_negated, visit));
            }
        }
    }
}

fn is(word: &Word, text: &str) -> bool {
    word.constant().is_some_and(|it| it == text)
}

/// The positions between the terms of `test`, outside parentheses. An operand may be spelt like a
/// connector, so the terms are read from the left.
fn connectors(words: &[Word]) -> Vec<usize> {
    let (mut found, mut at, mut depth) = (Vec::new(), 0, 0);
    while let Some([first, rest @ ..]) = words.get(at..) {
        let is_binary = rest.len() > 1 && Binary::of(&rest[0]).is_some();
        if !is_binary && (is(first, "!") || is(first, "(")) {
            (at, depth) = (at + 1, depth + i32::from(is(first, "(")));
            continue;
        }
        at += if is_binary { 3 } else { 1 + usize::from(Unary::of(first).is_some()) };
        while words.get(at).is_some_and(|it| is(it, ")")) {
            (at, depth) = (at + 1, depth - 1);
        }
        found.extend((depth == 0 && at + 1 < words.len()).then_some(at));
        at += 1;
    }
    found
}
