//! Finds the files that may call the checked ones, without parsing the rest.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::reachable;
use crate::base::files::Files;
use crate::base::settings::Settings;
use crate::discover::hosts::{HostKind, Hosts};
use crate::discover::{self, Script};
use crate::semantic::{Project, Unit, UnitId, searcher};

const FILES_IN_A_BUNDLE: usize = 48;

/// The scripts around the checked ones that have not been parsed.
pub struct CallerSearch<'f> {
    files: &'f dyn Files,
    bundles: Vec<Bundle>,
    /// The snippets of each host.
    hosts: Vec<Vec<Script>>,
    searched: FxHashSet<UnitId>,
    /// The names of the searched files.
    names: Vec<String>,
}

/// The text of some scripts in one allocation, which spares the allocator a system call for each.
struct Bundle {
    text: Vec<u8>,
    scripts: Vec<(PathBuf, Range<usize>)>,
}

impl Bundle {
    fn of(paths: &[PathBuf], files: &dyn Files) -> Bundle {
        let read: Vec<Script> =
            paths.iter().filter_map(|path| discover::read_if_shell(path, files)).collect();
        let mut text = Vec::with_capacity(read.iter().map(|it| it.source.text.len()).sum());
        let add = |Script { source, .. }: Script| {
            text.extend_from_slice(&source.text);
            (source.real_path.clone(), text.len() - source.text.len()..text.len())
        };
        Bundle { scripts: read.into_iter().map(add).collect(), text }
    }

    fn take(&mut self, is_wanted: impl Fn(&[u8]) -> bool, files: &dyn Files) -> Vec<Script> {
        let taken = self.scripts.extract_if(.., |(_, range)| is_wanted(&self.text[range.clone()]));
        taken.filter_map(|(path, _)| discover::read_if_shell(&path, files)).collect()
    }
}

impl<'f> CallerSearch<'f> {
    pub fn new(paths: &[PathBuf], hosts: &Hosts, settings: &'f Settings) -> Self {
        let files = &*settings.files;
        let read_host = |path: &PathBuf| {
            let kind = HostKind::of(path).filter(|it| *it != HostKind::Page)?;
            let is_read =
                discover::is_read(kind, path, settings) && settings.foreign(path, b"").is_none();
            is_read.then(|| hosts.read(kind, path, path, files).ok())?.filter(|it| !it.is_empty())
        };
        let hosts = paths.par_iter().filter_map(read_host).collect();
        let bundles = paths.par_chunks(FILES_IN_A_BUNDLE).map(|it| Bundle::of(it, files)).collect();
        CallerSearch { files, bundles, hosts, searched: FxHashSet::default(), names: Vec::new() }
    }

    /// The real path and the text of each script that has not been taken.
    pub fn scripts(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        let bundles = self.bundles.iter();
        bundles.flat_map(|it| {
            it.scripts.iter().map(|(path, range)| (&**path, &it.text[range.clone()]))
        })
    }

    /// The scripts that may lead to a reported file. A unit `is_unsettled` if its callers can change
    /// which files it sources or runs.
    pub fn take_callers(
        &mut self,
        project: &Project,
        is_loaded: impl Fn(&Path) -> bool,
        is_unsettled: impl Fn(&Unit) -> bool,
    ) -> Vec<Script> {
        self.bundles.retain_mut(|bundle| {
            bundle.scripts.retain(|(path, _)| !is_loaded(path));
            !bundle.scripts.is_empty()
        });
        self.hosts.retain(|snippets| !is_loaded(&snippets[0].source.real_path));
        if self.bundles.is_empty() && self.hosts.is_empty() {
            return Vec::new();
        }
        let (is_first_search, known_names) = (self.searched.is_empty(), self.names.len());
        self.search_above(project, project.reported().map(|unit| unit.id).collect());
        let Ok(all_names) = searcher(&self.names) else { return self.take(|_| true) };
        let may_lead_here = |unit: &&Unit| {
            let text = &unit.source.text;
            is_unsettled(unit) && (all_names.is_match(text) || calls_dynamically(text))
        };
        let unsearched = project.units.iter().filter(|unit| !self.searched.contains(&unit.id));
        let unsettled = unsearched.filter(may_lead_here).map(|unit| unit.id);
        self.search_above(project, unsettled.chain(self.searched.iter().copied()).collect());

        let Ok(names) = searcher(&self.names[known_names..]) else {
            return self.take(|_| true);
        };
        self.take(|text| names.is_match(text) || is_first_search && calls_dynamically(text))
    }

    fn take(&mut self, is_wanted: impl Fn(&[u8]) -> bool + Sync) -> Vec<Script> {
        let bundles = self.bundles.par_iter_mut();
        let mut taken: Vec<Script> =
            bundles.flat_map_iter(|it| it.take(&is_wanted, self.files)).collect();
        let may_call = |it: &Script| {
            is_wanted(&it.source.text) || it.snippet.as_ref().is_some_and(|it| it.uses.is_some())
        };
        taken.extend(self.hosts.extract_if(.., |it| it.iter().any(may_call)).flatten());
        taken
    }

    /// Adds these units and all their known callers to the search.
    fn search_above(&mut self, project: &Project, units: Vec<UnitId>) {
        for id in reachable::above(project, units) {
            if self.searched.insert(id) {
                let Unit { source, snippet, .. } = project.file_of(id);
                let paths =
                    [&source.real_path, &source.path].into_iter().filter(|_| snippet.is_none());
                self.names.extend(paths.filter_map(|it| search_term(it)));
                for word in snippet.iter().flat_map(|it| it.kind.words_of_callers()) {
                    if !self.names.iter().any(|it| it == word) {
                        self.names.push((*word).to_owned());
                    }
                }
            }
        }
    }
}

/// What a caller must spell of a file's name, however the file is installed and the name quoted.
fn search_term(path: &Path) -> Option<String> {
    let name = super::paths::installed_name(path.file_name()?.to_str()?);
    let plain_runs = name.split(|c: char| c.is_whitespace() || "'\"\\$`()&;".contains(c));
    plain_runs.max_by_key(|run| run.len()).map(str::to_owned)
}

/// Whether some `source`, `.` or shell is given a path whose last segment is not spelt out.
fn calls_dynamically(text: &[u8]) -> bool {
    static ENDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let ends = ["source ", "source\t", ". ", ".\t", "sh ", "sh\t", "sh}", "sh\""];
        searcher(&ends).expect("a few short words fit")
    });
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let call = r#"(?-u)^(?:source|\.|sh\}?"?)(?:[ \t]+-\S*)*[ \t]+"#;
        Regex::new(call).expect("the pattern is valid")
    });
    let begins_word = |before: &[u8]| {
        before
            .last()
            .is_none_or(|byte| byte.is_ascii_whitespace() || b";&|(){\\'\"/`-".contains(byte))
    };
    let mut done = 0;
    while let Some(end) = ENDS.find(&text[done..]) {
        let (before, from) = text.split_at(done + end.start());
        let shells = ["ba", "da", "z"].into_iter().filter(|_| from.starts_with(b"sh"));
        let mut starts = shells.filter_map(|it| before.strip_suffix(it.as_bytes())).chain([before]);
        let call = starts.any(begins_word).then(|| CALL.find(from)).flatten();
        if call.is_some_and(|call| has_dynamic_name(&from[call.end()..])) {
            return true;
        }
        done = before.len() + call.map_or(end.len(), |call| call.end());
    }
    false
}

/// Reads one word, roughly. Doubt counts as yes.
fn has_dynamic_name(text: &[u8]) -> bool {
    let (mut depth, mut is_quoted, mut is_dynamic) = (0_usize, false, false);
    for &byte in text {
        match byte {
            b'\n' => break,
            b'(' | b'{' => (depth, is_dynamic) = (depth + 1, true),
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            b'"' | b'\'' => is_quoted = !is_quoted,
            b' ' | b'\t' | b';' | b'&' | b'|' | b'>' if !is_quoted => break,
            b'/' => is_dynamic = false,
            b'`' | b'\\' => return true,
            b'$' | b'*' | b'?' | b'[' => is_dynamic = true,
            _ => {}
        }
    }
    is_dynamic
}
