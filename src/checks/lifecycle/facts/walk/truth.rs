//! The texts of words and the outcomes of tests, from the values that a walk knows.

use regex::Regex;

use super::Walk;
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, Condition, OperatorKind, Parameter, Part, PartKind, Word};

/// The arm of a `case` that a text selects, or one past the last. `None` if that cannot be told.
pub fn arm_for(case: Site, text: &str) -> Option<u32> {
    let CommandKind::Case { arms, .. } = case.kind() else { return None };
    for (position, arm) in (0..).zip(*arms) {
        for pattern in arm.patterns {
            if matches_pattern(case, pattern, text)? {
                return Some(position);
            }
        }
    }
    Some(arms.len() as u32)
}

fn matches_pattern(site: Site, pattern: &Word, text: &str) -> Option<bool> {
    let glob = |(part, _): (&Part, bool)| match &part.kind {
        PartKind::Bare(live) => Some(live.to_string()),
        _ => match &site.values_of_part(part)[..] {
            [value] => Some(globset::escape(&value.constant()?)),
            _ => None,
        },
    };
    let glob: String = pattern.flat_parts().map(glob).collect::<Option<_>>()?;
    if !glob.contains(['*', '?', '[']) || glob == "*" {
        return Some(glob == text || glob == "*");
    }
    Some(globset::Glob::new(&glob).ok()?.compile_matcher().is_match(text))
}

impl Walk<'_> {
    pub(super) fn text(&self, site: Site, word: &Word) -> Option<String> {
        let part = |(part, _): (&Part, bool)| match &part.kind {
            PartKind::Parameter(parameter) => self.parameter(site, parameter),
            PartKind::Substitution(_) => {
                self.recased(site.children_in(Slot::Substitution(part.span.start)).next()?)
            }
            _ => part.text().map(Into::into),
        };
        word.flat_parts().map(part).collect()
    }

    fn variable(&self, site: Site, name: &str) -> Option<String> {
        if name == "?" {
            return self.status.map(|status| status.to_string());
        }
        let constant = || match &site.values_of_variable(name)[..] {
            [value] if !self.dependent.contains(name) && !self.dependent.is_empty() => {
                value.constant()
            }
            _ => None,
        };
        self.values.get(name).cloned().or_else(constant)
    }

    fn parameter(&self, site: Site, parameter: &Parameter) -> Option<String> {
        let value = self.variable(site, parameter.name).filter(|_| parameter.marks.is_empty())?;
        let Some(operator) = &parameter.operator else { return Some(value) };
        match operator.kind {
            OperatorKind::Default | OperatorKind::AssignDefault => match value.is_empty() {
                true if operator.symbol.starts_with(':') => self.text(site, &operator.operand),
                _ => Some(value),
            },
            OperatorKind::Case if operator.symbol.starts_with(',') => Some(value.to_lowercase()),
            OperatorKind::Case => Some(value.to_uppercase()),
            // Of one letter, `${x:0:1}` and `${x:l}` leave that letter.
            OperatorKind::Colon if value.len() <= 1 => Some(value),
            _ => None,
        }
    }

    /// `echo "$answer" | tr A-Z a-z`
    fn recased(&self, pipeline: Site) -> Option<String> {
        let [source, filter] = pipeline.children().collect::<Vec<_>>()[..] else { return None };
        let is_recased = matches!(source.name(), "echo" | "printf") && filter.name() == "tr";
        let text = self.text(source, source.arguments().last().filter(|_| is_recased)?)?;
        let to = filter.arguments().last()?.constant()?;
        let is_raised = to.contains("upper") || to.contains('Z');
        Some(if is_raised { text.to_uppercase() } else { text.to_lowercase() })
    }

    /// `echo "$answer" | grep -qi '^y'`
    pub(super) fn search(&self, pipeline: Site) -> Option<bool> {
        let [source, grep] = pipeline.children().collect::<Vec<_>>()[..] else { return None };
        let is_search = matches!(source.name(), "echo" | "printf") && grep.name() == "grep";
        let text = self.text(source, source.arguments().last().filter(|_| is_search)?)?;
        let flags = grep.flags("");
        let pattern = flags.operands.first()?.constant().filter(|it| !it.contains('\\'))?;
        let regex =
            regex::RegexBuilder::new(&pattern).case_insensitive(flags.has('i')).build().ok()?;
        Some(regex.is_match(&text) != flags.has('v'))
    }

    pub(super) fn truth(&self, site: Site) -> Option<bool> {
        match site.kind() {
            CommandKind::Test(condition) => self.condition(site, condition),
            CommandKind::Arithmetic(expression) => self.comparison(site, expression),
            _ => self.condition(site, site.command().condition()?),
        }
    }

    fn condition(&self, site: Site, condition: &Condition) -> Option<bool> {
        let settled_by = |parts: &[Condition], decisive: bool| {
            let truths: Vec<_> = parts.iter().map(|part| self.condition(site, part)).collect();
            let is_settled = truths.contains(&Some(decisive));
            (is_settled || !truths.contains(&None)).then_some(is_settled == decisive)
        };
        match condition {
            Condition::Primary(words) => {
                self.primary(site, &words.words().copied().collect::<Vec<_>>())
            }
            Condition::Not(inner) => self.condition(site, inner).map(|holds| !holds),
            Condition::All(parts) => settled_by(parts, false),
            Condition::Any(parts) => settled_by(parts, true),
        }
    }

    fn primary(&self, site: Site, words: &[Word]) -> Option<bool> {
        match words {
            [not, rest @ ..] if not.plain() == Some("!") => self.primary(site, rest).map(|it| !it),
            [word] => Some(!self.text(site, word)?.is_empty()),
            [operator, word] => match operator.plain()? {
                "-t" => Some(self.supposition.has_terminal),
                "-z" => Some(self.text(site, word)?.is_empty()),
                "-n" => Some(!self.text(site, word)?.is_empty()),
                _ => None,
            },
            [left, operator, right] => {
                let left = self.text(site, left)?;
                let is_alike = || match self.text(site, right) {
                    Some(text) if right.sole_parameter().is_some() => Some(text == left),
                    _ => matches_pattern(site, right, &left),
                };
                match operator.plain()? {
                    "=" | "==" => is_alike(),
                    "!=" => is_alike().map(|it| !it),
                    "=~" if right.any_part(|it| it.parameter().is_some()) => None,
                    "=~" => Some(Regex::new(&site.text(right.span)).ok()?.is_match(&left)),
                    operator => compare(&left, operator, &self.text(site, right)?),
                }
            }
            _ => None,
        }
    }

    /// `(( name ))` and `(( name OP operand ))`
    fn comparison(&self, site: Site, expression: &Word) -> Option<bool> {
        let text = site.text(expression.span).replace(['$', '{', '}', ' '], "");
        let number = |operand: &str| match operand.parse::<i64>() {
            Ok(_) => Some(operand.to_owned()),
            Err(_) => self.variable(site, operand),
        };
        let operators = ["==", "!=", "<=", ">=", "<", ">"];
        let Some(operator) = operators.into_iter().find(|it| text.contains(it)) else {
            return compare(&number(&text)?, "!=", "0");
        };
        let (left, right) = text.split_once(operator)?;
        compare(&number(left)?, operator, &number(right)?)
    }
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
    match operator {
        "-eq" | "==" => Some(order.is_eq()),
        "-ne" | "!=" => Some(order.is_ne()),
        "-lt" | "<" => Some(order.is_lt()),
        "-le" | "<=" => Some(order.is_le()),
        "-gt" | ">" => Some(order.is_gt()),
        "-ge" | ">=" => Some(order.is_ge()),
        _ => None,
    }
}
