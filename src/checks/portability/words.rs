//! The walk through one word, with the checks of quoting and substitution forms.

use itertools::Itertools;

use super::context::CheckContext;
use super::spot::{Quoting, Spot};
use super::{
    arithmetic, braces, facts, frame, globs, parameters, replacements, splitting, subscripts,
    traps, unbraced, variables,
};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, insert, quote};
use crate::semantic::Value;
use crate::syntax::{OperatorKind, Parameter, Part, PartKind, Role, Word};
use crate::targets::{self, Feature};

/// A parameter expansion, with where it stands in its word.
#[derive(Clone, Copy)]
pub struct Expansion<'p> {
    pub part: &'p Part<'p>,
    pub parameter: &'p Parameter<'p>,
    /// The part right after it, which zsh may read as a subscript or a modifier.
    pub next: Option<&'p Part<'p>>,
    pub place: WordPlace<'p>,
}

#[derive(Clone, Copy)]
pub struct WordPlace<'p> {
    /// The command's word that holds it, at whatever depth.
    pub word: &'p Word<'p>,
    pub role: Role,
    pub is_quoted: bool,
    /// Inside the braces of another expansion, with this operator.
    pub within: Option<OperatorKind>,
}

impl WordPlace<'_> {
    /// Whether bash splits and globs what an expansion here gives.
    pub fn is_split(self) -> bool {
        self.role.is_split() && !self.is_quoted && self.within.is_none()
    }

    /// The probe for the code at `span`, which stands in this place.
    pub fn shows(self, cx: CheckContext, span: Span) -> String {
        if self.is_split() { frame::fields(cx.site, span) } else { frame::quoted(cx.site, span) }
    }
}

pub fn check(cx: CheckContext, word: &Word, role: Role) {
    // Most words are bare names and options, which every shell reads alike.
    if word.plain().is_some_and(|text| {
        role != Role::Arithmetic && !text.contains(['*', '?', '[', '{', '}', '=', '~', '^', '#'])
    }) {
        return;
    }
    match role {
        Role::Arithmetic => arithmetic::check(cx, word, None),
        Role::Argument
        | Role::Item
        | Role::Target
        | Role::CasePattern
        | Role::TestPattern
        | Role::TestOperand
        | Role::Value => {
            globs::check(cx, word, role);
            braces::check(cx, word, role);
        }
        Role::Subscript | Role::Subject | Role::Regex | Role::HereDocument => {}
    }
    let is_quoted = matches!(role, Role::HereDocument | Role::Arithmetic | Role::Subscript);
    parts(cx, &word.parts, WordPlace { word, role, is_quoted, within: None });
}

fn parts(cx: CheckContext, all: &[Part], place: WordPlace) {
    for (position, part) in all.iter().enumerate() {
        match &part.kind {
            PartKind::Bare(_)
            | PartKind::Text(_)
            | PartKind::Escaped(_)
            | PartKind::SingleQuoted(_)
            | PartKind::NumberGlob => {}
            PartKind::DollarQuoted(_) => dollar_quoted(cx, part),
            PartKind::DoubleQuoted { parts: inner, translated } => {
                if *translated {
                    translated_string(cx, part, place);
                }
                parts(cx, inner, WordPlace { is_quoted: true, ..place });
            }
            PartKind::Parameter(parameter) => {
                expansion(cx, Expansion { part, parameter, next: all.get(position + 1), place });
            }
            PartKind::Substitution(body) => {
                file_substitution(cx, part);
                splitting::trailing_field::check(cx, part, place);
                if body.len() > 1 && cx.has_several_shells() {
                    traps::check_errexit(cx, part);
                }
            }
            PartKind::CurrentShell { gives_reply, .. } => current_shell(cx, part, *gives_reply),
            PartKind::Arithmetic { expression, .. } => {
                arithmetic::check(cx, expression, Some(part));
                parts(cx, &expression.parts, WordPlace { is_quoted: true, ..place });
            }
            PartKind::Process { through_file, is_output, .. } => {
                process(cx, part, *through_file, *is_output)
            }
            PartKind::Group { inner, .. } => parts(cx, &inner.parts, place),
        }
    }
}

fn expansion(cx: CheckContext, it: Expansion) {
    // What is inside an expansion that the shell rejects whole needs no finding of its own.
    if parameters::check_foreign(cx, it) {
        return;
    }
    if !variables::check_read(cx, it) {
        subscripts::check(cx, it);
    }
    if cx.has_several_shells() {
        replacements::check(cx, it);
    }
    if cx.is_crossed() {
        length_in_bytes(cx, it);
        unbraced::check_suffix(cx, it);
        splitting::check(cx, it);
        splitting::trailing_field::check(cx, it.part, it.place);
    }
    if it.parameter.name == "_" {
        parameters::last_argument::check(cx, it);
    }
    let Expansion { parameter, place, .. } = it;
    for subscript in &parameter.subscripts {
        parts(cx, &subscript.parts, WordPlace { is_quoted: true, ..place });
    }
    let Some(operator) = &parameter.operator else { return };
    let setters = targets::uneven_variable(parameter.name).map(|variable| variable.shells);
    let admitted = match (operator.kind, setters) {
        (OperatorKind::Default, Some(setters)) => cx.admitted - setters,
        (OperatorKind::Alternative, Some(setters)) => cx.admitted & setters,
        _ => cx.admitted,
    };
    let is_pattern = matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace);
    let within = Some(operator.kind);
    parts(
        CheckContext { admitted, ..cx },
        &operator.operand.parts,
        WordPlace { within, is_quoted: place.is_quoted && !is_pattern, ..place },
    );
    if let Some(second) = &operator.second {
        parts(cx, &second.parts, WordPlace { within, is_quoted: true, ..place });
    }
}

/// `${#name}`, where the script gives it text outside ASCII.
fn length_in_bytes(cx: CheckContext, Expansion { part, parameter, .. }: Expansion) {
    let is_length = parameter.marks == "#" && parameter.subscripts.is_empty();
    if !is_length || !cx.is_divided_on(Feature::CountsCharacters) {
        return;
    }
    let is_wide = |value: &Value| value.has_text(|c| !c.is_ascii());
    let value = facts::value_at_risk(cx.site, |it| it.values_of_variable(parameter.name), is_wide);
    let (Some(value), Some(diff)) = (value, cx.differing_on(Feature::CountsCharacters)) else {
        return;
    };
    let message = diff.contrast(part.span, "counts characters", "counts bytes");
    diff.report(
        Rule::BashExpansion,
        part.span,
        message,
        "count with `wc -m`, or bytes with `wc -c`",
    )
    .running(frame::quoted(cx.site, part.span))
    .given(parameter.name, value.with_unknowns_as("value"));
}

fn dollar_quoted(cx: CheckContext, part: &Part) {
    let Some(diff) = cx.lacking(Feature::DollarQuotes) else { return };
    let message = format!(
        "under {} {} is a `$` and the text with its backslashes",
        diff.wrong,
        cx.quote(part.span)
    );
    let advice = "use `printf`, or a real line break or tab inside quotes";
    diff.report(Rule::DollarQuoting, part.span, message, advice)
        .running(frame::fields(cx.site, part.span))
        .fixed_by(&[fix_dollar_quoted]);
}

fn translated_string(cx: CheckContext, part: &Part, place: WordPlace) {
    // In sh, `a$"$b"` is a fair way to end a pattern.
    let is_meant = cx.is_meant_for(Feature::TranslatedStrings);
    let is_message = cx.site.name() == "echo" && part.span == place.word.span;
    let Some(diff) = cx
        .lacking(Feature::TranslatedStrings)
        .filter(|_| (is_meant || is_message) && place.role != Role::Regex)
    else {
        return;
    };
    let diff = diff.slight_if(!is_meant, "that only puts a `$` before a message");
    let message = format!("under {} `$\"…\"` leaves a `$` in front of the text", diff.wrong);
    diff.report(Rule::DollarQuoting, part.span, message, "drop the `$`")
        .running(frame::fields(cx.site, part.span))
        .fixed_by(&[fix_dollar_quoted]);
}

fn process(cx: CheckContext, part: &Part, through_file: bool, is_output: bool) {
    let (feature, advice) = match through_file {
        true => (
            Feature::ProcessFile,
            "use `<(…)`, or a file from `mktemp`; under sh, use a pipe, or a file from `mktemp`",
        ),
        false => (Feature::ProcessSubstitution, "use a pipe, or a file from `mktemp`"),
    };
    let Some(diff) = cx.unable_to_parse(feature) else { return };
    let code = cx.text(part.span);
    let probe = if is_output { format!(": {code}\noutcome") } else { format!("cat {code}") };
    let message = diff.syntax_error(part.span);
    diff.report(Rule::ProcessSubstitution, part.span, message, advice).running(probe);
}

/// `${ command; }` and `${| command; }`
fn current_shell(cx: CheckContext, part: &Part, gives_reply: bool) {
    let Some(diff) = cx.lacking(Feature::CurrentShellSubstitution) else { return };
    let message = format!(
        "{} needs {} {}; under {} it stops the command with an error",
        cx.quote(part.span),
        diff.meant(),
        diff.reference.series_name(),
        diff.wrong
            .iter()
            .map(|it| format!("{} {}", it.program().name(), it.series_name()))
            .join(" and ")
    );
    let advice = match gives_reply {
        true => "run the command on a line of its own, then use `$REPLY`",
        false => "use `$(…)`, or run the command on a line of its own if it sets variables",
    };
    diff.report(Rule::CurrentShellSubstitution, part.span, message, advice)
        .running(frame::quoted(cx.site, part.span));
}

/// `$(<file)`
fn file_substitution(cx: CheckContext, part: &Part) {
    let PartKind::Substitution(body) = &part.kind else { return };
    if let [only] = &**body
        && only
            .simple()
            .is_some_and(|simple| simple.words.is_empty() && simple.assignments.is_empty())
        && !only.redirects.is_empty()
        && let Some(diff) = cx.lacking(Feature::FileSubstitution)
    {
        let message =
            format!("under {} {} reads nothing, and is empty", diff.wrong, cx.quote(part.span));
        let file = cx.text(only.redirects[0].target.span);
        let mut probe = diff.report(Rule::BashExpansion, part.span, message, "use `$(cat file)`");
        probe
            .running(frame::quoted(cx.site, part.span))
            .trying(&["file"])
            .after(format!("mkdir -p \"$(dirname {file})\"; echo text > {file}"))
            .fixed_by(&[fix_file_substitution]);
    }
}

/// `$'\t'` and `$"text"`
fn fix_dollar_quoted(fault: Fault) -> Option<Plan> {
    let spot = Spot::of(fault)
        .filter(|it| matches!(it.quoting, Quoting::Split | Quoting::Whole | Quoting::Pattern))?;
    let plan = Plan::new(spot.part.span, format!("show {CODE}"));
    let PartKind::DollarQuoted(text) = &spot.part.kind else {
        return Some(plan.offer(&fault.text(spot.part.span)[1..]));
    };
    let format = text.replace('%', "%%").replace(r"\e", r"\033").replace(r"\x1b", r"\033");
    Some(plan.offer(quote(text)).offer(format!("\"$(printf {})\"", quote(&format))))
}

/// `$(<file)`
fn fix_file_substitution(fault: Fault) -> Option<Plan> {
    let spot = Spot::of(fault)?;
    let PartKind::Substitution(body) = &spot.part.kind else { return None };
    let [redirect] = &*body.first()?.redirects else { return None };
    let plan = Plan::new(spot.part.span, format!("echo text >file\nshow \"{CODE}\""));
    Some(
        plan.standing_in(redirect.target.span, "file")
            .offer_edits([insert(redirect.span.start, "cat ")]),
    )
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::ProcessSubstitution, "bash under sh", &["a <(b)"], &[r#"a "<(b)""#]);
    let hits = ["a ${ b; }", "a \"${|b;}c\"", "x=${\nb\n}", "a <<E\n${ b; }\nE", "a ${ (b) }"];
    for shells in ["bash under bash", "bash under zsh", "bash under sh"] {
        expect(Rule::CurrentShellSubstitution, shells, &hits, &["a '${ b; }'", "{ a ${ b }; }"]);
    }
    expect(Rule::BashExpansion, "bash under sh", &["s=é; a ${#s}"], &["s=e; a ${#s}", "s=é; a $s"]);
    expect(Rule::DollarQuoting, "bash under sh", &["a $'b'"], &[r#"a "$'b'""#]);
}
