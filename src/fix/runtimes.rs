//! Where a rewrite has to work: in this machine's shells, and on the targets of its file.

use itertools::Itertools;

use crate::checks::rewrite::Fault;
use crate::prove::Runtime;
use crate::prove::compare::ShellRunner;
use crate::semantic::Unit;
use crate::targets::{Placement, Shell, Target};

/// The shells of the fault that any machine is expected to have, with the reference first.
pub fn usual(fault: Fault) -> impl Iterator<Item = Runtime> {
    let others = (fault.shells.usual() - fault.reference.into()).iter();
    std::iter::once(fault.reference).chain(others).map(Runtime::from)
}

/// The rest of those that get to the code. Their programs may not be here.
pub fn of_targets(fault: Fault, runner: &ShellRunner) -> Vec<Runtime> {
    let gets_here = |it: &Runtime| {
        let placement = it.target.map(|target| Placement { target, shell: it.shell });
        fault.shells.contains(it.shell) || placement.is_some_and(|it| fault.site.runs_at(it))
    };
    of_file(fault.site.unit, runner).into_iter().filter(gets_here).collect()
}

/// The shells of a file on its targets, but for those that a run with no target covers.
pub fn of_file(unit: &Unit, runner: &ShellRunner) -> Vec<Runtime> {
    let oldest = unit.oldest_bash.map(|shell: Shell| Placement { target: Target::Linux, shell });
    let is_covered =
        |it: &Placement| it.shell == it.shell.usual() && runner.is_this_machine(it.target);
    let placements = unit.placements.iter().copied().chain(oldest);
    placements.filter(|it| !is_covered(it)).map(Runtime::from).collect_vec()
}
