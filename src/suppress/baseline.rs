//! The baseline: a record of known findings, by their code rather than their line numbers.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::finding::{Finding, Severity, Verdict};
use crate::base::git;
use crate::base::rule::Rule;
use crate::base::settings::Settings;
use crate::base::source::Span;

const KIND: &str = "shdrift-baseline";
const SCHEMA: u32 = 1;

/// Characters of code that an entry keeps, and bytes that are looked at to find them.
const MOST_CHARACTERS: usize = 160;
const MOST_BYTES: u32 = 2048;

#[derive(Debug, Default)]
pub struct Baseline {
    /// The real path of the folder that holds it.
    folder: PathBuf,
    counts: BTreeMap<KnownFault, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct KnownFault {
    path: String,
    rule: String,
    /// The flagged text.
    code: String,
    /// The line around it, which tells an old copy of the code from a new one.
    context: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    fault: KnownFault,
    count: usize,
}

#[derive(Deserialize)]
struct Header {
    kind: Option<String>,
    schema: Option<u32>,
}

#[derive(Deserialize)]
struct Body {
    findings: Vec<Entry>,
}

impl Baseline {
    /// The baseline that the settings name, or an empty one.
    pub fn of(settings: &Settings) -> Result<Baseline> {
        let Some(path) = &settings.baseline else { return Ok(Baseline::default()) };
        Baseline::read(path).with_context(|| format!("baseline {}", path.display()))
    }

    fn read(path: &Path) -> Result<Baseline> {
        let text = files::read_text(path)?;
        let header: Header = serde_json::from_str(&text).context("not the JSON of a baseline")?;
        ensure!(header.kind.as_deref() == Some(KIND), "not a file that --write-baseline wrote");
        if header.schema != Some(SCHEMA) {
            bail!(
                "this shdrift reads only schema {SCHEMA}; upgrade it, or write the baseline again"
            );
        }
        let mut baseline = Baseline::empty_at(path)?;
        for Entry { fault, count } in serde_json::from_str::<Body>(&text)?.findings {
            let total = baseline.counts.entry(fault).or_default();
            *total = total.saturating_add(count);
        }
        Ok(baseline)
    }

    fn empty_at(path: &Path) -> Result<Baseline> {
        let mut folder = files::locate(path)?;
        folder.pop();
        Ok(Baseline { folder, counts: BTreeMap::new() })
    }

    /// Removes the items whose findings are recorded, and says how many. Call it once, with all of them.
    pub fn remove_known<T>(&self, items: &mut Vec<T>, finding: impl Fn(&T) -> &Finding) -> usize {
        if self.counts.is_empty() {
            return 0;
        }
        let faults = self.faults(items.iter().map(finding));
        let mut left = self.counts.clone();
        let mut is_known: Vec<bool> =
            faults.iter().map(|fault| spend(left.get_mut(fault))).collect();
        // An entry whose line has changed still excuses the same code elsewhere in its file.
        let mut left_by_code: FxHashMap<_, usize> = FxHashMap::default();
        for (fault, &count) in &left {
            let total = left_by_code.entry(fault.without_context()).or_default();
            *total = total.saturating_add(count);
        }
        for (fault, is_known) in faults.iter().zip(&mut is_known) {
            *is_known = *is_known || spend(left_by_code.get_mut(&fault.without_context()));
        }
        let mut is_known = is_known.into_iter();
        items.retain(|_| is_known.next() == Some(false));
        faults.len() - items.len()
    }

    /// Records the findings that fail a run, or would without their proofs, and says how many.
    pub fn write(path: &Path, findings: &[Finding], settings: &Settings) -> Result<usize> {
        let mut baseline = Baseline::empty_at(path)?;
        let recorded = findings.iter().filter(|finding| {
            finding.severity > Severity::Note || finding.proof.verdict == Verdict::Same
        });
        for fault in baseline.faults(recorded) {
            *baseline.counts.entry(fault).or_default() += 1;
        }
        if !settings.run_probes {
            let earlier = Baseline::read(path).unwrap_or_default().counts.into_iter();
            baseline.counts.extend(
                earlier
                    .filter(|(fault, _)| Rule::named(&fault.rule).is_some_and(|it| it.needs_run)),
            );
        }
        replace_file(path, &baseline.to_json()?)?;
        Ok(baseline.counts.values().sum())
    }

    /// `--write-baseline deploy.sh` is an easy slip, and must not cost the script.
    pub fn ensure_replaceable(path: &Path) -> Result<()> {
        files::locate(path)?;
        let is_ours = |text: String| {
            text.trim().is_empty() || text.starts_with('{') && text.contains(&format!("\"{KIND}\""))
        };
        let is_replaceable = !path.exists() || files::read_text(path).is_ok_and(is_ours);
        ensure!(is_replaceable, "it exists and is not a baseline, so it is left as it is");
        Ok(())
    }

    /// One entry on each line, so that a diff shows one line for each change.
    fn to_json(&self) -> Result<String> {
        let mut entries = Vec::new();
        for (fault, &count) in &self.counts {
            let entry = serde_json::to_string(&Entry { fault: fault.clone(), count })?;
            entries.push(format!("\n    {entry}"));
        }
        let entries = entries.join(",");
        Ok(format!(
            "{{\n  \"kind\": \"{KIND}\",\n  \"schema\": {SCHEMA},\n  \"findings\": [{entries}\n  ]\n}}\n"
        ))
    }

    fn faults<'a>(&self, findings: impl Iterator<Item = &'a Finding>) -> Vec<KnownFault> {
        let mut paths: FxHashMap<&Path, String> = FxHashMap::default();
        let fault = |finding: &'a Finding| {
            let (source, span) = (&finding.location.source, finding.location.span);
            let path =
                paths.entry(&source.real_path).or_insert_with(|| self.name(&source.real_path));
            let line = source.line_span(finding.location.line());
            KnownFault {
                path: path.clone(),
                rule: finding.rule.name.to_owned(),
                code: squeezed(Span { end: span.end.min(line.end), ..span }, &source.text),
                context: squeezed(line, &source.text),
            }
        };
        findings.map(fault).collect()
    }

    /// The same wherever the project is checked out, and from whichever folder shdrift runs.
    fn name(&self, real_path: &Path) -> String {
        let base = git::work_tree_of(real_path).unwrap_or(&self.folder);
        files::relative_to(base, real_path).to_string_lossy().into_owned()
    }
}

impl KnownFault {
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
    start.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MOST_CHARACTERS).collect()
}

/// Atomically, and through a symlink rather than over it.
fn replace_file(path: &Path, text: &str) -> Result<()> {
    let target = path.canonicalize().or_else(|_| files::locate(path))?;
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(files::plain)?;
    if let Ok(existing) = target.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes()).map_err(files::plain)?;
    draft.persist(&target).map_err(|failure| files::plain(failure.error))?;
    Ok(())
}
