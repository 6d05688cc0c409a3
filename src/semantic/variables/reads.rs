//! The variables that a command reads.

use crate::semantic::Site;
use crate::syntax::{Part, PartKind, Role, Word};

/// By an expansion or in arithmetic; `$?` and its like too.
pub fn variables_in<'w>(word: &'w Word, role: Role) -> Vec<&'w str> {
    let mut names =
        if role == Role::Arithmetic { word.arithmetic().variables() } else { Vec::new() };
    word.each_part(&mut |part| match &part.kind {
        PartKind::Parameter(parameter) => names.push(parameter.name),
        PartKind::Arithmetic { expression, .. } => {
            names.extend(expression.arithmetic().variables())
        }
        _ => {}
    });
    names
}

impl<'p> Site<'p> {
    /// Those of its own words, and not of the commands inside it.
    pub fn variables_read(self) -> Vec<&'p str> {
        let mut names = Vec::new();
        self.command().each_word(&mut |word, role| names.extend(variables_in(word, role)));
        names
    }

    pub fn reads(self, name: &str) -> bool {
        self.variables_read().contains(&name)
    }

    /// Whether this command, or one inside it, reads the variable.
    pub fn mentions(self, name: &str) -> bool {
        self.subtree().any(|inner| inner.reads(name))
    }

    /// Whether the `$?` that it starts with can matter to this command.
    pub fn reads_status(self) -> bool {
        let substitutions = self
            .children()
            .take_while(|it| matches!(it.slot(), crate::semantic::Slot::Substitution(_)));
        matches!(self.name(), "return" | "exit") && self.arguments().is_empty()
            || self.reads("?")
            || { substitutions }.any(|it| it.mentions("?"))
    }

    /// Of its own words, at any depth.
    pub fn any_part(self, mut test: impl FnMut(&Part) -> bool) -> bool {
        let mut found = false;
        self.command().each_word(&mut |word, _| found = found || word.any_part(&mut test));
        found
    }
}
