//! `default-votes-healthy` and `unhandled-exit-code`: a failure that passes for success.

use std::cell::OnceCell;

use itertools::Itertools;

use super::facts::comparisons::{Comparison, is_ordering};
use super::facts::dispatch::Dispatch;
use super::facts::status;
use super::facts::wording::{is_in_test, is_message, literal_text, names};
use super::vocabulary::{self, has_word};
use super::{CheckContext, probes};
use crate::base::rule::Rule;
use crate::semantic::trace::{Trace, program};
use crate::semantic::{Branches, Consequences, Site, Slot, Supposition, Write, Written, writes_of};
use crate::syntax::{CommandKind, Word};

pub fn default_votes_healthy(context: &CheckContext) {
    for dispatch in context.sites().filter_map(Dispatch::at) {
        let Some(vote) = vote(&dispatch) else { continue };
        let place = if dispatch.site.contains(vote) { vote } else { dispatch.site };
        let Some(is_code) = judges_a_result(&dispatch) else { continue };
        let is_success = |it: &String| it == "0" || !is_code && has_word(it, vocabulary::HEALTHY);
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
        context
            .report(
                Rule::DefaultVotesHealthy,
                place,
                format!("{unlisted} counts as healthy here"),
                advice,
            )
            .relate(dispatch.site, "the choice is made here")
            .on_choice(dispatch.site)
            .slight(
                (!is_code && has_own_answers(&dispatch))
                    .then_some("the script itself words the answers"),
            )
            .prove_with(probes::unlisted_result(&dispatch, is_code));
    }
}

/// Whether the failures that the arms list are words that the script's own commands print.
fn has_own_answers(dispatch: &Dispatch) -> bool {
    let printed =
        Trace::of_command(dispatch.reader).commands.into_iter().filter(|it| is_message(*it));
    let printed: Vec<String> = printed.map(literal_text).collect();
    let mut failures = dispatch.listed.iter().filter(|it| has_word(it, vocabulary::UNHEALTHY));
    failures.any(|failure| printed.iter().any(|it| it.trim_start().starts_with(failure.as_str())))
}

/// `Some(true)` for an exit code, `Some(false)` for a status that a command prints.
fn judges_a_result(dispatch: &Dispatch) -> Option<bool> {
    let trace = Trace::of_command(dispatch.reader);
    let is_numeric =
        |value: &String| value.chars().all(|c| c.is_ascii_digit() || "[]-*?".contains(c));
    let is_named_so = dispatch.variable.is_some_and(|it| has_word(it, vocabulary::CODES));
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
        .any(|it| has_word(it, vocabulary::UNHEALTHY) || it.len() == 3 && it.starts_with('5'));
    let is_given =
        trace.commands.iter().any(|it| !program(*it).is_empty()) || !trace.files.is_empty();
    // As in `case $status in error) ;; *) exit 0 ;; esac`, before the code that deals with errors.
    let is_gate = dispatch.site.children_in(Slot::Body(0)).next().is_none();
    let is_yes_or_no = dispatch.listed.len() == 1 && (dispatch.reader != dispatch.site || is_gate);
    (lists_failures && is_given && !is_yes_or_no).then_some(false)
}

/// The command of the default that declares all well.
fn vote<'p>(dispatch: &Dispatch<'p>) -> Option<Site<'p>> {
    // An empty default leaves the answer to what follows it.
    let is_empty = dispatch.default.iter().all(|it| matches!(it.name(), ":" | "true"));
    let next = dispatch
        .site
        .later_siblings()
        .take(1)
        .filter(|_| is_empty && dispatch.site.subtree().any(Site::leaves));
    let commands = dispatch.default.iter().copied().chain(next);
    let mut commands = commands.filter(|it| it.command().simple().is_some());
    let function = dispatch.site.function().and_then(Site::function_name).unwrap_or_default();
    let is_alarm = has_word(function, vocabulary::ALARMS)
        || has_word(function, vocabulary::UNHEALTHY) && has_word(function, vocabulary::QUESTIONS);
    let succeeds = |site: Site| {
        let code = site.arguments().first().and_then(|it| site.constant(it));
        let is_answer = || {
            matches!(site.name(), "true" | ":")
                && site.function().is_some()
                && site.after().next().is_none()
        };
        (matches!(site.name(), "return" | "exit") && code.as_deref() == Some("0") || is_answer())
            && !is_alarm
    };
    commands.find(|&site| says_healthy(site) || succeeds(site) || resets_counter(site))
}

fn says_healthy(site: Site) -> bool {
    let is_raised = |write: &Write| {
        let Written::Scalar(word) = write.what else { return false };
        matches!(word.plain(), Some("1" | "true" | "yes"))
            && has_word(&write.name, vocabulary::HEALTHY)
    };
    let text = format!("{} {}", site.name(), literal_text(site));
    let is_short = vocabulary::words(&text).len() <= 10;
    let marks_file =
        site.name() == "touch" || site.command().redirects.iter().any(|it| it.diverts(1));
    has_word(&text, vocabulary::HEALTHY) && is_short && !has_word(&text, vocabulary::UNHEALTHY)
        || writes_of(site).iter().any(is_raised)
        || marks_file && has_word(&names(site), vocabulary::SIGNS_OF_HEALTH)
}

fn resets_counter(site: Site) -> bool {
    let text = names(site);
    let is_zero = |word: &Word| word.constant().as_deref() == Some("0");
    let zeroes = |write: &Write| match write.what {
        Written::Scalar(word) | Written::Element(_, Some(word)) => is_zero(word),
        _ => false,
    };
    (has_word(&text, vocabulary::COUNTERS)
        || site.words().is_empty() && has_word(&text, vocabulary::RESULTS))
        && (writes_of(site).iter().any(zeroes)
            || matches!(site.name(), "rm" | ":" | "true" | "unset")
            || site.name() == "echo" && site.arguments().iter().all(is_zero)
            || has_word(site.name(), vocabulary::RESETS))
}

/// Whether the unknown codes have been dealt with: by a range, or by a test before the choice.
fn is_bounded(dispatch: &Dispatch) -> bool {
    let is_range = |pattern: &String| pattern.contains('*') || pattern.contains("-9]");
    let bounds = |guard: &Site| {
        (is_ordering(*guard) || turns_others_away(*guard, dispatch.site))
            && dispatch.variable.is_some_and(|name| guard.mentions(name))
    };
    dispatch.listed.iter().any(is_range) || dispatch.site.guards().iter().any(bounds)
}

/// `[ "$rc" != 0 ] && [ "$rc" != 2 ] && exit`, before the choice.
fn turns_others_away(test: Site, choice: Site) -> bool {
    let leaves =
        |it: Branches| !it.statement.contains(choice) && it.on_success.iter().any(|it| it.leaves());
    let is_unequal = Comparison::all_in(test).iter().any(|it| it.symbol == "!=");
    is_unequal && Branches::of(test).is_some_and(leaves)
}

fn is_loud(dispatch: &Dispatch) -> bool {
    let shows_value = |site: Site| dispatch.variable.is_some_and(|name| site.mentions(name));
    let mut commands = dispatch.default.iter().flat_map(|it| it.subtree());
    commands.any(|site| complains(site) || shows_value(site))
}

fn complains(site: Site) -> bool {
    let to_stderr = site.command().redirects.iter().any(|it| it.target.plain() == Some("2"));
    let fails = matches!(site.name(), "return" | "exit")
        && site.arguments().first().is_some_and(|it| site.constant(it).as_deref() != Some("0"));
    to_stderr
        || fails
        || has_word(site.name(), vocabulary::LOUD) && !resets_counter(site)
        || is_message(site) && has_word(&literal_text(site), vocabulary::LOUD)
}

pub fn unhandled_exit_code(context: &CheckContext) {
    if !context.spells("$?") {
        return;
    }
    let readers = context.sites().filter(|site| site.variables_read().contains(&"?"));
    let mut producers: Vec<Site> = readers.filter_map(Site::status_giver).collect();
    producers.dedup();
    for call in producers.into_iter().filter(|it| !is_in_test(*it) && !compares(*it)) {
        let codes = status::codes(call);
        let suppose = |status| {
            Supposition { site: call, call: None, status, text: None, has_terminal: true }
                .consequences()
        };
        let on_success = OnceCell::new();
        let on_success = || on_success.get_or_init(|| suppose(0));
        let unhandled = codes.into_iter().unique_by(|it| it.0).find_map(|(code, end)| {
            Some((code, end, passes_for_success(call, code, &suppose(code), on_success)?))
        });
        let Some((code, end, choice)) = unhandled else { continue };
        let message =
            format!("the command before can end with {code}, which takes the same path as success");
        let advice = format!("give {code} an arm of its own, and let the default fail");
        context
            .report(Rule::UnhandledExitCode, choice, message, advice)
            .relate(end, format!("{code} comes from here"))
            .on_choice(choice)
            .prove_with(probes::unhandled_code(choice, code));
    }
}

/// Whether its function sets two arguments side by side, so that each code is an answer and none a failure.
fn compares(call: Site) -> bool {
    let weighs_both = |it: Site| it.is_test() && it.reads("1") && it.reads("2");
    call.callee().is_some_and(|function| {
        has_word(call.name(), vocabulary::COMPARISONS) || function.subtree().any(weighs_both)
    })
}

/// The statement that looks at the code, and then does what it does for 0.
fn passes_for_success<'c, 'p: 'c>(
    call: Site,
    code: i32,
    on_code: &Consequences<'p>,
    on_success: impl Fn() -> &'c Consequences<'p>,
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
        !matches!(site.name(), ":" | "true") && !keeps_code && !is_chatter
    };
    let is_alike = !on_code.is_undecided
        && !on_code.is_passed_on
        && !arm.any(|it| complains(*it))
        && !on_code.decisions.iter().any(|it| names_code(*it, code))
        && on_code.ran.iter().filter(is_deed).eq(on_success().ran.iter().filter(is_deed));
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
