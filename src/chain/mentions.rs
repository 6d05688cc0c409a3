//! Which units do what with a name, so that a search needs only the trees of those.

use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Project, Unit, UnitId};

const BUCKETS: usize = 2048;

/// What a unit can do with a name.
#[derive(Clone, Copy, Hash)]
pub(super) enum Mention {
    Defines,
    Calls,
    Writes,
    SetsOption,
}

/// The hash of a mention. Two may be alike, which only costs a look at a unit in vain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u32);

impl Key {
    fn bucket(self) -> usize {
        (self.0 >> (u32::BITS - BUCKETS.ilog2())) as usize
    }
}

impl Mention {
    pub fn of(self, name: &str) -> Key {
        Key(FxBuildHasher.hash_one((self, name)) as u32)
    }
}

thread_local! {
    static ASKED: RefCell<Option<Vec<Key>>> = const { RefCell::new(None) };
}

/// Does some work, and tells which mentions it looked for in vain because a unit had no edges.
/// Calls of it do not nest.
pub(super) fn asked_in<T>(work: impl FnOnce() -> T) -> (T, Box<[Key]>) {
    ASKED.set(Some(Vec::new()));
    let answer = work();
    let mut asked = ASKED.take().unwrap_or_default();
    asked.sort_unstable();
    asked.dedup();
    (answer, asked.as_slice().into())
}

pub(super) fn note_asked(key: Key) {
    ASKED.with_borrow_mut(|asked| asked.iter_mut().for_each(|keys| keys.push(key)));
}

#[derive(Default)]
pub(super) struct Mentions {
    sorted: Vec<(Key, UnitId)>,
    /// Where each bucket of keys begins.
    starts: Vec<usize>,
    /// Those of units that no link leads to yet.
    pending: Vec<(Key, UnitId)>,
}

impl Mentions {
    pub fn add(&mut self, unit: UnitId, keys: Vec<Key>) {
        self.pending.extend(keys.into_iter().map(|key| (key, unit)));
    }

    /// Makes those that were added count.
    pub fn settle(&mut self) {
        if !self.pending.is_empty() {
            let mut added = std::mem::take(&mut self.pending);
            added.sort_unstable();
            added.reserve_exact(self.sorted.len());
            added.append(&mut self.sorted);
            // This sort merges what is in order already.
            added.sort();
            self.sorted = added;
            let start = |bucket| self.sorted.partition_point(|it| it.0.bucket() < bucket);
            self.starts = (0..=BUCKETS).map(start).collect();
        }
    }

    pub fn has(&self, unit: UnitId, key: Key) -> bool {
        self.with(key).binary_search(&(key, unit)).is_ok()
    }

    /// In the order of the units.
    pub fn with(&self, key: Key) -> &[(Key, UnitId)] {
        let Some(&[start, end]) = self.starts.get(key.bucket()..key.bucket() + 2) else {
            return &[];
        };
        let bucket = &self.sorted[start..end];
        let from = &bucket[bucket.partition_point(|it| it.0 < key)..];
        &from[..from.partition_point(|it| it.0 == key)]
    }
}

impl Project {
    pub(super) fn mentions_in(&self, unit: &Unit) -> Vec<Key> {
        let code = self.code(unit);
        let index = code.index();
        let defined = index.definitions.keys().map(|name| Mention::Defines.of(name));
        let called = index.calls.keys().map(|name| Mention::Calls.of(name));
        let written = code.variables().names().map(|name| Mention::Writes.of(name));
        let options = self.option_changes(unit).iter().map(|it| Mention::SetsOption.of(&it.name));
        let mut keys: Vec<Key> = defined.chain(called).chain(written).chain(options).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}
