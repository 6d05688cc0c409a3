//! What the commands in a substitution print, as far as their text shows it.

use super::evaluate::Evaluator;
use super::value::{distinct, joined};
use super::{PieceKind, Value};
use crate::base::source::Span;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Connector, Word};

/// A function with more commands than this is not searched for what it prints.
const LARGEST_FUNCTION: usize = 60;

impl<'p> Evaluator<'p> {
    pub(super) fn output(&self, commands: impl Iterator<Item = Site<'p>>) -> Vec<Value> {
        let steps: Vec<Site> = commands.flat_map(sequence).collect();
        let Some(&last) = steps.last() else { return Vec::new() };
        let change = steps.iter().rev().find(|step| matches!(step.name(), "cd" | "pushd"));
        let known = match change {
            Some(change) if steps.iter().any(|step| step.name() == "pwd") => {
                self.first_operand(*change, "")
            }
            _ => self.printed_by(last),
        };
        known.filter(|values| !values.is_empty()).unwrap_or_else(|| {
            vec![Value::of(
                PieceKind::Output(last.unit.id, last.node),
                "",
                last.origin(last.span()),
            )]
        })
    }

    fn first_operand(&self, site: Site<'p>, with_value: &str) -> Option<Vec<Value>> {
        Some(self.word(site, site.flags(with_value).operands.first()?))
    }

    fn printed_by(&self, site: Site<'p>) -> Option<Vec<Value>> {
        let origin = site.origin(site.span());
        let each = |change: fn(&Value) -> Option<Value>| {
            self.first_operand(site, "")?.iter().map(change).collect::<Option<Vec<_>>>()
        };
        if let Some(function) = site.callee() {
            return self.printed_by_function(site, function);
        }
        match site.name() {
            "dirname" => each(Value::folder),
            "basename" if site.arguments().len() == 1 => each(Value::last_segment),
            "realpath" | "readlink" | "greadlink" | "grealpath" => self.first_operand(site, ""),
            "pwd" => Some(vec![Value::of(PieceKind::Variable, "PWD", origin)]),
            "git" if site.arguments().iter().any(|it| it.plain() == Some("--show-toplevel")) => {
                let root = site.unit.source.work_tree.as_ref()?;
                Some(vec![Value::of(PieceKind::Path, &root.to_string_lossy(), origin)])
            }
            "cat" if site.arguments().is_empty() => {
                Some(self.word(site, site.command().redirects.iter().find_map(|it| it.body())?))
            }
            "echo" => Some(self.spaced(site, site.flags("").operands)),
            "printf" => self.formatted(site),
            _ => None,
        }
    }

    /// What a `printf` gives, if its format only has one `%s`, `%q` or `%d` for each argument.
    pub(super) fn formatted(&self, site: Site<'p>) -> Option<Vec<Value>> {
        let (format, arguments) = site.flags("v").operands.split_first()?;
        let format = self.word(site, format);
        let [Value { pieces }] = &format[..] else { return None };
        let [piece] = &pieces[..] else { return None };
        let text =
            piece.is_text().then(|| piece.text.strip_suffix("\\n").unwrap_or(&piece.text))?;
        let conversions =
            ["%s", "%q", "%d"].map(|it| text.matches(it).count()).iter().sum::<usize>();
        if text.contains('\\') || [conversions, text.matches('%').count()] != [arguments.len(); 2] {
            return None;
        }
        let literal = |range: std::ops::Range<usize>| {
            let start = piece.origin.span.start as usize;
            let span = Span::new(start + range.start, start + range.end);
            let whole = Value::of(
                PieceKind::Text,
                &text[range.clone()],
                super::Origin { span, ..piece.origin },
            );
            [if range.is_empty() { Value::default() } else { whole }]
        };
        let (mut values, mut done) = (vec![Value::default()], 0);
        for ((at, _), argument) in text.match_indices('%').zip(arguments) {
            values = joined(joined(values, &literal(done..at)), &self.word(site, argument));
            done = at + 2;
        }
        Some(joined(values, &literal(done..text.len())))
    }

    pub(super) fn spaced(&self, site: Site<'p>, words: &'p [Word<'p>]) -> Vec<Value> {
        let mut values = vec![Value::default()];
        for (position, word) in words.iter().enumerate() {
            if position > 0 {
                let gap = Span { start: word.span.start - 1, end: word.span.start };
                values = joined(values, &[Value::of(PieceKind::Text, " ", site.origin(gap))]);
            }
            values = joined(values, &self.word(site, word));
        }
        values
    }

    /// Each `echo` or `printf` of the function is one answer, if nothing else in it prints.
    fn printed_by_function(&self, call: Site<'p>, function: Site<'p>) -> Option<Vec<Value>> {
        if function.subtree().len() > LARGEST_FUNCTION {
            return None;
        }
        let prints = |site: &Site| {
            let is_captured =
                site.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Substitution(_)));
            let is_silent = site.name() != "echo"
                && site.name() != "printf"
                && crate::targets::is_builtin(site.name());
            !site.words().is_empty()
                && !is_silent
                && !is_captured
                && !site.redirects_in_force().any(|it| it.diverts(1))
        };
        let printers: Vec<Site> = function.subtree().filter(prints).collect();
        let is_one_answer = |site: &Site| {
            matches!(site.name(), "echo" | "printf" | "cat" | "dirname" | "realpath")
                && !site.lineage_in_scope().any(|it| it.is_loop() || it.starts_subshell())
                && !site.later_siblings().any(|later| printers.contains(&later))
        };
        if !printers.iter().all(is_one_answer) {
            return None;
        }
        self.calls.borrow_mut().push(call);
        let values =
            distinct(printers.iter().flat_map(|&it| self.deeper(|| self.output([it].into_iter()))));
        self.calls.borrow_mut().pop();
        Some(values)
    }
}

impl<'p> Site<'p> {
    /// The values of several words with a space between each two, as `eval` and `echo` join them.
    pub fn values_spaced(self, words: &'p [Word<'p>]) -> Vec<Value> {
        Evaluator::default().spaced(self, words)
    }
}

/// The operands of `a && b`, up to a fallback after `||`.
fn sequence(site: Site) -> Vec<Site> {
    let CommandKind::AndOr { connectors, .. } = site.kind() else { return vec![site] };
    let operands: Vec<Site> = site.children().collect();
    let fallback = connectors.iter().position(|it| *it == Connector::Or);
    operands[..fallback.map_or(operands.len(), |at| at + 1)].to_vec()
}
