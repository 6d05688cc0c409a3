//! shdrift, shuck and ShellCheck on the same files.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::cost::{Cost, RUNS};

const DEBIAN_SETS: [(&str, &str); 2] =
    [("/usr/share/bash-completion", "bash"), ("/usr/share/zsh/functions", "zsh")];

#[derive(Deserialize)]
struct Report {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    written_for: Option<String>,
}

/// A copy in which each file has an extension, so that every tool knows its dialect.
pub fn debian_set() -> Result<TempDir> {
    let copy = tempfile::tempdir()?;
    for (folder, extension) in DEBIAN_SETS {
        for entry in WalkDir::new(folder) {
            let entry = entry.context("the default set needs Debian; name a folder with DIR=")?;
            if entry.file_type().is_file() {
                let path = copy.path().join(extension).join(entry.path().strip_prefix(folder)?);
                fs::create_dir_all(path.parent().context("a file has a folder")?)?;
                fs::copy(entry.path(), format!("{}.{extension}", path.display()))?;
            }
        }
    }
    Ok(copy)
}

pub fn compare(shdrift: &Path, folder: &Path) -> Result<()> {
    let mut listing = Command::new(shdrift);
    listing.args(["check", "--no-run", "--format", "json"]).current_dir(folder);
    let report: Report = serde_json::from_slice(&listing.output()?.stdout)?;
    let all: Vec<&File> = report.files.iter().collect();
    ensure!(!all.is_empty(), "{} holds no shell script", folder.display());
    let mut not_zsh = all.clone();
    not_zsh.retain(|file| file.written_for.as_deref() != Some("zsh"));

    println!("| tool | files | MB | CPU s | wall s | peak MiB |\n|---|--:|--:|--:|--:|--:|");
    let row = |program: &Path, arguments: &[&str], files: &[&File], runs| -> Result<()> {
        let mut command = Command::new(program);
        command.current_dir(folder).args(arguments).arg("--");
        let cost = Cost::of(command.args(files.iter().map(|file| &file.path)), runs)?;
        let sizes = files.iter().map(|file| Ok(folder.join(&file.path).metadata()?.len()));
        let megabytes = sizes.sum::<Result<u64>>()? as f64 / 1e6;
        let tool = program.file_name().unwrap_or_default().display();
        let Cost { cpu, wall, mebibytes } = cost;
        let (arguments, count) = (arguments.join(" "), files.len());
        println!(
            "| `{tool} {arguments}` | {count} | {megabytes:.1} | {cpu:.2} | {wall:.2} | {mebibytes:.0} |"
        );
        Ok(())
    };
    row(shdrift, &["check", "--no-run"], &all, RUNS)?;
    row(shdrift, &["check"], &all, RUNS)?;
    row("shuck".as_ref(), &["check", "--no-cache", "--output-format=concise"], &all, RUNS)?;
    // ShellCheck reads no zsh, and takes minutes.
    if !not_zsh.is_empty() {
        row("shellcheck".as_ref(), &["--format=gcc"], &not_zsh, 1)?;
    }
    Ok(())
}
