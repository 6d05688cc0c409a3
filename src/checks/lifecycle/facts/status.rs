//! Exit codes: which codes a function or script can give.

use super::wording::literal_text;
use crate::checks::lifecycle::vocabulary::{self, has_word};
use crate::semantic::{Edge, Site, calls};
use crate::syntax::CommandKind;

/// The codes above 1 that the function or script behind a command can give, with their places.
pub fn codes(site: Site) -> Vec<(i32, Site)> {
    let call = if site.words().is_empty() { site.children().last() } else { Some(site) };
    let Some(call) = call else { return Vec::new() };
    let ends = match call.callee() {
        Some(function) => returns(function),
        None => {
            let scripts = call.edges().filter(|it| !it.shares_process()).filter_map(Edge::unit);
            let statements = scripts.flat_map(|id| call.project.top_level(call.project.unit(id)));
            exits(statements.collect())
        }
    };
    let ends = ends.into_iter().filter(|end| !end.is_in_subshell() && !is_about_usage(*end));
    let codes_of = |end: Site<'_>| {
        let values = end.arguments().first().map(|word| end.values(word)).unwrap_or_default();
        values.iter().filter_map(|value| value.constant()?.parse().ok()).collect::<Vec<i32>>()
    };
    let codes = ends.flat_map(|end| codes_of(end).into_iter().map(move |code| (code, end)));
    // From 126 on, a code tells of a signal or of a command that could not start.
    codes.filter(|(code, _)| (2..126).contains(code)).collect()
}

/// A function's own `return`s, and those of the functions whose status it passes on.
fn returns(function: Site) -> Vec<Site> {
    let passes_on = |end: &Site| end.arguments().iter().all(|word| word.mentions("?"));
    let last = function.children().next().and_then(|body| body.children().last());
    let calls = own_returns(function).filter(passes_on).filter_map(Site::status_giver).chain(last);
    own_returns(function).chain(calls.filter_map(Site::callee).flat_map(own_returns)).collect()
}

fn own_returns(function: Site) -> impl Iterator<Item = Site> {
    function.subtree().filter(move |it| it.name() == "return" && it.function() == Some(function))
}

/// A script ends with its `exit`, or with the `return` of the function that it calls last.
fn exits(statements: Vec<Site>) -> Vec<Site> {
    let last_call = statements.last().and_then(|last| last.callee());
    let exits = calls::in_shell(statements).into_iter().filter(|it| it.name() == "exit");
    exits.chain(last_call.into_iter().flat_map(returns)).collect()
}

/// A caller that passes the right arguments never sees this code.
fn is_about_usage(end: Site) -> bool {
    let says_so = |site: Site| {
        has_word(site.name(), vocabulary::USAGE) || has_word(&literal_text(site), vocabulary::USAGE)
    };
    let is_in_list = !matches!(end.parent().map(Site::kind), None | Some(CommandKind::Function(_)));
    end.function()
        .and_then(Site::function_name)
        .is_some_and(|name| has_word(name, vocabulary::USAGE))
        || is_in_list
            && end
                .earlier_siblings()
                .take(2)
                .any(|it| it.command().simple().is_some() && says_so(it))
}
