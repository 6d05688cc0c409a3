//! GitHub's `${{ }}` expressions, as far as the matrix and the runner decide them.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

const MOST_LEVELS: usize = 32;
/// In bytes. A longer text, or value of the matrix, counts as not known.
const LONGEST_TEXT: usize = 4096;
const LARGEST_VALUE: usize = 512;

/// What is known of the result of an expression.
enum Outcome {
    Value(Value),
    /// As of `inputs.folder || '.'`.
    Truth(bool),
    Unknown,
}

impl Outcome {
    fn value(self) -> Option<Value> {
        if let Outcome::Value(value) = self { Some(value) } else { None }
    }

    fn truth(&self) -> Option<bool> {
        match self {
            Outcome::Value(value) => Some(is_true(value)),
            Outcome::Truth(truth) => Some(*truth),
            Outcome::Unknown => None,
        }
    }
}

impl From<Option<Value>> for Outcome {
    fn from(value: Option<Value>) -> Outcome {
        value.map_or(Outcome::Unknown, Outcome::Value)
    }
}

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
        match condition.contains("${{") {
            true => self.fill_in(condition).truth(),
            false => self.evaluate(condition).truth(),
        }
    }

    /// Of a string that may hold expressions. One that stands alone keeps its type.
    pub fn value(self, text: &str) -> Option<Value> {
        self.fill_in(text).value()
    }

    fn fill_in(self, text: &str) -> Outcome {
        let (mut rest, mut result) = (text.trim(), String::new());
        while result.len() + rest.len() <= LONGEST_TEXT {
            let Some(found) = find(rest.bytes()) else {
                return Outcome::Value((result + rest).into());
            };
            let outcome = self.evaluate(&rest[found.start + 3..found.end - 2]);
            if result.is_empty() && found.len() == rest.len() {
                return outcome;
            }
            let Some(value) = outcome.value() else { break };
            result += &rest[..found.start];
            result += &string(&value);
            rest = &rest[found.end..];
        }
        Outcome::Unknown
    }

    fn evaluate(self, expression: &str) -> Outcome {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S").expect("the pattern is valid")
        });
        if expression.len() > LONGEST_TEXT {
            return Outcome::Unknown;
        }
        let tokens = TOKEN.find_iter(expression).map(|it| it.as_str()).peekable();
        let mut parser = Parser { context: self, tokens, depth: 0 };
        let outcome = parser.either();
        if parser.tokens.next().is_none() { outcome } else { Outcome::Unknown }
    }
}

/// The first `${{ … }}`. A `}}` in one of its strings does not end it.
pub fn find(bytes: impl Iterator<Item = u8>) -> Option<Range<usize>> {
    let (mut last, mut start, mut is_in_string) = ([0; 3], None, false);
    for (at, byte) in bytes.enumerate() {
        last = [last[1], last[2], byte];
        match (start, &last) {
            (None, b"${{") => start = Some(at - 2),
            (Some(_), [.., b'\'']) => is_in_string = !is_in_string,
            (Some(start), [_, b'}', b'}']) if !is_in_string => return Some(start..at + 1),
            _ => {}
        }
    }
    None
}

/// Evaluates as it parses.
struct Parser<'c, I: Iterator> {
    context: Context<'c>,
    tokens: Peekable<I>,
    depth: usize,
}

impl<'t, I: Iterator<Item = &'t str>> Parser<'_, I> {
    fn take(&mut self, token: &str) -> bool {
        self.tokens.next_if(|it| *it == token).is_some()
    }

    fn either(&mut self) -> Outcome {
        self.joined("||", true, |it| it.joined("&&", false, Self::comparison))
    }

    /// The first operand whose truth is `deciding`, or else the last.
    fn joined(
        &mut self,
        operator: &str,
        deciding: bool,
        operand: fn(&mut Self) -> Outcome,
    ) -> Outcome {
        let mut outcome = operand(self);
        while self.take(operator) {
            let next = operand(self);
            outcome = match outcome.truth() {
                Some(truth) if truth == deciding => outcome,
                Some(_) => next,
                None if next.truth() == Some(deciding) => Outcome::Truth(deciding),
                None => Outcome::Unknown,
            };
        }
        outcome
    }

    fn comparison(&mut self) -> Outcome {
        let left = self.operand();
        let is_operator = |it: &&str| matches!(*it, "==" | "!=" | "<" | ">" | "<=" | ">=");
        let Some(operator) = self.tokens.next_if(is_operator) else { return left };
        let is_equal = match (left.value(), self.operand().value()) {
            (Some(Value::String(left)), Some(Value::String(right))) => {
                left.eq_ignore_ascii_case(&right)
            }
            (Some(left), Some(right)) => number(&left) == number(&right),
            _ => return Outcome::Unknown,
        };
        matches!(operator, "==" | "!=").then(|| (is_equal == (operator == "==")).into()).into()
    }

    fn operand(&mut self) -> Outcome {
        let Some(token) = self.tokens.next().filter(|_| self.depth < MOST_LEVELS) else {
            return Outcome::Unknown;
        };
        self.depth += 1;
        let outcome = match token {
            "!" => self.operand().truth().map(|it| (!it).into()).into(),
            "(" => {
                let inner = self.either();
                if self.take(")") { inner } else { Outcome::Unknown }
            }
            "true" | "false" => Outcome::Value((token == "true").into()),
            "null" => Outcome::Value(Value::Null),
            _ if token.starts_with('\'') => {
                token.get(1..token.len() - 1).map(|it| it.replace("''", "'").into()).into()
            }
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => Outcome::Value(token.into()),
            _ if self.take("(") => self.call(&token.to_lowercase()).into(),
            _ => self.look_up(&token.to_lowercase()).into(),
        };
        self.depth -= 1;
        outcome
    }

    fn call(&mut self, name: &str) -> Option<Value> {
        let mut arguments = Vec::new();
        while !self.take(")") && self.tokens.peek().is_some() {
            arguments.push(self.either().value());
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
        let mut keys = path.strip_prefix("matrix.")?.split('.');
        let value = keys.try_fold(self.context.matrix?, |value, key| {
            value.as_str().is_none_or(|it| !it.contains("${{")).then(|| &value[key])
        })?;
        room_after(value, LARGEST_VALUE).map(|_| value.clone())
    }
}

/// `None` for a value that does not fit, or that holds an expression.
fn room_after(value: &Value, room: usize) -> Option<usize> {
    let room = room.checked_sub(1)?;
    match value {
        Value::String(text) => room.checked_sub(text.len()).filter(|_| !text.contains("${{")),
        Value::Array(all) => all.iter().try_fold(room, |room, it| room_after(it, room)),
        Value::Object(all) => all
            .iter()
            .try_fold(room, |room, (key, it)| room_after(it, room.checked_sub(key.len())?)),
        Value::Null | Value::Bool(_) | Value::Number(_) => Some(room),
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
    let matrix = serde_json::json!({ "os": "macos-15", "build": { "cross": true }, "later": "${{ inputs.a }}" });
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
        ("${{ inputs.force || 'yes' }}", Some(true)),
        ("(inputs.os || 'linux') == 'linux'", None),
        ("matrix.later.os == 'linux'", None),
        ("${{ contains('}}', '}') }}", Some(true)),
    ] {
        assert_eq!(context.holds(condition), expected, "{condition}");
    }
}
