//! What a file shows of the shells that it serves, apart from its shebang.

use crate::semantic::{NodeId, Project, Site, Unit};
use crate::syntax::CommandKind;
use crate::targets::{Dialect, Shells};

/// The shells that people type at, and whose start-up files source libraries.
pub const LOGIN_DIALECTS: [Dialect; 2] = [Dialect::Bash, Dialect::Zsh];

/// The test by which a library shows that it serves both bash and zsh. A program that only ever
/// starts under its shebang may test for zsh too, by mistake, to find its user's shell.
pub fn test_for_both(project: &Project, unit: &Unit) -> Option<NodeId> {
    let is_for_zsh = unit.written_for == Some(Dialect::Zsh);
    let names: &[&str] = if is_for_zsh { &["BASH_VERSION"] } else { &["ZSH_VERSION", "ZSH_NAME"] };
    let is_spelt = |name: &&str| memchr::memmem::find(&unit.source.text, name.as_bytes()).is_some();
    if !names.iter().any(is_spelt) || unit.shebang.is_some() && !project.is_library(unit) {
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

/// Of the two shells that a library tests for, those that surely run it. `tool.bash` may test for
/// zsh to turn it away, and a copy in one shell's dotfiles keeps the tests of its original.
pub fn surely_served(project: &Project, unit: &Unit) -> Shells {
    let is_library = |it: &Unit| it.is_file() && (it.shebang.is_none() || project.is_library(it));
    match unit.named_for {
        Some(named) => named.into(),
        None if project.sourcing_sites(unit).any(|it| is_library(it.unit)) => Shells::NONE,
        None => LOGIN_DIALECTS.into_iter().collect(),
    }
}
