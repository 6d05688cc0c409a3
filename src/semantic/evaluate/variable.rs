//! The values of a variable, through assignments, function calls and sourced files.

use super::status::Status;
use super::{Evaluator, PieceKind, Value};
use crate::base::source::Span;
use crate::semantic::{Assignment, Site, Written};
use crate::syntax::{CommandKind, Parameter, Word};
use crate::targets::{self, Feature, Identity};

const MOST_CALLERS: usize = 12;

impl<'p> Evaluator<'p> {
    /// What an expansion reads, before its operator.
    pub(super) fn element(&self, site: Site<'p>, parameter: &Parameter, span: Span) -> Vec<Value> {
        let index = match &*parameter.subscripts {
            [] => Some(None),
            [subscript] => self.integer(site, subscript).map(Some),
            _ => None,
        };
        let values = self.element_at(site, parameter.name, index.flatten(), span);
        let is_unset = values.iter().all(|it| it.is_set() == Some(false));
        if index.is_some() || is_unset { values } else { vec![Value::unknown()] }
    }

    /// Of arrays, only the shell's own are known.
    pub(super) fn element_at(
        &self,
        site: Site<'p>,
        name: &str,
        index: Option<i64>,
        span: Span,
    ) -> Vec<Value> {
        let text = |text: &str| Value::of(PieceKind::Text, text, site.origin(span));
        if let Some(values) = self.system_variable(site, name, span) {
            return values;
        }
        let identity = self.viewpoint.and_then(|it| targets::identity(name, it.shell));
        let Some(identity) = identity else {
            return if index.is_some() {
                vec![Value::unknown()]
            } else {
                self.variable(site, name, span)
            };
        };
        self.ask_shell_if(true);
        let position = match index {
            Some(_) if self.has(site, Feature::OneBasedArrays) => None,
            index => usize::try_from(index.unwrap_or(0)).ok(),
        };
        let own = match (identity, position) {
            (Identity::Unset, _) => Some(Value::unset()),
            (Identity::Known(elements), Some(position)) => {
                elements.get(position).map(|it| text(it))
            }
            (Identity::Ending(end), Some(0)) => {
                Some(Value::of(PieceKind::Path, "", site.origin(span)).followed_by(&text(end)))
            }
            (Identity::Known(_) | Identity::Ending(_), _) => None,
        };
        // A write elsewhere is most often a test's way to fake a shell.
        let reaching = site.reaching_in_scope(name, span.start);
        let written =
            reaching.assignments.iter().flat_map(|it| self.deeper_values(|| self.assigned(*it)));
        let own = (!reaching.is_closed).then(|| own.unwrap_or_else(Value::unknown));
        self.distinct(
            written.map(|it| if index.is_some() { Value::unknown() } else { it }).chain(own),
        )
    }

    pub(super) fn variable(&self, site: Site<'p>, name: &str, span: Span) -> Vec<Value> {
        let one = |kind, text: &str| vec![Value::of(kind, text, site.origin(span))];
        match (name, self.state_at(site, |it| (it.status, it.variables.get(name).cloned()))) {
            ("?", Some((Status::Code(code), _))) => return one(PieceKind::Text, &code.to_string()),
            ("$" | "?" | "#", _) => return one(PieceKind::Number, name),
            ("!", _) if self.may_guess() => return one(PieceKind::Number, name),
            (_, Some((_, Some(values)))) => return values.to_vec(),
            _ => {}
        }
        let from_outside = Value::of(PieceKind::Variable, name, site.origin(span));
        let values = self.deeper_values(|| match name.parse() {
            Ok(position) => self.positional(site, Some(position), &from_outside),
            Err(_) if name == "@" => self.positional(site, None, &from_outside),
            Err(_) => self.written(site, name, span, from_outside.clone()),
        });
        if values.is_empty() {
            return vec![from_outside];
        }
        values.into_iter().map(|value| value.named(name)).collect()
    }

    fn written(&self, site: Site<'p>, name: &str, span: Span, from_outside: Value) -> Vec<Value> {
        let mut reaching = match self.arriving {
            Some(viewpoint) => site.arriving_at(name, span.start, viewpoint),
            None => site.reaching_at(name, span.start, None),
        };
        let below = self.viewpoint.and_then(|it| it.below());
        let is_guarded = below.is_some_and(|below| {
            let others = reaching.assignments.iter().filter(|it| !it.site.surely_runs_before(site));
            let mut kept_away = others.map(|it| it.site.bypassed_by(site, below.level));
            kept_away.any(|it| !it.is_empty() && !(it & site.reach_at(below.level)).is_empty())
        });
        if is_guarded {
            reaching = site.reaching_at(name, span.start, below);
        }
        // An append is evaluated with all that came before it, which then needs no turn.
        let appends_surely = |it: &Assignment| it.write.appends && it.site.surely_runs_before(site);
        let needed = reaching.assignments.iter().position(appends_surely).map(|it| it + 1);
        let assignments = reaching.assignments.iter().take(needed.unwrap_or(usize::MAX));
        let had_asked = self.has_asked_shell.replace(false);
        self.ask_shell_if(is_guarded);
        let values = self.distinct(assignments.flat_map(|it| self.assigned(*it)));
        // A variable that is set by shell is a flag, and comes from nowhere else.
        let is_flag =
            is_guarded || self.has_asked_shell() && values.iter().all(|it| it.constant().is_some());
        self.has_asked_shell.set(self.has_asked_shell() || had_asked);
        // A function that sets it is taken to have run. So is a write unless it is set already.
        let has_run = |it: &Assignment| {
            let is_asked = |it: Site| {
                it.children().next().is_some_and(|it| it.subtree().any(|it| it.reads(name)))
            };
            it.site.function().is_some_and(|it| Some(it) != site.function())
                || is_guarded && it.site.lineage_in_scope().any(is_asked)
        };
        let is_set = reaching.is_closed
            || needed.is_some()
            || is_flag && reaching.assignments.iter().any(has_run);
        let outside = (!is_set).then(|| if is_guarded { Value::unset() } else { from_outside });
        let dropped = (reaching.is_cut_short && needed.is_none()).then(Value::unknown);
        self.distinct(values.into_iter().chain(outside).chain(dropped))
    }

    fn assigned(&self, Assignment { site, write }: Assignment<'p>) -> Vec<Value> {
        if self.active.borrow().iter().any(|it| std::ptr::eq(*it, write)) {
            return if self.may_guess() { Vec::new() } else { vec![Value::unknown()] };
        }
        self.active.borrow_mut().push(write);
        let one = |kind| vec![Value::of(kind, &write.name, site.origin(write.span))];
        let all = |words: &mut dyn Iterator<Item = &'p Word<'p>>| {
            self.distinct(
                words.take(4 * self.most_values()).flat_map(|word| self.fields(site, word)),
            )
        };
        let is_converted = |word: &Word| {
            write.attributes.contains(|letter| "lunaALRZEF".contains(letter))
                || write.attributes.contains('i')
                    && word.plain().is_none_or(|it| it.parse::<u32>().is_err())
        };
        let values = match write.what {
            Written::Scalar(word) if !self.may_guess() && is_converted(word) => {
                one(PieceKind::Unknown)
            }
            Written::Array(_) | Written::Words(_) | Written::Element(..) | Written::Input
                if !self.may_guess() =>
            {
                one(PieceKind::Unknown)
            }
            Written::Unset if !self.may_guess() => vec![Value::unset()],
            Written::Declared if !self.may_guess() => vec![Value::unset(), Value::default()],
            Written::Scalar(word) if write.appends => self.joined(
                self.variable(site, &write.name, write.span)
                    .into_iter()
                    .map(Value::or_empty)
                    .collect(),
                &self.word(site, word),
            ),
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

    /// `$n`, or with no `position` each of `$@`.
    fn positional(
        &self,
        site: Site<'p>,
        position: Option<usize>,
        from_outside: &Value,
    ) -> Vec<Value> {
        let pick = |at: Site<'p>, words: &'p [Word<'p>], position: Option<usize>| {
            let spreads = |word: &Word| word.sole_parameter().is_some_and(Parameter::is_whole_list);
            let is_one = |word: &Word| self.count_fields(at, word) == Some(1);
            match position {
                Some(n)
                    if words.iter().take(n).any(spreads)
                        || !self.may_guess() && !words.iter().take(n).all(is_one) =>
                {
                    vec![from_outside.clone()]
                }
                Some(n) => words.get(n.wrapping_sub(1)).map_or(
                    vec![if self.may_guess() { Value::default() } else { Value::unset() }],
                    |it| self.fields(at, it),
                ),
                None => self.distinct(words.iter().flat_map(|word| self.fields(at, word))),
            }
        };
        let changes = site.reaching("@").assignments;
        if !self.may_guess() && (!changes.is_empty() || position.is_none_or(|it| it == 0)) {
            return vec![from_outside.clone()];
        }
        let position = match changes.first().map(|it| (it.site, it.write.what)) {
            Some((at, Written::Words(words))) => {
                return self.deeper_values(|| pick(at, words, position));
            }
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
            // A caller may be out of sight.
            None if !self.may_guess() => Vec::new(),
            None => function
                .callers()
                .filter(|it| !function.contains(*it))
                .filter(|it| self.arriving.is_none_or(|viewpoint| it.may_run_under(viewpoint)))
                .take(MOST_CALLERS + 1)
                .collect(),
        };
        let more =
            (callers.is_empty() || callers.len() > MOST_CALLERS).then(|| from_outside.clone());
        self.distinct(
            callers.into_iter().flat_map(|call| pick(call, call.arguments(), position)).chain(more),
        )
    }
}
