//! What a file shows of the shells that it serves, apart from its shebang.

use crate::semantic::{NodeId, Project, Site, Slot, Unit};
use crate::syntax::CommandKind;
use crate::targets::{self, Dialect};

/// The shells that people type at, and whose start-up files source libraries.
pub const LOGIN_DIALECTS: [Dialect; 2] = [Dialect::Bash, Dialect::Zsh];

/// The test by which a library shows that it serves both bash and zsh. A program that only ever
/// starts under its shebang may test for zsh too, by mistake, to find its user's shell.
pub fn test_for_both(project: &Project, unit: &Unit) -> Option<NodeId> {
    let is_for_zsh = unit.written_for == Some(Dialect::Zsh);
    let names: &[&str] = if is_for_zsh { &["BASH_VERSION"] } else { &["ZSH_VERSION", "ZSH_NAME"] };
    let is_spelt = |name: &&str| memchr::memmem::find(&unit.source.text, name.as_bytes()).is_some();
    if !names.iter().any(is_spelt) || unit.shebang.is_some() && !is_library(project, unit) {
        return None;
    }
    // The module of a larger program may test for zsh to learn about its user.
    let is_module = project.sourcing_sites(unit).next().is_some() && unit.shebang.is_some();
    let tests = |site: &Site| {
        names.iter().any(|name| site.reads(name))
            && !(is_module && site.function().is_some())
            && (site.is_test() || matches!(site.kind(), CommandKind::Case { .. }))
            && LOGIN_DIALECTS.iter().all(|it| site.is_decided_for((*it).into()))
    };
    let test = project.sites(unit).find(tests)?;
    // A file that turns one of them away serves only the other.
    let last = project.top_level(unit).last()?;
    let is_served = |dialect: &Dialect| {
        let mut inner = last.subtree().skip(usize::from(last.contains(test)));
        inner.any(|it| it.reach().contains(dialect.usual_shell()) && it != test)
    };
    LOGIN_DIALECTS.iter().all(is_served).then_some(test.node)
}

/// Whether running it as a program would do nothing, or fail, so that it must be for sourcing.
pub fn is_library(project: &Project, unit: &Unit) -> bool {
    let top_level = || project.sites(unit).filter(|it| it.function().is_none());
    let only_defines = |site: Site| {
        let is_setting = targets::is_builtin(site.name())
            && !matches!(
                site.name(),
                "echo" | "printf" | "print" | "read" | "exec" | "exit" | "kill"
            );
        let is_aside = |it: Site| matches!(it.slot(), Slot::Substitution(_) | Slot::Condition(_));
        site.words().is_empty() || is_setting || site.lineage().any(is_aside)
    };
    let defines_function = || top_level().any(|it| it.function_name().is_some());
    let ends_by_sourcing =
        || project.top_level(unit).last().is_some_and(|it| matches!(it.name(), "." | "source"));
    top_level().any(|it| it.name() == "return" && !it.is_in_subshell())
        || is_for_prompt(project, unit)
        || top_level().all(only_defines) && defines_function() && !ends_by_sourcing()
}

/// Whether its top level sets up a shell that someone types at.
pub fn is_for_prompt(project: &Project, unit: &Unit) -> bool {
    let Some(first) = project.top_level(unit).next() else { return false };
    let at_top = |name| first.calls_in_unit(name).filter(|it| it.function().is_none());
    let has_no_use = |alias: Site| {
        let names = alias.arguments().iter().map(|it| it.leading_text().0);
        { names }.any(|it| it.split_once('=').is_some_and(|(name, _)| !unit.calls(name)))
    };
    at_top("alias").filter(|it| has_no_use(*it)).nth(1).is_some()
        || ["complete", "compdef", "bind", "bindkey"].into_iter().flat_map(at_top).next().is_some()
}
