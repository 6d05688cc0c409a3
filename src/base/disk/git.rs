//! What git knows about a work tree, asked so that the repository can start no program.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use itertools::Itertools;

use super::search_path::SearchPath;
use crate::base::files::{Entry, EntryKind};

/// git sets these for hooks. They would make git answer for the wrong repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

pub struct Git {
    search_path: SearchPath,
}

impl Git {
    /// A git that comes neither from the project of the working folder nor from those of `checked`.
    pub fn outside(checked: &[PathBuf]) -> Git {
        Git { search_path: SearchPath::outside(checked).and_outside(Path::new(".")) }
    }

    pub(super) fn entries(&self, root: &Path) -> Result<Vec<Entry>> {
        let list =
            ["ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"];
        let output = run(self.command(root)?.args(list), &[0])?;
        let listed = output.stdout.split_str("\0").filter_map(|record| entry(root, record));
        Ok(listed.chain(output.stderr.lines().filter_map(|line| unreadable(root, line))).collect())
    }

    pub(super) fn ignores_folder(&self, root: &Path, folder: &Path) -> Result<bool> {
        // The final slash makes `build/*` match too.
        let check = ["check-ignore", "-q", "--no-index", "--"];
        Ok(run(self.command(root)?.args(check).arg(folder.join("")), &[0, 1])?.status.success())
    }

    /// The latest changes to a file, newest first and through renames.
    pub fn revisions(&self, root: &Path, file: &Path, most: usize) -> Result<Vec<Revision>> {
        // Diff drivers, filters and a signature check would each start a program of the repository's choice.
        let inert =
            ["--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-merges", "--no-notes"];
        let layout =
            ["--raw", "--no-abbrev", "--no-color", "--encoding=UTF-8", "--format=%x00%H %as %s"];
        let mut command = self.command(root)?;
        command.args(["--literal-pathspecs", "log", "--follow"]).args(inert).args(layout);
        let output = run(command.arg(format!("--max-count={most}")).arg("--").arg(file), &[0])?;
        Ok(output.stdout.to_str_lossy().split('\0').filter_map(revision).collect())
    }

    /// The hash of the commit that is checked out.
    pub fn head(&self, root: &Path) -> Result<String> {
        self.line(root, &["rev-parse", "--verify", "HEAD"])
    }

    /// The URL of the remote `origin`, which may hold a password.
    pub fn origin(&self, root: &Path) -> Result<String> {
        self.line(root, &["config", "--get", "remote.origin.url"])
    }

    fn line(&self, root: &Path, arguments: &[&str]) -> Result<String> {
        Ok(run(self.command(root)?.args(arguments), &[0])?.stdout.trim().to_str_lossy().into())
    }

    /// As it is stored, through no filter.
    pub fn blob(&self, root: &Path, hash: &str) -> Result<Vec<u8>> {
        Ok(run(self.command(root)?.args(["cat-file", "blob", hash]), &[0])?.stdout)
    }

    fn command(&self, root: &Path) -> Result<Command> {
        let search_path = self.search_path.clone().and_outside(root);
        let program = search_path.find("git");
        let mut command =
            Command::new(program.context(
                "cannot start git: it is not on PATH, or only inside the checked project",
            )?);
        command.env("PATH", search_path.value());
        command.args(["--no-pager", "--no-optional-locks", "-c", "core.fsmonitor="]);
        // A partial clone would otherwise fetch what it lacks, through a program that it names.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.arg("-C").arg(root).env("LC_ALL", "C").stdin(Stdio::null());
        Ok(command)
    }
}

fn unreadable(root: &Path, warning: &[u8]) -> Option<Entry> {
    let quoted = warning.strip_prefix(b"warning: could not open directory '")?;
    let folder = quoted.rsplit_once_str("/': ")?.0;
    Some(Entry { path: root.join(OsStr::from_bytes(folder)), kind: EntryKind::Unreadable })
}

/// A record is `? PATH` when untracked, else `TAG MODE OBJECT STAGE<tab>PATH`.
fn entry(root: &Path, record: &[u8]) -> Option<Entry> {
    let absolute = |path: &[u8]| root.join(OsStr::from_bytes(path));
    if let Some(untracked) = record.strip_prefix(b"? ") {
        let path = absolute(untracked.strip_suffix(b"/").unwrap_or(untracked));
        let kind = match untracked.ends_with(b"/") {
            true => EntryKind::Repository,
            false if path.is_symlink() => EntryKind::Symlink,
            false => EntryKind::File,
        };
        return Some(Entry { path, kind });
    }
    let (details, tracked) = record.split_once_str("\t")?;
    let kind = match details.get(2..8)? {
        b"120000" => EntryKind::Symlink,
        b"160000" => EntryKind::Submodule,
        _ => EntryKind::File,
    };
    Some(Entry { path: absolute(tracked), kind })
}

/// What one commit did to a file.
pub struct Revision {
    /// Its hash, shortened.
    pub commit: String,
    pub date: String,
    pub subject: String,
    /// All zeros where the commit added the file.
    pub old_blob: String,
    pub new_blob: String,
}

/// A record is `HASH DATE SUBJECT`, and on a later line `:MODE MODE BLOB BLOB STATUS<tab>PATH`.
fn revision(record: &str) -> Option<Revision> {
    let (title, raw) = record.split_once("\n:")?;
    let (mut title, mut blobs) = (title.trim_end().splitn(3, ' '), raw.split(' ').skip(2));
    Some(Revision {
        commit: title.next()?.get(..8)?.to_owned(),
        date: title.next()?.to_owned(),
        subject: title.next().unwrap_or_default().to_owned(),
        old_blob: blobs.next()?.to_owned(),
        new_blob: blobs.next()?.to_owned(),
    })
}

fn run(command: &mut Command, answers: &[i32]) -> Result<Output> {
    let output = command.output().context("cannot start git")?;
    if !output.status.code().is_some_and(|code| answers.contains(&code)) {
        let complaint = output.stderr.to_str_lossy().split_whitespace().join(" ");
        bail!("git failed ({}): {complaint}", output.status);
    }
    Ok(output)
}
