//! The tokens of an arithmetic expression.

use crate::base::source::Span;
use crate::syntax::{Part, PartKind, Word, is_name_byte};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub span: Span,
    pub kind: TokenKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum TokenKind<'a> {
    Number(&'a str),
    Name(&'a str),
    Operator(&'a str),
    Expansion(&'a Part<'a>),
}

/// Longest first. Any other character is an operator by itself.
const LONG_OPERATORS: &[&str] = &[
    "<<=", ">>=", "**=", "&&=", "||=", "^^=", "**", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
    "&&", "||", "^^", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
];

impl<'a> Token<'a> {
    pub fn operator(&self) -> Option<&'a str> {
        if let TokenKind::Operator(symbol) = self.kind { Some(symbol) } else { None }
    }
}

pub fn tokens<'a>(expression: &'a Word) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    for (part, _) in expression.flat_parts() {
        match &part.kind {
            PartKind::Bare(text) | PartKind::Text(text) => split(text, part.span, &mut tokens),
            PartKind::SingleQuoted(text) => {
                split(text, Span { start: part.span.start + 1, ..part.span }, &mut tokens);
            }
            PartKind::Escaped("") => {}
            _ => tokens.push(Token { span: part.span, kind: TokenKind::Expansion(part) }),
        }
    }
    tokens
}

fn split<'a>(text: &'a str, within: Span, tokens: &mut Vec<Token<'a>>) {
    let mut offset = 0;
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        let run = |more: &[u8]| {
            &rest[..rest.bytes().take_while(|b| is_name_byte(*b) || more.contains(b)).count()]
        };
        let is_fraction = first == '.' && rest[1..].starts_with(|c: char| c.is_ascii_digit());
        let kind = if first.is_ascii_digit() || is_fraction {
            TokenKind::Number(run(b"#.@"))
        } else if first.is_ascii_alphabetic() || first == '_' {
            TokenKind::Name(run(b""))
        } else {
            let long = LONG_OPERATORS.iter().find(|symbol| rest.starts_with(**symbol));
            TokenKind::Operator(&rest[..long.map_or(first.len_utf8(), |symbol| symbol.len())])
        };
        let (TokenKind::Number(spelt) | TokenKind::Name(spelt) | TokenKind::Operator(spelt)) = kind
        else {
            return;
        };
        // Invalid UTF-8 is longer as text than as bytes.
        let at = |offset: usize| (within.start + offset as u32).min(within.end);
        if !first.is_whitespace() {
            let span = Span { start: at(offset), end: at(offset + spelt.len()) };
            tokens.push(Token { span, kind });
        }
        offset += spelt.len();
    }
}
