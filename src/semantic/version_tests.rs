//! Tests of bash's version that may turn an old one away, beyond what the evaluator can show.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Branches, NodeId, Site, Unit, budget};
use crate::syntax::CommandKind;
use crate::targets::Shell;

/// Through how many variables a version is followed to its test.
const MOST_HANDOVERS: usize = 3;

impl<'p> Site<'p> {
    /// A command after which the script may run under a later version than this one, or not at all.
    pub fn version_test(self, old: Shell) -> Option<Site<'p>> {
        let (project, unit) = (self.project, self.unit);
        let tests = |unit: &'p Unit| {
            self.version_tests_in(unit).iter().map(|&it| project.site(unit.id, it))
        };
        let is_open = |test: Site| !test.is_decided_for(old.into());
        let on_the_way = || {
            let is_one = |site: Site| self.version_tests_in(site.unit).contains(&site.node);
            self.condition_where(&|it| is_one(it.site) && is_open(it.site)).map(|it| it.site)
        };
        let is_stopped = |unit: &'p Unit| {
            project.top_level(unit).last().is_some_and(|it| !it.exact_reach().contains(old))
        };
        let may_leave = |test: &Site<'p>| {
            test.ways_out(old).iter().any(|way| match way.name() {
                "exec" => true,
                "return" => way
                    .function()
                    .into_iter()
                    .flat_map(Site::callers)
                    .any(|it| it.has_errexit() && !it.is_status_tested()),
                // A function that is called by a computed name may only run after the test.
                _ => is_open(*test) || self.function().is_some() && is_stopped(test.unit),
            })
        };
        // A library that nothing in sight loads is most likely loaded by the project's program.
        let in_project = || {
            let is_loose = project.edges_to(unit).next().is_none()
                && (unit.shebang.is_none() || project.is_library(unit));
            let others = project.units.iter().filter(|it| {
                is_loose && it.id != unit.id && it.source.work_tree == unit.source.work_tree
            });
            others.flat_map(tests).find(|it| it.ways_out(old).iter().any(|it| it.exits()))
        };
        on_the_way()
            .or_else(|| project.family(unit).flat_map(tests).find(may_leave))
            .or_else(|| self.calls("exec").find(|it| it.may_start_other_bash(old)))
            .or_else(in_project)
    }

    /// `exec "$found" "$0"`, or the same with the path of a bash that somebody has installed.
    fn may_start_other_bash(self, old: Shell) -> bool {
        let [program, rest @ ..] = self.flags("a").operands else { return false };
        let is_other = |path: &str| path.ends_with("/bash") && path != "/bin/bash";
        rest.iter().any(|it| it.mentions("0") || it.mentions("BASH_SOURCE"))
            && program.constant().is_none_or(|it| is_other(&it))
            && self.exact_reach().contains(old)
    }

    pub(super) fn may_test_version(self) -> bool {
        let any = || self.project.family(self.unit).any(|it| !self.version_tests_in(it).is_empty());
        *self.unit.memo.may_test_version.get_or_init(any)
    }

    fn version_tests_in(self, unit: &Unit) -> &[NodeId] {
        static NAMES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("BASH_VERS|bash\"? --version").expect("the pattern is valid")
        });
        unit.memo.version_tests.get_or_init(|| {
            if !NAMES.is_match(&unit.source.text) {
                return Vec::new();
            }
            let is_test = |it: &Site| it.decides() && it.looks_at_version(MOST_HANDOVERS);
            budget::shared(|| self.project.sites(unit).filter(is_test).map(|it| it.node).collect())
        })
    }

    fn looks_at_version(self, handovers: usize) -> bool {
        let asks = |it: Site| {
            it.reads("BASH_VERSINFO")
                || it.reads("BASH_VERSION")
                || it.launched().len() == 2
                    && it.launched()[1].plain() == Some("--version")
                    && super::trace::program(it) == "bash"
        };
        let holds_it = |name: &&str| {
            let mut writes = self.project.writes(self.unit, name).iter().take(4);
            handovers > 0 && writes.any(|it| self.at(it.node).looks_at_version(handovers - 1))
        };
        let mut substituted = self
            .children()
            .filter(|it| matches!(it.slot(), super::Slot::Substitution(_)))
            .flat_map(Site::subtree);
        asks(self) || substituted.any(asks) || self.variables_read().iter().any(holds_it)
    }

    /// The commands that end the run or the function in failure, of those that this test picks for a shell.
    fn ways_out(self, shell: Shell) -> Vec<Site<'p>> {
        let statement = match self.kind() {
            CommandKind::Case { .. } => Some(self),
            _ => Branches::of(self).map(|it| it.statement),
        };
        let fails = |it: Site| it.arguments().first().is_some_and(|it| it.plain() != Some("0"));
        let is_way_out = |it: &Site| {
            let reach = it.exact_reach();
            (it.exits() || it.name() == "return" && fails(*it))
                && reach.contains(shell)
                && !(reach.contains(shell.usual()) && self.is_decided_for(shell.into()))
        };
        statement.into_iter().flat_map(Site::subtree).filter(is_way_out).collect()
    }
}
