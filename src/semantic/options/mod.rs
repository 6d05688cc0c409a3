//! Shell options in force: `set`, `shopt`, `setopt` and `emulate`, each with its scope.

mod changes;
mod mentions;

use std::sync::{Arc, Mutex, OnceLock};

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::changes::OptionChange;
use self::changes::emulation;
pub(super) use self::changes::set_options;
use super::cfg::{Scope, Start};
use super::commands::launch::Invocation;
use super::family::Mention;
use super::guards::Viewpoint;
use super::{EmbeddedAs, NodeId, Project, Site, Slot, Unit, UnitId, budget};
use crate::syntax::{CommandKind, Primary, Unary};
use crate::targets::{Dialect, Feature, Shell};

/// How far the search goes through callers, helpers and sourced files.
const MOST_DEPTH: usize = 5;
const MOST_CALLERS: usize = 12;

#[derive(Default)]
pub(super) struct OptionMemo {
    /// The functions that `complete -F` names.
    completers: OnceLock<FxHashSet<String>>,
    events: Mutex<FxHashMap<(CompactString, Viewpoint), Events>>,
}

type Events = Arc<[Event]>;

/// A command after which an option is on or off.
#[derive(Clone, Copy)]
struct Event {
    function: Option<NodeId>,
    node: NodeId,
    is_on: bool,
    /// The command that makes the change, which may be in a function or a file that this one runs.
    setter: (UnitId, NodeId),
}

impl<'p> Site<'p> {
    /// Whether the script has turned an option on or off by here; `None` leaves the default.
    /// `set -u` is `unset` off, as zsh names it.
    pub fn option(self, shell: Shell, name: &str) -> Option<bool> {
        self.option_setter(shell, name).map(|(is_on, _)| is_on)
    }

    /// With the options that are in force here.
    pub fn has_feature(self, shell: Shell, feature: Feature) -> bool {
        self.has_feature_from(Viewpoint::of(shell), feature)
    }

    pub(super) fn has_feature_from(self, viewpoint: Viewpoint, feature: Feature) -> bool {
        let is_in =
            |(option, state)| self.setting(viewpoint, option).is_some_and(|it| it.0 == state);
        viewpoint.shell.has(feature) != feature.switches(viewpoint.shell).any(is_in)
    }

    pub fn has_errexit(self) -> bool {
        self.has_option(self.main_shell(), "errexit")
    }

    pub fn has_nounset(self) -> bool {
        self.option(self.main_shell(), "unset") == Some(false)
    }

    pub fn has_option(self, shell: Shell, name: &str) -> bool {
        self.option(shell, name) == Some(true)
    }

    /// The state, with the command that set it unless a shell was started with it.
    pub fn option_setter(self, shell: Shell, name: &str) -> Option<Setting<'p>> {
        self.setting(Viewpoint::of(shell), name)
    }

    /// A quick look, for whether anything in this process sets the option at all.
    pub fn may_set_option(self, name: &str) -> bool {
        self.is_ever_changed(name) || self.option(self.main_shell(), name).is_some()
    }

    fn is_ever_changed(self, name: &str) -> bool {
        let mut members = self.project.members_that(self.unit, Mention::SetsOption, name);
        members.any(|unit| !self.project.changes_of_option(unit, name).is_empty())
    }

    fn setting(self, viewpoint: Viewpoint, name: &str) -> Option<Setting<'p>> {
        let search = Search { viewpoint, name, project: self.project };
        let setting = if self.is_ever_changed(name) {
            search.at(self, 0)
        } else {
            search.started_with(self.unit, 0)
        };
        setting.or_else(|| {
            let (_, is_on) = emulation("sh")
                .find(|it| it.0 == name && viewpoint.shell.has(Feature::Emulation))?;
            self.is_in_bash_completion(0).then_some((is_on, None))
        })
    }

    /// zsh's `bashcompinit` runs the functions that `complete -F` names under `emulate sh`.
    fn is_in_bash_completion(self, depth: usize) -> bool {
        let completers = self.unit.memo.options.completers.get_or_init(|| {
            budget::shared(|| {
                let named = |it: Site| Some(it.flags("oAGWFCXPS").value('F')?.plain()?.to_owned());
                self.calls_in_unit("complete").filter_map(named).collect()
            })
        });
        let Some(function) =
            self.function().filter(|_| !completers.is_empty() && depth < MOST_DEPTH)
        else {
            return false;
        };
        function.function_name().is_some_and(|name| completers.contains(name))
            || function.callers().next().is_some_and(|call| call.is_in_bash_completion(depth + 1))
    }
}

type Setting<'p> = (bool, Option<Site<'p>>);

#[derive(Clone, Copy)]
struct Search<'p, 'n> {
    project: &'p Project,
    viewpoint: Viewpoint,
    name: &'n str,
}

impl<'p> Search<'p, '_> {
    fn at(self, site: Site<'p>, depth: usize) -> Option<Setting<'p>> {
        if depth > MOST_DEPTH {
            return None;
        }
        if let Some(setting) = self.in_scope(site, site.function(), Start::Before(site.vertex_id()))
        {
            return Some(setting);
        }
        let Some(function) = site.function() else { return self.inherited(site.unit, depth) };
        if function.function_name().is_none() {
            return self.at(function, depth);
        }
        let callers = function.callers().filter(|call| !function.contains(*call));
        self.shared_by(callers, depth)
            .or_else(|| self.in_scope(site, None, Start::FallingOff))
            .or_else(|| self.inherited(site.unit, depth))
    }

    /// The setting that holds at every one of the sites that this shell gets to.
    fn shared_by(self, sites: impl Iterator<Item = Site<'p>>, depth: usize) -> Option<Setting<'p>> {
        let mut sites = sites.filter(|it| self.gets_to(*it)).take(MOST_CALLERS >> depth.min(2));
        let first = self.at(sites.next()?, depth + 1)?;
        sites
            .all(|site| self.at(site, depth + 1).is_some_and(|it| it.0 == first.0))
            .then_some(first)
    }

    fn inherited(self, unit: &'p Unit, depth: usize) -> Option<Setting<'p>> {
        let callers = || self.shared_by(self.project.sourcing_sites(unit), depth);
        self.started_with(unit, MOST_DEPTH).or_else(callers)
    }

    /// What a shebang, a shell's own arguments or `emulate -c` sets, here or in a caller.
    fn started_with(self, unit: &'p Unit, depth: usize) -> Option<Setting<'p>> {
        let host = unit.embedding.as_ref().map(|it| self.project.site(it.site.0, it.site.1));
        let started_with = match host.and_then(|host| Invocation::of(host.launched())) {
            Some(invocation) => invocation.options,
            None => unit.shebang.iter().flat_map(|shebang| shebang.options.clone()).collect(),
        };
        let caller = self.project.sourcing_sites(unit).next();
        let own = || set_options(&started_with).into_iter().rfind(|it| it.0 == self.name);
        // `emulate sh -c 'code'` holds for that code alone.
        let emulated = || {
            let mode =
                host.filter(|it| it.name() == "emulate")?.flags("").operands.first()?.constant()?;
            emulation(&mode)
                .find(|it| it.0 == self.name && self.viewpoint.shell.has(Feature::Emulation))
        };
        let given = |(_, is_on)| (is_on, None);
        emulated().map(given).or_else(|| match caller {
            Some(caller) => {
                (depth < MOST_DEPTH).then(|| self.started_with(caller.unit, depth + 1))?
            }
            None => own().map(given),
        })
    }

    /// Whether any version of the shell gets there.
    fn gets_to(self, site: Site) -> bool {
        !(site.reach_at(self.viewpoint.level) & self.viewpoint.shell.any_version()).is_empty()
    }

    /// The setting that a function or a top level has made on every path to `start`. Where the
    /// paths disagree, the changes that only some of them make do not count.
    fn in_scope(
        self,
        site: Site<'p>,
        function: Option<Site<'p>>,
        start: Start,
    ) -> Option<Setting<'p>> {
        let (all, scope) = (self.events(site), function.map(|it| it.node));
        let events = &all[all.partition_point(|it| it.function < scope)
            ..all.partition_point(|it| it.function <= scope)];
        let mut found: Vec<Event> = Vec::new();
        let visit = |own: &[Event], is_fork: bool| {
            let is_past = |it: &&Event| {
                !is_fork && (matches!(start, Start::FallingOff) || !site.at(it.node).contains(site))
            };
            own.iter().rfind(is_past).inspect(|it| found.push(**it)).is_some()
        };
        let search = |_| {
            Scope::of(site, function).search_back(
                start,
                Some(self.viewpoint),
                (events, |it| it.node),
                visit,
            )
        };
        let outcome = events.first().map(search)?;
        let earliest = found.iter().min_by_key(|it| it.node).filter(|_| !outcome.is_open)?;
        Some((earliest.is_on, Some(self.project.site(earliest.setter.0, earliest.setter.1))))
    }

    /// Those of the unit that `site` is in, by function and then in order.
    fn events(self, site: Site<'p>) -> Arc<[Event]> {
        let memo = || site.unit.memo.options.events.lock().expect("no holder panics");
        let key = (self.name.into(), self.viewpoint);
        let known = memo().get(&key).cloned();
        known.unwrap_or_else(|| {
            let mut events = budget::shared(|| self.gather(site));
            events.sort_by_key(|it| (it.function, it.node));
            memo().entry(key).or_insert(events.into()).clone()
        })
    }

    fn gather(self, site: Site<'p>) -> Vec<Event> {
        let (project, mut events) = (self.project, Vec::new());
        let mut add = |at: Site, (change, setter): (&OptionChange, Site)| {
            // A change under a test of the shell or of the option holds wherever it is needed.
            let around = at
                .lineage_in_scope()
                .skip(1)
                .filter(|it| is_choice(*it))
                .take_while(|it| asks_about_shell(*it));
            for place in std::iter::once(at).chain(around).filter(|_| self.gets_to(at)) {
                let (function, setter) =
                    (place.function().map(|it| it.node), (setter.unit.id, setter.node));
                events.push(Event { function, node: place.node, is_on: change.is_on, setter });
            }
        };
        self.changes(site.unit).for_each(|change| add(change.1, change));
        for member in project.members_that(site.unit, Mention::SetsOptionOnCall, self.name) {
            let is_restored =
                |it: &OptionChange| it.is_restored && self.viewpoint.shell.has(Feature::Emulation);
            let lasting: Vec<_> =
                self.changes(member).filter(|it| !is_restored(it.0) && self.lasts(it.1)).collect();
            for last in
                lasting.chunk_by(|a, b| a.0.function == b.0.function).filter_map(<[_]>::last)
            {
                let name = last.1.function().and_then(Site::function_name).unwrap_or_default();
                site.calls_in_unit(name)
                    .filter(|it| it.function() != last.1.function())
                    .for_each(|call| add(call, *last));
            }
        }
        for edge in project.edges_from(site.unit).filter(|it| it.shares_process()) {
            let target = edge.unit().map(|id| project.unit(id));
            let target = target
                .filter(|it| it.id != site.unit.id && it.embedded_as() != Some(EmbeddedAs::Trap));
            target
                .and_then(|it| self.left_by(it))
                .into_iter()
                .for_each(|change| add(edge.site(project), change));
        }
        events
    }

    fn changes(
        self,
        unit: &'p Unit,
    ) -> impl DoubleEndedIterator<Item = (&'p OptionChange, Site<'p>)> {
        let all = self.project.changes_of_option(unit, self.name).iter();
        all.filter(move |it| it.shells.contains(self.viewpoint.shell))
            .map(move |it| (it, self.project.site(unit.id, it.node)))
    }

    fn lasts(self, change: Site) -> bool {
        change.has_lasting_effect() && self.gets_to(change)
    }

    /// The last change at the top level of a sourced unit, or else of one that it sources.
    fn left_by(self, unit: &'p Unit) -> Option<(&'p OptionChange, Site<'p>)> {
        let members = self.project.members_that(unit, Mention::SetsOption, self.name);
        let mut loaded = members.take_while(|it| self.project.loads(unit, it));
        loaded.find_map(|it| {
            self.changes(it).rfind(|(change, site)| change.function.is_none() && self.lasts(*site))
        })
    }
}

fn is_choice(site: Site) -> bool {
    matches!(
        site.kind(),
        CommandKind::If { .. } | CommandKind::Case { .. } | CommandKind::AndOr { .. }
    )
}

/// Whether the first test of a choice seems to be about the shell or its options, in a way that
/// the evaluator may be unable to decide.
fn asks_about_shell(choice: Site) -> bool {
    let is_hint = |name: &str| {
        let name = name.to_ascii_lowercase();
        matches!(&*name, "-" | "set")
            || ["shell", "opt", "bash", "zsh"].iter().any(|hint| name.contains(hint))
    };
    let asks = |site: Site| {
        let mut names_shell = false;
        site.command().each_word(&mut |word, _| {
            names_shell |= word
                .constant()
                .is_some_and(|it| Dialect::of_program(it.trim_matches('*')).is_some());
        });
        let is_option_test =
            |it: &Primary| matches!(it, Primary::Unary { kind: Unary::OptionIsOn, .. });
        names_shell
            || is_hint(site.name())
            || site.variables_read().into_iter().any(is_hint)
            || site.command().primaries().iter().any(is_option_test)
    };
    let tests = choice.children().take_while(|it| {
        matches!(it.slot(), Slot::Condition(0) | Slot::Operand(0) | Slot::Substitution(_))
    });
    asks(choice) || tests.flat_map(Site::subtree).any(asks)
}
