//! Positions, URIs, and documents of every origin.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::client::{Client, uri_of};
use super::{CLEAN, FAULTY, LIBRARY, caller, zsh_project};
use crate::support::Project;

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn a_diagnostic_is_the_finding_of_check_on_the_unsaved_text() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    let finding = &project.check(&[]).json()["findings"][0];
    project.write("a.sh", CLEAN);
    let mut client = Client::of(&project);
    client.open("a.sh", CLEAN);
    assert_eq!(client.first_diagnostics("a.sh"), [Value::Null; 0]);
    client.edit("a.sh", FAULTY);
    let [found] = &client.first_diagnostics("a.sh")[..] else { panic!("{:?}", client.shown()) };
    assert_eq!((&found["code"], &found["message"]), (&finding["rule"], &finding["message"]));
    assert_eq!((&found["severity"], &found["source"]), (&json!(1), &json!("shdrift")));
    assert_eq!(found["range"], range(2, 6, 15));
    assert_eq!(found["data"]["verdict"], "not-run");
    client.close("a.sh");
    client.expect(&[]);
}

#[test]
fn a_document_that_is_reloaded_or_saved_gets_its_diagnostics_again() {
    let project = Project::with(&[("a.sh", CLEAN)]);
    let mut client = Client::of(&project);
    let item =
        json!({ "uri": client.uri("a.sh"), "languageId": "sh", "version": 0, "text": CLEAN });
    for method in ["didOpen", "didOpen", "didSave"] {
        client.received.clear();
        client.notify(&format!("textDocument/{method}"), json!({ "textDocument": item }));
        assert_eq!(
            client.message(|it| it["params"]["version"] == 0)["params"]["diagnostics"],
            json!([])
        );
    }
}

#[test]
fn columns_are_in_the_encoding_that_was_agreed() {
    let project = Project::empty();
    for (offered, agreed, start) in [
        (json!(null), "utf-16", 10),
        (json!(["utf-8", "utf-16"]), "utf-8", 13),
        (json!(["ebcdic", "utf-32"]), "utf-32", 9),
    ] {
        let mut client = Client::uninitialized(&project);
        let capabilities = json!({ "general": { "positionEncodings": offered } });
        assert_eq!(
            client.initialize(json!({ "capabilities": capabilities }))["positionEncoding"],
            agreed
        );
        client.open("a.bash", "\u{feff}: first\r\necho é🙂 \"${1}\"\r\n");
        client.change("a.bash", json!([{ "range": range(1, start + 3, start + 3), "text": ":l" }]));
        let found = client.first_diagnostics("a.bash");
        let found = found.iter().find(|it| it["code"] == "zsh-modifier").unwrap();
        assert_eq!(found["range"], range(1, start, start + 6), "{agreed}");
    }
}

#[test]
fn files_keep_the_clients_names_under_a_symlinked_root() {
    let project = Project::with(&[("real/main.sh", &caller("zsh")), ("real/lib.sh", LIBRARY)]);
    symlink("real", project.path("my é+")).unwrap();
    let mut client = Client::uninitialized(&project);
    client.root = project.path("my é+");
    client.initialize(json!({ "rootUri": uri_of(&client.root) + "/" }));
    client.open("main.sh", &caller("bash"));
    client.expect(&["lib.sh:2 zsh-modifier"]);
    // Another spelling takes the place of the server's own.
    let respelt = client.uri("lib.sh").replace("%2B", "+");
    client.open(&respelt, LIBRARY);
    client.expect(&[&format!("{respelt}:2 zsh-modifier")]);
}

#[test]
fn without_a_workspace_only_open_files_and_their_libraries_are_checked() {
    for project in [zsh_project(), zsh_project().tracked()] {
        project.write("other.sh", FAULTY);
        let mut client = Client::uninitialized(&project);
        client.initialize(json!({ "rootUri": null }));
        client.open("main.sh", &caller("bash"));
        client.expect(&["lib.sh:2 zsh-modifier"]);
        client.close("main.sh");
        client.expect(&[]);
    }
}

#[test]
fn a_file_outside_the_workspace_has_its_own_callers() {
    let (project, elsewhere) = (Project::empty(), zsh_project());
    elsewhere.write("main.sh", caller("bash"));
    let mut client = Client::of(&project);
    client.root = elsewhere.root().to_owned();
    client.open("lib.sh", LIBRARY);
    client.expect(&["lib.sh:2 zsh-modifier"]);
}

#[test]
fn a_file_that_was_never_saved_takes_part_in_the_chain() {
    for project in [zsh_project(), zsh_project().tracked()] {
        let mut client = Client::of(&project);
        client.open("new/folder/main.sh", &caller("bash"));
        client.expect(&["new/folder/main.sh:2 unresolved-source"]);
        client.open("new/folder/lib.sh", LIBRARY);
        client.expect(&["new/folder/lib.sh:2 zsh-modifier"]);
        client.close("new/folder/lib.sh");
        client.expect(&["new/folder/main.sh:2 unresolved-source"]);
        client.close("new/folder/main.sh");
        client.expect(&[]);
    }
}

#[test]
fn untitled_texts_are_checked() {
    let project = Project::empty();
    let mut client = Client::of(&project);
    client.open("untitled:Untitled-1", FAULTY);
    client.open("file://", &FAULTY.replace("\nname", "\n\nname"));
    client.expect(&["file://:4 zsh-modifier", "untitled:Untitled-1:3 zsh-modifier"]);
    client.close("file://");
    client.expect(&["untitled:Untitled-1:3 zsh-modifier"]);
}

#[test]
fn to_open_a_file_brings_in_one_that_git_ignores_and_no_other() {
    let settings = [(".gitignore", "local.sh\n"), ("shdrift.toml", "exclude = [\"old.sh\"]\n")];
    let project = Project::with(&settings).tracked();
    let mut client = Client::of(&project);
    for (name, count) in [("local.sh", 1), ("old.sh", 0), ("node_modules/a/b.sh", 0), ("a.py", 0)] {
        project.write(name, FAULTY);
        client.open(name, FAULTY);
        assert_eq!(client.first_diagnostics(name).len(), count, "{name}");
    }
    client.close("local.sh");
    client.expect(&[]);
}
