//! The regular expression after `=~`: how it is parsed, how it is quoted, and what a match sets.

use super::context::CheckContext;
use super::examples::example_match;
use super::facts::{has_literal, shown, value_where};
use super::{conditions, frame};
use crate::base::rule::Rule;
use crate::checks::rewrite::{CODE, Fault, Plan, insert};
use crate::semantic::Site;
use crate::syntax::{Part, PartKind, Role, Word};
use crate::targets::{Dialect, Feature};

const REGEX_SPECIALS: &str = r".[]()*+?^$|{}\";

const KEEP_IN_VARIABLE: &str = "keep the expression in a variable, and use that without quotes";

pub fn check(cx: CheckContext, subject: &Word, regex: &Word) {
    regex_parsing(cx, regex);
    regex_quoting(cx, subject, regex);
    captures(cx, regex);
}

/// zsh reads the expression as an ordinary word, in which a bare `|` ends the command.
fn regex_parsing(cx: CheckContext, regex: &Word) {
    let mut depth = 0;
    let has_bare_bar = regex.parts.iter().filter_map(Part::bare).flat_map(str::chars).any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == '|' && depth == 0 || matches!(c, '<' | '>' | ';' | '&')
    });
    let Some(diff) = cx
        .among(Feature::DoubleBrackets)
        .unable_to_parse(Feature::BareBarInRegex)
        .filter(|_| has_bare_bar)
    else {
        return;
    };
    diff.report(Rule::RegexSyntax, regex.span, diff.syntax_error(regex.span), KEEP_IN_VARIABLE)
        .running(frame::word(cx.site, regex, Role::Regex))
        .fixed_by(&[fix_bar]);
}

/// bash makes quoted characters literal; zsh only takes the quotes off.
fn regex_quoting(cx: CheckContext, subject: &Word, regex: &Word) {
    // An unquoted dot still matches a dot, so that takes a subject with something else in its place.
    let has_dotless_subject = cx
        .site
        .values(subject)
        .iter()
        .any(|it| it.constant().is_some_and(|text| !text.is_empty() && !text.contains('.')));
    let is_special = |c| REGEX_SPECIALS.contains(c) && (c != '.' || has_dotless_subject);
    let mut is_in_class = false;
    let quoted_special = regex.flat_parts().find_map(|(part, in_quotes)| match &part.kind {
        PartKind::Bare(text) => {
            is_in_class =
                text.rfind(['[', ']']).map_or(is_in_class, |at| text.as_bytes()[at] == b'[');
            None
        }
        PartKind::Parameter(_) if in_quotes => {
            value_where(cx.site, part, |it| it.has_text(is_special))
        }
        _ => part.text().filter(|text| !is_in_class && text.contains(is_special)).map(String::from),
    });
    let Some(text) = quoted_special else { return };
    let Some(diff) = cx.among(Feature::DoubleBrackets).differing_on(Feature::QuotedRegexIsText)
    else {
        return;
    };
    let message = diff.contrast(
        regex.span,
        &format!("has {} as plain text", shown(&text)),
        &format!("has {} as part of the expression, in spite of the quoting", shown(&text)),
    );
    let spelt = cx.text(regex.span);
    let example_of = |text: &str| example_match(&text.replace(['^', '$', '+', '*', '?'], ""));
    let text_of = |part: &Part| part.text().map_or(text.clone(), String::from);
    let example =
        example_of(&regex.flat_parts().map(|(part, _)| text_of(part)).collect::<String>());
    let spell = |(part, _): (&Part, _)| part.bare().map_or_else(|| text_of(part), example_of);
    let literal: String = regex.flat_parts().map(spell).collect();
    let mut probe = diff.report(Rule::RegexQuoting, regex.span, message, KEEP_IN_VARIABLE);
    probe.running(frame::word(cx.site, regex, Role::Regex));
    // Where the script's own subject is settled, no other one matters.
    let is_settled = cx.site.constant(subject).is_some();
    for subject in [literal.replace('.', "x"), literal, example].into_iter().filter(|_| !is_settled)
    {
        probe.or_running(format!("[[ '{}' =~ {spelt} ]]\noutcome", subject.replace('\'', "")));
    }
}

/// A match overwrites `match` and `MATCH` in zsh.
fn captures(cx: CheckContext, regex: &Word) {
    let site = cx.site;
    let is_own = |name| {
        site.reaching(name).is_closed && site.later_in_scope().take(100).any(|it| it.reads(name))
    };
    let Some(name) = ["match", "MATCH"]
        .into_iter()
        .find(|name| !cx.is_written_for(Dialect::Zsh) && is_own(name))
    else {
        return;
    };
    let Some(diff) = cx.differing_on(Feature::MatchVariables) else { return };
    let message =
        format!("under {} a successful `=~` overwrites the script's own `{name}`", diff.sides().0);
    let code = format!("{}\nshow \"${name}\"", frame::word(site, regex, Role::Regex));
    let advice = format!("rename `{name}`");
    diff.report(Rule::ReservedVariable, regex.span, message, advice).running(code);
}

/// `=~ a|b`
fn fix_bar(fault: Fault) -> Option<Plan> {
    let Fault { site: Site { project, unit, .. }, .. } = fault;
    let reads_groups = |it: Site| it.reads("BASH_REMATCH") || has_literal(it, "BASH_REMATCH");
    let is_read = project.family(unit).flat_map(|it| project.sites(it)).any(reads_groups);
    let [left, _, regex] = conditions::comparison(fault)?;
    let spelt = fault.text(regex.span).replace(['^', '$', '(', ')', '\\'], "");
    let plan = Plan::new(left.span.to(regex.span), format!("[[ {CODE} ]]\noutcome"))
        .trying(spelt.split('|').map(String::from))
        .unless(is_read, "parentheses would renumber the groups in `BASH_REMATCH`");
    Some(plan.offer_edits([insert(regex.span.start, "("), insert(regex.span.end, ")")]))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::RegexSyntax, "bash under zsh", &["[[ a =~ a|b ]]"], &["[[ a =~ (a|b) ]]"]);
    expect(Rule::RegexQuoting, "bash under zsh", &["[[ $1 =~ 'a+' ]]"], &["[[ $1 =~ 'a' ]]"]);
}
