//! Calls of a function that do not spell its name as a command.

use rustc_hash::FxHashSet;

use super::guards::Viewpoint;
use super::{Site, calls, pattern_matches};
use crate::syntax::Word;
use crate::targets::{self, Shell, Shells};

/// Past so many callers of callers, a function is taken to be called.
const MOST_FUNCTIONS: usize = 50;

/// Builtins that take a function's name, for their own shell to call later.
const REGISTRARS: [&str; 5] = ["complete", "compdef", "compctl", "zle", "add-zsh-hook"];

impl<'p> Site<'p> {
    /// The commands that register this function definition, each with the shells that have it.
    pub(super) fn registrations(self) -> impl Iterator<Item = (Site<'p>, Shells)> {
        let names_it = move |word: &Word| word.constant().as_deref() == self.function_name();
        let calls = REGISTRARS.into_iter().flat_map(move |name| self.calls(name));
        let calls = calls.filter(move |call| call.arguments().iter().any(names_it));
        calls.filter_map(|call| Some((call, targets::uneven_builtin(call.name())?.shells)))
    }

    /// For a function definition that answers one shell's completion, that shell.
    pub(super) fn completing_shells(self) -> Option<Shells> {
        let is_for_zsh = |it: Site| matches!(it.name(), "_arguments" | "_describe" | "compadd");
        let registrar =
            match (self.writes_inside("COMPREPLY").next(), self.subtree().any(is_for_zsh)) {
                (Some(_), false) => "complete",
                (None, true) => "compdef",
                _ => return None,
            };
        Some(targets::uneven_builtin(registrar)?.shells)
    }

    /// Whether calls in sight lead from the top level of a file to this function definition.
    pub fn may_be_called_under(self, shell: Shell) -> bool {
        let (mut open, mut seen) = (vec![self], FxHashSet::default());
        while let Some(function) = open.pop().filter(|_| seen.len() < MOST_FUNCTIONS) {
            let calls = function.callers().chain(function.computed_callers());
            for call in
                calls.filter(|it| it.may_run_under(Viewpoint::of(shell))).map(calls::in_file)
            {
                let Some(caller) = call.function() else { return true };
                open.extend(seen.insert(caller).then_some(caller));
            }
        }
        seen.len() >= MOST_FUNCTIONS || self.function_name().is_none()
    }

    /// The commands of this definition's unit whose name, such as `"do_$action"`, may be its own.
    pub(super) fn computed_callers(self) -> impl Iterator<Item = Site<'p>> {
        let may_name_it = move |call: &Site| {
            let parts = call.words()[0].flat_parts().map(|(part, _)| part.text());
            let pattern: String = parts.map(|text| text.unwrap_or("*".into())).collect();
            pattern.contains(|c| c != '*')
                && self.function_name().is_some_and(|it| pattern_matches(&pattern, it))
        };
        self.index().computed_calls.iter().map(move |&node| self.at(node)).filter(may_name_it)
    }
}
