//! Whether a faulty call runs on its target at all, and whether the script has provided for it.

use super::call::statement_of;
use super::{Found, faults};
use crate::base::rule::Rule;
use crate::semantic::{Condition, EmbeddedAs, Outcome, Site, Slot, writes_of};
use crate::syntax::{CommandKind, Connector, Word};
use crate::targets::utilities::{is_gnu_alias, uneven_program, utility};
use crate::targets::{self, Target, Targets};

/// How far apart, in commands, two forms of one call may stand.
const FARTHEST_TWIN: u32 = 80;
/// How many statements later a second try may come.
const LATEST_RETRY: usize = 3;

/// `None` where it is no fault after all. A guess leaves its doubt on it.
pub fn judge(mut found: Found) -> Option<Found> {
    let Found { site, caller, target, ref name, .. } = found;
    let sites = || std::iter::once(site).chain(caller);
    let is_excused = site.unit.is_placeholder(site.span()) && site.words().len() == 1
        || found.is_shadowable && site.redefines(name)
        || site.may_put_gnu_first(target)
        || sites().any(|it| !it.runs_on(target) || names_foreign_file(it, target))
        || sites().any(|it| is_trial(it, name) || has_fallback(it, &found))
        || has_twin(&found)
        || sites().any(|it| it.condition_where(&|it| keeps_away(it, name, target)).is_some());
    if is_excused {
        return None;
    }
    found.fault.doubt = found.fault.doubt.take().or_else(|| doubt(&found));
    Some(found)
}

fn line(site: Site) -> usize {
    site.location(site.span()).line()
}

fn doubt(found: &Found) -> Option<String> {
    let Found { site, target, ref name, .. } = *found;
    if site.unit.embedded_as() == Some(EmbeddedAs::Emitted) {
        return Some("the script prints this code, maybe for another machine".into());
    }
    let asks_system = |it: Site| {
        let is_machine = |word: &Word| matches!(word.plain(), Some("-m" | "-p" | "-n"));
        it.name() == "uname" && !it.arguments().iter().any(is_machine) || it.reads("OSTYPE")
    };
    let may_turn_away =
        |it: Condition| !it.site.is_decided_on(target) && it.sources().into_iter().any(asks_system);
    if let Some(guard) = site.condition_where(&may_turn_away) {
        return Some(format!("the test on line {} may keep {target} away", line(guard.site)));
    }
    if let Some(default) = alternatives(site).into_iter().find(|it| {
        site.diverts_errors()
            && it.subtree().any(|it| {
                !it.variables_read().is_empty() && matches!(it.name(), "echo" | "printf" | "")
            })
    }) {
        return Some(format!("the fallback on line {} may do as well", line(default)));
    }
    // A script that lists a program among its needs has told its users.
    let alias = format!("g{name}");
    let is_wanted =
        |text: &str| text == alias || found.fault.rule == Rule::MissingUtility && text == name;
    let names_it = |it: &Site| {
        let mut is_named = false;
        it.command().each_word(&mut |word, _| {
            is_named |= word.plain().is_some_and(is_wanted)
                && it.launched().first().is_none_or(|first| first.span != word.span)
                && it.name() != name;
        });
        is_named && !it.contains(site) && !site.conditions().any(|own| own.site.contains(*it))
    };
    let lookups = ["command", "type", "which", "hash"].into_iter().flat_map(|it| site.calls(it));
    let lookup = site.project.sites(site.unit).chain(lookups).find(names_it)?;
    let elsewhere = if lookup.unit.id == site.unit.id {
        format!("line {}", line(lookup))
    } else {
        "the project".into()
    };
    Some(format!("{elsewhere} may make sure of a suitable {name}"))
}

/// Whether it works on a file that only another system has.
fn names_foreign_file(site: Site, target: Target) -> bool {
    const OF_LINUX: [&str; 8] = [
        "/boot/",
        "/etc/apt/",
        "/etc/default/",
        "/etc/init.d/",
        "/etc/systemd/",
        "/etc/yum",
        "/lib/",
        "/run/",
    ];
    let redirected = site.command().redirects.iter().map(|it| &it.target);
    site.arguments().iter().chain(redirected).any(|word| {
        let path = word.leading_text().0;
        let is_path =
            path.starts_with('/') && !path.contains([' ', '\\', '*', ',']) && !path.ends_with("/d");
        is_path
            && (target.has_file(&path) == Some(false)
                || Targets::MACOS.contains(target)
                    && OF_LINUX.iter().any(|it| path.starts_with(it)))
    })
}

fn discards_output(site: Site) -> bool {
    site.redirects_in_force().any(|it| it.diverts(1) && it.target.plain() == Some("/dev/null"))
}

/// Whether the command is only there to show how the utility takes it.
fn is_trial(site: Site, name: &str) -> bool {
    let is_asked = || {
        site.ignores_errexit()
            || site
                .status_takers()
                .iter()
                .all(|it| it.map_or(site.function().is_some(), |it| it.reads("?")))
    };
    let is_dummy = |word: &Word| matches!(word.plain(), Some("/dev/null" | "." | "/"));
    let are_constant = |site: Site| site.words().iter().all(|it| it.constant().is_some());
    let feeder =
        site.parent().filter(|_| site.slot() == Slot::Stage(1)).and_then(|it| it.children().next());
    let has_dummy_input = site.arguments().iter().any(is_dummy)
        || site.command().redirects.iter().any(|it| {
            it.feeds_standard_input()
                && (is_dummy(&it.target) || it.symbol == "<<<" && it.target.constant().is_some())
        })
        || feeder.is_some_and(|it| {
            matches!(it.name(), "echo" | "printf" | ":" | "true") && are_constant(it)
        });
    let asks_version =
        site.arguments().iter().any(|it| matches!(it.plain(), Some("--version" | "--help")));
    let is_quiet = site.diverts_errors() && (discards_output(site) || name.ends_with("grep"));
    asks_version
        || is_quiet
            && is_asked()
            && match name {
                "date" | "sleep" => are_constant(site),
                "base64" | "du" | "ls" | "mktemp" | "readlink" | "realpath" | "sed" | "stat" => {
                    true
                }
                _ => has_dummy_input && are_constant(site) || site.arguments().len() <= 1,
            }
}

/// The commands after each `||` that the failure of this one leads to.
fn alternatives(site: Site) -> Vec<Site> {
    let statement = statement_of(site);
    let steps = site.lineage_in_scope().take_while(|it| *it != statement);
    let after_or = |step: Site<'_>| -> Option<usize> {
        let (Slot::Operand(own), CommandKind::AndOr { connectors, .. }) =
            (step.slot(), step.parent()?.kind())
        else {
            return None;
        };
        (own as usize..connectors.len()).find(|&it| connectors[it] == Connector::Or)
    };
    // In `{ a; } || b` and `(a) || b`, the statement stands for its group.
    let group = statement
        .parent()
        .filter(|it| matches!(it.kind(), CommandKind::Group(_) | CommandKind::Subshell(_)));
    let chains =
        steps.chain(group).filter_map(|it| Some(it.parent()?.children().skip(after_or(it)? + 1)));
    chains.flatten().collect()
}

fn calls(site: Site, name: &str) -> bool {
    site.name() == name || site.launched().first().and_then(Word::plain) == Some(name)
}

fn works_on(site: Site, target: Target) -> bool {
    faults(site, None, target.into()).iter().all(|it| it.fault.doubt.is_some() && it.name != "awk")
}

/// `A 2>/dev/null || B`, seen from either side, or a second try after an empty result.
fn has_fallback(site: Site, found: &Found) -> bool {
    let Found { target, ref name, ref fault, .. } = *found;
    let is_missing = fault.rule == Rule::MissingUtility;
    let does_the_work = |it: Site| {
        let is_program =
            !it.name().is_empty() && !targets::is_builtin(it.name()) || it.name() == "pwd";
        is_program
            && !it.exits()
            && (calls(it, name)
                || site.diverts_errors() && it.callee().is_none()
                || is_missing && it.callee().is_none())
            && works_on(it, target)
    };
    let later = alternatives(site);
    let gives_default =
        is_missing && site.diverts_errors() && later.iter().any(|it| !it.leaves() && !it.exits());
    if fault.is_loud
        && (gives_default || later.iter().flat_map(|it| it.subtree()).any(does_the_work))
    {
        return true;
    }
    let statement = statement_of(site);
    let stored: Vec<_> = site
        .lineage_in_scope()
        .take_while(|it| statement.contains(*it))
        .flat_map(writes_of)
        .collect();
    let tries_again = |next: Site| {
        let mut inner = next.subtree();
        stored.iter().any(|write| {
            next.children().next().is_some_and(|test| {
                test.mentions(&write.name) || test.mentions("?") || next.reads(&write.name)
            }) && next
                .writes_inside(&write.name)
                .any(|it| it.site.subtree().len() > 1 || is_missing)
        }) && inner.all(|it| {
            !calls(it, name)
                || !it.runs_on(target)
                || works_on(it, target)
                || it.conditions().count() > 1
        })
    };
    let follows_success = |it: Condition| {
        let is_other_way = |other: Site| {
            let is_rival =
                calls(other, name) || is_missing && uneven_program(other.name()).is_some();
            is_rival && works_on(other, target)
        };
        it.outcome == Outcome::Failure
            && !name.ends_with("grep")
            && it.site.subtree().any(is_other_way)
    };
    (site.diverts_errors() || name == "date")
        && statement.later_siblings().take(LATEST_RETRY).any(tries_again)
        || site.conditions().any(follows_success)
}

/// Whether another branch has the form for this target, which shows that the author has chosen
/// between them by a test that the evaluator cannot follow.
fn has_twin(found: &Found) -> bool {
    let Found { site, target, ref name, ref fault, .. } = *found;
    let alias = format!("g{name}");
    let rivals: &[&str] = match name.as_str() {
        "md5" => &["md5sum"],
        "md5sum" => &["md5", "openssl"],
        "sha1sum" | "sha256sum" | "sha512sum" => &["shasum", "openssl"],
        "shasum" => &["sha1sum", "sha256sum", "sha512sum"],
        "nproc" => &["sysctl", "getconf"],
        "tac" => &["tail"],
        "tail" => &["tac"],
        "jot" => &["seq", "shuf"],
        "shuf" => &["jot"],
        "flock" => &["lockf", "shlock"],
        "awk" => &["gawk"],
        _ => &[],
    };
    let names = [name.as_str(), &alias].into_iter().chain(rivals.iter().copied());
    let near = names
        .flat_map(|it| site.calls_in_unit(it))
        .filter(|it| it.node.0.abs_diff(site.node.0) <= FARTHEST_TWIN);
    { near }.any(|other| {
        let is_for_target =
            || other.name() != name || fault.working.is_some_and(|it| !works_on(other, it));
        are_alternatives(site, other, fault.is_loud)
            && is_for_target()
            && works_on(other, target)
            && other.runs_on(target)
    })
}

fn are_alternatives(site: Site, other: Site, is_loud: bool) -> bool {
    let Some(common) =
        site.lineage().find(|it| it.contains(other)).filter(|it| *it != site && *it != other)
    else {
        return returns_before(site, other) || returns_before(other, site);
    };
    let slot = |inner: Site| inner.lineage().find(|it| it.parent() == Some(common)).map(Site::slot);
    match (common.kind(), slot(site), slot(other)) {
        (_, own, others) if own == others => {
            returns_before(site, other) || returns_before(other, site)
        }
        (CommandKind::If { .. } | CommandKind::Case { .. }, ..) => true,
        (CommandKind::AndOr { connectors, .. }, ..) => {
            connectors.contains(&Connector::Or)
                && (is_loud || other.node < site.node || site.slot() != Slot::Operand(0))
        }
        _ => false,
    }
}

/// Whether `first` stands in a branch that leaves, so that `second` is for the other case.
fn returns_before(first: Site, second: Site) -> bool {
    let branch = first.lineage_in_scope().take_while(|it| !it.contains(second)).last();
    first.node < second.node
        && first.function() == second.function()
        && branch.is_some_and(|it| {
            it != first
                && it.subtree().any(|it| {
                    it.node > first.node
                        && matches!(it.name(), "return" | "exit")
                        && it.arguments().iter().all(|it| it.plain() != Some("1"))
                })
        })
}

/// Whether a condition asks about this utility, and may be what keeps the target from the call.
fn keeps_away(condition: Condition, name: &str, target: Target) -> bool {
    let Condition { site, outcome } = condition;
    let is_probe = |it: Site| {
        let is_uneven = || Target::ALL.into_iter().any(|target| !works_on(it, target));
        (utility(it.name()).is_some() || matches!(it.name(), "awk" | "find") || it.name() == name)
            && (it.diverts_errors() && (it.name() == name || is_trial(it, it.name()))
                || it.name() == "date" && name == "date")
            && is_uneven()
    };
    let asks = |it: Site| {
        let is_question = |word: &Word| match word.plain() {
            Some("--version" | "--help" | "-V" | "-version") => {
                it.name() == name || utility(it.name()).is_some() || it.name().is_empty()
            }
            Some("-T" | "--test") => it.name() == "getopt",
            Some("busybox") => true,
            Some(other) => {
                other == name && uneven_program(name).is_some()
                    || is_gnu_alias(other)
                    || other == "gawk"
            }
            None => false,
        };
        it.arguments().iter().any(is_question) || is_probe(it)
    };
    if !condition.sources().into_iter().any(asks) || site.is_decided_on(target) {
        return false;
    }
    // Of a trial that is the condition itself, the outcome on this target is known.
    !(is_probe(site) && is_trial(site, site.name()))
        || works_on(site, target) != (outcome == Outcome::Success)
}
