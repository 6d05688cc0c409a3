//! `[ … ]` and `[[ … ]]`.

use crate::fix::plan::{CODE, Fault, Plan, insert};
use crate::syntax::{self, CommandKind, Condition, PartKind, Primary, Word};
use crate::targets::Shell;

/// `==`, `-a` and `-v` in `[ … ]`.
pub fn test_operator(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| matches!(it.name(), "[" | "test"))?;
    let at = site.arguments().iter().position(|word| word.span == fault.span)?;
    match site.arguments()[at].plain()? {
        "==" if at > 0 => {
            let frame = format!("[ a {CODE} a ]\noutcome\n[ a {CODE} '*' ]\noutcome");
            Some(Plan::new(fault.span, frame).offer("="))
        }
        "-a" => Some(
            Plan::new(fault.span, format!("[ {CODE} . ]\noutcome\n[ {CODE} missing ]\noutcome"))
                .offer("-e"),
        ),
        "-v" => {
            let operand = site.arguments().get(at + 1)?;
            let name = operand.plain().filter(|it| syntax::is_name(it))?;
            let plan = Plan::new(fault.span.to(operand.span), format!("[ {CODE} ]\noutcome"));
            Some(plan.when("").when(format!("{name}=")).offer(format!("-n \"${{{name}+x}}\"")))
        }
        _ => None,
    }
}

/// The `left operator right` that holds the flagged code, and whether it is the whole test.
fn comparison(fault: Fault<'_>) -> Option<([&Word<'_>; 3], bool)> {
    let CommandKind::Test(condition) = fault.site.kind() else { return None };
    let mut found = None;
    condition.each_primary(&mut |primary, _| {
        if let Primary::Binary { left, operator, right, .. } = primary
            && right.span.contains(fault.span)
        {
            found.get_or_insert([left, operator, right]);
        }
    });
    Some((found?, matches!(**condition, Condition::Primary(_))))
}

/// `[[ $name == <-> ]]`
pub fn number_glob(fault: Fault) -> Option<Plan> {
    let ([left, operator, right], is_alone) = comparison(fault)?;
    // The subject is spelt twice, so it must do nothing.
    left.sole_parameter().filter(|it| it.is_plain() && fault.text(right.span) == "<->")?;
    let subject = fault.text(left.span);
    let test = match operator.plain()? {
        "!=" => format!("-z {subject} || {subject} == *[!0-9]*"),
        _ => format!("-n {subject} && {subject} != *[!0-9]*"),
    };
    let plan = Plan::new(left.span.to(right.span), format!("[[ {CODE} ]]\noutcome"));
    let plan = plan.trying(["007", "-1", "1.5", "4x", "1 2", "1\n2"].map(String::from));
    Some(plan.offer(if is_alone { test } else { format!("( {test} )") }))
}

/// `=~ a|b`. The parentheses renumber the groups, so nothing may read those.
pub fn regex_bar(fault: Fault) -> Option<Plan> {
    let ([left, _, regex], _) =
        comparison(fault).filter(|_| !fault.is_spelt_anywhere("BASH_REMATCH"))?;
    let spelt = fault.text(regex.span).replace(['^', '$', '(', ')', '\\'], "");
    let plan = Plan::new(left.span.to(regex.span), format!("[[ {CODE} ]]\noutcome"))
        .trying(spelt.split('|').map(String::from));
    Some(plan.offer_edits([insert(regex.span.start, "("), insert(regex.span.end, ")")]))
}

/// `[[ … ]]` under sh.
pub fn double_brackets(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.command().redirects.is_empty())?;
    let CommandKind::Test(condition) = site.kind() else { return None };
    let mut samples = Vec::new();
    condition.each_primary(&mut |primary, _| {
        let literals = primary
            .words()
            .filter_map(Word::constant)
            .filter(|it| !it.starts_with(['-', '=', '!']));
        samples.extend(literals.flat_map(|it| [it.replace(['*', '?'], "x"), it.into_owned()]));
    });
    let is_list = !matches!(**condition, Condition::Primary(_));
    let text = portable(fault, condition, is_list && !fault.is_statement())?;
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome"))
        .trying(samples)
        .trying(["a1.txt".to_owned()]);
    (!fault.text(site.span()).contains('\n')).then(|| plan.offer(text))
}

fn portable(fault: Fault, condition: &Condition, needs_braces: bool) -> Option<String> {
    let joined = |parts: &[Condition], connector| {
        let texts = parts.iter().map(|part| portable(fault, part, true));
        let text = texts.collect::<Option<Vec<_>>>()?.join(connector);
        Some(if needs_braces { format!("{{ {text}; }}") } else { text })
    };
    match condition {
        Condition::Primary(words) => primary(fault, &words.words().copied().collect::<Vec<_>>()),
        // `! command` would escape `set -e`.
        Condition::Not(inner) => match &**inner {
            Condition::Primary(words) => Some(format!(
                "[ ! {}",
                primary(fault, &words.words().copied().collect::<Vec<_>>())?.strip_prefix("[ ")?
            )),
            Condition::Not(_) | Condition::All(_) | Condition::Any(_) => None,
        },
        // So would all but the last command of a list.
        Condition::All(_) if fault.is_unguarded_under_errexit() => None,
        Condition::All(parts) => joined(parts, " && "),
        Condition::Any(parts) => joined(parts, " || "),
    }
}

fn primary(fault: Fault, words: &[Word]) -> Option<String> {
    let operand = |word| one_word(fault, word);
    let is_pattern = |word: &Word| {
        word.parts.iter().any(|part| {
            part.parameter().is_some() && fault.reference != Shell::Zsh
                || part.commands().is_some()
                || part.bare().is_some_and(|it| it.contains(['*', '?', '[']))
        })
    };
    match words {
        [word] => Some(format!("[ -n {} ]", operand(word)?)),
        [operator, word] => {
            let operator = operator
                .plain()
                .filter(|it| it.len() == 2 && it.ends_with(|c| "bcdefghLnprSstuwxz".contains(c)))?;
            Some(format!("[ {operator} {} ]", operand(word)?))
        }
        [left, operator, right] => match operator.plain()? {
            operator @ ("=" | "==" | "!=") if is_pattern(right) => {
                let (matched, other) =
                    if operator == "!=" { ("false", "true") } else { ("true", "false") };
                let (subject, pattern) = (fault.text(left.span), fault.text(right.span));
                // bash 3.2 needs the opening parentheses inside `$(…)`.
                Some(format!("case {subject} in ({pattern}) {matched} ;; (*) {other} ;; esac"))
            }
            "=" | "==" => Some(format!("[ {} = {} ]", operand(left)?, operand(right)?)),
            operator @ ("!=" | "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge") => {
                Some(format!("[ {} {operator} {} ]", operand(left)?, operand(right)?))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The word, quoted so that `[` gets it whole.
fn one_word(fault: Fault, word: &Word) -> Option<String> {
    let spell = |part: &syntax::Part| match &part.kind {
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
