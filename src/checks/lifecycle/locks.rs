//! `nested-lock` and `inherited-lock`: a `flock` is held for longer than the script means to.

use super::CheckContext;
use super::facts::jobs::{Job, is_backgrounded};
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::facts::wording::is_in_test;
use crate::base::rule::Rule;
use crate::semantic::trace::outlines;
use crate::semantic::{Site, calls};
use crate::syntax::{Descriptor, Redirect};

/// A `flock` that takes a lock, on a file that is opened for it.
struct Lock<'p> {
    site: Site<'p>,
    /// The command that opens the file.
    opener: Site<'p>,
    files: Vec<String>,
    /// `None` where `flock` opens the file itself.
    descriptor: Option<u32>,
}

impl<'p> Lock<'p> {
    fn at(site: Site<'p>) -> Option<Lock<'p>> {
        let flags =
            (site.name() == "flock").then(|| site.flags("wE")).filter(|it| !it.has_any("us"))?;
        let operand = flags.operands.first()?;
        let Some(number) = site.constant(operand).and_then(|it| it.parse().ok()) else {
            let files = outlines(site, operand);
            return (flags.operands.len() > 1).then_some(Lock {
                site,
                opener: site,
                files,
                descriptor: None,
            });
        };
        let opens = |it: &&Redirect| it.descriptor == Descriptor::Number(number);
        let holders = site.lineage_in_scope().chain(site.before().filter(|it| it.name() == "exec"));
        let (opener, file) =
            { holders }.find_map(|it| Some((it, it.command().redirects.iter().find(opens)?)))?;
        Some(Lock { site, opener, files: outlines(opener, &file.target), descriptor: Some(number) })
    }

    /// What runs while it is held. `follow` gives the commands of some statements.
    fn while_held(&self, follow: impl Fn(Vec<Site<'p>>) -> Vec<Site<'p>>) -> Vec<Site<'p>> {
        let is_inside = |it: &Site| self.opener.name() == "exec" || self.opener.contains(*it);
        let calls = self.site.function().into_iter().flat_map(Site::callers).take(1);
        let later = self
            .site
            .after()
            .chain(calls.filter(|_| self.opener.name() == "exec").flat_map(Site::after))
            .take_while(is_inside)
            .chain(Some(self.site).filter(|it| *it == self.opener));
        let lets_go = |it: &Site| {
            it.name() == "flock" && it.flags("wE").has('u')
                || it.name() == "exec"
                    && it.command().redirects.iter().any(|it| it.target.plain() == Some("-"))
        };
        follow(later.collect()).into_iter().take_while(|it| !lets_go(it)).collect()
    }
}

pub fn nested(context: &CheckContext) {
    for outer in context.calls("flock").filter_map(Lock::at) {
        // Two names that end in an argument may well be two files.
        let is_same = |file: &String| {
            outer.files.contains(file) && !file.contains("$1") && !file.contains("$2")
        };
        let is_reopened = |it: &Lock| {
            let replaces_own =
                it.opener.name() == "exec" && it.opener.unit.id == outer.opener.unit.id;
            it.opener != outer.opener
                && !replaces_own
                && it.files.len() == 1
                && is_same(&it.files[0])
        };
        let held = outer.while_held(|it| {
            calls::with_scripts(it.into_iter().filter(|it| Job::at(*it).is_none()))
        });
        let inner = held.iter().filter_map(|it| Lock::at(*it)).find(is_reopened);
        let Some(inner) = inner.filter(|it| it.site.conditions().next().is_none()) else {
            continue;
        };
        let message = "this lock is still held when the code that it calls asks for it, which then waits or gives up";
        context
            .report(
                Rule::NestedLock,
                outer.site,
                message,
                "take the lock in only one of the two places",
            )
            .relate(inner.site, "the same file is locked again here");
    }
}

pub fn inherited(context: &CheckContext) {
    for lock in context.calls("flock").filter_map(Lock::at).filter(|it| !is_in_test(it.site)) {
        let Some(number) = lock.descriptor else { continue };
        // `flock -u` lets go for every process that shares the descriptor.
        if lock.site.calls("flock").any(|it| it.flags("wE").has('u')) {
            continue;
        }
        let closes = |it: &Redirect| {
            it.descriptor == Descriptor::Number(number) && it.target.plain() == Some("-")
        };
        // A script that does not wait for the lock may mean its one daemon to hold it.
        let may_hand_over = |job: &Job| {
            lock.site.flags("wE").has('n') && !job.site.repeats() && !lock.site.after().any(stays)
        };
        let outlives = |site: Site| match Job::at(site) {
            Some(job) => {
                let is_daemon = job.is_detached() || job.pid_file().is_some();
                is_daemon && !may_hand_over(&job) && !ends_with_script(&job)
            }
            None => Tmux::at(site).any(|it| may_start_server(&it)),
        };
        let keeps_it = |site: &Site| {
            let mut around = site.lineage_in_scope().chain(site.subtree());
            let calls = site.function().into_iter().flat_map(Site::callers);
            !around.any(|it| it.command().redirects.iter().any(closes))
                && !{ calls }.any(|it| it.redirects_in_force().any(closes))
        };
        let heir =
            lock.while_held(calls::in_shell).into_iter().filter(keeps_it).find(|it| outlives(*it));
        let Some(heir) = heir else { continue };
        let who =
            if Job::at(heir).is_some() { "this job" } else { "a tmux server that starts here" };
        let message = format!(
            "{who} inherits descriptor {number}, and holds the lock after the script has ended"
        );
        context
            .report(Rule::InheritedLock, heir, message, format!("add `{number}>&-` to the command"))
            .relate(lock.site, "the lock");
    }
}

fn ends_with_script(job: &Job) -> bool {
    let is_waited_for = || job.site.after().any(|it| it.subtree().any(|it| it.name() == "wait"));
    is_waited_for() || Trap::in_family(job.site).any(|it| it.catches("EXIT") && it.may_stop(job))
}

/// Only the first session on a socket does.
fn may_start_server(tmux: &Tmux) -> bool {
    let is_alike = |it: Tmux| it.is("new-session") && it.private_socket() == tmux.private_socket();
    tmux.is("new-session") && !Tmux::among(tmux.site.before()).any(is_alike)
}

fn stays(statement: Site) -> bool {
    calls::in_shell([statement]).into_iter().any(|it| it.is_endless() && !is_backgrounded(it))
}
