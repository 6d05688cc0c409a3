//! Which writes of a variable can give it its value at a command.

use super::variables::Sort;
use super::{Write, Written};
use crate::semantic::family::Mention;
use crate::semantic::{NodeId, Site, Slot, Unit};
use crate::syntax::CommandKind;

/// How many writes are kept, and how many are looked at in one scope to find them.
const MOST_WRITES: usize = 24;
const MOST_EXAMINED: usize = 200;
/// How many other files are searched for a global.
const MOST_UNITS: usize = 16;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Indexed,
    Associative,
    /// Never set in sight, or set in several shapes.
    Unknown,
}

/// Whether the effect of one command is there when another runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Never,
    Maybe,
    Surely,
}

impl<'p> Site<'p> {
    pub fn reaching(self, name: &str) -> Reaching<'p> {
        self.reaching_at(name, self.span().start)
    }

    /// `offset` is the place of the read, for `a=1 b=$a`.
    pub fn reaching_at(self, name: &str, offset: u32) -> Reaching<'p> {
        let mut found = Reaching::default();
        found.search(self, name, offset);
        found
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
        declarations.any(|it| !it.write.is_local && has_it(it.write))
    }

    /// What becomes of this command's effect by the time of `later`, in the same scope. With
    /// `None`, by the end of its own scope.
    pub(super) fn effect_on(self, later: Option<Site>) -> Effect {
        let mut effect = Effect::Surely;
        for step in self.lineage_in_scope() {
            let parent = step.parent().filter(|parent| Some(*parent) != self.function());
            let Some(parent) = parent else { break };
            let beside = later.filter(|later| parent.contains(*later) && *later != parent);
            if let Some(other) =
                beside.and_then(|it| it.lineage().find(|it| it.parent() == Some(parent)))
            {
                return match (step.slot(), other.slot()) {
                    (own, theirs) if own == theirs => effect,
                    (Slot::Condition(_) | Slot::Operand(_), _) => effect,
                    _ => Effect::Never,
                };
            }
            let ends_in_exit = || {
                later.is_some()
                    && step
                        .later_siblings()
                        .take(MOST_WRITES)
                        .any(|it| matches!(it.name(), "return" | "exit"))
            };
            if step.starts_subshell() && !step.is_last_stage_in_zsh()
                || parent.data().may_leave && ends_in_exit()
            {
                return Effect::Never;
            }
            if !step.always_runs() {
                effect = Effect::Maybe;
            }
        }
        effect
    }

    /// Whether this command runs whenever the one around it does.
    fn always_runs(self) -> bool {
        match self.slot() {
            Slot::Condition(0) | Slot::Operand(0) => true,
            Slot::Body(_) => matches!(
                self.parent().map(Site::kind),
                Some(CommandKind::Group(_) | CommandKind::Not(_) | CommandKind::Time(_))
            ),
            _ => false,
        }
    }

    fn is_last_stage_in_zsh(self) -> bool {
        self.unit.written_for == Some(crate::targets::Dialect::Zsh)
            && matches!(self.slot(), Slot::Stage(_))
            && self.parent().is_some_and(|pipeline| pipeline.data().end == self.data().end)
    }
}

impl Write<'_> {
    /// Whether nothing of the old value is left.
    pub fn replaces(&self) -> bool {
        !self.appends && !matches!(self.what, Written::Element(..) | Written::Fallback(_))
    }
}

impl<'p> Reaching<'p> {
    fn is_full(&self) -> bool {
        self.assignments.len() == MOST_WRITES
    }

    fn add(&mut self, assignment: Assignment<'p>) {
        let is_same = |it: &Assignment| std::ptr::eq(it.write, assignment.write);
        if !self.is_full() && !self.assignments.iter().any(is_same) {
            self.assignments.push(assignment);
        }
    }

    fn search(&mut self, site: Site<'p>, name: &str, offset: u32) {
        let settled_by = self.search_scope(site, name, offset);
        self.is_closed = settled_by.is_some();
        self.add_loop_carried(site, name, settled_by);
        let is_positional = name == "@";
        if is_positional || site.is_local(name) {
            return;
        }
        self.add_from_functions(site, name, settled_by);
        if !self.is_closed && site.function().is_some() {
            self.is_closed = self.search_top_level(site, site.unit, name);
        }
        if !self.is_closed {
            self.search_other_units(site, name);
        }
    }

    /// Goes back through the site's function or file, and gives the write that settles it.
    fn search_scope(&mut self, site: Site<'p>, name: &str, offset: u32) -> Option<Site<'p>> {
        let earlier = site.project.variable(site.unit, name).through(site.node);
        match site.function() {
            Some(function) => {
                self.search_back(site, earlier.since(function.node).all().iter(), offset)
            }
            None => self.search_back(site, earlier.of_sort(Sort::TopLevel), offset),
        }
    }

    fn search_back(
        &mut self,
        site: Site<'p>,
        earlier: impl DoubleEndedIterator<Item = &'p Write<'p>>,
        offset: u32,
    ) -> Option<Site<'p>> {
        let scope = site.function();
        let can_settle =
            |at: Site| at.always_runs() || at.parent().is_none_or(|it| it.contains(site));
        for write in earlier.rev().take(MOST_EXAMINED) {
            let at = site.at(write.node);
            let effect = match write.what {
                _ if at.function() != scope => Effect::Never,
                Written::Item(_) if at.contains(site) => {
                    let step = site.lineage().find(|step| step.parent() == Some(at));
                    let is_in_body = step.is_some_and(|step| step.slot() == Slot::Body(0));
                    if is_in_body { Effect::Surely } else { Effect::Never }
                }
                _ if at.contains(site) && write.span.end > offset => Effect::Never,
                _ if at.contains(site) => Effect::Surely,
                // Only one that settles the search is of any use now.
                _ if self.is_full() && !can_settle(at) => Effect::Never,
                _ => at.effect_on(Some(site)),
            };
            if effect != Effect::Never {
                self.add(Assignment { site: at, write });
            }
            if effect == Effect::Surely && write.replaces() {
                return Some(at);
            }
        }
        None
    }

    /// Later writes come round again in a loop that does not set the variable afresh.
    fn add_loop_carried(&mut self, site: Site<'p>, name: &str, settled_by: Option<Site>) {
        let loops = site.lineage_in_scope().filter(|it| it.is_loop() && *it != site);
        let Some(outermost) =
            loops.filter(|it| !settled_by.is_some_and(|by| it.contains(by))).last()
        else {
            return;
        };
        let later = site.project.variable(site.unit, name).since(site.node).all().iter();
        for write in later.take_while(|it| outermost.contains(site.at(it.node))).take(MOST_WRITES) {
            self.add(Assignment { site: site.at(write.node), write });
        }
    }

    /// Globals that other functions of the unit set, if one may have been called in between.
    fn add_from_functions(&mut self, site: Site<'p>, name: &str, settled_by: Option<Site>) {
        for it in site.writes_of_sort(site.unit, name, Sort::GlobalInFunction).take(MOST_EXAMINED) {
            if self.is_full() {
                break;
            }
            let Some(function) = it.site.function().filter(|it| Some(*it) != site.function())
            else {
                continue;
            };
            let is_called_between = |settled_by: Site| {
                let name = function.function_name().unwrap_or_default();
                settled_by.function().is_none() && site.function().is_some()
                    || site.last_call_before(name).is_some_and(|call| settled_by.node <= call.node)
            };
            if settled_by.is_none_or(is_called_between) && it.site.effect_on(None) != Effect::Never
            {
                self.add(it);
            }
        }
    }

    /// Adds the writes that can be in force at the end of a unit; true if one surely is.
    fn search_top_level(&mut self, site: Site<'p>, unit: &'p Unit, name: &str) -> bool {
        for it in site.writes_of_sort(unit, name, Sort::TopLevel).rev().take(MOST_EXAMINED) {
            let effect = it.site.effect_on(None);
            if effect != Effect::Never {
                self.add(it);
            }
            if effect == Effect::Surely && it.write.replaces() {
                return true;
            }
        }
        false
    }

    /// First what the unit sources, then its callers, then what else those source.
    fn search_other_units(&mut self, site: Site<'p>, name: &str) {
        let project = site.project;
        let writers = project.members_that(site.unit, Mention::Writes, name);
        let writers = writers
            .filter(|unit| unit.id != site.unit.id && !project.writes(unit, name).is_empty());
        let (sourced, around): (Vec<&Unit>, Vec<&Unit>) =
            writers.take(MOST_UNITS).partition(|unit| project.loads(site.unit, unit));
        let first_source = project.edges_from(site.unit).find(|edge| edge.shares_process());
        let has_sourced =
            site.function().is_some() || first_source.is_some_and(|edge| edge.node < site.node);
        self.is_closed =
            has_sourced && sourced.iter().rev().any(|unit| self.search_globals(site, unit, name));
        if self.is_closed {
            return;
        }
        for unit in &around {
            if let Some(caller) = project.sourcing_sites(site.unit).find(|it| it.unit.id == unit.id)
            {
                self.is_closed |= self.search_scope(caller, name, caller.span().start).is_some();
            }
        }
        if !self.is_closed {
            around.iter().for_each(|unit| self.is_closed |= self.search_globals(site, unit, name));
        }
    }

    /// Adds every global write of a unit that can last; true if one surely has run.
    fn search_globals(&mut self, site: Site<'p>, unit: &'p Unit, name: &str) -> bool {
        site.writes_of_sort(unit, name, Sort::GlobalInFunction)
            .take(MOST_WRITES)
            .for_each(|it| self.add(it));
        self.search_top_level(site, unit, name)
    }
}
