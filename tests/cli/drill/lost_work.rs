//! Files that were in no commit, and that a crash destroys.

use super::*;

/// An agent edits one file and adds another in a worktree, and the script ends with `teardown`.
fn worktree_script(teardown: &str) -> Project {
    let body = format!(
        "git init -q; echo old > tracked; echo 'cache*' > .gitignore; git add .; git commit -qm first
         git worktree add -q /tmp/tree -b task
         finish() {{ kill $!; {teardown}; }}
         trap finish EXIT
         (cd /tmp/tree; echo edit >> tracked; echo idea > 'new file'; echo built > cache)
         sleep 600 & echo up; wait"
    );
    script("bash", &body)
}

fn terminate(project: &Project) -> Outcome {
    drill(project, &["--signal", "TERM", "--ready", "^up$", "--grace", "20"])
}

#[test]
fn removed_and_reverted_files_are_lost() {
    for (teardown, expected) in [
        ("git worktree remove --force /tmp/tree", &["/tmp/tree/new file", "/tmp/tree/tracked"][..]),
        ("git -C /tmp/tree reset --hard", &["/tmp/tree/tracked"]),
        ("git -C /tmp/tree clean -fdx", &["/tmp/tree/new file"]),
    ] {
        let outcome = terminate(&worktree_script(teardown)).expect_status(1);
        assert_eq!(each(&outcome, "lost_files"), [expected], "{teardown}");
        assert_eq!(each(&outcome, "survivors"), [NONE], "{teardown}");
    }
}

#[test]
fn work_that_is_kept_committed_stashed_or_moved_is_not_lost() {
    let remove = "cd /tmp; git -C tree worktree remove --force /tmp/tree";
    for teardown in [
        "git worktree remove /tmp/tree".to_owned(),
        format!("cd /tmp/tree; echo more >> tracked; git add -A; git commit -m wip; {remove}"),
        format!("git -C /tmp/tree stash -u; {remove}"),
        format!("cp -r /tmp/tree saved; {remove}"),
        "mv /tmp/tree /tmp/aside; echo more >> /tmp/aside/tracked".to_owned(),
    ] {
        let outcome = terminate(&worktree_script(&teardown));
        assert_eq!(each(&outcome, "lost_files"), [NONE], "{teardown}");
        assert_eq!(each(&outcome.expect_status(0), "warnings"), [NONE], "{teardown}");
    }
}

#[test]
fn without_git_all_but_bookkeeping_counts() {
    let body = "mkdir out; trap 'kill $!; rm -r out /tmp/scratch' EXIT
                echo result > out/report.md; echo $$ > out/owner; echo mine > out/run.lock
                : > out/empty; echo scratch > /tmp/scratch
                sleep 600 & echo up; wait";
    let outcome = terminate(&script("bash", body)).expect_status(1);
    assert_eq!(each(&outcome, "lost_files"), [["out/report.md"]]);
}

#[test]
fn a_forced_removal_with_nothing_to_lose_is_a_warning() {
    let body = "git init -q; git add .; git commit -qm first; git worktree add -q /tmp/tree
                trap 'kill $!; git worktree remove --force /tmp/tree' EXIT
                sleep 600 & echo up; wait";
    let warnings = each(&terminate(&script("bash", body)).expect_status(0), "warnings").concat();
    assert!(matches!(&warnings[..], [one] if one.contains("--stub NAME=FILE")), "{warnings:?}");
}
