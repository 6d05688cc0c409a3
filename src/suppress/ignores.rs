//! The `ignore=` directives of one file: what each covers, and whether it was needed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use crate::base::directive::{Directives, Ignore};
use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::base::settings::Settings;
use crate::base::source::{Location, Source, Span};

pub struct Ignores {
    source: Arc<Source>,
    /// In the order of their comments.
    scoped: Vec<ScopedIgnore>,
    /// Places in `scoped`, by where the scope starts.
    by_start: Vec<usize>,
    malformed: Vec<(Span, String)>,
}

struct ScopedIgnore {
    ignore: Ignore,
    scope: Span,
    is_used: AtomicBool,
}

impl Ignores {
    /// `statements` are the spans of all the file's statements, nested ones too, sorted by start.
    /// They are not looked at when `directives.ignores` is empty.
    pub fn new(source: &Arc<Source>, directives: &Directives, statements: &[Span]) -> Ignores {
        let mut code = Span::default();
        let scoped = directives.ignores.iter().map(|ignore| ScopedIgnore {
            ignore: ignore.clone(),
            scope: scope(source, ignore, statements, &mut code),
            is_used: AtomicBool::new(false),
        });
        let malformed = directives.malformed.clone();
        let scoped: Vec<ScopedIgnore> = scoped.collect();
        let by_start = (0..scoped.len()).sorted_by_key(|&at| scoped[at].scope.start).collect();
        Ignores { source: source.clone(), scoped, by_start, malformed }
    }

    /// Whether a finding in this file stands.
    pub fn keeps(&self, finding: &Finding) -> bool {
        !self.covers(finding.rule, finding.location.span)
    }

    /// Whether the rule is ignored at this place. Each ignore that says so counts as used.
    pub fn covers(&self, rule: Rule, span: Span) -> bool {
        let begun = self.by_start.partition_point(|&at| self.scoped[at].scope.start <= span.start);
        let begun = self.by_start[..begun].iter().map(|&at| &self.scoped[at]);
        let own = &self.scoped[self.scoped.partition_point(|it| it.ignore.comment < span)..];
        let covering = (begun.filter(|it| span.start <= it.scope.end))
            .chain(own.iter().take_while(|it| it.ignore.comment == span))
            .filter(|it| it.ignore.selector.covers(rule));
        covering.inspect(|scoped| scoped.is_used.store(true, Ordering::Relaxed)).count() > 0
    }

    /// Malformed directives and unused ignores, once every finding has been through [`Self::keeps`].
    /// Selection and severity are already applied.
    pub fn leftover_notes(&self, settings: &Settings) -> Vec<Finding> {
        let malformed = self.malformed.iter().map(|(comment, fault)| {
            let message = format!("this directive has no effect: {fault}");
            self.note(Rule::MalformedDirective, *comment, message)
        });
        let mut notes: Vec<Finding> = malformed.filter(|note| self.keeps(note)).collect();
        let unused = (self.scoped.iter())
            .filter(|scoped| !scoped.is_used.load(Ordering::Relaxed))
            .filter(|scoped| self.could_have_matched(&scoped.ignore, settings))
            .map(|scoped| self.unused_note(&scoped.ignore));
        notes.extend(unused.filter(|note| self.keeps(note)));
        let configured = |note: Finding| {
            let severity = settings.severity(&self.source.real_path, note.rule)?;
            Some(Finding { severity, ..note })
        };
        notes.into_iter().filter_map(configured).collect()
    }

    /// An ignore for a rule that did not run may be needed in a run where it does.
    fn could_have_matched(&self, ignore: &Ignore, settings: &Settings) -> bool {
        Rule::all().filter(|&rule| ignore.selector.covers(rule)).all(|rule| {
            rule != Rule::UnusedIgnore
                && (settings.run_probes || !rule.needs_run)
                && settings.is_selected_in_full(&self.source.real_path, rule)
        })
    }

    fn unused_note(&self, ignore: &Ignore) -> Finding {
        let place = if ignore.whole_file { "in this file" } else { "here" };
        let message = format!("there is no `{}` finding to ignore {place}", ignore.selector);
        let advice = "Remove the name from the directive, or move it to the command that needs it.";
        let note = self.note(Rule::UnusedIgnore, ignore.comment, message);
        Finding { advice: advice.to_owned(), ..note }
    }

    fn note(&self, rule: Rule, span: Span, message: String) -> Finding {
        Finding::new(rule, Location { source: self.source.clone(), span }, message)
    }
}

/// `code` is the line that the last directive led to, which serves all the comments above it.
fn scope(source: &Source, ignore: &Ignore, statements: &[Span], code: &mut Span) -> Span {
    if ignore.whole_file {
        return Span::new(0, source.text.len());
    }
    let own_line = source.line_span(source.line_of(ignore.comment.start));
    let before = Span { start: own_line.start, end: ignore.comment.start };
    if !source.text[before.range()].trim_ascii().is_empty() {
        return own_line;
    }
    // The line counts even when no statement starts on it, as with an item in a long array.
    if code.start <= own_line.start {
        *code = next_line_of_code(source, own_line);
    }
    let line = *code;
    let first = statements.partition_point(|statement| statement.start < line.start);
    let starting = statements[first..].iter().take_while(|statement| statement.start <= line.end);
    Span { end: starting.map(|statement| statement.end).fold(line.end, u32::max), ..line }
}

fn next_line_of_code(source: &Source, mut line: Span) -> Span {
    while (line.end as usize) < source.text.len() {
        line = source.line_span(source.line_of(line.end + 1));
        if source.text[line.range()].trim_ascii().first().is_some_and(|&first| first != b'#') {
            break;
        }
    }
    line
}
