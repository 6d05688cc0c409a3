//! `tmux-missing-target` and `tmux-prefix-target`: tmux picks another pane or session than meant.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::broad_kills::disturbs_pane;
use super::facts::comparisons::is_ordering;
use super::facts::tmux::Tmux;
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::Trace;
use crate::semantic::{Branches, PieceKind, Site, Slot, Value, Written, writes_of};
use crate::syntax::{CommandKind, OperatorKind, Primary, Word};

const MISSING: Rule = Rule::TmuxMissingTarget;
const PREFIX: Rule = Rule::TmuxPrefixTarget;
/// Outside tmux the variable is empty, and an empty target is the current one.
const OWN_PANE: &str = "-t \"${TMUX_PANE:?}\"";
const IDENTITIES: &[&str] = &[
    "pane_id",
    "pane_index",
    "pane_title",
    "window_id",
    "window_index",
    "window_name",
    "#W",
    "#I",
    "#P",
    "#D",
];

pub fn missing(context: &CheckContext) {
    let calls = context.tmux().iter().filter(|it| !it.is_inside_tmux() && !it.call.is_chained);
    for tmux in calls.filter(|it| is_wanted(context, MISSING, it)) {
        let is_kill = tmux.is_kill() && !tmux.is("kill-server") && !tmux.has('a');
        let is_send = tmux.is("send-keys") || tmux.is("paste-buffer");
        match tmux.target() {
            Some(target) if is_kill || is_send => empty_target(context, tmux, target),
            Some(_) => {}
            None if may_hide_target(tmux) => {}
            None if is_kill => untargeted_kill(context, tmux),
            None if is_send => untargeted_send(context, tmux),
            None if tmux.is("display-message") && context.wants_all_of(MISSING) => {
                untargeted_query(context, tmux)
            }
            None => {}
        }
    }
}

/// `check` leaves out a server of the script's own, where no pane of the user's can be hit, but
/// for a kill, which ends the wrong session even there.
fn is_wanted(context: &CheckContext, rule: Rule, tmux: &Tmux) -> bool {
    context.wants_all_of(rule)
        || tmux.private_socket().is_none()
        || rule == PREFIX && tmux.is_kill() && !tmux.has_throwaway_server()
}

/// Whether `-t` may come with `"$@"`, a variable or `xargs`.
fn may_hide_target(tmux: &Tmux) -> bool {
    let hides = |word: &Word| {
        word.sole_parameter().is_some_and(|it| it.is_whole_list())
            || word.parts.iter().any(|part| part.parameter().is_some())
                && tmux.site.values(word).iter().any(|it| it.outline().contains("-t"))
    };
    tmux.site.name() == "xargs"
        || tmux.site.words().iter().any(|it| it.plain() == Some("-t"))
        || tmux.call.flags.operands.first().is_some_and(hides)
}

/// A function that nothing calls is there for its user to type, in the pane that is meant.
fn is_for_typing(site: Site) -> bool {
    site.function().is_some_and(|it| it.callers().next().is_none()) && site.unit.shebang.is_none()
}

/// On a server of the script's own with one pane, there is nothing else to hit.
fn has_one_pane(context: &CheckContext, tmux: &Tmux) -> bool {
    let mut panes = context.sight().calls.iter().filter(|it| it.call.starts_pane());
    tmux.private_socket().is_some()
        && panes.next().is_some_and(|only| !only.site.repeats())
        && panes.next().is_none()
}

/// The latest call before this one that makes a pane or moves the focus.
fn last_move<'l, 'p>(context: &'l CheckContext<'p>, tmux: &Tmux<'p>) -> Option<&'l Tmux<'p>> {
    let moves = |it: &&Tmux| {
        it.call.starts_pane() || it.call.command.starts_with("select-") || it.is("switch-client")
    };
    let before = |site: Site| {
        context.tmux()[..context.tmux().partition_point(|it| it.site.node < site.node)]
            .iter()
            .filter(moves)
    };
    let last_in_scope = |site: Site<'p>| {
        let start = site.function().map(|it| it.node);
        before(site)
            .rev()
            .take_while(|it| Some(it.site.node) > start)
            .find(|it| it.site.function() == site.function())
    };
    let call = || tmux.site.function()?.callers().next();
    last_in_scope(tmux.site)
        .or_else(|| last_in_scope(call()?))
        .or_else(|| call().and(before(tmux.site).rfind(|it| it.site.function().is_some())))
}

fn untargeted_kill<'p>(context: &CheckContext<'p>, tmux: &Tmux<'p>) {
    let is_focused =
        last_move(context, tmux).is_some_and(|it| !it.has('d') || !it.call.starts_pane());
    if !is_focused && !is_for_typing(tmux.site) && !has_one_pane(context, tmux) {
        let message = format!(
            "with no `-t`, `{}` ends whichever one is current, which may be the user's own",
            tmux.call.command
        );
        let target = match tmux.call.command {
            "kill-session" => "=SESSION",
            "kill-window" => "=SESSION:=WINDOW",
            _ => "%PANE",
        };
        let advice = format!("name it: `-t '{target}'`, or `{OWN_PANE}` for the script's own");
        context.report(MISSING, tmux.site, message, advice);
    }
}

fn untargeted_send<'p>(context: &CheckContext<'p>, tmux: &Tmux<'p>) {
    let Some(create) = last_move(context, tmux).filter(|it| it.call.starts_pane() && it.has('d'))
    else {
        return;
    };
    let attaches =
        context.tmux().iter().any(|it| it.is("attach-session") || it.is("switch-client"));
    let is_layout = create.is("new-session") && attaches && !tmux.site.repeats();
    if !is_layout && !has_one_pane(context, tmux) {
        let message =
            "with no `-t`, the keys go to whichever pane is active, which may be the user's own";
        context.report(
            MISSING,
            tmux.site,
            message,
            "name the pane: `-t '=SESSION:=WINDOW'`, or keep the id that `-P -F '#{pane_id}'` prints",
        )
        .relate(create.site, "this is detached, so it does not become the active one");
    }
}

fn untargeted_query<'p>(context: &CheckContext<'p>, tmux: &Tmux<'p>) {
    let holder = tmux.site.lineage_in_scope().find(|it| matches!(it.slot(), Slot::Substitution(_)));
    let is_stored = tmux
        .site
        .command()
        .redirects
        .iter()
        .any(|it| it.diverts(1) && !it.target.leading_text().0.starts_with("/dev/"));
    let Some(holder) = holder.and_then(Site::parent).or(is_stored.then_some(tmux.site)) else {
        return;
    };
    let wants_focus = writes_of(holder).iter().any(|it| has_word(&it.name, vocabulary::FOCUS))
        || context
            .tmux()
            .iter()
            .any(|it| it.call.command.starts_with("select-") || it.is("switch-client"))
        || tmux.asks_for("socket_path")
        || last_move(context, tmux).is_some()
        || context.project.edges_to(context.unit).any(|it| {
            it.site(context.project).embedder().is_some_and(|host| {
                Tmux::at(host).any(|it| !it.call.starts_pane() && !it.is("send-keys"))
            })
        });
    let asks_identity = IDENTITIES.iter().any(|format| tmux.asks_for(format));
    if tmux.has('p')
        && asks_identity
        && !wants_focus
        && !is_for_typing(tmux.site)
        && !mentions_own_pane(holder)
    {
        let message =
            "with no `-t`, tmux answers for the active pane, not for the one that runs this script";
        context
            .report(MISSING, tmux.site, message, format!("ask about its own: `{OWN_PANE}`"))
            .only_misleads();
    }
}

/// The query is only the fallback for `$TMUX_PANE`.
fn mentions_own_pane(holder: Site) -> bool {
    let around =
        holder.parent().filter(|it| it.function_name().is_none() && it.subtree().len() < 20);
    around.unwrap_or(holder).mentions("TMUX_PANE")
}

fn empty_target<'p>(context: &CheckContext<'p>, tmux: &Tmux<'p>, target: &'p Word<'p>) {
    let Some(parameter) = target.sole_parameter() else { return };
    let (site, name) = (tmux.site, parameter.name);
    let Some(cause) = why_empty(site, target).filter(|_| !is_checked(site, name)) else { return };
    let message =
        format!("`${name}` is empty {cause}, and tmux then picks whichever one is current");
    // `=` fits a session alone. The target of a pane or a window may be an id, or have more parts.
    let exact = if tmux.is("kill-session") { "=" } else { "" };
    let advice = match is_in_trap(site) {
        // `:?` would end the handler, with the rest of its cleanup undone.
        true => format!("skip the command then: `[ -z \"${name}\" ] || tmux …`"),
        false => format!("refuse an empty name: `-t \"{exact}${{{name}:?}}\"`"),
    };
    context.report(MISSING, site, message, advice);
}

fn is_in_trap(site: Site) -> bool {
    site.embedder().is_some_and(|it| it.name() == "trap")
}

fn why_empty(site: Site, word: &Word) -> Option<&'static str> {
    let parameter = word.sole_parameter()?;
    if let Some(operator) = &parameter.operator {
        let falls_back_to_nothing = operator.kind == OperatorKind::Default
            && operator.operand.constant().as_deref() == Some("");
        let is_outside = site.function().is_none() && !site.reaching(parameter.name).is_closed;
        return (falls_back_to_nothing && is_outside).then_some("when it is not given");
    }
    if parameter.name.parse::<u8>().is_ok() {
        let is_refused = site.has_nounset();
        let is_argument = site.function().is_none()
            && site.unit.is_file()
            && site.reaching("@").assignments.is_empty();
        return (is_argument && !is_refused && !is_checked(site, "#"))
            .then_some("when the argument is left out");
    }
    let [assignment] = site.reaching(parameter.name).assignments[..] else { return None };
    let Written::Scalar(value) = assignment.write.what else { return None };
    if value.constant().as_deref() == Some("") {
        return is_in_trap(site).then_some("if the script ends early");
    }
    if let Some(inner) = value.sole_parameter() {
        return why_empty(assignment.site, value).filter(|_| !is_checked(site, inner.name));
    }
    let looks_up = value.sole_part()?.commands().is_some()
        && assignment.site.subtree().any(|it| {
            matches!(it.name(), "grep" | "awk" | "cat" | "jq" | "sed")
                || Tmux::at(it).any(|it| it.call.command.starts_with("list-") && it.has('f'))
        });
    let inside = || assignment.site.subtree().skip(1);
    let has_default = |it: Site| {
        matches!(it.name(), "echo" | "printf")
            || it.name() == "jq"
                && it.arguments().iter().any(|it| it.leading_text().0.contains("//"))
    };
    let stops = || match assignment.site.ignores_errexit() {
        true => !assignment.site.shrugs_off_failure(),
        false => {
            assignment.site.has_errexit()
                && assignment.site.words().is_empty()
                && inside().all(|it| it.command().simple().is_some())
        }
    };
    (looks_up && !inside().any(has_default) && !stops()).then_some("when the look-up finds nothing")
}

/// Whether an earlier command of the file tests the variable, or insists on it.
fn is_checked(site: Site, name: &str) -> bool {
    let insists = |word: &Word| {
        word.any_part(|part| {
            part.parameter().is_some_and(|it| {
                it.name == name && it.operator_kind() == Some(OperatorKind::Require)
            })
        })
    };
    let checks = |other: Site| {
        let mut is_required = false;
        other.command().each_word(&mut |word, _| is_required |= insists(word));
        let decides = other.is_test()
            || matches!(other.kind(), CommandKind::Case { .. })
            || other.callee().is_some()
            || other.ignores_errexit() && other.tmux_calls().is_empty();
        is_required || decides && other.variables_read().contains(&name)
    };
    site.project.sites(site.unit).take_while(|it| *it != site).any(checks)
}

pub fn prefix(context: &CheckContext) {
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
            || !is_wanted(context, PREFIX, tmux)
            || reported.contains(&key)
            || only_guards_a_kill(tmux)
        {
            continue;
        }
        let collision = names.iter().find_map(|name| longer_name(context, tmux, name));
        let is_open = || {
            context.wants_all_of(PREFIX)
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
            () if is_query && collision.is_none() && !is_counted() => {
                Some("this only asks, and no longer name is in sight")
            }
            () => None,
        };
        let mut reported = context.report(PREFIX, tmux.site, message, advice);
        reported.slight(slight);
        if let Some((.., creation)) = collision {
            reported.relate(creation, "the longer name");
        }
        if is_query {
            reported.only_misleads();
        }
    }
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
