//! Shebangs and commands that start no shell on some target.

use bstr::ByteSlice;

use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::semantic::commands::launch::program_name;
use crate::semantic::{EdgeKind, EmbeddedAs, Project, Reason, Site, Unit, Visit};
use crate::targets::{Dialect, Target, Targets, Userland};

pub fn check(project: &Project, unit: &Unit) -> Vec<Finding> {
    let mut findings = missing_bash(project, unit);
    findings.extend(broken_shebang(project, unit));
    findings
}

/// Alpine has no bash until a line installs it.
fn missing_bash(project: &Project, unit: &Unit) -> Vec<Finding> {
    let visits = || unit.whereabouts.on(Target::Alpine).filter(|it| it.machine.platform.lacks_bash);
    let is_executed =
        |it: &Visit| it.via.is_some_and(|it| project.links.edges[it.0].kind == EdgeKind::Execute);
    let names_bash = unit.shebang.as_ref().is_some_and(|it| it.dialect == Dialect::Bash);
    let unstarted = visits()
        .find(|it| names_bash && !it.has_own_bash && (unit.snippet.is_some() || is_executed(it)));
    let start = unstarted.and_then(|visit| match &unit.snippet {
        Some(snippet) => Some((visit, snippet.choice.as_ref()?.location.clone())),
        None => Some((visit, unit.location(unit.source.line_span(1)))),
    });
    let without = visits().find(|it| !it.packages.names.contains("bash") && !names_bash);
    let calls = without.into_iter().flat_map(|visit| {
        let starts_bash = |it: &Site| {
            it.launched().first().and_then(program_name).is_some_and(|it| it == "bash")
                && it.conditions().all(|it| !it.site.text(it.site.span()).contains("bash"))
                && it.runs_on(Target::Alpine)
        };
        project
            .sites(unit)
            .filter(starts_bash)
            .map(move |it| (visit, it.location(it.launched()[0].span)))
    });
    let finding = |(visit, location): (&Visit, _)| {
        let message =
            format!("{} has no bash, so this fails with \"not found\"", visit.machine.name);
        let mut finding = Finding::new(Rule::MissingInterpreter, location, message);
        finding.advice = "install it first with `apk add bash`, or use sh".to_owned();
        finding.shells = Dialect::Bash.into();
        finding.blame(Targets::ALPINE);
        finding
    };
    start.into_iter().chain(calls).map(finding).collect()
}

fn broken_shebang(project: &Project, unit: &Unit) -> Option<Finding> {
    let is_started = match unit.embedded_as() {
        None => unit.runs_under.iter().any(|it| unit.reason(it) == Some(Reason::Shebang)),
        Some(kind) => {
            kind == EmbeddedAs::WrittenFile
                && project.edges_to(unit).all(|it| it.kind == EdgeKind::Execute)
        }
    };
    if unit.placements.is_empty() || !is_started || project.is_library(unit) {
        return None;
    }
    let span = unit.source.line_span(unit.source.line_of(0));
    let line = unit.source.text.strip_prefix(b"#!")?.lines().next()?.to_str_lossy();
    let words: Vec<&str> = line.split_whitespace().collect();
    let program = *words.first()?;
    let first = project.top_level(unit).next()?;
    let shell = unit.shebang.as_ref()?.dialect;
    let broken = |is_broken: &dyn Fn(Target) -> bool| {
        Some(unit.targets().filter(|it| is_broken(it) && first.runs_on(it)))
            .filter(|it| !it.is_empty())
    };
    let missing = broken(&|it| it.has_file(program) == Some(false));
    let is_env = program.ends_with("/env") && words.len() > 2;
    let splits = is_env && words[1].starts_with('-');
    let (targets, message): (Targets, _) = match missing {
        Some(targets) => (targets, format!("there is no `{}`", program)),
        None if splits => {
            (broken(&|it| it.userland() == Userland::Busybox)?, "`env` has no `-S`".to_owned())
        }
        None if is_env => (
            broken(&|it| it.userland() != Userland::Apple)?,
            format!("`env` gets `{}` as one word, and finds no such program", words[1..].join(" ")),
        ),
        None => return None,
    };
    let message = format!("{message}, so the script does not start");
    let mut finding = Finding::new(Rule::MissingInterpreter, unit.location(span), message);
    finding.advice = format!("use `#!/usr/bin/env {shell}`, and give it options with `set`");
    finding.shells = shell.into();
    finding.blame(targets);
    Some(finding)
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    for (shebang, targets) in [
        ("/usr/bin/bash", "macos and alpine"),
        ("/bin/env bash", "macos and alpine"),
        ("/opt/homebrew/bin/bash", "linux and alpine"),
        ("/usr/bin/env -S bash -e", "alpine"),
        ("/usr/bin/env bash -e", "linux and alpine"),
        ("/usr/bin/env bash", ""),
        (" /bin/bash -e", ""),
    ] {
        let found = super::portability::tests::alarms_on_targets(&format!("#!{shebang}\nrun\n"));
        let expected = (!targets.is_empty()).then(|| format!("missing-interpreter on {targets}"));
        assert_eq!(found, Vec::from_iter(expected), "{shebang}");
    }
}
