//! `unsafe-lock-file`: a lock that is made of plain files lets two runs in, or none.

use super::CheckContext;
use super::facts::comparisons::tested_file;
use super::facts::jobs::pid_file_written;
use super::facts::kills::Kill;
use super::facts::releases::{Release, Thing};
use super::facts::traps::Trap;
use super::facts::wording::{is_in_test, is_message, literal_text, names, names_in};
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::spelling;
use crate::semantic::{Branches, Site, Slot, calls};
use crate::syntax::Word;

const RULE: Rule = Rule::UnsafeLockFile;
/// How many statements before an `rmdir` are searched for the removal of what it holds.
const NEARBY: usize = 4;

pub fn check(context: &CheckContext) {
    if context.sites().next().is_none_or(is_in_test) {
        return;
    }
    for wait in context.sites().filter(|it| it.is_loop()) {
        taken_in_two_steps(context, wait);
        taken_over(context, wait);
    }
    context.traps().filter(|it| it.catches("EXIT")).for_each(|it| freed_by_loser(context, &it));
    context.calls("rmdir").for_each(|it| never_freed(context, it));
}

/// `while [ -f lock ]; do sleep 1; done; touch lock`
fn taken_in_two_steps(context: &CheckContext, wait: Site) {
    let mut tests = wait.children_in(Slot::Condition(0)).flat_map(Site::subtree);
    let Some((test, (file, false))) = tests.find_map(|it| Some((it, tested_file(it)?))) else {
        return;
    };
    let lock = Thing::of(test, file);
    let creates = |site: &Site| {
        let written = site.command().redirects.iter().filter(|it| it.diverts(1));
        let touched = site.arguments().iter().filter(|_| site.name() == "touch");
        written.map(|it| &it.target).chain(touched).any(|it| lock.is(&Thing::of(*site, it)))
    };
    let Some(creation) = wait.after().flat_map(Site::subtree).find(creates) else { return };
    let is_atomic = creation.is_status_tested() || creation.is_in_subshell();
    if has_word(&names_in(file), vocabulary::LOCKS) && !is_atomic {
        let message = "the test and the creation are two steps, so two runs that wait here can both take the lock";
        let advice = "take it in one step: `until mkdir \"$lock\" 2>/dev/null; do sleep 1; done`";
        context.report(RULE, test, message, advice).relate(creation, "it is created here");
    }
}

/// `until mkdir lock; do kill -0 "$holder" || rm -rf lock; sleep 1; done`
fn taken_over(context: &CheckContext, wait: Site) {
    let own =
        || wait.subtree().filter(|it| it.lineage_in_scope().find(|it| it.is_loop()) == Some(wait));
    let Some(attempt) = own().find(|it| it.name() == "mkdir" && it.is_status_tested()) else {
        return;
    };
    let is_lock = |it: &Release| it.site.name() == "rm" && it.thing.is_named_by(attempt);
    let finds_holder_dead =
        |it: Site| wait.contains(it) && Kill::at(it).is_some_and(|it| it.signal == "0");
    let mut removals = Release::among(own()).filter(is_lock).map(|it| it.site);
    let removal = removals.find(|it| it.before().flat_map(Site::subtree).any(finds_holder_dead));
    // A second lock may guard the takeover.
    let is_guarded = own().any(|it| it != attempt && matches!(it.name(), "mkdir" | "flock" | "mv"));
    if let Some(removal) = removal.filter(|_| !is_guarded && own().any(|it| it.name() == "sleep")) {
        let message = "two runs that wait here both find the holder dead, and the slower one removes the lock that the other has just taken";
        let advice = "use a lock that ends with its holder: `exec 9>FILE; flock 9`";
        context.report(RULE, removal, message, advice).relate(attempt, "the lock is taken here");
    }
}

/// `rmdir "$lock"`, where the holder has written `$lock/pid`.
fn never_freed(context: &CheckContext, rmdir: Site) {
    let Some(lock) = rmdir.flags("").operands.first().map(|it| spelling(rmdir, it)) else { return };
    let is_inside = |site: Site, word: &Word| spelling(site, word).starts_with(&format!("{lock}/"));
    let mut writers = context.calls("echo").chain(context.calls("printf"));
    let writer = writers.find(|it| pid_file_written(*it).is_some_and(|file| is_inside(*it, file)));
    // After a write that has failed, the folder is empty.
    let empties = |it: Site| {
        matches!(it.name(), "rm" | "mv" | "unlink" | "find")
            || pid_file_written(it).is_some() && it.is_status_tested()
    };
    let around = || {
        calls::in_shell(
            rmdir
                .before()
                .filter(|it| it.function_name().is_none())
                .take(NEARBY)
                .chain(rmdir.parent()),
        )
    };
    if let Some(writer) =
        writer.filter(|_| rmdir.shrugs_off_failure() && !around().into_iter().any(empties))
    {
        let message =
            "the folder still holds its pid file, so this fails in silence and the lock stays";
        context
            .report(RULE, rmdir, message, "remove the pid file first")
            .relate(writer, "the file is written here")
            .only_misleads();
    }
}

/// The trap is set before the script knows that the lock is its own.
fn freed_by_loser(context: &CheckContext, trap: &Trap) {
    let handler = trap.commands();
    // A handler that looks at the owner, or at a flag, may well spare another run's lock.
    let is_blind = |release: &Release| {
        let asks_only_if_there = |test: Site| {
            tested_file(test).is_some_and(|(it, _)| release.thing.is(&Thing::of(test, it)))
        };
        let calls = release.site.function().into_iter().flat_map(Site::callers);
        let steps = calls.filter(|it| handler.contains(it)).chain([release.site]);
        let mut guards =
            steps.flat_map(Site::guards).filter(|it| !it.words().is_empty() || it.is_test());
        guards.all(asks_only_if_there)
    };
    let removals = Release::among(handler.iter().copied());
    for release in removals.filter(|it| matches!(it.site.name(), "rm" | "rmdir")).filter(is_blind) {
        let refuses = |attempt: &Site| {
            let taken = match tested_file(*attempt) {
                Some((file, is_negated)) if release.thing.is(&Thing::of(*attempt, file)) => {
                    Branches::of(*attempt)
                        .filter(|_| !is_negated)
                        .map(|it| (it.statement, it.on_success))
                }
                None if attempt.name() == "mkdir" && release.thing.is_named_by(*attempt) => {
                    Branches::of(*attempt).map(|it| (it.statement, it.on_failure))
                }
                _ => None,
            };
            taken.is_some_and(|(statement, side)| {
                let side = calls::in_shell(side.into_iter().filter(|it| statement.contains(*it)));
                let says_so = |it: &Site| {
                    is_message(*it) && has_word(&literal_text(*it), vocabulary::ALREADY_RUNNING)
                };
                let is_lock = has_word(&names(release.site), vocabulary::LOCKS)
                    && attempt.name() == "mkdir"
                    && !attempt.flags("m").has('p');
                side.iter().all(|it| it.name() != "trap")
                    && side.iter().any(|it| it.exits())
                    && (is_lock || side.iter().any(says_so))
            })
        };
        let later = trap.guarded("EXIT");
        let Some(attempt) = later.into_iter().filter(|it| !handler.contains(it)).find(refuses)
        else {
            continue;
        };
        let message = "a second start that is refused runs this handler too, which removes the first one's lock";
        context
            .report(RULE, trap.site, message, "set the trap only once the lock is taken")
            .relate(attempt, "the second start is refused here")
            .relate(release.site, "the removal");
        return;
    }
}
