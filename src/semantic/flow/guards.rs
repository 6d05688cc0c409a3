//! Which shells can get to a command, given the tests and early exits before it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::truth::{Judge, Truth};
use crate::semantic::{EmbeddedAs, NodeId, Site, Slot};
use crate::syntax::{CommandKind, Connector, Element};
use crate::targets::Shells;

/// Guards lean on other guards: a flag is set under one, a function is called under another.
/// Each level may ask the level below, which cuts every cycle and keeps answers independent of
/// the order of the questions.
pub(super) const LEVELS: usize = 4;
const MOST_CALLERS: usize = 50;

/// For each command and level: 0, or one more than the bits of its reach.
#[derive(Default)]
pub struct Memo(OnceLock<Vec<[AtomicU64; LEVELS]>>, pub OnceLock<rustc_hash::FxHashSet<String>>);

impl<'p> Site<'p> {
    /// The shells that the script lets get here, whether or not they run it.
    pub fn reach(self) -> Shells {
        self.reach_at(LEVELS - 1)
    }

    /// [`Self::reach`], without the versions that a test of the version keeps away.
    pub fn exact_reach(self) -> Shells {
        self.reach()
    }

    /// The shells that run this command.
    pub fn shells(self) -> Shells {
        self.unit.runs_under & self.reach()
    }

    /// The shells that parse this command. They read a whole top-level command before they run
    /// any of it, so only an exit before that command keeps one away.
    pub fn parsing_reach(self) -> Shells {
        self.lineage().last().map_or(Shells::ALL, Site::reach)
    }

    /// Whether this command's outcome tells the shells apart.
    pub fn is_shell_test(self) -> bool {
        Judge::new(LEVELS - 1).command(self) != Truth::UNKNOWN
    }

    /// Whether the script sets this variable by shell, as it does an array base.
    pub fn is_set_by_shell(self, name: &str) -> bool {
        let own = self.reach();
        let writes = self.reaching(name).assignments;
        let before =
            writes.first().map(|it| it.site.reaching(name).assignments).unwrap_or_default();
        writes.iter().chain(&before).any(|it| {
            let mut is_telltale = false;
            it.site.command().each_word(&mut |word, _| {
                is_telltale |= word.mentions("ZSH_VERSION")
                    || word.mentions("BASH_VERSION")
                    || word.any_part(|part| {
                        part.parameter().is_some_and(|read| it.site.is_base_probe(read.name))
                    });
            });
            is_telltale
                || !(own - it.site.reach()).is_empty()
                || it.site.children().any(Site::is_shell_test)
        })
    }

    /// Whether this is an array such as `(1 0)`, which a script indexes to learn where arrays start.
    pub fn is_base_probe(self, name: &str) -> bool {
        let digit = |element: &Element| element.value.plain().map(str::to_owned);
        match self.reaching(name).assignments.first().map(|it| it.write.what) {
            Some(super::Written::Array([first, second])) => matches!(
                (digit(first).as_deref(), digit(second).as_deref()),
                (Some("1"), Some("0"))
            ),
            _ => false,
        }
    }

    fn remembered(self, level: usize) -> Option<Shells> {
        self.memo(level).load(Relaxed).checked_sub(1).map(Shells::from_bits)
    }

    fn memo(self, level: usize) -> &'p AtomicU64 {
        let code = self.unit;
        let blank = || code.index().nodes.iter().map(|_| Default::default()).collect();
        &code.flow.0.get_or_init(blank)[self.node.0 as usize][level]
    }

    pub(super) fn reach_at(self, level: usize) -> Shells {
        // A list can hold thousands of exits, so walk them in a loop rather than recursively.
        let (mut pending, mut site) = (Vec::new(), self);
        let mut reach = loop {
            if let Some(known) = site.remembered(level) {
                break known;
            }
            let Some(leaver) = site.data().previous_leaver.get() else {
                let reach = site.reach_of_list(level);
                site.memo(level).store(reach.bits() + 1, Relaxed);
                break reach;
            };
            // All the commands between two exits have the reach of the first.
            let first = site.at(NodeId(site.at(leaver).data().end));
            if site == first {
                pending.push((site, site.at(leaver)));
                site = site.at(leaver);
            } else {
                site = first;
            }
        };
        for (site, leaver) in pending.into_iter().rev() {
            let leaving = leaver.leaves(level);
            // Code after an unconditional exit is dead in every shell, which is no guard.
            if leaving != Shells::ALL {
                reach = reach - leaving;
            }
            site.memo(level).store(reach.bits() + 1, Relaxed);
        }
        reach
    }

    /// The shells that enter the list that this command is in.
    fn reach_of_list(self, level: usize) -> Shells {
        let Some(parent) = self.parent() else {
            // The guards around an `eval` or a `trap` hold for its text too.
            let shares_process =
                matches!(self.unit.embedded_as(), Some(EmbeddedAs::Eval | EmbeddedAs::Trap));
            return self
                .embedder()
                .filter(|_| shares_process)
                .map_or(Shells::ALL, |host| host.reach_at(level));
        };
        let entering = match (parent.kind(), self.slot()) {
            (CommandKind::Function(_), Slot::Body(_)) if level > 0 => {
                parent.calling_shells(level - 1)
            }
            _ => Judge::new(level).entering(parent, self.slot()),
        };
        parent.reach_at(level) & entering
    }

    fn calling_shells(self, level: usize) -> Shells {
        let mut shells = Shells::NONE;
        for (count, call) in self.callers().filter(|call| !self.contains(*call)).enumerate() {
            shells = shells | call.reach_at(level);
            if shells == Shells::ALL || count == MOST_CALLERS {
                return Shells::ALL;
            }
        }
        if shells.is_empty() { Shells::ALL } else { shells }
    }

    /// The shells that surely do not go on to the next command.
    fn leaves(self, level: usize) -> Shells {
        if !self.data().may_leave {
            return Shells::NONE;
        }
        let list =
            |slot| self.children_in(slot).fold(Shells::NONE, |all, it| all | it.leaves(level));
        let judge = Judge::new(level);
        match self.kind() {
            CommandKind::Simple(_) if self.name() == "exec" && self.arguments().is_empty() => {
                Shells::NONE
            }
            CommandKind::Simple(_) => Shells::ALL,
            CommandKind::Group(_) => list(Slot::Body(0)),
            CommandKind::If { .. } | CommandKind::Case { .. } => {
                let choices = judge.choices(self);
                let staying =
                    (0..).zip(&choices).map(|(n, &entering)| entering - list(Slot::Body(n)));
                Shells::ALL - staying.fold(Shells::NONE, |all, it| all | it)
            }
            CommandKind::AndOr { connectors, .. } => {
                let mut going = Truth { yes: Shells::ALL, no: Shells::NONE };
                let connectors = std::iter::once(&Connector::And).chain(*connectors);
                for (&connector, operand) in connectors.zip(self.children()) {
                    let (truth, leaving) = (judge.command(operand), operand.leaves(level));
                    // `return 2>/dev/null || exit` leaves either way.
                    going = going.then(
                        connector,
                        Truth { yes: truth.yes - leaving, no: truth.no - leaving },
                    );
                }
                Shells::ALL - going.yes - going.no
            }
            _ => Shells::NONE,
        }
    }
}
