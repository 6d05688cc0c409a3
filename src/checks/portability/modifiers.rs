//! `${name:letter}`: a modifier to zsh, and an offset to bash.

use super::context::CheckContext;
use super::facts::opens_with;
use super::spot::{LOWER, Spot, UPPER, filtered, is_inert, is_scalar, reference_to};
use super::words::Expansion;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::Drift;
use crate::checks::rewrite::{CODE, Fault, Plan, replace};
use crate::semantic::Value;
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{Modifier, Operator, Word, is_name};
use crate::targets::{Dialect, Feature};

/// `${name:…}`: a modifier to zsh if it begins with a letter, and always an offset to bash.
pub fn colon(cx: CheckContext, it: Expansion, operator: &Operator) -> bool {
    let span = it.part.span;
    let fields = [Some(&operator.operand), operator.second.as_ref()];
    let is_named = |word: &&Word| opens_with(word, |c| c.is_ascii_alphabetic() || c == '&');
    let Some(field) = fields.into_iter().flatten().find(is_named) else { return false };
    let is_number = || {
        let expression = field.arithmetic();
        let Some(name) = expression.all_operands().iter().find_map(|it| it.variable()) else {
            return false;
        };
        let is_numeric = |value: &Value| {
            value.constant().is_none_or(|it| it.is_empty() || it.trim().parse::<i64>().is_ok())
        };
        !cx.site.reaching(name).assignments.is_empty()
            && cx.site.values_of_variable(name).iter().all(is_numeric)
    };
    if let Some(first) = it.parameter.modifiers.first()
        && (cx.is_written_for(Dialect::Zsh) || first.letter == 's' || !is_number())
    {
        return modifier(cx, it, first);
    }
    let Some(diff) = cx.among(Feature::Substring).lacking(Feature::NamesInOffsets) else {
        return false;
    };
    let message = format!(
        "under {} a name after the colon in {} is a modifier, so it stops with an error or gives other text",
        diff.wrong,
        cx.quote(span)
    );
    let advice = "put `$` before the name, as in `${name:$start:$length}`";
    diff.report(Rule::SubstringOffset, span, message, advice)
        .running(it.place.shows(cx, span))
        .after(offsets(cx, operator))
        .fixed_by(&[fix_offsets]);
    true
}

/// The names in an offset are read as numbers, which the slice does not take them for.
fn offsets(cx: CheckContext, operator: &Operator) -> String {
    let mut names = Vec::new();
    for word in std::iter::once(&operator.operand).chain(&operator.second) {
        word.arithmetic().each_operand(&mut |operand, _| {
            if let OperandKind::Variable { name, .. } = operand.kind {
                names.push(name);
            }
        });
    }
    let value = |name| {
        cx.site
            .values_of_variable(name)
            .iter()
            .find_map(|it| it.constant()?.parse::<i64>().ok())
            .unwrap_or(1)
    };
    names.into_iter().map(|name| format!("{name}={}", value(name))).collect::<Vec<_>>().join("; ")
}

fn modifier(cx: CheckContext, it: Expansion, first: &Modifier) -> bool {
    let Some(diff) = cx.lacking(Feature::Modifiers) else { return false };
    let (span, letter) = (it.part.span, first.letter);
    let (effect, advice) = meaning(letter);
    let (readers, start) = (diff.wrong & Feature::Substring.shells(), first.span.start);
    let first = cx.text(Span { start, end: start + 2 });
    let misread = format!("{readers} reads `{first}` as an offset, so the value is not {effect}");
    let message = if readers.is_empty() || letter == 's' {
        diff.bad_substitution(span, "applies a modifier")
    } else if readers.iter().any(|shell| cx.site.option(shell, "unset") == Some(false)) {
        format!("{misread}: under `set -u` it stops with \"{letter}: unbound variable\"")
    } else {
        format!("{misread}, and the script goes on with it")
    };
    let samples: &[&str] = match letter {
        'c' => &["ls"],
        'a' | 'A' | 'P' => &["/srv/app/../Report.TXT"],
        'Q' => &["'a b'"],
        'l' | 'u' => &["Mixed-Case"],
        _ => Drift::SAMPLES,
    };
    diff.report(Rule::ZshModifier, span, message, advice)
        .running(it.place.shows(cx, span))
        .trying(samples)
        .fixed_by(&[fix]);
    true
}

/// What a modifier does, and how to do that in any shell.
pub fn meaning(letter: char) -> (&'static str, &'static str) {
    match letter {
        'l' => ("lower-cased", "use `$(printf %s \"$name\" | tr '[:upper:]' '[:lower:]')`"),
        'u' => ("upper-cased", "use `$(printf %s \"$name\" | tr '[:lower:]' '[:upper:]')`"),
        'h' => ("cut to its folder", "use `$(dirname -- \"$name\")`"),
        't' => ("cut to its last segment", "use `${name##*/}`"),
        'r' => ("stripped of its extension", "use `${name%.*}`"),
        'e' => ("cut to its extension", "use `${name##*.}`"),
        'a' | 'A' | 'P' => (
            "made an absolute path",
            "use `$(realpath -- \"$name\")`, which on macOS needs the file to exist",
        ),
        'c' => ("looked up in PATH", "use `$(command -v \"$name\")`"),
        'q' | 'Q' => (
            "quoted or unquoted",
            "use `printf %q`, or `eval`; under sh, quote the text with `sed`, or use `eval`",
        ),
        _ => ("edited", "use `${name/old/new}`; under sh, use `sed`"),
    }
}

pub fn fix(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault)?;
    let name = parameter.name;
    let ([first, .., last] | [first @ last]) = &*parameter.modifiers else { return None };
    // Nothing but the modifiers may stand in the expansion, and no offset either.
    let name_end = spot.part.span.start + u32::from(parameter.braced) + 1 + name.len() as u32;
    let is_all = first.span.start == name_end
        && last.span.end + u32::from(parameter.braced) == spot.span().end;
    if !is_all || !is_scalar(fault, parameter) {
        return None;
    }
    if let Some([old, new]) = first.substitution.map(|it| it.map(|span| fault.text(span))) {
        let operator = if first.is_global { "//" } else { "/" };
        let plan = spot.offering([format!("${{{name}{operator}{old}/{new}}}")]);
        return (is_inert(&old) && is_inert(&new)).then(|| plan.trying([format!("a{old}b{old}")]));
    }
    let letter = |it: &Modifier| (it.span.len() == 2).then_some(it.letter);
    let letters = parameter.modifiers.iter().map(letter).collect::<Option<Vec<_>>>()?;
    let trim = match letters[..] {
        ['t'] => Some("##*/"),
        // No probe can vary `$0`, which may have no slash or dot.
        _ if name == "0" => None,
        ['h'] => Some("%/*"),
        ['r'] => Some("%.*"),
        ['e'] => Some("##*."),
        _ => None,
    };
    if letters.iter().any(|letter| "aAP".contains(*letter)) {
        let reason = "`realpath` fails on a missing file on macOS, where the modifier does not";
        return Some(Plan::declined(fault, reason));
    }
    let trimmed = trim.map(|trim| format!("${{{name}{trim}}}"));
    let through_programs = letters.into_iter().try_fold(reference_to(name), applied);
    Some(spot.offering(trimmed.into_iter().chain(through_programs)))
}

fn applied(value: String, modifier: char) -> Option<String> {
    match modifier {
        'l' => Some(filtered(&value, LOWER)),
        'u' => Some(filtered(&value, UPPER)),
        'h' => Some(format!("$(dirname -- \"{value}\")")),
        't' => Some(format!("$(basename -- \"{value}\")")),
        'q' => Some(format!("$(printf '%q' \"{value}\")")),
        _ => None,
    }
}

/// `${name:start:length}`, where zsh takes the names for modifiers.
fn fix_offsets(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault)?;
    let operator = parameter.operator.as_ref()?;
    let fields = std::iter::once(&operator.operand).chain(&operator.second);
    let named: Vec<_> = fields
        .filter(|it| opens_with(it, char::is_alphabetic))
        .map(|it| (it.span, fault.text(it.span)))
        .collect();
    let spelt = |is_short: bool| {
        named.iter().map(move |(span, text)| match is_short && is_name(text) {
            true => replace(*span, format!("${text}")),
            false => replace(*span, format!("$(({text}))")),
        })
    };
    let plan = Plan::new(spot.span(), format!("show \"{CODE}\""));
    Some(plan.offer_edits(spelt(true)).offer_edits(spelt(false)))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::ZshModifier, "zsh under bash", &[": ${x:l}", ": ${x:${y:-1}:l}"], &[": ${x:1}"]);
    expect(Rule::SubstringOffset, "bash under zsh", &[r#"l=1; : "${x:l}""#], &[r#": "${x:$l}""#]);
}
