//! What Babashka's forms mean for a launcher.

use std::rc::Rc;

use tree_sitter::Node;

use super::program::{Call, Expr, ExprKind, Function, Program};
use super::reader::{Reader, span_of};
use crate::base::source::Span;

const LOOPS: [&str; 9] =
    ["doseq", "for", "dotimes", "loop", "while", "map", "mapv", "map-indexed", "run!"];
/// Each step of a `->` nests its value one level deeper.
const MAX_THREADED: usize = 20;

/// The forms inside a form, without metadata, comments and what `#_` discards.
fn forms(node: Node) -> Vec<Node> {
    node.children_by_field_name("value", &mut node.walk()).collect()
}

impl<'t> Reader<'t> {
    pub(super) fn lisp(&mut self, node: Node<'t>) -> Rc<Expr> {
        let span = span_of(node);
        let kind = match (node.kind(), &forms(node)[..]) {
            ("str_lit", _) if span.len() > 1 => {
                let inside = Span { start: span.start + 1, end: span.end - 1 };
                ExprKind::Concat(self.string_parts(inside, ""))
            }
            ("nil_lit", _) => ExprKind::Concat(Vec::new()),
            ("kwd_lit", _) => ExprKind::Options(Vec::new()),
            ("sym_lit" | "num_lit" | "bool_lit", _) => ExprKind::Name(self.symbol(node)),
            ("list_lit" | "anon_fn_lit", items) => return self.list(span, items),
            ("vec_lit", items) => {
                let items = self.exprs(items);
                return self.program.add_list(span, items);
            }
            ("map_lit", items) => {
                self.bind_pairs(items, |key| Some(ExprKind::Field(key.strip_prefix(':')?.into())));
                ExprKind::Options(Vec::new())
            }
            ("dis_expr", _) => ExprKind::Unknown,
            ("derefing_lit" | "quoting_lit", &[inner]) => return self.expr(inner),
            _ => self.unknown(node),
        };
        Expr::new(span, kind)
    }

    /// The text of a symbol, without the metadata before it, or of another atom. Else empty.
    fn symbol(&self, node: Node) -> String {
        let first = ["namespace", "name"].iter().find_map(|it| node.child_by_field_name(it));
        match (node.kind(), first) {
            ("sym_lit", Some(first)) => span_of(first).to(span_of(node)).of(self.text).into_owned(),
            ("kwd_lit" | "num_lit" | "bool_lit", _) => self.spelling(node),
            _ => String::new(),
        }
    }

    fn bind_pairs(&mut self, items: &[Node<'t>], target: fn(String) -> Option<ExprKind>) {
        for pair in items.chunks_exact(2) {
            let value = self.expr(pair[1]);
            if let Some(target) = target(self.symbol(pair[0])) {
                self.program.bind(&target, value, false);
            }
        }
    }

    fn list(&mut self, span: Span, items: &[Node<'t>]) -> Rc<Expr> {
        let head = items.first().map(|&it| self.symbol(it)).unwrap_or_default();
        if LOOPS.contains(&&*head) {
            self.program.loops.push(span);
        }
        let last =
            |mut body: Vec<Rc<Expr>>| body.pop().unwrap_or(Expr::new(span, ExprKind::Unknown));
        let kind = match (&*head, items.get(1..).unwrap_or_default()) {
            ("comment" | "ns", _) => ExprKind::Unknown,
            ("defn" | "defn-", [name, rest @ ..]) => {
                let vector = rest.iter().filter(|it| it.kind() == "vec_lit").take(1);
                let names = vector.flat_map(|&it| forms(it)).map(|it| self.symbol(it));
                let (marks, parameters): (Vec<_>, _) = names.partition(|name| name == "&");
                let (name, is_variadic) = (self.symbol(*name), !marks.is_empty());
                self.program.functions.push(Function { name, parameters, is_variadic, span });
                let result = last(self.exprs(rest));
                self.program.returns.push(result);
                ExprKind::Unknown
            }
            ("def" | "defonce", &[name, .., value]) => {
                self.bind_pairs(&[name, value], |name| Some(ExprKind::Name(name)));
                ExprKind::Unknown
            }
            ("let" | "when-let" | "if-let" | "when-some" | "binding", [bindings, body @ ..]) => {
                self.bind_pairs(&forms(*bindings), |name| Some(ExprKind::Name(name)));
                let body = self.exprs(body);
                if head == "if-let" { ExprKind::Either(body) } else { return last(body) }
            }
            ("do" | "when" | "when-not", body) => return last(self.exprs(body)),
            ("->", [first, steps @ ..]) => return self.threaded(*first, steps.iter().copied()),
            // Taking every step gives the longest text that it can build.
            ("cond->", [first, steps @ ..]) => {
                return self.threaded(*first, steps.iter().copied().skip(1).step_by(2));
            }
            ("apply", [callee, rest @ ..]) if self.symbol(*callee) == "str" => {
                let list = Expr::new(span, ExprKind::List(self.exprs(rest)));
                ExprKind::Join { separator: Expr::new(span, ExprKind::Concat(Vec::new())), list }
            }
            ("apply", [callee, rest @ ..]) => {
                let (callee, arguments) = (self.symbol(*callee), self.exprs(rest));
                return applied(&mut self.program, span, &callee, arguments);
            }
            (_, rest) => {
                let arguments = self.exprs(if head.is_empty() { items } else { rest });
                return applied(&mut self.program, span, &head, arguments);
            }
        };
        Expr::new(span, kind)
    }

    fn threaded(&mut self, first: Node<'t>, steps: impl Iterator<Item = Node<'t>>) -> Rc<Expr> {
        let mut value = self.expr(first);
        for step in steps.take(MAX_THREADED) {
            let call = if step.kind() == "list_lit" { forms(step) } else { vec![step] };
            let Some((&callee, rest)) = call.split_first() else { continue };
            let (callee, arguments) =
                (self.symbol(callee), [vec![value], self.exprs(rest)].concat());
            value =
                applied(&mut self.program, span_of(first).to(span_of(step)), &callee, arguments);
        }
        value
    }
}

fn applied(program: &mut Program, span: Span, head: &str, arguments: Vec<Rc<Expr>>) -> Rc<Expr> {
    let (namespace, name) = head.rsplit_once('/').map_or((None, head), |it| (Some(it.0), it.1));
    let every_other = |from| arguments.iter().skip(from).step_by(2).cloned();
    let kind = match (name, &arguments[..]) {
        _ if head.starts_with(':') => ExprKind::Field(head[1..].to_owned()),
        ("str", _) => ExprKind::Concat(arguments),
        ("format", [template, rest @ ..]) => Expr::format(template, rest, '%'),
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
            let is_option = |it: &Rc<Expr>| matches!(it.kind, ExprKind::Options(_));
            let end = arguments.iter().skip(1).position(is_option).filter(|_| name == "sh");
            let arguments = arguments[..end.map_or(arguments.len(), |at| at + 1)].to_vec();
            let receiver = namespace.map(|it| Expr::new(span, ExprKind::Name(it.to_owned())));
            return program.add_call(span, Call { receiver, name: name.to_owned(), arguments });
        }
    };
    Expr::new(span, kind)
}
