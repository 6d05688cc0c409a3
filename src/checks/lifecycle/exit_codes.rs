//! `default-votes-healthy` and `unhandled-exit-code`: a failure that passes for success.

use super::facts::dispatch::Dispatch;
use super::facts::trace::{Trace, mentions, names_read, program};
use super::facts::walk::{Supposition, Walk};
use super::facts::wording::{has_word, is_in_test, is_message, literal_text};
use super::facts::{control, status};
use super::{Look, probes};
use crate::base::rule::Rule;
use crate::semantic::{Site, Slot, Write, Written, writes_of};
use crate::syntax::{CommandKind, Word};

const HEALTHY: &[&str] = &[
    "healthy",
    "ok",
    "okay",
    "success",
    "successful",
    "succeeded",
    "pass",
    "passed",
    "passing",
    "good",
    "fine",
    "alive",
    "up",
    "green",
    "ready",
    "working",
    "running",
    "active",
    "done",
    "complete",
    "completed",
    "clean",
    "well",
    "normal",
    "valid",
    "approved",
    "live",
];
const UNHEALTHY: &[&str] = &[
    "crashed",
    "crash",
    "dead",
    "down",
    "failed",
    "failure",
    "fail",
    "failing",
    "error",
    "errored",
    "stalled",
    "stuck",
    "blocked",
    "unhealthy",
    "timeout",
    "gone",
    "exited",
    "killed",
    "broken",
    "degraded",
    "critical",
    "missing",
    "stopped",
    "hung",
    "lost",
    "red",
    "rejected",
    "cancelled",
];
const LOUD: &[&str] = &[
    "unknown",
    "unexpected",
    "unrecognized",
    "unrecognised",
    "unhandled",
    "warn",
    "warning",
    "error",
    "err",
    "die",
    "fail",
    "failed",
    "fatal",
    "abort",
    "not",
    "invalid",
    "alert",
];
/// A function with such a word in its name raises the alarm by returning 0.
const ALARMS: &[&str] =
    &["needs", "need", "should", "must", "requires", "stale", "retry", "retryable"];
const SIGNS_OF_HEALTH: &[&str] =
    &["healthy", "ok", "alive", "heartbeat", "beat", "seen", "success", "good", "passed", "done"];
const COUNTERS: &[&str] = &[
    "fail", "fails", "failure", "failures", "strike", "strikes", "miss", "misses", "missed",
    "error", "errors", "retries", "count", "counter", "streak", "stall", "stalls", "bad",
    "attempts",
];

pub fn default_votes_healthy(look: &Look) {
    for dispatch in look.sites().filter_map(Dispatch::at) {
        let Some(vote) = vote(&dispatch) else { continue };
        let place = if dispatch.site.contains(vote) { vote } else { dispatch.site };
        let Some(is_code) = judges_a_result(&dispatch) else { continue };
        let is_success = |it: &String| it == "0" || !is_code && has_word(it, HEALTHY);
        let has_success_arm = dispatch.listed.iter().any(is_success);
        let repeats_success = is_code && dispatch.reader == dispatch.site && says_healthy(vote);
        if has_success_arm && !repeats_success
            || is_loud(&dispatch)
            || is_in_test(vote)
            || is_code && is_bounded(&dispatch)
        {
            continue;
        }
        let unlisted = if is_code {
            "every code with no arm, such as 127,"
        } else {
            "every answer with no arm, an empty one too,"
        };
        let advice = "give success its own arm, and let the default report the value and fail";
        look.report(
            Rule::DefaultVotesHealthy,
            place,
            format!("{unlisted} counts as healthy here"),
            advice,
        )
        .relate(dispatch.site, "the choice is made here")
        .on_choice(dispatch.site)
        .prove_with(probes::unlisted_result(&dispatch, is_code));
    }
}

/// `Some(true)` for an exit code, `Some(false)` for a status that a command prints.
fn judges_a_result(dispatch: &Dispatch) -> Option<bool> {
    let trace = Trace::of_command(dispatch.reader);
    let is_numeric =
        |value: &String| value.chars().all(|c| c.is_ascii_digit() || "[]-*?".contains(c));
    let is_named_so = dispatch.variable.is_some_and(|it| has_word(it, &["rc", "status", "code"]));
    if dispatch.listed.is_empty() {
        return None;
    }
    if dispatch.listed.iter().all(is_numeric)
        && (trace.reads("?")
            || trace.reads("PIPESTATUS")
            || is_named_so && trace.commands.is_empty())
    {
        return Some(true);
    }
    let lists_failures = dispatch
        .listed
        .iter()
        .any(|it| has_word(it, UNHEALTHY) || it.len() == 3 && it.starts_with('5'));
    let is_given =
        trace.commands.iter().any(|it| !program(*it).is_empty()) || !trace.files.is_empty();
    let is_yes_or_no = dispatch.listed.len() == 1 && dispatch.reader != dispatch.site;
    (lists_failures && is_given && !is_yes_or_no).then_some(false)
}

/// The command of the default that declares all well.
fn vote<'p>(dispatch: &Dispatch<'p>) -> Option<Site<'p>> {
    // An empty default leaves the answer to what follows it.
    let is_empty = dispatch.default.iter().all(|it| it.name() == ":");
    let next = dispatch
        .site
        .later_siblings()
        .take(1)
        .filter(|_| is_empty && dispatch.site.subtree().any(control::leaves));
    let commands = dispatch.default.iter().copied().chain(next);
    let mut commands = commands.filter(|it| it.command().simple().is_some());
    let function = dispatch.site.function().and_then(Site::function_name).unwrap_or_default();
    let is_alarm = has_word(function, ALARMS)
        || has_word(function, UNHEALTHY) && has_word(function, &["is", "has"]);
    let succeeds = |site: Site| {
        let code = site.arguments().first().and_then(|it| site.constant(it));
        let is_answer = || {
            site.name() == "true" && site.function().is_some() && control::after(site).is_empty()
        };
        (matches!(site.name(), "return" | "exit") && code.as_deref() == Some("0") || is_answer())
            && !is_alarm
    };
    commands.find(|&site| says_healthy(site) || succeeds(site) || resets_counter(site))
}

fn says_healthy(site: Site) -> bool {
    let is_raised = |write: &Write| {
        let Written::Scalar(word) = write.what else { return false };
        matches!(word.plain(), Some("1" | "true" | "yes")) && has_word(&write.name, HEALTHY)
    };
    let text = format!("{} {}", site.name(), literal_text(site));
    let is_short = super::facts::wording::words(&text).len() <= 10;
    let marks_file =
        site.name() == "touch" || site.command().redirects.iter().any(|it| it.diverts(1));
    has_word(&text, HEALTHY) && is_short && !has_word(&text, UNHEALTHY)
        || writes_of(site).iter().any(is_raised)
        || marks_file && has_word(&site.text(site.span()), SIGNS_OF_HEALTH)
}

fn resets_counter(site: Site) -> bool {
    let text = site.text(site.span());
    let is_zero = |word: &Word| word.constant().as_deref() == Some("0");
    let zeroes = |write: &Write| match write.what {
        Written::Scalar(word) | Written::Element(_, Some(word)) => is_zero(word),
        _ => false,
    };
    (has_word(&text, COUNTERS)
        || site.words().is_empty() && has_word(&text, &["status", "rc", "ret", "code"]))
        && (writes_of(site).iter().any(zeroes)
            || matches!(site.name(), "rm" | ":" | "unset")
            || site.name() == "echo" && site.arguments().iter().all(is_zero)
            || has_word(site.name(), &["reset", "clear"]))
}

/// Whether the unknown codes have been dealt with: by a range, or by a test before the choice.
fn is_bounded(dispatch: &Dispatch) -> bool {
    let is_range = |pattern: &String| pattern.contains('*') || pattern.contains("-9]");
    let bounds = |guard: &Site| {
        let text = guard.text(guard.span());
        control::is_test(*guard)
            && dispatch.variable.is_some_and(|name| mentions(*guard, name))
            && ["-gt", "-ge", "-le", "-lt", ">", "<"].iter().any(|it| text.contains(it))
    };
    dispatch.listed.iter().any(is_range) || control::guards(dispatch.site).iter().any(bounds)
}

fn is_loud(dispatch: &Dispatch) -> bool {
    let shows_value = |site| dispatch.variable.is_some_and(|name| mentions(site, name));
    let mut commands = dispatch.default.iter().flat_map(|it| it.subtree());
    commands.any(|site| complains(site) || shows_value(site))
}

fn complains(site: Site) -> bool {
    let to_stderr = site.command().redirects.iter().any(|it| it.target.plain() == Some("2"));
    let fails = matches!(site.name(), "return" | "exit")
        && site.arguments().first().is_some_and(|it| site.constant(it).as_deref() != Some("0"));
    to_stderr
        || fails
        || has_word(site.name(), LOUD) && !resets_counter(site)
        || is_message(site) && has_word(&literal_text(site), LOUD)
}

pub fn unhandled_exit_code(look: &Look) {
    if !look.spells("$?") {
        return;
    }
    let readers = look.sites().filter(|site| names_read(*site).contains(&"?"));
    let mut producers: Vec<Site> = readers.filter_map(status::producer).collect();
    producers.dedup();
    for call in producers.into_iter().filter(|it| !is_in_test(*it)) {
        let codes = status::codes(call);
        let walk = |status| {
            Walk::of(Supposition { site: call, status, text: None, has_terminal: true }, None)
        };
        let Some(on_success) = (!codes.is_empty()).then(|| walk(0)) else { continue };
        let unhandled = codes.into_iter().find_map(|(code, end)| {
            Some((code, end, passes_for_success(call, code, &walk(code), &on_success)?))
        });
        let Some((code, end, choice)) = unhandled else { continue };
        let message =
            format!("the command before can end with {code}, which takes the same path as success");
        let advice = format!("give {code} an arm of its own, and let the default fail");
        look.report(Rule::UnhandledExitCode, choice, message, advice)
            .relate(end, format!("{code} comes from here"))
            .on_choice(choice)
            .prove_with(probes::unhandled_code(choice, code));
    }
}

/// The statement that looks at the code, and then does what it does for 0.
fn passes_for_success<'p>(
    call: Site,
    code: i32,
    on_code: &Walk<'p>,
    on_success: &Walk<'p>,
) -> Option<Site<'p>> {
    let is_part = |site: &Site| {
        matches!(site.slot(), Slot::Condition(_) | Slot::Operand(_))
            || site.parent().is_some_and(|it| matches!(it.kind(), CommandKind::Not(_)))
    };
    let choice = on_code.decisions.first()?.lineage_in_scope().find(|site| !is_part(site))?;
    let mut arm = on_code.ran.iter().filter(|it| choice.contains(**it)).peekable();
    // With no arm for the code, a success arm that only speaks makes no difference.
    let has_no_arm = arm.peek().is_none() && matches!(choice.kind(), CommandKind::Case { .. });
    let is_deed = |site: &&Site| {
        let keeps_code = site.words().is_empty()
            && site.parent() == call.parent()
            && matches!(site.slot(), Slot::Operand(_));
        let is_chatter = has_no_arm && choice.contains(**site) && is_message(**site);
        site.name() != ":" && !keeps_code && !is_chatter
    };
    let is_alike = !on_code.is_lost
        && !on_code.is_passed_on
        && !arm.any(|it| complains(*it))
        && !on_code.decisions.iter().any(|it| names_code(*it, code))
        && on_code.ran.iter().filter(is_deed).eq(on_success.ran.iter().filter(is_deed));
    is_alike.then_some(choice)
}

/// Whether a test or a `case` spells the code, and so lets it pass on purpose.
fn names_code(decision: Site, code: i32) -> bool {
    let mut is_named = false;
    decision.command().each_word(&mut |word, _| {
        is_named |= decision.constant(word).is_some_and(|it| it == code.to_string());
    });
    is_named
}
