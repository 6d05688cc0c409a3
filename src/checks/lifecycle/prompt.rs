//! `prompt-as-guard`: a question that nobody answers lets a teardown go ahead.

use super::CheckContext;
use super::facts::kills::tears_down;
use super::facts::tmux::Tmux;
use super::facts::wording::is_message;
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::program;
use crate::semantic::{Consequences, Site, Slot, Supposition, calls};
use crate::syntax::{CommandKind, Primary, Unary};

const MOST_CALLERS: usize = 8;
/// How many statements may lie between a bare "press Enter" and the teardown.
const NEARBY: usize = 3;
/// How many of the commands that an answer prevents are looked at.
const MOST_PREVENTED: usize = 10;
const LARGEST_TEARDOWN: usize = 80;

pub fn check(context: &CheckContext) {
    for read in context.calls("read").filter(|it| is_prompt(*it)) {
        let callers = read.function().into_iter().flat_map(Site::callers).take(MOST_CALLERS);
        let calls = std::iter::once(None).chain(callers.map(Some));
        let mut calls = calls.filter(|call| has_teardown_ahead(call.unwrap_or(read)));
        let found = calls.find_map(|call| unattended(read, call)).or_else(|| after_pause(read));
        if let Some((teardown, cause)) = found.filter(|it| may_lead_to(read, it.0)) {
            let message = format!("{cause}, the teardown goes ahead with nobody's consent");
            let advice = "go on only after an explicit yes: `read -r reply || exit 1; [ \"$reply\" = y ] || exit 0`";
            context
                .report(Rule::PromptAsGuard, read, message, advice)
                .relate(teardown, "the teardown")
                .slight(
                    (cause == NO_ANSWER && provides_for_no_terminal(read))
                        .then_some("the script has a branch of its own for that"),
                );
        }
    }
}

/// Not so where the prompt's branch ends the script whatever the answer is.
fn may_lead_to(read: Site, teardown: Site) -> bool {
    !read.after().any(Site::exits) || calls::in_shell(read.after()).contains(&teardown)
}

/// `if [ -t 0 ]; then read …; else echo 'not asking'; fi`
fn provides_for_no_terminal(read: Site) -> bool {
    let asks_for_terminal =
        |it: &Primary| matches!(it, Primary::Unary { kind: Unary::IsTerminal, .. });
    read.lineage_in_scope().any(|step| {
        let CommandKind::If { otherwise, .. } = step.kind() else { return false };
        let mut tests = step.children_in(Slot::Condition(0)).flat_map(Site::subtree);
        !otherwise.is_empty()
            && tests.any(|it| it.command().primaries().iter().any(asks_for_terminal))
    })
}

/// Whether a `read` asks the user, and does not take a file or a pipe.
pub fn is_prompt(read: Site) -> bool {
    let input = read.redirects_in_force().find(|it| it.feeds_standard_input());
    let is_piped = read.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Stage(1..)));
    let flags = read.flags("adinNptu");
    let asks = flags.has('p')
        || flags.operands.iter().any(|it| it.leading_text().0.contains('?'))
        || read.before().next().is_some_and(is_message);
    input.map_or(!is_piped, |it| it.target.constant().as_deref() == Some("/dev/tty"))
        && asks
        && !flags.has('u')
}

/// Spares most prompts the abstract runs.
fn has_teardown_ahead(site: Site) -> bool {
    let commands = site.later_in_scope().filter(|it| !it.words().is_empty());
    commands.take(4 * MOST_PREVENTED).any(is_teardown)
}

/// A teardown that some answer prevents, and that runs when there is no answer.
fn unattended<'p>(read: Site<'p>, call: Option<Site<'p>>) -> Option<(Site<'p>, &'static str)> {
    let suppose = |status, text, has_terminal| {
        Supposition { site: read, call, status, text: Some(text), has_terminal }.consequences()
    };
    let answered = ["n", "y", "no", "yes"].map(|answer| suppose(0, answer, true));
    let is_preventable = |site: &&Site| {
        answered.iter().any(|it| !it.is_undecided && !it.ran.contains(site))
            && (site.node > read.node || site.function() != read.function())
            && call.is_none_or(|call| site.node > call.node || site.function() != call.function())
    };
    let teardown = |found: Consequences<'p>| {
        let ran = found.ran.iter().filter(|_| !found.is_undecided);
        let mut preventable = ran.filter(is_preventable).take(MOST_PREVENTED);
        preventable.find(|site| is_teardown(**site)).copied()
    };
    // A guard on the terminal that stops the script leaves only Ctrl-D and the timeout.
    let has_timeout = read.flags("adinNptu").has('t');
    let timed_out = has_timeout.then(|| teardown(suppose(142, "", true))).flatten();
    (timed_out.map(|site| (site, "when this prompt times out")))
        .or_else(|| teardown(suppose(1, "", false)).map(|site| (site, NO_ANSWER)))
}

const NO_ANSWER: &str = "with no terminal, or at the end of input";

/// "Press Enter to stop", where the end of input is as good as Enter.
fn after_pause(read: Site) -> Option<(Site, &'static str)> {
    let supposition =
        Supposition { site: read, call: None, status: 1, text: Some(""), has_terminal: false };
    let found = supposition.consequences();
    let next = read.after().take(NEARBY).flat_map(Site::subtree);
    let mut next = next.filter(|site| {
        found.ran.contains(site) && Tmux::among(calls::with_scripts([*site])).any(|it| it.is_kill())
    });
    let is_ignored = found.decisions.is_empty() && !found.is_passed_on;
    next.next().filter(|_| is_ignored).map(|site| (site, NO_ANSWER))
}

fn is_teardown(site: Site) -> bool {
    let is_unseen = site.callee().is_none() && site.edges().next().is_none();
    let is_named_so = has_word(&program(site), vocabulary::TEARDOWNS);
    // A large piece of work kills a helper or two on its way.
    let is_little_else =
        || calls::first_with_scripts(LARGEST_TEARDOWN, [site]).len() < LARGEST_TEARDOWN;
    is_unseen && is_named_so || (is_named_so || is_little_else()) && tears_down(site)
}
