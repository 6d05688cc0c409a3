//! Changes that other programs make, to scripts, the configuration and the baseline.

use std::fs;

use serde_json::json;

use super::client::Client;
use super::{CLEAN, FAULTY, LIBRARY, caller, zsh_project};
use crate::support::Project;

const IGNORING: &str = "ignore = [\"zsh-modifier\"]\n";

fn report_change(client: &mut Client, name: &str) {
    let changes = json!([{ "uri": client.uri(name), "type": 2 }]);
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
}

#[test]
fn closed_files_are_followed_without_a_word_from_the_client() {
    for project in [zsh_project(), zsh_project().tracked()] {
        fs::create_dir_all(project.path("empty/so/far")).unwrap();
        let mut client = Client::of(&project);
        client.open("lib.sh", LIBRARY);
        assert_eq!(client.first_diagnostics("lib.sh").len(), 0);
        project.write("main.sh", caller("bash"));
        client.expect(&["lib.sh:2 zsh-modifier"]);
        project.write("empty/so/far/new", FAULTY);
        client.expect(&["empty/so/far/new:3 zsh-modifier", "lib.sh:2 zsh-modifier"]);
        fs::remove_dir_all(project.path("empty")).unwrap();
        client.expect(&["lib.sh:2 zsh-modifier"]);
    }
}

#[test]
fn the_configuration_is_followed_on_the_disk_and_in_a_buffer() {
    let project = Project::with(&[("a.sh", FAULTY)]).tracked();
    let mut client = Client::of(&project);
    client.expect(&["a.sh:3 zsh-modifier"]);
    project.write("shdrift.toml", IGNORING);
    report_change(&mut client, "shdrift.toml");
    client.expect(&[]);
    client.open("shdrift.toml", "[severity]\nzsh-modifier = \"warning\"\n");
    assert_eq!(client.proven("a.sh")["severity"], 2);
    client.close("shdrift.toml");
    client.expect(&[]);
}

#[test]
fn the_baseline_hides_what_it_records_wherever_that_moves() {
    let project = Project::with(&[("a.sh", FAULTY), ("b.sh", CLEAN)]);
    project.shdrift(&["check", "--write-baseline", "known.json"]).expect_status(0);
    project.write("shdrift.toml", "baseline = \"known.json\"\n");
    let mut client = Client::of(&project);
    client.open("a.sh", FAULTY);
    assert_eq!(client.first_diagnostics("a.sh").len(), 0);
    client.edit("a.sh", &(FAULTY.replace("\nname", "\n\nname") + "echo \"${1:u}\"\n"));
    client.expect(&["a.sh:5 zsh-modifier"]);
    project.shdrift(&["check", "--write-baseline", "known.json", "b.sh"]).expect_status(0);
    report_change(&mut client, "known.json");
    client.wait(|it| it.shown().contains(&"a.sh:4 zsh-modifier".to_owned()).then_some(()));
}

#[test]
fn a_broken_configuration_is_shown_once_and_done_without() {
    for (broken, named) in [("ignor = []\n", "shdrift.toml:1"), ("baseline = \"gone\"\n", "gone")] {
        let project = Project::with(&[("a.sh", FAULTY), ("shdrift.toml", broken)]);
        let mut client = Client::of(&project);
        client.open("a.sh", FAULTY);
        client.proven("a.sh");
        project.write("b.sh", FAULTY);
        client.edit("a.sh", CLEAN);
        client.proven("b.sh");
        // By a rename, so that the server cannot meet it half written.
        project.write("next", IGNORING);
        fs::rename(project.path("next"), project.path("shdrift.toml")).unwrap();
        client.expect(&[]);
        assert!(
            matches!(client.popups()[..], [one] if one.contains(named)),
            "{:?}",
            client.popups()
        );
    }
}

#[test]
fn a_configuration_that_is_being_typed_is_judged_when_it_is_saved() {
    let project = Project::with(&[("a.sh", FAULTY), ("shdrift.toml", IGNORING)]);
    let mut client = Client::of(&project);
    client.open("shdrift.toml", IGNORING);
    client.edit("shdrift.toml", "ignore = [");
    client.proven("a.sh");
    assert_eq!(client.popups(), [""; 0]);
    let document = json!({ "uri": client.uri("shdrift.toml") });
    client.notify("textDocument/didSave", json!({ "textDocument": document }));
    client.wait(|it| it.popups().first().map(|_| ()));
}
