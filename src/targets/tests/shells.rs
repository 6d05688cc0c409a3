//! The shells in which the tables are replayed: bash, zsh and dash, and whichever others are here.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::targets::{Dialect, Program, Shell, Shells, Target};

/// Of two for one shell, the first is used.
static INSTALLED: LazyLock<Vec<(Shell, PathBuf)>> = LazyLock::new(|| {
    let usual = Shells::ALL.usual().iter().map(|it| (it, it.program().name().into()));
    let mut shells: Vec<(Shell, PathBuf)> = usual.collect();
    let own = [
        (Target::Macos, Dialect::Bash),
        (Target::Macos, Dialect::Sh),
        (Target::Alpine, Dialect::Sh),
    ];
    for (target, dialect) in own {
        shells.extend(of_target(target, dialect).map(|it| (target.shell(dialect), it)));
    }
    let bashes = env::var_os("SHDRIFT_TEST_BASHES").unwrap_or_default();
    for file in env::split_paths(&bashes).filter(|it| !it.as_os_str().is_empty()) {
        let version = run(Program::Bash, &file, Program::Bash.version_script());
        let shell = Shell::released_bashes().iter().find(|it| it.is_named_by(version.trim()));
        shells.push((shell.unwrap_or_else(|| panic!("{file:?} is no known bash")), file));
    }
    shells
});

fn of_target(target: Target, dialect: Dialect) -> Option<PathBuf> {
    let name = dialect.name();
    match env::var_os(target.toolchain_variable()).filter(|it| !it.is_empty()) {
        Some(folder) => {
            let folder = std::path::absolute(folder).unwrap();
            [folder.join("bin").join(name), folder.join(name)].into_iter().find(|it| it.is_file())
        }
        None if target == Target::Alpine => cfg!(target_os = "linux").then(|| "busybox".into()),
        None => cfg!(target_os = "macos").then(|| Path::new("/bin").join(name)),
    }
}

pub fn at_hand() -> Shells {
    INSTALLED.iter().map(|it| it.0).collect()
}

/// What a script prints, run as a file with no start-up files and a bare environment.
pub fn printed(shell: Shell, script: &str) -> String {
    let (_, file) = INSTALLED.iter().find(|it| it.0 == shell).expect("the shell is at hand");
    run(shell.program(), file, script)
}

fn run(program: Program, file: &Path, script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script"), script).unwrap();
    let output = Command::new(file)
        .arg0(program.name())
        .args(program.no_startup_files())
        .arg("script")
        .current_dir(&folder)
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("cannot run {file:?}: {error}"));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
