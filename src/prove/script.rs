//! The text of a run, parsed together with the text that it hands to a shell.

use regex::Regex;
use rustc_hash::FxHashSet;

use super::runtime::Runtime;
use crate::chain;
use crate::semantic::commands::launch::program_name;
use crate::semantic::{Project, Site, Unit};
use crate::syntax::{
    CommandKind, Descriptor, FormKind, Redirect, RedirectKind, Word, is_name_byte,
};
use crate::targets::{self, Shells};

pub struct Script<'t> {
    pub text: &'t str,
    pub shells: Shells,
    pub runtimes: Vec<Runtime>,
    project: Project,
}

impl<'t> Script<'t> {
    /// The last of the shells is the one that it was written for.
    pub fn parse(text: &'t str, shells: &[impl Into<Runtime> + Copy]) -> Script<'t> {
        let runtimes: Vec<Runtime> = shells.iter().map(|&it| it.into()).collect();
        let written_for = runtimes.last().expect("some shell runs it").shell.dialect();
        let project = chain::of_text(text, written_for);
        Script { text, shells: runtimes.iter().map(|it| it.shell).collect(), runtimes, project }
    }

    pub fn units(&self) -> &[Unit] {
        &self.project.units
    }

    /// The commands that may run, in embedded text too.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let all: Vec<Site> = self.units().iter().flat_map(|it| self.project.sites(it)).collect();
        let is_unused = |name: &str| {
            !targets::is_called_by_shell(name) && self.text.matches(name).nth(1).is_none()
        };
        let unused: FxHashSet<Site> =
            all.iter().copied().filter(|it| it.function_name().is_some_and(is_unused)).collect();
        let is_used = |site: &Site| {
            let mut hosts = std::iter::successors(Some(*site), |it| it.embedder());
            !hosts.any(|it| it.lineage().any(|it| unused.contains(&it)))
        };
        let used: Vec<Site> = all.iter().copied().filter(is_used).collect();
        // A name that is put together may be that of any function.
        let computes_name =
            |it: &Site| it.name() == "eval" || it.name().is_empty() && !it.words().is_empty();
        if used.iter().any(computes_name) { all } else { used }
    }
}

/// The builtin or the outside program that a command runs. It is empty for a function.
pub fn program(site: Site) -> String {
    let name = site.launched().first().and_then(program_name);
    name.filter(|_| site.callee().is_none()).unwrap_or_default().into_owned()
}

/// The names of variables and programs in some text.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii() || !is_name_byte(c as u8)).filter(|it| !it.is_empty())
}

pub fn is_null(redirect: &Redirect) -> bool {
    redirect.target.constant().is_some_and(|it| it == "/dev/null" || it == "-")
}

/// Whether a command's redirections keep its errors, or another descriptor, where they can be read.
pub fn merges_streams(site: Site) -> bool {
    let redirects = &site.command().redirects;
    let discards_output = redirects.first().is_some_and(|it| it.diverts(1) && is_null(it));
    let merges = |it: &Redirect| {
        let is_second_stream =
            matches!(it.descriptor, Descriptor::Number(2..) | Descriptor::Variable)
                && !it.symbol.starts_with('<');
        let is_discarded = is_null(it) || discards_output && it.target.plain() == Some("1");
        (is_second_stream || it.kind == RedirectKind::WriteBoth) && !is_discarded
    };
    redirects.iter().any(merges)
        || site.subtree().take(2).any(|it| it.command().has_form(FormKind::PipeBoth))
}

/// Whether what this command writes to standard error may end up in what is compared.
pub fn has_merged_streams(site: Site, all: &[Site]) -> bool {
    let reaches_far = |it: Site| {
        let leads_elsewhere = |it: Site| it.callee().is_some() || it.edges().next().is_some();
        it.name() == "exec" || it.subtree().any(leads_elsewhere)
    };
    let is_around = |it: Site| it != site || !matches!(it.kind(), CommandKind::Pipeline(_));
    site.lineage().any(|it| is_around(it) && merges_streams(it))
        || all.iter().any(|&it| merges_streams(it) && reaches_far(it))
}

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub fn has_flag(word: &Word, letters: &str) -> bool {
    let text = word.leading_text().0;
    text.starts_with('-') && !text.starts_with("--") && text.contains(|c| letters.contains(c))
}

/// Those with no `$` before them. Arithmetic, `let` and indirection read a variable by such a name.
pub fn bare_names_in(text: &str) -> impl Iterator<Item = &str> {
    names_in(text).filter(move |name| {
        let before = &text[..name.as_ptr() as usize - text.as_ptr() as usize];
        !before.ends_with('$') && !before.ends_with("${")
    })
}
