//! Arithmetic on known numbers.

use super::value::sole_constant;
use super::{Evaluator, Value};
use crate::base::source::Span;
use crate::semantic::Site;
use crate::syntax::arithmetic::{Expression, Operand, OperandKind};
use crate::syntax::{Word, is_name};
use crate::targets::Feature;

/// A longer expression is unknown.
const MOST_OPERATORS: usize = 64;

/// Loosest first, as in C.
const C_ORDER: &[&str] =
    &["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %", "**"];
const ZSH_ORDER: &[&str] =
    &["||", "&&", "== !=", "< > <= >=", "+ -", "* / %", "**", "|", "^", "&", "<< >>"];

/// Why there is no number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NoNumber {
    Unknown,
    /// The shell rejects the expression.
    Error,
}

/// zsh has fractions, such as `$ZSH_VERSION`. They are only compared.
pub(super) type Number = Result<f64, NoNumber>;

const UNKNOWN: Number = Err(NoNumber::Unknown);

impl<'p> Evaluator<'p> {
    pub(super) fn integer(&self, site: Site<'p>, expression: &Word) -> Option<i64> {
        whole(self.arithmetic(site, expression).ok()?).ok()
    }

    pub(super) fn arithmetic(&self, site: Site<'p>, expression: &Word) -> Number {
        self.expression(site, &expression.arithmetic())
    }

    fn expression(&self, site: Site<'p>, expression: &Expression) -> Number {
        let Expression { operands, operators } = expression;
        if operators.len() > MOST_OPERATORS {
            return UNKNOWN;
        }
        let symbols: Vec<&str> = operators.iter().map(|it| it.text).collect();
        let mut numbers: Vec<Number> = operands.iter().map(|it| self.operand(site, it)).collect();
        // `(( $empty > 3 ))` lacks an operand, but `(( $empty - 3 ))` has a sign.
        if symbols.first().is_some_and(|it| !it.starts_with(['+', '-']))
            && numbers[0] == UNKNOWN
            && operands[0].prefixes.is_empty()
            && self.spelt(site, &operands[0]).as_deref() == Some("")
        {
            numbers[0] = Err(NoNumber::Error);
        }
        let has_bits = symbols.iter().any(|it| matches!(*it, "|" | "^" | "&" | "<<" | ">>"));
        let order =
            if !has_bits || self.has(site, Feature::CPrecedence) { C_ORDER } else { ZSH_ORDER };
        // An error in the syntax counts even on a side that is not evaluated. In bash, so does a
        // negative exponent.
        if (numbers.contains(&Err(NoNumber::Error)) || has_power(expression))
            && symbols.iter().any(|it| matches!(*it, "&&" | "||" | "?"))
        {
            return UNKNOWN;
        }
        reduce(&numbers, &symbols, order)
    }

    fn operand(&self, site: Site<'p>, operand: &Operand) -> Number {
        let number = match &operand.kind {
            OperandKind::Group(inner) => self.expression(site, inner),
            OperandKind::Variable { name, subscript } => {
                let index =
                    subscript.as_ref().map(|it| whole(self.expression(site, it)?)).transpose();
                self.variable_number(site, name, index.or(Err(NoNumber::Unknown))?, operand.span)
            }
            // What is expanded before the expression is read can be any part of it, or nothing.
            _ => self.literal(site, &self.spelt(site, operand).ok_or(NoNumber::Unknown)?),
        };
        let number = number.and_then(|it| if operand.postfix.is_some() { UNKNOWN } else { Ok(it) });
        operand.prefixes.iter().rev().try_fold(number?, |number, prefix| match prefix.text {
            "!" => Ok(f64::from(number == 0.0)),
            "-" => Ok(-number),
            "+" => Ok(number),
            "~" => Ok(!whole(number)? as f64),
            _ => UNKNOWN,
        })
    }

    fn variable_number(
        &self,
        site: Site<'p>,
        name: &str,
        index: Option<i64>,
        span: Span,
    ) -> Number {
        let values: Vec<_> =
            self.element_at(site, name, index, span).into_iter().map(Value::or_empty).collect();
        let text = sole_constant(&values).ok_or(NoNumber::Unknown)?;
        self.deeper(|| self.number_in(site, &text)).unwrap_or(UNKNOWN)
    }

    fn spelt(&self, site: Site<'p>, operand: &Operand) -> Option<String> {
        match &operand.kind {
            OperandKind::Number(text) => Some((*text).to_owned()),
            OperandKind::Expansion(part) => sole_constant(&self.part(site, part)),
            OperandKind::Joined(parts) if parts.is_sorted_by(|a, b| a.span.end == b.span.start) => {
                parts.iter().map(|part| self.spelt(site, part)).collect()
            }
            _ => None,
        }
    }

    /// The value of a variable, or an operand of `[[ … -eq … ]]`, which is an expression too.
    pub(super) fn number_in(&self, site: Site<'p>, text: &str) -> Number {
        if text.trim().is_empty() { Ok(0.0) } else { self.literal(site, text.trim()) }
    }

    fn literal(&self, site: Site<'p>, text: &str) -> Number {
        let digits = text.strip_prefix('-').unwrap_or(text);
        let is_version = digits.starts_with(|c: char| c.is_ascii_digit()) && digits.contains('.');
        let (radix, digits) = match digits.split_once('#') {
            _ if is_name(text) => return self.variable_number(site, text, None, site.span()),
            _ if is_version && self.has(site, Feature::Fractions) => {
                return text.parse().or(UNKNOWN);
            }
            _ if is_version || text.starts_with('$') => return Err(NoNumber::Error),
            Some(("10", decimal)) => (10, decimal),
            Some(_) => return UNKNOWN,
            None if digits.len() > 1
                && digits.starts_with('0')
                && self.has(site, Feature::OctalNumbers) =>
            {
                (8, digits)
            }
            None => (10, digits),
        };
        let number = u32::from_str_radix(digits, radix).or(Err(NoNumber::Unknown))?;
        Ok(if text.starts_with('-') { -f64::from(number) } else { f64::from(number) })
    }
}

fn has_power(expression: &Expression) -> bool {
    let holds_one =
        |it: &Operand| matches!(&it.kind, OperandKind::Group(inner) if has_power(inner));
    expression.operators.iter().any(|it| it.text == "**")
        || expression.operands.iter().any(holds_one)
}

fn whole(number: f64) -> Result<i64, NoNumber> {
    let is_whole = number.fract() == 0.0 && number.abs() <= f64::from(u32::MAX);
    if is_whole { Ok(number as i64) } else { Err(NoNumber::Unknown) }
}

/// `symbols[i]` stands between `numbers[i]` and `numbers[i + 1]`.
fn reduce(numbers: &[Number], symbols: &[&str], order: &[&str]) -> Number {
    let side = |from: usize, to: usize| reduce(&numbers[from..=to], &symbols[from..to], order);
    if let Some(question) = symbols.iter().position(|it| *it == "?") {
        let colon = question
            + 1
            + symbols[question + 1..]
                .iter()
                .position(|it| matches!(*it, ":" | "?"))
                .ok_or(NoNumber::Unknown)?;
        let (yes, no) = (side(question + 1, colon), side(colon + 1, symbols.len()));
        let is_modelled = symbols[colon] == ":" && !symbols.contains(&",");
        return if !is_modelled {
            UNKNOWN
        } else if side(0, question)? != 0.0 {
            yes
        } else {
            no
        };
    }
    let level = |symbol: &str| order.iter().position(|it| it.split(' ').any(|it| it == symbol));
    // The last of the loosest is applied last, except that `**` groups from the right.
    let rank = |&at: &usize| (level(symbols[at]), if symbols[at] == "**" { at } else { !at });
    let Some(at) = (0..symbols.len()).min_by_key(rank) else { return numbers[0] };
    match (side(0, at), symbols[at], side(at + 1, symbols.len())) {
        (Ok(0.0), "&&", _) | (Err(NoNumber::Unknown), "&&", Ok(0.0)) => Ok(0.0),
        (Ok(left), "||", _) if left != 0.0 => Ok(1.0),
        (Err(NoNumber::Unknown), "||", Ok(right)) if right != 0.0 => Ok(1.0),
        (left, symbol, right) => apply(left?, symbol, right?),
    }
}

pub(super) fn apply(left: f64, symbol: &str, right: f64) -> Number {
    let holds = match symbol {
        "&&" | "||" => right != 0.0,
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        ">=" => left >= right,
        _ => {
            let (left, right) = (whole(left)?, whole(right)?);
            let small = u32::try_from(right).ok().filter(|&it| it < 16);
            let result = match symbol {
                "+" => Some(left + right),
                "-" => Some(left - right),
                "*" => left.checked_mul(right),
                "/" => left.checked_div(right),
                "%" => left.checked_rem(right),
                "&" => Some(left & right),
                "|" => Some(left | right),
                "^" => Some(left ^ right),
                "<<" => small.map(|it| left << it),
                ">>" => small.map(|it| left >> it),
                "**" => small.and_then(|it| left.checked_pow(it)),
                _ => None,
            };
            return result
                .map(|it| it as f64)
                .filter(|&it| whole(it).is_ok())
                .ok_or(NoNumber::Unknown);
        }
    };
    Ok(f64::from(holds))
}
