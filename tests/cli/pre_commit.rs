//! The hooks, installed by the real pre-commit from a git URL.

use std::process::Command;

use crate::packaging::{BASH_CALLER, LIBRARY, Workshop, ZSH_CALLER, sources, tool};
use crate::support::{Outcome, Project};

/// Stand-ins for a system whose cargo is too old, and for the rustup that would download a new one.
fn old_rust() -> Project {
    let sysroot = Outcome::of(Command::new("rustc").args(["--print", "sysroot"])).stdout;
    let cargo = format!(
        r#"#!/bin/sh
if [ -e "$0.$RUSTUP_TOOLCHAIN" ]; then PATH='{}/bin':$PATH exec cargo "$@"; fi
echo 'cargo 1.63.0'; [ "$1" = --version ]
"#,
        sysroot.trim()
    );
    let rustup = "#!/bin/sh\nfor name; do :; done; touch \"${0%/*}/cargo.$name\"\n";
    Project::with(&[("cargo", &cargo), ("rustup", rustup)])
}

/// The `language_version` of the manual's first example.
fn documented_version() -> &'static str {
    let page = include_str!("../../docs/pre-commit.md");
    page.lines().find_map(|line| line.trim().strip_prefix("language_version: ")).unwrap()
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
            "hooks": [
                {"id": "shdrift", "language_version": documented_version()},
                {"id": "shdrift-fix", "language_version": documented_version(), "stages": ["manual"]},
            ],
        }]});
        project.write(".pre-commit-config.yaml", configuration.to_string());
        let hooked = Hooked { project: project.tracked(), cache: Project::empty() };
        let mut install = hooked.command(&tool("pre-commit"));
        let old_rust = old_rust();
        install.env(
            "PATH",
            format!("{}:{}", old_rust.root().display(), std::env::var("PATH").unwrap()),
        );
        Workshop::enter().run(install.args(["install", "--install-hooks"])).expect_status(0);
        hooked
    }

    fn command(&self, program: &str) -> Command {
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
fn a_failure_of_git_is_not_taken_for_no_callers() {
    let project = Project::with(&[("run", BASH_CALLER), ("lib.sh", LIBRARY)]).tracked();
    let mut hook = project.command(crate::support::SHDRIFT);
    hook.args(["check", "--only-shell-files", "lib.sh"])
        .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    Outcome::of(&mut hook).expect_complaint(&["dubious ownership"]);
}
