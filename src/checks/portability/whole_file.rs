//! Doubts that only all the findings of a file, taken together, can raise.

use itertools::Itertools;

use super::under;
use crate::chain::is_asked_for;
use crate::checks::{Drift, Probe, Suspect};
use crate::semantic::{Project, Unit};

fn drift(suspect: &Suspect) -> Option<&Drift> {
    if let Probe::Drift(drift) = &suspect.probe { Some(drift) } else { None }
}

/// A file that needs the one shell that runs it was written for that shell, whatever it claims.
pub fn doubt_claim(project: &Project, unit: &Unit, suspects: &mut [Suspect]) {
    let is_ambiguous = |it: &Suspect| drift(it).is_some_and(|it| it.is_ambiguous);
    let running = unit.runs_under - unit.guessed_under;
    let (Ok(shell), Some(claimed)) = (running.iter().exactly_one(), unit.intended_shell()) else {
        return;
    };
    if !suspects.iter().any(is_ambiguous) || is_asked_for(project, unit, shell) {
        return;
    }
    let needs_it = |it: &Suspect| {
        it.finding.doubt.is_none()
            && drift(it).is_some_and(|it| !it.is_ambiguous && it.reference == shell)
    };
    let Some(sign) = under(project, unit, claimed.into()).into_iter().find(needs_it) else {
        return;
    };
    let doubt =
        format!("line {} shows that the file is written for {shell}", sign.finding.location.line());
    for suspect in suspects.iter_mut().filter(|it| is_ambiguous(it)) {
        suspect.finding.doubt.get_or_insert_with(|| doubt.clone());
    }
}

/// A program that another shell sources, and cannot parse, was never meant for that shell, which
/// gets no further. In a library or under its own shebang, what follows is the next thing to mend.
pub fn doubt_rest(project: &Project, unit: &Unit, suspects: &mut [Suspect]) {
    let Some(own) = unit.shebang.as_ref().map(|it| it.dialect.usual_shell()) else { return };
    let stops = |it: &&Suspect| {
        it.finding.doubt.is_none()
            && drift(it).is_some_and(|it| it.is_unparsable && !it.wrong.contains(own))
    };
    let Some(first) = suspects.iter().find(stops).map(|it| it.finding.clone()) else { return };
    if project.is_library(unit) || first.shells.iter().any(|it| is_asked_for(project, unit, it)) {
        return;
    }
    let doubt = format!("{} stops at line {}", first.shells, first.location.line());
    let is_later = |it: &&mut Suspect| {
        it.finding.location.line() > first.location.line()
            && (it.finding.shells - first.shells).is_empty()
    };
    for suspect in suspects.iter_mut().filter(is_later) {
        suspect.finding.doubt.get_or_insert_with(|| doubt.clone());
    }
}
