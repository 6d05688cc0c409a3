//! The commands of the tree.

use std::fmt::Debug;
use std::sync::OnceLock;

use super::{Binary, Condition, Primary, Rare, Word};
use crate::base::source::Span;

pub type List<'t> = &'t [Command<'t>];

#[derive(Clone, Copy, Debug)]
pub struct Command<'t> {
    /// Includes the redirections, but not the bodies of here-documents.
    pub span: Span,
    pub kind: CommandKind<'t>,
    pub redirects: Rare<'t, Redirect<'t>>,
    pub forms: Rare<'t, Form>,
}

#[derive(Clone, Copy, Debug)]
pub enum CommandKind<'t> {
    Simple(Simple<'t>),
    Pipeline(List<'t>),
    /// `connectors[i]` stands between `commands[i]` and `commands[i + 1]`.
    AndOr {
        commands: List<'t>,
        connectors: &'t [Connector],
    },
    Not(&'t Command<'t>),
    Time(&'t Command<'t>),
    Background(&'t Command<'t>),
    Coprocess(&'t Command<'t>),
    Subshell(List<'t>),
    Group(List<'t>),
    If {
        branches: &'t [Branch<'t>],
        otherwise: List<'t>,
    },
    While {
        until: bool,
        branch: Branch<'t>,
    },
    For(&'t For<'t>),
    /// `for ((header))`, or zsh's `repeat header`.
    Counted {
        header: &'t Word<'t>,
        body: List<'t>,
    },
    Case {
        subject: &'t Word<'t>,
        arms: &'t [Arm<'t>],
    },
    Function(&'t Function<'t>),
    /// `[[ … ]]`
    Test(&'t Condition<'t>),
    /// `(( … ))`
    Arithmetic(&'t Word<'t>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Simple<'t> {
    /// Those in front of the command's name, or standing alone.
    pub assignments: Rare<'t, Assignment<'t>>,
    pub words: &'t [Word<'t>],
    /// The `name=value` arguments of `local`, `export` and their like, which are not in `words`.
    pub declared: Rare<'t, Assignment<'t>>,
    /// The arguments of `[` or `test`, which are also in `words`.
    pub(super) test: Option<&'t Condition<'t>>,
    pub(super) is_inert: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Clone, Copy, Debug)]
pub struct Branch<'t> {
    pub condition: List<'t>,
    pub body: List<'t>,
}

/// `for`, `foreach` or `select`.
#[derive(Clone, Copy, Debug)]
pub struct For<'t> {
    pub names: &'t [Word<'t>],
    /// `None` stands for the positional parameters.
    pub items: Option<&'t [Word<'t>]>,
    pub body: List<'t>,
}

#[derive(Clone, Copy, Debug)]
pub struct Arm<'t> {
    pub patterns: &'t [Word<'t>],
    pub body: List<'t>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'t> {
    /// Empty for an anonymous function, which runs at once with `arguments`.
    pub names: &'t [Word<'t>],
    pub body: Command<'t>,
    pub arguments: &'t [Word<'t>],
}

#[derive(Clone, Copy, Debug)]
pub struct Assignment<'t> {
    pub span: Span,
    pub name: &'t str,
    pub subscript: Option<Word<'t>>,
    pub appends: bool,
    pub value: Assigned<'t>,
}

#[derive(Clone, Copy, Debug)]
pub enum Assigned<'t> {
    Scalar(Word<'t>),
    Array(&'t [Element<'t>]),
}

/// `value` or `[key]=value`.
#[derive(Clone, Copy, Debug)]
pub struct Element<'t> {
    pub key: Option<Word<'t>>,
    pub value: Word<'t>,
}

#[derive(Clone, Copy, Debug)]
pub struct Redirect<'t> {
    pub span: Span,
    pub descriptor: Descriptor,
    pub kind: RedirectKind,
    /// The operator as it is spelt, such as `>>|`.
    pub symbol: &'static str,
    /// For a here-document, its delimiter.
    pub target: Word<'t>,
    /// Filled in when the parser reaches the end of the line.
    pub(super) here_document: Option<&'t dyn LateWord>,
}

/// Hides the lifetime in the cell, which would otherwise make the whole tree invariant.
pub(super) trait LateWord: Debug + Sync {
    fn word(&self) -> Option<&Word<'_>>;
}

impl LateWord for OnceLock<Word<'_>> {
    fn word(&self) -> Option<&Word<'_>> {
        self.get()
    }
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
    /// Beside `Disown`: it is spelt `&!`.
    DisownBang,
    /// Beside `Disown`: a `;` follows with no space.
    DisownSemicolon,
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

impl<'t> Command<'t> {
    pub fn simple(&self) -> Option<&Simple<'t>> {
        if let CommandKind::Simple(simple) = &self.kind { Some(simple) } else { None }
    }

    /// The condition of a `[[ … ]]`, `[ … ]` or `test`.
    pub fn condition(&self) -> Option<&'t Condition<'t>> {
        if let CommandKind::Test(condition) = self.kind {
            Some(condition)
        } else {
            self.simple()?.test
        }
    }

    /// The primaries of its condition, if it has one.
    pub fn primaries(&self) -> Vec<Primary<'t>> {
        let mut found = Vec::new();
        self.condition().inspect(|it| it.each_primary(&mut |primary, _| found.push(primary)));
        found
    }

    /// Whether it is known that expanding its own words runs no command and sets no variable.
    pub fn has_inert_words(&self) -> bool {
        self.simple().is_some_and(|simple| simple.is_inert)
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
    pub fn each_word<'a>(&'a self, visit: &mut impl FnMut(&'a Word<'a>, Role)) {
        match &self.kind {
            CommandKind::Simple(simple) => {
                simple.assignments.iter().for_each(|assignment| assignment.each_word(visit));
                simple.words.iter().for_each(|word| visit(word, Role::Argument));
                simple.declared.iter().for_each(|assignment| assignment.each_word(visit));
            }
            CommandKind::For(each) => {
                each.items.into_iter().flatten().for_each(|word| visit(word, Role::Item));
            }
            CommandKind::Counted { header: word, .. } | CommandKind::Arithmetic(word) => {
                visit(word, Role::Arithmetic);
            }
            CommandKind::Case { subject, arms } => {
                visit(subject, Role::Subject);
                let patterns = arms.iter().flat_map(|arm| arm.patterns);
                patterns.for_each(|word| visit(word, Role::CasePattern));
            }
            CommandKind::Function(function) => {
                function.arguments.iter().for_each(|word| visit(word, Role::Argument));
            }
            CommandKind::Test(condition) => condition.each_primary(&mut |primary, _| {
                let last = match primary {
                    Primary::Binary { kind: Binary::Equal | Binary::NotEqual, .. } => {
                        Role::TestPattern
                    }
                    Primary::Binary { kind: Binary::Matches, .. } => Role::Regex,
                    _ => Role::TestOperand,
                };
                for (position, word) in primary.words().enumerate() {
                    visit(word, if position == 2 { last } else { Role::TestOperand });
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

impl<'t> Assignment<'t> {
    pub fn each_word<'a>(&'a self, visit: &mut impl FnMut(&'a Word<'a>, Role)) {
        self.subscript.iter().for_each(|word| visit(word, Role::Subscript));
        match &self.value {
            Assigned::Scalar(word) => visit(word, Role::Value),
            Assigned::Array(elements) => {
                for element in *elements {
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

impl<'t> Redirect<'t> {
    /// The text of a here-document.
    pub fn body(&self) -> Option<&'t Word<'t>> {
        self.here_document?.word()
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

    /// Where the operator stands, unless that is after a variable's name.
    pub fn symbol_span(&self) -> Option<Span> {
        let start = self.span.start
            + match self.descriptor {
                Descriptor::Default => 0,
                Descriptor::Number(number) => number.checked_ilog10().unwrap_or(0) + 1,
                Descriptor::Variable => return None,
            };
        Some(Span { start, end: start + self.symbol.len() as u32 })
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
