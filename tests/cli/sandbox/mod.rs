//! What a probe cannot do, shown on files, processes and listeners that the tests make themselves.

#[cfg(target_os = "linux")]
mod kernels;
mod limits;
mod surroundings;

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::support::{Outcome, Project, SHDRIFT, installed, text};

/// A kernel to try. strace changes the answers of the real one, so that the program itself needs no
/// switch that weakens it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kernel {
    This,
    /// Landlock does not cover signals.
    Linux6_8,
    /// Nor truncation, and a call that the warden has received can still be interrupted.
    Linux5_15,
    /// As gVisor, or RHEL before 9.6.
    NoLandlock,
    /// As WSL2 with mirrored networking.
    ListenerTaken,
}

use Kernel::*;

const KERNELS: &[Kernel] = match cfg!(target_os = "linux") {
    true => &[This, Linux6_8, Linux5_15, NoLandlock, ListenerTaken],
    false => &[This],
};

/// One kernel for each way in which processes are counted and ended.
const BOUNDARIES: &[Kernel] = if cfg!(target_os = "linux") { &[This, NoLandlock] } else { &[This] };

impl Kernel {
    fn injections(self) -> &'static [&'static str] {
        match self {
            This => &[],
            Linux6_8 => &["landlock_create_ruleset:retval=4:when=1"],
            Linux5_15 => {
                &["landlock_create_ruleset:retval=1:when=1", "seccomp:error=EINVAL:when=1"]
            }
            NoLandlock => &["landlock_create_ruleset:error=ENOSYS"],
            ListenerTaken => &["seccomp:error=EBUSY"],
        }
    }

    /// Starts shdrift as the very process that is spawned, with strace beside it.
    fn command(self, project: &Project, shdrift: &str) -> Command {
        if self == This {
            return project.command(shdrift);
        }
        let mut command = project.command(installed("strace").to_str().unwrap());
        command.args(["-DD", "-f", "--seccomp-bpf", "-o", "/dev/null"]);
        command.arg("--trace=landlock_create_ruleset,seccomp");
        command.args(self.injections().iter().map(|answer| format!("--inject={answer}")));
        command.arg(shdrift);
        command
    }
}

/// `shdrift compare`, with its scratch folders in `temporary`.
fn compare_command(temporary: &Project, kernel: Kernel, shells: &str, script: &str) -> Command {
    let mut command = kernel.command(temporary, SHDRIFT);
    command.args(["compare", "--format", "json", "--shell", shells, "-c", script]);
    command.env("TMPDIR", temporary.root());
    command
}

fn compare(kernel: Kernel, shells: &str, script: &str) -> Value {
    let temporary = Project::empty();
    let report = Outcome::of(&mut compare_command(&temporary, kernel, shells, script)).json();
    assert!(is_empty(&temporary), "a scratch folder was left by: {script}");
    report
}

/// What the shells agree on printing.
#[track_caller]
fn printed(kernel: Kernel, shells: &str, script: &str) -> String {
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
            r#"rm "$f" </dev/null"#,
            r#"rm -r "$d/folder" </dev/null"#,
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
            r#"chmod +x "$0""#,
            "echo x >/new",
            "echo x >/dev/new",
            "mv ~ moved",
            // Each would change nothing if it worked.
            "chmod 666 /dev/null",
            "perl -e 'chmod 0666, *STDIN or exit 1'",
            "chmod u+r /usr/bin/env",
            "cat /proc/version",
            "cat /proc/sys/kernel/hostname",
            "cat /etc/hosts",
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
            "cat /proc/$PPID/environ",
            "readlink /proc/$PPID/fd/0",
            "cd /proc/$PPID/root",
            // The warden's second thread, and whoever else started between it and this shell.
            "for ((id = PPID; id < $$; id++)); do kill -0 $id && exit; done",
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
    for &kernel in BOUNDARIES {
        let shdrift = compare_command(&project, kernel, "bash,zsh", probe);
        let mut command = project.command("sh");
        command.args(["-c", r#"umask 077; trap '' USR1; exec "$0" "$@" <in 7<in"#]);
        command.arg(shdrift.get_program()).args(shdrift.get_args()).env("SECRET", "key");
        command.env("BASH_ENV", project.path("rc")).env("ZDOTDIR", project.root());
        let report = Outcome::of(&mut command).json();
        assert_eq!(report["runs"][0]["stdout"], "[]\n0022\n1\n");
        assert_eq!(report["runs"][1]["stdout"], "[]\n022\n1\n");
    }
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
        let tools =
            "echo a b | awk '{ print $2 }'; sh -c 'echo sh'; head -c 3 /dev/urandom | wc -c";
        assert_eq!(printed(kernel, "sh", tools).replace(' ', ""), "b\nsh\n3\n");
    }
}

#[test]
fn locked_and_deep_folders_are_removed() {
    let script = "mkdir -p $(printf 'd/%.0s' {1..400}); echo made; chmod 000 d/d d . ~";
    for &kernel in BOUNDARIES {
        assert_eq!(compare(kernel, "bash", script)["runs"][0]["stdout"], "made\n");
    }
}

/// dash's and zsh's handlers for SIGCHLD interrupt any call that waits for the warden. Several
/// shdrifts at once keep their wardens waiting for a processor, which widens that window.
#[test]
fn children_that_exit_do_not_disturb_a_fork() {
    let script = "for i in $(seq 60); do : | : | : | : | :; done; echo done";
    std::thread::scope(|threads| {
        for &kernel in KERNELS.iter().chain(&[This; 3]) {
            threads.spawn(move || assert_eq!(printed(kernel, "sh,zsh", script), "done\n"));
        }
    });
}

/// In dash, each `kill` but the first races with the SIGCHLD for the job before.
const KILLS_IN_A_ROW: &str = "for round in 1 2 3 4 5 6 7 8 9 10; do
        set --; for job in 1 2 3 4 5 6 7 8; do sleep 30 & set -- $@ $!; done
        for job; do kill -KILL $job || echo failed; done; wait
    done; echo done";

#[test]
fn children_that_are_killed_do_not_disturb_the_next_kill() {
    for &kernel in BOUNDARIES {
        assert_eq!(printed(kernel, "sh,zsh", KILLS_IN_A_ROW), "done\n");
    }
}

/// The working folder of the one run under `temporary`, once the probe has made this file in it.
fn folder_with(temporary: &Project, file: &str) -> PathBuf {
    let mut work = PathBuf::new();
    wait_until("the probe makes its file", || {
        let scratch = fs::read_dir(temporary.root()).unwrap().next();
        work = scratch.map(|it| it.unwrap().path().join("work")).unwrap_or_default();
        work.join(file).exists()
    });
    work
}

/// Jobs that resist, in their own process groups where they can. All hold descriptor 3 open.
const STUBBORN_JOBS: &str = "trap '' HUP INT TERM
    sleep 300 &
    (sleep 300 &)
    perl -MPOSIX -e 'setsid; sleep 300' &
    set -m; sleep 300 &";

/// Starts the jobs, and gives shdrift and a pipe that is open for as long as one of them lives.
/// Their ids would mean nothing outside a namespace. The script goes on when `work/go` exists.
fn start_stubborn_jobs(
    temporary: &Project,
    kernel: Kernel,
    rest: &str,
) -> (Started, File, PathBuf) {
    let script = format!(
        "mkfifo alive; exec 3>alive\n{STUBBORN_JOBS}\necho >&3
        until [ -e go ]; do sleep 0.01; done; {rest}"
    );
    let mut command = compare_command(temporary, kernel, "bash", &script);
    let shdrift = Started(command.process_group(0).stdout(Stdio::piped()).spawn().unwrap());
    let work = folder_with(temporary, "alive");
    let mut alive = File::open(work.join("alive")).unwrap();
    alive.read_exact(&mut [0]).unwrap();
    rustix::io::ioctl_fionbio(&alive, true).unwrap();
    assert!(is_held(&alive));
    (shdrift, alive, work)
}

fn is_held(mut pipe: &File) -> bool {
    pipe.read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

fn report_of(shdrift: &mut Started) -> String {
    std::io::read_to_string(shdrift.0.stdout.take().unwrap()).unwrap()
}

#[test]
fn jobs_end_with_their_run() {
    for &kernel in BOUNDARIES {
        let temporary = Project::empty();
        let (mut shdrift, alive, work) = start_stubborn_jobs(&temporary, kernel, "echo ended");
        fs::write(work.join("go"), "").unwrap();
        assert!(report_of(&mut shdrift).contains(r#""ended\n""#));
        assert!(!is_held(&alive), "{kernel:?}");
    }
}

#[test]
fn nothing_survives_the_death_of_shdrift() {
    let ways: [fn(Pid) -> rustix::io::Result<()>; 3] = [
        |shdrift| kill_process(shdrift, Signal::KILL),
        |shdrift| kill_process_group(shdrift, Signal::KILL),
        |shdrift| kill_process_group(shdrift, Signal::TERM),
    ];
    for (&kernel, kill) in BOUNDARIES.iter().cartesian_product(ways) {
        let temporary = Project::empty();
        let (mut shdrift, alive, _) = start_stubborn_jobs(&temporary, kernel, "");
        kill(Pid::from_child(&shdrift.0)).unwrap();
        assert_eq!(report_of(&mut shdrift), "", "shdrift ended by itself");
        wait_until("all is gone", || !is_held(&alive) && is_empty(&temporary));
    }
}
