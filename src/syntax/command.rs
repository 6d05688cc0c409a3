//! The commands of the tree.

use std::sync::{Arc, OnceLock};

use ecow::EcoString;

use super::{Rare, Word};
use crate::source::Span;

pub type List = Box<[Command]>;

#[derive(Debug)]
pub struct Command {
    /// Includes the redirections, but not the bodies of here-documents.
    pub span: Span,
    pub kind: CommandKind,
    pub redirects: Rare<Redirect>,
    pub forms: Rare<Form>,
}

#[derive(Debug)]
pub enum CommandKind {
    Simple(Simple),
    Pipeline(List),
    /// `connectors[i]` stands between `commands[i]` and `commands[i + 1]`.
    AndOr {
        commands: List,
        connectors: Box<[Connector]>,
    },
    Not(Box<Command>),
    Time(Box<Command>),
    Background(Box<Command>),
    Coprocess(Box<Command>),
    Subshell(List),
    Group(List),
    If {
        branches: Box<[Branch]>,
        otherwise: List,
    },
    While {
        until: bool,
        branch: Branch,
    },
    For(Box<For>),
    /// `for ((header))`, or zsh's `repeat header`.
    Counted {
        header: Box<Word>,
        body: List,
    },
    Case {
        subject: Box<Word>,
        arms: Box<[Arm]>,
    },
    Function(Box<Function>),
    /// `[[ … ]]`
    Test(Box<Condition>),
    /// `(( … ))`
    Arithmetic(Box<Word>),
}

#[derive(Debug, Default)]
pub struct Simple {
    /// Those in front of the command's name, or standing alone.
    pub assignments: Rare<Assignment>,
    pub words: Box<[Word]>,
    /// The `name=value` arguments of `local`, `export` and their like, which are not in `words`.
    pub declared: Rare<Assignment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug)]
pub struct Branch {
    pub condition: List,
    pub body: List,
}

/// `for`, `foreach` or `select`.
#[derive(Debug)]
pub struct For {
    pub names: Box<[Word]>,
    /// `None` stands for the positional parameters.
    pub items: Option<Box<[Word]>>,
    pub body: List,
}

#[derive(Debug)]
pub struct Arm {
    pub patterns: Box<[Word]>,
    pub body: List,
}

#[derive(Debug)]
pub struct Function {
    /// Empty for an anonymous function, which runs at once with `arguments`.
    pub names: Box<[Word]>,
    pub body: Command,
    pub arguments: Box<[Word]>,
}

#[derive(Debug)]
pub enum Condition {
    /// `word`, `-f word` or `left == right`. zsh's modules add longer ones.
    Primary(Box<[Word]>),
    Not(Box<Condition>),
    All(Box<[Condition]>),
    Any(Box<[Condition]>),
}

#[derive(Debug)]
pub struct Assignment {
    pub span: Span,
    pub name: EcoString,
    pub subscript: Option<Word>,
    pub appends: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Scalar(Word),
    Array(Box<[Element]>),
}

/// `value` or `[key]=value`.
#[derive(Debug)]
pub struct Element {
    pub key: Option<Word>,
    pub value: Word,
}

#[derive(Debug)]
pub struct Redirect {
    pub span: Span,
    pub descriptor: Descriptor,
    pub kind: RedirectKind,
    /// The operator as it is spelt, such as `>>|`.
    pub symbol: &'static str,
    /// For a here-document, its delimiter.
    pub target: Word,
    /// Filled in when the parser reaches the end of the line.
    pub(super) here_document: Option<Arc<OnceLock<Word>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    Default,
    Number(u32),
    /// `{name}>file`
    Variable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RedirectKind {
    Read,
    Write,
    Append,
    ReadWrite,
    /// Standard output and standard error, as in `&>`.
    WriteBoth,
    DuplicateInput,
    DuplicateOutput,
    HereDocument,
    HereString,
}

/// A spelling that not every shell has, and that the shape of the tree does not show.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub kind: FormKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormKind {
    /// `if [[ a ]] { b }`, `while (( a )) { b }`, `case a { … }`
    BracedBody,
    /// `for a in b; { c; }`
    BracedLoopBody,
    /// `for a in b; c`, `if [[ a ]] b`
    ShortBody,
    /// `for a (b c)`
    ParenthesisedItems,
    SeveralLoopNames,
    Foreach,
    Repeat,
    Select,
    ArithmeticFor,
    /// `{ a } always { b }`
    Always,
    /// `{ a }`
    UnterminatedBrace,
    /// `{a; }`
    UnspacedBrace,
    /// `then fi`, `{ }`
    EmptyBody,
    /// `a; ; b`, `a &; b`
    StraySemicolon,
    /// `&!`, `&|`
    Disown,
    /// `|&`
    PipeBoth,
    /// `;&`
    CaseFallThrough,
    /// `;;&`
    CaseRetestBash,
    /// `;|`
    CaseRetestZsh,
    FunctionKeyword,
    AnonymousFunction,
    SeveralFunctionNames,
    /// `f() echo a`
    SimpleFunctionBody,
    NamedCoprocess,
    /// `<file while …`
    LeadingRedirect,
}

impl Command {
    pub fn simple(&self) -> Option<&Simple> {
        if let CommandKind::Simple(simple) = &self.kind { Some(simple) } else { None }
    }

    pub fn has_form(&self, kind: FormKind) -> bool {
        self.forms.iter().any(|form| form.kind == kind)
    }

    /// The command with the bodies of its own here-documents.
    pub fn extent(&self) -> Span {
        let bodies = self.redirects.iter().filter_map(Redirect::body);
        let end = bodies.map(|body| body.span.end).fold(self.span.end, u32::max);
        Span { start: self.span.start, end }
    }

    /// Visits the words that this command itself expands, and not those of commands inside it.
    pub fn each_word<'a>(&'a self, visit: &mut impl FnMut(&'a Word, Role)) {
        match &self.kind {
            CommandKind::Simple(simple) => {
                simple.assignments.iter().for_each(|assignment| assignment.each_word(visit));
                simple.words.iter().for_each(|word| visit(word, Role::Argument));
                simple.declared.iter().for_each(|assignment| assignment.each_word(visit));
            }
            CommandKind::For(each) => {
                each.items.iter().flatten().for_each(|word| visit(word, Role::Item));
            }
            CommandKind::Counted { header: word, .. } | CommandKind::Arithmetic(word) => {
                visit(word, Role::Arithmetic);
            }
            CommandKind::Case { subject, arms } => {
                visit(subject, Role::Subject);
                let patterns = arms.iter().flat_map(|arm| &arm.patterns);
                patterns.for_each(|word| visit(word, Role::CasePattern));
            }
            CommandKind::Function(function) => {
                function.arguments.iter().for_each(|word| visit(word, Role::Argument));
            }
            CommandKind::Test(condition) => condition.each_primary(&mut |words| {
                for (position, word) in words.iter().enumerate() {
                    let operator = if position == 2 { words[1].plain() } else { None };
                    match operator {
                        Some("=" | "==" | "!=") => visit(word, Role::TestPattern),
                        Some("=~") => visit(word, Role::Regex),
                        _ => visit(word, Role::TestOperand),
                    }
                }
            }),
            CommandKind::Pipeline(_)
            | CommandKind::AndOr { .. }
            | CommandKind::Not(_)
            | CommandKind::Time(_)
            | CommandKind::Background(_)
            | CommandKind::Coprocess(_)
            | CommandKind::Subshell(_)
            | CommandKind::Group(_)
            | CommandKind::If { .. }
            | CommandKind::While { .. } => {}
        }
        for redirect in &self.redirects {
            match redirect.body() {
                Some(body) => visit(body, Role::HereDocument),
                None if redirect.kind == RedirectKind::HereString => {
                    visit(&redirect.target, Role::Subject);
                }
                None => visit(&redirect.target, Role::Target),
            }
        }
    }
}

/// What a word is to its command, which decides whether it is split and globbed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A command's name or argument.
    Argument,
    /// An item of a loop or of an array literal.
    Item,
    /// The value of a scalar assignment.
    Value,
    Subscript,
    /// The subject of a `case`, or a here-string.
    Subject,
    CasePattern,
    TestOperand,
    TestPattern,
    Regex,
    Arithmetic,
    /// The file of a redirection.
    Target,
    HereDocument,
}

impl Role {
    pub fn is_split(self) -> bool {
        matches!(self, Role::Argument | Role::Item)
    }

    pub fn is_pattern(self) -> bool {
        matches!(self, Role::CasePattern | Role::TestPattern)
    }
}

impl Assignment {
    pub fn each_word<'a>(&'a self, visit: &mut impl FnMut(&'a Word, Role)) {
        self.subscript.iter().for_each(|word| visit(word, Role::Subscript));
        match &self.value {
            Assigned::Scalar(word) => visit(word, Role::Value),
            Assigned::Array(elements) => {
                for element in elements {
                    match &element.key {
                        Some(key) => {
                            visit(key, Role::Subscript);
                            visit(&element.value, Role::Value);
                        }
                        None => visit(&element.value, Role::Item),
                    }
                }
            }
        }
    }
}

impl Condition {
    pub fn each_primary<'a>(&'a self, visit: &mut impl FnMut(&'a [Word])) {
        match self {
            Condition::Primary(words) => visit(words),
            Condition::Not(inner) => inner.each_primary(visit),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().for_each(|part| part.each_primary(visit));
            }
        }
    }
}

impl Redirect {
    /// The text of a here-document.
    pub fn body(&self) -> Option<&Word> {
        self.here_document.as_ref()?.get()
    }

    /// Whether this sends the given output descriptor somewhere else.
    pub fn diverts(&self, descriptor: u32) -> bool {
        match self.kind {
            RedirectKind::WriteBoth => descriptor == 1 || descriptor == 2,
            RedirectKind::Write | RedirectKind::Append | RedirectKind::DuplicateOutput => {
                match self.descriptor {
                    Descriptor::Default => descriptor == 1,
                    Descriptor::Number(number) => descriptor == number,
                    Descriptor::Variable => false,
                }
            }
            RedirectKind::Read
            | RedirectKind::ReadWrite
            | RedirectKind::DuplicateInput
            | RedirectKind::HereDocument
            | RedirectKind::HereString => false,
        }
    }

    pub fn feeds_standard_input(&self) -> bool {
        matches!(self.descriptor, Descriptor::Default | Descriptor::Number(0))
            && self.symbol.starts_with('<')
    }
}

/// Whether a command of this name takes `name=value` arguments as assignments.
pub fn is_declaration(name: &str) -> bool {
    matches!(
        name,
        "local" | "declare" | "typeset" | "export" | "readonly" | "integer" | "float" | "private"
    )
}
