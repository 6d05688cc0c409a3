//! `orphaned-child`, where a signal stops at a process that does not pass it on.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::wording::is_work;
use super::facts::workloads::{long_work, name_of};
use super::orphans::DRILL;
use crate::base::files::last_segment;
use crate::base::rule::Rule;
use crate::semantic::trace::{outlines, program, spelling};
use crate::semantic::{Edge, Site, Slot, Unit, calls};
use crate::syntax::{CommandKind, Word};
use crate::targets::Dialect;

const RULE: Rule = Rule::OrphanedChild;
const SUBSHELL: &str = "a subshell";
/// How many statements before a search for children are searched for the kill of their parent.
const NEARBY: usize = 3;

/// Reports a `kill` of the job that leaves its work running, and says whether there is one.
pub fn killed_job<'p>(context: &CheckContext<'p>, job: &Job<'p>) -> bool {
    let Some(inner) = job.site.children().next() else { return false };
    let kill = Kill::among(job.site.calls("kill")).find(|it| job.is_killed_by(it));
    let kill = kill.map(|it| it.site).or_else(|| kill_through_file(job));
    let Some(kill) = kill.filter(|it| !reaches_descendants(*it)) else {
        return false;
    };
    if let Some(sleep) = held_timer(job) {
        let message = "the `kill` of this subshell leaves its `sleep`, which holds the caller's `$(…)` open until it ends";
        context
            .report(RULE, job.site, message, "send the subshell's output to `/dev/null`")
            .relate(sleep, "this runs on");
        return true;
    }
    // That the script kills the job shows that the last command of a wrapper script runs for long.
    let work = long_work(inner).or_else(|| last_work(script_of(inner)?, inner));
    let Some((work, between)) = work.and_then(|it| Some((it, wrapper(inner, it)?))) else {
        return false;
    };
    let left = if runner(work).is_some() {
        "the server".to_owned()
    } else {
        format!("`{}`", name_of(work))
    };
    let message = format!("`$!` is {between}, so the `kill` of it leaves {left} running");
    let advice = match between {
        SUBSHELL if runner(work).is_none() && inner.contains(work) && is_last(inner, work) => {
            format!("put `exec` before the last command; {DRILL}")
        }
        _ => format!(
            "start the job after `set -m`, and kill its whole group: `kill -- \"-$pid\"`; {DRILL}"
        ),
    };
    context.report(RULE, job.site, message, advice).relate(kill, "this kills only that process");
    true
}

/// A `kill` in another script, of the pid in the job's pid file.
fn kill_through_file<'p>(job: &Job<'p>) -> Option<Site<'p>> {
    let (project, (writer, file)) = (job.site.project, job.pid_file()?);
    let names =
        |site, file| outlines(site, file).into_iter().map(|it| last_segment(&it).to_owned());
    let own: Vec<String> = names(writer, file).filter(|it| !it.starts_with('$')).collect();
    let kills = project.reported().filter_map(|it| project.sites(it).next());
    let mut kills = Kill::among(kills.flat_map(|it| it.calls_in_unit("kill")));
    let reads_it = |kill: &Kill<'p>| {
        kill.trace()
            .files
            .into_iter()
            .flat_map(|(at, it)| names(at, it))
            .any(|it| own.contains(&it))
    };
    kills.find(reads_it).map(|it| it.site)
}

/// The `sleep` of a watchdog, in a function whose output is captured.
fn held_timer<'p>(job: &Job<'p>) -> Option<Site<'p>> {
    let subshell =
        job.site.children().next().filter(|it| matches!(it.kind(), CommandKind::Subshell(_)))?;
    let sleep =
        subshell.subtree().find(|it| !it.words().is_empty()).filter(|it| it.name() == "sleep")?;
    let is_captured =
        |call: Site| call.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Substitution(_)));
    let keeps_output = !sleep.redirects_in_force().any(|it| it.diverts(1));
    (keeps_output && job.site.function()?.callers().any(is_captured)).then_some(sleep)
}

pub fn script_of(command: Site<'_>) -> Option<&Unit> {
    let mut scripts = command.edges().filter(|it| !it.shares_process()).filter_map(Edge::unit);
    Some(command.project.unit(scripts.next()?)).filter(|it| it.is_shell_file())
}

/// The program in which a script spends its last command.
pub fn last_work<'p>(script: &'p Unit, near: Site<'p>) -> Option<Site<'p>> {
    near.project.top_level(script).last().filter(|it| is_work(*it) && it.name() != "exec")
}

/// What stands between `$!` and the work, and passes no signal on.
fn wrapper(job: Site, work: Site) -> Option<&'static str> {
    match job.kind() {
        _ if work == job || work.name() == "exec" => runner(work),
        _ if calls::with_scripts([job]).iter().any(|it| it.name() == "trap") => None,
        CommandKind::Pipeline(_) if job.last_child()?.contains(work) => None,
        CommandKind::Pipeline(_) => Some("the last stage of the pipeline"),
        _ if script_of(job).is_some() => Some("the shell of a script"),
        _ if job.contains(work) && is_last(job, work) && may_replace_shell(job, work) => {
            runner(work)
        }
        _ => Some(SUBSHELL),
    }
}

/// A program that starts the work as a child, and does not get TERM through to it.
fn runner(work: Site) -> Option<&'static str> {
    match &*program(work) {
        "go" => Some("`go run` itself"),
        // npm signals the `sh -c` of the script. bash has replaced itself by then, and dash has not.
        "npm" | "npx" => Some("npm itself, whose signal stops at `sh` where that is dash"),
        _ => None,
    }
}

fn is_last(job: Site, work: Site) -> bool {
    let mut steps = work.lineage().take_while(|it| Some(*it) != job.parent());
    !steps.any(|it| it.is_loop() || matches!(it.slot(), Slot::Stage(_)))
        && work.after().all(|it| !job.contains(it))
}

/// dash and zsh run a job's last command in the job's own process. bash does so only in `( … )`:
/// for a lone command, and from 5.2 on for one with no redirection.
fn may_replace_shell(job: Site, work: Site) -> bool {
    job.main_shell().dialect() != Dialect::Bash
        || matches!(job.kind(), CommandKind::Subshell(_))
            && (job.children().eq([work]) || work.command().redirects.is_empty())
}

/// Whether the script, somewhere, kills a process group or looks for a process's children.
pub fn reaches_descendants(site: Site) -> bool {
    let is_group = |kill: Kill| {
        let mut operands = kill.arguments.iter().filter(|it| it.plain() != Some("--"));
        kill.hits_own_shell() || operands.any(|it| it.leading_text().0.starts_with(['-', '%']))
    };
    Kill::among(site.calls("kill")).any(is_group)
        || ["pkill", "pgrep", "killall", "fuser"].iter().any(|it| site.calls(it).next().is_some())
        || Kill::among(site.calls("kill").chain(site.calls("xargs")))
            .any(|it| it.trace().runs(&["lsof"]).is_some())
        || site.calls("ps").any(|it| it.text(it.span()).contains("ppid"))
}

/// `kill "$pid"; pkill -P "$pid"`
pub fn parent_first(context: &CheckContext) {
    let mut reported = FxHashSet::default();
    for search in context.calls("pkill").chain(context.calls("pgrep")) {
        let parent = search.launched().iter().skip_while(|it| it.plain() != Some("-P")).nth(1);
        let parent = parent.filter(|it| it.sole_parameter().is_some());
        let Some(parent) = parent.map(|it| spelling(search, it)) else { continue };
        let names_it =
            |site: Site, words: &[Word]| words.iter().any(|it| spelling(site, it) == parent);
        // What comes after a look at the parent is for one that is still there.
        let earlier = search.before().take_while(|it| !matches!(it.slot(), Slot::Condition(_)));
        let earlier =
            calls::in_shell(earlier.filter(|it| it.function_name().is_none()).take(NEARBY));
        let is_search =
            |it: &Site| matches!(it.name(), "pkill" | "pgrep") && names_it(*it, it.arguments());
        let kill = Kill::among(earlier.iter().copied()).find(|it| names_it(it.site, it.arguments));
        let hits_group = |it: Kill| it.arguments.iter().any(|it| it.plain() == Some("--"));
        let is_covered =
            earlier.iter().any(is_search) || Kill::among(earlier.iter().copied()).any(hits_group);
        if let Some(kill) = kill.filter(|it| !is_covered && !it.is_by_name && !it.hits_own_shell())
            && reported.insert(search.function())
        {
            let message = "the parent is killed first, so its children have a new parent by now, and are not found";
            context
                .report(
                    RULE,
                    search,
                    message,
                    format!("kill the children before the parent; {DRILL}"),
                )
                .relate(kill.site, "the parent is killed here");
        }
    }
}
