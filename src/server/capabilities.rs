//! What the client can do, and what the server offers it.
//!
//! `initialize` is read field by field, so that no missing or unknown one makes it fail.

use lsp_types::Uri;
use serde_json::{Value, json};

use super::positions::Encoding;

pub struct Capabilities {
    pub encoding: Encoding,
    pub shows_markdown: bool,
    /// Whether it takes edits with a version, and refuses those for an older text.
    pub checks_versions: bool,
    pub watches_files: bool,
}

impl Capabilities {
    pub fn of(initialize: &Value) -> Capabilities {
        let at = |path: &str| initialize["capabilities"].pointer(path).unwrap_or(&Value::Null);
        let words = |path| at(path).as_array().into_iter().flatten().filter_map(Value::as_str);
        let encoding = words("/general/positionEncodings").find_map(Encoding::named);
        Capabilities {
            encoding: encoding.unwrap_or(Encoding::Utf16),
            shows_markdown: words("/textDocument/hover/contentFormat").any(|it| it == "markdown"),
            checks_versions: at("/workspace/workspaceEdit/documentChanges") == true,
            watches_files: at("/workspace/didChangeWatchedFiles/dynamicRegistration") == true,
        }
    }

    /// The answer to `initialize`.
    pub fn offer(&self) -> Value {
        // Whole texts, since a file is parsed whole anyway, and two copies cannot drift apart.
        const FULL: u8 = 1;
        json!({
            "serverInfo": { "name": "shdrift", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.encoding.name(),
                "textDocumentSync": { "openClose": true, "change": FULL, "save": true },
                "hoverProvider": true,
                "codeActionProvider": { "codeActionKinds": ["quickfix"] },
                "workspace": {
                    "workspaceFolders": { "supported": true, "changeNotifications": true },
                },
            },
        })
    }
}

/// Asks for every file, since a script or a baseline can have any name.
pub fn watch_all_files() -> Value {
    let method = "workspace/didChangeWatchedFiles";
    let options = json!({ "watchers": [{ "globPattern": "**/*" }] });
    json!({ "registrations": [{ "id": method, "method": method, "registerOptions": options }] })
}

/// From the newest of the three fields that the client has filled in.
pub fn workspace_folders(initialize: &Value) -> Vec<Uri> {
    let listed = initialize["workspaceFolders"].as_array().into_iter().flatten();
    let listed: Vec<Uri> = listed.filter_map(|it| it["uri"].as_str()).map(Uri::from).collect();
    if !listed.is_empty() {
        return listed;
    }
    let by_path = || initialize["rootPath"].as_str().map(|it| super::uri::of_path(it.as_ref()));
    initialize["rootUri"].as_str().map(Uri::from).or_else(by_path).into_iter().collect()
}
