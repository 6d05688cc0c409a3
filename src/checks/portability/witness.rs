//! Whether a fault rests on a guess. One that does is only a note.

use super::context::Divergence;
use crate::chain::is_for_any_shell;
use crate::targets::{Feature, Shell};

/// What is not known, as a clause.
pub fn doubt(diff: Divergence) -> Option<String> {
    let (site, wrong) = (diff.cx.site, diff.wrong);
    let guessed = site.unit.guessed_under;
    if (wrong - guessed).is_empty() {
        return Some(format!("it is a guess that {wrong} runs this file"));
    }
    let is_only_reference = site.unit.written_for.is_none() && diff.is_ambiguous();
    if is_only_reference && guessed.contains(diff.reference) {
        return Some(format!("it is a guess that {} runs this file", diff.reference));
    }
    if diff.is_unparsable() || !wrong.iter().all(|it| is_for_any_shell(site.project, site.unit, it))
    {
        return None;
    }
    let may_be_switched = |shell: Shell| match diff.feature {
        Some(feature) => {
            feature.switches(shell).any(|(option, _)| site.may_rely_on_option(Some(option)))
        }
        None => {
            diff.is_ambiguous() && shell.has(Feature::Emulation) && site.may_rely_on_option(None)
        }
    };
    if wrong.iter().all(may_be_switched) {
        return Some(format!("the project speaks of an option under which {wrong} would agree"));
    }
    let guard = site.condition_where(&|it| it.may_turn_away(wrong))?;
    let line = guard.site.location(guard.site.span()).line();
    Some(format!("the test on line {line} may keep {wrong} away"))
}
