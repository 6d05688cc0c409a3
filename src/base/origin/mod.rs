//! Tells the project's own scripts from those that were copied in or written by a tool.

mod attributes;
mod generated;
mod vendored;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use self::attributes::Attributes;
use super::files::Files;

/// Build tools put these at the top of a project.
const TOP_LEVEL_SCRIPTS: [&str; 3] = ["configure", "gradlew", "mvnw"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Vendored,
    Generated,
}

/// Code that the project does not edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreign {
    pub origin: Origin,
    /// The real path of the file, or of the whole folder.
    pub path: PathBuf,
}

/// Every path that a method takes is a real one.
#[derive(Default)]
pub struct Origins {
    named: FxHashSet<PathBuf>,
    /// The folders at and above the top of a project. Their names say nothing of its files.
    outside: FxHashSet<PathBuf>,
    folders: Mutex<FxHashMap<PathBuf, Arc<Folder>>>,
    is_generated: Mutex<FxHashMap<PathBuf, bool>>,
}

#[derive(Default)]
struct Folder {
    /// The vendored folder that it lies in, or is.
    vendored: Option<PathBuf>,
    /// Whether it is at or below a folder such as `deps`.
    may_hold_packages: bool,
    /// Outermost first.
    attributes: Vec<Arc<Attributes>>,
}

impl Origins {
    /// `given` are the paths of the command line. A hook lists files that no user has chosen.
    pub fn new(given: &FxHashSet<PathBuf>, is_hook: bool, files: &dyn Files) -> Origins {
        let here = files.working_folder();
        let elsewhere = given.iter().filter(|path| here.is_none_or(|here| !path.starts_with(here)));
        let tops = elsewhere.map(|path| {
            let folder = if files.is_folder(path) { path } else { path.parent().unwrap_or(path) };
            files.work_tree_of(folder).unwrap_or(folder)
        });
        Origins {
            named: given.iter().filter(|it| !is_hook || files.is_folder(it)).cloned().collect(),
            outside: tops.chain(here).flat_map(Path::ancestors).map(Into::into).collect(),
            ..Origins::default()
        }
    }

    /// `None` for the project's own file, and for one that the user named.
    pub fn foreign(&self, file: &Path, text: &[u8], files: &dyn Files) -> Option<Foreign> {
        let parent = file.parent().filter(|_| !self.named.contains(file))?;
        let folder = self.folder(parent, files);
        [Origin::Vendored, Origin::Generated].into_iter().find_map(|origin| {
            let mark = folder.attributes.iter().rev().find_map(|it| it.mark(file, origin));
            let path =
                match (mark, origin) {
                    (Some(marked), _) => marked?,
                    (None, Origin::Vendored) => folder.vendored.as_deref().or(
                        vendored::is_copy(file, self.outside.contains(parent)).then_some(file),
                    )?,
                    (None, Origin::Generated) => self.is_generated(file, text).then_some(file)?,
                };
            let is_named = match path == file {
                true => self.named.contains(parent) && !self.is_top(parent, files),
                false => (parent.ancestors().take_while(|it| it.starts_with(path)))
                    .any(|it| self.named.contains(it)),
            };
            (!is_named).then(|| Foreign { origin, path: path.to_owned() })
        })
    }

    /// To name a whole project is not to ask for the generated scripts at its top.
    fn is_top(&self, folder: &Path, files: &dyn Files) -> bool {
        self.outside.contains(folder)
            || files.is_work_tree(folder)
            || TOP_LEVEL_SCRIPTS.iter().any(|name| files.is_file(&folder.join(name)))
    }

    fn is_generated(&self, file: &Path, text: &[u8]) -> bool {
        // A caller with no text has not read the file, and must not settle the answer for others.
        if text.is_empty() {
            return generated::is_generated(file, text);
        }
        let mut known = self.is_generated.lock().expect("no holder panics");
        *known.entry(file.to_owned()).or_insert_with(|| generated::is_generated(file, text))
    }

    fn folder(&self, path: &Path, files: &dyn Files) -> Arc<Folder> {
        if let Some(known) = self.folders.lock().expect("no holder panics").get(path) {
            return known.clone();
        }
        let above = path.parent().map(|up| self.folder(up, files)).unwrap_or_default();
        let (is_outside, mut folder) = (self.outside.contains(path), Folder::default());
        if !is_outside && !self.named.contains(path) {
            folder.may_hold_packages = above.may_hold_packages || vendored::may_hold_packages(path);
            folder.vendored = above.vendored.clone().or_else(|| {
                vendored::is_vendored(path, folder.may_hold_packages, files).then(|| path.into())
            });
        }
        let is_root = files.is_work_tree(path);
        if !is_root {
            folder.attributes = above.attributes.clone();
        }
        folder
            .attributes
            .extend(Attributes::read(path, is_root || is_outside, files).map(Arc::new));
        let folder = Arc::new(folder);
        self.folders.lock().expect("no holder panics").insert(path.to_owned(), folder.clone());
        folder
    }
}
