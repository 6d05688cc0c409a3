//! A part of a word with the quoting around it, which decides how other text must be put there.

use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan};
use crate::syntax::{self, OperatorKind, Parameter, Part, PartKind, Role, Word};
use crate::targets::Shell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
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
    pub context: Context,
    /// The command's word that holds it.
    pub word: &'p Word<'p>,
}

impl<'p> Spot<'p> {
    /// The innermost part in which the flagged code begins.
    pub fn of(fault: Fault<'p>) -> Option<Spot<'p>> {
        let (word, role) = word_at(fault)?;
        let context = match role {
            Role::Argument | Role::Item | Role::Target => Context::Split,
            Role::Value | Role::Subject | Role::TestOperand => Context::Whole,
            Role::CasePattern | Role::TestPattern => Context::Pattern,
            Role::Regex => Context::Regex,
            Role::Arithmetic | Role::Subscript => Context::Arithmetic,
            Role::HereDocument => Context::Quoted,
        };
        let (part, context) = descend(&word.parts, fault.span.start, context)?;
        Some(Spot { fault, part, context, word })
    }

    /// The expansion that the flagged code begins with.
    pub fn expansion(fault: Fault<'p>) -> Option<(Spot<'p>, &'p Parameter<'p>)> {
        let spot = Spot::of(fault).filter(|it| it.part.span.start == fault.span.start)?;
        let parameter = spot.part.parameter()?;
        // `$0` is another thing in each shell, in a function or a sourced file.
        let is_uneven =
            parameter.name == "0" && (fault.site.function().is_some() || fault.is_sourced());
        (!is_uneven && spot.context != Context::Regex).then_some((spot, parameter))
    }

    /// The part, with any text after it that zsh reads as belonging to it.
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
        match self.context {
            Context::Quoted if is_joined => format!("printf '%s ' \"{CODE}\"; echo"),
            Context::Split if is_joined => format!("printf '%s ' {glue}{CODE}{glue}; echo"),
            Context::Quoted => format!("show \"{glue}{CODE}{glue}\""),
            Context::Split => format!("show {glue}{CODE}{glue}"),
            Context::Whole => value,
            Context::Pattern | Context::Regex => {
                format!("{value}\ncase a1.txt in {CODE}) echo matches ;; esac")
            }
            Context::Arithmetic => format!("show \"$(( {CODE} ))\""),
        }
    }

    /// Offers expansions that are written as they would be inside double quotes.
    pub fn offering(self, expansions: impl IntoIterator<Item = String>) -> Plan {
        let texts = expansions.into_iter().flat_map(|it| self.spellings(it));
        Plan::new(self.span(), self.frame()).offer_each(texts)
    }

    pub fn spellings(self, expansion: String) -> Vec<String> {
        let quoted = format!("\"{expansion}\"");
        let name = self.part.parameter().filter(|it| it.subscripts.is_empty()).map(|it| &it.name);
        match self.context {
            Context::Quoted | Context::Whole | Context::Arithmetic => vec![expansion],
            // zsh does not split an unquoted value, but drops an empty one.
            Context::Split if self.fault.reference == Shell::Zsh => {
                let unless_empty = name.map(|name| format!("${{{name}:+{quoted}}}"));
                [quoted].into_iter().chain(unless_empty).chain([expansion]).collect()
            }
            Context::Split | Context::Pattern | Context::Regex => vec![expansion, quoted],
        }
    }

    /// Like [`Self::offering`], for expansions that read the variable in a subshell. Under
    /// `set -u` an unset one then ends only that, unless an empty expansion reads it outside too.
    pub fn offering_filters(self, name: &str, expansions: Vec<String>) -> Plan {
        let guarded: Vec<String> =
            expansions.iter().map(|it| format!("${{{name}%%*}}{it}")).collect();
        self.offering(expansions.into_iter().chain(guarded))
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

fn descend<'p>(parts: &'p [Part], at: u32, context: Context) -> Option<(&'p Part<'p>, Context)> {
    let holds = |span: Span| span.range().contains(&(at as usize));
    let part = parts.iter().find(|part| holds(part.span))?;
    match &part.kind {
        _ if part.span.start == at => Some((part, context)),
        PartKind::DoubleQuoted { parts, .. } => descend(parts, at, Context::Quoted),
        PartKind::Arithmetic { expression, .. } => {
            descend(&expression.parts, at, Context::Arithmetic)
        }
        PartKind::Parameter(parameter) => {
            let word = parameter.words().find(|word| holds(word.span))?;
            let operator = parameter.operator.as_ref().filter(|it| it.operand.span.start <= at);
            let context = match operator.map(|it| (it.kind, holds(it.operand.span))) {
                Some((OperatorKind::Trim | OperatorKind::Replace, true)) => Context::Pattern,
                Some((
                    OperatorKind::Default | OperatorKind::Alternative | OperatorKind::AssignDefault,
                    _,
                )) => context,
                Some((OperatorKind::Colon, _)) => Context::Arithmetic,
                None if parameter.nested.is_none() => Context::Arithmetic,
                Some(_) | None => return None,
            };
            descend(&word.parts, at, context)
        }
        _ => Some((part, context)),
    }
}

/// `$name`, with braces where it needs them.
pub fn reference_to(name: &str) -> String {
    if syntax::is_name(name) || name.len() == 1 {
        format!("${name}")
    } else {
        format!("${{{name}}}")
    }
}

/// A variable that is not an array, or one positional parameter.
pub fn is_scalar(fault: Fault, parameter: &Parameter) -> bool {
    use crate::semantic::Shape;
    let name = parameter.name;
    let is_single = syntax::is_name(name) || name.parse::<u32>().is_ok();
    let may_be_list = || {
        fault.site.reaching(name).assignments.iter().any(|it| {
            use crate::semantic::Written::{Array, Element, InputArray};
            matches!(it.write.what, Array(_) | Element(..) | InputArray)
        })
    };
    is_single
        && parameter.subscripts.is_empty()
        && matches!(fault.site.shape(name), Shape::Scalar | Shape::Unknown)
        && !may_be_list()
}
