//! The conditions on the way to a command.

use std::iter::successors;

use itertools::Itertools;

use super::cfg::When;
use super::{EmbeddedAs, Site};
use crate::syntax::{Binary, CommandKind, Primary, Unary, Word};
use crate::targets::{Shells, dialects_named, is_builtin};

/// How far back the way is followed in one function or file.
const MOST_STEPS: usize = 64;
/// Through how many calls and `source` commands it is followed, and how many of those at each step.
const MOST_ENTRIES: usize = 2;
const MOST_CALLERS: usize = 4;

/// A command that must come out in one way for a run to go on.
#[derive(Clone, Copy)]
pub struct Condition<'p> {
    pub site: Site<'p>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Failure,
    /// The `case` picks this arm. One past the last is no arm.
    Arm(u32),
}

impl Condition<'_> {
    /// The text that the condition finds, as `zsh` in `[ "$shell" = zsh ]`, the pattern of an arm,
    /// or the name of a flag or a predicate. False where the condition is that it is not found.
    pub fn label(self) -> Option<(String, bool)> {
        let Condition { site, outcome } = self;
        let spelt = |words: &[Word]| words.iter().map(|it| site.text(it.span)).join(" ");
        if let (Outcome::Arm(arm), CommandKind::Case { arms, .. }) = (outcome, site.kind()) {
            let own = arms.get(arm as usize).map(|it| spelt(it.patterns)).filter(|it| it != "*");
            let others = || arms.iter().map(|it| spelt(it.patterns)).join(" ");
            return Some(own.map_or_else(|| (others(), false), |own| (own, true)));
        }
        let mut primaries = Vec::new();
        site.command()
            .condition()
            .inspect(|it| it.each_primary(&mut |it, is_negated| primaries.push((it, is_negated))));
        let (words, is_found) = match (&primaries[..], site.words()) {
            ([(Primary::Binary { kind, left, right, .. }, is_negated)], _) => {
                let is_equal = match kind {
                    Binary::Equal | Binary::Matches | Binary::Number("==") => true,
                    Binary::NotEqual | Binary::Number("!=") => false,
                    Binary::Number(_)
                    | Binary::TextOrder(_)
                    | Binary::Files
                    | Binary::ModuleMatch => return None,
                };
                match right.constant().as_deref() {
                    Some("0" | "false" | "no" | "") => (*left, is_equal == *is_negated),
                    Some("1" | "true" | "yes") => (*left, is_equal != *is_negated),
                    _ if left.constant().is_some() => (*left, is_equal != *is_negated),
                    Some(_) | None => (*right, is_equal != *is_negated),
                }
            }
            ([(Primary::Word(flag), is_negated)], _) => (*flag, !is_negated),
            (
                [
                    (
                        Primary::Unary {
                            kind: kind @ (Unary::NonEmpty | Unary::Empty),
                            operand,
                            ..
                        },
                        is_negated,
                    ),
                ],
                _,
            ) => (*operand, (*kind == Unary::NonEmpty) != *is_negated),
            ([], [predicate]) => (predicate, true),
            ([], [_, argument]) if !is_builtin(site.name()) && site.name() != "which" => {
                (argument, true)
            }
            _ => return None,
        };
        Some((site.text(words.span).into_owned(), is_found == (outcome == Outcome::Success)))
    }

    /// The shells that its [label](Self::label) lets through, if that speaks of any.
    pub fn named_shells(self) -> Option<Shells> {
        let (label, is_found) = self.label()?;
        let named = dialects_named(&label)?;
        Some(if is_found { named } else { Shells::ALL - named })
    }

    /// Whether its label keeps these shells away, as that of `is_bash` or `[ "$MY_SHELL" = zsh ]`
    /// does, where the evaluator cannot tell.
    pub fn may_turn_away(self, shells: Shells) -> bool {
        self.named_shells().is_some_and(|admitted| (admitted & shells).is_empty())
            && !self.site.is_decided_for(shells)
    }
}

impl<'p> Site<'p> {
    /// What every run that gets here has passed in this function or file, nearest first. An early
    /// exit counts too. Of `a || b`, neither is needed.
    pub fn conditions(self) -> impl Iterator<Item = Condition<'p>> {
        let scope = self.scope();
        let first = |id| scope.graph.vertex(id).same_paths_as;
        let earlier = move |&id: &_| (id > 0).then(|| first(scope.graph.vertex(id).dominator));
        successors(Some(first(self.vertex_id())), earlier).take(MOST_STEPS).filter_map(move |id| {
            let mut arrows = scope.graph.arrows_to(id).filter(|it| it.from < id);
            let arrow = arrows.next().filter(|_| arrows.next().is_none())?;
            let outcome = match arrow.when {
                When::Success => Outcome::Success,
                When::Failure => Outcome::Failure,
                When::Arm(arm) => Outcome::Arm(arm),
                When::Always | When::Fork | When::Pass | When::Leaves => return None,
            };
            Some(Condition { site: scope.site(arrow.from), outcome })
        })
    }

    /// The first such condition that every run in sight passes before it gets here: in this scope,
    /// before its function's definition, or before each call or `source` that leads here.
    pub fn condition_where(self, test: &impl Fn(Condition<'p>) -> bool) -> Option<Condition<'p>> {
        self.condition_within(MOST_ENTRIES, test)
    }

    fn condition_within(
        self,
        entries: usize,
        test: &impl Fn(Condition<'p>) -> bool,
    ) -> Option<Condition<'p>> {
        let before_each = |sites: &mut dyn Iterator<Item = Site<'p>>| {
            let sites: Vec<Site> = sites.take(MOST_CALLERS + 1).collect();
            let entries = entries.checked_sub(1).filter(|_| sites.len() <= MOST_CALLERS)?;
            let found = sites.iter().map(|it| it.condition_within(entries, test));
            found.collect::<Option<Vec<_>>>()?.pop()
        };
        self.conditions().find(|it| test(*it)).or_else(|| match self.function() {
            Some(function) => function.condition_within(entries, test).or_else(|| {
                before_each(&mut function.callers().filter(|it| !function.contains(*it)))
            }),
            None => match self.unit.embedded_as() {
                Some(EmbeddedAs::Eval | EmbeddedAs::Trap) => {
                    self.embedder()?.condition_within(entries, test)
                }
                Some(_) | None => before_each(&mut self.project.sourcing_sites(self.unit)),
            },
        })
    }
}
