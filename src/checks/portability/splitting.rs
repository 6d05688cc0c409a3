//! What bash and sh do to an unquoted expansion and zsh does not: split it, and treat it as a pattern.

pub mod trailing_field;

use super::context::{CheckContext, Divergence};
use super::examples::{example_match, files_for};
use super::facts::{shown, value_where};
use super::spot::{Quoting, Spot, is_scalar};
use super::words::{Expansion, WordPlace};
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::checks::rewrite::{Fault, Plan};
use crate::semantic::{PieceKind, Shape, Site, Value, pattern_matches};
use crate::syntax::{
    Assigned, CommandKind, Condition, OperatorKind, Parameter, Part, Role, is_name,
};
use crate::targets::{Dialect, Feature};

const SPLIT_ADVICE: &str = "keep the words in an array and use `\"${name[@]}\"`; if it is one word, quote it; under sh, keep the words in the positional parameters and use `\"$@\"`; if it is one word, quote it";

pub fn check(cx: CheckContext, it: Expansion) {
    let Expansion { parameter, place, .. } = it;
    let is_in_pattern = place.role.is_pattern() && place.within.is_none()
        || matches!(place.within, Some(OperatorKind::Trim | OperatorKind::Replace));
    if !parameter.is_unadorned()
        || place.is_quoted
        || cx.involved().all_have(Feature::WordSplitting)
    {
        return;
    }
    let is_target = place.role == Role::Target && place.within.is_none();
    if place.is_split() || is_target {
        split(cx, it);
    }
    if place.is_split() || is_in_pattern {
        pattern_in_value(cx, it, is_in_pattern);
    }
}

/// Whether the command takes a list here, which is itself a sign that the value is one.
fn wants_list(site: Site, place: WordPlace) -> bool {
    let is_alone = place.word.parts.len() == 1;
    is_alone
        && match site.kind() {
            CommandKind::For(each) => each.items.as_ref().is_some_and(|items| {
                items.iter().all(|it| it.constant().is_none()) || items.len() == 1
            }),
            CommandKind::Simple(_) if site.name() == "set" => site.flags("oA").operands.len() == 1,
            CommandKind::Simple(simple) => {
                let mut literals =
                    simple.assignments.iter().chain(&simple.declared).filter(|it| !it.appends);
                place.role == Role::Item
                    && literals
                        .any(|it| matches!(&it.value, Assigned::Array(all) if all.len() == 1))
            }
            _ => false,
        }
}

/// Whether the command joins its arguments with spaces again.
fn rejoins(site: Site) -> bool {
    let Some(function) = site.callee() else {
        return matches!(site.name(), "echo" | "eval" | "print" | ":");
    };
    function.subtree().all(|inner| {
        let tells_apart = |it: &Parameter| {
            it.name.starts_with(|c: char| c.is_ascii_digit() || c == '#')
                || it.name == "@" && inner.name() != "echo"
        };
        !facts::any_parameter(inner, tells_apart)
            && !matches!(inner.kind(), CommandKind::For(each) if each.items.is_none())
            && !matches!(inner.name(), "getopts" | "shift")
    })
}

/// Whether a command is known to print several words or lines.
fn prints_list(site: Site) -> bool {
    if let CommandKind::Pipeline(_) = site.kind() {
        let mut stages: Vec<Site> = site.children().collect();
        while stages.len() > 1
            && stages.last().is_some_and(|it| matches!(it.name(), "sort" | "uniq" | "xargs" | "tr"))
        {
            stages.pop();
        }
        return stages.len() == 1 && prints_list(stages[0]);
    }
    let has =
        |text: &str| site.arguments().iter().any(|word| word.leading_text().0.starts_with(text));
    match site.name() {
        "seq" | "pgrep" | "pidof" | "ls" => !has("-d"),
        "find" => !has("-quit"),
        "git" => has("ls-files") || has("--name-only"),
        "pkg-config" => has("--cflags") || has("--libs"),
        "printf" => {
            site.arguments().len() > 2
                || site.arguments().first().is_some_and(|format| {
                    format.leading_text().0.trim_end_matches("\\n").contains("\\n")
                })
        }
        _ => false,
    }
}

fn split(cx: CheckContext, it: Expansion) {
    let (site, Expansion { part, parameter, place, .. }) = (cx.site, it);
    let name = parameter.name;
    let is_list = parameter.is_whole_list();
    if matches!(name, "$" | "!" | "?" | "#" | "-" | "0")
        || !is_list && parameter.subscripts.is_empty() && site.array_shape(name).is_some()
    {
        return;
    }
    let separators = site.separators().unwrap_or_else(|| " \t\n".to_owned());
    let is_rejoined = place.role == Role::Argument && separators == " \t\n" && rejoins(site);
    let splits = |text: &str| match is_rejoined {
        true => text.contains(['\t', '\n']) || text.contains("  ") || text != text.trim(),
        false => text.contains(|c| separators.contains(c)),
    };
    let is_several = |value: &Value| {
        value.pieces.iter().any(|piece| match piece.kind {
            PieceKind::Joined => !is_rejoined && !is_list,
            PieceKind::Output(unit, node) => prints_list(site.project.site(unit, node)),
            _ => false,
        }) || splits(
            &value
                .pieces
                .iter()
                .map(|it| if it.is_text() { it.text.as_str() } else { "x" })
                .collect::<String>(),
        )
    };
    let replacement = parameter
        .operator
        .as_ref()
        .filter(|it| it.kind == OperatorKind::Replace)
        .and_then(|it| it.second.as_ref()?.constant());
    // Quotes in the operand of `${name:-"a b"}` still hold.
    let is_protected = |it: &Part| it.bare().map_or(it.parameter().is_none(), |text| !splits(text));
    let witness = match parameter
        .operator
        .as_ref()
        .filter(|it| it.operand.parts.iter().all(is_protected))
        .map(|it| it.kind)
    {
        Some(OperatorKind::Alternative) => None,
        Some(OperatorKind::Default) if !site.values_of_variable(name).iter().any(is_several) => {
            None
        }
        _ => value_where(site, part, is_several),
    };
    let is_unknown_list = || {
        let is_open = |value: &Value| {
            value.pieces.iter().any(|it| !it.is_known() && it.kind != PieceKind::Number)
        };
        !is_list
            && !cx.is_written_for(Dialect::Zsh)
            && wants_list(site, place)
            && site.values_of_part(part).iter().any(is_open)
    };
    let makes_separators = replacement.is_some_and(|text| splits(&text));
    let is_adapted = || site.is_set_by_shell(name) && site.shape(name) == Shape::Unknown;
    if witness.is_none() && !makes_separators && !is_unknown_list() || is_adapted() {
        return;
    }
    let feature =
        if place.role == Role::Target { Feature::SplitsTargets } else { Feature::WordSplitting };
    // Even in a script for zsh alone, a loop over one word that holds a list is a mistake.
    let loops_once = || {
        matches!(site.kind(), CommandKind::For(each) if each.items.is_some_and(|it| it.len() == 1))
            && place.word.parts.len() == 1
            && parameter.is_plain()
            && site.shape(name) == Shape::Scalar
            && site.values_of_part(part).iter().all(is_several)
    };
    let diff = cx
        .differing_on(feature)
        .or_else(|| cx.lacking(feature).filter(|_| !cx.is_crossed() && loops_once()));
    let Some(diff) = diff else { return };
    let is_slight = is_rejoined && site.name() != "eval" && !facts::is_output_read(site);
    let is_setting = witness.is_none() && is_name(name) && site.all_writes(name).next().is_none();
    let diff = diff
        .slight_if(is_slight, "that only changes the spacing of what is printed")
        .slight_if(is_setting, "nothing in the project sets it");
    let holding = witness
        .as_ref()
        .filter(|it| splits(it))
        .map_or(String::new(), |value| format!(" (it can hold {})", shown(value)));
    let message = diff.contrast(part.span, "is split into words", "stays one word") + &holding;
    let mut probe = diff.report(Rule::WordSplitting, part.span, message, SPLIT_ADVICE);
    probe
        .running(frame::fields(site, part.span))
        .trying(&["one two", "one,two:three/4.5=6\nseven"])
        .fixed_by(&[fix_splitting]);
    // One variable that needs splitting is one fault, however often its function uses it.
    probe.subject = cx.site.function().map(|_| cx.text(part.span).into_owned());
    if let Some(value) = witness
        .filter(|it| splits(it) && parameter.subscripts.is_empty() && parameter.operator.is_none())
    {
        probe.given(if is_list { "@" } else { name }, value);
    }
}

fn pattern_in_value(cx: CheckContext, it: Expansion, is_in_pattern: bool) {
    let (site, Expansion { part, parameter, place, .. }) = (cx.site, it);
    // As an argument, only a pattern that is meant to match files can make a difference.
    let is_pattern = |value: &Value| match is_in_pattern {
        true => value.has_text(|c| matches!(c, '*' | '?' | '[')),
        false => value.has_text(|c| c == '*') && !value.has_text(|c| "()|\\=;'\"".contains(c)),
    };
    let subject = match site.kind() {
        CommandKind::Case { subject, .. } if place.role == Role::CasePattern => Some(&**subject),
        CommandKind::Test(condition) => match &**condition {
            Condition::Primary(words) if place.role == Role::TestPattern => words.words().next(),
            _ => None,
        },
        _ => None,
    };
    // Where both sides are spelt out, it shows whether the match depends on the reading.
    if let Some((subject, pattern)) = subject
        .filter(|_| place.within.is_none())
        .and_then(|it| site.constant(it))
        .zip(site.constant(place.word))
        && pattern_matches(&pattern, &subject) == (pattern == subject)
        && !pattern.contains(['(', ':'])
    {
        return;
    }
    let is_bare_array =
        || parameter.subscripts.is_empty() && site.shape(parameter.name) == Shape::Indexed;
    let Some(value) = value_where(site, part, is_pattern).filter(|_| !is_bare_array()) else {
        return;
    };
    let globs = |it: &Divergence| it.sides().0.iter().any(|it| cx.has(it, Feature::Globbing));
    let diff = cx.differing_on(Feature::PatternInVariable);
    let Some(diff) = diff.filter(|it| is_in_pattern || globs(it)) else { return };
    let message = diff.contrast(part.span, "is a pattern", "is plain text")
        + &format!(" (it can hold {})", shown(&value));
    let advice = "spell the pattern out where it is used, or turn on `globsubst` for zsh; if it is text, quote it";
    let mut probe = diff.report(Rule::PatternInVariable, part.span, message, advice);
    let example = example_match(&value);
    let code = cx.text(part.span);
    if is_in_pattern {
        probe.running(format!(
            "case '{}' in {code}) echo matches ;; *) echo 'does not match' ;; esac",
            example.replace('\'', "")
        ));
    } else {
        probe.running(frame::fields(site, part.span)).after(files_for(&example));
    }
    if place.within.is_none() && is_in_pattern {
        probe.or_running(frame::word(site, place.word, place.role));
    }
    if parameter.is_plain() {
        probe.given(parameter.name, value);
    }
}

/// An unquoted `$name` that bash splits and zsh does not. Both split a command's output.
fn fix_splitting(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(it, _)| it.quoting == Quoting::Split)?;
    let spelt = fault.text(spot.span()).into_owned();
    if !fault.reference.has(Feature::WordSplitting) {
        return Some(spot.offering([spelt]));
    }
    let split = format!("$(printf '%s' \"{spelt}\")");
    is_scalar(fault, parameter).then(|| Plan::new(spot.span(), spot.frame()).offer(split))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["f() { x='a b'; g $x; g $x; }"];
    expect(Rule::WordSplitting, "bash under zsh", hits, &["x=a; g $x", r#"x='a b'; g "$x""#]);
}
