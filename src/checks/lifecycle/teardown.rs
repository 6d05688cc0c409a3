//! `teardown-on-exit`: the end of one participant ends the others.

use super::CheckContext;
use super::facts::jobs::Job;
use super::facts::kills::Kill;
use super::facts::panes;
use super::facts::tmux::{Tmux, pane_text};
use super::facts::traps::Trap;
use super::facts::wording::{is_in_test, is_work};
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::{outlines, program, spelling};
use crate::semantic::{EmbeddedAs, Site, Value, calls};
use crate::syntax::CommandKind;

const RULE: Rule = Rule::TeardownOnExit;
const ADVICE: &str = "end the others only in a stop command that someone runs; to confirm, run \
    `shdrift drill --stub PROGRAM --victim PROGRAM --signal KILL -- SCRIPT` and look for casualties";
/// The hooks that fire when something ends or goes away.
const EXIT_HOOKS: &[&str] =
    &["pane-died", "pane-exited", "session-closed", "window-unlinked", "client-detached"];

/// How many statements may lie between a participant and the kill that follows it.
const NEARBY: usize = 3;

pub fn check(context: &CheckContext) {
    for tmux in context.tmux() {
        after_pane_work(context, tmux);
        in_hook(context, tmux);
    }
    if context.unit.is_file() {
        context.tmux().iter().filter(|it| it.is_kill()).for_each(|kill| in_sequence(context, kill));
        let traps = context.traps().filter(|trap| trap.catches("EXIT") && !is_in_test(trap.site));
        traps.for_each(|trap| in_trap(context, &trap));
    }
}

/// What a call has tmux run when a pane's work, or the pane, has ended.
pub fn run_on_exit<'p>(tmux: &Tmux<'p>) -> Vec<Site<'p>> {
    let readings = pane_text(tmux).map(|unit| tmux.site.project.top_level(unit).collect());
    let mut commands: Vec<Site> = readings.flat_map(following_work).map(|(_, it)| it).collect();
    commands.extend(calls::with_scripts(exit_hook(tmux)));
    commands
}

fn exit_hook<'p>(tmux: &Tmux<'p>) -> Vec<Site<'p>> {
    let name = tmux.call.flags.operands.first().map(|it| it.leading_text().0).unwrap_or_default();
    let is_exit = tmux.is("set-hook") && EXIT_HOOKS.iter().any(|hook| name.starts_with(hook));
    let units = calls::embedded(tmux.site, &[EmbeddedAs::Hook]).filter(|_| is_exit);
    units.flat_map(|unit| tmux.site.project.top_level(unit)).collect()
}

/// The commands that run once a pane's work is over, each with the command that the pane's own
/// text has for it. What first waits for the others, or for the user, is left out.
fn following_work<'p>(statements: Vec<Site<'p>>) -> Vec<(Site<'p>, Site<'p>)> {
    let own = statements.into_iter().flat_map(Site::subtree).filter(|it| !it.words().is_empty());
    let own: Vec<Site> = own.collect();
    let (mut has_worked, mut following) = (false, Vec::new());
    for &spelt in &own {
        let commands = calls::with_scripts([spelt]);
        let is_stop_script =
            commands.len() > 1 && has_word(&program(spelt), vocabulary::STOP_WORDS);
        for site in commands {
            if has_worked && waits_for_others(site) {
                return following;
            }
            let is_trapped = site.unit.embedded_as() == Some(EmbeddedAs::Trap)
                && own.iter().any(|it| is_work(*it));
            if has_worked || is_trapped {
                following.push((spelt, site));
            }
            has_worked |= is_work(site) && site.edges().next().is_none() && !is_stop_script;
        }
    }
    following
}

fn waits_for_others(site: Site) -> bool {
    let is_barrier = Tmux::at(site).any(|it| it.is("wait-for") && !it.has('S'));
    let is_polling = matches!(site.kind(), CommandKind::While { .. })
        && !site.is_endless()
        && site.subtree().any(|it| it.name() == "sleep")
        && !site.subtree().any(|it| it.name() == "read" || Kill::at(it).is_some());
    is_barrier || is_polling || site.name() == "read" && super::prompt::is_prompt(site)
}

fn after_pane_work<'p>(context: &CheckContext<'p>, pane: &Tmux<'p>) {
    let readings = pane_text(pane).map(|unit| context.project.top_level(unit).collect());
    for following in readings.map(following_work) {
        let hits_others = |&(_, site): &(Site, Site<'p>)| {
            Tmux::at(site).any(|kill| kill.is_kill() && ends_others(context, &kill, pane))
                || kills_participants(context, site)
                || is_unseen_teardown(site) && participants(context).nth(1).is_some()
        };
        if let Some((spelt, kill)) = following.into_iter().find(hits_others)
            && !is_in_test(pane.site)
            && !counts_the_others(kill)
        {
            let message = "when this pane's program ends, by a crash too, the others are killed in the middle of their work";
            context
                .report(RULE, spelt, message, ADVICE)
                .relate(kill, "this ends them")
                .relate(pane.site, "the pane is given the command here");
        }
    }
}

fn in_hook<'p>(context: &CheckContext<'p>, hook: &Tmux<'p>) {
    let commands = calls::with_scripts(exit_hook(hook));
    let is_wide = |kill: &Tmux<'p>| {
        let is_own = kill.sessions().iter().any(|name| name.contains("#{"));
        let hit = participants(context).filter(|it| {
            kill.is("kill-server")
                || it.shares_session_with(if kill.target().is_some() { kill } else { hook })
        });
        let hit: usize = hit.map(|it| if it.site.repeats() { 2 } else { 1 }).sum();
        let is_elsewhere = kill.target().is_some() && !kill.shares_session_with(hook);
        let is_unseen = !context.in_sight().iter().any(|it| it.is("new-session"));
        (kill.is("kill-server") || kill.is("kill-session") && !is_own)
            && (hit > 1 || is_elsewhere || is_unseen)
    };
    if let Some(kill) = Tmux::among(commands).find(is_wide).filter(|_| !is_in_test(hook.site)) {
        let message = "this hook turns the end of one pane or client into the end of the others";
        context.report(RULE, hook.site, message, ADVICE).relate(kill.site, "this ends them");
    }
}

/// A script that runs one participant itself, and ends the others in its EXIT trap.
fn in_trap<'p>(context: &CheckContext<'p>, trap: &Trap<'p>) {
    let commands = calls::with_scripts(trap.statements());
    let of_sessions = Tmux::among(commands.iter().copied()).find(|it| ends_peers(context, it));
    let jobs = || context.sites().filter_map(Job::at);
    if of_sessions.is_none() && Kill::among(commands.iter().copied()).next().is_none() {
        return;
    }
    let guarded = trap.guarded("EXIT");
    let of_jobs = |lead: Site| {
        let peers: Vec<Job> =
            jobs().filter(|it| program(it.main_command()) == program(lead)).collect();
        let hits_peer =
            |kill: &Kill| kill.hits_own_shell() || peers.iter().any(|it| it.is_killed_by(kill));
        let is_agent = !peers.is_empty() && has_word(&program(lead), vocabulary::AGENTS);
        Kill::among(commands.iter().copied()).find(|it| is_agent && hits_peer(it)).map(|it| it.site)
    };
    // For a script that a pane runs, the pane's command gets the finding.
    let is_in_pane = context.project.edges_to(context.unit).any(|edge| {
        matches!(
            context.project.unit(edge.from).embedded_as(),
            Some(EmbeddedAs::Pane | EmbeddedAs::Keys)
        )
    });
    if let Some(&lead) = guarded.iter().find(|it| is_participant(context, **it))
        && let Some(kill) = of_sessions.map(|it| it.site).or_else(|| of_jobs(lead))
        && !guarded.iter().any(|it| it.name() == "wait" || waits_for_others(*it))
        && !is_in_pane
    {
        context
            .report(RULE, trap.site, after_end_of(&program(lead)), ADVICE)
            .relate(kill, "this ends them")
            .relate(lead, "the one that they depend on");
    }
}

/// A script that runs or watches one participant, and ends the others on its next line.
fn in_sequence<'p>(context: &CheckContext<'p>, kill: &Tmux<'p>) {
    let lead = |site: Site<'p>| match watched_session(site) {
        Some(name) => {
            participants(context).nth(1).filter(|_| !kill.sessions().contains(&name)).map(|_| name)
        }
        None => is_participant(context, site).then(|| program(site).into_owned()),
    };
    let earlier: Vec<Site> = kill.site.before().take(NEARBY).collect();
    let is_barrier =
        |site: &Site| site.subtree().any(waits_for_others) && watched_session(*site).is_none();
    let mut leads =
        earlier.iter().take_while(|it| !is_barrier(it)).filter_map(|it| Some((*it, lead(*it)?)));
    if let (Some((lead, name)), None) = (leads.next(), leads.next())
        && participants(context).any(|it| it.site.node < lead.node)
        && ends_peers(context, kill)
    {
        context
            .report(RULE, kill.site, after_end_of(&name), ADVICE)
            .relate(lead, "the one that they depend on");
    }
}

/// The session of `while tmux has-session -t NAME; do sleep 1; done`.
fn watched_session(site: Site) -> Option<String> {
    let is_while = matches!(site.kind(), CommandKind::While { until: false, .. });
    let test =
        Tmux::at(site.children().next().filter(|_| is_while)?).find(|it| it.is("has-session"))?;
    test.sessions().last().cloned()
}

fn after_end_of(lead: &str) -> String {
    format!("when `{lead}` ends, by a crash too, this kills the others in the middle of their work")
}

fn participants<'l, 'p>(context: &'l CheckContext<'p>) -> impl Iterator<Item = &'l Tmux<'p>> {
    context.in_sight().iter().filter(|it| panes::starts_participant(it))
}

/// Whether the script runs here, in the foreground, what it also runs in panes, or an agent.
fn is_participant(context: &CheckContext, site: Site) -> bool {
    let name = program(site).into_owned();
    is_work(site)
        && !site.is_in_subshell()
        && (has_word(&name, vocabulary::AGENTS)
            || participants(context).any(|it| panes::programs(it).contains(&name)))
}

/// For a kill outside any pane: whether it hits work, or sessions that the script did not make.
fn ends_peers(context: &CheckContext, kill: &Tmux) -> bool {
    let is_hit = |it: &&Tmux| kill.is("kill-server") || it.shares_session_with(kill);
    let is_own = context.in_sight().iter().filter(is_hit).any(|it| it.is("new-session"));
    kill.is_kill()
        && !is_in_test(kill.site)
        && (participants(context).any(|it| is_hit(&it))
            || !is_own && (kill.target().is_some() || kill.is("kill-server")))
}

/// Whether a kill that the pane of `own` runs hits other participants.
fn ends_others(context: &CheckContext, kill: &Tmux, own: &Tmux) -> bool {
    let others: Vec<&Tmux> = participants(context).filter(|it| !is_same_pane(it, own)).collect();
    let creations = || context.in_sight().iter().filter(|it| it.is("new-session"));
    let repeats = own.site.repeats();
    let is_here = kill.target().is_none_or(|word| word.mentions("TMUX_PANE"));
    if kill.is("kill-server") || kill.has('a') {
        return repeats || !others.is_empty() || creations().next().is_none();
    }
    if !kill.is("kill-session") {
        return !is_here && !others.is_empty() && !names_own_window(kill, own);
    }
    if is_here || names_own_session(kill, own) && !kill.site.lineage().any(Site::is_loop) {
        let is_fixed = matches!(own.sessions(), [name] if !name.contains('$'));
        let is_beside = |it: &&Tmux| {
            let are_two_sessions = it.is("new-session") && own.is("new-session");
            !are_two_sessions
                && (it.shares_session_with(own) || it.target().is_none() || own.target().is_none())
        };
        return repeats && is_fixed && !own.is("new-session") || others.iter().any(is_beside);
    }
    repeats
        || others.iter().any(|it| it.shares_session_with(kill))
        || !creations().any(|it| it.shares_session_with(kill))
}

fn is_same_pane(one: &Tmux, other: &Tmux) -> bool {
    let spelt = |it: &Tmux| it.target().map(|word| it.site.text(word.span).into_owned());
    std::ptr::eq(one.call.flags.operands, other.call.flags.operands)
        || one.is("send-keys") && other.is("send-keys") && spelt(one) == spelt(other)
}

/// At the end of a long command, the limits on evaluation can leave only a variable's name.
fn names_own_session(kill: &Tmux, own: &Tmux) -> bool {
    let spelt = own.target().map(|word| spelling(own.site, word)).unwrap_or_default();
    let session = spelt.trim_start_matches('=').split(':').next().unwrap_or_default();
    kill.shares_session_with(own) || kill.sessions() == [session]
}

fn names_own_window(kill: &Tmux, own: &Tmux) -> bool {
    let windows = own.call.flags.value('n').map(|it| outlines(own.site, it)).unwrap_or_default();
    kill.targets().iter().map(Value::outline).all(|target| {
        own.targets().iter().any(|it| it.outline() == target)
            || windows.iter().any(|it| target.ends_with(it))
    })
}

/// `pkill agent` after one of several agents.
fn kills_participants(context: &CheckContext, site: Site) -> bool {
    let Some(kill) = Kill::at(site).filter(|it| it.is_by_name && it.terminates()) else {
        return false;
    };
    let pattern = kill.arguments.last().and_then(|it| it.constant()).unwrap_or_default();
    let is_hit = |it: &&Tmux| panes::programs(it).iter().any(|name| pattern.contains(name));
    participants(context)
        .filter(is_hit)
        .any(|it| it.site != calls::in_file(site) || it.site.repeats())
}

/// A program that is not in the project, and whose name leaves no doubt.
fn is_unseen_teardown(site: Site) -> bool {
    let name = program(site);
    let stops_all =
        has_word(&name, vocabulary::STOP_WORDS) && has_word(&name, vocabulary::EVERYONE);
    (stops_all || has_word(&name, vocabulary::DISBANDING))
        && is_work(site)
        && site.edges().all(|it| it.unit().is_none())
}

/// Whether the kill depends on a look at who is still at work, as when the last one out closes up.
fn counts_the_others(kill: Site) -> bool {
    kill.guards().into_iter().any(|guard| {
        matches!(guard.name(), "ls" | "wc" | "find" | "pgrep")
            || Tmux::at(guard)
                .any(|it| it.is("capture-pane") || it.asks_for("pane_current_command"))
    })
}
