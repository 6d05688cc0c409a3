//! The baseline: a record of known findings, by their code rather than their line numbers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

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
    counts: BTreeMap<Fingerprint, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Fingerprint {
    path: String,
    rule: String,
    /// The flagged text.
    code: String,
    /// The line around it, which tells an old copy of the code from a new one.
    context: String,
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
        Ok(baseline)
    }

    fn empty_at(path: &Path, files: &dyn Files) -> Result<Baseline> {
        let mut folder = files.locate(path)?;
        folder.pop();
        Ok(Baseline { folder, counts: BTreeMap::new() })
    }

    /// Removes the findings that are recorded, and says how many. Call it once, with all of them.
    pub fn remove_known(&self, suspects: &mut Vec<Suspect>) -> usize {
        if self.counts.is_empty() {
            return 0;
        }
        let fingerprints = self.fingerprints(suspects.iter().map(|it| &it.finding));
        let mut left = self.counts.clone();
        let mut is_known: Vec<bool> =
            fingerprints.iter().map(|fingerprint| spend(left.get_mut(fingerprint))).collect();
        // An entry whose line has changed still excuses the same code elsewhere in its file.
        let mut left_by_code: FxHashMap<_, usize> = FxHashMap::default();
        for (fingerprint, &count) in &left {
            let total = left_by_code.entry(fingerprint.without_context()).or_default();
            *total = total.saturating_add(count);
        }
        for (fingerprint, is_known) in fingerprints.iter().zip(&mut is_known) {
            *is_known = *is_known || spend(left_by_code.get_mut(&fingerprint.without_context()));
        }
        let mut is_known = is_known.into_iter();
        suspects.retain(|_| is_known.next() == Some(false));
        fingerprints.len() - suspects.len()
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
        let base = source.work_tree.as_ref().unwrap_or(&self.folder);
        files::relative_to(base, &source.real_path).to_string_lossy().into_owned()
    }
}

impl Fingerprint {
    fn without_context(&self) -> (&str, &str, &str) {
        (&self.path, &self.rule, &self.code)
    }
}

fn spend(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// The start of the text, with each run of blanks as one space, so that indenting changes nothing.
fn squeezed(span: Span, text: &[u8]) -> String {
    let start = Span { end: span.end.min(span.start + MOST_BYTES), ..span }.of(text);
    start.split_whitespace().join(" ").chars().take(MOST_CHARACTERS).collect()
}
