//! Directives in comments, and the baseline.

use std::fs;

use serde_json::json;

use crate::support::{Outcome, Project, SHDRIFT, text};

const FAULTY: &str = "#!/bin/bash\nname=ITerm\necho \"${name:l}\"\n";
const NONE: [&str; 0] = [];

/// The findings in a bash script with these lines from line 3 on.
fn findings_in(lines: &str, args: &[&str]) -> Vec<String> {
    let project = Project::with(&[("a", &format!("#!/bin/bash\nx=ITerm\n{lines}\n"))]);
    project.check(&[&["--no-run"], args].concat()).findings()
}

#[test]
fn an_ignore_covers_the_whole_next_command_and_no_more() {
    let lines = "# shdrift ignore=zsh-modifier -- why not\n\n# more words\n\
        if true; then\n  echo ${x:l}\nfi\necho ${x:u}";
    assert_eq!(findings_in(lines, &[]), ["a:9 zsh-modifier"]);
}

#[test]
fn an_ignore_covers_its_commands_heredoc() {
    let lines = "# shdrift ignore=zsh-modifier\ncat <<END\n${x:l}\nEND\necho ${x:u}";
    assert_eq!(findings_in(lines, &[]), ["a:7 zsh-modifier"]);
}

#[test]
fn an_ignore_inside_a_command_covers_the_next_line() {
    let lines = "list=(\n  # shdrift ignore=portability\n  ${x:l}\n  ${x:u}\n)\necho ${x:u}";
    assert_eq!(findings_in(lines, &[]), ["a:6 zsh-modifier", "a:8 zsh-modifier"]);
}

#[test]
fn an_ignore_after_code_covers_its_own_line() {
    let lines = "echo ${x:l} # shdrift ignore=zsh-modifier\necho ${x:u}";
    assert_eq!(findings_in(lines, &[]), ["a:4 zsh-modifier"]);
}

#[test]
fn an_ignore_for_the_file_may_stand_anywhere() {
    let lines = "echo ${x:l}\n# shdrift ignore-file=zsh-modifier\n:\necho ${x:u}";
    assert_eq!(findings_in(lines, &[]), NONE);
}

#[test]
fn text_that_only_looks_like_a_directive_hides_nothing() {
    let lines = "echo '\n# shdrift ignore-file=zsh-modifier\n' ${x:l}";
    assert_eq!(findings_in(lines, &[]), ["a:5 zsh-modifier"]);
}

#[test]
fn an_unused_ignore_is_a_note_only_when_its_rule_ran() {
    let lines = "# shdrift ignore=zsh-modifier\necho fine";
    assert_eq!(findings_in(lines, &[]), ["a:3 unused-ignore"]);
    assert_eq!(findings_in(lines, &["--ignore", "zsh-modifier"]), NONE);
    assert_eq!(findings_in("# shdrift ignore=zsh-modifier,unused-ignore\n:", &[]), NONE);
    assert_eq!(findings_in("# shdrift ignore=observed-difference\n:", &[]), NONE);
}

#[test]
fn a_misspelt_ignore_is_a_note_and_hides_nothing() {
    let found = findings_in("# shdrift ignore=zsh-modifer\necho ${x:l}", &[]);
    assert_eq!(found, ["a:3 malformed-directive", "a:4 zsh-modifier"]);
}

#[test]
fn directives_name_a_shell_and_a_source_target() {
    for tool in ["shdrift", "shellcheck"] {
        let main = format!(
            "# {tool} shell=bash\n# {tool} source-path=SCRIPTDIR/more\n:\n\
             # {tool} source=lib/a.zsh\nsource \"$(locate)\"\nsource b.zsh\n"
        );
        let library = "x=ITerm\necho ${x:l}\n";
        let files = [("main.sh", main.as_str()), ("lib/a.zsh", library), ("more/b.zsh", library)];
        let found = Project::with(&files).check(&["--no-run"]).findings();
        assert_eq!(found, ["lib/a.zsh:2 zsh-modifier", "more/b.zsh:2 zsh-modifier"], "{tool}");
    }
}

fn with_baseline(files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    project.shdrift(&["check", "--write-baseline", "known.json"]).expect_status(0);
    project
}

fn new_findings(project: &Project) -> Vec<String> {
    project.check(&["--no-run", "--baseline", "known.json"]).findings()
}

#[test]
fn a_baseline_survives_moved_indented_and_edited_lines() {
    let project = with_baseline(&[("a.sh", FAULTY)]);
    let recorded = project.read("known.json");
    project.write("a.sh", "#!/bin/bash\n\n# a comment\nname=ITerm\n{\n\techo  \"${name:l}\"\n}\n");
    assert_eq!(new_findings(&project), NONE);
    project.shdrift(&["check", "--write-baseline", "known.json"]).expect_status(0);
    assert_eq!(project.read("known.json"), recorded);

    project.write("a.sh", "#!/bin/bash\nname=ITerm\necho \"it is ${name:l}\" >&2\n");
    let report = project.check(&["--baseline", "known.json"]).expect_status(0).json();
    assert_eq!(report["baselined"], 1);
}

#[test]
fn a_second_copy_of_a_known_fault_is_new() {
    let project = with_baseline(&[("a.sh", FAULTY)]);
    project.write("a.sh", format!("{FAULTY}echo \"${{name:l}}\"\n"));
    assert_eq!(new_findings(&project), ["a.sh:4 zsh-modifier"]);

    project.write("a.sh", FAULTY.replace("echo", "ls \"${name:l}\"\necho"));
    project.write("b.sh", FAULTY);
    assert_eq!(new_findings(&project), ["a.sh:3 zsh-modifier", "b.sh:3 zsh-modifier"]);
}

#[test]
fn a_baseline_records_what_a_proof_demoted() {
    let project = with_baseline(&[("a.sh", &FAULTY.replace("ITerm", "iterm"))]);
    let proven = project.check(&[]).expect_status(0).json();
    assert_eq!(proven["findings"][0]["proof"]["verdict"], "same");
    project.check(&["--no-run"]).expect_status(1);
    assert_eq!(new_findings(&project), NONE);
}

#[test]
fn a_configured_baseline_holds_from_any_folder() {
    let project = with_baseline(&[("lib/a.sh", FAULTY)]);
    project.write("shdrift.toml", "baseline = 'known.json'");
    let check_in_lib = |project: &Project| {
        Outcome::of(project.command(SHDRIFT).arg("check").current_dir(project.path("lib")))
    };
    check_in_lib(&project).expect_status(0);
    let project = project.tracked();
    fs::rename(project.path("known.json"), project.path("lib/moved.json")).unwrap();
    check_in_lib(&project).expect_complaint(&["known.json", "No such file"]);
    project.check(&["--baseline", "lib/moved.json"]).expect_status(0);
}

#[test]
fn a_baseline_has_one_sorted_line_for_each_fault() {
    let twice = format!("{FAULTY}echo \"${{name:l}}\"\n");
    let project = with_baseline(&[("b.sh", FAULTY), ("a.sh", &twice)]);
    let expected = r#"{
  "kind": "shdrift-baseline",
  "schema": 1,
  "findings": [
    {"path":"a.sh","rule":"zsh-modifier","code":"${name:l}","context":"echo \"${name:l}\"","count":2},
    {"path":"b.sh","rule":"zsh-modifier","code":"${name:l}","context":"echo \"${name:l}\"","count":1}
  ]
}
"#;
    assert_eq!(project.read("known.json"), expected);
}

#[test]
fn writing_a_baseline_loses_nothing() {
    let project = with_baseline(&[("a.sh", FAULTY)]);
    let recorded = project.read("known.json");
    project.shdrift(&["check", "--write-baseline", "a.sh"]).expect_complaint(&["not a baseline"]);
    assert_eq!(project.read("a.sh"), FAULTY);
    project.shdrift(&["check", "--write-baseline=known.json", "typo"]).expect_complaint(&["typo"]);
    project.shdrift(&["check", "--write-baseline=known.json", "--baseline=known.json"]);
    assert_eq!(project.read("known.json"), recorded);
}

#[test]
fn a_baseline_that_cannot_be_read_is_an_error() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    for (content, cause) in [
        ("{\n<<<<<<< HEAD\n", "line 2"),
        (r#"{"schema": 1, "findings": []}"#, "--write-baseline"),
        (r#"{"kind": "shdrift-baseline", "schema": 2}"#, "schema 1"),
    ] {
        project.write("known.json", content);
        project.check(&["--baseline", "known.json"]).expect_complaint(&["known.json", cause]);
    }
}

#[test]
fn a_baseline_follows_a_file_that_was_moved_or_renamed() {
    let other = FAULTY.replace(":l", ":u");
    let project = with_baseline(&[("a.sh", FAULTY), ("b.sh", &other), ("lib/x", "")]).tracked();
    project.git(&["mv", "a.sh", "renamed.sh"]);
    project.git(&["mv", "b.sh", "lib/b.sh"]);
    project.write("lib/b.sh", other.replace("echo", "echo edited"));
    for paths in [&["."][..], &["--only-shell-files", "renamed.sh"], &["lib"]] {
        let outcome = project.check(&[&["--no-run", "--baseline=known.json"], paths].concat());
        assert_eq!(outcome.expect_status(0).json()["unmatched_baseline"], json!([]));
    }
    project.write("z-copy.sh", FAULTY);
    assert_eq!(new_findings(&project), ["z-copy.sh:3 zsh-modifier"]);
}

#[test]
fn entries_that_match_nothing_are_named_where_the_run_looked_for_them() {
    let project = with_baseline(&[("fixed.sh", FAULTY), ("gone.sh", FAULTY), ("kept.sh", FAULTY)]);
    project.write("fixed.sh", "#!/bin/bash\n");
    fs::remove_file(project.path("gone.sh")).unwrap();
    let unmatched = |args: &[&str]| -> Vec<String> {
        let outcome = project.check(&[&["--no-run", "--baseline=known.json"], args].concat());
        let report = outcome.expect_status(0).json();
        let entries = report["unmatched_baseline"].as_array().unwrap();
        entries.iter().map(|it| text(&it["path"]).to_owned()).collect()
    };
    assert_eq!(unmatched(&[]), ["fixed.sh", "gone.sh"]);
    assert_eq!(unmatched(&["--only-shell-files", "fixed.sh"]), ["fixed.sh"]);
    assert_eq!(unmatched(&["--only-shell-files", "kept.sh"]), NONE);
    assert_eq!(unmatched(&["--ignore", "zsh-modifier"]), NONE);
    let output = project.shdrift(&["check", "--baseline=known.json"]).expect_status(0).stdout;
    let named = "2 entries no longer match (fixed.sh zsh-modifier `${name:l}`, gone.sh";
    assert!(output.contains(named), "{output}");
}

/// Three uses of one mistake, on lines 4, 5 and 6.
const USES: &str = "#!/bin/bash\nshow() {\n  local words='a b'\n  printf '[%s]' $words # one\n  \
    set -- $words # two\n  for it in $words; do echo \"$it\"; done\n}\nshow\n";

fn short_report(script: &str, args: &[&str]) -> String {
    let project = Project::with(&[("a.sh", script)]);
    let check = ["check", "--no-run", "--format=short", "--shell=zsh"];
    project.shdrift(&[&check[..], &["--write-baseline=known.json"]].concat()).expect_status(0);
    project.shdrift(&[&check, args].concat()).stdout
}

#[test]
fn a_directive_or_entry_for_the_first_use_covers_all_and_one_for_a_later_use_only_that() {
    let ignoring = |mark: &str| USES.replace(mark, "# shdrift ignore=portability");
    for (output, expected) in [
        (short_report(USES, &[]), "(3 uses, on lines 4, 5, 6)"),
        (short_report(USES, &["--baseline=known.json"]), "1 by the baseline, and 2 later uses"),
        (short_report(&ignoring("# one"), &[]), "1 by directives, and 2 later uses"),
        (short_report(&ignoring("# two"), &[]), "(2 uses, on lines 4, 6)"),
        (short_report(&ignoring("# two"), &[]), "1 later use by directives"),
    ] {
        assert!(output.contains(expected) && !output.contains("unused-ignore"), "{output}");
    }
}
