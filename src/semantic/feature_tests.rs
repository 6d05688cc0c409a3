//! Code by which a script finds out what its shell can do, and the code that leans on the answer.

use super::commands::launch::Invocation;
use super::{Condition, EmbeddedAs, Outcome, Site, Slot, calls};
use crate::syntax::{CommandKind, Primary, Redirect, RedirectKind, Word};
use crate::targets;

/// In commands.
const LARGEST_TEST: usize = 12;
/// Through how many flags and predicate functions an answer is followed.
const MOST_HANDOVERS: usize = 2;
const MOST_WRITES: usize = 6;

impl Site<'_> {
    /// Whether this is part of a feature test, or runs only after one has answered.
    pub fn is_behind_feature_test(self) -> bool {
        self.is_in_feature_test()
            || self.condition_where(&|it| it.takes_answer(MOST_HANDOVERS)).is_some()
    }

    fn is_in_feature_test(self) -> bool {
        self.lineage_in_scope().any(Site::is_feature_test)
            || matches!(self.unit.embedded_as(), Some(EmbeddedAs::Eval | EmbeddedAs::Shell))
                && self.embedder().is_some_and(Site::is_in_feature_test)
    }

    /// Whether this command does nothing but show how the shell takes it.
    fn is_feature_test(self) -> bool {
        let is_quiet = || {
            let inner = self.children().filter(|_| self.subtree().len() == 2);
            let inner = inner.flat_map(|it| &it.command().redirects);
            self.redirects_in_force().chain(inner).any(hides_errors)
        };
        let is_asked = || self.is_status_tested() || self.gives_last_status() || self.is_captured();
        match (self.kind(), self.name()) {
            (CommandKind::Subshell(_), _) => is_quiet() && self.needs_only_shell(),
            (CommandKind::Simple(_), "eval") => {
                let is_spelt = |word: &Word| !word.leading_text().0.is_empty();
                is_quiet() && is_asked() && self.arguments().first().is_some_and(is_spelt)
            }
            (CommandKind::Simple(_), _) if Invocation::of(self.launched()).is_some() => {
                let mut texts = calls::embedded(self, &[EmbeddedAs::Shell]);
                let is_closed = |text| self.project.top_level(text).all(Site::needs_only_shell);
                is_quiet() && is_asked() && texts.next().is_some_and(is_closed)
            }
            (CommandKind::Simple(_), name)
                if self.subtree().len() == 1 && self.words().iter().all(is_constant) =>
            {
                // Others, such as `declare -F name`, ask about the script and not the shell.
                let is_try = matches!(
                    name,
                    "" | "echo"
                        | "emulate"
                        | "exec"
                        | "local"
                        | "print"
                        | "printf"
                        | "set"
                        | "setopt"
                        | "shopt"
                        | "trap"
                );
                let lists = matches!(name, "set" | "shopt" | "setopt") && self.is_captured();
                let is_compared = || self.is_captured() && self.parent().is_some_and(is_comparison);
                let is_searched = || {
                    let next = self.parent().and_then(|it| it.children_in(Slot::Stage(1)).next());
                    self.slot() == Slot::Stage(0)
                        && next.is_some_and(|it| {
                            it.name() == "grep" && it.words().iter().all(is_constant)
                        })
                };
                let looks_up_builtin = || {
                    let mut names = self.arguments().iter().filter_map(Word::plain);
                    name == "type" && names.any(|it| targets::uneven_builtin(it).is_some())
                };
                looks_up_builtin()
                    || (lists
                        || is_compared()
                        || is_searched()
                        || is_try && is_quiet() && is_asked())
                        && !self.is_test()
                        && self.needs_only_shell()
            }
            _ => false,
        }
    }

    /// Whether no file, program or input has a say in how it comes out.
    fn needs_only_shell(self) -> bool {
        let is_closed = |site: Site| match site.name() {
            "" => site.words().is_empty(),
            "exec" => site.flags("a").operands.iter().all(|it| it.plain() == Some("true")),
            "grep" => matches!(site.slot(), Slot::Stage(1..)),
            "." | "source" | "cd" | "pushd" | "popd" | "kill" | "wait" | "command" | "type"
            | "hash" | "pwd" | "ulimit" => false,
            name => targets::is_builtin(name) && site.callee().is_none(),
        };
        let looks_at_file = |site: Site| {
            let opens_file = |it: &Redirect| {
                matches!(it.kind, RedirectKind::Read | RedirectKind::Write | RedirectKind::Append)
                    && it.target.plain() != Some("/dev/null")
            };
            site.has_file_test() || site.command().redirects.iter().any(opens_file)
        };
        self.subtree().len() <= LARGEST_TEST
            && self.subtree().all(|it| is_closed(it) && !looks_at_file(it))
    }

    /// Whether a substitution or a pipe takes its output.
    fn is_captured(self) -> bool {
        matches!(self.slot(), Slot::Substitution(_) | Slot::Stage(0))
    }

    /// Whether its status becomes that of its function, or is read from `$?`.
    fn gives_last_status(self) -> bool {
        self.status_takers().iter().all(|taker| match taker {
            Some(next) => next.reads("?"),
            None => self.function().is_some(),
        })
    }

    pub fn holds_feature_test(self) -> bool {
        self.subtree().len() <= 2 * LARGEST_TEST && self.subtree().any(Site::is_feature_test)
    }
}

impl Condition<'_> {
    /// A shell that lacks a feature fails its test, so what follows a failure is for any shell.
    fn takes_answer(self, handovers: usize) -> bool {
        let Condition { site, outcome } = self;
        let is_case = matches!(site.kind(), CommandKind::Case { .. });
        if !is_case && !site.is_test() && !site.name().is_empty() || site.is_feature_test() {
            return outcome == Outcome::Success
                && (site.holds_feature_test()
                    || site.arguments().is_empty()
                        && site.callee().is_some_and(Site::holds_feature_test));
        }
        let mut inside = site.children().filter(|it| !is_case || it.starts_subshell());
        let is_flag = |name: &&str| {
            let writes = site.reaching(name).assignments;
            writes.iter().take(MOST_WRITES).any(|it| {
                it.site.children().any(|it| it.starts_subshell() && it.holds_feature_test())
                    || it.site.conditions().take(2).any(|it| it.takes_answer(handovers - 1))
            })
        };
        inside.any(Site::holds_feature_test)
            || site.reads("?") && site.before().next().is_some_and(Site::is_feature_test)
            || handovers > 0 && site.variables_read().iter().any(is_flag)
    }
}

/// `&>` is left out, since a shell may lack that too.
fn hides_errors(redirect: &Redirect) -> bool {
    redirect.diverts(2) && redirect.kind != RedirectKind::WriteBoth
}

fn is_constant(word: &Word) -> bool {
    word.constant().is_some()
}

fn is_comparison(site: Site) -> bool {
    let compares = |it: &Primary| matches!(it, Primary::Binary { .. });
    site.command().primaries().iter().any(compares)
        || matches!(site.kind(), CommandKind::Case { .. })
}
