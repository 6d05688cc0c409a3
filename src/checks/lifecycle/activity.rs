//! `existence-as-activity`: that a session exists is taken to mean that it is busy.

use super::CheckContext;
use super::facts::comparisons::{Comparison, is_ordering};
use super::facts::panes;
use super::facts::tmux::Tmux;
use super::facts::wording::{is_message, is_work, literal_text, names};
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Branches, Site, Slot, calls};
use crate::syntax::CommandKind;

const RULE: Rule = Rule::ExistenceAsActivity;
const ADVICE: &str = "have the work say when it is done (`tmux wait-for`, a file), or read \
    `#{pane_current_command}` or `#{window_activity}`";
/// What a script asks when it really looks for activity.
const SIGNS_OF_LIFE: &[&str] =
    &["pane_current_command", "window_activity", "pane_dead", "pane_pid"];
const MOST_CALLERS: usize = 20;

pub fn check(context: &CheckContext) {
    for tmux in context.tmux() {
        if tmux.is("has-session") || is_search_of_listing(tmux) {
            tests_of(tmux.site).into_iter().for_each(|test| existence(context, tmux, test));
        } else if tmux.asks_for("session_activity") && !tmux.asks_for("window_activity") {
            session_clock(context, tmux);
        }
    }
}

/// `tmux ls | grep -q NAME`
fn is_search_of_listing(tmux: &Tmux) -> bool {
    let pipeline = tmux.site.parent().filter(|_| tmux.site.slot() == Slot::Stage(0));
    let last = pipeline.and_then(|it| it.children().last());
    tmux.is("list-sessions")
        && last.is_some_and(|it| it.name() == "grep")
        && !tmux.asks_for("activity")
        && !tmux.asks_for("attached")
}

/// The command itself, or the calls of a function that only passes its answer on.
fn tests_of(site: Site) -> Vec<Site> {
    match site.function().filter(|_| {
        let last = site.statements_in_scope().last();
        last == Some(site) || last == site.parent() && site.slot() == Slot::Stage(0)
    }) {
        Some(function) => function.callers().take(MOST_CALLERS).collect(),
        None => vec![site],
    }
}

fn existence<'p>(context: &CheckContext<'p>, tmux: &Tmux<'p>, test: Site<'p>) {
    let Some(branches) = Branches::of(test).or_else(|| branches_on_status(test)) else { return };
    let outlives = panes::outlives_its_work(tmux, context.sight());
    let present = calls::in_shell(branches.on_success.iter().copied());
    let absent = calls::with_scripts(branches.on_failure.iter().copied());
    let asked = calls::in_shell([branches.statement]).into_iter().chain(present.iter().copied());
    let looks_closer = Tmux::among(asked)
        .any(|it| it.is("capture-pane") || SIGNS_OF_LIFE.iter().any(|format| it.asks_for(format)));
    if outlives == Some(false)
        || looks_closer
        || Tmux::among(present.clone()).any(|it| it.is_kill())
    {
        return;
    }
    let says = |words| {
        branches.on_success.iter().any(|it| branches.statement.contains(*it) && says(*it, words))
    };
    let is_called_busy = has_word(test.name(), vocabulary::BUSY) || says(vocabulary::BUSY);
    let says_busy = is_called_busy || says(vocabulary::STILL_BUSY);
    let is_same = |kill: &Tmux| kill.is("kill-session") && kill.shares_session_with(tmux);
    let skipped_kill = Tmux::among(absent.iter().copied()).find(|kill| {
        is_same(kill)
            || kill.is_kill() && (says_busy || outlives == Some(true) && kill.is("kill-server"))
    });
    let creates = Tmux::among(absent).any(|it| it.is("new-session"));
    let message = if is_waiting(&branches) {
        if outlives != Some(true) || follows_a_kill(branches.statement) {
            return;
        }
        "this waits for the session to go, but its shell keeps it there when the work is done"
    } else if skipped_kill.is_some() && (!creates || says_busy) {
        "the session is spared because it exists, which an idle one does too"
    } else if says_busy && (outlives == Some(true) || !creates) {
        "the session counts as busy because it exists, which an idle one does too"
    } else {
        return;
    };
    let mut reported = context.report(RULE, test, message, ADVICE);
    let is_cautious =
        skipped_kill.is_none() && !is_waiting(&branches) && outlives.is_none() && !is_called_busy;
    reported
        .slight(is_cautious.then_some("nothing in sight keeps the session once its work is done"));
    skipped_kill.into_iter().for_each(|kill| _ = reported.relate(kill.site, "this is skipped"));
}

fn says(statement: Site, words: &'static str) -> bool {
    let speaks = |site: &Site| is_message(*site) || site.words().is_empty();
    let commands = match statement.kind() {
        CommandKind::Group(_) => statement.children().collect(),
        _ => vec![statement],
    };
    commands.into_iter().filter(|it| it.command().simple().is_some()).filter(speaks).any(|site| {
        let text = if is_message(site) { literal_text(site) } else { names(site) };
        has_word(&text.replace("working dir", ""), words)
    })
}

/// A loop that sleeps while the session is there, and has no other way to learn that it is done.
fn is_waiting(branches: &Branches) -> bool {
    let is_condition = matches!(branches.statement.kind(), CommandKind::While { .. });
    let breaks = branches
        .on_failure
        .iter()
        .flat_map(|it| it.subtree())
        .take(4)
        .any(|it| matches!(it.name(), "break" | "exit" | "return"));
    let waiting = branches.statement.lineage_in_scope().find(|it| it.is_loop());
    waiting.filter(|_| is_condition || breaks).is_some_and(|waiting| {
        let body = || waiting.children_in(Slot::Body(0)).flat_map(Site::subtree);
        let mut other_ways = body().filter(|it| !branches.statement.contains(*it) || is_condition);
        let stays = !is_condition || branches.on_success.iter().all(|it| waiting.contains(*it));
        stays
            && body().any(|it| it.name() == "sleep")
            && !other_ways.any(|it| is_work(it) || it.name() == "grep" || it.name() == "break")
    })
}

fn follows_a_kill(statement: Site) -> bool {
    let earlier = statement.before().take(4).flat_map(Site::subtree);
    let interrupts = |it: &Tmux| {
        it.is("send-keys") && (it.asks_for("C-c") || it.asks_for("exit") || it.asks_for("C-d"))
    };
    Tmux::among(earlier).any(|it| it.is_kill() || interrupts(&it))
}

fn session_clock<'p>(context: &CheckContext<'p>, tmux: &Tmux<'p>) {
    let measures_age = |site: &Site<'p>| {
        if site.name() == "awk" {
            return awk_tests_age(*site, tmux.site);
        }
        let trace = is_ordering(*site).then(|| Trace::of_command(*site));
        trace.is_some_and(|it| it.commands.contains(&tmux.site) && is_clock(&it))
    };
    if let Some(test) = context.sites().find(measures_age) {
        let message =
            "`session_activity` ignores what panes print, so a busy detached session looks idle";
        context
            .report(RULE, tmux.site, message, "read `#{window_activity}`, which output advances")
            .relate(test, "its age is tested here");
    }
}

/// Whether an `awk` compares what `query` prints with the time, its own or one that it is given.
fn awk_tests_age<'p>(awk: Site<'p>, query: Site<'p>) -> bool {
    let text = literal_text(awk);
    if !text.contains(['<', '>']) {
        return false;
    }
    let trace = Trace::of_command(awk);
    let is_piped =
        matches!(awk.slot(), Slot::Stage(1..)) && awk.parent().is_some_and(|it| it.contains(query));
    (is_piped || trace.commands.contains(&query))
        && (is_clock(&trace) || has_word(&text, vocabulary::CLOCKS))
}

fn is_clock(trace: &Trace) -> bool {
    trace.runs(&["date"]).is_some() || trace.reads("EPOCHSECONDS") || trace.reads("now")
}

/// `has-session` on one line, and `[ $? -eq 0 ]` on the next.
fn branches_on_status(command: Site) -> Option<Branches> {
    let test = command.later_siblings().next()?.subtree().find(|it| it.is_test())?;
    let comparison = Comparison::all_in(test).into_iter().find(|it| it.variable == Some("?"))?;
    let mut branches = Branches::of(test)?;
    if (comparison.symbol == "==") != (comparison.value.as_deref() == Some("0")) {
        std::mem::swap(&mut branches.on_success, &mut branches.on_failure);
    }
    Some(branches)
}
