//! Edits to the files of a project, and the way back from a place in the result.

use std::ops::Range;

/// Paths and texts.
pub type Files = Vec<(String, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Comment,
    TrueOrColon,
    BracketOrTest,
    Spacing,
    DataFileName,
    UnrelatedFunction,
}

impl Kind {
    pub const ALL: [Kind; 6] = [
        Kind::Comment,
        Kind::TrueOrColon,
        Kind::BracketOrTest,
        Kind::Spacing,
        Kind::DataFileName,
        Kind::UnrelatedFunction,
    ];
}

#[derive(Clone)]
pub struct Splice {
    /// An index into [`Files`].
    pub file: usize,
    pub range: Range<usize>,
    pub text: String,
}

/// Splices that keep the meaning only if all are made.
#[derive(Clone)]
pub struct Edit {
    pub kind: Kind,
    pub splices: Vec<Splice>,
}

impl Edit {
    /// Touching counts too, since the order of two insertions at one place would matter.
    pub fn overlaps(&self, other: &Edit) -> bool {
        let touch = |a: &Splice, b: &Splice| {
            a.file == b.file && a.range.start <= b.range.end && b.range.start <= a.range.end
        };
        self.splices.iter().any(|a| other.splices.iter().any(|b| touch(a, b)))
    }
}

fn splices_in(file: usize, edits: &[Edit]) -> Vec<&Splice> {
    let all = edits.iter().flat_map(|edit| &edit.splices);
    let mut splices: Vec<&Splice> = all.filter(|splice| splice.file == file).collect();
    splices.sort_by_key(|splice| splice.range.start);
    splices
}

pub fn apply(files: &Files, edits: &[Edit]) -> Files {
    let mut edited = files.clone();
    for (file, (_, text)) in edited.iter_mut().enumerate() {
        for splice in splices_in(file, edits).into_iter().rev() {
            text.replace_range(splice.range.clone(), &splice.text);
        }
    }
    edited
}

/// Where an offset of the edited text was before. New text lies at the start of what it replaced.
pub fn original_offset(file: usize, mut offset: usize, edits: &[Edit]) -> usize {
    for Splice { range, text, .. } in splices_in(file, edits) {
        if offset < range.start + text.len() {
            return offset.min(range.start);
        }
        offset = offset - text.len() + range.len();
    }
    offset
}

#[test]
fn a_place_is_traced_back_through_edits() {
    let splice = |range, text: &str| Splice { file: 0, range, text: text.to_owned() };
    let splices = vec![splice(0..1, "test"), splice(6..8, "")];
    let edits = [Edit { kind: Kind::BracketOrTest, splices }];
    let edited = apply(&vec![("a.sh".into(), "[ $one ] && two".into())], &edits);
    assert_eq!(edited[0].1, "test $one && two");
    let before = |word| original_offset(0, edited[0].1.find(word).unwrap(), &edits);
    assert_eq!(["test", "st", "$one", "two"].map(before), [0, 0, 2, 12]);
}
