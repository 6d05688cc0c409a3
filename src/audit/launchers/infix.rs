//! Reads the statements and expressions of Python and JavaScript into a [`Program`].

use std::rc::Rc;

use super::Language;
use super::program::{Call, Expr, ExprKind, Function, Program};
use super::tokens::{Fragment, Kind, Token};
use crate::base::source::{Source, Span};

/// Past these, an expression is unknown.
const MOST_DEPTH: usize = 100;
const LONGEST_CHAIN: usize = 30;

const MODIFIERS: [&str; 10] =
    ["const", "let", "var", "export", "default", "async", "await", "static", "new", "do"];
const CONTROL: [&str; 12] = [
    "if", "elif", "else", "for", "while", "with", "try", "except", "catch", "finally", "switch",
    "class",
];

type Tokens<'a> = &'a [&'a Token];

pub fn read(tokens: &[Token], source: &Source, language: Language) -> Program {
    let is_python = language == Language::Python;
    let mut reader = Reader { program: Program::default(), source, is_python, depth: 0 };
    reader.block(tokens);
    reader.program
}

struct Reader<'s> {
    program: Program,
    source: &'s Source,
    is_python: bool,
    depth: usize,
}

fn span_of(tokens: Tokens) -> Span {
    tokens
        .first()
        .zip(tokens.last())
        .map_or(Span::default(), |(first, last)| first.span.to(last.span))
}

fn position(tokens: Tokens, words: &[&str]) -> Option<usize> {
    tokens.iter().position(|token| words.contains(&token.word()))
}

fn on_one_line(tokens: &[Token]) -> Vec<&Token> {
    tokens.iter().filter(|token| !token.is_line_end()).collect()
}

fn without_modifiers(tokens: Tokens<'_>) -> Tokens<'_> {
    let is_modifier = |token: &&&Token| MODIFIERS.contains(&token.word());
    &tokens[tokens.iter().take_while(is_modifier).count()..]
}

impl Reader<'_> {
    fn block(&mut self, tokens: &[Token]) {
        let statements = self.statements(tokens);
        let indent = |statement: &Vec<&Token>| self.source.position(statement[0].span.start).column;
        let indents: Vec<usize> = statements.iter().map(indent).collect();
        for (at, statement) in statements.iter().enumerate() {
            let is_inside = |indent: &&usize| self.is_python && **indent > indents[at];
            let last = &statements[at + indents[at + 1..].iter().take_while(is_inside).count()];
            self.statement(statement, span_of(statement).to(span_of(last)));
        }
    }

    fn statements<'t>(&self, tokens: &'t [Token]) -> Vec<Vec<&'t Token>> {
        let is_operator = |it: &Token| matches!(it.kind, Kind::Mark(_));
        let mut statements: Vec<Vec<&Token>> = vec![Vec::new()];
        let mut has_ended = false;
        for token in tokens {
            let open = statements.last_mut().expect("there is always one");
            if token.is_line_end() {
                has_ended = self.is_python || !open.last().is_some_and(|it| is_operator(it));
            } else if token.word() == ";" || token.word() == "," && !self.is_python {
                statements.push(Vec::new());
            } else if std::mem::take(&mut has_ended) && (self.is_python || !is_operator(token)) {
                statements.push(vec![token]);
            } else {
                open.push(token);
            }
        }
        statements.retain(|statement| !statement.is_empty());
        statements
    }

    /// `extent` takes in the block that is indented under it.
    fn statement(&mut self, tokens: Tokens, extent: Span) {
        let tokens = self.after_control(tokens, extent);
        let equals = tokens.iter().rposition(|it| matches!(it.word(), "=" | "+="));
        match (tokens, equals) {
            ([first, name, parameters, rest @ ..], _)
                if matches!(first.word(), "def" | "function") =>
            {
                self.function(name.word(), parameters, extent);
                self.statement_after(rest, extent);
            }
            ([name, parameters, body], _)
                if name.name().is_some() && body.inside(b'{').is_some() =>
            {
                self.function(name.word(), parameters, extent);
                self.expr(&[body]);
            }
            ([first, value @ ..], _) if first.word() == "return" => {
                let value = self.expr(value);
                self.program.returns.push(value);
            }
            (_, Some(at)) => self.assignment(&tokens[..at], tokens[at].word(), &tokens[at + 1..]),
            (_, None) => self.entry(tokens),
        }
    }

    /// What follows the colon of a Python header, or else the JavaScript block.
    fn statement_after(&mut self, rest: Tokens, extent: Span) {
        match position(rest, &[":"]).filter(|_| self.is_python && self.depth < MOST_DEPTH) {
            Some(colon) => {
                self.depth += 1;
                self.statement(&rest[colon + 1..], extent);
                self.depth -= 1;
            }
            None => drop(self.unknown(rest)),
        }
    }

    /// Reads any `if (…)`, `for …:` and their like, and gives the statement that they govern.
    fn after_control<'t>(&mut self, mut tokens: Tokens<'t>, extent: Span) -> Tokens<'t> {
        loop {
            tokens = without_modifiers(tokens);
            let [first, rest @ ..] = tokens else { return tokens };
            if !CONTROL.contains(&first.word())
                && first.inside(b'{').is_none_or(|_| rest.is_empty())
            {
                return tokens;
            }
            if matches!(first.word(), "for" | "while") {
                self.program.loops.push(extent);
            }
            let header = match self.is_python {
                true => position(rest, &[":"]).map_or(rest.len(), |colon| colon + 1),
                false if first.word() == "class" => rest.len(),
                false => usize::from(rest.first().is_some_and(|it| it.inside(b'(').is_some())),
            };
            self.expr(&[first]);
            self.operands(&rest[..header]);
            tokens = &rest[header..];
        }
    }

    fn function(&mut self, name: &str, parameters: &Token, span: Span) {
        let tokens = parameters.inside(b'(').map_or_else(|| vec![parameters], on_one_line);
        let listed: Vec<Tokens> = (tokens.split(|it| it.word() == ","))
            .filter(|it| !it.is_empty() && !matches!(it[0].word(), "self" | "cls"))
            .collect();
        let rest = listed.iter().position(|it| matches!(it[0].word(), "*" | "..."));
        let name_of = |tokens: &Tokens| tokens.iter().find_map(|it| it.name()).unwrap_or("").into();
        let parameters =
            listed.iter().take(rest.map_or(usize::MAX, |at| at + 1)).map(name_of).collect();
        let function =
            Function { name: name.into(), parameters, is_variadic: rest.is_some(), span };
        self.program.functions.push(function);
    }

    fn assignment(&mut self, target: Tokens, operator: &str, value: Tokens) {
        let target = self.expr(&target[..position(target, &[":"]).unwrap_or(target.len())]);
        let (name, value) = (target.name().unwrap_or_default(), without_modifiers(value));
        match value {
            [first, parameters, ..] if first.word() == "function" => {
                self.function(name, parameters, span_of(value));
                self.operands(value);
            }
            [parameters, arrow, body @ ..] if arrow.word() == "=>" => {
                self.function(name, parameters, span_of(value));
                let result = self.expr(body);
                if !matches!(result.kind, ExprKind::Options) {
                    self.program.returns.push(result);
                }
            }
            _ => {
                let value = self.expr(value);
                self.program.bind(&target.kind, value, operator == "+=");
            }
        }
    }

    /// `key: value` in an object or a dictionary, or any expression.
    fn entry(&mut self, tokens: Tokens) {
        let [key, colon, value @ ..] = tokens else { return drop(self.expr(tokens)) };
        if colon.word() != ":" {
            return drop(self.expr(tokens));
        }
        let name = self.expr(&[key]).literal().unwrap_or_else(|| key.word().to_owned());
        let value = self.expr(value);
        self.program.bind(&ExprKind::Field(name), value, false);
    }

    fn expr(&mut self, tokens: Tokens) -> Rc<Expr> {
        if self.depth >= MOST_DEPTH {
            return Expr::new(span_of(tokens), ExprKind::Unknown);
        }
        self.depth += 1;
        let expr = self.operation(without_modifiers(tokens));
        self.depth -= 1;
        expr
    }

    fn each_between(&mut self, tokens: Tokens, operators: &[&str]) -> Vec<Rc<Expr>> {
        let operands =
            tokens.split(|it| operators.contains(&it.word())).filter(|it| !it.is_empty());
        operands.map(|operand| self.expr(operand)).collect()
    }

    /// Splits at the operator that binds least.
    fn operation(&mut self, tokens: Tokens) -> Rc<Expr> {
        let (span, has) = (span_of(tokens), |words: &[&str]| position(tokens, words).is_some());
        let kind = match tokens {
            [first, rest @ ..] if matches!(first.word(), "*" | "...") => return self.expr(rest),
            [name, equals, value @ ..] if equals.word() == "=" => {
                ExprKind::Keyword(name.word().to_owned(), self.expr(value))
            }
            _ if has(&["=>", "function", "lambda"]) => return self.unknown(tokens),
            _ if self.is_python && has(&["for"]) => {
                self.program.loops.push(span);
                ExprKind::List(self.each_between(tokens, &["for"]).into_iter().take(1).collect())
            }
            _ if has(&["?", "else"]) => ExprKind::Either(self.branches(tokens)),
            _ if has(&["||", "??", "or"]) => {
                ExprKind::Either(self.each_between(tokens, &["||", "??", "or"]))
            }
            _ if has(&["+"]) => ExprKind::Concat(self.each_between(tokens, &["+"])),
            [_, _, _, ..] if self.is_python && has(&["%"]) => {
                let mut arguments = self.each_between(tokens, &["%"]).into_iter();
                let Some(template) = arguments.next() else { return self.unknown(&[]) };
                ExprKind::Format { template, arguments: arguments.collect(), opener: '%' }
            }
            _ if self.is_python && has(&["/"]) => {
                return Expr::path(span, self.each_between(tokens, &["/"]));
            }
            _ => return self.chain(tokens),
        };
        Expr::new(span, kind)
    }

    /// The values of `c ? a : b` or of `a if c else b`.
    fn branches(&mut self, tokens: Tokens) -> Vec<Rc<Expr>> {
        let is_separator = |it: &&Token| matches!(it.word(), "?" | ":" | "if" | "else");
        let mut branches = Vec::new();
        for part in tokens.split_inclusive(is_separator) {
            let end = part.last().filter(|it| is_separator(it)).map(|it| it.word());
            let value = self.expr(&part[..part.len() - usize::from(end.is_some())]);
            branches.extend((!matches!(end, Some("?" | "else"))).then_some(value));
        }
        branches
    }

    /// An expression of which only the calls inside matter.
    fn unknown(&mut self, tokens: Tokens) -> Rc<Expr> {
        self.operands(tokens);
        Expr::new(span_of(tokens), ExprKind::Unknown)
    }

    fn operands(&mut self, mut tokens: Tokens) {
        while !tokens.is_empty() {
            tokens = &tokens[self.longest_chain(tokens).1..];
        }
    }

    fn chain(&mut self, tokens: Tokens) -> Rc<Expr> {
        if tokens.is_empty() {
            return self.unknown(tokens);
        }
        match self.longest_chain(tokens) {
            (expr, used) if used == tokens.len() => expr,
            (_, used) => self.unknown(&tokens[used..]),
        }
    }

    /// A value with the calls, fields and subscripts after it, and how many tokens that takes.
    fn longest_chain(&mut self, tokens: Tokens) -> (Rc<Expr>, usize) {
        let strings = tokens.iter().take_while(|it| matches!(it.kind, Kind::String(_))).count();
        let mut used = strings.max(1);
        let mut value = self.primary(&tokens[..used]);
        let is_operand = !matches!(tokens[0].kind, Kind::Mark(_)) && !is_keyword(tokens[0]);
        for _ in 0..if is_operand { LONGEST_CHAIN } else { 0 } {
            let span = |length: usize| span_of(&tokens[..used + length]);
            let (next, length) = match &tokens[used..] {
                [dot, name, arguments, ..]
                    if dot.word() == "." && arguments.inside(b'(').is_some() =>
                {
                    (self.call(span(3), Some(value), name.word(), arguments), 3)
                }
                [dot, name, ..] if dot.word() == "." => {
                    (Expr::new(span(2), ExprKind::Field(name.word().to_owned())), 2)
                }
                [arguments, ..] if arguments.inside(b'(').is_some() => {
                    (self.call(span(1), None, value.name().unwrap_or_default(), arguments), 1)
                }
                [subscript, ..] if subscript.inside(b'[').is_some() => {
                    let key = self.items(subscript).pop().and_then(|key| key.literal());
                    (Expr::new(span(1), key.map_or(ExprKind::Unknown, ExprKind::Field)), 1)
                }
                _ => break,
            };
            (value, used) = (next, used + length);
        }
        (value, used)
    }

    /// One token, or several strings in a row.
    fn primary(&mut self, tokens: Tokens) -> Rc<Expr> {
        let span = span_of(tokens);
        let kind = match &tokens[0].kind {
            Kind::String(_) => {
                ExprKind::Concat(tokens.iter().flat_map(|it| self.string(it)).collect())
            }
            Kind::Name(name) => ExprKind::Name(name.clone()),
            Kind::Group(b'{', inner) if self.is_python => {
                on_one_line(inner).split(|it| it.word() == ",").for_each(|it| self.entry(it));
                ExprKind::Options
            }
            Kind::Group(b'{', inner) => {
                self.block(inner);
                ExprKind::Options
            }
            Kind::Group(bracket, _) => match self.items(tokens[0]) {
                items if *bracket == b'(' && items.len() == 1 => return items[0].clone(),
                items => return self.program.add_list(span, items),
            },
            Kind::Mark(_) | Kind::LineEnd | Kind::Other => ExprKind::Unknown,
        };
        Expr::new(span, kind)
    }

    fn string(&mut self, token: &Token) -> Vec<Rc<Expr>> {
        let Kind::String(fragments) = &token.kind else { return Vec::new() };
        let part = |fragment: &Fragment| match fragment {
            Fragment::Text(text, span) => Expr::new(*span, ExprKind::Text(text.clone())),
            Fragment::Code(tokens) => self.expr(&on_one_line(tokens)),
        };
        fragments.iter().map(part).collect()
    }

    fn items(&mut self, group: &Token) -> Vec<Rc<Expr>> {
        let Kind::Group(_, tokens) = &group.kind else { return Vec::new() };
        self.each_between(&on_one_line(tokens), &[","])
    }

    fn call(
        &mut self,
        span: Span,
        receiver: Option<Rc<Expr>>,
        name: &str,
        group: &Token,
    ) -> Rc<Expr> {
        let arguments = self.items(group);
        let is_path_module = receiver.as_ref().is_some_and(|it| it.name() == Some("path"));
        let kind = match (receiver, name, &arguments[..]) {
            (_, "join" | "resolve", _) if is_path_module => return Expr::path(span, arguments),
            (None, "join" | "resolve", [_, _, ..]) | (_, "Path", _) => {
                return Expr::path(span, arguments);
            }
            (Some(separator), "join", [list]) if self.is_python => {
                ExprKind::Join { separator, list: list.clone() }
            }
            (Some(list), "join", [separator]) => {
                ExprKind::Join { separator: separator.clone(), list }
            }
            (Some(template), "format", _) => ExprKind::Format { template, arguments, opener: '{' },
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
            (
                Some(value),
                "strip" | "trim" | "replace" | "replaceAll" | "resolve" | "filter",
                _,
            ) => {
                return value;
            }
            (receiver, ..) => {
                if matches!(name, "forEach" | "map") {
                    self.program.loops.push(span);
                }
                return self
                    .program
                    .add_call(span, Call { receiver, name: name.into(), arguments });
            }
        };
        Expr::new(span, kind)
    }
}

/// A word after which a bracket opens a value, and not a call or a subscript.
fn is_keyword(token: &Token) -> bool {
    ["in", "of", "not", "and", "function", "yield"].contains(&token.word())
}
