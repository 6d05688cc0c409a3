//! What the nodes of Python, JavaScript and TypeScript mean for a launcher.

use std::rc::Rc;

use tree_sitter::Node;

use super::Language;
use super::program::{Call, Expr, ExprKind, Function};
use super::reader::{Reader, children, span_of};
use crate::base::source::Span;
use crate::base::spelling::is_listed;

/// Nodes whose value is that of their first part.
const WRAPPERS: &str = "parenthesized_expression await await_expression list_splat spread_element \
    as_expression satisfies_expression non_null_expression";
const ASSIGNMENTS: &str = "assignment augmented_assignment assignment_expression \
    augmented_assignment_expression variable_declarator object_assignment_pattern \
    field_definition public_field_definition";
/// Methods that are taken to leave their receiver as it is.
const NEUTRAL_METHODS: &str = "strip trim replace replaceAll resolve filter";

fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

fn operator<'t>(node: Node<'t>) -> &'t str {
    field(node, &["operator"]).map_or("", |it| it.kind())
}

/// All operands of `a + b + c`, which the tree nests to the left.
fn operands(node: Node) -> Vec<Node> {
    let is_same = |it: &Node| it.kind() == node.kind() && operator(*it) == operator(node);
    let (mut left, mut operands) = (Some(node), Vec::new());
    while let Some(operation) = left.filter(is_same) {
        operands.extend(field(operation, &["right"]));
        left = field(operation, &["left"]);
    }
    operands.into_iter().chain(left).rev().collect()
}

impl<'t> Reader<'t> {
    pub(super) fn infix(&mut self, node: Node<'t>) -> Rc<Expr> {
        let (span, parts) = (span_of(node), children(node));
        let is_python = self.language == Language::Python;
        let kind = match (node.kind(), &parts[..]) {
            ("string" | "template_string", _) => self.string(&parts),
            ("concatenated_string", _) => ExprKind::Concat(self.exprs(&parts)),
            ("list" | "tuple" | "array", _) => {
                let items = self.exprs(&parts);
                return self.program.add_list(span, items);
            }
            ("list_comprehension" | "generator_expression" | "dictionary_comprehension", _) => {
                self.program.loops.push(span);
                ExprKind::List(self.exprs(&parts).into_iter().take(1).collect())
            }
            ("dictionary" | "object" | "dictionary_splat", _) => {
                ExprKind::Options(self.exprs(&parts))
            }
            ("pair", &[key, value]) => {
                let name = self.expr(key).literal().unwrap_or_else(|| self.spelling(key));
                let value = self.expr(value);
                self.program.bind(&ExprKind::Field(name.clone()), value.clone(), false);
                ExprKind::Keyword(name, value)
            }
            ("keyword_argument", &[name, value]) => {
                ExprKind::Keyword(self.spelling(name), self.expr(value))
            }
            ("attribute" | "member_expression", &[object, .., name]) => {
                self.expr(object);
                ExprKind::Field(self.spelling(name))
            }
            ("subscript" | "subscript_expression", _) => {
                let key = self.exprs(&parts).pop().and_then(|key| key.literal());
                key.map_or(ExprKind::Unknown, ExprKind::Field)
            }
            ("call" | "call_expression" | "new_expression", &[callee, .., arguments]) => {
                return self.call(span, callee, arguments);
            }
            (kind, &[inner, ..]) if is_listed(WRAPPERS, kind) => return self.expr(inner),
            ("conditional_expression", &[first, condition, second])
            | ("ternary_expression", &[condition, first, second]) => {
                self.expr(condition);
                ExprKind::Either(self.exprs(&[first, second]))
            }
            ("binary_operator" | "boolean_operator" | "binary_expression", _) => {
                let values = self.exprs(&operands(node));
                match (operator(node), &values[..]) {
                    ("+", _) => ExprKind::Concat(values),
                    ("||" | "??" | "or", _) => ExprKind::Either(values),
                    ("/", _) if is_python => return Expr::path(span, values),
                    ("%", [template, rest @ ..]) if is_python => Expr::format(template, rest, '%'),
                    _ => ExprKind::Unknown,
                }
            }
            (kind, _) if is_listed(ASSIGNMENTS, kind) => {
                return self.assignment(node).unwrap_or(Expr::new(span, ExprKind::Unknown));
            }
            ("function_definition" | "function_declaration" | "method_definition", _) => {
                let name = field(node, &["name"]).map(|it| self.spelling(it));
                self.function(name.unwrap_or_default(), node)
            }
            ("return_statement", &[value]) => {
                let value = self.expr(value);
                self.program.returns.push(value);
                ExprKind::Unknown
            }
            ("for_statement" | "for_in_statement" | "while_statement" | "do_statement", _) => {
                self.program.loops.push(span);
                self.unknown(node)
            }
            _ if node.child_count() == 0 => ExprKind::Name(self.spelling(node)),
            _ => self.unknown(node),
        };
        Expr::new(span, kind)
    }

    fn string(&mut self, parts: &[Node<'t>]) -> ExprKind {
        let start = parts.first().filter(|it| it.kind() == "string_start");
        let prefix = start.map(|&it| self.spelling(it).to_ascii_lowercase()).unwrap_or_default();
        let read = |&part: &Node<'t>| match part.kind() {
            "string_start" | "string_end" => Vec::new(),
            "interpolation" | "template_substitution" => {
                children(part).first().map(|&code| self.expr(code)).into_iter().collect()
            }
            _ => self.string_parts(span_of(part), &prefix),
        };
        ExprKind::Concat(parts.iter().flat_map(read).collect())
    }

    fn assignment(&mut self, node: Node<'t>) -> Option<Rc<Expr>> {
        let mut target = self.expr(field(node, &["left", "name", "property"])?);
        if node.kind().ends_with("field_definition") {
            target = Expr::new(target.span, ExprKind::Field(target.name()?.to_owned()));
        }
        let value = field(node, &["right", "value"])?;
        if matches!(value.kind(), "arrow_function" | "function_expression" | "lambda") {
            self.function(target.name().unwrap_or_default().to_owned(), value);
            return None;
        }
        let value = self.expr(value);
        if matches!(operator(node), "" | "+=") {
            self.program.bind(&target.kind, value.clone(), operator(node) == "+=");
        }
        Some(value)
    }

    /// Only a function with a name is a scope. A callback counts as part of the code around it.
    fn function(&mut self, name: String, node: Node<'t>) -> ExprKind {
        let mut function =
            Function { name, parameters: Vec::new(), is_variadic: false, span: span_of(node) };
        let listed = field(node, &["parameters"]).map(children).unwrap_or_default();
        for mut parameter in listed.into_iter().chain(field(node, &["parameter"])) {
            // The name comes before any type or default value.
            while let Some(inner) = field(parameter, &["pattern"]).or(parameter.named_child(0)) {
                function.is_variadic |=
                    matches!(parameter.kind(), "list_splat_pattern" | "rest_pattern");
                parameter = inner;
            }
            let name = self.spelling(parameter);
            if !matches!(&*name, "self" | "cls" | "this" | "*" | "/") {
                function.parameters.push(name);
            }
            if function.is_variadic {
                break;
            }
        }
        self.program.functions.push(function);
        if let Some(body) = field(node, &["body"]) {
            let result = self.expr(body);
            if !matches!(body.kind(), "block" | "statement_block") {
                self.program.returns.push(result);
            }
        }
        ExprKind::Unknown
    }

    fn call(&mut self, span: Span, callee: Node<'t>, arguments: Node<'t>) -> Rc<Expr> {
        let (receiver, name) = match (callee.kind(), &children(callee)[..]) {
            ("attribute" | "member_expression", &[object, .., name]) => {
                (Some(self.expr(object)), self.spelling(name))
            }
            _ => (None, self.expr(callee).name().unwrap_or_default().to_owned()),
        };
        let arguments = match arguments.kind() {
            "argument_list" | "arguments" => self.exprs(&children(arguments)),
            // A generator, or a tagged template.
            _ => self.exprs(&[arguments]),
        };
        let is_path_module = receiver.as_ref().is_some_and(|it| it.name() == Some("path"));
        let kind = match (receiver, &*name, &arguments[..]) {
            (_, "join" | "resolve", _) if is_path_module => return Expr::path(span, arguments),
            (None, "join" | "resolve", [_, _, ..]) | (_, "Path", _) => {
                return Expr::path(span, arguments);
            }
            (Some(separator), "join", [list]) if self.language == Language::Python => {
                ExprKind::Join { separator, list: list.clone() }
            }
            (Some(list), "join", [separator]) => {
                ExprKind::Join { separator: separator.clone(), list }
            }
            (Some(template), "format", _) => Expr::format(&template, &arguments, '{'),
            (Some(value), "concat", _) => ExprKind::Concat([vec![value], arguments].concat()),
            (Some(list), "append" | "extend" | "push", _) => {
                self.program.bind(&list.kind, Expr::new(span, ExprKind::List(arguments)), true);
                ExprKind::Unknown
            }
            (Some(module), "split", [value]) if module.name() == Some("shlex") => {
                return value.clone();
            }
            (_, "str" | "String" | "dedent" | "abspath" | "realpath", [value]) => {
                return value.clone();
            }
            (Some(value), method, _) if is_listed(NEUTRAL_METHODS, method) => return value,
            (receiver, ..) => {
                if matches!(&*name, "forEach" | "map") {
                    self.program.loops.push(span);
                }
                return self.program.add_call(span, Call { receiver, name, arguments });
            }
        };
        Expr::new(span, kind)
    }
}
