//! Code that does something else under the shell that runs it. One walk serves all the rules.

mod arithmetic;
mod arrays;
mod braces;
mod builtin_behaviour;
mod builtin_options;
mod builtins;
mod conditions;
mod declarations;
mod echo;
mod examples;
mod facts;
mod forms;
mod frame;
mod globs;
mod look;
mod modifiers;
mod parameters;
mod pipelines;
mod redirects;
mod reserved;
mod splitting;
mod subscripts;
mod traps;
mod unmatched;
mod variables;
mod words;

use std::cell::RefCell;

use self::look::Look;
use super::Suspect;
use crate::base::finding::Remark;
use crate::base::rule::Rule;
use crate::semantic::{Project, Unit};
use crate::syntax::CommandKind;
use crate::targets::Shells;

pub fn check(project: &Project, unit: &Unit) -> Vec<Suspect> {
    if !unit.runs_under.is_empty() {
        return under(project, unit, unit.runs_under);
    }
    // Nothing says which shell it is, so give the file the benefit of the doubt.
    let under_bash = under(project, unit, Shells::BASH.usual());
    if under_bash.is_empty() {
        return under_bash;
    }
    let under_zsh = under(project, unit, Shells::ZSH.usual());
    if under_zsh.len() < under_bash.len() { under_zsh } else { under_bash }
}

fn under(project: &Project, unit: &Unit, running: Shells) -> Vec<Suspect> {
    let suspects = RefCell::new(Vec::new());
    for site in project.sites(unit) {
        command(Look { site, running, admitted: Shells::ALL, suspects: &suspects });
    }
    let mut suspects = suspects.into_inner();
    suspects.retain(|suspect| !suspect.finding.shells.is_empty());
    fold_repeats(project, suspects)
}

/// One variable that needs splitting, or one loop that counts from the wrong end, is one fault
/// however often its function uses it.
fn fold_repeats(project: &Project, suspects: Vec<Suspect>) -> Vec<Suspect> {
    let mut kept: Vec<Suspect> = Vec::with_capacity(suspects.len());
    let mut first_uses = rustc_hash::FxHashMap::default();
    for suspect in suspects {
        let Suspect { finding, probe: super::Probe::Drift(drift) } = &suspect else { continue };
        let function = project.site(drift.unit, drift.node).function().map(|it| it.node);
        let text = finding.location.text();
        let cause = match finding.rule {
            Rule::WordSplitting => Some(text.to_string()),
            Rule::ArrayIndex => text
                .split_once('[')
                .map(|(_, index)| index.to_owned())
                .filter(|it| it.contains(char::is_alphabetic)),
            _ => None,
        };
        let first = function.zip(cause).map(|key| *first_uses.entry(key).or_insert(kept.len()));
        match first.and_then(|index| kept.get_mut(index)) {
            Some(first) => first
                .finding
                .related
                .push(Remark { location: suspect.finding.location, text: "and here".to_owned() }),
            None => kept.push(suspect),
        }
    }
    kept
}

fn command(look: Look) {
    forms::check(look);
    redirects::check(look);
    look.site.command().each_word(&mut |word, role| words::check(look, word, role));
    reserved::check(look);
    match look.site.kind() {
        CommandKind::Simple(simple) => {
            for assignment in simple.assignments.iter().chain(&simple.declared) {
                arrays::check_assignment(look, assignment);
            }
            builtins::check(look);
        }
        CommandKind::Test(condition) => conditions::check_double_brackets(look, condition),
        CommandKind::Pipeline(_) => pipelines::check(look),
        CommandKind::Function(function) => forms::check_function_names(look, function),
        _ => {}
    }
}
