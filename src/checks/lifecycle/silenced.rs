//! `silenced-failure`: a detached command can fail with nobody the wiser.

use super::CheckContext;
use super::facts::comparisons::tested_file;
use super::facts::jobs::Job;
use super::facts::kills::{Kill, ends_something, tears_down};
use super::facts::tmux::Tmux;
use super::facts::wording::{is_in_test, is_message, is_work, literal_text, names_in};
use super::vocabulary::{self, has_word, is_one_of};
use crate::base::rule::Rule;
use crate::semantic::trace::program;
use crate::semantic::{Site, calls};
use crate::syntax::{CommandKind, Redirect, RedirectKind};

const RULE: Rule = Rule::SilencedFailure;
const ADVICE: &str = "send its output to a log, and check that it is up before saying so";
/// How many statements after a job may announce it.
const NEARBY: usize = 6;
/// In commands. The caller of a function as small as this speaks for it.
const LARGEST_WRAPPER: usize = 15;
/// In commands. A longer script that kills something is likely to be a supervisor.
const LARGEST_TEARDOWN: usize = 40;

pub fn check(context: &CheckContext) {
    let jobs = context.sites().filter_map(Job::at).filter(is_silenced);
    for job in jobs.filter(|it| !is_in_test(it.site) && !keeps_a_log(it)) {
        let wrapper = job.site.function().filter(|it| it.subtree().len() <= LARGEST_WRAPPER);
        let call = wrapper.and_then(|function| function.callers().next());
        let mut later: Vec<Site> = job.site.after().take(3 * NEARBY).collect();
        later.extend(call.into_iter().flat_map(Site::after).take(3 * NEARBY));
        let name = job.name();
        if has_word(&name, vocabulary::BEST_EFFORT) || only_types(&job) || is_probed(&later) {
            continue;
        }
        if has_word(&name, vocabulary::CLEANUPS) || job.is_detached() && is_short_teardown(&job) {
            let message = "this cleanup runs detached with its output discarded, so nobody learns if it fails";
            context.report(RULE, job.main_command(), message, "send its output to a log");
        } else if let Some(announcement) = announcement(&later)
            && !is_killed_in_this_run(&job)
        {
            let message = format!(
                "success is announced, though `{name}` may have died at once with its errors discarded"
            );
            context
                .report(RULE, job.site, message, ADVICE)
                .relate(announcement, "the announcement");
        }
    }
}

/// Keys for a pane, whose effect shows there.
fn only_types(job: &Job) -> bool {
    let commands = calls::with_scripts([job.site]);
    Tmux::among(commands.iter().copied()).any(|it| it.is("send-keys"))
        && !commands.iter().any(|it| is_work(*it) || it.is_endless() || ends_something(*it))
}

fn is_silenced(job: &Job) -> bool {
    let main = job.main_command();
    let steps: Vec<Site> = main.lineage_in_scope().collect();
    let mut discarded = [false; 2];
    for site in steps.into_iter().rev() {
        for redirect in &site.command().redirects {
            let goes_nowhere = discards(site, redirect, discarded);
            let is_both = redirect.symbol == ">&" && redirect.target.plain() == Some("/dev/null");
            for descriptor in [1, 2].into_iter().filter(|it| is_both || redirect.diverts(*it)) {
                discarded[descriptor as usize - 1] = goes_nowhere;
            }
        }
    }
    discarded == [true; 2]
}

fn discards(site: Site, redirect: &Redirect, discarded: [bool; 2]) -> bool {
    let duplicates = redirect.kind == RedirectKind::DuplicateOutput;
    match site.constant(&redirect.target).as_deref() {
        Some("1") if duplicates => discarded[0],
        Some("2") if duplicates => discarded[1],
        target => matches!(target, Some("/dev/null" | "-")),
    }
}

fn keeps_a_log(job: &Job) -> bool {
    let main = job.main_command();
    let logs = |site: Site| {
        site.command()
            .redirects
            .iter()
            .any(|it| it.diverts(2) && has_word(&names_in(&it.target), vocabulary::ERROR_LOGS))
    };
    main.launched()
        .iter()
        .skip(1)
        .any(|it| has_word(&names_in(it), vocabulary::LOGS) && it.span.len() < 200)
        || calls::with_scripts([job.site])
            .into_iter()
            .any(|site| logs(site) && site.name() == "exec")
}

/// Whether the script goes on to look at the job, or at what it should bring about.
fn is_probed(later: &[Site]) -> bool {
    let checks = |site: Site| {
        let is_command = !site.is_test()
            && !site.words().is_empty()
            && site.name() != "disown"
            && !is_message(site);
        tested_file(site).is_some() || is_command && site.ignores_errexit()
    };
    let is_probe = |site: Site| {
        is_one_of(&program(site), vocabulary::PROBES)
            || Kill::at(site).is_some_and(|kill| kill.signal == "0")
            || matches!(site.kind(), CommandKind::While { .. })
                && !site.is_endless()
                && site.subtree().any(|it| it.name() == "sleep")
            || has_word(&program(site), vocabulary::READINESS)
    };
    let nearby = || later.iter().copied().take(3 * NEARBY);
    let commands: Vec<Site> = nearby().flat_map(Site::subtree).collect();
    let announced_at = commands.iter().position(|it| announces(*it)).unwrap_or(0);
    commands[..announced_at].iter().copied().any(checks)
        || calls::in_shell(nearby()).into_iter().any(is_probe)
}

/// After other work, a message is about that work.
fn announcement<'p>(later: &[Site<'p>]) -> Option<Site<'p>> {
    let is_other_work = |site: Site| {
        (is_work(site) || site.callee().is_some() && !is_message(site))
            && !site.is_in_subshell()
            && !has_word(&program(site), vocabulary::BEST_EFFORT)
    };
    let nearby = later.iter().take(NEARBY).flat_map(|it| it.subtree());
    nearby.take_while(|it| !is_other_work(*it)).find(|it| announces(*it))
}

fn announces(site: Site) -> bool {
    let text = literal_text(site);
    is_message(site)
        && (has_word(&text, vocabulary::ANNOUNCEMENTS)
            || has_word(site.name(), vocabulary::CHEERS)
            || text.contains(['✓', '✔', '✅']))
        && !has_word(&text, vocabulary::HEDGES)
        && !has_word(site.name(), vocabulary::COMPLAINTS)
}

fn is_short_teardown(job: &Job) -> bool {
    calls::first_with_scripts(LARGEST_TEARDOWN, [job.site]).len() < LARGEST_TEARDOWN
        && tears_down(job.site)
}

/// A helper of this one run shows its failure in the work that needs it.
fn is_killed_in_this_run(job: &Job) -> bool {
    let later = job.site.after().flat_map(Site::subtree);
    !job.is_detached() && Kill::among(later).any(|kill| job.is_killed_by(&kill))
}
