//! Whether a fault rests on a guess. One that does is only a note.

use bstr::ByteSlice;

use super::context::Divergence;
use crate::chain::{entry_reason, is_asked_for, is_for_any_shell};
use crate::checks::chain::syntax_doubt;
use crate::semantic::commands::launch::program_name;
use crate::semantic::{Condition, EmbeddedAs, Outcome, Reason, Site};
use crate::syntax::Word;
use crate::targets::{self, Dialect, Feature, Shell, System, words_of};

/// What is not known, as a clause. It takes a doubt about each of the wrong shells.
pub fn doubt(diff: Divergence) -> Option<String> {
    let unit = diff.site().unit;
    if let Some(reason) = diff.unsure {
        return Some(reason.to_owned());
    }
    if diff.is_ambiguous()
        && unit.written_for.is_none()
        && unit.guessed_under.contains(diff.reference)
    {
        return Some(format!("it is a guess that {} runs this file", diff.reference));
    }
    let of_shell = |shell: Shell| {
        let ways = [
            guessed_link,
            other_sh,
            re_execution,
            shell_guard,
            feature_guard,
            argument_guard,
            named_function,
            unseen_option,
            no_call,
            slight_effect,
            other_syntax,
        ];
        let of_dialect = ways.into_iter().find_map(|doubt| doubt(diff, shell.usual()));
        of_dialect.or_else(|| version_guard(diff, shell))
    };
    diff.wrong.iter().map(of_shell).collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn line(site: Site) -> usize {
    site.location(site.span()).line()
}

fn guessed_link(diff: Divergence, shell: Shell) -> Option<String> {
    let unit = diff.site().unit;
    // Whatever else may load a file for bash, bash does, in the version that the target has.
    let is_own = diff.is_too_new() && unit.written_for == Some(Dialect::Bash);
    let is_guessed = unit.guessed_under.contains(shell) && !is_own;
    is_guessed.then(|| format!("it is a guess that {shell} runs this file"))
}

fn other_sh(diff: Divergence, shell: Shell) -> Option<String> {
    let site = Some(diff.goal())
        .filter(|_| shell.dialect() == Dialect::Sh && diff.wrong.contains(shell))?;
    // A user who asks about sh wants to know, unless the code itself cannot run where sh is dash.
    let system = match is_asked_for(site.project, site.unit, shell) {
        true => site.system_of_code().filter(|it| *it == System::Macos)?,
        false => site.system()?,
    };
    let may_agree = diff.having.is_none_or(|it| system.sh_may_be_among(it, diff.feature));
    Some(format!("this seems to be for {}", system.other_sh().filter(|_| may_agree)?))
}

/// A script that hands itself to another shell means not to go on, whatever else it tests for.
fn re_execution(diff: Divergence, shell: Shell) -> Option<String> {
    let statement = diff.site().lineage().last()?;
    let hands_over = |it: &Site| {
        let words = it.flags("a").operands;
        let is_shell = |word: &Word| {
            program_name(word)
                .is_none_or(|it| Dialect::of_program(&it).is_some_and(|it| it != shell.dialect()))
        };
        let own_path = words.iter().position(|word| word.mentions("0"));
        own_path.is_some_and(|at| words[..at].iter().any(is_shell)) && it.reach().contains(shell)
    };
    let earlier = statement.calls_in_unit("exec").filter(|it| it.node < statement.node);
    let exec = earlier.filter(|it| it.function().is_none()).find(hands_over)?;
    Some(format!("line {} may hand the script to another shell", line(exec)))
}

fn may_keep_away(guard: Condition, shell: Shell) -> String {
    format!("the test on line {} may keep {shell} away", line(guard.site))
}

/// A test that the evaluator cannot decide, and that speaks of shells.
fn shell_guard(diff: Divergence, shell: Shell) -> Option<String> {
    let site = diff.goal();
    let (project, unit) = (site.project, site.unit);
    // In a program, `$SHELL` names the user's shell and not the one that runs.
    let may_know_shell = |it: Condition| {
        let is_about_user = match may_be_sourced(site) {
            true => it.site.mentions("SHELL"),
            false => {
                unit.source.text.contains_str("$SHELL") || unit.source.text.contains_str("${SHELL")
            }
        };
        is_for_any_shell(project, unit, shell)
            || !is_about_user && !is_asked_for(project, unit, shell)
    };
    let guard = site.condition_where(&|it| it.may_turn_away(shell.into()) && may_know_shell(it))?;
    Some(may_keep_away(guard, shell))
}

fn version_guard(diff: Divergence, shell: Shell) -> Option<String> {
    let is_old = shell.dialect() == Dialect::Bash && shell < shell.usual();
    let test = is_old.then(|| diff.goal().version_test(shell))??;
    let place = test.location(test.span());
    Some(format!("{}:{} may keep {shell} away", place.source.path.display(), place.line()))
}

/// One that speaks of the flagged builtin or option, as `has shopt` or `[ "$USE_PIPEFAIL" ]` does.
fn feature_guard(diff: Divergence, shell: Shell) -> Option<String> {
    let site =
        Some(diff.goal()).filter(|it| targets::is_builtin(it.name()) && !diff.is_ambiguous())?;
    let takes_option = matches!(site.name(), "set" | "shopt" | "setopt" | "unsetopt");
    let words = site.words().iter().take(if takes_option { usize::MAX } else { 1 });
    let is_telling = |it: &&str| it.len() > 4 && !matches!(*it, "source" | "local" | "printf");
    let names = words.filter_map(Word::plain).filter(is_telling);
    let names: Vec<String> = names.map(|it| it.to_lowercase().replace('_', "")).collect();
    let names_it = |Condition { site, outcome }: Condition| {
        let mut is_named = false;
        site.command().each_word(&mut |word, _| {
            is_named |= words_of(&site.text(word.span)).any(|it| names.contains(&it));
        });
        is_named && outcome != Outcome::Failure && !site.is_decided_for(shell.into())
    };
    Some(may_keep_away(site.condition_where(&names_it)?, shell))
}

/// A library that is also a program gets its arguments under its own shell.
fn argument_guard(diff: Divergence, shell: Shell) -> Option<String> {
    let site = diff.goal();
    let (project, unit) = (site.project, site.unit);
    let is_sourced_bare = unit.is_file()
        && matches!(unit.reason(shell), Some(Reason::OwnTest(_) | Reason::Edge(_)))
        && is_for_any_shell(project, unit, shell)
        && project.sourcing_sites(unit).all(|it| it.arguments().len() <= 1);
    let takes_arguments = |Condition { site, outcome }: Condition| {
        site.function().is_none()
            && outcome != Outcome::Failure
            && (site.reads("1") || site.reads("#"))
    };
    Some(may_keep_away(is_sourced_bare.then(|| site.condition_where(&takes_arguments))??, shell))
}

fn may_be_sourced(site: Site) -> bool {
    site.unit.shebang.is_none() || site.project.is_library(site.unit)
}

/// The command of a file whose process runs this one: itself, or the `eval` or `trap` around it.
fn in_process(site: Site) -> Site {
    match (site.unit.embedded_as(), site.embedder()) {
        (Some(EmbeddedAs::Eval | EmbeddedAs::Trap), Some(embedder)) => in_process(embedder),
        _ => site,
    }
}

fn unseen_option(diff: Divergence, shell: Shell) -> Option<String> {
    let site = diff.site();
    let may_be_switched = || match diff.feature {
        Some(feature) => {
            feature.switches(shell).any(|(option, _)| site.may_rely_on_option(Some(option)))
        }
        None => diff.is_ambiguous() && site.may_rely_on_option(None),
    };
    (shell.has(Feature::Emulation)
        && is_for_any_shell(site.project, site.unit, shell)
        && may_be_switched())
    .then(|| format!("the project speaks of an option under which {shell} would agree"))
}

/// In a file for several shells, `setup_zsh` is for zsh, and means what it does there.
fn named_function(diff: Divergence, shell: Shell) -> Option<String> {
    let site = in_process(diff.goal());
    let name = site.function()?.function_name()?;
    let named = targets::dialects_named(name).filter(|_| may_be_sourced(site))?;
    let is_shared =
        site.unit.runs_under.len() > 1 || is_for_any_shell(site.project, site.unit, shell);
    let is_its_own = named == shell.into() && diff.is_ambiguous();
    (is_shared && (is_its_own || !named.contains(shell)))
        .then(|| format!("the name of `{name}` says which shell it is for"))
}

fn slight_effect(diff: Divergence, shell: Shell) -> Option<String> {
    let site = diff.site();
    diff.slight.filter(|_| !is_asked_for(site.project, site.unit, shell)).map(str::to_owned)
}

fn other_syntax(diff: Divergence, _: Shell) -> Option<String> {
    diff.is_unparsable().then(|| syntax_doubt(diff.site().project, diff.site().unit))?
}

/// A program that borrows a file from other shells may need only a part of it.
fn no_call(diff: Divergence, shell: Shell) -> Option<String> {
    let site = in_process(diff.goal());
    let (project, unit) = (site.project, site.unit);
    let is_borrowed = unit.is_file()
        && matches!(unit.reason(shell), Some(Reason::Edge(_)))
        && matches!(
            entry_reason(project, unit, shell),
            Some(Reason::Shebang | Reason::Host | Reason::Edge(_))
        )
        && (unit.runs_under.len() > 1 || unit.shebang.is_some() && !project.is_library(unit));
    let is_others_helper = |it: Site| {
        let mut callers = it.callers().peekable();
        callers.peek().is_some()
            && !is_asked_for(project, unit, shell)
            && callers
                .all(|it| !it.unit.runs_under.is_empty() && !it.unit.runs_under.contains(shell))
    };
    let is_unused =
        |it: &Site| is_others_helper(*it) || is_borrowed && !it.may_be_called_under(shell);
    let function = site.function().filter(is_unused)?;
    Some(format!("nothing that {shell} runs calls `{}`", function.function_name()?))
}
