//! A git work tree of each repository at its pinned commit, in the cache.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::Expression;

use crate::catalog::Repository;

/// It comes with its history, since `audit` reads that.
pub fn work_tree(repository: &Repository, cache: &Path, clones: Option<&Path>) -> Result<PathBuf> {
    let trees = cache.join("trees");
    let tree = trees.join(repository.key());
    if has_commit(&tree.join(".git"), repository.commit) {
        return Ok(tree);
    }
    fs::create_dir_all(&trees)?;
    // Made aside and then renamed, so that an interrupted run leaves no half of a tree.
    let draft = tempfile::tempdir_in(&trees)?;
    let git_dir = draft.path().join(".git");
    let in_draft = |arguments: &[&str]| git(&git_dir, arguments).dir(draft.path());
    in_draft(&["--work-tree=.", "init", "--quiet", "--template="]).run()?;
    match clones {
        Some(clones) => borrow_objects(&find_clone(repository, clones)?, &git_dir)?,
        None => fetch(repository, &git_dir)?,
    }
    in_draft(&["update-ref", "--no-deref", "HEAD", repository.commit]).run()?;
    in_draft(&["read-tree", "HEAD"]).run()?;
    // A partial clone lacks its largest files. This writes all the others, and then fails.
    let written = in_draft(&["checkout-index", "--all", "--index"]).unchecked().run()?;
    if !written.status.success() {
        let lacking = in_draft(&["ls-files", "--deleted"]).read()?;
        ensure!(clones.is_some() && !lacking.is_empty(), "git checkout-index failed");
        eprintln!("going on without {} files that the clone lacks", lacking.lines().count());
    }
    // One whose clone has gone.
    if tree.exists() {
        fs::remove_dir_all(&tree)?;
    }
    fs::rename(draft.path(), &tree)?;
    Ok(tree)
}

/// Without the user's settings, whose filters and line endings would change the files.
fn git(git_dir: &Path, arguments: &[&str]) -> Expression {
    let start = [OsStr::new("--git-dir"), git_dir.as_os_str()];
    duct::cmd("git", start.into_iter().chain(arguments.iter().map(OsStr::new)))
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_NO_LAZY_FETCH", "1")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE")
}

fn has_commit(git_dir: &Path, commit: &str) -> bool {
    git_dir.exists() && git(git_dir, &["cat-file", "-e", commit]).stderr_null().run().is_ok()
}

/// With the user's settings, which may name a proxy.
fn fetch(repository: &Repository, git_dir: &Path) -> Result<()> {
    let url = format!("https://github.com/{}.git", repository.name);
    duct::cmd!(
        "git",
        "--git-dir",
        git_dir,
        "fetch",
        "--quiet",
        "--no-tags",
        url,
        repository.commit
    )
    .env("GIT_TERMINAL_PROMPT", "0")
    .run()?;
    Ok(())
}

/// The git directory of a clone that has the commit. It may lie one folder down.
fn find_clone(repository: &Repository, clones: &Path) -> Result<PathBuf> {
    let names = [&repository.name.replace('/', "+"), repository.name, repository.short_name()];
    let folders = names.iter().flat_map(|name| [name.to_string(), format!("{name}.git")]);
    let below = |name| walkdir::WalkDir::new(clones.join(name)).max_depth(1).sort_by_file_name();
    (folders.flat_map(below).flatten())
        .flat_map(|entry| [entry.path().join(".git"), entry.into_path()])
        .filter(|path| path.ends_with(".git") || path.join("HEAD").is_file())
        .find(|git_dir| has_commit(git_dir, repository.commit))
        .with_context(|| format!("no clone in {} has {}", clones.display(), repository.commit))
}

/// `git clone --shared` would do this, but refuses to share with a shallow clone.
fn borrow_objects(clone: &Path, git_dir: &Path) -> Result<()> {
    let path_of =
        |name| git(clone, &["rev-parse", "--path-format=absolute", "--git-path", name]).read();
    fs::write(git_dir.join("objects/info/alternates"), path_of("objects")? + "\n")?;
    let shallow = PathBuf::from(path_of("shallow")?);
    if shallow.exists() {
        fs::copy(shallow, git_dir.join("shallow"))?;
    }
    Ok(())
}
