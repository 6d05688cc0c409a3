//! Which kind of host a command lies in, and what that host gives it.

use std::sync::Arc;

use bstr::ByteSlice;

use super::Site;
use crate::base::source::Source;
use crate::discover::hosts::{HostKind, Snippet};

impl<'p> Site<'p> {
    pub fn snippet(self) -> Option<&'p Snippet> {
        self.project.file_of(self.unit.id).snippet.as_deref()
    }

    pub fn host_kind(self) -> Option<HostKind> {
        self.snippet().map(|it| it.kind)
    }

    /// Whether its host, or one that runs it, may put this variable into its environment.
    pub fn is_given_by_host(self, name: &str) -> bool {
        let file = self.project.file_of(self.unit.id);
        let machines =
            self.unit.whereabouts.visits.iter().map(|it| &it.machine.remark.location.source);
        let is_image = |it: &Arc<Source>| HostKind::of(&it.real_path) == Some(HostKind::Dockerfile);
        // Docker sets this one in every container.
        name == "HOSTNAME" && machines.clone().any(is_image)
            || self.is_in_build_host() && sets(&file.file().text, name)
            || { machines }.any(|it| sets(&it.text, name))
    }

    /// Whether a program runs it, and not a person or an agent in a login shell.
    pub fn is_in_build_host(self) -> bool {
        self.host_kind().is_some_and(|it| !it.is_markdown())
    }
}

/// As `ARG UID`, `ENV A=1 UID=2`, `export UID := 1` and YAML's `UID: 1` do.
fn sets(host: &[u8], name: &str) -> bool {
    host.find_iter(name).any(|at| {
        let (before, after) = (&host[..at], &host[at + name.len()..]);
        let is_declared = ["ARG ", "ENV ", "export "].iter().any(|it| before.ends_with_str(it))
            && after.first().is_none_or(u8::is_ascii_whitespace);
        let is_assigned =
            ["=", ":", "?="].iter().any(|it| after.trim_ascii_start().starts_with_str(it));
        is_declared || is_assigned && before.last().is_none_or(u8::is_ascii_whitespace)
    })
}

#[cfg(test)]
#[test]
fn a_host_sets_what_it_declares_or_assigns() {
    for host in ["ARG UID\n", "ENV A=1 \\\n UID=2", "UID ?= 1", "env:\n  UID: 1"] {
        assert!(sets(host.as_bytes(), "UID"), "{host}");
    }
    for host in ["RUN chown $UID:0 a", "ARG UID_MAX=1", "ENV PUID=1", "RUN echo ${UID:-1}"] {
        assert!(!sets(host.as_bytes(), "UID"), "{host}");
    }
}
