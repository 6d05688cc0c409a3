//! Which findings a drill's results confirm: by rule, by script, and by program.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::results::{Confirmed, Effect, Outcome, Results, program};
use crate::base::finding::{Finding, Remark};
use crate::base::source::Location;
use crate::checks::lifecycle::inventory::Resource;
use crate::report::chain::{LinkKind, Map};

/// Each confirmed finding gets a remark, which every format shows.
pub fn join(drills: &mut Results, findings: &mut [Finding], map: &Map, resources: &[Resource]) {
    for outcome in drills.results.iter_mut().filter(|it| !it.is_beyond_traps()) {
        for finding in findings.iter_mut() {
            if rules(outcome.effect).contains(&finding.rule.name)
                && confirms(outcome, finding, map, resources)
            {
                outcome.confirms.push(Confirmed::of(finding));
                let text = outcome.remark();
                finding.related.push(Remark { location: finding.location.clone(), text });
            }
        }
    }
}

impl Outcome {
    pub fn remark(&self) -> String {
        format!("confirmed by a drill: {}", self.in_words())
    }
}

fn rules(effect: Effect) -> &'static [&'static str] {
    match effect {
        Effect::LostFiles => &["cleanup-loses-work"],
        Effect::Casualties => &["teardown-on-exit"],
        Effect::Survivors => &["orphaned-child", "happy-path-cleanup"],
        Effect::RanOn => &["trap-no-exit", "trap-deferred"],
    }
}

fn confirms(outcome: &Outcome, finding: &Finding, map: &Map, resources: &[Resource]) -> bool {
    let places =
        [&finding.location].into_iter().chain(finding.related.iter().map(|it| &it.location));
    let places = places.collect_vec();
    let is_hit = |kinds: &[LinkKind]| {
        let files = files_of(&outcome.victim, map, kinds);
        places.iter().any(|it| files.contains(&*it.source.path))
    };
    let named = names_in(finding, &places, resources);
    let is_named = |command: &String| program(command).is_some_and(|it| named.contains(it));
    match outcome.effect {
        Effect::LostFiles => {
            is_hit(&[LinkKind::Source, LinkKind::Run])
                || outcome.ran_afterwards.iter().chain([&outcome.victim]).any(is_named)
        }
        Effect::Casualties => {
            is_hit(&[LinkKind::Source])
                || outcome.ran_afterwards.iter().chain([&outcome.victim]).any(is_named)
        }
        Effect::Survivors => {
            // A subshell has its script's command line, which every finding there would fit.
            let mut others = outcome.affected.iter().filter(|it| **it != outcome.victim);
            is_hit(&[LinkKind::Source, LinkKind::Run]) && others.any(is_named)
        }
        Effect::RanOn => {
            let code = finding.location.text() + " " + &*finding.message;
            is_hit(&[LinkKind::Source]) && outcome.signals.iter().any(|it| code.contains(it))
        }
    }
}

/// The script that a command line runs, and the files that it leads to by these links.
fn files_of<'m>(command: &str, map: &'m Map, kinds: &[LinkKind]) -> FxHashSet<&'m Path> {
    let paths = || map.files().map(|it| &*it.path);
    let is_spelt = |path: &&Path| {
        let (path, command) = (path.to_string_lossy(), format!(" {command} "));
        command.contains(&format!("/{path} ")) || command.contains(&format!(" {path} "))
    };
    let by_path = paths().filter(is_spelt).max_by_key(|it| it.as_os_str().len());
    // The drill may have run in another folder.
    let by_name = || paths().filter(|it| program(command).is_some_and(|name| it.ends_with(name)));
    let mut open = Vec::from_iter(by_path.or_else(|| by_name().exactly_one().ok()));
    let mut found = FxHashSet::default();
    while let Some(path) = open.pop() {
        let links = map.file(path).filter(|_| found.insert(path)).map(|it| map.links_from(it));
        let links = links.into_iter().flatten().filter(|it| kinds.contains(&it.kind));
        open.extend(links.filter_map(|it| it.target.as_deref()));
    }
    found
}

/// The words of a finding and its code, its other files, and what is started at its places.
fn names_in(finding: &Finding, places: &[&Location], resources: &[Resource]) -> FxHashSet<String> {
    let is_here = |start: &Location| {
        let [first, last] = start.source.lines_of(start.span);
        places
            .iter()
            .any(|it| it.source.path == start.source.path && (first..=last).contains(&it.line()))
    };
    let started = resources.iter().filter(|it| it.starts.iter().any(is_here));
    let code = places.iter().map(|it| format!("{} {}", it.source.path.display(), it.text()));
    let quoted = finding.message.split('`').skip(1).step_by(2).map(str::to_owned);
    let text = code.chain(quoted).chain(started.map(|it| it.resolved_name.clone())).join(" ");
    text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).map(str::to_owned).collect()
}
