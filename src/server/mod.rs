//! The language server. `docs/architecture.md` says what is checked when.
//!
//! One thread owns all state, and takes [`Event`]s from the client and from the provers.

mod actions;
mod capabilities;
mod check;
mod diagnostics;
mod documents;
mod graph;
mod hover;
mod ignore;
mod memory;
mod positions;
mod prover;
mod results;
mod root;
mod session;
mod snapshot;
mod survey;
mod transport;
mod uri;
mod view;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use anyhow::{Result, anyhow};
use lsp_server::{ErrorCode, Message};
use rayon::ThreadPool;

use self::prover::{Proven, Prover};
use self::session::Session;
use crate::targets::Target;

pub enum Ending {
    AfterShutdown,
    /// The client left without asking for a shutdown.
    Abrupt,
}

enum Event {
    Message(Message),
    /// The client sent something that is no message.
    Garbage(String),
    /// `exit`, or the end of the input.
    Exit,
    Proven(Box<Proven>),
}

/// Returns when the client has left. `new_pool` starts threads for proofs.
pub fn serve(
    toolchains: Vec<(Target, PathBuf)>,
    new_pool: fn() -> Result<ThreadPool>,
) -> Result<Ending> {
    let (sender, events) = mpsc::channel();
    let prover = Prover::new([new_pool()?, new_pool()?], toolchains, sender.clone());
    transport::listen(sender)?;
    let is_request = |event: &Event| match event {
        Event::Message(Message::Request(request)) => request.method == "initialize",
        _ => false,
    };
    let not_yet = (ErrorCode::ServerNotInitialized, "send `initialize` first");
    let Some(Event::Message(Message::Request(initialize))) =
        refuse_until(&events, not_yet, is_request)
    else {
        return Ok(Ending::Abrupt);
    };
    let mut session = Session::new(initialize, prover);
    loop {
        let first = events.recv_timeout(session.wakes_at() - Instant::now()).ok();
        // Of several edits that wait, only the last is worth a check.
        for event in first.into_iter().chain(events.try_iter()) {
            match event {
                Event::Message(Message::Request(request)) if request.method == "shutdown" => {
                    session.shut_down(request.id);
                    let too_late = (ErrorCode::InvalidRequest, "the server has been shut down");
                    refuse_until(&events, too_late, |_| false);
                    return Ok(Ending::AfterShutdown);
                }
                Event::Message(message) => session.receive(message),
                Event::Garbage(cause) => transport::refuse_garbage(&cause),
                Event::Exit => return Ok(Ending::Abrupt),
                Event::Proven(proven) => session.take_proofs(*proven),
            }
        }
        session.catch_up();
    }
}

/// Answers each request with the error, until the awaited event or the end.
fn refuse_until(
    events: &Receiver<Event>,
    (code, reason): (ErrorCode, &str),
    is_awaited: fn(&Event) -> bool,
) -> Option<Event> {
    for event in events {
        match event {
            _ if is_awaited(&event) => return Some(event),
            Event::Message(Message::Request(request)) => {
                transport::refuse(request.id, code, reason)
            }
            Event::Garbage(cause) => transport::refuse_garbage(&cause),
            Event::Exit => break,
            Event::Message(_) | Event::Proven(_) => {}
        }
    }
    None
}

/// A bug that half-typed code sets off must not end the user's session.
fn surviving<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("a check crashed; standard error has the place")))
}
