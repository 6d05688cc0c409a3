//! Which writes of a variable can give it its value at a command.

use super::table::Sort;
use super::{Write, Written};
use crate::semantic::cfg::{Scope, Start};
use crate::semantic::family::Mention;
use crate::semantic::guards::Viewpoint;
use crate::semantic::{Branches, Condition, NodeId, Outcome, Site, Slot, Unit, budget};
use crate::targets::{Feature, Shell, Target};

/// How many writes are kept, and how many in other functions are looked at.
const MOST_WRITES: usize = 24;
const MOST_EXAMINED: usize = 200;
/// How many other files are searched for a global.
const MOST_UNITS: usize = 16;
/// How many calls are followed from a function up to the top level.
const MOST_CALLS: usize = 24;

/// A write in its place.
#[derive(Clone, Copy)]
pub struct Assignment<'p> {
    pub site: Site<'p>,
    pub write: &'p Write<'p>,
}

#[derive(Default)]
pub struct Reaching<'p> {
    /// Latest first.
    pub assignments: Vec<Assignment<'p>>,
    /// Whether one of them is sure to have run, so that the value cannot come from outside.
    pub is_closed: bool,
    /// Whether a limit has left some out.
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Indexed,
    Associative,
    /// Never set in sight, or set in several shapes.
    Unknown,
}

impl<'p> Site<'p> {
    pub fn reaching(self, name: &str) -> Reaching<'p> {
        self.reaching_at(name, self.span().start, None)
    }

    /// `offset` is the place of the read, for `a=1 b=$a`.
    pub(in crate::semantic) fn reaching_at(
        self,
        name: &str,
        offset: u32,
        viewpoint: Option<Viewpoint>,
    ) -> Reaching<'p> {
        let mut search = Search { name, viewpoint, found: Reaching::default() };
        search.everywhere(self, offset);
        Reaching { is_closed: search.found.is_closed && !search.found.is_cut_short, ..search.found }
    }

    /// Only the writes that a run of this shell can be shown to make.
    pub fn arriving_writes(self, name: &str, shell: Shell) -> Reaching<'p> {
        self.arriving_at(name, self.span().start, Viewpoint::of(shell))
    }

    /// [`Self::arriving_writes`], for a run on a target.
    pub fn writes_on(self, name: &str, target: Target) -> Reaching<'p> {
        let viewpoint = Viewpoint::on(Some(target), self.shell_on(target));
        self.arriving_at(name, self.span().start, viewpoint)
    }

    pub(in crate::semantic) fn arriving_at(
        self,
        name: &str,
        offset: u32,
        viewpoint: Viewpoint,
    ) -> Reaching<'p> {
        let mut reaching = self.reaching_at(name, offset, Some(viewpoint));
        reaching.assignments.retain(|Assignment { site, .. }| {
            !site.is_dead_fallback()
                && (site.unit.id == self.unit.id
                    || site.may_run_under(viewpoint)
                        && self.project.is_loaded_with(site.unit, self.unit))
        });
        reaching
    }

    /// Whether this stands in for a file that the project has, as in
    /// `if [ -f lib.sh ]; then . ./lib.sh; else …; fi`.
    fn is_dead_fallback(self) -> bool {
        let is_sourced = |it: Site| it.edges().any(|it| it.shares_process() && it.unit().is_some());
        self.conditions().filter(|it| it.outcome == Outcome::Failure).any(
            |Condition { site, .. }| {
                is_sourced(site)
                    || site.has_file_test()
                        && Branches::of(site)
                            .is_some_and(|it| it.on_success.into_iter().any(is_sourced))
            },
        )
    }

    /// Only the writes of its own function, or of the top level.
    pub(in crate::semantic) fn reaching_in_scope(self, name: &str, offset: u32) -> Reaching<'p> {
        let mut search = Search { name, viewpoint: None, found: Reaching::default() };
        search.found.is_closed = search.before(self, offset);
        search.found
    }

    /// The value of `IFS`, where this function or the top level plainly sets it.
    pub fn separators(self) -> Option<String> {
        let latest = *self.reaching("IFS").assignments.first()?;
        let is_in_sight = latest.site.function().is_none_or(|it| Some(it) == self.function());
        let Written::Scalar(word) = latest.write.what else { return None };
        word.constant().filter(|_| is_in_sight).map(String::from)
    }

    /// The writes of a variable by this command and those inside it.
    pub fn writes_inside(self, name: &str) -> impl Iterator<Item = Assignment<'p>> {
        let all = self.project.variable(self.unit, name);
        self.placed(
            self.unit,
            all.since(self.node).through(NodeId(self.data().end - 1)).all().iter(),
        )
    }

    /// Every write of a variable in this unit's family, whether or not it reaches here.
    pub fn all_writes(self, name: &str) -> impl Iterator<Item = Assignment<'p>> {
        self.project
            .members_that(self.unit, Mention::Writes, name)
            .flat_map(move |unit| self.placed(unit, self.project.writes(unit, name).iter()))
    }

    fn writes_of_sort(
        self,
        unit: &'p Unit,
        name: &str,
        sort: Sort,
    ) -> impl DoubleEndedIterator<Item = Assignment<'p>> + use<'p> {
        self.placed(unit, self.project.variable(unit, name).of_sort(sort))
    }

    fn placed<I: DoubleEndedIterator<Item = &'p Write<'p>>>(
        self,
        unit: &'p Unit,
        writes: I,
    ) -> impl DoubleEndedIterator<Item = Assignment<'p>> + use<'p, I> {
        writes.map(move |write| Assignment { site: Site { unit, ..self }.at(write.node), write })
    }

    /// Whether the function around this command has declared the name local by now.
    pub fn is_local(self, name: &str) -> bool {
        let Some(function) = self.function() else { return false };
        let inside = self.project.variable(self.unit, name).since(function.node).through(self.node);
        inside.of_sort(Sort::Local).next().is_some()
    }

    /// The shape, if it is an array's. Spares most variables the search that [`Self::shape`] takes.
    pub fn array_shape(self, name: &str) -> Option<Shape> {
        let units =
            self.project.members_that(self.unit, Mention::Writes, name).take(MOST_UNITS + 1);
        units.flat_map(|it| self.writes_of_sort(it, name, Sort::AsArray)).next()?;
        Some(self.shape(name)).filter(|it| matches!(it, Shape::Indexed | Shape::Associative))
    }

    pub fn shape(self, name: &str) -> Shape {
        let reaching = self.reaching(name);
        let has = |letter| self.has_attribute(name, letter);
        if has('A') {
            return Shape::Associative;
        }
        let is_callers_table = || {
            let units = self.project.members_that(self.unit, Mention::Writes, name);
            let mut declarations =
                units.flat_map(|it| self.writes_of_sort(it, name, Sort::WithAttributes));
            declarations.any(|it| it.write.attributes.contains('A'))
        };
        let mut shapes = reaching.assignments.iter().filter_map(|it| match it.write.what {
            Written::Array(_) | Written::InputArray | Written::Words(_) => Some(Shape::Indexed),
            // zsh also assigns to one character of a string in this way.
            Written::Element(..) => {
                (!reaching.is_closed && !is_callers_table()).then_some(Shape::Indexed)
            }
            Written::Declared => it.write.attributes.contains('a').then_some(Shape::Indexed),
            Written::Scalar(_) if it.write.appends && reaching.assignments.len() > 1 => None,
            Written::Unset | Written::Fallback(_) => None,
            Written::Scalar(_) | Written::Item(_) | Written::Input | Written::Number => {
                Some(Shape::Scalar)
            }
        });
        let first = shapes.next().unwrap_or(Shape::Unknown);
        if shapes.all(|shape| shape == first) { first } else { Shape::Unknown }
    }

    /// Whether the function's own declaration, or else a global one, gives this option letter.
    pub fn has_attribute(self, name: &str, letter: char) -> bool {
        let has_it = |write: &Write| write.attributes.contains(letter);
        if let Some(function) = self.function().filter(|_| self.is_local(name)) {
            let last = NodeId(function.data().end - 1);
            let inside = self.project.variable(self.unit, name).since(function.node).through(last);
            return inside.of_sort(Sort::WithAttributes).any(has_it);
        }
        let units = self.project.members_that(self.unit, Mention::Writes, name).take(MOST_UNITS);
        let mut declarations =
            units.flat_map(|it| self.writes_of_sort(it, name, Sort::WithAttributes));
        let meets = |it: Site| {
            let (here, there) = (self.exact_reach(), it.exact_reach());
            here == there || (here & there).any_has(Feature::DeclaredTypes)
        };
        declarations.any(|it| !it.write.is_local && has_it(it.write) && meets(it.site))
    }

    /// Whether what it does to its shell is still there when its function or file ends.
    pub(in crate::semantic) fn has_lasting_effect(self) -> bool {
        !self.vertex().is_in_subshell
    }
}

impl Write<'_> {
    /// Whether nothing of the old value is left.
    pub fn replaces(&self) -> bool {
        !self.appends && !matches!(self.what, Written::Element(..) | Written::Fallback(_))
    }

    pub(super) fn suggests_array(&self) -> bool {
        use Written::{Array, Element, InputArray, Words};
        matches!(self.what, Array(_) | Element(..) | InputArray | Words(_))
            || self.attributes.contains(['a', 'A'])
    }
}

struct Search<'p, 'n> {
    name: &'n str,
    viewpoint: Option<Viewpoint>,
    found: Reaching<'p>,
}

impl<'p> Search<'p, '_> {
    fn add(&mut self, assignment: Assignment<'p>) {
        let Reaching { assignments, is_cut_short, .. } = &mut self.found;
        let is_known = assignments.iter().any(|it| std::ptr::eq(it.write, assignment.write));
        if is_known || self.viewpoint.is_some_and(|it| !it.gets_to(assignment.site)) {
            return;
        }
        *is_cut_short |= assignments.len() == MOST_WRITES;
        assignments.extend((assignments.len() < MOST_WRITES).then_some(assignment));
    }

    fn everywhere(&mut self, site: Site<'p>, offset: u32) {
        self.found.is_closed = self.before(site, offset);
        if self.name == "@" {
            return;
        }
        let declarer = site.function().filter(|_| site.is_local(self.name));
        self.in_other_functions(site, declarer);
        if declarer.is_some() {
            return;
        }
        if let Some(function) = site.function().filter(|_| !self.found.is_closed) {
            self.found.is_closed = self.at_end_of(site, site.unit);
            self.at_calls_of(function);
        }
        if !self.found.is_closed {
            self.in_other_units(site);
        }
    }

    /// Goes back through a command's function or file. True if every path sets the variable.
    fn before(&mut self, site: Site<'p>, offset: u32) -> bool {
        let first = self.found.assignments.len();
        let own = site.project.variable(site.unit, self.name).since(site.node).through(site.node);
        let is_closed = self.add_latest(site, own.all().iter(), offset)
            || self.back_from(site, site.function(), Start::Before(site.vertex_id()), offset);
        // Those that come round a loop go last.
        let order = |it: &Assignment| {
            (it.site.node >= site.node && it.write.span.end > offset).then_some(it.site.node)
        };
        self.found.assignments[first..]
            .sort_by_key(|it| (order(it), std::cmp::Reverse(it.site.node)));
        is_closed
    }

    /// Of the writes of one command, those that it has made by `offset`. True if one replaces the value.
    fn add_latest(
        &mut self,
        site: Site<'p>,
        writes: impl DoubleEndedIterator<Item = &'p Write<'p>>,
        offset: u32,
    ) -> bool {
        let is_done = |it: &&Write| {
            budget::step();
            offset == u32::MAX || it.span.end <= offset && !matches!(it.what, Written::Item(_))
        };
        writes.filter(is_done).rev().any(|write| {
            self.add(Assignment { site: site.at(write.node), write });
            write.replaces() || self.found.is_cut_short
        })
    }

    fn back_from(
        &mut self,
        site: Site<'p>,
        function: Option<Site<'p>>,
        start: Start,
        offset: u32,
    ) -> bool {
        let (variable, viewpoint) = (site.project.variable(site.unit, self.name), self.viewpoint);
        let positions = variable.in_scope(function.map(|it| it.node));
        if positions.is_empty() {
            return false;
        }
        // Most globals are set once, by a statement of their own, and need no graph.
        if let ([only], None, Start::Before(_)) = (positions, function, start)
            && let write = variable.write(*only)
            && let statement = site.at(write.node)
            && statement.slot() == Slot::Top
            && statement.command().simple().is_some()
            && statement.data().end <= site.node.0
        {
            return self.add_latest(site, std::iter::once(write), u32::MAX);
        }
        let events = (positions, |&it: &u32| variable.write(it).node);
        let outcome =
            Scope::of(site, function).search_back(start, viewpoint, events, |own, is_fork| {
                self.add_latest(
                    site,
                    own.iter().map(|&it| variable.write(it)),
                    if is_fork { offset } else { u32::MAX },
                )
            });
        self.found.is_cut_short |= outcome.is_cut_short;
        !outcome.is_open
    }

    /// What other functions of the unit set, if one may have been called in between. They also see
    /// the locals of their caller, the `declarer`.
    fn in_other_functions(&mut self, site: Site<'p>, declarer: Option<Site>) {
        let replacing = self.found.assignments.iter().filter(|it| it.write.replaces());
        let settled_at = replacing.map(|it| it.site.node).min().filter(|_| self.found.is_closed);
        let settled_at = settled_at.or(declarer.map(|it| it.node));
        for it in
            site.writes_of_sort(site.unit, self.name, Sort::GlobalInFunction).take(MOST_EXAMINED)
        {
            let Some(function) = it.site.function().filter(|it| Some(*it) != site.function())
            else {
                continue;
            };
            let is_called_since = |node: NodeId| {
                site.last_call_before(function.function_name().unwrap_or_default())
                    .is_some_and(|call| node <= call.node)
            };
            if self.found.is_cut_short {
                break;
            } else if settled_at.is_none_or(is_called_since) && it.site.has_lasting_effect() {
                self.add(it);
            }
        }
    }

    /// Adds what a unit leaves set. An early `return`, as from a library that is loaded already,
    /// does not keep that from being sure.
    fn at_end_of(&mut self, site: Site<'p>, unit: &'p Unit) -> bool {
        let site = Site { unit, ..site };
        let is_closed = self.back_from(site, None, Start::FallingOff, 0);
        if unit.calls("return")
            && site.project.variable(unit, self.name).in_scope(None).len() > usize::from(is_closed)
        {
            self.back_from(site, None, Start::Returning, 0);
        }
        is_closed
    }

    /// Adds what the top level has set when it calls a function, if it sets something else later.
    fn at_calls_of(&mut self, function: Site<'p>) {
        let writes = function.project.variable(function.unit, self.name).in_scope(None).len();
        let is_found =
            |it: &&Assignment| it.site.unit.id == function.unit.id && it.site.function().is_none();
        if self.found.assignments.iter().filter(is_found).count() == writes {
            return;
        }
        let calls_of = |it: Site<'p>| {
            it.calls_in_unit(it.function_name().unwrap_or_default()).take(MOST_CALLS)
        };
        let mut calls: Vec<Site> = calls_of(function).collect();
        for position in 0..MOST_CALLS {
            let Some(&call) = calls.get(position) else { break };
            match call.function() {
                Some(caller) => calls
                    .extend(calls_of(caller).filter(|it| !calls.contains(it)).collect::<Vec<_>>()),
                None => {
                    _ = self.back_from(
                        call,
                        None,
                        Start::Before(call.vertex_id()),
                        call.span().start,
                    )
                }
            }
        }
    }

    /// First what the unit sources, then its callers, then what else those source.
    fn in_other_units(&mut self, site: Site<'p>) {
        let (project, name) = (site.project, self.name);
        let writers = project.members_that(site.unit, Mention::Writes, name);
        let mut writers = writers
            .filter(|unit| unit.id != site.unit.id && !project.writes(unit, name).is_empty());
        let (sourced, around): (Vec<&Unit>, Vec<&Unit>) =
            writers.by_ref().take(MOST_UNITS).partition(|unit| project.loads(site.unit, unit));
        let has_sourced = || {
            let first = project.edges_from(site.unit).find(|edge| edge.shares_process());
            site.function().is_some() || first.is_some_and(|edge| edge.node < site.node)
        };
        let mut is_closed = !sourced.is_empty()
            && has_sourced()
            && sourced.iter().rev().any(|unit| self.globals_of(site, unit));
        for unit in around.iter().take(if is_closed { 0 } else { MOST_UNITS }) {
            let caller = project.sourcing_sites(site.unit).find(|it| it.unit.id == unit.id);
            is_closed |= caller.is_some_and(|it| self.before(it, it.span().start));
        }
        if !is_closed {
            around.iter().for_each(|unit| is_closed |= self.globals_of(site, unit));
        }
        self.found.is_closed = is_closed;
        self.found.is_cut_short |= !is_closed && writers.next().is_some();
    }

    /// Adds every global write of a unit that can last; true if one surely has run.
    fn globals_of(&mut self, site: Site<'p>, unit: &'p Unit) -> bool {
        let in_functions = site.writes_of_sort(unit, self.name, Sort::GlobalInFunction);
        in_functions.take(MOST_WRITES).for_each(|it| self.add(it));
        self.at_end_of(site, unit)
    }
}
