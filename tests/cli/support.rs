//! Scratch projects, and running shdrift in them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const SHDRIFT: &str = env!("CARGO_BIN_EXE_shdrift");

/// A scratch folder, removed when dropped.
pub struct Project {
    root: PathBuf,
    _folder: TempDir,
}

impl Project {
    pub fn empty() -> Project {
        let folder = tempfile::tempdir().unwrap();
        Project { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    /// A project of these files, each as its path and its text.
    pub fn with(files: &[(&str, &str)]) -> Project {
        let project = Project::empty();
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Makes the folders on the way too. A file with a shebang is made executable.
    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &bytes).unwrap();
        if bytes.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Makes the project a git work tree in which all its files are tracked.
    pub fn tracked(self) -> Project {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self
    }

    pub fn git(&self, args: &[&str]) -> Outcome {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        Outcome::of(self.command("git").args(identity).args(args)).expect_status(0)
    }

    /// A program that starts in the project, untouched by the developer's git and CI settings.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let is_setting = |prefix: &&str| name.to_string_lossy().starts_with(prefix);
            if ["GIT_", "GITHUB_", "CLICOLOR", "NO_COLOR", "SHDRIFT_TOOLCHAIN_"]
                .iter()
                .any(is_setting)
            {
                command.env_remove(&name);
            }
        }
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir(&self.root);
        command
    }

    pub fn shdrift(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.command(SHDRIFT).args(args))
    }

    pub fn shdrift_with_input(&self, args: &[&str], input: impl Into<Vec<u8>>) -> Outcome {
        let mut command = assert_cmd::Command::from_std(self.command(SHDRIFT));
        command.args(args).write_stdin(input).output().unwrap().into()
    }

    /// `shdrift check --format json` with these further arguments.
    pub fn check(&self, args: &[&str]) -> Outcome {
        self.shdrift(&[&["check", "--format", "json"], args].concat())
    }
}

/// What a program printed, and how it ended.
#[derive(Debug)]
pub struct Outcome {
    /// `None` when a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")).into()
    }

    #[track_caller]
    pub fn expect_status(self, status: i32) -> Outcome {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Exit status 2, and one line on standard error that holds all these words.
    #[track_caller]
    pub fn expect_complaint(self, words: &[&str]) -> Outcome {
        assert_eq!(self.stderr.lines().count(), 1, "{self:#?}");
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
        self.expect_status(2)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// The findings of a JSON report, notes too, each as `path:line rule`.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let brief = |f: &Value| format!("{}:{} {}", text(&f["path"]), f["line"], text(&f["rule"]));
        self.json()["findings"].as_array().unwrap().iter().map(brief).collect()
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Outcome {
        Outcome {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// The first program of this name on the tests' own `PATH`.
pub fn installed(program: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut files = std::env::split_paths(&path).map(|folder| folder.join(program));
    files.find(|file| file.is_file()).unwrap_or_else(|| panic!("{program} is not installed"))
}

/// The toolchains that the developer's variables name, for the tests that can use them.
pub fn toolchain_flags() -> Vec<String> {
    let flag = |target: &str| {
        let variable = format!("SHDRIFT_TOOLCHAIN_{}", target.to_uppercase().replace('-', "_"));
        let folder = std::path::absolute(setting(&variable)?).unwrap();
        Some(format!("--toolchain={target}={}", folder.display()))
    };
    ["linux", "macos", "macos-14", "macos-13", "alpine"].into_iter().filter_map(flag).collect()
}

/// An environment variable, where make's empty default counts as unset.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}
