//! `tmux-prefix-target`: tmux takes a session's name as the start of a longer one.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::broad_kills::disturbs_pane;
use super::facts::comparisons::is_ordering;
use super::facts::tmux::Tmux;
use super::facts::wording::is_in_test;
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Branches, PieceKind, Site, Value};
use crate::syntax::{Primary, Word};

const RULE: Rule = Rule::TmuxPrefixTarget;

pub fn check(context: &CheckContext) {
    let mut reported = FxHashSet::default();
    for tmux in
        context.tmux().iter().filter(|it| !it.is("new-session") && !it.call.command.is_empty())
    {
        let Some(target) = tmux.target() else { continue };
        let mut names: Vec<Value> =
            tmux.targets().into_iter().filter_map(inexact_session).collect();
        // A name that the user may override is its default.
        let is_overridden = |it: &Value| it.pieces.iter().all(|it| it.kind == PieceKind::Variable);
        if names.iter().any(|it| it.constant().is_some()) {
            names.retain(|it| !is_overridden(it));
        }
        let key = (tmux.call.command, tmux.sessions());
        if names.is_empty()
            || !is_wanted(context, tmux)
            || reported.contains(&key)
            || only_guards_a_kill(tmux)
        {
            continue;
        }
        let collision = names.iter().find_map(|name| longer_name(context, tmux, name));
        let is_open = || {
            context.wants_all_of(RULE)
                && names.iter().any(|it| is_open_ended(tmux, it))
                && !is_closed_series(tmux, target, &names)
        };
        if collision.is_none() && !is_open() || is_known_to_exist(tmux, target, collision.is_some())
        {
            continue;
        }
        reported.insert(key);
        // Only a session's own commands take `=NAME` with no colon.
        let rest = match tmux.targets().iter().any(|it| it.has_text(|c| c == ':')) {
            true => ":WINDOW",
            false if tmux.call.command.ends_with("-session") => "",
            false => ":",
        };
        let advice = format!("put `=` in front for an exact match: `-t \"=SESSION{rest}\"`");
        let message = match &collision {
            Some((short, long, _)) => {
                format!("tmux takes `{short}` as a prefix, so once that session is gone this hits `{long}`")
            }
            None => "tmux takes the name as a prefix, so if that session is gone this hits one with a longer name".to_owned(),
        };
        let is_query = !tmux.is_kill() && !disturbs_pane(tmux);
        let is_counted = || Trace::of(tmux.site, [target]).runs(&["seq"]).is_some();
        let slight = match () {
            () if tmux.is("attach-session") || tmux.is("switch-client") => {
                Some("a person sees where they land")
            }
            () if is_in_test(tmux.site) => Some("the sessions are a test's own"),
            () if is_query && collision.is_none() && !is_counted() => {
                Some("this only asks, and no longer name is in sight")
            }
            () => None,
        };
        let mut reported = context.report(RULE, tmux.site, message, advice);
        reported.slight(slight);
        if let Some((.., creation)) = collision {
            reported.relate(creation, "the longer name");
        }
        if is_query {
            reported.only_misleads();
        }
    }
}

/// `check` leaves out a server of the script's own, but for a kill, which ends the wrong session
/// even there.
fn is_wanted(context: &CheckContext, tmux: &Tmux) -> bool {
    context.wants_all_of(RULE)
        || tmux.private_socket().is_none()
        || tmux.is_kill() && !tmux.has_throwaway_server()
}

/// Whether all the names of a series are known, or its numbers have one digit, so that none begins another.
fn is_closed_series(tmux: &Tmux, target: &Word, names: &[Value]) -> bool {
    let constants: Option<Vec<String>> = names.iter().map(Value::constant).collect();
    if let Some(all) = constants.filter(|it| it.len() > 1) {
        return all
            .iter()
            .all(|short| all.iter().all(|long| long == short || !long.starts_with(short)));
    }
    let trace = Trace::of(tmux.site, [target]);
    let is_small = |site: Site, word: &Word| {
        site.constant(word).is_some_and(|it| it.parse::<u8>().is_ok_and(|it| it < 10))
    };
    let is_capped = |seq: Site, last: &Word| {
        let caps = |test: Site| {
            let is_limit = |it: &Primary| {
                matches!(it, Primary::Binary { left, right, .. }
                if last.sole_parameter().is_some_and(|it| left.mentions(it.name)) && is_small(test, right))
            };
            is_ordering(test)
                && test.command().primaries().iter().any(is_limit)
                && test.text(test.span()).contains(" -g")
        };
        is_small(seq, last) || seq.guards().into_iter().any(caps)
    };
    trace.runs(&["seq"]).is_some_and(|seq| seq.arguments().iter().all(|it| is_capped(seq, it)))
}

/// The session part of a target, unless it is exact, an id or a pattern.
fn inexact_session(mut target: Value) -> Option<Value> {
    if let Some(at) = target.pieces.iter().position(|it| it.is_text() && it.text.contains(':')) {
        target.pieces.truncate(at + 1);
        target.pieces[at].text =
            target.pieces[at].text.split(':').next().unwrap_or_default().into();
    }
    target.pieces.retain(|piece| !piece.is_text() || !piece.text.is_empty());
    let first = target.pieces.first()?;
    let is_special = first.is_text() && first.text.starts_with(['=', '$', '%', '@', '{', '#']);
    (!is_special && !target.has_text(|c| c == '*')).then_some(target)
}

/// Another session in sight whose name begins with this one.
fn longer_name<'p>(
    context: &CheckContext<'p>,
    tmux: &Tmux<'p>,
    name: &Value,
) -> Option<(String, String, Site<'p>)> {
    let short = name.outline();
    let is_session = !matches!(tmux.call.command, "kill-window" | "kill-pane")
        || tmux.targets().iter().any(|it| it.has_text(|c| c == ':'));
    // A name that ends in a dash comes from a variable that is still empty.
    let ends_in_text = name.pieces.last().filter(|_| !short.ends_with(['-', '_']))?.is_text();
    let begins_so = |long: &str| {
        let rest = &long[short.len()..];
        !rest.is_empty()
            && (ends_in_text || !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    };
    let mut creations = context.sight().creations_of(&short).take_while(|_| is_session);
    let (long, creation) = creations.find(|(long, it)| {
        begins_so(long)
            && it.private_socket() == tmux.private_socket()
            && (is_in_test(tmux.site) || !is_in_test(it.site))
            && !comes_too_late(context, name, it)
    })?;
    Some((short.clone(), long.to_owned(), creation.site))
}

/// Whether a script makes the short session, names it, and only after that makes the longer one.
fn comes_too_late(context: &CheckContext, short: &Value, longer: &Tmux) -> bool {
    let Some(used) = short.pieces.last().map(|it| it.origin) else { return false };
    let is_in_line =
        |site: Site| site.unit.id == used.unit && site.function().is_none() && !site.is_in_loop();
    let user = context.project.top_level(longer.site.unit).find(|it| it.span().contains(used.span));
    let is_made_before = |(name, it): (&str, &Tmux)| {
        name == short.outline()
            && is_in_line(it.site)
            && it.site.span().end <= used.span.start
            && it.call.flags.operands.is_empty()
    };
    is_in_line(longer.site)
        && user.is_some_and(|it| !it.words().is_empty() && it.node < longer.site.node)
        && context.sight().creations_of(&short.outline()).any(is_made_before)
}

/// Whether the name is one of a series, in which a longer one may exist.
fn is_open_ended(tmux: &Tmux, name: &Value) -> bool {
    let Some(last) = name.pieces.last() else { return false };
    let is_series = match last.kind {
        PieceKind::Text => last.text.ends_with(|c: char| c.is_ascii_digit()) && last.text != "0",
        _ => name.pieces.len() > 1 || tmux.is("kill-session") && tmux.site.unit.is_file(),
    };
    is_series
        && matches!(
            tmux.call.command,
            "kill-session"
                | "has-session"
                | "send-keys"
                | "respawn-pane"
                | "capture-pane"
                | "paste-buffer"
        )
}

/// Whether the name is unique to this run, comes from tmux, or has just been made or looked up.
fn is_known_to_exist(tmux: &Tmux, target: &Word, collides: bool) -> bool {
    let trace = Trace::of(tmux.site, [target]);
    let guards = tmux.site.guards();
    let is_exact_grep = |site: &Site| {
        site.name() == "grep"
            && (site.flags("e").has('x')
                || site.arguments().iter().any(|it| it.leading_text().0.starts_with('^')))
    };
    let is_listed = Tmux::among(guards.iter().copied()).any(|it| {
        it.is("list-sessions") && guards.iter().any(is_exact_grep)
            || it.is("has-session")
                && it.targets().iter().all(|name| name.outline().starts_with('='))
    });
    let earlier = tmux.site.before().flat_map(Site::subtree);
    let made = Tmux::among(earlier).find(|it| it.is("new-session") && it.shares_session_with(tmux));
    // A session with no command stays until it is killed.
    let is_fresh = made.is_some_and(|it| {
        let may_have_ended = !it.call.flags.operands.is_empty() && (collides || tmux.is_kill());
        !may_have_ended && !(collides && (tmux.is_kill() || tmux.is("attach-session")))
    });
    is_listed
        || is_fresh
        || Tmux::among(trace.commands.iter().copied()).next().is_some()
        || trace.reads("TMUX_PANE")
        || !collides && (trace.is_per_run() || tmux.has_throwaway_server())
}

/// The kill has the same fault, and gets the finding.
fn only_guards_a_kill(tmux: &Tmux) -> bool {
    let branches = tmux.is("has-session").then(|| Branches::of(tmux.site)).flatten();
    let mut inside = Tmux::among(branches.into_iter().flat_map(|it| it.statement.subtree()));
    inside.any(|it| it.is("kill-session") && it.shares_session_with(tmux))
}
