//! The remark on a `case` whose arms were widened while its default stayed.

use super::audit;
use crate::support::{Project, text};

const HEALTHY: &str = "echo healthy; failures=0";

fn script(arms: usize, default: &str) -> String {
    let arms: String =
        (1..=arms).map(|code| format!("    {code}) echo down-{code} ;;\n")).collect();
    format!(
        "#!/bin/bash\npoll() {{\n  probe\n  case $? in\n{arms}    *) {default} ;;\n  esac\n}}\npoll\n"
    )
}

/// Gives the commit's short hash.
fn commit(project: &Project, path: &str, text: &str) -> String {
    project.write(path, text);
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--message", "Handle one more \x1b[1m<b>"]);
    project.git(&["rev-parse", "--short=8", "HEAD"]).stdout.trim().to_owned()
}

/// A commit for each version, and their hashes.
fn history(versions: &[String]) -> (Project, Vec<String>) {
    let project = Project::empty().tracked();
    let commits = versions.iter().map(|text| commit(&project, "poll.sh", text)).collect();
    (project, commits)
}

fn widened(times: usize) -> (Project, Vec<String>) {
    history(&(1..=times + 1).map(|arms| script(arms, HEALTHY)).collect::<Vec<_>>())
}

/// The commits that the one finding names.
#[track_caller]
fn named(project: &Project, args: &[&str]) -> Vec<String> {
    let args = [&["--no-run", "--select", "default-votes-healthy"], args].concat();
    let outcome = audit(project, &args).expect_status(1);
    assert_eq!(outcome.stderr, "");
    let report = outcome.json();
    let list = text(&report["findings"][0]["message"]).split_once("in commits ").map(|it| it.1);
    list.into_iter().flat_map(|list| list.split(", ")).map(str::to_owned).collect()
}

#[test]
fn three_widenings_are_named_and_two_are_not() {
    let (project, commits) = widened(3);
    assert_eq!(named(&project, &[]), commits[1..]);
    let pretty = project.shdrift(&["audit", "--no-run"]).stdout;
    assert!(pretty.contains("poll.sh:8  commit ") && pretty.contains("added `4`"), "{pretty}");
    assert!(!pretty.contains('\x1b'));
    assert_eq!(named(&widened(2).0, &[]), [""; 0]);
}

#[test]
fn a_change_to_the_default_starts_the_count_again() {
    let other = "echo ok; failures=0";
    let versions = [(1, other), (2, other), (3, other), (3, HEALTHY), (4, HEALTHY), (5, HEALTHY)];
    let (project, _) = history(&versions.map(|(arms, default)| script(arms, default)));
    assert_eq!(named(&project, &[]), [""; 0]);
}

#[test]
fn other_edits_neither_count_nor_hide_the_case() {
    let (project, mut commits) = widened(2);
    let other_case = "\ncase $1 in a) ;; b) ;; c) ;; *) ;; esac\npoll() ";
    let moved = script(3, HEALTHY).replace("\npoll() ", other_case).replace("    ", "\t");
    commit(&project, "poll.sh", &moved);
    commit(&project, "poll.sh", &moved.replace("down-1", "gone"));
    project.git(&["mv", "poll.sh", "a [b]*.sh"]);
    project.git(&["commit", "--quiet", "--message", "Rename"]);
    let alternative = moved.replace("3)", "3|4)");
    commits.push(commit(&project, "a [b]*.sh", &alternative));
    project.write("a [b]*.sh", alternative.replace("probe", "\n\n  probe"));
    assert_eq!(named(&project, &[]), commits[1..]);
}

#[test]
fn a_shallow_clone_or_no_git_only_loses_the_remark() {
    let (project, _) = widened(3);
    let clone = Project::empty();
    clone.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        &format!("file://{}", project.root().display()),
        ".",
    ]);
    assert_eq!(named(&clone, &[]), [""; 0]);
    let loose = Project::with(&[("poll.sh", &script(4, HEALTHY))]);
    assert_eq!(named(&loose, &[]), [""; 0]);
    assert_eq!(named(&loose.tracked(), &[]), [""; 0]);
}

#[test]
fn the_repository_starts_no_program() {
    let (project, commits) = widened(3);
    // A commit that claims a signature, so that there is one to check.
    let head = project.git(&["cat-file", "commit", "HEAD"]).stdout;
    let signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n";
    project.write(".git/signed", head.replacen("\n\n", signature, 1));
    let signed = project.git(&["hash-object", "-t", "commit", "-w", ".git/signed"]).stdout;
    project.git(&["update-ref", "HEAD", signed.trim()]);

    project.write(".git/spy", format!("#!/bin/sh\n: >'{}'\n", project.path("ran").display()));
    project.write(".git/info/attributes", "* diff=spy filter=spy\n");
    let programs = "core.fsmonitor core.pager pager.log diff.external diff.spy.command \
        diff.spy.textconv filter.spy.clean filter.spy.smudge gpg.program";
    for key in programs.split_whitespace() {
        project.git(&["config", key, project.path(".git/spy").to_str().unwrap()]);
    }
    project.git(&["config", "log.showSignature", "true"]);
    project.git(&["config", "color.ui", "always"]);
    assert_eq!(named(&project, &[]), [&commits[1], &commits[2], &signed[..8]]);
    assert!(!project.path("ran").exists());
    project.git(&["log", "-1"]);
    assert!(project.path("ran").exists(), "a plain `git log` falls for it");
}
