//! What a report says first: the commit, and what to mend.

use itertools::Itertools;

use super::Audit;
use crate::base::finding::Finding;
use crate::base::source::Location;
use crate::report::summary::listed;
use crate::report::text::{counted, sentence, split_at_code, visible_path};

const MOST_PRIORITIES: usize = 3;

/// One thing to mend.
pub struct Priority<'a> {
    pub location: &'a Location,
    pub finding: &'a Finding,
    /// One sentence, to follow the place.
    pub text: String,
}

impl Audit {
    /// "Commit 1a2b3c4d of example.com/a/b."
    pub(super) fn commit_in_words(&self) -> Option<String> {
        let checkout = self.checkout.as_ref()?;
        let site = checkout.repository.as_ref().map(|it| it.replacen("https://", " of ", 1));
        let sources = self.report.faults().map(|it| &it.location.source);
        let changed = sources.filter(|it| !checkout.has(it)).map(|it| visible_path(&it.path));
        let changes = match changed.unique().collect_vec() {
            none if none.is_empty() => String::new(),
            paths => format!(", with uncommitted changes to {}", listed(&paths, 3)),
        };
        Some(format!("Commit {}{}{changes}.", checkout.short_commit(), site.unwrap_or_default()))
    }

    /// What a drill has confirmed, and then by harm. A rule comes twice only if few are broken,
    /// and a sentence never.
    pub(super) fn priorities(&self) -> Vec<Priority<'_>> {
        let cause = |finding: &Finding| finding.cause.as_ref().map(|it| it.location.place());
        let sizes = self.report.faults().filter_map(cause).counts();
        let faults = self.report.faults().sorted_by_key(|it| self.confirmations(it).is_empty());
        let faults = faults.unique_by(|it| cause(it).unwrap_or_else(|| it.location.place()));
        let faults = faults.collect_vec();
        let varied = faults.iter().unique_by(|it| it.rule).chain(&faults);
        let chosen = varied.unique_by(|it| &it.message).take(MOST_PRIORITIES);
        chosen.map(|it| self.priority(it, cause(it).map_or(1, |place| sizes[&place]))).collect()
    }

    fn priority<'a>(&self, finding: &'a Finding, of_same_cause: usize) -> Priority<'a> {
        if let Some(cause) = finding.cause.as_ref().filter(|_| of_same_cause > 1) {
            let effects = counted(of_same_cause, "finding");
            let text = format!("{}, which gives {effects}.", sentence(&cause.text));
            return Priority { location: &cause.location, finding, text };
        }
        let proof =
            if self.confirmations(finding).is_empty() { "" } else { ", as a drill confirmed" };
        let text = format!("{}{proof}.", first_clause(&sentence(&finding.message)));
        Priority { location: &finding.location, finding, text }
    }
}

/// Up to the first semicolon that is not code.
fn first_clause(message: &str) -> &str {
    let mut start = 0;
    for (index, part) in split_at_code(message).into_iter().enumerate() {
        if let Some(end) = part.find("; ").filter(|_| index % 2 == 0) {
            return &message[..start + end];
        }
        start += part.len() + 1;
    }
    message.trim_end_matches('.')
}
