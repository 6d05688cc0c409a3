//! Code that does something else under the shell that runs it. One walk serves all the rules.

mod arithmetic;
mod arrays;
mod bare_arrays;
mod braces;
mod builtin_behaviour;
mod builtin_options;
mod builtins;
mod conditions;
mod context;
mod declarations;
mod double_brackets;
mod echo;
mod examples;
pub mod facts;
mod forms;
mod frame;
mod functions;
mod globs;
mod modifiers;
mod parameters;
mod pasted;
mod pipelines;
mod redirects;
mod regexes;
mod replacements;
mod reserved;
mod splitting;
mod spot;
mod subscripts;
#[cfg(test)]
pub(super) mod tests;
mod traps;
mod unbraced;
mod unmatched;
mod variables;
mod versions;
mod whole_file;
mod witness;
mod words;

use rustc_hash::FxHashMap;

use self::context::{CheckContext, UnitState};
use super::{Probe, Suspect};
use crate::semantic::{Project, Unit};
use crate::syntax::CommandKind;
use crate::targets::{Dialect, Shells};

pub fn check(project: &Project, unit: &Unit) -> Vec<Suspect> {
    if !unit.runs_under.is_empty() {
        let mut suspects = under(project, unit, unit.real_shells());
        whole_file::doubt_claim(project, unit, &mut suspects);
        whole_file::doubt_rest(project, unit, &mut suspects);
        return suspects;
    }
    // The file does not say what it is written for, so take the dialect that fits it best.
    let under_bash = under(project, unit, Dialect::Bash.into());
    if under_bash.is_empty() {
        return under_bash;
    }
    let under_zsh = under(project, unit, Dialect::Zsh.into());
    if under_zsh.len() < under_bash.len() { under_zsh } else { under_bash }
}

fn under(project: &Project, unit: &Unit, running: Shells) -> Vec<Suspect> {
    let state = UnitState::default();
    let has_versions = !(unit.placements.is_empty() && unit.oldest_bash.is_none()
        || (running & Shells::BASH).is_empty());
    for site in project.sites(unit) {
        let (admitted, compared) = (Shells::ALL, Shells::ALL);
        let cx = CheckContext { site, running, admitted, compared, state: &state };
        command(cx);
        if has_versions {
            versions::check(cx.among(Shells::BASH));
        }
    }
    let (mut kept, mut first_uses) = (Vec::<Suspect>::new(), FxHashMap::default());
    for (finding, mut drift) in
        state.reported.take().into_iter().filter(|it| !it.0.shells.is_empty())
    {
        let function = project.site(drift.unit, drift.node).function().map(|it| it.node);
        let key = drift.subject.take().map(|it| (finding.rule, function, it));
        let first = key.map(|key| *first_uses.entry(key).or_insert(kept.len()));
        match first.and_then(|index| kept.get_mut(index)) {
            Some(first) => first.finding.other_uses.push(finding.location),
            None => kept.push(Suspect { finding, probe: Probe::Drift(Box::new(drift)) }),
        }
    }
    kept
}

fn command(cx: CheckContext) {
    forms::check(cx);
    redirects::check(cx);
    cx.site.command().each_word(&mut |word, role| words::check(cx, word, role));
    reserved::check(cx);
    pasted::check(cx);
    match cx.site.kind() {
        CommandKind::Simple(simple) => {
            for assignment in simple.assignments.iter().chain(&simple.declared) {
                arrays::check_assignment(cx, assignment);
            }
            builtins::check(cx);
        }
        CommandKind::Test(_) => conditions::check(cx),
        CommandKind::Pipeline(_) => pipelines::check(cx),
        CommandKind::Function(function) => functions::check(cx, function),
        _ => {}
    }
}
