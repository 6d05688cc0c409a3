//! Which kind of host a command lies in.

use super::Site;
use crate::discover::hosts::{HostKind, Snippet};

impl<'p> Site<'p> {
    pub fn snippet(self) -> Option<&'p Snippet> {
        self.project.file_of(self.unit.id).snippet.as_deref()
    }

    pub fn host_kind(self) -> Option<HostKind> {
        self.snippet().map(|it| it.kind)
    }

    /// Whether a program runs it, and not a person or an agent in a login shell.
    pub fn is_in_build_host(self) -> bool {
        self.host_kind().is_some_and(|it| !it.is_markdown())
    }
}
