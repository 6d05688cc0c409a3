//! How the sandbox deals with Linux: what it falls back on, and what it asks of seccomp.

use std::os::unix::fs::symlink;

use super::*;

/// A folder for `PATH` with bash and zsh, and no bubblewrap.
fn only_shells() -> Project {
    let tools = Project::empty();
    for shell in ["bash", "zsh"] {
        symlink(installed(shell), tools.path(shell)).unwrap();
    }
    tools
}

#[track_caller]
fn assert_nothing_runs(kernel: Kernel, tools: &Project, words: &[&str]) {
    let project = Project::empty();
    let script = format!("touch '{}'", project.path("ran").display());
    let mut command = compare_command(&project, kernel, "bash,zsh", &script);
    let outcome = Outcome::of(command.env("PATH", tools.root())).expect_complaint(words);
    assert!(outcome.stderr.contains("no sandbox"));
    assert_eq!(outcome.json()["verdict"], "not-run");
    assert!(is_empty(&project));
}

#[test]
fn without_bubblewrap_the_cause_and_the_remedy_are_named() {
    let tools = only_shells();
    assert_nothing_runs(NoLandlock, &tools, &["Landlock", "apt install bubblewrap"]);
    assert_nothing_runs(ListenerTaken, &tools, &["listener", "WSL2", "apt install bubblewrap"]);
}

#[test]
fn a_bubblewrap_that_fails_is_quoted_with_the_remedy() {
    let tools = only_shells();
    for (complaint, remedy) in [
        ("bwrap: setting up uid map: Permission denied", "user namespaces"),
        ("bwrap: Unknown option --as-pid-1", "too old"),
        ("bwrap: Cannot read /proc/sys/kernel/overflowuid", "see whether"),
    ] {
        tools.write("bwrap", format!("#!/bin/sh\necho '{complaint}' >&2; exit 1\n"));
        assert_nothing_runs(NoLandlock, &tools, &["Landlock", complaint, remedy]);
    }
}

#[test]
fn bubblewrap_is_never_taken_from_the_checked_project() {
    let project = Project::with(&[("bin/bwrap", "#!/bin/sh\nexit 1\n")]);
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = compare_command(&Project::empty(), NoLandlock, "bash", "echo ran");
    let report = Outcome::of(command.current_dir(project.root()).env("PATH", path)).json();
    assert_eq!(report["runs"][0]["stdout"], "ran\n");
}

#[test]
fn a_shell_behind_links_runs_in_the_namespace() {
    let (tools, project) = (Project::empty(), Project::empty());
    fs::create_dir_all(tools.path("versions/1/bin")).unwrap();
    Outcome::of(tools.command("cp").arg(installed("bash")).arg("versions/1/bin")).expect_status(0);
    symlink("versions/1", tools.path("current")).unwrap();
    symlink("current/bin/bash", tools.path("bash")).unwrap();
    symlink(installed("bwrap"), tools.path("bwrap")).unwrap();
    let mut command = compare_command(&project, NoLandlock, "bash", "bash -c 'echo $BASH'");
    let report = Outcome::of(command.env("PATH", tools.root())).json();
    assert_eq!(report["runs"][0]["stdout"], "/scratch/bin/bash\n", "{report:#}");
}

#[test]
fn a_toolchain_runs_behind_either_boundary_and_shows_nothing_beside_it() {
    let tools = Project::with(&[("bin/.keep", ""), ("secret", "secret\n")]);
    fs::copy(installed("busybox"), tools.path("bin/sh")).unwrap();
    symlink("sh", tools.path("bin/cat")).unwrap();
    let script = format!("echo ran | cat; cat '{}'", tools.path("secret").display());
    for kernel in [This, NoLandlock] {
        let project = Project::empty();
        let mut command = compare_command(&project, kernel, "sh", &script);
        command.arg("--target=alpine").env("SHDRIFT_TOOLCHAIN_ALPINE", tools.root());
        let report = Outcome::of(&mut command).json();
        assert_eq!(report["runs"][0]["stdout"], "ran\n", "{report:#}");
    }
}

#[test]
fn a_probe_is_told_that_it_cannot_write_to_the_shared_temporary_folder() {
    let script = "[ -w /tmp ] || echo closed; [ -w . ] && echo open";
    for kernel in [This, NoLandlock] {
        let project = Project::empty();
        let report = Outcome::of(&mut compare_command(&project, kernel, "zsh", script)).json();
        assert_eq!(report["runs"][0]["stdout"], "closed\nopen\n", "{report:#}");
    }
}

/// A tracer hears of a death before the parent does, and the warden cannot wait for that. So strace
/// is ended once it has given its false answer.
#[test]
fn kills_in_a_row_work_where_the_warden_checks_each() {
    let temporary = Project::empty();
    let script = format!(": >ready; until [ -e go ]; do sleep 0.01; done\n{KILLS_IN_A_ROW}");
    let mut command = temporary.command("strace");
    command
        .args(["-DD", "-f", "-o", "/dev/null"])
        .arg(format!("--inject={}", Linux6_8.injections()[0]));
    command.args([SHDRIFT, "compare", "--format", "json", "--shell", "sh", "-c", &script]);
    command.env("TMPDIR", temporary.root()).stdout(Stdio::piped());
    let mut shdrift = Started(command.spawn().unwrap());
    let work = folder_with(&temporary, "ready");

    let tracer = || {
        let status = fs::read_to_string(format!("/proc/{}/status", shdrift.0.id())).unwrap();
        let id = status.lines().find_map(|line| line.strip_prefix("TracerPid:")).unwrap();
        Pid::from_raw(id.trim().parse().unwrap())
    };
    kill_process(tracer().unwrap(), Signal::KILL).unwrap();
    wait_until("strace has ended", || tracer().is_none());
    fs::write(work.join("go"), "").unwrap();
    let report: Value = serde_json::from_str(&report_of(&mut shdrift)).unwrap();
    assert_eq!(report["runs"][0]["stdout"], "done\n", "{report:#}");
}

/// uutils make this call before anything else, and panic if it is refused. A kernel that is older
/// than the call answers `EINVAL`, outside the sandbox too.
#[test]
fn tr_works_when_it_starts_like_that_of_uutils() {
    let script = format!(
        r#"tr() {{ perl -e '
            $vector = "\0" x 512;
            syscall({}, 0x41555856, $vector, 512, 0, 0) > 0 or $!{{EINVAL}} or die "panic: $!";
            exec "tr", @ARGV' "$@"; }}
        echo ITerm | tr A-Z a-z"#,
        libc::SYS_prctl
    );
    for &kernel in KERNELS {
        assert_eq!(printed(kernel, "bash,zsh,sh", &script), "iterm\n");
    }
    // No other request gets through.
    let other =
        format!("perl -e 'syscall({}, {}) >= 0 or exit 1'", libc::SYS_prctl, libc::PR_GET_DUMPABLE);
    assert_all_fail("", &[&other]);
}

#[test]
fn the_warden_checks_what_it_read_of_a_probe_and_writes_to_none() {
    let project = Project::empty();
    let mut command = project.command("strace");
    command.args(["-ff", "-o", "trace", "--trace=process_vm_readv,process_vm_writev,ioctl,%file"]);
    let script = ": | :; : >file; chmod 600 file; touch -t 200101010000 file";
    Outcome::of(command.args([SHDRIFT, "compare", "--shell", "sh", "-c", script])).expect_status(0);
    let files = fs::read_dir(project.root()).unwrap();
    let mut traces = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let warden = traces.find(|trace| trace.contains("SECCOMP_IOCTL_NOTIF_RECV")).unwrap();
    assert!(!warden.contains("process_vm_writev"));

    let (mut is_unchecked, mut changes) = (false, 0);
    for call in warden.lines() {
        let opens_proc = call.starts_with("open") && call.contains("\"/proc/");
        if opens_proc || call.starts_with("process_vm_readv") {
            is_unchecked = true;
        } else if call.contains("SECCOMP_IOCTL_NOTIF_ID_VALID") {
            is_unchecked = false;
        } else if ["chmod", "utimensat"].iter().any(|name| call.contains(name))
            && call.contains("/proc/self/fd/")
        {
            assert!(!is_unchecked, "{call} in:\n{warden}");
            changes += 1;
        }
    }
    // Each tool is also tried by itself.
    assert!(changes >= 2, "{warden}");
}
