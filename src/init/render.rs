//! A plan as TOML, in which the project's own words stay text.

use std::path::Path;

use itertools::Itertools;

use super::plan::{Plan, Table};
use crate::base::finding::Remark;
use crate::report::counted;
use crate::report::text::{clipped, is_hidden, place};
use crate::targets::{Target, Targets};

/// For each target.
const MOST_EVIDENCE: usize = 2;
const LONGEST_REMARK: usize = 100;
const LONGEST_LINE: usize = 100;

impl Plan {
    pub fn to_toml(&self, baseline: Option<&str>) -> String {
        let mut parts = vec![self.top()];
        parts.extend(baseline.map(|name| {
            format!(
                "# Findings that this file records are not reported. To record them anew:\n\
                 # shdrift check --write-baseline {name}\nbaseline = {}\n",
                string(name)
            )
        }));
        if !self.images.is_empty() {
            let images = comments(&self.images);
            parts.push(format!("{images}# What an image runs is checked there with no setting.\n"));
        }
        parts.extend(self.tables.iter().map(table));
        parts.join("\n")
    }

    fn top(&self) -> String {
        let unshown = self.targets - self.evidence.iter().map(|it| it.0).collect();
        let assumed = unshown.iter().map(|it| format!("# {it}: assumed\n")).join("");
        format!(
            "# The machines that the scripts must work on, of linux, macos and alpine.\n\
             {assumed}{}targets = {}\n",
            comments(&self.evidence),
            names(self.targets)
        )
    }
}

fn table(Table { targets, paths, evidence }: &Table) -> String {
    let patterns = paths.iter().map(|it| string(&pattern(it))).collect_vec();
    let mut paths = format!("paths = [{}]", patterns.join(", "));
    if paths.len() > LONGEST_LINE {
        paths = format!("paths = [\n  {},\n]", patterns.join(",\n  "));
    }
    format!("{}[[files]]\n{paths}\ntargets = {}\n", comments(evidence), names(*targets))
}

fn comments(evidence: &[(Target, Remark)]) -> String {
    let mut text = String::new();
    for target in Target::ALL {
        let remarks = evidence.iter().filter(|it| it.0 == target).map(|it| &it.1).collect_vec();
        for Remark { location, text: words } in remarks.iter().take(MOST_EVIDENCE) {
            text +=
                &format!("# {target}: {}: {}\n", place(location), clipped(words, LONGEST_REMARK));
        }
        if let rest @ 1.. = remarks.len().saturating_sub(MOST_EVIDENCE) {
            text += &format!("# {target}: and signs in {}\n", counted(rest, "more file"));
        }
    }
    text
}

fn names(targets: Targets) -> String {
    format!("[{}]", targets.iter().map(|it| string(it.name())).join(", "))
}

/// One that matches this path alone. TOML cannot spell a byte outside UTF-8, so that becomes `?`.
fn pattern(path: &Path) -> String {
    let mut pattern = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            pattern.extend(r"\*?[]{}".contains(c).then_some('\\').into_iter().chain([c]));
        }
        pattern += &"?".repeat(chunk.invalid().len());
    }
    // A name alone would match at any depth.
    let is_plain = pattern.contains('/') && !pattern.starts_with(['!', '~']);
    if is_plain { pattern } else { format!("/{pattern}") }
}

/// toml's own writer leaves in the characters that reorder the text around them.
fn string(text: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_hidden(c) => format!("\\U{:08X}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(spell).join(""))
}
