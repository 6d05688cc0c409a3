//! Whether a faulty call runs on its target at all, and whether a test may keep it away.

use super::Found;
use super::fallbacks::{self, works_on};
use crate::base::rule::Rule;
use crate::semantic::{Condition, EmbeddedAs, Outcome, Site, Slot};
use crate::syntax::{Redirect, Word};
use crate::targets::utilities::{is_gnu_alias, uneven_program, utility};
use crate::targets::{Target, Targets};

const LOOK_UPS: [&str; 4] = ["command", "hash", "type", "which"];

/// `None` where it is no fault after all. A guess leaves its doubt on it.
pub fn judge(mut found: Found) -> Option<Found> {
    let Found { site, caller, target, ref name, .. } = found;
    let sites = || std::iter::once(site).chain(caller);
    let is_excused = found.is_shadowable && site.redefines(name)
        || sites().any(|it| !it.runs_on(target) || names_foreign_file(it, target))
        || site.may_put_gnu_first(target)
        || site.has_installed(name, target)
        || sites().any(|it| is_trial(it, name) || fallbacks::makes_up_for(it, &found))
        || fallbacks::has_twin(&found)
        || sites().any(|it| it.condition_where(&|it| keeps_away(it, name, target)).is_some());
    if is_excused {
        return None;
    }
    let doubts = [printed_code, system_test, system_file, first_try, own_default, stated_need];
    let doubt = found.fault.doubt.take();
    found.fault.doubt = doubt.or_else(|| doubts.into_iter().find_map(|it| it(&found)));
    Some(found)
}

fn paths(site: Site) -> impl Iterator<Item = String> {
    let redirected = site.command().redirects.iter().map(|it| &it.target);
    // A sed program may start with a slash too.
    let is_path = |it: &String| {
        it.starts_with('/') && !it.contains([' ', '\\', '*', ',']) && !it.ends_with("/d")
    };
    let text = move |word: &Word| {
        let held = word.sole_parameter().and_then(|_| site.constant(word));
        held.unwrap_or_else(|| word.leading_text().0)
    };
    site.arguments().iter().chain(redirected).map(text).filter(is_path)
}

/// Whether it works on a file that only another system has.
fn names_foreign_file(site: Site, target: Target) -> bool {
    paths(site).any(|it| target.has_file(&it) == Some(false))
}

/// Whether the command is only there to show how the utility takes it.
fn is_trial(site: Site, name: &str) -> bool {
    let is_null = |it: &Redirect| it.diverts(1) && it.target.plain() == Some("/dev/null");
    let is_quiet =
        site.diverts_errors() && (site.redirects_in_force().any(is_null) || name.ends_with("grep"));
    let is_asked = || {
        let reads_it = |it: &Option<Site>| it.map_or(site.function().is_some(), |it| it.reads("?"));
        site.ignores_errexit() || site.status_takers().iter().all(reads_it)
    };
    let does_nothing = || match name {
        "date" | "sleep" => has_constant_words(site),
        "base64" | "du" | "ls" | "mktemp" | "readlink" | "realpath" | "sed" | "stat" => true,
        _ => has_constant_words(site) && has_dummy_input(site) || site.arguments().len() <= 1,
    };
    // `date +%N | grep -q '^[0-9]'`
    let is_searched = name == "date"
        && site.slot() == Slot::Stage(0)
        && has_constant_words(site)
        && site.parent().is_some_and(|it| {
            it.ignores_errexit() && it.last_child().is_some_and(|it| it.name() == "grep")
        });
    site.arguments().iter().any(|it| matches!(it.plain(), Some("--version" | "--help")))
        || is_searched
        || is_quiet && is_asked() && does_nothing()
}

/// A function that tries options for its callers passes them on as `"$@"`.
fn has_constant_words(site: Site) -> bool {
    let is_passed = |word: &Word| word.sole_parameter().is_some_and(|it| it.name == "@");
    site.words().iter().all(|it| it.constant().is_some() || is_passed(it) && has_dummy_input(site))
}

fn has_dummy_input(site: Site) -> bool {
    let is_dummy = |word: &Word| matches!(word.plain(), Some("/dev/null" | "." | "/"));
    let feeds_dummy = |it: &Redirect| {
        it.feeds_standard_input()
            && (is_dummy(&it.target) || it.symbol == "<<<" && it.target.constant().is_some())
    };
    let pipeline = site.parent().filter(|_| site.slot() == Slot::Stage(1));
    let prints_dummy = |it: Site| {
        matches!(it.name(), "echo" | "printf" | ":" | "true") && it.variables_read().is_empty()
    };
    // `grep -r text .` searches a real folder.
    site.arguments().iter().any(is_dummy) && !site.flags("").has_any("rR")
        || site.command().redirects.iter().any(feeds_dummy)
        || pipeline.and_then(|it| it.children().next()).is_some_and(prints_dummy)
}

/// Whether a condition asks about this utility, and may be what keeps the target from the call.
fn keeps_away(condition: Condition, name: &str, target: Target) -> bool {
    let Condition { site, outcome } = condition;
    let is_utility = |it: Site| {
        it.name() == name || utility(it.name()).is_some() || matches!(it.name(), "awk" | "find")
    };
    let is_probe = |it: Site| {
        let is_same = it.name() == name && (it.diverts_errors() || name == "date");
        is_utility(it)
            && (is_same || is_trial(it, it.name()))
            && Target::ALL.into_iter().any(|target| !works_on(it, target))
    };
    let is_sought = |other: &str| {
        other == name && uneven_program(name).is_some()
            || is_gnu_alias(other)
            || matches!(other, "busybox" | "gawk")
    };
    let asks = |it: Site| {
        let is_question = |word: &Word| match word.constant().as_deref() {
            Some("--version" | "--help" | "-version") => is_utility(it) || it.name().is_empty(),
            Some("-V") => it.name() == name && it.arguments().len() == 1,
            Some("-T" | "--test") => it.name() == "getopt",
            other => other.is_some_and(is_sought),
        };
        let is_in_zshs_table = || it.text(it.span()).split(['[', ']']).any(is_sought);
        it.arguments().iter().any(is_question)
            || is_probe(it)
            || it.reads("commands") && is_in_zshs_table()
    };
    if !condition.sources().into_iter().any(asks) || site.is_decided_on(target) {
        return false;
    }
    // Of a trial that is the condition itself, the outcome on this target is known.
    !(is_probe(site) && is_trial(site, site.name()))
        || works_on(site, target) != (outcome == Outcome::Success)
}

fn place(site: Site, from: Site) -> String {
    let location = site.location(site.span());
    match location.source.path == from.unit.source.path {
        true => format!("line {}", location.line()),
        false => format!("line {} of {}", location.line(), location.source.path.display()),
    }
}

fn printed_code(found: &Found) -> Option<String> {
    let is_printed = found.site.unit.embedded_as() == Some(EmbeddedAs::Emitted);
    is_printed.then(|| "the script prints this code, maybe for another machine".into())
}

/// A test of the system that the evaluator cannot decide.
fn system_test(&Found { site, caller, target, .. }: &Found) -> Option<String> {
    let asks_system = |it: Site| {
        let is_other = |word: &Word| matches!(word.plain(), Some("-m" | "-p" | "-n"));
        it.name() == "uname" && !it.arguments().iter().any(is_other) || it.reads("OSTYPE")
    };
    let may_turn_away =
        |it: Condition| it.sources().into_iter().any(asks_system) && !it.site.is_decided_on(target);
    let guard =
        std::iter::once(site).chain(caller).find_map(|it| it.condition_where(&may_turn_away))?;
    Some(format!("the test on {} may keep {target} away", place(guard.site, site)))
}

/// Scripts that look after a Mac leave these folders alone.
fn system_file(found: &Found) -> Option<String> {
    const FOLDERS: [&str; 7] =
        ["/boot/", "/etc/", "/lib/", "/run/", "/usr/lib/", "/var/lib/", "/var/www/"];
    const ON_MACOS: [&str; 4] = ["/etc/hosts", "/etc/paths", "/etc/shells", "/etc/zsh"];
    let starts = |path: &str, folders: &[&str]| folders.iter().any(|it| path.starts_with(it));
    let mut paths = paths(found.site).filter(|_| Targets::MACOS.contains(found.target));
    let path = paths.find(|it| starts(it, &FOLDERS) && !starts(it, &ON_MACOS))?;
    Some(format!("code that works on {path} may be for Linux alone"))
}

fn first_try(&Found { site, target, .. }: &Found) -> Option<String> {
    let first = fallbacks::unknown_first_try(site, target)?;
    Some(format!("it only runs if `{}` fails, which may work on {target}", first.name()))
}

/// `date -d "$when" 2>/dev/null || echo "$when"`
fn own_default(&Found { site, .. }: &Found) -> Option<String> {
    let passes_on = |it: &Site| {
        matches!(it.name(), "echo" | "printf" | "")
            && it.command().redirects.is_empty()
            && it.variables_read().iter().any(|name| site.reads(name))
    };
    let default = fallbacks::alternatives(site)
        .into_iter()
        .find(passes_on)
        .filter(|_| site.diverts_errors())?;
    Some(format!("the fallback on {} may do as well", place(default, site)))
}

/// A script that looks for a program, or lists it among its needs, has told its users.
fn stated_need(&Found { site, ref name, ref fault, .. }: &Found) -> Option<String> {
    let alias = format!("g{name}");
    let is_wanted =
        |text: &str| text == alias || fault.rule == Rule::MissingUtility && text == name;
    let names_it = |it: &Site| {
        let is_started = |word: &Word| {
            [it.words(), it.launched()]
                .iter()
                .any(|it| it.first().is_some_and(|it| it.span == word.span))
        };
        let mut is_named = false;
        it.command().each_word(&mut |word, role| {
            is_named |= !role.is_pattern()
                && word.constant().is_some_and(|it| is_wanted(&it))
                && !is_started(word);
        });
        let is_plain_text = matches!(it.name(), "echo" | "printf" | "[" | "test") || it.is_test();
        // A test on the way here has been taken into account.
        is_named
            && !is_plain_text
            && !it.contains(site)
            && !site.conditions().any(|own| own.site.contains(*it))
    };
    let elsewhere = LOOK_UPS.into_iter().flat_map(|it| site.calls(it));
    let mention = site.project.sites(site.unit).chain(elsewhere).find(names_it)?;
    Some(format!("{} may make sure of a suitable {name}", place(mention, site)))
}
