//! `trap-deferred`: a handler for TERM cannot run, since the shell waits for a command with no end.

use super::CheckContext;
use super::facts::containers::container_start;
use super::facts::jobs::{is_backgrounded, own_pid_file, runs_until_stopped};
use super::facts::kills::Kill;
use super::facts::traps::Trap;
use super::facts::wording::is_in_test;
use super::facts::workloads::{is_agent, is_server, is_under_timeout, name_of, seconds};
use super::wrappers::{last_work, reaches_descendants, script_of};
use crate::base::rule::Rule;
use crate::semantic::Site;

/// `docker stop` and most stop scripts turn to KILL well before so many seconds.
const LONGEST_SLEEP: u64 = 60;

pub fn check(context: &CheckContext) {
    let traps = context.traps().filter(|it| it.catches("TERM") && !is_in_test(it.site));
    for trap in traps.filter(|it| !it.site.is_in_subshell() && !it.commands().is_empty()) {
        let is_of_this_way =
            |it: &Site| it.function().is_none() || it.function() == trap.site.function();
        // Ctrl-C reaches the whole group, so it takes a sender who signals the script alone.
        let sender = (container_start(trap.site)
            .map(|it| (it, "`docker stop` signals this script")))
        .or_else(|| {
            Some((own_pid_file(trap.site).filter(is_of_this_way)?, "a stop signals this pid"))
        });
        let Some((sender, how)) = sender else { continue };
        // A container lasts as long as the script that its entry point runs last.
        let last = last_work(context.unit, trap.site).filter(|it| script_of(*it).is_some());
        let last =
            last.filter(|it| container_start(*it).is_some() && trap.guarded("TERM").contains(it));
        // A stop of a group or of children reaches the command in the foreground too.
        let Some(blocker) = blocker(&trap).or(last).filter(|_| !reaches_descendants(trap.site))
        else {
            continue;
        };
        let message = format!(
            "the shell runs its handler for TERM only once `{}` has ended, and that gets no signal",
            name_of(blocker)
        );
        let advice = "run it with `& pid=$!` and `wait \"$pid\"`, and have the handler run `kill \"$pid\"`; \
            to confirm, run `shdrift drill -- SCRIPT` and look for \"ran on\"";
        context
            .report(Rule::TrapDeferred, blocker, message, advice)
            .relate(trap.site, "the handler")
            .relate(sender, how);
    }
}

/// The command in the foreground in which the script spends most of its time.
fn blocker<'p>(trap: &Trap<'p>) -> Option<Site<'p>> {
    let handler = trap.commands();
    let mut commands = trap.guarded("TERM");
    commands.retain(|it| {
        !it.words().is_empty() && !handler.contains(it) && !is_backgrounded(*it) && !it.exits()
    });
    let sleeps_long = |it: Site| {
        let time = it.arguments().first().and_then(|word| seconds(it, word));
        it.name() == "sleep" && time.is_some_and(|it| it >= LONGEST_SLEEP)
    };
    // Where the script waits for a job, a server's name in the foreground is that of a client.
    let waits = |it: &Site| it.name() == "wait" || Kill::at(*it).is_some_and(|it| it.signal == "0");
    let attends_job = commands.iter().any(waits);
    let serves = |it: Site| !attends_job && is_server(it) && !it.ignores_errexit();
    commands.into_iter().find(|&it| {
        is_agent(it) && !is_under_timeout(it) && runs_until_stopped(it)
            || sleeps_long(it) && it.repeats()
            || serves(it)
    })
}
