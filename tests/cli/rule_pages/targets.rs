//! The examples that name targets, and their recordings. `docs/evidence.md` describes the blocks.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::{Example, Kind, PAGES, Page, expect_none};
use crate::support::{Outcome, Project, SHDRIFT, setting, text, toolchain_flags};

/// On a block: that Debian's busybox does something else than the one that was recorded.
const UNLIKE_STAND_IN: &str = "unlike-stand-in";

impl Example {
    fn list(&self, key: &str) -> Vec<&str> {
        self.attribute(key).into_iter().flat_map(|list| list.split(',')).collect()
    }

    fn working_target(&self) -> &str {
        let usual = if self.list("breaks-on").contains(&"linux") { "macos" } else { "linux" };
        self.attribute("works-on").unwrap_or(usual)
    }

    /// For a flagged example, the one where it works comes first.
    fn targets(&self) -> Vec<&str> {
        match self.kind {
            Kind::Flagged => [vec![self.working_target()], self.list("breaks-on")].concat(),
            Kind::Clean | Kind::Portable | Kind::Safe => self.list("on"),
        }
    }

    /// No toolchain of an older macOS has been built.
    fn recorded_targets(&self) -> Vec<&str> {
        let mut targets = self.targets();
        targets.retain(|it| !it.starts_with("macos-"));
        let is_recorded = self.kind == Kind::Flagged && self.attribute("evidence") != Some("read");
        if is_recorded && targets.len() > 1 { targets } else { Vec::new() }
    }

    fn dialect(&self) -> &str {
        self.attribute("written-for").unwrap_or("bash")
    }

    /// The error says why there is no run.
    fn run_on(&self, target: &str, toolchains: &[String]) -> Result<Value, String> {
        let project = Project::with(&[("example", &self.code)]);
        let mut command = project.command(SHDRIFT);
        command.args([
            "compare",
            "--format",
            "json",
            "--shell",
            self.dialect(),
            "--target",
            target,
        ]);
        let report = Outcome::of(command.args(toolchains).arg("example")).json();
        match text(&report["verdict"]) {
            "same" => Ok(report["runs"][0].clone()),
            verdict => Err(format!("{verdict}: {}", text(&report["reason"]))),
        }
    }

    /// `None` where the target's programs are not at hand. This machine's own always are.
    fn run_at_hand(&self, target: &str) -> Option<Result<Value, String>> {
        let own = if cfg!(target_os = "macos") { "macos" } else { "linux" };
        let run = self.run_on(target, &toolchain_flags());
        let is_absent = run.as_ref().is_err_and(|it| it.starts_with("not-run"));
        (target == own || !is_absent).then_some(run)
    }
}

fn examples() -> Vec<(&'static Page, &'static Example)> {
    let pages = PAGES.iter().filter(|page| setting("RULE").is_none_or(|it| it == page.rule));
    let all: Vec<_> = pages.flat_map(|it| it.on_targets.iter().map(move |ex| (it, ex))).collect();
    assert!(!all.is_empty(), "no example names a target");
    all
}

/// A run as a page shows it, without the closing fence.
fn block(target: &str, run: &Value) -> String {
    let (stdout, stderr) = (text(&run["stdout"]), text(&run["stderr"]));
    let mut block = format!("```text {target}");
    if run["status"] != 0 {
        block += &format!(" status={}", run["status"]);
    }
    if !stdout.is_empty() && !stdout.ends_with('\n') {
        block += " no-newline";
    }
    let complaints = stderr.lines().map(|line| format!("stderr: {line}"));
    let lines = stdout.split_terminator('\n').map(str::to_owned).chain(complaints);
    block + "\n" + &lines.map(|line| line + "\n").collect::<String>()
}

/// Output, status and whether it complains. The words of a complaint vary between builds.
fn essence(block: &str) -> (Vec<String>, bool) {
    let lines = block.lines().map(|it| it.replace(&format!(" {UNLIKE_STAND_IN}"), ""));
    let (complaints, rest): (Vec<_>, Vec<_>) = lines.partition(|it| it.starts_with("stderr: "));
    (rest, !complaints.is_empty())
}

#[test]
fn each_flagged_example_has_recordings_that_differ() {
    let mut faults = Vec::new();
    for (_, example) in examples() {
        let (place, mut wanted) = (&example.place, example.recorded_targets());
        let result = |target: &str| {
            let (mut lines, _) = essence(example.recordings.get(target)?);
            lines[0] = lines[0].replace(target, "");
            Some(lines)
        };
        for target in wanted.iter().skip(1) {
            if result(target).is_some() && result(target) == result(wanted[0]) {
                faults.push(format!("{place}: output and status on {target} show no fault"));
            }
        }
        wanted.sort();
        if !example.recordings.keys().eq(&wanted) {
            faults.push(format!("{place}: needs recordings for {wanted:?}; run `make record`"));
        }
    }
    expect_none(faults);
}

#[test]
fn examples_are_flagged_on_the_targets_that_their_pages_name() {
    let mut batches: BTreeMap<String, Vec<(&Page, &Example)>> = BTreeMap::new();
    for (page, example) in examples() {
        batches.entry(example.targets().join(",")).or_default().push((page, example));
    }
    let mut faults = Vec::new();
    for (targets, batch) in batches {
        let project = Project::empty();
        for (position, (_, example)) in batch.iter().enumerate() {
            let script = match example.code.starts_with("#!") {
                true => example.code.clone(),
                false => format!("#!/usr/bin/env {}\n{}", example.dialect(), example.code),
            };
            project.write(&format!("{position}/example.sh"), script);
        }
        let report = project.check(&["--target", &targets]).json();
        for (position, (page, example)) in batch.iter().enumerate() {
            let findings = report["findings"].as_array().unwrap().iter();
            let findings: Vec<&Value> =
                findings.filter(|it| it["path"] == format!("{position}/example.sh")).collect();
            if let Some(fault) = unkept_promise(page, example, &findings) {
                let brief = |it: &&Value| {
                    format!("{} {} {}", it["rule"], it["targets"], it["proof"]["verdict"])
                };
                let found = findings.iter().map(brief).collect::<Vec<_>>().join(", ");
                faults.push(format!("{}: {fault}: [{found}]", example.place));
            }
        }
    }
    expect_none(faults);
}

fn unkept_promise(page: &Page, example: &Example, findings: &[&Value]) -> Option<String> {
    let own = || findings.iter().filter(|it| it["rule"] == *page.rule);
    if example.kind != Kind::Flagged {
        let is_quiet = own().next().is_none() && findings.iter().all(|it| it["severity"] == "note");
        return (!is_quiet).then(|| "it is flagged".to_owned());
    }
    let blames = |target: &str| {
        let mut standing = own().filter(|it| it["proof"]["verdict"] != "same");
        standing.any(|it| it["targets"].as_array().unwrap().iter().any(|it| it == target))
    };
    if let Some(target) = example.list("breaks-on").into_iter().find(|it| !blames(it)) {
        return Some(format!("it is not flagged on {target}"));
    }
    if blames(example.working_target()) {
        return Some(format!("it is flagged on {}", example.working_target()));
    }
    let shows_nothing =
        |it: &&&Value| it["proof"]["verdict"] == "not-run" && it["proof"]["recorded"].is_null();
    (!example.recordings.is_empty() && own().all(|it| shows_nothing(&it)))
        .then(|| "its finding shows neither a run nor a recording".to_owned())
}

#[test]
fn recordings_are_what_the_programs_at_hand_do() {
    let all = examples();
    let blocks =
        all.par_iter().flat_map_iter(|(_, it)| it.recordings.iter().map(move |block| (it, block)));
    let replays = blocks.filter_map(|(example, (target, recorded))| {
        let fault = match example.run_at_hand(target)? {
            Ok(run) if !run["stand_in"].is_null() && recorded.contains(UNLIKE_STAND_IN) => {
                return None;
            }
            Ok(run) if essence(&block(target, &run)) == essence(recorded) => None,
            Ok(run) => Some(block(target, &run)),
            Err(reason) => Some(reason),
        };
        Some(fault.map(|it| format!("{}: on {target}: {it}", example.place)))
    });
    let replays: Vec<Option<String>> = replays.collect();
    assert!(!replays.is_empty(), "no recording was replayed");
    expect_none(replays.into_iter().flatten().collect());
}

#[test]
fn portable_forms_do_one_thing_on_the_programs_at_hand() {
    let portable = examples().into_par_iter().filter(|(_, it)| it.kind == Kind::Portable);
    let faults = portable.filter_map(|(_, example)| {
        let runs = example.targets().into_iter().filter_map(|it| example.run_at_hand(it));
        let runs = match runs.collect::<Result<Vec<Value>, String>>() {
            Ok(runs) => runs,
            Err(reason) => return Some(format!("{}: {reason}", example.place)),
        };
        let is_wrong = |it: &&Value| {
            it["status"] != 0 || it["stderr"] != "" || it["stdout"] != runs[0]["stdout"]
        };
        Some(format!("{}: {}", example.place, runs.iter().find(is_wrong)?))
    });
    expect_none(faults.collect());
}

/// The blocks that follow an example, each with an empty line before it.
fn record(example: &Example) -> Result<String, String> {
    let toolchains = toolchain_flags();
    let of_target = |target: &str| {
        let [run, again] = [(); 2].map(|()| example.run_on(target, &toolchains));
        let run = run?;
        if again? != run {
            return Err(format!("it does something else each time on {target}"));
        }
        if !run["stand_in"].is_null() {
            return Err(format!("there is only a stand-in for {target}"));
        }
        let mut recorded = block(target, &run);
        let stand_in = (target == "alpine").then(|| example.run_on(target, &[]));
        let is_alike = |run: Value| essence(&block(target, &run)) == essence(&recorded);
        if stand_in.is_some_and(|it| !it.is_ok_and(is_alike)) {
            recorded = recorded.replacen('\n', &format!(" {UNLIKE_STAND_IN}\n"), 1);
        }
        Ok(format!("\n{recorded}```\n"))
    };
    example.recorded_targets().into_iter().map(of_target).collect()
}

#[test]
#[ignore = "rewrites the pages: `make record`"]
fn record_the_pages() {
    let flagged = examples().into_par_iter().filter(|(_, it)| it.kind == Kind::Flagged);
    let recorded: Vec<_> =
        flagged.map(|(page, example)| (page, example, record(example))).collect();
    let mut faults = Vec::new();
    // From the end, so that the line numbers of the earlier examples hold.
    for (page, example, blocks) in recorded.into_iter().rev() {
        let blocks = match blocks {
            Ok(blocks) => blocks,
            Err(reason) => {
                faults.push(format!("{}: {reason}", example.place));
                continue;
            }
        };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("rules/{}.md", page.rule));
        let old = fs::read_to_string(&path).unwrap();
        let mut lines: Vec<&str> = old.split_inclusive('\n').collect();
        lines.splice(example.recorded_lines.clone(), [blocks.as_str()]);
        if lines.concat() != old {
            fs::write(&path, lines.concat()).unwrap();
        }
    }
    expect_none(faults);
}
