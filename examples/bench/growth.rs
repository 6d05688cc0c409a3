//! How the cost grows with the input, and what one file and one proof cost, on generated projects.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::cost::{Cost, RUNS};

/// `#N` stands for a number that makes the names unique.
const TASK: &str = include_str!("task.txt");
const LIBRARY: &str = include_str!("library.txt");
const SESSION: &str = include_str!("session.txt");
const SERVICE: &str = include_str!("service.txt");
const SCRIPTS: usize = 2000;
const TASKS_IN_A_SCRIPT: usize = 5;
const LIBRARIES: usize = 100;
const PROOFS: usize = 200;

pub fn measure(shdrift: &Path) -> Result<()> {
    let check = |project: &TempDir, arguments: &[&str]| {
        Cost::of(Command::new(shdrift).arg("check").args(arguments).current_dir(project), RUNS)
    };
    let audit = |project: &TempDir| {
        Cost::of(Command::new(shdrift).args(["audit", "--no-run"]).current_dir(project), RUNS)
    };
    let row = |what: &str, cost: Cost, base: Cost| {
        let (time, memory) = (cost.cpu / base.cpu, cost.mebibytes / base.mebibytes);
        println!("| {what} | {:.3} | {:.3} | {time:.2} | {memory:.2} |", cost.cpu, base.cpu);
    };
    println!("| measure | CPU s | against | time ratio | memory ratio |\n|---|--:|--:|--:|--:|");
    let fast = ["--no-run"];

    let (large, small) = (one_script((0..10_000).map(task))?, one_script((0..1000).map(task))?);
    row("ten times the input, in one file", check(&large, &fast)?, check(&small, &fast)?);

    let copies = |count| one_script(std::iter::repeat_n(0..10, count).flatten().map(task));
    let (large, small, both) = (copies(1000)?, copies(100)?, ["--no-run", "--shell", "bash,zsh"]);
    row(
        "ten times the copies of one script, under two shells",
        check(&large, &both)?,
        check(&small, &both)?,
    );

    let (large, small) =
        (repository(SCRIPTS, LIBRARIES)?, repository(SCRIPTS / 10, LIBRARIES / 10)?);
    let full = check(&large, &fast)?;
    row("ten times the input, in many files", full, check(&small, &fast)?);
    row("one library, against the full run", check(&large, &["--no-run", "lib/part0.sh"])?, full);

    let (large, small) = (libraries(6000)?, libraries(600)?);
    row("ten times the libraries of one script", check(&large, &fast)?, check(&small, &fast)?);
    row("the same, under two shells", check(&large, &both)?, check(&small, &both)?);

    let (large, small) = (sessions(3000)?, sessions(300)?);
    row("`audit`, ten times the files with a tmux session", audit(&large)?, audit(&small)?);

    let (large, small) = (services(3000)?, services(300)?);
    row("`audit`, ten times the start and stop functions", audit(&large)?, audit(&small)?);

    let faulty = one_script((0..PROOFS).map(|n| format!("v{n}=Value{n}\necho ${{v{n}:l}}\n")))?;
    // With `--shell`, no line is their common cause, and so each of them is run.
    let mut proofs = check(&faulty, &["--shell", "bash"])?;
    proofs.cpu -= check(&faulty, &["--shell", "bash", "--no-run"])?.cpu;
    let starts = "bash --norc -c :; zsh -f -c :\n".repeat(PROOFS);
    let bare = Cost::of(Command::new("sh").args(["-c", &starts]), RUNS)?;
    row("proofs, against bare starts of bash and zsh", proofs, bare);
    println!();
    Ok(())
}

/// Piece by piece, because a child's peak memory is never reported below that of this process.
fn write_script(path: &Path, opening: &str, pieces: impl Iterator<Item = String>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for piece in std::iter::once(opening.to_owned()).chain(pieces) {
        file.write_all(piece.as_bytes())?;
    }
    Ok(file.flush()?)
}

fn task(number: usize) -> String {
    numbered(TASK, number)
}

fn numbered(template: &str, number: usize) -> String {
    template.replace("#N", &number.to_string())
}

fn one_script(pieces: impl Iterator<Item = String>) -> Result<TempDir> {
    let project = tempfile::tempdir()?;
    write_script(&project.path().join("all.sh"), "#!/bin/bash\n", pieces)?;
    Ok(project)
}

/// One script that sources them all. Each sources a shared helper, and adds itself to a list.
fn libraries(count: usize) -> Result<TempDir> {
    let sources = (0..count).map(|n| format!("source \"$root/lib/plugin{n}.sh\"\n"));
    let opening = "set -euo pipefail\nroot=$(dirname \"$0\")\n".to_owned();
    let project = one_script(std::iter::once(opening).chain(sources))?;
    let lib = project.path().join("lib");
    fs::create_dir(&lib)?;
    fs::write(lib.join("log.sh"), "log() { echo \"$*\" >&2; }\n")?;
    for n in 0..count {
        fs::write(lib.join(format!("plugin{n}.sh")), numbered(LIBRARY, n))?;
    }
    Ok(project)
}

/// Scripts that each start and stop a tmux session of their own.
fn sessions(count: usize) -> Result<TempDir> {
    let project = tempfile::tempdir()?;
    for n in 0..count {
        fs::write(project.path().join(format!("worker{n}.sh")), numbered(SESSION, n))?;
    }
    Ok(project)
}

/// One script with a function to start each service and one to stop it.
fn services(count: usize) -> Result<TempDir> {
    let (opening, dispatch) = ("logs=/var/log/app run=/run/app\n", "\"$1_$2\"\n");
    let pairs = (0..count).map(|n| numbered(SERVICE, n));
    one_script(std::iter::once(opening.to_owned()).chain(pairs).chain([dispatch.to_owned()]))
}

/// A git work tree in which each script sources one of the libraries.
pub fn repository(scripts: usize, libraries: usize) -> Result<TempDir> {
    let project = tempfile::tempdir()?;
    let (bin, lib) = (project.path().join("bin"), project.path().join("lib"));
    fs::create_dir(&bin)?;
    fs::create_dir(&lib)?;
    for n in 0..scripts {
        let body = (n * TASKS_IN_A_SCRIPT..(n + 1) * TASKS_IN_A_SCRIPT).map(task);
        if n < libraries {
            write_script(&lib.join(format!("part{n}.sh")), "", body)?;
        } else {
            let source = format!("source \"$(dirname \"$0\")/../lib/part{}.sh\"", n % libraries);
            write_script(
                &bin.join(format!("job{n}.sh")),
                &format!("#!/bin/bash\n{source}\n"),
                body,
            )?;
        }
    }
    for arguments in [["init", "--quiet"], ["add", "--all"]] {
        duct::cmd("git", arguments).dir(project.path()).run()?;
    }
    Ok(project)
}
