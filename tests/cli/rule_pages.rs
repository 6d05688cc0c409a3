//! Replays the examples of the pages in `rules/`, so that the manual cannot lie.
//!
//! An example is a block `sh KIND`, where the kind is `flagged`, `clean`, `portable` or `safe`. With
//! `written-for=SHELL under=SHELL` it gets the first shell's shebang and is checked under the
//! second; without them it is a whole file. `saved-with=bom` or `crlf` adds what a page cannot show.
//! A block `text SHELL` is what that shell prints for the example before it. A page's first portable
//! example rewrites its first flagged one, and so on. A block `python KIND` is a launcher, which is
//! checked and never run, and a block `markdown KIND` is a page, which is checked for macOS.
//! `since=VERSION` marks code that no installed shell is known to run: its
//! proof must claim nothing, and its rewrite shows its own output. Examples that name targets are
//! left to `targets`.

mod targets;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Project, text};

static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")).unwrap();
    let mut pages: Vec<Page> = folder.map(|entry| Page::read(&entry.unwrap().path())).collect();
    pages.sort_by(|a, b| a.rule.cmp(&b.rule));
    assert!(!pages.is_empty());
    pages
});

#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    "written-for", "under", "saved-with", "since", "breaks-on", "works-on", "on", "example", "evidence",
];

struct Page {
    rule: String,
    group: String,
    examples: Vec<Example>,
    on_targets: Vec<Example>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Flagged,
    Clean,
    Portable,
    Safe,
}

struct Example {
    /// As `rules/name.md:line`.
    place: String,
    extension: &'static str,
    kind: Kind,
    attributes: BTreeMap<String, String>,
    code: String,
    /// By shell.
    outputs: BTreeMap<String, String>,
    /// By target: the block with its opening fence.
    recordings: BTreeMap<String, String>,
    /// The lines that they take in the page, counted from 0.
    recorded_lines: Range<usize>,
}

impl Page {
    fn read(path: &Path) -> Page {
        let rule = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let page = fs::read_to_string(path).unwrap();
        let front_matter: toml::Table = page.split("+++\n").nth(1).unwrap().parse().unwrap();
        let mut examples: Vec<Example> = Vec::new();
        let mut lines = page.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some(info) = line.strip_prefix("```") else { continue };
            let place = format!("rules/{rule}.md:{number}");
            let body = lines.by_ref().map(|(line, _)| line).take_while(|line| *line != "```");
            let body: String = body.flat_map(|line| [line, "\n"]).collect();
            let end = number + body.matches('\n').count() + 1;
            match (&info.split(' ').collect::<Vec<_>>()[..], examples.last_mut()) {
                ([language @ ("sh" | "python" | "markdown"), kind, attributes @ ..], _) => {
                    let example = Example::new(place, language, kind, attributes, body);
                    examples.push(Example { recorded_lines: end..end, ..example });
                }
                (["text", target, ..], Some(last)) if last.names_targets() => {
                    last.recordings.insert(target.to_string(), format!("{line}\n{body}"));
                    last.recorded_lines.end = end;
                }
                (["text", shell], Some(last)) => _ = last.outputs.insert(shell.to_string(), body),
                _ => panic!("{place}: no test would replay this block"),
            }
        }
        let (on_targets, examples) = examples.into_iter().partition(Example::names_targets);
        Page {
            rule,
            group: front_matter["group"].as_str().unwrap().to_owned(),
            examples,
            on_targets,
        }
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = &Example> {
        self.examples.iter().filter(move |example| example.kind == kind)
    }

    /// Whether its rule compares what the shells print for a script.
    fn is_proven(&self) -> bool {
        self.group == "portability" && self.examples.iter().all(|example| example.extension == "sh")
    }

    /// Whether an example's findings are what its kind promises.
    fn is_borne_out(&self, example: &Example, findings: &[&Value]) -> bool {
        let mut own = findings.iter().filter(|finding| finding["rule"] == *self.rule);
        match (example.kind, self.group.as_str()) {
            (Kind::Flagged, _) if example.attribute("since").is_some() => {
                own.any(|it| it["proof"]["verdict"] == "inconclusive" && it["severity"] != "note")
            }
            (Kind::Flagged, _) if self.is_proven() => {
                own.any(|it| it["proof"]["verdict"] == "differs")
            }
            (Kind::Flagged, _) => own.next().is_some(),
            (Kind::Clean | Kind::Safe, "lifecycle") => own.next().is_none(),
            (Kind::Clean | Kind::Safe, _) => {
                own.next().is_none() && findings.iter().all(|it| it["severity"] == "note")
            }
            (Kind::Portable, _) => findings.is_empty(),
        }
    }
}

impl Example {
    fn new(
        place: String,
        language: &str,
        kind: &str,
        attributes: &[&str],
        code: String,
    ) -> Example {
        let kind = match kind {
            "flagged" => Kind::Flagged,
            "clean" => Kind::Clean,
            "portable" => Kind::Portable,
            "safe" => Kind::Safe,
            _ => panic!("{place}: `{kind}` is no kind of example"),
        };
        let attribute = |word: &&str| match word.split_once('=') {
            Some((key, value)) if ATTRIBUTES.contains(&key) => (key.to_owned(), value.to_owned()),
            _ => panic!("{place}: `{word}` is no attribute"),
        };
        let attributes = attributes.iter().map(attribute).collect();
        Example {
            place,
            extension: match language {
                "python" => "py",
                "markdown" => "md",
                _ => "sh",
            },
            kind,
            attributes,
            code,
            outputs: BTreeMap::new(),
            recordings: BTreeMap::new(),
            recorded_lines: 0..0,
        }
    }

    fn names_targets(&self) -> bool {
        self.attribute("breaks-on").or(self.attribute("on")).is_some()
    }

    fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.get(key).map(String::as_str)
    }

    /// The shell that it is written for, then those that it runs under.
    fn shells(&self) -> Vec<&str> {
        let under = self.attribute("under").into_iter().flat_map(|list| list.split(','));
        let mut shells: Vec<&str> =
            self.attribute("written-for").into_iter().chain(under).collect();
        shells.dedup();
        shells
    }

    fn saved(&self, script: &str) -> String {
        match self.attribute("saved-with") {
            None => script.to_owned(),
            Some("bom") => format!("\u{feff}{script}"),
            Some("crlf") => script.replace('\n', "\r\n"),
            Some(other) => panic!("{}: cannot save with `{other}`", self.place),
        }
    }

    fn file(&self) -> String {
        let shebang =
            self.attribute("written-for").map(|shell| format!("#!/usr/bin/env {shell}\n"));
        self.saved(&(shebang.unwrap_or_default() + &self.code))
    }

    /// What each of its shells does with it, in the sandbox.
    fn runs(&self) -> Vec<Value> {
        let shells = self.shells();
        let args = ["compare", "--format", "json", "--shell", &shells.join(","), "-"];
        let report = Project::empty().shdrift_with_input(&args, self.saved(&self.code)).json();
        let runs = report["runs"].as_array().unwrap();
        assert_eq!(runs.len(), shells.len(), "{}: {report:#}", self.place);
        runs.clone()
    }
}

#[track_caller]
fn expect_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn every_page_has_its_parts() {
    for page in PAGES.iter() {
        let (rule, count) = (&page.rule, |kind| page.all(kind).count());
        let has = |kind| count(kind) > 0 || page.on_targets.iter().any(|it| it.kind == kind);
        assert!(has(Kind::Flagged), "{rule} has no flagged example");
        assert!(has(Kind::Clean), "{rule} has no near miss");
        if page.group != "chain" && !page.is_proven() {
            assert!(count(Kind::Safe) > 0, "{rule} has no safe form");
            // Lifecycle examples kill processes and sessions, so only the product's own probes may run them.
            let is_replayed = |it: &Example| it.kind == Kind::Portable || !it.outputs.is_empty();
            assert!(!page.examples.iter().any(is_replayed), "{rule} has an example that is run");
        }
        if page.is_proven() {
            assert!(has(Kind::Portable), "{rule} has no rewrite");
            assert_eq!(count(Kind::Portable), count(Kind::Flagged), "{rule}: one rewrite for each");
            for (flagged, portable) in page.all(Kind::Flagged).zip(page.all(Kind::Portable)) {
                let (place, shells) = (&flagged.place, flagged.shells());
                if flagged.attribute("since").is_some() {
                    assert!(!portable.outputs.is_empty(), "{place}: its rewrite shows no output");
                    continue;
                }
                assert!(shells.len() > 1, "{place} needs two shells");
                assert_eq!(portable.shells(), shells, "{place}: its rewrite names other shells");
                let has_output = |shell: &&str| flagged.outputs.contains_key(*shell);
                assert!(shells.iter().all(has_output), "{place} lacks a shell's output");
            }
        }
    }
}

#[test]
fn examples_get_the_findings_that_their_pages_promise() {
    let mut batches: BTreeMap<_, Vec<(&Page, &Example)>> = BTreeMap::new();
    for page in PAGES.iter() {
        for example in &page.examples {
            batches.entry(example.attribute("under")).or_default().push((page, example));
        }
    }
    let mut faults = Vec::new();
    for (under, batch) in batches {
        let project = Project::empty();
        let mut paths = Vec::new();
        for (position, (_, example)) in batch.iter().enumerate() {
            paths.push(format!("{position}/install.{}", example.extension));
            if example.extension == "md" {
                project.write(&format!("{position}/shdrift.toml"), "targets = ['macos']");
            }
            project.write(&paths[position], example.file());
        }
        let mut args = vec!["audit", "--format", "json"];
        args.extend(paths.iter().map(String::as_str));
        args.extend(under.iter().flat_map(|shells| ["--shell", shells]));
        let report = project.shdrift(&args).json();
        let scripts = batch.iter().filter(|(_, example)| example.extension != "py").count();
        assert_eq!(report["files"].as_array().unwrap().len(), scripts, "under {under:?}");
        for (path, (page, example)) in paths.iter().zip(&batch) {
            let findings = report["findings"].as_array().unwrap().iter();
            let findings: Vec<&Value> = findings.filter(|it| it["path"] == **path).collect();
            if !page.is_borne_out(example, &findings) {
                let brief = |it: &&Value| format!("{} {}", it["rule"], it["proof"]["verdict"]);
                let found = findings.iter().map(brief).collect::<Vec<_>>().join(", ");
                faults.push(format!("{}: {:?}, but gives [{found}]", example.place, example.kind));
            }
        }
    }
    expect_none(faults);
}

#[test]
fn the_shells_print_what_the_pages_show() {
    let examples = PAGES.par_iter().flat_map(|page| &page.examples);
    let faults = examples.filter(|example| !example.outputs.is_empty()).filter_map(|example| {
        let output =
            |run: &Value| (text(&run["shell"]).to_owned(), text(&run["stdout"]).to_owned());
        let printed: BTreeMap<String, String> = example.runs().iter().map(output).collect();
        (printed != example.outputs).then(|| format!("{}: prints {printed:?}", example.place))
    });
    expect_none(faults.collect());
}

#[test]
fn portable_forms_print_what_was_meant_under_every_shell() {
    let pairs = PAGES.iter().flat_map(|page| page.all(Kind::Flagged).zip(page.all(Kind::Portable)));
    let faults = pairs.collect::<Vec<_>>().into_par_iter().filter_map(|(flagged, portable)| {
        let shown = if flagged.attribute("since").is_some() { portable } else { flagged };
        let meant = &shown.outputs[flagged.shells()[0]];
        let is_wrong = |run: &Value| run["stdout"] != **meant || run["stderr"] != "";
        let run = portable.runs().into_iter().find(is_wrong)?;
        Some(format!("{}: should print {meant:?}, but {run}", portable.place))
    });
    expect_none(faults.collect());
}
