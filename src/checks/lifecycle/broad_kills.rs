//! `tmux-shared-server` and `kill-by-name`: kills that reach what the script did not start.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::facts::containers::{ALONE, is_in_container};
use super::facts::jobs::Job;
use super::facts::kills::{Kill, checks_identity};
use super::facts::tmux::Tmux;
use super::facts::wording::is_in_test;
use super::vocabulary::{self, is_one_of};
use crate::base::files::last_segment;
use crate::base::rule::Rule;
use crate::semantic::trace::{Trace, program};
use crate::semantic::{Destination, Edge, PieceKind, Site};
use crate::syntax::{Binary, CommandKind, Flags, OperatorKind, Primary, Unary, Word};
use crate::targets::System;

const BY_NAME: Rule = Rule::KillByName;

pub fn shared_server(context: &CheckContext) {
    for tmux in context.tmux() {
        let message = if tmux.is("kill-server") {
            "this ends the default tmux server, and with it every session of the user's"
        } else if tmux.is("kill-session") && tmux.is_kill() && tmux.has('a') {
            "this ends every other session on the default tmux server, the user's own too"
        } else if tmux.is_kill() && kills_whole_listing(tmux) {
            "this ends all that the default tmux server lists, the user's own sessions too"
        } else if disturbs_pane(tmux) && visits_whole_listing(tmux) {
            "this reaches all that the default tmux server lists, the user's own panes too"
        } else {
            continue;
        };
        // A script that starts no session has no other purpose than this.
        let is_wanted = context.wants_all_of(Rule::TmuxSharedServer)
            || tmux.is("kill-server")
                && context.sight().calls.iter().any(|it| it.call.starts_pane());
        if is_wanted && tmux.private_socket().is_none() && !is_shorthand(tmux.site) {
            let advice = "give the script a server of its own with `-L NAME` on every call, or name only its sessions, by `-t '=SESSION'`";
            context.report(Rule::TmuxSharedServer, tmux.site, message, advice);
        }
    }
}

/// A function of a start-up file, which is there for its user to type.
fn is_shorthand(site: Site) -> bool {
    site.function().is_some_and(|it| it.callers().next().is_none())
        && (site.unit.shebang.is_none() || site.project.is_for_prompt(site.unit))
}

fn kills_whole_listing(kill: &Tmux) -> bool {
    let trace = Trace::of_operands(kill.site, kill.site.launched().get(1..).unwrap_or_default());
    is_whole_listing(&trace) && !guards_in_loop(kill.site).any(|it| chooses(it, kill.site))
}

/// Whether the call types into a pane, or replaces its program.
pub fn disturbs_pane(tmux: &Tmux) -> bool {
    tmux.is("send-keys") && !tmux.has('X')
        || tmux.is("paste-buffer")
        || tmux.call.command.starts_with("respawn-") && tmux.has('k')
}

/// Any test in the loop counts as a choice here, since panes are often picked by what they run.
fn visits_whole_listing(tmux: &Tmux) -> bool {
    let site = tmux.site;
    let repeats = site.name() == "xargs" || site.is_in_loop();
    let target = tmux.target().map(std::slice::from_ref).unwrap_or_default();
    repeats
        && is_whole_listing(&Trace::of_operands(site, target))
        && !guards_in_loop(site).any(|it| chooses(it, site) || it.subtree().any(Site::is_test))
}

/// Whether a value comes from a listing of the whole server that nothing narrows.
fn is_whole_listing(trace: &Trace) -> bool {
    let lists_all = |it: Tmux| {
        (it.is("list-sessions") || it.call.command.starts_with("list-") && it.has('a'))
            && !it.has('f')
    };
    let listing = trace.commands.iter().find(|it| Tmux::at(**it).any(lists_all));
    listing.is_some_and(|listing| !trace.commands.iter().any(|it| it != listing && is_filter(*it)))
}

/// Only a loop's own guards can choose among its items.
fn guards_in_loop(site: Site) -> impl Iterator<Item = Site> {
    let turn = site.lineage_in_scope().filter(|it| it.is_loop()).last();
    let guards = site.before().chain(site.lineage_in_scope());
    guards.filter(move |it| turn.is_some_and(|turn| turn.contains(*it) && turn != *it))
}

fn is_filter(site: Site) -> bool {
    let selects = |word: &Word| {
        let program = word.leading_text().0;
        program.starts_with('/')
            || program.contains('~')
            || program.contains("==")
            || program == "-n"
    };
    match site.name() {
        "grep" | "egrep" | "rg" => !site.flags("e").has('v'),
        "awk" | "sed" => site.arguments().iter().any(selects),
        "fzf" | "gum" | "head" | "tail" => true,
        _ => site.is_test() || matches!(site.kind(), CommandKind::Case { .. }),
    }
}

/// Whether a command on the way to the kill picks some items. To spare one name is not that.
fn chooses(guard: Site, kill: Site) -> bool {
    if guard.contains(kill) {
        return matches!(guard.kind(), CommandKind::Case { .. });
    }
    guard.subtree().filter(|it| it.decides() && it.name() != "read").any(|it| {
        let is_plain = |word: &Word| {
            !word.any_part(|part| {
                part.bare().is_some_and(|it| it.contains('*'))
                    || part
                        .parameter()
                        .is_some_and(|it| it.operator_kind() == Some(OperatorKind::Trim))
            })
        };
        let is_about_one = |primary: &Primary| {
            matches!(
                primary,
                Primary::Unary { kind: Unary::Empty | Unary::NonEmpty, .. }
                    | Primary::Binary { kind: Binary::Equal | Binary::NotEqual, .. }
            ) && primary.words().all(is_plain)
        };
        let primaries = it.command().primaries();
        let spares_one = !primaries.is_empty() && primaries.iter().all(is_about_one);
        (it.is_test() || !it.words().is_empty() || matches!(it.kind(), CommandKind::Case { .. }))
            && !spares_one
    })
}

pub fn by_name(context: &CheckContext) {
    if !["pkill", "killall", "pgrep", "pidof"].iter().any(|it| context.spells(it))
        && context.calls("ps").next().is_none()
    {
        return;
    }
    let ends = |kill: &Kill| {
        kill.terminates()
            || kill.signal == "HUP"
                && kill.arguments.iter().any(|it| matches!(it.plain(), Some("bash" | "zsh" | "sh")))
    };
    let mut reported = FxHashSet::default();
    for kill in
        context.sites().filter(|it| !it.words().is_empty()).filter_map(Kill::at).filter(ends)
    {
        let search =
            if kill.is_by_name { pattern(kill.site, kill.arguments) } else { searched(&kill) };
        let Some(pattern) = search.filter(|_| !is_shorthand(kill.site)) else { continue };
        let name = pattern.replace(['[', ']', '^', '$'], "").to_ascii_lowercase();
        let is_generic = is_one_of(
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
            vocabulary::GENERIC_NAMES,
        );
        // On macOS, that is how a script has an application take up its new preferences.
        let is_generic = is_generic
            && kill.is_by_name
            && !(kill.site.name() == "killall" && kill.site.system() == Some(System::Macos));
        // TERM and then KILL to the same processes is one fault.
        let key = (kill.site.function(), name);
        if (is_generic || context.wants_all_of(BY_NAME)) && !reported.contains(&key) {
            reported.insert(key);
            let message =
                format!("this kills every process that matches `{pattern}`, whoever started it");
            let starts_it = |job: &Job| job.site.text(job.site.span()).contains(&pattern);
            let own_job = context
                .sites()
                .take_while(|it| it.node < kill.site.node)
                .filter_map(Job::at)
                .find(starts_it);
            let advice = match own_job {
                Some(_) => {
                    "keep the pid from `$!` and kill that, or search only the script's children: `pkill -P $$ NAME`"
                }
                None => {
                    "have the start write `$!` to a pid file, or put the project's own folder into the pattern"
                }
            };
            context
                .report(BY_NAME, kill.site, message, advice)
                .slight(why_harmless(context, kill.site, &pattern, is_generic));
        }
    }
}

fn why_harmless(
    context: &CheckContext,
    kill: Site,
    pattern: &str,
    is_generic: bool,
) -> Option<&'static str> {
    if !is_generic && is_in_test(kill) {
        return Some("a test names the program on purpose");
    }
    if is_in_container(kill) {
        return Some(ALONE);
    }
    let function = kill.function().and_then(Site::function_name).unwrap_or_default();
    if !is_generic && vocabulary::has_word(function, "all") {
        return Some("its function's name says that it is meant for all of them");
    }
    // `/bin/server` is anyone's, and `queue/inbox` is not.
    let is_place = |word: &str| word.contains('/') && !word.contains("bin/");
    if pattern.split_whitespace().any(is_place) {
        return Some("the pattern holds a path, so only another copy of the project can be hit");
    }
    let has_port =
        pattern.split(|c: char| !c.is_ascii_digit()).any(|it| (4..=5).contains(&it.len()));
    if has_port {
        return Some("the pattern holds the project's own port");
    }
    let name =
        last_segment(pattern.split_whitespace().last()?).replace(['[', ']', '\\', '^', '$'], "");
    let stem = name.rsplit_once('.').map_or(&*name, |it| it.0);
    let is_distinct =
        vocabulary::words(stem).iter().any(|it| !is_one_of(it, vocabulary::GENERIC_NAMES));
    let is_it = |path: &Path| {
        path.file_name().is_some_and(|it| *it == *name)
            || path.file_stem().is_some_and(|it| *it == *name)
    };
    let is_started = |edge: &Edge| matches!(&edge.target, Destination::File(path) if is_it(path));
    let is_own = context.project.units.iter().any(|it| is_it(&it.source.path))
        || context.project.links.edges.iter().any(is_started);
    (is_distinct && is_own)
        .then_some("that is the project's own program, so only another copy of it can be hit")
}

/// The constant pattern of a `pkill`, `pgrep`, `killall` or `pidof` that nothing else narrows.
fn pattern(site: Site, arguments: &[Word]) -> Option<String> {
    let is_pgrep = matches!(&*program(site), "pkill" | "pgrep");
    let flags = Flags::read(arguments, if is_pgrep { "PgGsFtuUd" } else { "uto" });
    let is_long_scope = |word: &Word| {
        [
            "--parent",
            "--pgroup",
            "--session",
            "--pidfile",
            "--terminal",
            "--ns",
            "--cgroup",
            "--help",
            "--version",
        ]
        .iter()
        .any(|it| word.leading_text().0.starts_with(it))
    };
    let is_scoped = flags.has_any(if is_pgrep { "PgsFtV0" } else { "tlV0" })
        || arguments.iter().any(is_long_scope)
        || flags.operands.iter().any(|it| matches!(it.plain(), Some("-P" | "-g" | "-0")));
    let operand = flags.operands.iter().find(|it| !it.leading_text().0.starts_with('-'));
    constant(site, operand.filter(|_| !is_scoped)?)
}

/// The first text of a word, if the script spells all of it, as a default at least.
fn constant(site: Site, word: &Word) -> Option<String> {
    let mut values = site.values(word);
    if values.len() > 1 {
        values.retain(
            |value| !matches!(&value.pieces[..], [only] if only.kind == PieceKind::Variable),
        );
    }
    let texts: Option<Vec<String>> = values.iter().map(|it| it.constant()).collect();
    texts?.into_iter().next().filter(|it| !it.is_empty())
}

/// The pattern of the search that a `kill` has its pids from.
fn searched(kill: &Kill) -> Option<String> {
    let trace = kill.trace();
    let search = trace.runs(&["pgrep", "pidof", "ps"])?;
    let greps = trace.commands.iter().filter(|it| matches!(it.name(), "grep" | "egrep" | "awk"));
    let mut narrowing =
        greps.filter(|it| !it.flags("eF").has('v') || it.name() == "awk").map(|grep| {
            let flags = grep.flags("eFv");
            let text = constant(
                *grep,
                grep.arguments().iter().rfind(|it| !it.leading_text().0.starts_with('-'))?,
            )?;
            match grep.name() {
                "awk" if flags.has('v') => None,
                "awk" => Some(text.split('/').nth(1).map(str::to_owned)),
                _ => Some(Some(text)),
            }
        });
    let patterns: Vec<String> =
        narrowing.by_ref().collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
    let found = match search {
        ps if ps.name() == "ps" => {
            let is_scoped = ps.arguments().iter().any(|it| {
                it.constant().is_none() || matches!(it.plain(), Some("-p" | "--ppid" | "-g"))
            });
            let named = ps.flags("Copu").value('C').and_then(|name| constant(ps, name));
            named.or(patterns.into_iter().next()).filter(|_| !is_scoped)
        }
        search => pattern(search, &search.launched()[1..]),
    };
    // The pids may be picked one by one into a list.
    let mut steps = trace.reads.iter().map(|it| it.0).chain([kill.site]);
    let mut picks = |step: Site| {
        step.guards()
            .into_iter()
            .filter(|it| !it.variables_read().is_empty())
            .any(|it| (step == kill.site || it != search) && checks_identity(&[it]))
    };
    // The test may be of a variable that holds what `ps` says of the pid.
    let was_looked_up = || {
        let tests = kill.site.guards().into_iter().filter(|it| it.is_test());
        tests
            .flat_map(|it| Trace::of_command(it).commands)
            .any(|it| !trace.commands.contains(&it) && checks_identity(&[it]))
    };
    found.filter(|_| !steps.any(&mut picks) && !was_looked_up())
}
