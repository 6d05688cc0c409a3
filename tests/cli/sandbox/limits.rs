//! The caps on one run: each makes it inconclusive, and load does not trip them.

use super::*;

#[track_caller]
fn assert_stopped_on(kernel: Kernel, script: &str, reason: &str) {
    let report = compare(kernel, "bash,zsh", script);
    assert_eq!(report["verdict"], "inconclusive", "{kernel:?}: {report:#}");
    assert!(text(&report["reason"]).contains(reason), "{kernel:?}: {}", report["reason"]);
}

#[track_caller]
fn assert_stopped(script: &str, reason: &str) {
    BOUNDARIES.iter().for_each(|&kernel| assert_stopped_on(kernel, script, reason));
}

#[test]
fn an_endless_loop_is_inconclusive() {
    assert_stopped("trap '' TERM; while :; do :; done", "timed out after 3 seconds");
}

#[test]
fn an_endless_sleep_is_inconclusive() {
    assert_stopped("while :; do echo tick; sleep 0.1; done", "timed out after 3 seconds");
}

/// Beside eight busy processes on its one processor, the shell's work takes longer than the time
/// limit, and its job's work longer than the grace period.
#[test]
#[cfg(target_os = "linux")]
fn waiting_for_a_processor_is_not_held_against_a_run() {
    let mut one_processor = rustix::thread::CpuSet::new();
    one_processor.set(rustix::thread::sched_getcpu());
    rustix::thread::sched_setaffinity(None, &one_processor).unwrap();
    // The scheduler may share a processor out by session.
    let busy = ["sh", "-c", "ulimit -t 5; while :; do :; done"];
    let _load = [(); 8].map(|()| Started(Command::new("setsid").args(busy).spawn().unwrap()));
    let script = r#"work() { perl -e '1 while (times)[0] + (times)[1] < $ARGV[0]' "$1"; }
        work 0.45; echo shell; { work 0.08; echo job; } &"#;
    assert_eq!(printed(This, "bash", script), "shell\njob\n");
}

#[test]
fn a_flood_of_output_is_inconclusive() {
    assert_stopped("yes", "printed more");
    assert_stopped("yes >&2", "printed more");
}

#[test]
#[cfg(target_os = "linux")]
fn processes_and_memory_are_capped() {
    assert_stopped("for i in {1..400}; do sleep 30 & done; wait", "too many processes");
    assert_stopped("dd if=/dev/zero of=/dev/null bs=300M count=1", "memory");
    assert_stopped("dd if=/dev/zero of=/dev/null bs=2G count=1", "memory");
}

/// It ends at 512 by itself.
#[test]
#[cfg(target_os = "linux")]
fn processes_that_double_in_groups_of_their_own_are_stopped() {
    assert_stopped("perl -e 'for (1..9) { fork; setpgrp } sleep 30'", "too many processes");
}

/// The cap that holds when a fork bomb leaves the warden no time to count.
#[test]
#[cfg(target_os = "linux")]
fn the_kernel_caps_the_processes_of_a_namespace_for_root_too() {
    let report = compare(NoLandlock, "sh", "ulimit -p; ulimit -p 1; : & wait; echo forked");
    let cap = text(&report["runs"][0]["stdout"]);
    assert!(cap.trim().parse::<u32>().is_ok(), "{report:#}");
}

#[test]
fn the_disk_is_capped() {
    assert_stopped("yes >big; echo after", "file of 8 MiB");
    assert_stopped("for i in {1..20}; do head -c 4000000 /dev/zero >$i; done", "wrote more");
}

#[test]
#[cfg(target_os = "linux")]
fn deleted_files_count_for_as_long_as_they_are_held() {
    let fill = "exec {fd}>file; rm file; head -c 4000000 /dev/zero >&$fd";
    assert_stopped(&format!("for i in {{1..20}}; do {fill}; done; sleep 30"), "wrote more");

    // A program that runs holds its file with no descriptor.
    let run = "{ cat /bin/bash; head -c 4000000 /dev/zero; } >copy; chmod +x copy
        ./copy -c 'rm copy; sleep 30; :' & while [ -e copy ]; do sleep 0.01; done";
    assert_stopped(&format!("for i in {{1..10}}; do {run}; done; wait"), "wrote more");

    let unreadable = "cp /bin/bash copy; chmod 100 copy; ./copy -c 'sleep 30; :'";
    assert_stopped_on(NoLandlock, unreadable, "cannot be measured");

    // Each file counts once, however many hold it, and no longer when it is closed.
    let script = format!(
        "for i in {{1..10}}; do {fill}; exec {{fd}}>&-; done
        {fill}; for i in {{1..10}}; do sleep 0.2 & done; wait; echo done"
    );
    for &kernel in BOUNDARIES {
        assert_eq!(printed(kernel, "bash", &script), "done\n");
    }
}

/// What bash 3.2 says after `cd /`, and dash at the kernel's cap on processes or on an old kernel.
#[test]
fn a_shell_that_the_sandbox_got_in_the_way_of_gives_no_verdict() {
    let complaint =
        "../probe.sh: line 2: cannot create temp file for here document: Permission denied";
    assert_stopped_on(This, &format!("echo '{complaint}' >&2"), "for a here-document");
    assert_stopped_on(This, "echo '../probe.sh: 1: Cannot fork' >&2", "too many processes");
    assert_stopped_on(
        This,
        "echo '../probe.sh: 3: kill: Interrupted system call' >&2",
        "interrupted",
    );
}
