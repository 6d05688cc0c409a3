//! Which files are checked, which are counted as not covered, and which are refused.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::support::{Outcome, Project, SHDRIFT, text};

const SCRIPT: &str = "#!/bin/bash\necho hi\n";

fn paths(outcome: &Outcome, list: &str) -> Vec<String> {
    outcome.json()[list].as_array().unwrap().iter().map(|f| text(&f["path"]).to_owned()).collect()
}

fn checked(project: &Project, args: &[&str]) -> Vec<String> {
    paths(&project.check(args).expect_status(0), "files")
}

#[test]
fn scripts_are_found_by_shebang_extension_and_name() {
    let project = Project::with(&[
        (".hidden/hook", "#! /usr/bin/env -S bash -eu\n"),
        (".zshrc.local", "x=1\n"),
        ("INSTALL.SH", "x=1\n"),
        ("_git", "#compdef git\n"),
        ("README.md", "#!/bin/sh\n"),
        ("notes", "plain text\n"),
        ("tool", "#!/usr/bin/env python3\n"),
    ]);
    let outcome = project.check(&[]).expect_status(0);
    assert_eq!(paths(&outcome, "files"), [".hidden/hook", ".zshrc.local", "INSTALL.SH", "_git"]);
    let shells: Vec<_> =
        (0..4).map(|n| outcome.json()["files"][n]["written_for"].clone()).collect();
    assert_eq!(json!(shells), json!(["bash", "zsh", null, "zsh"]));
    assert_eq!(outcome.json()["not_covered"], json!([]));
}

#[test]
fn other_shells_are_counted_and_fail_nothing() {
    let project = Project::with(&[
        ("a.fish", "set x 1\n"),
        ("b.sh", "#!/bin/ksh\nprint ${x:l}\n"),
        ("c.bats", "#!/usr/bin/env bats\n"),
        ("d.sh.j2", "#!/bin/sh\n{% if x %}\n"),
    ]);
    let outcome = project.check(&[]).expect_status(0);
    assert_eq!(paths(&outcome, "not_covered"), ["a.fish", "b.sh", "c.bats", "d.sh.j2"]);
    assert!(project.shdrift(&["check"]).stdout.contains("b.sh (written for ksh)"));
}

#[test]
fn a_named_file_is_checked_unless_it_shows_another_language() {
    let project =
        Project::with(&[("env.conf", "x=1\n"), ("a.py", "x=1\n"), ("run", "#!/usr/bin/perl\n")]);
    let outcome = project.check(&["env.conf", "a.py", "run"]).expect_status(0);
    assert_eq!(paths(&outcome, "files"), ["env.conf"]);
    assert_eq!(paths(&outcome, "not_covered"), ["a.py", "run"]);
}

#[test]
fn a_hook_passes_over_other_files_and_excluded_ones_in_silence() {
    let project = Project::with(&[
        ("shdrift.toml", "exclude = ['vendor']"),
        ("vendor/v.sh", SCRIPT),
        ("a.py", "x=1\n"),
        ("notes", "plain text\n"),
        ("run", SCRIPT),
    ]);
    let outcome = project.check(&["--only-shell-files", "vendor/v.sh", "a.py", "notes", "run"]);
    assert_eq!(paths(&outcome, "files"), ["run"]);
    assert_eq!(outcome.expect_status(0).json()["not_covered"], json!([]));
}

#[test]
fn what_git_ignores_is_skipped_unless_named() {
    let project = Project::with(&[
        (".gitignore", "build/\nout/*\n*.gen.sh\n"),
        ("build/b.sh", SCRIPT),
        ("out/o.sh", SCRIPT),
        ("src/a.gen.sh", SCRIPT),
        ("src/deleted.sh", SCRIPT),
        ("src/tracked.sh", SCRIPT),
    ])
    .tracked();
    project.write("src/new.sh", SCRIPT);
    fs::remove_file(project.path("src/deleted.sh")).unwrap();
    assert_eq!(checked(&project, &[]), ["src/new.sh", "src/tracked.sh"]);
    assert_eq!(checked(&project, &["src"]), ["src/new.sh", "src/tracked.sh"]);
    let named = checked(&project, &["build", "out/", "src/a.gen.sh"]);
    assert_eq!(named, ["build/b.sh", "out/o.sh", "src/a.gen.sh"]);
}

#[test]
fn a_repository_below_the_folder_keeps_its_own_ignores() {
    let project = Project::with(&[
        ("inner/.gitignore", "hidden.sh\n"),
        ("inner/hidden.sh", SCRIPT),
        ("inner/seen.sh", SCRIPT),
    ]);
    project.git(&["init", "--quiet", "inner"]);
    assert_eq!(checked(&project, &[]), ["inner/seen.sh"]);
    project.git(&["init", "--quiet"]);
    assert_eq!(checked(&project, &[]), ["inner/seen.sh"]);

    project.git(&["-C", "inner", "commit", "--quiet", "--allow-empty", "--message=first"]);
    project.git(&["add", "inner"]);
    assert_eq!(paths(&project.check(&[]), "not_covered"), ["inner"]);
    assert_eq!(checked(&project, &["inner"]), ["inner/seen.sh"]);
}

#[test]
fn a_git_that_refuses_is_reported() {
    let project = Project::with(&[("a.sh", SCRIPT)]).tracked();
    for path in [".", "a.sh"] {
        let mut command = project.command(SHDRIFT);
        command.args(["check", "--format=json", path]).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
        let outcome = Outcome::of(&mut command).expect_complaint(&["callers", "dubious ownership"]);
        assert_eq!(paths(&outcome, "files"), ["a.sh"]);
    }
}

#[test]
fn the_repositorys_configuration_starts_no_program() {
    let project = Project::with(&[("lib/a.sh", SCRIPT), ("spy", "#!/bin/sh\n: >\"$0.ran\"\n")]);
    let project = project.tracked();
    project.git(&["config", "core.fsmonitor", project.path("spy").to_str().unwrap()]);
    assert_eq!(checked(&project, &["lib"]), ["lib/a.sh"]);
    assert!(!project.path("spy.ran").exists());
    project.git(&["ls-files", "--others"]);
    assert!(project.path("spy.ran").exists(), "plain git does start it");
}

#[test]
fn paths_are_relative_to_the_working_folder_however_they_were_typed() {
    let project = Project::with(&[("lib/a.sh", SCRIPT), ("b.sh", SCRIPT)]);
    let absolute = project.path("lib/a.sh");
    let typed = ["./lib/a.sh", "lib/../lib/", absolute.to_str().unwrap()];
    assert_eq!(checked(&project, &typed), ["lib/a.sh"]);
    let mut command = project.command(SHDRIFT);
    command.args(["check", "--format=json", ".."]).current_dir(project.path("lib"));
    assert_eq!(paths(&Outcome::of(&mut command), "files"), ["../b.sh", "a.sh"]);
}

#[test]
fn odd_names_are_found_with_and_without_git() {
    let names = ["-dash.sh", "a b.sh", "café.sh", "line\nfeed.sh", "tab\t\"quote\".sh"];
    let project = Project::with(&names.map(|name| (name, SCRIPT)));
    assert_eq!(checked(&project, &[]), names);
    let project = project.tracked();
    assert_eq!(checked(&project, &[]), names);
    assert_eq!(checked(&project, &["--", "-dash.sh"]), ["-dash.sh"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let project = Project::empty();
    fs::write(project.root().join(OsStr::from_bytes(b"caf\xe9.sh")), SCRIPT).unwrap();
    assert_eq!(checked(&project.tracked(), &[]), ["caf\u{fffd}.sh"]);
}

#[test]
fn a_file_counts_once_and_symlink_loops_end() {
    let project = Project::with(&[("lib/real.sh", SCRIPT), ("settings", "x=1\n")]);
    for (target, link) in [
        ("lib/real.sh", "alias.sh"),
        ("settings", ".zshrc"),
        ("..", "lib/up"),
        ("loop.sh", "loop.sh"),
        ("nowhere", "dangling.sh"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    let assert_found = |project: &Project| {
        let outcome = project.check(&[]).expect_status(0);
        assert_eq!(paths(&outcome, "files"), [".zshrc", "lib/real.sh"]);
        assert_eq!(paths(&outcome, "not_covered"), ["dangling.sh", "loop.sh"]);
    };
    assert_found(&project);
    project.check(&["loop.sh"]).expect_complaint(&["loop.sh", "symbolic links"]);
    assert_found(&project.tracked());
}

#[test]
fn a_fifo_is_never_waited_for() {
    let project = Project::with(&[("a.sh", SCRIPT)]);
    Outcome::of(project.command("mkfifo").args(["pipe.sh", "pipe"])).expect_status(0);
    assert_eq!(paths(&project.check(&[]).expect_status(0), "not_covered"), ["pipe.sh"]);
    project.check(&["pipe.sh"]).expect_complaint(&["pipe.sh", "not a regular file"]);
}

/// The complaint about `bad`, which must not keep `good.sh` from being checked.
fn refusal(project: &Project, args: &[&str], words: &[&str]) {
    project.write("good.sh", SCRIPT);
    let outcome = project.check(args).expect_complaint(words);
    assert_eq!(paths(&outcome, "files"), ["good.sh"]);
}

#[test]
fn a_missing_path_is_named() {
    refusal(&Project::empty(), &["gone/a.sh", "good.sh"], &["gone/a.sh", "No such file"]);
}

#[test]
fn utf16_is_named_with_or_without_its_mark() {
    let little: Vec<u8> = SCRIPT.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = SCRIPT.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [[b"\xFF\xFE", &little[..]].concat(), [b"\xFE\xFF", &big[..]].concat(), little] {
        let project = Project::empty();
        project.write("deploy", bytes);
        refusal(&project, &[], &["deploy", "UTF-16"]);
    }
}

#[test]
fn line_ends_of_cr_alone_are_named() {
    refusal(&Project::with(&[("old.sh", "#!/bin/bash\recho hi\r")]), &[], &["old.sh", "CR"]);
}

#[test]
fn the_size_limit_is_named() {
    let project = Project::with(&[("huge.sh", SCRIPT)]);
    File::options().write(true).open(project.path("huge.sh")).unwrap().set_len(17 << 20).unwrap();
    refusal(&project, &[], &["huge.sh", "16 MiB"]);
}

/// Checks the project with `locked` unreadable. root reads anything, so it becomes another user.
fn check_with_locked(project: &Project, locked: &str) -> Outcome {
    let program = project.path("shdrift");
    Outcome::of(project.command("cp").arg(SHDRIFT).arg(&program)).expect_status(0);
    let mut command = project.command(program.to_str().unwrap());
    if project.root().metadata().unwrap().uid() == 0 {
        Outcome::of(project.command("chown").args(["-R", "65534", "."])).expect_status(0);
        command.uid(65534).env("HOME", project.root());
    }
    let set_mode = |mode| fs::set_permissions(project.path(locked), Permissions::from_mode(mode));
    set_mode(0o000).unwrap();
    let outcome = Outcome::of(command.args(["check", "--format=json"]));
    set_mode(0o755).unwrap();
    assert_eq!(paths(&outcome, "files"), ["good.sh"]);
    outcome
}

#[test]
fn an_unreadable_script_or_folder_is_named() {
    let project = || Project::with(&[("locked/a.sh", SCRIPT), ("good.sh", SCRIPT)]);
    for locked in ["locked/a.sh", "locked"] {
        check_with_locked(&project(), locked).expect_complaint(&[locked, "Permission denied"]);
    }
    let in_git = project();
    in_git.git(&["init", "--quiet"]);
    check_with_locked(&in_git, "locked").expect_complaint(&["locked", "cannot be read"]);
}

#[test]
fn a_binary_tail_is_a_script_and_a_binary_is_not() {
    let project = Project::empty();
    project.write("installer.run", b"#!/bin/sh\necho hi\nexit 0\n\0\x01\xff\0");
    project.write("program.sh", b"\x7fELF\x02\x01\x01\0\0\0\n");
    let outcome = project.check(&[]).expect_status(0);
    assert_eq!(paths(&outcome, "files"), ["installer.run"]);
    assert_eq!(paths(&outcome, "not_covered"), ["program.sh"]);
}

#[test]
fn standard_input_is_a_file_with_or_without_a_name() {
    let project = Project::with(&[("lib/a.zsh", "on disk\n")]);
    let file = |args: &[&str]| {
        let args = [&["check", "--format=json", "-"], args].concat();
        project.shdrift_with_input(&args, "x=1\n").expect_status(0).json()["files"].clone()
    };
    assert_eq!(file(&[])[0]["path"], "-");
    let named = file(&["--stdin-filename", "lib/a.zsh"]);
    assert_eq!((&named[0]["path"], &named[0]["written_for"]), (&json!("lib/a.zsh"), &json!("zsh")));
}

#[test]
fn a_sourced_vendored_file_gives_its_definitions_and_gets_no_findings() {
    let project = Project::with(&[
        ("main.sh", "#!/bin/bash\n. ./vendor/dep/lib.sh\necho \"$list\" \"${list[1]}\"\n"),
        ("vendor/dep/lib.sh", "list=(a b)\necho \"${1:l}\"\n"),
    ]);
    let check = |path| project.check(&["--no-run", "--shell=bash,zsh", path]);
    for outcome in [check("."), check("main.sh")] {
        let found = outcome.findings();
        assert!(
            found.len() == 2 && found.iter().all(|it| it.starts_with("main.sh:3")),
            "{found:?}"
        );
        assert_eq!(paths(&outcome, "not_covered"), ["vendor"]);
    }
    assert_eq!(check("vendor/dep").findings(), ["vendor/dep/lib.sh:2 zsh-modifier"]);
}

#[test]
fn an_openrc_service_is_checked_as_sh() {
    let project = Project::with(&[("init.d/app", "#!/sbin/openrc-run\nstart() { a=(1 2); }\n")]);
    let report = project.check(&["--no-run"]).expect_status(1).json();
    assert_eq!(report["findings"][0]["shells"], json!(["sh"]));
}
