//! The texts that an expression can have, as far as the file's literals show them.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::program::{Binding, Call, Expr, ExprKind, Function, Program};
use crate::base::source::Span;

/// Limits that keep one command cheap. Past them a value is unknown.
const MAX_TEXTS: usize = 6;
const MAX_FRAGMENTS: usize = 2000;
const MAX_STEPS: usize = 2000;
const MAX_DEPTH: usize = 40;

#[derive(Clone, PartialEq)]
pub struct Fragment {
    /// For a hole, the name of what stands there.
    pub text: String,
    pub is_hole: bool,
    pub span: Span,
}

pub type Text = Vec<Fragment>;

/// An expression, with the calls that led to its function, innermost last.
#[derive(Clone)]
pub struct Term<'p> {
    pub expr: &'p Expr,
    pub calls: Vec<&'p Expr>,
}

impl<'p> Term<'p> {
    pub fn at(&self, expr: &'p Expr) -> Term<'p> {
        Term { expr, calls: self.calls.clone() }
    }

    fn each(&self, exprs: &'p [Rc<Expr>]) -> Vec<Term<'p>> {
        exprs.iter().map(|expr| self.at(expr)).collect()
    }
}

/// What a name or a call stands for: one of `choices`, and then all of `appended`.
#[derive(Default)]
struct Resolution<'p> {
    choices: Vec<Term<'p>>,
    appended: Vec<Term<'p>>,
}

/// Folds expressions into text, with a hole for each value that the file does not show.
pub struct StringFolder<'p> {
    program: &'p Program,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl<'p> StringFolder<'p> {
    pub fn new(program: &'p Program) -> StringFolder<'p> {
        StringFolder { program, steps: Cell::new(0), depth: Cell::new(0) }
    }

    fn deeper<T: Default>(&self, evaluate: impl FnOnce() -> T) -> T {
        if self.depth.get() > MAX_DEPTH {
            return T::default();
        }
        self.depth.set(self.depth.get() + 1);
        let result = evaluate();
        self.depth.set(self.depth.get() - 1);
        result
    }

    /// Never empty.
    pub fn texts(&self, term: &Term<'p>) -> Vec<Text> {
        let span = term.expr.span;
        let mut texts = self.deeper(|| match &term.expr.kind {
            ExprKind::Text(text) => vec![vec![Fragment::literal(text, span)]],
            ExprKind::Concat(parts) => self.concatenated(&term.each(parts)),
            ExprKind::Either(choices) => self.any_of(&term.each(choices)),
            ExprKind::Join { separator, list } => {
                let items = self.words(&term.at(list));
                let joined = items.into_iter().flat_map(|item| [term.at(separator), item]);
                self.concatenated(&joined.skip(1).collect::<Vec<_>>())
            }
            ExprKind::Format { template, arguments, opener } => {
                self.formatted(&term.at(template), arguments, *opener)
            }
            ExprKind::Call(call) if quotes(&call.name) => {
                let texts = call.positional().next().map(|it| self.texts(&term.at(it)));
                texts.into_iter().flatten().map(|text| quoted(text, span)).collect()
            }
            ExprKind::Name(_) | ExprKind::Field(_) | ExprKind::Call(_) => {
                let Resolution { choices, appended } = self.resolve(term);
                let start =
                    if choices.is_empty() { vec![hole(term)] } else { self.any_of(&choices) };
                product(start, &self.concatenated(&appended))
            }
            ExprKind::List(_) | ExprKind::Keyword(..) => vec![],
            ExprKind::Options(_) | ExprKind::Unknown => vec![],
        });
        // A value that is wholly unknown is named as it is written here, not as its source is.
        let is_unknown = |text: &Text| matches!(&text[..], [fragment] if fragment.is_hole);
        if texts.is_empty() || term.expr.name().is_some() && texts.iter().all(is_unknown) {
            texts = vec![hole(term)];
        }
        texts
    }

    fn concatenated(&self, terms: &[Term<'p>]) -> Vec<Text> {
        terms.iter().fold(vec![Text::new()], |heads, term| product(heads, &self.texts(term)))
    }

    fn any_of(&self, terms: &[Term<'p>]) -> Vec<Text> {
        let mut texts: Vec<Text> = Vec::new();
        for text in terms.iter().flat_map(|term| self.texts(term)) {
            if texts.len() < MAX_TEXTS && !texts.contains(&text) {
                texts.push(text);
            }
        }
        texts
    }

    /// The items of a list, with nested lists spliced in. Anything else is one word.
    pub fn words(&self, term: &Term<'p>) -> Vec<Term<'p>> {
        self.items(term).unwrap_or_else(|| vec![term.clone()])
    }

    /// Of several lists that it may be, the first.
    fn items(&self, term: &Term<'p>) -> Option<Vec<Term<'p>>> {
        let all = |terms: &[Term<'p>]| terms.iter().flat_map(|it| self.words(it)).collect();
        self.deeper(|| match &term.expr.kind {
            ExprKind::List(items) => Some(all(&term.each(items))),
            ExprKind::Concat(parts) => {
                let parts = term.each(parts);
                let lists: Vec<_> = parts.iter().map(|part| self.items(part)).collect();
                let is_list = lists.iter().any(Option::is_some);
                let words =
                    lists.into_iter().zip(parts).flat_map(|(list, it)| list.unwrap_or(vec![it]));
                is_list.then(|| words.collect())
            }
            ExprKind::Either(choices) => term.each(choices).iter().find_map(|it| self.items(it)),
            ExprKind::Name(_) | ExprKind::Field(_) | ExprKind::Call(_) => {
                let Resolution { choices, appended } = self.resolve(term);
                let rest = self.rest_arguments(term).map(|terms| all(&terms));
                let start = rest.or_else(|| choices.iter().find_map(|it| self.items(it)))?;
                Some([start, all(&appended)].concat())
            }
            _ => None,
        })
    }

    fn resolve(&self, term: &Term<'p>) -> Resolution<'p> {
        self.steps.set(self.steps.get() + 1);
        match &term.expr.kind {
            _ if self.steps.get() > MAX_STEPS => Resolution::default(),
            ExprKind::Name(name) => self.variable(term, name),
            ExprKind::Field(name) => {
                let bindings = self.program.fields.get(name).into_iter().flatten();
                let others = bindings.filter(|it| !it.value.span.contains(term.expr.span));
                let (appended, choices): (Vec<_>, Vec<_>) = others.partition(|it| it.appends);
                let terms = |all: Vec<&'p Binding>| {
                    all.into_iter().map(|it| Term { expr: &it.value, calls: Vec::new() }).collect()
                };
                Resolution { choices: terms(choices), appended: terms(appended) }
            }
            ExprKind::Call(call) => {
                Resolution { choices: self.results(term, call), appended: vec![] }
            }
            _ => Resolution::default(),
        }
    }

    fn results(&self, term: &Term<'p>, call: &'p Call) -> Vec<Term<'p>> {
        let is_active = term.calls.iter().any(|it| it.span == term.expr.span);
        let Some(function) = self.program.callee(call).filter(|_| !is_active) else {
            return vec![];
        };
        let calls = [&term.calls[..], &[term.expr]].concat();
        let is_own = |it: &&Rc<Expr>| {
            function.span.contains(it.span) && self.scope(it.span) == Some(function.span)
        };
        let returns = self.program.returns.iter().filter(is_own);
        returns.map(|expr| Term { expr, calls: calls.clone() }).collect()
    }

    fn scope(&self, span: Span) -> Option<Span> {
        self.program.function_at(span).map(|function| function.span)
    }

    /// Every earlier assignment in the function, else its parameter, else the file's own variable.
    fn variable(&self, term: &Term<'p>, name: &str) -> Resolution<'p> {
        let (at, scope) = (term.expr.span, self.scope(term.expr.span));
        let all = self.program.variables.get(name).map_or(&[][..], Vec::as_slice);
        let in_scope = |scope: Option<Span>, end: u32| {
            let near =
                all.iter().filter(|it| scope.is_none_or(|scope| scope.contains(it.value.span)));
            let earlier = near.filter(|it| it.value.span.end <= end).rev().take(4 * MAX_TEXTS);
            earlier.filter(|it| self.scope(it.value.span) == scope).collect::<Vec<_>>()
        };
        let mut latest_first = in_scope(scope, at.start);
        let arguments = self.arguments(term, name);
        if latest_first.iter().all(|it| it.appends) && arguments.is_none() && scope.is_some() {
            latest_first.extend(in_scope(None, u32::MAX));
        }
        let appended = latest_first.iter().take_while(|it| it.appends).map(|it| term.at(&it.value));
        let mut appended: Vec<Term> = appended.collect();
        appended.reverse();
        let assigned = latest_first.iter().filter(|it| !it.appends).map(|it| term.at(&it.value));
        Resolution { choices: assigned.chain(arguments.into_iter().flatten()).collect(), appended }
    }

    /// The calls that may have led to a function, each with the calls that led to it.
    fn calls_of(&self, function: &'p Function, term: &Term<'p>) -> Vec<Term<'p>> {
        match term.calls.split_last() {
            Some((&expr, outer)) if expr.call().is_some_and(|it| it.name == function.name) => {
                vec![Term { expr, calls: outer.to_vec() }]
            }
            _ => (self.program.callers(function).take(MAX_TEXTS))
                .map(|expr| Term { expr, calls: Vec::new() })
                .collect(),
        }
    }

    /// `None` if the name is no parameter.
    fn arguments(&self, term: &Term<'p>, name: &str) -> Option<Vec<Term<'p>>> {
        let function = self.program.function_at(term.expr.span)?;
        let position = function.parameters.iter().position(|it| it == name)?;
        let argument = |site: Term<'p>| {
            let call = site.expr.call()?;
            let unnamed =
                call.arguments.get(position).filter(|it| !matches!(it.kind, ExprKind::Keyword(..)));
            Some(site.at(call.keyword(name).or(unnamed.map(Rc::as_ref))?))
        };
        Some(self.calls_of(function, term).into_iter().filter_map(argument).collect())
    }

    /// What `*args` holds.
    fn rest_arguments(&self, term: &Term<'p>) -> Option<Vec<Term<'p>>> {
        let ExprKind::Name(name) = &term.expr.kind else { return None };
        let function = self.program.function_at(term.expr.span)?;
        let is_rest = function.is_variadic && function.parameters.last() == Some(name);
        let site =
            (is_rest && self.steps.get() <= MAX_STEPS).then(|| self.calls_of(function, term))?;
        let site = site.into_iter().next()?;
        let rest = site.expr.call()?.arguments.iter().skip(function.parameters.len() - 1);
        let rest = rest.filter(|it| !it.is_option());
        Some(rest.map(|expr| site.at(expr)).collect())
    }

    fn formatted(&self, template: &Term<'p>, arguments: &'p [Rc<Expr>], opener: char) -> Vec<Text> {
        static PERCENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"%%|%(?:\((\w+)\))?[-\d.]*[a-z]").expect("it is valid"));
        static BRACES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{(\w+)?[^{}]*\}").expect("it is valid"));
        let arguments: Vec<Term> =
            template.each(arguments).iter().flat_map(|it| self.words(it)).collect();
        let named = |name: &str| {
            let keyword = |term: &Term<'p>| match &term.expr.kind {
                ExprKind::Keyword(key, value) if key == name => Some(term.at(value)),
                _ => None,
            };
            name.parse().map_or_else(
                |_| arguments.iter().find_map(keyword),
                |at: usize| arguments.get(at).cloned(),
            )
        };
        let (mut texts, mut unnamed) = (vec![Text::new()], arguments.iter().cloned());
        for fragment in self.texts(template).swap_remove(0) {
            let mut done = 0;
            let slots =
                if opener == '%' { &PERCENT } else { &BRACES }.captures_iter(&fragment.text);
            for slot in slots.filter(|_| !fragment.is_hole) {
                let whole = slot.get(0).expect("a match has a whole");
                let is_escape = matches!(whole.as_str(), "%%" | "{{" | "}}");
                let before = fragment.part(done..whole.start() + usize::from(is_escape));
                texts = product(texts, &[vec![before]]);
                if !is_escape {
                    let argument =
                        slot.get(1).map_or_else(|| unnamed.next(), |it| named(it.as_str()));
                    let span = fragment.part(whole.range()).span;
                    let unknown = vec![vec![Fragment::hole("", span)]];
                    texts = product(texts, &argument.map_or(unknown, |it| self.texts(&it)));
                }
                done = whole.end();
            }
            texts = product(texts, &[vec![fragment.part(done..fragment.text.len())]]);
        }
        texts
    }
}

impl Fragment {
    pub fn literal(text: &str, span: Span) -> Fragment {
        Fragment { text: text.to_owned(), is_hole: false, span }
    }

    fn hole(name: &str, span: Span) -> Fragment {
        Fragment { text: name.to_owned(), is_hole: true, span }
    }

    /// Whether each byte of the text is the byte at the same place of its span.
    pub fn is_verbatim(&self) -> bool {
        !self.is_hole && self.text.len() == self.span.len()
    }

    pub fn part(&self, range: std::ops::Range<usize>) -> Fragment {
        let start = self.span.start as usize;
        let exact = Span::new(start + range.start, start + range.end);
        let span = if self.is_verbatim() { exact } else { self.span };
        Fragment { text: self.text[range].to_owned(), is_hole: self.is_hole, span }
    }
}

fn hole(term: &Term) -> Text {
    let name = term.expr.name().or(term.expr.call().map(|call| &*call.name)).unwrap_or_default();
    vec![Fragment::hole(name, term.expr.span)]
}

fn quotes(function: &str) -> bool {
    let name = function.to_ascii_lowercase();
    ["sq", "shq", "q", "stringify", "repr", "pr-str"].contains(&&*name)
        || name.contains("quote")
        || name.contains("escape")
}

fn quoted(text: Text, span: Span) -> Text {
    let glue = |text| Fragment::literal(text, span);
    let mut fragments = vec![glue("'")];
    for fragment in text {
        let mut start = 0;
        for (at, _) in fragment.text.match_indices('\'').filter(|_| !fragment.is_hole) {
            fragments.extend([fragment.part(start..at), glue(r"'\''")]);
            start = at + 1;
        }
        fragments.push(fragment.part(start..fragment.text.len()));
    }
    fragments.push(glue("'"));
    fragments
}

/// Each head followed by each tail. When there are too many, every head and tail still appears.
fn product(mut heads: Vec<Text>, tails: &[Text]) -> Vec<Text> {
    let all = heads.len() * tails.len();
    let count = if all <= MAX_TEXTS { all } else { heads.len().max(tails.len()) };
    let stride = if all <= MAX_TEXTS { heads.len() } else { 1 };
    for at in heads.len()..count {
        heads.push(heads[at % stride.max(all / tails.len())].clone());
    }
    for (at, head) in heads.iter_mut().enumerate() {
        let tail = &tails[at / stride % tails.len()];
        if head.len() + tail.len() <= MAX_FRAGMENTS {
            head.extend_from_slice(tail);
        }
    }
    heads
}
