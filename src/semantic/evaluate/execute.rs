//! Abstractly executes a part of the graph: a function, a subshell, or what follows one command.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use compact_str::CompactString;

use super::status::Status;
use super::value::distinct;
use super::{Evaluator, Origin, PieceKind, Value};
use crate::semantic::cfg::{Arrow, EXIT, Scope, VertexId, When};
use crate::semantic::guards::Viewpoint;
use crate::semantic::{Site, Slot, Written, writes_of};
use crate::syntax::{CommandKind, Condition};
use crate::targets::Feature;

/// In commands. A larger function or subshell gives an unknown status and output.
const LARGEST_RUN: usize = 60;
const MOST_STEPS: usize = 4000;
/// The evaluator's steps for a command or a variable that holds nothing of the supposed result.
const STEPS_FOR_A_BYSTANDER: usize = 20;

/// What holds on every path to a command.
#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    pub status: Status,
    /// What was set on the way. The writes that reach a command speak for all other variables.
    pub variables: BTreeMap<CompactString, Rc<[Value]>>,
    /// The variables, `?` too, that hold something of the supposed result.
    pub dependent: BTreeSet<CompactString>,
    /// What may have been printed; `None` where nothing reads it.
    pub output: Option<Rc<[Value]>>,
}

impl State {
    fn merge(&mut self, other: &State) {
        let either = |own: &mut Rc<[Value]>, more: &Rc<[Value]>| {
            if !Rc::ptr_eq(own, more) {
                *own = distinct(own.iter().chain(&**more).cloned()).into();
            }
        };
        self.status = self.status.or(other.status);
        self.variables
            .retain(|name, own| other.variables.get(name).map(|more| either(own, more)).is_some());
        self.dependent.extend(other.dependent.iter().cloned());
        self.output.iter_mut().zip(&other.output).for_each(|(own, more)| either(own, more));
    }

    fn after_unknown_code(&self) -> State {
        State {
            output: self.output.as_ref().map(|_| [Value::unknown()].into()),
            ..State::default()
        }
    }
}

/// What executing one command gives: a state for its arrows, and which arms a `case` can pick.
type Step = Option<(State, Vec<bool>)>;

impl<'p> Evaluator<'p> {
    /// Something of the state in which this command, or one around it, is being executed.
    pub(super) fn state_at<T>(&self, site: Site, read: impl FnOnce(&State) -> T) -> Option<T> {
        let holds = |at: Site| at == site || at.contains(site) && at.function() == site.function();
        self.frames.borrow().iter().rfind(|(at, _)| holds(*at)).map(|(_, state)| read(state))
    }

    fn in_state<T>(&self, site: Site<'p>, state: &State, evaluate: impl FnOnce() -> T) -> T {
        self.frames.borrow_mut().push((site, state.clone()));
        let result = evaluate();
        self.frames.borrow_mut().pop();
        result
    }

    pub(super) fn run_function(&self, call: Site<'p>, function: Site<'p>) -> State {
        self.call(call, function, &State::default())
    }

    pub(super) fn call(&self, call: Site<'p>, function: Site<'p>, state: &State) -> State {
        self.calls.borrow_mut().push(call);
        let end = function.children().next().map(|body| self.run(function, body, state, false));
        self.calls.borrow_mut().pop();
        end.unwrap_or_else(|| state.after_unknown_code())
    }

    pub(super) fn run_subshell(&self, parent: Site<'p>, slot: Slot) -> State {
        let inherited = self.state_at(parent, State::clone).unwrap_or_default();
        let is_read = matches!(slot, Slot::Substitution(_));
        let state = State { output: is_read.then(|| [Value::default()].into()), ..inherited };
        // An expansion that this shell lacks ends only the subshell.
        match parent
            .children_in(slot)
            .next()
            .filter(|_| !parent.children_in(slot).any(|it| self.may_stop(it)))
        {
            Some(first) => self.run(parent, first, &state, true),
            None => state.after_unknown_code(),
        }
    }

    /// From `first` to the end of the function or subshell that `whole` holds.
    fn run(&self, whole: Site<'p>, first: Site<'p>, state: &State, is_subshell: bool) -> State {
        let run = || {
            let scope = first.scope();
            let step = |id, state: State| self.deeper(|| self.step(scope, id, state));
            let start = first.vertex_id();
            follow(
                scope,
                start,
                state.clone(),
                if is_subshell { EXIT } else { scope.graph.end() },
                step,
            )
            .ok()?
        };
        // Without `[[`, its `&&` and `||` are the shell's own, and bind to the commands before it.
        let is_misread = |it: Site| {
            matches!(it.kind(), CommandKind::Test(Condition::All(_) | Condition::Any(_)))
                && (matches!(it.slot(), Slot::Operand(1..))
                    || matches!(it.parent().map(Site::kind), Some(CommandKind::Not(_))))
                && !self.has(it, Feature::DoubleBrackets)
        };
        let end = (whole.subtree().len() <= LARGEST_RUN && !whole.subtree().any(is_misread))
            .then(|| self.deeper(run))
            .flatten()
            .flatten();
        end.unwrap_or_else(|| state.after_unknown_code())
    }

    fn step(&self, scope: Scope<'p>, id: VertexId, mut state: State) -> Step {
        let site = scope.site(id);
        let mut arms = Vec::new();
        let before = state.clone();
        self.in_state(site, &before, || match site.kind() {
            CommandKind::Case { .. } => arms = self.outcomes(site),
            _ if hands_on(scope, id) => {}
            _ => {
                // What nothing reads is left alone, since it could only make the result seem to
                // depend on the shell.
                let is_read = |taker: Option<Site>| taker.is_none_or(|it| it.reads_status());
                let is_needed = scope.graph.vertex(id).is_tested
                    || site.status_takers().into_iter().any(is_read);
                state.status = if is_needed { self.status(site) } else { Status::Unknown };
                state.output = state.output.take().map(|so_far| self.after_printing(site, so_far));
            }
        });
        writes_of(site).iter().for_each(|write| _ = state.variables.remove(&write.name));
        if let Some(function) = site.callee().filter(|_| !state.variables.is_empty()) {
            let sets = |name: &str| function.writes_inside(name).any(|it| !it.site.is_local(name));
            state.variables.retain(|name, _| !sets(name));
        }
        Some((state, arms))
    }
}

/// Whether the vertex only leads on to the commands inside it.
fn hands_on(scope: Scope, id: VertexId) -> bool {
    let site = scope.site(id);
    let leads_in = |it: &Arrow| {
        it.when != When::Fork && it.to < scope.graph.end() && site.contains(scope.site(it.to))
    };
    site.command().simple().is_none() && scope.graph.arrows_from(id).any(leads_in)
}

struct TooLong;

/// Takes every arrow that the steps leave open, and gives the state in which they get to `goal`.
/// A step gives `None` past its limits, and `Some(None)` where the run stops.
fn follow(
    scope: Scope,
    start: VertexId,
    state: State,
    goal: VertexId,
    mut step: impl FnMut(VertexId, State) -> Option<Step>,
) -> Result<Option<State>, TooLong> {
    let (mut states, mut open) = (BTreeMap::from([(start, state)]), BTreeSet::from([start]));
    while let Some(id) = open.pop_first().filter(|&id| id < scope.graph.end()) {
        let Some((after, arms)) = step(id, states[&id].clone()).ok_or(TooLong)? else { continue };
        for arrow in scope.graph.arrows_from(id) {
            let status = match (arrow.when, after.status.is_success()) {
                (When::Fork, _) | (When::Success, Some(false)) | (When::Failure, Some(true)) => {
                    continue;
                }
                (When::Arm(arm), _) if !arms[arm as usize] => continue,
                (When::Success, None) => Status::Code(0),
                (When::Failure, None) => Status::Failure,
                _ => after.status,
            };
            let is_after_loop = arrow.is_success.is_some() && ends_loop(scope, arrow);
            let status = if is_after_loop {
                Status::Unknown
            } else {
                arrow.is_success.map_or(status, Status::of)
            };
            let mut arriving = State { status, ..after.clone() };
            states.get(&arrow.to).inspect(|known| arriving.merge(known));
            if states
                .insert(arrow.to, arriving.clone())
                .is_none_or(|known| !is_settled(&known, &arriving))
            {
                open.insert(arrow.to);
            }
        }
    }
    Ok(states.remove(&goal))
}

/// A loop has the status of its last turn.
fn ends_loop(scope: Scope, arrow: &Arrow) -> bool {
    let is_left = |it: Site| {
        it.is_loop() && (arrow.to >= scope.graph.end() || !it.contains(scope.site(arrow.to)))
    };
    scope.site(arrow.from).lineage_in_scope().any(is_left)
}

/// Merging only adds values and dependents, and drops variables, so their numbers show a change.
fn is_settled(old: &State, new: &State) -> bool {
    let sizes = |state: &State| {
        let values: Vec<usize> =
            state.variables.values().chain(&state.output).map(|it| it.len()).collect();
        (state.status, values, state.dependent.len())
    };
    sizes(old) == sizes(new)
}

/// How one command comes out.
#[derive(Clone, Copy)]
pub struct Supposition<'p> {
    pub site: Site<'p>,
    /// A call of the function around that command, to go on from when it returns.
    pub call: Option<Site<'p>>,
    pub status: i32,
    /// The text that it leaves in the variables that it sets.
    pub text: Option<&'static str>,
    pub has_terminal: bool,
}

#[derive(Default)]
pub struct Consequences<'p> {
    /// The simple commands, and the `((…))` that assign, which may run after the supposed one; all
    /// of them if it is passed by.
    pub ran: Vec<Site<'p>>,
    /// The tests and `case` commands that look at the supposed result.
    pub decisions: Vec<Site<'p>>,
    /// Whether one of those could not be decided. The run ends there.
    pub is_undecided: bool,
    /// Whether another command than a test was given the supposed result.
    pub is_passed_on: bool,
}

impl<'p> Supposition<'p> {
    pub fn consequences(self) -> Consequences<'p> {
        let mut evaluator = Evaluator::under(Viewpoint::of(self.site.main_shell()));
        evaluator.has_terminal = Some(self.has_terminal);
        let mut run =
            Supposing { evaluator, supposition: self, found: Consequences::default(), steps: 0 };
        let end = run.through(self.call.unwrap_or(self.site), State::default());
        Consequences { is_undecided: run.found.is_undecided || end.is_err(), ..run.found }
    }
}

struct Supposing<'p> {
    evaluator: Evaluator<'p>,
    supposition: Supposition<'p>,
    found: Consequences<'p>,
    steps: usize,
}

impl<'p> Supposing<'p> {
    /// Executes the scope of the supposed command or of its call, and gives the state at its end.
    fn through(&mut self, anchor: Site<'p>, mut state: State) -> Result<Option<State>, TooLong> {
        let scope = anchor.scope();
        let (own, end) = (anchor.vertex_id(), scope.graph.end());
        // Only a test for a terminal can be known to keep a run from the command.
        if !self.supposition.has_terminal {
            let (mut arrives, ran) = (false, self.found.ran.len());
            let bypass = follow(scope, 0, state.clone(), end, |id, state| {
                arrives |= id == own || !hands_on(scope, id) && scope.site(id).contains(anchor);
                if arrives { Some(None) } else { self.step(scope, id, state) }
            });
            if !arrives {
                return bypass;
            }
            self.found.ran.truncate(ran);
        }
        // A variable that is set on only some of the ways from here keeps this value on the others.
        let setters =
            anchor.later_in_scope().take(LARGEST_RUN).filter(|it| it.subtree().len() == 1);
        let writes = setters.flat_map(writes_of);
        for write in writes.filter(|it| matches!(it.what, Written::Scalar(_))) {
            self.evaluator.allow(STEPS_FOR_A_BYSTANDER);
            let values =
                |name: &CompactString| self.evaluator.variable(anchor, name, anchor.span()).into();
            state.variables.entry(write.name).or_insert_with_key(values);
        }
        let mut is_first = true;
        follow(scope, own, state, end, |id, state| {
            if std::mem::take(&mut is_first) {
                return self.suppose(anchor, state).ok();
            }
            // A loop around the command is followed as far as its test, and not into another turn.
            let is_test_of_loop = |step: Site| {
                let around =
                    step.parent().filter(|_| step.slot() == Slot::Condition(0)).unwrap_or(step);
                around.is_loop()
                    && around.contains(anchor)
                    && (around != step || step == scope.site(id))
            };
            let is_next_turn =
                id == own || id < own && !scope.site(id).lineage_in_scope().any(is_test_of_loop);
            if is_next_turn { Some(None) } else { self.step(scope, id, state) }
        })
    }

    fn suppose(&mut self, anchor: Site<'p>, mut state: State) -> Result<Step, TooLong> {
        let Supposition { site, call, status, text, .. } = self.supposition;
        if anchor == site {
            writes_of(site).iter().for_each(|write| _ = state.variables.remove(&write.name));
            for (write, text) in
                writes_of(site).into_iter().filter_map(|write| Some((write, text?)))
            {
                state.variables.insert(
                    write.name.clone(),
                    [Value::of(PieceKind::Text, text, Origin::default())].into(),
                );
                state.dependent.insert(write.name);
            }
            state.status = Status::Code(status);
            state.dependent.insert("?".into());
        } else {
            self.evaluator.calls.borrow_mut().push(anchor);
            let Some(end) = self.through(site, state)? else { return Ok(None) };
            state = end;
            state.variables.retain(|name, _| !site.is_local(name));
        }
        let is_exempt = anchor.ignores_errexit() || call.is_some_and(Site::ignores_errexit);
        let stops = state.status.is_success() == Some(false) && !is_exempt && anchor.has_errexit();
        Ok((!stops).then(|| (state, Vec::new())))
    }

    fn step(&mut self, scope: Scope<'p>, id: VertexId, before: State) -> Option<Step> {
        self.steps += 1;
        (self.steps <= MOST_STEPS && !self.found.is_undecided).then_some(())?;
        let (site, evaluator) = (scope.site(id), &self.evaluator);
        let is_case = matches!(site.kind(), CommandKind::Case { .. });
        let is_whole = !is_case && !hands_on(scope, id);
        let parts = site.subtree().take(if is_whole { usize::MAX } else { 1 });
        let parts: Vec<Site> = parts.take_while(|it| it.function() == site.function()).collect();
        let depends = !before.dependent.is_empty()
            && parts
                .iter()
                .flat_map(|it| it.variables_read())
                .any(|name| before.dependent.contains(name));
        evaluator.allow(if depends { super::MOST_STEPS } else { STEPS_FOR_A_BYSTANDER });
        let (mut after, arms) = evaluator.step(scope, id, before.clone())?;
        if !is_case && !is_whole {
            return Some(Some((after, arms)));
        }
        after.dependent.remove("?");
        let writes = writes_of(site);
        for write in &writes {
            if let (Written::Scalar(word), false) = (write.what, write.appends) {
                after.variables.insert(
                    write.name.clone(),
                    evaluator.in_state(site, &before, || evaluator.word(site, word)).into(),
                );
            }
            _ = if depends {
                after.dependent.insert(write.name.clone())
            } else {
                after.dependent.remove(&write.name)
            };
        }
        let found = &mut self.found;
        let is_decided = if is_case {
            arms.iter().filter(|it| **it).count() == 1
        } else {
            after.status != Status::Unknown
        };
        let is_compound = site.command().simple().is_none();
        let counts = matches!(site.kind(), CommandKind::Arithmetic(_)) && !writes.is_empty();
        found.ran.extend(Some(site).filter(|it| counts && !found.ran.contains(it)));
        if site.is_test() || is_case || is_compound && depends && site.ignores_errexit() {
            found
                .decisions
                .extend(Some(site).filter(|it| depends && !found.decisions.contains(it)));
            found.is_undecided |= depends && !is_decided && (is_case || site.is_status_tested());
            // A test that the shell lacks is a fault of its own, and says nothing of the result.
            found.is_undecided |=
                depends && site.test_syntax().is_some_and(|it| !evaluator.has(site, it));
        } else if !depends || writes.is_empty() {
            found.is_passed_on |= depends;
            // What a substitution runs is a part of its command.
            let runs =
                |it: &&Site| it.command().simple().is_some() && (is_compound || **it == site);
            let new: Vec<Site> =
                parts.iter().filter(runs).filter(|it| !found.ran.contains(it)).copied().collect();
            found.ran.extend(new);
        }
        Some(Some((after, arms)))
    }
}
