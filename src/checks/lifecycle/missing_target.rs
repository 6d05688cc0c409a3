//! `tmux-missing-target`: with no target, or an empty one, tmux picks whichever pane is current.

use super::CheckContext;
use super::facts::tmux::Tmux;
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::{Site, Slot, Written, writes_of};
use crate::syntax::{CommandKind, OperatorKind, Part, Primary, Unary, Word};

const RULE: Rule = Rule::TmuxMissingTarget;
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

pub fn check(context: &CheckContext) {
    let calls = context.tmux().iter().filter(|it| !it.is_inside_tmux() && !it.call.is_chained);
    // `check` leaves out a server of the script's own, where no pane of the user's can be hit.
    for tmux in calls.filter(|it| context.wants_all_of(RULE) || it.private_socket().is_none()) {
        let is_kill = tmux.is_kill() && !tmux.is("kill-server") && !tmux.has('a');
        let is_send = tmux.is("send-keys") || tmux.is("paste-buffer");
        match tmux.target() {
            Some(target) if is_kill || is_send => empty_target(context, tmux, target),
            Some(_) => {}
            None if may_hide_target(tmux) => {}
            None if is_kill => untargeted_kill(context, tmux),
            None if is_send => untargeted_send(context, tmux),
            None if tmux.is("display-message") && context.wants_all_of(RULE) => {
                untargeted_query(context, tmux)
            }
            None => {}
        }
    }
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
        context.report(RULE, tmux.site, message, advice);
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
            RULE,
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
            .report(RULE, tmux.site, message, format!("ask about its own: `{OWN_PANE}`"))
            .slight(is_fallback(holder).then_some("it is only the fallback for a variable"))
            .only_misleads();
    }
}

/// `if [ -z "$name" ]; then name=$(…); fi`, or `${name:-$(…)}`.
fn is_fallback(holder: Site) -> bool {
    let is_empty = |it: &Primary| matches!(it, Primary::Unary { kind: Unary::Empty, .. });
    let leading = holder
        .before()
        .next()
        .filter(|it| it.slot() != holder.slot() || matches!(it.slot(), Slot::Operand(_)));
    let has_default = |part: &Part| {
        let operator = part.parameter().and_then(|it| it.operator.as_ref());
        operator.is_some_and(|it| it.operand.any_part(|it| it.commands().is_some()))
    };
    leading.is_some_and(|it| it.command().primaries().iter().any(is_empty))
        || holder.any_part(has_default)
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
    context.report(RULE, site, message, advice);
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
