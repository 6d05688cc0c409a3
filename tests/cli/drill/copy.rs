//! The throwaway copy of the working folder.

use std::fs::File;
use std::os::unix::fs::symlink;

use super::*;

/// These scripts only print and exit, and are not to be hit meanwhile.
const TO_THE_END: [&str; 2] = ["--after", "60"];

#[test]
fn git_works_in_the_copy_of_a_repository_and_of_a_linked_worktree() {
    let body = "set -e
                git commit -q --allow-empty -m second
                git worktree add -q --detach /tmp/further
                git --no-pager log --format=%s";
    let main = script("sh", body).tracked();
    main.git(&["commit", "--quiet", "-m", "first"]);
    let linked = Project::empty();
    main.git(&["worktree", "add", "--quiet", "-b", "side", linked.root().to_str().unwrap()]);
    for project in [&main, &linked] {
        assert_eq!(printed(&mut command(project, &TO_THE_END)), ["second", "first"]);
        assert_eq!(project.git(&["log", "--format=%s"]).stdout, "first\n");
    }
}

#[test]
fn links_stay_links_and_those_that_lead_out_dangle() {
    let outside = Project::with(&[("shared", "outside\n")]);
    let body =
        "cat inner; cat outer 2>/dev/null || echo dangles; (echo x > outer) 2>/dev/null; true";
    let project = script("sh", body);
    project.write("a folder/é", "inside\n");
    symlink("a folder/é", project.path("inner")).unwrap();
    symlink(outside.path("shared"), project.path("outer")).unwrap();
    symlink(".", project.path("loop")).unwrap();

    assert_eq!(printed(&mut command(&project, &TO_THE_END)), ["inside", "dangles"]);
    let note = drill(&project, &TO_THE_END).stderr;
    assert!(note.starts_with("note: links that lead out") && note.contains(": outer\n"), "{note}");
    let shown = [&TO_THE_END[..], &["--read-only", "outer"]].concat();
    assert_eq!(printed(&mut command(&project, &shown)), ["inside", "outside"]);
    assert_eq!(outside.read("shared"), "outside\n");
}

#[test]
fn a_huge_folder_is_shown_read_only() {
    let project =
        script("sh", "cat target/small; rm -rf target 2>/dev/null; touch new && echo writable");
    project.write("target/small", "readable\n");
    File::create(project.path("target/sparse")).unwrap().set_len(1 << 34).unwrap();
    assert_eq!(printed(&mut command(&project, &TO_THE_END)), ["readable", "writable"]);
    assert!(drill(&project, &TO_THE_END).stderr.contains("too big to copy, so read-only: target"));
    assert_eq!(project.read("target/small"), "readable\n");
}

#[test]
fn each_scenario_starts_afresh() {
    let project = script("sh", "mkdir lock /tmp/lock ~/lock /lock && exec sleep 600");
    assert_eq!(victims(&drill(&project, &[]).expect_status(0)), ["sleep 600"; 4]);
}
