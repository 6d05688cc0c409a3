//! Packs the working folder once, for each run to unpack. The real one is never mounted, so
//! neither its files nor its sockets are in reach.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tar::{Builder, EntryType, Header};
use walkdir::{DirEntry, WalkDir};

use super::mounts::{Mount, Mounts};
use super::programs::hide_channels;

const MAX_BYTES: u64 = 200 * 1024 * 1024;

/// What an entry weighs beside its content, so that very many small files count as huge too.
const ENTRY_BYTES: u64 = 8 * 1024;

const MAX_READ_ONLY_ENTRIES: usize = 20;

/// Where git's object stores are mounted. The copies borrow from them, and add only what is new.
const OBJECT_STORES: &str = "/.shdrift/objects";

pub struct WorkingCopy {
    archive: Builder<Vec<u8>>,
    object_stores: usize,
    /// What the user should know about how the copy differs.
    pub notes: Vec<String>,
}

impl WorkingCopy {
    pub fn pack(mounts: &mut Mounts) -> Result<WorkingCopy> {
        let mut copy =
            WorkingCopy { archive: Builder::new(Vec::new()), object_stores: 0, notes: Vec::new() };
        let root = mounts.working_folder.clone();
        copy.add_what_fits(&root, mounts)?;
        if let Some(repository) = repository_of_worktree(&root) {
            copy.add_what_fits(&repository, mounts)?;
        }
        Ok(copy)
    }

    pub fn add_file(&mut self, path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_mode(mode);
        header.set_size(content.len() as u64);
        self.archive.append_data(&mut header, name_in_archive(path), content)
    }

    pub fn add_folder(&mut self, path: &Path) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Directory);
        header.set_mode(0o700);
        header.set_size(0);
        self.archive.append_data(&mut header, name_in_archive(path), io::empty())
    }

    pub fn into_archive(self) -> io::Result<Vec<u8>> {
        self.archive.into_inner()
    }

    fn add_what_fits(&mut self, root: &Path, mounts: &mut Mounts) -> Result<()> {
        mounts.make_writable(root);
        let huge = too_big_to_copy(root)?;
        for entry in &huge {
            mounts.put(entry, Mount::ReadOnly(entry.clone()));
            hide_channels(mounts, entry);
        }
        self.note_about(&huge, root, "too big to copy, so read-only");
        self.add_tree(root, &huge, mounts)
    }

    fn add_tree(&mut self, root: &Path, left_out: &[PathBuf], mounts: &mut Mounts) -> Result<()> {
        let (mut unreadable, mut leading_out) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    unreadable.extend(error.path().map(Path::to_owned));
                    continue;
                }
            };
            let path = entry.path();
            if left_out.iter().any(|huge| huge == path) {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            } else if is_object_store(&entry) {
                self.borrow_objects(path, mounts)?;
                walk.skip_current_dir();
            } else if self.add_entry(&entry).is_err() {
                unreadable.push(path.to_owned());
            } else if entry.path_is_symlink()
                && let Ok(target) = path.canonicalize()
                && !(mounts.is_shown(&target) || target.starts_with("/dev"))
            {
                leading_out.push(path.to_owned());
            }
        }
        self.note_about(&unreadable, root, "unreadable, so not copied");
        let dangling = "links that lead out of the copy, and dangle unless --read-only names them";
        self.note_about(&leading_out, root, dangling);
        Ok(())
    }

    /// Sockets, pipes and devices are left out.
    fn add_entry(&mut self, entry: &DirEntry) -> io::Result<()> {
        let (path, name) = (entry.path(), name_in_archive(entry.path()));
        let mut header = Header::new_gnu();
        header.set_metadata(&entry.metadata()?);
        if entry.file_type().is_dir() {
            self.archive.append_data(&mut header, name, io::empty())
        } else if entry.file_type().is_symlink() {
            self.archive.append_link(&mut header, name, fs::read_link(path)?)
        } else if entry.file_type().is_file() {
            // Read first, as a log may grow between its header and its end.
            let mut content = Vec::new();
            File::open(path)?.take(MAX_BYTES).read_to_end(&mut content)?;
            header.set_size(content.len() as u64);
            self.archive.append_data(&mut header, name, content.as_slice())
        } else {
            Ok(())
        }
    }

    fn borrow_objects(&mut self, store: &Path, mounts: &mut Mounts) -> Result<()> {
        let alternates = store.join("info/alternates");
        // A clone made with --shared or --reference borrows from other stores in its turn.
        for other in fs::read_to_string(&alternates).unwrap_or_default().lines().map(Path::new) {
            if other.is_absolute() && other.ends_with("objects") && is_repository(&other.join(".."))
            {
                mounts.show(other);
            }
        }
        self.object_stores += 1;
        let place = format!("{OBJECT_STORES}/{}", self.object_stores);
        mounts.put(&place, Mount::ReadOnly(store.to_owned()));
        self.add_folder(&store.join("pack"))?;
        Ok(self.add_file(&alternates, format!("{place}\n").as_bytes(), 0o644)?)
    }

    fn note_about(&mut self, paths: &[PathBuf], root: &Path, what: &str) {
        let name = |path: &PathBuf| path.strip_prefix(root).unwrap_or(path).display().to_string();
        let mut names: Vec<String> = paths.iter().take(5).map(name).collect();
        if paths.len() > names.len() {
            names.push(format!("and {} more", paths.len() - names.len()));
        }
        if !names.is_empty() {
            self.notes.push(format!("{what}: {}", names.join(", ")));
        }
    }
}

fn name_in_archive(path: &Path) -> PathBuf {
    Path::new(".").join(path.strip_prefix("/").unwrap_or(path))
}

fn is_repository(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}

fn is_object_store(entry: &DirEntry) -> bool {
    entry.file_name() == "objects"
        && entry.file_type().is_dir()
        && entry.path().parent().is_some_and(is_repository)
}

/// In a linked worktree or a submodule, `.git` is a file that points out of the working folder.
fn repository_of_worktree(root: &Path) -> Option<PathBuf> {
    let pointer = fs::read_to_string(root.join(".git")).ok()?;
    let own = root.join(pointer.strip_prefix("gitdir: ")?.trim_end());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    let repository = own.join(common.trim_end()).canonicalize().ok()?;
    (is_repository(&repository) && !repository.starts_with(root)).then_some(repository)
}

/// The biggest entries of the folder, such as `target` and `node_modules`, until the rest fits.
fn too_big_to_copy(root: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(root).context("cannot read the working folder")?.flatten();
    let mut weighed: Vec<_> = entries.map(|entry| (weight(&entry.path()), entry.path())).collect();
    weighed.sort();
    let mut total: u64 = weighed.iter().map(|(weight, _)| weight).sum();
    let mut huge = Vec::new();
    while total > MAX_BYTES
        && let Some((weight, path)) = weighed.pop()
    {
        total -= weight;
        huge.push(path);
        ensure!(
            huge.len() <= MAX_READ_ONLY_ENTRIES,
            "{} is too big to copy; run the drill from the project's own folder",
            root.display()
        );
    }
    Ok(huge)
}

/// Stops counting once the answer is "too much".
fn weight(path: &Path) -> u64 {
    let walk = WalkDir::new(path).follow_root_links(false).into_iter();
    let mut total = 0;
    for entry in walk.filter_entry(|entry| !is_object_store(entry)).flatten() {
        total += ENTRY_BYTES + entry.metadata().map_or(0, |file| file.len());
        if total > MAX_BYTES {
            break;
        }
    }
    total
}
