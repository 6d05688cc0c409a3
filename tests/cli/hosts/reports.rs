//! Directives, the baseline, formats and proofs, for findings in hosts.

use serde_json::json;

use super::{WORKFLOW, alarms, package, workflow};
use crate::support::{Project, text};

const IGNORE: &str = "shdrift ignore=bash-builtin";

#[test]
fn a_directive_covers_what_follows_it_in_each_host() {
    let (one, two) = ("pushd /", "popd");
    let steps = |text: &str| workflow("ubuntu-24.04", &text.replace("- run", "- shell: sh\n  run"));
    for (path, text, left) in [
        ("Makefile", format!("# {IGNORE}\na:\n\ttrue\n\t{one}\nb:\n\t{two}\n"), 6),
        ("Makefile", format!("a:\n\t@# {IGNORE}\n\t{one}\n\t{two}\n"), 4),
        ("Makefile", format!("a:\n\t{one} # {IGNORE}\n\t{two}\n"), 3),
        (
            "Dockerfile",
            format!("FROM debian:12\n# {IGNORE}\nRUN true \\\n && {one}\nRUN {two}\n"),
            5,
        ),
        (
            "Dockerfile",
            format!("FROM debian:12\nRUN true; \\\n # {IGNORE}\n {one}; \\\n {two}\n"),
            5,
        ),
        (WORKFLOW, steps(&format!("# {IGNORE}\n- run: {one}\n- run: {two}")), 10),
        (WORKFLOW, steps(&format!("- run: |\n    # {IGNORE}\n    {one}\n    {two}")), 10),
        (
            "package.json",
            format!("{{\"scripts\": {{\n\"a\": \"{one} # {IGNORE}\",\n\"b\": \"{two}\"}}}}"),
            3,
        ),
    ] {
        let report = Project::with(&[(path, &text)]).check(&["--no-run"]);
        assert_eq!(report.findings(), [format!("{path}:{left} bash-builtin")], "{text}");
        assert_eq!(report.json()["ignored"], 1, "{text}");
    }
}

#[test]
fn in_markdown_a_directive_is_an_html_comment() {
    let block = "```sh\npip install .[dev]\n```\n";
    let page =
        format!("<!-- shdrift ignore=glob-no-match -->\n{block}\n{}", block.replace("dev", "all"));
    let found = alarms(&Project::with(&[("README.md", &page)]), &["--target", "macos"]);
    assert_eq!(found, ["README.md:7:13 glob-no-match"]);
}

#[test]
fn a_directive_names_the_shell_of_a_whole_host() {
    let project = Project::with(&[("Makefile", "# shdrift shell=bash\na:\n\tpushd /\n")]);
    assert_eq!(project.check(&[]).expect_status(0).findings(), [""; 0]);
}

#[test]
fn the_baseline_knows_a_finding_that_has_moved() {
    let (recipe, manifest) = ("a:\n\tpushd /\n", package("pushd /"));
    let project = Project::with(&[("Makefile", recipe), ("package.json", &manifest)]);
    project.shdrift(&["check", "--no-run", "--write-baseline", "known.json"]).expect_status(0);
    project.write("Makefile", format!("new:\n\tpopd\n{recipe}"));
    project.write("package.json", format!("\n\n{manifest}"));
    let report = project.check(&["--no-run", "--baseline", "known.json"]);
    assert_eq!(report.findings(), ["Makefile:2 bash-builtin"]);
    assert_eq!(report.json()["baselined"], 2);
}

#[test]
fn every_format_points_into_the_host() {
    let project =
        Project::with(&[("Makefile", "a:\n\t@echo \"é $$x\" \\\n\t  && echo é $${x:0:2}\n")]);
    let report =
        |format| project.shdrift(&["check", "--no-run", "--format", format]).expect_status(1);
    for (format, parts) in [
        ("pretty", ["Makefile:3:14", "&& echo é $${x:0:2}"]),
        ("short", ["Makefile:3:14: ", "[bash-expansion]"]),
        ("github", ["file=Makefile,line=3,", "col=14,"]),
    ] {
        let output = report(format).stdout;
        assert!(parts.iter().all(|it| output.contains(it)), "{output}");
    }
    let (json, sarif) = (report("json").json(), report("sarif").json());
    let range = ["line", "column", "end_line", "end_column"].map(|it| &json["findings"][0][it]);
    assert_eq!(json!(range), json!([3, 14, 3, 23]));
    assert_eq!(json["files"][0]["host"], "Makefile");
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    let range = ["startLine", "startColumn", "endColumn"].map(|it| &place["region"][it]);
    assert_eq!(json!([&place["artifactLocation"]["uri"], range]), json!(["Makefile", [3, 14, 23]]));
}

#[test]
fn a_proof_runs_the_text_that_the_shell_gets() {
    for (path, host) in [
        ("Makefile", "DIR = out\na:\n\t@mkdir -p \"$(DIR)\"/{a,b}\n".to_owned()),
        ("Dockerfile", "FROM debian:12\nRUN mkdir -p \"out\"/\\\n{a,b}\n".to_owned()),
        (WORKFLOW, workflow("ubuntu-24.04", "- shell: sh\n  run: \"mkdir -p \\\"out\\\"/{a,b}\"")),
        ("package.json", package("mkdir -p \"out\"/{a,b}")),
    ] {
        let report = Project::with(&[(path, &host)]).check(&[]).expect_status(1).json();
        let proof = &report["findings"][0]["proof"];
        assert_eq!(proof["verdict"], "differs", "{report:#}");
        assert!(text(&proof["runs"][0]["stdout"]).contains("[out/{a,b}]"), "{proof:#}");
    }
}

#[test]
fn a_host_that_is_not_read_is_counted() {
    let hosts = [
        (".github/workflows/ci.yml", "jobs:\n  a: [\n", "workflow: line"),
        (".gitlab-ci.yml", "a:\n  script: source x\n", "GitLab CI"),
        ("Dockerfile", "FROM debian\n{% if x %}\n", "line 2 is no instruction"),
        ("Makefile", "a:\n    run\n", "line 2: it is no rule"),
        ("justfile", "a:\n  source x\n", "a justfile"),
        ("package.json", "{\"scripts\": {},}", "trailing comma"),
    ];
    let project = Project::with(&hosts.map(|it| (it.0, it.1)));
    project.write("a.sh", "#!/bin/sh\ntrue\n");
    let report = project.check(&[]).expect_status(0).json();
    assert_eq!(report["not_covered"].as_array().unwrap().len(), hosts.len(), "{report:#}");
    for (at, (path, _, reason)) in hosts.into_iter().enumerate() {
        let entry = &report["not_covered"][at];
        assert!(entry["path"] == path && text(&entry["reason"]).contains(reason), "{entry}");
    }
}
