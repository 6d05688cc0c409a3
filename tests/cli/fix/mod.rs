//! `check --fix` and `check --diff`.

mod surroundings;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use rayon::prelude::*;

use crate::support::{Outcome, Project, SHDRIFT, text};

const BROKEN: &str = "#!/bin/bash\necho ===\n";
const FIXED: &str = "#!/bin/bash\necho '==='\n";
const FIX: &[&str] = &["check", "--fix", "--shell", "bash,zsh"];
const DIFF: &[&str] = &["check", "--diff", "--shell", "bash,zsh"];
/// The files that lie beside a script when it runs.
const INPUTS: [(&str, &str); 2] =
    [("data", "one\ttwo\n\nthree"), ("part.sh", "echo \"part $?\"\n")];

/// The lines of one case of `rewrites.txt` that do not have this mark.
fn script(shell: &str, lines: &str, without: char) -> String {
    let kept = lines.lines().filter(|line| !line.starts_with(without));
    kept.fold(format!("#!/usr/bin/env {shell}\n"), |script, line| script + &line[2..] + "\n")
}

/// All that a run of a script shows. The text of its complaints names lines, so it is left out.
#[derive(Debug, PartialEq)]
struct Behaviour {
    stdout: String,
    status: Option<i32>,
    has_complained: bool,
    files: BTreeMap<String, String>,
}

/// Only for scripts that are written here: it uses no sandbox.
fn behaviour(script: &str, shell: &str, is_piped: bool) -> Behaviour {
    let project = Project::with(&INPUTS);
    project.write("script.sh", script);
    let mut command = project.command(if shell == "sh" { "dash" } else { shell });
    command.env("ZDOTDIR", project.root()).env("LC_ALL", "C.UTF-8");
    match is_piped {
        true => command.stdin(File::open(project.path("script.sh")).unwrap()),
        false => command.arg("script.sh"),
    };
    let Outcome { stdout, status, stderr } = Outcome::of(&mut command);
    let file = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|it| it != "script.sh")?;
        Some((name, fs::read_to_string(entry.path()).ok()?))
    };
    let files = project.root().read_dir().unwrap().flatten().filter_map(file).collect();
    Behaviour { stdout, status, has_complained: !stderr.is_empty(), files }
}

#[test]
fn each_script_is_rewritten_to_do_the_same_in_both_shells_or_is_left() {
    let cases: Vec<&str> = include_str!("rewrites.txt").split("#### ").skip(1).collect();
    cases.par_iter().for_each(|case| {
        let (heading, lines) = case.split_once('\n').unwrap();
        let shells: Vec<&str> = heading.split(' ').take(2).collect();
        let (old, new) = (script(shells[0], lines, '+'), script(shells[0], lines, '-'));
        let project = Project::with(&[("script.sh", &old)]);
        let outcome = project.shdrift(&["check", "--fix", "--shell", &shells.join(",")]);
        assert_eq!(project.read("script.sh"), new, "{heading}\n{}", outcome.stdout);
        if let Some((_, reason)) = heading.split_once(" left: ") {
            assert!(outcome.stdout.contains(reason), "{heading}\n{}", outcome.stdout);
        }
        outcome.expect_status(i32::from(old == new));
        for shell in shells.iter().filter(|_| old != new) {
            let meant = behaviour(&old, shells[0], false);
            assert_eq!(behaviour(&new, shell, false), meant, "under {shell}:\n{new}");
        }
    });
}

#[test]
fn scripts_that_a_plain_rewrite_would_harm_keep_their_behaviour() {
    for line in include_str!("../../../corpus/harmful-fixes.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let (script, shells) = (text(&case["script"]), text(&case["shells"]));
        let project = Project::with(&[("a.sh", script)]);
        let report = project.check(&["--fix", "--shell", shells]).json();
        let fixed = project.read("a.sh");
        let run = |it| behaviour(it, shells.split(',').next().unwrap(), case["from_stdin"] == true);
        assert_eq!(run(&fixed), run(script), "{}:\n{fixed}", case["id"]);
        for left in
            report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note")
        {
            assert!(left["fix_declined"].is_string(), "{left:#}");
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

#[test]
fn each_way_of_fixing_says_why_a_fix_was_declined() {
    let script = "#!/bin/sh\nls &>/dev/null\n";
    let project = Project::with(&[("a.sh", script)]);
    let line = "Not fixed: a.sh:2 [redirect-syntax]: sh, the file's own shell, runs this without";
    let patch = project.shdrift(&["check", "--diff"]).expect_status(0);
    assert!(patch.stdout.is_empty() && patch.stderr.starts_with(line), "{patch:?}");
    assert!(project.shdrift(&["check", "--fix", "--format", "short"]).stderr.starts_with(line));
    let filtered = project.shdrift_with_input(&["check", "--fix", "-"], script);
    assert!(filtered.stdout == script && filtered.stderr.contains("own shell"), "{filtered:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_fix_leaves_no_draft_that_is_taken_for_a_script() {
    use std::os::unix::process::ExitStatusExt;

    // The draft is whole, and not yet in its place, when it is flushed.
    let interrupted = |signal: i32| {
        let project = Project::with(&[("a.sh", BROKEN)]);
        let mut command = project.command("strace");
        command.args(["-o", "/dev/null", "-e", &format!("inject=fsync:signal={signal}"), SHDRIFT]);
        assert_eq!(command.args(FIX).output().unwrap().status.signal(), Some(signal));
        project
    };
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let project = interrupted(signal);
        assert_eq!(project.read("a.sh"), FIXED);
        assert_eq!(project.root().read_dir().unwrap().count(), 1);
    }
    let killed = interrupted(libc::SIGKILL);
    assert_eq!(killed.root().read_dir().unwrap().count(), 2);
    assert_eq!(killed.check(&[]).json()["files"].as_array().unwrap().len(), 1);
}

#[test]
fn a_terminal_gets_no_live_escape_from_a_patch_or_a_fixed_script() {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    use std::io::Read;

    let project = Project::with(&[("a.sh", "#!/bin/bash\necho === '\x1b]0;title\x07'\n")]);
    assert!(project.shdrift(DIFF).stdout.contains("\x1b]0;title\x07"));
    for args in [DIFF, &[FIX, &["-"]].concat()] {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let name = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
        let mut command = project.command(SHDRIFT);
        command.args(args).stderr(Stdio::null()).stdin(File::open(project.path("a.sh")).unwrap());
        let mut child =
            command.stdout(File::options().write(true).open(name).unwrap()).spawn().unwrap();
        drop(command);
        // Linux reports the end of a terminal's output as an error.
        let mut shown = Vec::new();
        let _ = File::from(screen).read_to_end(&mut shown);
        child.wait().unwrap();
        assert!(String::from_utf8(shown).unwrap().contains("echo '===' '␛]0;title␇'"));
    }
}
