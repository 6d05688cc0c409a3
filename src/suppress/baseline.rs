//! The baseline: a record of known findings, by their code rather than their line numbers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::moves;
use crate::base::files::{self, Files};
use crate::base::finding::{Finding, Severity, Verdict};
use crate::base::rule::Rule;
use crate::base::settings::Settings;
use crate::base::source::{Source, Span};
use crate::checks::Suspect;

const KIND: &str = "shdrift-baseline";
const SCHEMA: u32 = 1;

/// Characters of code that an entry keeps, and bytes that are looked at to find them.
const MOST_CHARACTERS: usize = 160;
const MOST_BYTES: u32 = 2048;

#[derive(Debug, Default)]
pub struct Baseline {
    /// The real path of the folder that holds it.
    folder: PathBuf,
    /// Of each entry, how many copies no finding has matched yet.
    counts: BTreeMap<Fingerprint, usize>,
    /// Of each recorded path at which there is no file, where it would lie.
    gone: FxHashMap<String, PathBuf>,
    /// The recorded path of each file that is known, by its path today.
    recorded_as: FxHashMap<String, String>,
}

/// An entry that no finding matched, though the run looked for it.
#[derive(Debug, Serialize)]
pub struct Unmatched {
    /// As the baseline spells it.
    pub path: String,
    pub rule: String,
    pub code: String,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    pub path: String,
    pub rule: String,
    /// The flagged text.
    pub code: String,
    /// The line around it, which tells an old copy of the code from a new one.
    pub context: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    fingerprint: Fingerprint,
    count: usize,
}

#[derive(Deserialize)]
struct Header {
    kind: Option<String>,
    schema: Option<u32>,
}

#[derive(Deserialize)]
struct Body {
    findings: Vec<Record>,
}

impl Baseline {
    /// The baseline that the settings name, or an empty one.
    pub fn of(settings: &Settings) -> Result<Baseline> {
        let Some(path) = &settings.baseline else { return Ok(Baseline::default()) };
        Baseline::read(path, &*settings.files)
            .with_context(|| format!("baseline {}", path.display()))
    }

    fn read(path: &Path, files: &dyn Files) -> Result<Baseline> {
        let text = files.read_text(path)?;
        let header: Header = serde_json::from_str(&text).context("not the JSON of a baseline")?;
        ensure!(header.kind.as_deref() == Some(KIND), "not a file that --write-baseline wrote");
        if header.schema != Some(SCHEMA) {
            bail!(
                "this shdrift reads only schema {SCHEMA}; upgrade it, or write the baseline again"
            );
        }
        let mut baseline = Baseline::empty_at(path, files)?;
        for Record { fingerprint, count } in serde_json::from_str::<Body>(&text)?.findings {
            let total = baseline.counts.entry(fingerprint).or_default();
            *total = total.saturating_add(count);
        }
        baseline.counts.retain(|_, count| *count > 0);
        Ok(baseline)
    }

    fn empty_at(path: &Path, files: &dyn Files) -> Result<Baseline> {
        let mut folder = files.locate(path)?;
        folder.pop();
        Ok(Baseline { folder, ..Baseline::default() })
    }

    /// Tells the recorded files that are still there from those that were moved or deleted.
    pub fn find_gone_files<'a>(
        &mut self,
        checked: impl Iterator<Item = &'a Source>,
        files: &dyn Files,
    ) {
        if self.counts.is_empty() {
            return;
        }
        let own = files.work_tree_of(&self.folder).unwrap_or(&self.folder);
        let checked = checked.map(|source| self.base(source).to_owned());
        let bases: Vec<PathBuf> = checked.chain([own.to_owned()]).unique().collect();
        for path in self.counts.keys().map(|it| &it.path).dedup() {
            // A file that moved may have left a symlink behind.
            let is_there = |base: &PathBuf| files.is_symlink(&base.join(path)).is_ok_and(|it| !it);
            if bases.iter().any(is_there) {
                self.recorded_as.insert(path.clone(), path.clone());
            } else {
                self.gone.insert(path.clone(), bases[0].join(path));
            }
        }
    }

    /// Takes out the findings that are recorded. Each copy that an entry counts matches once.
    pub fn take_known(&mut self, suspects: &mut Vec<Suspect>) -> Vec<Suspect> {
        if self.counts.is_empty() {
            return Vec::new();
        }
        let mut fingerprints = self.fingerprints(suspects.iter().map(|it| &it.finding));
        self.follow_moves(&mut fingerprints);
        let mut is_known: Vec<bool> = fingerprints.iter().map(|it| self.spend(it)).collect();
        // An entry whose line has changed still excuses the same code elsewhere in its file.
        for (fingerprint, is_known) in fingerprints.into_iter().zip(&mut is_known) {
            let first = Fingerprint { context: String::new(), ..fingerprint };
            let alike = (self.counts.range(&first..).next().map(|(entry, _)| entry))
                .filter(|entry| !*is_known && entry.without_context() == first.without_context());
            *is_known |= alike.cloned().is_some_and(|entry| self.spend(&entry));
        }
        let mut is_known = is_known.into_iter();
        suspects.extract_if(.., |_| is_known.next() == Some(true)).collect()
    }

    /// Gives the findings of a moved file the path under which they were recorded.
    fn follow_moves(&mut self, findings: &mut [Fingerprint]) {
        let lost = self.counts.keys().filter(|it| self.gone.contains_key(&it.path));
        // Standard input is at no path, and so looks gone even when it is recorded.
        let is_new = |path| !self.recorded_as.contains_key(path) && !self.gone.contains_key(path);
        for (old, new) in moves::pair(lost, findings.iter().filter(|it| is_new(&it.path))) {
            self.gone.remove(&old);
            self.recorded_as.insert(new, old);
        }
        for finding in findings {
            if let Some(old) = self.recorded_as.get(&finding.path) {
                finding.path.clone_from(old);
            }
        }
    }

    fn spend(&mut self, entry: &Fingerprint) -> bool {
        let Some(count) = self.counts.get_mut(entry) else { return false };
        *count -= 1;
        if *count == 0 {
            self.counts.remove(entry);
        }
        true
    }

    /// The entries that are left, less those whose file or rule this run did not check.
    pub fn unmatched<'a>(
        &self,
        checked: impl Iterator<Item = &'a Source>,
        has_run: bool,
        settings: &Settings,
    ) -> Vec<Unmatched> {
        if self.counts.is_empty() {
            return Vec::new();
        }
        let recorded =
            |it: &'a Source| Some((self.recorded_as.get(&self.name(it))?, &it.real_path));
        let gone = self.gone.iter().filter(|(_, place)| settings.is_within_paths(place));
        let places: FxHashMap<&String, &PathBuf> =
            checked.filter_map(recorded).chain(gone).collect();
        let was_sought = |entry: &Fingerprint| {
            let ran_in = |file: &Path, rule: Rule| {
                // Only a shell's own word makes unparsed text a syntax error.
                let needs_run = rule.needs_run || rule == Rule::SyntaxError;
                (has_run || !needs_run) && settings.is_selected_in_full(file, rule)
            };
            (places.get(&entry.path))
                .is_some_and(|file| Rule::named(&entry.rule).is_none_or(|rule| ran_in(file, rule)))
        };
        let unmatched = |(entry, &count): (&Fingerprint, &usize)| {
            let Fingerprint { path, rule, code, .. } = entry.clone();
            Unmatched { path, rule, code, count }
        };
        self.counts.iter().filter(|(entry, _)| was_sought(entry)).map(unmatched).collect()
    }

    /// The text for a baseline at `path`, and how many findings it records: those that fail a run,
    /// or would without their proofs.
    pub fn record(
        path: &Path,
        findings: &[Finding],
        settings: &Settings,
    ) -> Result<(String, usize)> {
        let files = &*settings.files;
        let mut baseline = Baseline::empty_at(path, files)?;
        let recorded = findings.iter().filter(|finding| {
            finding.severity > Severity::Note || finding.proof.verdict == Verdict::Same
        });
        for fingerprint in baseline.fingerprints(recorded) {
            *baseline.counts.entry(fingerprint).or_default() += 1;
        }
        if !settings.run_probes {
            let earlier = Baseline::read(path, files).unwrap_or_default().counts.into_iter();
            baseline.counts.extend(earlier.filter(|(fingerprint, _)| {
                Rule::named(&fingerprint.rule).is_some_and(|it| it.needs_run)
            }));
        }
        Ok((baseline.to_json()?, baseline.counts.values().sum()))
    }

    /// `--write-baseline deploy.sh` is an easy slip, and must not overwrite the script.
    pub fn ensure_replaceable(path: &Path, files: &dyn Files) -> Result<()> {
        files.locate(path)?;
        let is_ours = |text: String| {
            text.trim().is_empty() || text.starts_with('{') && text.contains(&format!("\"{KIND}\""))
        };
        let is_replaceable =
            files.metadata(path).is_err() || files.read_text(path).is_ok_and(is_ours);
        ensure!(is_replaceable, "it exists and is not a baseline, so it is left as it is");
        Ok(())
    }

    /// One entry on each line, so that a diff shows one line for each change.
    fn to_json(&self) -> Result<String> {
        let mut entries = Vec::new();
        for (fingerprint, &count) in &self.counts {
            let entry = serde_json::to_string(&Record { fingerprint: fingerprint.clone(), count })?;
            entries.push(format!("\n    {entry}"));
        }
        let entries = entries.join(",");
        Ok(format!(
            "{{\n  \"kind\": \"{KIND}\",\n  \"schema\": {SCHEMA},\n  \"findings\": [{entries}\n  ]\n}}\n"
        ))
    }

    fn fingerprints<'a>(&self, findings: impl Iterator<Item = &'a Finding>) -> Vec<Fingerprint> {
        let mut paths: FxHashMap<&Path, String> = FxHashMap::default();
        let fingerprint = |finding: &'a Finding| {
            let (source, span) = (&finding.location.source, finding.location.span);
            let path = paths.entry(&source.real_path).or_insert_with(|| self.name(source));
            let line = source.line_span(finding.location.line());
            Fingerprint {
                path: path.clone(),
                rule: finding.rule.name.to_owned(),
                code: squeezed(Span { end: span.end.min(line.end), ..span }, &source.text),
                context: squeezed(line, &source.text),
            }
        };
        findings.map(fingerprint).collect()
    }

    /// The same wherever the project is checked out, and from whichever folder shdrift runs.
    fn name(&self, source: &Source) -> String {
        files::relative_to(self.base(source), &source.real_path).to_string_lossy().into_owned()
    }

    fn base<'a>(&'a self, source: &'a Source) -> &'a Path {
        source.work_tree.as_ref().unwrap_or(&self.folder)
    }
}

impl Fingerprint {
    fn without_context(&self) -> (&str, &str, &str) {
        (&self.path, &self.rule, &self.code)
    }
}

/// The start of the text, with each run of blanks as one space, so that indenting changes nothing.
fn squeezed(span: Span, text: &[u8]) -> String {
    let start = Span { end: span.end.min(span.start + MOST_BYTES), ..span }.of(text);
    start.split_whitespace().join(" ").chars().take(MOST_CHARACTERS).collect()
}
