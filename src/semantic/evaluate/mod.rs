//! The one evaluator of words, conditions and commands.
//!
//! Asked about one shell, it is exact: it says "unknown" for whatever it does not model, since a
//! wrong answer hides a fault or invents one. Asked about no shell, it gives the values that a
//! word is likely to have, and may guess, as that `realpath` gives its operand back.

mod arithmetic;
mod condition;
mod execute;
mod machine;
mod output;
mod parameter;
mod pattern;
#[cfg(test)]
mod properties;
mod status;
mod utilities;
mod value;
mod variable;
mod word;

use std::cell::{Cell, RefCell};

use self::execute::State;
pub use self::execute::{Consequences, Supposition};
pub use self::pattern::{edited, pattern_matches};
pub use self::value::{Origin, Piece, PieceKind, Value};
use super::guards::Viewpoint;
use super::{Site, Write, budget};
use crate::base::source::Span;
use crate::syntax::{Part, Word};
use crate::targets::{Feature, Shell, Shells, Target};

/// Limits that keep one question cheap. Past them a value is unknown.
const MOST_STEPS: usize = 400;
const MOST_DEPTH: usize = 12;
/// A path that is lost leaves a file unchecked, so more are kept than of other values.
const MOST_PATHS: usize = 400;
/// Copying values costs about as much as so many looks at a command.
const BUDGET_FOR_A_STEP: usize = 100;

#[derive(Default)]
pub(super) struct Evaluator<'p> {
    viewpoint: Option<Viewpoint>,
    /// For a guess, the one shell whose writes and calls count.
    arriving: Option<Viewpoint>,
    /// Whether it keeps [`MOST_PATHS`] values.
    is_wide: bool,
    /// Whether a list of values may have lost some.
    is_cut_short: Cell<bool>,
    /// Whether something has told the shells apart, as `$ZSH_VERSION` does.
    has_asked_shell: Cell<bool>,
    /// Whether something other than the target has done so.
    has_seen_shell: Cell<bool>,
    /// What `[ -t 0 ]` says.
    has_terminal: Option<bool>,
    steps: Cell<usize>,
    depth: Cell<usize>,
    /// The writes under evaluation, to cut cycles such as `a="$a b"` in a loop.
    active: RefCell<Vec<&'p Write<'p>>>,
    /// The calls under evaluation, so that `$1` means their argument.
    calls: RefCell<Vec<Site<'p>>>,
    /// The commands that are being executed abstractly, each with what holds before it.
    frames: RefCell<Vec<(Site<'p>, State)>>,
}

impl<'p> Evaluator<'p> {
    pub fn under(viewpoint: Viewpoint) -> Evaluator<'p> {
        Evaluator { viewpoint: Some(viewpoint), ..Evaluator::default() }
    }

    pub fn has_asked_shell(&self) -> bool {
        self.has_asked_shell.get()
    }

    pub fn has_seen_shell(&self) -> bool {
        self.has_seen_shell.get()
    }

    fn may_guess(&self) -> bool {
        self.viewpoint.is_none()
    }

    /// With no shell, code is taken to mean what it says.
    fn has(&self, site: Site, feature: Feature) -> bool {
        self.viewpoint.is_none_or(|viewpoint| match viewpoint.below() {
            Some(below) => site.has_feature_from(below, feature),
            None => viewpoint.shell.has(feature),
        })
    }

    fn most_values(&self) -> usize {
        if self.is_wide { MOST_PATHS } else { value::MOST_VALUES }
    }

    fn distinct(&self, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let kept = value::distinct_up_to(self.most_values(), values);
        self.is_cut_short.set(self.is_cut_short.get() || kept.len() == self.most_values());
        kept
    }

    /// Starts a new question, which may take so many steps.
    fn allow(&self, steps: usize) {
        self.steps.set(MOST_STEPS - steps);
    }

    /// Runs `evaluate` unless the limits are reached.
    fn deeper<T>(&self, evaluate: impl FnOnce() -> T) -> Option<T> {
        budget::steps(BUDGET_FOR_A_STEP);
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > MOST_STEPS || self.depth.get() > MOST_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = evaluate();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    fn deeper_values(&self, evaluate: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        self.deeper(evaluate).unwrap_or_else(|| vec![Value::unknown()])
    }
}

impl<'p> Site<'p> {
    /// The values of one of this command's words, latest assignment first. Never empty.
    pub fn values(self, word: &Word) -> Vec<Value> {
        Evaluator::default().word(self, word)
    }

    /// [`Self::values`] for a path, in one shell or in any, and whether some were left out.
    pub fn paths(self, word: &Word, arriving: Option<Shell>) -> (Vec<Value>, bool) {
        let arriving = arriving.map(Viewpoint::of);
        let evaluate = |is_wide| {
            let evaluator = Evaluator { arriving, is_wide, ..Evaluator::default() };
            (evaluator.word(self, word), evaluator.is_cut_short.get())
        };
        Some(evaluate(false)).filter(|(_, is_cut)| !is_cut).unwrap_or_else(|| evaluate(true))
    }

    /// The values that some run of one of these shells can bring here.
    pub fn arriving(self, shells: Shells) -> Arriving<'p> {
        Arriving { site: self, shells, target: None }
    }

    /// The values that some run on this target can bring here.
    pub fn arriving_on(self, target: Target) -> Arriving<'p> {
        Arriving { site: self, shells: self.shell_on(target).into(), target: Some(target) }
    }

    pub fn values_of_part(self, part: &Part) -> Vec<Value> {
        Evaluator::default().part(self, part)
    }

    /// The values of a variable, or of an array's elements, as this command begins.
    pub fn values_of_variable(self, name: &str) -> Vec<Value> {
        Evaluator::default().variable(self, name, Span { end: self.span().start, ..self.span() })
    }

    /// The values of several words with a space between each two, as `eval` and `echo` join them.
    pub fn values_spaced(self, words: &[Word]) -> Vec<Value> {
        Evaluator::default().spaced(self, words)
    }

    /// The one text that a word can have, if the script spells all of it.
    pub fn constant(self, word: &Word) -> Option<String> {
        word.constant().map(String::from).or_else(|| value::sole_constant(&self.values(word)))
    }

    /// The arm that this `case` picks for a text, or one past the last. `None` if that is unknown.
    pub fn arm_for(self, text: &str) -> Option<u32> {
        let subject = [Value::of(PieceKind::Text, text, Origin::default())];
        let arms = Evaluator::under(Viewpoint::of(self.main_shell())).arms(self, &subject);
        let mut possible = (0..).zip(arms).filter(|(_, is_possible)| *is_possible);
        possible.next().filter(|_| possible.next().is_none()).map(|(arm, _)| arm)
    }

    fn origin(self, span: Span) -> Origin {
        Origin { unit: self.unit.id, span }
    }
}

/// A command's values, without those from another shell's branch, a dead fallback, or a file that
/// may never be loaded with it. With no shell, they are all its values.
#[derive(Clone, Copy)]
pub struct Arriving<'p> {
    site: Site<'p>,
    shells: Shells,
    target: Option<Target>,
}

impl<'p> Arriving<'p> {
    pub fn values(self, word: &Word) -> Vec<Value> {
        self.in_each_shell(|it| it.word(self.site, word))
    }

    pub fn values_of_part(self, part: &Part) -> Vec<Value> {
        self.in_each_shell(|it| it.part(self.site, part))
    }

    pub fn values_of_variable(self, name: &str) -> Vec<Value> {
        let span = Span { end: self.site.span().start, ..self.site.span() };
        self.in_each_shell(|it| it.variable(self.site, name, span))
    }

    fn in_each_shell(self, evaluate: impl Fn(Evaluator<'p>) -> Vec<Value>) -> Vec<Value> {
        let seen_by = |shell| Some(Viewpoint::on(self.target, shell));
        let shells = self.shells.iter().map(seen_by).chain(self.shells.is_empty().then_some(None));
        value::distinct(
            shells.flat_map(|arriving| evaluate(Evaluator { arriving, ..Evaluator::default() })),
        )
    }
}
