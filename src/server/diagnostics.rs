//! Findings as the protocol's diagnostics, and which of them the client has.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams, Range,
    Uri,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::positions::Encoding;
use super::root::Root;
use super::transport;
use super::workspace::Workspace;
use crate::base::finding::{Finding, Remark, Severity};
use crate::base::source::Location;
use crate::report::text::sentence;

/// The workspace in the client's terms.
#[derive(Clone, Copy)]
pub struct Presenter<'w> {
    pub workspace: &'w Workspace,
    pub encoding: Encoding,
}

impl<'w> Presenter<'w> {
    /// In the order of the text, each with the root that found it. Two roots may find the same.
    pub fn findings(self, file: &Path) -> Vec<(&'w Root, &'w Finding)> {
        let results = self.workspace.results(file).into_iter();
        let all = results.flat_map(|(root, it)| it.findings.iter().map(move |it| (root, it)));
        let key = |&(_, it): &(&Root, &'w Finding)| (it.location.span, it.rule.name, &it.message);
        all.sorted_by_key(key).dedup_by(|a, b| key(a) == key(b)).collect()
    }

    /// Those that touch the range.
    pub fn findings_in(self, file: &Path, range: Range) -> Vec<(&'w Root, &'w Finding)> {
        let mut findings = self.findings(file);
        findings.retain(|(_, finding)| {
            let own = self.range(&finding.location);
            own.start <= range.end && range.start <= own.end
        });
        findings
    }

    pub fn range(self, Location { source, span }: &Location) -> Range {
        self.encoding.range(source, *span, self.workspace.documents.is_open(&source.real_path))
    }

    pub fn diagnostic(self, finding: &Finding) -> Diagnostic {
        let related = |Remark { location, text }: Remark| DiagnosticRelatedInformation {
            location: lsp_types::Location {
                uri: self.workspace.uri_of(&location.source.real_path),
                range: self.range(&location),
            },
            message: sentence(&text),
        };
        let remarks = finding.chain.iter().cloned().chain(finding.other_places());
        let doubt = finding.doubt.as_ref().map(|it| format!(" (but {})", sentence(it)));
        Diagnostic {
            range: self.range(&finding.location),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::Error,
                Severity::Warning => DiagnosticSeverity::Warning,
                Severity::Note => DiagnosticSeverity::Information,
            }),
            code: Some(finding.rule.name.to_owned().into()),
            code_description: None,
            source: Some("shdrift".to_owned()),
            message: (sentence(&finding.message) + &doubt.unwrap_or_default()).into(),
            tags: None,
            related_information: Some(remarks.map(related).collect_vec())
                .filter(|it| !it.is_empty()),
            data: Some(json!({ "verdict": finding.proof.verdict })),
        }
    }
}

/// What was last sent for each file, under each of its URIs.
#[derive(Default)]
pub struct Published {
    sent: FxHashMap<PathBuf, Vec<PublishDiagnosticsParams>>,
    /// The client has spoken of these since, and may have dropped their diagnostics or wait for some.
    owed: FxHashSet<Uri>,
}

impl Published {
    pub fn owe(&mut self, uri: &Uri) {
        self.owed.insert(uri.clone());
    }

    /// Sends what has changed. Each version of an open document gets an answer, even an empty one.
    pub fn update(&mut self, file: PathBuf, presenter: Presenter) {
        let (workspace, findings) = (presenter.workspace, presenter.findings(&file));
        let diagnostics = findings.iter().map(|it| presenter.diagnostic(it.1)).collect_vec();
        let params = |uri, version| PublishDiagnosticsParams {
            uri,
            version,
            diagnostics: diagnostics.clone(),
        };
        let open = workspace.documents.at(&file).map(|it| params(it.uri.clone(), Some(it.version)));
        let mut new = open.collect_vec();
        if new.is_empty() && !diagnostics.is_empty() {
            new.push(params(workspace.uri_of(&file), None));
        }
        let old = self.sent.remove(&file).unwrap_or_default();
        // These go first, since the client may take two spellings of a URI for one.
        for gone in old.iter().filter(|old| new.iter().all(|it| it.uri != old.uri)) {
            let (uri, diagnostics) = (gone.uri.clone(), Vec::new());
            publish(&PublishDiagnosticsParams { uri, version: None, diagnostics });
        }
        new.iter().filter(|it| self.owed.remove(&it.uri) || !old.contains(it)).for_each(publish);
        if !new.is_empty() {
            self.sent.insert(file, new);
        }
    }
}

fn publish(params: &PublishDiagnosticsParams) {
    transport::notify("textDocument/publishDiagnostics", params);
}
