//! A unit's tree, which is held only while it is in use and is parsed again when it is needed.
//!
//! With its tables, a tree takes over ten times the room of its text, which is too much to hold
//! for a large project. `mentions` tells which trees a search needs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use self_cell::{MutBorrow, self_cell};

use super::family::Family;
use super::flow::{ReachMemo, Variables};
use super::index::Index;
use super::{NodeId, Project, Unit, UnitId, allowance};
use crate::shell::Shell;
use crate::source::Source;
use crate::syntax::{self, Tree};

/// How much text each thread parses between two sweeps.
const BYTES_FOR_A_THREAD: usize = 192 << 10;
/// What even the shortest text costs in tables, counted as text.
const BYTES_FOR_A_UNIT: usize = 128;
/// An arena grows by doubling, so it starts with room for most trees.
const ARENA_FOR_A_BYTE: usize = 7;

self_cell!(
    struct Indexed {
        owner: Ground,
        #[not_covariant]
        dependent: Tables,
    }
);

/// What a tree points into.
struct Ground {
    source: Arc<Source>,
    arena: MutBorrow<Bump>,
}

struct Tables<'t> {
    index: Index<'t>,
    variables: OnceLock<Variables<'t>>,
}

pub(super) struct Code {
    indexed: Indexed,
    tree_size: usize,
    pub reach: ReachMemo,
    /// The commands that look like calls of tmux.
    pub tmux_lookalikes: OnceLock<Vec<NodeId>>,
    /// The functions that `complete -F` names.
    pub completers: OnceLock<FxHashSet<String>>,
}

impl Code {
    /// Only the commands of the tree are kept, so `read` gets a look at the rest.
    pub fn parse(
        source: &Arc<Source>,
        written_for: Option<Shell>,
        read: impl FnOnce(&Tree),
    ) -> Code {
        Code::in_arena(source.text.len() * ARENA_FOR_A_BYTE, source, written_for, read)
    }

    fn in_arena(
        size: usize,
        source: &Arc<Source>,
        written_for: Option<Shell>,
        read: impl FnOnce(&Tree),
    ) -> Code {
        let (arena, mut tree_size) = (MutBorrow::new(Bump::with_capacity(size)), 0);
        let indexed = Indexed::new(Ground { source: source.clone(), arena }, |ground| {
            let arena = ground.arena.borrow_mut();
            let tree = syntax::parse(&ground.source.text, written_for, arena);
            read(&tree);
            tree_size = arena.allocated_bytes() - arena.chunk_capacity();
            Tables { index: Index::of(&tree), variables: OnceLock::new() }
        });
        Code {
            indexed,
            tree_size,
            reach: ReachMemo::default(),
            tmux_lookalikes: OnceLock::new(),
            completers: OnceLock::new(),
        }
    }

    pub fn index(&self) -> &Index<'_> {
        self.indexed.with_dependent(|_, tables| &tables.index)
    }

    pub fn variables(&self) -> &Variables<'_> {
        self.indexed.with_dependent(|_, Tables { index, variables }| {
            variables.get_or_init(|| allowance::shared(|| Variables::of(index)))
        })
    }
}

/// Where a unit keeps what can be worked out again.
pub(super) struct Shelf {
    code: OnceLock<Box<Code>>,
    /// The room that its tree took, and so will take again.
    tree_size: usize,
    family: OnceLock<Box<Family>>,
    is_used_since_sweep: AtomicBool,
}

impl Shelf {
    pub fn holding(code: Code) -> Shelf {
        Shelf {
            tree_size: code.tree_size,
            code: Box::new(code).into(),
            family: OnceLock::new(),
            is_used_since_sweep: true.into(),
        }
    }

    pub fn code_if_held(&self) -> Option<&Code> {
        self.code.get().map(Box::as_ref)
    }

    pub fn family(&self) -> &OnceLock<Box<Family>> {
        self.mark_used();
        &self.family
    }

    /// Guards lean on other units, so what they let through changes with the links too.
    pub fn forget_links(&mut self) {
        self.family.take();
        self.code_if_held().into_iter().for_each(|code| code.reach.clear());
    }

    #[inline]
    fn mark_used(&self) {
        // Threads share libraries, so write only what changes.
        if !self.is_used_since_sweep.load(Relaxed) {
            self.is_used_since_sweep.store(true, Relaxed);
        }
    }

    pub fn clear(&mut self) {
        self.family.take();
        self.code.take();
    }

    fn clear_if_unused(&mut self) {
        if !std::mem::take(self.is_used_since_sweep.get_mut()) {
            self.clear();
        }
    }
}

/// How much text is parsed between two sweeps.
pub(super) fn round_size() -> usize {
    BYTES_FOR_A_THREAD * rayon::current_num_threads()
}

pub(super) fn weight(source: &Source) -> usize {
    source.text.len() + BYTES_FOR_A_UNIT
}

impl Project {
    #[inline]
    pub(super) fn code<'p>(&self, unit: &'p Unit) -> &'p Code {
        unit.shelf.mark_used();
        unit.shelf.code_if_held().unwrap_or_else(|| self.parse_again(unit))
    }

    #[cold]
    fn parse_again<'p>(&self, unit: &'p Unit) -> &'p Code {
        unit.shelf.code.get_or_init(|| {
            self.parsed_since_sweep.fetch_add(weight(&unit.source), Relaxed);
            let parse =
                || Code::in_arena(unit.shelf.tree_size, &unit.source, unit.written_for, |_| ());
            Box::new(allowance::shared(parse))
        })
    }

    pub fn ids_where(&self, is_chosen: impl Fn(&Unit) -> bool) -> Vec<UnitId> {
        self.units.iter().filter(|unit| is_chosen(unit)).map(|unit| unit.id).collect()
    }

    pub(super) fn ids_from(&self, first: usize) -> Vec<UnitId> {
        self.units[first..].iter().map(|unit| unit.id).collect()
    }

    /// Works on the chosen units in parallel, and frees trees as it goes. The results are by id.
    pub fn map_units<T: Send>(
        &mut self,
        mut chosen: Vec<UnitId>,
        work: impl Fn(&Project, &Unit) -> T + Sync,
    ) -> Vec<(UnitId, T)> {
        // Embedded text asks about its file, so it has its turn while that is at hand.
        chosen.sort_by_key(|&id| self.file_of(id).id);

        let (mut round, mut parsed) = (round_size(), 0);
        let mut results = Vec::with_capacity(chosen.len());
        while results.len() < chosen.len() {
            let has_room = |_: &&UnitId| self.parsed_since_sweep.load(Relaxed) < round;
            let turns = chosen[results.len()..].iter().take_while(has_room).par_bridge();
            results.par_extend(turns.map(|&id| {
                let result = work(self, self.unit(id));
                // Its own turn is no sign that the tree will be needed again.
                self.unit(id).shelf.is_used_since_sweep.store(false, Relaxed);
                (id, result)
            }));
            if *self.parsed_since_sweep.get_mut() < round {
                continue;
            }
            parsed += self.sweep();
            // Units that each look at many others would have them parsed over and over.
            if parsed > 2 * self.units.iter().map(|unit| weight(&unit.source)).sum::<usize>() {
                (round, parsed) = (2 * round, 0);
            }
        }
        results.sort_unstable_by_key(|(id, _)| *id);
        results
    }

    /// Frees the trees that nothing has used since the last sweep, and tells how much was parsed.
    pub(super) fn sweep(&mut self) -> usize {
        self.units.iter_mut().for_each(|unit| unit.shelf.clear_if_unused());
        std::mem::take(self.parsed_since_sweep.get_mut())
    }
}
