//! Where a directive that ignores a finding goes.
//!
//! A comment in a here-document, in a string or after a `\` would change the script. So a place is
//! only offered once a check of the new text has shown that the comment is read as a directive.

use bstr::ByteSlice;
use itertools::Itertools;

use super::check::Check;
use super::documents::Documents;
use super::root::Root;
use crate::base::finding::{Edit, Finding};
use crate::base::rule::Rule;
use crate::base::source::{Location, Source, Span};
use crate::checks::rewrite::{edited, insert};
use crate::discover::hosts::HostKind;
use crate::semantic::Unit;
use crate::suppress::statements_of;

/// Of the lines that are tried, from the finding's own outwards.
const MOST_PLACES: usize = 6;
const OPENING: &str = "# shdrift ignore=";

/// The title of the action, and its edit.
pub fn directive(finding: &Finding, root: &Root, documents: &Documents) -> Option<(String, Edit)> {
    let (source, name) = (&*finding.location.source, finding.rule.name);
    // JSON has no comments.
    if HostKind::of(&source.real_path) == Some(HostKind::Package) {
        return None;
    }
    let check_with = |edit: Option<&Edit>| {
        let text = edited(&source.text, Span::new(0, source.text.len()), edit);
        root.suppose(documents, &source.real_path, String::from_utf8_lossy(&text).into())
    };
    let before = check_with(None)?;
    let units = units_of(&before, source);
    let is_script = units.first()?.is_shell_file();
    let hides_it = |edit: &Edit| {
        check_with(Some(edit)).is_some_and(|after| {
            after.report.hidden.ignored > before.report.hidden.ignored
                && stray_directives(&units_of(&after, source)) <= stray_directives(&units)
                && !has_new_finding(&before, &after)
        })
    };
    // A check without proofs does not see what only a run finds.
    let needs_run = finding.rule.needs_run || finding.rule == Rule::SyntaxError;
    let places = lines_around(finding, &units).filter(|_| !needs_run).take(MOST_PLACES);
    if let Some(edit) = places.map(|line| comment_above(line, finding)).find(hides_it) {
        return Some((format!("Ignore {name} here"), edit));
    }
    let comment = format!("# shdrift ignore-file={name}");
    let edit = match source.text.starts_with(b"#!") {
        true => insert(source.line_span(1).end, format!("\n{comment}")),
        false => insert(0, format!("{comment}\n")),
    };
    is_script.then(|| (format!("Ignore {name} in this file"), edit))
}

/// A script, or the snippets of a host.
fn units_of<'c>(check: &'c Check, file: &Source) -> Vec<&'c Unit> {
    let is_own = |unit: &&Unit| unit.is_file() && unit.source.real_path == file.real_path;
    check.project.units.iter().filter(is_own).collect()
}

/// The finding's line, then the first line of each statement around it. Never a shebang.
fn lines_around(finding: &Finding, units: &[&Unit]) -> impl Iterator<Item = Span> {
    let Location { source, span } = &finding.location;
    let statements = statements_of(units).into_iter().rev();
    let around = statements.filter(|it| (it.start..=it.end).contains(&span.start));
    let lines = [*span].into_iter().chain(around).map(|it| logical_line(source, it.start)).dedup();
    lines.filter(|line| line.start > 0 || !source.text.starts_with(b"#!"))
}

fn comment_above(line: Span, finding: &Finding) -> Edit {
    let text = &finding.location.source.text[line.range()];
    let indentation = text[..text.find_not_byteset(" \t").unwrap_or(0)].as_bstr();
    insert(line.start, format!("{indentation}{OPENING}{}\n", finding.rule.name))
}

/// Those that the shell takes for data. A host's directives count wherever they stand.
fn stray_directives(units: &[&Unit]) -> usize {
    let strays = |unit: &&Unit| {
        let is_read =
            |at: &usize| unit.directives.ignores.iter().any(|it| it.comment.range().contains(at));
        unit.source.text.find_iter(OPENING).filter(|at| !is_read(at)).count()
    };
    units.iter().map(strays).sum()
}

/// The first of the lines that backslashes join with the one at this offset.
fn logical_line(source: &Source, offset: u32) -> Span {
    let goes_on = |number: usize| {
        let line = source.text[source.line_span(number).range()].trim_ascii_start();
        line.ends_with(b"\\") && !line.starts_with(b"#")
    };
    let own = source.line_of(offset);
    source.line_span((1..own).rev().take_while(|&it| goes_on(it)).last().unwrap_or(own))
}

fn has_new_finding(before: &Check, after: &Check) -> bool {
    let counts = |check: &Check| check.report.findings.iter().counts_by(|it| it.rule);
    let old = counts(before);

    counts(after).into_iter().any(|(rule, count)| count > old.get(&rule).copied().unwrap_or(0))
}
