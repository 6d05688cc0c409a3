//! What is uncertain in embedded text that was joined from the values of variables.

use crate::semantic::{EmbeddedAs, Origin, Piece, Project, Site, Unit};

/// Notes what is uncertain in the text that `site` hands over.
pub fn mark(site: Site, text: &mut Unit, is_one_of_several: bool) {
    let embedding = text.embedding.as_mut().expect("it is embedded");
    let is_eval = embedding.kind == EmbeddedAs::Eval;
    // For `eval`, a variable that seems empty is one that is set out of sight.
    let is_own = |it: Origin| it.unit == site.unit.id && site.span().contains(it.span);
    let is_doubtful = |it: &Joint| is_one_of_several || is_eval && it.sides.into_iter().all(is_own);
    let joints = joints(site.project, &embedding.pieces).into_iter();
    embedding.doubtful_joints = joints.filter(is_doubtful).map(|it| it.offset).collect();
    if !embedding.doubtful_joints.is_empty() || is_one_of_several && is_eval {
        text.unparsed.clear();
    }
}

/// Where known text meets known text that the script spells elsewhere.
struct Joint {
    offset: u32,
    sides: [Origin; 2],
}

fn joints(project: &Project, pieces: &[(u32, Piece)]) -> Vec<Joint> {
    let follows = |first: Origin, second: Origin| {
        let gap = first.span.end as usize..second.span.start as usize;
        let gap =
            project.unit(first.unit).source.text.get(gap).filter(|_| first.unit == second.unit);
        gap.is_some_and(|gap| gap.iter().all(|byte| b"\"'\\$ \t\n".contains(byte)))
    };
    let solid: Vec<_> =
        pieces.iter().filter(|(_, it)| !(it.is_text() && it.text.trim().is_empty())).collect();
    let joint = |pair: &[&(u32, Piece)]| {
        let [(_, first), (offset, second)] = pair else { return None };
        (first.is_text() && second.is_text() && !follows(first.origin, second.origin))
            .then_some(Joint { offset: *offset, sides: [first.origin, second.origin] })
    };
    solid.windows(2).filter_map(joint).collect()
}
