//! Everything that begins with `$`.

use super::word::Mode;
use super::{Gathered, Parsed, Parser};
use crate::syntax::{Operator, OperatorKind, Parameter, PartKind, Rare, Word, is_name_byte};

/// Longest first among those that begin alike.
const OPERATORS: &[(&str, OperatorKind)] = &[
    (":-", OperatorKind::Default),
    (":=", OperatorKind::AssignDefault),
    (":?", OperatorKind::Require),
    (":+", OperatorKind::Alternative),
    ("::=", OperatorKind::ZshOnly),
    (":#", OperatorKind::ZshOnly),
    (":|", OperatorKind::ZshOnly),
    (":*", OperatorKind::ZshOnly),
    (":^", OperatorKind::ZshOnly),
    (":/", OperatorKind::ZshOnly),
    (":", OperatorKind::Colon),
    ("-", OperatorKind::Default),
    ("=", OperatorKind::AssignDefault),
    ("?", OperatorKind::Require),
    ("+", OperatorKind::Alternative),
    ("##", OperatorKind::Trim),
    ("#", OperatorKind::Trim),
    ("%%", OperatorKind::Trim),
    ("%", OperatorKind::Trim),
    ("//", OperatorKind::Replace),
    ("/#", OperatorKind::Replace),
    ("/%", OperatorKind::Replace),
    ("/", OperatorKind::Replace),
    ("^^", OperatorKind::Case),
    ("^", OperatorKind::Case),
    (",,", OperatorKind::Case),
    (",", OperatorKind::Case),
    ("~~", OperatorKind::Case),
    ("~", OperatorKind::Case),
    ("@", OperatorKind::Transform),
    ("*", OperatorKind::Names),
    ("", OperatorKind::Unknown),
];

fn is_special_name(byte: u8) -> bool {
    matches!(byte, b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!')
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

impl<'t> Parser<'t> {
    /// Whether the `$` at the cursor is more than a dollar sign.
    pub(super) fn sees_expansion(&self, quoted: bool) -> bool {
        match self.peek_at(1) {
            b'{' | b'(' | b'[' => true,
            b'\'' | b'"' => !quoted,
            b'+' | b'=' | b'~' | b'^' => {
                let name = self.peek_at(2);
                is_name_byte(name) || name == b'@' || name == b'*'
            }
            byte => is_name_byte(byte) || is_special_name(byte),
        }
    }

    pub(super) fn expansion(&mut self, quoted: bool) -> Parsed<PartKind<'t>> {
        self.at += 1;
        self.effects += usize::from(matches!(self.peek(), b'[' | b'('));
        match self.peek() {
            b'\'' => self.dollar_quoted(),
            b'"' => self.double_quoted(true),
            b'[' => {
                let expression = self.attempt(Parser::subscript)?;
                Ok(expression.map_or(PartKind::Text("$"), |expression| PartKind::Arithmetic {
                    expression: self.keep(expression),
                    bracketed: true,
                }))
            }
            b'(' => Ok(match self.double_parentheses()? {
                Some(word) => {
                    PartKind::Arithmetic { expression: self.keep(word), bracketed: false }
                }
                None => PartKind::Substitution(self.substitution()?),
            }),
            b'{' => {
                if self.sees_commands_in_braces()
                    && let Some(kind) = self.attempt(Parser::current_shell_substitution)?
                {
                    return Ok(kind);
                }
                Ok(PartKind::Parameter(self.kept(|parser| parser.braced(quoted))?))
            }
            _ => Ok(PartKind::Parameter(self.kept(|parser| Ok(parser.unbraced(quoted)))?)),
        }
    }

    /// A template's `${ name }` holds no commands: read as some, it would run on past its brace.
    fn sees_commands_in_braces(&self) -> bool {
        let inside = self.count_ahead(1, |byte| is_name_byte(byte) || b" \t.-".contains(&byte));
        let is_template = self.peek_at(1 + inside) == b'}';
        matches!(self.peek_at(1), b' ' | b'\t' | b'\n' | b'|') && !is_template
    }

    fn dollar_quoted(&mut self) -> Parsed<PartKind<'t>> {
        self.at += 1;
        let start = self.at;
        while !matches!(self.peek(), b'\'' | 0) {
            self.at += if self.peek() == b'\\' && self.peek_at(1) != 0 { 2 } else { 1 };
        }
        self.expect("'")?;
        Ok(PartKind::DollarQuoted(self.string(start, self.at - 1)))
    }

    /// What zsh reads after the name, as in `$a[1]` and `$a:h`, stays text, as it is to bash.
    fn unbraced(&mut self, quoted: bool) -> Parameter<'t> {
        let start = self.at;
        let is_length = self.peek() == b'#' && starts_name(self.peek_at(1));
        self.at += usize::from(is_length || matches!(self.peek(), b'+' | b'=' | b'~' | b'^'));
        let name = self.at;
        self.at += if starts_name(self.peek()) { self.count_ahead(0, is_name_byte) } else { 1 };
        let (marks, name) = (self.string(start, name), self.string(name, self.at));
        Parameter {
            marks,
            name,
            modifiers: self.unbraced_modifiers(quoted),
            ..Parameter::default()
        }
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Parameter<'t>> {
        self.at += 1;
        let mut parameter = Parameter { braced: true, ..Parameter::default() };
        if self.peek() == b'(' {
            let start = self.at + 1;
            self.skip_flags()?;
            parameter.flags = Some(self.string(start, self.at - 1));
        }
        let marks = self.at;
        while self.sees_mark() {
            self.at += 1;
        }
        parameter.marks = self.string(marks, self.at);
        let subject = self.at;
        if self.sees_nested_subject() {
            let kind = if self.peek() == b'"' {
                self.double_quoted(false)?
            } else {
                self.nested(|parser| parser.expansion(quoted))?
            };
            let span = self.span_from(subject);
            parameter.nested = Some(self.keep(Word::of_part(span, kind)));
        } else {
            let length = self.count_ahead(0, is_name_byte);
            self.at += if length == 0 { usize::from(is_special_name(self.peek())) } else { length };
            parameter.name = self.string(subject, self.at);
        }
        let mut subscripts = Gathered::new();
        while self.peek() == b'[' {
            let Some(subscript) = self.attempt(Parser::subscript)? else { break };
            subscripts.push(subscript);
        }
        parameter.subscripts = Rare::new(&subscripts, self.arena);
        if self.peek() != b'}' {
            let start = self.at;
            let operator = self.kept(|parser| parser.operator(quoted))?;
            parameter.operator = Some(operator);
            if operator.kind == OperatorKind::Colon {
                parameter.modifiers = self.braced_modifiers(start, operator);
            }
        }
        self.expect("}")?;
        Ok(parameter)
    }

    /// `#` and `!` are names by themselves in `${#}`, `${!}` and `${#:-0}`.
    fn sees_mark(&self) -> bool {
        let next = self.peek_at(1);
        match self.peek() {
            b'#' | b'!' => {
                is_name_byte(next)
                    || matches!(next, b'@' | b'*' | b'$' | b'"')
                    || is_special_name(next) && self.peek_at(2) == b'}'
                    || matches!(next, b'=' | b'~' | b'^') && starts_name(self.peek_at(2))
            }
            b'+' | b'=' | b'~' | b'^' => next != b'}',
            _ => false,
        }
    }

    fn sees_nested_subject(&self) -> bool {
        self.peek() == b'"' || self.peek() == b'$' && matches!(self.peek_at(1), b'{' | b'(')
    }

    /// Some flags take arguments between delimiters of the writer's choice, as in `(s:):)`.
    fn skip_flags(&mut self) -> Parsed<()> {
        self.at += 1;
        while !matches!(self.peek(), b')' | 0) {
            let most_arguments = match self.peek() {
                b'l' | b'r' => 3,
                b'j' | b's' | b'g' | b'I' | b'Z' | b'_' => 1,
                _ => 0,
            };
            self.at += 1;
            let opener = self.peek();
            let closer = match opener {
                b'(' => b')',
                b'[' => b']',
                b'{' => b'}',
                b'<' => b'>',
                other => other,
            };
            for _ in 0..most_arguments {
                if self.peek() != opener || opener == 0 {
                    break;
                }
                let length = self.count_ahead(1, |byte| byte != closer);
                self.at = (self.at + length + 2).min(self.text.len());
            }
        }
        self.expect(")")
    }

    fn operator(&mut self, quoted: bool) -> Parsed<Operator<'t>> {
        let found = OPERATORS.iter().find(|(symbol, _)| {
            symbol.bytes().enumerate().all(|(at, byte)| self.peek_at(at) == byte)
        });
        let (symbol, mut kind) = *found.expect("the empty symbol always fits");
        self.at += symbol.len();
        self.effects += usize::from(kind == OperatorKind::AssignDefault);
        if kind == OperatorKind::Transform && self.peek() == b'}' {
            kind = OperatorKind::Names;
        }
        let separator = match kind {
            OperatorKind::Replace => b'/',
            OperatorKind::Colon => b':',
            _ => 0,
        };
        let operand = self.word(Mode::Operand { quoted, separator })?;
        let mut second = None;
        if separator != 0 && self.peek() == separator {
            self.at += 1;
            second = Some(self.word(Mode::Operand { quoted, separator: 0 })?);
        }
        Ok(Operator { kind, symbol, operand, second })
    }
}
