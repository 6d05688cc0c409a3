//! The text of a word in each shell, where it comes from a version variable or a flag.

use super::Written;
use super::truth::{Judge, LARGEST_PREDICATE};
use crate::semantic::{Site, Slot};
use crate::syntax::{OperatorKind, Parameter, Part, PartKind, Word};
use crate::targets::Shell;
use crate::targets::{self};
use std::cell::Cell;

impl<'p> Judge<'p> {
    pub fn text(
        self,
        site: Site<'p>,
        word: &Word<'p>,
        shell: Shell,
        told: &Cell<bool>,
    ) -> Option<String> {
        word.flat_parts().map(|(part, _)| self.part(site, part, shell, told)).collect()
    }

    pub fn part(
        self,
        site: Site<'p>,
        part: &Part<'p>,
        shell: Shell,
        told: &Cell<bool>,
    ) -> Option<String> {
        match &part.kind {
            PartKind::Parameter(parameter) => self.parameter(site, parameter, shell, told),
            PartKind::Substitution(_) => self.printed(
                site.children_in(Slot::Substitution(part.span.start)).last()?,
                shell,
                told,
            ),
            _ => part.text().map(Into::into),
        }
    }

    /// What `ps -p $$`, `type -t`, or a function that names the shell prints.
    fn printed(self, site: Site<'p>, shell: Shell, told: &Cell<bool>) -> Option<String> {
        let asks_process = |it: Site| {
            let mut mentions_pid = it.arguments().iter().filter(|word| word.mentions("$"));
            matches!(it.name(), "ps" | "readlink") && mentions_pid.next().is_some()
        };
        if site.subtree().take(LARGEST_PREDICATE).any(asks_process) {
            told.set(true);
            return Some(shell.name().to_owned());
        }
        let function = site.callee().unwrap_or(site);
        if self.level == 0 || function.subtree().len() > LARGEST_PREDICATE {
            return None;
        }
        let below = Judge { level: self.level - 1, ..self };
        let mut printers = function.subtree().filter(|it| matches!(it.name(), "echo" | "printf"));
        let printer = printers.find(|it| {
            let reach = it.reach_at(below.level);
            told.set(told.get() || !(function.reach_at(below.level) - reach).is_empty());
            reach.contains(shell)
        })?;
        below.text(printer, printer.arguments().last()?, shell, told)
    }

    fn parameter(
        self,
        site: Site<'p>,
        parameter: &'p Parameter<'p>,
        shell: Shell,
        told: &Cell<bool>,
    ) -> Option<String> {
        let value = self.variable(site, parameter.name, shell, told)?;
        let value = match (&parameter.operator, value.is_empty()) {
            (None, _) => value,
            (Some(operator), is_empty) => match (operator.kind, is_empty) {
                (OperatorKind::Default, true) | (OperatorKind::Alternative, false) => {
                    self.text(site, &operator.operand, shell, told)?
                }
                (OperatorKind::Default, false) | (_, true) => value,
                (OperatorKind::Trim, false) if operator.symbol == "##" => {
                    value.rsplit(['/', '-']).next()?.to_owned()
                }
                (OperatorKind::Trim, false) if operator.symbol == "%%" => {
                    value.split('.').next()?.to_owned()
                }
                _ => return None,
            },
        };
        match parameter.marks {
            "" => Some(value),
            "#" => Some(value.len().to_string()),
            "+" => Some(u8::from(!value.is_empty()).to_string()),
            _ => None,
        }
    }

    pub fn variable(
        self,
        site: Site<'p>,
        name: &str,
        shell: Shell,
        told: &Cell<bool>,
    ) -> Option<String> {
        if let Some(value) = targets::telltale_value(name, shell) {
            told.set(true);
            return Some(value.to_owned());
        }
        if let Ok(position) = name.parse::<usize>() {
            return Some(self.call?.arguments().get(position.checked_sub(1)?)?.constant()?.into());
        }
        let below = Judge { level: self.level.checked_sub(1)?, call: None, ..self };
        let here = site.reach_at(below.level);
        let reaching = site.reaching(name);
        let is_guarded = |at: Site| !(here - at.reach_at(below.level)).is_empty();
        let is_flag = reaching.assignments.iter().any(|it| is_guarded(it.site));
        told.set(told.get() || is_flag);
        let mut candidates =
            reaching.assignments.iter().filter(|it| it.site.reach_at(below.level).contains(shell));
        let Some(latest) = candidates.next() else { return is_flag.then(String::new) };
        if !is_guarded(latest.site) && candidates.next().is_some() {
            return None;
        }
        match latest.write.what {
            Written::Scalar(word) if !latest.write.appends => {
                below.text(latest.site, word, shell, told)
            }
            Written::Declared | Written::Unset => Some(String::new()),
            _ => None,
        }
    }
}
