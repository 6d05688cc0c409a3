//! Operators that edit a value, in a file that runs under a shell it was not written for.

use super::context::CheckContext;
use super::facts::{literal, opens_with};
use super::versions::unwanted_feature;
use super::words::Expansion;
use super::{facts, frame, globs};
use crate::base::rule::Rule;
use crate::semantic::{Shape, edited};
use crate::syntax::{Operator, OperatorKind, Part, PartKind, Word};
use crate::targets::{Feature, Shells};

pub fn check(cx: CheckContext, it: Expansion) {
    let Expansion { part, parameter, .. } = it;
    if parameter.marks == "#"
        && matches!(parameter.name, "@" | "*")
        && let Some(diff) = cx.differing_on(Feature::CountsArguments)
    {
        let ((with, without), code) = (Feature::CountsArguments.sides(), cx.quote(part.span));
        let message = format!(
            "{code} counts the arguments under {with}, and their characters under {without}"
        );
        diff.report(Rule::BashExpansion, part.span, message, "use `$#`")
            .running(frame::quoted(cx.site, part.span));
    }
    if let Some(operator) = &parameter.operator {
        globs::check_operand(cx, it, operator);
        replacement(cx, it, operator);
        whole_list(cx, it, operator);
    }
}

/// The second half of `${name/pattern/replacement}`.
fn replacement(cx: CheckContext, it: Expansion, operator: &Operator) {
    let Some(replacement) =
        operator.second.as_ref().filter(|_| operator.kind == OperatorKind::Replace)
    else {
        return;
    };
    let is_quoting = |part: &Part| match part.kind {
        PartKind::Escaped(c) => !["\\", "$", "\"", "`", "}", ""].contains(&c),
        PartKind::SingleQuoted(_) | PartKind::DollarQuoted(_) => true,
        _ => literal(part).is_some_and(|it| it.contains('\'')),
    };
    const KEEP: &str = "keep the replacement in a variable";
    let (feature, with, without, advice) = if facts::has_bare(replacement, &['&'])
        && operator.operand.constant().as_deref() != Some("&")
    {
        let advice = "keep the replacement in a variable, and quote that";
        let with = "puts in the match for `&`, from bash 5.2 on";
        (Feature::AmpersandIsMatch, with, "puts in a plain `&`", advice)
    } else if it.place.is_quoted && replacement.parts.iter().any(is_quoting) {
        let without = "keeps the quotes and backslashes of the replacement";
        (Feature::ReplacementIsAWord, "removes them", without, KEEP)
    } else if it.place.is_quoted && opens_with(replacement, |c| c == '~') {
        (
            Feature::ReplacementIsAWord,
            "puts in the home folder for `~`",
            "puts in a plain `~`",
            KEEP,
        )
    } else if operator.symbol == "/#" && opens_with(&operator.operand, |c| c == '%') {
        (Feature::AnchorsBothEnds, "matches the whole value", "matches a leading `%`", "use `case`")
    } else {
        return;
    };
    // Between the versions of bash, that is then the fault of the later one.
    let is_text = unwanted_feature(cx, operator, it.place.is_quoted) == Some(feature);
    let diff = cx.among(Feature::PatternReplacement).differing_on(feature);
    let diff = diff.and_then(|it| {
        it.unless(|shell| is_text && Shells::BASH.contains(shell) && !shell.has(feature))
    });
    let Some(diff) = diff.filter(|_| operator.symbol == "/#" || may_change(cx, it, operator))
    else {
        return;
    };
    let span = it.part.span;
    let message = diff.contrast(span, with, without);
    let mut probe = diff.report(Rule::PatternReplacement, span, message, advice);
    probe.running(it.place.shows(cx, span));
    if let Some(example) = operator.operand.constant().filter(|_| {
        cx.site.values_of_variable(it.parameter.name).iter().any(|it| it.constant().is_none())
    }) {
        probe.given(it.parameter.name, example.replace('*', "x"));
    }
}

/// An operator on all elements at once: each shell joins them at another moment.
fn whole_list(cx: CheckContext, it: Expansion, operator: &Operator) {
    let parameter = it.parameter;
    if !matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace)
        || !parameter.is_whole_list()
    {
        return;
    }
    let is_joined = it.place.is_quoted
        && parameter.subscripts.first().and_then(Word::plain).unwrap_or(parameter.name) == "*";
    let is_list = parameter.subscripts.is_empty() || cx.site.shape(parameter.name) != Shape::Scalar;
    let feature = if is_joined { Feature::EditsBeforeJoining } else { Feature::EditsEachElement };
    let Some(diff) = cx
        .differing_on(feature)
        .filter(|_| is_list && operator.symbol != "//" && may_change(cx, it, operator))
    else {
        return;
    };
    let span = it.part.span;
    let message = diff.contrast(span, "works on each element", "works on the joined text");
    let advice = "change the elements one by one in a loop";
    diff.report(Rule::PatternReplacement, span, message, advice)
        .running(frame::quoted(cx.site, span));
}

/// False where the script shows every value, and the pattern matches none.
fn may_change(cx: CheckContext, it: Expansion, operator: &Operator) -> bool {
    let removal = Operator { second: None, ..*operator };
    let stays = |text: String| edited(&text, &removal) == Some(text);
    !cx.site
        .values_of_variable(it.parameter.name)
        .iter()
        .all(|value| value.constant().is_some_and(stays))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#": "${1/a/&}""#];
    expect(Rule::PatternReplacement, "bash under zsh", hits, &[r#"x=b; : "${x/a/&}""#]);
}
