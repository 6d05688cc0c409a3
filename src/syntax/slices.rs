//! Slices that take less room than a plain one. Trees make up most of a run's memory.

use std::ops::Deref;

use bumpalo::Bump;

/// A slice that is nearly always empty, in one word instead of two.
#[derive(Clone, Copy, Debug)]
pub struct Rare<'t, T>(Option<&'t &'t [T]>);

impl<'t, T: Copy> Rare<'t, T> {
    #[inline]
    pub fn new(items: &[T], arena: &'t Bump) -> Self {
        Rare((!items.is_empty()).then(|| &*arena.alloc(&*arena.alloc_slice_copy(items))))
    }
}

impl<T> Default for Rare<'_, T> {
    fn default() -> Self {
        Rare(None)
    }
}

impl<T> Deref for Rare<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.map_or(&[], |items| items)
    }
}

impl<'a, T> IntoIterator for &'a Rare<'_, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A slice that mostly holds one item, which then lies in place.
#[derive(Clone, Copy, Debug)]
pub enum Few<'t, T> {
    One(T),
    Other(&'t [T]),
}

impl<'t, T: Copy> Few<'t, T> {
    #[inline]
    pub fn new(items: &[T], arena: &'t Bump) -> Self {
        if let [item] = items { Few::One(*item) } else { Few::Other(arena.alloc_slice_copy(items)) }
    }

    pub fn into_slice(self, arena: &'t Bump) -> &'t [T] {
        match self {
            Few::One(item) => std::slice::from_ref(arena.alloc(item)),
            Few::Other(items) => items,
        }
    }
}

impl<T> Default for Few<'_, T> {
    fn default() -> Self {
        Few::Other(&[])
    }
}

impl<T> Deref for Few<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Few::One(item) => std::slice::from_ref(item),
            Few::Other(items) => items,
        }
    }
}

impl<'a, T> IntoIterator for &'a Few<'_, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
