//! The walk through one word, and the quoting forms that need no more than a glance.

use super::look::Look;
use super::{arithmetic, braces, frame, globs, parameters, splitting, subscripts, variables};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::syntax::{OperatorKind, Parameter, Part, PartKind, Role, Word};
use crate::targets;
use crate::targets::{Shell, Shells};

/// An expansion in its place.
#[derive(Clone, Copy)]
pub struct Expansion<'p> {
    pub part: &'p Part<'p>,
    pub parameter: &'p Parameter<'p>,
    /// The part right after it, which zsh may read as a subscript or a modifier.
    pub next: Option<&'p Part<'p>>,
    pub place: Place<'p>,
}

#[derive(Clone, Copy)]
pub struct Place<'p> {
    /// The command's word that holds it, at whatever depth.
    pub word: &'p Word<'p>,
    pub role: Role,
    pub is_quoted: bool,
    /// Inside the braces of another expansion, with this operator.
    pub within: Option<OperatorKind>,
}

impl Place<'_> {
    /// Whether bash splits and globs what an expansion here gives.
    pub fn is_split(self) -> bool {
        self.role.is_split() && !self.is_quoted && self.within.is_none()
    }

    /// The probe for the code at `span`, which stands in this place.
    pub fn shows(self, look: Look, span: Span) -> String {
        if self.is_split() {
            frame::fields(look.site, span)
        } else {
            frame::quoted(look.site, span)
        }
    }
}

pub fn check(look: Look, word: &Word, role: Role) {
    // Most words are bare names and options, in which no shell sees anything.
    if word.plain().is_some_and(|text| {
        role != Role::Arithmetic && !text.contains(['*', '?', '[', '{', '}', '=', '~', '^', '#'])
    }) {
        return;
    }
    match role {
        Role::Arithmetic => arithmetic::check(look, word, None),
        Role::Argument
        | Role::Item
        | Role::Target
        | Role::CasePattern
        | Role::TestPattern
        | Role::TestOperand
        | Role::Value => {
            globs::check(look, word, role);
            braces::check(look, word, role);
        }
        Role::Subscript | Role::Subject | Role::Regex | Role::HereDocument => {}
    }
    let is_quoted = matches!(role, Role::HereDocument | Role::Arithmetic | Role::Subscript);
    parts(look, &word.parts, Place { word, role, is_quoted, within: None });
}

fn parts(look: Look, all: &[Part], place: Place) {
    for (position, part) in all.iter().enumerate() {
        match &part.kind {
            PartKind::Bare(_)
            | PartKind::Text(_)
            | PartKind::Escaped(_)
            | PartKind::SingleQuoted(_)
            | PartKind::NumberGlob => {}
            PartKind::DollarQuoted(_) => dollar_quoted(look, part),
            PartKind::DoubleQuoted { parts: inner, translated } => {
                if *translated {
                    translated_string(look, part, place);
                }
                parts(look, inner, Place { is_quoted: true, ..place });
            }
            PartKind::Parameter(parameter) => {
                expansion(look, Expansion { part, parameter, next: all.get(position + 1), place });
            }
            PartKind::Substitution(body) => {
                file_substitution(look, part);
                if body.len() > 1 && look.is_crossed() {
                    super::traps::check_errexit(look, part);
                }
            }
            PartKind::Arithmetic { expression, .. } => {
                arithmetic::check(look, expression, Some(part));
                parts(look, &expression.parts, Place { is_quoted: true, ..place });
            }
            PartKind::Process { through_file, .. } => process(look, part, *through_file),
            PartKind::Group { inner, .. } => parts(look, &inner.parts, place),
        }
    }
}

fn expansion(look: Look, it: Expansion) {
    // What is inside an expansion that the shell rejects whole needs no finding of its own.
    if parameters::check_foreign(look, it) {
        return;
    }
    if !variables::check_read(look, it) {
        subscripts::check(look, it);
    }
    if look.is_crossed() {
        parameters::check_ambiguous(look, it);
        splitting::check(look, it);
    }
    let Expansion { parameter, place, .. } = it;
    for subscript in &parameter.subscripts {
        parts(look, &subscript.parts, Place { is_quoted: true, ..place });
    }
    let Some(operator) = &parameter.operator else { return };
    let setters = targets::uneven_variable(parameter.name).map(|variable| variable.shells);
    let admitted = match (operator.kind, setters) {
        (OperatorKind::Default, Some(setters)) => look.admitted - setters,
        (OperatorKind::Alternative, Some(setters)) => look.admitted & setters,
        _ => look.admitted,
    };
    let is_pattern = matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace);
    let within = Some(operator.kind);
    parts(
        Look { admitted, ..look },
        &operator.operand.parts,
        Place { within, is_quoted: place.is_quoted && !is_pattern, ..place },
    );
    if let Some(second) = &operator.second {
        parts(look, &second.parts, Place { within, is_quoted: true, ..place });
    }
}

fn dollar_quoted(look: Look, part: &Part) {
    let Some(clash) = look.only_in(Shells::BASH_ZSH) else { return };
    let message =
        format!("under sh {} is a `$` and the text with its backslashes", look.quote(part.span));
    clash
        .report(
            Rule::DollarQuoting,
            part.span,
            message,
            "use `printf`, or a real line break or tab inside quotes",
        )
        .running(frame::fields(look.site, part.span));
}

fn translated_string(look: Look, part: &Part, place: Place) {
    let Some(clash) = look
        .only_in(Shells::BASH)
        .filter(|_| look.is_meant_for(Shell::Bash) && place.role != Role::Regex)
    else {
        return;
    };
    let message = format!("under {} `$\"…\"` leaves a `$` in front of the text", clash.wrong);
    clash
        .report(Rule::DollarQuoting, part.span, message, "drop the `$`")
        .running(frame::fields(look.site, part.span));
}

fn process(look: Look, part: &Part, through_file: bool) {
    let (having, advice) = match through_file {
        true => (Shells::ZSH, "use `<(…)`, or a file from `mktemp`"),
        false => (Shells::BASH_ZSH, "use a pipe, or a file from `mktemp`"),
    };
    let Some(clash) = look.only_parsed_by(having) else { return };
    let code = look.text(part.span);
    let probe =
        if code.starts_with('>') { format!(": {code}\noutcome") } else { format!("cat {code}") };
    clash
        .report(Rule::ProcessSubstitution, part.span, clash.syntax_error(part.span), advice)
        .running(probe);
}

/// `$(<file)`
fn file_substitution(look: Look, part: &Part) {
    let PartKind::Substitution(body) = &part.kind else { return };
    if let [only] = &**body
        && only
            .simple()
            .is_some_and(|simple| simple.words.is_empty() && simple.assignments.is_empty())
        && !only.redirects.is_empty()
        && let Some(clash) = look.only_in(Shells::BASH_ZSH)
    {
        let message = format!("under sh {} reads nothing, and is empty", look.quote(part.span));
        let file = look.text(only.redirects[0].target.span);
        let mut probe = clash.report(Rule::BashExpansion, part.span, message, "use `$(cat file)`");
        probe
            .running(frame::quoted(look.site, part.span))
            .trying(&["file"])
            .after(format!("mkdir -p \"$(dirname {file})\"; echo text > {file}"));
    }
}
