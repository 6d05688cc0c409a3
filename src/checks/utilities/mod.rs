//! Calls of outside utilities that do something else on one of the unit's targets.
//!
//! A check reads one call on one target, from its text alone where it can. Only a call with a
//! fault is then asked whether it runs there, and whether the script has provided for that.

mod awk;
mod behaviour;
mod call;
mod dates;
mod fallbacks;
mod find;
mod frame;
mod grep;
mod guards;
mod match_operator;
mod missing;
mod operands;
mod options;
mod output;
mod regex;
mod sed;
mod sed_script;
#[cfg(test)]
mod tests;

use self::call::{Call, Fault};
use super::{Drift, Probe, Suspect};
use crate::base::finding::{Finding, Remark};
use crate::base::rule::Rule;
use crate::semantic::commands::arguments::{Argument, Expander};
use crate::semantic::{Project, Site, Unit, UnitId, budget};
use crate::syntax::CommandKind;
use crate::targets::{Shells, Target, Targets};

/// How many calls of a wrapper function are followed into it.
const MOST_CALLERS: usize = 64;

pub fn check(project: &Project, unit: &Unit) -> Vec<Suspect> {
    let targets = unit.targets() & (unit.whereabouts.named | unit.whereabouts.visited());
    let mut suspects = Vec::new();
    if targets.is_empty() {
        return suspects;
    }
    for site in project.sites(unit) {
        let all = match site.kind() {
            CommandKind::Test(_) => match_operator::faults(site, targets),
            _ if call::may_start_utility(site) => {
                callers(site).into_iter().flat_map(|it| faults(site, it, targets)).collect()
            }
            _ => continue,
        };
        let mut found: Vec<Found> = all.into_iter().filter_map(guards::judge).collect();
        while !found.is_empty() {
            let place = found[0].place();
            let (same, rest) = found.into_iter().partition(|it| it.place() == place);
            suspects.push(suspect(same));
            found = rest;
        }
    }
    suspects
}

/// The calls that give a command its positional parameters, or `None` alone to leave them unknown.
fn callers(site: Site<'_>) -> Vec<Option<Site<'_>>> {
    let is_positional = |name: &&str| *name == "@" || name.parse::<u8>().is_ok_and(|it| it > 0);
    let function = site.function().filter(|_| site.variables_read().iter().any(is_positional));
    let callers = function.into_iter().flat_map(|function| {
        function
            .callers()
            .filter(move |it| it.callee() == Some(function) && !function.contains(*it))
    });
    let callers: Vec<_> = callers.take(MOST_CALLERS).map(Some).collect();
    if callers.is_empty() { vec![None] } else { callers }
}

/// A fault of one command on one target.
struct Found<'p> {
    fault: Fault<'p>,
    site: Site<'p>,
    caller: Option<Site<'p>>,
    target: Target,
    name: String,
    /// Whether a function or an alias of that name would be called in its place.
    is_shadowable: bool,
    argument: Argument<'p>,
}

impl Found<'_> {
    fn place(&self) -> (Rule, UnitId, u32) {
        (self.fault.rule, self.argument.site.unit.id, self.argument.word.span.start)
    }
}

/// Guards aside. Where a variable has several values, it takes a fault in each.
fn faults<'p>(site: Site<'p>, caller: Option<Site<'p>>, targets: Targets) -> Vec<Found<'p>> {
    let (mut all, mut readings, mut are_shared) = (Vec::new(), Vec::new(), false);
    for target in targets.iter() {
        if !are_shared {
            let expander = Expander::new(target, caller);
            readings = expander.readings(site);
            are_shared = !expander.has_asked_target();
        }
        let of_reading = |reading: &Vec<Argument<'p>>| {
            let calls = call::calls_in(site, reading, target);
            let place = |call: &Call<'_, 'p>, mut fault: Fault<'p>| {
                frame::complete(call, &mut fault);
                let argument = call.arguments[fault.at].clone();
                let (name, is_shadowable) = (call.name.to_owned(), call.is_shadowable);
                Found { fault, site, caller, target, name, is_shadowable, argument }
            };
            let found =
                calls.iter().flat_map(|it| of_call(it).into_iter().map(move |f| place(it, f)));
            found.collect::<Vec<_>>()
        };
        let first = readings.first().map(of_reading).unwrap_or_default();
        if !first.is_empty() && readings[1..].iter().all(|it| !of_reading(it).is_empty()) {
            all.extend(first);
        }
    }
    all
}

fn of_call<'p>(call: &Call<'_, 'p>) -> Vec<Fault<'p>> {
    // A utility that stops at its options gets no further.
    if let Some(fault) = missing::check(call).or_else(|| options::check(call)) {
        return vec![fault];
    }
    if call.line.refusal.is_some() {
        return Vec::new();
    }
    let fault = match call.name {
        "sed" => return sed::check(call),
        "grep" | "egrep" | "fgrep" => grep::check(call),
        "awk" => awk::check(call),
        "find" => find::check(call),
        "date" | "touch" => dates::check(call),
        _ => {
            operands::check(call).or_else(|| output::check(call)).or_else(|| behaviour::check(call))
        }
    };
    fault.into_iter().collect()
}

/// One finding for what goes wrong at one place, on all its targets.
fn suspect(mut all: Vec<Found>) -> Suspect {
    // What is sure on one target is not weakened by a guess about another.
    if all.iter().any(|it| it.fault.doubt.is_none()) {
        all.retain(|it| it.fault.doubt.is_none() || it.fault.is_told_with_others);
    }
    all.sort_by_key(|it| (it.fault.doubt.is_some(), it.target));
    all.dedup_by_key(|it| it.target);
    let saying = |message: &str| -> Targets {
        all.iter().filter(|it| it.fault.message == message).map(|it| it.target).collect()
    };
    let Found { fault, argument: Argument { site, word, .. }, target, .. } = &all[0];
    let span = call::narrowed(*site, word.span, &fault.excerpt);
    let mut finding = Finding::new(fault.rule, site.location(span), &fault.message);
    finding.blame(saying(&fault.message));
    for other in &all {
        if !finding.targets.contains(other.target) {
            let (targets, message) = (saying(&other.fault.message), &other.fault.message);
            finding.message = format!("{}; on {targets}, {message}", finding.message);
            finding.targets = finding.targets | targets;
        }
    }
    let is_broken = |it: &&crate::targets::Placement| finding.targets.contains(it.target);
    let broken: Vec<_> = site.unit.placements.iter().filter(is_broken).copied().collect();
    finding.shells = broken.iter().map(|it| it.shell).collect::<Shells>() & site.unit.real_shells();
    (finding.advice, finding.doubt) = (fault.advice.clone(), fault.doubt.clone());
    let inner = Some((all[0].site, "the utility is called here")).filter(|it| it.0 != *site);
    finding.related.extend(fault.related.into_iter().chain(inner).map(|(site, text)| Remark {
        location: site.location(site.span()),
        text: text.to_owned(),
    }));
    let (Some(working), Some(code)) = (fault.working, &fault.code) else {
        return finding.into();
    };
    budget::keep_probe_code(code.len());
    let drift = Drift {
        unit: site.unit.id,
        node: site.node,
        span,
        reference: working.shell(site.shell_on(*target).dialect()),
        wrong: broken.iter().map(|it| it.shell).collect(),
        broken,
        working,
        is_about_utilities: true,
        example: Some(fault.example),
        code: code.clone(),
        fallbacks: Vec::new(),
        setup: fault.setup.clone(),
        samples: Drift::SAMPLES,
        witness: None,
        is_ambiguous: false,
        is_unparsable: false,
        rewriters: &[],
        subject: None,
    };
    Suspect { finding, probe: Probe::Drift(Box::new(drift)) }
}
