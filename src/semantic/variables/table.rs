//! A unit's writes by variable, sorted so that a search need not pass over those it cannot use.

use std::ops::Range;

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::writes::{self, Write};
use crate::semantic::index::Index;
use crate::semantic::{NodeId, Project, Unit};

#[derive(Default)]
pub struct Variables<'t> {
    /// By variable, and then in order.
    writes: Vec<Write<'t>>,
    ranges: FxHashMap<CompactString, Range<usize>>,
    /// For each [`Sort`], positions in `writes`.
    sorts: [Vec<u32>; 4],
    /// Positions in `writes`: by variable, then by function, and then in order.
    by_scope: Vec<u32>,
}

/// A write can be of several sorts.
#[derive(Clone, Copy)]
pub enum Sort {
    /// It declares the variable local.
    Local,
    /// It is in a function that has not declared the variable local.
    GlobalInFunction,
    WithAttributes,
    /// It makes an array of the variable, or may.
    AsArray,
}

/// The writes of one variable in one unit.
#[derive(Clone, Copy)]
pub struct Variable<'p> {
    table: &'p Variables<'p>,
    start: usize,
    end: usize,
}

impl<'t> Variables<'t> {
    pub(in crate::semantic) fn of(index: &Index<'t>) -> Variables<'t> {
        let mut table = Variables::default();
        let Variables { writes, ranges, sorts, by_scope } = &mut table;
        (0..index.nodes.len() as u32).for_each(|node| writes::collect(index, NodeId(node), writes));
        writes.shrink_to_fit();
        writes.sort_by_cached_key(|write| {
            let number = ranges.len();
            ranges.entry(write.name.clone()).or_insert(number..number).start
        });
        let mut position = 0;
        for of_variable in writes.chunk_by(|a, b| a.name == b.name) {
            ranges.insert(of_variable[0].name.clone(), position..position + of_variable.len());
            by_scope.extend(position as u32..(position + of_variable.len()) as u32);
            by_scope[position..].sort_by_key(|&it| writes[it as usize].function);
            let mut declared = None;
            for of_command in of_variable.chunk_by(|a, b| a.node == b.node) {
                let node = of_command[0].node;
                declared = of_command.iter().any(|it| it.is_local).then_some(node).or(declared);
                let function = of_command[0].function;
                for write in of_command {
                    let mut note = |sort: Sort, applies: bool| {
                        sorts[sort as usize].extend(applies.then_some(position as u32));
                    };
                    note(Sort::Local, write.is_local);
                    note(Sort::GlobalInFunction, function.is_some() && declared < function);
                    note(Sort::WithAttributes, !write.attributes.is_empty());
                    note(Sort::AsArray, write.suggests_array());
                    position += 1;
                }
            }
        }
        table
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ranges.keys().map(CompactString::as_str)
    }
}

impl Project {
    pub(super) fn variable<'p>(&'p self, unit: &'p Unit, name: &str) -> Variable<'p> {
        let table = unit.variables();
        let Range { start, end } = table.ranges.get(name).cloned().unwrap_or_default();
        Variable { table, start, end }
    }

    /// The writes of a variable in one unit, in order.
    pub fn writes<'p>(&'p self, unit: &'p Unit, name: &str) -> &'p [Write<'p>] {
        self.variable(unit, name).all()
    }
}

impl<'p> Variable<'p> {
    pub fn all(self) -> &'p [Write<'p>] {
        &self.table.writes[self.start..self.end]
    }

    /// Without those of earlier commands.
    pub fn since(self, node: NodeId) -> Variable<'p> {
        Variable { start: self.start + self.all().partition_point(|it| it.node < node), ..self }
    }

    /// Without those of later commands.
    pub fn through(self, node: NodeId) -> Variable<'p> {
        Variable { end: self.start + self.all().partition_point(|it| it.node <= node), ..self }
    }

    /// Positions for [`Self::write`]: those of one function, or of the top level.
    pub fn in_scope(self, function: Option<NodeId>) -> &'p [u32] {
        let Variables { by_scope, writes, .. } = self.table;
        let own = &by_scope[self.start..self.end];
        let scope = |&position: &u32| writes[position as usize].function;
        &own[own.partition_point(|it| scope(it) < function)
            ..own.partition_point(|it| scope(it) <= function)]
    }

    pub fn write(self, position: u32) -> &'p Write<'p> {
        &self.table.writes[position as usize]
    }

    pub fn of_sort(self, sort: Sort) -> impl DoubleEndedIterator<Item = &'p Write<'p>> {
        let positions = &self.table.sorts[sort as usize];
        let before = |limit: usize| positions.partition_point(|&it| (it as usize) < limit);
        let own = if self.start < self.end { before(self.start)..before(self.end) } else { 0..0 };
        positions[own].iter().map(move |&it| &self.table.writes[it as usize])
    }
}
