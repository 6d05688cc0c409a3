//! Code that is meant for one kind of machine.

use super::commands::launch::program_name;
use super::{Condition, Outcome, Site, Slot, Unit};
use crate::syntax::{CommandKind, Condition as Test, Connector, Primary, Unary, Word};
use crate::targets::System;

/// In how long a list of commands a program shows what the others are for.
const LONGEST_LIST: usize = 2000;

impl Site<'_> {
    /// The system that this command alone is for, if `sh` is not dash there: by its own code, by
    /// the image that holds its file, or by what else that file shows.
    pub fn system(self) -> Option<System> {
        let is_stated = self.unit.snippet.as_ref().is_some_and(|it| !it.machines.is_empty());
        if is_stated || self.unit.whereabouts.is_stated() {
            return None;
        }
        self.system_of_code().or_else(|| match self.embedder() {
            Some(embedder) => embedder.system(),
            None => self.unit.image.or_else(|| self.system_of_file()).filter(has_other_sh),
        })
    }

    /// By the programs that run with it, or by a test that names the system. A test of `uname` that
    /// the evaluator decides is a guard like any other.
    pub fn system_of_code(self) -> Option<System> {
        let by_test =
            || self.condition_where(&|it| it.system().filter(has_other_sh).is_some())?.system();
        self.lineage().find_map(|it| it.system_of_list().filter(has_other_sh)).or_else(by_test)
    }

    /// By its shebang, its path or its project, unless it shows a thought for another system.
    fn system_of_file(self) -> Option<System> {
        let Unit { shebang, project_system, .. } = self.unit;
        let mut options = shebang.iter().flat_map(|it| &it.options);
        (options.find_map(|it| System::of_program(it)))
            .or_else(|| System::named(&self.path_in_project().to_string_lossy()))
            .or(*project_system)
            .filter(|it| is_only_for(*it, self.project.sites(self.unit)))
    }

    /// The system whose program its list surely runs, if the list has no thought for another.
    fn system_of_list(self) -> Option<System> {
        if !matches!(self.slot(), Slot::Top | Slot::Body(_)) || !self.unit.names_system_program() {
            return None;
        }
        let list = || self.earlier_siblings().chain([self]).chain(self.later_siblings());
        let of_program = |it: Site| program_system(it.launched()).filter(|_| it.callee().is_none());
        let system = list().take(LONGEST_LIST).find_map(|it| it.needed_by(&of_program))?;
        is_only_for(system, list().flat_map(Site::subtree)).then_some(system)
    }

    /// What `find` says of a command that a statement starts with, if it has no other way to go.
    pub(super) fn needed_by<T>(self, find: &impl Fn(Site) -> Option<T>) -> Option<T> {
        let inner = || self.children().find_map(|it| it.needed_by(find));
        match self.kind() {
            CommandKind::Simple(_) => {
                let is_optional = || {
                    self.is_status_tested()
                        && !self.command().redirects.is_empty()
                        && self.has_other_way()
                };
                find(self).filter(|_| !is_optional()).or_else(inner)
            }
            CommandKind::Pipeline(_) | CommandKind::Group(_) | CommandKind::Not(_) => inner(),
            CommandKind::AndOr { .. } | CommandKind::If { .. } | CommandKind::Test(_) => {
                self.children().next()?.needed_by(find)
            }
            _ => None,
        }
    }

    fn has_other_way(self) -> bool {
        self.parent().is_some_and(|parent| match parent.kind() {
            CommandKind::AndOr { connectors, .. } => connectors.contains(&Connector::Or),
            CommandKind::If { branches, otherwise } => branches.len() > 1 || !otherwise.is_empty(),
            _ => false,
        })
    }
}

fn has_other_sh(system: &System) -> bool {
    system.other_sh().is_some()
}

/// The system that has the program which these words start, or the file which they source.
pub(super) fn program_system(words: &[Word]) -> Option<System> {
    match words {
        [dot, file, ..] if matches!(dot.plain(), Some("." | "source")) => {
            System::of_program(file.plain()?)
        }
        [name, option, ..]
            if matches!(
                (name.plain(), option.plain()),
                (Some("open"), Some("-a")) | (Some("date"), Some("-j" | "-jf"))
            ) =>
        {
            Some(System::Macos)
        }
        _ => System::of_program(&program_name(words.first()?)?),
    }
}

/// Whether none of these commands asks which system it is on, or names a program of another.
fn is_only_for<'p>(system: System, mut sites: impl Iterator<Item = Site<'p>>) -> bool {
    let agrees = |word: &str| {
        System::of_program(word).is_none_or(|it| system.agrees_with(it))
            && !word.contains("linuxbrew")
    };
    sites.all(|site| {
        let asks =
            site.name() == "uname" && site.arguments().iter().all(|it| it.plain() == Some("-s"));
        !asks && !site.reads("OSTYPE") && site.words().iter().filter_map(Word::plain).all(agrees)
    })
}

impl Condition<'_> {
    fn system(self) -> Option<System> {
        let looks_up = matches!(self.site.name(), "command" | "type" | "which" | "hash");
        if looks_up && self.outcome == Outcome::Success {
            return System::of_program(
                self.site.words().last()?.plain().filter(|it| *it != "brew")?,
            );
        }
        let is_of_macos = |it: &Primary| match it {
            Primary::Unary { kind: Unary::File(_), operand, .. } => {
                let path = self.site.text(operand.span);
                path.contains("/Applications/") || path.contains("/Library/")
            }
            _ => false,
        };
        if let Some(Test::Primary(only)) = self.site.command().condition()
            && is_of_macos(only)
        {
            return (self.outcome == Outcome::Success).then_some(System::Macos);
        }
        let (label, _) = self.label().filter(|(_, is_found)| *is_found)?;
        System::named(&label)
    }
}
