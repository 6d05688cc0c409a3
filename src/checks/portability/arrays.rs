//! Writing arrays: literals, elements, appends and `unset`.

use super::context::CheckContext;
use super::facts::opens_with;
use super::{facts, subscripts};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, replace};
use crate::semantic::{Shape, Site, Written};
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{Assigned, Assignment, Parameter, PartKind, Word, is_name};
use crate::targets::Feature;

pub fn check_assignment(cx: CheckContext, assignment: &Assignment) {
    let (span, name) = (assignment.span, assignment.name);
    let is_array = matches!(assignment.value, Assigned::Array(_));
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        if let Some(diff) = cx.lacking(Feature::PositionalAssignment) {
            let message = format!(
                "under {} {} is a command that is not found, and `${name}` keeps its value",
                diff.wrong,
                cx.quote(span)
            );
            let advice = "use `set --`, or a named variable";
            diff.report(Rule::ArrayAssignment, span, message, advice)
                .running(format!("{}\nshow \"${name}\"", cx.text(span)));
        }
        return;
    }
    if is_array || assignment.appends || assignment.subscript.is_some() {
        missing_syntax(cx, assignment, is_array);
    }
    let code = || format!("{}\nshow \"${{{name}[@]}}\"", cx.text(span));
    if assignment.subscript.is_some() && is_array {
        if let Some(diff) = cx.among(Feature::Arrays).lacking(Feature::SubscriptRanges) {
            let message = format!(
                "{} cannot assign a list to an element, so {} fails",
                diff.wrong,
                cx.quote(span)
            );
            let advice = "build the array anew from `${name[@]:$offset:$length}` parts";
            diff.report(Rule::ArrayAssignment, span, message, advice).running(code());
        }
        return;
    }
    if !cx.involved().any_has(Feature::OneBasedArrays)
        || !cx.is_crossed() && assignment.subscript.is_none()
    {
        return;
    }
    match (&assignment.subscript, &assignment.value) {
        (Some(subscript), _) => element(cx, assignment, subscript, code()),
        (None, Assigned::Array(elements))
            if elements.iter().any(|it| it.key.as_ref().and_then(Word::plain) == Some("0")) =>
        {
            let is_table = cx.site.has_attribute(name, 'A');
            let Some(diff) = subscripts::differing_base(cx).filter(|_| !is_table) else { return };
            let message = format!(
                "arrays start at 1 under {}, so the key `[0]` stops the script with an error",
                diff.sides().0
            );
            let advice = "list the elements without keys";
            diff.report(Rule::ArrayIndex, span, message, advice).running(code());
        }
        (None, Assigned::Array([only]))
            if only.key.is_none()
                && only
                    .value
                    .sole_parameter()
                    .is_some_and(|it| it.is_whole_list() && it.is_unadorned())
                && cx.site.has_attribute(name, 'A') =>
        {
            let pairs = cx.among(Feature::Arrays).differing_on(Feature::PairsFromExpansion);
            let Some(diff) = pairs else { return };
            let message =
                diff.contrast(span, "gives keys and values", "gives one key with no value");
            let advice = "set the keys in a loop: `name[$key]=$value`";
            diff.report(Rule::ArrayAssignment, span, message, advice).running(format!(
                "typeset -A {name}\n{}\nshow \"${{#{name}[@]}}\" \"${{{name}[@]}}\"",
                cx.text(span)
            ));
        }
        (None, Assigned::Array(_)) if assignment.appends => appended_to_declared(cx, assignment),
        (None, Assigned::Scalar(_))
            if cx.is_crossed()
                && cx.site.name().is_empty()
                && cx.site.array_shape(name) == Some(Shape::Indexed) =>
        {
            let latest = cx.site.reaching(name).assignments.first().map(|it| it.site);
            let is_settled = latest.is_some_and(|it| it.function() == cx.site.function());
            let Some(diff) = cx
                .among(Feature::Arrays)
                .differing_on(Feature::ScalarReplacesArray)
                .filter(|_| is_settled)
            else {
                return;
            };
            let (with, without) = match assignment.appends {
                true => ("adds an element", "lengthens the first element"),
                false => ("replaces the whole array", "replaces only the first element"),
            };
            let advice = "use parentheses: `name=(value)` or `name+=(value)`";
            diff.report(Rule::ArrayAssignment, span, diff.contrast(span, with, without), advice)
                .running(code())
                .after(format!(": \"${{{name}[@]}}\""));
        }
        (None, _) => {}
    }
}

fn missing_syntax(cx: CheckContext, assignment: &Assignment, is_array: bool) {
    let span = assignment.span;
    let feature =
        if assignment.subscript.is_some() { Feature::Arrays } else { Feature::AppendAssignment };
    let diff = if is_array { cx.unable_to_parse(Feature::Arrays) } else { cx.lacking(feature) };
    let Some(diff) = diff else { return };
    let message = match is_array {
        true => diff.syntax_error(span),
        false => format!(
            "under {} {} is a command that is not found, so nothing is assigned",
            diff.wrong,
            cx.quote(span)
        ),
    };
    let (rule, advice) = match is_array || feature == Feature::Arrays {
        true => (Rule::ArraySyntax, "use the positional parameters, or separate variables"),
        false => (Rule::BashExpansion, "use `name=\"$name…\"`"),
    };
    diff.report(rule, span, message, advice)
        .running(format!("{}\noutcome", cx.text(span)))
        .fixed_by(&[fix_append]);
}

fn element(cx: CheckContext, assignment: &Assignment, subscript: &Word, code: String) {
    let (site, span, name) = (cx.site, assignment.span, assignment.name);
    let is_zero = subscript.plain() == Some("0");
    if !is_zero && !cx.is_crossed() {
        return;
    }
    let index = subscript.arithmetic();
    let shape = site.shape(name);
    if shape == Shape::Associative {
        let key = cx.text(subscript.span).replace(['"', '\''], "");
        let code = format!("{}\nshow \"${{{name}[{key}]}}\"", cx.text(span));
        return subscripts::quoted_key(cx, name, subscript, span, code);
    }
    let is_scalar = site
        .reaching(name)
        .assignments
        .first()
        .is_some_and(|it| matches!(it.write.what, Written::Scalar(_)));
    if is_scalar
        && let Some(diff) = cx.among(Feature::Arrays).differing_on(Feature::StringSubscripts)
    {
        let message = diff.contrast(
            span,
            "replaces characters of the string",
            "turns the string into an array",
        );
        let advice = "put the string together from `${name:$offset:$length}` parts";
        diff.report(Rule::ZshSubscript, span, message, advice).running(code);
        return;
    }
    let is_mistake = is_zero && shape == Shape::Indexed;
    let Some(diff) = subscripts::differing_base(cx)
        .or_else(|| is_mistake.then(|| subscripts::lacking_zero(cx)).flatten())
    else {
        return;
    };
    let can_be_zero = can_be_zero(site, name, subscript);
    let has_elements = site
        .reaching(name)
        .assignments
        .iter()
        .any(|it| matches!(it.write.what, Written::Array([_, ..]) | Written::InputArray));
    let shape = if can_be_zero { Shape::Indexed } else { shape };
    if !(can_be_zero || has_elements || leaves_gap(site, name, subscript))
        || !subscripts::counts_from_front(site, shape, &index)
    {
        return;
    }
    let at_zero = can_be_zero
        .then(|| format!("with the index 0 {} stops the script with an error", cx.quote(span)));
    let advice = "add elements with `name+=(value)`, or work out the first index by shell";
    let mut probe = subscripts::report_index(diff, span, at_zero, advice);
    probe.running(code).subject =
        cx.site.function().and(subscripts::counter(cx, &index)).map(|it| it + "=");
    if let Some(counter) = index.operands[0].variable().filter(|_| can_be_zero) {
        probe.given(counter, "0".to_owned());
    }
}

fn can_be_zero(site: Site, name: &str, subscript: &Word) -> bool {
    let index = subscript.arithmetic();
    let values = match subscripts::sole_variable(&index) {
        Some(counter) => site.values_of_variable(counter),
        None if index.sole().is_some() => site.values(subscript),
        None => Vec::new(),
    };
    let is_length =
        |it: &Parameter| it.marks == "#" && it.name == name && !it.subscripts.is_empty();
    matches!(index.operands[0].kind, OperandKind::Expansion(it) if it.parameter().is_some_and(is_length))
        || values.iter().any(|value| value.constant().as_deref() == Some("0"))
}

/// zsh fills the gap below an index with empty elements; bash leaves it out.
fn leaves_gap(site: Site, name: &str, subscript: &Word) -> bool {
    let index = subscript.plain().and_then(|it| it.parse::<usize>().ok());
    let is_whole = |it: &Parameter| it.name == name && it.is_whole_list();
    let mut later = site.project.sites(site.unit).skip_while(|it| it.node <= site.node);
    index.is_some_and(|index| index > 1 + site.all_writes(name).count())
        && later.any(|it| facts::any_parameter(it, is_whole))
}

/// `local list; list+=(a)`: zsh has made `list` an empty string, which becomes the first element.
fn appended_to_declared(cx: CheckContext, assignment: &Assignment) {
    let (span, name) = (assignment.span, assignment.name);
    let writes = cx.site.reaching(name).assignments;
    let first = writes
        .iter()
        .find(|it| it.write.replaces())
        .filter(|it| matches!(it.write.what, Written::Declared) && it.write.attributes.is_empty());
    let Some(diff) =
        first.and_then(|_| cx.among(Feature::Arrays).differing_on(Feature::DeclarationSetsEmpty))
    else {
        return;
    };
    let message = diff.contrast(
        span,
        "comes after an empty first element, since the declaration made a string",
        "starts the array",
    );
    let code = format!(
        "unset {name}\nadd() {{ local {name}; {}; show \"${{{name}[@]}}\"; }}\nadd",
        cx.text(span)
    );
    diff.report(Rule::ArrayAssignment, span, message, "declare it with `local -a`").running(code);
}

pub fn check_unset(cx: CheckContext) {
    for word in cx.site.flags("").operands {
        let text = word.leading_text().0;
        let Some((name, _)) = text.split_once('[').filter(|(name, _)| is_name(name)) else {
            continue;
        };
        // Without quotes it is a pattern to zsh, which the glob rules report.
        let is_quoted = !facts::has_bare(word, &['[']);
        let Some(diff) = cx
            .among(Feature::Arrays)
            .differing_on(Feature::UnsetKeepsElement)
            .filter(|_| is_quoted && cx.site.shape(name) == Shape::Indexed)
        else {
            continue;
        };
        let message = diff.contrast(
            cx.site.span(),
            "leaves an empty element, counting from 1",
            "removes the element, counting from 0",
        );
        let code = format!("{}\nshow \"${{{name}[@]}}\"", cx.text(cx.site.span()));
        let advice = "build the array anew from `${name[@]:$offset:$length}` parts";
        diff.report(Rule::ArrayAssignment, word.span, message, advice).running(code);
    }
}

/// `name+=text` under sh.
fn fix_append(fault: Fault) -> Option<Plan> {
    let assignments = &fault.site.command().simple()?.assignments;
    let assignment = assignments
        .iter()
        .find(|it| it.span == fault.span && it.appends && it.subscript.is_none())?;
    let Assigned::Scalar(value) = &assignment.value else { return None };
    let name = assignment.name;
    let is_text = !fault.site.has_attribute(name, 'i') && fault.site.shape(name) != Shape::Indexed;
    let start = fault.span.start as usize + name.len();
    // The old value goes inside the quotes of the new one, if it has any.
    let opens_quotes = matches!(
        value.parts.first().map(|it| it.kind),
        Some(PartKind::DoubleQuoted { translated: false, .. })
    );
    let (span, quote) = if opens_quotes {
        (Span::new(start, start + 3), "\"")
    } else {
        (Span::new(start, start + 2), "")
    };
    let mut plan = Plan::new(fault.span, format!("{CODE}\nshow \"${name}\""));
    if !value.parts.is_empty() && !opens_with(value, |c| c == '~') {
        plan = plan.standing_in(Span { start: span.end, ..value.span }, &format!("more{quote}"));
    }
    let offer = |plan: Plan, default| {
        plan.offer_edits([replace(span, format!("={quote}${{{name}{default}}}"))])
    };
    is_text.then(|| ["", "-"].into_iter().fold(plan, offer))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["a[0]=x", r#"a[5]=x; : "${a[@]}""#];
    expect(Rule::ArrayIndex, "bash under zsh", hits, &["a[5]=x # ${a[@]}"]);
    expect(Rule::ArraySyntax, "bash under sh", &["a=(x)"], &["a=x"]);
}
