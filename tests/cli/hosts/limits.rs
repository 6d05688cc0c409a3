//! Hosts past a stated limit are refused, and the other files are still checked.

use std::ops::Range;

use super::{WORKFLOW, workflow};
use crate::support::{Project, text};

/// The line once for each number, which takes the place of `@`, with the one before it for `^`.
fn numbered(numbers: Range<usize>, line: &str) -> String {
    let fill = |it: usize| line.replace('@', &it.to_string()).replace('^', &(it - 1).to_string());
    numbers.map(fill).collect()
}

/// Why the host is not covered, if it is not.
fn refusal(path: &str, host: &str) -> Option<String> {
    let project = Project::with(&[(path, host), ("a.sh", "#!/bin/sh\nsource /dev/null\n")]);
    let outcome = project.check(&["--no-run", "--target", "macos,linux"]).expect_status(1);
    assert!(outcome.findings().contains(&"a.sh:2 bash-builtin".to_owned()));
    outcome.json()["not_covered"].get(0).map(|it| text(&it["reason"]).to_owned())
}

#[track_caller]
fn assert_refused(path: &str, host: &str, reason: &str) {
    let found = refusal(path, host);
    assert!(found.as_ref().is_some_and(|it| it.contains(reason)), "{found:?}, not {reason}");
}

#[test]
fn large_files() {
    for path in ["Makefile", "Dockerfile", WORKFLOW, "package.json", "README.md"] {
        assert_refused(path, &"\n".repeat((1 << 20) + 1), "larger than 1024 KiB");
    }
    assert_refused("README.md", &"```sh\na\n```\n".repeat(2001), "over 2000 scripts");
}

#[test]
fn lines_that_end_in_cr_alone() {
    assert_refused("Makefile", "all:\r\tsource env.sh\r", "CR alone");
    assert_refused("Dockerfile", "FROM debian\rRUN source env.sh\r", "CR alone");
}

#[test]
fn yaml_that_is_deep_or_multiplies() {
    let bomb = format!("a0: &a0 [x]\n{}", numbered(1..60, "a@: &a@ [*a^, *a^]\n"));
    assert_refused(WORKFLOW, &bomb, "aliases expand to over 4 MiB");
    let tower = format!("a0: &a0 [x]\n{}", numbered(1..100, "a@: &a@ [*a^]\n"));
    for deep in [tower, "- ".repeat(100_000), format!("a: {}{}", "[".repeat(99), "]".repeat(99))] {
        assert_refused(WORKFLOW, &deep, "nested over 64 levels");
    }
    assert_refused(WORKFLOW, "a: &a [*a]\n", "an alias lies inside its anchor");
    assert_refused(WORKFLOW, &format!("a:\n b: [\n{}]", "x,\n".repeat(300)), "invalid indentation");
}

#[test]
fn matrices_that_multiply() {
    let with_axes = |count: usize, steps: &str| {
        let axes = numbered(1..count + 1, "a@: [x, y], ");
        format!("{}    strategy: {{ matrix: {{ {axes} }} }}\n", workflow("macos-15", steps))
    };
    assert_refused(WORKFLOW, &with_axes(5000, "- run: a"), "matrices expand to over 32 MiB");
    assert_refused(WORKFLOW, &with_axes(8, &"- run: a\n".repeat(400)), "over 100000 steps");
    let folder = numbered(1..9, "${{ matrix.a@ }}");
    let step = format!("- working-directory: {folder}\n  run: {}", "a".repeat(20_000));
    assert_refused(WORKFLOW, &with_axes(8, &step), "scripts add up to over 4 MiB");
}

#[test]
fn makefiles_that_are_deep_or_multiply() {
    for lines in [
        numbered(1..40, "A@ = $(A^)$(A^)\n"),
        numbered(1..40, "A@ := $(A^)$(A^)\n"),
        format!("{0}: {0}\n", numbered(1..4000, "a@ ")),
    ] {
        let makefile = format!("A0 = {}\n{lines}a:\n\trun $(A39)\n", "x".repeat(1000));
        assert_refused("Makefile", &makefile, "expands to over 8 MiB");
    }
    assert_refused("Makefile", &"ifdef A\n".repeat(65), "nested over 64 levels");
}

#[test]
fn long_dockerfiles() {
    let with = |lines: String| format!("FROM debian:12\n{lines}");
    assert_refused("Dockerfile", &with("RUN a\n".repeat(2000)), "over 2000 instructions");
    assert_refused(
        "Dockerfile",
        &with(format!("COPY {}", "a ".repeat(5001))),
        "over 5000 variables",
    );
}

#[test]
fn what_refers_to_itself_or_nests_in_one_value_is_read_as_unknown() {
    let nested = |open: &str, close: &str| open.repeat(2000) + &close.repeat(2000);
    for (path, host) in [
        (
            "Makefile",
            "include Makefile\nA = $(A) $(call A)\nE = $(eval $$(E))\n$(E)\na:\n\trun $(A)\n"
                .to_owned(),
        ),
        ("Makefile", format!("include *{}\na:\n\trun {}\n", nested("{", "}"), nested("$(", ")"))),
        (
            "Dockerfile",
            format!("ARG A0=xx\n{}FROM $A99\nRUN a\n", numbered(1..100, "ARG A@=$A^$A^\n")),
        ),
        (WORKFLOW, workflow("macos-15", &format!("- run: a\n  if: {}", nested("(", ")")))),
        ("package.json", format!("{{\"a\": {}, \"scripts\": {{\"a\": \"b\"}}}}", nested("[", "]"))),
        ("README.md", format!("{0}```sh\n{0}a\n", "> ".repeat(2000))),
    ] {
        assert_eq!(refusal(path, &host), None, "{}", &host[..20]);
    }
}
