//! A scripted client. It waits for conditions and never for a time, so load cannot fail a test.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Project, SHDRIFT, text};

const LONGEST_WAIT: Duration = Duration::from_secs(180);

pub struct Client {
    process: Child,
    input: Option<ChildStdin>,
    output: Receiver<Value>,
    /// File names start here.
    pub root: PathBuf,
    /// All that the server has sent.
    pub received: Vec<Value>,
    /// The latest `publishDiagnostics`, by URI.
    published: BTreeMap<String, Value>,
    versions: BTreeMap<String, u64>,
    requests: u64,
}

pub fn uri_of(path: &Path) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    format!("file://{}", path.to_str().unwrap().bytes().map(encode).join(""))
}

impl Client {
    /// With the project as its root, and no capabilities.
    pub fn of(project: &Project) -> Client {
        Client::with(project, json!({}))
    }

    pub fn with(project: &Project, capabilities: Value) -> Client {
        let mut client = Client::uninitialized(project);
        client
            .initialize(json!({ "rootUri": uri_of(project.root()), "capabilities": capabilities }));
        client
    }

    pub fn uninitialized(project: &Project) -> Client {
        let mut command = project.command(SHDRIFT);
        command.args(["server", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            std::iter::from_fn(|| read(&mut stdout)).try_for_each(|it| sender.send(it))
        });
        let (input, root) = (process.stdin.take(), project.root().to_owned());
        let (received, published, versions) = Default::default();
        Client { process, input, output, root, received, published, versions, requests: 0 }
    }

    /// Gives the server's capabilities.
    pub fn initialize(&mut self, params: Value) -> Value {
        let mut response = self.request("initialize", params);
        self.notify("initialized", json!({}));
        response["result"]["capabilities"].take()
    }

    /// A name with a colon is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { uri_of(&self.root.join(name)) }
    }

    pub fn send_body(&mut self, body: &str) {
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.input.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_body(
            &json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string(),
        );
    }

    /// Gives the whole response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.send_body(&request.to_string());
        self.message(|it| it["id"] == id && it.get("method").is_none())
    }

    /// The first that fits, whether it has come already or not.
    #[track_caller]
    pub fn message(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        self.wait(|client| client.received.iter().find(|it| fits(it)).cloned())
    }

    #[track_caller]
    pub fn wait<T>(&mut self, found: impl Fn(&Client) -> Option<T>) -> T {
        let deadline = Instant::now() + LONGEST_WAIT;
        loop {
            if let Some(found) = found(self) {
                return found;
            }
            let Ok(message) = self.output.recv_timeout(deadline - Instant::now()) else {
                let last = self.received.last().unwrap_or(&Value::Null);
                panic!("waited in vain, with {:#?} on show, after {last}", self.shown());
            };
            if message["method"] == "textDocument/publishDiagnostics" {
                let params = &message["params"];
                self.published.insert(text(&params["uri"]).to_owned(), params.clone());
            }
            self.received.push(message);
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let uri = self.uri(name);
        let version = self.next_version(&uri);
        let item =
            json!({ "uri": uri, "languageId": "shellscript", "version": version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub fn edit(&mut self, name: &str, text: &str) {
        self.change(name, json!([{ "text": text }]));
    }

    pub fn change(&mut self, name: &str, changes: Value) {
        let uri = self.uri(name);
        let document = json!({ "uri": uri, "version": self.next_version(&uri) });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    fn next_version(&mut self, uri: &str) -> u64 {
        *self.versions.entry(uri.to_owned()).and_modify(|it| *it += 1).or_insert(1)
    }

    pub fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// The first diagnostics that are published for the latest version of a document.
    #[track_caller]
    pub fn first_diagnostics(&mut self, name: &str) -> Vec<Value> {
        let uri = self.uri(name);
        let version = self.versions[&uri];
        let found =
            self.message(|it| it["params"]["uri"] == uri && it["params"]["version"] == version);
        found["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// The file's first diagnostic, once the shells have been shown to differ on it.
    #[track_caller]
    pub fn proven(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        let version = json!(self.versions.get(&uri));
        self.wait(|client| {
            let params = client.published.get(&uri).filter(|it| it["version"] == version)?;
            Some(params["diagnostics"][0].clone()).filter(|it| it["data"]["verdict"] == "differs")
        })
    }

    /// Each diagnostic, with the name of its file.
    pub fn diagnostics(&self) -> impl Iterator<Item = (&str, &Value)> {
        let root = uri_of(&self.root) + "/";
        self.published.iter().flat_map(move |(uri, params)| {
            let name = uri.strip_prefix(&root).unwrap_or(uri);
            params["diagnostics"].as_array().unwrap().iter().map(move |it| (name, it))
        })
    }

    /// What the editor would show, each as `path:line rule` with lines from 1.
    pub fn shown(&self) -> Vec<String> {
        let brief = |(name, it): (&str, &Value)| {
            let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{name}:{line} {}", text(&it["code"]))
        };
        self.diagnostics().map(brief).collect()
    }

    /// Waits until just these are on show.
    #[track_caller]
    pub fn expect(&mut self, expected: &[&str]) {
        self.wait(|client| (client.shown() == expected).then_some(()));
    }

    pub fn popups(&self) -> Vec<&str> {
        let shown = self.received.iter().filter(|it| it["method"] == "window/showMessage");
        shown.map(|it| text(&it["params"]["message"])).collect()
    }

    /// Closes the server's input, and gives its exit status.
    pub fn hang_up(&mut self) -> Option<i32> {
        self.input = None;
        self.status()
    }

    pub fn status(&mut self) -> Option<i32> {
        self.process.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.hang_up();
    }
}

/// Strict, so that anything else on standard output fails the test.
fn read(output: &mut impl BufRead) -> Option<Value> {
    let mut lines = output.lines().map(Result::unwrap);
    let length = lines.next()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    assert_eq!(lines.next().unwrap(), "");
    let message: Value = serde_json::from_reader(output.take(length)).unwrap();
    assert_eq!(message["jsonrpc"], "2.0");
    Some(message)
}
