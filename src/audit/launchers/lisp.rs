//! Reads Babashka's forms into a [`Program`].

use std::rc::Rc;

use super::program::{Call, Expr, ExprKind, Function, Program};
use super::tokens::{Fragment, Kind, Token};
use crate::base::source::Span;

const LOOPS: [&str; 9] =
    ["doseq", "for", "dotimes", "loop", "while", "map", "mapv", "map-indexed", "run!"];

pub fn read(tokens: &[Token]) -> Program {
    let mut program = Program::default();
    forms(&mut program, &kept(tokens));
    program
}

/// Without the forms that `#_` discards.
fn kept(tokens: &[Token]) -> Vec<&Token> {
    let is_discarded =
        |at: usize| tokens[at.saturating_sub(1)..=at].iter().any(|it| it.word() == "#_");
    (0..tokens.len()).filter(|&at| !is_discarded(at)).map(|at| &tokens[at]).collect()
}

fn forms(program: &mut Program, tokens: &[&Token]) -> Vec<Rc<Expr>> {
    tokens.iter().map(|token| form(program, token)).collect()
}

fn form(program: &mut Program, token: &Token) -> Rc<Expr> {
    let span = token.span;
    let kind = match &token.kind {
        Kind::String(fragments) => {
            let text = |fragment: &Fragment| match fragment {
                Fragment::Text(text, span) => Some(Expr::new(*span, ExprKind::Text(text.clone()))),
                Fragment::Code(_) => None,
            };
            ExprKind::Concat(fragments.iter().filter_map(text).collect())
        }
        Kind::Name(name) if name == "nil" => ExprKind::Concat(Vec::new()),
        Kind::Name(name) if name.starts_with(':') => ExprKind::Options,
        Kind::Name(name) => ExprKind::Name(name.clone()),
        Kind::Group(b'(', tokens) => return list(program, span, &kept(tokens)),
        Kind::Group(b'[', tokens) => {
            let items = forms(program, &kept(tokens));
            return program.add_list(span, items);
        }
        Kind::Group(_, tokens) => {
            bind_pairs(program, tokens, |key| Some(ExprKind::Field(key.strip_prefix(':')?.into())));
            ExprKind::Options
        }
        Kind::Mark(_) | Kind::LineEnd | Kind::Other => ExprKind::Unknown,
    };
    Expr::new(span, kind)
}

fn bind_pairs(program: &mut Program, tokens: &[Token], target: fn(&str) -> Option<ExprKind>) {
    for pair in kept(tokens).chunks_exact(2) {
        let value = form(program, pair[1]);
        if let Some(target) = pair[0].name().and_then(target) {
            program.bind(&target, value, false);
        }
    }
}

fn list(program: &mut Program, span: Span, tokens: &[&Token]) -> Rc<Expr> {
    let head = tokens.first().map_or("", |it| it.word());
    if LOOPS.contains(&head) {
        program.loops.push(span);
    }
    let last = |mut body: Vec<Rc<Expr>>| body.pop().unwrap_or(Expr::new(span, ExprKind::Unknown));
    let kind = match (head, tokens.get(1..).unwrap_or_default()) {
        ("comment" | "ns", _) => ExprKind::Unknown,
        ("defn" | "defn-", [name, rest @ ..]) => {
            program.functions.push(function(name.word(), span, rest));
            let result = last(forms(program, rest));
            program.returns.push(result);
            ExprKind::Unknown
        }
        ("def" | "defonce", [name, .., value]) => {
            let value = form(program, value);
            program.bind(&ExprKind::Name(name.word().to_owned()), value, false);
            ExprKind::Unknown
        }
        ("let" | "when-let" | "if-let" | "when-some" | "binding", [bindings, body @ ..]) => {
            let pairs = bindings.inside(b'[').unwrap_or_default();
            bind_pairs(program, pairs, |name| Some(ExprKind::Name(name.to_owned())));
            let body = forms(program, body);
            if head == "if-let" { ExprKind::Either(body) } else { return last(body) }
        }
        ("do" | "when" | "when-not", body) => return last(forms(program, body)),
        ("->" | "cond->", [first, steps @ ..]) => return threaded(program, head, first, steps),
        ("apply", rest) if rest.len() > 1 && rest[0].word() == "str" => {
            let list = Expr::new(span, ExprKind::List(forms(program, &rest[1..])));
            ExprKind::Join { separator: Expr::new(span, ExprKind::Concat(Vec::new())), list }
        }
        ("apply", [callee, rest @ ..]) => {
            let arguments = forms(program, rest);
            return applied(program, span, callee.word(), arguments);
        }
        (_, rest) => {
            let arguments = forms(program, if head.is_empty() { tokens } else { rest });
            return applied(program, span, head, arguments);
        }
    };
    Expr::new(span, kind)
}

fn function(name: &str, span: Span, rest: &[&Token]) -> Function {
    let vector = rest.iter().find_map(|token| token.inside(b'[')).unwrap_or_default();
    let names = vector.iter().map(Token::word);
    Function {
        name: name.to_owned(),
        parameters: names.clone().filter(|&name| name != "&").map(str::to_owned).collect(),
        is_variadic: names.clone().any(|name| name == "&"),
        span,
    }
}

/// Every step of a `cond->` is taken, which gives the longest text that it can build.
fn threaded(program: &mut Program, head: &str, first: &Token, steps: &[&Token]) -> Rc<Expr> {
    const MOST_STEPS: usize = 20;
    let stride = if head == "->" { 1 } else { 2 };
    let mut value = form(program, first);
    for step in steps.iter().skip(stride - 1).step_by(stride).take(MOST_STEPS) {
        let call = step.inside(b'(').map_or_else(|| vec![*step], kept);
        let Some((callee, rest)) = call.split_first() else { continue };
        let arguments = [vec![value], forms(program, rest)].concat();
        value = applied(program, first.span.to(step.span), callee.word(), arguments);
    }
    value
}

fn applied(program: &mut Program, span: Span, head: &str, arguments: Vec<Rc<Expr>>) -> Rc<Expr> {
    let (namespace, name) = head.rsplit_once('/').map_or((None, head), |it| (Some(it.0), it.1));
    let every_other = |from| arguments.iter().skip(from).step_by(2).cloned();
    let kind = match (name, &arguments[..]) {
        _ if head.starts_with(':') => ExprKind::Field(head[1..].to_owned()),
        ("str", _) => ExprKind::Concat(arguments),
        ("format", [template, rest @ ..]) => {
            ExprKind::Format { template: template.clone(), arguments: rest.to_vec(), opener: '%' }
        }
        ("join", [separator, list]) => {
            ExprKind::Join { separator: separator.clone(), list: list.clone() }
        }
        ("path" | "file", _) if namespace.is_some() => return Expr::path(span, arguments),
        ("replace" | "trim" | "absolutize" | "canonicalize", [value, ..]) => return value.clone(),
        ("or", _) => ExprKind::Either(arguments),
        ("if" | "if-not", [_, branches @ ..]) => ExprKind::Either(branches.to_vec()),
        ("cond", _) => ExprKind::Either(every_other(1).collect()),
        ("case", [_, .., last]) => {
            let default = arguments.len().is_multiple_of(2).then(|| last.clone());
            ExprKind::Either(every_other(2).chain(default).collect())
        }
        ("into" | "concat" | "conj" | "cons" | "vec" | "vector" | "list", _) => {
            ExprKind::List(arguments)
        }
        _ => {
            // `(sh "ls" :dir "x")`: a keyword ends the arguments, and a leading map is passed over.
            let is_option = |it: &Rc<Expr>| matches!(it.kind, ExprKind::Options);
            let end = arguments.iter().skip(1).position(is_option).filter(|_| name == "sh");
            let arguments = arguments[..end.map_or(arguments.len(), |at| at + 1)].to_vec();
            let receiver = namespace.map(|it| Expr::new(span, ExprKind::Name(it.to_owned())));
            return program.add_call(span, Call { receiver, name: name.to_owned(), arguments });
        }
    };
    Expr::new(span, kind)
}
