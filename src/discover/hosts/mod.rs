//! Cuts shell out of files in other languages: each piece is a script, with a map back to its file
//! and with what that file says about the shell and the machine that run it.

mod docker;
mod kinds;
mod make;
mod markdown;
mod npm;
mod snippet;
#[cfg(test)]
mod soundness;
#[cfg(test)]
mod tests;
mod text;
mod workflow;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;
use regex::bytes::Regex;

pub use self::docker::{Contents, contents};
pub use self::kinds::{HostKind, MAKEFILE_NAMES, unread_host};
use self::make::Makefiles;
use self::snippet::Draft;
pub use self::snippet::{Folder, Machine, Snippet};
use super::read::ends_lines_in_cr;
use super::{HostFile, Script, Shebang};
use crate::base::directive::Directives;
use crate::base::files::Files;
use crate::base::source::{Source, Span};

/// A larger file was not written by hand.
const LARGEST_KIB: usize = 1024;
/// Of the scripts that one file may hold. Each may start, or come after, all the others.
const MOST_SNIPPETS: usize = 2000;
/// In bytes. A longer pattern could nest too deep to be compiled.
const LONGEST_PATTERN: usize = 200;

/// What a reader found in one file.
#[derive(Default)]
struct Reading {
    drafts: Vec<Draft>,
    /// What a directive can cover, besides the snippets' own statements.
    statements: Vec<Span>,
    /// Those that the text comes from, where that is not the file alone.
    sources: Vec<Arc<Source>>,
}

/// Reads hosts for one run. It remembers makefiles, which include each other.
#[derive(Debug, Default)]
pub struct Hosts {
    makefiles: Makefiles,
}

impl Hosts {
    /// The scripts in the file that was found at the absolute `path`. The error gives the cause alone.
    pub fn read(
        &self,
        kind: HostKind,
        path: &Path,
        real_path: &Path,
        files: &dyn Files,
    ) -> Result<Vec<Script>> {
        let source = load(path, real_path, files)?;
        // YAML, JSON and Markdown take a carriage return for a line end.
        ensure!(
            !matches!(kind, HostKind::Makefile | HostKind::Dockerfile)
                || !ends_lines_in_cr(&source.text),
            "its lines end in CR alone; save it with LF line ends"
        );
        let reading = match kind {
            HostKind::Makefile => self.makefiles.read(&source, files)?,
            HostKind::Dockerfile => docker::read(&source)?,
            HostKind::Workflow => workflow::read_workflow(&source, files)?,
            HostKind::Action => workflow::read_action(&source, files)?,
            HostKind::Package => npm::read(&source, files)?,
            HostKind::Instructions | HostKind::Page => markdown::read(&source, kind)?,
        };
        ensure!(reading.drafts.len() <= MOST_SNIPPETS, "it holds over {MOST_SNIPPETS} scripts");
        Ok(scripts(reading, source, kind))
    }

    /// The files that a makefile includes, at any depth.
    pub fn included_by(&self, makefile: &Path, files: &dyn Files) -> Vec<PathBuf> {
        self.makefiles.included_by(makefile, files)
    }
}

fn load(path: &Path, real_path: &Path, files: &dyn Files) -> Result<Arc<Source>> {
    let (_, size) = files.open(real_path).map_err(crate::base::files::plain)?;
    ensure!(size <= (LARGEST_KIB << 10) as u64, "larger than {LARGEST_KIB} KiB");
    let bytes = files.read(real_path)?;
    ensure!(!bytes.contains(&0), "not UTF-8 text; save it as UTF-8");
    Ok(Arc::new(files.source(path, real_path, bytes)))
}

/// A pattern of paths, in which `*` stays within one name.
fn glob(pattern: &str) -> Option<GlobSet> {
    let pattern = Some(pattern).filter(|it| it.len() <= LONGEST_PATTERN)?;
    GlobSet::new([GlobBuilder::new(pattern).literal_separator(true).build().ok()?]).ok()
}

fn scripts(reading: Reading, source: Arc<Source>, kind: HostKind) -> Vec<Script> {
    let Reading { drafts, mut statements, mut sources } = reading;
    sources
        .iter_mut()
        .filter(|it| it.real_path == source.real_path)
        .for_each(|it| *it = source.clone());
    sources.extend(sources.is_empty().then(|| source.clone()));
    statements.extend(drafts.iter().map(|it| it.snippet.statement));
    statements.sort();
    let directives = Directives::read(&source.text, &directive_comments(&source.text, kind));
    let stated = directives.shell.filter(|_| !directives.is_shell_for_shellcheck);
    let host = Arc::new(HostFile { source, directives, statements });
    let script = |Draft { text, mut snippet }: Draft| {
        let mut source;
        (source, snippet.holes) = text::into_script(&text, &sources, &host.source);
        if snippet.keeps_carriage_returns {
            // Such a text has no holes, so its offsets are those of the script.
            let is_crlf =
                |it: &text::Byte| host.source.crlf_offsets.binary_search(&it.span.start).is_ok();
            source.crlf_offsets = text.iter().positions(is_crlf).map(|at| at as u32).collect();
        }
        if let Some((dialect, _)) = stated {
            snippet.shell = Shebang { options: snippet.shell.options, ..Shebang::of(dialect) };
            (snippet.why, snippet.choice, snippet.doubt) =
                ("a directive says so".into(), None, None);
        }
        Script {
            source: Arc::new(source),
            shebang: Some(snippet.shell.clone()),
            named_for: None,
            host: Some(host.clone()),
            snippet: Some(Arc::new(snippet)),
        }
    };
    drafts.into_iter().map(script).collect()
}

/// The hosts and their shells all begin a comment with `#`. Markdown has HTML's comments too.
fn directive_comments(text: &[u8], kind: HostKind) -> Vec<Span> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?m-u)(?:^|[ \t])((?:@?#|<!--)[ \t]*(?:shdrift|shellcheck)\b.*?)(?:-->.*)?$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let span = |found: regex::bytes::Match| {
        let in_string = found.as_bytes().iter().position(|it| *it == b'"');
        let length = in_string.filter(|_| kind == HostKind::Package).unwrap_or(found.len());
        Span::new(found.start(), found.start() + length)
    };
    COMMENT.captures_iter(text).filter_map(|it| it.get(1)).map(span).collect()
}
