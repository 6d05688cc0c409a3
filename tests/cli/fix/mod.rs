//! `check --fix` and `check --diff`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Outcome, Project, SHDRIFT, text};

const BROKEN: &str = "#!/bin/bash\necho ===\n";
const FIXED: &str = "#!/bin/bash\necho '==='\n";
const FIX: &[&str] = &["check", "--fix", "--shell", "bash,zsh"];
const DIFF: &[&str] = &["check", "--diff", "--shell", "bash,zsh"];

/// The lines of one case of `rewrites.txt` that do not have this mark.
fn script(shell: &str, lines: &str, without: char) -> String {
    let kept = lines.lines().filter(|line| !line.starts_with(without));
    kept.fold(format!("#!/usr/bin/env {shell}\n"), |script, line| script + &line[2..] + "\n")
}

fn output_of(script: &str, shell: &str) -> (String, Option<i32>) {
    let program = if shell == "sh" { "dash" } else { shell };
    let project = Project::with(&[("script.sh", script)]);
    let outcome =
        Outcome::of(project.command(program).env("ZDOTDIR", project.root()).arg("script.sh"));
    (outcome.stdout, outcome.status)
}

#[test]
fn each_script_is_rewritten_to_do_the_same_in_both_shells_or_is_left() {
    for case in include_str!("rewrites.txt").split("#### ").skip(1) {
        let (heading, lines) = case.split_once('\n').unwrap();
        let shells: Vec<&str> = heading.split(' ').take(2).collect();
        let (old, new) = (script(shells[0], lines, '+'), script(shells[0], lines, '-'));
        let project = Project::with(&[("script.sh", &old)]);
        let outcome = project.shdrift(&["check", "--fix", "--shell", &shells.join(",")]);
        assert_eq!(project.read("script.sh"), new, "{heading}\n{}", outcome.stdout);
        outcome.expect_status(i32::from(old == new));
        for shell in shells.iter().filter(|_| old != new) {
            assert_eq!(output_of(&new, shell), output_of(&old, shells[0]), "under {shell}:\n{new}");
        }
    }
}

#[test]
fn a_library_is_fixed_for_its_caller_and_a_second_run_changes_nothing() {
    let caller = "#!/bin/bash\nset -eu\n. ./library.zsh\nlower ITerm\n";
    let project = Project::with(&[
        ("run.sh", caller),
        ("library.zsh", "lower() { print -r -- \"${1:l}\" }\n"),
    ]);
    let first = project.shdrift(&["check", "--fix"]).expect_status(0);
    assert_eq!(first.stderr, "Fixed 3 findings in 1 file.\n");
    assert_eq!(Outcome::of(project.command("bash").arg("run.sh")).stdout, "iterm\n");
    let fixed = project.read("library.zsh");
    assert_eq!(project.shdrift(&["check", "--fix"]).expect_status(0).stderr, "");
    assert_eq!(project.read("library.zsh"), fixed);
}

#[test]
fn a_file_with_no_claim_is_read_as_the_first_shell_named() {
    for (shells, offset) in [("bash,zsh", 1), ("zsh,bash", 0)] {
        let project = Project::with(&[("a.sh", "list=(a b)\necho \"${list[1]}\"\n")]);
        project.shdrift(&["check", "--fix", "--shell", shells]).expect_status(0);
        assert_eq!(project.read("a.sh"), format!("list=(a b)\necho \"${{list[@]:{offset}:1}}\"\n"));
    }
}

#[test]
fn other_bytes_the_mode_and_symlinks_stay() {
    let project = Project::empty();
    let bytes = |word: &str| {
        [b"\xEF\xBB\xBF#!/bin/bash\r\n# caf\xE9\necho \xE9 ", word.as_bytes(), b"\r\n:"].concat()
    };
    project.write("real/a.sh", bytes("==="));
    fs::set_permissions(project.path("real/a.sh"), fs::Permissions::from_mode(0o751)).unwrap();
    symlink("real/a.sh", project.path("link.sh")).unwrap();
    project.shdrift(&[FIX, &["link.sh"]].concat());
    assert_eq!(fs::read(project.path("real/a.sh")).unwrap(), bytes("'==='"));
    assert_eq!(project.path("real/a.sh").metadata().unwrap().permissions().mode() & 0o7777, 0o751);
    assert!(project.path("link.sh").is_symlink());
    assert_eq!(project.path("real").read_dir().unwrap().count(), 1);
}

#[test]
fn a_file_that_cannot_be_replaced_is_named_and_the_rest_are_fixed() {
    let project =
        Project::with(&[("locked.sh", BROKEN), ("linked.sh", BROKEN), ("open.sh", BROKEN)]);
    fs::set_permissions(project.path("locked.sh"), fs::Permissions::from_mode(0o444)).unwrap();
    fs::hard_link(project.path("linked.sh"), project.path("twin.txt")).unwrap();
    let outcome = project.shdrift(&[FIX, &["--format", "json"]].concat()).expect_status(2);
    assert!(outcome.stderr.contains("locked.sh: not fixed: the file is read-only"), "{outcome:?}");
    assert!(outcome.stderr.contains("linked.sh: not fixed: the file has other hard links"));
    assert_eq!(
        outcome.findings(),
        ["linked.sh:2 equals-expansion", "locked.sh:2 equals-expansion"]
    );
    assert_eq!([project.read("locked.sh"), project.read("open.sh")], [BROKEN, FIXED]);
}

#[test]
fn ignored_findings_and_files_outside_the_project_are_left() {
    let library = "list=(a b)\necho $list[1]\n";
    let project = Project::with(&[
        ("elsewhere.zsh", library),
        ("app/run.sh", "#!/bin/bash\n. ../elsewhere.zsh\n"),
        ("app/a.sh", BROKEN),
    ]);
    let run = |args: &[&str]| {
        Outcome::of(project.command(SHDRIFT).current_dir(project.path("app")).args(args))
    };
    run(&[FIX, &["--ignore", "equals-expansion"]].concat()).expect_status(1);
    assert_eq!([project.read("elsewhere.zsh"), project.read("app/a.sh")], [library, BROKEN]);
}

#[test]
fn standard_input_is_printed_whether_or_not_it_is_fixed() {
    let project = Project::empty();
    for (input, output) in [(BROKEN, FIXED), (FIXED, FIXED)] {
        assert_eq!(
            project.shdrift_with_input(&[FIX, &["-"]].concat(), input).expect_status(0).stdout,
            output
        );
    }
    assert_eq!(project.root().read_dir().unwrap().count(), 0);
}

#[test]
fn git_applies_the_patch_from_the_root_and_from_a_subfolder() {
    let files = [
        ("sub/plain.sh", BROKEN),
        ("sub/two words.sh", "#!/bin/bash\necho ==="),
        ("sub/\"é\t\\.sh", "#!/bin/bash\r\n# a\rb\r\necho ===\r\n"),
    ];
    for (made_in, applied_in) in [(".", "."), ("sub", "sub"), ("sub", ".")] {
        let project = Project::with(&files).tracked();
        let patch =
            Outcome::of(project.command(SHDRIFT).current_dir(project.path(made_in)).args(DIFF));
        assert_eq!(project.read("sub/plain.sh"), BROKEN);
        project.write("fix.patch", patch.expect_status(1).stdout);
        project.git(&["-C", applied_in, "apply", project.path("fix.patch").to_str().unwrap()]);
        for (path, old) in files {
            assert_eq!(project.read(path), old.replace("===", "'==='"));
        }
        assert_eq!(project.shdrift(DIFF).expect_status(0).stdout, "");
    }
}

#[test]
fn json_and_sarif_hold_the_proven_edits() {
    let project = Project::with(&[("a.sh", BROKEN)]);
    let edits = |args: &[&str]| {
        project.check(&[&["--shell", "bash,zsh", "--verbose"], args].concat()).json()["findings"][0]
            ["fix"]
            .clone()
    };
    assert_eq!(text(&edits(&[])[0]["replacement"]), "'==='");
    assert!(edits(&["--no-run"])[0].is_null());
    let sarif = project.shdrift(&["check", "--shell", "bash,zsh", "--format", "sarif"]).json();
    let change = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    assert_eq!(text(&change["replacements"][0]["insertedContent"]["text"]), "'==='");
    assert_eq!(project.read("a.sh"), BROKEN);
}

#[test]
fn nothing_is_fixed_without_a_proof() {
    let project = Project::with(&[("a.sh", BROKEN)]);
    project.shdrift(&[FIX, &["--no-run"]].concat()).expect_status(2);
    let without_shells = Outcome::of(project.command(SHDRIFT).env("PATH", "/nowhere").args(FIX));
    without_shells.expect_status(1);
    assert_eq!(project.read("a.sh"), BROKEN);
}
