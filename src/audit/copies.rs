//! One finding for a fault that was copied along with its file.

use std::path::PathBuf;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::finding::{Finding, Remark};
use crate::base::source::Source;

const COPY: &str = "the same, in a near copy of this file";
/// Of the lines of code in two files, the percentage that they must share.
const LEAST_SHARE: usize = 70;
/// Two files that share fewer lines are alike by chance.
const LEAST_LINES: usize = 3;
/// With how many unlike files of the same fault a file is compared.
const MOST_COMPARISONS: usize = 20;

/// The first of each set of copies stays, with the others as related places.
pub fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    let mut originals: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    let mut repeats: FxHashMap<_, usize> = FxHashMap::default();
    let mut verdicts: FxHashMap<[PathBuf; 2], bool> = FxHashMap::default();
    for finding in findings {
        let (source, code) = (&finding.location.source, finding.location.text().into_owned());
        // The second such line of one file goes with the second of the other.
        let repeat = repeats.entry((source.path.clone(), finding.rule, code.clone())).or_default();
        *repeat += 1;
        let cause = finding.cause.as_ref().map(|it| it.location.place());
        let cause = cause.filter(|it| it.0 != source.real_path);
        let alike = originals.entry((finding.rule, code, *repeat, cause)).or_default();
        let original = alike.iter().copied().take(MOST_COMPARISONS).find(|&at| {
            let (first, other) = (&kept[at], &kept[at].location.source);
            (first.severity, first.shells, first.targets)
                == (finding.severity, finding.shells, finding.targets)
                && *(verdicts.entry([other.path.clone(), source.path.clone()]))
                    .or_insert_with(|| are_near_copies(other, source))
        });
        match original {
            Some(at) => {
                let places = [finding.location].into_iter().chain(finding.other_uses);
                kept[at]
                    .related
                    .extend(places.map(|location| Remark { location, text: COPY.into() }));
            }
            None => {
                alike.push(kept.len());
                kept.push(finding);
            }
        }
    }
    kept
}

fn are_near_copies(one: &Source, other: &Source) -> bool {
    let [one, other] = [one, other].map(|source| {
        let lines = source.text.lines().map(|it| it.trim());
        lines.filter(|it| !it.is_empty() && !it.starts_with(b"#")).collect::<FxHashSet<_>>()
    });
    let shared = one.intersection(&other).count();
    shared >= LEAST_LINES && 200 * shared >= LEAST_SHARE * (one.len() + other.len())
}
