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
use crate::base::source::{Source, Span};
use crate::checks::rewrite::{edited, insert};
use crate::semantic::Unit;

/// Of the lines that are tried, from the finding's own outwards.
const MOST_PLACES: usize = 6;

/// The title of the action, and its edit.
pub fn directive(finding: &Finding, root: &Root, documents: &Documents) -> Option<(String, Edit)> {
    let (source, name) = (&*finding.location.source, finding.rule.name);
    // JSON has no comments.
    if source.real_path.extension().is_some_and(|it| it == "json") {
        return None;
    }
    let check_with = |edit: Option<&Edit>| {
        let text = edited(&source.text, Span::new(0, source.text.len()), edit);
        root.suppose(documents, &source.real_path, String::from_utf8_lossy(&text).into())
    };
    let before = check_with(None)?;
    let is_own = |unit: &&Unit| unit.is_file() && unit.source.real_path == source.real_path;
    let file = before.project.units.iter().find(is_own)?;
    let has_shebang = source.text.starts_with(b"#!");
    let mut around =
        file.host.as_ref().map_or_else(|| file.statements(), |it| it.statements.clone());
    around.retain(|it| {
        it.start <= finding.location.span.start && finding.location.span.start <= it.end
    });
    let starts = [finding.location.span].into_iter().chain(around.into_iter().rev());
    let lines = starts.map(|it| logical_line(source, it.start)).dedup();
    let above = |line: Span| {
        let text = &source.text[line.range()];
        let indentation = &text[..text.find_not_byteset(" \t").unwrap_or(0)];
        insert(line.start, format!("{}# shdrift ignore={name}\n", indentation.as_bstr()))
    };
    let hides_it = |edit: &Edit| {
        check_with(Some(edit)).is_some_and(|after| {
            after.report.hidden.ignored > before.report.hidden.ignored
                && !has_new_finding(&before, &after)
        })
    };
    let lines = lines.filter(|it| it.start > 0 || !has_shebang).take(MOST_PLACES);
    // A check without proofs does not see what only a run finds.
    let needs_run = finding.rule.needs_run || finding.rule == Rule::SyntaxError;
    if let Some(edit) = lines.filter(|_| !needs_run).map(above).find(hides_it) {
        return Some((format!("Ignore {name} here"), edit));
    }
    let comment = format!("# shdrift ignore-file={name}");
    let edit = match has_shebang {
        true => insert(source.line_span(1).end, format!("\n{comment}")),
        false => insert(0, format!("{comment}\n")),
    };
    file.is_shell_file().then(|| (format!("Ignore {name} in this file"), edit))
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
