//! The files that a unit's commands source or run.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::hosts::calls::{self, Call};
use super::listings;
use super::paths::{KnownFiles, PathPattern};
use crate::base::directive::Directives;
use crate::base::files::Files;
use crate::base::settings::Settings;
use crate::discover;
use crate::discover::hosts::{Folder, HostKind};
use crate::semantic::commands::launch::{Input, Invocation, program_name};
use crate::semantic::{
    Destination, Edge, EdgeKind, EmbeddedAs, PieceKind, Project, Site, Slot, Unit, Value,
};
use crate::syntax::{Flags, Parameter, RedirectKind, Word};
use crate::targets::{Dialect, Shell, Shells, dialects_named, may_ask_for_shell};

const LONGEST_PATH: usize = libc::PATH_MAX as usize;
/// Outside a function that loads for its callers, more files than this behind one `source` are no
/// choice by shell, which is costly to work out.
const MOST_CHOICES: usize = 4;

/// Where one command leads, as far as is known so far.
#[derive(Clone, PartialEq)]
pub struct Resolution {
    pub edge: Edge,
    /// Whether other files may yet supply a part of the path, or call its function with another.
    pub is_open: bool,
    /// For a command that starts a host, whose snippets take the place of the edge's target.
    pub call: Option<Call>,
}

pub fn of(
    project: &Project,
    unit: &Unit,
    known: &KnownFiles,
    settings: &Settings,
) -> Vec<Resolution> {
    let resolver = Resolver { known, settings };
    let mut links = Vec::new();
    let snippet = project.file_of(unit.id).snippet.as_ref();
    // A page tells of commands, which nothing here shows to be run.
    for site in project.sites(unit).filter(|_| snippet.is_none_or(|it| it.kind != HostKind::Page)) {
        let start = |path, call| {
            let edge = Edge::new(unit.id, site.node, EdgeKind::Execute, Destination::File(path));
            Resolution { edge, is_open: false, call }
        };
        if let Some(call) = calls::call(site, &*settings.files) {
            links.push(start(call.entry.clone(), Some(call)));
            continue;
        }
        links.extend(
            snippet
                .and_then(|_| calls::installed_script(site, &*settings.files))
                .map(|it| start(it, None)),
        );
        let Some((kind, word)) = path_word(site) else { continue };
        let link = |target, is_open| Resolution {
            edge: Edge::new(unit.id, site.node, kind, target),
            is_open,
            call: None,
        };
        let directed = directed_target(site).filter(|_| kind == EdgeKind::Source);
        // ShellCheck's way of saying "do not follow this one".
        if directed == Some("/dev/null") {
            continue;
        }
        if let Some(file) = directed.and_then(|target| resolver.directed_file(site, target)) {
            links.push(link(Destination::File(file), false));
            continue;
        }
        let (values, is_cut_short) = paths(site, kind, word, None);
        let takes_arguments = site.function().is_some() && word.constant().is_none();
        let is_open = kind != EdgeKind::Execute
            && (takes_arguments
                || values.iter().flat_map(|it| &it.pieces).any(|it| !it.is_known()));
        let files = resolver.files(site, kind, word, &values);
        if (files.is_empty() || is_cut_short) && kind == EdgeKind::Source {
            let reason = match directed {
                Some(target) => format!("the directive's `{target}` was not found"),
                None if is_cut_short => "its path has more values than are followed".to_owned(),
                None => why_unresolved(&values),
            };
            links.push(link(Destination::Unresolved(reason), is_open));
        }
        // A script may pick its file by the shell that it finds itself in.
        let names_zsh = |value: &Value| {
            let mut texts = value.pieces.iter().filter(|it| it.is_text());
            texts.any(|it| dialects_named(&it.text) == Some(Dialect::Zsh.into()))
        };
        let is_chosen = kind == EdgeKind::Source
            && values.len() > 1
            && !files.is_empty()
            && (files.len() <= MOST_CHOICES || takes_arguments)
            && (values.iter().any(names_zsh)
                || files.len() == 2 && may_ask_for_shell(&unit.source.text));
        let in_shell = |dialect: Dialect| {
            let shell = dialect.usual_shell();
            let (own, _) = paths(site, kind, word, Some(shell));
            (shell.any_version(), (own != values).then(|| resolver.files(site, kind, word, &own)))
        };
        let by_shell = is_chosen.then(|| Dialect::ALL.map(in_shell));
        let is_by_default = Invocation::of(site.launched()).is_some_and(|it| it.is_default);
        for (file, is_guessed) in files {
            // A script that names a file like itself, for another shell, means a namesake.
            let is_namesake = kind != EdgeKind::Source
                && file == unit.source.real_path
                && word.constant().is_some();
            let is_guessed = is_guessed || is_by_default || is_namesake;
            let has_it = |own: &Vec<(PathBuf, bool)>| own.iter().any(|it| it.0 == file);
            let others = by_shell.iter().flatten().filter(|it| !it.1.as_ref().is_none_or(has_it));
            let shells = Shells::ALL - others.map(|it| it.0).collect();
            let link = link(Destination::File(file), is_open);
            links.push(Resolution { edge: Edge { shells, is_guessed, ..link.edge }, ..link });
        }
    }
    links
}

/// The values of a path in one shell or in any, and whether some were left out.
fn paths(site: Site, kind: EdgeKind, word: &Word, shell: Option<Shell>) -> (Vec<Value>, bool) {
    let (values, is_cut_short) = match kind {
        EdgeKind::Source => site.paths(word, shell),
        EdgeKind::Execute | EdgeKind::Under(_) => (site.values(word), false),
    };
    let values = (values.into_iter())
        .flat_map(|value| handed_in(site, &value).unwrap_or_else(|| vec![value]))
        .flat_map(|value| listings::globs(site, &value).unwrap_or_else(|| vec![value]));
    (values.collect(), is_cut_short)
}

/// In `sh -c '. "$1"' name FILE`, the path starts with an argument, or with an exported variable.
fn handed_in(site: Site, value: &Value) -> Option<Vec<Value>> {
    let embedder =
        site.embedder().filter(|_| site.unit.embedded_as() == Some(EmbeddedAs::Shell))?;
    let (first, rest) = value.pieces.split_first().filter(|it| it.0.kind == PieceKind::Variable)?;
    let starts = match first.text.parse::<usize>() {
        Ok(position) => {
            let operands = Flags::read(embedder.launched().get(1..)?, "oO").operands;
            embedder.values(operands.get(position.checked_add(1)?)?)
        }
        Err(_) => embedder.values_of_variable(&first.text),
    };
    Some(starts.iter().map(|start| start.followed_by(&Value { pieces: rest.to_vec() })).collect())
}

/// The word that names a file which this command sources or runs.
pub fn path_word(site: Site<'_>) -> Option<(EdgeKind, &Word<'_>)> {
    let name = site.name();
    if matches!(name, "source" | ".") {
        let mut operands = site.arguments().iter().filter(|word| word.plain() != Some("--"));
        return operands.next().map(|word| (EdgeKind::Source, word));
    }
    if crate::targets::is_common_builtin(name) && !matches!(name, "exec" | "command") {
        return None;
    }
    let words = site.launched();
    let program = words.first()?;
    if let Some(invocation) = Invocation::of(words) {
        let word = match invocation.input {
            Input::File(word) => word,
            Input::Stdin => file_on_standard_input(site)?,
            Input::Text(_) => return None,
        };
        return Some((EdgeKind::Under(invocation.dialect.into()), word));
    }
    if let Some(file) = interpreted(words) {
        return Some((EdgeKind::Execute, file));
    }
    let may_be_path = match program.plain() {
        Some(name) => name.contains('/'),
        None => !program.sole_parameter().is_some_and(Parameter::is_whole_list),
    };
    may_be_path.then_some((EdgeKind::Execute, program))
}

/// `sh <FILE`, or `cat FILE | sh`.
fn file_on_standard_input(site: Site<'_>) -> Option<&Word<'_>> {
    if let Some(redirect) = site.command().redirects.iter().rfind(|it| it.feeds_standard_input()) {
        return (redirect.kind == RedirectKind::Read).then_some(&redirect.target);
    }
    let Slot::Stage(stage @ 1..) = site.slot() else { return None };
    let before = site.parent()?.children_in(Slot::Stage(stage - 1)).next()?;
    if let ("cat", [file]) = (before.name(), before.arguments()) { Some(file) } else { None }
}

/// The program that `python3 FILE`, `node FILE` and their like run.
fn interpreted<'p>(words: &'p [Word]) -> Option<&'p Word<'p>> {
    let (program, arguments) = words.split_first()?;
    let variable = || Some(program.sole_parameter()?.name.to_ascii_lowercase().into());
    let name = program_name(program).or_else(variable)?;
    let name = name.strip_suffix("_bin").or(name.strip_suffix("_cmd")).unwrap_or(&name);
    // The flags that take a value, and those of them that stand in place of a file.
    let (with_value, inline) = match name.trim_end_matches(|c: char| c.is_numeric() || c == '.') {
        "python" | "pypy" => ("cmWX", "cm"),
        "node" | "nodejs" | "tsx" | "ts-node" => ("epr", "ep"),
        "bb" => ("emx", "emx"),
        "ruby" | "perl" => ("eEIr", "eE"),
        "deno" | "bun" | "uv" | "poetry" | "pipenv" | "npx" => {
            let operands = Flags::read(arguments, "").operands;
            let is_run = operands.first()?.plain() == Some("run");
            let rest = Flags::read(&operands[usize::from(is_run)..], "").operands;
            return interpreted(rest).or(rest.first());
        }
        _ => return None,
    };
    let flags = Flags::read(arguments, with_value);
    flags.operands.first().filter(|_| !flags.has_any(inline))
}

/// The `source=` directive above this command, or above one around it.
fn directed_target<'p>(site: Site<'p>) -> Option<&'p str> {
    let above = |directives: &'p Directives, text: &[u8], start: u32| {
        let before = directives.sources.partition_point(|(comment, _)| comment.end <= start);
        let (comment, target) = directives.sources.get(before.checked_sub(1)?)?;
        let mut gap = text[comment.end as usize..start as usize].split(|&byte| byte == b'\n');
        let is_adjacent = gap.all(|line| matches!(line.trim_ascii(), [] | [b'#', ..] | [b'-']));
        is_adjacent.then_some(target.as_str())
    };
    let Unit { directives, source, host, snippet, .. } = site.unit;
    site.lineage().find_map(|it| above(directives, &source.text, it.span().start)).or_else(|| {
        let (host, snippet) = host.as_ref().zip(snippet.as_ref())?;
        above(&host.directives, &host.source.text, snippet.statement.start)
    })
}

fn in_script_folder(site: Site, path: &str, otherwise: &Path) -> PathBuf {
    match path.strip_prefix("SCRIPTDIR") {
        Some(rest) => {
            site.unit.source.real_path.with_file_name(rest.trim_start_matches('/')).join("")
        }
        None => otherwise.join(path),
    }
    .components()
    .collect()
}

fn why_unresolved(values: &[Value]) -> String {
    match values.iter().find(|value| value.pieces.iter().any(|piece| !piece.is_known())) {
        Some(value) if value.with_unknowns_as("").is_empty() => {
            "its path is only known when the script runs".to_owned()
        }
        Some(_) => "no single file in the project fits its path".to_owned(),
        None => "there is no such file in the project".to_owned(),
    }
}

struct Resolver<'a> {
    known: &'a KnownFiles<'a>,
    settings: &'a Settings,
}

impl Resolver<'_> {
    /// Each with whether it is a guess.
    fn files(
        &self,
        site: Site,
        kind: EdgeKind,
        word: &Word,
        values: &[Value],
    ) -> Vec<(PathBuf, bool)> {
        let own_path = &site.unit.source.real_path;
        let as_spelt = || site.text(word.span).replace(['"', '\'', '{', '}'], "");
        let pattern = |value: &Value| {
            let redirected = (self.settings.redirect_source(own_path, &value.outline()))
                .or_else(|| self.settings.redirect_source(own_path, &as_spelt()));
            redirected
                .map_or_else(|| PathPattern::of_value(value), |path| PathPattern::of_path(&path))
        };
        let fits = |value: &&Value| {
            value.pieces.iter().map(|it| it.text.len()).sum::<usize>() < LONGEST_PATH
        };
        let mut patterns: Vec<PathPattern> =
            values.iter().filter(fits).flat_map(|value| pattern(value).alternatives()).collect();
        let is_program = site.launched().first().is_some_and(|it| std::ptr::eq(it, word));
        if kind == EdgeKind::Execute {
            // `"$tool"` that turns out to be `make` is looked up in PATH, not in our folders.
            patterns.retain(|it| !(it.has_dynamic_name() || is_program && it.is_bare_name()));
        }
        // A name alone is a poor guess where the script also gives it a folder.
        if patterns.iter().any(PathPattern::ends_in_folder_and_name) {
            patterns.retain(|pattern| !pattern.ends_in_name_alone());
        }
        let mut files = Vec::new();
        for pattern in &patterns {
            let directed =
                self.source_paths(site).find_map(|it| self.known.real_file(&pattern.under(&it)?));
            let resolve = || match pattern.as_spelt().zip(site.snippet()) {
                // A host says where its commands start, and where an image has the project's files.
                Some((path, snippet)) if !matches!(snippet.folder, Folder::Unknown) => {
                    let paths = calls::locate(site, &path, &*self.settings.files);
                    Vec::from_iter(
                        paths.iter().find_map(|it| Some((self.known.real_file(it)?, false))),
                    )
                }
                Some(_) | None => self.known.resolve(pattern, own_path, || self.folders(site)),
            };
            files.extend(directed.map_or_else(resolve, |file| vec![(file, false)]));
        }
        if is_program {
            // In a zsh function, `$0` is the function's name.
            let names_function = site.unit.written_for == Some(Dialect::Zsh)
                && (site.function().is_some() || site.unit.embedded_as() == Some(EmbeddedAs::Eval));
            files.retain(|(file, _)| {
                can_be_run(file, &*self.settings.files) && !(names_function && file == own_path)
            });
        }
        files.into_iter().sorted().dedup_by(|a, b| a.0 == b.0).collect()
    }

    fn directed_file(&self, site: Site, target: &str) -> Option<PathBuf> {
        self.folders(site)
            .iter()
            .find_map(|it| self.known.real_file(&in_script_folder(site, target, it)))
    }

    /// The script's folder, and the root of its project.
    fn bases(&self, site: Site) -> Vec<PathBuf> {
        let own = folder_of(site).unwrap_or_default();
        let root = self.known.root_of(&own).map(Path::to_owned);
        [Some(own), root].into_iter().flatten().collect()
    }

    /// The folders that `source-path` directives name.
    fn source_paths(&self, site: Site) -> impl Iterator<Item = PathBuf> {
        site.unit.directives.source_paths.iter().flat_map(move |path| {
            self.bases(site).into_iter().map(move |base| in_script_folder(site, path, &base))
        })
    }

    /// Where a relative path may start.
    fn folders(&self, site: Site) -> Vec<PathBuf> {
        let (bases, directed) = (self.bases(site), self.source_paths(site));
        let change = site.last_call_before("cd");
        let changed_to =
            change.into_iter().flat_map(|cd| cd.flags("").operands.first().map(|it| cd.values(it)));
        let changed_to =
            changed_to.flatten().filter(|it| it.pieces.iter().all(|piece| piece.is_known()));
        let changed_to = changed_to.map(|value| bases[0].join(value.outline()));
        let callers = site.project.sourcing_sites(site.unit).take(4).filter_map(folder_of);
        let mut folders: Vec<PathBuf> =
            directed.chain(changed_to.filter(|it| self.known.root_of(it).is_some())).collect();
        let working_folder = self.settings.files.working_folder().map(Path::to_owned);
        folders.extend(bases.iter().cloned().chain(callers).chain(working_folder));
        let between = bases[0].ancestors().take_while(|it| self.known.root_of(it).is_some());
        folders.extend(between.map(Path::to_owned));
        folders
    }
}

fn folder_of(site: Site) -> Option<PathBuf> {
    site.unit.source.real_path.parent().map(Path::to_owned)
}

fn can_be_run(file: &Path, files: &dyn Files) -> bool {
    files.metadata(file).is_ok_and(|it| it.is_executable)
        || discover::language_of(file, files).is_some()
}
