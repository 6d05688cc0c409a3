//! What only some shells read as a part of an expansion with no braces: `$#a`, `$a[1]`, `$a:h`, `$10`.

use super::context::CheckContext;
use super::facts::literal;
use super::spot::Spot;
use super::words::Expansion;
use super::{bare_arrays, frame, modifiers, parameters, subscripts, variables};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, replace};
use crate::targets::{Dialect, Feature};

/// `$#name`, `$+name`, `$=name`, `$~name` and `$^name` are text to bash.
pub fn check_mark(cx: CheckContext, it: Expansion) {
    let Expansion { part, parameter, .. } = it;
    let (marks, name) = (&parameter.marks, &parameter.name);
    let is_table =
        matches!(*name, "commands" | "functions" | "aliases" | "parameters" | "builtins");
    let is_evident = || {
        is_table
            || (*marks == "#" || !it.place.is_quoted && it.place.role.is_split())
                && cx.site.all_writes(name).next().is_some()
    };
    let missing = || cx.lacking(Feature::UnbracedMarks).filter(|_| is_evident());
    let Some(diff) = cx.differing_on(Feature::UnbracedMarks).or_else(missing) else { return };
    let span = subscript(it).map_or(part.span, |(whole, _)| whole);
    let (with, without, advice) = match *marks {
        "#" => (
            format!("is the length of `{name}`"),
            format!("is `$#` followed by `{name}`"),
            "use `${#name}`, `${#name[@]}` or `${#}name`; under sh, use `${#name}` or `${#}name`",
        ),
        "+" => (
            "tells whether the name is set".to_owned(),
            "stays as it is spelt".to_owned(),
            "use `[ -n \"${name+x}\" ]` or `command -v`; for the text, write `\\$`",
        ),
        _ => (
            format!("expands `{name}`"),
            "stays as it is spelt".to_owned(),
            "use an array or a loop; for the text, write `\\$`; under sh, use a loop; for the text, write `\\$`",
        ),
    };
    diff.report(Rule::UnbracedExpansion, span, diff.contrast(span, &with, &without), advice)
        .running(it.place.shows(cx, span))
        .fixed_by(&[variables::fix_lookup, fix_mark]);
}

/// For `$name[…]`: the span of it all, and the text between the brackets as far as it is bare.
pub fn subscript(it: Expansion<'_>) -> Option<(Span, &str)> {
    let is_positional = it.parameter.name.starts_with(|c: char| c.is_ascii_digit());
    let next = it.next.filter(|_| !it.parameter.braced && !is_positional)?;
    let inside = literal(next)?.strip_prefix('[')?;
    let mut end = None;
    it.place.word.each_part(&mut |part| {
        if let Some(text) = literal(part)
            && part.span.start >= next.span.start
            && let Some(at) = text
                .find("]]")
                .map(|at| at + 1)
                .filter(|_| inside.starts_with('['))
                .or(text.find(']'))
        {
            end.get_or_insert((part.span.start + at as u32 + 1).min(part.span.end));
        }
    });
    Some((
        Span { start: it.part.span.start, end: end.unwrap_or(next.span.start + 1) },
        inside.split(']').next()?,
    ))
}

pub fn check_subscript(cx: CheckContext, it: Expansion, span: Span, inside: &str) {
    if names_array_for_eval(cx, it, inside) {
        return;
    }
    let is_evident = || {
        !inside.starts_with([':', '['])
            && !cx.is_written_for(Dialect::Sh)
            && cx.site.array_shape(it.parameter.name).is_some()
    };
    let missing = || is_evident().then(|| cx.lacking(Feature::UnbracedSuffixes)).flatten();
    let diff = cx.differing_on(Feature::UnbracedSuffixes);
    let Some(diff) = diff.or_else(missing) else {
        return;
    };
    let advice = match diff.reference_has_it {
        true => {
            "use `${name[key]}`; for a position, `${name[@]:$offset:1}`; under sh, use separate variables, or `cut` for a part of a string"
        }
        false => "put braces where the name ends: `${name}[…]`",
    };
    let message = diff.contrast(span, "has a subscript", "is the value with the brackets after it");
    diff.report(Rule::UnbracedExpansion, span, message, advice)
        .running(frame::quoted(cx.site, span))
        .fixed_by(&[close_name, subscripts::fix]);
}

/// `eval "\${#$name[@]}"`. A shell that takes `[@]` for a subscript of `name` is left with `${#list}`,
/// and to that shell a bare name is the whole array. Only `"${list[@]}"` needs its brackets.
fn names_array_for_eval(cx: CheckContext, it: Expansion, inside: &str) -> bool {
    let earlier = it.place.word.flat_parts().take_while(|(part, _)| part.span != it.part.span);
    let text: String = earlier.map(|(part, _)| part.text().unwrap_or("_".into())).collect();
    let is_quoted = text.matches('"').count() % 2 == 1;
    cx.site.name() == "eval"
        && match inside {
            "@" => text.ends_with("${#") || text.ends_with("${") && !is_quoted,
            "*" => text.ends_with("${#") || text.ends_with("${"),
            _ => false,
        }
}

/// A modifier after a name, or more digits after one.
pub fn check_suffix(cx: CheckContext, it: Expansion) {
    let Expansion { part, parameter, next, .. } = it;
    let Some((next, text)) = next.zip(next.and_then(literal)).filter(|_| !parameter.braced) else {
        return;
    };
    let digits = text.bytes().take_while(u8::is_ascii_digit).count() as u32;
    let (end, feature, with, without) = if let Some(last) = parameter.modifiers.last() {
        (
            last.span.end,
            Feature::UnbracedSuffixes,
            "applies a modifier",
            "is the value with that text after it",
        )
    } else if digits > 0 && parameter.name.starts_with(|c: char| c.is_ascii_digit()) {
        (
            next.span.start + digits,
            Feature::LongPositionals,
            "is one positional parameter",
            "ends after one digit",
        )
    } else {
        return;
    };
    let Some(diff) = cx.differing_on(feature) else { return };
    let span = Span { end: end.min(next.span.end), ..part.span };
    let (rule, advice) = match parameter.modifiers.first().filter(|_| diff.reference_has_it) {
        Some(modifier) => (Rule::ZshModifier, modifiers::meaning(modifier.letter).1),
        None => (Rule::UnbracedExpansion, "put braces where the name ends, as in `${name}:text`"),
    };
    let mut probe = diff.report(rule, span, diff.contrast(span, with, without), advice);
    probe.running(it.place.shows(cx, span)).fixed_by(&[close_name, modifiers::fix, long_position]);
    if digits > 0 {
        probe.after("set -- a b c d e f g h i j k l m n o p");
    }
}

fn fix_mark(fault: Fault) -> Option<Plan> {
    let fault = Some(fault).filter(|it| it.is_read_with(Feature::UnbracedMarks))?;
    bare_arrays::fix(fault).or_else(|| parameters::fix_flag(fault))
}

/// `$name:text` and `$name[text]`, where the text is no part of the expansion.
fn close_name(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault)
        .filter(|(_, it)| it.marks.is_empty() && !fault.reference.has(Feature::UnbracedSuffixes))?;
    // Braces change nothing about splitting, so the value is shown whole.
    let plan = Plan::new(spot.span(), format!("show \"{CODE}\""))
        .when("")
        .when("set -- a b c d e f g h i j k l m");
    Some(plan.offer_edits([replace(spot.part.span, format!("${{{}}}", parameter.name))]))
}

/// zsh's `$10`
fn long_position(fault: Fault) -> Option<Plan> {
    let (spot, _) = Spot::expansion(fault)?;
    let position: u8 = fault.text(spot.span())[1..].parse().ok()?;
    let arguments: Vec<String> = (1..=position).map(|nth| format!("'word {nth}'")).collect();
    Some(
        spot.offering([format!("${{{position}}}")]).when(format!("set -- {}", arguments.join(" "))),
    )
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#": "$x:h""#, r#": "$x[1]""#, r#": "$10""#];
    expect(Rule::UnbracedExpansion, "bash under zsh", hits, &[r#": "$x:/""#, r#": "${x}:h""#]);
    let hits = &[r#"eval "a \"\${$x[@]}\"""#, r#"eval "a \${$x[1]}""#];
    let misses = &[r#"eval "a \${#$x[@]}""#, r#"eval "a \${$x[@]}""#, r#"eval "a \"\${$x[*]}\"""#];
    expect(Rule::UnbracedExpansion, "bash under zsh", hits, misses);
}
