//! Arithmetic: operators that a shell lacks, octal numbers, precedence and fractions.

use super::look::Look;
use super::{frame, subscripts};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::{Piece, PieceKind, Shape, Value};
use crate::syntax::arithmetic::{Token, TokenKind, tokens};
use crate::syntax::{CommandKind, Part, PartKind, Role, Word};
use crate::targets::{Shell, Shells};

/// `expansion` is the `$((…))` around the expression, unless it is a command's own.
pub fn check(look: Look, expression: &Word, expansion: Option<&Part>) {
    let tokens = tokens(expression);
    let code = || match (expansion, look.site.kind()) {
        (Some(part), _) => frame::quoted(look.site, part.span),
        (None, CommandKind::Counted { .. }) => frame::command(look.site, expression.span),
        (None, _) => format!("show \"$(({}))\"", look.text(expression.span)),
    };
    if let Some((span, meaning, advice)) = zsh_only(look, &tokens)
        && let Some(clash) = look.only_in(Shells::ZSH)
    {
        let mut probe =
            clash.report(Rule::ZshArithmetic, span, clash.bad_substitution(span, meaning), advice);
        probe.running(code()).after(if meaning.contains("function") {
            frame::only_in_zsh("zmodload zsh/mathfunc")
        } else {
            String::new()
        });
        return;
    }
    for token in &tokens {
        if let TokenKind::Name(name) = token.kind {
            super::variables::check_name(look, name, token.span, Role::Arithmetic);
        }
    }
    if let Some(part) = expansion.filter(|_| look.running.contains(Shell::Sh)) {
        missing_in_sh(look, part, &tokens, code());
    }
    if look.is_crossed() && look.involved().contains(Shell::Zsh) {
        octal(look, &tokens, code());
        precedence(look, &tokens, code());
        elements(look, &tokens, code());
    }
}

fn zsh_only(look: Look, tokens: &[Token]) -> Option<(Span, &'static str, &'static str)> {
    const USE_AWK: &str = "compute it with `awk`";
    let is_fraction = |text: &str| {
        !text.contains('#')
            && !text.starts_with("0x")
            && text.contains(['.', 'e'])
            && text.parse::<f64>().is_ok()
    };
    tokens.iter().enumerate().find_map(|(at, token)| {
        let (before, next) = (at.checked_sub(1).map(|it| &tokens[it]), tokens.get(at + 1));
        let starts_operand = before
            .is_none_or(|it| it.operator().is_some_and(|symbol| symbol != ")" && symbol != "]"));
        let (meaning, advice) = match token.kind {
            TokenKind::Number(text) if is_fraction(text) => ("is a fraction", USE_AWK),
            TokenKind::Number(text) if text.contains('_') && !text.contains('#') => {
                ("is a number with separators", "leave out the `_`")
            }
            TokenKind::Number(text) if text.starts_with("0b") => {
                ("is a binary number", "use `2#…`")
            }
            TokenKind::Name(_)
                if next.is_some_and(|it| {
                    it.operator() == Some("(") && it.span.start == token.span.end
                }) =>
            {
                ("calls a mathematical function", USE_AWK)
            }
            TokenKind::Operator("[") if starts_operand => {
                ("sets the base of the output", "use `printf %x` or `printf %o`")
            }
            TokenKind::Operator("#" | "##") if starts_operand && next.is_some() => {
                ("gives a character's code", "use `printf %d \"'c\"`")
            }
            TokenKind::Operator("^^" | "^^=" | "&&=" | "||=" | "**=") => {
                ("is an operator", "spell it out with `=`, `!=`, `&&`, `||` or `**`")
            }
            TokenKind::Name(_) | TokenKind::Expansion(_)
                if look.written_for() == Some(Shell::Zsh) && look.is_crossed() =>
            {
                let values = look.site.values_of_variable(token.variable()?);
                values
                    .iter()
                    .any(|it| it.constant().is_some_and(|text| is_fraction(&text)))
                    .then_some(("holds a fraction", USE_AWK))?
            }
            _ => return None,
        };
        Some((token.span, meaning, advice))
    })
}

fn missing_in_sh(look: Look, part: &Part, tokens: &[Token], code: String) {
    // In `5--3` the signs are two operators.
    let has_name = tokens.iter().any(|token| matches!(token.kind, TokenKind::Name(_)));
    let lacking = |token: &&Token| match token.kind {
        TokenKind::Operator("++" | "--") => has_name,
        TokenKind::Operator(symbol) => matches!(symbol, "**" | "," | "["),
        TokenKind::Number(text) => text.contains('#'),
        TokenKind::Name(_) | TokenKind::Expansion(_) => false,
    };
    let is_bracketed = matches!(part.kind, PartKind::Arithmetic { bracketed: true, .. });
    let PartKind::Arithmetic { expression, .. } = &part.kind else { return };
    let quotes = expression
        .parts
        .iter()
        .find(|it| matches!(it.kind, PartKind::DoubleQuoted { .. }))
        .map(|it| it.span);
    let Some(span) = tokens
        .iter()
        .find(lacking)
        .map(|token| token.span)
        .or(quotes)
        .or(is_bracketed.then_some(part.span))
    else {
        return;
    };
    let Some(clash) = look.only_in(Shells::BASH_ZSH) else { return };
    let message = format!(
        "sh's arithmetic has no {}, so it stops with an error or gives a wrong value",
        look.quote(span)
    );
    clash
        .report(
            Rule::BashArithmetic,
            span,
            message,
            "use `$((…))` with C's binary operators only, such as `n += 1`",
        )
        .running(code);
}

fn octal(look: Look, tokens: &[Token], code: String) {
    let is_octal = |text: &str| {
        text.len() > 1
            && text.starts_with('0')
            && text.parse::<u64>().is_ok_and(|number| number > 7)
    };
    let found = tokens.iter().enumerate().find_map(|(at, token)| {
        let has_base = at.checked_sub(1).is_some_and(
            |it| matches!(tokens[it].kind, TokenKind::Number(text) if text.ends_with('#')),
        );
        let is_target = tokens.get(at + 1).and_then(Token::operator) == Some("=");
        match token.kind {
            TokenKind::Number(text) => is_octal(text).then_some((token, None)),
            _ if has_base || is_target => None,
            _ => {
                let values = look.site.values_of_variable(token.variable()?);
                let padded = values.iter().find_map(|value| {
                    value.constant().filter(|it| is_octal(it)).or_else(|| padded_date(look, value))
                });
                padded.map(|text| (token, Some(text)))
            }
        }
    });
    let Some((token, value)) = found else { return };
    let Some(clash) = look.peculiar_to_zsh_unless("octalzeroes", true) else { return };
    let message = clash.contrast(
        token.span,
        "is decimal",
        "is octal because of its leading zero, and an error with an 8 or a 9",
    );
    let mut probe = clash.report(
        Rule::OctalLiteral,
        token.span,
        message,
        "name the base: `8#755` or `10#$name`",
    );
    probe.running(code).or_running(format!("show \"$(({}))\"", look.text(token.span)));
    if let (Some(name), Some(value)) = (token.variable(), value) {
        probe.given(name, value);
    }
}

/// `date +%m` and its like print `08`, which bash rejects as octal.
fn padded_date(look: Look, value: &Value) -> Option<String> {
    let [Piece { kind: PieceKind::Output(unit, node), .. }] = value.pieces[..] else {
        return None;
    };
    let date = look.site.project.site(unit, node);
    let is_padded = |word: &Word| {
        matches!(word.constant().as_deref(), Some("+%m" | "+%d" | "+%H" | "+%M" | "+%S" | "+%j"))
    };
    (date.name() == "date"
        && date.arguments().iter().any(is_padded)
        && look.written_for() == Some(Shell::Zsh))
    .then(|| "08".to_owned())
}

/// zsh binds shifts and bit operators tighter than `*`, `+` and the comparisons; C does not.
fn precedence(look: Look, tokens: &[Token], code: String) {
    let mut groups: Vec<Vec<&Token>> = vec![Vec::new()];
    for (at, token) in tokens.iter().enumerate() {
        let is_binary = at > 0
            && tokens[at - 1].operator().is_none_or(|it| matches!(it, ")" | "]" | "++" | "--"));
        let depth = groups.len() - 1;
        match token.operator() {
            Some("(" | "[") => groups.push(Vec::new()),
            Some(")" | "]") if depth > 0 => _ = groups.pop(),
            Some("&&" | "||" | "?" | ":" | "," | ";") => groups[depth].clear(),
            Some(symbol) if is_binary => {
                let clashes = |other: &&&Token| {
                    other.operator().is_some_and(|other| {
                        binds_differently(symbol, other) || binds_differently(other, symbol)
                    })
                };
                if let Some(other) = groups[depth].iter().find(clashes) {
                    let Some(clash) = look.peculiar_to_zsh_unless("cprecedences", true) else {
                        return;
                    };
                    let message = format!(
                        "zsh and {} apply {} and {} in a different order",
                        if clash.involves(Shell::Bash) { "bash" } else { "sh" },
                        look.quote(other.span),
                        look.quote(token.span)
                    );
                    clash
                        .report(
                            Rule::ArithmeticPrecedence,
                            other.span.to(token.span),
                            message,
                            "add parentheses",
                        )
                        .running(code)
                        .trying(&["6", "03"]);
                    return;
                }
                if groups[depth].iter().all(|it| it.operator() != Some(symbol)) {
                    groups[depth].push(token);
                }
            }
            Some(_) | None => {}
        }
    }
}

fn binds_differently(bitwise: &str, other: &str) -> bool {
    let is_sum_or_product = matches!(other, "+" | "-" | "*" | "/" | "%" | "**");
    match bitwise {
        "<<" | ">>" => is_sum_or_product,
        "&" | "|" | "^" => {
            is_sum_or_product || matches!(other, "==" | "!=" | "<" | ">" | "<=" | ">=")
        }
        _ => false,
    }
}

fn elements(look: Look, tokens: &[Token], code: String) {
    for (at, pair) in tokens.windows(2).enumerate() {
        let (TokenKind::Name(name), Some("[")) = (pair[0].kind, pair[1].operator()) else {
            continue;
        };
        let Some(length) = tokens[at + 2..].iter().position(|it| it.operator() == Some("]")) else {
            return;
        };
        if look.site.shape(name) == Shape::Indexed {
            let span = pair[0].span.to(tokens[at + 2 + length].span);
            return subscripts::index(
                look,
                name,
                Shape::Indexed,
                &tokens[at + 2..at + 2 + length],
                span,
                code,
            );
        }
    }
}

/// An operand of `-eq` and its like inside `[[ … ]]`, which is an expression too.
pub fn check_operand(look: Look, operand: &Word) {
    if look.involved().contains(Shell::Zsh) {
        octal(look, &tokens(operand), frame::word(look.site, operand, Role::TestOperand));
    }
}
