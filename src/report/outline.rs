//! What a report for people shows of its findings: under which cause, at what length, or as a count.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Detail;
use super::summary::listed;
use super::text::{counted, grouped, sentence};
use crate::base::finding::{Finding, Remark, Severity};
use crate::base::rule::Rule;

/// A cause with no more findings than this shows them all.
const FEW: usize = 20;
/// A cause with more shows this many.
const FIRST_OF_MANY: usize = 5;

const MOST_IN_FULL_OF_CAUSE: usize = 3;
const MOST_IN_FULL_OF_RULE_IN_FILE: usize = 5;

const MOST_CAUSES: usize = 200;
const MOST_IN_FULL: usize = 50;
/// Of the findings with a cause, and again of those without.
const MOST_SHOWN: usize = 1000;

const MOST_RULES_NAMED: usize = 5;

pub struct Outline<'a> {
    /// The one with the most findings first.
    pub causes: Vec<Cause<'a>>,
    /// The findings that share no cause, in the order given, and those of causes past the limit.
    pub others: Part<'a>,
}

/// One line, and the errors and warnings that follow from it.
pub struct Cause<'a> {
    pub remark: &'a Remark,
    pub part: Part<'a>,
}

#[derive(Default)]
pub struct Part<'a> {
    pub shown: Vec<(&'a Finding, Length)>,
    /// These are only counted.
    pub folded: Vec<&'a Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Full,
    Line,
}

impl<'a> Outline<'a> {
    pub fn of(findings: impl IntoIterator<Item = &'a Finding>, detail: Detail) -> Outline<'a> {
        let findings = findings.into_iter().collect_vec();
        let mut by_cause = grouped(findings.iter().copied(), |it| cause_line(it));
        by_cause.retain(|line, alike| line.is_some() && alike.len() > 1);
        let alone = findings.into_iter().filter(|it| !by_cause.contains_key(&cause_line(it)));
        let others = Part::whole(alone.collect());
        let causes = by_cause.into_values().sorted_by_key(|alike| Reverse(alike.len()));
        let causes = causes.filter_map(|alike| {
            Some(Cause { remark: alike[0].cause.as_ref()?, part: Part::whole(alike) })
        });
        let mut outline = Outline { causes: causes.collect(), others };
        if detail == Detail::Brief {
            outline.fold();
            outline.shorten();
        }
        outline
    }

    fn fold(&mut self) {
        let by_file = self.others.all().counts_by(path);
        let (share, mut seen, mut total) =
            (fair_share(by_file.into_values()), FxHashMap::default(), 0);
        self.others.keep(|it| {
            count(seen.entry(path(it)).or_default()) <= share && count(&mut total) <= MOST_SHOWN
        });

        for Cause { part, .. } in self.causes.drain(MOST_CAUSES.min(self.causes.len())..) {
            self.others.folded.extend(part.all());
        }
        let wanted = |part: &Part| if part.len() <= FEW { part.len() } else { FIRST_OF_MANY };
        let share = fair_share(self.causes.iter().map(|it| wanted(&it.part)));
        for Cause { part, .. } in &mut self.causes {
            let (most, mut seen) = (wanted(part).min(share), 0);
            part.keep(|_| count(&mut seen) <= most);
        }
    }

    fn shorten(&mut self) {
        let (mut total, mut seen) = (0, FxHashMap::default());
        let mut length = |is_early: bool| match is_early && count(&mut total) <= MOST_IN_FULL {
            true => Length::Full,
            false => Length::Line,
        };
        for (index, shown) in
            self.causes.iter_mut().flat_map(|it| it.part.shown.iter_mut().enumerate())
        {
            shown.1 = length(index < MOST_IN_FULL_OF_CAUSE);
        }
        for (finding, shown_at) in &mut self.others.shown {
            let alike = count(seen.entry((path(finding), finding.rule)).or_default());
            *shown_at = length(alike <= MOST_IN_FULL_OF_RULE_IN_FILE);
        }
    }

    /// Whether a heading must part the last cause from what follows it.
    pub fn has_both_parts(&self) -> bool {
        !self.causes.is_empty() && self.others.len() > 0
    }
}

impl Cause<'_> {
    pub fn text(&self) -> String {
        sentence(&self.remark.text)
    }

    /// "12 findings in 2 files (9 of one-rule, 3 of another)".
    pub fn effects(&self) -> String {
        tally(&self.part.all().collect_vec(), "finding")
    }

    pub fn severity(&self) -> Severity {
        self.part.all().map(|it| it.severity).max().unwrap_or(Severity::Warning)
    }
}

impl<'a> Part<'a> {
    fn whole(findings: Vec<&'a Finding>) -> Part<'a> {
        Part {
            shown: findings.into_iter().map(|it| (it, Length::Full)).collect(),
            ..Part::default()
        }
    }

    fn len(&self) -> usize {
        self.shown.len() + self.folded.len()
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Finding> {
        self.shown.iter().map(|(finding, _)| *finding).chain(self.folded.iter().copied())
    }

    fn keep(&mut self, mut is_kept: impl FnMut(&'a Finding) -> bool) {
        let folded = self.shown.extract_if(.., |(finding, _)| !is_kept(finding));
        self.folded.extend(folded.map(|(finding, _)| finding));
    }

    /// The line that stands for the folded findings.
    pub fn rest(&self) -> Option<String> {
        let line = || format!("… and {}; --verbose shows all", tally(&self.folded, "more finding"));
        (!self.folded.is_empty()).then(line)
    }
}

/// How many findings follow from each cause that several share.
pub fn cause_sizes<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<usize> {
    findings.filter_map(cause_line).counts().into_values().filter(|&size| size > 1).collect()
}

/// A finding that a proof made a note no longer counts towards its cause.
fn cause_line(finding: &Finding) -> Option<(&Path, usize)> {
    let cause = finding.cause.as_ref().filter(|_| finding.severity > Severity::Note)?;
    Some((&cause.location.source.path, cause.location.line()))
}

fn path(finding: &Finding) -> &Path {
    &finding.location.source.path
}

fn count(seen: &mut usize) -> usize {
    *seen += 1;
    *seen
}

/// The most that each group may show, so that a huge one crowds out no small one.
fn fair_share(sizes: impl Iterator<Item = usize>) -> usize {
    let (sizes, mut room) = (sizes.sorted().collect_vec(), MOST_SHOWN);
    for (index, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if size > share {
            return share.max(1);
        }
        room -= size;
    }
    usize::MAX
}

fn tally(findings: &[&Finding], noun: &str) -> String {
    let files = counted(findings.iter().map(|it| path(it)).unique().count(), "file");
    let by_rule = findings.iter().counts_by(|it| it.rule).into_iter();
    let commonest = by_rule.sorted_by_key(|&(rule, count): &(Rule, _)| (Reverse(count), rule.name));
    let rules = commonest.map(|(rule, count)| format!("{count} {}", rule.name)).collect_vec();
    format!("{} in {files} ({})", counted(findings.len(), noun), listed(&rules, MOST_RULES_NAMED))
}
