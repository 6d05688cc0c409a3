//! One build of shdrift: finding it, running it, and remembering what it said.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};

use crate::catalog::Repository;
use crate::outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Mode {
    /// `check`
    Check,
    /// `check --shell bash,zsh`
    Shells,
    /// `audit`
    Audit,
}

impl Mode {
    pub const ALL: [Mode; 3] = [Mode::Check, Mode::Shells, Mode::Audit];

    pub fn name(self) -> &'static str {
        match self {
            Mode::Check => "check",
            Mode::Shells => "shells",
            Mode::Audit => "audit",
        }
    }

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Mode::Check => &["check"],
            Mode::Shells => &["check", "--shell", "bash,zsh"],
            Mode::Audit => &["audit"],
        }
    }
}

pub struct Job<'a> {
    pub repository: &'a Repository,
    pub tree: &'a Path,
    pub mode: Mode,
    pub no_run: bool,
    pub timeout: Duration,
}

pub struct Binary {
    /// Holds a copy, so that a rebuild in the middle of a run cannot mix two builds' results.
    folder: TempDir,
    results: PathBuf,
}

impl Binary {
    /// `name` is a path, or else a revision of the repository that we are in.
    pub fn find(name: &str, cache: &Path) -> Result<Binary> {
        let path = crate::expand_home(name);
        let path = if path.is_file() { path } else { build(name, cache)? };
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join("shdrift");
        fs::copy(path, &copy)?;
        duct::cmd!(&copy, "--version").read().with_context(|| format!("cannot run {name}"))?;
        let hash = duct::cmd!("git", "hash-object", "--no-filters", copy).read()?;
        Ok(Binary { folder, results: cache.join("results").join(hash) })
    }

    pub fn outcome(&self, job: &Job) -> Result<Outcome> {
        let folder = self.results.join(job.repository.key());
        let suffix = if job.no_run { "-no-run" } else { "" };
        let path = folder.join(format!("{}{suffix}.json", job.mode.name()));
        if let Some(known) = fs::read(&path).ok().and_then(|it| serde_json::from_slice(&it).ok()) {
            return Ok(known);
        }
        let outcome = self.run(job)?;
        // A timeout or a kill may be the machine's doing, so a run with no report is tried again.
        if outcome.report.is_some() {
            fs::create_dir_all(&folder)?;
            let draft = NamedTempFile::new_in(&folder)?;
            fs::write(&draft, serde_json::to_vec(&outcome)?)?;
            draft.persist(path)?;
        }
        Ok(outcome)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let mut arguments = [job.mode.arguments(), &["--format", "json"]].concat();
        arguments.extend(job.no_run.then_some("--no-run"));
        let command = duct::cmd(self.folder.path().join("shdrift"), arguments).dir(job.tree);
        let child = command.stdin_null().stdout_capture().stderr_capture().unchecked().start()?;
        match child.wait_timeout(job.timeout)? {
            Some(output) => Ok(Outcome::of(output)),
            None => {
                child.kill()?;
                Ok(Outcome::failed(format!("timed out after {} s", job.timeout.as_secs())))
            }
        }
    }
}

fn build(revision: &str, cache: &Path) -> Result<PathBuf> {
    let commit = duct::cmd!("git", "rev-parse", "-q", "--verify", format!("{revision}^{{commit}}"))
        .read()
        .ok()
        .with_context(|| format!("`{revision}` is neither a file nor a git revision"))?;
    let builds = cache.join("builds");
    let binary = builds.join(&commit);
    if !binary.exists() {
        let source = tempfile::tempdir()?;
        // `-m` dates the files now, or cargo could take another revision's build for this one's.
        let unpack = duct::cmd!("tar", "-xmf", "-", "-C", source.path());
        duct::cmd!("git", "archive", &commit).pipe(unpack).run()?;
        let target = builds.join("target");
        duct::cmd!("cargo", "build", "--release", "--locked", "--target-dir", &target)
            .dir(source.path())
            .run()?;
        fs::rename(target.join("release/shdrift"), &binary)?;
    }
    Ok(binary)
}
