//! Code that does something else under the shell that runs it. One walk serves all the rules.

mod facts;
mod frame;
mod look;

use std::cell::RefCell;

use self::look::Look;
use super::Suspect;
use crate::chain::{Project, Unit};
use crate::shell::Shells;

pub fn check(project: &Project, unit: &Unit) -> Vec<Suspect> {
    if !unit.runs_under.is_empty() {
        return under(project, unit, unit.runs_under);
    }
    // Nothing says which shell it is, so give the file the benefit of the doubt.
    let under_bash = under(project, unit, Shells::BASH);
    if under_bash.is_empty() {
        return under_bash;
    }
    let under_zsh = under(project, unit, Shells::ZSH);
    if under_zsh.len() < under_bash.len() { under_zsh } else { under_bash }
}

fn under(project: &Project, unit: &Unit, running: Shells) -> Vec<Suspect> {
    let suspects = RefCell::new(Vec::new());
    for site in project.sites(unit) {
        command(Look { site, running, suspects: &suspects });
    }
    let mut suspects = suspects.into_inner();
    suspects.retain(|suspect| !suspect.finding.shells.is_empty());
    suspects
}

fn command(_look: Look) {}
