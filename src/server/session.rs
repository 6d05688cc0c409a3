//! What is done with each message, and when checks, proofs and answers are due.

use std::collections::BTreeSet;
use std::mem::take;
use std::time::{Duration, Instant};

use anyhow::Result;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use lsp_types::{
    CodeActionKind, CodeActionParams, DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams,
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, DidSaveTextDocumentParams, HoverParams,
    MessageType, Range, Uri, WorkspaceFolder,
};
use serde_json::{Value, from_value};

use super::capabilities::{self, Capabilities};
use super::diagnostics::{Presenter, Published};
use super::prover::{Proven, Prover};
use super::results::Stage;
use super::root::Root;
use super::workspace::Workspace;
use super::{actions, hover, memory, surviving, transport};
use crate::base::settings::CONFIG_NAME;

/// With no edit for this long, the wider checks and the proofs start.
const PAUSE: Duration = Duration::from_millis(200);
/// How often the disk is looked at anyway. Not every client watches files, and none watches all.
const SHORTEST_POLL: Duration = Duration::from_secs(2);
/// In a large project, the wait is this many times as long as the look took.
const LOOK_FACTOR: u32 = 100;
/// The same for the checks that followed, since some program may keep changing a file.
const CHECK_FACTOR: u32 = 10;

pub struct Session {
    capabilities: Capabilities,
    workspace: Workspace,
    prover: Prover,
    published: Published,
    questions: Vec<Question>,
    /// When the user will have paused. `None` if nothing has changed since the last pause.
    pause_at: Option<Instant>,
    poll_at: Instant,
    shown: BTreeSet<String>,
    logged: BTreeSet<String>,
}

/// A request about findings, which may wait a moment for their proofs.
struct Question {
    id: RequestId,
    kind: QuestionKind,
    uri: Uri,
    range: Range,
    deadline: Instant,
}

#[derive(Clone, Copy)]
enum QuestionKind {
    Hover,
    Actions,
}

impl QuestionKind {
    /// What its answer needs, and how long a user would wait for that.
    fn waits_for(self) -> (Stage, Duration) {
        match self {
            QuestionKind::Hover => (Stage::Proven, Duration::from_millis(800)),
            QuestionKind::Actions => (Stage::Done, Duration::from_secs(3)),
        }
    }
}

impl Session {
    pub fn new(initialize: Request, prover: Prover) -> Session {
        let capabilities = Capabilities::of(&initialize.params);
        transport::answer(initialize.id, capabilities.offer());
        let mut workspace = Workspace::default();
        workspace.change_folders(capabilities::workspace_folders(&initialize.params), &[]);
        let (published, questions, shown, logged) = Default::default();
        let (pause_at, poll_at) = (Some(Instant::now() + PAUSE), Instant::now() + SHORTEST_POLL);
        Session {
            capabilities,
            workspace,
            prover,
            published,
            questions,
            pause_at,
            poll_at,
            shown,
            logged,
        }
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Request(Request { id, method, params }) => {
                if let Err(error) = self.ask(id.clone(), &method, params) {
                    transport::refuse(id, ErrorCode::InvalidParams, &error.to_string());
                }
            }
            Message::Notification(Notification { method, params }) => {
                if let Err(error) = self.note(&method, params) {
                    transport::log(&format!("{method} was malformed: {error}"));
                }
            }
            // Files are polled anyway, so it is no matter whether the client will watch them.
            Message::Response(_) => {}
        }
    }

    fn ask(&mut self, id: RequestId, method: &str, params: Value) -> serde_json::Result<()> {
        let (kind, uri, range) = match method {
            "textDocument/hover" => {
                let at = from_value::<HoverParams>(params)?.text_document_position_params;
                (QuestionKind::Hover, at.text_document.uri, Range::new(at.position, at.position))
            }
            "textDocument/codeAction" => {
                let CodeActionParams { text_document, range, context, .. } = from_value(params)?;
                let is_ours =
                    |it: &_| matches!(it, CodeActionKind::QuickFix | CodeActionKind::Empty);
                if context.only.is_some_and(|it| !it.is_empty() && !it.iter().any(is_ours)) {
                    transport::answer(id, Value::Array(Vec::new()));
                    return Ok(());
                }
                (QuestionKind::Actions, text_document.uri, range)
            }
            "initialize" => {
                transport::refuse(id, ErrorCode::InvalidRequest, "`initialize` was sent before");
                return Ok(());
            }
            _ => {
                transport::refuse(id, ErrorCode::MethodNotFound, &format!("no method `{method}`"));
                return Ok(());
            }
        };
        let deadline = Instant::now() + kind.waits_for().1;
        self.questions.push(Question { id, kind, uri, range, deadline });
        Ok(())
    }

    fn note(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "initialized" if self.capabilities.watches_files => {
                let (id, method) = ("watch".to_owned().into(), "client/registerCapability".into());
                transport::send(Request::new(id, method, capabilities::watch_all_files()));
            }
            "textDocument/didOpen" => {
                let item = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                self.before_edit(&item.uri);
                self.workspace.open(item);
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document, content_changes } =
                    from_value(params)?;
                let (uri, encoding) =
                    (&text_document.text_document_identifier.uri, self.capabilities.encoding);
                self.before_edit(uri);
                self.workspace.change(uri, |document| {
                    document.version = text_document.version;
                    content_changes.into_iter().for_each(|it| document.change(it, encoding));
                });
            }
            "textDocument/didClose" => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.before_edit(&uri);
                self.workspace.close(&uri);
            }
            "textDocument/didSave" => {
                let uri = from_value::<DidSaveTextDocumentParams>(params)?.text_document.uri;
                self.workspace.save(&uri);
                self.published.owe(&uri);
                self.pause_at = Some(Instant::now());
            }
            // The stamps tell which of the changes matter.
            "workspace/didChangeWatchedFiles" => self.look_soon(),
            "workspace/didChangeWorkspaceFolders" => {
                let event = from_value::<DidChangeWorkspaceFoldersParams>(params)?.event;
                let uris = |all: Vec<WorkspaceFolder>| all.into_iter().map(|it| it.uri).collect();
                let removed: Vec<Uri> = uris(event.removed);
                self.workspace.change_folders(uris(event.added), &removed);
                self.look_soon();
            }
            "$/cancelRequest" => {
                let id: RequestId = from_value(params["id"].clone())?;
                for question in self.questions.extract_if(.., |it| it.id == id) {
                    transport::refuse(question.id, ErrorCode::RequestCanceled, "cancelled");
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Questions are about the text as it was when they were asked, so they can wait no longer.
    fn before_edit(&mut self, uri: &Uri) {
        let asked: Vec<Question> = self.questions.extract_if(.., |it| it.uri == *uri).collect();
        self.answer_now(asked);
        self.published.owe(uri);
        self.pause_at = Some(Instant::now() + PAUSE);
    }

    fn look_soon(&mut self) {
        self.pause_at.get_or_insert(Instant::now() + PAUSE);
    }

    pub fn take_proofs(&mut self, mut proven: Proven) {
        self.prover.note(&mut proven);
        // An edit that has come in meanwhile makes them stale.
        self.workspace.check_touched(&mut self.prover);
        for root in &mut self.workspace.roots {
            root.results.take_proven(&proven.ticket, proven.stage, proven.findings.as_deref());
        }
        if proven.stage == Stage::Done {
            memory::release();
        }
        proven.complaints.into_iter().for_each(|it| self.log_once(it));
    }

    pub fn shut_down(mut self, id: RequestId) {
        let questions = take(&mut self.questions);
        self.answer_now(questions);
        transport::answer(id, Value::Null);
    }

    /// When there will be work though no event comes.
    pub fn wakes_at(&self) -> Instant {
        let deadlines = self.questions.iter().map(|it| it.deadline);
        deadlines.fold(self.pause_at.unwrap_or(self.poll_at), Instant::min)
    }

    /// Does the work that the events so far have made due.
    pub fn catch_up(&mut self) {
        if self.pause_at.unwrap_or(self.poll_at) <= Instant::now() {
            self.settle();
        }
        self.workspace.check_touched(&mut self.prover);
        self.publish();
        self.workspace.check_urgent(&mut self.prover);
        self.publish();
        // Whoever asks about a finding has stopped typing.
        if self.pause_at.is_some() && self.questions.iter().any(|it| !self.is_ready(it)) {
            self.settle();
        }
        if self.pause_at.is_none() {
            self.prover.start();
        }
        for question in take(&mut self.questions) {
            match self.is_ready(&question) || question.deadline <= Instant::now() {
                true => self.answer(question),
                false => self.questions.push(question),
            }
        }
    }

    fn settle(&mut self) {
        let began = Instant::now();
        self.workspace.roots.iter_mut().for_each(Root::look_at_disk);
        let look = began.elapsed();
        self.workspace.settle(&mut self.prover);
        let wait = SHORTEST_POLL.max(look * LOOK_FACTOR).max(began.elapsed() * CHECK_FACTOR);
        (self.pause_at, self.poll_at) = (None, Instant::now() + wait);
        self.publish();
        self.tell_problems();
    }

    fn presenter(&self) -> Presenter<'_> {
        Presenter { workspace: &self.workspace, encoding: self.capabilities.encoding }
    }

    fn publish(&mut self) {
        let mut files = Vec::from_iter(self.workspace.take_unpublished());
        files.sort_by_cached_key(|it| (!self.workspace.documents.is_open(it), it.clone()));
        let presenter =
            Presenter { workspace: &self.workspace, encoding: self.capabilities.encoding };
        files.into_iter().for_each(|file| self.published.update(file, presenter));
    }

    /// A fault is shown once, and again only after it has been mended.
    fn tell_problems(&mut self) {
        let roots = || self.workspace.roots.iter();
        let faults: BTreeSet<String> = roots().flat_map(|it| it.faults.clone()).collect();
        let problems: Vec<String> = roots().flat_map(|it| it.problems.clone()).collect();
        problems.into_iter().for_each(|it| self.log_once(it));
        // A configuration is broken most of the time while it is typed.
        let mut documents = self.workspace.documents.iter();
        if !documents.any(|it| !it.is_saved && it.path.ends_with(CONFIG_NAME)) {
            for fault in faults.difference(&self.shown) {
                transport::show(
                    MessageType::Error,
                    &format!("{fault}; going on without this file"),
                );
            }
            self.shown = faults;
        }
    }

    fn log_once(&mut self, problem: String) {
        if !self.logged.contains(&problem) {
            transport::log(&problem);
            self.logged.insert(problem);
        }
    }

    fn is_ready(&self, question: &Question) -> bool {
        let Some(document) = self.workspace.documents.get(&question.uri) else { return true };
        let results = self.workspace.results(&document.path);
        results.iter().all(|it| it.1.stage >= question.kind.waits_for().0)
            || self.presenter().findings_in(&document.path, question.range).is_empty()
    }

    fn answer_now(&mut self, questions: Vec<Question>) {
        if !questions.is_empty() {
            self.workspace.check_touched(&mut self.prover);
            questions.into_iter().for_each(|it| self.answer(it));
        }
    }

    fn answer(&self, question: Question) {
        match surviving(|| self.result_of(&question)) {
            Ok(result) => transport::answer(question.id, result),
            Err(error) => {
                transport::refuse(question.id, ErrorCode::InternalError, &error.to_string())
            }
        }
    }

    fn result_of(&self, Question { kind, uri, range, .. }: &Question) -> Result<Value> {
        let Some(document) = self.workspace.documents.get(uri) else { return Ok(Value::Null) };
        let (presenter, client) = (self.presenter(), &self.capabilities);
        let findings = presenter.findings_in(&document.path, *range);
        Ok(match kind {
            QuestionKind::Hover => {
                let findings: Vec<_> = findings.into_iter().map(|it| it.1).collect();
                serde_json::to_value(hover::of(&findings, presenter, client.shows_markdown))?
            }
            QuestionKind::Actions => serde_json::to_value(actions::of(
                &findings,
                document,
                presenter,
                client.checks_versions,
            ))?,
        })
    }
}
