//! `kill-without-wait`: the script goes on as if a process were dead, when it has only been asked to end.

use super::CheckContext;
use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::releases::Thing;
use super::facts::traps::Trap;
use super::facts::wording::{is_in_test, names, names_in};
use super::facts::workloads::{ends_with_process, is_agent, long_work};
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::{program, spelling};
use crate::semantic::{Branches, Site, calls};

const RULE: Rule = Rule::KillWithoutWait;
/// How many commands after a kill are searched.
const MOST_COMMANDS: usize = 200;
const MOST_CALLERS: usize = 6;

pub fn check(context: &CheckContext) {
    if !context.spells("kill") {
        return;
    }
    let asks = |it: &Kill| {
        let is_given_signal =
            it.arguments.len() > 1 && has_word(&names_in(&it.arguments[0]), "sig signal");
        let waits = program(it.site) == "killall"
            && it.arguments.iter().any(|it| matches!(it.plain(), Some("-w" | "--wait")));
        !is_given_signal
            && !waits
            && matches!(&*it.signal, "TERM" | "INT")
            && !it.hits_own_shell()
            && !is_in_test(it.site)
    };
    let mut reported = Vec::new();
    for kill in context.sites().filter_map(Kill::at).filter(asks) {
        let jobs = context.project.family(context.unit).flat_map(|it| context.project.sites(it));
        let jobs: Vec<Job> = jobs
            .filter_map(Job::at)
            .filter(|it| !kill.is_by_name && it.is_killed_by(&kill))
            .collect();
        let is_timer =
            !jobs.is_empty() && jobs.iter().all(|it| it.is_time_limited() || it.is_shell_loop());
        let own: Vec<Site> = rest_of_statement(kill.site).chain(kill.site.after()).collect();
        let callers = kill
            .site
            .function()
            .into_iter()
            .flat_map(Site::callers)
            .filter(|it| !is_in_test(*it))
            .take(MOST_CALLERS);
        let paths = callers.map(|call| {
            own.iter().copied().chain(rest_of_statement(call)).chain(call.after()).collect()
        });
        let paths = std::iter::once(own.clone())
            .chain(paths)
            .map(|it| unwaited(it, &kill))
            .collect::<Vec<_>>();
        let restart = paths.iter().flatten().find(|it| starts_again(**it, &kill, &jobs));
        let removal = || {
            paths[0]
                .iter()
                .find(|it| removes_pid_file(**it, &kill, &jobs))
                .filter(|_| !is_in_handler(kill.site))
        };
        let (site, message, other, part) = match (restart, removal()) {
            _ if is_timer => continue,
            (Some(start), _) => (
                kill.site,
                "nothing waits for the old process to end, so the new one can run beside it",
                *start,
                "it starts again here",
            ),
            (None, Some(removal)) => (
                *removal,
                "nothing waits for the process to end, so one that outlives the signal can no longer be found",
                kill.site,
                "the signal",
            ),
            (None, None) => continue,
        };
        let advice = match jobs
            .iter()
            .any(|it| it.site.function() == kill.site.function() && !it.is_detached())
        {
            true => "put `wait \"$pid\"` after the `kill`",
            false if kill.is_by_name => {
                "poll after the kill, as in `while pgrep -f NAME >/dev/null; do sleep 1; done`"
            }
            false => {
                "poll after the `kill`, as in `while kill -0 \"$pid\" 2>/dev/null; do sleep 1; done`"
            }
        };
        if !reported.contains(&site) {
            reported.push(site);
            let is_agents = jobs.iter().any(|it| long_work(it.site).is_some_and(is_agent));
            let is_sweep = kill.site.shrugs_off_failure() && !is_agents;
            let is_quick = restart.is_none() && dies_at_once(&kill);
            let slight = is_sweep.then_some("the script does not care whether this kill succeeds");
            let slight =
                slight.or(is_quick.then_some("a watcher has nothing to finish, and ends at once"));
            context.report(RULE, site, message, advice).relate(other, part).slight(slight);
        }
    }
}

/// By the names of its pid, its function and its file.
fn dies_at_once(kill: &Kill) -> bool {
    let variables = kill.trace().reads.into_iter().map(|it| it.1);
    let function = kill.site.function().and_then(Site::function_name).map(str::to_owned);
    let file = kill.site.unit.source.path.file_name().map(|it| it.to_string_lossy().into_owned());
    variables.chain(function).chain(file).any(|it| has_word(&it, vocabulary::QUICK_TO_DIE))
}

/// What an `if kill …` or a `kill … &&` goes on to.
fn rest_of_statement(site: Site<'_>) -> impl Iterator<Item = Site<'_>> {
    let branches = Branches::of(site).filter(|it| {
        it.statement.parent() == site.parent().and_then(Site::parent)
            || Some(it.statement) == site.parent()
    });
    branches
        .into_iter()
        .flat_map(|it| it.on_success.into_iter().filter(move |inner| it.statement.contains(*inner)))
}

/// The commands up to the first that waits for a process, looks for it or forces its end.
fn unwaited<'p>(statements: Vec<Site<'p>>, kill: &Kill) -> Vec<Site<'p>> {
    let makes_sure = |site: &Site| {
        Kill::at(*site)
            .is_some_and(|it| it.site != kill.site && matches!(&*it.signal, "0" | "KILL"))
            || matches!(
                &*program(*site),
                "wait" | "ps" | "pgrep" | "pidof" | "pidwait" | "lsof" | "ss" | "netstat"
            )
            || site.name() == "flock"
            || ends_with_process(*site)
            || site.is_loop() && site.subtree().any(|it| it.name() == "sleep")
            || site.is_test() && names(*site).contains("/proc/")
    };
    calls::first_with_scripts(MOST_COMMANDS, statements)
        .into_iter()
        .take_while(|it| !makes_sure(it))
        .collect()
}

fn starts_again(site: Site, kill: &Kill, jobs: &[Job]) -> bool {
    // As in `stop; start`, or in `stop_server; start_server`.
    let is_counterpart = |stop: &str| {
        site.name() == stop.replace("stop", "start").replace("Stop", "Start") && site.name() != stop
    };
    if kill.site.function().and_then(Site::function_name).is_some_and(is_counterpart)
        && site.callee().is_some()
    {
        return true;
    }
    let Some(new) = Job::at(site) else { return false };
    let is_named = || {
        let pattern = kill.arguments.last().and_then(|it| kill.site.constant(it));
        pattern.is_some_and(|it| it.len() > 3 && site.text(site.span()).contains(&it))
    };
    match kill.is_by_name {
        true => is_named(),
        false => jobs.iter().any(|it| it.name() == new.name() && !new.name().is_empty()),
    }
}

fn removes_pid_file<'p>(site: Site, kill: &Kill<'p>, jobs: &[Job<'p>]) -> bool {
    if site.name() != "rm" {
        return false;
    }
    let read = kill
        .trace()
        .files
        .into_iter()
        .filter(|(at, file)| has_word(&spelling(*at, file), vocabulary::LOCKS));
    let written = jobs.iter().filter_map(Job::pid_file);
    let files: Vec<Thing> = read.chain(written).map(|(at, file)| Thing::of(at, file)).collect();
    site.flags("")
        .operands
        .iter()
        .any(|word| files.iter().any(|it| it.covers(&Thing::of(site, word))))
}

/// The script is on its way out, and its own run's files go with it.
fn is_in_handler(site: Site) -> bool {
    Trap::in_family(site).any(|it| it.commands().contains(&site))
}
