//! GitHub's `${{ }}` expressions, as far as the matrix and the runner decide them.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

const MOST_LEVELS: usize = 32;

/// What is known in one run of a job.
#[derive(Clone, Copy, Default)]
pub struct Context<'c> {
    pub matrix: Option<&'c Value>,
    /// `runner.os`.
    pub system: Option<&'static str>,
}

impl Context<'_> {
    /// Whether an `if:` holds, where that is known.
    pub fn holds(self, condition: &str) -> Option<bool> {
        let value = if condition.contains("${{") {
            self.value(condition)
        } else {
            self.evaluate(condition)
        };
        value.as_ref().map(is_true)
    }

    /// Of a string that may hold expressions. One that stands alone keeps its type.
    pub fn value(self, text: &str) -> Option<Value> {
        let (mut rest, mut result) = (text.trim(), String::new());
        while let Some((before, after)) = rest.split_once("${{") {
            let (expression, after) = after.split_once("}}")?;
            let value = self.evaluate(expression)?;
            if result.is_empty() && before.is_empty() && after.is_empty() {
                return Some(value);
            }
            result += &(before.to_owned() + &string(&value));
            rest = after;
        }
        Some((result + rest).into())
    }

    fn evaluate(self, expression: &str) -> Option<Value> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S").expect("the pattern is valid")
        });
        let tokens = TOKEN.find_iter(expression).map(|it| it.as_str()).peekable();
        let mut parser = Parser { context: self, tokens, depth: 0 };
        parser.either().filter(|_| parser.tokens.next().is_none())
    }
}

/// Evaluates as it parses. `None` is a value that is not known.
struct Parser<'c, I: Iterator> {
    context: Context<'c>,
    tokens: Peekable<I>,
    depth: usize,
}

impl<'t, I: Iterator<Item = &'t str>> Parser<'_, I> {
    fn take(&mut self, token: &str) -> bool {
        self.tokens.next_if(|it| *it == token).is_some()
    }

    fn either(&mut self) -> Option<Value> {
        self.joined("||", true, |it| it.joined("&&", false, Self::comparison))
    }

    /// The first operand whose truth is `deciding`, or else the last.
    fn joined(
        &mut self,
        operator: &str,
        deciding: bool,
        operand: fn(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let mut value = operand(self);
        while self.take(operator) {
            let next = operand(self);
            value = match value {
                Some(value) if is_true(&value) == deciding => Some(value),
                Some(_) => next,
                None => next.filter(|it| is_true(it) == deciding).map(|_| deciding.into()),
            };
        }
        value
    }

    fn comparison(&mut self) -> Option<Value> {
        let left = self.operand();
        let is_operator = |it: &&str| matches!(*it, "==" | "!=" | "<" | ">" | "<=" | ">=");
        let Some(operator) = self.tokens.next_if(is_operator) else { return left };
        let (right, left) = (self.operand()?, left?);
        let is_equal = match (&left, &right) {
            (Value::String(left), Value::String(right)) => left.eq_ignore_ascii_case(right),
            _ => number(&left) == number(&right),
        };
        matches!(operator, "==" | "!=").then(|| (is_equal == (operator == "==")).into())
    }

    fn operand(&mut self) -> Option<Value> {
        let token = self.tokens.next().filter(|_| self.depth < MOST_LEVELS)?;
        self.depth += 1;
        let value = match token {
            "!" => self.operand().map(|it| (!is_true(&it)).into()),
            "(" => {
                let inner = self.either();
                self.take(")").then_some(inner).flatten()
            }
            "true" | "false" => Some((token == "true").into()),
            "null" => Some(Value::Null),
            _ if token.starts_with('\'') => {
                token.get(1..token.len() - 1).map(|it| it.replace("''", "'").into())
            }
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => Some(token.into()),
            _ if self.take("(") => self.call(&token.to_lowercase()),
            _ => self.look_up(&token.to_lowercase()),
        };
        self.depth -= 1;
        value
    }

    fn call(&mut self, name: &str) -> Option<Value> {
        let mut arguments = Vec::new();
        while !self.take(")") && self.tokens.peek().is_some() {
            arguments.push(self.either());
            self.take(",");
        }
        let arguments: Vec<Value> = arguments.into_iter().collect::<Option<_>>()?;
        let lower = |value: &Value| string(value).to_lowercase();
        Some(match (name, &arguments[..]) {
            ("always" | "success", []) => true.into(),
            ("contains", [Value::Array(all), item]) => {
                all.iter().any(|it| lower(it) == lower(item)).into()
            }
            ("contains", [text, part]) => lower(text).contains(&lower(part)).into(),
            ("startswith", [text, part]) => lower(text).starts_with(&lower(part)).into(),
            ("endswith", [text, part]) => lower(text).ends_with(&lower(part)).into(),
            ("fromjson", [text]) => serde_json::from_str(&string(text)).ok()?,
            _ => return None,
        })
    }

    fn look_up(&self, path: &str) -> Option<Value> {
        if path == "runner.os" {
            return self.context.system.map(Value::from);
        }
        let keys = path.strip_prefix("matrix.")?.split('.');
        let value = keys.fold(self.context.matrix?, |value, key| &value[key]);
        (!value.to_string().contains("${{")).then(|| value.clone())
    }
}

fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false)) && value != "" && value != "0"
}

/// Values of two types are compared as numbers.
fn number(value: &Value) -> f64 {
    match value {
        Value::Null | Value::Bool(_) => f64::from(u8::from(is_true(value))),
        _ if value == "" => 0.0,
        _ => string(value).parse().unwrap_or(f64::NAN),
    }
}

pub fn string(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
#[test]
fn conditions_are_true_false_or_unknown() {
    let matrix = serde_json::json!({ "os": "macos-15", "build": { "cross": true } });
    let context = Context { matrix: Some(&matrix), system: Some("macOS") };
    for (condition, expected) in [
        ("runner.os == 'MACOS'", Some(true)),
        ("${{ !startsWith(matrix.os, 'macos') }}", Some(false)),
        ("github.ref == 'main' && runner.os == 'Linux'", Some(false)),
        ("(github.ref == 'main' || matrix.build.cross) && always()", Some(true)),
        ("matrix.coverage == true", Some(false)),
        ("contains(fromJSON('[\"a\", \"macos-15\"]'), matrix.os)", Some(true)),
        ("steps.cache.outputs.hit != 'true'", None),
        ("((", None),
    ] {
        assert_eq!(context.holds(condition), expected, "{condition}");
    }
}
