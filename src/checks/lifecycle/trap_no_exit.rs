//! `trap-no-exit`: a handler for INT or TERM returns, and the script goes on.

use super::cleanup::EXIT_ON_SIGNALS;
use super::facts::comparisons::tested_file;
use super::facts::jobs::{Job, runs_until_stopped};
use super::facts::kills::Kill;
use super::facts::releases::{Release, Thing};
use super::facts::tmux::Tmux;
use super::facts::traps::Trap;
use super::facts::wording::{is_in_test, is_message, is_work, literal_text};
use super::vocabulary::{self, has_word};
use super::{CheckContext, probes};
use crate::base::rule::Rule;
use crate::semantic::{Branches, Site, writes_of};
use crate::targets::Feature;

/// How many commands after the trap are searched for a use of what it releases.
const MOST_COMMANDS: usize = 300;

pub fn check(context: &CheckContext) {
    for trap in context.traps() {
        let Some(signal) = ["TERM", "INT"].into_iter().find(|it| trap.catches(it)) else {
            continue;
        };
        let handler = trap.commands();
        if trap.is_opaque() || handler.iter().any(|it| ends_script(*it)) {
            continue;
        }
        let mut guarded = trap.guarded(signal);
        guarded.retain(|site| !handler.contains(site));
        if sets_flag(&handler) || marks_file(&handler, &guarded) || forwards(&handler, &guarded) {
            continue;
        }
        let wants_all = context.wants_all_of(Rule::TrapNoExit);
        let Some((goes_on, effect)) = harm(&trap, signal, &handler, &guarded, wants_all) else {
            continue;
        };
        let message = format!("the handler does not exit, so after {signal} {effect}");
        let advice = format!(
            "clean up on EXIT alone, and turn the signals into an exit: `{EXIT_ON_SIGNALS}`; \
            to confirm, run `shdrift drill -- SCRIPT` and look for \"ran on\""
        );
        let only_clears = handler.iter().all(|it| it.name() == "clear");
        let mut reported = context.report(Rule::TrapNoExit, trap.site, message, advice);
        reported
            .relate(goes_on, "this still runs")
            .slight(only_clears.then_some("the handler only clears the screen"))
            .prove_with(probes::resumes(&trap, signal));
    }
}

/// The command that should not run after the signal, and what it means that it does.
fn harm<'p>(
    trap: &Trap,
    signal: &str,
    handler: &[Site],
    guarded: &[Site<'p>],
    wants_all: bool,
) -> Option<(Site<'p>, &'static str)> {
    let releases: Vec<Release> = Release::among(handler.iter().copied()).collect();
    let is_in_this_shell = |site: Site| site.is_in_subshell() == trap.site.is_in_subshell();
    let goes_round =
        |site: Site| site.is_endless() && !ends_soon(site) && (wants_all || site.leaves());
    let endless = guarded.iter().find(|it| goes_round(**it) && is_in_this_shell(**it));
    let wants_all = wants_all && !(is_in_test(trap.site) && trap.site.has_errexit());
    match endless {
        Some(endless) if !releases.is_empty() || means_to_stop(handler, signal) => {
            Some((*endless, "the loop runs on"))
        }
        _ if !wants_all => None,
        _ if releases.is_empty()
            && (says(handler, vocabulary::LEAVING)
                || handler.iter().any(|it| {
                    it.callee().is_some() && has_word(it.name(), vocabulary::LEAVING)
                }))
            && !says(handler, vocabulary::STAYING) =>
        {
            let mut work = guarded.iter().filter(|it| is_work(**it) || it.name() == "sleep");
            let next = work
                .next()
                .and_then(|first| work.next_back().or(first.is_in_loop().then_some(first)));
            next.filter(|_| !trap.site.has_errexit())
                .map(|it| (*it, "the script goes on with what it has called off"))
        }
        _ => {
            let user = releases.iter().find_map(|release| later_use(trap, release, guarded))?;
            Some((user, "the script goes on without what the handler has released"))
        }
    }
}

/// Whether a loop only walks the arguments, or leaves when a signal makes its `read` fail.
fn ends_soon(repetition: Site) -> bool {
    let leaves_on_failure = |site: Site| {
        Branches::of(site).is_some_and(|it| {
            it.on_failure.into_iter().any(|it| it.leaves() && it.name() != "continue")
        })
    };
    let is_idle = !repetition.subtree().any(|it| it.name() == "sleep" || is_work(it));
    let is_interruptible = !repetition.main_shell().has(Feature::ReadOutlastsTrap);
    repetition.subtree().any(|it| match it.name() {
        "shift" => is_idle,
        "read" => is_interruptible && leaves_on_failure(it),
        _ => false,
    })
}

fn ends_script(site: Site) -> bool {
    let leaves = site.exits()
        || site.name() == "break"
        || site.name() == "return" && site.function().is_none();
    leaves && !site.is_in_subshell() || Kill::at(site).is_some_and(|it| it.hits_own_shell())
}

/// Whether the handler sets a variable that a test outside it reads.
fn sets_flag(handler: &[Site]) -> bool {
    let is_read = |writer: Site, name: &str| {
        let units = writer
            .project
            .family(writer.unit)
            .filter(|unit| memchr::memmem::find(&unit.source.text, name.as_bytes()).is_some());
        let mut tests = units.flat_map(|unit| writer.project.sites(unit)).filter(|it| it.decides());
        // A value that is assigned just before the test has replaced the handler's.
        let is_fresh = |test: Site| {
            let turn = test.lineage_in_scope().find(|it| it.is_loop());
            let mut earlier =
                test.before().take_while(|it| turn.is_some_and(|turn| turn.contains(*it)));
            earlier.next().is_some_and(|it| {
                it.words().is_empty() && writes_of(it).iter().any(|it| it.name == name)
            })
        };
        tests.any(|test| {
            test.variables_read().contains(&name) && !handler.contains(&test) && !is_fresh(test)
        })
    };
    handler.iter().any(|&site| {
        writes_of(site).iter().any(|it| !site.is_local(&it.name) && is_read(site, &it.name))
    })
}

/// Whether the handler makes or removes a file on which a loop ends.
fn marks_file(handler: &[Site], guarded: &[Site]) -> bool {
    let files = handler.iter().flat_map(|&site| {
        let redirects = site.command().redirects.iter().filter(|it| it.diverts(1));
        let is_file_tool = matches!(site.name(), "touch" | "rm" | "rmdir");
        let operands = site.flags("").operands.iter().filter(move |_| is_file_tool);
        redirects.map(|it| &it.target).chain(operands).map(move |word| Thing::of(site, word))
    });
    let files: Vec<Thing> = files.collect();
    let ends_loop = |test: Site| {
        test.is_in_loop()
            && Branches::of(test).is_some_and(|it| {
                it.statement.is_loop() || it.statement.subtree().any(Site::leaves)
            })
    };
    guarded.iter().any(|&test| {
        let file = tested_file(test).filter(|_| ends_loop(test));
        file.is_some_and(|(file, _)| files.iter().any(|it| it.covers(&Thing::of(test, file))))
    })
}

/// Whether the handler passes the signal to a child whose end the script waits for.
fn forwards(handler: &[Site], guarded: &[Site]) -> bool {
    let waits = |site: Site| {
        site.name() == "wait"
            || site.is_in_loop() && Kill::at(site).is_some_and(|it| it.signal == "0")
    };
    let starts_afresh = |site: Site| {
        site.is_endless() && !site.subtree().any(|it| it.exits() || it.name() == "break")
    };
    let starts_more = |site: &Site| {
        Job::at(*site).is_some() && site.function().is_some() && runs_until_stopped(*site)
    };
    handler.iter().any(|it| Kill::at(*it).is_some())
        && !guarded.iter().any(starts_more)
        && guarded.iter().any(|it| waits(*it) && !it.lineage_in_scope().any(starts_afresh))
}

/// In a message, or in the text that it hands to a program.
fn says(handler: &[Site], words: &'static str) -> bool {
    handler
        .iter()
        .any(|it| (is_message(*it) || is_work(*it)) && has_word(&literal_text(*it), words))
}

/// A handler that releases nothing may be meant to shrug the signal off, as menus do with INT.
fn means_to_stop(handler: &[Site], signal: &str) -> bool {
    let says = |words| says(handler, words);
    let does_something = handler.iter().any(|it| !matches!(it.name(), ":" | "true"));
    !says(vocabulary::STAYING) && (says(vocabulary::LEAVING) || signal == "TERM" && does_something)
}

/// A command that needs what was released, and that starts after the signal has been handled.
fn later_use<'p>(trap: &Trap, release: &Release, guarded: &[Site<'p>]) -> Option<Site<'p>> {
    let commands = guarded.iter().copied().filter(|it| !it.words().is_empty()).take(MOST_COMMANDS);
    let is_held =
        |site: &Site| !Release::at(*site).iter().any(|it| it.thing.covers(&release.thing));
    let takes_time = |site: &Site| {
        (site.name() == "sleep" || is_work(*site))
            && !site.lineage().any(|it| Job::at(it).is_some())
    };
    let starts = |site: &Site| {
        takes_time(site)
            || site
                .lineage_in_scope()
                .any(|it| it.is_loop() && it.subtree().any(|it| it.name() == "sleep"))
    };
    let (is_unlock, has_errexit) = (release.is_unlock(trap.site), trap.site.has_errexit());
    let mut held = commands.take_while(is_held).skip_while(|it| !starts(it)).peekable();
    held.next_if(|first| !first.is_in_loop());
    held.find(|&site| {
        // Under `set -e`, the first command that misses a file or a server ends the script.
        let is_own_loop = || site.is_in_loop() && site.function() == trap.site.function();
        let goes_on = || !has_errexit || is_own_loop();
        match release.is_kill() {
            true => is_work(site) && goes_on(),
            false if Tmux::at(release.site).next().is_some() => {
                Tmux::at(site).any(|it| !it.is_kill()) && goes_on()
            }
            false if is_unlock => is_work(site),
            false => goes_on() && !is_message(site) && release.thing.is_named_by(site),
        }
    })
}
