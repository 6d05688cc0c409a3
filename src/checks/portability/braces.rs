//! What a word's bare text can set off before globbing: braces, a leading `=`, and `~`.

use super::context::CheckContext;
use super::spot::word_at;
use super::{conditions, facts, frame};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::base::spelling::is_listed;
use crate::checks::rewrite::{CODE, Fault, Plan, quote};
use crate::discover::hosts::HostKind;
use crate::semantic::Site;
use crate::semantic::commands::launch::program_name;
use crate::syntax::{Part, PartKind, Role, Word, is_name};
use crate::targets::utilities::utility;
use crate::targets::{Feature, is_builtin};

const TAKE_NO_PATTERNS: &str =
    "cat chmod chown cp docker find git gzip ln ls mkdir mv node rm rmdir rsync tar touch zip";

pub fn check(cx: CheckContext, word: &Word, role: Role) {
    if role.is_split() && facts::has_bare(word, &['{']) {
        brace_expansion(cx, word);
    }
    let Some(start) = word.parts.first().and_then(Part::bare).filter(|_| cx.is_crossed()) else {
        return;
    };
    if start.starts_with('=')
        && (start.len() > 1 || word.parts.len() > 1)
        && (role.is_split() || role == Role::Value)
    {
        equals(cx, word, role);
    }
    if role == Role::Argument && start == "}" && word.parts.len() == 1 {
        let Some(diff) = cx.unable_to_parse(Feature::TextBrace) else { return };
        diff.report(Rule::ZshBrace, word.span, diff.syntax_error(word.span), "quote the `}`")
            .fixed_by(&[fix_text_brace]);
    }
    if role.is_split() {
        tilde(cx, word, start);
    }
}

/// The tools of npm's packages take patterns with braces, and other hosts call those tools too.
fn may_expand_itself(site: Site, pattern: &str) -> bool {
    let program = site.launched().first().and_then(program_name);
    let is_of_system = |name: &str| {
        is_builtin(name) || utility(name).is_some() || is_listed(TAKE_NO_PATTERNS, name)
    };
    let is_for_tool = site.host_kind() == Some(HostKind::Package) || pattern.contains('*');
    site.is_in_build_host()
        && !site.words().is_empty()
        && program.map_or(is_for_tool, |it| {
            is_listed("bunx npx pnpm yarn", &it) || is_for_tool && !is_of_system(&it)
        })
}

fn brace_expansion<'w>(cx: CheckContext, word: &Word<'w>) {
    // Expansions stand as `$`, and quoted text as `_`.
    let spell = |part: &Part<'w>| {
        let mut expands = false;
        part.each_part(&mut |it| {
            expands |= it.parameter().is_some()
                || it.commands().is_some()
                || matches!(it.kind, PartKind::Arithmetic { .. })
        });
        part.bare().unwrap_or(if expands { "$" } else { "_" })
    };
    let text: String = word.parts.iter().map(spell).collect();
    let Some((before, rest)) = text.split_once('{') else { return };
    let Some((inside, _)) = rest.split_once('}') else { return };
    let bounds: Vec<&str> = inside.split("..").collect();
    let is_number = |text: &str| text.parse::<i64>().is_ok();
    let is_range = matches!(bounds.len(), 2 | 3)
        && !inside.contains(',')
        && bounds.iter().all(|it| is_number(it) || it.chars().count() == 1 || it.contains('$'));
    if !is_range && !rest.rsplit_once('}').is_some_and(|(all, _)| all.contains(',')) {
        return;
    }
    let (span, code) = (word.span, frame::fields(cx.site, word.span));
    let feature = Feature::BraceExpansion;
    let is_meant_as_text = cx
        .intended()
        .is_some_and(|it| !it.has(feature) && cx.running.dialects().all(|own| own != it.dialect()));
    if let Some(diff) =
        if is_meant_as_text { cx.differing_on(feature) } else { cx.lacking(feature) }
    {
        let message = format!(
            "{} has no brace expansion, so there {} stays one word, braces and all",
            diff.sides().1,
            cx.quote(span)
        );
        let advice = "write the words out, or use `seq`; quote braces that are text";
        diff.unsure_if(
            may_expand_itself(cx.site, &text),
            "the program may expand the pattern itself",
        )
        .report(Rule::BraceExpansion, span, message, advice)
        .running(&code)
        .fixed_by(&[fix_braces]);
    }
    let joins_name = before.ends_with('$')
        && word.parts.windows(2).any(|pair| {
            pair[0].parameter().is_some_and(|it| !it.braced)
                && pair[1].bare().is_some_and(|it| {
                    it.starts_with('{') && it[1..].starts_with(char::is_alphanumeric)
                })
        });
    let has_variable = is_range && inside.contains('$');
    let (feature, with, without) = match &bounds[..] {
        _ if has_variable => (
            Feature::VariablesBeforeBraces,
            "is a range",
            "stays one word, as braces expand before variables",
        ),
        [from, _, _] if is_range && !is_number(from) => {
            (Feature::LetterRangeSteps, "is a range of letters with a step", "stays as it is")
        }
        [_, _, step] if is_range && step.starts_with('-') => {
            (Feature::NegativeStepReverses, "runs backwards", "ignores the sign of the step")
        }
        _ if joins_name => (
            Feature::VariablesBeforeBraces,
            "expands the variable first",
            "makes the braces part of the variable's name",
        ),
        _ if text.starts_with("{,") && text.ends_with('}')
            || before.is_empty() && text.ends_with(",}") =>
        {
            (Feature::EmptyAlternatives, "keeps the empty word", "drops the empty word")
        }
        _ => return,
    };
    let cx = cx.among(Feature::BraceExpansion);
    let diff = cx.differing_on(feature).or_else(|| cx.lacking(feature).filter(|_| has_variable));
    let Some(diff) = diff.filter(|_| cx.site.name() != "eval") else { return };
    let advice = "use `seq` or `for ((…))`, or write the words out; under sh, use `seq`, or write the words out";
    diff.report(Rule::BraceExpansion, span, diff.contrast(span, with, without), advice)
        .running(code)
        .trying(&["3"])
        .fixed_by(&[fix_braces]);
}

fn equals(cx: CheckContext, word: &Word, role: Role) {
    let Some(diff) = cx.differing_on(Feature::EqualsExpansion) else { return };
    let is_operator = cx.site.is_test();
    let advice = match diff.reference_has_it {
        _ if is_operator => "use a single `=`",
        true => "use `$(command -v name)`",
        false => "quote the word",
    };
    let message = diff.contrast(
        word.span,
        "is the path of the command after the `=`, and stops the script if there is none",
        if is_operator { "is the operator" } else { "is plain text" },
    );
    diff.report(Rule::EqualsExpansion, word.span, message, advice)
        .running(frame::word(cx.site, word, role))
        .fixed_by(&[conditions::fix_operator, fix_equals]);
}

fn tilde(cx: CheckContext, word: &Word, start: &str) {
    let is_assignment = start
        .split_once("=~")
        .is_some_and(|(name, path)| is_name(name) && (path.is_empty() || path.starts_with('/')));
    let user = start.strip_prefix('~').and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let is_named_folder = || {
        let names = |word: &Word| word.leading_text().0.starts_with(&format!("{user}="));
        !user.is_empty() && cx.site.calls("hash").flat_map(Site::arguments).any(names)
    };
    const TEXT: &str = "is plain text";
    let (feature, with, without) = if is_assignment && !matches!(cx.site.name(), "alias" | "eval") {
        (Feature::TildeInArgument, "has the home folder for the `~`", "keeps the `~`")
    } else if matches!(user, "+" | "-") {
        (Feature::TildeWorkingFolder, "is a working folder", TEXT)
    } else if user.len() > 1 && user.starts_with(|c: char| c.is_ascii_digit()) {
        (Feature::UnknownUserIsError, "stops the script, as there is no such user", TEXT)
    } else if is_named_folder() {
        (Feature::NamedFolders, "is a named folder", TEXT)
    } else {
        return;
    };
    let Some(diff) = cx.differing_on(feature) else { return };
    let message = diff.contrast(word.span, with, without);
    let advice = "use `$HOME` or a variable; quote a `~` that is text";
    let mut probe = diff.report(Rule::TildeExpansion, word.span, message, advice);
    probe.running(frame::fields(cx.site, word.span));
    if is_named_folder() {
        probe.after(Feature::NamedFolders.shells().only(&format!("hash -d {user}=/usr")));
    }
}

/// A longer range is clearer as a call of `seq`.
const MOST_WRITTEN_OUT: u64 = 10;

/// `a{b,c}` and `{1..5}`, with one pair of braces.
fn fix_braces(fault: Fault) -> Option<Plan> {
    let (word, _) = word_at(fault)?;
    let places = |mark: &'static str| {
        let bare = word.parts.iter().filter_map(|part| Some((part.span.start, part.bare()?)));
        bare.flat_map(move |(start, text)| {
            text.match_indices(mark).map(move |it| start + it.0 as u32)
        })
    };
    let text = |start: u32, end: u32| fault.text(Span { start: start.min(end), end }).into_owned();
    let (open, close) = (places("{").next()?, places("}").next().filter(|it| *it < word.span.end)?);
    let inner = |mark| places(mark).filter(|at| (open..close).contains(at));
    let (before, after) = (text(word.span.start, open), text(close + 1, word.span.end));
    let written_out = |items: Vec<String>| {
        items.iter().map(|item| format!("{before}{item}{after}")).collect::<Vec<_>>().join(" ")
    };
    let plan = Plan::new(word.span, format!("show {CODE}")).unless(
        fault.reference.has(Feature::VariablesBeforeBraces)
            && word.any_part(|it| it.commands().is_some()),
        "the substitution would run once for each word",
    );
    let Some(dots) = inner("..").next() else {
        let marks: Vec<u32> = [open].into_iter().chain(inner(",")).chain([close]).collect();
        return Some(
            plan.offer(written_out(marks.windows(2).map(|it| text(it[0] + 1, it[1])).collect())),
        );
    };
    let (first, last) = (text(open + 1, dots), text(dots + 2, close));
    let short_range = (first.parse::<i64>().ok().zip(last.parse::<i64>().ok()))
        .filter(|(a, b)| a.abs_diff(*b) < MOST_WRITTEN_OUT);
    let listed = short_range.map(|(a, b)| {
        let step = |nth: i64| if a <= b { a + nth } else { a - nth }.to_string();
        written_out((0..=(a - b).abs()).map(step).collect())
    });
    let counted = (before.is_empty() && after.is_empty()).then(|| format!("$(seq {first} {last})"));
    Some(plan.offer_each(listed.into_iter().chain(counted)))
}

/// A word that begins with `=`.
fn fix_equals(fault: Fault) -> Option<Plan> {
    let (word, _) = word_at(fault).filter(|(_, role)| role.is_split() || *role == Role::Value)?;
    let start = word.parts.first()?;
    let text = start.bare()?;
    if fault.reference.has(Feature::EqualsExpansion) {
        let reason =
            "`$(command -v …)` would go on with an empty word where the program is missing";
        return Some(Plan::declined(fault, reason));
    }
    let plan = Plan::new(start.span, format!("show {CODE}text"));
    let is_pattern = text.contains(['*', '?', '[', '{']);
    Some(if is_pattern { plan } else { plan.offer(quote(text)) }.offer(format!("\\{text}")))
}

fn fix_text_brace(fault: Fault) -> Option<Plan> {
    Some(Plan::new(fault.span, format!("show {CODE}")).offer("'}'"))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::BraceExpansion, "bash under sh", &[": {a,b}"], &[": {a}"]);
    let hits = &["[ a == b ]", "test a == b"];
    expect(Rule::EqualsExpansion, "bash under zsh", hits, &["[[ a == b ]]"]);
}
