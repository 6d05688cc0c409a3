//! A part of a word with the quoting around it, which decides how other text must be put there.

use super::frame::is_list;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::Shape;
use crate::syntax::{OperatorKind, Parameter, Part, PartKind, Role, Word, is_name};
use crate::targets::Feature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Quoted,
    /// Unquoted, where bash splits and globs.
    Split,
    /// Unquoted, where no shell does.
    Whole,
    Pattern,
    Regex,
    Arithmetic,
}

#[derive(Clone, Copy)]
pub struct Spot<'p> {
    pub fault: Fault<'p>,
    pub part: &'p Part<'p>,
    pub quoting: Quoting,
    /// The command's word that holds it.
    pub word: &'p Word<'p>,
}

impl<'p> Spot<'p> {
    /// The innermost part in which the flagged code begins.
    pub fn of(fault: Fault<'p>) -> Option<Spot<'p>> {
        let (word, role) = word_at(fault)?;
        let quoting = match role {
            Role::Argument | Role::Item | Role::Target => Quoting::Split,
            Role::Value | Role::Subject | Role::TestOperand => Quoting::Whole,
            Role::CasePattern | Role::TestPattern => Quoting::Pattern,
            Role::Regex => Quoting::Regex,
            Role::Arithmetic | Role::Subscript => Quoting::Arithmetic,
            Role::HereDocument => Quoting::Quoted,
        };
        let (part, quoting) = descend(&word.parts, fault.span.start, quoting)?;
        Some(Spot { fault, part, quoting, word })
    }

    /// The expansion that the flagged code begins with.
    pub fn expansion(fault: Fault<'p>) -> Option<(Spot<'p>, &'p Parameter<'p>)> {
        let spot = Spot::of(fault).filter(|it| it.part.span.start == fault.span.start)?;
        let parameter = spot.part.parameter()?;
        // `$0` is another thing in each shell, in a function or a sourced file.
        let is_uneven =
            parameter.name == "0" && (fault.site.function().is_some() || fault.is_sourced());
        (!is_uneven && spot.quoting != Quoting::Regex).then_some((spot, parameter))
    }

    /// The part, with any subscript or modifier that follows it outside braces.
    pub fn span(self) -> Span {
        Span { end: self.part.span.end.max(self.fault.span.end), ..self.part.span }
    }

    /// Shows what the code gives in this context.
    pub fn frame(self) -> String {
        let span = self.span();
        let has_text = self.word.flat_parts().any(|(part, _)| {
            !span.contains(part.span) && part.text().is_some_and(|text| !text.is_empty())
        });
        let site = self.fault.site;
        let is_joined = site.name() == "echo" && site.arguments().len() == 1;
        let glue = if has_text { "," } else { "" };
        let value = format!("shdrift_value={CODE}\nshow \"$shdrift_value\"");
        match self.quoting {
            Quoting::Quoted if is_joined => format!("printf '%s ' \"{CODE}\"; echo"),
            Quoting::Split if is_joined => format!("printf '%s ' {glue}{CODE}{glue}; echo"),
            Quoting::Quoted => format!("show \"{glue}{CODE}{glue}\""),
            Quoting::Split => format!("show {glue}{CODE}{glue}"),
            Quoting::Whole => value,
            Quoting::Pattern | Quoting::Regex => {
                format!("{value}\ncase a1.txt in {CODE}) echo matches ;; esac")
            }
            Quoting::Arithmetic => format!("show \"$(( {CODE} ))\""),
        }
    }

    /// Offers expansions that are written as they would be inside double quotes.
    pub fn offering(self, expansions: impl IntoIterator<Item = String>) -> Plan {
        let texts = expansions.into_iter().flat_map(|it| self.spellings(it));
        Plan::new(self.span(), self.frame()).offer_each(texts)
    }

    fn spellings(self, expansion: String) -> Vec<String> {
        let quoted = format!("\"{expansion}\"");
        let name = self.part.parameter().filter(|it| it.subscripts.is_empty()).map(|it| &it.name);
        match self.quoting {
            Quoting::Quoted | Quoting::Whole | Quoting::Arithmetic => vec![expansion],
            // zsh does not split an unquoted value, but drops an empty one.
            Quoting::Split if !self.fault.reference.has(Feature::WordSplitting) => {
                let name = name.filter(|_| !expansion.starts_with("$("));
                let unless_empty = name.map(|name| format!("${{{name}:+{quoted}}}"));
                [quoted].into_iter().chain(unless_empty).chain([expansion]).collect()
            }
            Quoting::Split | Quoting::Pattern | Quoting::Regex => vec![expansion, quoted],
        }
    }
}

/// The command's word in which the flagged code begins.
pub fn word_at(fault: Fault<'_>) -> Option<(&Word<'_>, Role)> {
    let mut found = None;
    fault.site.command().each_word(&mut |word, role| {
        if word.span.range().contains(&(fault.span.start as usize)) {
            found = Some((word, role));
        }
    });
    found
}

fn descend<'p>(parts: &'p [Part], at: u32, quoting: Quoting) -> Option<(&'p Part<'p>, Quoting)> {
    let holds = |span: Span| span.range().contains(&(at as usize));
    let part = parts.iter().find(|part| holds(part.span))?;
    match &part.kind {
        _ if part.span.start == at => Some((part, quoting)),
        PartKind::DoubleQuoted { parts, .. } => descend(parts, at, Quoting::Quoted),
        PartKind::Arithmetic { expression, .. } => {
            descend(&expression.parts, at, Quoting::Arithmetic)
        }
        PartKind::Parameter(parameter) => {
            let word = parameter.words().find(|word| holds(word.span))?;
            let operator = parameter.operator.as_ref().filter(|it| it.operand.span.start <= at);
            let quoting = match operator.map(|it| (it.kind, holds(it.operand.span))) {
                Some((OperatorKind::Trim | OperatorKind::Replace, true)) => Quoting::Pattern,
                Some((
                    OperatorKind::Default | OperatorKind::Alternative | OperatorKind::AssignDefault,
                    _,
                )) => quoting,
                Some((OperatorKind::Colon, _)) => Quoting::Arithmetic,
                None if parameter.nested.is_none() => Quoting::Arithmetic,
                Some(_) | None => return None,
            };
            descend(&word.parts, at, quoting)
        }
        _ => Some((part, quoting)),
    }
}

/// `$name`, with braces where it needs them.
pub fn reference_to(name: &str) -> String {
    if is_name(name) || name.len() == 1 { format!("${name}") } else { format!("${{{name}}}") }
}

/// A variable that is not an array, or one positional parameter.
pub fn is_scalar(fault: Fault, parameter: &Parameter) -> bool {
    let name = parameter.name;
    let is_single = is_name(name) || name.parse::<u32>().is_ok();
    is_single
        && parameter.subscripts.is_empty()
        && matches!(fault.site.shape(name), Shape::Scalar | Shape::Unknown)
        && !fault.site.reaching(name).assignments.iter().any(|it| is_list(it.write))
}

pub const LOWER: &str = "tr '[:upper:]' '[:lower:]'";

pub const UPPER: &str = "tr '[:lower:]' '[:upper:]'";

/// A value that has gone through a program.
pub fn filtered(value: &str, program: &str) -> String {
    format!("$(printf '%s' \"{value}\" | {program})")
}

/// Whether no shell, and no `sed`, sees anything special in text that is copied into new code.
pub fn is_inert(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || " _-.,=+@".contains(c))
}
