//! Commits that gave a `case` one more arm and left its default alone.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::base::disk::git::{Git, Revision};
use crate::base::finding::{Finding, Remark};
use crate::base::source::{Location, Source, Span};
use crate::semantic::{Project, Site};
use crate::syntax::CommandKind;
use crate::targets::Dialect;

const LEAST_WIDENINGS: usize = 3;
/// How many of a file's commits are read.
const MOST_COMMITS: usize = 300;

/// One version of a `case`.
#[derive(Clone)]
struct Case {
    span: Span,
    text: String,
    function: Option<String>,
    subject: String,
    /// Of all arms but the default.
    patterns: Vec<(String, Span)>,
    /// The words of the default's commands; `None` without such an arm.
    default: Option<String>,
}

/// Adds the remark, if the history shows enough such commits. Where git has no answer, the finding stays as it is.
pub fn remark_on(finding: &mut Finding, git: &Git) {
    let Some(Location { source, span }) = finding.whole_case.clone() else { return };
    let Some(today) = cases(&source.text).into_iter().find(|case| case.span.start == span.start)
    else {
        return;
    };
    let widenings = widenings(&source, &today, git);
    if widenings.len() < LEAST_WIDENINGS {
        return;
    }
    finding.message += &format!(
        "; its arms were widened {} times while the default stayed the same, in commits {}",
        widenings.len(),
        widenings.iter().map(|(revision, _)| &revision.commit).join(", ")
    );
    for (Revision { commit, date, subject, .. }, added) in &widenings {
        let pattern = today.patterns.iter().find(|(text, _)| added.contains(text));
        let location = Location { source: source.clone(), span: pattern.map_or(span, |it| it.1) };
        let text = format!("commit {commit} of {date} added `{}`: {subject}", added.join("|"));
        finding.related.push(Remark { location, text });
    }
}

/// Since the default last changed, oldest first, each with the patterns that it added.
fn widenings(source: &Source, today: &Case, git: &Git) -> Vec<(Revision, Vec<String>)> {
    let Some(root) = &source.work_tree else { return Vec::new() };
    let (mut widenings, mut latest) = (Vec::new(), today.clone());
    for revision in git.revisions(root, &source.real_path, MOST_COMMITS).unwrap_or_default() {
        let version =
            |blob: &str| latest.version_in(&git.blob(root, blob).ok()?.replace("\r\n", "\n"));
        let Some((before, after)) = version(&revision.old_blob).zip(version(&revision.new_blob))
        else {
            break;
        };
        if before.default != today.default || after.default != today.default {
            break;
        }
        let added = after.patterns.iter().map(|(text, _)| text).filter(|text| !before.lists(text));
        if after.patterns.len() > before.patterns.len() {
            widenings.push((revision, added.cloned().collect()));
        }
        latest = before;
    }
    widenings.reverse();
    widenings
}

impl Case {
    fn lists(&self, pattern: &str) -> bool {
        self.patterns.iter().any(|(text, _)| text == pattern)
    }

    /// The same `case` in another version of its file. It may have moved, and may have a new
    /// subject or a renamed function, but not both.
    fn version_in(&self, text: &[u8]) -> Option<Case> {
        if text.contains_str(&self.text) {
            return Some(self.clone());
        }
        let similarity = |other: &Case| {
            let is_in_place = other.function == self.function;
            let marks = usize::from(is_in_place) + usize::from(other.subject == self.subject);
            let shared = other.patterns.iter().filter(|(text, _)| self.lists(text)).count();
            (marks, other.default == self.default, shared)
        };
        let is_similar = |other: &Case| matches!(similarity(other), (2, ..) | (1, true, 1..));
        cases(text).into_iter().filter(is_similar).max_by_key(similarity)
    }
}

fn cases(text: &[u8]) -> Vec<Case> {
    // Each byte that is not UTF-8 becomes one `?`, so that the offsets stay right.
    let chunks = text.utf8_chunks();
    let text: String =
        chunks.map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len())).collect();
    let project = Project::of_text(&text, Dialect::Bash);
    project.sites(&project.units[0]).filter_map(case_at).collect()
}

fn case_at(site: Site) -> Option<Case> {
    let CommandKind::Case { subject, arms } = site.kind() else { return None };
    let spelt = |span: Span| site.text(span).replace(['"', '\'', '{', '}'], "");
    let default = arms.iter().position(|arm| arm.patterns.iter().any(|it| it.plain() == Some("*")));
    let words = |arm: usize| {
        let code = arms[arm].body.iter().map(|command| site.text(command.span)).join(" ");
        code.split_whitespace().join(" ")
    };
    let patterns = arms.iter().take(default.unwrap_or(arms.len())).flat_map(|arm| arm.patterns);
    Some(Case {
        span: site.span(),
        text: site.text(site.span()).into_owned(),
        function: site.function().and_then(Site::function_name).map(str::to_owned),
        subject: spelt(subject.span),
        patterns: patterns.map(|pattern| (spelt(pattern.span), pattern.span)).collect(),
        default: default.map(words),
    })
}
