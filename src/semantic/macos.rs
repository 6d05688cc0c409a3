//! Code that only runs on macOS, where `sh` is bash.

use super::{Condition, Outcome, Site, Slot};
use crate::semantic::commands::launch::program_name;
use crate::syntax::{CommandKind, Connector, Word};
use crate::targets::{allows_for_linux, is_macos_program, names_macos};

impl Site<'_> {
    /// By a test that names the system, by the programs that run with it, or by its file's name.
    /// A test of `uname` that the evaluator decides is a guard like any other.
    pub fn is_macos_only(self) -> bool {
        let folders = self.unit.source.path.iter().filter_map(|it| it.to_str());
        self.lineage().any(Site::is_among_macos_commands)
            || self.condition_where(&Condition::asks_for_macos).is_some()
            || { folders }.any(|it| names_macos(it) && !it.contains("linux"))
                && !self.project.sites(self.unit).any(Site::allows_for_linux)
            || self.embedder().is_some_and(Site::is_macos_only)
    }

    /// Whether its list surely runs a program of macOS, and has no thought for another system.
    fn is_among_macos_commands(self) -> bool {
        let list = || self.earlier_siblings().chain([self]).chain(self.later_siblings());
        matches!(self.slot(), Slot::Top | Slot::Body(_))
            && self.unit.calls_macos_program()
            && list().any(Site::needs_macos)
            && !list().flat_map(Site::subtree).any(Site::allows_for_linux)
    }

    /// Whether a statement starts with a program of macOS, and has no other way to go.
    fn needs_macos(self) -> bool {
        let first = || self.children().next().is_some_and(Site::needs_macos);
        match self.kind() {
            CommandKind::Simple(_) => {
                let is_optional = self.is_status_tested() && !self.command().redirects.is_empty();
                let name = self.launched().first().and_then(program_name);
                let is_program = name.is_some_and(|it| is_macos_program(&it));
                is_program && self.callee().is_none() && !(is_optional && self.has_other_way())
                    || self.children().any(Site::needs_macos)
            }
            CommandKind::Pipeline(_) | CommandKind::Group(_) | CommandKind::Not(_) => {
                self.children().any(Site::needs_macos)
            }
            CommandKind::AndOr { .. } | CommandKind::If { .. } | CommandKind::Test(_) => first(),
            _ => false,
        }
    }

    fn has_other_way(self) -> bool {
        self.parent().is_some_and(|parent| match parent.kind() {
            CommandKind::AndOr { connectors, .. } => connectors.contains(&Connector::Or),
            CommandKind::If { branches, otherwise } => branches.len() > 1 || !otherwise.is_empty(),
            _ => false,
        })
    }

    fn allows_for_linux(self) -> bool {
        let names_it = |word: &Word| {
            word.plain().is_some_and(|it| allows_for_linux(it) || it.contains("linuxbrew"))
        };
        self.words().iter().any(names_it) || self.reads("OSTYPE")
    }
}

impl Condition<'_> {
    fn asks_for_macos(self) -> bool {
        let looks_up = matches!(self.site.name(), "command" | "type" | "which" | "hash");
        let program = self.site.words().last().and_then(Word::plain).filter(|_| looks_up);
        let is_macos =
            |(label, is_found): (String, bool)| is_found && label.split(' ').all(names_macos);
        self.label().is_some_and(is_macos)
            || self.outcome == Outcome::Success
                && program.is_some_and(|it| is_macos_program(it) && it != "brew")
    }
}
