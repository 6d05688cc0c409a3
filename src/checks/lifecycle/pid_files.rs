//! `stale-pidfile`: a pid file is trusted after the process that wrote it may be gone.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::facts::comparisons::tested_file;
use super::facts::jobs::pid_file_written;
use super::facts::kills::{Kill, checks_identity};
use super::facts::wording::{is_in_test, is_message, literal_text, names};
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::{Trace, outlines, program, spelling};
use crate::semantic::{Branches, Site, calls};
use crate::syntax::{Flags, Word};

const RULE: Rule = Rule::StalePidfile;

pub fn check(context: &CheckContext) {
    if !["kill", "$$", "$!"].iter().any(|it| context.spells(it)) {
        return;
    }
    let mut reported = FxHashSet::default();
    let kills = context.sites().filter_map(Kill::at).filter(|it| !matches!(&*it.signal, "0" | "L"));
    for kill in kills.filter(|it| !is_in_test(it.site)) {
        let Some((reader, file)) = stored_pid(&kill) else { continue };
        // TERM and then KILL to one pid is one fault.
        if !reported.contains(&(reader, kill.site.function()))
            && !is_of_this_run(kill.site, reader, file)
            && !is_verified(&kill)
        {
            reported.insert((reader, kill.site.function()));
            let message = "after a crash or a reboot the stored pid may be another process's, and this signals it";
            let advice = "compare `ps -p \"$pid\" -o args=` with the command first, or hold a `flock` for as long as it runs";
            context.report(RULE, kill.site, message, advice).relate(reader, "the pid is read here");
        }
    }
    context.sites().filter(|it| it.is_test()).for_each(|test| presence(context, test));
}

/// By its own name, or by its folder's, as in `pids/web`.
fn is_pid_file(site: Site, file: &Word) -> bool {
    let names_pid = |text: &str| {
        let mut segments = text.rsplit('/');
        segments.next().is_some_and(|name| name.to_ascii_lowercase().contains("pid"))
            || segments.next().is_some_and(|folder| has_word(folder, vocabulary::PIDS))
    };
    names_pid(&spelling(site, file)) || outlines(site, file).iter().any(|it| names_pid(it))
}

/// The command that reads the pid which a kill signals, and the file that it reads.
fn stored_pid<'p>(kill: &Kill<'p>) -> Option<(Site<'p>, &'p Word<'p>)> {
    if kill.is_by_name {
        let flags = Flags::read(kill.arguments, "FPgsuU");
        let is_unchecked = flags.operands.is_empty() && !flags.has('L');
        return flags.value('F').filter(|_| is_unchecked).map(|file| (kill.site, file));
    }
    let trace = kill.trace();
    let is_called_pid = trace.reads.iter().any(|(_, name)| has_word(name, vocabulary::PIDS));
    let is_stored = |&(site, file): &(Site, &'p Word<'p>)| {
        (is_called_pid || is_pid_file(site, file))
            && !spelling(site, file).starts_with("/proc")
            && !spelling(site, file).starts_with("/dev")
    };
    trace.files.iter().copied().find(is_stored).filter(|_| !trace.reads("!"))
}

/// Whether the file lies in a folder of this run's own, or this run has written it.
fn is_of_this_run(kill: Site, reader: Site, file: &Word) -> bool {
    let names = outlines(reader, file);
    let is_same =
        |site: Site, word: &Word| outlines(site, word).iter().any(|it| names.contains(it));
    let writes = |site: Site| {
        let is_told = |pair: &[Word]| {
            pair[0].plain().is_some_and(|it| it.starts_with('-') && it.contains("pid"))
                && is_same(site, &pair[1])
        };
        pid_file_written(site).is_some_and(|word| is_same(site, word))
            || site.arguments().windows(2).any(is_told)
    };
    let traps =
        super::facts::traps::Trap::in_family(kill).filter(|it| it.commands().contains(&kill));
    let around_trap = traps.flat_map(|trap| trap.site.statements_in_scope());
    // A `case` or an `if` before the kill may have taken another branch.
    let earlier = kill.before().filter(|it| it.command().simple().is_some() || it.is_loop());
    Trace::of(reader, [file]).is_per_run()
        || calls::in_shell(earlier.chain(around_trap)).into_iter().any(writes)
}

fn is_verified<'p>(kill: &Kill<'p>) -> bool {
    let callers_of = |site: Site<'p>| site.function().into_iter().flat_map(Site::callers).take(4);
    let callers = callers_of(kill.site).flat_map(|it| callers_of(it).chain([it]));
    let files: Vec<String> =
        kill.trace().files.iter().flat_map(|(at, file)| outlines(*at, file)).collect();
    // A look at the process of another pid file says nothing of this one.
    let is_about_it = |site: &Site| {
        let read = Trace::of_command(*site).files;
        let mut stored = read.iter().filter(|(at, file)| is_pid_file(*at, file)).peekable();
        stored.peek().is_none()
            || stored.any(|(at, file)| outlines(*at, file).iter().any(|it| files.contains(it)))
    };
    let checks = |commands: Vec<Site>| {
        commands.into_iter().any(|it| checks_identity(&[it]) && is_about_it(&it))
    };
    checks(calls::in_shell(kill.site.before())) || callers.map(Site::guards).any(checks)
}

/// A start that is refused because the file is there.
fn presence(context: &CheckContext, test: Site) {
    let Some((file, is_negated)) = tested_file(test) else { return };
    let Some(branches) = Branches::of(test).filter(|_| !is_in_test(test)) else { return };
    let present = if is_negated { &branches.on_failure } else { &branches.on_success };
    let is_refusal = |it: &Site| it.exits() || it.name() == "return";
    let commands = || {
        present.iter().filter(|it| branches.statement.contains(**it)).flat_map(|it| it.subtree())
    };
    if !commands().any(|it| is_refusal(&it)) {
        return;
    }
    let says_running =
        |it: Site| is_message(it) && has_word(&literal_text(it), vocabulary::ALREADY_RUNNING);
    let writes_it = |it: Site| {
        pid_file_written(it).is_some_and(|own| outlines(it, own) == outlines(test, file))
    };
    let mut later = branches.statement.after().flat_map(Site::subtree);
    let is_lock = later.any(writes_it) || commands().any(says_running) && is_pid_file(test, file);
    let around =
        || calls::in_shell(branches.statement.before().take(3).chain([branches.statement]));
    if is_lock && !around().into_iter().any(asks_about_process) {
        let message = "the pid file alone counts as a running process, so one that a crash leaves behind blocks every later start";
        let advice =
            "hold a lock instead, which ends with the process: `exec 9>FILE; flock -n 9 || exit`";
        context.report(RULE, test, message, advice).only_misleads();
    }
}

fn asks_about_process(site: Site) -> bool {
    Kill::at(site).is_some()
        || matches!(&*program(site), "ps" | "pgrep")
        || site.name() == "flock"
        || names(site).contains("/proc/")
}
