//! How soon the language server answers an edit, and whether its memory grows with the edits.

use std::fs;
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::cost::{Cost, RUNS};
use crate::growth::repository;

const SCRIPTS: usize = 500;
const EDITS: usize = 1000;
/// After so many edits the typist stops, until the new code has been proven.
const EDITS_IN_A_BURST: usize = 10;

pub fn measure(shdrift: &Path) -> Result<()> {
    println!(
        "| edited file | edit ms | 95th percentile | full check ms | ratio | MiB after \
        {EDITS_IN_A_BURST} | after {EDITS} | ratio |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    for (what, libraries, file) in [
        ("a script, with 25 libraries in the project", 25, "bin/job100.sh"),
        ("a library of 19 scripts", 25, "lib/part0.sh"),
        ("a script, where all source one library", 1, "bin/job100.sh"),
        ("that library of 499 scripts", 1, "lib/part0.sh"),
    ] {
        let project = repository(SCRIPTS, libraries)?;
        let mut check = Command::new(shdrift);
        let full = Cost::of(check.args(["check", "--no-run"]).current_dir(&project), RUNS)?;
        let (mut times, [early, late]) = type_into(shdrift, project.path(), file)?;
        times.sort_by(f64::total_cmp);
        // On a busy machine, the wall time alone would flatter the server.
        let full = full.wall.min(full.cpu);
        let (median, slow) = (times[EDITS / 2], times[EDITS * 95 / 100]);
        println!(
            "| {what} | {:.1} | {:.1} | {:.0} | {:.3} | {early:.1} | {late:.1} | {:.2} |",
            median * 1e3,
            slow * 1e3,
            full * 1e3,
            median / full,
            late / early
        );
    }
    Ok(())
}

/// The seconds that each edit took, and the mebibytes after the first burst and after the last.
fn type_into(shdrift: &Path, project: &Path, file: &str) -> Result<(Vec<f64>, [f64; 2])> {
    let mut server = Server::start(shdrift, project)?;
    let uri = format!("file://{}", project.join(file).display());
    let saved = fs::read_to_string(project.join(file))?;
    let document = json!({ "uri": uri, "languageId": "sh", "version": 0, "text": saved });
    server.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
    server.diagnostics(&uri, 0)?;
    // The first proofs of the whole project would swell the size that is compared with.
    std::thread::sleep(Duration::from_secs(3));
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    for version in 1..=EDITS {
        // No two texts are alike, and every second one has a fault.
        let has_fault = version % 2 == 0;
        let modifier = if has_fault { ":l" } else { "" };
        let text = format!("{saved}name=Value{version}\necho \"${{name{modifier}}}\"\n");
        let document = json!({ "uri": uri, "version": version });
        let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        let start = Instant::now();
        server.notify("textDocument/didChange", change)?;
        let mut found = server.diagnostics(&uri, version)?;
        times.push(start.elapsed().as_secs_f64());
        let is_flagged = found[0]["code"] == "zsh-modifier";
        ensure!(is_flagged == has_fault, "wrong diagnostics for edit {version}: {found}");
        if version % EDITS_IN_A_BURST == 0 {
            while found[0]["data"]["verdict"] != "differs" {
                found = server.diagnostics(&uri, version)?;
            }
            server.ask_for_fixes(&uri, &found[0]["range"])?;
            sizes.push(server.mebibytes()?);
        }
    }
    Ok((times, [sizes[0], sizes[sizes.len() - 1]]))
}

struct Server {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(shdrift: &Path, project: &Path) -> Result<Server> {
        let mut command = Command::new(shdrift);
        command.arg("server").current_dir(project).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let mut server = Server { process, input, output: BufReader::new(output) };
        let root = format!("file://{}", project.display());
        let params = json!({ "processId": null, "rootUri": root, "capabilities": {} });
        server.send(Request::new(1.into(), "initialize".into(), params).into())?;
        server.receive()?;
        server.notify("initialized", json!({}))?;
        Ok(server)
    }

    fn send(&mut self, message: Message) -> Result<()> {
        let mut framed = Vec::new();
        message.write(&mut framed)?;
        Ok(self.input.write_all(&framed)?)
    }

    fn receive(&mut self) -> Result<Message> {
        Message::read(&mut self.output)?.context("the server has ended")
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Notification::new(method.into(), params).into())
    }

    /// The next that are published for this version.
    fn diagnostics(&mut self, uri: &str, version: usize) -> Result<Value> {
        loop {
            let message = self.receive()?;
            let Message::Notification(Notification { method, mut params }) = message else {
                continue;
            };
            // Proofs that cannot run would be waited for without end.
            ensure!(method != "window/logMessage", "{}", params["message"]);
            if params["uri"] == uri && params["version"] == version {
                return Ok(params["diagnostics"].take());
            }
        }
    }

    /// The answer waits for the last of the work in the background.
    fn ask_for_fixes(&mut self, uri: &str, range: &Value) -> Result<()> {
        let context = json!({ "diagnostics": [] });
        let params = json!({ "textDocument": { "uri": uri }, "range": range, "context": context });
        self.send(Request::new(2.into(), "textDocument/codeAction".into(), params).into())?;
        while !matches!(self.receive()?, Message::Response(_)) {}
        Ok(())
    }

    /// The resident size.
    fn mebibytes(&self) -> Result<f64> {
        let size = duct::cmd!("ps", "-o", "rss=", "-p", self.process.id().to_string()).read()?;
        Ok(size.trim().parse::<f64>()? / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.notify("exit", Value::Null).is_ok() {
            let _ = self.process.wait();
        }
    }
}
