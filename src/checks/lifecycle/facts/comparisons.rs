//! What a test compares, however it is spelt.

use crate::semantic::Site;
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{Binary, CommandKind, Primary, Unary, Word};

pub struct Comparison<'p> {
    /// The variable that is the whole left side.
    pub variable: Option<&'p str>,
    /// As arithmetic spells it.
    pub symbol: &'p str,
    /// The right side, if it has one value.
    pub value: Option<String>,
}

impl<'p> Comparison<'p> {
    pub fn all_in(test: Site<'p>) -> Vec<Comparison<'p>> {
        let mut found: Vec<Comparison> = Vec::new();
        if let CommandKind::Arithmetic(expression) = test.kind() {
            let mut is_right_side = false;
            expression.arithmetic().each_operand(&mut |operand, next| {
                if let (Some(last), true, OperandKind::Number(digits)) =
                    (found.last_mut(), is_right_side, &operand.kind)
                {
                    last.value = Some((*digits).to_owned());
                }
                let symbol = next
                    .map(|it| it.text)
                    .filter(|it| matches!(*it, "==" | "!=" | "<" | "<=" | ">" | ">="));
                is_right_side = symbol.is_some();
                found.extend(symbol.map(|symbol| Comparison {
                    variable: operand.variable(),
                    symbol,
                    value: None,
                }));
            });
        }
        for primary in test.command().primaries() {
            let Primary::Binary { kind, left, right, .. } = primary else { continue };
            let symbol = match kind {
                Binary::Equal => "==",
                Binary::NotEqual => "!=",
                Binary::Number(symbol) | Binary::TextOrder(symbol) => symbol,
                Binary::Matches | Binary::Files | Binary::ModuleMatch => continue,
            };
            let variable = left.sole_parameter().map(|it| it.name);
            found.push(Comparison { variable, symbol, value: test.constant(right) });
        }
        found
    }
}

/// Whether a test asks which of two things is greater.
pub fn is_ordering(test: Site) -> bool {
    Comparison::all_in(test).iter().any(|it| it.symbol.starts_with(['<', '>']))
}

/// The operand of a test for a file, such as `-f`, and whether the test is negated.
pub fn tested_file(test: Site<'_>) -> Option<(&Word<'_>, bool)> {
    let mut found = None;
    test.command().condition()?.each_primary(&mut |primary, is_negated| {
        if let Primary::Unary {
            kind: Unary::File('f' | 'e' | 's' | 'r' | 'S' | 'd'),
            operand,
            ..
        } = primary
        {
            found.get_or_insert((operand, is_negated));
        }
    });
    found
}
