//! Works out where the files of a baseline went, from their findings alone.
//!
//! git is not asked: a move may be many commits old, and CI often has only the last one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::Fingerprint;
use crate::base::files::last_segment;

/// What must be alike in an entry and a finding, besides the rule and the code.
type Evidence = fn(&Fingerprint) -> &str;

/// Old and new paths, each at most once. `lost` are the entries of files that are gone, and `new`
/// the findings in files that the baseline does not know.
pub fn pair<'a>(
    lost: impl Iterator<Item = &'a Fingerprint>,
    new: impl Iterator<Item = &'a Fingerprint>,
) -> Vec<(String, String)> {
    let (mut lost, new) = (lost.collect_vec(), new.collect_vec());
    let (mut pairs, mut taken) = (BTreeMap::new(), FxHashSet::default());
    // A file that kept its name may have had its lines edited. A renamed one must show a whole line.
    let passes: [Evidence; 2] = [|it| last_segment(&it.path), |it| &it.context];
    for evidence in passes {
        let key = |it: &'a Fingerprint| (&it.rule, &it.code, evidence(it));
        let holders = new.iter().map(|it| (key(it), &*it.path)).unique().into_group_map();
        let files = lost.chunk_by(|a, b| a.path == b.path);
        for entries in files.sorted_by_key(|entries| Reverse(entries.len())) {
            let old = &*entries[0].path;
            let mut shared: FxHashMap<&str, usize> = FxHashMap::default();
            let paths = entries.iter().filter_map(|it| holders.get(&key(it))).flatten();
            for path in paths.filter(|path| !taken.contains(**path)) {
                *shared.entry(path).or_default() += 1;
            }
            let likeness = |&(path, count): &(&'a str, usize)| {
                let tail = old.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b);
                (count, tail.count(), Reverse(path))
            };
            if let Some((path, _)) = shared.into_iter().max_by_key(likeness) {
                taken.insert(path);
                pairs.insert(old, path);
            }
        }
        lost.retain(|it| !pairs.contains_key(&*it.path));
    }
    pairs.into_iter().map(|(old, new)| (old.to_owned(), new.to_owned())).collect()
}
