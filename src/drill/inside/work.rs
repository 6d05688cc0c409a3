//! Uncommitted work: notes it before the signal, and finds what is lost afterwards.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::git::Git;
use crate::base::spelling::is_listed;
use crate::drill::protocol::RunPlan;

/// Names and extensions of the files and folders that a script is right to remove as it ends.
const BOOKKEEPING: &str = "pid pids pgid lock locks lck lockdir pidfile lockfile tmp temp log logs";

/// The same for files alone, since source code has folders of these names.
const MARKERS: &str = "sock port swp state status running ready heartbeat flag";

pub struct Work<'a> {
    plan: &'a RunPlan,
    git: Git<'a>,
    files: Vec<WorkFile>,
    /// The commits that each repository was at.
    tips: BTreeMap<PathBuf, Vec<OsString>>,
    /// Why a loss may have been missed.
    pub warnings: Vec<String>,
}

struct WorkFile {
    /// The git worktree, or else the working folder.
    root: PathBuf,
    name: PathBuf,
    content: Content,
    inode: (u64, u64),
    blob_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Content {
    length: u64,
    hash: u64,
}

/// All that can be written to in the namespace.
#[derive(Default)]
struct Disk {
    files: Vec<(PathBuf, Metadata)>,
    worktrees: Vec<PathBuf>,
    repositories: Vec<PathBuf>,
}

impl<'a> Work<'a> {
    /// `pids` are those of the running processes, by which a pid file is known under any name.
    pub fn record(plan: &'a RunPlan, pids: &[i32]) -> Work<'a> {
        let (git, disk) = (Git(plan.git.as_deref()), Disk::read(plan));
        let mut work =
            Work { plan, git, files: Vec::new(), tips: BTreeMap::new(), warnings: Vec::new() };
        for tree in &disk.worktrees {
            let Some(names) = work.checked(tree, git.uncommitted(tree)) else { continue };
            let read = |(name, is_new): (PathBuf, bool)| work.read(tree, name, is_new, pids);
            let mut files = names.into_iter().filter_map(read).collect_vec();
            let names = files.iter().map(|file| file.name.clone().into()).collect_vec();
            for (file, id) in files.iter_mut().zip(git.blob_ids(tree, &names)) {
                file.blob_id = id;
            }
            work.files.extend(files);
        }
        let root = Path::new(&plan.working_folder);
        for (path, _) in &disk.files {
            if !disk.worktrees.iter().any(|tree| path.starts_with(tree))
                && let Ok(name) = path.strip_prefix(root)
            {
                work.files.extend(work.read(root, name.into(), true, pids));
            }
        }
        for repository in disk.repositories {
            work.tips.extend(git.tips(&repository).ok().map(|tips| (repository, tips)));
        }
        work
    }

    /// What went while the work was being noted is not the signal's doing.
    pub fn forget_removed(&mut self) {
        self.files.retain(|file| file.path().exists());
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Sorted, and relative to the working folder where they lie in it.
    pub fn lost_files(&mut self) -> Vec<String> {
        let files = std::mem::take(&mut self.files);
        let mut lost = Vec::new();
        for files in files.chunk_by(|one, other| one.root == other.root) {
            lost.extend(self.gone_or_reverted(files));
        }
        if lost.is_empty() {
            return Vec::new();
        }
        let disk = Disk::read(self.plan);
        disk.drop_moved_and_copied(&mut lost);
        let recorded: FxHashSet<&str> =
            files.iter().filter_map(|it| it.blob_id.as_deref()).collect();
        for repository in &disk.repositories {
            if !lost.is_empty() {
                let dropped = self.drop_committed(repository, &recorded, &mut lost);
                self.checked(repository, dropped);
            }
        }
        lost.iter().map(|file| self.shown(&file.path())).sorted().dedup().collect()
    }

    /// The files have one root. One that was edited further is not lost.
    fn gone_or_reverted<'f>(&mut self, files: &'f [WorkFile]) -> Vec<&'f WorkFile> {
        let root = &files[0].root;
        let now = files.iter().map(|file| (file, Content::read(&file.path())));
        let (gone, changed): (Vec<_>, Vec<_>) = now
            .filter(|(file, now)| *now != Some(file.content))
            .partition(|(_, now)| now.is_none_or(|now| now.length == 0));
        let asks_git = !changed.is_empty() && root.join(".git").exists();
        let unstaged = if asks_git { self.checked(root, self.git.unstaged(root)) } else { None };
        let unstaged: Option<FxHashSet<PathBuf>> = unstaged.map(FxHashSet::from_iter);
        let is_reverted =
            |file: &WorkFile| unstaged.as_ref().is_some_and(|it| !it.contains(&file.name));
        let reverted = changed.into_iter().filter(|(file, _)| is_reverted(file));
        gone.into_iter().chain(reverted).map(|(file, _)| file).collect()
    }

    /// A file may have grown between the signal and its commit, so a new version of the same path
    /// counts too, unless that is the `recorded` content of its namesake in another worktree.
    fn drop_committed(
        &self,
        repository: &Path,
        recorded: &FxHashSet<&str>,
        lost: &mut Vec<&WorkFile>,
    ) -> Result<()> {
        if let Some(tips) = self.tips.get(repository) {
            let mut new = self.git.objects_since(repository, tips)?;
            new.retain(|(id, _)| !recorded.contains(id.as_str()));
            let names: FxHashSet<PathBuf> = new.into_iter().map(|(_, name)| name).collect();
            lost.retain(|file| !names.contains(&file.name));
        }
        let ids: FxHashSet<String> =
            self.git.all_objects(repository)?.into_iter().map(|(id, _)| id).collect();
        lost.retain(|file| !file.blob_id.as_ref().is_some_and(|id| ids.contains(id)));
        Ok(())
    }

    /// `None` for what is no work. An edit to a tracked file always is, even to `Cargo.lock`.
    fn read(&self, root: &Path, name: PathBuf, is_new: bool, pids: &[i32]) -> Option<WorkFile> {
        let path = root.join(&name);
        if is_new && is_bookkeeping(&name) || self.plan.stub_files.iter().any(|stub| *stub == path)
        {
            return None;
        }
        let file = path.symlink_metadata().ok().filter(Metadata::is_file)?;
        let bytes = fs::read(&path).ok()?;
        let number = str::from_utf8(&bytes).ok().and_then(|text| text.trim().parse().ok());
        let is_pid_file = is_new && number.is_some_and(|number| pids.contains(&number));
        (!bytes.is_empty() && !is_pid_file).then(|| WorkFile {
            root: root.to_owned(),
            name,
            content: Content::of(&bytes),
            inode: (file.dev(), file.ino()),
            blob_id: None,
        })
    }

    fn checked<T>(&mut self, folder: &Path, answer: Result<T>) -> Option<T> {
        let folder = self.shown(folder);
        let warning = |error| format!("lost work in `{folder}` could not be judged: {error:#}");
        answer.map_err(|error| self.warnings.push(warning(error))).ok()
    }

    fn shown(&self, path: &Path) -> String {
        let path = path.strip_prefix(&self.plan.working_folder).unwrap_or(path);
        if path.as_os_str().is_empty() { ".".to_owned() } else { path.display().to_string() }
    }
}

impl WorkFile {
    fn path(&self) -> PathBuf {
        self.root.join(&self.name)
    }
}

impl Content {
    fn of(bytes: &[u8]) -> Content {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Content { length: bytes.len() as u64, hash: hasher.finish() }
    }

    /// Opening a named pipe would block.
    fn read(path: &Path) -> Option<Content> {
        path.is_file().then(|| fs::read(path).ok()).flatten().map(|bytes| Content::of(&bytes))
    }
}

impl Disk {
    fn read(plan: &RunPlan) -> Disk {
        let mut disk = Disk::default();
        for mount in &plan.writable {
            let mut walk = WalkDir::new(mount).same_file_system(true).into_iter();
            while let Some(entry) = walk.next() {
                let Ok(entry) = entry else { continue };
                let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
                let is_repository =
                    is_folder && path.join("HEAD").is_file() && path.join("objects").is_dir();
                if entry.file_name() == ".git" && (is_repository || !is_folder) {
                    disk.worktrees.extend(path.parent().map(Path::to_owned));
                } else if entry.file_type().is_file() {
                    disk.files.extend(entry.metadata().ok().map(|file| (path.to_owned(), file)));
                }
                if is_repository {
                    disk.repositories.push(path.to_owned());
                    // On a mount point, the walk has not gone down, and would skip the parent.
                    if entry.metadata().is_ok_and(|it| is_on(mount, &it)) {
                        walk.skip_current_dir();
                    }
                }
            }
        }
        disk
    }

    fn drop_moved_and_copied(&self, lost: &mut Vec<&WorkFile>) {
        let lengths: FxHashSet<u64> = lost.iter().map(|file| file.content.length).collect();
        let alike = self.files.iter().filter(|(_, file)| lengths.contains(&file.len()));
        let contents: FxHashSet<Content> =
            alike.filter_map(|(path, _)| Content::read(path)).collect();
        let places: BTreeMap<_, _> =
            self.files.iter().map(|(path, file)| ((file.dev(), file.ino()), path)).collect();
        let is_moved =
            |file: &WorkFile| places.get(&file.inode).is_some_and(|it| **it != file.path());
        lost.retain(|file| !contents.contains(&file.content) && !is_moved(file));
    }
}

fn is_on(mount: &OsString, file: &Metadata) -> bool {
    fs::metadata(mount).is_ok_and(|mount| mount.dev() == file.dev())
}

fn is_bookkeeping(name: &Path) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let ends_in = |list, part: &str| {
        part.rsplit(['.', '-', '_', '/']).next().is_some_and(|it| is_listed(list, it))
    };
    ends_in(MARKERS, &name)
        || name.split('/').any(|part| ends_in(BOOKKEEPING, part) || part.starts_with("tmp."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bookkeeping_is_known_by_a_whole_word() {
        for name in ["run/agent.pid", ".lock/owner", "logs/a.txt", "tmp.x7Gh2k", ".loop-state"] {
            assert!(is_bookkeeping(Path::new(name)), "{name}");
        }
        for name in ["src/lock.rs", "clock", "notes.md", "src/state/store.ts"] {
            assert!(!is_bookkeeping(Path::new(name)), "{name}");
        }
    }
}
