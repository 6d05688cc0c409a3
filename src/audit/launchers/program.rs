//! A launcher in any of the languages, reduced to how it puts strings and lists together.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::source::Span;

pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Text(String),
    Concat(Vec<Rc<Expr>>),
    /// Any one of these.
    Either(Vec<Rc<Expr>>),
    /// Lists inside it count as spliced in.
    List(Vec<Rc<Expr>>),
    Join {
        separator: Rc<Expr>,
        list: Rc<Expr>,
    },
    /// A template with `%s` or `{}` in it.
    Format {
        template: Rc<Expr>,
        arguments: Vec<Rc<Expr>>,
        opener: char,
    },
    Name(String),
    /// `it.name`, `it["name"]` or `(:name it)`.
    Field(String),
    Call(Call),
    /// `name=value` among a call's arguments, or `name: value` in an object.
    Keyword(String, Rc<Expr>),
    /// A map or an object, which holds a call's options and none of its arguments.
    Options(Vec<Rc<Expr>>),
    Unknown,
}

pub struct Call {
    /// The object or the namespace before the name.
    pub receiver: Option<Rc<Expr>>,
    pub name: String,
    pub arguments: Vec<Rc<Expr>>,
}

pub struct Binding {
    pub value: Rc<Expr>,
    pub appends: bool,
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    /// Whether the last parameter takes all further arguments.
    pub is_variadic: bool,
    pub span: Span,
}

#[derive(Default)]
pub struct Program {
    /// Each list in the order of the file.
    pub variables: FxHashMap<String, Vec<Binding>>,
    pub fields: FxHashMap<String, Vec<Binding>>,
    pub functions: Vec<Function>,
    pub returns: Vec<Rc<Expr>>,
    pub loops: Vec<Span>,
    pub calls: Vec<Rc<Expr>>,
    pub lists: Vec<Rc<Expr>>,
}

impl Expr {
    pub fn new(span: Span, kind: ExprKind) -> Rc<Expr> {
        Rc::new(Expr { span, kind })
    }

    pub fn call(&self) -> Option<&Call> {
        if let ExprKind::Call(call) = &self.kind { Some(call) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Field(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_option(&self) -> bool {
        matches!(self.kind, ExprKind::Keyword(..) | ExprKind::Options(_))
    }

    /// The text of a string with no code in it.
    pub fn literal(&self) -> Option<String> {
        match &self.kind {
            ExprKind::Text(text) => Some(text.clone()),
            ExprKind::Concat(parts) => parts.iter().map(|part| part.literal()).collect(),
            _ => None,
        }
    }

    pub fn format(template: &Rc<Expr>, arguments: &[Rc<Expr>], opener: char) -> ExprKind {
        ExprKind::Format { template: template.clone(), arguments: arguments.to_vec(), opener }
    }

    /// The segments with a slash between each two.
    pub fn path(span: Span, segments: Vec<Rc<Expr>>) -> Rc<Expr> {
        let separator = Expr::new(span, ExprKind::Text("/".to_owned()));
        let list = Expr::new(span, ExprKind::List(segments));
        Expr::new(span, ExprKind::Join { separator, list })
    }
}

impl Call {
    pub fn receiver_name(&self) -> Option<&str> {
        self.receiver.as_ref().map(|receiver| receiver.name().unwrap_or_default())
    }

    pub fn positional(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().map(Rc::as_ref).filter(|it| !it.is_option())
    }

    pub fn keyword(&self, name: &str) -> Option<&Expr> {
        keyword(&self.arguments, name)
    }

    /// A keyword argument, or an entry of an object among the arguments.
    pub fn option(&self, name: &str) -> Option<&Expr> {
        self.keyword(name).or(self.arguments.iter().find_map(|it| match &it.kind {
            ExprKind::Options(entries) => keyword(entries, name),
            _ => None,
        }))
    }
}

fn keyword<'e>(entries: &'e [Rc<Expr>], wanted: &str) -> Option<&'e Expr> {
    entries.iter().find_map(|entry| match &entry.kind {
        ExprKind::Keyword(name, value) if name == wanted => Some(&**value),
        _ => None,
    })
}

impl Program {
    pub fn add_call(&mut self, span: Span, call: Call) -> Rc<Expr> {
        let expr = Expr::new(span, ExprKind::Call(call));
        self.calls.push(expr.clone());
        expr
    }

    pub fn add_list(&mut self, span: Span, items: Vec<Rc<Expr>>) -> Rc<Expr> {
        let expr = Expr::new(span, ExprKind::List(items));
        self.lists.push(expr.clone());
        expr
    }

    /// `target` is a name or a field; anything else is passed over.
    pub fn bind(&mut self, target: &ExprKind, value: Rc<Expr>, appends: bool) {
        let (table, name) = match target {
            ExprKind::Name(name) => (&mut self.variables, name),
            ExprKind::Field(name) => (&mut self.fields, name),
            _ => return,
        };
        table.entry(name.clone()).or_default().push(Binding { value, appends });
    }

    /// The innermost function around a span.
    pub fn function_at(&self, span: Span) -> Option<&Function> {
        self.functions.iter().filter(|it| it.span.contains(span)).min_by_key(|it| it.span.len())
    }

    /// The function of this file that a call goes to.
    pub fn callee(&self, call: &Call) -> Option<&Function> {
        let is_own = matches!(call.receiver_name(), None | Some("self" | "this" | "cls"));
        let is_method = |function: &Function| !super::commands::starts_process(&function.name);
        self.functions.iter().find(|it| it.name == call.name && (is_own || is_method(it)))
    }

    pub fn callers<'p>(&'p self, function: &'p Function) -> impl Iterator<Item = &'p Expr> {
        let goes_here = move |call: &Call| {
            call.name == function.name
                && self.callee(call).is_some_and(|it| it.span == function.span)
        };
        let calls = self.calls.iter().map(Rc::as_ref);
        calls.filter(move |it| it.call().is_some_and(goes_here) && !function.span.contains(it.span))
    }
}
