//! What a piece of code takes from the script around it.

use std::collections::BTreeSet;

use super::tools;
use crate::base::source::Span;
use crate::semantic::{Project, Site, Slot, Written, writes_of};
use crate::syntax::arithmetic::OperandKind;
use crate::syntax::{OperatorKind, Part, PartKind, Role, Word};
use crate::targets::{self, Shell};

/// Of the tools and the builtins, the ones whose output depends on their arguments and input alone.
const PURE_COMMANDS: &[&str] = &[
    "basename", "cut", "dirname", "echo", "expr", "head", "print", "printf", "rev", "sed", "seq",
    "sort", "tail", "tr", "uniq", "wc",
];

pub fn runs_for_real(name: &str) -> bool {
    targets::is_builtin(name) || tools::is_tool(name)
}

/// Whether every substitution within `word` gives the same text on any machine.
pub fn is_pure(site: Site, span: Span) -> bool {
    let mut inner = site.subtree().skip(1).filter(|it| span.contains(it.span()));
    inner.all(|it| {
        let is_piped_into = matches!(it.slot(), Slot::Stage(1..));
        let is_source = matches!(
            it.name(),
            "echo" | "printf" | "print" | "seq" | "expr" | "basename" | "dirname"
        );
        it.command().simple().is_none()
            || PURE_COMMANDS.contains(&it.name()) && (is_source || is_piped_into)
    })
}

/// How code reads a variable, which decides the sort of value to give an unknown one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadAs {
    Text,
    Number,
    Array,
}

#[derive(Default)]
pub struct Needs {
    /// In the order in which the code first reads them.
    pub variables: Vec<(String, ReadAs)>,
    /// The commands that it calls and does not define.
    pub commands: BTreeSet<String>,
    /// Whether it only works inside a function.
    pub needs_function: bool,
}

impl Needs {
    pub fn of(code: &str, written_for: Shell) -> Needs {
        let project = Project::of_text(code, written_for.dialect());
        let mut needs = Needs::default();
        for site in project.sites(&project.units[0]) {
            site.command().each_word(&mut |word, role| {
                if matches!(role, Role::Arithmetic | Role::Subscript) {
                    needs.arithmetic(site, word);
                }
                word.each_part(&mut |part| needs.part(site, part));
            });
            for write in writes_of(site)
                .iter()
                .filter(|it| it.appends || matches!(it.what, Written::Element(..)))
            {
                let usage = if write.appends { ReadAs::Text } else { ReadAs::Array };
                needs.read(site, &write.name, usage);
            }
            if !site.name().is_empty() && site.callee().is_none() {
                needs.commands.insert(site.name().to_owned());
            }
            needs.needs_function |= site.function().is_none()
                && matches!(site.name(), "local" | "return" | "private" | "caller");
        }
        needs.needs_function |= needs
            .variables
            .iter()
            .any(|(name, _)| matches!(&**name, "FUNCNAME" | "funcstack" | "BASH_LINENO"));
        needs
    }

    fn part(&mut self, site: Site, part: &Part) {
        match &part.kind {
            PartKind::Parameter(parameter) if !parameter.name.is_empty() => {
                let usage =
                    if parameter.subscripts.is_empty() { ReadAs::Text } else { ReadAs::Array };
                self.read(site, parameter.name, usage);
                parameter.subscripts.iter().for_each(|subscript| self.arithmetic(site, subscript));
                // Bare names are left out: the letters of a modifier look like them, and must stay unset.
                let offsets = parameter.words().skip(parameter.subscripts.len());
                for word in
                    offsets.filter(|_| parameter.operator_kind() == Some(OperatorKind::Colon))
                {
                    let expansions = word.flat_parts().filter_map(|(part, _)| part.parameter());
                    expansions
                        .filter(|it| it.is_plain())
                        .for_each(|it| self.read(site, it.name, ReadAs::Number));
                }
            }
            PartKind::Arithmetic { expression, .. } => self.arithmetic(site, expression),
            _ => {}
        }
    }

    fn arithmetic(&mut self, site: Site, word: &Word) {
        let expression = word.arithmetic();
        let all = expression.all_operands();
        // A subscript's flag, as in `(r)`, is not read.
        let flag = all.iter().take(2).find_map(|it| match &it.kind {
            OperandKind::Group(inner) if it.span.start == word.span.start => {
                Some(inner.sole()?.span)
            }
            _ => None,
        });
        let is_subscripted = |end| {
            all.iter()
                .any(|it| matches!(it.kind, OperandKind::Subscript(_)) && it.span.start == end)
        };
        expression.each_operand(&mut |operand, next| {
            let read_as = match operand.kind {
                OperandKind::Variable { subscript: Some(_), .. } => ReadAs::Array,
                OperandKind::Variable { .. } if flag == Some(operand.span) => return,
                OperandKind::Variable { .. } if next.is_some_and(|it| it.text == "=") => return,
                OperandKind::Expansion(_) if is_subscripted(operand.span.end) => ReadAs::Array,
                _ => ReadAs::Number,
            };
            operand.variable().inspect(|name| self.read(site, name, read_as));
        });
    }

    fn read(&mut self, site: Site, name: &str, usage: ReadAs) {
        let is_positional = name.starts_with(|c: char| c.is_ascii_digit() || "@*#".contains(c));
        if site.reaching(name).is_closed
            || is_positional && name != "0" && site.function().is_some()
        {
            return;
        }
        match self.variables.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => *known = usage.max(*known),
            None => self.variables.push((name.to_owned(), usage)),
        }
    }
}
