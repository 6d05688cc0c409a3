//! The commit that was audited, and the addresses of its files on the site that hosts it.

use std::cell::RefCell;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::base::disk::git::Git;
use crate::base::settings::Settings;
use crate::base::source::{Location, Source};
use crate::semantic::Project;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
pub struct Checkout {
    pub commit: String,
    /// The web address of the remote `origin`.
    pub repository: Option<String>,
    #[serde(skip)]
    root: PathBuf,
    #[serde(skip)]
    git: Git,
    #[serde(skip)]
    committed: RefCell<FxHashMap<PathBuf, bool>>,
}

impl Checkout {
    /// `None` unless the scripts lie in one repository that has a commit.
    pub fn of(project: &Project, settings: &Settings) -> Option<Checkout> {
        let mut roots = project.reported().map(|it| it.source.project_root.as_ref());
        let root = roots.next()??.clone();
        let git = Git::outside(&settings.paths);
        let commit = roots.all(|it| it == Some(&root)).then(|| git.head(&root).ok())??;
        let repository = git.origin(&root).ok().and_then(|it| web_address(&it));
        Some(Checkout { commit, repository, root, git, committed: RefCell::default() })
    }

    pub fn short_commit(&self) -> &str {
        self.commit.get(..8).unwrap_or(&self.commit)
    }

    /// Whether the commit has this very text, so that line numbers hold there.
    pub fn has(&self, source: &Source) -> bool {
        let compare = || {
            let name = format!("{}:{}", self.commit, self.path_of(source)?.to_str()?);
            let blob = self.git.blob(&self.root, &name).ok()?.replace("\r\n", "\n");
            Some(blob.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&blob) == source.text)
        };
        let mut known = self.committed.borrow_mut();
        *known.entry(source.real_path.clone()).or_insert_with(|| compare() == Some(true))
    }

    pub fn link(&self, location: &Location) -> Option<String> {
        let repository = self.repository.as_ref().filter(|_| self.has(&location.source))?;
        let path = percent_encode(self.path_of(&location.source)?.as_os_str().as_bytes(), ESCAPED);
        let (view, anchor) = match repository.split('/').nth(2)? {
            "bitbucket.org" => ("src", "lines-"),
            "codeberg.org" => ("src/commit", "L"),
            _ => ("blob", "L"),
        };
        Some(format!("{repository}/{view}/{}/{path}#{anchor}{}", self.commit, location.line()))
    }

    fn path_of<'a>(&self, source: &'a Source) -> Option<&'a Path> {
        source.real_path.strip_prefix(&self.root).ok()
    }
}

/// Only a plain host and path are kept, since any other part of a remote may hold a secret.
fn web_address(remote: &str) -> Option<String> {
    let (authority, path, is_web) = match remote.split_once("://") {
        Some((scheme @ ("https" | "http" | "ssh" | "git"), rest)) => {
            rest.split_once('/').map(|it| (it.0, it.1, scheme.starts_with("http")))?
        }
        Some(_) => return None,
        None => remote.split_once(':').map(|it| (it.0, it.1, false))?,
    };
    let address = authority.rsplit('@').next()?;
    let (host, port) = address.split_once(':').unwrap_or((address, ""));
    let port = port.parse::<u16>().ok().filter(|_| is_web).map(|it| format!(":{it}"));
    let is_plain = |text: &str, marks: &str| {
        text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let plain_path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    let is_host = host.contains('.') && !host.starts_with('.') && is_plain(host, ".-");
    (is_host && !path.contains('@') && !plain_path.is_empty() && is_plain(plain_path, "/._~-"))
        .then(|| format!("https://{host}{}/{plain_path}", port.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::web_address;

    #[test]
    fn a_remote_gives_its_host_and_path_and_no_secret() {
        for remote in [
            "https://example.com/a/b.git",
            "https://me:s@cret@example.com/a/b/",
            "https://example.com/a/b?token=secret",
            "git@example.com:a/b.git",
            "ssh://git@example.com:2222/a/b",
        ] {
            assert_eq!(web_address(remote).as_deref(), Some("https://example.com/a/b"), "{remote}");
        }
        for remote in [
            "https://my.name:1/secret@example.com/a",
            "https://my.name:1/se#cret@example.com/a",
            "my.name:secret@example.com:a/b",
            "javascript://example.com/a",
            "https://example.com/a\"b",
            "../a.git",
        ] {
            assert_eq!(web_address(remote), None, "{remote}");
        }
    }
}
