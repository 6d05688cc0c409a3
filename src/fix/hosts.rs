//! Carries the edits of a snippet over to its host file, where they map back exactly.

use super::propose::Rewrite;
use crate::base::finding::Edit;
use crate::base::source::{Location, Span};
use crate::checks::rewrite::edited;
use crate::semantic::{Project, Unit};

/// `tried` is the code that the proof was about.
pub fn in_file(unit: &Unit, tried: Span, edits: &[Edit]) -> Option<Vec<Edit>> {
    let Some(snippet) = &unit.snippet else { return Some(edits.to_vec()) };
    // A page's blocks are prose too, and a hole may stand for any text.
    if snippet.kind.is_markdown()
        || snippet.holes.iter().any(|it| it.start < tried.end && tried.start < it.end)
    {
        return None;
    }
    let carry = |Edit { span, replacement }: &Edit| {
        let old = Location { source: unit.source.clone(), span: *span };
        let place = old.exact_origin().unwrap_or_else(|| old.clone().in_file());
        // Text that comes from a variable of make's may serve other commands too.
        let is_own = place.source.real_path == unit.source.real_path
            && snippet.statement.contains(place.span);
        let is_exact =
            old.text() == place.text() || snippet.spelling.of(&old.text())? == place.text();
        let replacement = snippet.spelling.of(str::from_utf8(replacement).ok()?)?.into_bytes();
        (is_own && is_exact).then_some(Edit { span: place.span, replacement })
    };
    edits.iter().map(carry).collect()
}

/// Whether the rewritten host hands its shell just the script that was proven.
pub fn reads_back(unit: &Unit, rewrites: &[Rewrite], reread: &Project) -> bool {
    let all = Span::new(0, unit.source.text.len());
    let expected = edited(&unit.source.text, all, rewrites.iter().flat_map(|it| &it.edits));
    let mut of_file = reread.units.iter().filter(|it| it.source.real_path == unit.source.real_path);
    unit.snippet.is_none() || of_file.any(|it| it.source.text == expected)
}
