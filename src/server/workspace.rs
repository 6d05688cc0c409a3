//! The client's folders and documents, and the roots that check them.

use std::env;
use std::mem::take;
use std::path::{Path, PathBuf};

use lsp_types::{TextDocumentItem, Uri};
use walkdir::WalkDir;

use super::documents::{Document, Documents};
use super::graph::Paths;
use super::prover::Prover;
use super::results::FileResult;
use super::root::{Kind, Place, Root};
use super::{transport, uri};
use crate::base::disk::Disk;
use crate::base::disk::git::Git;
use crate::base::files::Files;

/// Outside git, a folder with more is taken for a home folder or the like, as `check FILE` does.
const MOST_ENTRIES: usize = 5000;

#[derive(Default)]
pub struct Workspace {
    pub documents: Documents,
    pub roots: Vec<Root>,
    folders: Vec<Folder>,
    /// Files to publish again, besides those that the roots name.
    unpublished: Paths,
}

struct Folder {
    uri: Uri,
    real_path: PathBuf,
    is_project: bool,
}

impl Workspace {
    pub fn change_folders(&mut self, added: Vec<Uri>, removed: &[Uri]) {
        let removed: Vec<PathBuf> = removed.iter().filter_map(uri::to_path).collect();
        self.folders.retain(|it| uri::to_path(&it.uri).is_none_or(|it| !removed.contains(&it)));
        for uri in added {
            let real_path = uri::to_path(&uri).and_then(|it| it.canonicalize().ok());
            let Some(real_path) = real_path.filter(|it| it.is_dir()) else { continue };
            let is_project = work_tree_of(&real_path).is_some() || is_small(&real_path);
            if !is_project {
                let folder = real_path.display();
                transport::log(&format!(
                    "{folder} is large and not in git, so only open files are checked"
                ));
            }
            self.folders.push(Folder { uri, real_path, is_project });
        }
        let mut documents = take(&mut self.documents);
        for document in documents.iter_mut().filter(|it| it.home.kind != Kind::Untitled) {
            document.home = self.home_of(&document.path);
        }
        self.documents = documents;
        self.match_roots();
        for document in self.documents.iter() {
            self.roots.iter_mut().for_each(|root| root.touch(document));
        }
    }

    pub fn open(&mut self, item: TextDocumentItem) {
        self.close(&item.uri);
        let (path, home) = match uri::to_path(&item.uri).map(|it| uri::real_path(&it)) {
            Some(path) => {
                let home = self.home_of(&path);
                (path, home)
            }
            None => {
                let first = self.folders.first().map(|it| it.real_path.clone());
                let folder = first.or_else(|| env::current_dir().ok()).unwrap_or("/".into());
                (
                    self.documents.untitled_path(&item, &folder),
                    Place { folder, kind: Kind::Untitled },
                )
            }
        };
        let TextDocumentItem { uri, version, text, .. } = item;
        let document = Document { uri, path, version, text: text.into(), is_saved: true, home };
        if self.roots.iter().all(|it| it.place != document.home) {
            self.roots.push(Root::new(document.home.clone()));
        }
        self.touch(&document);
        self.documents.add(document);
    }

    pub fn change(&mut self, uri: &Uri, change: impl FnOnce(&mut Document)) {
        let Some(mut document) = self.documents.take(uri) else { return };
        change(&mut document);
        self.touch(&document);
        self.documents.add(document);
    }

    pub fn save(&mut self, uri: &Uri) {
        for document in self.documents.iter_mut().filter(|it| it.uri == *uri) {
            document.is_saved = true;
            self.unpublished.insert(document.path.clone());
        }
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(document) = self.documents.take(uri) else { return };
        self.touch(&document);
        self.match_roots();
    }

    fn touch(&mut self, document: &Document) {
        self.roots.iter_mut().for_each(|root| root.touch(document));
        self.unpublished.insert(document.path.clone());
    }

    /// The innermost folder of the client's; or else the file's work tree, the server's own working
    /// folder or the file's, as a user would choose for `check FILE`.
    fn home_of(&self, file: &Path) -> Place {
        let projects = self.folders.iter().filter(|it| it.is_project).map(|it| &it.real_path);
        if let Some(folder) = projects.filter(|it| file.starts_with(it)).max() {
            return Place { folder: folder.clone(), kind: Kind::Workspace };
        }
        let own = file.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(Path::new("/"));
        let working = || env::current_dir().ok().filter(|it| own.starts_with(it) && is_small(it));
        let folder = work_tree_of(own).or_else(working).unwrap_or_else(|| own.to_owned());
        Place { folder, kind: Kind::Loose }
    }

    /// Leaves one root for each of the client's folders, and for each other home of a document.
    fn match_roots(&mut self) {
        let projects = self.folders.iter().filter(|it| it.is_project);
        let places =
            projects.map(|it| Place { folder: it.real_path.clone(), kind: Kind::Workspace });
        let places: Vec<Place> =
            places.chain(self.documents.iter().map(|it| it.home.clone())).collect();
        for gone in self.roots.extract_if(.., |it| !places.contains(&it.place)) {
            self.unpublished.extend(gone.results.paths().chain(&gone.results.unpublished).cloned());
        }
        for place in places {
            if self.roots.iter().all(|it| it.place != place) {
                self.roots.push(Root::new(place));
            }
        }
    }

    pub fn check_touched(&mut self, prover: &mut Prover) {
        self.roots.iter_mut().for_each(|root| root.check_touched(&self.documents, prover));
    }

    pub fn check_urgent(&mut self, prover: &mut Prover) {
        self.roots.iter_mut().for_each(|root| root.check_urgent(&self.documents, prover));
    }

    pub fn settle(&mut self, prover: &mut Prover) {
        self.roots.iter_mut().for_each(|root| root.settle(&self.documents, prover));
    }

    pub fn take_unpublished(&mut self) -> Paths {
        let mut files = take(&mut self.unpublished);
        self.roots.iter_mut().for_each(|root| files.extend(take(&mut root.results.unpublished)));
        files
    }

    /// What the roots say of a file. A workspace knows more of its callers than the others do.
    pub fn results(&self, file: &Path) -> Vec<(&Root, &FileResult)> {
        let of_kind = |kind: Kind| {
            let roots = self.roots.iter().filter(|it| it.place.kind == kind);
            roots.filter_map(|root| Some((root, root.results.get(file)?))).collect::<Vec<_>>()
        };
        let mut results = [Kind::Workspace, Kind::Loose, Kind::Untitled].into_iter().map(of_kind);
        results.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// The name by which the client knows a file, though its folder be a symlink.
    pub fn uri_of(&self, file: &Path) -> Uri {
        let open = self.documents.at(file).next().map(|it| it.uri.clone());
        let below = |it: &Folder| Some(uri::below(&it.uri, file.strip_prefix(&it.real_path).ok()?));
        open.or_else(|| self.folders.iter().find_map(below)).unwrap_or_else(|| uri::of_path(file))
    }
}

fn work_tree_of(folder: &Path) -> Option<PathBuf> {
    let disk: &dyn Files = &Disk::new(None, Git::outside(&[]));
    disk.work_tree_of(folder).map(Path::to_owned)
}

fn is_small(folder: &Path) -> bool {
    WalkDir::new(folder).into_iter().nth(MOST_ENTRIES).is_none()
}
