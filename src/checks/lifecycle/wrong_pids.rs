//! `subshell-pid`, `reaped-pid` and `kill-by-port`: a pid that is not the process which is meant.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::facts::containers::{ALONE, is_in_container};
use super::facts::jobs::{Job, is_backgrounded, pid_file_written, runs_until_stopped};
use super::facts::kills::{Kill, checks_identity};
use super::facts::ports::{port_search, ports_in};
use super::facts::wording::{is_in_test, literal_text};
use crate::base::rule::Rule;
use crate::semantic::trace::{Trace, program};
use crate::semantic::{Site, Slot, Written, calls, writes_of};

/// How many statements after a job are searched for the list that takes its pid.
const NEARBY: usize = 8;
/// Development servers keep below this.
const RARE_PORTS: u16 = 30000;

pub fn of_subshell(context: &CheckContext) {
    for site in context.calls("echo").chain(context.calls("printf")) {
        let is_of_script = || {
            site.arguments().last().is_some_and(|it| {
                let trace = Trace::of(site, [it]);
                // A variable that was set outside the job is meant to name the script.
                !trace.reads("BASHPID")
                    && trace.reads.iter().any(|(at, name)| name == "$" && is_backgrounded(*at))
            })
        };
        if pid_file_written(site).is_some() && is_backgrounded(site) && is_of_script() {
            let message = "in a background subshell `$$` is still the pid of the script, so the file never names this job";
            let advice = "have the caller write `$!` right after the `&`";
            context.report(Rule::SubshellPid, site, message, advice);
        }
    }
}

pub fn reaped(context: &CheckContext) {
    for job in
        context.sites().filter_map(Job::at).filter(|it| it.site.repeats() && !is_in_test(it.site))
    {
        let nearby = || job.site.after().flat_map(Site::subtree);
        let gathers = |site: Site| {
            let write = writes_of(site)
                .into_iter()
                .find(|it| it.appends || site.variables_read().contains(&&*it.name))?;
            let is_list = matches!(write.what, Written::Scalar(_) | Written::Array(_));
            (is_list && job.is_source_of(&Trace::of_command(site))).then(|| write.name.to_string())
        };
        let mut adders = calls::in_shell(job.site.after().take(NEARBY)).into_iter();
        let Some((adder, list)) = adders.find_map(|it| Some((it, gathers(it)?))) else { continue };
        // Each turn reaps its job, or the script feeds a queue, so the list grows old.
        let turn = job.site.lineage_in_scope().find(|it| it.is_loop()).or(job.site.function());
        let reaps = |it: &Site| {
            it.name() == "wait"
                && turn.is_some_and(|turn| turn.contains(*it))
                && job.is_source_of(&Trace::of(*it, it.arguments()))
        };
        let feeds_queue = || {
            let polls = |call: Site| {
                call.lineage_in_scope()
                    .any(|it| it.is_loop() && it.subtree().any(|it| it.name() == "sleep"))
            };
            job.site
                .function()
                .into_iter()
                .flat_map(Site::callers)
                .find(|it| runs_until_stopped(*it) && polls(*it))
        };
        let Some(turn) = nearby().find(reaps).or_else(feeds_queue) else { continue };
        let is_pruned = adder
            .all_writes(&list)
            .any(|it| it.site != adder && (it.site.repeats() || it.site.function().is_some()));
        let kill = Kill::among(adder.calls("kill"))
            .find(|it| it.trace().reads(&list) && !checks_identity(&it.site.guards()));
        let Some(kill) = kill.filter(|_| !is_pruned) else { continue };
        let message = format!(
            "`{list}` keeps the pids of jobs that ended long ago, which may by now be other processes'"
        );
        context
            .report(
                Rule::ReapedPid,
                kill.site,
                message,
                "take each pid off the list right after its `wait`",
            )
            .relate(adder, "the pid is added here")
            .relate(turn, "jobs come and go here");
    }
}

pub fn by_port(context: &CheckContext) {
    if !["lsof", "fuser", "kill-port", "netstat", "ss -"].iter().any(|it| context.spells(it)) {
        return;
    }
    let (mut reported, mut searches) = (FxHashSet::default(), FxHashSet::default());
    for site in context.sites().filter(|it| !it.words().is_empty() && !is_in_test(*it)) {
        let Some(search) = port_search(site) else { continue };
        let others = |it: &Site| {
            !matches!(&*program(*it), "lsof" | "fuser")
                || it.arguments().iter().any(|it| matches!(it.plain(), Some("-p" | "cwd")))
        };
        let guards = site.guards().into_iter().chain(calls::in_shell(
            site.before().take(6).filter(|it| it.function_name().is_none()),
        ));
        let guards: Vec<Site> = guards.filter(others).collect();
        let is_question = |it: &Site| {
            it.name() == "read"
                && !matches!(it.slot(), Slot::Condition(_))
                && it.command().redirects.iter().all(|it| it.symbol != "<<<")
        };
        let asks_user = guards.iter().any(is_question);
        // To free one port before a run and after it is one fault.
        let mut is_new = || {
            reported.insert(site.function().or(site.lineage().last()))
                && searches.insert(search.text(search.span()))
        };
        if checks_identity(&guards) || asks_user || !is_new() {
            continue;
        }
        let only_listeners = program(search) != "lsof" || literal_text(search).contains("LISTEN");
        let whom = if only_listeners {
            "another project's server too"
        } else {
            "another project's server or a connected browser too"
        };
        let is_rare = ports_in(search).into_iter().min().is_some_and(|it| it >= RARE_PORTS);
        let message = format!("this kills whatever has the port open, {whom}");
        let advice = "keep the pid of the server that the script started, and kill that; if the port is still taken, say so and stop";
        context
            .report(Rule::KillByPort, site, message, advice)
            .relate(search, "the pids come from here")
            .slight(is_in_container(site).then_some(ALONE))
            .slight(is_rare.then_some("few other programs would choose so high a port"));
    }
}
