//! `[[ … ]]` under a shell that lacks it.

use super::context::CheckContext;
use super::{facts, forms};
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::syntax::{Binary, CommandKind, Condition, Part, PartKind, Primary, Word};
use crate::targets::Feature;

pub fn check(cx: CheckContext) {
    let Some(diff) = cx.lacking(Feature::DoubleBrackets) else { return };
    if !facts::is_tolerated(cx.site) {
        let effect = "is a command that is not found, so the test is false";
        forms::report_opener(cx, diff, "[[", effect, "use `[ … ]`, or `case` for patterns")
            .fixed_by(&[fix]);
    }
}

/// `[[ … ]]` under sh.
fn fix(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.command().redirects.is_empty())?;
    let CommandKind::Test(condition) = site.kind() else { return None };
    let (mut samples, mut compares_text) = (Vec::new(), false);
    condition.each_primary(&mut |primary, _| {
        compares_text |=
            matches!(primary, Primary::Binary { kind: Binary::Equal | Binary::NotEqual, .. });
        let literals = primary
            .words()
            .filter_map(Word::constant)
            .filter(|it| !it.starts_with(['-', '=', '!']));
        samples
            .extend(literals.flat_map(|it| {
                [it.replace(['*', '?'], "x"), it.replace('*', ""), it.into_owned()]
            }));
    });
    let is_list = !matches!(**condition, Condition::Primary(_));
    let text = portable(fault, condition, is_list && !fault.is_statement())?;
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome"))
        .trying(samples)
        .trying(["a1.txt".to_owned()]);
    let plan = if compares_text { plan.ignoring("nocasematch") } else { plan };
    (!fault.spans_lines(site.span())).then(|| plan.offer(text))
}

fn portable(fault: Fault, condition: &Condition, needs_braces: bool) -> Option<String> {
    let joined = |parts: &[Condition], connector| {
        let texts = parts.iter().map(|part| portable(fault, part, true));
        let text = texts.collect::<Option<Vec<_>>>()?.join(connector);
        Some(if needs_braces { format!("{{ {text}; }}") } else { text })
    };
    match condition {
        Condition::Primary(it) => primary(fault, *it),
        // `! command` would escape `set -e`.
        Condition::Not(inner) => match &**inner {
            Condition::Primary(it) => {
                Some(format!("[ ! {}", primary(fault, *it)?.strip_prefix("[ ")?))
            }
            Condition::Not(_) | Condition::All(_) | Condition::Any(_) => None,
        },
        Condition::All(parts) => joined(parts, " && "),
        Condition::Any(parts) => joined(parts, " || "),
    }
}

fn primary(fault: Fault, primary: Primary) -> Option<String> {
    let operand = |word| one_word(fault, word);
    match primary {
        Primary::Word(word) => Some(format!("[ -n {} ]", operand(word)?)),
        Primary::Unary { operator, operand: word, .. } => {
            let is_posix = |it: &&str| it.ends_with(|c| "bcdefghLnprSstuwxz".contains(c));
            Some(format!("[ {} {} ]", operator.plain().filter(is_posix)?, operand(word)?))
        }
        Primary::Binary {
            kind: kind @ (Binary::Equal | Binary::NotEqual), left, right, ..
        } if facts::has_bare(right, &['*']) => {
            let name = left.sole_parameter().filter(|it| it.is_plain())?.name;
            let operator = if kind == Binary::Equal { "!=" } else { "=" };
            let (trim, subject) = (trim(&fault.text(right.span))?, operand(left)?);
            Some(format!("[ \"${{{name}{trim}}}\" {operator} {subject} ]"))
        }
        Primary::Binary {
            kind: Binary::Equal | Binary::NotEqual | Binary::Number(_),
            left,
            operator,
            right,
        } => {
            let operator = operator.plain()?.replace("==", "=");
            Some(format!("[ {} {operator} {} ]", operand(left)?, operand(right)?))
        }
        Primary::Binary { .. } | Primary::Other(_) => None,
    }
}

/// The operator that shortens a value just if it matches `text*`, `*text*` or `*text`.
fn trim(pattern: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || " *?[]-_.,:/@=+\"".contains(c);
    let has_text = pattern.contains(|c| !"*\"".contains(c));
    let trim = match pattern.strip_suffix('*') {
        Some(start) => format!("#{start}"),
        None => format!("%{}", pattern.strip_prefix('*')?),
    };
    (has_text && pattern.chars().all(is_plain)).then_some(trim)
}

/// The word, quoted so that `[` gets it whole.
fn one_word(fault: Fault, word: &Word) -> Option<String> {
    let spell = |part: &Part| match &part.kind {
        PartKind::Bare(text) if text.contains(['*', '?', '[', '{']) => None,
        PartKind::Parameter(parameter)
            if parameter.is_whole_list() && parameter.marks.is_empty() =>
        {
            None
        }
        PartKind::Parameter(_) | PartKind::Substitution(_) | PartKind::Arithmetic { .. } => {
            Some(format!("\"{}\"", fault.text(part.span)))
        }
        _ => Some(fault.text(part.span).into_owned()),
    };
    word.parts.iter().map(spell).collect()
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    use crate::base::rule::Rule;
    expect(Rule::BashCommandForm, "bash under sh", &["[[ a ]]"], &["[[ a ]] 2>/dev/null && :"]);
}
