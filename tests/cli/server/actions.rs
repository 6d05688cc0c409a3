//! Proofs in the background, hover, and code actions.

use serde_json::{Value, json};

use super::client::Client;
use super::{CLEAN, FAULTY};
use crate::support::{Project, text};

const FIXABLE: &str = "#!/bin/sh\nname=ITerm\necho \"${name,,}\"\n";

fn hover(client: &mut Client, name: &str, at: &Value) -> Value {
    let params = json!({ "textDocument": { "uri": client.uri(name) }, "position": at });
    client.request("textDocument/hover", params)["result"].take()
}

/// For the whole text.
fn actions(client: &mut Client, name: &str) -> Vec<Value> {
    let range =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } });
    let document = json!({ "uri": client.uri(name) });
    let params =
        json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } });
    client.request("textDocument/codeAction", params)["result"].as_array().unwrap().clone()
}

/// All the actions, once one has this title. An answer waits only so long for the proofs.
fn actions_with(client: &mut Client, name: &str, title: &str) -> Vec<Value> {
    let has_it = |all: &Vec<Value>| all.iter().any(|it| text(&it["title"]).starts_with(title));
    let found = (0..60).map(|_| actions(client, name)).find(has_it);
    found.unwrap_or_else(|| panic!("no `{title}` in {:#?}", actions(client, name)))
}

fn action(client: &mut Client, name: &str, title: &str) -> Value {
    let mut all = actions_with(client, name, title).into_iter();
    all.find(|it| text(&it["title"]).starts_with(title)).unwrap()
}

/// For text in ASCII.
fn applied(original: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let [line, character] =
            ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
        original.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + character
    };
    let mut result = original.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        result.replace_range(range, text(&edit["newText"]));
    }
    result
}

#[test]
fn a_finding_that_its_proof_clears_disappears_and_stays_away() {
    let script = "#!/bin/bash\nname=iterm\necho \"${name:l}\"\n";
    let project = Project::with(&[("a.sh", script)]);
    assert_eq!(project.check(&[]).json()["findings"][0]["proof"]["verdict"], "same");
    project.write("a.sh", CLEAN);
    let mut client = Client::of(&project);
    client.open("a.sh", script);
    assert_eq!(client.first_diagnostics("a.sh").len(), 1);
    client.expect(&[]);
    client.edit("a.sh", &format!("{script}# more\n"));
    assert_eq!(client.first_diagnostics("a.sh").len(), 0);
    client.edit("a.sh", FAULTY);
    client.proven("a.sh");
}

#[test]
fn a_proof_of_an_older_text_is_never_published() {
    let project = Project::with(&[("a.sh", CLEAN)]);
    let mut client = Client::of(&project);
    client.open("a.sh", FAULTY);
    let position = json!({ "line": 2, "character": 8 });
    let at = json!({ "textDocument": { "uri": client.uri("a.sh") }, "position": position });
    for version in 2..12 {
        // A hover starts the proofs at once, and the edit comes while they run.
        let id = format!("hover {version}");
        client.send_body(
            &json!({ "id": id, "method": "textDocument/hover", "params": at }).to_string(),
        );
        client.first_diagnostics("a.sh");
        client.edit(
            "a.sh",
            &FAULTY.replace("\necho", &format!("{version}\n{}echo", "\n".repeat(version % 2))),
        );
        client.message(|it| it["id"] == id);
    }
    client.proven("a.sh");
    for update in client.received.iter().filter(|it| it["params"]["version"].as_u64() > Some(1)) {
        let line = 2 + update["params"]["version"].as_u64().unwrap() % 2;
        assert_eq!(update["params"]["diagnostics"][0]["range"]["start"]["line"], line);
    }
}

#[test]
fn hover_shows_the_rule_and_both_outputs_as_text() {
    let script = "#!/bin/bash\nname='```[A](B)<I>'\necho \"${name:l}\"\n";
    let project = Project::with(&[("a.sh", script)]);
    let summary = project.shdrift(&["explain"]).stdout;
    for (formats, kind) in [(json!(["markdown"]), "markdown"), (json!(null), "plaintext")] {
        let capabilities = json!({ "textDocument": { "hover": { "contentFormat": formats } } });
        let mut client = Client::with(&project, capabilities);
        client.open("a.sh", script);
        let range = client.proven("a.sh")["range"].take();
        let shown = hover(&mut client, "a.sh", &range["start"]);
        assert_eq!((text(&shown["contents"]["kind"]), &shown["range"]), (kind, &range));
        let value = text(&shown["contents"]["value"]);
        let outputs = match kind {
            "markdown" => value.split("\n````").nth(1).unwrap(),
            _ => value,
        };
        assert!(outputs.contains("[```[A](B)<I>] │ [```[a](b)<i>]"), "{value}");
        let (name, rest) = value.split_once(": ").unwrap();
        assert!(name.contains("zsh-modifier") && summary.contains(&rest[..20]), "{value}");
        assert_eq!(hover(&mut client, "a.sh", &json!({ "line": 1, "character": 0 })), Value::Null);
    }
}

#[test]
fn a_fix_is_what_check_would_write() {
    let project = Project::with(&[("a.sh", FIXABLE)]);
    let capabilities = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let mut client = Client::with(&project, capabilities);
    client.open("a.sh", FIXABLE);
    let change = &action(&mut client, "a.sh", "Fix case-conversion")["edit"]["documentChanges"][0];
    assert_eq!(change["textDocument"], json!({ "uri": client.uri("a.sh"), "version": 1 }));
    assert_eq!(project.read("a.sh"), FIXABLE);
    project.shdrift(&["check", "--fix"]).expect_status(0);
    assert_eq!(applied(FIXABLE, &change["edits"]), project.read("a.sh"));
}

#[test]
fn a_fix_that_check_declines_is_not_offered() {
    let script = format!("{FIXABLE}sh -c 'name=ITerm; echo \"${{name^^}}\"'\n");
    let project = Project::with(&[("a.sh", &script)]);
    let mut client = Client::of(&project);
    client.open("a.sh", &script);
    client.expect(&["a.sh:3 case-conversion", "a.sh:4 case-conversion"]);
    let offered = actions_with(&mut client, "a.sh", "Fix");
    assert_eq!(offered.iter().filter(|it| text(&it["title"]).starts_with("Fix")).count(), 1);
}

#[test]
fn a_directive_goes_where_it_changes_nothing_else() {
    let project = Project::empty();
    let mut client = Client::of(&project);
    // `>` marks the line that the directive is to go above.
    for marked in [
        "if true; then\n>\techo \"${1:l}\"\nfi\n",
        ">  echo one \\\n    two \\\n    \"${1:l}\"\n",
        ">cat <<END\ntext\n${1:l}\nEND\n",
        ">cat <<END\n$(echo \"${1:l}\")\nEND\n",
        ">echo \"one\n${1:l}\"\n",
        ">bash -c '\n  echo \"${1:l}\"\n'\n",
        "list=(\n  one\n>  \"${1:l}\"\n)\n",
        "true\r\n>echo \"${1:l}\"\r\n",
    ] {
        let (before, after) = marked.split_once('>').unwrap();
        let indentation = &after[..after.len() - after.trim_start().len()];
        let end = if marked.contains('\r') { "\r\n" } else { "\n" };
        let script = format!("#!/bin/bash\n{before}{after}");
        client.open("a.sh", &script);
        let edit = action(&mut client, "a.sh", "Ignore zsh-modifier")["edit"].take();
        let ignored = applied(&script, &edit["changes"][client.uri("a.sh")]);
        let directive = format!("{indentation}# shdrift ignore=zsh-modifier{end}");
        assert_eq!(ignored, format!("#!/bin/bash\n{before}{directive}{after}"));
        client.edit("a.sh", &ignored);
        assert!(client.first_diagnostics("a.sh").iter().all(|it| it["code"] != "zsh-modifier"));
    }
}

#[test]
fn what_no_line_can_ignore_is_ignored_in_the_file_below_the_shebang() {
    let script = "#!/bin/bash\necho one\nfi\n";
    let project = Project::with(&[("a.sh", script)]);
    let mut client = Client::of(&project);
    client.open("a.sh", script);
    client.expect(&["a.sh:3 syntax-error"]);
    let edit = action(&mut client, "a.sh", "Ignore syntax-error in this file")["edit"].take();
    let ignored = applied(script, &edit["changes"][client.uri("a.sh")]);
    assert_eq!(ignored, script.replacen('\n', "\n# shdrift ignore-file=syntax-error\n", 1));
    client.edit("a.sh", &ignored);
    client.first_diagnostics("a.sh");
    client.expect(&[]);
}

#[test]
fn a_host_gets_its_directive_above_the_logical_line() {
    let project = Project::empty();
    let mut client = Client::of(&project);
    let job = "on: push\njobs:\n  a:\n    runs-on: ubuntu-24.04\n    steps:\n      - shell: sh\n";
    let (workflow, code) = (".github/workflows/a.yml", "echo \"${X,,}\"");
    for (name, before, after) in [
        ("Dockerfile", "FROM debian:12\n".to_owned(), format!("RUN true && \\\n  {code}\n")),
        ("Makefile", "all:\n".to_owned(), "\ttrue; \\\n\techo $${X,,}\n".to_owned()),
        (workflow, format!("{job}        run: |\n"), format!("          {code}\n")),
        (workflow, job.to_owned(), format!("        run: >\n          true;\n          {code}\n")),
        (
            workflow,
            format!("{job}        run: |\n"),
            format!("          cat <<E\n          {code}\n          E\n"),
        ),
    ] {
        let host = format!("{before}{after}");
        client.open(name, &host);
        let edit = action(&mut client, name, "Ignore case-conversion")["edit"].take();
        let indentation = &after[..after.len() - after.trim_start().len()];
        let expected = format!("{before}{indentation}# shdrift ignore=case-conversion\n{after}");
        assert_eq!(applied(&host, &edit["changes"][client.uri(name)]), expected);
        client.close(name);
    }
}

#[test]
fn a_package_gets_a_fix_in_its_own_spelling_and_no_directive() {
    let package = "{ \"scripts\": { \"a\": \"source ./env.sh && echo \\\"$A\\\"\" } }\n";
    let project = Project::with(&[("package.json", package), ("env.sh", "A=1\n")]);
    let mut client = Client::of(&project);
    client.open("package.json", package);
    let edit = action(&mut client, "package.json", "Fix")["edit"].take();
    assert_eq!(actions_with(&mut client, "package.json", "Fix").len(), 1);
    project.shdrift(&["check", "--fix"]);
    assert_eq!(
        applied(package, &edit["changes"][client.uri("package.json")]),
        project.read("package.json")
    );
}
