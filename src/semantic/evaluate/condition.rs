//! `[ … ]`, `[[ … ]]` and `case`.

use bumpalo::Bump;
use regex::RegexBuilder;

use super::arithmetic::{self, NoNumber, Number};
use super::pattern::Pattern;
use super::status::Status;
use super::value::sole_constant;
use super::{Evaluator, PieceKind, Value};
use crate::semantic::Site;
use crate::syntax::{
    Binary, CommandKind, Condition, FormKind, Part, PartKind, Primary, Unary, Word,
};
use crate::targets::Feature;

/// `Ok(None)` is unknown. An error makes the whole test fail, whatever `!` stands before it.
type Truth = Result<Option<bool>, Rejected>;

#[derive(PartialEq)]
struct Rejected;

const UNKNOWN: Truth = Ok(None);

/// The outcome that all the alternatives share.
fn shared(truths: impl Iterator<Item = Truth>) -> Truth {
    truths.reduce(|all, next| if all == next { all } else { UNKNOWN }).unwrap_or(UNKNOWN)
}

impl<'p> Evaluator<'p> {
    pub(super) fn test(&self, site: Site<'p>, condition: &Condition) -> Status {
        let truth = match site.kind() {
            CommandKind::Test(_) => self.condition(site, condition),
            _ => self.test_command(site, condition).unwrap_or(UNKNOWN),
        };
        match truth {
            Ok(Some(holds)) => Status::of(holds),
            Ok(None) => Status::Unknown,
            Err(Rejected) => Status::Failure,
        }
    }

    /// An unquoted word may vanish, which makes another condition of the rest.
    fn test_command(&self, site: Site<'p>, condition: &Condition) -> Option<Truth> {
        let start = site
            .words()
            .iter()
            .position(|it| matches!(it.constant().as_deref(), Some("[" | "test")))?;
        let closers = usize::from(site.words()[start].constant()? == "[");
        let words = &site.words()[start + 1..site.words().len() - closers];
        // Every word is looked at, since any of them may ask for the shell.
        let fields: Vec<Option<usize>> =
            words.iter().map(|it| self.count_fields(site, it)).collect();
        let fields: Vec<usize> = fields.into_iter().collect::<Option<_>>()?;
        let kept: Vec<Word> =
            words.iter().zip(fields).filter(|it| it.1 == 1).map(|it| *it.0).collect();
        let arena = Bump::new();
        let condition = if kept.len() < words.len() {
            &Condition::of_arguments(&kept, &arena)
        } else {
            condition
        };
        // Past four arguments shells read a test each in their own way, unless it is well formed.
        let begins = |word: &Word, marks: &[char]| {
            self.word(site, word).iter().any(|it| it.with_unknowns_as("_").starts_with(marks))
        };
        let is_well_formed = |primary: &Primary| match primary {
            Primary::Word(word) => !begins(word, &['-', '!', '(', ')', '=']),
            Primary::Unary { operand, .. } => !begins(operand, &['-', '=']),
            Primary::Binary { left, .. } => !begins(left, &['-', '!', '(']),
            Primary::Other(_) => false,
        };
        let mut primaries = Vec::new();
        condition.each_primary(&mut |primary, _| primaries.push(primary));
        (primaries.len() == 1 && kept.len() <= 4 || primaries.iter().all(is_well_formed))
            .then(|| self.condition(site, condition))
    }

    fn condition(&self, site: Site<'p>, condition: &Condition) -> Truth {
        let (parts, decisive) = match condition {
            Condition::Primary(primary) => return self.primary(site, *primary),
            Condition::Not(inner) => {
                let is_short = site.command().simple().is_some() && site.arguments().len() <= 5;
                // Some shells negate the status of an error there.
                let truth = self
                    .condition(site, inner)
                    .or_else(|it| if is_short { Err(it) } else { UNKNOWN });
                return Ok(truth?.map(|holds| !holds));
            }
            Condition::All(parts) => (parts, false),
            Condition::Any(parts) => (parts, true),
        };
        let truths: Vec<Truth> = parts.iter().map(|part| self.condition(site, part)).collect();
        let may_be_error = |(part, truth): (&Condition, &Truth)| {
            let mut compares = false;
            part.each_primary(&mut |it, _| {
                compares |= matches!(it, Primary::Binary { kind: Binary::Number(_), .. })
            });
            compares && *truth == UNKNOWN && decisive && site.command().simple().is_some()
        };
        Ok(match () {
            // Some shells stop at a part that settles it, and some go on to the error.
            () if truths.contains(&Err(Rejected))
                || parts.iter().zip(&truths).any(may_be_error) =>
            {
                None
            }
            () if truths.contains(&Ok(Some(decisive))) => Some(decisive),
            () if truths.contains(&UNKNOWN) => None,
            () => Some(!decisive),
        })
    }

    fn primary(&self, site: Site<'p>, primary: Primary) -> Truth {
        let is_command = site.command().simple().is_some();
        let is_filled = |word| shared(self.word(site, word).iter().map(|it| Ok(it.is_filled())));
        match primary {
            Primary::Word(operand) | Primary::Unary { kind: Unary::NonEmpty, operand, .. } => {
                is_filled(operand)
            }
            Primary::Unary { kind: Unary::Empty, operand, .. } => {
                Ok(is_filled(operand)?.map(|it| !it))
            }
            Primary::Unary { kind: Unary::IsTerminal, .. } => Ok(self.has_terminal),
            Primary::Unary { kind: Unary::IsSet, operand, .. } => {
                let Some(name) = operand.constant() else { return UNKNOWN };
                let is_set = shared(
                    self.element_at(site, &name, None, operand.span)
                        .iter()
                        .map(|it| Ok(it.is_set())),
                );
                if self.has(site, Feature::TestIsSet) { is_set } else { Err(Rejected) }
            }
            Primary::Unary { kind: Unary::File(letter), operand, .. } => {
                Ok(self.system_file_test(letter, operand))
            }
            Primary::Unary { kind: Unary::IsReference | Unary::OptionIsOn, .. } => UNKNOWN,
            Primary::Binary { kind, left, operator, right } => {
                let lefts = self.word(site, left);
                let truth = self.comparison(site, &lefts, kind, right);
                let is_missing = is_command
                    && operator.constant().as_deref() == Some("==")
                    && !self.has(site, Feature::TestDoubleEquals);
                if is_missing { Err(Rejected) } else { truth }
            }
            Primary::Other([]) => Ok(Some(false)),
            // zsh takes `[ a -o ]` as it comes.
            Primary::Other([first, second])
                if is_command
                    && first.constant().is_some()
                    && !matches!(second.constant().as_deref(), Some("-o" | "-a")) =>
            {
                Err(Rejected)
            }
            Primary::Other(_) => UNKNOWN,
        }
    }

    fn comparison(&self, site: Site<'p>, lefts: &[Value], kind: Binary, right: &Word) -> Truth {
        let is_command = site.command().simple().is_some();
        let each_pair = |compare: &dyn Fn(&Value, &Value) -> Truth| {
            let rights = self.word(site, right);
            shared(
                lefts.iter().flat_map(|left| rights.iter().map(move |right| compare(left, right))),
            )
        };
        let on_texts = |compare: &dyn Fn(&str, &str) -> Truth| {
            each_pair(&|left, right| {
                left.constant().zip(right.constant()).map_or(UNKNOWN, |it| compare(&it.0, &it.1))
            })
        };
        match kind {
            Binary::Equal | Binary::NotEqual => {
                let is_alike = if is_command || !self.may_be_pattern(site, right) {
                    each_pair(&|left, right| {
                        Ok(are_equal(left, right).or_else(|| are_equal(right, left)))
                    })
                } else {
                    let pattern = self.pattern(site, right);
                    shared(
                        lefts
                            .iter()
                            .map(|left| Ok(pattern.as_ref().and_then(|it| it.matches(left)))),
                    )
                };
                Ok(is_alike?.map(|it| it == (kind == Binary::Equal)))
            }
            Binary::Matches if !is_command => {
                let regex = self.regex(site, right);
                shared(lefts.iter().map(|left| {
                    Ok(regex.as_ref().and_then(|it| search(it, false, &left.constant()?)))
                }))
            }
            Binary::TextOrder(symbol) if !is_command => on_texts(&|left, right| {
                // The locale decides the order of all but digits.
                let difference = left.chars().zip(right.chars()).find(|(a, b)| a != b);
                let is_even =
                    difference.is_none_or(|(a, b)| a.is_ascii_digit() && b.is_ascii_digit());
                Ok(is_even.then(|| if symbol == "<" { left < right } else { left > right }))
            }),
            Binary::Number(symbol) => on_texts(&|left, right| {
                let number = |text| {
                    if is_command { self.decimal(site, text) } else { self.number_in(site, text) }
                };
                match number(left).and_then(|left| arithmetic::apply(left, symbol, number(right)?))
                {
                    Ok(holds) => Ok(Some(holds != 0.0)),
                    Err(NoNumber::Error) if is_command => Err(Rejected),
                    Err(NoNumber::Error | NoNumber::Unknown) => UNKNOWN,
                }
            }),
            Binary::Matches | Binary::TextOrder(_) | Binary::Files | Binary::ModuleMatch => UNKNOWN,
        }
    }

    /// An operand of `[ … -eq … ]`.
    fn decimal(&self, site: Site, text: &str) -> Number {
        match text.parse::<i32>() {
            Ok(number) => Ok(number.into()),
            Err(_) if text.is_empty() && self.has(site, Feature::EmptyOperandIsZero) => Ok(0.0),
            Err(_)
                if text.is_empty()
                    || text
                        .trim()
                        .trim_start_matches(['+', '-'])
                        .contains(|c: char| !c.is_ascii_digit()) =>
            {
                Err(NoNumber::Error)
            }
            Err(_) => Err(NoNumber::Unknown),
        }
    }

    /// Which arms a `case` can pick for these values, and last whether it can pick none.
    pub(super) fn arms(&self, site: Site<'p>, subjects: &[Value]) -> Vec<bool> {
        let CommandKind::Case { arms, .. } = site.kind() else { return Vec::new() };
        let retests = [FormKind::CaseRetestBash, FormKind::CaseRetestZsh]
            .iter()
            .any(|it| site.command().has_form(*it));
        let mut left: Vec<&Value> = subjects.iter().collect();
        let mut possible = Vec::with_capacity(arms.len() + 1);
        for arm in *arms {
            let patterns: Vec<_> = arm.patterns.iter().map(|it| self.pattern(site, it)).collect();
            let can = |value: &Value, outcome: &dyn Fn(Option<bool>) -> bool| {
                patterns.iter().any(|it| outcome(it.as_ref().and_then(|it| it.matches(value))))
            };
            possible.push(left.iter().any(|value| can(value, &|it| it != Some(false))));
            left.retain(|value| retests || !can(value, &|it| it == Some(true)));
        }
        possible.push(!left.is_empty());
        possible
    }

    fn may_be_pattern(&self, site: Site<'p>, word: &Word) -> bool {
        let is_plain = |value: &Value| {
            value.constant().is_some_and(|it| it.chars().all(char::is_alphanumeric))
        };
        word.parts
            .iter()
            .any(|part| !is_quoted(part) && !self.part(site, part).iter().all(is_plain))
    }

    pub(super) fn pattern(&self, site: Site<'p>, word: &Word) -> Option<Pattern> {
        let mut pattern = Pattern::default();
        for (part, is_in_quotes) in word.flat_parts() {
            let text = sole_constant(&self.part(site, part))?;
            let is_live = match part.bare() {
                _ if is_in_quotes || is_quoted(part) => false,
                Some(_) => true,
                None => {
                    !text.chars().all(char::is_alphanumeric)
                        && self.has(site, Feature::PatternInVariable)
                }
            };
            match is_live {
                true => pattern.push_live(&text, || self.has(site, Feature::CaretNegation))?,
                false => pattern.push_text(&text),
            }
        }
        Some(pattern)
    }

    fn regex(&self, site: Site<'p>, word: &Word) -> Option<String> {
        let piece = |(part, is_in_quotes): (&Part, bool)| {
            let text = sole_constant(&self.part(site, part))?;
            let is_text =
                (is_in_quotes || is_quoted(part)) && self.has(site, Feature::QuotedRegexIsText);
            Some(if is_text { regex::escape(&text) } else { text })
        };
        word.flat_parts().map(piece).collect()
    }
}

fn is_quoted(part: &Part) -> bool {
    matches!(
        part.kind,
        PartKind::Escaped(_) | PartKind::SingleQuoted(_) | PartKind::DoubleQuoted { .. }
    )
}

/// `None` also where the second is not wholly known.
fn are_equal(value: &Value, other: &Value) -> Option<bool> {
    let wanted = other.constant()?;
    value.constant().map(|text| text == wanted).or_else(|| {
        let mut pattern = Pattern::default();
        pattern.push_text(&wanted);
        pattern.matches(value).filter(|_| value.pieces.iter().all(|it| it.kind != PieceKind::Glob))
    })
}

/// Searches with a POSIX extended expression, if the `regex` crate reads it in the same way.
pub(super) fn search(expression: &str, ignores_case: bool, text: &str) -> Option<bool> {
    let mut is_in_class = false;
    let is_uneven = |pair: &[u8]| {
        let was_in_class = is_in_class;
        is_in_class = pair[0] == b'[' || is_in_class && pair[0] != b']';
        match pair {
            [b'\\', next] => was_in_class || next.is_ascii_alphanumeric() || b"<>`'".contains(next),
            [b'[', next] => was_in_class && *next != b':',
            [b'(' | b'*' | b'+' | b'?', b'?'] | b"&&" | b"--" | b"~~" | b"^*" => true,
            _ => false,
        }
    };
    if expression.is_empty() || expression.as_bytes().windows(2).any(is_uneven) {
        return None;
    }
    let mut builder = RegexBuilder::new(expression);
    builder.case_insensitive(ignores_case).dot_matches_new_line(true).size_limit(1 << 18);
    Some(builder.build().ok()?.is_match(text))
}
