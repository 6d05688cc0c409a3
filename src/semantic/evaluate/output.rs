//! What the commands in a substitution print, as far as their text shows it.

use std::rc::Rc;

use super::execute::State;
use super::value::{distinct, sole_constant};
use super::{Evaluator, PieceKind, Value};
use crate::base::source::Span;
use crate::semantic::{Site, Slot, Written, writes_of};
use crate::syntax::{CommandKind, Connector};
use crate::targets;

/// A function with more commands than this is not searched for what it prints.
const LARGEST_FUNCTION: usize = 60;

impl<'p> Evaluator<'p> {
    /// What a substitution gives.
    pub(super) fn output(&self, parent: Site<'p>, slot: Slot) -> Vec<Value> {
        // Most substitutions end in a program whose output is unknown, and need no run.
        let last = parent
            .children_in(slot)
            .last()
            .map(|it| it.last_child().filter(|_| it.command().simple().is_none()).unwrap_or(it));
        let is_program = |it: &Site| {
            !it.name().is_empty()
                && !matches!(it.name(), "tr" | "uname")
                && !targets::is_common_builtin(it.name())
                && it.callee().is_none()
        };
        if last.filter(is_program).is_some()
            && !parent.children_in(slot).flat_map(Site::subtree).any(asks_process)
        {
            return Vec::new();
        }
        let mut values = self.run_subshell(parent, slot).output.unwrap_or_default().to_vec();
        for pieces in values.iter_mut().map(|value| &mut value.pieces) {
            while pieces
                .pop_if(|it| it.is_text() && it.text.trim_end_matches('\n').is_empty())
                .is_some()
            {}
            if let Some(last) = pieces.last_mut().filter(|it| it.is_text()) {
                last.text = last.text.trim_end_matches('\n').into();
            }
        }
        values
    }

    pub(super) fn after_printing(&self, site: Site<'p>, so_far: Rc<[Value]>) -> Rc<[Value]> {
        if site.redirects_in_force().any(|it| it.diverts(1))
            || site.is_test()
            || site.words().is_empty() && site.command().simple().is_some()
        {
            return so_far;
        }
        let printed = self.printed(site).unwrap_or_else(|| vec![Value::unknown()]);
        self.joined(so_far.to_vec(), &printed).into()
    }

    /// What the stage before this one prints.
    pub(super) fn piped_into(&self, site: Site<'p>) -> Vec<Value> {
        let Slot::Stage(stage @ 1..) = site.slot() else { return Vec::new() };
        let before = site.parent().and_then(|it| it.children_in(Slot::Stage(stage - 1)).next());
        let before = before.filter(|it| !self.may_stop(*it));
        before.and_then(|it| self.deeper(|| self.printed(it))?).unwrap_or_default()
    }

    fn printed(&self, site: Site<'p>) -> Option<Vec<Value>> {
        let text = |text: &str| Value::of(PieceKind::Text, text, site.origin(site.span()));
        let line = |values| Some(self.joined(values, &[text("\n")]));
        if let Some(function) = site.callee() {
            let state = State { output: Some([Value::default()].into()), ..State::default() };
            return self.call(site, function, &state).output.map(|it| it.to_vec());
        }
        if site.subtree().any(asks_process) {
            // Whatever filters follow, they are there to leave the shell's name.
            self.ask_shell_if(true);
            let shell = self.viewpoint?.shell;
            let folder = if site.name() == "readlink" { "/usr/bin/" } else { "" };
            return line(distinct(
                [shell.name(), shell.program().name()].map(|it| text(&format!("{folder}{it}"))),
            ));
        }
        let is_plain = |values: &Vec<Value>| {
            values.iter().all(|it| {
                it.constant().is_some_and(|it| !it.contains('\\') && !it.starts_with('-'))
            })
        };
        let are_fields = |words: &[_]| {
            words
                .iter()
                .all(|it| self.count_fields(site, it).is_some_and(|it| it == 1 || words.len() == 1))
        };
        match (site.name(), site.arguments()) {
            _ if matches!(site.kind(), CommandKind::Pipeline(_)) => {
                self.printed(site.last_child()?)
            }
            ("true" | "false" | ":" | "return" | "exit" | "break" | "continue" | "shift", _) => {
                Some(vec![Value::default()])
            }
            ("uname", _) => line(vec![self.uname(site)?]),
            ("local", _) if declares_afresh(site) => Some(vec![Value::default()]),
            ("echo", words) if are_fields(words) => {
                line(Some(self.spaced(site, words)).filter(is_plain)?)
            }
            ("printf", words @ [format, ..])
                if words.iter().all(|it| self.count_fields(site, it) == Some(1)) =>
            {
                let format = format
                    .constant()
                    .filter(|it| !it.starts_with('-') && !it.replace("%s", "").contains('%'))?;
                let values = self.formatted(site)?;
                if format.ends_with("\\n") { line(values) } else { Some(values) }
            }
            ("tr", [from, to]) => {
                let recase = match (
                    from.constant()?.trim_matches(['[', ']']),
                    to.constant()?.trim_matches(['[', ']']),
                ) {
                    (":upper:", ":lower:") | ("A-Z", "a-z") => str::to_lowercase,
                    (":lower:", ":upper:") | ("a-z", "A-Z") => str::to_uppercase,
                    _ => return None,
                };
                let values: Option<Vec<Value>> = self
                    .piped_into(site)
                    .iter()
                    .map(|it| Some(text(&recase(&it.constant()?))))
                    .collect();
                values.filter(|it| !it.is_empty())
            }
            _ => None,
        }
    }

    /// A guess at what a substitution gives, from its last command.
    pub(super) fn likely_output(&self, commands: impl Iterator<Item = Site<'p>>) -> Vec<Value> {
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
        let by_value = || {
            let word = site.words().first().filter(|_| site.name().is_empty())?;
            site.definitions(&sole_constant(&self.word(site, word))?).next()
        };
        if let Some(function) = site.callee().or_else(by_value) {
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
            values =
                self.joined(self.joined(values, &literal(done..at)), &self.word(site, argument));
            done = at + 2;
        }
        Some(self.joined(values, &literal(done..text.len())))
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
                && targets::is_builtin(site.name());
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
        let values = distinct(
            printers
                .iter()
                .flat_map(|&it| self.deeper_values(|| self.likely_output([it].into_iter()))),
        );
        self.calls.borrow_mut().pop();
        Some(values)
    }
}

/// The operands of `a && b`, up to a fallback after `||`.
fn sequence(site: Site) -> Vec<Site> {
    let CommandKind::AndOr { connectors, .. } = site.kind() else { return vec![site] };
    let operands: Vec<Site> = site.children().collect();
    let fallback = connectors.iter().position(|it| *it == Connector::Or);
    operands[..fallback.map_or(operands.len(), |at| at + 1)].to_vec()
}

/// Whether a `local` has names, none of which zsh would print as declared already.
fn declares_afresh(site: Site) -> bool {
    let is_first = |name: &str| {
        let first = site.function().and_then(|it| it.writes_inside(name).next());
        first.is_some_and(|it| it.site == site) && !site.is_in_loop()
    };
    let writes = writes_of(site);
    !writes.is_empty()
        && writes.iter().all(|it| !matches!(it.what, Written::Declared) || is_first(&it.name))
}

/// `ps -p $$` and `readlink /proc/$$/exe`
fn asks_process(site: Site) -> bool {
    matches!(site.name(), "ps" | "readlink") && site.reads("$")
}
