//! All differences as text: a table of counts, and then each in full.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::fs;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::binary::{Job, Mode};
use crate::catalog::Label;
use crate::diff::{self, Difference, Kind};
use crate::outcome::{Finding, Outcome};

const LONGEST_LINE: usize = 400;

/// The modes that show each of a repository's differences, so that none is listed twice.
type Merged<T> = BTreeMap<(&'static str, T), Vec<Mode>>;

#[derive(Default)]
pub struct Listing {
    labels: Vec<Label>,
    rules: Vec<String>,
    sample: Option<usize>,
    trees: BTreeMap<&'static str, PathBuf>,
    /// How many findings each mode has, old and new.
    totals: BTreeMap<Mode, [usize; 2]>,
    coverage: Merged<String>,
    findings: Merged<Difference>,
}

impl Listing {
    pub fn new(labels: Vec<Label>, rules: Vec<String>, sample: Option<usize>) -> Listing {
        Listing { labels, rules, sample, ..Listing::default() }
    }

    pub fn add(&mut self, job: &Job, old: &Outcome, new: &Outcome) {
        let name = job.repository.name;
        self.trees.insert(name, job.tree.to_owned());
        for (total, outcome) in self.totals.entry(job.mode).or_default().iter_mut().zip([old, new])
        {
            *total += outcome.report.as_ref().map_or(0, |report| report.findings.len());
        }
        for line in diff::coverage(old, new) {
            self.coverage.entry((name, line)).or_default().push(job.mode);
        }
        for difference in diff::findings(old, new) {
            if self.rules.is_empty() || self.rules.contains(&difference.finding.rule) {
                self.findings.entry((name, difference)).or_default().push(job.mode);
            }
        }
    }

    fn write_counts(&self, f: &mut Formatter) -> fmt::Result {
        let (mut rows, mut total) = (BTreeMap::<_, [usize; 4]>::new(), [0; 4]);
        for (repository, Difference { kind, finding, .. }) in self.findings.keys() {
            rows.entry((finding.rule.as_str(), *repository)).or_default()[*kind as usize] += 1;
            total[*kind as usize] += 1;
        }
        writeln!(f, "\n  came   went changed reworded  {:<24} repository", "rule")?;
        for ((rule, repository), counts) in rows.into_iter().chain([(("all", "all"), total)]) {
            let [came, went, changed, reworded] = counts;
            writeln!(f, "{came:>6} {went:>6} {changed:>7} {reworded:>8}  {rule:<24} {repository}")?;
        }
        Ok(())
    }

    fn write_findings(&self, f: &mut Formatter) -> fmt::Result {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for ((repository, it), modes) in &self.findings {
            // Rewordings come last, since they are many and matter least.
            let heading = (it.kind == Kind::Reworded, &it.finding.rule, it.kind);
            groups.entry(heading).or_default().push((*repository, it, modes));
        }
        for ((_, rule, kind), group) in groups {
            let (count, kind) = (group.len(), format!("{kind:?}").to_lowercase());
            let shown = self.sample.map_or(count, |sample| sample.min(count));
            let part =
                if shown < count { format!(", of which {shown} are shown") } else { "".into() };
            writeln!(f, "\n## {rule}: {count} {kind}{part}")?;
            for (repository, difference, modes) in (0..shown).map(|n| group[n * count / shown]) {
                self.write_difference(f, repository, difference, modes)?;
            }
        }
        Ok(())
    }

    fn write_difference(
        &self,
        f: &mut Formatter,
        repository: &str,
        Difference { kind, finding, before }: &Difference,
        modes: &[Mode],
    ) -> fmt::Result {
        let label = self.label(repository, finding, modes).map(|it| format!(" labelled {it}"));
        let (path, line, label) = (visible(&finding.path), finding.line, label.unwrap_or_default());
        writeln!(f, "\n{repository} {path}:{line} ({}){label}", names(modes))?;
        let text = fs::read(self.trees[repository].join(&finding.path)).unwrap_or_default();
        let code = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        writeln!(f, "  | {}", visible(code.to_str_lossy().trim()))?;
        let sign = if *kind == Kind::Went { '-' } else { '+' };
        for (sign, it) in before.iter().map(|it| ('-', it)).chain([(sign, finding)]) {
            writeln!(f, "  {sign} column {}, {}: {}", it.column, it.claim(), visible(&it.message))?;
        }
        Ok(())
    }

    fn label(&self, repository: &str, finding: &Finding, modes: &[Mode]) -> Option<&str> {
        // A label judges the code under its real shell, which `--shell` replaces.
        let applies = modes.iter().any(|&mode| mode != Mode::Shells);
        let place = (repository, finding.path.as_str(), finding.line, finding.rule.as_str());
        let label =
            self.labels.iter().find(|it| (it.repository, it.path, it.line, it.rule) == place);
        label.filter(|_| applies).map(|it| it.text)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "repositories: {}", self.trees.len())?;
        for (mode, [old, new]) in &self.totals {
            writeln!(f, "{}: {old} findings before, {new} after", mode.name())?;
        }
        self.write_counts(f)?;
        if !self.coverage.is_empty() {
            writeln!(f, "\n## failures, problems and files: {}\n", self.coverage.len())?;
        }
        for ((repository, line), modes) in &self.coverage {
            writeln!(f, "{repository} ({}) {}", names(modes), visible(line))?;
        }
        self.write_findings(f)
    }
}

fn names(modes: &[Mode]) -> String {
    modes.iter().map(|mode| mode.name()).collect::<Vec<_>>().join(", ")
}

/// A repository's text on one line, with nothing in it that a terminal would obey.
fn visible(text: &str) -> String {
    let mut shown = String::new();
    for (index, c) in text.chars().enumerate() {
        match c {
            _ if index == LONGEST_LINE => return shown + "…",
            ' '..='~' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_shown_and_not_sent() {
        assert_eq!(super::visible("é\x1b[2J\u{9b}\u{202e}\n'"), r"é\u{1b}[2J\u{9b}\u{202e}\n'");
    }
}
