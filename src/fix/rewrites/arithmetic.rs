//! Arithmetic commands, increments and octal numbers.

use super::spot::Spot;
use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, replace};
use crate::semantic::writes_of;
use crate::syntax::arithmetic::{Token, TokenKind, tokens};
use crate::syntax::{CommandKind, PartKind, Word};
use crate::targets::Shell;

/// `(( … ))` under sh.
pub fn command(fault: Fault) -> Option<Plan> {
    let CommandKind::Arithmetic(expression) = fault.site.kind() else { return None };
    statement(fault, expression, &fault.text(expression.span))
}

/// `let expression` under sh.
pub fn let_command(fault: Fault) -> Option<Plan> {
    let [expression] = fault.site.arguments() else { return None };
    let text = expression.constant().filter(|_| fault.site.name() == "let")?;
    let mut plan = statement(fault, expression, &text)?;
    // This tells the verifier which names the expression reads.
    plan.frame += &format!("\nif false; then : $(({text})); fi");
    Some(plan)
}

fn statement(fault: Fault, expression: &Word, text: &str) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.command().redirects.is_empty())?;
    let (text, tokens) = (text.trim(), tokens(expression));
    let shown: String =
        writes_of(site).iter().map(|it| format!("\nshow \"${{{}-}}\"", it.name)).collect();
    let is_status_used = fault.is_status_used();
    let status = if is_status_used { "\noutcome" } else { "" };
    let plan = Plan::new(site.span(), format!("{CODE}{status}{shown}"));
    let step = step(&tokens);
    let plain = match &step {
        Some((name, sign, _)) => Some(format!("{name}=$(({name} {sign} 1))")),
        None => assignment(fault, &tokens),
    };
    let value =
        step.map_or(text.to_owned(), |(name, sign, is_postfix)| stepped(name, sign, is_postfix));
    let tested = format!("[ \"$(({value}))\" -ne 0 ]");
    let untested =
        plain.into_iter().chain([format!(": \"$(({value}))\"")]).filter(|_| !is_status_used);
    Some(plan.offer_each(untested.chain([tested])))
}

/// `name = value` or `name += value`, as a shell assignment.
fn assignment(fault: Fault, tokens: &[Token]) -> Option<String> {
    let [Token { kind: TokenKind::Name(name), .. }, operator, first, rest @ ..] = tokens else {
        return None;
    };
    let value = fault.text(first.span.to(rest.last().unwrap_or(first).span));
    let value = match operator.operator().filter(|_| operator.assigns())?.strip_suffix('=')? {
        "" => value.into_owned(),
        sign if rest.is_empty() => format!("{name} {sign} {value}"),
        sign => format!("{name} {sign} ({value})"),
    };
    Some(format!("{name}=$(({value}))"))
}

/// For `name++` and its like: the name, the sign, and whether the old value is the result.
fn step<'a>(tokens: &[Token<'a>]) -> Option<(&'a str, &'a str, bool)> {
    match (tokens.first()?.kind, tokens.get(1).filter(|_| tokens.len() == 2)?.kind) {
        (TokenKind::Name(name), TokenKind::Operator(symbol @ ("++" | "--"))) => {
            Some((name, &symbol[1..], true))
        }
        (TokenKind::Operator(symbol @ ("++" | "--")), TokenKind::Name(name)) => {
            Some((name, &symbol[1..], false))
        }
        _ => None,
    }
}

fn stepped(name: &str, sign: &str, is_postfix: bool) -> String {
    match is_postfix {
        true => format!("({name} {sign}= 1) {} 1", if sign == "+" { '-' } else { '+' }),
        false => format!("{name} {sign}= 1"),
    }
}

/// `$((name++))` under sh.
pub fn increment(fault: Fault) -> Option<Plan> {
    let (word, _) = super::spot::word_at(fault)?;
    let mut found = None;
    word.each_part(&mut |part| match &part.kind {
        PartKind::Arithmetic { expression, .. } if part.span.contains(fault.span) => {
            found = Some((part.span, &**expression))
        }
        _ => {}
    });
    let (span, expression) = found?;
    let all = tokens(expression);
    let (value, shown) = match step(&all) {
        Some((name, sign, is_postfix)) => {
            (stepped(name, sign, is_postfix), format!(" \"${name}\""))
        }
        None => (fault.text(expression.span).into_owned(), String::new()),
    };
    Some(Plan::new(span, format!("show \"{CODE}\"{shown}")).offer(format!("$(({value}))")))
}

/// A number with a leading zero, spelt or in a variable.
pub fn octal(fault: Fault) -> Option<Plan> {
    Spot::of(fault)?;
    let text = fault.text(fault.span);
    let plan = Plan::new(fault.span, format!("show \"$(( {CODE} ))\""));
    if !text.starts_with('0') {
        let value = if text.starts_with('$') { text.into_owned() } else { format!("${text}") };
        // A name that is assigned to must stay a name.
        let is_written = writes_of(fault.site).iter().any(|it| value.contains(it.name.as_str()));
        return (!is_written)
            .then(|| plan.offer(format!("10#{value}")).offer(format!("8#{value}")));
    }
    let digits = text.trim_start_matches('0');
    let zeros = Span { end: fault.span.end - digits.len() as u32, ..fault.span };
    let plan = match fault.includes(Shell::Sh) {
        true => plan.offer_each(i64::from_str_radix(digits, 8).map(|it| it.to_string())),
        false => plan.offer_edits([replace(zeros, "8#")]),
    };
    Some(plan.offer(digits))
}
