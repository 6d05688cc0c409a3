//! The tmux calls that a script can meet: its own, and those of the files that share its shell.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::panes;
use super::tmux::Tmux;
use crate::semantic::{Project, Unit, calls};

/// How many files of a family are searched.
const MOST_FILES: usize = 12;

/// Rules compare each call with the others, so this looks them up by session.
pub struct Sight<'p> {
    pub calls: Vec<Tmux<'p>>,
    by_session: OnceCell<BTreeMap<String, Vec<usize>>>,
    participants: OnceCell<Vec<usize>>,
    programs: OnceCell<BTreeSet<String>>,
    keeps_dead_panes: OnceCell<bool>,
}

impl<'p> Sight<'p> {
    pub fn of(project: &'p Project, file: &'p Unit) -> Sight<'p> {
        let files = project.family(file).filter(|it| it.is_file()).take(MOST_FILES);
        let units = files.flat_map(|it| calls::with_embedded(project, it));
        let calls = units.flat_map(|unit| Tmux::in_unit(project, unit)).collect();
        let (by_session, participants, programs, keeps_dead_panes) = Default::default();
        Sight { calls, by_session, participants, programs, keeps_dead_panes }
    }

    fn by_session(&self) -> &BTreeMap<String, Vec<usize>> {
        self.by_session.get_or_init(|| {
            let mut positions: BTreeMap<String, Vec<usize>> = BTreeMap::new();
            for (position, call) in self.calls.iter().enumerate() {
                call.sessions()
                    .iter()
                    .for_each(|it| positions.entry(it.clone()).or_default().push(position));
            }
            positions
        })
    }

    /// The calls that name a session which this one names.
    pub fn sharing<'s>(&'s self, tmux: &'s Tmux) -> impl Iterator<Item = &'s Tmux<'p>> {
        let positions =
            tmux.sessions().iter().filter_map(|name| self.by_session().get(name)).flatten();
        positions.map(|&position| &self.calls[position])
    }

    /// The `new-session` calls whose name begins so, each with that name, in the order of the names.
    pub fn creations_of(&self, prefix: &str) -> impl Iterator<Item = (&str, &Tmux<'p>)> {
        let names = self
            .by_session()
            .range(prefix.to_owned()..)
            .take_while(move |it| it.0.starts_with(prefix));
        let calls = names.flat_map(|(name, positions)| {
            positions.iter().map(|&it| (name.as_str(), &self.calls[it]))
        });
        calls.filter(|(_, call)| call.is("new-session"))
    }

    pub fn has_creation(&self) -> bool {
        self.calls.iter().any(|it| it.is("new-session"))
    }

    /// The calls that give a pane work to do.
    pub fn participants(&self) -> impl Iterator<Item = &Tmux<'p>> {
        let find = || {
            (0..self.calls.len()).filter(|&it| panes::starts_participant(&self.calls[it])).collect()
        };
        self.participants.get_or_init(find).iter().map(|&position| &self.calls[position])
    }

    /// Whether some pane runs this program as its work.
    pub fn runs(&self, program: &str) -> bool {
        self.programs
            .get_or_init(|| self.participants().flat_map(panes::programs).collect())
            .contains(program)
    }

    pub fn keeps_dead_panes(&self) -> bool {
        let keeps = |it: &Tmux| it.asks_for("remain-on-exit") && !it.asks_for("off");
        *self.keeps_dead_panes.get_or_init(|| self.calls.iter().any(keeps))
    }
}
