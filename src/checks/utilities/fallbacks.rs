//! A second form of a call, which does its work where the first cannot.

use super::call::statement_of;
use super::{Found, faults};
use crate::base::rule::Rule;
use crate::semantic::commands::launch::wrapper;
use crate::semantic::{Branches, Condition, Outcome, Site, Slot, writes_of};
use crate::syntax::{CommandKind, Connector, Word};
use crate::targets::utilities::uneven_program;
use crate::targets::{self, Target};

/// How far apart, in commands, two forms of one call may stand.
const FARTHEST_TWIN: u32 = 80;
/// How many statements later a second try may come.
const LATEST_RETRY: usize = 3;

pub fn works_on(site: Site, target: Target) -> bool {
    faults(site, None, target.into()).is_empty()
}

fn calls(site: Site, name: &str) -> bool {
    site.name() == name || site.launched().first().and_then(Word::plain) == Some(name)
}

/// The commands after each `||` that the failure of this one leads to.
pub fn alternatives(site: Site) -> Vec<Site> {
    let statement = statement_of(site);
    let steps = site.lineage_in_scope().take_while(|it| *it != statement);
    let is_group =
        |it: &Site| matches!(it.kind(), CommandKind::Group(_) | CommandKind::Subshell(_));
    let chains = steps.chain(statement.parent().filter(is_group)).filter_map(|step| {
        let chain = step.parent()?;
        let (Slot::Operand(own), CommandKind::AndOr { connectors, .. }) =
            (step.slot(), chain.kind())
        else {
            return None;
        };
        let or = (own as usize..connectors.len()).find(|&it| connectors[it] == Connector::Or)?;
        Some(chain.children().skip(or + 1))
    });
    chains.flatten().chain(other_branches(site)).collect()
}

/// What runs where `if x=$(A 2>/dev/null)` fails.
fn other_branches(site: Site) -> Vec<Site> {
    let statement = statement_of(site);
    let test = site.lineage_in_scope().find(|it| it.parent() == Some(statement));
    let is_stored =
        |it: &Site| it.subtree().any(|it| it.contains(site) && !writes_of(it).is_empty());
    let test = test.filter(|it| matches!(it.slot(), Slot::Condition(_)) && site.diverts_errors());
    // Where no value is wanted, any other program may only report the failure.
    let wants_value = test.iter().any(is_stored);
    let may_do = |it: &Site| wants_value || it.subtree().any(|it| calls(it, site.name()));
    let test =
        test.and_then(|it| it.subtree().find(|it| !matches!(it.kind(), CommandKind::Not(_))));
    let branches = test.and_then(Branches::of);
    branches.into_iter().flat_map(|it| it.on_failure).take(LATEST_RETRY).filter(may_do).collect()
}

/// `B 2>/dev/null || A`, where nothing is known of B.
pub fn unknown_first_try(site: Site, target: Target) -> Option<Site> {
    let is_try = |it: &Site| {
        let is_program = !it.name().is_empty()
            && !targets::is_builtin(it.name())
            && !it.name().ends_with("grep");
        is_program
            && it.diverts_errors()
            && alternatives(*it).iter().any(|it| it.contains(site))
            && works_on(*it, target)
    };
    let failed = site.conditions().next().filter(|it| it.outcome == Outcome::Failure)?;
    failed.site.subtree().find(is_try)
}

/// `A 2>/dev/null || B`, seen from either side, or a second try after an empty result.
pub fn makes_up_for(site: Site, found: &Found) -> bool {
    found.fault.is_loud && (falls_back(site, found) || is_tried_again(site, found))
        || is_fallback(site, found)
}

fn falls_back(site: Site, &Found { target, ref name, ref fault, .. }: &Found) -> bool {
    let is_missing = fault.rule == Rule::MissingUtility;
    let later = alternatives(site);
    let mut commands = later.iter().flat_map(|it| it.subtree());
    // Without `timeout`, the command behind it has not run.
    if is_missing && wrapper(name).is_some() && !site.launched().is_empty() {
        let wanted = site.text(site.launched()[0].span);
        return commands.any(|it| it.words().iter().any(|word| it.text(word.span) == wanted));
    }
    let is_program = |it: Site| {
        let only_reports = matches!(it.name(), "" | "cat" | "logger" | "rm" | "sleep");
        (!targets::is_builtin(it.name()) || it.name() == "pwd")
            && !only_reports
            && it.callee().is_none()
    };
    let does_the_work = |it: Site| {
        let may_do = calls(it, name)
            || it.name().strip_prefix('g') == Some(name)
            || (site.diverts_errors() || is_missing) && is_program(it);
        may_do && works_on(it, target)
    };
    let goes_on = |it: &Site| !it.leaves() && !it.exits();
    commands.any(does_the_work)
        || is_missing && (site.diverts_errors() || name == "nproc") && later.iter().any(goes_on)
}

/// `x=$(A 2>/dev/null); [ -n "$x" ] || x=$(B)`
fn is_tried_again(site: Site, Found { name, fault, .. }: &Found) -> bool {
    let statement = statement_of(site);
    let steps = site.lineage_in_scope().take_while(|it| statement.contains(*it));
    let stored: Vec<_> = steps.flat_map(writes_of).collect();
    let is_missing = fault.rule == Rule::MissingUtility;
    let tries_again = |next: Site| {
        let Some(test) = next.children().next() else { return false };
        stored.iter().any(|write| {
            (test.mentions(&write.name) || test.mentions("?") || next.reads(&write.name))
                && next
                    .writes_inside(&write.name)
                    .any(|it| it.site.subtree().len() > 1 || is_missing)
        })
    };
    let is_asked =
        is_missing && matches!(statement.kind(), CommandKind::If { .. }) && !stored.is_empty();
    (site.diverts_errors() || name == "date")
        && (is_asked || statement.later_siblings().take(LATEST_RETRY).any(tries_again))
}

/// Whether it runs only after the failure of a form that works on this target.
fn is_fallback(site: Site, &Found { target, ref name, ref fault, .. }: &Found) -> bool {
    let is_rival = |other: Site| {
        let does_the_same =
            fault.rule == Rule::MissingUtility && uneven_program(other.name()).is_some();
        calls(other, name) || does_the_same || rivals(name).contains(&other.name())
    };
    // grep also fails where it finds nothing.
    let has_worked = |it: Condition| {
        it.outcome == Outcome::Failure
            && !name.ends_with("grep")
            && !matches!(it.site.kind(), CommandKind::Case { .. })
            && it.site.subtree().any(|it| is_rival(it) && works_on(it, target))
    };
    site.conditions().any(has_worked)
}

/// The programs that scripts call in the place of one.
fn rivals(name: &str) -> &'static [&'static str] {
    match name {
        "awk" => &["gawk"],
        "flock" => &["lockf", "shlock"],
        "jot" => &["seq", "shuf"],
        "md5" => &["md5sum"],
        "md5sum" => &["md5", "openssl"],
        "nproc" => &["sysctl", "getconf"],
        "sha1sum" | "sha256sum" | "sha512sum" => &["shasum", "openssl"],
        "shasum" => &["sha1sum", "sha256sum", "sha512sum"],
        "shuf" => &["jot"],
        "tac" => &["tail"],
        "tail" => &["tac"],
        _ => &[],
    }
}

/// Whether another branch has the form for this target, which shows that the author has chosen
/// between them by a test that the evaluator cannot follow.
pub fn has_twin(&Found { site, target, ref name, ref fault, .. }: &Found) -> bool {
    let alias = format!("g{name}");
    let names = [name.as_str(), &alias].into_iter().chain(rivals(name).iter().copied());
    let mut others = names.flat_map(|it| site.calls_in_unit(it));
    others.any(|other| {
        let is_for_target =
            || other.name() != name || fault.working.is_some_and(|it| !works_on(other, it));
        other.node.0.abs_diff(site.node.0) <= FARTHEST_TWIN
            && are_alternatives(site, other, fault.is_loud)
            && is_for_target()
            && works_on(other, target)
            && other.runs_on(target)
    })
}

fn are_alternatives(site: Site, other: Site, is_loud: bool) -> bool {
    if site.contains(other) || other.contains(site) {
        return false;
    }
    let common = site.lineage().find(|it| it.contains(other));
    let slot = |inner: Site| inner.lineage().find(|it| it.parent() == common).map(Site::slot);
    match common.map(Site::kind) {
        _ if slot(site) == slot(other) => {
            returns_before(site, other) || returns_before(other, site)
        }
        Some(CommandKind::If { .. } | CommandKind::Case { .. }) => {
            site.node < other.node || !matches!(slot(other), Some(Slot::Condition(_)))
        }
        // What comes first in a chain runs in any case.
        Some(CommandKind::AndOr { connectors, .. }) => {
            connectors.contains(&Connector::Or) && (is_loud || slot(site) != Some(Slot::Operand(0)))
        }
        _ => false,
    }
}

/// Whether `first` stands in a branch that ends well, so that `second` is for the other case.
fn returns_before(first: Site, second: Site) -> bool {
    let ends_well = |it: Site| {
        it.node > first.node
            && matches!(it.name(), "return" | "exit")
            && it.arguments().iter().all(|it| matches!(it.constant().as_deref(), None | Some("0")))
    };
    let branch = first.lineage_in_scope().take_while(|it| !it.contains(second)).last();
    first.node < second.node
        && first.function() == second.function()
        && branch.is_some_and(|it| it.subtree().any(ends_well))
}
