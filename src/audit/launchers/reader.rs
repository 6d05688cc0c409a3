//! Turns a launcher's syntax tree into a [`Program`]. This is the part that the languages share.

use std::rc::Rc;

use anyhow::Result;
use tree_sitter::{Node, Tree};

use super::program::{Expr, ExprKind, Program};
use super::{Language, grammars};
use crate::base::source::Span;

/// Bounds the recursion. A deeper node is an unknown value, and is read later for its own calls.
const MAX_DEPTH: usize = 150;

pub struct Parsed {
    pub program: Program,
    pub comments: Vec<Span>,
    /// The spans of all pairs of brackets, sorted.
    pub brackets: Vec<Span>,
}

pub fn read(text: &[u8], language: Language) -> Result<Parsed> {
    let tree = match language {
        Language::Babashka => grammars::clojure(text),
        Language::Python => grammars::python(text),
        Language::JavaScript => grammars::javascript(text),
    }?;
    let pending = vec![tree.root_node()];
    let mut reader = Reader { text, language, program: Program::default(), depth: 0, pending };
    while let Some(node) = reader.pending.pop() {
        reader.expr(node);
    }
    let (comments, brackets) = comments_and_brackets(&tree);
    Ok(Parsed { program: reader.program, comments, brackets })
}

fn comments_and_brackets(tree: &Tree) -> (Vec<Span>, Vec<Span>) {
    let (mut comments, mut brackets, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        match node.kind() {
            "comment" | "hash_bang_line" => comments.push(span_of(node)),
            "(" | "[" | "{" | "${" => open.push(span_of(node)),
            ")" | "]" | "}" => brackets.extend(open.pop().map(|it| it.to(span_of(node)))),
            _ => {}
        }
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                brackets.sort();
                return (comments, brackets);
            }
        }
    }
}

pub fn span_of(node: Node) -> Span {
    Span::new(node.start_byte(), node.end_byte())
}

/// Without punctuation and comments. The parser also marks text that it skipped as extra.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra() || it.is_error()).collect()
}

pub struct Reader<'t> {
    pub text: &'t [u8],
    pub language: Language,
    pub program: Program,
    depth: usize,
    pending: Vec<Node<'t>>,
}

impl<'t> Reader<'t> {
    /// The value of a node. Its calls, bindings and functions are added to the program.
    pub fn expr(&mut self, node: Node<'t>) -> Rc<Expr> {
        if self.depth == MAX_DEPTH {
            self.pending.push(node);
            return Expr::new(span_of(node), ExprKind::Unknown);
        }
        self.depth += 1;
        let expr = match self.language {
            Language::Babashka => self.lisp(node),
            Language::Python | Language::JavaScript => self.infix(node),
        };
        self.depth -= 1;
        expr
    }

    pub fn exprs(&mut self, nodes: &[Node<'t>]) -> Vec<Rc<Expr>> {
        nodes.iter().map(|&node| self.expr(node)).collect()
    }

    /// For a node that matters only for what is inside it.
    pub fn unknown(&mut self, node: Node<'t>) -> ExprKind {
        self.exprs(&children(node));
        ExprKind::Unknown
    }

    pub fn spelling(&self, node: Node) -> String {
        span_of(node).of(self.text).into_owned()
    }

    /// The text between a string's quotes. Each escape is a part of its own, so that the others
    /// map to the file byte for byte. `prefix` holds Python's `r` for raw and `f` for formatted.
    pub fn string_parts(&self, span: Span, prefix: &str) -> Vec<Rc<Expr>> {
        let (mut parts, mut rest) = (Vec::new(), &self.text[span.range()]);
        while !rest.is_empty() {
            let start = span.end as usize - rest.len();
            let (decoded, length) = match rest {
                [b'{', b'{', ..] if prefix.contains('f') => (Some("{"), 2),
                [b'}', b'}', ..] if prefix.contains('f') => (Some("}"), 2),
                [b'\\', b'{' | b'}', ..] if prefix.contains('f') => (None, 1),
                [b'\\', ..=127, ..] if prefix.contains('r') => (None, 2),
                [b'\\', b'n', ..] => (Some("\n"), 2),
                [b'\\', b't' | b'r', ..] => (Some(" "), 2),
                [b'\\', b'\n', ..] => (Some(""), 2),
                [b'\\', next @ ..=127, ..] => {
                    let is_escape = self.language != Language::Python || b"\\\"'".contains(next);
                    (str::from_utf8(&rest[1..2]).ok().filter(|_| is_escape), 2)
                }
                _ => {
                    let ends: &[u8] = if prefix.contains('f') { b"\\\n{}" } else { b"\\\n" };
                    (None, 1 + rest[1..].iter().take_while(|it| !ends.contains(it)).count())
                }
            };
            let part = Span::new(start, start + length);
            let text = decoded.map_or_else(|| part.of(self.text), Into::into);
            parts.push(Expr::new(part, ExprKind::Text(text.into_owned())));
            rest = &rest[length..];
        }
        parts
    }
}
