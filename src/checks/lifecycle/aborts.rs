//! `errexit-skips-cleanup`: under `set -e`, a `kill` or a `wait` fails in the ordinary course of things.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::releases::Release;
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::facts::wording::is_in_test;
use super::vocabulary::{self, is_one_of};
use crate::base::rule::Rule;
use crate::semantic::trace::program;
use crate::semantic::{Site, Slot, calls};
use crate::syntax::Redirect;

const RULE: Rule = Rule::ErrexitSkipsCleanup;
/// How many calls up a way is looked for on which `set -e` holds.
const MOST_LEVELS: usize = 4;
/// How many statements before a `wait` are searched for its `kill`.
const NEARBY: usize = 3;

pub fn check(context: &CheckContext) {
    let first = context.sites().next().filter(|it| !is_in_test(*it));
    if !first.is_some_and(|it| it.may_set_option("errexit")) {
        return;
    }
    let mut reported = FxHashSet::default();
    for site in context.sites().filter(|it| !it.words().is_empty()) {
        let Some((cause, skipped, advice)) = failed_wait(site).or_else(|| failed_kill(site)) else {
            continue;
        };
        if ends_on_failure(site, MOST_LEVELS) && reported.insert(site.function()) {
            let message = format!("{cause}, and `set -e` then ends the script here");
            context.report(RULE, site, message, advice).relate(skipped, "this is skipped");
        }
    }
}

/// Why it fails, a command that is then skipped, and the advice.
type Failure<'p> = (&'static str, Site<'p>, &'static str);

fn failed_wait(wait: Site<'_>) -> Option<Failure<'_>> {
    let pid = wait.flags("p").operands.last().filter(|_| wait.name() == "wait")?;
    if let Some(reader) = wait.later_siblings().next().filter(|it| it.may_see_status()) {
        let advice = "keep the status without failing: `rc=0; wait \"$pid\" || rc=$?`";
        return Some(("`wait` fails if the job did", reader, advice));
    }
    let name = pid.sole_parameter()?.name;
    let earlier = wait.earlier_siblings().take(NEARBY);
    let earlier = earlier.flat_map(|it| it.subtree().take_while(|it| !it.is_loop()));
    let kill = Kill::among(earlier).find(|it| it.arguments.iter().any(|it| it.mentions(name)))?;
    // A job that handles the signal may well end with 0.
    let mut jobs = wait.project.sites(wait.unit).filter_map(Job::at);
    let job = jobs.find(|it| it.is_killed_by(&kill));
    let handles_it =
        |it: &Site| it.name() == "trap" || is_one_of(&program(*it), vocabulary::GRACEFUL);
    let is_graceful = job.is_some_and(|it| calls::with_scripts([it.site]).iter().any(handles_it));
    let next = next_step(wait).filter(|_| !is_graceful || kill.signal == "KILL")?;
    Some(("`wait` fails for a job that the signal ended", next, "add `|| :` to the `wait`"))
}

fn failed_kill(site: Site<'_>) -> Option<Failure<'_>> {
    let kill = Kill::at(site).filter(|it| it.terminates() && !it.hits_own_shell());
    if kill.is_none() && !Tmux::at(site).any(|it| it.is_kill()) || site.name() == "xargs" {
        return None;
    }
    // Who hides the error expects it. A handler also runs after the process has crashed.
    let is_hidden = |it: &Redirect| it.target.plain() == Some("/dev/null");
    let next = match site.diverts_errors() && site.command().redirects.iter().any(is_hidden) {
        true => next_step(site),
        false => next_release(site),
    };
    let looks_first = |it: Site| {
        Kill::at(it).is_some_and(|it| it.signal == "0")
            || matches!(&*program(it), "ps" | "pgrep" | "pidof" | "lsof")
            || Tmux::at(it).any(|it| it.is("has-session") || it.call.command.starts_with("list-"))
    };
    let found = kill.map(|it| it.trace().commands).unwrap_or_default();
    let next = next.filter(|_| !site.guards().into_iter().chain(found).any(looks_first))?;
    Some(("this fails if there is nothing left to kill", next, "add `|| :` to the command"))
}

/// The next command that does something, in the function or after a call of it.
fn next_step(site: Site<'_>) -> Option<Site<'_>> {
    let calls = site.function().into_iter().flat_map(Site::callers);
    site.after().chain(calls.flat_map(Site::after)).find(|it| it.function_name().is_none())
}

/// A later cleanup of the handler that holds the command.
fn next_release(site: Site<'_>) -> Option<Site<'_>> {
    let is_in_handler = Trap::in_family(site).any(|it| it.commands().contains(&site));
    let later = calls::in_shell(site.after().take_while(|_| is_in_handler));
    Release::among(later).next().map(|it| it.site)
}

/// A condition around a call lifts `set -e` in the function, and so does `$(…)` in bash.
fn ends_on_failure(site: Site, levels: usize) -> bool {
    let is_lifted = |it: Site| matches!(it.slot(), Slot::Substitution(_) | Slot::Stage(_));
    let is_called_so = |function: Site| {
        levels > 0
            && function.callers().any(|it| !is_in_test(it) && ends_on_failure(it, levels - 1))
    };
    site.has_errexit()
        && !site.ignores_errexit()
        && !site.lineage_in_scope().any(is_lifted)
        && site.function().is_none_or(is_called_so)
}
