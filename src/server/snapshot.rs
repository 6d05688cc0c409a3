//! The disk, with a record of what checks have read from it, so that a change can be noticed.
//!
//! Listings are kept, since git takes longer than the check of an edit. Texts are read each time.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::disk::Disk;
use crate::base::disk::git::Git;
use crate::base::files::{Entry, EntryKind, Files};

/// The clock of a file system may lag by this much.
const CLOCK_LAG: Duration = Duration::from_millis(50);

pub struct Snapshot {
    pub disk: Disk,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    /// Each file that was read or missed, as it was before the first try.
    files: FxHashMap<PathBuf, Option<Stamp>>,
    listings: FxHashMap<(Lister, PathBuf), Listing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lister {
    Git,
    Folder,
}

struct Listing {
    entries: Vec<Entry>,
    /// The entries hold for as long as these folders and `.gitignore` files do not change.
    inputs: Vec<(PathBuf, Option<Stamp>)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    mode: u32,
    size: u64,
    modified: SystemTime,
    /// `cp -p` can keep all the rest.
    status_changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Stamp> {
        let found = path.metadata().ok()?;
        Some(Stamp {
            inode: found.ino(),
            mode: found.mode(),
            size: found.len(),
            modified: found.modified().ok()?,
            status_changed: (found.ctime(), found.ctime_nsec()),
        })
    }
}

impl Snapshot {
    pub fn new(folder: &Path) -> Snapshot {
        let disk = Disk::new(Some(folder.to_owned()), Git::outside(&[folder.to_owned()]));
        Snapshot { disk, record: Mutex::default() }
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().expect("no holder panics")
    }

    /// Notes that answers depend on the file at this absolute path, or on there being none.
    pub fn depend_on(&self, path: &Path) {
        if !self.depends_on(path) {
            let stamp = Stamp::of(path);
            self.record().files.entry(path.to_owned()).or_insert(stamp);
        }
    }

    pub fn depends_on(&self, path: &Path) -> bool {
        self.record().files.contains_key(path)
    }

    /// The entries of a work tree or a folder, as they were when first asked for.
    pub fn entries(&self, lister: Lister, folder: &Path) -> Result<Vec<Entry>> {
        let key = (lister, folder.to_owned());
        if let Some(known) = self.record().listings.get(&key) {
            return Ok(known.entries.clone());
        }
        let listing = self.list(lister, folder)?;
        Ok(self.record().listings.entry(key).or_insert(listing).entries.clone())
    }

    /// The files that discovery has met: in a work tree, those that git does not ignore.
    pub fn listed_files(&self, folder: &Path) -> FxHashSet<PathBuf> {
        let is_in_git = self.has_work_tree(folder);
        let record = self.record();
        let listings = record.listings.iter().filter(|it| it.0.0 == Lister::Git || !is_in_git);
        listings.flat_map(|it| &it.1.entries).map(|it| it.path.clone()).collect()
    }

    fn has_work_tree(&self, folder: &Path) -> bool {
        (&self.disk as &dyn Files).work_tree_of(folder).is_some()
    }

    fn list(&self, lister: Lister, folder: &Path) -> Result<Listing> {
        let began = SystemTime::now() - CLOCK_LAG;
        let (entries, inputs) = match lister {
            Lister::Folder => {
                (self.disk.list(folder).collect::<io::Result<_>>()?, [folder.to_owned()].into())
            }
            Lister::Git => {
                let entries = self.disk.git_entries(folder)?;
                let inputs = self.inputs_of_git(folder, &entries);
                (entries, inputs)
            }
        };
        // What changed while it was listed gets no stamp, and so is listed again.
        let ended = SystemTime::now();
        let stamped = |path: PathBuf| {
            let stamp = Stamp::of(&path).filter(|it| !(began..=ended).contains(&it.modified));
            (path, stamp)
        };
        Ok(Listing { entries, inputs: inputs.into_iter().map(stamped).collect() })
    }

    /// git lists no folders, and a new script may appear in one that was empty.
    fn inputs_of_git(&self, root: &Path, entries: &[Entry]) -> BTreeSet<PathBuf> {
        let parents = entries.iter().filter_map(|it| it.path.parent()).dedup();
        let folders = parents.flat_map(Path::ancestors).filter(|it| it.starts_with(root));
        let mut inputs: BTreeSet<PathBuf> = folders.chain([root]).map(Path::to_owned).collect();
        let is_folder = |it: &Entry| it.kind == EntryKind::Folder && !it.path.ends_with(".git");
        let mut open = inputs.iter().cloned().collect_vec();
        while let Some(folder) = open.pop() {
            for Entry { path, .. } in self.disk.list(&folder).flatten().filter(is_folder) {
                // One that holds files, none of them listed, is ignored.
                if inputs.insert(path.clone())
                    && self.disk.list(&path).flatten().all(|it| is_folder(&it))
                {
                    open.push(path);
                }
            }
        }
        let rules = entries.iter().map(|it| &it.path).filter(|it| it.ends_with(".gitignore"));
        inputs.extend(rules.cloned());
        inputs
    }

    /// The files that have changed since they were read, or since the last call.
    pub fn changed_files(&self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, stamp) in &mut self.record().files {
            if std::mem::replace(stamp, Stamp::of(path)) != *stamp {
                changed.push(path.clone());
            }
        }
        changed
    }

    /// Whether a file has been added, removed or ignored. To save a file by a rename is no change.
    pub fn has_stale_listing(&self) -> bool {
        fn names(listing: &Listing) -> BTreeSet<&Path> {
            listing.entries.iter().map(|it| &*it.path).collect()
        }
        self.record().listings.iter_mut().any(|((lister, folder), old)| {
            if old.inputs.iter().all(|(path, stamp)| Stamp::of(path) == *stamp) {
                return false;
            }
            let Ok(new) = self.list(*lister, folder) else { return true };
            let has_changed = names(old) != names(&new);
            *old = new;
            has_changed
        })
    }
}
