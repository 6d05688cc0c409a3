//! `orphaned-child`, where a signal stops at a process that does not pass it on.

use super::CheckContext;
use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::traps::Trap;
use super::facts::wording::is_work;
use super::facts::workloads::{long_work, name_of};
use super::orphans::DRILL;
use crate::base::rule::Rule;
use crate::discover::hosts::HostKind;
use crate::semantic::{Edge, Site, Slot, Unit, calls};
use crate::syntax::CommandKind;

const RULE: Rule = Rule::OrphanedChild;

/// Reports a `kill` of the job that leaves its work running, and says whether there is one.
pub fn killed_job<'p>(context: &CheckContext<'p>, job: &Job<'p>) -> bool {
    let Some(inner) = job.site.children().next() else { return false };
    let Some(kill) = Kill::among(job.site.calls("kill")).find(|it| job.is_killed_by(it)) else {
        return false;
    };
    if reaches_descendants(job.site) {
        return false;
    }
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
    let message =
        format!("`$!` is {between}, so the `kill` of it leaves `{}` running", name_of(work));
    let advice = format!(
        "start the job after `set -m`, and kill its whole group: `kill -- \"-$pid\"`; {DRILL}"
    );
    context
        .report(RULE, job.site, message, advice)
        .relate(kill.site, "this kills only that process");
    true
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

fn script_of(command: Site<'_>) -> Option<&Unit> {
    let mut scripts = command.edges().filter(|it| !it.shares_process()).filter_map(Edge::unit);
    Some(command.project.unit(scripts.next()?)).filter(|it| it.is_shell_file())
}

/// The program in which a script spends its last command.
fn last_work<'p>(script: &'p Unit, near: Site<'p>) -> Option<Site<'p>> {
    near.project.top_level(script).last().filter(|it| is_work(*it) && it.name() != "exec")
}

/// What stands between `$!` and the work, and passes no signal on.
fn wrapper(job: Site, work: Site) -> Option<&'static str> {
    let in_job = || work.lineage().take_while(|it| Some(*it) != job.parent());
    let is_last = || {
        !in_job().any(|it| it.is_loop() || matches!(it.slot(), Slot::Stage(_)))
            && work.after().next().is_none()
    };
    match job.kind() {
        _ if work == job || work.name() == "exec" => None,
        _ if calls::with_scripts([job]).iter().any(|it| it.name() == "trap") => None,
        CommandKind::Pipeline(_) if job.last_child()?.contains(work) => None,
        CommandKind::Pipeline(_) => Some("the last stage of the pipeline"),
        _ if script_of(job).is_some() => Some("the shell of a script"),
        // bash may run the last command of a subshell in the subshell's own process.
        _ if job.contains(work) && is_last() => None,
        _ => Some("a subshell"),
    }
}

/// Whether the script, somewhere, kills a process group or looks for a process's children.
fn reaches_descendants(site: Site) -> bool {
    let is_group = |kill: Kill| {
        let mut operands = kill.arguments.iter().filter(|it| it.plain() != Some("--"));
        kill.hits_own_shell() || operands.any(|it| it.leading_text().0.starts_with(['-', '%']))
    };
    Kill::among(site.calls("kill")).any(is_group)
        || ["pkill", "pgrep", "killall"].iter().any(|it| site.calls(it).next().is_some())
        || site.calls("ps").any(|it| it.text(it.span()).contains("ppid"))
}

/// A container's first process gets `docker stop`'s TERM, and a shell there passes it to nobody.
pub fn entry_point(context: &CheckContext, traps: &[Trap]) {
    let starts_container = |edge: &Edge| {
        let caller = edge.site(context.project);
        let snippet = caller.snippet().filter(|it| it.kind == HostKind::Dockerfile);
        let instruction =
            snippet.map(|it| it.statement.of(&caller.unit.file().text).to_ascii_uppercase());
        instruction.is_some_and(|it| it.starts_with("ENTRYPOINT") || it.starts_with("CMD"))
    };
    let Some(start) = context.project.edges_to(context.unit).find(|it| starts_container(it)) else {
        return;
    };
    let start = start.site(context.project);
    let last = last_work(context.unit, start).filter(|it| long_work(*it).is_some());
    let Some(last) = last.filter(|_| traps.is_empty()) else { return };
    let message = format!(
        "`docker stop` signals only this shell, so `{}` gets no TERM, and is killed without a chance to save",
        name_of(last)
    );
    context
        .report(RULE, last, message, "put `exec` before the command")
        .relate(start, "the container starts here");
}
