//! The hooks, installed by the real pre-commit from a git URL.

use std::path::Path;

use crate::packaging::{BASH_CALLER, CHECKOUT, LIBRARY, Workshop, ZSH_CALLER, sources, tool};
use crate::support::{Outcome, Project};

/// Debian 12's cargo, and a stand-in for the package that would download a new one.
fn machine_with_old_rust() -> Project {
    let cargo = "#!/bin/sh\n[ \"$1\" = --version ] && echo 'cargo 1.63.0 (fd9c4297c 2022-07-01)'\n";
    let new_rust = serde_json::json!({"PATH": usual_path()});
    let download = format!("def setup_rust():\n    return {new_rust}\n");
    Project::with(&[("bin/cargo", cargo), ("puccinialin.py", &download)])
}

/// With maturin on it, as in the environment that pip would set up.
fn usual_path() -> String {
    format!("{CHECKOUT}/target/tools/bin:{}", std::env::var("PATH").unwrap())
}

fn path_with_old_rust(machine: &Project) -> String {
    format!("{}:{}", machine.path("bin").display(), usual_path())
}

/// Runs Python code where maturin is installed.
fn maturins_python(code: &str) -> std::process::Command {
    let python = Path::new(&tool("maturin")).canonicalize().unwrap().with_file_name("python");
    let mut command = std::process::Command::new(python);
    command.args(["-B", "-c", code]).current_dir(CHECKOUT);
    command
}

/// A repository with the checking hook installed, and the fixing one for the manual stage.
struct Hooked {
    project: Project,
    cache: Project,
}

impl Hooked {
    fn install(project: Project) -> Hooked {
        let sources = sources();
        let revision = sources.git(&["rev-parse", "HEAD"]).stdout;
        let configuration = serde_json::json!({"repos": [{
            "repo": format!("file://{}", sources.root().display()),
            "rev": revision.trim(),
            "hooks": [{"id": "shdrift"}, {"id": "shdrift-fix", "stages": ["manual"]}],
        }]});
        project.write(".pre-commit-config.yaml", configuration.to_string());
        let hooked = Hooked { project: project.tracked(), cache: Project::empty() };
        let mut install = hooked.command(&tool("pre-commit"));
        let machine = machine_with_old_rust();
        let mut packages = maturins_python("import maturin; print(maturin.__path__[0] + '/..')");
        let packages = Outcome::of(&mut packages).expect_status(0).stdout;
        install.env("PATH", path_with_old_rust(&machine));
        install.env("PYTHONPATH", format!("{}:{}", machine.root().display(), packages.trim()));
        // So that pip downloads nothing. It reads this 0 as "no isolation".
        install.env("PIP_NO_BUILD_ISOLATION", "0").env("PIP_NO_INDEX", "1");
        Workshop::enter().run(install.args(["install", "--install-hooks"])).expect_status(0);
        hooked
    }

    fn command(&self, program: &str) -> std::process::Command {
        let mut command = self.project.command(program);
        command.env("PRE_COMMIT_HOME", self.cache.root()).env_remove("SKIP");
        command
    }

    /// git passes on what the hook prints as standard error.
    fn commit(&self) -> Outcome {
        self.project.git(&["add", "--all"]);
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        Outcome::of(self.command("git").args(identity).args(["commit", "--message", "Change"]))
    }
}

/// One story, because installing the hook is a build. It starts where Rust is too old.
#[test]
fn a_bad_commit_is_refused_and_the_repaired_one_accepted() {
    let hooked = Hooked::install(Project::with(&[
        ("run", ZSH_CALLER),
        ("lib.sh", LIBRARY),
        ("notes.md", "Use ${1:l} and <-> here.\n"),
        ("--select", "A name that looks like a flag.\n"),
        ("-n.sh", "#!/bin/bash\necho fine\n"),
        ("vendor/broken.sh", "#!/bin/bash\n[[ $1 == <-> ]]\n"),
        ("shdrift.toml", "exclude = [\"vendor\"]\n"),
    ]));
    let accepted = hooked.commit().expect_status(0);
    assert!(accepted.stderr.contains("Passed"), "{accepted:#?}");

    // Only the caller changes, and the fault is in its library.
    hooked.project.write("run", BASH_CALLER);
    let refused = hooked.commit().expect_status(1);
    for words in ["lib.sh:2", "zsh-modifier", "iterm"] {
        assert!(refused.stderr.contains(words), "no `{words}` in: {}", refused.stderr);
    }

    hooked.project.write("lib.sh", "lower() {\n  printf '%s\\n' \"$1\" | tr A-Z a-z\n}\n");
    hooked.commit().expect_status(0);

    hooked.project.write("lib.sh", LIBRARY);
    hooked.commit().expect_status(1);
    let mut fix = hooked.command(&tool("pre-commit"));
    fix.args(["run", "--hook-stage", "manual", "shdrift-fix"]);
    let fixed = Outcome::of(&mut fix).expect_status(1);
    assert!(fixed.stdout.contains("files were modified"), "{fixed:#?}");
    hooked.commit().expect_status(0);
    assert_eq!(Outcome::of(hooked.command("bash").arg("run")).stdout, "iterm\n");
}

#[test]
fn rust_is_fetched_only_where_it_is_missing_or_too_old() {
    let machine = machine_with_old_rust();
    for (path, needed) in [
        (usual_path(), "[]\n"),
        (path_with_old_rust(&machine), "['puccinialin']\n"),
        ("/nowhere".to_owned(), "['puccinialin']\n"),
    ] {
        let mut ask = maturins_python(
            "from scripts.build_backend import *; print(get_requires_for_build_wheel())",
        );
        assert_eq!(Outcome::of(ask.env("PATH", path)).expect_status(0).stdout, needed);
    }
}

#[test]
fn a_failure_of_git_is_not_taken_for_no_callers() {
    let project = Project::with(&[("run", BASH_CALLER), ("lib.sh", LIBRARY)]).tracked();
    let mut hook = project.command(crate::support::SHDRIFT);
    hook.args(["check", "--only-shell-files", "lib.sh"])
        .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    Outcome::of(&mut hook).expect_complaint(&["dubious ownership"]);
}
