//! Shebangs that start no shell on some target.

use bstr::ByteSlice;

use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::semantic::{EdgeKind, EmbeddedAs, Project, Reason, Unit};
use crate::targets::{Target, Targets, Userland};

pub fn check(project: &Project, unit: &Unit) -> Option<Finding> {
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
