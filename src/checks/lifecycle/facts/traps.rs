//! Traps, what their handlers release, and which one is in force.

use super::kills::{Kill, signal_name};
use super::tmux::Tmux;
use super::trace::{Trace, outlines, program};
use super::wording::has_word;
use super::{control, reach};
use crate::chain::{Host, Site};
use crate::syntax::Word;

#[derive(Clone)]
pub struct Trap<'p> {
    pub site: Site<'p>,
    /// `None` where the trap is taken away.
    pub handler: Option<&'static Word>,
    signals: Vec<String>,
}

impl<'p> Trap<'p> {
    pub fn at(site: Site<'p>) -> Option<Trap<'p>> {
        let flags = (site.name() == "trap").then(|| site.flags(""))?;
        let (handler, signals) = match flags.operands {
            _ if !flags.flags.is_empty() => return None,
            [handler, signals @ ..] if !signals.is_empty() => {
                (Some(handler).filter(|it| it.constant().as_deref() != Some("-")), signals)
            }
            signals => (None, signals),
        };
        let name = |word: &'static Word| match site.constant(word).unwrap_or_default() {
            number if number == "0" => "EXIT".to_owned(),
            name => signal_name(&name),
        };
        Some(Trap { site, handler, signals: signals.iter().map(name).collect() })
    }

    /// Those in the files that share a shell with this command.
    pub fn in_family(site: Site<'p>) -> impl Iterator<Item = Trap<'p>> {
        site.calls("trap").filter_map(Trap::at)
    }

    pub fn catches(&self, signal: &str) -> bool {
        self.signals.iter().any(|it| it == signal)
    }

    /// The commands of the handler, with those of the functions that it calls.
    pub fn commands(&self) -> Vec<Site<'p>> {
        reach::in_shell(self.statements())
    }

    pub fn statements(&self) -> impl Iterator<Item = Site<'p>> {
        let project = self.site.project;
        reach::embedded(self.site, &[Host::Trap]).flat_map(|unit| project.top_level(unit))
    }

    /// Whether the handler runs text or a function that is not in sight, and so may do anything.
    pub fn is_opaque(&self) -> bool {
        let is_opaque = |site: &Site| {
            let is_baked_in = site.name_word().is_some_and(|it| site.unit.is_placeholder(it.span));
            let is_lost_function = site.callee().is_none()
                && (site.name().contains('_')
                    || has_word(site.name(), &["cleanup", "die", "fail"]))
                && !site.name().contains(['/', '.']);
            is_baked_in
                || is_lost_function
                || site.name() == "eval"
                || site.name().is_empty() && !site.words().is_empty() && program(*site).is_empty()
        };
        let commands = self.commands();
        commands.is_empty() || commands.iter().any(is_opaque)
    }

    /// What follows the trap in its shell, until another one takes its place for the signal.
    pub fn guarded(&self, signal: &str) -> Vec<Site<'p>> {
        let replaces = |site: &Site| Trap::at(*site).is_some_and(|it| it.catches(signal));
        let mut later = control::after(self.site);
        if !control::is_in_subshell(self.site) {
            let call = self.site.function().and_then(|function| function.callers().next());
            later.extend(call.into_iter().flat_map(control::after));
        }
        reach::in_shell(later).into_iter().take_while(|it| !replaces(it)).collect()
    }
}

/// A command that removes or stops something.
pub struct Release<'p> {
    pub site: Site<'p>,
    /// The variables and the texts that name it.
    pub keys: Vec<String>,
}

impl<'p> Release<'p> {
    pub fn at(site: Site<'p>) -> Option<Release<'p>> {
        const VERBS: &[&str] = &["stop", "down", "kill", "rm", "remove", "delete", "unlock"];
        let name = program(site);
        let arguments = site.launched().get(1..)?;
        let has_verb = |word: &Word| word.plain().is_some_and(|it| VERBS.contains(&it));
        let operands: Vec<&'static Word> = if let Some(kill) = Kill::at(site) {
            kill.terminates().then(|| kill.arguments.iter().collect())?
        } else if let Some(tmux) = Tmux::at(site).find(Tmux::is_kill) {
            let named = tmux.target().or(site.launched().last());
            named.into_iter().collect()
        } else if matches!(&*name, "rm" | "rmdir" | "unlink" | "umount")
            || super::wording::is_work(site) && arguments.iter().take(4).any(has_verb)
        {
            arguments.iter().collect()
        } else {
            return None;
        };
        let operands = operands.into_iter().filter(|word| !word.leading_text().0.starts_with('-'));
        Some(Release { site, keys: operands.flat_map(|word| keys(site, word)).collect() })
    }

    pub fn among(sites: impl IntoIterator<Item = Site<'p>>) -> impl Iterator<Item = Release<'p>> {
        sites.into_iter().filter_map(Release::at)
    }

    /// Whether a word of this command names the same thing.
    pub fn is_named_by(&self, site: Site) -> bool {
        let mut is_named = false;
        site.command().each_word(&mut |word, _| {
            is_named = is_named || keys(site, word).iter().any(|key| self.is_key(key));
        });
        is_named
    }

    /// A path also names the folder that it is in.
    fn is_key(&self, text: &str) -> bool {
        let names = |key: &String| {
            text.strip_prefix(key).is_some_and(|it| it.is_empty() || it.starts_with('/'))
        };
        self.keys.iter().any(names)
    }
}

/// The texts that a word can have, and the variables that it takes as a whole.
pub fn keys(site: Site, word: &'static Word) -> Vec<String> {
    let mut keys = outlines(site, word);
    // Every pid is `$!`, and every first argument `$1`.
    keys.retain(|key| {
        !key.starts_with('$') || key[1..].starts_with(|c: char| c.is_alphabetic() || c == '_')
    });
    if word.sole_part().is_some() {
        let reads = Trace::of(site, [word]).reads.into_iter().map(|(_, name)| name);
        let is_own = |name: &String| {
            crate::syntax::is_name(name) && !matches!(&**name, "HOME" | "TMPDIR" | "PWD")
        };
        keys.extend(
            reads
                .filter(is_own)
                .take(if keys.iter().any(|it| it.contains('/')) { 1 } else { 4 })
                .map(|name| format!("${name}")),
        );
    }
    keys
}
