//! The runners and images that hosts run a unit on.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Unit;
use crate::discover::hosts::Machine;
use crate::targets::{Placement, Program, Target, Targets, packages_with};

/// One way in which a unit gets onto a machine.
#[derive(Clone, Debug)]
pub struct Visit {
    pub machine: Arc<Machine>,
    /// All that is installed by the time that the unit ends.
    pub packages: Packages,
    /// Whether a bash had been installed when the unit's shell was started.
    pub has_own_bash: bool,
    /// The edge that leads here, and the place of its caller's visit.
    pub via: Option<(usize, usize)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Packages {
    pub names: BTreeSet<String>,
    /// Whether some are installed whose names are not known.
    pub has_unknown: bool,
    /// Whether Homebrew's GNU tools are put on `PATH` under their plain names.
    pub has_gnu_first: bool,
}

/// Where a unit runs.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    pub visits: Vec<Visit>,
    /// Whether the visits are all of its runs.
    pub is_pinned: bool,
    /// The targets that the user named, as far as they hold for it.
    pub named: Targets,
    /// Linux, where no target is named and it also runs elsewhere. Only its shells are judged.
    pub assumed: Targets,
    /// Whether its host's conditions keep it from every target in play.
    pub is_idle: bool,
}

impl Packages {
    pub fn add(&mut self, more: &Packages) {
        self.names.extend(more.names.iter().cloned());
        self.has_unknown |= more.has_unknown;
        self.has_gnu_first |= more.has_gnu_first;
    }

    /// Whether they take the place of the target's own utility.
    pub fn replace(&self, utility: &str, target: Target) -> bool {
        self.has_gnu_first && Targets::MACOS.contains(target)
            || packages_with(utility, target).iter().any(|it| self.names.contains(*it))
    }
}

impl Whereabouts {
    pub fn visited(&self) -> Targets {
        self.visits.iter().filter_map(|it| it.machine.platform.target).collect()
    }

    pub fn on(&self, target: Target) -> impl Iterator<Item = &Visit> + Clone {
        self.visits.iter().filter(move |it| it.machine.platform.target == Some(target))
    }

    /// Whether all its runs on a target are visits, and each passes the test.
    pub fn always(&self, target: Target, test: impl Fn(&Visit) -> bool) -> bool {
        !(self.named | self.assumed).contains(target)
            && self.on(target).next().is_some()
            && self.on(target).all(test)
    }

    /// Whether hosts name all its machines, so that nothing has to be guessed from its code.
    pub fn is_stated(&self) -> bool {
        self.is_pinned && self.visits.iter().all(|it| it.machine.platform.is_known)
    }
}

impl Unit {
    /// Whether `sh` is bash on all its machines, where the target has dash or ash.
    pub(super) fn has_bash_in_place_of(&self, Placement { target, shell }: Placement) -> bool {
        matches!(shell.program(), Program::Dash | Program::Ash)
            && self.whereabouts.always(target, |it| it.machine.platform.has_bash_as_sh())
    }
}
