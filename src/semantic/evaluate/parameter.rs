//! Parameter expansions, with their subscripts and operators.

use super::value::sole_constant;
use super::{Evaluator, Origin, PieceKind, Value};
use crate::base::source::Span;
use crate::semantic::Site;
use crate::syntax::{Modifier, Operator, OperatorKind, Parameter, Word};
use crate::targets::Feature;

impl<'p> Evaluator<'p> {
    /// A form that would stop the shell is read as its author meant it, since the shell then
    /// takes neither way, and the form gets a finding of its own.
    pub(super) fn parameter(
        &self,
        site: Site<'p>,
        parameter: &Parameter,
        span: Span,
    ) -> Vec<Value> {
        let (name, origin) = (parameter.name, site.origin(span));
        let one = |kind| vec![Value::of(kind, name, origin)];
        if self.may_guess() && names_own_file(parameter) {
            let path =
                Value::of(PieceKind::Path, &site.unit.source.real_path.to_string_lossy(), origin);
            return if name.is_empty() {
                vec![path]
            } else {
                self.operate(site, vec![path], parameter, origin)
            };
        }
        if !parameter.braced
            && !parameter.marks.is_empty()
            && !self.has(site, Feature::UnbracedMarks)
        {
            let spelt = Value::of(PieceKind::Text, &format!("${}{name}", parameter.marks), origin);
            return if parameter.marks == "#" { one(PieceKind::Unknown) } else { vec![spelt] };
        }
        let measures = parameter.marks.contains(['#', '+']);
        let subscript = parameter.subscripts.first().and_then(Word::plain);
        let values = match &parameter.nested {
            _ if self.may_guess() && measures => return one(PieceKind::Number),
            _ if parameter.marks.contains('!') => return one(PieceKind::Unknown),
            Some(nested) if self.may_guess() => self.word(site, nested),
            None if self.may_guess() && subscript.unwrap_or(name) == "*" => one(PieceKind::Joined),
            None if self.may_guess() => self.variable(site, name, span),
            None if parameter.flags.is_none() => self.element(site, parameter, span),
            Some(_) | None => return one(PieceKind::Unknown),
        };
        if !measures {
            return self.operate(site, values, parameter, origin);
        }
        let measure = |value: &Value| match (parameter.marks, value.is_set(), value.constant()) {
            _ if parameter.operator.is_some() || parameter.is_whole_list() => None,
            ("+", Some(is_set), _) => Some(usize::from(is_set)),
            ("#", Some(false), _) => Some(0),
            ("#", _, Some(text)) if text.is_ascii() => Some(text.len()),
            _ => None,
        };
        let number = |value| match measure(value) {
            Some(number) => Value::of(PieceKind::Text, &number.to_string(), origin),
            None => Value::of(PieceKind::Number, "", origin),
        };
        self.distinct(values.iter().map(number))
    }

    fn operate(
        &self,
        site: Site<'p>,
        values: Vec<Value>,
        parameter: &Parameter,
        origin: Origin,
    ) -> Vec<Value> {
        let unknown = || Value::of(PieceKind::Unknown, "", origin);
        let each = |change: &dyn Fn(&Value) -> Option<Value>| {
            self.distinct(
                values.iter().map(|it| change(&it.clone().or_empty()).unwrap_or_else(unknown)),
            )
        };
        let each_text = |change: &dyn Fn(&str) -> Option<String>| {
            each(&|value| Some(Value::of(PieceKind::Text, &change(&value.constant()?)?, origin)))
        };
        let modifies = || !parameter.modifiers.is_empty() && self.has(site, Feature::Modifiers);
        let Some(operator) = parameter.operator else {
            // Its modifiers are also the text of the next part.
            let is_doubtful = !self.may_guess() && modifies();
            return if is_doubtful {
                vec![unknown()]
            } else {
                values.into_iter().map(Value::or_empty).collect()
            };
        };
        match operator.kind {
            OperatorKind::Default | OperatorKind::AssignDefault | OperatorKind::Alternative => {
                self.choose(site, values, operator)
            }
            OperatorKind::Require => each(&|value| Some(value.clone())),
            OperatorKind::Trim | OperatorKind::Replace => {
                let replacement =
                    operator.second.iter().map(|it| self.replacement(site, it)).next();
                let edit = self
                    .pattern(site, &operator.operand)
                    .zip(replacement.unwrap_or(Some(String::new())));
                each(&|value| match (value.constant(), &edit) {
                    (Some(text), Some((pattern, replacement))) => Some(Value::of(
                        PieceKind::Text,
                        &pattern.edit(&text, operator.symbol, replacement)?,
                        origin,
                    )),
                    _ => self.trimmed_path(value, operator),
                })
            }
            OperatorKind::Colon if modifies() => each(&|value| {
                parameter
                    .modifiers
                    .iter()
                    .try_fold(value.clone(), |it, next| self.modified(it, next))
            }),
            OperatorKind::Colon if parameter.modifiers.is_empty() && !parameter.is_whole_list() => {
                let number = |word: &Word| usize::try_from(self.integer(site, word)?).ok();
                let range = number(&operator.operand)
                    .zip(operator.second.as_ref().map_or(Some(usize::MAX), number));
                each_text(&|text| {
                    range.map(|(offset, length)| text.chars().skip(offset).take(length).collect())
                })
            }
            OperatorKind::Case if !self.may_guess() && operator.operand.parts.is_empty() => {
                each_text(&|text| {
                    let (head, tail) = text.split_at_checked(if operator.symbol.len() == 1 {
                        text.len().min(1)
                    } else {
                        text.len()
                    })?;
                    match operator.symbol {
                        "," | ",," => Some(head.to_lowercase() + tail),
                        "^" | "^^" => Some(head.to_uppercase() + tail),
                        _ => None,
                    }
                })
            }
            OperatorKind::Colon
            | OperatorKind::Case
            | OperatorKind::Transform
            | OperatorKind::Names
            | OperatorKind::ZshOnly
            | OperatorKind::Unknown => vec![unknown()],
        }
    }

    /// `${name:-word}` and `${name:+word}`, and the same without the colon.
    fn choose(&self, site: Site<'p>, mut values: Vec<Value>, operator: &Operator) -> Vec<Value> {
        // A guess does not tell unset from empty.
        let asks_for_text = operator.symbol.starts_with(':') || self.may_guess();
        let counts = |value: &Value| if asks_for_text { value.is_filled() } else { value.is_set() };
        let can_be = |wanted: bool| values.iter().any(|value| counts(value) != Some(!wanted));
        let operand =
            |is_needed| if is_needed { self.word(site, &operator.operand) } else { Vec::new() };
        if operator.kind == OperatorKind::Alternative {
            let empty = (self.may_guess() || can_be(false)).then(Value::default);
            return self
                .distinct(operand(self.may_guess() || can_be(true)).into_iter().chain(empty));
        }
        let fallback = operand(can_be(false));
        values.retain(|value| counts(value) != Some(false));
        self.distinct(values.into_iter().chain(fallback))
    }

    /// Shells differ on the quotes and backslashes in a replacement.
    fn replacement(&self, site: Site<'p>, word: &Word) -> Option<String> {
        let is_even = word.parts.iter().all(|it| it.bare().is_some() || it.parameter().is_some());
        sole_constant(&self.word(site, word)).filter(|_| is_even || self.may_guess())
    }

    /// The trims that take a path apart, which need only its known end.
    fn trimmed_path(&self, value: &Value, operator: &Operator) -> Option<Value> {
        let is_sure = self.may_guess()
            || value.pieces.last()?.is_text() && value.pieces.last()?.text.contains('/');
        match (operator.symbol, &*operator.operand.constant().filter(|_| is_sure)?) {
            ("%", "/*") => value.folder(),
            ("##", "*/") => value.last_segment(),
            ("%", "/*/*") if self.may_guess() => value.folder()?.folder(),
            ("%", "/") if self.may_guess() => Some(value.clone()),
            _ => None,
        }
    }

    fn modified(&self, mut value: Value, modifier: &Modifier) -> Option<Value> {
        let recase = match modifier.letter {
            _ if modifier.has_argument => return None,
            'h' if self.may_guess() => return value.folder(),
            'a' | 'A' | 'P' if self.may_guess() => return Some(value),
            't' if self.may_guess() || !value.constant()?.ends_with('/') => {
                return value.last_segment();
            }
            'l' => str::to_lowercase,
            'u' => str::to_uppercase,
            _ => return None,
        };
        value.pieces.iter_mut().for_each(|piece| piece.text = recase(&piece.text).into());
        Some(value).filter(|it| !self.may_guess() && it.constant().is_some())
    }
}

/// `$0`, and each shell's way to name a sourced file.
fn names_own_file(parameter: &Parameter) -> bool {
    let is_prompt_escape =
        |operator: &Operator| matches!(operator.operand.constant().as_deref(), Some("%x" | "%N"));
    match parameter.name {
        _ if !parameter.marks.is_empty() => false,
        "" => parameter.nested.is_none() && parameter.operator.is_some_and(is_prompt_escape),
        name => {
            matches!(name, "0" | "BASH_SOURCE" | "ZSH_ARGZERO" | "ZSH_SCRIPT" | "funcsourcetrace")
        }
    }
}
