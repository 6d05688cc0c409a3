//! Slices that take less room than a boxed one. Trees make up most of a run's memory.

use std::ops::Deref;

/// A slice that is nearly always empty, in one word instead of two.
#[derive(Debug)]
pub struct Rare<T>(Option<Box<Box<[T]>>>);

impl<T> Default for Rare<T> {
    fn default() -> Self {
        Rare(None)
    }
}

impl<T> From<Vec<T>> for Rare<T> {
    fn from(items: Vec<T>) -> Self {
        Rare((!items.is_empty()).then(|| Box::new(super::exact(items))))
    }
}

impl<T> Deref for Rare<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_deref().map_or(&[], |items| items)
    }
}

impl<'a, T> IntoIterator for &'a Rare<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A slice that mostly holds one item, which then needs no block of its own.
#[derive(Debug)]
pub enum Few<T> {
    One(T),
    Other(Box<[T]>),
}

impl<T> Few<T> {
    /// Takes the items from `start` on off a stack.
    pub fn split_off(stack: &mut Vec<T>, start: usize) -> Few<T> {
        let is_one = stack.len() == start + 1;
        stack.pop_if(|_| is_one).map_or_else(|| Few::Other(stack.split_off(start).into()), Few::One)
    }

    pub fn boxed(self) -> Box<[T]> {
        match self {
            Few::One(item) => Box::new([item]),
            Few::Other(items) => items,
        }
    }
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Few::Other(Box::default())
    }
}

impl<T> Deref for Few<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Few::One(item) => std::slice::from_ref(item),
            Few::Other(items) => items,
        }
    }
}

impl<'a, T> IntoIterator for &'a Few<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
