//! Messages on standard input and output. lsp-server's own threads would stop at a malformed one.

use std::io::{self, ErrorKind, Write};
use std::sync::mpsc::Sender;
use std::thread;

use anyhow::{Context, Result};
use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use lsp_types::{MessageType, ShowMessageParams};
use serde::Serialize;
use serde_json::json;

use super::{Event, surviving};
use crate::report::text::sentence;

/// Reads on a thread of its own, so that the client never has to wait for a check.
pub fn listen(events: Sender<Event>) -> Result<()> {
    let next = || {
        Ok(match Message::read(&mut io::stdin().lock()) {
            Ok(Some(Message::Notification(it))) if it.method == "exit" => Event::Exit,
            Ok(Some(message)) => Event::Message(message),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Event::Garbage(error.to_string())
            }
            Ok(None) | Err(_) => Event::Exit,
        })
    };
    let read = move || loop {
        let event = surviving(next).unwrap_or(Event::Exit);
        let is_last = matches!(event, Event::Exit);
        if events.send(event).is_err() || is_last {
            break;
        }
    };
    thread::Builder::new().spawn(read).map(drop).context("cannot start a thread")
}

pub fn send(message: impl Into<Message>) {
    let mut framed = Vec::new();
    message.into().write(&mut framed).expect("a message is JSON");
    write(&framed);
}

pub fn answer(id: RequestId, result: impl Serialize) {
    send(Response::new_ok(id, result));
}

pub fn refuse(id: RequestId, code: ErrorCode, reason: &str) {
    send(Response::new_err(id, code as i32, reason.to_owned()));
}

/// With a null id, which lsp-server's `Response` cannot hold.
pub fn refuse_garbage(cause: &str) {
    let error = json!({ "code": ErrorCode::ParseError as i32, "message": sentence(cause) });
    let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

pub fn notify(method: &str, params: impl Serialize) {
    send(Notification::new(method.to_owned(), params));
}

/// Puts a message before the user.
pub fn show(kind: MessageType, text: &str) {
    let message = format!("shdrift: {}", sentence(text));
    notify("window/showMessage", ShowMessageParams { kind, message });
}

/// Puts a warning into the editor's log.
pub fn log(text: &str) {
    notify("window/logMessage", json!({ "type": MessageType::Warning, "message": sentence(text) }));
}

/// A client that no longer reads will close our input too, which ends the server.
fn write(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(bytes).and_then(|()| stdout.flush());
}
