//! `teardown-on-exit`: the end of one participant ends the others.

use super::Look;
use super::facts::kills::Kill;
use super::facts::tmux::{Tmux, pane_text};
use super::facts::trace::program;
use super::facts::traps::Trap;
use super::facts::wording::{has_word, is_in_test, is_work};
use super::facts::{control, panes, reach};
use crate::chain::{Host, Site};

const RULE: &str = "teardown-on-exit";
const ADVICE: &str = "end the others only in a stop command that someone runs; to confirm, run \
    `shdrift drill --stub PROGRAM --victim PROGRAM --signal KILL -- SCRIPT` and look for casualties";
/// The hooks that fire when something ends or goes away.
const EXIT_HOOKS: &[&str] =
    &["pane-died", "pane-exited", "session-closed", "window-unlinked", "client-detached"];
const AGENTS: &[&str] =
    &["agent", "claude", "codex", "aider", "gemini", "copilot", "opencode", "goose", "lead"];

pub fn check(look: &Look) {
    for tmux in look.tmux() {
        after_pane_work(look, tmux);
        in_hook(look, tmux);
    }
    if look.unit.is_file() {
        in_script(look);
    }
}

/// What a call has tmux run when a pane's work, or the pane, has ended.
pub fn run_on_exit<'p>(tmux: &Tmux<'p>) -> Vec<Site<'p>> {
    let readings = pane_text(tmux).map(|unit| tmux.site.project.top_level(unit).collect());
    let mut commands: Vec<Site> = readings.flat_map(following_work).map(|(_, it)| it).collect();
    commands.extend(reach::with_scripts(exit_hook(tmux)));
    commands
}

fn exit_hook<'p>(tmux: &Tmux<'p>) -> Vec<Site<'p>> {
    let name = tmux.call.flags.operands.first().map(|it| it.leading_text().0).unwrap_or_default();
    let is_exit = tmux.is("set-hook") && EXIT_HOOKS.iter().any(|hook| name.starts_with(hook));
    let units = reach::embedded(tmux.site, &[Host::Hook]).filter(|_| is_exit);
    units.flat_map(|unit| tmux.site.project.top_level(unit)).collect()
}

/// The commands that run once a pane's work is over, each with the command that the pane's own
/// text has for it. What first waits for the others, or for the user, is left out.
fn following_work<'p>(statements: Vec<Site<'p>>) -> Vec<(Site<'p>, Site<'p>)> {
    let own = statements.into_iter().flat_map(Site::subtree).filter(|it| !it.words().is_empty());
    let own: Vec<Site> = own.collect();
    let (mut has_worked, mut following) = (false, Vec::new());
    for &spelt in &own {
        let commands = reach::with_scripts([spelt]);
        let is_stop_script = commands.len() > 1 && has_word(&program(spelt), STOP_WORDS);
        for site in commands {
            if has_worked && waits_for_others(site) {
                return following;
            }
            let is_trapped =
                site.unit.host() == Some(Host::Trap) && own.iter().any(|it| is_work(*it));
            if has_worked || is_trapped {
                following.push((spelt, site));
            }
            has_worked |= is_work(site) && site.edges().next().is_none() && !is_stop_script;
        }
    }
    following
}

const STOP_WORDS: &[&str] = &["stop", "cleanup", "teardown", "shutdown", "close", "kill", "down"];

fn waits_for_others(site: Site) -> bool {
    let is_barrier = Tmux::at(site).any(|it| it.is("wait-for") && !it.has('S'));
    let is_polling = matches!(site.kind(), crate::syntax::CommandKind::While { .. })
        && !control::is_endless(site)
        && site.subtree().any(|it| it.name() == "sleep")
        && !site.subtree().any(|it| it.name() == "read" || Kill::at(it).is_some());
    is_barrier || is_polling || site.name() == "read" && super::prompt::is_prompt(site)
}

fn after_pane_work<'p>(look: &Look<'p>, pane: &Tmux<'p>) {
    let readings = pane_text(pane).map(|unit| look.project.top_level(unit).collect());
    for following in readings.map(following_work) {
        let hits_others = |&(_, site): &(Site, Site<'p>)| {
            Tmux::at(site).any(|kill| kill.is_kill() && ends_others(look, &kill, pane))
                || kills_participants(look, site)
                || is_unseen_teardown(site) && participants(look).nth(1).is_some()
        };
        if let Some((spelt, kill)) = following.into_iter().find(hits_others)
            && !is_fixture(pane)
            && !counts_the_others(kill)
        {
            let message = "when this pane's program ends, by a crash too, the others are killed in the middle of their work";
            look.report(RULE, spelt, message, ADVICE)
                .relate(kill, "this ends them")
                .relate(pane.site, "the pane is given the command here");
        }
    }
}

fn in_hook<'p>(look: &Look<'p>, hook: &Tmux<'p>) {
    let commands = reach::with_scripts(exit_hook(hook));
    let is_wide = |kill: &Tmux<'p>| {
        let is_own = kill.sessions().iter().any(|name| name.contains("#{"));
        let hit = participants(look).filter(|it| {
            kill.is("kill-server")
                || it.shares_session_with(if kill.target().is_some() { kill } else { hook })
        });
        let hit: usize = hit.map(|it| if control::repeats(it.site) { 2 } else { 1 }).sum();
        let is_elsewhere = kill.target().is_some() && !kill.shares_session_with(hook);
        let is_unseen = !look.in_sight().iter().any(|it| it.is("new-session"));
        (kill.is("kill-server") || kill.is("kill-session") && !is_own)
            && (hit > 1 || is_elsewhere || is_unseen)
    };
    if let Some(kill) = Tmux::among(commands).find(is_wide).filter(|_| !is_fixture(hook)) {
        let message = "this hook turns the end of one pane or client into the end of the others";
        look.report(RULE, hook.site, message, ADVICE).relate(kill.site, "this ends them");
    }
}

/// A script that runs one participant itself, and ends the others in a trap or on its next line.
fn in_script(look: &Look) {
    let traps = look.traps().filter(|trap| trap.catches("EXIT") && !is_in_test(trap.site));
    for trap in traps {
        let commands = reach::with_scripts(trap.statements());
        let Some(kill) = Tmux::among(commands).find(|it| ends_peers(look, it)) else { continue };
        let guarded = trap.guarded("EXIT");
        let is_in_pane = look.project.edges_to(look.unit).any(|edge| {
            matches!(look.project.unit(edge.from).host(), Some(Host::Pane | Host::Keys))
        });
        // For a script that a pane runs, the pane's command gets the finding.
        if let Some(lead) = guarded.iter().find(|it| is_participant(look, **it))
            && !guarded.iter().any(|it| waits_for_others(*it))
            && !is_in_pane
        {
            report_trap(look, &trap, *lead, kill.site);
        }
    }
    for kill in look.tmux().iter().filter(|it| it.is_kill()) {
        let earlier = control::before(kill.site).take(3).take_while(|it| !waits_for_others(*it));
        let mut earlier = earlier.take_while(|it| !it.subtree().any(waits_for_others));
        if let Some(lead) = earlier.find(|it| is_participant(look, *it))
            && participants(look).any(|it| it.site.node < lead.node)
            && ends_peers(look, kill)
        {
            let message = format!(
                "when `{}` ends, by a crash too, this kills the others in the middle of their work",
                program(lead)
            );
            look.report(RULE, kill.site, message, ADVICE)
                .relate(lead, "the one that they depend on");
        }
    }
}

fn report_trap(look: &Look, trap: &Trap, lead: Site, kill: Site) {
    let message = format!(
        "when `{}` ends, by a crash too, this trap kills the others in the middle of their work",
        program(lead)
    );
    look.report(RULE, trap.site, message, ADVICE)
        .relate(kill, "this ends them")
        .relate(lead, "the one that they depend on");
}

fn participants<'l, 'p>(look: &'l Look<'p>) -> impl Iterator<Item = &'l Tmux<'p>> {
    look.in_sight().iter().filter(|it| panes::starts_participant(it))
}

/// Whether the script runs here, in the foreground, what it also runs in panes, or an agent.
fn is_participant(look: &Look, site: Site) -> bool {
    let name = program(site).into_owned();
    is_work(site)
        && !control::is_in_subshell(site)
        && (has_word(&name, AGENTS)
            || participants(look).any(|it| panes::programs(it).contains(&name)))
}

/// For a kill outside any pane: whether it hits work, or sessions that the script did not make.
fn ends_peers(look: &Look, kill: &Tmux) -> bool {
    let is_hit = |it: &&Tmux| kill.is("kill-server") || it.shares_session_with(kill);
    let is_own = look.in_sight().iter().filter(is_hit).any(|it| it.is("new-session"));
    kill.is_kill()
        && !is_fixture(kill)
        && (participants(look).any(|it| is_hit(&it))
            || !is_own && (kill.target().is_some() || kill.is("kill-server")))
}

fn ends_others(look: &Look, kill: &Tmux, own: &Tmux) -> bool {
    let spelt = |it: &Tmux| it.target().map(|word| it.site.text(word.span).into_owned());
    let is_own_pane = |it: &Tmux| {
        it.site == own.site && it.call.flags.operands.as_ptr() == own.call.flags.operands.as_ptr()
            || it.is("send-keys") && own.is("send-keys") && spelt(it) == spelt(own)
    };
    let others = || participants(look).filter(|it| !is_own_pane(it));
    let repeats = control::repeats(own.site);
    let is_own_target = kill.target().is_none_or(|word| word.mentions("TMUX_PANE"))
        || kill.shares_session_with(own) && !kill.site.lineage().any(Site::is_loop);
    match kill.call.command {
        _ if kill.is("kill-server") || kill.has('a') => {
            repeats
                || others().next().is_some()
                || !look.in_sight().iter().any(|it| it.is("new-session"))
        }
        "kill-session" if is_own_target => {
            let is_one_of_several =
                repeats && own.sessions().len() == 1 && !own.sessions()[0].contains('$');
            is_one_of_several && !own.is("new-session")
                || others().any(|it| {
                    it.shares_session_with(own) && !it.is("new-session")
                        || it.shares_session_with(own) && !own.is("new-session")
                        || it.target().is_none() && it.call.is_chained
                })
        }
        "kill-session" => {
            let is_made_here = look
                .in_sight()
                .iter()
                .any(|it| it.is("new-session") && it.shares_session_with(kill));
            !is_made_here || repeats || others().any(|it| it.shares_session_with(kill))
        }
        _ => {
            let is_own_window = |name: &String| {
                own.call.flags.value('n').is_some_and(|it| {
                    own.site.values(it).iter().any(|it| name.ends_with(&it.outline()))
                })
            };
            let own_targets: Vec<String> = own.targets().iter().map(|it| it.outline()).collect();
            let mut named = kill.targets().into_iter().map(|it| it.outline());
            kill.target().is_some_and(|word| !word.mentions("TMUX_PANE"))
                && named.any(|name| !own_targets.contains(&name) && !is_own_window(&name))
                && others().next().is_some()
        }
    }
}

/// `pkill agent` after one of several agents.
fn kills_participants(look: &Look, site: Site) -> bool {
    let Some(kill) = Kill::at(site).filter(|it| it.is_by_name && it.terminates()) else {
        return false;
    };
    let pattern = kill.arguments.last().and_then(|it| it.constant()).unwrap_or_default();
    let is_hit = |it: &&Tmux| panes::programs(it).iter().any(|name| pattern.contains(name));
    participants(look)
        .filter(is_hit)
        .any(|it| it.site != reach::in_file(site) || control::repeats(it.site))
}

fn is_fixture(tmux: &Tmux) -> bool {
    is_in_test(tmux.site)
}

/// A program that is not in the project, and whose name leaves no doubt.
fn is_unseen_teardown(site: Site) -> bool {
    let name = program(site);
    let stops_all =
        has_word(&name, STOP_WORDS) && has_word(&name, &["all", "swarm", "team", "crew"]);
    (stops_all || has_word(&name, &["teardown", "disband"]))
        && is_work(site)
        && site.edges().all(|it| it.unit().is_none())
}

/// Whether the kill depends on a look at who is still at work, as when the last one out closes up.
fn counts_the_others(kill: Site) -> bool {
    control::guards(kill).into_iter().any(|guard| {
        matches!(guard.name(), "ls" | "wc" | "find" | "pgrep")
            || Tmux::at(guard)
                .any(|it| it.is("capture-pane") || it.asks_for("pane_current_command"))
    })
}
