//! What is uncertain in embedded text that was joined from the values of variables.

use itertools::Itertools;

use crate::semantic::{EmbeddedAs, Origin, Piece, Project, Site, Unit};
use crate::syntax::Word;

/// Notes what is uncertain in the text that `site` hands over.
pub fn mark(site: Site, text: &mut Unit, is_one_of_several: bool) {
    let embedding = text.embedding.as_mut().expect("it is embedded");
    let is_eval = embedding.kind == EmbeddedAs::Eval;
    // For `eval`, a variable that seems empty is one that is set out of sight.
    let is_own = |it: Origin| it.unit == site.unit.id && site.span().contains(it.span);
    let is_doubtful =
        |first, second| is_one_of_several || is_eval && is_own(first) && is_own(second);
    let solid =
        embedding.pieces.iter().filter(|(_, it)| !(it.is_text() && it.text.trim().is_empty()));
    let joints = solid.tuple_windows().filter(|((_, first), (_, second))| {
        is_joint(site.project, first, second) && is_doubtful(first.origin, second.origin)
    });
    embedding.doubtful_joints = joints.map(|(_, (offset, _))| *offset).collect();
    if !embedding.doubtful_joints.is_empty() || is_one_of_several && is_eval {
        text.unparsed.clear();
    }
}

/// In `eval "$name=1"`, a name that seems empty is one that is set out of sight.
pub fn starts_out_of_sight(site: Site, words: &[Word]) -> bool {
    let first = words.first().and_then(|word| word.flat_parts().next());
    first.is_some_and(|(part, _)| {
        part.parameter().is_some()
            && site.values_of_part(part).iter().all(|value| value.outline().is_empty())
    })
}

/// Whether known text meets known text that the script spells elsewhere.
fn is_joint(project: &Project, first: &Piece, second: &Piece) -> bool {
    let (before, after) = (first.origin, second.origin);
    let follows = || {
        let gap = before.span.end as usize..after.span.start as usize;
        let gap = project.unit(before.unit).source.text.get(gap);
        gap.is_some_and(|gap| gap.iter().all(|byte| b"\"'\\$ \t\n".contains(byte)))
    };
    first.is_text() && second.is_text() && !(before.unit == after.unit && follows())
}
