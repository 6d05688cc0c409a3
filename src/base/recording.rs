//! Reads from a rule's page what its examples once did on the targets' programs.
//!
//! `docs/evidence.md` describes the blocks, and `make record` writes them.

use clap::ValueEnum;
use serde::Serialize;

use super::finding::Run;
use super::rule::Rule;
use crate::targets::{Dialect, Target, Targets, Userland};

const COMPLAINT: &str = "stderr: ";

/// A rule's own example, and what it did. It is no proof of a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Recording {
    pub script: String,
    /// Where it goes wrong, and last where it works.
    pub runs: Vec<Run>,
    /// The programs that it ran on.
    pub source: String,
}

struct Example {
    name: Option<&'static str>,
    dialect: Dialect,
    breaks_on: Targets,
    script: &'static str,
    runs: Vec<Run>,
}

/// What a finding is about, which decides the example to show.
pub struct Wanted<'a> {
    pub name: Option<&'a str>,
    pub targets: Targets,
    pub dialect: Dialect,
    pub code: &'a str,
}

/// The programs that `make record` was given for all pages.
fn source(userland: Userland) -> &'static str {
    match userland {
        Userland::Gnu => "Debian 12",
        Userland::Apple => {
            "Apple's bash-140, text_cmds-199, shell_cmds-329, file_cmds-457.100.3 and awk-40, compiled for Linux"
        }
        Userland::Busybox => "busybox 1.36.1 on musl",
    }
}

impl Recording {
    /// Without a name, this takes the example whose name is a word of the code, or else the first.
    pub fn of(rule: Rule, wanted: &Wanted) -> Option<Recording> {
        let is_wanted = |target: Target| {
            let is_later = |it: Target| it.userland() == target.userland() && target <= it;
            wanted.targets.iter().any(is_later)
        };
        let shows_fault = |example: &Example, run: &Run| {
            run.target.is_some_and(|it| example.breaks_on.contains(it) && is_wanted(it))
        };
        let is_in_code = |name| wanted.code.split_whitespace().any(|word| word == name);
        let example = (examples(rule.page).into_iter())
            .filter(|it| wanted.name.is_none() || it.name == wanted.name)
            .filter(|it| it.runs.iter().any(|run| shows_fault(it, run)))
            .min_by_key(|it| (!it.name.is_some_and(is_in_code), it.dialect != wanted.dialect))?;
        let works = |run: &&Run| run.target.is_some_and(|it| !example.breaks_on.contains(it));
        let broken = example.runs.iter().filter(|run| shows_fault(&example, run));
        let runs: Vec<Run> = broken.chain(example.runs.iter().filter(works)).cloned().collect();
        let mut sources: Vec<_> =
            runs.iter().filter_map(|run| Some(source(run.target?.userland()))).collect();
        sources.dedup();
        Some(Recording {
            script: format!("{}\n", example.script),
            runs,
            source: sources.join("; "),
        })
    }
}

fn examples(page: &'static str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    let mut is_open = false;
    for block in page.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').map_or((block, None), |it| (it.0, Some(it.1)));
        let value = |key: &str| info.split(' ').find_map(|word| word.strip_prefix(key));
        let target = |name: &str| Target::from_str(name, false).ok();
        if let Some(rest) = info.strip_prefix("text ") {
            let shown = rest.split(' ').next().and_then(target);
            if let (Some(target), Some(example), true) = (shown, examples.last_mut(), is_open) {
                let status = value("status=").and_then(|it| it.parse().ok()).unwrap_or(0);
                let mut run = run(target, example.dialect, status, body);
                if value("no-newline").is_some() {
                    run.stdout.pop();
                }
                example.runs.push(run);
            }
            continue;
        }
        is_open = value("breaks-on=").is_some();
        examples.extend(value("breaks-on=").map(|list| {
            Example {
                name: value("example="),
                dialect: (value("written-for=").and_then(|it| Dialect::from_str(it, false).ok()))
                    .unwrap_or(Dialect::Bash),
                breaks_on: list.split(',').filter_map(target).collect(),
                script: body.unwrap_or_default(),
                runs: Vec::new(),
            }
        }));
    }
    examples
}

fn run(target: Target, dialect: Dialect, status: i32, body: Option<&str>) -> Run {
    let (mut stdout, mut stderr) = (String::new(), String::new());
    for line in body.into_iter().flat_map(|it| it.split('\n')) {
        match line.strip_prefix(COMPLAINT) {
            Some(complaint) => stderr.extend([complaint, "\n"]),
            None => stdout.extend([line, "\n"]),
        }
    }
    let shell = target.shell(dialect);
    let version = match (dialect, target.userland()) {
        (Dialect::Sh, Userland::Busybox) => "busybox".to_owned(),
        (Dialect::Sh, Userland::Gnu) => format!("dash {}", shell.series_name()),
        _ => shell.series_name(),
    };
    let (target, stand_in, files) = (Some(target), None, Vec::new());
    Run { shell, version, target, stand_in, stdout, stderr, status, files }
}

#[cfg(test)]
#[test]
fn blocks_give_output_complaints_and_status() {
    let page = "Text.\n\n```sh flagged breaks-on=macos,alpine example=one\na\nb\n```\n\n\
        ```text macos status=2\nout\n\nstderr: bad\n```\n\n```text alpine\n```\n\n\
        ```text linux no-newline\nend\n```\n\n```sh flagged under=zsh\nc\n```\n\n```text linux\nd\n```\n";
    let [example] = &examples(page)[..] else { panic!("one example breaks on a target") };
    assert_eq!((example.name, example.script), (Some("one"), "a\nb"));
    let runs: Vec<_> =
        example.runs.iter().map(|it| (&*it.stdout, &*it.stderr, it.status)).collect();
    assert_eq!(runs, [("out\n\n", "bad\n", 2), ("", "", 0), ("end", "", 0)]);
}
