//! Edits the corpus in ways that change no meaning, and requires the same findings of `check`.
//! `make neutral-edits` tries many more.

mod edit;
mod renames;
mod subjects;
mod syntax;

use std::collections::BTreeMap;

use fastrand::Rng;
use similar::TextDiff;

use crate::measure::{Direction, Finding, Mode};
use crate::support::setting;
use edit::{Edit, Files, Kind};
use subjects::{Group, Subject};

const QUICK_SEED: u64 = 1;
/// The projects are few, so each gets this many times the copies of a case.
const PROJECT_WEIGHT: usize = 10;
const EXAMPLES_OF_A_CAUSE: usize = 3;

/// A finding, at its place in the unedited text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    file: usize,
    offset: usize,
    rule: String,
    severity: String,
}

/// A subject with edits, and the findings that it had without them.
#[derive(Clone)]
struct Variant<'a> {
    subject: &'a Subject,
    expected: &'a [Found],
    edits: Vec<Edit>,
}

impl Variant<'_> {
    fn files(&self) -> Files {
        edit::apply(&self.subject.files, &self.edits)
    }

    /// The findings that went (`-`) and came (`+`).
    fn changes(&self, found: &[Found]) -> Vec<(char, Found)> {
        let (mut changes, mut came) = (Vec::new(), found.to_vec());
        for finding in self.expected {
            match came.iter().position(|it| it == finding) {
                Some(index) => drop(came.remove(index)),
                None => changes.push(('-', finding.clone())),
            }
        }
        changes.extend(came.into_iter().map(|finding| ('+', finding)));
        changes
    }

    fn describe(&self, changes: &[(char, Found)]) -> String {
        let mut text = format!("{}\n", self.subject.name);
        for ((path, before), (_, after)) in self.subject.files.iter().zip(self.files()) {
            let diff = TextDiff::from_lines(before, &after);
            text += &diff.unified_diff().context_radius(20).header(path, path).to_string();
        }
        for (sign, Found { file, offset, rule, severity }) in changes {
            let (path, script) = &self.subject.files[*file];
            let line = script[..*offset].matches('\n').count() + 1;
            text += &format!("finding {sign} {path}:{line} {rule} {severity}\n");
        }
        text
    }
}

fn locate(findings: Vec<Finding>, files: &Files, edits: &[Edit]) -> Vec<Found> {
    let locate = |Finding { path, line, column, rule, severity, .. }| {
        let file = files.iter().position(|(it, _)| *it == path).unwrap();
        let text = &files[file].1;
        let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let within: usize = text[start..].chars().take(column - 1).map(char::len_utf8).sum();
        Found { file, offset: edit::original_offset(file, start + within, edits), rule, severity }
    };
    findings.into_iter().map(locate).collect()
}

/// Edits of the rare kinds are chosen first, or spacing would crowd them out.
fn random_edits(files: &Files, chance: f64, rng: &mut Rng) -> Vec<Edit> {
    let mut possible = renames::edits(files, rng);
    for (file, (path, text)) in files.iter().enumerate() {
        let is_shell = match path.rsplit_once('.') {
            Some((_, extension)) => matches!(extension, "sh" | "bash" | "zsh"),
            None => !text.starts_with("#!") || text.lines().next().unwrap().ends_with("sh"),
        };
        if is_shell {
            possible.extend(syntax::edits(file, text, rng));
        }
    }
    rng.shuffle(&mut possible);
    possible.sort_by_key(|edit| matches!(edit.kind, Kind::Comment | Kind::Spacing));
    let mut chosen: Vec<Edit> = Vec::new();
    for edit in possible {
        if rng.f64() < chance && !chosen.iter().any(|it| it.overlaps(&edit)) {
            chosen.push(edit);
        }
    }
    chosen
}

/// The variants whose findings changed, each with those changes.
fn failing<'a>(
    group: &Group,
    variants: Vec<Variant<'a>>,
) -> Vec<(Variant<'a>, Vec<(char, Found)>)> {
    let versions: Vec<Files> = variants.iter().map(Variant::files).collect();
    let mut failing = Vec::new();
    for ((findings, files), variant) in
        group.check(&versions).into_iter().zip(&versions).zip(variants)
    {
        let changes = variant.changes(&locate(findings, files, &variant.edits));
        if !changes.is_empty() {
            failing.push((variant, changes));
        }
    }
    failing
}

#[derive(Default)]
struct Tally {
    findings: usize,
    edits: BTreeMap<Kind, usize>,
    /// A description for each subject that failed, by the kinds of edit and the changes they share.
    failures: BTreeMap<String, BTreeMap<String, String>>,
}

impl Tally {
    fn try_group(&mut self, group: &Group, copies: usize, rng: &mut Rng) {
        let originals: Vec<Files> = group.subjects.iter().map(|it| it.files.clone()).collect();
        let found = group.check(&originals).into_iter().zip(&originals);
        let expected: Vec<_> =
            found.map(|(findings, files)| locate(findings, files, &[])).collect();
        let mut variants = Vec::new();
        for (subject, expected) in group.subjects.iter().zip(&expected) {
            self.findings += expected.len();
            for copy in 0..copies {
                // The first gets all that fit, so that even a short run tries most places.
                let chance = if copy == 0 { 1.0 } else { 0.5 };
                let edits = random_edits(&subject.files, chance, rng);
                edits.iter().for_each(|edit| *self.edits.entry(edit.kind).or_default() += 1);
                variants.push(Variant { subject, expected, edits });
            }
        }
        for (variant, changes) in failing(group, variants) {
            // One edit alone is nearly always the cause.
            let alone = |edit: &Edit| Variant { edits: vec![edit.clone()], ..variant };
            let mut smallest = failing(group, variant.edits.iter().map(alone).collect());
            if smallest.is_empty() {
                smallest.push((variant, changes));
            }
            for (variant, changes) in smallest {
                if !group.behave_differently(&variant.subject.files, &variant.files()) {
                    self.add_failure(&variant, &changes);
                }
            }
        }
    }

    fn add_failure(&mut self, variant: &Variant, changes: &[(char, Found)]) {
        let mut cause: Vec<_> = variant.edits.iter().map(|it| format!("{:?}", it.kind)).collect();
        cause.sort();
        cause.extend(changes.iter().map(|(sign, found)| format!("{sign}{}", found.rule)));
        cause.dedup();
        let examples = self.failures.entry(cause.join(" ")).or_default();
        examples.insert(variant.subject.name.clone(), variant.describe(changes));
    }

    #[track_caller]
    fn assert_no_failure(self, kinds: &[Kind]) {
        assert!(self.findings > 0, "there was no finding to keep");
        for kind in kinds {
            assert!(self.edits.contains_key(kind), "there was no place for {kind:?}");
        }
        let mut text = String::new();
        for (cause, examples) in self.failures {
            let mut examples: Vec<String> = examples.into_values().collect();
            examples.sort_by_key(String::len);
            text += &format!("\n#### {cause} (x{})\n", examples.len());
            text += &examples[..examples.len().min(EXAMPLES_OF_A_CAUSE)].join("\n");
        }
        assert!(text.is_empty(), "these edits changed findings:\n{text}");
    }
}

#[test]
fn drift_programs_keep_their_findings() {
    let (mut tally, mut rng) = (Tally::default(), Rng::with_seed(QUICK_SEED));
    for direction in Direction::ALL {
        tally.try_group(&Group::drift(direction, Mode::Static), 2, &mut rng);
        // Proofs are slow, so only a sample gets them.
        let mut proven = Group::drift(direction, Mode::WithProofs);
        proven.subjects.retain(|_| rng.usize(..10) == 0);
        tally.try_group(&proven, 1, &mut rng);
    }
    tally.assert_no_failure(&Kind::ALL);
}

#[test]
fn lifecycle_cases_keep_their_findings() {
    let mut tally = Tally::default();
    tally.try_group(&Group::lifecycle(), 1, &mut Rng::with_seed(QUICK_SEED));
    tally.assert_no_failure(&Kind::ALL);
}

#[test]
fn projects_keep_their_findings() {
    let mut tally = Tally::default();
    tally.try_group(&Group::projects(), PROJECT_WEIGHT, &mut Rng::with_seed(QUICK_SEED));
    tally.assert_no_failure(&[Kind::Comment, Kind::Spacing, Kind::UnrelatedFunction]);
}

#[test]
#[ignore = "long: `make neutral-edits`"]
fn many_copies_keep_their_findings() {
    let seed = setting("SEED").map(|seed| seed.parse().expect("SEED is a whole number"));
    let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let count = setting("COUNT").map_or(10, |n| n.parse().expect("COUNT is a whole number"));
    let (mut tally, mut rng) = (Tally::default(), Rng::with_seed(seed));
    for direction in Direction::ALL {
        tally.try_group(&Group::drift(direction, Mode::Static), count, &mut rng);
        tally.try_group(&Group::drift(direction, Mode::WithProofs), count.div_ceil(10), &mut rng);
    }
    tally.try_group(&Group::lifecycle(), count, &mut rng);
    tally.try_group(&Group::projects(), count * PROJECT_WEIGHT, &mut rng);
    println!("SEED={seed} COUNT={count}: {} findings, edits {:?}", tally.findings, tally.edits);
    tally.assert_no_failure(&Kind::ALL);
}
