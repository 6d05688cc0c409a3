//! Facts about a command that several portability checks share.

use crate::chain::{Site, Slot};
use crate::syntax::{CommandKind, Connector};

/// Whether the script expects that this command may fail, and hides its complaint.
pub fn is_tolerated(site: Site) -> bool {
    site.redirects_in_force().any(|redirect| redirect.diverts(2)) && is_status_tested(site)
}

/// Whether something other than `set -e` acts on the command's failure.
pub fn is_status_tested(site: Site) -> bool {
    let Some(parent) = site.parent() else { return false };
    match (site.slot(), parent.kind()) {
        (Slot::Condition(_), _) | (_, CommandKind::Not(_)) => true,
        (Slot::Operand(n), CommandKind::AndOr { connectors, .. }) => {
            connectors
                .get(n as usize)
                .is_some_and(|it| matches!(it, Connector::Or | Connector::And))
                || is_status_tested(parent)
        }
        (Slot::Body(_), CommandKind::Group(_) | CommandKind::Subshell(_)) => {
            is_status_tested(parent)
        }
        _ => false,
    }
}
