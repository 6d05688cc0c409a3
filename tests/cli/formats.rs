//! What each report format shows, and that text from scripts stays text in it.

use serde_json::json;

use crate::support::{Outcome, Project, SHDRIFT, text};

const FORMATS: [&str; 5] = ["pretty", "short", "json", "github", "sarif"];

/// A bash script that sources a library written for zsh.
fn chained() -> Project {
    Project::with(&[
        ("bin/main.sh", "#!/bin/bash\nsource \"$(dirname \"$0\")/../my lib.zsh\"\nlower ITerm\n"),
        ("my lib.zsh", "lower() {\n\techo \"é ${1:l}\"\n}\n"),
    ])
}

fn report(project: &Project, format: &str) -> String {
    project.shdrift(&["check", "--format", format]).expect_status(1).stdout
}

#[track_caller]
fn assert_holds(output: &str, parts: &[&str]) {
    for part in parts {
        assert!(output.contains(part), "no `{part}` in:\n{output}");
    }
}

#[test]
fn pretty_shows_the_code_the_chain_and_both_outputs() {
    let output = report(&chained(), "pretty");
    assert_holds(&output, &["error[zsh-modifier]", "my lib.zsh:2:10", "2 │ echo \"é ${1:l}\""]);
    assert_holds(&output, &["bin/main.sh:1", "bin/main.sh:2", "help:", "shdrift compare"]);
    assert_holds(
        &output,
        &["Checked 2 files: 1 error.", "Proofs: 1 showed that the shells differ"],
    );
    let is_side_by_side =
        |line: &str| ["ITerm", "│", "iterm"].iter().all(|part| line.contains(part));
    assert!(output.lines().any(is_side_by_side), "{output}");
}

#[test]
fn the_probe_that_verbose_shows_replays() {
    let project = chained();
    let output = project.shdrift(&["check", "--verbose"]).stdout;
    let probe = output.split_once("  probe: ").unwrap().1.split_once("   help: ").unwrap().0;
    project.write("probe", probe);
    assert_holds(&project.shdrift(&["compare", "probe"]).expect_status(1).stdout, &["iterm"]);
}

#[test]
fn short_starts_with_the_place() {
    assert!(report(&chained(), "short").starts_with("my lib.zsh:2:10: error[zsh-modifier]: "));
}

#[test]
fn json_counts_columns_in_characters() {
    let report = chained().check(&[]).json();
    let finding = &report["findings"][0];
    let range = ["line", "column", "end_line", "end_column"].map(|field| &finding[field]);
    assert_eq!(json!(range), json!([2, 10, 2, 16]));
    let chain = json!([{"path": "bin/main.sh", "line": 1}, {"path": "bin/main.sh", "line": 2}]);
    assert_eq!((&report["schema"], &finding["chain"]), (&json!(1), &chain));
}

#[test]
fn a_clean_run_prints_one_line() {
    let project = Project::with(&[("a.sh", "#!/bin/sh\necho hi\n")]);
    assert_eq!(project.shdrift(&["check"]).expect_status(0).stdout, "Checked 1 file: no faults.\n");
    for format in FORMATS {
        assert_eq!(project.shdrift(&["check", "--format", format]).expect_status(0).stderr, "");
    }
}

#[test]
fn notes_bury_nothing() {
    let notes = "# shdrift ignore=zsh-modifier\n:\n".repeat(100);
    let project = Project::with(&[("a.sh", &format!("#!/bin/bash\n{notes}echo ${{1:l}}\n"))]);
    for format in ["pretty", "short"] {
        let output = report(&project, format);
        assert_eq!(output.matches("note[").count(), 1, "{output}");
        assert_holds(&output, &["error[zsh-modifier]", "99 more notes"]);
    }
    let full = project.shdrift(&["check", "--format=short", "--verbose"]).stdout;
    assert_eq!(full.matches("note[").count(), 100);
}

#[test]
fn a_hint_says_when_findings_come_of_overriding_a_shebang() {
    let project = Project::with(&[
        ("run", "#!/bin/bash\necho \"${1,,}\"\n"),
        ("own", "#!/bin/bash\necho \"${1:l}\"\n"),
        ("lib.sh", "lower() { echo \"${1,,}\"; }\n"),
    ]);
    let check = |path| {
        project.shdrift(&["check", "--no-run", "--shell=bash,zsh", path]).expect_status(1).stdout
    };
    assert_holds(
        &check("."),
        &["Hint: `--shell` overrode the shebang of 1 script, which led to 1 of"],
    );
    assert!(!check("lib.sh").contains("Hint") && !check("own").contains("Hint"));
}

#[test]
fn a_long_line_is_cut_around_each_finding() {
    let padding = "é".repeat(5000);
    let line = format!("echo {padding} ${{1:l}} {padding}");
    let project = Project::with(&[("a.sh", &format!("#!/bin/bash\n{line}\n"))]);
    let output = project.shdrift(&["check", "--no-run"]).expect_status(1).stdout;
    assert_holds(&output, &["a.sh:2:5007", "│ …é", "é ${1:l} é", "é…"]);
    assert!(output.len() < 2000, "{output}");
}

#[test]
fn colour_needs_a_terminal_and_no_no_color() {
    let project = chained();
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = project.command(SHDRIFT);
        Outcome::of(command.arg("check").envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn control_characters_are_shown_and_never_sent() {
    let controls = "\x1b]0;title\x07\u{9b}2J\u{202e}\x0c\x7f";
    let script = format!("#!/bin/bash\nx='{controls}A'; echo \"${{x:l}}\"\n");
    let project = Project::with(&[(&format!("a{controls}.sh"), &script)]);
    for format in FORMATS {
        let mut command = project.command(SHDRIFT);
        command.args(["check", "-v", "--format", format, ".", controls]).env("CLICOLOR_FORCE", "1");
        let Outcome { stdout, stderr, .. } = Outcome::of(&mut command).expect_status(2);
        let output = stdout + &stderr;
        assert_holds(&output, &["zsh-modifier", "␛]0;title␇<U+009B>2J<U+202E>␌␡"]);
        for control in ["\x1b]", "\x07", "\u{9b}", "\u{202e}", "\x0c", "\x7f"] {
            assert!(!output.contains(control), "{format} sends {control:?}");
        }
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let project = chained();
    for format in FORMATS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(SHDRIFT);
        command.args(["check", "--no-run", "--format", format]).stdout(writer);
        assert_eq!(Outcome::of(&mut command).expect_status(1).stderr, "");
    }
}

/// The lines that GitHub's runner would read commands from.
fn live_lines(log: &str) -> Vec<&str> {
    let token = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    log.split_once(&format!("\n::{token}::\n")).unwrap().1.lines().collect()
}

#[test]
fn github_annotates_the_fault_and_the_lines_that_cause_it() {
    let project = chained().tracked();
    project.write("summary.md", "earlier\n");
    let mut command = project.command(SHDRIFT);
    command.args(["check", "--format=github", ".."]).current_dir(project.path("bin"));
    let log = Outcome::of(command.env("GITHUB_STEP_SUMMARY", project.path("summary.md"))).stdout;
    let heads: Vec<_> =
        live_lines(&log).iter().map(|l| l.split(",endLine").next().unwrap()).collect();
    let expected = [
        "::error file=my lib.zsh,line=2",
        "::notice file=bin/main.sh,line=1",
        "::notice file=bin/main.sh,line=2",
    ];
    assert_eq!(heads, expected);
    assert_holds(&project.read("summary.md"), &["earlier\n", "`zsh-modifier`", "ITerm", "iterm"]);
}

#[test]
fn github_obeys_nothing_that_a_script_or_its_name_says() {
    let script =
        "#!/bin/bash\nx='100%\n::error::A ##[error]B\n```\n<img src=C>'; echo \"${x:l}\"\n";
    let project = Project::with(&[("::a,b%\n##[c]<i>.sh", script)]);
    let mut command = project.command(SHDRIFT);
    command.args(["check", "--format=github"]).env("GITHUB_STEP_SUMMARY", "summary.md");
    let log = Outcome::of(&mut command).expect_status(1).stdout;
    let [annotation] = live_lines(&log)[..] else { panic!("{log}") };
    assert!(annotation.starts_with("::error file=%3A%3Aa%2Cb%25%0A## [c]<i>.sh,line=5,"), "{log}");
    assert!(annotation.contains("100%25") && !annotation.contains("##["), "{log}");
    let summary = project.read("summary.md");
    assert_holds(&summary, &["<img src=C>", "&lt;i&gt;"]);
    assert!(!outside_fences(&summary).contains("<i"), "{summary}");
}

/// A fence ends at a line of at least as many backquotes as opened it.
fn outside_fences(markdown: &str) -> String {
    let mut fence = None;
    let is_outside = |line: &&str| {
        let backquotes = line.bytes().take_while(|&byte| byte == b'`').count();
        fence = match fence {
            None => (backquotes >= 3).then_some(backquotes),
            Some(opening) => (backquotes < opening).then_some(opening),
        };
        fence.is_none()
    };
    markdown.lines().filter(is_outside).collect()
}

#[test]
fn a_step_summary_stays_within_githubs_limit() {
    let project = chained();
    project.write("summary.md", "x".repeat(999_800));
    let mut command = project.command(SHDRIFT);
    command.args(["check", "--format=github"]).env("GITHUB_STEP_SUMMARY", "summary.md");
    Outcome::of(&mut command).expect_status(1);
    let added = &project.read("summary.md")[999_800..];
    assert!(added.contains("no room for more") && !added.contains("###"), "{added}");
}

#[test]
fn sarif_holds_the_rule_the_place_and_the_chain() {
    let log = chained().shdrift(&["check", "--format=sarif"]).expect_status(1).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        (&log["version"], &run["columnKind"]),
        (&json!("2.1.0"), &json!("unicodeCodePoints"))
    );
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&rule["id"], &result["level"]), (&json!("zsh-modifier"), &json!("error")));
    assert_holds(text(&rule["help"]["markdown"]), &["## Write instead"]);

    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20lib.zsh");
    assert_eq!(place["region"]["startColumn"], 10);
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let uris: Vec<_> = steps
        .iter()
        .map(|s| text(&s["location"]["physicalLocation"]["artifactLocation"]["uri"]))
        .collect();
    assert_eq!(uris, ["bin/main.sh", "bin/main.sh", "my%20lib.zsh"]);
    assert_eq!(result["relatedLocations"][1]["id"], 2);

    let message = text(&result["message"]["text"]);
    assert_holds(message, &["[bin/main.sh:2](2)"]);
    assert!(!message.replace("{{", "").replace("}}", "").contains(['{', '}']), "{message}");
}

#[test]
fn explain_lists_every_rule_and_sets_its_page() {
    let project = Project::empty();
    let list = project.shdrift(&["explain"]).expect_status(0).stdout;
    for page in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap() {
        let name = page.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        assert_holds(&list, &[&format!("  {name} ")]);
        let page = project.shdrift(&["explain", &name]).expect_status(0).stdout;
        assert!(page.starts_with(&name) && !page.contains("```"), "{page}");
    }
    let page = project.shdrift(&["explain", "zsh-modifier"]).stdout;
    assert_holds(&page, &["zsh prints:\n    iterm\n", "Write instead"]);
    project.shdrift(&["explain", "zsh-modifer"]).expect_complaint(&["did you mean `zsh-modifier`"]);
}
