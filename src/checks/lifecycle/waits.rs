//! `wait-for-non-child`: `wait` is asked about a process that another shell started.

use super::CheckContext;
use super::facts::jobs::Job;
use super::facts::wording::is_in_test;
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Site, Slot, calls};
use crate::syntax::CommandKind;
use crate::targets::Dialect;

const RULE: Rule = Rule::WaitForNonChild;

pub fn check(context: &CheckContext) {
    for wait in context.calls("wait").filter(|it| !is_in_test(*it)) {
        let found = match wait.flags("p").operands {
            [] => job_in_pipeline(wait),
            pids => {
                let trace = Trace::of(wait, pids);
                job_in_substitution(wait, &trace).or_else(|| job_of_parent(wait, &trace))
            }
        };
        if let Some((job, advice)) = found {
            let message = "the job is another shell's child, so this returns at once and without the job's status";
            context.report(RULE, wait, message, advice).relate(job, "it starts here");
        }
    }
}

/// The job, and the advice.
type Found<'p> = Option<(Site<'p>, &'static str)>;

/// `pid=$(spawn)`, where `spawn` prints `$!`.
fn job_in_substitution<'p>(wait: Site, trace: &Trace<'p>) -> Found<'p> {
    let mut jobs = trace.commands.iter().copied().filter_map(Job::at);
    let job = jobs.find(|it| it.is_source_of(trace))?;
    // After a loop on `kill -0`, a `wait` whose status is dropped does no harm.
    (!wait.shrugs_off_failure())
        .then_some((job.site, "call the function without `$(…)`, and have it set `pid=$!`"))
}

/// `work & pid=$!; (wait "$pid"; tidy) &`
fn job_of_parent<'p>(wait: Site<'p>, trace: &Trace<'p>) -> Found<'p> {
    let step = wait.lineage_in_scope().find(|it| it.starts_subshell())?;
    let own_jobs =
        calls::in_shell(step.earlier_siblings().chain([step])).into_iter().filter_map(Job::at);
    let mut earlier = step.parent()?.before().flat_map(Site::subtree).filter_map(Job::at);
    let job = earlier.find(|it| it.is_source_of(trace))?;
    let advice = "poll instead: `while kill -0 \"$pid\" 2>/dev/null; do sleep 1; done`";
    (!{ own_jobs }.any(|it| it.is_source_of(trace))).then_some((job.site, advice))
}

/// `list | while read …; do work & done; wait`. zsh runs the last stage in the script's own shell.
fn job_in_pipeline(wait: Site<'_>) -> Found<'_> {
    let pipeline = wait
        .earlier_siblings()
        .next()
        .filter(|it| matches!(it.kind(), CommandKind::Pipeline(_)))?;
    let stage = pipeline.last_child().filter(|it| matches!(it.slot(), Slot::Stage(1..)))?;
    let job = stage.subtree().find(|it| Job::at(*it).is_some())?;
    let is_own_shell =
        wait.main_shell().dialect() == Dialect::Zsh || wait.may_set_option("lastpipe");
    let advice = "put the loop and the `wait` into one `{ …; }` after the `|`";
    (!is_own_shell && stage.subtree().all(|it| it.name() != "wait")).then_some((job, advice))
}
