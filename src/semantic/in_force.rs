//! What may be in force at a command, on any path to it: options, traps and `PATH`.
//!
//! A finding needs what surely holds. A fix has to survive all that may.

use std::collections::BTreeSet;

use super::commands::launch::Invocation;
use super::options::set_options;
use super::{Edge, Site, Slot, Written, calls};
use crate::syntax::{Assigned, Assignment, Part, Word};
use crate::targets::{Feature, Shell, Shells};

/// Code that runs more commands than this is taken to run any.
const MOST_COMMANDS: usize = 2000;

/// Options that no command in sight need have set: a shebang or zsh's completion can.
const STARTING_OPTIONS: [&str; 6] =
    ["unset", "pipefail", "clobber", "f", "shwordsplit", "ksharrays"];

impl<'p> Site<'p> {
    /// The options that every path has set by here, each with its state.
    pub fn sure_options(self, shell: Shell) -> Vec<(&'p str, bool)> {
        let changes = self.project.family(self.unit).flat_map(|it| self.project.option_changes(it));
        let names: BTreeSet<&str> =
            changes.map(|it| it.name.as_str()).chain(STARTING_OPTIONS).collect();
        names.into_iter().filter_map(|name| Some((name, self.option(shell, name)?))).collect()
    }

    /// The other states that some path may have given them.
    pub fn possible_options(self, shell: Shell) -> Vec<(&'p str, bool)> {
        let mut found = BTreeSet::new();
        for unit in self.project.family(self.unit) {
            for change in self.project.option_changes(unit) {
                let setter = self.project.site(unit.id, change.node);
                let is_settled = || {
                    self.option_setter(shell, &change.name).is_some_and(|(is_on, last)| {
                        let overrides = |it: Site| {
                            setter.surely_runs_before(it)
                                && it.surely_runs_before(self)
                                && !self.is_in_loop()
                        };
                        is_on == change.is_on || last.is_some_and(overrides)
                    })
                };
                let is_local = change.is_restored && shell.has(Feature::Emulation);
                let scope = setter.function().filter(|_| is_local);
                if change.shells.contains(shell) && !is_settled() && setter.may_act_on(self, scope)
                {
                    found.insert((change.name.as_str(), change.is_on));
                }
            }
        }
        found.into_iter().collect()
    }

    pub fn may_have_option(self, shells: Shells, name: &str) -> bool {
        let may_have =
            |it| self.has_option(it, name) || self.possible_options(it).contains(&(name, true));
        shells.iter().any(may_have) || self.may_inherit_option(name)
    }

    /// From a command such as `bash -e FILE`, or from a strict script that sources this library.
    fn may_inherit_option(self, name: &str) -> bool {
        let project = self.project;
        let is_given = |edge: &Edge| {
            let options = Invocation::of(edge.site(project).launched()).map(|it| it.options);
            set_options(&options.unwrap_or_default()).contains(&(name.into(), true))
        };
        matches!(name, "errexit" | "pipefail") && project.is_library(self.unit)
            || project.family(self.unit).flat_map(|it| project.edges_to(it)).any(is_given)
    }

    /// Whether a trap may be set for a condition such as `ERR`, which is named without `SIG`.
    pub fn may_be_trapped(self, condition: &str) -> bool {
        // zsh has `ZERR` for `ERR`.
        let is_it = |name: &str| {
            name.to_uppercase().trim_start_matches("SIG").trim_start_matches('Z') == condition
        };
        let names_it = |trap: &Site| {
            let mut values = trap.flags("").operands.iter().skip(1).flat_map(|it| trap.values(it));
            values.any(|value| value.constant().is_none_or(|it| it.split(' ').any(is_it)))
        };
        let hooks = [format!("TRAP{condition}"), format!("TRAPZ{condition}")];
        let hooks = hooks.iter().flat_map(|name| self.definitions(name));
        self.calls("trap").filter(names_it).chain(hooks).any(|it| it.may_act_on(self, None))
    }

    /// A command that may have taken the system's folders off `PATH` by here.
    pub fn path_replacer(self, shells: Shells) -> Option<Site<'p>> {
        let has_array = shells.any_has(Feature::LowerCaseSpecials);
        let is_path = |name: &str| name == "PATH" || has_array && name == "path";
        let keeps_tools = |word: &Word| {
            let is_old_value = |(part, _): (&Part, bool)| {
                part.parameter().is_some_and(|it| is_path(it.name) && it.operator.is_none())
            };
            let lists = |text: &str, folder| text.split(':').any(|it| it == folder);
            word.flat_parts().any(is_old_value)
                || word.constant().is_some_and(|it| lists(&it, "/usr/bin") && lists(&it, "/bin"))
        };
        let writes = ["PATH", "path"].into_iter().filter(|name| is_path(name));
        let mut lasting = writes.flat_map(|name| self.all_writes(name)).filter(|it| {
            let is_harmless = match it.write.what {
                Written::Scalar(value) => keeps_tools(value),
                Written::Array(elements) => elements.iter().any(|it| keeps_tools(&it.value)),
                Written::Declared => !it.write.is_local,
                _ => false,
            };
            let is_local = it.write.is_local || it.site.is_local(&it.write.name);
            !is_harmless
                && !it.write.appends
                && it.site.may_act_on(self, it.site.function().filter(|_| is_local))
        });
        let sets_for_one_command = |site: &Site| {
            let mut prefixes = site.command().simple().into_iter().flat_map(|it| &it.assignments);
            let replaces = |it: &Assignment| {
                is_path(it.name) && !matches!(&it.value, Assigned::Scalar(it) if keeps_tools(it))
            };
            !site.words().is_empty() && prefixes.any(replaces) && site.may_run(self)
        };
        let mut all = self.project.family(self.unit).flat_map(|it| self.project.sites(it));
        lasting.next().map(|it| it.site).or_else(|| all.find(sets_for_one_command))
    }

    /// Whether what this command sets can still hold at `later`. `scope` is the function whose
    /// return undoes it.
    fn may_act_on(self, later: Site, scope: Option<Site>) -> bool {
        // The last stage of a pipeline is no subshell in zsh.
        let is_confined = |it: &Site| it.starts_subshell() && !matches!(it.slot(), Slot::Stage(_));
        let subshell = self.lineage_in_scope().find(is_confined).and_then(Site::parent);
        let is_too_late = self.unit.id == later.unit.id
            && self.function() == later.function()
            && (self.function().is_none() || scope.is_some())
            && later.node < self.node
            && !later.is_in_loop();
        !is_too_late && subshell.or(scope).is_none_or(|it| it.may_run(later))
    }

    /// Whether `other` may run during this command or, for a definition, during a call of it.
    fn may_run(self, other: Site) -> bool {
        let roots =
            if self.function_name().is_some() { self.children().collect() } else { vec![self] };
        let commands = calls::first_in_shell(MOST_COMMANDS, roots);
        self.contains(other)
            || commands.len() == MOST_COMMANDS
            || commands.iter().any(|it| *it == other || it.runs_computed_code())
    }

    /// `eval`, or a command whose name is an expansion.
    pub(super) fn runs_computed_code(self) -> bool {
        self.name() == "eval" || self.name().is_empty() && !self.words().is_empty()
    }
}
