//! Asks git about the repositories in the namespace, and changes none of them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use crate::drill::protocol::LAUNCHER;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps a command line well within the kernel's limit.
const PATHS_AT_ONCE: usize = 400;

/// The program, unless it is missing or a stand-in.
#[derive(Clone, Copy)]
pub struct Git<'a>(pub Option<&'a OsStr>);

impl Git<'_> {
    /// Files that differ from the last commit, staged or not, each with whether it is new.
    pub fn uncommitted(self, tree: &Path) -> Result<Vec<(PathBuf, bool)>> {
        let status = "status --porcelain -z --untracked-files=all --no-renames --ignore-submodules";
        let listing = self.run(tree, status, &[])?;
        let entry = |line: &[u8]| Some((path(line.get(3..)?), line.starts_with(b"??")));
        Ok(listing.split_str("\0").filter_map(entry).collect())
    }

    /// Files that differ from the index.
    pub fn unstaged(self, tree: &Path) -> Result<Vec<PathBuf>> {
        let listing = self.run(tree, "ls-files -z --modified --others --exclude-standard", &[])?;
        Ok(listing.split_str("\0").map(path).collect())
    }

    /// The id that the file would have in a commit, or `None` if it has just gone.
    pub fn blob_ids(self, tree: &Path, files: &[OsString]) -> Vec<Option<String>> {
        let ids = |files: &[OsString]| match self.run(tree, "hash-object --", files) {
            Ok(ids) => ids.lines().map(|id| Some(id.to_str_lossy().into_owned())).collect(),
            Err(_) => vec![None; files.len()],
        };
        files.chunks(PATHS_AT_ONCE).flat_map(ids).collect()
    }

    /// The commits that branches, tags and worktrees are at.
    pub fn tips(self, repository: &Path) -> Result<Vec<OsString>> {
        let tips = self.run(repository, "rev-list --all --no-walk --max-count=5000", &[])?;
        Ok(tips.lines().map(|id| path(id).into()).collect())
    }

    /// The ids and paths of all that git can give back.
    pub fn all_objects(self, repository: &Path) -> Result<Vec<(String, PathBuf)>> {
        self.objects(repository, "--reflog --indexed-objects", &[])
    }

    /// The ids and paths of what has been committed or stashed since these were the tips.
    pub fn objects_since(
        self,
        repository: &Path,
        tips: &[OsString],
    ) -> Result<Vec<(String, PathBuf)>> {
        self.objects(repository, "--not", tips)
    }

    fn objects(
        self,
        repository: &Path,
        options: &str,
        commits: &[OsString],
    ) -> Result<Vec<(String, PathBuf)>> {
        let list = format!("rev-list --objects --ignore-missing --all {options}");
        let object = |(id, name): (&[u8], &[u8])| (id.to_str_lossy().into_owned(), path(name));
        let listing = self.run(repository, &list, commits)?;
        Ok(listing.lines().filter_map(|line| line.split_once_str(" ")).map(object).collect())
    }

    /// Through the launcher, since a repository's filters are the command's own code.
    fn run(self, folder: &Path, command: &str, operands: &[OsString]) -> Result<Vec<u8>> {
        let program = self.0.context("git is not installed, or is a stand-in")?;
        let options = "--no-optional-locks -c core.fsmonitor=false".split(' ');
        let words = options.chain(command.split(' ')).map(OsString::from);
        let words = [program.to_owned()].into_iter().chain(words).chain(operands.iter().cloned());
        let mut git = duct::cmd(LAUNCHER, words).dir(folder);
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            git = git.env_remove(variable);
        }
        let git = git.stdin_null().stdout_capture().stderr_capture().unchecked().start()?;
        let Some(output) = git.wait_timeout(TIMEOUT)? else {
            git.kill()?;
            bail!("git did not answer in time")
        };
        let complaint = output.stderr.lines().next().unwrap_or_default().to_str_lossy();
        ensure!(output.status.success(), "git failed: {complaint}");
        Ok(output.stdout.clone())
    }
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
