//! The life of a session, and messages that are wrong.

use serde_json::{Value, json};

use super::client::{Client, uri_of};
use super::{CLEAN, FAULTY};
use crate::support::Project;

#[test]
fn requests_are_refused_before_initialize_and_after_shutdown() {
    let project = Project::empty();
    let mut client = Client::uninitialized(&project);
    assert_eq!(client.request("shutdown", Value::Null)["error"]["code"], -32002);
    assert_eq!(client.initialize(json!({}))["hoverProvider"], true);
    assert_eq!(client.request("initialize", json!({}))["error"]["code"], -32600);
    assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32600);
    client.notify("exit", Value::Null);
    assert_eq!(client.status(), Some(0));
}

#[test]
fn to_leave_without_a_shutdown_gives_status_1() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    let mut client = Client::of(&project);
    client.notify("exit", Value::Null);
    assert_eq!(client.status(), Some(1));
    assert_eq!(Client::of(&project).hang_up(), Some(1));
}

#[test]
fn wrong_messages_get_errors_and_the_server_goes_on() {
    let project = Project::with(&[("a.sh", CLEAN)]);
    let mut client = Client::of(&project);
    assert_eq!(client.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(client.request("textDocument/hover", json!([1]))["error"]["code"], -32602);
    client.send_body("{not JSON");
    assert_eq!(client.message(|it| it["error"]["code"] == -32700).get("id"), Some(&Value::Null));
    client.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    client.notify("$/unknown", Value::Null);
    client.notify("$/cancelRequest", json!({ "id": 99 }));
    client.edit("never-opened.sh", FAULTY);
    let position = json!({ "line": 99, "character": 99 });
    let at = json!({ "textDocument": { "uri": client.uri("a.sh") }, "position": position });
    assert_eq!(client.request("textDocument/hover", at).get("result"), Some(&Value::Null));
    client.open("a.sh", FAULTY);
    client.expect(&["a.sh:3 zsh-modifier"]);
}

#[test]
fn only_a_client_that_can_watch_files_is_asked_to() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    for can in [true, false] {
        let watching = json!({ "didChangeWatchedFiles": { "dynamicRegistration": can } });
        let mut client = Client::with(&project, json!({ "workspace": watching }));
        client.request("shutdown", Value::Null);
        assert_eq!(
            client.received.iter().any(|it| it["method"] == "client/registerCapability"),
            can
        );
    }
}

#[test]
fn workspace_folders_come_and_go() {
    let project =
        Project::with(&[("one/a.sh", FAULTY), ("two/b.sh", FAULTY), ("three/c.sh", FAULTY)]);
    let folder = |name| json!({ "uri": uri_of(&project.path(name)), "name": name });
    let mut client = Client::uninitialized(&project);
    client.initialize(json!({ "workspaceFolders": [folder("one"), folder("two")] }));
    client.expect(&["one/a.sh:3 zsh-modifier", "two/b.sh:3 zsh-modifier"]);
    let event = json!({ "added": [folder("three")], "removed": [folder("one")] });
    client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    client.expect(&["three/c.sh:3 zsh-modifier", "two/b.sh:3 zsh-modifier"]);
}
