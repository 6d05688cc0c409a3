//! Arithmetic expressions.
//!
//! Whether a word is arithmetic can depend on the shell and on a variable's type, as a subscript
//! does, so [`Word::arithmetic`] gives these nodes on demand. The shells also disagree on
//! precedence, so the operators of one level of parentheses stay in a flat list.

mod tokens;

use self::tokens::{Token, TokenKind, tokens};
use super::{Part, Word};
use crate::base::source::Span;

const MAX_DEPTH: usize = 32;

#[derive(Debug)]
pub struct Expression<'a> {
    /// Never empty.
    pub operands: Vec<Operand<'a>>,
    /// `operators[i]` follows `operands[i]`. Among them are `?`, `:`, `,` and a loop header's `;`.
    pub operators: Vec<Symbol<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    pub span: Span,
    pub text: &'a str,
}

#[derive(Debug)]
pub struct Operand<'a> {
    /// Without the unary operators.
    pub span: Span,
    /// Its first token, such as the name in `name[…]`.
    pub head: Span,
    /// Outermost first. Among them are zsh's `#` and `##`, and `[` for its output base.
    pub prefixes: Vec<Symbol<'a>>,
    pub kind: OperandKind<'a>,
    /// `++` or `--`
    pub postfix: Option<Symbol<'a>>,
}

#[derive(Debug)]
pub enum OperandKind<'a> {
    Number(&'a str),
    Variable {
        name: &'a str,
        subscript: Option<Expression<'a>>,
    },
    Expansion(&'a Part<'a>),
    Group(Expression<'a>),
    /// zsh's `name(arguments)`
    Call(Expression<'a>),
    /// The brackets in `$name[…]`, as a part of [`Self::Joined`].
    Subscript(Expression<'a>),
    /// Several with no operator between them, as in `10#$name`.
    Joined(Vec<Operand<'a>>),
    /// As in `((;;))`, in a mistake, or past the limit on nesting.
    Missing,
}

impl Word<'_> {
    pub fn arithmetic(&self) -> Expression<'_> {
        ExpressionParser { tokens: &tokens(self), end: self.span.start, depth: 0 }.expression(None)
    }
}

impl<'a> Expression<'a> {
    /// The operand that is the whole expression.
    pub fn sole(&self) -> Option<&Operand<'a>> {
        let [only] = &self.operands[..] else { return None };
        (only.prefixes.is_empty() && only.postfix.is_none()).then_some(only)
    }

    /// Visits the operands at any depth, each with the operator that follows it.
    pub fn each_operand<'s>(&'s self, visit: &mut impl FnMut(&'s Operand<'a>, Option<Symbol<'a>>)) {
        for (position, operand) in self.operands.iter().enumerate() {
            operand.each(self.operators.get(position).copied(), visit);
        }
    }

    /// The operands at any depth, in the order of the text.
    pub fn all_operands(&self) -> Vec<&Operand<'a>> {
        let mut all = Vec::new();
        self.each_operand(&mut |operand, _| all.push(operand));
        all
    }

    /// Itself, then each expression in parentheses or brackets within it.
    pub fn levels(&self) -> impl Iterator<Item = &Expression<'a>> {
        std::iter::once(self).chain(self.all_operands().into_iter().filter_map(Operand::inner))
    }

    /// The variables that it names, as `name` or as `$name`.
    pub fn variables(&self) -> Vec<&'a str> {
        let mut names = Vec::new();
        self.each_operand(&mut |operand, _| names.extend(operand.variable()));
        names
    }
}

impl<'a> Operand<'a> {
    /// The variable that it names, as `name`, `name[…]` or `$name`.
    pub fn variable(&self) -> Option<&'a str> {
        match self.kind {
            OperandKind::Variable { name, .. } => Some(name),
            OperandKind::Expansion(part) => Some(part.parameter().filter(|it| it.is_plain())?.name),
            _ => None,
        }
    }

    /// Whether it is stored into, given the operator that follows it.
    pub fn is_assigned(&self, next: Option<Symbol>) -> bool {
        self.postfix.iter().chain(self.prefixes.last()).any(|it| matches!(it.text, "++" | "--"))
            || next.is_some_and(Symbol::assigns)
    }

    fn inner(&self) -> Option<&Expression<'a>> {
        match &self.kind {
            OperandKind::Variable { subscript, .. } => subscript.as_ref(),
            OperandKind::Group(inner)
            | OperandKind::Call(inner)
            | OperandKind::Subscript(inner) => Some(inner),
            OperandKind::Number(_)
            | OperandKind::Expansion(_)
            | OperandKind::Joined(_)
            | OperandKind::Missing => None,
        }
    }

    fn each<'s>(
        &'s self,
        next: Option<Symbol<'a>>,
        visit: &mut impl FnMut(&'s Self, Option<Symbol<'a>>),
    ) {
        visit(self, next);
        self.inner().inspect(|inner| inner.each_operand(visit));
        if let OperandKind::Joined(parts) = &self.kind {
            parts.iter().for_each(|part| part.each(None, visit));
        }
    }
}

impl Symbol<'_> {
    /// `=`, `+=` and their like.
    pub fn assigns(self) -> bool {
        self.text.ends_with('=') && !matches!(self.text, "==" | "!=" | "<=" | ">=")
    }
}

struct ExpressionParser<'p, 'a> {
    tokens: &'p [Token<'a>],
    /// Where the last token that was taken ends.
    end: u32,
    depth: usize,
}

impl<'a> ExpressionParser<'_, 'a> {
    fn take(&mut self, is_wanted: impl Fn(&Token) -> bool) -> Option<Token<'a>> {
        let token = *self.tokens.first().filter(|token| is_wanted(token))?;
        (self.tokens, self.end) = (&self.tokens[1..], token.span.end);
        Some(token)
    }

    fn symbol(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<Symbol<'a>> {
        let token = self.take(|token| token.operator().is_some_and(&is_wanted))?;
        Some(Symbol { span: token.span, text: token.operator()? })
    }

    fn expression(&mut self, closer: Option<&str>) -> Expression<'a> {
        let mut expression = Expression { operands: vec![self.operand()], operators: Vec::new() };
        while let Some(operator) = self.symbol(|text| Some(text) != closer) {
            expression.operators.push(operator);
            expression.operands.push(self.operand());
        }
        expression
    }

    fn enclosed(&mut self, opener: &str, closer: &str) -> Option<Expression<'a>> {
        let has_room = self.depth < MAX_DEPTH;
        self.symbol(|text| has_room && text == opener)?;
        self.depth += 1;
        let inner = self.expression(Some(closer));
        self.depth -= 1;
        self.symbol(|text| text == closer);
        Some(inner)
    }

    fn operand(&mut self) -> Operand<'a> {
        let mut prefixes = Vec::new();
        let is_prefix =
            |it: &str| matches!(it, "!" | "~" | "+" | "-" | "++" | "--" | "#" | "##" | "[");
        while let Some(prefix) = self.symbol(is_prefix) {
            prefixes.push(prefix);
            while prefix.text == "["
                && self.take(|_| true).is_some_and(|it| it.operator() != Some("]"))
            {}
        }
        let mut parts: Vec<Operand> = std::iter::from_fn(|| self.primary()).collect();
        let head = parts.first().map_or(Span { start: self.end, end: self.end }, |it| it.head);
        let (span, kind) = match &parts[..] {
            [] => (head, OperandKind::Missing),
            [only] => (only.span, parts.remove(0).kind),
            [first, .., last] => (first.span.to(last.span), OperandKind::Joined(parts)),
        };
        // In `5--3` and `$a--3` the signs are two operators.
        let is_sign = matches!(kind, OperandKind::Number(_))
            || self.tokens.get(1).is_some_and(|it| it.operator().is_none_or(|it| it == "("));
        let postfix = self.symbol(|text| !is_sign && matches!(text, "++" | "--"));
        Operand { span, head, prefixes, kind, postfix }
    }

    fn primary(&mut self) -> Option<Operand<'a>> {
        let head = self.tokens.first()?.span;
        let kind = match self.take(|token| token.operator().is_none()).map(|token| token.kind) {
            Some(TokenKind::Number(text)) => OperandKind::Number(text),
            Some(TokenKind::Expansion(part)) => OperandKind::Expansion(part),
            Some(TokenKind::Name(name)) => {
                let is_adjacent = self.tokens.first().is_some_and(|it| it.span.start == self.end);
                match is_adjacent.then(|| self.enclosed("(", ")")).flatten() {
                    Some(arguments) => OperandKind::Call(arguments),
                    None => OperandKind::Variable { name, subscript: self.enclosed("[", "]") },
                }
            }
            Some(TokenKind::Operator(_)) | None => match self.enclosed("[", "]") {
                Some(inner) => OperandKind::Subscript(inner),
                None => OperandKind::Group(self.enclosed("(", ")")?),
            },
        };
        let span = Span { end: self.end, ..head };
        Some(Operand { span, head, prefixes: Vec::new(), kind, postfix: None })
    }
}

#[cfg(test)]
#[test]
fn every_name_is_an_operand_whatever_stands_before_it() {
    use super::PartKind;
    for text in ["a--b+c", "a[b]-c", "(a)++ +b*c", "a?b:c", "[#16] a,f(b,c)", "a)b]c", "a[1][b]+c"]
    {
        let word = Word::of_part(Span::new(0, text.len()), PartKind::Bare(text));
        assert_eq!(word.arithmetic().variables(), ["a", "b", "c"], "{text}");
    }
}
