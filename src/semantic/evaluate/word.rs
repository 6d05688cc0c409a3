//! What a word may expand to, and into how many fields.

use super::value::joined;
use super::{Evaluator, Piece, PieceKind, Value};
use crate::base::source::Span;
use crate::semantic::{Site, Slot};
use crate::syntax::{OperatorKind, Parameter, Part, PartKind, Word};
use crate::targets::Feature;

impl<'p> Evaluator<'p> {
    pub(super) fn word(&self, site: Site<'p>, word: &Word) -> Vec<Value> {
        let mut values = vec![Value::default()];
        let mut parts = word.flat_parts().map(|(part, _)| part).peekable();
        while let Some(part) = parts.next() {
            let is_subscripted = || {
                part.parameter().is_some_and(|it| !it.braced)
                    && parts.peek().is_some_and(|next| matches!(next.kind, PartKind::Bare(text) | PartKind::Text(text) if text.starts_with('[')))
                    && self.has(site, Feature::UnbracedMarks)
            };
            let is_home = part.span.start == word.span.start
                && part.bare().is_some_and(|it| it.starts_with('~'));
            if !self.may_guess() && (is_home || { is_subscripted }()) {
                return vec![Value::unknown()];
            }
            values = self.joined(values, &self.part(site, part));
        }
        values
    }

    /// Each head followed by each tail. Where those are too many, a guess keeps some of them.
    pub(super) fn joined(&self, heads: Vec<Value>, tails: &[Value]) -> Vec<Value> {
        let most = self.most_values();
        let is_cut = heads.len() * tails.len() > most || heads.iter().any(Value::is_full);
        self.is_cut_short.set(self.is_cut_short.get() || is_cut);
        if is_cut && !self.may_guess() {
            vec![Value::unknown()]
        } else {
            joined(heads, tails, most)
        }
    }

    pub(super) fn part(&self, site: Site<'p>, part: &Part) -> Vec<Value> {
        let origin = site.origin(part.span);
        let one = |kind| vec![Value::of(kind, "", origin)];
        let slot = Slot::Substitution(part.span.start);
        let values = match &part.kind {
            PartKind::Parameter(parameter) => self.parameter(site, parameter, part.span),
            PartKind::Substitution(_) if self.may_guess() => {
                self.deeper_values(|| self.likely_output(site.children_in(slot)))
            }
            PartKind::Substitution(_) => self.output(site, slot),
            PartKind::Arithmetic { bracketed, expression } => {
                let number = (!self.may_guess() && !bracketed)
                    .then(|| self.integer(site, expression))
                    .flatten();
                number.map_or_else(
                    || one(PieceKind::Number),
                    |it| vec![Value::of(PieceKind::Text, &it.to_string(), origin)],
                )
            }
            // Not every shell has these quotes.
            PartKind::DollarQuoted(_) if !self.may_guess() => Vec::new(),
            _ => part.text().map(|text| literal(site, part, &text)).into_iter().collect(),
        };
        let mut values = if values.is_empty() { one(PieceKind::Unknown) } else { values };
        // A placeholder belongs where the unknown text is used, not where it came from.
        let pieces = values.iter_mut().flat_map(|value| &mut value.pieces);
        pieces.filter(|it| !it.is_text()).for_each(|it| it.origin = origin);
        values
    }

    /// The values of several words with a space between each two.
    pub(super) fn spaced(&self, site: Site<'p>, words: &[Word]) -> Vec<Value> {
        let mut values = vec![Value::default()];
        for (position, word) in words.iter().enumerate() {
            if position > 0 {
                let gap = Span { start: word.span.start - 1, end: word.span.start };
                values = self.joined(values, &[Value::of(PieceKind::Text, " ", site.origin(gap))]);
            }
            values = self.joined(values, &self.word(site, word));
        }
        values
    }

    /// Whether an argument surely gives no field or one; `None` if it may give several, or files.
    pub(super) fn count_fields(&self, site: Site<'p>, word: &Word) -> Option<usize> {
        let mut is_sure =
            !word.any_part(|part| part.parameter().is_some_and(Parameter::is_whole_list));
        let (mut may_stay, mut must_stay) = (false, false);
        for part in &word.parts {
            let is_quoted = !matches!(
                part.kind,
                PartKind::Bare(_)
                    | PartKind::Parameter(_)
                    | PartKind::Substitution(_)
                    | PartKind::CurrentShell { .. }
                    | PartKind::Arithmetic { .. }
            );
            if is_quoted {
                (may_stay, must_stay) = (true, true);
                continue;
            }
            let values = self.part(site, part);
            let stays_whole = |piece: &Piece| match piece.kind {
                PieceKind::Text if part.bare().is_some() => {
                    !piece.text.contains(['*', '?', '[', '{'])
                }
                PieceKind::Text => {
                    !piece.text.contains([' ', '\t', '\n', '*', '?', '['])
                        || part.commands().is_none()
                            && ![Feature::WordSplitting, Feature::PatternInVariable]
                                .iter()
                                .any(|it| self.has(site, *it))
                }
                kind => matches!(kind, PieceKind::Path | PieceKind::Number),
            };
            is_sure &= values.iter().flat_map(|it| &it.pieces).all(stays_whole);
            // Quotes in the operand, as in `${name:-""}`, keep an empty field.
            let has_quotes = |it: &Parameter| {
                it.words().any(|it| {
                    it.parts.iter().any(|it| it.bare().is_none() && it.parameter().is_none())
                })
            };
            may_stay |= values.iter().any(|it| it.is_filled() != Some(false))
                || part.parameter().is_some_and(has_quotes);
            must_stay |= values.iter().all(|it| it.is_filled() == Some(true));
        }
        (is_sure && may_stay == must_stay).then_some(usize::from(must_stay))
    }

    /// Whether a command holds an expansion that can end its shell.
    pub(super) fn may_stop(&self, site: Site<'p>) -> bool {
        let stops = |part: &Part| {
            let Some(parameter) = part.parameter() else {
                return matches!(part.kind, PartKind::Arithmetic { expression, .. } if self.integer(site, expression).is_none() || !self.has(site, Feature::ArithmeticExtensions));
            };
            let needs = match parameter.operator_kind() {
                _ if !parameter.is_unadorned() && parameter.marks != "#" => Feature::ParameterFlags,
                Some(OperatorKind::Replace) => Feature::PatternReplacement,
                Some(OperatorKind::Case) => Feature::CaseConversion,
                Some(OperatorKind::Colon) if parameter.modifiers.is_empty() => Feature::Substring,
                Some(OperatorKind::Colon) => Feature::Modifiers,
                Some(
                    OperatorKind::Require
                    | OperatorKind::Transform
                    | OperatorKind::Names
                    | OperatorKind::ZshOnly
                    | OperatorKind::Unknown,
                ) => return true,
                _ if !parameter.subscripts.is_empty() => Feature::Arrays,
                Some(
                    OperatorKind::Default
                    | OperatorKind::AssignDefault
                    | OperatorKind::Alternative
                    | OperatorKind::Trim,
                )
                | None => return false,
            };
            !self.has(site, needs)
        };
        let names_command =
            |word: &Word| word.plain().is_some_and(|it| it.len() > 1 && it.starts_with('='));
        site.subtree().any(|it| {
            it.any_part(stops)
                || it.arguments().iter().any(names_command)
                    && self.has(it, Feature::EqualsExpansion)
        })
    }

    /// The values of a word that the shell splits, so that no single one holds a whole list.
    pub(super) fn fields(&self, site: Site<'p>, word: &Word) -> Vec<Value> {
        if !self.may_guess() {
            return if self.count_fields(site, word) == Some(1) {
                self.word(site, word)
            } else {
                vec![Value::unknown()]
            };
        }
        if let Some(first) = first_of_range(site, word) {
            let origin = site.origin(word.span);
            return vec![
                Value::of(PieceKind::Text, &first.to_string(), origin),
                Value::of(PieceKind::Number, "", origin),
            ];
        }
        let mut values = self.word(site, word);
        let is_pattern = |text: &str| text.contains(['*', '?', '[', '{']);
        if word.parts.iter().filter_map(Part::bare).any(is_pattern) {
            let pieces = values.iter_mut().flat_map(|value| &mut value.pieces);
            pieces
                .filter(|it| it.is_text() && is_pattern(&it.text))
                .for_each(|it| it.kind = PieceKind::Glob);
        }
        let is_split = word
            .parts
            .iter()
            .any(|part| matches!(part.kind, PartKind::Parameter(_) | PartKind::Substitution(_)));
        if !is_split {
            return values;
        }
        let one_of = |value: Value| match value.constant() {
            Some(text) => {
                let origin = site.origin(word.span);
                text.split_whitespace().map(|it| Value::of(PieceKind::Text, it, origin)).collect()
            }
            None if word.parts.len() == 1 => {
                let from = value.pieces.iter().find_map(|piece| match piece.kind {
                    PieceKind::Output(unit, node) => Some(PieceKind::Input(unit, node)),
                    _ => None,
                });
                vec![Value::of(from.unwrap_or(PieceKind::Unknown), "", site.origin(word.span))]
            }
            None => vec![value],
        };
        values.into_iter().flat_map(one_of).collect()
    }
}

/// Where `{0..9}` or `$(seq 0 9)` starts.
fn first_of_range(site: Site, word: &Word) -> Option<u32> {
    let [part] = &*word.parts else { return None };
    if let Some(range) = part.bare() {
        return range.strip_prefix('{')?.strip_suffix('}')?.split_once("..")?.0.parse().ok();
    }
    part.commands()?;
    let seq = site
        .children_in(Slot::Substitution(part.span.start))
        .next()
        .filter(|it| it.name() == "seq")?;
    if let [first, _, ..] = seq.arguments() { first.plain()?.parse().ok() } else { Some(1) }
}

/// Literal text. In embedded text, each placeholder turns back into what it stands for.
fn literal(site: Site, part: &Part, text: &str) -> Value {
    let quotes = match part.kind {
        PartKind::SingleQuoted(_) => (1, 1),
        PartKind::DollarQuoted(_) => (2, 1),
        PartKind::Escaped(_) => (1, 0),
        _ => (0, 0),
    };
    let span = Span { start: part.span.start + quotes.0, end: part.span.end - quotes.1 };
    let piece = |span| Piece {
        kind: PieceKind::Text,
        text: site.text(span).into(),
        origin: site.origin(span),
    };
    let Some(embedding) = site.unit.embedding.as_ref().filter(|_| text.len() == span.len()) else {
        return Value::of(PieceKind::Text, text, site.origin(span));
    };
    let (mut pieces, mut done) = (Vec::new(), span.start);
    let first = embedding.pieces.partition_point(|(start, _)| *start < span.start);
    for (index, (start, outer)) in embedding.pieces.iter().enumerate().skip(first) {
        let end =
            embedding.pieces.get(index + 1).map_or(site.unit.source.text.len() as u32, |it| it.0);
        if end > span.end {
            break;
        }
        if !outer.is_text() {
            pieces.extend([piece(Span { start: done, end: *start }), outer.clone()]);
            done = end;
        }
    }
    pieces.push(piece(Span { start: done, end: span.end }));
    pieces.retain(|piece| !piece.is_text() || !piece.text.is_empty());
    Value { pieces }
}
