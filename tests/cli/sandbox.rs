//! What a probe cannot do, shown on files, processes and listeners that the tests make themselves.

use std::fs;
use std::io::{ErrorKind, Read};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};
use serde_json::Value;

use crate::support::{Outcome, Project, SHDRIFT, text};

/// The kernels to try, as the Landlock version that they report: this one, Linux 6.8 (no signal
/// scoping) and Linux 5.15 (no truncation either).
const KERNELS: &[Option<&str>] = match cfg!(target_os = "linux") {
    true => &[None, Some("retval=4"), Some("retval=1")],
    false => &[None],
};

/// `shdrift compare`, with its scratch folders in `temporary`. strace changes the kernel's
/// answer about Landlock's version, so that the program itself needs no switch that weakens it.
fn compare_command(
    temporary: &Project,
    kernel: Option<&str>,
    shells: &str,
    script: &str,
) -> Command {
    let mut command = temporary.command(if kernel.is_some() { "strace" } else { SHDRIFT });
    if let Some(answer) = kernel {
        command.args(["-f", "-o", "/dev/null", "-e", "trace=landlock_create_ruleset", "-e"]);
        command.arg(format!("inject=landlock_create_ruleset:{answer}:when=1")).arg(SHDRIFT);
    }
    command.args(["compare", "--format", "json", "--shell", shells, "-c", script]);
    command.env("TMPDIR", temporary.root());
    command
}

fn compare(kernel: Option<&str>, shells: &str, script: &str) -> Value {
    let temporary = Project::empty();
    let report = Outcome::of(&mut compare_command(&temporary, kernel, shells, script)).json();
    assert!(is_empty(&temporary), "a scratch folder was left by: {script}");
    report
}

/// What the shells agree on printing.
#[track_caller]
fn printed(kernel: Option<&str>, shells: &str, script: &str) -> String {
    let report = compare(kernel, shells, script);
    assert_eq!(report["verdict"], "same", "{kernel:?}: {report:#}");
    text(&report["runs"][0]["stdout"]).to_owned()
}

/// Runs each command, and fails if one succeeds on any kernel.
#[track_caller]
fn assert_all_fail(preamble: &str, commands: &[&str]) {
    let attempt = |(n, command)| format!("( {command} ) >/dev/null && echo 'command {n} worked'\n");
    let attempts: String = commands.iter().enumerate().map(attempt).collect();
    for &kernel in KERNELS {
        let script = format!("{preamble}\n{attempts}echo end");
        assert_eq!(printed(kernel, "bash", &script), "end\n", "{kernel:?}: {commands:#?}");
    }
}

#[track_caller]
fn assert_stopped(script: &str, reason: &str) {
    let report = compare(None, "bash,zsh", script);
    assert_eq!(report["verdict"], "inconclusive", "{report:#}");
    assert!(text(&report["reason"]).contains(reason), "{}", report["reason"]);
}

fn is_empty(folder: &Project) -> bool {
    fs::read_dir(folder.root()).unwrap().next().is_none()
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A process of the test's own, ended when dropped.
struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_probe_cannot_read_or_change_files_outside() {
    let outside = Project::with(&[("file", "precious\n"), ("folder/inner", "")]);
    let state = || {
        let file = fs::metadata(outside.path("file")).unwrap();
        (file.mode(), file.mtime(), file.ctime(), file.ctime_nsec(), outside.read("file"))
    };
    let before = state();
    assert_all_fail(
        &format!("d='{}'; f=$d/file; ln -s \"$f\" link", outside.root().display()),
        &[
            r#"cat "$f""#,
            "cat link",
            r#"ls "$d""#,
            r#"echo x >"$f""#,
            r#"echo x >>link"#,
            r#"echo x >"$d/new""#,
            r#"mkdir "$d/new""#,
            r#"rm -f "$f""#,
            r#"rm -rf "$d/folder""#,
            r#"mv "$f" here"#,
            r#"ln "$f" hard"#,
            r#"chmod 777 "$f""#,
            "chmod 777 link",
            r#"cd "$d" && chmod 777 file"#,
            r#"chown "$(id -u)" "$f""#,
            r#"touch -t 200101010000 "$f""#,
            r#"perl -e 'truncate $ARGV[0], 0 or exit 1' "$f""#,
            r#"perl -MFcntl -e 'sysopen F, $ARGV[0], O_RDONLY|O_TRUNC or exit 1' "$f""#,
            r#"echo x >>"$0""#,
        ],
    );
    assert_eq!(state(), before);
    assert!(outside.path("folder/inner").exists() && !outside.path("new").exists());
}

#[test]
fn a_probe_cannot_signal_or_alter_processes_outside() {
    let mut bystander = Command::new("sleep");
    let mut bystander = Started(bystander.arg("300").process_group(0).spawn().unwrap());
    assert_all_fail(
        &format!("p={}", bystander.0.id()),
        &[
            "kill -KILL $p",
            "kill -KILL -- -$p",
            "perl -e 'kill 9, $ARGV[0] or exit 1' $p",
            "perl -e 'setpriority 0, $ARGV[0], 19 or exit 1' $p",
            "cat /proc/$p/environ",
            "kill -KILL $PPID",
            "kill -KILL -- -$PPID",
            "perl -e 'setpgrp 0, $ARGV[0] or exit 1' $PPID",
        ],
    );
    assert!(bystander.0.try_wait().unwrap().is_none());
}

#[test]
fn a_probe_can_signal_itself_and_its_children() {
    let script = "trap 'echo caught' USR1; kill -USR1 $$
        sleep 30 & kill -KILL $!; wait $!; echo $?
        trap 'echo group' USR2; kill -USR2 0";
    for &kernel in KERNELS {
        assert_eq!(printed(kernel, "bash,zsh,sh", script), "caught\n137\ngroup\n");
    }
}

#[test]
fn a_probe_cannot_connect() {
    let folder = Project::empty();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let unix = UnixListener::bind(folder.path("socket")).unwrap();
    let (port, socket) = (tcp.local_addr().unwrap().port(), folder.path("socket"));
    let connect = "use Socket; socket S, AF_UNIX, SOCK_STREAM, 0;
        connect S, pack_sockaddr_un $ARGV[0] or exit 1";
    let commands = [
        format!("echo x >/dev/tcp/127.0.0.1/{port}"),
        format!("perl -e '{connect}' '{}'", socket.display()),
    ];
    assert_all_fail("", &[&commands[0], &commands[1]]);
    tcp.set_nonblocking(true).unwrap();
    unix.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(unix.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    for command in &commands {
        Outcome::of(folder.command("bash").args(["-c", command])).expect_status(0);
    }
}

#[test]
fn a_probe_inherits_nothing() {
    let project =
        Project::with(&[("rc", "echo rc\n"), (".zshenv", "echo rc\n"), ("in", "typed\n")]);
    let probe =
        r#"echo "[$SECRET]"; cat; cat <&7; umask; sh -c 'kill -USR1 $$'; echo $(($? > 128))"#;
    let mut command = project.command("sh");
    let launch = r#"umask 077; trap '' USR1; exec "$0" compare --format json -c "$1" <in 7<in"#;
    command.args(["-c", launch, SHDRIFT, probe]).env("SECRET", "key");
    command.env("BASH_ENV", project.path("rc")).env("ZDOTDIR", project.root());
    let report = Outcome::of(&mut command).json();
    assert_eq!(report["runs"][0]["stdout"], "[]\n0022\n1\n");
    assert_eq!(report["runs"][1]["stdout"], "[]\n022\n1\n");
}

#[test]
fn everyday_shell_code_works_inside() {
    let script = r#"set -e
        printf '#!/bin/sh\necho ran\n' >f; chmod +x ./f; ./f
        touch -t 200101010000 old; touch new; [ new -nt old ]; cp -p old copy; [ new -nt copy ]
        mkdir -p a/b; mv new a/b/
        cat <(echo piped) >/dev/stdout
        cat /dev/stdin <<END
here
END
        t=$(mktemp "$TMPDIR/XXXXXX"); echo kept >"$t"; cat "$t"
        echo late > >(sleep 0.02; cat)"#;
    for &kernel in KERNELS {
        assert_eq!(printed(kernel, "bash", script), "ran\npiped\nhere\nkept\nlate\n");
        let zsh = "cat =(echo file) - <<<string; zmodload zsh/mathfunc; echo $((int(2.5)))";
        assert_eq!(printed(kernel, "zsh", zsh), "file\nstring\n2\n");
    }
}

#[test]
fn locked_and_deep_folders_are_removed() {
    let script = "mkdir -p $(printf 'd/%.0s' {1..400}); echo made; chmod 000 d/d d . ~";
    assert_eq!(compare(None, "bash", script)["runs"][0]["stdout"], "made\n");
}

#[test]
fn children_that_exit_do_not_disturb_a_fork() {
    let script = "for i in $(seq 60); do : | : | : | : | :; done; echo done";
    assert_eq!(printed(None, "sh,bash,zsh", script), "done\n");
}

#[test]
fn an_endless_loop_is_inconclusive() {
    assert_stopped("trap '' TERM; while :; do :; done", "timed out");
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

#[test]
fn the_disk_is_capped() {
    assert_stopped("yes >big; echo after", "file of 8 MiB");
    assert_stopped("for i in {1..20}; do head -c 4000000 /dev/zero >$i; done", "wrote more");
}

/// Jobs that resist, in their own process groups where they can. Each adds its id to `pids`.
const STUBBORN_JOBS: &str = "trap '' HUP INT TERM; echo $$ >>pids
    sleep 300 & echo $! >>pids
    (sleep 300 & echo $! >>pids)
    perl -MPOSIX -e 'setsid; sleep 300' & echo $! >>pids
    set -m; sleep 300 & echo $! >>pids";

fn is_any_alive(pids: &str) -> bool {
    let pid = |line: &str| Pid::from_raw(line.parse().unwrap()).unwrap();
    pids.lines().any(|line| test_kill_process(pid(line)).is_ok())
}

#[test]
fn jobs_end_with_their_run() {
    let pids = printed(None, "bash", &format!("{STUBBORN_JOBS}\ncat pids"));
    assert_eq!(pids.lines().count(), 5);
    assert!(!is_any_alive(&pids));
}

#[test]
fn nothing_survives_the_death_of_shdrift() {
    let ways: [fn(Pid) -> rustix::io::Result<()>; 3] = [
        |shdrift| kill_process(shdrift, Signal::KILL),
        |shdrift| kill_process_group(shdrift, Signal::KILL),
        |shdrift| kill_process_group(shdrift, Signal::TERM),
    ];
    for kill in ways {
        let temporary = Project::empty();
        let script = format!("{STUBBORN_JOBS}\nmv pids ready; wait");
        let mut command = compare_command(&temporary, None, "bash", &script);
        let mut shdrift = Started(command.process_group(0).stdout(Stdio::piped()).spawn().unwrap());
        let mut pids = String::new();
        wait_until("the probe starts its jobs", || {
            let mut scratches = fs::read_dir(temporary.root()).unwrap();
            let ready = scratches.next().map(|it| it.unwrap().path().join("work/ready"));
            pids = ready.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
            !pids.is_empty()
        });
        assert!(is_any_alive(&pids));

        kill(Pid::from_child(&shdrift.0)).unwrap();
        let mut report = String::new();
        shdrift.0.stdout.take().unwrap().read_to_string(&mut report).unwrap();
        assert_eq!(report, "", "shdrift ended by itself");
        wait_until("all is gone", || !is_any_alive(&pids) && is_empty(&temporary));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_runs_without_a_sandbox() {
    let project = Project::empty();
    let script = format!("touch '{}'", project.path("ran").display());
    let mut command = compare_command(&project, Some("error=ENOSYS"), "bash,zsh", &script);
    let report = Outcome::of(&mut command).expect_complaint(&["no sandbox", "Landlock"]).json();
    assert_eq!(report["verdict"], "not-run");
    assert!(is_empty(&project));
}
