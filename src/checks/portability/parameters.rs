//! The flags and operators of parameter expansions.

pub mod last_argument;

use super::context::CheckContext;
use super::spot::{LOWER, Quoting, Spot, UPPER, filtered, is_inert, is_scalar, reference_to};
use super::words::Expansion;
use super::{facts, modifiers, unbraced, variables};
use crate::base::rule::Rule;
use crate::checks::rewrite::{Fault, Plan, quote};
use crate::semantic::Shape;
use crate::syntax::{OperatorKind, Word};
use crate::targets::Feature;

/// Reports an expansion that a running shell lacks, and says whether it did.
pub fn check_foreign(cx: CheckContext, it: Expansion) -> bool {
    let parameter = it.parameter;
    if parameter.is_unadorned() && parameter.operator.is_none() {
        return false;
    }
    if !parameter.braced {
        unbraced::check_mark(cx, it);
        return true;
    }
    if let Some(operator) = parameter
        .operator
        .as_ref()
        .filter(|it| it.kind == OperatorKind::Colon && parameter.is_unadorned())
        && modifiers::colon(cx, it, operator)
    {
        return true;
    }
    let Some((rule, feature, meaning, advice)) = foreign_form(it) else { return false };
    let Some(diff) = cx.lacking(feature) else { return false };
    let span = it.part.span;
    let mut probe = diff.report(rule, span, diff.bad_substitution(span, meaning), advice);
    probe.running(it.place.shows(cx, span));
    probe.fixed_by(&[variables::fix_lookup, fix_flag, fix_case, fix_replacement, fix_substring]);
    if feature == Feature::Indirection {
        probe.trying(&["target"]).after("target=reached");
    }
    true
}

/// The rule, the feature, what it does there, and the advice.
fn foreign_form(it: Expansion) -> Option<(Rule, Feature, &'static str, &'static str)> {
    let Expansion { parameter, .. } = it;
    let marks = parameter.marks;
    let symbol = parameter.operator.as_ref().map_or("", |operator| operator.symbol);
    let flag =
        |meaning, advice| Some((Rule::ZshParameterFlag, Feature::ParameterFlags, meaning, advice));
    let zsh_operator = |meaning, advice| {
        Some((Rule::ZshParameterOperator, Feature::ListOperators, meaning, advice))
    };
    let indirect =
        |meaning, advice| Some((Rule::IndirectExpansion, Feature::Indirection, meaning, advice));
    match parameter.operator_kind() {
        _ if parameter.flags.is_some() => flag("applies flags", flag_advice(parameter.flags?)),
        _ if parameter.nested.is_some() => Some((
            Rule::NestedExpansion,
            Feature::NestedExpansion,
            "nests one expansion in another",
            "assign the inner value to a variable first",
        )),
        _ if marks.contains('+') => flag(
            "tells whether the name is set",
            "use `[ -n \"${name+x}\" ]`, or `command -v` for a command",
        ),
        _ if marks.contains('=') => flag(
            "splits the value into words",
            "keep the words in an array, or split with `read`; under sh, split with `read`",
        ),
        _ if marks.contains('~') => {
            flag("makes the value a pattern", "spell the pattern out, or use `eval`")
        }
        _ if marks.contains('^') => {
            flag("repeats the word for each element", "build the words in a loop")
        }
        _ if marks == "!" && parameter.is_whole_list() => indirect(
            "lists the keys",
            "count with `${#name[@]}`, or keep the keys in an array of their own; under sh, keep the keys in a variable of their own",
        ),
        Some(OperatorKind::Names) if marks == "!" => {
            indirect("lists variable names", "filter the output of `set`")
        }
        _ if marks == "!" => {
            indirect("reads the variable that another one names", "use `eval \"value=\\${$name}\"`")
        }
        Some(OperatorKind::Default) if parameter.name.is_empty() => {
            zsh_operator("gives its operand", "write the text itself")
        }
        Some(
            OperatorKind::Trim
            | OperatorKind::Replace
            | OperatorKind::Default
            | OperatorKind::Colon,
        ) if marks == "#" => {
            zsh_operator("gives the length of the result", "assign the result to a variable first")
        }
        Some(OperatorKind::ZshOnly) => match symbol {
            ":#" => zsh_operator("drops what matches a pattern", "filter with `case` in a loop"),
            "::=" => zsh_operator("always assigns", "use a plain assignment"),
            ":/" => zsh_operator("replaces a whole match", "use `case`"),
            _ => zsh_operator("combines two arrays", "compare the arrays in a loop"),
        },
        Some(OperatorKind::Case) => Some((
            Rule::CaseConversion,
            Feature::CaseConversion,
            "changes the case",
            "use `tr '[:upper:]' '[:lower:]'`, or the reverse",
        )),
        Some(OperatorKind::Transform) => Some((
            Rule::ParameterTransform,
            Feature::Transformation,
            "transforms the value",
            "use `printf %q`, `printf %b` or `tr`; under sh, use `sed`, `printf %b` or `tr`",
        )),
        Some(OperatorKind::Replace) => Some((
            Rule::BashExpansion,
            Feature::PatternReplacement,
            "replaces text",
            "use `${name#…}` and `${name%…}`, or `sed`",
        )),
        Some(OperatorKind::Colon) => Some((
            Rule::BashExpansion,
            Feature::Substring,
            "takes a part",
            "use `cut`, `${name#…}` or `shift`",
        )),
        _ => None,
    }
}

fn flag_advice(flags: &str) -> &'static str {
    match flags.trim_start_matches('@').chars().next() {
        Some('L' | 'U' | 'C') => "change the case with `tr`",
        Some('s' | 'f' | 'z' | '0') => "split with `IFS=… read -r`",
        Some('j' | 'F') => {
            "join with `printf`, or with `IFS` and `\"${name[*]}\"`; under sh, join with `printf`, or with `IFS` and `\"$*\"`"
        }
        Some('q') => "use `printf %q`; under sh, quote the text with `sed`",
        Some('P' | 'e') => "use `eval`",
        Some('k' | 'v') => {
            "keep the keys in an array of their own; under sh, keep the keys in a variable of their own"
        }
        Some('o' | 'O' | 'u' | 'n') => "pipe `printf '%s\\n'` through `sort`",
        Some('l' | 'r') => "pad with `printf`",
        Some('%') => {
            "use `${BASH_SOURCE[0]:-$0}` for the file's name, and `printf` for the rest; under sh, use `$0` for the script's name, and `printf` for the rest"
        }
        None => "use `\"${name[@]}\"`; under sh, use `\"$@\"`",
        Some(_) => "work the value out in plain commands",
    }
}

/// `${name,,}`, `${name^}`, `${name@U}`
fn fix_case(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault).filter(|(_, it)| is_scalar(fault, it))?;
    let name = parameter.name;
    let operator = parameter.operator.filter(|_| parameter.is_unadorned())?;
    let first_letter =
        |program| format!("{}${{{name}:1}}", filtered(&format!("${{{name}:0:1}}"), program));
    let form = match (operator.symbol, &*operator.operand.constant()?) {
        (",,", "") | ("@", "L") => filtered(&reference_to(name), LOWER),
        ("^^", "") | ("@", "U") => filtered(&reference_to(name), UPPER),
        (",", "") => first_letter(LOWER),
        ("^", "") | ("@", "u") => first_letter(UPPER),
        _ => return None,
    };
    Some(spot.offering([form]))
}

/// `${(L)name}`, `${=name}`, `${(j:,:)list}`
pub fn fix_flag(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault).filter(|(_, it)| it.operator.is_none())?;
    let (name, value) = (parameter.name, reference_to(parameter.name));
    let flags = parameter.flags.unwrap_or_default();
    if fault.site.shape(name) == Shape::Indexed && parameter.subscripts.is_empty() {
        return list_flag(spot, name, flags).filter(|_| parameter.marks.is_empty());
    }
    let form = match (flags, parameter.marks) {
        _ if !is_scalar(fault, parameter) || spot.span() != spot.part.span => return None,
        ("L", "") => filtered(&value, LOWER),
        ("U", "") => filtered(&value, UPPER),
        ("q", "") => format!("$(printf '%q' \"{value}\")"),
        ("", "=") if spot.quoting == Quoting::Split => {
            return Some(
                Plan::new(spot.span(), spot.frame()).offer(format!("$(printf '%s' \"{value}\")")),
            );
        }
        _ => return None,
    };
    Some(spot.offering([form]))
}

fn list_flag(spot: Spot, name: &str, flags: &str) -> Option<Plan> {
    let form = match flags.as_bytes() {
        b"@" => format!("${{{name}[@]}}"),
        b"F" => format!("$(printf '%s\\n' \"${{{name}[@]}}\")"),
        [b'j', _, separator, _] => {
            format!(
                "$(IFS={}; printf '%s' \"${{{name}[*]}}\")",
                quote(&char::from(*separator).to_string())
            )
        }
        _ => return None,
    };
    Some(spot.offering([form]))
}

/// `${name/old/new}` under sh.
fn fix_replacement(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| is_scalar(fault, it) && it.is_unadorned())?;
    let operator = parameter.operator.as_ref().filter(|it| it.kind == OperatorKind::Replace)?;
    let (name, old) = (parameter.name, fault.text(operator.operand.span));
    let new = operator.second.as_ref().map(|it| fault.text(it.span)).unwrap_or_default();
    let is_known = facts::is_settled(fault.site, name) && operator.operand.constant().is_some();
    let trims: &[&str] = match operator.symbol {
        _ if !new.is_empty() => &[],
        "/#" => &["##"],
        "/%" => &["%%"],
        // Samples cannot show that a pattern only ever matches at one end.
        _ if is_known => &["%", "#"],
        _ => &[],
    };
    let mut forms: Vec<String> =
        trims.iter().map(|trim| format!("${{{name}{trim}{old}}}")).collect();
    if is_inert(&old) && is_inert(&new) && matches!(operator.symbol, "/" | "//") {
        let flag = if operator.symbol == "//" { "g" } else { "" };
        let program = format!("sed 's/{}/{new}/{flag}'", old.replace('.', r"\."));
        forms.push(filtered(&reference_to(name), &program));
    }
    let example = old.replace(['*', '?'], "x");
    let plan = spot.offering(forms).ignoring("nocasematch");
    Some(plan.trying([format!("{example}a{example}\nb{example}")]))
}

/// `${name:2:3}` under sh.
fn fix_substring(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| is_scalar(fault, it) && it.is_unadorned())?;
    let operator = parameter.operator.as_ref().filter(|it| it.kind == OperatorKind::Colon)?;
    let number = |word: &Word| word.constant()?.trim().parse::<u8>().ok().map(usize::from);
    let (name, start) = (parameter.name, number(&operator.operand)?);
    let value = reference_to(name);
    let forms = match &operator.second {
        None => vec![format!("${{{name}#{}}}", "?".repeat(start))],
        Some(length) => {
            let length = number(length)?;
            let cut = filtered(&value, &format!("cut -c {}-{}", start + 1, start + length));
            vec![format!("$(printf '%.{length}s' \"{value}\")"), cut]
        }
    };
    Some(spot.offering(forms))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::CaseConversion, "bash under zsh", &[r#": "${x,,}""#], &[r#": "${x:-,,}""#]);
    expect(Rule::ZshParameterFlag, "zsh under bash", &[": ${(U)x}"], &[": ${#x}"]);
}
