//! `nested-lock`: code that holds a `flock` calls code that waits for the same one.

use super::CheckContext;
use super::facts::jobs::Job;
use crate::base::rule::Rule;
use crate::semantic::trace::outlines;
use crate::semantic::{Site, calls};
use crate::syntax::{Descriptor, Redirect};

/// A `flock` that takes a lock, on a file that is opened for it.
struct Lock<'p> {
    site: Site<'p>,
    /// The command that opens the file.
    opener: Site<'p>,
    files: Vec<String>,
}

impl<'p> Lock<'p> {
    fn at(site: Site<'p>) -> Option<Lock<'p>> {
        let flags =
            (site.name() == "flock").then(|| site.flags("wE")).filter(|it| !it.has_any("us"))?;
        let operand = flags.operands.first()?;
        let Some(number) = site.constant(operand).and_then(|it| it.parse().ok()) else {
            let files = outlines(site, operand);
            return (flags.operands.len() > 1).then_some(Lock { site, opener: site, files });
        };
        let opens = |it: &&Redirect| it.descriptor == Descriptor::Number(number);
        let holders = site.lineage_in_scope().chain(site.before().filter(|it| it.name() == "exec"));
        let (opener, file) =
            { holders }.find_map(|it| Some((it, it.command().redirects.iter().find(opens)?)))?;
        Some(Lock { site, opener, files: outlines(opener, &file.target) })
    }

    /// What runs while it is held, and is waited for.
    fn held(&self) -> Vec<Site<'p>> {
        let is_inside = |it: &Site| self.opener.name() == "exec" || self.opener.contains(*it);
        let later = self
            .site
            .after()
            .take_while(is_inside)
            .chain(Some(self.site).filter(|it| *it == self.opener));
        let lets_go = |it: &Site| {
            it.name() == "flock" && it.flags("wE").has('u')
                || it.name() == "exec"
                    && it.command().redirects.iter().any(|it| it.target.plain() == Some("-"))
        };
        let waited_for = later.filter(|it| Job::at(*it).is_none());
        calls::with_scripts(waited_for).into_iter().take_while(|it| !lets_go(it)).collect()
    }
}

pub fn check(context: &CheckContext) {
    for outer in context.calls("flock").filter_map(Lock::at) {
        // Two names that end in an argument may well be two files.
        let is_same = |file: &String| {
            outer.files.contains(file) && !file.contains("$1") && !file.contains("$2")
        };
        let is_reopened = |it: &Lock| {
            let replaces_own =
                it.opener.name() == "exec" && it.opener.unit.id == outer.opener.unit.id;
            it.opener != outer.opener
                && !replaces_own
                && it.files.len() == 1
                && is_same(&it.files[0])
        };
        let held = outer.held();
        let inner = held.iter().filter_map(|it| Lock::at(*it)).find(is_reopened);
        let Some(inner) = inner.filter(|it| it.site.conditions().next().is_none()) else {
            continue;
        };
        let message = "this lock is still held when the code that it calls asks for it, which then waits or gives up";
        context
            .report(
                Rule::NestedLock,
                outer.site,
                message,
                "take the lock in only one of the two places",
            )
            .relate(inner.site, "the same file is locked again here");
    }
}
