//! The words of the tree, and their typed parts.

use std::borrow::Cow;

use super::{Few, List, Rare};
use crate::base::source::Span;

#[derive(Clone, Copy, Debug, Default)]
pub struct Word<'t> {
    pub span: Span,
    pub parts: Few<'t, Part<'t>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Part<'t> {
    pub span: Span,
    pub kind: PartKind<'t>,
}

#[derive(Clone, Copy, Debug)]
pub enum PartKind<'t> {
    /// Unquoted text, in which `*`, `{a,b}` and `~` are live.
    Bare(&'t str),
    /// Text inside double quotes or a here-document.
    Text(&'t str),
    /// `\x`, holding `x`. A line continuation holds nothing.
    Escaped(&'t str),
    SingleQuoted(&'t str),
    /// `$'…'`, holding the text with its escapes still in it.
    DollarQuoted(&'t str),
    /// `"…"`, or `$"…"` when `translated`.
    DoubleQuoted {
        parts: &'t [Part<'t>],
        translated: bool,
    },
    Parameter(&'t Parameter<'t>),
    /// `$(…)` or backquotes.
    Substitution(List<'t>),
    /// bash 5.3's `${ …; }`, or `${| …; }` when it `gives_reply`.
    CurrentShell {
        body: List<'t>,
        gives_reply: bool,
    },
    /// `$((…))`, or `$[…]` when `bracketed`.
    Arithmetic {
        expression: &'t Word<'t>,
        bracketed: bool,
    },
    /// `<(…)` or `>(…)`, or zsh's `=(…)` when `through_file`.
    Process {
        body: List<'t>,
        through_file: bool,
        is_output: bool,
    },
    /// zsh's `<1-9>` or `<->`.
    NumberGlob,
    /// Parentheses in a pattern. With a `prefix` out of `?*+@!`, bash reads an extended glob;
    /// zsh reads alternatives or glob qualifiers either way.
    Group {
        prefix: Option<u8>,
        inner: &'t Word<'t>,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Parameter<'t> {
    pub braced: bool,
    /// The inside of zsh's `${(flags)name}`.
    pub flags: Option<&'t str>,
    /// The marks before the name, out of `#!+=~^`.
    pub marks: &'t str,
    /// Empty when the subject is `nested`, or missing as in `${:-text}`.
    pub name: &'t str,
    pub nested: Option<&'t Word<'t>>,
    pub subscripts: Rare<'t, Word<'t>>,
    pub operator: Option<&'t Operator<'t>>,
    /// As zsh reads them. To bash the same text is an offset or, with no braces, the next part.
    pub modifiers: Rare<'t, Modifier>,
}

/// `:h`, `:t2` or `:gs/old/new/`
#[derive(Clone, Copy, Debug)]
pub struct Modifier {
    /// From its colon.
    pub span: Span,
    pub letter: char,
    pub has_argument: bool,
    /// With a `g` before the letter, and nothing else.
    pub is_global: bool,
    /// The old and the new text of an `s`, if nothing follows them.
    pub substitution: Option<[Span; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Operator<'t> {
    pub kind: OperatorKind,
    pub symbol: &'static str,
    pub operand: Word<'t>,
    /// The replacement of `/a/b`, or what follows the second colon of `:a:b`.
    pub second: Option<Word<'t>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperatorKind {
    /// `-` and `:-`
    Default,
    /// `=` and `:=`
    AssignDefault,
    /// `?` and `:?`
    Require,
    /// `+` and `:+`
    Alternative,
    /// `#`, `##`, `%` and `%%`
    Trim,
    /// `/`, `//`, `/#` and `/%`
    Replace,
    /// `:`, for an offset or a zsh modifier
    Colon,
    /// bash's `^`, `,` and `~`, single or double
    Case,
    /// bash's `@Q` and its like
    Transform,
    /// bash's `${!prefix*}` and `${!prefix@}`
    Names,
    /// zsh's `:#`, `:|`, `:*`, `:^`, `:/` and `::=`
    ZshOnly,
    /// Text that no shell is known to accept
    Unknown,
}

impl<'t> Word<'t> {
    pub(super) fn of_part(span: Span, kind: PartKind<'t>) -> Word<'t> {
        Word { span, parts: Few::One(Part { span, kind }) }
    }

    /// The text of a word with no quote, escape or expansion in it.
    pub fn plain(&self) -> Option<&'t str> {
        match &*self.parts {
            [Part { kind: PartKind::Bare(text), .. }] => Some(text),
            _ => None,
        }
    }

    /// The text without its quotes, if the word has no expansion.
    pub fn constant(&self) -> Option<Cow<'t, str>> {
        if let Some(text) = self.plain() {
            return Some(text.into());
        }
        if let Some(part) = self.sole_part() {
            return part.text();
        }
        let is_constant = self.flat_parts().all(|(part, _)| part.text().is_some());
        is_constant.then(|| self.leading_text().0.into())
    }

    /// The unquoted text up to the first expansion, and whether that is the whole word.
    pub fn leading_text(&self) -> (String, bool) {
        let mut text = String::new();
        for (part, _) in self.flat_parts() {
            match part.text() {
                Some(piece) => text.push_str(&piece),
                None => return (text, false),
            }
        }
        (text, true)
    }

    /// The parts with double quotes opened up, each with whether it stood inside them.
    pub fn flat_parts(&self) -> impl Iterator<Item = (&Part<'t>, bool)> {
        self.parts.iter().flat_map(|part| {
            let (parts, quoted) = match &part.kind {
                PartKind::DoubleQuoted { parts, .. } => (&**parts, true),
                _ => (std::slice::from_ref(part), false),
            };
            parts.iter().map(move |part| (part, quoted))
        })
    }

    /// The one part that makes up the word, quoted or not.
    pub fn sole_part(&self) -> Option<&Part<'t>> {
        let mut parts = self.flat_parts();
        let (first, _) = parts.next()?;
        parts.next().is_none().then_some(first)
    }

    pub fn sole_parameter(&self) -> Option<&'t Parameter<'t>> {
        self.sole_part()?.parameter()
    }

    /// Visits every part at any depth, but does not enter the commands of substitutions.
    pub fn each_part<'a>(&'a self, visit: &mut impl FnMut(&'a Part<'a>)) {
        self.parts.iter().for_each(|part| part.each_part(visit));
    }

    pub fn any_part(&self, mut test: impl FnMut(&Part) -> bool) -> bool {
        let mut found = false;
        self.each_part(&mut |part| found = found || test(part));
        found
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.any_part(|part| part.parameter().is_some_and(|parameter| parameter.name == name))
    }
}

impl<'t> Part<'t> {
    pub fn parameter(&self) -> Option<&'t Parameter<'t>> {
        if let PartKind::Parameter(parameter) = &self.kind { Some(parameter) } else { None }
    }

    pub fn bare(&self) -> Option<&'t str> {
        if let PartKind::Bare(text) = &self.kind { Some(text) } else { None }
    }

    /// The text that this part stands for, unless it is an expansion or holds other parts.
    pub fn text(&self) -> Option<Cow<'t, str>> {
        match &self.kind {
            PartKind::Bare(text)
            | PartKind::Text(text)
            | PartKind::Escaped(text)
            | PartKind::SingleQuoted(text) => Some((*text).into()),
            PartKind::DollarQuoted(text) => Some(unescape(text).into()),
            PartKind::DoubleQuoted { .. }
            | PartKind::Parameter(_)
            | PartKind::Substitution(_)
            | PartKind::CurrentShell { .. }
            | PartKind::Arithmetic { .. }
            | PartKind::Process { .. }
            | PartKind::NumberGlob
            | PartKind::Group { .. } => None,
        }
    }

    /// The commands of a command or process substitution.
    pub fn commands(&self) -> Option<List<'t>> {
        match &self.kind {
            PartKind::Substitution(body)
            | PartKind::CurrentShell { body, .. }
            | PartKind::Process { body, .. } => Some(body),
            _ => None,
        }
    }

    pub fn each_part<'a>(&'a self, visit: &mut impl FnMut(&'a Part<'a>)) {
        visit(self);
        match &self.kind {
            PartKind::DoubleQuoted { parts, .. } => {
                parts.iter().for_each(|part| part.each_part(visit));
            }
            PartKind::Parameter(parameter) => {
                parameter.words().for_each(|word| word.each_part(visit));
            }
            PartKind::Arithmetic { expression: word, .. } | PartKind::Group { inner: word, .. } => {
                word.each_part(visit);
            }
            PartKind::Bare(_)
            | PartKind::Text(_)
            | PartKind::Escaped(_)
            | PartKind::SingleQuoted(_)
            | PartKind::DollarQuoted(_)
            | PartKind::Substitution(_)
            | PartKind::CurrentShell { .. }
            | PartKind::Process { .. }
            | PartKind::NumberGlob => {}
        }
    }
}

impl<'t> Parameter<'t> {
    /// `$name` or `${name}`, with nothing done to it.
    pub fn is_plain(&self) -> bool {
        self.is_unadorned() && self.subscripts.is_empty() && self.operator.is_none()
    }

    /// Nothing stands before the name.
    pub fn is_unadorned(&self) -> bool {
        self.flags.is_none() && self.marks.is_empty() && self.nested.is_none()
    }

    /// `$@`, `$*`, `${name[@]}` or `${name[*]}`.
    pub fn is_whole_list(&self) -> bool {
        let subscript = self.subscripts.first().and_then(Word::plain);
        matches!(subscript.unwrap_or(self.name), "@" | "*")
    }

    /// Whether `set -u` makes an error of it where the variable has no value.
    pub fn stops_if_unset(&self) -> bool {
        use OperatorKind::{Alternative, AssignDefault, Default, Names};
        !matches!(self.operator_kind(), Some(Default | AssignDefault | Alternative | Names))
    }

    pub fn operator_kind(&self) -> Option<OperatorKind> {
        self.operator.as_ref().map(|operator| operator.kind)
    }

    /// The words inside the expansion.
    pub fn words(&self) -> impl Iterator<Item = &Word<'t>> {
        let operands = (self.operator.iter())
            .flat_map(|operator| std::iter::once(&operator.operand).chain(&operator.second));
        self.nested.into_iter().chain(&self.subscripts).chain(operands)
    }
}

pub fn is_name(text: &str) -> bool {
    text.bytes().all(is_name_byte) && text.bytes().next().is_some_and(|b| !b.is_ascii_digit())
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Resolves the escapes of `$'…'` that change how text splits or parses.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            plain.push(c);
            continue;
        }
        plain.push(match chars.next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some(quoted @ ('\\' | '\'' | '"')) => quoted,
            Some(_) | None => char::REPLACEMENT_CHARACTER,
        });
    }
    plain
}
