//! Traps, their handlers, and the commands that they guard.

use itertools::Itertools;

use super::jobs::Job;
use super::kills::{Kill, signal_name};
use super::wording::{is_work, names};
use crate::checks::lifecycle::vocabulary::{self, has_word};
use crate::semantic::trace::{outlines, program};
use crate::semantic::{EmbeddedAs, Site, calls};
use crate::syntax::Word;

/// How many traps of a family are looked at for one command.
pub const MOST_TRAPS: usize = 64;

#[derive(Clone)]
pub struct Trap<'p> {
    pub site: Site<'p>,
    /// `None` where the trap is taken away.
    pub handler: Option<&'p Word<'p>>,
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
        // As in `trap … $SIGNALS`, or in a loop over signals.
        let texts = signals.iter().flat_map(|it| outlines(site, it)).join(" ");
        let name = |it: &str| if it == "0" { "EXIT".to_owned() } else { signal_name(it) };
        Some(Trap { site, handler, signals: texts.split_whitespace().map(name).collect() })
    }

    /// Those in the files that share a shell with this command.
    pub fn in_family(site: Site<'p>) -> impl Iterator<Item = Trap<'p>> {
        site.calls("trap").take(MOST_TRAPS).filter_map(Trap::at)
    }

    pub fn catches(&self, signal: &str) -> bool {
        self.signals.iter().any(|it| it == signal)
    }

    /// The commands of the handler, with those of the functions that it calls.
    pub fn commands(&self) -> Vec<Site<'p>> {
        calls::in_shell(self.statements())
    }

    pub fn statements(&self) -> impl Iterator<Item = Site<'p>> {
        let project = self.site.project;
        calls::embedded(self.site, &[EmbeddedAs::Trap]).flat_map(|unit| project.top_level(unit))
    }

    /// Whether the handler runs text or a function that is not in sight, and so may do anything.
    pub fn is_opaque(&self) -> bool {
        let is_opaque = |site: &Site| {
            let is_baked_in = site.name_word().is_some_and(|it| site.unit.is_placeholder(it.span));
            let is_lost_function = site.callee().is_none()
                && (site.name().contains('_') || has_word(site.name(), vocabulary::HANDLERS))
                && !site.name().contains(['/', '.']);
            is_baked_in
                || is_lost_function
                || site.name() == "eval"
                || site.name().is_empty() && !site.words().is_empty() && program(*site).is_empty()
        };
        let commands = self.commands();
        commands.is_empty() || commands.iter().any(is_opaque)
    }

    pub fn may_stop(&self, job: &Job) -> bool {
        let stops_job = |kill: Kill| {
            let trace = kill.trace();
            kill.is_by_name
                || kill.hits_own_shell()
                || job.is_killed_by(&kill)
                || trace.runs(&["jobs", "pgrep", "pidof", "ps"]).is_some()
                || !trace.files.is_empty()
        };
        // `redis-cli shutdown` for `redis-server`, or `nginx -s quit`.
        let family = |name: &str| vocabulary::words(name).into_iter().next();
        let asks_to_stop = |it: &Site| {
            is_work(*it)
                && has_word(&names(*it), vocabulary::QUITS)
                && family(&program(*it)) == family(&job.name())
        };
        let commands = self.commands();
        commands.iter().any(asks_to_stop) || Kill::among(commands).any(stops_job)
    }

    /// What follows the trap in its shell, until another one takes its place for the signal.
    pub fn guarded(&self, signal: &str) -> Vec<Site<'p>> {
        let replaces = |site: &Site| Trap::at(*site).is_some_and(|it| it.catches(signal));
        let mut later = self.site.after().collect::<Vec<_>>();
        if !self.site.is_in_subshell() {
            let call = self.site.function().and_then(|function| function.callers().next());
            later.extend(call.into_iter().flat_map(Site::after));
        }
        calls::in_shell(later).into_iter().take_while(|it| !replaces(it)).collect()
    }
}
