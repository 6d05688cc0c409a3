//! `tmux-exact-pane-target`: `-t =name` is given to a command that wants a pane.

use super::CheckContext;
use super::facts::tmux::Tmux;
use crate::base::rule::Rule;
use crate::semantic::Value;

/// tmux takes the `=` off the session's part of a target and off the window's, but not off the pane's.
const WANT_A_PANE: [&str; 9] = [
    "capture-pane",
    "display-message",
    "kill-pane",
    "paste-buffer",
    "respawn-pane",
    "select-pane",
    "send-keys",
    "set-option",
    "split-window",
];

pub fn check(context: &CheckContext) {
    let is_refused = |tmux: &&Tmux| {
        let is_session_alone = |it: &Value| {
            // What only a run knows may bring its own `:`, unless it is used as a session's name too.
            let outline = it.outline();
            let is_known =
                it.pieces.iter().all(|it| it.is_known()) || names_session(context, &outline);
            outline.len() > 1
                && outline.starts_with('=')
                && !outline.contains([':', '.'])
                && is_known
        };
        let targets = WANT_A_PANE.contains(&tmux.call.command).then(|| tmux.targets());
        targets.is_some_and(|it| !it.is_empty() && it.iter().all(is_session_alone))
    };
    let mut refused = context.tmux().iter().filter(is_refused);
    let Some(first) = refused.next() else { return };
    let result = if first.is("display-message") { "prints empty values" } else { "fails" };
    let message = format!(
        "tmux looks for a pane called `=NAME` here and finds none, so this always {result}"
    );
    let advice = "end the target with a colon: `-t '=SESSION:'`";
    let mut reported = context.report(Rule::TmuxExactPaneTarget, first.site, message, advice);
    refused.for_each(|it| _ = reported.relate(it.site, "and here"));
}

fn names_session(context: &CheckContext, target: &str) -> bool {
    let wants_session = |it: &&Tmux| it.call.command.ends_with("-session");
    let mut calls = context.sight().calls.iter().filter(wants_session);
    calls.any(|it| it.sessions().iter().any(|name| Some(&**name) == target.strip_prefix('=')))
}
