//! `trap-no-exit`, `trap-overwritten` and `trap-local-variable`: traps that do not do their job.

use super::facts::kills::Kill;
use super::facts::trace::{mentions, names_read};
use super::facts::traps::{Release, Trap};
use super::facts::wording::{has_word, is_message, is_work, literal_text};
use super::facts::{control, reach};
use super::{Look, probes};
use crate::chain::{Site, Slot, writes_of};
use crate::shell::Shells;
use crate::syntax::{CommandKind, is_name};

const MOST_CALLER_LEVELS: usize = 3;

pub fn no_exit(look: &Look) {
    for trap in look.traps() {
        let Some(signal) = ["TERM", "INT"].into_iter().find(|it| trap.catches(it)) else {
            continue;
        };
        let handler = trap.commands();
        if trap.is_opaque() || handler.iter().any(|it| ends_script(*it)) {
            continue;
        }
        let guarded = trap.guarded(signal);
        if raises_flag(&handler, &guarded) || forwards(&handler, &guarded) {
            continue;
        }
        let releases: Vec<Release> = Release::among(handler.iter().copied()).collect();
        let endless = guarded.iter().find(|it| {
            control::is_endless(**it)
                && !control::is_in_subshell(**it) == !control::is_in_subshell(trap.site)
        });
        let (effect, goes_on) = match endless {
            Some(endless) if !releases.is_empty() || says_goodbye(&handler, signal) => {
                ("the loop runs on", *endless)
            }
            _ => match releases.iter().find_map(|it| later_use(it, &guarded, &handler)) {
                Some(user) => ("the script goes on without what the handler has released", user),
                None => continue,
            },
        };
        let message = format!("the handler does not exit, so after {signal} {effect}");
        let advice = "clean up in an EXIT trap, and end the others with `exit`: `trap 'exit 143' TERM; trap 'exit 130' INT`";
        let mut reported = look.report("trap-no-exit", trap.site, message, advice);
        reported.relate(goes_on, "this still runs").suspect().probe =
            probes::resumes(&trap, signal);
    }
}

fn ends_script(site: Site) -> bool {
    let returns = site.name() == "return" && site.function().is_none();
    let ends_own_session = || {
        super::facts::tmux::Tmux::at(site)
            .any(|it| it.is_kill() && it.target().is_none() && !it.is("kill-server"))
    };
    control::exits(site)
        || returns
        || site.name() == "break"
        || Kill::at(site).is_some_and(|it| it.hits_own_shell())
        || ends_own_session()
}

/// Whether the handler sets a variable, or makes or removes a file, that the script then tests.
fn raises_flag(handler: &[Site], guarded: &[Site]) -> bool {
    let decides = |site: &&Site| {
        (control::is_tested(**site)
            || control::is_test(**site)
            || matches!(site.kind(), CommandKind::Case { .. }))
            && !handler.contains(site)
    };
    let tests: Vec<Site> = guarded.iter().filter(decides).copied().collect();
    let is_tested = |name: &str| tests.iter().any(|test| names_read(*test).contains(&name));
    let sets_flag = |site: &Site| {
        writes_of(*site).iter().any(|it| !site.is_local(&it.name) && is_tested(&it.name))
    };
    let marks_file = |site: &Site| {
        let written =
            site.command().redirects.iter().filter(|it| it.diverts(1)).map(|it| &it.target);
        let operands =
            site.arguments().iter().filter(|_| matches!(site.name(), "touch" | "rm" | "rmdir"));
        let keys =
            written.chain(operands).flat_map(|word| super::facts::trace::outlines(*site, word));
        let file = Release {
            site: *site,
            keys: keys.filter(|it| !it.starts_with('-') && it.len() > 1).collect(),
        };
        tests
            .iter()
            .any(|test| control::is_test(*test) && ends_loop(*test) && file.is_named_by(*test))
    };
    handler.iter().any(|site| sets_flag(site) || marks_file(site))
}

fn ends_loop(test: Site) -> bool {
    control::Fork::of(test).is_some_and(|fork| {
        let sides = fork.on_success.iter().chain(&fork.on_failure);
        fork.statement.is_loop()
            || sides.filter(|it| fork.statement.contains(**it)).any(|it| control::leaves(*it))
    })
}

/// Whether the handler passes the signal to a child whose end the script waits for.
fn forwards(handler: &[Site], guarded: &[Site]) -> bool {
    let respawns = |it: &Site| {
        control::is_endless(*it)
            && !it.subtree().any(|it| control::exits(it) || it.name() == "break")
    };
    let waits = |site: &Site| {
        !handler.contains(site)
            && (site.name() == "wait" || Kill::at(*site).is_some_and(|it| it.signal == "0"))
    };
    handler.iter().any(|it| Kill::at(*it).is_some())
        && guarded.iter().any(|it| waits(it) && !it.lineage_in_scope().any(|it| respawns(&it)))
}

/// A handler that only speaks may mean to ignore the signal, unless it says otherwise.
fn says_goodbye(handler: &[Site], signal: &str) -> bool {
    const STAYING: &[&str] = &[
        "ignoring",
        "ignored",
        "ignore",
        "use",
        "press",
        "type",
        "continuing",
        "reload",
        "reloading",
    ];
    const LEAVING: &[&str] = &[
        "shutting",
        "shutdown",
        "exiting",
        "stopping",
        "stopped",
        "bye",
        "goodbye",
        "quitting",
        "terminating",
        "cleaning",
        "aborting",
    ];
    let says =
        |words| handler.iter().any(|it| is_message(*it) && has_word(&literal_text(*it), words));
    let does_something = handler.iter().any(|it| !matches!(it.name(), "" | ":" | "true"));
    !says(STAYING) && (says(LEAVING) || signal == "TERM" && does_something)
}

/// A command that needs what was released, and that starts after the signal has been handled.
fn later_use<'p>(release: &Release, guarded: &[Site<'p>], handler: &[Site]) -> Option<Site<'p>> {
    let is_lock = release
        .keys
        .iter()
        .any(|key| has_word(key, &["lock", "lockdir", "lockfile", "pid", "pidfile"]))
        && Kill::at(release.site).is_none();
    let is_stopped = Kill::at(release.site).is_some();
    let commands = guarded.iter().filter(|it| !handler.contains(it) && !it.words().is_empty());
    let takes_time = |site: &Site| {
        (is_work(*site) || site.name() == "sleep")
            && !site.lineage().any(|it| matches!(it.kind(), CommandKind::Background(_)))
    };
    let held = commands.take_while(|it| {
        Release::at(**it).is_none_or(|own| !own.keys.iter().any(|key| release.keys.contains(key)))
    });
    let held: Vec<Site> = held.copied().collect();
    let first = held.iter().position(takes_time)?;
    let in_loop = |site: &Site| site.lineage_in_scope().any(Site::is_loop);
    let later = held[first + usize::from(!in_loop(&held[first]))..].iter().copied();
    later.into_iter().find(|site| {
        // Under `set -e`, the first command that misses a file ends the script.
        let names_it = || {
            !is_message(*site)
                && release.is_named_by(*site)
                && (in_loop(site) || !control::has_errexit(*site))
        };
        if is_lock || is_stopped {
            is_work(*site) && (is_lock || !control::has_errexit(*site))
        } else {
            names_it()
        }
    })
}

pub fn overwritten(look: &Look) {
    for trap in look.traps().filter(|it| it.catches("EXIT") && !is_scoped(it.site)) {
        let mut between = Vec::new();
        let Some(earlier) = in_force_before(trap.site, &mut between, 0) else { continue };
        if trap.is_opaque()
            || between.iter().any(|it| {
                it.name() == "trap"
                    && it.flags("").operands.len() < 2
                    && Trap::at(*it).is_none_or(|it| !it.catches("EXIT"))
            })
        {
            continue;
        }
        let later = trap.guarded("EXIT");
        let restores = trap.site.later_in_scope().filter_map(Trap::at).any(|it| {
            it.catches("EXIT")
                && it.commands().iter().any(|own| {
                    earlier
                        .commands()
                        .iter()
                        .any(|old| own.text(own.span()) == old.text(old.span()))
                })
        });
        let kept: Vec<Site> = trap.commands().into_iter().chain(between).collect();
        let is_dropped =
            |release: &Release| !is_repeated(release, &kept) && !is_repeated(release, &later);
        let Some(dropped) =
            Release::among(earlier.commands()).find(is_dropped).filter(|_| !restores)
        else {
            continue;
        };
        let message = "this replaces the earlier EXIT trap, whose cleanup then never runs";
        let mut reported =
            look.report("trap-overwritten", trap.site, message, "do both in one handler");
        reported.relate(earlier.site, "the earlier trap");
        if dropped.site.function().is_some() {
            reported.relate(dropped.site, "this is lost");
        }
        reported.suspect().probe = probes::replaces(&earlier, &trap);
    }
}

/// zsh runs an EXIT trap that a function sets when that function returns.
fn is_scoped(trap: Site) -> bool {
    trap.function().is_some() && trap.shells() == Shells::ZSH
}

fn is_repeated(release: &Release, commands: &[Site]) -> bool {
    let text = release.site.text(release.site.span());
    let covers = |other: Release| {
        let is_sweeping = Kill::at(other.site).is_some_and(|it| {
            it.hits_own_shell() || it.is_by_name || it.trace().runs(&["jobs"]).is_some()
        });
        other.is_named_by(release.site) || is_sweeping && Kill::at(release.site).is_some()
    };
    let is_settled =
        |site: &Site| matches!(site.name(), "mv" | "wait") && release.is_named_by(*site);
    commands.iter().any(|it| {
        *it == release.site
            || it.text(it.span()) == text
                && it
                    .unit
                    .embedding
                    .as_ref()
                    .is_none_or(|it| it.pieces.iter().all(|(_, piece)| piece.is_text()))
            || is_settled(it)
    }) || Release::among(commands.iter().copied()).any(covers)
}

/// The EXIT trap that holds when a command runs. `between` gets the commands since it was set.
fn in_force_before<'p>(
    site: Site<'p>,
    between: &mut Vec<Site<'p>>,
    level: usize,
) -> Option<Trap<'p>> {
    let shell = site.lineage_in_scope().find(|it| it.starts_subshell()).and_then(Site::parent);
    for statement in
        control::before(site).filter(|it| shell.is_none_or(|shell| shell.contains(*it)))
    {
        for command in reach::in_shell([statement]).into_iter().rev() {
            let trap =
                Trap::at(command).filter(|it| it.catches("EXIT") && outlasts(command, statement));
            if let Some(trap) = trap {
                return trap
                    .handler
                    .is_some()
                    .then_some(trap)
                    .filter(|it| !is_alternative(it.site, site));
            }
            between.push(command);
        }
    }
    if shell.is_some() || level == MOST_CALLER_LEVELS {
        return None;
    }
    let callers: Vec<Site> = match site.function() {
        Some(function) => function.callers().take(4).collect(),
        None => site
            .project
            .sourcing_sites(site.unit)
            .filter(|it| it.name() != "trap")
            .take(4)
            .collect(),
    };
    callers.into_iter().find_map(|call| in_force_before(call, between, level + 1))
}

/// Whether a trap that a statement sets is still there when the statement is over.
fn outlasts(trap: Site, statement: Site) -> bool {
    let is_inside = |step: &Site| *step != statement;
    let stays = |site: Site| {
        let steps = || site.lineage_in_scope().take_while(is_inside);
        !steps().any(|it| {
            it.starts_subshell()
                || it
                    .later_siblings()
                    .any(|it| control::exits(it) || it.name() == "return" && statement.contains(it))
        })
    };
    let mut calls =
        trap.function().into_iter().flat_map(Site::callers).filter(|it| statement.contains(*it));
    let is_called_here = statement.contains(trap) || trap.function().is_none() || calls.any(stays);
    stays(trap) && is_called_here && !is_scoped(trap)
}

/// Two traps under different conditions may exclude each other.
fn is_alternative(one: Site, other: Site) -> bool {
    let is_conditional = |site: Site, apart: Site| {
        let mut steps = site.lineage_in_scope().take_while(|it| !it.contains(apart));
        steps.any(|it| {
            matches!(it.slot(), Slot::Operand(1..))
                || matches!(it.kind(), CommandKind::If { .. } | CommandKind::Case { .. })
        })
    };
    is_conditional(one, other) && is_conditional(other, one)
}

pub fn local_variable(look: &Look) {
    for trap in look.traps().filter(|it| it.catches("EXIT") && !control::is_in_subshell(it.site)) {
        let Some(function) = trap.site.function() else { continue };
        let rest = control::after(trap.site);
        let later = reach::in_shell(rest.iter().copied());
        let is_replaced = later.iter().filter_map(|it| Trap::at(*it)).any(|it| it.catches("EXIT"));
        let never_returns = rest.iter().any(|it| {
            control::exits(*it)
                || control::is_endless(*it)
                    && !it.subtree().any(|it| matches!(it.name(), "break" | "return"))
        });
        if is_replaced || never_returns {
            continue;
        }
        let handler = trap.commands();
        let is_lost = |reader: Site, name: &str| {
            let is_declared = function.subtree().any(|it| {
                it.function() == Some(function)
                    && writes_of(it).iter().any(|it| it.is_local && it.name == name)
            });
            is_name(name)
                && is_declared
                && !handler.iter().any(|it| writes_of(*it).iter().any(|it| it.name == name))
                && !reader.all_writes(name).any(|it| {
                    !it.site.is_local(name)
                        && !function.contains(it.site)
                        && it.site.function().is_none()
                        && !is_blank(it)
                })
        };
        let mut reads = handler
            .iter()
            .flat_map(|&site| names_read(site).into_iter().map(move |name| (site, name)));
        let Some((reader, name)) = reads.find(|(site, name)| is_lost(*site, name)) else {
            continue;
        };
        // The trap is then only for an early `exit`, during which the variable is still there.
        let cleans_up_itself = later
            .iter()
            .any(|it| *it == reader || Release::at(*it).is_some() && mentions(*it, name));
        let is_fatal = trap.site.option(control::shell_of(trap.site), "unset") == Some(false)
            && !reader.text(reader.span()).contains(&format!("{name}:-"))
            && !reader.text(reader.span()).contains(&format!("{name}-"));
        if cleans_up_itself && !is_fatal {
            continue;
        }
        let effect = if is_fatal {
            "under `set -u` the handler stops there, and the script fails"
        } else {
            "the handler finds it empty"
        };
        let message = format!(
            "`{name}` is local, and gone when the trap runs after the function has returned: {effect}"
        );
        let advice = format!("make `{name}` global, or expand it when the trap is set");
        let mut reported = look.report("trap-local-variable", trap.site, message, advice);
        reported.relate(reader, "it is read here").suspect().probe =
            probes::loses_local(&trap, name);
    }
}

fn is_blank(assignment: crate::chain::Assignment) -> bool {
    matches!(assignment.write.what, crate::chain::Written::Scalar(word) if word.constant().as_deref() == Some(""))
}
