//! What a word may expand to, through assignments, function calls and sourced files.

use std::cell::{Cell, RefCell};

use super::value::{MOST_VALUES, distinct, joined};
use super::{Assignment, Origin, Piece, PieceKind, Value, Write, Written};
use crate::base::source::Span;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Operator, OperatorKind, Parameter, Part, PartKind, Word};

/// Limits that keep one question cheap. Past them a value is simply unknown.
const MOST_STEPS: usize = 400;
const MOST_DEPTH: usize = 12;
const MOST_CALLERS: usize = 12;

impl<'p> Site<'p> {
    /// The values of one of this command's words, latest assignment first. Never empty.
    pub fn values(self, word: &'p Word<'p>) -> Vec<Value> {
        Evaluator::default().word(self, word)
    }

    pub fn values_of_part(self, part: &'p Part<'p>) -> Vec<Value> {
        Evaluator::default().part(self, part)
    }

    /// The values of a variable, or of an array's elements, as this command begins.
    pub fn values_of_variable(self, name: &str) -> Vec<Value> {
        Evaluator::default().variable(self, name, Span { end: self.span().start, ..self.span() })
    }

    /// The one text that a word can have, if the script spells all of it.
    pub fn constant(self, word: &'p Word<'p>) -> Option<String> {
        if let Some(text) = word.constant() {
            return Some(text.into_owned());
        }
        let texts: Option<Vec<String>> = self.values(word).iter().map(Value::constant).collect();
        let mut texts = texts?;
        texts.dedup();
        texts.pop().filter(|_| texts.is_empty())
    }

    /// The value of `IFS`, where this function or the top level plainly sets it.
    pub fn separators(self) -> Option<String> {
        let latest = *self.reaching("IFS").assignments.first()?;
        let is_in_sight = latest.site.function().is_none_or(|it| Some(it) == self.function());
        let Written::Scalar(word) = latest.write.what else { return None };
        word.constant().filter(|_| is_in_sight).map(String::from)
    }

    pub(super) fn origin(self, span: Span) -> Origin {
        Origin { unit: self.unit.id, span }
    }
}

#[derive(Default)]
pub(super) struct Evaluator<'p> {
    steps: Cell<usize>,
    /// The writes under evaluation, to cut cycles such as `a="$a b"` in a loop.
    active: RefCell<Vec<&'p Write<'p>>>,
    /// The calls whose output is under evaluation, so that `$1` means their argument.
    pub calls: RefCell<Vec<Site<'p>>>,
    depth: Cell<usize>,
}

impl<'p> Evaluator<'p> {
    pub fn word(&self, site: Site<'p>, word: &'p Word<'p>) -> Vec<Value> {
        let mut values = vec![Value::default()];
        for (part, _) in word.flat_parts() {
            values = joined(values, &self.part(site, part));
        }
        values
    }

    /// Runs `evaluate` unless the limits are reached.
    pub fn deeper(&self, evaluate: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > MOST_STEPS || self.depth.get() > MOST_DEPTH {
            return vec![Value::of(PieceKind::Unknown, "", Origin::default())];
        }
        self.depth.set(self.depth.get() + 1);
        let values = evaluate();
        self.depth.set(self.depth.get() - 1);
        values
    }

    fn part(&self, site: Site<'p>, part: &'p Part<'p>) -> Vec<Value> {
        let one = |kind| vec![Value::of(kind, "", site.origin(part.span))];
        let values = match &part.kind {
            PartKind::Parameter(parameter) => self.parameter(site, parameter, part.span),
            PartKind::Substitution(_) => {
                self.deeper(|| self.output(site.children_in(Slot::Substitution(part.span.start))))
            }
            PartKind::Arithmetic { .. } => one(PieceKind::Number),
            _ => part.text().map(|text| literal(site, part, &text)).into_iter().collect(),
        };
        let mut values = if values.is_empty() { one(PieceKind::Unknown) } else { values };
        // A placeholder belongs where the unknown text is used, not where it came from.
        let pieces = values.iter_mut().flat_map(|value| &mut value.pieces);
        pieces.filter(|it| !it.is_text()).for_each(|it| it.origin = site.origin(part.span));
        values
    }

    fn parameter(&self, site: Site<'p>, parameter: &'p Parameter<'p>, span: Span) -> Vec<Value> {
        let name = parameter.name;
        let one = |kind| vec![Value::of(kind, name, site.origin(span))];
        if parameter.marks.contains(['#', '+']) || matches!(name, "$" | "!" | "?" | "#") {
            return one(PieceKind::Number);
        }
        let names_own_file = matches!(name, "0" | "BASH_SOURCE" | "ZSH_ARGZERO" | "ZSH_SCRIPT")
            || name.starts_with("funcsourcetrace")
            || name.is_empty()
                && parameter.nested.is_none()
                && matches!(&*site.text(span), text if text.contains("%x") || text.contains("%N"));
        let values = match &parameter.nested {
            _ if names_own_file => own_path(site, span),
            _ if parameter.marks.contains('!') => return one(PieceKind::Unknown),
            Some(nested) => self.word(site, nested),
            None if parameter.subscripts.first().and_then(Word::plain).unwrap_or(name) == "*" => {
                one(PieceKind::Joined)
            }
            None => self.variable(site, name, span),
        };
        match &parameter.operator {
            Some(_) if name.is_empty() && names_own_file => values,
            Some(operator) => self.operate(site, values, operator, span),
            None => values,
        }
    }

    fn operate(
        &self,
        site: Site<'p>,
        values: Vec<Value>,
        operator: &'p Operator<'p>,
        span: Span,
    ) -> Vec<Value> {
        let unknown = || Value::of(PieceKind::Unknown, "", site.origin(span));
        let each = |change: &dyn Fn(&Value) -> Option<Value>| {
            distinct(values.iter().map(|value| change(value).unwrap_or_else(unknown)))
        };
        let operand = &operator.operand;
        let edit = |value: &Value| {
            Some(Value::of(
                PieceKind::Text,
                &super::edited(&value.constant()?, operator)?,
                site.origin(span),
            ))
        };
        if matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace | OperatorKind::Colon)
            && let Some(edited) = values.iter().map(edit).collect()
        {
            return edited;
        }
        match operator.kind {
            OperatorKind::Default | OperatorKind::AssignDefault => {
                let is_set = |value: &Value| {
                    value.pieces.iter().any(|it| it.is_known() && !it.text.is_empty())
                };
                let fallback =
                    if values.iter().all(is_set) { vec![] } else { self.word(site, operand) };
                distinct(
                    values
                        .into_iter()
                        .filter(|it| it.constant().as_deref() != Some(""))
                        .chain(fallback),
                )
            }
            OperatorKind::Require => values,
            OperatorKind::Alternative => {
                distinct(self.word(site, operand).into_iter().chain([Value::default()]))
            }
            OperatorKind::Trim => match (operator.symbol, operand.constant().as_deref()) {
                ("%", Some("/*")) => each(&Value::folder),
                ("%", Some("/*/*")) => each(&|value| value.folder()?.folder()),
                ("##", Some("*/")) => each(&Value::last_segment),
                ("%", Some("/")) => values,
                _ => vec![unknown()],
            },
            OperatorKind::Colon => {
                let modifiers = site.text(Span { start: operand.span.start, end: span.end - 1 });
                each(&|value| {
                    modifiers.split(':').try_fold(value.clone(), |value, modifier| match modifier {
                        "h" => value.folder(),
                        "t" => value.last_segment(),
                        "a" | "A" | "P" => Some(value),
                        _ => None,
                    })
                })
            }
            OperatorKind::Replace
            | OperatorKind::Case
            | OperatorKind::Transform
            | OperatorKind::Names
            | OperatorKind::ZshOnly
            | OperatorKind::Unknown => vec![unknown()],
        }
    }

    fn variable(&self, site: Site<'p>, name: &str, span: Span) -> Vec<Value> {
        let from_outside = Value::of(PieceKind::Variable, name, site.origin(span));
        let values = self.deeper(|| {
            if name == "@" || name.starts_with(|c: char| c.is_ascii_digit()) {
                return self.positional(site, name.parse().ok(), &from_outside);
            }
            let reaching = site.reaching_at(name, span.start);
            // An append is evaluated with all that came before it, which then needs no turn.
            let appends_surely =
                |it: &Assignment| it.write.appends && it.site.surely_runs_before(site);
            let needed = reaching.assignments.iter().position(appends_surely).map(|it| it + 1);
            let assignments = reaching.assignments.iter().take(needed.unwrap_or(usize::MAX));
            let outside = (!reaching.is_closed && needed.is_none()).then(|| from_outside.clone());
            distinct(assignments.flat_map(|it| self.assigned(*it)).chain(outside))
        });
        if values.is_empty() {
            return vec![from_outside];
        }
        values.into_iter().map(|value| value.named(name)).collect()
    }

    fn assigned(&self, Assignment { site, write }: Assignment<'p>) -> Vec<Value> {
        if self.active.borrow().iter().any(|it| std::ptr::eq(*it, write)) {
            return Vec::new();
        }
        self.active.borrow_mut().push(write);
        let one = |kind| vec![Value::of(kind, &write.name, site.origin(write.span))];
        let all = |words: &mut dyn Iterator<Item = &'p Word<'p>>| {
            distinct(words.take(4 * MOST_VALUES).flat_map(|word| self.fields(site, word)))
        };
        let values = match write.what {
            Written::Scalar(word) if write.appends => {
                joined(self.variable(site, &write.name, write.span), &self.word(site, word))
            }
            Written::Scalar(word)
                if word.sole_parameter().is_some_and(Parameter::is_whole_list) =>
            {
                one(PieceKind::Joined)
            }
            Written::Scalar(word) | Written::Fallback(word) | Written::Element(_, Some(word)) => {
                self.word(site, word)
            }
            Written::Array(elements) => all(&mut elements.iter().map(|element| &element.value)),
            Written::Item(Some(words)) | Written::Words(words) => all(&mut words.iter()),
            Written::Item(None) => self.variable(site, "@", write.span),
            Written::Input | Written::InputArray => {
                let formatted = (site.name() == "printf").then(|| self.formatted(site)).flatten();
                formatted.unwrap_or_else(|| one(PieceKind::Input(site.unit.id, site.node)))
            }
            Written::Number => one(PieceKind::Number),
            Written::Declared | Written::Unset => vec![Value::default()],
            Written::Element(_, None) => one(PieceKind::Unknown),
        };
        self.active.borrow_mut().pop();
        values
    }

    /// The values of a word that the shell splits, so that no single one holds a whole list.
    fn fields(&self, site: Site<'p>, word: &'p Word<'p>) -> Vec<Value> {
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

    /// `$n`, or with no `position` each of `$@`.
    fn positional(
        &self,
        site: Site<'p>,
        position: Option<usize>,
        from_outside: &Value,
    ) -> Vec<Value> {
        let pick = |at: Site<'p>, words: &'p [Word<'p>], position: Option<usize>| {
            let spreads = |word: &Word| word.sole_parameter().is_some_and(Parameter::is_whole_list);
            match position {
                Some(n) if words.iter().take(n).any(spreads) => vec![from_outside.clone()],
                Some(n) => words
                    .get(n.wrapping_sub(1))
                    .map_or(vec![Value::default()], |it| self.fields(at, it)),
                None => distinct(words.iter().flat_map(|word| self.fields(at, word))),
            }
        };
        let changes = site.reaching("@").assignments;
        let position = match changes.first().map(|it| (it.site, it.write.what)) {
            Some((at, Written::Words(words))) => return self.deeper(|| pick(at, words, position)),
            Some(_) => return vec![from_outside.clone()],
            None => position,
        };
        let Some(function) = site.function() else { return vec![from_outside.clone()] };
        if let CommandKind::Function(definition) = function.kind()
            && definition.names.is_empty()
        {
            return pick(function, definition.arguments, position);
        }
        let bound =
            self.calls.borrow().iter().rev().copied().find(|it| it.callee() == Some(function));
        let callers: Vec<Site> = match bound {
            Some(call) => vec![call],
            None => function
                .callers()
                .filter(|it| !function.contains(*it))
                .take(MOST_CALLERS + 1)
                .collect(),
        };
        let more =
            (callers.is_empty() || callers.len() > MOST_CALLERS).then(|| from_outside.clone());
        distinct(
            callers.into_iter().flat_map(|call| pick(call, call.arguments(), position)).chain(more),
        )
    }
}

impl Site<'_> {
    /// Whether this command has surely run by the time of `later`.
    pub fn surely_runs_before(self, later: Site) -> bool {
        self.unit.id == later.unit.id
            && self.node < later.node
            && self.function() == later.function()
            && self.effect_on(Some(later)) == super::reaching::Effect::Surely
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

fn own_path(site: Site, span: Span) -> Vec<Value> {
    vec![Value::of(
        PieceKind::Path,
        &site.unit.source.real_path.to_string_lossy(),
        site.origin(span),
    )]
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
