//! Patterns: zsh's own operators and qualifiers, and bash's extended globs.

use super::context::CheckContext;
use super::examples::{example_match, files_for};
use super::facts::bare_text;
use super::spot::word_at;
use super::words::Expansion;
use super::{conditions, facts, frame, unmatched};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::Site;
use crate::syntax::{Condition, Operator, OperatorKind, Part, PartKind, Role, Word};
use crate::targets::{Dialect, Feature, Shell};

pub fn check(cx: CheckContext, word: &Word, role: Role) {
    let special = word
        .parts
        .iter()
        .find(|part| matches!(part.kind, PartKind::NumberGlob | PartKind::Group { .. }));
    match special.map(|part| (part, &part.kind)) {
        Some((part, PartKind::Group { prefix, inner })) => {
            group(cx, word, role, part, *prefix, inner)
        }
        Some((part, _)) => number_glob(cx, word, role, part.span),
        None if (cx.has_several_shells() || cx.site.is_in_build_host())
            && role != Role::Value
            && role != Role::TestOperand =>
        {
            zsh_operators(cx, word, role);
            negated_class(cx, word, word.span, || frame::word(cx.site, word, role));
            if role.is_split() {
                recursive(cx, word);
                dot_entries(cx, word);
                unmatched::no_match(cx, word, role);
            }
        }
        None => {}
    }
}

fn number_glob(cx: CheckContext, word: &Word, role: Role, span: Span) {
    let Some(diff) = cx.unable_to_parse(Feature::NumberGlobs) else { return };
    let message = match role {
        Role::Argument if word.span.end > span.end => format!(
            "under {} {} is two redirections, not a pattern for numbers",
            diff.wrong,
            cx.quote(span)
        ),
        _ => diff.syntax_error(span),
    };
    let advice = "use `case $name in '' | *[!0-9]*) …`, or `[[ $name =~ ^[0-9]+$ ]]`; under sh, use `case $name in '' | *[!0-9]*) …`";
    let mut probe = diff.report(Rule::NumberGlob, span, message, advice);
    probe
        .running(frame::word(cx.site, word, role))
        .trying(&["4242", "text"])
        .fixed_by(&[fix_number_glob]);
    if role.is_split() {
        probe.after(files_for(&example_match(&cx.text(word.span))));
    }
}

/// Whether the text in final parentheses reads as glob qualifiers, such as `N.` or `om[1]`.
fn is_qualifier(inside: &str) -> bool {
    let is_simple = inside
        .chars()
        .all(|c| "/F.@=p*%rwxAIERWXsStUGNDnMT^-,oOmacLlkhdY+0123456789[]".contains(c));
    !inside.is_empty()
        && !inside.contains('|')
        && (is_simple
            || inside.starts_with("#q")
            || inside.contains(':')
            || inside.starts_with(['e', '+']))
}

fn group(cx: CheckContext, word: &Word, role: Role, part: &Part, prefix: Option<u8>, inner: &Word) {
    let site = cx.site;
    // An expansion among qualifiers stands for a number, as in `(m+$days)`.
    let filler = if inner.parts.iter().any(|it| it.bare().is_some()) { "0" } else { "_" };
    let inside: String = inner.parts.iter().map(|it| it.bare().unwrap_or(filler)).collect();
    // bash takes `name=(…)` as an argument of these too.
    let follows_equals =
        |it: &Part| it.span.end == part.span.start && it.bare().is_some_and(|it| it.ends_with('='));
    if matches!(site.name(), "eval" | "let" | "alias")
        && prefix.is_none()
        && word.parts.iter().any(follows_equals)
    {
        return;
    }
    let qualifies = part.span.end == word.span.end
        && is_qualifier(&inside)
        && (!role.is_pattern() || inside.starts_with("#q"))
        && (prefix.is_some() || word.parts.len() > 1);
    let is_zsh_spelling = || {
        cx.is_written_for(Dialect::Zsh)
            && !cx.intended().is_some_and(|it| cx.has(it, Feature::ExtendedGlobs))
            || qualifies
                && prefix == Some(b'*')
                && (inside.contains(['N', '.', '/']) && inside.len() <= 4 || inside.contains("om"))
                && !has_extglob(cx)
    };
    if prefix.is_some() && !is_zsh_spelling() {
        return extended_glob(cx, word, role, part.span);
    }
    let reads_as_extglob = prefix.is_some() && (role == Role::TestPattern || has_extglob(cx));
    let feature = if qualifies { Feature::GlobQualifiers } else { Feature::GlobGroups };
    let diff = if reads_as_extglob { cx.lacking(feature) } else { cx.unable_to_parse(feature) };
    let Some(diff) = diff else { return };
    let span = Span { start: part.span.start + u32::from(prefix.is_some()), ..part.span };
    let (rule, advice) = match qualifies {
        true => (
            Rule::GlobQualifier,
            "loop over the plain pattern and test each name, as in `[ -e \"$f\" ] || continue`; or use `find`",
        ),
        false => (
            Rule::ZshGlobOperator,
            "list the alternatives as separate patterns, or use `[[ … =~ … ]]`; under sh, list the alternatives as separate patterns, or use `grep -E`",
        ),
    };
    let message = match reads_as_extglob {
        true => format!(
            "under {} {} is an extended glob, and matches other text than in {}",
            diff.wrong,
            cx.quote(part.span),
            diff.meant()
        ),
        false => diff.syntax_error(span),
    };
    let mut probe = diff.report(rule, span, message, advice);
    probe.running(frame::word(site, word, role));
    if role.is_split() {
        let pattern =
            cx.text(if qualifies { Span { end: span.start, ..word.span } } else { word.span });
        probe.trying(&["folder"]).after(files_for(&example_match(&pattern)));
    } else if reads_as_extglob {
        probe.or_running(format!(
            "[[ '{}' == {} ]]\noutcome",
            example_match(&cx.text(word.span)),
            cx.text(word.span)
        ));
    }
}

/// Whether the script turns on extended globs for a shell that has no other use for parentheses.
fn has_extglob(cx: CheckContext) -> bool {
    !cx.switched_on(Feature::ExtendedGlobs).all_have(Feature::GlobGroups)
}

fn extended_glob(cx: CheckContext, word: &Word, role: Role, span: Span) {
    let code = frame::word(cx.site, word, role);
    let advice = "list the alternatives as separate patterns, or use `[[ … =~ … ]]`; under sh, list the alternatives as separate patterns, or use `grep -E`";
    if let Some(diff) = cx.unable_to_parse(Feature::ParenthesesInPatterns) {
        diff.report(Rule::ExtendedGlob, span, diff.syntax_error(span), advice)
            .running(&code)
            .after("command shopt -s extglob 2>/dev/null");
    }
    // A shell with no groups of its own has these in `[[`, and a file written for it has them on.
    let is_presumed = role == Role::TestPattern || !cx.is_written_for(Dialect::Zsh);
    let understands = |it: Shell| {
        is_presumed && !it.has(Feature::GlobGroups) || cx.has(it, Feature::ExtendedGlobs)
    };
    let Some(diff) = cx.among(Feature::ParenthesesInPatterns).differing_by(understands) else {
        return;
    };
    let (with, without) = diff.sides();
    let message = format!(
        "{} is an extended glob under {with}; under {without} it matches other text, or is an error",
        cx.quote(span)
    );
    let example = example_match(&cx.text(word.span));
    let mut probe = diff.report(Rule::ExtendedGlob, span, message, advice);
    probe
        .running(code)
        .after((diff.shells() - Feature::GlobGroups.shells()).only("shopt -s extglob"));
    probe.or_running(format!("[[ '{example}' == {} ]]\noutcome", cx.text(word.span)));
    if role.is_split() {
        probe.after(files_for(&example));
    }
}

/// `^a`, `a~b` and `a#`, once `extendedglob` is on.
fn zsh_operators(cx: CheckContext, word: &Word, role: Role) {
    let text = bare_text(word).replace("[^", "[");
    let has_operator = text.contains('^')
        || text
            .get(1..)
            .is_some_and(|rest| rest.contains('#') || rest.contains('~') && text.contains('*'));
    if !has_operator {
        return;
    }
    let Some(diff) = cx.differing_on(Feature::PatternOperators) else { return };
    let message = diff.contrast(
        word.span,
        "has a pattern operator, as `extendedglob` is on",
        "has a plain `^`, `~` or `#`",
    );
    let advice = "quote it if it is text; else filter with `case` or `[[ … =~ … ]]`; under sh, quote it if it is text; else filter with `case` or `grep -E`";
    let mut probe = diff.report(Rule::ZshGlobOperator, word.span, message, advice);
    let files = if role.is_split() { "touch a.c b.o" } else { "" };
    probe.running(frame::word(cx.site, word, role)).after(files);
}

/// dash takes only `!` for "none of".
fn negated_class(cx: CheckContext, pattern: &Word, span: Span, code: impl Fn() -> String) {
    let is_negated = facts::has_bare(pattern, &['^']) && bare_text(pattern).contains("[^");
    let Some(diff) = is_negated.then(|| cx.differing_on(Feature::CaretNegation)).flatten() else {
        return;
    };
    let (with, without) = Feature::CaretNegation.sides();
    let message = format!(
        "`[^…]` in {} negates under {with}; under {without} it matches a `^`",
        cx.quote(span)
    );
    diff.report(Rule::ExtendedGlob, span, message, "use `[!…]`")
        .running(code())
        .fixed_by(&[fix_negated_class]);
}

/// The pattern of `${name#pattern}` or `${name/pattern/…}`.
pub fn check_operand(cx: CheckContext, it: Expansion, operator: &Operator) {
    if !matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace) {
        return;
    }
    let (span, text) = (it.part.span, bare_text(&operator.operand));
    let code = || frame::quoted(cx.site, span);
    negated_class(cx, &operator.operand, span, code);
    let outside_classes: String = text
        .split('[')
        .enumerate()
        .map(|(n, it)| if n == 0 { it } else { it.split_once(']').map_or(it, |(_, after)| after) })
        .collect();
    let is_extglob =
        ["+(", "*(", "?(", "@(", "!("].iter().any(|opener| outside_classes.contains(opener))
            && has_extglob(cx);
    let has_number =
        operator.operand.parts.iter().any(|part| matches!(part.kind, PartKind::NumberGlob));
    let has_repeat = outside_classes.get(1..).is_some_and(|it| it.contains('#'))
        && !cx.switched_on(Feature::PatternOperators).is_empty();
    const TEXT: &str = "matches the characters themselves";
    let (rule, diff, with, without) = if is_extglob {
        let diff = cx
            .differing_by(|it| it.has(Feature::GlobGroups) && !cx.has(it, Feature::ExtendedGlobs));
        (Rule::ExtendedGlob, diff, "has a plain character and a group", "has an extended glob")
    } else if has_number {
        (Rule::NumberGlob, cx.differing_on(Feature::NumberGlobs), "matches a number", TEXT)
    } else if has_repeat || outside_classes.contains(['(', ')']) && outside_classes != ")" {
        let with = "has pattern operators, and fails if they do not pair up";
        (Rule::ZshGlobOperator, cx.differing_on(Feature::GroupsInOperands), with, TEXT)
    } else {
        return;
    };
    let Some(diff) = diff else { return };
    let advice = "quote what is text; use `sed`, or several expansions, for the rest";
    let mut probe = diff.report(rule, span, diff.contrast(span, with, without), advice);
    probe.running(code());
    if cx.site.values_of_variable(it.parameter.name).iter().any(|value| value.constant().is_none())
    {
        probe.given(it.parameter.name, example_match(&cx.text(operator.operand.span)));
    }
}

/// bash from 5.2 on and zsh leave `.` and `..` out of every match; dash does not.
fn dot_entries(cx: CheckContext, word: &Word) {
    let text = bare_text(word);
    if text != ".*" && !text.ends_with("/.*") {
        return;
    }
    // A loop that compares its variable with `..` leaves them out itself.
    let names_parent = |site: Site| {
        let mut is_named = false;
        site.command().each_word(&mut |word, _| {
            is_named |= word.constant().is_some_and(|it| it.ends_with("..") || it == ".?")
        });
        is_named && site.decides()
    };
    let is_skipped = cx.site.is_loop() && cx.site.subtree().any(names_parent);
    let Some(diff) = cx.differing_on(Feature::SkipsDotEntries).filter(|_| !is_skipped) else {
        return;
    };
    let message =
        format!("under {} {} also matches `.` and `..`", diff.sides().1, cx.quote(word.span));
    let mut probe = diff.report(Rule::ExtendedGlob, word.span, message, "use `.[!.]*`");
    probe
        .running(frame::fields(cx.site, word.span))
        .trying(&["folder"])
        .after(files_for(&example_match(&cx.text(word.span))));
}

fn recursive(cx: CheckContext, word: &Word) {
    let text = bare_text(word);
    let has_folders = text.starts_with("**/") || text.contains("/**/") || text.contains("***/");
    if !has_folders && !text.ends_with("**") {
        return;
    }
    let example = example_match(&cx.text(word.span).replace("***", "**").replace("**", "one/two"));
    // Whoever writes `**/` in a host means any depth, whatever its shell is.
    if cx.site.is_in_build_host() && has_folders {
        let Some(diff) = cx.lacking(Feature::RecursiveGlobs) else { return };
        let message = format!(
            "under {} `**` in {} goes down just one level",
            diff.wrong,
            cx.quote(word.span)
        );
        let advice = "quote the pattern if the program can expand it, or use `find`";
        let shallow = example_match(&cx.text(word.span).replace("**", "one"));
        let mut probe = diff.report(Rule::RecursiveGlob, word.span, message, advice);
        probe
            .running(frame::fields(cx.site, word.span))
            .after(files_for(&example))
            .after(files_for(&shallow));
        return;
    }
    let recurses = |shell: Shell| {
        let is_spelt =
            if shell.has(Feature::TripleStarGlobs) { has_folders } else { !text.contains("***") };
        is_spelt && cx.has(shell, Feature::RecursiveGlobs)
    };
    let Some(diff) = cx.differing_by(recurses) else { return };
    let depth = |recurses| if recurses { "to any depth" } else { "one level" };
    let (meant, other) = (depth(diff.reference_has_it), depth(!diff.reference_has_it));
    let (wrong, reference, code) = (diff.wrong, diff.meant(), cx.quote(word.span));
    let message = format!(
        "under {wrong} `**` in {code} goes down {other}; under {reference} it goes down {meant}"
    );
    let mut probe = diff.report(Rule::RecursiveGlob, word.span, message, "use `find`");
    probe.running(frame::fields(cx.site, word.span)).trying(&["folder"]).after(files_for(&example));
}

/// `[[ $name == <-> ]]`
fn fix_number_glob(fault: Fault) -> Option<Plan> {
    let [left, operator, right] = conditions::comparison(fault)?;
    let is_alone = matches!(fault.site.command().condition()?, Condition::Primary(_));
    // The subject is spelt twice, so it must do nothing.
    left.sole_parameter().filter(|it| it.is_plain())?;
    // Only `<->` is this short: any other range has a bound.
    right.sole_part().filter(|it| matches!(it.kind, PartKind::NumberGlob) && it.span.len() == 3)?;
    let subject = fault.text(left.span);
    let test = match operator.plain()? {
        "!=" => format!("-z {subject} || {subject} == *[!0-9]*"),
        _ => format!("-n {subject} && {subject} != *[!0-9]*"),
    };
    let plan = Plan::new(left.span.to(right.span), format!("[[ {CODE} ]]\noutcome"));
    let plan = plan.trying(["007", "-1", "1.5", "4x", "1 2", "1\n2"].map(String::from));
    Some(plan.offer(if is_alone { test } else { format!("( {test} )") }))
}

/// `[^…]` under sh.
fn fix_negated_class(fault: Fault) -> Option<Plan> {
    let mut start = None;
    word_at(fault)?.0.each_part(&mut |part| {
        let at =
            part.bare().filter(|_| fault.span.contains(part.span)).and_then(|it| it.find("[^"));
        start = start.or(at.map(|at| part.span.start as usize + at));
    });
    let frame = format!(
        "for letter in a b '^' '!'; do case $letter in {CODE}a]) show \"$letter\" ;; esac; done"
    );
    Some(Plan::new(Span::new(start?, start? + 2), frame).offer("[!"))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::GlobQualifier, "zsh under bash", &[": *(N)", ": a(m+${n:-1})"], &[": '*(N)'"]);
    expect(Rule::RecursiveGlob, "zsh under bash", &[": **/a"], &[": */a"]);
}
