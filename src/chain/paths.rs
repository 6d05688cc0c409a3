//! From a partly known path to the files that fit it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use globset::GlobBuilder;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::images::Images;
use crate::base::files::{EntryKind, Files, last_segment};
use crate::discover::{self, Found, Neighbours, Script};
use crate::semantic::{PieceKind, Value};
use crate::targets::dialects_named;

const MOST_ALTERNATIVES: usize = 200;
/// How many folders deep `**` looks.
const MOST_GLOB_LEVELS: usize = 8;

/// A path in which `*` stands for whatever is not known.
pub struct PathPattern {
    start: Start,
    segments: Vec<String>,
    /// Whether a `*` in the segments is a value that is not known, and no glob.
    has_unknowns: bool,
}

#[derive(Clone, PartialEq)]
enum Start {
    /// A folder that the script's own place gives, or that the configuration names.
    Folder(PathBuf),
    Root,
    Relative,
    Home,
    Unknown,
}

impl PathPattern {
    pub fn of_value(value: &Value) -> PathPattern {
        let pieces: Vec<_> =
            value.pieces.iter().filter(|it| !it.is_known() || !it.text.is_empty()).collect();
        let spell = |pieces: &[&crate::semantic::Piece]| -> String {
            pieces.iter().map(|it| if it.is_known() { it.text.as_str() } else { "*" }).collect()
        };
        let text = spell(&pieces);
        let (start, rest) = match pieces.first().map(|first| (first.kind, first.text.as_str())) {
            Some((PieceKind::Path, folder)) => match spell(&pieces[1..]) {
                rest if rest.is_empty() || rest.starts_with('/') => {
                    (Start::Folder(folder.into()), rest)
                }
                rest if [":h", ":a", ":A", ":P"].iter().any(|it| rest.starts_with(it)) => {
                    let (modifiers, rest) = rest.split_once('/').unwrap_or((&rest, ""));
                    // zsh's `$0:A:h`, which has no braces to mark its end.
                    let levels = modifiers.matches(":h").count();
                    let folder = Path::new(folder).ancestors().nth(levels).unwrap_or("/".as_ref());
                    (Start::Folder(folder.into()), rest.to_owned())
                }
                _ => (Start::Folder("/".into()), text),
            },
            Some((PieceKind::Variable, "HOME" | "ZDOTDIR")) => (Start::Home, spell(&pieces[1..])),
            Some((PieceKind::Variable, "XDG_CONFIG_HOME")) => {
                (Start::Home, format!(".config{}", spell(&pieces[1..])))
            }
            Some((PieceKind::Variable, "PWD")) => {
                (Start::Relative, format!(".{}", spell(&pieces[1..])))
            }
            Some((PieceKind::Text | PieceKind::Glob, _)) | None => match text.strip_prefix("~/") {
                Some(rest) => (Start::Home, rest.to_owned()),
                None if text.starts_with('/') => (Start::Root, text),
                None => (Start::Relative, text),
            },
            // In `${dir}lib.sh`, assume that the variable ends in a slash.
            Some(_) => (Start::Unknown, spell(&pieces[1..])),
        };
        let has_unknowns = pieces.iter().skip(1).any(|it| !it.is_known());
        PathPattern { start, segments: split(&rest), has_unknowns }
    }

    /// For a path from the configuration, in which `$name` may still stand.
    pub fn of_path(path: &Path) -> PathPattern {
        let unknown = regex::Regex::new(r"\$(\w+|\(…\))").expect("the pattern is valid");
        let segment = |it: &OsStr| unknown.replace_all(&it.to_string_lossy(), "*").into_owned();
        let segments = path.iter().skip(1).map(segment).collect();
        PathPattern { start: Start::Folder("/".into()), segments, has_unknowns: false }
    }

    /// One pattern for each choice of `{a,b}`, since each may lie in a place of its own.
    pub fn alternatives(&self) -> Vec<PathPattern> {
        let (mut open, mut done) = (vec![self.segments.join("/")], Vec::new());
        while let Some(path) = open.pop() {
            let braces = path.split_once('}').and_then(|(head, tail)| {
                let (head, choices) = head.rsplit_once('{')?;
                (choices.contains(',') && open.len() + done.len() < MOST_ALTERNATIVES)
                    .then_some((head, choices, tail))
            });
            match braces {
                Some((head, choices, tail)) => {
                    open.extend(choices.split(',').map(|choice| format!("{head}{choice}{tail}")));
                }
                None => done.push(PathPattern {
                    start: self.start.clone(),
                    segments: split(&path),
                    ..*self
                }),
            }
        }
        done
    }

    /// The path below this folder, if the folder may be what the path's unknown start stands for.
    pub fn under(&self, folder: &Path) -> Option<PathBuf> {
        (self.start == Start::Unknown).then(|| folder.join(self.segments.join("/")))
    }

    /// The path, if it is relative or absolute and has no glob and no unknown part.
    pub fn as_spelt(&self) -> Option<PathBuf> {
        let start = match self.start {
            Start::Root => "/",
            Start::Relative => "",
            Start::Folder(_) | Start::Home | Start::Unknown => return None,
        };
        let is_plain = !self.segments.iter().any(|it| is_dynamic(it));
        is_plain.then(|| Path::new(start).join(self.segments.join("/")))
    }

    pub fn ends_in_name_alone(&self) -> bool {
        self.start == Start::Unknown && self.segments.len() == 1
    }

    pub fn ends_in_folder_and_name(&self) -> bool {
        self.start == Start::Unknown && self.segments.len() > 1
    }

    pub fn is_bare_name(&self) -> bool {
        self.start == Start::Relative && self.segments.len() < 2
    }

    /// Whether nothing at all is known of the file's name.
    pub fn has_dynamic_name(&self) -> bool {
        self.segments.last().is_some_and(|name| name.bytes().all(|byte| byte == b'*'))
    }

    /// Whether it names no folder or file at all, as in `./$name`.
    fn says_nothing(&self) -> bool {
        self.has_unknowns && self.segments.iter().all(|it| it.trim_matches(['*', '.']).is_empty())
    }

    /// Whether a file that fits may well not be the one that is meant. A variable can stand for any
    /// of the modules in a folder, but one that spells a shell's name picks that shell's file.
    fn is_guess_for(&self, file: &Path) -> bool {
        let Some((name, folders)) = self.segments.split_last().filter(|_| self.has_unknowns) else {
            return false;
        };
        let stem = name.rsplit_once('.').map_or(&**name, |it| it.0);
        let has_folder = folders.iter().any(|it| !it.trim_matches(['*', '.']).is_empty());
        let says_enough =
            stem.contains(char::is_alphanumeric) || has_folder && !name.ends_with('*');
        let mut pairs = self.segments.iter().rev().zip(file.iter().rev());
        let picks_shell = |(segment, name): (&String, &OsStr)| {
            dialects_named(segment) != dialects_named(&name.to_string_lossy())
        };
        !says_enough || pairs.any(picks_shell)
    }
}

fn split(path: &str) -> Vec<String> {
    path.split('/').filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

fn is_dynamic(segment: &str) -> bool {
    segment.contains(['*', '?', '{', '['])
}

/// A name as it is once a dotfiles repository is installed, less its leading dot.
pub fn installed_name(name: &str) -> &str {
    let name = name.strip_suffix(".symlink").unwrap_or(name);
    let undotted = [".", "dot_", "dot-"].iter().find_map(|mark| name.strip_prefix(mark));
    undotted.filter(|it| !it.is_empty()).unwrap_or(name)
}

/// The files of the project.
pub struct KnownFiles<'f> {
    files: &'f dyn Files,
    pub images: Images<'f>,
    paths: Vec<PathBuf>,
    by_installed_name: FxHashMap<String, Vec<usize>>,
    roots: Vec<PathBuf>,
    /// The real paths of those whose shebang or name marks them as shell scripts.
    scripts: FxHashSet<OsString>,
    /// Many scripts spell one path, and resolving it takes a system call for each segment.
    real_files: Mutex<FxHashMap<OsString, Option<PathBuf>>>,
}

impl<'f> KnownFiles<'f> {
    pub fn new(found: &Found, neighbours: Neighbours, files: &'f dyn Files) -> Self {
        let Neighbours { mut paths, mut roots } = neighbours;
        paths.extend(found.scripts.iter().map(|script| &script.source.real_path).dedup().cloned());
        let mut by_installed_name: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, file) in paths.iter().enumerate() {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            by_installed_name.entry(installed_name(&name).to_owned()).or_default().push(index);
        }
        if roots.is_empty() {
            let folders = paths.iter().filter_map(|file| file.parent());
            roots.extend(folders.reduce(common_folder).map(Path::to_owned));
        }
        let is_surely_script = |script: &&Script| {
            let is_link = script.source.path.file_name() != script.source.real_path.file_name();
            script.snippet.is_none()
                && (script.shebang.is_some() || script.named_for.is_some() && !is_link)
        };
        let scripts = found.scripts.iter().filter(is_surely_script);
        let scripts = scripts.map(|script| script.source.real_path.clone().into()).collect();
        let (images, real_files) = (Images::new(files), Mutex::default());
        KnownFiles { files, images, paths, by_installed_name, roots, scripts, real_files }
    }

    fn is_script(&self, real_path: &Path) -> bool {
        self.scripts.contains(real_path.as_os_str())
    }

    pub fn real_file(&self, path: &Path) -> Option<PathBuf> {
        if self.is_script(path) {
            return Some(path.to_owned());
        }
        let known = || self.real_files.lock().expect("no holder panics");
        if let Some(real) = known().get(path.as_os_str()) {
            return real.clone();
        }
        let real = self.files.is_file(path).then(|| self.files.real_path(path).ok()).flatten();
        known().insert(path.into(), real.clone());
        real
    }

    /// The files that fit the segments below a folder.
    fn expand(&self, folder: &Path, segments: &[String]) -> Vec<PathBuf> {
        let paths = fitting(folder, segments, self.files);
        paths.iter().filter_map(|path| self.real_file(path)).collect()
    }

    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        self.roots.iter().filter(|root| path.starts_with(root)).max().map(PathBuf::as_path)
    }

    /// Each file that fits, and whether it is a guess. `folders` gives the places where a relative
    /// path may start, likeliest first.
    pub fn resolve(
        &self,
        pattern: &PathPattern,
        caller: &Path,
        folders: impl Fn() -> Vec<PathBuf>,
    ) -> Vec<(PathBuf, bool)> {
        let segments = &pattern.segments;
        let mut is_unsure = false;
        let mut files = match &pattern.start {
            _ if pattern.says_nothing() => Vec::new(),
            Start::Folder(folder) => self.expand(folder, segments),
            // The system's own files are no part of the project, unless an image puts them there.
            Start::Root if self.root_of(&Path::new("/").join(segments.join("/"))).is_none() => {
                Vec::from_iter(self.copied_to(pattern, caller))
            }
            Start::Root => self.expand(Path::new("/"), segments),
            Start::Relative if segments.is_empty() => Vec::new(),
            Start::Relative => {
                let mut found = folders().into_iter().map(|it| self.expand(&it, segments));
                found.find(|it| !it.is_empty()).unwrap_or_default()
            }
            Start::Home => {
                let files = self.installed_from(segments, caller);
                // A name alone, deep in the project and without its dot, may be some other file.
                let is_deep = |file: &PathBuf| {
                    let inside = self.root_of(file).and_then(|root| file.strip_prefix(root).ok());
                    inside.is_some_and(|it| {
                        it.components().count() > 3 && !it.ends_with(&segments[0])
                    })
                };
                is_unsure = segments.len() == 1 && files.iter().all(is_deep);
                files
            }
            Start::Unknown => {
                let files;
                (files, is_unsure) = self.ending_in(segments, caller, false);
                files
            }
        };
        if segments.iter().any(|segment| is_dynamic(segment)) {
            let says_extension = segments.last().is_some_and(|name| !name.ends_with('*'));
            files.retain(|file| {
                let is_script =
                    || self.is_script(file) || discover::read_if_shell(file, self.files).is_some();
                file != caller && (says_extension || is_script())
            });
        }
        let weigh = |file: PathBuf| {
            let is_guessed = is_unsure || pattern.is_guess_for(&file);
            (file, is_guessed)
        };
        files.into_iter().map(weigh).collect()
    }

    fn copied_to(&self, pattern: &PathPattern, caller: &Path) -> Option<PathBuf> {
        let origins = self.images.locate(caller, self.root_of(caller)?, &pattern.as_spelt()?);
        origins.iter().find_map(|it| self.real_file(it))
    }

    /// `~/.zsh/a.zsh` may be `zsh/a.zsh`, and `~/.dotfiles/lib/a.sh` may be `lib/a.sh`.
    fn installed_from(&self, segments: &[String], caller: &Path) -> Vec<PathBuf> {
        let (found, _) = self.ending_in(segments, caller, true);
        let Some(root) = self.root_of(caller).filter(|_| found.is_empty()) else { return found };
        let in_checkout = |checkout: &Path| {
            let own_name = checkout.file_name().unwrap_or_default().to_string_lossy();
            let is_checkout = |segment: &String| {
                segment.contains("dotfiles") || letters(segment) == letters(&own_name)
            };
            let after_checkout = segments.iter().position(is_checkout).map(|at| at + 1);
            // One common name such as `env` or `init.zsh` is too little to go by.
            let tails =
                (1..segments.len().saturating_sub(1)).filter(|&at| !is_dynamic(&segments[at]));
            let starts = after_checkout.into_iter().chain(tails);
            starts.map(|at| self.expand(checkout, &segments[at..])).find(|it| !it.is_empty())
        };
        let mut checkouts: Vec<&Path> =
            caller.ancestors().skip(1).take_while(|it| it.starts_with(root)).collect();
        checkouts.reverse();
        let mut found = checkouts.into_iter().find_map(in_checkout).unwrap_or_default();
        found.retain(|file| file != caller);
        found
    }

    /// The files whose path ends in these segments. Of several places, the nearest to the caller,
    /// which is a guess unless it is a folder that holds the caller.
    fn ending_in(
        &self,
        segments: &[String],
        caller: &Path,
        is_installed: bool,
    ) -> (Vec<PathBuf>, bool) {
        let after_dots = segments.iter().rposition(|it| it == "..").map_or(0, |at| at + 1);
        let segments: Vec<&str> =
            segments[after_dots..].iter().map(String::as_str).filter(|it| *it != ".").collect();
        let Some(name) = segments.last() else { return Default::default() };
        let says_enough = segments.iter().any(|it| {
            it.trim_end_matches("sh").trim_matches(['*', '.', 'z']).len() > 2 || !is_dynamic(it)
        });
        if !says_enough {
            return Default::default();
        }
        let as_compared: fn(&str) -> &str = if is_installed { installed_name } else { |name| name };
        let tests: Vec<_> = segments.iter().map(|it| matcher(as_compared(it))).collect();
        let base_of = |file: &'_ PathBuf| -> Option<usize> {
            let mut names = file.iter().rev().map(|name| name.to_str().unwrap_or_default());
            let fits =
                tests.iter().rev().all(|test| names.next().map(as_compared).is_some_and(test));
            let base = file.ancestors().nth(tests.len()).filter(|_| fits && file != caller)?;
            let shared = common_folder(base, caller).components().count();
            Some(shared * 1000 + 999 - (base.components().count() - shared).min(999))
        };
        let candidates: Vec<&PathBuf> = match is_dynamic(name) {
            true => {
                let fits = &tests[tests.len() - 1];
                let may_fit = |file: &&PathBuf| {
                    let name = last_segment(file.to_str().unwrap_or_default());
                    name.is_empty() || fits(as_compared(name))
                };
                self.paths.iter().filter(may_fit).collect()
            }
            false => {
                let named = self.by_installed_name.get(installed_name(name));
                named.into_iter().flatten().map(|&it| &self.paths[it]).collect()
            }
        };
        let scored: Vec<_> =
            candidates.into_iter().filter_map(|it| Some((base_of(it)?, it))).collect();
        let nearest = scored.iter().max_set_by_key(|(nearness, _)| nearness);
        let places = nearest.iter().filter_map(|it| it.1.ancestors().nth(tests.len()));
        let Ok(place) = { places }.all_equal_value() else { return Default::default() };
        let has_rival = scored.iter().any(|it| it.1.ancestors().nth(tests.len()) != Some(place));
        // Many a file outside the project is called `.env` or `config`.
        let is_common = segments.len() == 1 && !name.ends_with("sh");
        (
            nearest.iter().map(|it| it.1.clone()).collect(),
            (has_rival || is_common) && !caller.starts_with(place),
        )
    }
}

/// So that a checkout named `ohmyzsh` is taken for `~/.oh-my-zsh`.
fn letters(name: &str) -> String {
    name.to_lowercase().replace(['.', '-', '_'], "")
}

fn common_folder<'a>(first: &'a Path, second: &'a Path) -> &'a Path {
    first.ancestors().find(|folder| second.starts_with(folder)).unwrap_or(first)
}

fn matcher(segment: &str) -> impl Fn(&str) -> bool {
    let mut glob = segment.to_owned();
    while glob.contains("**") {
        glob = glob.replace("**", "*");
    }
    let glob = is_dynamic(segment).then(|| GlobBuilder::new(&glob).build().ok()).flatten();
    let glob = glob.map(|glob| glob.compile_matcher());
    move |name| glob.as_ref().map_or(name == segment, |glob| glob.is_match(name))
}

/// The paths that fit the segments below a folder. Not all need exist.
fn fitting(folder: &Path, segments: &[String], files: &dyn Files) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    for segment in segments {
        if !is_dynamic(segment) {
            paths.iter_mut().for_each(|path| path.push(segment));
            continue;
        }
        let fits = matcher(segment);
        let is_wanted =
            |name: &str| fits(name) && (!name.starts_with('.') || segment.starts_with('.'));
        let mut folders = paths.clone();
        // `**` stands for no folder too.
        paths.retain(|_| segment == "**");
        for _ in 0..if segment == "**" { MOST_GLOB_LEVELS } else { 1 } {
            for entry in std::mem::take(&mut folders).iter().flat_map(|it| files.list(it)).flatten()
            {
                if is_wanted(&entry.path.file_name().unwrap_or_default().to_string_lossy()) {
                    folders.extend((entry.kind == EntryKind::Folder).then(|| entry.path.clone()));
                    paths.push(entry.path);
                }
            }
        }
    }
    paths
}
