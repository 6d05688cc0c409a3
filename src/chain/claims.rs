//! What a file shows of the shells that it serves, apart from its shebang.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::semantic::{NodeId, Project, Site, Unit};
use crate::syntax::CommandKind;
use crate::targets::{Dialect, Shells, Targets, dialects_named};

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

/// Whether users are surely meant to source this library in whatever shell they type at, or only
/// may be. `None` if they are not.
pub fn is_for_login_shells(project: &Project, unit: &Unit, targets: Targets) -> Option<bool> {
    static USAGE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?mi-u)^#.*(\bsourced?\b|[:#] +\. |\.(bashrc|zshrc|\w*profile)\b).*";
        Regex::new(pattern).expect("the pattern is valid")
    });
    static START_UP: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\.(bashrc|zshrc|\w*profile)\b|your (\w+ )?(shell|terminal|rc)\b";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let is_alone = !targets.is_empty() && project.edges_to(unit).next().is_none();
    let is_sourced = || unit.shebang.is_none() || project.is_library(unit);
    if !is_alone || unit.named_for.is_some() || !is_sourced() {
        return None;
    }
    let usage: Vec<&[u8]> = USAGE.find_iter(&unit.source.text).map(|it| it.as_bytes()).collect();
    let usage = String::from_utf8_lossy(&usage.join(&b' ')).into_owned();
    let path = unit.source.path.file_name().unwrap_or_default().to_string_lossy();
    // One that speaks of a single shell is for that shell's users.
    if dialects_named(&format!("{path} {usage}")).is_some_and(|it| it.len() < 2) {
        return None;
    }
    let is_sure = START_UP.is_match(usage.as_bytes())
        || unit.shebang.is_none() && (!usage.is_empty() || project.is_library(unit));
    (is_sure || project.is_for_prompt(unit)).then_some(is_sure)
}
