//! The user's `PATH`, `TMPDIR` and limits, however odd, neither run the project's code nor crash.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

const FAULTY: (&str, &str) = ("a.sh", "#!/bin/bash\necho ${1:l}\n");

/// Runs a copy of shdrift that anybody may read, as a user whom modes and limits bind.
struct OrdinaryUser {
    programs: Project,
}

impl OrdinaryUser {
    fn new() -> OrdinaryUser {
        let programs = Project::empty();
        Outcome::of(programs.command("cp").args([SHDRIFT, "."])).expect_status(0);
        OrdinaryUser { programs }
    }

    /// With a user id of its own where the tests run as root, so that only its processes count.
    fn command(&self, project: &Project, kernel: Kernel, preamble: &str, id: u32) -> Command {
        let shdrift = kernel.command(project, self.programs.path("shdrift").to_str().unwrap());
        let mut command = project.command("/bin/bash");
        command.args(["-c", &format!("{preamble}\nexec \"$0\" \"$@\"")]);
        command.arg(shdrift.get_program()).args(shdrift.get_args());
        for folder in [project.root(), self.programs.root()] {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
        }
        if rustix::process::geteuid().is_root() {
            command.uid(id).gid(id).env("HOME", "/nonexistent").env("TMPDIR", "/tmp");
        }
        command
    }
}

#[test]
fn git_is_never_taken_from_a_checked_project() {
    let polling =
        "#!/bin/bash\nprobe\ncase $? in\n1) echo down ;;\n*) echo healthy; failures=0 ;;\nesac\n";
    let project = Project::with(&[FAULTY, ("poll.sh", polling)]).tracked();
    let (other, tools) = (Project::with(&[FAULTY]).tracked(), Project::empty());
    let impostor = format!("#!/bin/sh\n: >'{}'\n", tools.path("ran").display());
    for name in ["bin/git", "bin/helper"] {
        project.write(name, &impostor);
    }
    // Ways into the project from outside, and a git of the user's that starts a program by name.
    fs::create_dir(tools.path("links")).unwrap();
    symlink(project.path("bin/git"), tools.path("links/git")).unwrap();
    symlink(project.path("bin"), tools.path("folder")).unwrap();
    let wrapper =
        format!("#!/bin/sh\nhelper 2>/dev/null\nexec '{}' \"$@\"\n", installed("git").display());
    tools.write("own/git", wrapper);
    let folders = [
        project.path("bin"),
        "bin".into(),
        tools.path("links"),
        tools.path("folder"),
        tools.path("own"),
    ];
    let path = std::env::join_paths(folders).unwrap();

    for (folder, subcommand) in [&project, &other].into_iter().cartesian_product(["check", "audit"])
    {
        let mut command = folder.command(SHDRIFT);
        command
            .args([subcommand, "--no-run", "--format", "json"])
            .args([other.root(), project.root()]);
        let outcome = Outcome::of(command.env("PATH", &path)).expect_status(1);
        assert_eq!(outcome.stderr, "");
        let has_read_history = outcome.stdout.contains("default-votes-healthy");
        assert_eq!(has_read_history, subcommand == "audit");
        assert!(!tools.path("ran").exists(), "{subcommand} in {}", folder.root().display());
    }

    let mut command = project.command(SHDRIFT);
    let outcome = Outcome::of(command.args(["check", "--no-run"]).env("PATH", project.path("bin")));
    outcome.expect_complaint(&["git", "inside the checked project"]);
}

#[test]
fn proofs_do_without_a_usable_tmpdir() {
    let (user, project) = (OrdinaryUser::new(), Project::with(&[("file", "")]));
    for folder in ["", "absent", "file", "/usr"] {
        let mut command = user.command(&project, This, "", 61001);
        command.args(["compare", "-c", "mktemp >/dev/null && echo made"]).env("TMPDIR", folder);
        assert!(Outcome::of(&mut command).expect_status(0).stdout.contains("made"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn temporary_folders_that_all_fail_are_named() {
    let project = Project::empty();
    let mut command = project.command("strace");
    command.args(["-f", "-o", "/dev/null", "--inject=/^mkdir:error=EROFS", SHDRIFT]);
    command.args(["compare", "-c", ":"]).env("TMPDIR", "/no/such/folder");
    Outcome::of(&mut command).expect_complaint(&[
        "/no/such/folder",
        "/tmp (read-only",
        "set TMPDIR",
    ]);
}

#[test]
fn an_ordinary_user_gets_proofs_on_every_kernel() {
    let (user, project) = (OrdinaryUser::new(), Project::empty());
    let script = ": >f; chmod +x f; ./f && cat <(echo ran); ls ~root || echo hidden";
    for &kernel in KERNELS {
        let mut command = user.command(&project, kernel, "", 61002);
        command.args(["compare", "--format", "json", "--shell", "bash", "-c", script]);
        let report = Outcome::of(&mut command).json();
        assert_eq!(report["runs"][0]["stdout"], "ran\nhidden\n", "{kernel:?}: {report:#}");
    }
}

#[test]
fn a_low_limit_on_processes_is_no_panic() {
    let (user, project) = (OrdinaryUser::new(), Project::with(&[FAULTY]));
    for limit in 1..=8 {
        let run = |args: &[&str]| {
            let mut command =
                user.command(&project, This, &format!("ulimit -u {limit}"), 61010 + limit);
            let outcome = Outcome::of(command.args(args).env("RAYON_NUM_THREADS", "2"));
            assert!(!outcome.stderr.contains("panicked"), "{limit} {args:?}: {outcome:#?}");
            outcome
        };
        let checked = run(&["check", "--format", "json"]).expect_status(1);
        assert_eq!(checked.findings(), ["a.sh:2 zsh-modifier"]);
        if limit <= 2 {
            assert!(checked.stderr.contains("`ulimit -u`"), "{checked:#?}");
            run(&["compare", "-c", ":"]).expect_complaint(&["`ulimit -u`"]);
        }
        run(&["audit"]).expect_status(1);
        run(&["drill", "true"]).expect_complaint(&["nothing was run"]);
    }
}

/// It is on a probe's `PATH` only on macOS. Other systems' mktemp reads the same arguments.
#[test]
fn the_mktemp_for_macos_stays_in_tmpdir() {
    let (project, temporary) = (Project::empty(), Project::empty());
    let mktemp = |args: &[&str]| {
        let mut command = project.command("sh");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/sandbox/macos/mktemp.sh"));
        let outcome = Outcome::of(command.args(args).env("TMPDIR", temporary.root()));
        project.path(outcome.expect_status(0).stdout.trim())
    };
    let is_named = |path: &PathBuf, start| {
        path.to_str().unwrap().starts_with(temporary.path(start).to_str().unwrap())
    };
    let (file, folder, unmade) = (mktemp(&[]), mktemp(&["-d", "-t", "a b"]), mktemp(&["-qu"]));
    assert!(file.is_file() && is_named(&file, "tmp."));
    assert!(folder.is_dir() && is_named(&folder, "a b."));
    assert!(!unmade.exists() && is_named(&unmade, "tmp."));
    assert_eq!(mktemp(&["here.XXXXXX"]).parent(), Some(project.root()));
}
