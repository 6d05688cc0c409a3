//! Reading one file, as far as it takes to know whether it is a shell script.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::Script;
use super::hosts::{self, HostKind, Hosts};
use super::language::{self, Language};
use super::shebang::{Interpreter, interpreter};
use crate::base::files::{self, Files};
use crate::base::settings::Settings;
use crate::targets::Dialect;

/// Enough for any shebang that a kernel takes, and for a mark in the opening comments.
const HEAD_SIZE: u64 = 512;
/// This costs hardly more than the head, and is all of most scripts.
const FIRST_READ: u64 = 8 << 10;

/// What it takes for a file to be read as a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// The user named it, so it is a script unless it shows another language.
    Named,
    /// The configuration gives it a shell, which is enough for a file with no extension.
    Configured,
    /// It must show by itself that it is a script.
    Own,
}

pub enum ReadOutcome {
    Script(Script),
    /// Those of a host, of which there is at least one.
    Snippets(Vec<Script>),
    NotCovered(String),
    /// No script, and not worth a mention.
    Skipped,
}

/// A file by the absolute path under which it was found, and by its real path.
pub struct Candidate {
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub evidence: Evidence,
}

impl Candidate {
    /// Standard input may have no real path. Nor has the pipe of `<(command)`, which `read` refuses.
    pub fn named(path: PathBuf, files: &dyn Files) -> Candidate {
        let real_path = files.real_path(&path).unwrap_or_else(|_| path.clone());
        Candidate { path, real_path, evidence: Evidence::Named }
    }

    /// As a host, or else as a script.
    pub fn read_any(&self, hosts: &Hosts, settings: &Settings) -> Result<ReadOutcome> {
        let (files, is_named) = (&*settings.files, self.evidence == Evidence::Named);
        let not_covered = |reason: String| Ok(ReadOutcome::NotCovered(reason));
        if let Some(name) = hosts::unread_host(&self.path) {
            return not_covered(format!("{name}, whose shell is not read"));
        }
        let Some(kind) = HostKind::of(&self.path) else { return self.read(files) };
        if !super::is_read(kind, &self.real_path, settings) {
            let reason = "Markdown, which is only read for a macOS target";
            return if is_named {
                not_covered(reason.to_owned())
            } else {
                Ok(ReadOutcome::Skipped)
            };
        }
        if let Err(error) = files.open(&self.real_path) {
            return self.unopened(error, &Language::Unknown);
        }
        match hosts.read(kind, &self.path, &self.real_path, files) {
            Ok(snippets) if !snippets.is_empty() => Ok(ReadOutcome::Snippets(snippets)),
            Ok(_) if is_named => not_covered(format!("{} with no shell in it", kind.name())),
            Ok(_) => Ok(ReadOutcome::Skipped),
            // A script may be named like a host, as `update-dockerfile` is.
            Err(_) if read_if_shell(&self.real_path, files).is_some() => self.read(files),
            Err(error) => not_covered(format!("{}: {error:#}", kind.name())),
        }
    }

    fn read(&self, files: &dyn Files) -> Result<ReadOutcome> {
        let (name, is_named) = (self.language_by_name(), self.evidence == Evidence::Named);
        if !is_named && matches!(name, Language::Other(_)) {
            return Ok(ReadOutcome::Skipped);
        }
        let (mut input, size) = match files.open(&self.real_path) {
            Ok(opened) => opened,
            Err(error) => return self.unopened(error, &name),
        };
        let first = if size == 0 { HEAD_SIZE } else { size.min(FIRST_READ) };
        let mut bytes = Vec::with_capacity(first as usize);
        input.by_ref().take(first).read_to_end(&mut bytes).map_err(files::plain)?;
        let head = head_of(&bytes);
        let named_for = match language::of_file(&name, &ascii_only(head)) {
            Language::Shell(shell) => shell,
            Language::Unknown if is_named || self.is_configured_script() => None,
            Language::Uncovered(reason) => return Ok(ReadOutcome::NotCovered(reason)),
            Language::Other(reason) if is_named => return Ok(ReadOutcome::NotCovered(reason)),
            Language::Other(_) | Language::Unknown => return Ok(ReadOutcome::Skipped),
        };
        if is_binary(head) && !is_utf16(head) {
            return Ok(ReadOutcome::NotCovered("a binary file".to_owned()));
        }
        files::read_rest(input, size, &mut bytes).map_err(files::plain)?;
        script(files, &self.path, &self.real_path, bytes, named_for).map(ReadOutcome::Script)
    }

    /// A link such as `~/.zshrc` may be the only one of the two names that tells.
    fn language_by_name(&self) -> Language {
        match language::by_name(&self.path) {
            Language::Unknown if self.path != self.real_path => language::by_name(&self.real_path),
            language => language,
        }
    }

    fn is_configured_script(&self) -> bool {
        self.evidence == Evidence::Configured && self.path.extension().is_none()
    }

    fn unopened(&self, error: io::Error, name: &Language) -> Result<ReadOutcome> {
        let is_script = matches!(name, Language::Shell(_));
        let (kind, cause) = (error.kind(), files::plain(error));
        match kind {
            _ if self.evidence == Evidence::Named => Err(cause),
            // git still lists a file that was deleted.
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(ReadOutcome::Skipped),
            ErrorKind::PermissionDenied if is_script => Err(cause),
            ErrorKind::PermissionDenied => Ok(ReadOutcome::NotCovered(cause.to_string())),
            _ if is_script => Ok(ReadOutcome::NotCovered(cause.to_string())),
            _ => Ok(ReadOutcome::Skipped),
        }
    }
}

/// Reads a file that a script sources, whatever its name. The error gives the cause alone.
pub fn load(real_path: &Path, files: &dyn Files) -> Result<Script> {
    let bytes = files.read(real_path)?;
    let head = ascii_only(head_of(&bytes));
    let named_for = match language::of_file(&language::by_name(real_path), &head) {
        Language::Shell(shell) => shell,
        Language::Uncovered(_) | Language::Other(_) | Language::Unknown => None,
    };
    script(files, real_path, real_path, bytes, named_for)
}

/// Reads a possible caller. Its name, or else its first bytes, rule most files out.
pub fn read_if_shell(real_path: &Path, files: &dyn Files) -> Option<Script> {
    let path = real_path.to_owned();
    match (Candidate { real_path: path.clone(), path, evidence: Evidence::Own }).read(files) {
        Ok(ReadOutcome::Script(script)) => Some(script),
        Ok(ReadOutcome::Snippets(_) | ReadOutcome::NotCovered(_) | ReadOutcome::Skipped)
        | Err(_) => None,
    }
}

/// What [`language_of`] calls bash, zsh and sh.
pub const SHELL: &str = "shell";

/// The language of a file that a script runs, by its shebang or else by its extension.
pub fn language_of(real_path: &Path, files: &dyn Files) -> Option<String> {
    let mut head = Vec::new();
    files.open(real_path).ok()?.0.take(HEAD_SIZE).read_to_end(&mut head).ok()?;
    let program = match interpreter(&ascii_only(&head)) {
        Some(Interpreter::Shell(_)) => return Some(SHELL.to_owned()),
        Some(Interpreter::Other(program)) => program,
        None => real_path.extension()?.to_str()?.to_owned(),
    };
    let name = match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "sh" | "bash" | "zsh" => SHELL,
        "bb" | "clj" | "cljc" => "Babashka",
        "py" | "python" | "pypy" | "uv" => "Python",
        "js" | "mjs" | "cjs" | "node" | "nodejs" | "deno" | "bun" => "JavaScript",
        "ts" | "mts" | "tsx" | "ts-node" => "TypeScript",
        "rb" | "ruby" => "Ruby",
        "pl" | "perl" => "Perl",
        _ if head.starts_with(b"#!") => &program,
        _ => return None,
    };
    Some(name.to_owned())
}

pub(super) fn ends_lines_in_cr(bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_end();
    bytes.contains(&b'\r') && !bytes.contains(&b'\n')
}

fn script(
    files: &dyn Files,
    path: &Path,
    real: &Path,
    bytes: Vec<u8>,
    named_for: Option<Dialect>,
) -> Result<Script> {
    ensure!(!is_utf16(&bytes), "saved as UTF-16 or UTF-32, which no shell reads; save it as UTF-8");
    ensure!(!is_binary(&bytes), "a binary file");
    if ends_lines_in_cr(&bytes) {
        bail!("its lines end in CR alone, so a shell sees one line; save it with LF line ends");
    }
    let source = files.source(path, real, bytes);
    let shebang = match interpreter(&source.text) {
        Some(Interpreter::Shell(shebang)) => Some(shebang),
        Some(Interpreter::Other(_)) | None => None,
    };
    Ok(Script { source: Arc::new(source), shebang, named_for, host: None, snippet: None })
}

fn head_of(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(HEAD_SIZE as usize)]
}

/// The ASCII of the first bytes, so that a shebang shows behind a byte order mark or in UTF-16.
fn ascii_only(head: &[u8]) -> Vec<u8> {
    let mut ascii = head.to_vec();
    if !head.is_ascii() || head.contains(&0) {
        ascii.retain(|&byte| byte != 0 && byte.is_ascii());
    }
    ascii
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xFF, 0xFE, ..]
            | [0xFE, 0xFF, ..]
            | [0, 0, 0xFE, 0xFF, ..]
            | [1..0x7F, 0, 1..0x7F, 0, ..]
            | [0, 1..0x7F, 0, 1..0x7F, ..]
    )
}

/// As bash sees it: an installer's payload, after lines of text, does not count.
fn is_binary(bytes: &[u8]) -> bool {
    bytes.lines().next().is_some_and(|line| line.contains(&0))
}
