//! `existence-as-activity`: that a session exists is taken to mean that it is busy.

use super::Look;
use super::facts::control::{self, Fork, is_test};
use super::facts::tmux::Tmux;
use super::facts::trace::Trace;
use super::facts::wording::{has_word, is_message, is_work, literal_text};
use super::facts::{panes, reach};
use crate::base::rule::Rule;
use crate::semantic::{Site, Slot};
use crate::syntax::CommandKind;

const RULE: Rule = Rule::ExistenceAsActivity;
const ADVICE: &str = "have the work say when it is done (`tmux wait-for`, a file), or read \
    `#{pane_current_command}` or `#{window_activity}`";
const BUSY: &[&str] = &["busy", "working", "mid", "progress", "unfinished"];
/// What a script asks when it really looks for activity.
const SIGNS_OF_LIFE: &[&str] =
    &["pane_current_command", "window_activity", "pane_dead", "pane_pid"];
const MOST_CALLERS: usize = 20;

pub fn check(look: &Look) {
    for tmux in look.tmux() {
        if tmux.is("has-session") || is_search_of_listing(tmux) {
            tests_of(tmux.site).into_iter().for_each(|test| existence(look, tmux, test));
        } else if tmux.asks_for("session_activity") && !tmux.asks_for("window_activity") {
            session_clock(look, tmux);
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
        let last = control::scope(site).pop();
        last == Some(site) || last == site.parent() && site.slot() == Slot::Stage(0)
    }) {
        Some(function) => function.callers().take(MOST_CALLERS).collect(),
        None => vec![site],
    }
}

fn existence<'p>(look: &Look<'p>, tmux: &Tmux<'p>, test: Site<'p>) {
    let Some(fork) = Fork::of(test).or_else(|| fork_on_status(test)) else { return };
    let outlives = panes::outlives_its_work(tmux, look.in_sight());
    let present = reach::in_shell(fork.on_success.iter().copied());
    let absent = reach::with_scripts(fork.on_failure.iter().copied());
    let asked = reach::in_shell([fork.statement]).into_iter().chain(present.iter().copied());
    let looks_closer = Tmux::among(asked)
        .any(|it| it.is("capture-pane") || SIGNS_OF_LIFE.iter().any(|format| it.asks_for(format)));
    if outlives == Some(false)
        || looks_closer
        || Tmux::among(present.clone()).any(|it| it.is_kill())
    {
        return;
    }
    let says_busy = has_word(test.name(), BUSY)
        || fork.on_success.iter().any(|it| fork.statement.contains(*it) && says_busy(*it));
    let is_same = |kill: &Tmux| kill.is("kill-session") && kill.shares_session_with(tmux);
    let skipped_kill = Tmux::among(absent.iter().copied()).find(|kill| {
        is_same(kill)
            || kill.is_kill() && (says_busy || outlives == Some(true) && kill.is("kill-server"))
    });
    let creates = Tmux::among(absent).any(|it| it.is("new-session"));
    let message = if is_waiting(&fork) {
        if outlives != Some(true) || follows_a_kill(fork.statement) {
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
    let mut reported = look.report(RULE, test, message, ADVICE);
    skipped_kill.into_iter().for_each(|kill| _ = reported.relate(kill.site, "this is skipped"));
}

fn says_busy(statement: Site) -> bool {
    let speaks = |site: &Site| is_message(*site) || site.words().is_empty();
    let commands = match statement.kind() {
        CommandKind::Group(_) => statement.children().collect(),
        _ => vec![statement],
    };
    commands.into_iter().filter(|it| it.command().simple().is_some()).filter(speaks).any(|site| {
        let text =
            if is_message(site) { literal_text(site) } else { site.text(site.span()).into() };
        has_word(&text.replace("working dir", ""), BUSY)
            || text.contains("still running")
            || text.contains("still active")
    })
}

/// A loop that sleeps while the session is there, and has no other way to learn that it is done.
fn is_waiting(fork: &Fork) -> bool {
    let is_condition = matches!(fork.statement.kind(), CommandKind::While { .. });
    let breaks = fork
        .on_failure
        .iter()
        .flat_map(|it| it.subtree())
        .take(4)
        .any(|it| matches!(it.name(), "break" | "exit" | "return"));
    let waiting = fork.statement.lineage_in_scope().find(|it| it.is_loop());
    waiting.filter(|_| is_condition || breaks).is_some_and(|waiting| {
        let body = || waiting.children_in(Slot::Body(0)).flat_map(Site::subtree);
        let mut other_ways = body().filter(|it| !fork.statement.contains(*it) || is_condition);
        let stays = !is_condition || fork.on_success.iter().all(|it| waiting.contains(*it));
        stays
            && body().any(|it| it.name() == "sleep")
            && !other_ways.any(|it| is_work(it) || it.name() == "grep" || it.name() == "break")
    })
}

fn follows_a_kill(statement: Site) -> bool {
    let earlier = control::before(statement).take(4).flat_map(Site::subtree);
    let interrupts = |it: &Tmux| {
        it.is("send-keys") && (it.asks_for("C-c") || it.asks_for("exit") || it.asks_for("C-d"))
    };
    Tmux::among(earlier).any(|it| it.is_kill() || interrupts(&it))
}

fn session_clock<'p>(look: &Look<'p>, tmux: &Tmux<'p>) {
    let measures_age = |site: &Site<'p>| {
        if site.name() == "awk" {
            return awk_tests_age(*site, tmux.site);
        }
        let operators = ["-gt", "-ge", "-lt", "-le", "<", ">"];
        let is_ordering =
            is_test(*site) && operators.iter().any(|it| site.text(site.span()).contains(it));
        let trace = is_ordering.then(|| Trace::of_command(*site));
        trace.is_some_and(|it| it.commands.contains(&tmux.site) && is_clock(&it))
    };
    if let Some(test) = look.sites().find(measures_age) {
        let message =
            "`session_activity` ignores what panes print, so a busy detached session looks idle";
        look.report(RULE, tmux.site, message, "read `#{window_activity}`, which output advances")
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
        && (is_clock(&trace) || has_word(&text, &["date", "now", "systime"]))
}

fn is_clock(trace: &Trace) -> bool {
    trace.runs(&["date"]).is_some() || trace.reads("EPOCHSECONDS") || trace.reads("now")
}

/// `has-session` on one line, and `[ $? -eq 0 ]` on the next.
fn fork_on_status(command: Site) -> Option<Fork> {
    let test = command.later_siblings().next()?.subtree().find(|it| is_test(*it))?;
    let text = test.text(test.span());
    let mut fork = Fork::of(test).filter(|_| text.contains("$?"))?;
    if (text.contains("-ne") || text.contains("!=")) == text.contains('0') {
        std::mem::swap(&mut fork.on_success, &mut fork.on_failure);
    }
    Some(fork)
}
