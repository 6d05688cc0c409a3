//! Code actions: the fixes that the sandbox has proven, and directives that ignore a finding.

use std::collections::HashMap;

use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit,
    TextDocumentIdentifier, TextEdit, WorkspaceEdit,
};

use super::diagnostics::Presenter;
use super::documents::Document;
use super::ignore;
use super::root::Root;
use crate::base::finding::{Edit, Finding};
use crate::base::source::{Location, Source, Span};
use crate::checks::rewrite::edited;
use crate::report::text::clipped;

/// Each is tried in a check of its own, and a selection may hold any number of findings.
const MOST_DIRECTIVES: usize = 8;
/// Of the new code in the title of a fix.
const LONGEST_CODE: usize = 60;

pub fn of(
    findings: &[(&Root, &Finding)],
    document: &Document,
    presenter: Presenter,
    has_versions: bool,
) -> Vec<CodeAction> {
    let action = |title, finding: &Finding, edits: &[Edit], is_preferred| {
        let source = &finding.location.source;
        let text_edit = |edit: &Edit| TextEdit {
            range: presenter.range(&Location { source: source.clone(), span: edit.span }),
            new_text: with_own_line_ends(source, edit),
        };
        CodeAction {
            title,
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![presenter.diagnostic(finding)]),
            is_preferred: Some(is_preferred),
            edit: Some(change(document, edits.iter().map(text_edit).collect(), has_versions)),
            ..CodeAction::default()
        }
    };
    let fixable = findings.iter().map(|it| it.1).filter(|it| !it.fix.is_empty());
    let fixes = fixable.map(|it| action(title_of_fix(it), it, &it.fix, true));
    let distinct = findings.iter().unique_by(|(_, it)| (it.rule, it.location.line()));
    let directives = distinct.take(MOST_DIRECTIVES).filter_map(|&(root, finding)| {
        let (title, edit) = ignore::directive(finding, root, &presenter.workspace.documents)?;
        Some(action(title, finding, &[edit], false))
    });
    fixes.chain(directives).collect()
}

fn title_of_fix(finding: &Finding) -> String {
    let widen = |all: Span, it: &Edit| Span {
        start: all.start.min(it.span.start),
        end: all.end.max(it.span.end),
    };
    let span = finding.fix.iter().fold(finding.location.span, widen);
    let code = edited(&finding.location.source.text, span, &finding.fix);
    let code = clipped(&String::from_utf8_lossy(&code), LONGEST_CODE);
    format!("Fix {}: write `{code}`", finding.rule.name)
}

/// Edits are made for the text with LF alone.
fn with_own_line_ends(source: &Source, edit: &Edit) -> String {
    let line = source.line_span(source.line_of(edit.span.start));
    let is_last = line.end as usize == source.text.len();
    let feed = if is_last { line.start.saturating_sub(1) } else { line.end };
    let is_crlf = source.crlf_offsets.binary_search(&feed).is_ok();
    String::from_utf8_lossy(&edit.replacement).replace('\n', if is_crlf { "\r\n" } else { "\n" })
}

fn change(document: &Document, edits: Vec<TextEdit>, has_version: bool) -> WorkspaceEdit {
    let uri = document.uri.clone();
    if !has_version {
        return WorkspaceEdit {
            changes: Some(HashMap::from([(uri, edits)])),
            ..Default::default()
        };
    }
    let text_document = OptionalVersionedTextDocumentIdentifier {
        version: Some(document.version),
        text_document_identifier: TextDocumentIdentifier { uri },
    };
    let edit = TextDocumentEdit { text_document, edits: edits.into_iter().map_into().collect() };
    WorkspaceEdit { document_changes: Some(vec![edit.into()]), ..Default::default() }
}
