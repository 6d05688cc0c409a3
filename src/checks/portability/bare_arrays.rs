//! An array's name with no subscript: all its elements in some shells, and the first in others.

use super::context::CheckContext;
use super::spot::{Quoting, Spot};
use super::words::Expansion;
use super::{facts, subscripts};
use crate::base::rule::Rule;
use crate::checks::rewrite::{Fault, Plan};
use crate::semantic::{Shape, Site, Written};
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{Binary, Element, OperatorKind, Part, PartKind, Primary, Role, Word, is_name};
use crate::targets::{Feature, Shell};

pub fn check(cx: CheckContext, it: Expansion) {
    let Expansion { part, parameter, place, .. } = it;
    let name = parameter.name;
    let asks_if_set = matches!(
        parameter.operator_kind(),
        Some(OperatorKind::Alternative | OperatorKind::Require)
    );
    if !is_name(name) || asks_if_set || !cx.is_divided_on(Feature::OneBasedArrays) {
        return;
    }
    let Some(shape) = cx.site.array_shape(name) else { return };
    if shape == Shape::Indexed
        && facts::tested_for_text(cx.site).any(|it| it.span == place.word.span)
        || parameter.marks == "#" && asks_if_empty(cx.site, it)
    {
        return;
    }
    let has_one = |what| match what {
        Written::Array([only]) => shape == Shape::Indexed && is_one_word(&only.value),
        _ => false,
    };
    let writes = cx.site.reaching(name).assignments;
    if parameter.marks != "#" && writes.iter().all(|it| has_one(it.write.what) && !it.write.appends)
    {
        return;
    }
    let Some(diff) = subscripts::differing_base(cx) else { return };
    let (message, advice) = match parameter.marks {
        "#" => (
            diff.contrast(part.span, "counts the elements", "is the length of the first element"),
            "use `${#name[@]}` for the count",
        ),
        _ => (
            diff.contrast(part.span, "gives all the elements", "gives only the first element"),
            "use `\"${name[@]}\"` for all, or `${name[@]:0:1}` for the first",
        ),
    };
    diff.report(Rule::BareArray, part.span, message, advice)
        .running(place.shows(cx, part.span))
        .fixed_by(&[fix]);
}

/// Whether a length is only compared with 0, for which either reading will do.
fn asks_if_empty(site: Site, it: Expansion) -> bool {
    let in_test = |primary: &Primary| match primary {
        Primary::Binary { kind, left, right, .. } => {
            matches!(
                kind,
                Binary::Equal
                    | Binary::NotEqual
                    | Binary::Number(">" | "==" | "!=")
                    | Binary::TextOrder(">")
            ) && left.sole_part().is_some_and(|left| left.span == it.part.span)
                && right.constant().as_deref() == Some("0")
        }
        _ => false,
    };
    let in_arithmetic = |word: &Word, is_condition: bool| {
        word.arithmetic().levels().enumerate().any(|(depth, level)| {
            let Some(at) = level.operands.iter().position(|operand| operand.span == it.part.span)
            else {
                return false;
            };
            let symbol = |at: usize| level.operators.get(at).map_or("&&", |it| it.text);
            let is_logical = |at| matches!(symbol(at), "&&" | "||" | "?");
            let is_zero = level
                .operands
                .get(at + 1)
                .is_some_and(|it| matches!(it.kind, OperandKind::Number("0")));
            matches!(symbol(at), ">" | "==" | "!=") && is_zero
                || is_condition && depth == 0 && is_logical(at) && is_logical(at.wrapping_sub(1))
        })
    };
    let is_nested = |part: &Part| matches!(part.kind, PartKind::Arithmetic { expression, .. } if in_arithmetic(expression, false));
    site.command().primaries().iter().any(in_test)
        || it.place.role == Role::Arithmetic && in_arithmetic(it.place.word, true)
        || it.place.word.any_part(is_nested)
}

fn is_one_word(word: &Word) -> bool {
    let is_quoted =
        matches!(word.parts.first().map(|it| &it.kind), Some(PartKind::DoubleQuoted { .. }));
    word.plain().is_some_and(|text| !text.contains(['*', '{']))
        || is_quoted && word.sole_parameter().is_some_and(|it| !it.is_whole_list())
}

/// `$list`, `${#list}` and `$#list`
pub fn fix(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault).filter(|(it, _)| it.span() == it.part.span)?;
    let (site, name) = (fault.site, parameter.name);
    let is_bare = parameter.operator.is_none()
        && parameter.flags.is_none()
        && parameter.subscripts.is_empty();
    let all = format!("${{{name}[@]}}");
    let forms = match (parameter.marks, site.shape(name)) {
        _ if !is_bare => return None,
        ("#", shape) => {
            let whole = if shape == Shape::Scalar { "" } else { "[@]" };
            let plan = Plan::new(spot.span(), spot.frame()).offer(format!("${{#{name}{whole}}}"));
            return matches!(shape, Shape::Scalar | Shape::Indexed).then_some(plan);
        }
        ("", Shape::Indexed)
            if !fault.reference.has(Feature::OneBasedArrays)
                && subscripts::has_no_gaps(fault, name) =>
        {
            vec![format!("${{{name}[@]:0:1}}"), format!("${{{name}[*]:0:1}}")]
        }
        ("", Shape::Indexed) if spot.quoting != Quoting::Split => vec![format!("${{{name}[*]}}")],
        ("", Shape::Indexed) if may_be_unset(fault, name) => {
            let guarded = format!("${{{name}[@]+\"{all}\"}}");
            return Some(Plan::new(spot.span(), spot.frame()).offer(guarded));
        }
        ("", Shape::Indexed) => vec![all],
        _ => return None,
    };
    Some(spot.offering(forms))
}

/// Whether the array may be empty, and `set -u` would take it for unset in some version of a shell.
fn may_be_unset(fault: Fault, name: &str) -> bool {
    let has_element = |it: &&[Element]| it.iter().any(|it| it.value.constant().is_some());
    let is_strict = |shell: Shell| {
        !shell.any_version().all_have(Feature::EmptyArrayIsSet)
            && fault.site.option(shell, "unset") == Some(false)
    };
    fault.shells.iter().any(is_strict)
        && !facts::array_literals(fault.site, name).is_some_and(|all| all.iter().all(has_element))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["a=(x y); : $a", "a=(x y); ((i < ${#a}))"];
    let misses = &[r#"a=(x y); test  -n  "$a""#, "a=(x y); ((${#a}>0))"];
    expect(Rule::BareArray, "zsh under bash", hits, misses);
}
