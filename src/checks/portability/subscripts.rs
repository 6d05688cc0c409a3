//! Reading arrays: subscripts, keys, and where counting starts.

use std::cell::RefMut;

use super::context::{CheckContext, Divergence};
use super::facts::bare_text;
use super::frame::is_list;
use super::spot::Spot;
use super::words::Expansion;
use super::{bare_arrays, facts, unbraced};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::Drift;
use crate::checks::rewrite::{Fault, Plan};
use crate::semantic::{Assignment, PieceKind, Project, Shape, Site, Value, Written};
use crate::syntax::arithmetic::{Expression, Operand, OperandKind};
use crate::syntax::{CommandKind, OperatorKind, Parameter, Part, PartKind, Word, is_name};
use crate::targets::{Dialect, Feature};

const COUNT_FROM_EITHER: &str = "use `${name[@]:$offset:1}`, which counts from 0 in both shells";

pub fn check(cx: CheckContext, it: Expansion) {
    match &*it.parameter.subscripts {
        [] => match unbraced::subscript(it) {
            Some((whole, inside)) => unbraced::check_subscript(cx, it, whole, inside),
            None if cx.is_crossed() => bare_arrays::check(cx, it),
            None => {}
        },
        [subscript, more @ ..] => braced(cx, it, subscript, !more.is_empty()),
    }
}

fn braced(cx: CheckContext, it: Expansion, subscript: &Word, has_more: bool) {
    let (span, name) = (it.part.span, it.parameter.name);
    let shows = || it.place.shows(cx, span);
    if let Some(diff) = cx.lacking(Feature::Arrays) {
        let message = format!(
            "{} has no arrays, so {} stops the script with an error",
            diff.wrong,
            cx.quote(span)
        );
        let advice = "use the positional parameters, or separate variables";
        diff.report(Rule::ArraySyntax, span, message, advice).running(shows());
    }
    if let Some(meaning) = rare_meaning(cx, it, subscript, has_more) {
        if let Some(diff) = cx.among(Feature::Arrays).lacking(Feature::SubscriptRanges) {
            let message = format!(
                "{} {meaning} in {}; under {} it is an error or another element",
                cx.quote(span),
                diff.meant(),
                diff.wrong
            );
            let advice = "use `${name[@]:$offset:$length}` or `${name:$offset:$length}`, or a loop";
            diff.report(Rule::ZshSubscript, span, message, advice)
                .running(shows())
                .fixed_by(&[fix]);
        }
        return;
    }
    let is_zero = subscript.plain() == Some("0");
    let may_be_mistake = is_zero && cx.running.all_have(Feature::OneBasedArrays);
    if !cx.is_crossed() && !may_be_mistake {
        return;
    }
    match cx.site.shape(name) {
        Shape::Scalar if it.parameter.marks == "#" || !it.parameter.is_whole_list() => {
            let Some(diff) = cx.among(Feature::Arrays).differing_on(Feature::StringSubscripts)
            else {
                return;
            };
            let message = diff.contrast(
                span,
                "takes the string for a list of characters",
                "takes the string for an array of one",
            );
            let advice = "use `${name:$offset:$length}` or `${#name}`";
            diff.report(Rule::ZshSubscript, span, message, advice)
                .running(shows())
                .fixed_by(&[fix]);
        }
        Shape::Associative => quoted_key(cx, name, subscript, span, shows()),
        _ if it.parameter.is_whole_list() => {}
        _ if name == "BASH_REMATCH" => {
            let code = format!("[[ abcd =~ (a)(b)(c)(d) ]]\n{}", shows());
            index(cx, name, Shape::Indexed, &subscript.arithmetic(), span, code);
        }
        shape => index(cx, name, shape, &subscript.arithmetic(), span, shows()),
    }
}

fn rare_meaning(
    cx: CheckContext,
    it: Expansion,
    subscript: &Word,
    has_more: bool,
) -> Option<&'static str> {
    let text = bare_text(subscript);
    let flags = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let is_flags = |(flags, after): (&str, &str)| {
        flags.starts_with(|c| "rRiIkKwfnbsep".contains(c))
            && (flags.contains(':') || flags.chars().all(|c| "rRiIkKwfep".contains(c)))
            && !after.is_empty()
            && (cx.is_written_for(Dialect::Zsh) || !after.starts_with([' ', '+', '%', '/']))
    };
    let has_name = |part: &Part| {
        part.parameter().is_some_and(|it| is_name(it.name))
            || part.commands().is_some()
            || part.text().is_some_and(|it| it.contains(char::is_alphabetic))
    };
    let is_range = || match cx.site.shape(it.parameter.name) {
        Shape::Associative => false,
        Shape::Unknown => {
            cx.is_meant_for(Feature::SubscriptRanges) || !subscript.any_part(has_name)
        }
        Shape::Scalar | Shape::Indexed => true,
    };
    match () {
        () if flags.is_some_and(is_flags) => Some("searches or picks words"),
        () if has_more => Some("takes a part of an element"),
        () if !is_name(it.parameter.name) => Some("subscripts a positional parameter"),
        () if text.contains(',') && is_range() => Some("is a range"),
        () => None,
    }
}

/// Shells that differ on whether arrays count from 1, and a bare name stands for all elements.
pub fn differing_base(cx: CheckContext<'_>) -> Option<Divergence<'_>> {
    cx.among(Feature::Arrays).differing_on(Feature::OneBasedArrays)
}

/// Shells in which the index 0 is a mistake, whatever the file was written for.
pub fn lacking_zero(cx: CheckContext<'_>) -> Option<Divergence<'_>> {
    cx.among(Feature::Arrays).lacking(Feature::IndexZero)
}

/// Reports an index that counts from the wrong end. `at_zero` says what the index 0 leads to.
pub fn report_index<'a>(
    diff: Divergence<'a>,
    span: Span,
    at_zero: Option<String>,
    advice: &str,
) -> RefMut<'a, Drift> {
    let one_based = diff.wrong & Feature::OneBasedArrays.shells();
    let message = match at_zero.filter(|_| !one_based.is_empty()) {
        Some(effect) => format!("arrays start at 1 under {one_based}, so {effect}"),
        None => diff.contrast(span, "counts from 1", "counts from 0"),
    };
    diff.report(Rule::ArrayIndex, span, message, advice)
}

/// One loop that counts from the wrong end is one fault, however often it uses its counter.
pub fn counter(cx: CheckContext, subscript: &Expression) -> Option<String> {
    let (first, last) = subscript.operands.first().zip(subscript.operands.last())?;
    let text = cx.text(first.span.to(last.span)).replace(' ', "");
    names_in(subscript).into_iter().any(is_name).then_some(text)
}

fn names_in<'a>(expression: &Expression<'a>) -> Vec<&'a str> {
    let mut names = expression.variables();
    for operand in expression.all_operands() {
        let OperandKind::Expansion(part) = operand.kind else { continue };
        part.each_part(&mut |part| match part.kind {
            PartKind::Parameter(parameter) => names.push(parameter.name),
            PartKind::Arithmetic { expression, .. } => {
                names.extend(expression.arithmetic().variables())
            }
            _ => {}
        });
    }
    names
}

/// The variable that is the whole subscript.
pub fn sole_variable<'a>(subscript: &Expression<'a>) -> Option<&'a str> {
    subscript.sole().filter(|it| it.span == it.head)?.variable()
}

pub fn quoted_key(cx: CheckContext, name: &str, key: &Word, span: Span, code: String) {
    let is_quoted = key
        .parts
        .iter()
        .any(|part| matches!(part.kind, PartKind::SingleQuoted(_) | PartKind::DoubleQuoted { .. }));
    // Keys that are always quoted alike are found again in either shell.
    let is_also_used_bare = || {
        let is_literal = |it: Assignment| matches!(it.write.what, Written::Array([_, ..]));
        let (used, own) = (
            cx.state.key_quotes.get_or_init(|| facts::key_quotes(cx.site)),
            facts::quote_of(&key.parts[0]),
        );
        let is_used = |quote| quote != own && used.contains(&(name.to_owned(), quote));
        cx.site.all_writes(name).any(is_literal)
            || [None, Some('"'), Some('\'')].into_iter().any(is_used)
    };
    let Some(diff) = cx
        .among(Feature::Arrays)
        .differing_on(Feature::QuotesInKeys)
        .filter(|_| is_quoted && is_also_used_bare())
    else {
        return;
    };
    let message =
        diff.contrast(span, "has the quotes as part of the key", "has the key without them");
    let advice = "leave the quotes out; keep an awkward key in a variable";
    diff.report(Rule::ArrayKey, span, message, advice).running(code);
}

/// Whether a subscript counts from the front, in a way that the script does not adapt to the shell.
pub fn counts_from_front(site: Site, shape: Shape, subscript: &Expression) -> bool {
    let is_number = |name: &str| {
        let is_numeric = |value: &Value| {
            value.pieces.iter().any(|it| it.kind == PieceKind::Number)
                || value.constant().is_some_and(|it| it.parse::<u32>().is_ok())
        };
        site.values_of_variable(name).iter().any(is_numeric)
    };
    let is_negative = |name| {
        site.values_of_variable(name).iter().all(|it| it.with_unknowns_as("?").starts_with('-'))
    };
    let is_position = |it: &Operand| {
        matches!(it.kind, OperandKind::Number(_)) || it.variable().is_some_and(is_number)
    };
    let is_by_shell = |name: &str| name.ends_with("_VERSION") || site.is_set_by_shell(name);
    let first = &subscript.operands[0];
    !matches!(first.kind, OperandKind::Missing)
        && first.prefixes.first().is_none_or(|it| it.text != "-")
        && !sole_variable(subscript).is_some_and(is_negative)
        && (shape == Shape::Indexed || subscript.all_operands().into_iter().any(is_position))
        && !names_in(subscript).into_iter().any(is_by_shell)
}

/// `name[subscript]` as an element of an array whose first index is 0 in bash and 1 in zsh.
pub fn index(
    cx: CheckContext,
    name: &str,
    shape: Shape,
    subscript: &Expression,
    span: Span,
    code: String,
) {
    let site = cx.site;
    let is_zero = subscript.sole().is_some_and(|it| matches!(it.kind, OperandKind::Number("0")));
    let own_mistake = || (is_zero && shape == Shape::Indexed).then(|| lacking_zero(cx)).flatten();
    let Some(diff) = differing_base(cx).or_else(own_mistake) else { return };
    // What is stored by index and fetched by the same index is found in any shell.
    let writes = site.reaching(name).assignments;
    let is_by_index = |what| {
        matches!(what, Written::Element(..) | Written::Fallback(_) | Written::Array([]))
            || matches!(what, Written::Declared | Written::Unset)
    };
    let is_own_numbering =
        !is_zero && !writes.is_empty() && writes.iter().all(|it| is_by_index(it.write.what));
    // `${name[0]:-${name[1]}}` serves both ways of counting.
    let is_at = |it: &Parameter, index| {
        it.name == name && it.subscripts.first().and_then(Word::plain) == Some(index)
    };
    let is_twin = |it: &Parameter| {
        let fallback = it.operator.filter(|it| it.kind == OperatorKind::Default);
        is_at(it, "0")
            && fallback.and_then(|it| it.operand.sole_parameter()).is_some_and(|it| is_at(it, "1"))
    };
    if is_own_numbering
        || !counts_from_front(site, shape, subscript)
        || site.is_set_by_shell(name)
        || is_zero && facts::any_parameter(site, is_twin)
        || site.is_base_probe(name)
    {
        return;
    }
    let at_zero = is_zero.then(|| format!("{} is empty", cx.quote(span)));
    let mut probe = report_index(diff, span, at_zero, COUNT_FROM_EITHER);
    probe.running(code).fixed_by(&[fix]).subject = cx.site.function().and(counter(cx, subscript));
}

/// `${list[2]}`, `$list[2]`, `${list[2,3]}`, `${text[2,3]}`, `$table[key]`
pub fn fix(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| it.is_unadorned() && it.operator.is_none())?;
    let (site, name) = (fault.site, parameter.name);
    let inside = fault.text(match &*parameter.subscripts {
        [only] => only.span,
        [] if spot.span().end > spot.part.span.end + 1 => {
            Span { start: spot.part.span.end + 1, end: spot.span().end - 1 }
        }
        _ => return None,
    });
    // With no braces around it the subscript is text in the tree, so it is parsed by itself.
    let code = Project::of_text(&format!("(({inside}))"), fault.reference.dialect());
    let code = code.top_level(&code.units[0]).next()?;
    let CommandKind::Arithmetic(word) = code.kind() else { return None };
    let (index, inside) = (word.arithmetic(), &*inside);
    let is_nested = |part: &Part| {
        part.commands().is_some() || part.parameter().is_some_and(|it| !it.subscripts.is_empty())
    };
    let subject = match site.shape(name) {
        _ if index.levels().count() > 1 || word.any_part(is_nested) => return None,
        _ if matches!(inside, "@" | "*") => {
            return Some(spot.offering([format!("${{{name}[{inside}]}}")]));
        }
        Shape::Associative if is_name(inside) => {
            let plan = spot.offering([format!("${{{name}[{inside}]}}")]);
            return Some(plan.when(format!("{name}[{inside}]='one two'")));
        }
        Shape::Indexed if has_no_gaps(fault, name) => {
            vec![format!("{name}[@]"), format!("{name}[*]")]
        }
        Shape::Indexed => {
            let reason = "the array may have gaps, and an offset is then no index";
            return Some(Plan::declined(fault, reason));
        }
        // In bash, `name=text` leaves the other elements of an array.
        Shape::Scalar if !site.all_writes(name).any(|it| is_list(it.write)) => {
            vec![name.to_owned()]
        }
        Shape::Scalar | Shape::Associative | Shape::Unknown => return None,
    };
    let base = i64::from(fault.is_read_with(Feature::OneBasedArrays));
    let comma = index.operators.iter().find(|it| it.text == ",");
    let comma = comma.map(|it| (it.span.start - word.span.start) as usize);
    let range =
        match comma.and_then(|at| Some((inside.get(..at)?.trim(), inside.get(at + 1..)?.trim()))) {
            None => format!("{}:1", offset(inside.trim(), base)),
            Some((first, "-1")) => offset(first, base),
            Some((first, last)) => {
                let length =
                    last.parse::<i64>().ok()?.checked_sub(first.parse().ok()?)?.checked_add(1)?;
                format!("{}:{length}", offset(first, base))
            }
        };
    Some(spot.offering(subject.iter().map(|it| format!("${{{it}:{range}}}"))))
}

/// An offset counts elements, so it stands for an index only where none is missing.
pub fn has_no_gaps(fault: Fault, name: &str) -> bool {
    let is_dense = |what| match what {
        Written::Array(elements) => elements.iter().all(|it| it.key.is_none()),
        Written::InputArray | Written::Words(_) | Written::Declared => true,
        _ => false,
    };
    !facts::may_lose_element(fault.site, name)
        && fault.site.all_writes(name).all(|it| is_dense(it.write.what))
}

fn offset(index: &str, base: i64) -> String {
    let bare = index.strip_prefix('$').filter(|it| is_name(it)).unwrap_or(index);
    match index.parse::<i64>() {
        Ok(number @ ..0) => format!(" {number}"),
        Ok(number) => format!("{}", number - base),
        Err(_) if base == 0 && is_name(bare) => format!("${bare}"),
        Err(_) if base == 0 => format!("$(({index}))"),
        Err(_) => format!("$(({bare} - 1))"),
    }
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#"a=(x y); : "${a[0]}""#];
    expect(Rule::ArrayIndex, "bash under zsh", hits, &[r#"a=(x y); : "${a[-1]}""#]);
    let hits = &[r#"typeset -A m; m[k]=1; : "${m["k"]}""#];
    expect(Rule::ArrayKey, "bash under zsh", hits, &[r#"typeset -A m; : "${m["k"]}" # m[k]"#]);
}
