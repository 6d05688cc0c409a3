//! No input crashes or hangs a check, and a limit names itself and spares the other files.

use regex::{Captures, Regex};

use crate::support::{Outcome, Project, SHDRIFT};

const OTHER: (&str, &str) = ("other.sh", "#!/bin/bash\necho ${1:l}\n");

/// Repeats what stands between `«` and `»`. `№` is the count so far, and `+№` one more.
fn script(shape: &str, count: usize) -> String {
    let repeat = |piece: &Captures| -> String {
        let numbered =
            |n: usize| piece[1].replace("+№", &(n + 1).to_string()).replace('№', &n.to_string());
        (0..count).map(numbered).collect()
    };
    format!("#!/bin/bash\n{}\n", Regex::new("(?s)«(.*?)»").unwrap().replace_all(shape, repeat))
}

/// Checks under a 2 GB cap. The cap on processor time only turns a hang into a failure.
fn capped(project: &Project, args: &[&str]) -> Outcome {
    let memory = if cfg!(target_os = "linux") { "ulimit -v 2000000;" } else { "" };
    let mut command = project.command("sh");
    command.args(["-c", &format!("{memory} ulimit -t 60; exec \"$@\""), "sh", SHDRIFT, "check"]);
    Outcome::of(command.args(["--format", "short"]).args(args).env("RAYON_NUM_THREADS", "2"))
}

/// With and without `--shell`, each outcome having the other file's finding.
fn check(shape: &str, count: usize) -> [Outcome; 2] {
    let project = Project::with(&[("odd.sh", &script(shape, count)), OTHER]);
    let outcomes =
        [capped(&project, &[]), capped(&project, &["--no-run", "--shell", "bash,zsh,sh"])];
    for outcome in &outcomes {
        assert!(outcome.stdout.contains("other.sh:2:6"), "{shape}: {}", outcome.stderr);
    }
    outcomes
}

/// Ends with a full report, or else with the limit that stopped it.
fn assert_ends(count: usize, shapes: &[&str]) {
    for shape in shapes {
        for outcome in check(shape, count) {
            let is_limited = outcome.stderr.contains("odd.sh: not fully checked");
            assert_eq!(outcome.status, Some(if is_limited { 2 } else { 1 }), "{shape}");
        }
    }
}

const NESTED: &[&str] = &[
    "echo «$(»echo ${a:l}«)»",
    "«if a; then\n»echo ${a:l}\n«fi\n»",
    "echo «${a:-»${a:l}«}»",
    "echo «$((»1«))»",
    "echo «\"$(echo »a«)\"»",
    "echo «${a[»1«]}»",
    "echo «@(»a«)»",
    "[[ «( »a« )» ]]",
    "«{ a && b | »echo ${a:l}« & }»",
    "«f() { »trap f INT«; f; }»",
    "«case a in a) »b« ;; esac»",
    "«! »a",
    "«$(»",
];

#[test]
fn nesting_past_the_limit_is_named() {
    for shape in NESTED {
        for outcome in check(shape, 20_000) {
            let is_message = |line: &str| line.contains("odd.sh") && line.contains("200 levels");
            assert!(outcome.stdout.lines().any(is_message), "{shape}: {outcome:#?}");
        }
    }
}

#[test]
fn nesting_up_to_the_limit_fits_the_stack() {
    for shape in NESTED {
        for depth in [60, 195] {
            // A single file is analysed on the main thread.
            let project = Project::with(&[("odd.sh", &script(shape, depth))]);
            let outcome = capped(&project, &["--shell", "bash,zsh,sh"]);
            assert!(matches!(outcome.status, Some(0 | 1)), "{shape}: {}", outcome.stderr);
        }
    }
}

#[test]
fn long_commands_end() {
    assert_ends(100_000, &["a« | b»", "cat <<E\n«$a »\nE", "echo $((1« + x++»))", "echo «{»"]);
    assert_ends(50_000, &["a« && [[ -n $x ]]»", "echo« `a`»", "«command »a", "source «{a,b}»"]);
}

#[test]
fn long_lists_end() {
    assert_ends(100_000, &["«[ -n \"$x\" ] && exit\n»echo ${a,,}"]);
    assert_ends(50_000, &["if a; then b\n«elif c; then d\n»else echo ${a,,}; fi"]);
}

#[test]
fn many_errors_end() {
    assert_ends(50_000, &["«a | »", "«a\n)\n»", "«a[\n»", "a«; »"]);
    assert_ends(100_000, &["«# shdrift ignore=zsh-modifier\n»a"]);
}

#[test]
fn many_writes_and_calls_end() {
    assert_ends(50_000, &["«x=\"$x a\"; echo $x\n»"]);
    assert_ends(20_000, &["«f№() { f+№ \"$1\"; echo \"$1\"; }\n»", "«trap 'rm $x' EXIT\n»"]);
}

#[test]
fn a_line_of_findings_meets_the_limit_on_probes() {
    for outcome in check("echo« ${a:l}»", 50_000) {
        outcome.expect_complaint(&["odd.sh", "past the limit of"]);
    }
}

#[test]
fn files_that_source_themselves_are_checked() {
    let project = Project::with(&[
        ("a.sh", "#!/bin/bash\nsource \"$0\"\nsource ./a.sh\nsource ./b.sh\necho ${1:l}\n"),
        ("b.sh", "source ./a.sh\nx='eval \"$x\"'\neval \"$x\"\n"),
    ]);
    assert!(capped(&project, &[]).expect_status(1).stdout.contains("a.sh:5:6"));
}

#[test]
fn the_search_for_callers_ends_on_a_long_list_of_options() {
    let project = Project::with(&[OTHER, ("odd.sh", &script("# sh« -sh» a", 200_000))]);
    assert!(capped(&project, &["other.sh"]).expect_status(1).stdout.contains("other.sh:2:6"));
}

#[test]
fn a_fifo_is_not_read_even_when_it_is_sourced() {
    let project = Project::with(&[OTHER, ("a.sh", "#!/bin/bash\nsource ./pipe.sh\n")]);
    Outcome::of(project.command("mkfifo").arg("pipe.sh")).expect_status(0);
    assert!(capped(&project, &[]).expect_status(1).stdout.contains("other.sh:2:6"));
}

#[test]
fn a_chain_past_the_limit_is_named() {
    let project = Project::with(&[OTHER, ("a.sh", "#!/bin/bash\nsource ./0.txt\n")]);
    (0..1100).for_each(|n| project.write(&format!("{n}.txt"), format!(". ./{}.txt\n", n + 1)));
    let outcome = capped(&project, &[]).expect_complaint(&["999.txt", "1000 files deep"]);
    assert!(outcome.stdout.contains("other.sh:2:6"));
}
