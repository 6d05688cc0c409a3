//! Whether anything can tell if `$?` changes, before a command or after it.

use super::cfg::When;
use super::{Site, Slot};
use crate::syntax::CommandKind;
use crate::targets::Shells;

/// Past so many calls, a function is taken to read the status.
const MOST_DEPTH: usize = 6;

/// The statuses of the last pipeline, in bash and in zsh.
pub const PIPE_STATUSES: [&str; 2] = ["PIPESTATUS", "pipestatus"];

impl Site<'_> {
    /// Whether the `$?` that this command starts with may be read: by its own words, or by the
    /// first command of what it enters.
    pub fn may_see_status(self) -> bool {
        self.sees_status(0)
    }

    fn sees_status(self, depth: usize) -> bool {
        let is_status = |name: &&str| {
            PIPE_STATUSES.contains(name)
                || *name == "status" && self.all_writes(name).next().is_none()
        };
        let comes_first = |it: &Site| {
            let is_entered = match (it.slot(), self.kind()) {
                (Slot::Body(_), CommandKind::If { .. } | CommandKind::While { .. }) => false,
                (Slot::Body(_), _) => self.function_name().is_none(),
                (Slot::Condition(n) | Slot::Operand(n), _) => n == 0,
                (Slot::Stage(_) | Slot::Substitution(_) | Slot::Top, _) => true,
            };
            is_entered && it.earlier_siblings().next().is_none()
        };
        let mut body = self.callee().into_iter().flat_map(Site::children);
        depth > MOST_DEPTH
            || self.reads_status()
            || self.variables_read().iter().any(is_status)
            || self.runs_computed_code()
            || matches!(self.name(), "." | "source")
            || self.has_alias(self.name())
            || body.any(|it| it.sees_status(depth + 1))
            || self.children().filter(comes_first).any(|it| it.sees_status(depth))
    }

    /// Whether it runs because the command before it failed, as after `||` or `else`.
    pub fn follows_failure(self) -> bool {
        let is_entry = |it: &Site| it.slot() == Slot::Body(0) && it.earlier_siblings().count() == 0;
        let groups = self.lineage_in_scope().take_while(is_entry).filter_map(Site::parent);
        std::iter::once(self).chain(groups).any(|site| {
            site.scope().graph.arrows_to(site.vertex_id()).any(|it| it.when == When::Failure)
        })
    }

    /// Whether its failure may end the script, or run a trap.
    pub fn may_trip_on_failure(self, shells: Shells) -> bool {
        let ends_script = |option| self.may_have_option(shells, option);
        !self.ignores_errexit()
            && (ends_script("errexit") || ends_script("errreturn") || self.may_be_trapped("ERR"))
    }

    /// Whether something may act on its exit status.
    pub fn is_status_used(self, shells: Shells) -> bool {
        // The last command of a loop's last turn gives the loop its status.
        let takes_it = |next: Site| {
            next.may_see_status()
                || next != self && next.contains(self) && next.is_status_used(shells)
        };
        self.is_status_tested()
            || self.may_trip_on_failure(shells)
            || self.status_takers().into_iter().any(|next| next.is_none_or(takes_it))
    }
}
