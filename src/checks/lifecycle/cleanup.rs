//! `happy-path-cleanup`: a background job is killed only when all goes well.

use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::trace::mentions;
use super::facts::traps::Trap;
use super::facts::wording::is_work;
use super::facts::{control, reach};
use super::{Look, probes};
use crate::chain::{Site, Slot};
use crate::shell::{Shell, Shells};

const RULE: &str = "happy-path-cleanup";
const DRILL: &str = "to confirm, run `shdrift drill -- SCRIPT` and look for survivors";

pub fn check(look: &Look) {
    for job in look.sites().filter_map(Job::at).filter(|it| !it.is_time_limited()) {
        let traps: Vec<Trap> =
            Trap::in_family(job.site).filter(|it| it.handler.is_some()).collect();
        let stopping: Vec<&Trap> = traps.iter().filter(|trap| stops(trap, &job)).collect();
        match stopping.iter().find(|trap| trap.catches("EXIT")) {
            Some(trap) => trap_falls_short(look, &job, trap, &traps),
            None if traps.iter().any(|it| it.catches("EXIT") && it.is_opaque()) => {}
            None => exit_before_kill(look, &job, stopping.iter().any(|it| it.catches("ERR"))),
        }
    }
}

fn stops(trap: &Trap, job: &Job) -> bool {
    let stops_job = |kill: Kill| {
        let trace = kill.trace();
        kill.is_by_name
            || kill.hits_own_shell()
            || job.is_killed_by(&kill)
            || trace.runs(&["jobs", "pgrep"]).is_some()
            || !trace.files.is_empty()
    };
    Kill::among(trap.commands()).any(stops_job)
}

/// An EXIT trap that the shell skips on a signal, or whose list of jobs is empty there.
fn trap_falls_short(look: &Look, job: &Job, trap: &Trap, traps: &[Trap]) {
    let shells = trap.site.shells() & Shells::ZSH_SH;
    let Some(shell) = shells.first().filter(|_| !job.is_detached()) else { return };
    let has_handler = traps.iter().any(|it| it.catches("TERM"))
        || job.site.definitions("TRAPTERM").next().is_some();
    let lists_jobs =
        Kill::among(trap.commands()).any(|kill| kill.trace().runs(&["jobs"]).is_some());
    let (message, advice, probe) = if lists_jobs {
        let message = format!(
            "`jobs -p` lists nothing in a subshell of {shells}, so the trap does not kill this job"
        );
        (message, "keep the pid from `$!`, and kill that", crate::checks::Probe::None)
    } else if !has_handler {
        let message = format!(
            "{shells} runs no EXIT trap when TERM or INT ends the script, so this job lives on"
        );
        (
            message,
            "add `trap 'exit 143' TERM; trap 'exit 130' INT; trap 'exit 129' HUP`",
            probes::exit_trap_on_term(trap, shell),
        )
    } else {
        return;
    };
    let mut reported = look.report(RULE, job.site, message, format!("{advice}; {DRILL}"));
    reported.relate(trap.site, "the trap");
    reported.suspect().finding.shells = shells;
    reported.suspect().probe = probe;
}

fn exit_before_kill(look: &Look, job: &Job, traps_errors: bool) {
    let calls = job.site.function().into_iter().flat_map(Site::callers).take(4);
    let paths = std::iter::once(job.site).chain(calls).map(control::after);
    let Some((between, kill)) = paths.into_iter().find_map(|later| until_kill(job, later)) else {
        return;
    };
    let Some((exit, cause)) = between.iter().find_map(|it| way_out(job, *it, traps_errors)) else {
        return;
    };
    let message =
        format!("this job lives on if the script ends before its `kill`, as it does {cause}");
    let advice = format!(
        "kill it in a trap, set right after it starts: `trap 'kill \"$pid\"' EXIT`; {DRILL}"
    );
    look.report(RULE, job.site, message, advice)
        .relate(exit, "the script can end here")
        .relate(kill, "it is killed only here");
}

fn kill_in<'p>(job: &Job, statement: Site<'p>) -> Option<Site<'p>> {
    Kill::among(reach::in_shell([statement])).find(|kill| job.is_killed_by(kill)).map(|it| it.site)
}

/// The statements between a job and the kill that ends it when all goes well.
fn until_kill<'p>(job: &Job, later: Vec<Site<'p>>) -> Option<(Vec<Site<'p>>, Site<'p>)> {
    let mut between = Vec::new();
    for statement in later {
        let kill =
            kill_in(job, statement).filter(|kill| !is_on_failure_path(job, *kill, statement));
        if let Some(kill) = kill {
            return Some((between, kill));
        }
        let waits = |it: Site| {
            it.name() == "wait"
                && (it.arguments().is_empty()
                    || job.is_source_of(&super::facts::trace::Trace::of(it, it.arguments())))
        };
        if statement.subtree().any(|it| {
            waits(it)
                && !it.lineage().any(|step| {
                    step.later_siblings().any(control::leaves)
                        && statement.contains(step)
                        && step != statement
                })
        }) {
            return None;
        }
        between.push(statement);
    }
    None
}

/// Whether a kill within a statement depends on something other than the job's being there.
fn is_on_failure_path(job: &Job, kill: Site, statement: Site) -> bool {
    let names = job.variables();
    let is_about_job = |site: Site| {
        names.iter().any(|name| mentions(site, name)) || super::facts::trace::mentions(site, "!")
    };
    let spelt = match statement.contains(kill) {
        true => kill,
        false => statement
            .subtree()
            .rfind(|it| it.callee().is_some() && kill_in(job, *it).is_some())
            .unwrap_or(statement),
    };
    let mut steps = spelt.lineage().take_while(|step| *step != statement);
    steps.any(|step| {
        let is_branch = matches!(step.slot(), Slot::Operand(1..))
            || matches!(step.slot(), Slot::Body(_))
                && step.parent().is_some_and(|it| {
                    matches!(
                        it.kind(),
                        crate::syntax::CommandKind::If { .. }
                            | crate::syntax::CommandKind::Case { .. }
                    )
                });
        let condition = step.parent().and_then(|parent| parent.children().next());
        is_branch
            && !condition.is_some_and(|it| {
                is_about_job(it) && it.subtree().all(|it| !is_work(it) && it.callee().is_none())
            })
            || step.later_siblings().any(control::leaves)
    }) || control::exits(spelt)
}

/// A command within a statement at which the script can end while the job runs.
fn way_out<'p>(
    job: &Job,
    statement: Site<'p>,
    traps_errors: bool,
) -> Option<(Site<'p>, &'static str)> {
    let names = job.variables();
    let is_inside = |site: &Site| statement.contains(*site);
    let runs_here = |site: &Site| {
        site.function() == statement.function()
            && !site.lineage().take_while(|it| *it != statement).any(Site::starts_subshell)
    };
    let is_settled = |site: Site| {
        let mut earlier = control::before(site).take_while(is_inside);
        earlier.any(|it| {
            kill_in(job, it).is_some()
                || matches!(it.slot(), Slot::Condition(_) | Slot::Operand(_))
                    && names.iter().any(|name| mentions(it, name))
        }) || kill_in(job, site).is_some()
    };
    let leaves = |site: &Site| control::exits(*site) || site.name() == "return";
    if let Some(exit) =
        statement.subtree().filter(runs_here).filter(leaves).find(|it| !is_settled(*it))
    {
        return Some((exit, "on an early way out"));
    }
    let can_fail = |site: &Site| {
        let works = is_work(*site)
            || site.callee().is_some()
                && reach::in_shell([*site])
                    .into_iter()
                    .any(|it| is_work(it) && !control::is_tested(it));
        works
            && !control::is_tested(*site)
            && !site.lineage().take_while(is_inside).any(|it| Job::at(it).is_some())
            && site.function() == statement.function()
            && !is_settled(*site)
    };
    let failing = statement.subtree().find(can_fail).filter(|it| !traps_errors && has_errexit(*it));
    failing.map(|site| (site, "when a command fails under `set -e`"))
}

fn has_errexit(site: Site) -> bool {
    control::has_errexit(site)
        || control::shell_of(site) == Shell::Zsh && site.has_option(Shell::Zsh, "errreturn")
}
