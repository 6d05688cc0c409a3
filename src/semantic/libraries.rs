//! Files that are not meant to be run as they are, whatever their shebang says.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Project, Site, Slot, Unit};
use crate::targets;

impl Unit {
    /// Whether it has a tag of ERB, or a line or a value that begins with one of Mustache, Jinja or Go.
    pub fn is_template(&self) -> bool {
        static TAG: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m-u)^[ \t]*(\{\{[-!#/^>{ ]*[A-Za-z]|\{%|<%)|<%=|=\{\{ ")
                .expect("the pattern is valid")
        });
        *self.is_template.get_or_init(|| TAG.is_match(&self.source.text))
    }
}

impl Project {
    /// Whether running it as a program would do nothing, or fail, so that it must be for sourcing.
    pub fn is_library(&self, unit: &Unit) -> bool {
        let top_level = || self.sites(unit).filter(|it| it.function().is_none());
        let only_defines = |site: Site| {
            let is_setting = targets::is_builtin(site.name())
                && !matches!(
                    site.name(),
                    "echo" | "printf" | "print" | "read" | "exec" | "exit" | "kill"
                );
            let is_aside =
                |it: Site| matches!(it.slot(), Slot::Substitution(_) | Slot::Condition(_));
            site.words().is_empty() || is_setting || site.lineage().any(is_aside)
        };
        let defines_function = || top_level().any(|it| it.function_name().is_some());
        let ends_by_sourcing =
            || self.top_level(unit).last().is_some_and(|it| matches!(it.name(), "." | "source"));
        top_level().any(|it| it.name() == "return" && !it.is_in_subshell())
            || self.is_for_prompt(unit)
            || top_level().all(only_defines) && defines_function() && !ends_by_sourcing()
    }

    /// Whether its top level sets up a shell that someone types at.
    pub fn is_for_prompt(&self, unit: &Unit) -> bool {
        let Some(first) = self.top_level(unit).next() else { return false };
        let at_top = |name| first.calls_in_unit(name).filter(|it| it.function().is_none());
        let has_no_use = |alias: Site| {
            let names = alias.arguments().iter().map(|it| it.leading_text().0);
            { names }.any(|it| it.split_once('=').is_some_and(|(name, _)| !unit.calls(name)))
        };
        at_top("alias").filter(|it| has_no_use(*it)).nth(1).is_some()
            || ["complete", "compdef", "bind", "bindkey", "zle"]
                .into_iter()
                .flat_map(at_top)
                .next()
                .is_some()
    }
}
