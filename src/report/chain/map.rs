//! The chain between files alone: text inside a file counts as part of that file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::base::files::{Files, lossy};
use crate::chain::{able_to_follow, path_word, reachable};
use crate::discover;
use crate::semantic::{Destination, Edge, EdgeKind, EmbeddedAs, Piece, Project, Site, Unit, Value};
use crate::targets::{Dialect, Shells, Target};

#[derive(Default)]
pub struct Map {
    files: BTreeMap<PathBuf, File>,
    /// By caller, each list in the order of its lines.
    links: BTreeMap<PathBuf, Vec<FileLink>>,
    /// The file whose tree comes first.
    pub main: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct File {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// `shell`, or what else the file is written in, as far as its shebang or name tells.
    pub language: Option<String>,
    pub written_for: Option<Dialect>,
    pub runs_under: Shells,
    /// By target, what those shells are there.
    pub targets: BTreeMap<Target, Vec<String>>,
    /// Whether `check` reports on it, given the same paths.
    pub checked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    Source,
    Run,
}

#[derive(Clone, Serialize)]
pub struct FileLink {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub line: usize,
    pub column: usize,
    pub kind: LinkKind,
    /// The path as the caller spells it.
    pub word: String,
    #[serde(serialize_with = "lossy_if_any")]
    pub target: Option<PathBuf>,
    /// Why there is no target.
    pub unresolved: Option<String>,
    /// The shell that the command names, as in `bash FILE`.
    pub interpreter: Option<Dialect>,
    /// Where one of the caller's shells does not get to the target, the shells that do.
    pub guard: Option<Shells>,
    /// The kind of string that the command stands in.
    pub inside: Option<&'static str>,
    /// Whether the path only may be the target's.
    pub guessed: bool,
    /// Whether it sources a path in the project where there is no file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
}

impl Map {
    /// The reported files, all that they lead to, and the paths by which callers get to them.
    pub fn of(project: &Project, files: &dyn Files) -> Map {
        let reported = || project.reported().map(|unit| unit.id);
        let below = reachable::below(project, reported());
        let above = reachable::above(project, reported());
        let mut map = Map::default();
        for unit in below.union(&above).map(|&id| project.unit(id)).filter(|it| it.is_file()) {
            match unit.is_launcher() {
                true => map.add_other_file(&unit.source.real_path, files),
                false => map.add_unit(unit),
            }
        }
        for edge in &project.links.edges {
            let is_shown =
                below.contains(&edge.from) || edge.unit().is_some_and(|id| above.contains(&id));
            if let Some(link) = is_shown.then(|| FileLink::of_edge(project, edge, files)).flatten()
            {
                if let Destination::File(real_path) = &edge.target {
                    map.add_other_file(real_path, files);
                }
                map.add(link);
            }
        }
        for site in below.iter().flat_map(|&id| project.sites(project.unit(id))) {
            if matches!(site.name(), "source" | ".")
                && !site.arguments().is_empty()
                && site.edges().next().is_none()
            {
                let link = FileLink::of_site(site, LinkKind::Source, None);
                let missing = sources_missing_file(site, files);
                let reason = match missing {
                    true => "there is no such file in the project",
                    false => "a directive says `source=/dev/null`",
                };
                map.add(FileLink { unresolved: Some(reason.to_owned()), missing, ..link });
            }
        }
        map
    }

    /// A host gets the shells and the targets of all its snippets.
    fn add_unit(&mut self, unit: &Unit) {
        let language = unit.snippet.as_ref().map_or(discover::SHELL, |it| it.kind.name());
        let file = self.files.entry(unit.source.path.clone()).or_insert_with(|| File {
            path: unit.source.path.clone(),
            language: Some(language.to_owned()),
            written_for: unit.written_for.filter(|_| unit.snippet.is_none()),
            runs_under: Shells::NONE,
            targets: BTreeMap::new(),
            checked: unit.is_reported,
        });
        file.runs_under = file.runs_under | unit.runs_under;
        for it in unit.placements.iter().filter(|_| !unit.runs_under.is_empty()) {
            let names = file.targets.entry(it.target).or_default();
            if !names.contains(&it.shell.full_name()) {
                names.push(it.shell.full_name());
                names.sort();
            }
        }
    }

    /// Adds a file that was not parsed, unless it is there already.
    fn add_other_file(&mut self, real_path: &Path, files: &dyn Files) {
        let path = files.relative(real_path);
        self.files.entry(path.clone()).or_insert_with(|| File {
            path,
            language: discover::language_of(real_path, files),
            written_for: None,
            runs_under: Shells::NONE,
            targets: BTreeMap::new(),
            checked: false,
        });
    }

    /// Both of its ends must be on the map. One string read in several forms gives one link.
    fn add(&mut self, link: FileLink) {
        let links = self.links.entry(link.path.clone()).or_default();
        let order = |it: &FileLink| (it.line, it.column, it.kind, it.target.clone());
        if let Err(at) = links.binary_search_by_key(&order(&link), order) {
            links.insert(at, link);
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.values()
    }

    pub fn links(&self) -> impl Iterator<Item = &FileLink> {
        self.links.values().flatten()
    }

    pub fn unresolved(&self) -> impl Iterator<Item = &FileLink> {
        self.links().filter(|link| link.target.is_none())
    }

    pub fn links_from(&self, file: &File) -> &[FileLink] {
        self.links.get(&file.path).map_or(&[], Vec::as_slice)
    }

    pub fn file(&self, path: &Path) -> Option<&File> {
        self.files.get(path)
    }

    pub fn target_of(&self, link: &FileLink) -> Option<&File> {
        self.file(link.target.as_ref()?)
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_struct("Map", 2)?;
        map.serialize_field("files", &self.files().collect::<Vec<_>>())?;
        map.serialize_field("links", &self.links().collect::<Vec<_>>())?;
        map.end()
    }
}

impl File {
    pub fn is_shell(&self) -> bool {
        self.language.as_deref() == Some(discover::SHELL)
    }

    /// The shell that it was written for, if another one runs it.
    pub fn overruled_claim(&self) -> Option<Dialect> {
        self.written_for.filter(|&claim| !(self.runs_under - claim.into()).is_empty())
    }

    /// "bash, written for zsh; on macos bash 3.2".
    pub fn shells_in_words(&self) -> String {
        let on_targets = self.targets.iter().map(|(on, it)| format!("; on {on} {}", it.join(", ")));
        self.dialects_in_words() + &on_targets.collect::<String>()
    }

    fn dialects_in_words(&self) -> String {
        match (self.overruled_claim(), &self.language) {
            (Some(claim), _) => format!("{}, written for {claim}", self.runs_under),
            (None, Some(host)) if !self.is_shell() && !self.runs_under.is_empty() => {
                format!("{host} under {}", self.runs_under)
            }
            _ if !self.runs_under.is_empty() => self.runs_under.to_string(),
            _ if self.is_shell() => "shell unknown".to_owned(),
            (None, Some(language)) => language.clone(),
            (None, None) => "not a shell script".to_owned(),
        }
    }
}

impl FileLink {
    /// `None` for an edge to text inside the same file.
    fn of_edge(project: &Project, edge: &Edge, files: &dyn Files) -> Option<FileLink> {
        let is_inner_call = |id| {
            let (from, to) = (project.unit(edge.from), project.unit(id));
            to.snippet.is_some() && from.source.real_path == to.source.real_path
        };
        let (target, unresolved) = match &edge.target {
            Destination::Unit(id) if !project.unit(*id).is_file() => return None,
            Destination::Unit(id) if is_inner_call(*id) => return None,
            Destination::Unit(id) => (Some(project.unit(*id).source.path.clone()), None),
            Destination::File(path) => (Some(files.relative(path)), None),
            Destination::Unresolved(reason) => (None, Some(reason.clone())),
        };
        let (kind, interpreter) = match edge.kind {
            EdgeKind::Source => (LinkKind::Source, None),
            EdgeKind::Execute => (LinkKind::Run, None),
            EdgeKind::Under(shells) => (LinkKind::Run, shells.dialects().next()),
        };
        let link = FileLink::of_site(edge.site(project), kind, target);
        let running = project.unit(edge.from).runs_under;
        let passing =
            link.guard.unwrap_or(Shells::ALL) & edge.shells & able_to_follow(edge.site(project));
        let guard = Some(passing.usual()).filter(|&it| !(running - it).is_empty());
        let missing = unresolved.is_some() && sources_missing_file(edge.site(project), files);
        Some(FileLink { unresolved, interpreter, guard, guessed: edge.is_guessed, missing, ..link })
    }

    fn of_site(site: Site, kind: LinkKind, target: Option<PathBuf>) -> FileLink {
        let word = path_word(site).map_or(site.span(), |(_, word)| word.span);
        let inside = site.unit.embedded_as().map(|kind| match kind {
            EmbeddedAs::Shell => "shell string",
            EmbeddedAs::WrittenFile => "written file",
            EmbeddedAs::Emitted => "printed text",
            EmbeddedAs::Eval => "eval",
            EmbeddedAs::Trap => "trap",
            EmbeddedAs::Hook => "tmux hook",
            EmbeddedAs::Pane | EmbeddedAs::Keys => "tmux pane",
        });
        let at = site.location(site.span());
        let start = at.start();
        FileLink {
            path: at.source.path.clone(),
            line: start.line,
            column: start.column,
            kind,
            word: site.location(word).text().into_owned(),
            target,
            unresolved: None,
            interpreter: None,
            guard: Some(site.reach().usual())
                .filter(|&reach| !(site.unit.runs_under - reach).is_empty()),
            inside,
            guessed: false,
            missing: false,
        }
    }

    pub fn verb(&self) -> &'static str {
        match self.kind {
            LinkKind::Source => "sources",
            LinkKind::Run => "runs",
        }
    }

    /// What sets it apart from a plain link, each as a short phrase.
    pub fn remarks(&self) -> Vec<String> {
        let guard = |shells: Shells| match shells.is_empty() {
            true => "never reached".to_owned(),
            false => format!("only under {shells}"),
        };
        let remarks = [
            self.interpreter.map(|shell| format!("with {shell}")),
            self.inside.map(|string| format!("in {string}")),
            self.guard.map(guard),
            self.guessed.then(|| "a guess".to_owned()),
            self.unresolved.as_ref().map(|reason| format!("not followed: {reason}")),
        ];
        remarks.into_iter().flatten().collect()
    }
}

/// Whether the script spells the whole path, from its own place or a relative one, and no file is there.
fn sources_missing_file(site: Site, files: &dyn Files) -> bool {
    let source = &site.unit.source;
    let Some(top) = source.project_root.as_deref().or(files.working_folder()) else { return false };
    let is_missing = |value: &Value| {
        let path = value.with_unknowns_as("");
        let is_spelt = value.pieces.iter().all(Piece::is_known) && !path.contains(['*', '~', '{']);
        let folders = source.real_path.ancestors().skip(1).take_while(|it| it.starts_with(top));
        let places: Vec<PathBuf> = folders.map(|it| it.join(&path)).collect();
        // A name alone is also looked up on `PATH`.
        is_spelt
            && path.contains('/')
            && places.first().is_some_and(|it| it.starts_with(top))
            && places.iter().all(|it| files.metadata(it).is_err())
    };
    path_word(site).is_some_and(|(_, word)| site.values(word).iter().all(is_missing))
}

fn lossy_if_any<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}
