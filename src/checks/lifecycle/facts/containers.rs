//! Scripts that run in a container, and the one that a container starts with.

use crate::base::files::last_segment;
use crate::checks::lifecycle::vocabulary::{self, has_word};
use crate::discover::hosts::HostKind;
use crate::semantic::{Edge, Site, Visit};
use crate::syntax::Word;

/// Why a broad kill is only a note there.
pub const ALONE: &str = "it runs in a container, which has no one else's processes";

/// Whether an image holds the command's file, or only images run it.
pub fn is_in_container(site: Site) -> bool {
    let file = site.project.file_of(site.unit.id);
    let is_of_image = |it: &Visit| {
        HostKind::of(&it.machine.remark.location.source.real_path) == Some(HostKind::Dockerfile)
    };
    // An image may also hold a tool that people run on their own machines.
    let knows_macos = || has_word(&String::from_utf8_lossy(&file.source.text), vocabulary::MACOS);
    file.image.is_some() && !knows_macos()
        || file.whereabouts.is_pinned && file.whereabouts.visits.iter().all(is_of_image)
}

/// The `ENTRYPOINT` or `CMD` that starts the command's file, if a stop signals that script alone.
pub fn container_start(site: Site<'_>) -> Option<Site<'_>> {
    let starts_container = |caller: &Site| {
        let snippet = caller.snippet().filter(|it| it.kind == HostKind::Dockerfile);
        // The caller may lie in the text of an `sh -c`, which is a unit of its own.
        let dockerfile = site.project.file_of(caller.unit.id).file();
        let instruction = snippet.map(|it| it.statement.of(&dockerfile.text).to_ascii_uppercase());
        instruction.is_some_and(|it| it.starts_with("ENTRYPOINT") || it.starts_with("CMD"))
    };
    let callers = site.project.edges_to(site.unit).map(|it: &Edge| it.site(site.project));
    callers.filter(|it| !signals_group(*it)).find(starts_container)
}

/// `dumb-init` passes a signal to the script's whole group unless it has `-c`, and `tini` with `-g`.
fn signals_group(start: Site) -> bool {
    let has = |wanted: &[&str]| {
        start.wrappers().iter().filter_map(Word::plain).any(|it| wanted.contains(&last_segment(it)))
    };
    has(&["dumb-init"]) && !has(&["-c", "--single-child"]) || has(&["tini"]) && has(&["-g", "-sg"])
}
