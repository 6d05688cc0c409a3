//! Which shell runs what, beside the real make and npm. `src/discover/hosts/tests.rs` compares the text.

use std::collections::BTreeSet;

use super::{WORKFLOW, alarms, make, npm_run, package, workflow};
use crate::support::Project;

/// Prints its label and its shell, and draws an alarm only under sh.
fn probe(label: &str) -> String {
    format!("echo {label} $0 >&2; source /dev/null; true")
}

/// The labels of the probes that sh ran, and how many ran in all.
fn run_by_sh(stderr: &str) -> (BTreeSet<String>, usize) {
    let reports = || stderr.lines().filter_map(|it| it.strip_prefix("at:")?.split_once(' '));
    let by_sh = reports().filter(|it| matches!(it.1, "sh" | "/bin/sh"));
    (by_sh.map(|it| it.0.to_owned()).collect(), reports().count())
}

/// Each alarm as `path:line`.
fn blamed(project: &Project) -> BTreeSet<String> {
    alarms(project, &[]).iter().map(|it| it.rsplit_once(':').unwrap().0.to_owned()).collect()
}

/// In the text, `PROBE` stands for a probe, and a line `--- PATH` starts another file.
#[track_caller]
fn assert_as_under_make(makefile: &str) {
    let project = Project::empty();
    for file in format!("Makefile\n{makefile}").split("--- ") {
        let (path, text) = file.split_once('\n').unwrap();
        let with_probe = |(line, number): (&str, usize)| {
            line.replace("PROBE", &probe(&format!("at:{path}:{number}")).replace('$', "$$"))
        };
        project
            .write(path, text.split_inclusive('\n').zip(1..).map(with_probe).collect::<String>());
    }
    let stderr = make(&project, &[]).expect_status(0).stderr;
    assert_eq!(
        (blamed(&project), makefile.matches("PROBE").count()),
        run_by_sh(&stderr),
        "{makefile}"
    );
}

#[test]
fn make_chooses_the_same_shell() {
    for makefile in [
        "a:\n\tPROBE\n",
        "SHELL ?= /bin/bash\na:\n\tPROBE",
        "a:\n\tPROBE\nSHELL = /usr/bin/env bash",
        "A := $(shell PROBE)\nSHELL := /bin/bash\nB := $(shell PROBE)\na:\n\tPROBE\n",
        "A = $(shell PROBE)\nSHELL := /bin/bash\na:\n\ttrue $(A)\n",
        "all: a c\na: SHELL := /bin/bash\na: b\n\tPROBE\nb:\n\tPROBE\nc:\n\tPROBE\n",
        "a: SHELL := /bin/bash\na: b.x\n%.x:\n\tPROBE\n",
        "all: a.x b\n%.x: SHELL := /bin/bash\na.x:\n\tPROBE\nb:\n\tPROBE\n",
        "override SHELL := /bin/bash\nSHELL := /bin/sh\na:\n\tPROBE\n",
        "A = 1\nifeq ($(A),2)\nSHELL := /bin/bash\nendif\na:\n\tPROBE\n",
        "a:\n\tPROBE\ninclude b.mk\n--- b.mk\nSHELL := /bin/bash\n",
        "all: a\ninclude b.mk\n--- b.mk\na:\n\tPROBE\n",
        "SHELL := /bin/bash\nall: a\ninclude sub/Makefile\n--- sub/Makefile\na:\n\tPROBE\n",
        "export SHELL := /bin/bash\na:\n\t$(MAKE) -C sub\n--- sub/Makefile\na:\n\tPROBE\n",
        "$(eval SHELL := /bin/bash)\na:\n\tPROBE\n",
    ] {
        assert_as_under_make(makefile);
    }
}

#[test]
fn so_does_a_make_that_is_newer_than_the_one_of_macos() {
    if make(&Project::empty(), &["--version"]).stdout.starts_with("GNU Make 3.") {
        return;
    }
    for makefile in [
        "A != PROBE\nSHELL := /bin/bash\na:\n\tPROBE\n",
        "a: private SHELL := /bin/bash\na: b\n\tPROBE\nb:\n\tPROBE\n",
        ".ONESHELL:\n.RECIPEPREFIX = >\na:\n>if true; then\n>  PROBE\n>fi\n",
        "\u{feff}SHELL := /bin/bash\r\na:\r\n\tPROBE\r\n",
        "\u{feff}a:\r\n\ttrue \\\r\n\t&& PROBE\r\n",
    ] {
        assert_as_under_make(makefile);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn make_starts_a_simple_echo_without_its_shell() {
    let dash = format!("SHELL = {}", crate::support::installed("dash").display());
    for (start, recipe) in
        [("", "echo -e 'a'"), (".SHELLFLAGS = -ec", "echo -e a"), (&dash, "echo -e a")]
    {
        let project = Project::with(&[("Makefile", &format!("{start}\na:\n\t{recipe}\n"))]);
        let prints_the_option = make(&project, &[]).expect_status(0).stdout == "-e a\n";
        assert_eq!(alarms(&project, &[]).len(), usize::from(prints_the_option), "{start}");
    }
}

#[test]
fn npm_chooses_the_same_shell() {
    let (bash, workspace) = ("script-shell=/bin/bash\n", r#"{"workspaces": ["ap*"]}"#);
    for others in [
        &[][..],
        &[("app/.npmrc", bash)],
        &[("app/.npmrc", "\u{feff}script-shell = \"/bin/bash\"\r\n")],
        &[("app/.npmrc", "script-shell=sh\nscript-shell=bash;why\n[other]\nscript-shell=sh")],
        &[("app/.npmrc", "; script-shell=bash\nscript-shell=\n")],
        &[(".npmrc", bash), ("package.json", "{}")],
        &[(".npmrc", bash), ("package.json", workspace)],
        &[("app/.npmrc", bash), ("package.json", workspace)],
    ] {
        let project = Project::with(others);
        let manifest = package(&probe("at:app/package.json:3"));
        project.write(
            "app/package.json",
            format!("\u{feff}{}", manifest.trim().replace('\n', "\r\n")),
        );
        let stderr = npm_run(&project, "app").expect_status(0).stderr;
        assert_eq!((blamed(&project), 1), run_by_sh(&stderr), "{others:?}");
    }
}

#[test]
fn the_way_that_a_host_is_saved_moves_no_finding() {
    let steps = "- shell: sh\n  run: |\n    true \\\n      && source /dev/null";
    for (path, text, place) in [
        ("Makefile", "a:\n\ttrue \\\n\t&& source /dev/null\n".to_owned(), "3:5"),
        ("Dockerfile", "FROM debian:12\nRUN true \\\n && source /dev/null\n".to_owned(), "3:5"),
        (WORKFLOW, workflow("ubuntu-24.04", steps), "9:16"),
        ("package.json", package("echo \"é\" && source /dev/null"), "3:26"),
    ] {
        let for_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for saved in [&*text, text.trim_end(), &for_windows, for_windows.trim_end()] {
            let found = alarms(&Project::with(&[(path, saved)]), &[]);
            assert_eq!(found, [format!("{path}:{place} bash-builtin")], "{saved:?}");
        }
    }
}

/// BuildKit takes the line ends off instructions, but keeps those of a here-document.
#[test]
fn a_here_document_that_is_the_script_keeps_its_carriage_returns() {
    let found = |instruction: &str| {
        let text = format!("FROM debian:12\nRUN true\n{instruction}\nmkdir a\nmkdir b\nEND\n");
        alarms(&Project::with(&[("Dockerfile", &text.replace('\n', "\r\n"))]), &[])
    };
    assert_eq!(found("RUN <<END"), ["Dockerfile:4:1 carriage-return"]);
    assert_eq!(found("RUN cat <<END"), [""; 0]);
}
