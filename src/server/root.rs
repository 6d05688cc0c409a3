//! One folder that checks are run from, and which of its files need one.

use std::collections::BTreeSet;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::check::{Check, Scope};
use super::documents::{Document, Documents};
use super::graph::Paths;
use super::prover::{Job, Lane, Prover};
use super::results::Results;
use super::snapshot::Snapshot;
use super::survey::Survey;
use super::view::{Texts, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// A real path: the working folder of the checks.
    pub folder: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// All that is in the folder is checked.
    Workspace,
    /// Only the open files are, as if named on the command line.
    Loose,
    /// The same for texts with no path, which must not pass for callers in a workspace.
    Untitled,
}

pub struct Root {
    pub place: Place,
    pub results: Results,
    /// What is wrong with the configuration or the baseline.
    pub faults: Vec<String>,
    /// What else could not be done.
    pub problems: BTreeSet<String>,
    snapshot: Arc<Snapshot>,
    /// `None` until the whole folder has been checked.
    survey: Option<Survey>,
    /// Files that have changed, and are checked at once.
    touched: Paths,
    /// Files that those changes may have affected, and that are checked at the next pause.
    affected: Paths,
    /// Whether they should not wait for that, since a shell or a link has changed.
    is_urgent: bool,
    needs_survey: bool,
}

impl Root {
    pub fn new(place: Place) -> Root {
        Root {
            snapshot: Arc::new(Snapshot::new(&place.folder)),
            place,
            results: Results::default(),
            faults: Vec::new(),
            problems: BTreeSet::new(),
            survey: None,
            touched: Paths::default(),
            affected: Paths::default(),
            is_urgent: false,
            needs_survey: true,
        }
    }

    fn holds(&self, document: &Document) -> bool {
        let is_inside = self.place.kind == Kind::Workspace
            && document.home.kind == Kind::Workspace
            && document.path.starts_with(&self.place.folder);
        is_inside || document.home == self.place
    }

    /// Notes that a document was opened, changed or closed.
    pub fn touch(&mut self, document: &Document) {
        let path = &document.path;
        let is_linked = self.survey.as_ref().is_some_and(|it| it.graph.has_links(path));
        if self.holds(document) || is_linked || self.results.get(path).is_some() {
            self.touched.insert(path.clone());
        } else if self.sees(document) && self.snapshot.depends_on(path) {
            self.needs_survey = true;
        }
    }

    fn sees(&self, document: &Document) -> bool {
        document.home.kind != Kind::Untitled || document.home == self.place
    }

    /// Notes what other programs have changed.
    pub fn look_at_disk(&mut self) {
        let changed = self.snapshot.changed_files();
        let is_script = |path: &PathBuf| {
            self.survey.as_ref().is_some_and(|it| it.is_script(path)) && path.exists()
        };
        if changed.iter().all(is_script) && !self.snapshot.has_stale_listing() {
            self.touched.extend(changed);
        } else {
            self.snapshot = Arc::new(Snapshot::new(&self.place.folder));
            self.needs_survey = true;
        }
    }

    /// Checks the files that have changed, and reads only those that lead to them or that they source.
    pub fn check_touched(&mut self, documents: &Documents, prover: &mut Prover) {
        let touched = take(&mut self.touched);
        if touched.is_empty() {
            return;
        }
        let Some(survey) = self.survey.as_ref().filter(|_| self.place.kind == Kind::Workspace)
        else {
            return self.check_all(documents, prover);
        };
        let before: Vec<_> =
            touched.iter().map(|it| (it, survey.is_script(it), survey.role(it))).collect();
        self.note_affected(&touched);
        let done = self.check_part(&touched, documents, prover);
        // The edit may have added links.
        self.note_affected(&touched);
        if self.affected.is_subset(&done) {
            self.affected.clear();
        }
        let Some(survey) = &self.survey else { return };
        for (path, was_script, role) in before {
            self.is_urgent |= survey.role(path) != role;
            // A host, a configuration or a file that comes or goes can matter where no link leads.
            let stays_script = was_script
                && survey.is_script(path)
                && (survey.is_listed(path) || documents.is_open(path));
            self.needs_survey |= !stays_script && self.snapshot.depends_on(path);
        }
    }

    pub fn check_urgent(&mut self, documents: &Documents, prover: &mut Prover) {
        if self.is_urgent {
            self.check_affected(documents, prover);
        }
    }

    fn note_affected(&mut self, touched: &Paths) {
        for file in self.survey.iter().flat_map(|it| it.graph.around(touched)) {
            if !self.affected.contains(file) && self.results.get(file).is_some() {
                self.affected.insert(file.clone());
            }
        }
    }

    /// Makes every check that is still owed.
    pub fn settle(&mut self, documents: &Documents, prover: &mut Prover) {
        if !self.needs_survey {
            self.check_touched(documents, prover);
        }
        if !self.needs_survey {
            self.check_affected(documents, prover);
        }
        if self.needs_survey {
            self.check_all(documents, prover);
        }
        self.check_affected(documents, prover);
    }

    fn check_affected(&mut self, documents: &Documents, prover: &mut Prover) {
        let affected = take(&mut self.affected);
        self.is_urgent = false;
        if !affected.is_empty() {
            let done = self.check_part(&affected, documents, prover);
            let is_left = |it: &PathBuf| !done.contains(it) && self.results.get(it).is_some();
            self.needs_survey |= affected.iter().any(is_left);
        }
    }

    fn check_all(&mut self, documents: &Documents, prover: &mut Prover) {
        (self.touched, self.affected, self.needs_survey) = Default::default();
        self.problems.clear();
        let check = match self.whole(documents, self.texts(documents)) {
            Ok(check) => check,
            Err(error) => {
                self.problems.insert(format!("{error:#}"));
                return;
            }
        };
        let listed = self.snapshot.listed_files(&self.place.folder);
        self.survey = Some(Survey::new(&check, &self.place.folder, &listed));
        self.faults = check.faults.clone();
        let wanted: Paths = self.results.paths().chain(&check.reported).cloned().collect();
        let files = check.reported.clone();
        if self.place.kind == Kind::Workspace {
            // The open files get a job of their own, so that their proofs come first.
            let open = documents.iter().map(|it| &it.path).filter(|it| files.contains(*it));
            self.affected = open.cloned().collect();
            prover.add(self.keep(check, &wanted, files));
        } else {
            prover.add(self.keep(check, &wanted, files).for_editor(documents));
        }
    }

    /// Gives the files whose findings are now known. Of a library, that takes all its callers.
    fn check_part(&mut self, wanted: &Paths, documents: &Documents, prover: &mut Prover) -> Paths {
        let (check, read) = match self.part(wanted, documents, self.texts(documents)) {
            Ok(Some(found)) => found,
            Ok(None) => {
                wanted.iter().for_each(|it| self.forget(it));
                return Paths::default();
            }
            Err(error) => {
                self.problems.insert(format!("{error:#}"));
                return Paths::default();
            }
        };
        // Nothing is known yet of the callers of a file that has only now been sourced.
        self.needs_survey |= check.reported.iter().any(|it| self.results.get(it).is_none());
        let graph = &mut self.survey.get_or_insert_default().graph;
        graph.learn(&check.project);
        let files = graph.with_all_callers(&check.reported, |it| read.contains(it));
        prover.add(self.keep(check, wanted, files.clone()).for_editor(documents));
        files
    }

    /// Takes what a check says of `files`, and drops those of `wanted` that it did not report.
    fn keep(&mut self, check: Check, wanted: &Paths, files: Paths) -> Job {
        wanted.difference(&check.reported).for_each(|it| self.forget(it));
        self.survey.get_or_insert_default().update(&check, &files);
        let Check { settings, project, report, faults, .. } = check;
        self.problems.extend(report.problems.into_iter().filter(|it| !faults.contains(it)));
        let ticket = self.results.take_read(&files, &project, report.findings);
        Job { lane: Lane::Projects, ticket, settings, project, files, open: Paths::default() }
    }

    fn forget(&mut self, file: &Path) {
        self.results.remove(file);
        self.survey.iter_mut().for_each(|it| it.forget(file));
    }

    /// What a check would say if a document had another text.
    pub fn suppose(&self, documents: &Documents, path: &Path, text: Arc<str>) -> Option<Check> {
        let mut texts = self.texts(documents);
        texts.insert(path.to_owned(), text);
        if self.place.kind != Kind::Workspace {
            return self.whole(documents, texts).ok();
        }
        Some(self.part(&Paths::from_iter([path.to_owned()]), documents, texts).ok()??.0)
    }

    fn texts(&self, documents: &Documents) -> Texts {
        let seen = documents.iter().filter(|it| self.sees(it));
        seen.map(|it| (it.path.clone(), it.text.clone())).collect()
    }

    /// The open files are named too, since git may ignore them.
    fn whole(&self, documents: &Documents, texts: Texts) -> Result<Check> {
        let open = documents.iter().filter(|it| self.holds(it)).map(|it| it.path.clone());
        let view = View::new(self.snapshot.clone(), texts);
        let scope = if self.place.kind == Kind::Workspace { Scope::Folder } else { Scope::Files };
        Check::of(view, open.collect(), scope)
    }

    fn part(
        &self,
        wanted: &Paths,
        documents: &Documents,
        texts: Texts,
    ) -> Result<Option<(Check, Paths)>> {
        let Some(survey) = &self.survey else { return Ok(None) };
        let open = documents.iter().filter(|it| self.holds(it)).map(|it| it.path.clone()).collect();
        survey.check_part(wanted, &open, || View::new(self.snapshot.clone(), texts.clone()))
    }
}

impl Job {
    /// Puts it in the lane of edits, with fixes for the files that are open.
    fn for_editor(self, documents: &Documents) -> Job {
        let open = documents.iter().map(|it| &it.path).filter(|it| self.files.contains(*it));
        Job { lane: Lane::Edits, open: open.cloned().collect(), ..self }
    }
}
