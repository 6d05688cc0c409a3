//! Which shells can get to a command, given the tests and early exits before it.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::cfg::{Arrow, Scope, VertexId, When};
use super::evaluate::Evaluator;
use super::{Edge, EmbeddedAs, Site, Unit, Written, budget};
use crate::syntax::CommandKind;
use crate::targets::{self, Feature, Shell, Shells, Target};

const MOST_CALLERS: usize = 50;
/// In commands. A larger function is not taken for one that checks the shell and exits.
const LARGEST_GUARD: usize = 40;

/// Guards lean on other guards: a flag is set under one, a function is called under another.
/// Each level may ask the level below, which cuts every cycle and keeps answers independent of
/// the order of the questions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Level {
    height: u8,
    /// With a target, tests of the system are guards too.
    pub target: Option<Target>,
}

const TOP_LEVEL: Level = Level { height: 3, target: None };

impl Level {
    pub fn top(target: Target) -> Level {
        Level { target: Some(target), ..TOP_LEVEL }
    }

    fn below(self) -> Option<Level> {
        Some(Level { height: self.height.checked_sub(1)?, ..self })
    }
}

/// One shell's view of the script, with the guards of one level.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Viewpoint {
    pub shell: Shell,
    pub level: Level,
}

impl Viewpoint {
    pub fn of(shell: Shell) -> Viewpoint {
        Viewpoint { shell, level: TOP_LEVEL }
    }

    pub fn on(target: Option<Target>, shell: Shell) -> Viewpoint {
        Viewpoint { shell, level: Level { target, ..TOP_LEVEL } }
    }

    pub fn below(self) -> Option<Viewpoint> {
        Some(Viewpoint { level: self.level.below()?, ..self })
    }

    pub fn gets_to(self, site: Site) -> bool {
        site.reach_at(self.level).contains(self.shell)
    }
}

/// For a test, the shells in which it can succeed and fail; for a `case`, those that can pick each
/// arm. `None` where the shell plays no part: `DEBUG=0` is a setting, and guards nothing.
type Outcomes = Option<Arc<[Shells]>>;

/// By vertex and level.
#[derive(Default)]
pub(super) struct ReachMemo {
    shells: Mutex<FxHashMap<(VertexId, Level), Shells>>,
    outcomes: Mutex<FxHashMap<(VertexId, Level), Outcomes>>,
}

impl<'p> Site<'p> {
    /// The shells that the script lets get here, whether or not they run it. One counts if any
    /// version of it does.
    pub fn reach(self) -> Shells {
        self.exact_reach().in_any_version()
    }

    /// [`Self::reach`], without the versions that a test of the version keeps away.
    pub fn exact_reach(self) -> Shells {
        self.reach_at(TOP_LEVEL)
    }

    /// The shells that run this command.
    pub fn shells(self) -> Shells {
        self.unit.runs_under & self.reach()
    }

    /// Like [`Self::shells`], where a file of no known shell may run under any.
    pub(super) fn may_run_under(self, Viewpoint { shell, level }: Viewpoint) -> bool {
        let mut running = self.unit.runs_under;
        // Paths are resolved before shells are given out, but a start-up file's is known by then.
        if running.is_empty() && self.project.sourcing_sites(self.unit).next().is_none() {
            running = self.unit.named_for.into_iter().collect();
        }
        (running.is_empty() || running.contains(shell.usual()))
            && self.reach_at(level).in_any_version().contains(shell)
    }

    /// The shells that parse this command. They read a whole top-level command before they run
    /// any of it, so only an exit before that command keeps one away.
    pub fn parsing_reach(self) -> Shells {
        self.lineage().last().map_or(Shells::ALL, Site::reach)
    }

    pub(super) fn reach_at(self, level: Level) -> Shells {
        let scope = self.scope();
        let id = self.vertex_id();
        budget::shared(|| scope.reach(id, level))
    }

    /// The shells that do not run this command, as `reader` sees it. To another file, a shell that
    /// exits before the command is simply gone.
    pub(super) fn bypassed_by(self, reader: Site, level: Level) -> Shells {
        let (scope, missing) = (self.scope(), Shells::ALL - self.reach_at(level));
        if missing.is_empty() || scope.function.is_some() || self.unit.id == reader.unit.id {
            return missing;
        }
        missing & budget::shared(|| scope.reach(scope.graph.end(), level))
    }

    /// Whether the script sets this variable by shell, as it does an array base.
    pub fn is_set_by_shell(self, name: &str) -> bool {
        let own = self.reach();
        let writes = self.reaching(name).assignments;
        let before =
            writes.first().map(|it| it.site.reaching(name).assignments).unwrap_or_default();
        writes.iter().chain(&before).any(|it| {
            let tells = |name: &&str| targets::tells_version(name) || it.site.is_base_probe(name);
            it.site.variables_read().iter().any(tells)
                || !(own - it.site.reach()).is_empty()
                || it.site.subtree().skip(1).any(|inner| inner.outcomes(TOP_LEVEL).is_some())
        })
    }

    /// Whether this is an array such as `(1 0)`, which a script indexes to learn where arrays start.
    pub fn is_base_probe(self, name: &str) -> bool {
        let latest = self.reaching(name).assignments.first().map(|it| it.write.what);
        matches!(latest, Some(Written::Array([first, second]))
            if first.value.plain() == Some("1") && second.value.plain() == Some("0"))
    }

    /// Whether this test, or `case`, is known to come out in one way under each of these shells.
    pub fn is_decided_for(self, shells: Shells) -> bool {
        self.outcomes(TOP_LEVEL).is_some_and(|outcomes| {
            shells.iter().all(|shell| outcomes.iter().filter(|it| it.contains(shell)).count() == 1)
        })
    }

    pub(super) fn outcomes(self, level: Level) -> Outcomes {
        let evaluate = |shell| {
            let evaluator = Evaluator::under(Viewpoint { shell, level });
            (evaluator.outcomes(self), evaluator)
        };
        // Up to its first look at the shell, an evaluation goes the same way in each.
        let (first, evaluator) = evaluate(Shells::ALL.first()?);
        if !evaluator.has_asked_shell() {
            return None;
        }
        let mut outcomes = vec![Shells::NONE; first.len()];
        for (count, shell) in Shells::ALL.iter().enumerate() {
            let is_alike = count == 0
                || !evaluator.has_seen_shell() && self.test_syntax().is_none_or(|it| shell.has(it));
            let possible = if is_alike { first.clone() } else { evaluate(shell).0 };
            for (shells, _) in outcomes.iter_mut().zip(possible).filter(|it| it.1) {
                *shells = *shells | shell.into();
            }
        }
        // A `[[` or `((` that decides nothing where it exists is a fault elsewhere, and no guard.
        let Some(needs) = self.test_syntax() else { return Some(outcomes.into()) };
        let decided = Shells::ALL - (outcomes[0] & outcomes[1]);
        (decided.any_has(needs) || !self.command().redirects.is_empty()).then(|| outcomes.into())
    }

    /// What a shell needs for this `[[` or `((`.
    pub fn test_syntax(self) -> Option<Feature> {
        match self.kind() {
            CommandKind::Test(_) => Some(Feature::DoubleBrackets),
            CommandKind::Arithmetic(_) => Some(Feature::ArithmeticCommand),
            _ => None,
        }
    }

    /// The shells that call this function definition, by name or as a callback.
    fn calling_shells(self, level: Level) -> Shells {
        let calls = self.callers().filter(|call| !self.contains(*call));
        let calls = calls.map(|call| (call, Shells::ALL)).chain(self.registrations());
        let mut shells = None;
        for (count, (call, able)) in calls.enumerate() {
            shells = Some(shells.unwrap_or(Shells::NONE) | call.reach_at(level) & able);
            if shells == Some(Shells::ALL) || count == MOST_CALLERS {
                return Shells::ALL;
            }
        }
        let Some(shells) = shells.or_else(|| self.completing_shells()) else { return Shells::ALL };
        self.computed_callers().fold(shells, |shells, call| shells | call.reach_at(level))
    }

    /// Whether the function that this command calls, or a file that it sources, may end some shells
    /// and let others go on. The graph is built on this, so it can only ask the tree.
    pub(super) fn may_stop_a_shell(self) -> bool {
        let exits = |it: Site| matches!(it.name(), "exec" | "exit");
        let dies =
            |it: Site| it.callee().is_some_and(|it| it.subtree().take(LARGEST_GUARD).any(exits));
        let stops = |function: Site| {
            function.unit.may_stop_a_shell()
                && function.subtree().len() <= LARGEST_GUARD
                && targets::may_ask_for_shell(function.text(function.span()).as_bytes())
                && function.subtree().any(|it| exits(it) || dies(it))
        };
        match self.name() {
            "." | "source" => self.sourced().flatten().any(|unit| {
                let inner = self.project.edges_from(unit).filter(|it| it.shares_process());
                let mut inner = inner.filter_map(Edge::unit).map(|id| self.project.unit(id));
                unit.may_stop_a_shell() || inner.any(|it| it.is_file() && it.may_stop_a_shell())
            }),
            name => !targets::is_common_builtin(name) && self.callee().is_some_and(stops),
        }
    }

    /// The files that this command may source; `None` for one that is not known.
    fn sourced(self) -> impl Iterator<Item = Option<&'p Unit>> {
        let known = |edge: &Edge| edge.unit().filter(|_| !edge.is_guessed);
        self.edges().map(move |edge| known(edge).map(|id| self.project.unit(id)))
    }

    /// The shells that come back from such a function or file.
    fn surviving_shells(self, level: Level) -> Shells {
        let at_end = |scope: Scope| scope.reach(scope.graph.end(), level);
        if let Some(function) = self.callee() {
            return at_end(Scope::of(function, Some(function)));
        }
        let first = |unit: Option<&'p Unit>| self.project.top_level(unit?).next();
        self.sourced().map(|it| first(it).map_or(Shells::ALL, |it| at_end(it.scope()))).collect()
    }
}

impl Scope<'_> {
    /// The shells that get to an arrow and take it.
    pub(super) fn taking(self, arrow: &Arrow, level: Level) -> Shells {
        budget::shared(|| self.reach(arrow.from, level) & self.passing(arrow, level))
    }

    fn reach(self, id: VertexId, level: Level) -> Shells {
        let graph = self.graph;
        let memo = || graph.reach.shells.lock().expect("no holder panics");
        let key = |id| (graph.vertex(id).same_paths_as, level);
        let known = |id| memo().get(&key(id)).copied();
        // A scope can hold thousands of exits, so this keeps a stack of its own.
        let mut pending = Vec::new();
        loop {
            if let Some(shells) = known(id) {
                return shells;
            }
            let next = pending.pop().unwrap_or(key(id).0);
            // No shell comes round a loop that has not entered it.
            let arrows = graph.arrows_to(next).filter(|it| it.from < next);
            let unknown = arrows.clone().filter(|it| known(it.from).is_none());
            let unknown: Vec<VertexId> = unknown.map(|it| key(it.from).0).collect();
            if !unknown.is_empty() {
                pending.push(next);
                pending.extend(unknown);
            } else if known(next).is_none() {
                let taking =
                    |it: &Arrow| known(it.from).unwrap_or_default() & self.passing(it, level);
                let shells =
                    if next == 0 { self.entering(level) } else { arrows.map(taking).collect() };
                memo().insert((next, level), shells);
            }
        }
    }

    fn entering(self, level: Level) -> Shells {
        match (self.function, level.below()) {
            (Some(function), Some(below)) => {
                function.reach_at(level) & function.calling_shells(below)
            }
            (Some(function), None) => function.reach_at(level),
            // The guards around an `eval` or a `trap` hold for its text too.
            (None, _) => match (self.unit().embedded_as(), self.embedder()) {
                (Some(EmbeddedAs::Eval | EmbeddedAs::Trap), Some(site)) => site.reach_at(level),
                _ => Shells::ALL,
            },
        }
    }

    fn passing(self, arrow: &Arrow, level: Level) -> Shells {
        let source = self.site(arrow.from);
        let surviving = || match level.below() {
            Some(below) if self.graph.vertex(arrow.from).may_stop_a_shell => {
                source.surviving_shells(below)
            }
            Some(_) | None => Shells::ALL,
        };
        let outcome = match arrow.when {
            _ if !arrow.is_possible => return Shells::NONE,
            When::Success => 0,
            When::Failure => 1,
            When::Arm(arm) => arm as usize,
            When::Always => return surviving(),
            When::Fork | When::Pass | When::Leaves => return Shells::ALL,
        };
        let memo = || self.graph.reach.outcomes.lock().expect("no holder panics");
        let known = memo().get(&(arrow.from, level)).cloned();
        let outcomes = known.unwrap_or_else(|| {
            let outcomes = source.outcomes(level);
            memo().insert((arrow.from, level), outcomes.clone());
            outcomes
        });
        outcomes.map_or(Shells::ALL, |it| it[outcome]) & surviving()
    }
}
