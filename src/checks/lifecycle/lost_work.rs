//! `cleanup-loses-work` and `start-kills-session`: what an agent has done, or is doing, is thrown away.

use rustc_hash::FxHashSet;

use super::CheckContext;
use super::facts::jobs::runs_until_stopped;
use super::facts::releases::Thing;
use super::facts::tmux::Tmux;
use super::facts::wording::{is_in_test, names};
use super::facts::workloads::is_agent;
use super::vocabulary::{self, has_word};
use crate::base::rule::Rule;
use crate::semantic::trace::{Trace, program, spelling};
use crate::semantic::{Site, calls};
use crate::syntax::{CommandKind, Flags, Word};

/// How many calls up a guard is looked for.
const MOST_LEVELS: usize = 3;

/// A git command's name and its arguments.
fn git<'p>(site: Site<'p>) -> Option<(&'p str, &'p [Word<'p>])> {
    let arguments = site.launched().get(1..).filter(|_| program(site) == "git")?;
    let (verb, rest) = Flags::read(arguments, "Cc").operands.split_first()?;
    Some((verb.plain()?, rest))
}

fn has(words: &[Word], wanted: &[&str]) -> bool {
    words.iter().any(|it| it.plain().is_some_and(|it| wanted.contains(&it)))
}

pub fn cleanup(context: &CheckContext) {
    let mut reported = FxHashSet::default();
    context.calls("git").filter(|it| !is_in_test(*it)).for_each(|it| leftover(context, it));
    for trap in context.traps().filter(|it| !is_in_test(it.site)) {
        let handler = trap.commands();
        let unchecked = handler.iter().take_while(|it| !looks_or_saves(**it));
        let Some((site, what)) = { unchecked }.find_map(|it| Some((*it, discards(*it)?))) else {
            continue;
        };
        // A checkout that is only built or read holds nothing to lose.
        let edits = |it: Site| is_agent(it) || git(it).is_some_and(|it| it.0 == "commit");
        let has_work = context
            .project
            .family(context.unit)
            .flat_map(|it| context.project.sites(it))
            .any(edits);
        let tells_outcome =
            |test: Site| has_word(&names(test), vocabulary::OUTCOMES) || test.reads("?");
        let is_chosen = site.conditions().any(|it| tells_outcome(it.site));
        if has_work && !is_chosen && !is_scratch(site) && reported.insert(site) {
            let message = format!(
                "a crash or a signal runs this, which deletes the uncommitted work in {what}"
            );
            let advice = "let `git worktree remove` refuse, without `--force`, or look at `git status --porcelain` first; \
                to confirm, run `shdrift drill -- SCRIPT` and look for lost files";
            context
                .report(Rule::CleanupLosesWork, site, message, advice)
                .relate(trap.site, "the trap");
        }
    }
}

/// Whether the file's worktrees are on no branch, and so are there to be built or read.
fn is_scratch(removal: Site) -> bool {
    let commands = removal.calls_in_unit("git").filter_map(git);
    let mut adds = commands.filter(|it| it.0 == "worktree" && has(it.1, &["add"])).peekable();
    let runs_agent = removal.project.sites(removal.unit).any(is_agent);
    adds.peek().is_some() && adds.all(|it| has(it.1, &["--detach", "-d"])) && !runs_agent
}

fn looks_or_saves(site: Site) -> bool {
    git(site).is_some_and(|it| matches!(it.0, "status" | "diff" | "commit" | "stash"))
}

/// A start that clears away the worktree which a crashed run has left.
fn leftover(context: &CheckContext, site: Site) {
    let Some(("worktree", [_, rest @ ..])) = git(site) else { return };
    let operand = rest.iter().find(|it| !it.leading_text().0.starts_with('-'));
    let Some(path) = operand.map(|it| spelling(site, it)) else { return };
    if discards(site).is_none() || is_asked_for_by_name(site) {
        return;
    }
    let adds_it = |it: &Site| {
        git(*it).is_some_and(|it| has(it.1, &["add"]))
            && it.arguments().iter().any(|word| spelling(*it, word) == path)
    };
    let Some(add) = site.after().flat_map(Site::subtree).find(adds_it) else { return };
    let is_for_agents =
        context.project.units.iter().any(|it| {
            has_word(&String::from_utf8_lossy(&it.source.text), vocabulary::AGENT_PROGRAMS)
        });
    if is_for_agents
        && !is_scratch(site)
        && !calls::in_shell(site.before()).into_iter().any(looks_or_saves)
    {
        let message = "the next start after a crash deletes the uncommitted work in the worktree that was left";
        let advice = "let `git worktree remove` refuse, without `--force`, or look at `git status --porcelain` first";
        context
            .report(Rule::CleanupLosesWork, site, message, advice)
            .relate(add, "it is made afresh here")
            .slight((!runs_until_stopped(site)).then_some("someone asks for each fresh start"));
    }
}

fn is_asked_for_by_name(site: Site) -> bool {
    let says_so = |text: &str| has_word(text, vocabulary::RESTARTS);
    says_so(&site.unit.source.path.file_name().unwrap_or_default().to_string_lossy())
        || site.function().and_then(Site::function_name).is_some_and(says_so)
}

/// What the command empties of uncommitted work.
fn discards(site: Site) -> Option<&'static str> {
    let is_worktree = |word: &Word| {
        let thing = Thing::of(site, word);
        let adds = |it: &Site| {
            git(*it).is_some_and(|(verb, rest)| verb == "worktree" && has(rest, &["add"]))
        };
        site.calls("git").filter(adds).any(|add| {
            let paths =
                git(add).map(|it| Flags::read(&it.1[1..], "bB").operands).unwrap_or_default();
            paths.first().is_some_and(|it| thing.is(&Thing::of(add, it)))
        })
    };
    match git(site) {
        Some(("worktree", rest))
            if has(rest, &["remove"]) && has(rest, &["--force", "-f", "-ff"]) =>
        {
            Some("the worktree")
        }
        Some(("reset", rest)) if has(rest, &["--hard"]) => Some("the checkout"),
        Some(("checkout" | "restore", rest))
            if has(rest, &[".", "-f", "--force"]) && !has(rest, &["--staged"]) =>
        {
            Some("the checkout")
        }
        Some(("clean", rest)) if Flags::read(rest, "e").has('f') => Some("the checkout"),
        Some(_) => None,
        None => {
            let flags = site.flags("");
            (site.name() == "rm" && flags.has_any("rR") && flags.operands.iter().any(is_worktree))
                .then_some("the worktree")
        }
    }
}

pub fn start(context: &CheckContext) {
    for kill in context.tmux().iter().filter(|it| it.is("kill-session") && it.is_kill()) {
        let site = kill.site;
        let is_per_run =
            || kill.has_throwaway_server() || Trace::of(site, kill.target()).is_per_run();
        let calls = site.function().into_iter().flat_map(Site::callers).take(4);
        let start = std::iter::once(site).chain(calls).find_map(|step| {
            let mut later = Tmux::among(calls::in_shell(step.after().take_while(|it| !it.exits())));
            let start = later.find(|it| it.is("new-session") && it.shares_session_with(kill))?;
            (!is_asked_for(site, 0) && !is_asked_for(step, MOST_LEVELS)).then_some(start)
        });
        let has_work = || {
            context
                .sight()
                .participants()
                .any(|it| it.shares_session_with(kill) || !it.is("new-session"))
        };
        let Some(start) = start.filter(|_| !is_in_test(site) && !is_per_run() && has_work()) else {
            continue;
        };
        let message =
            "a second start ends the running session unasked, with whatever is under way in it";
        let advice = "refuse instead: `if tmux has-session -t \"=$name\" 2>/dev/null; then echo 'it is running' >&2; exit 1; fi`";
        context
            .report(Rule::StartKillsSession, site, message, advice)
            .relate(start.site, "it starts again here");
        // The script's other sessions go with the same choice.
        return;
    }
}

/// Whether a name, an option or an answer shows that the user wants the old session gone.
fn is_asked_for(site: Site, levels: usize) -> bool {
    let only_finds_session = |test: Site| {
        let tmux_calls = || Tmux::among(calls::in_shell([test]));
        tmux_calls().next().is_some()
            && tmux_calls().all(|it| it.is("has-session") || it.is("list-sessions"))
    };
    let in_arm = |step: Site| match step.parent().map(Site::kind) {
        Some(CommandKind::Case { arms, .. }) => {
            let crate::semantic::Slot::Body(arm) = step.slot() else { return false };
            arms.get(arm as usize).is_some_and(|it| {
                !it.patterns.iter().any(|it| has_word(&step.text(it.span), "start up launch run"))
            })
        }
        _ => false,
    };
    let is_enclosing = |test: Site| {
        test.parent().is_some_and(|it| {
            it.lineage().take(2).any(|it| it.contains(site) && it.function_name().is_none())
        })
    };
    let refuses_earlier = || {
        let earlier = || site.before().filter(|it| it.function_name().is_none());
        let may_leave = |it: Site| it.subtree().any(Site::leaves);
        let runs = |statement: Site, test: fn(Site) -> bool| {
            calls::in_shell([statement]).into_iter().any(test)
        };
        let asks = |it: Site| {
            runs(it, |it| {
                it.name() == "read"
                    && !it.is_in_loop()
                    && it.command().redirects.iter().all(|it| it.symbol != "<<<")
            })
        };
        let looks = |it: Site| runs(it, |it| Tmux::at(it).any(|it| it.is("has-session")));
        earlier().any(|it| may_leave(it) && looks(it))
            || earlier().take(4).any(asks) && earlier().take(4).any(may_leave)
    };
    let mut callers = site.function().into_iter().flat_map(Site::callers).peekable();
    is_asked_for_by_name(site)
        || site.lineage_in_scope().any(in_arm)
        || site.conditions().any(|it| is_enclosing(it.site) && !only_finds_session(it.site))
        || refuses_earlier()
        || levels > 0 && callers.peek().is_some() && callers.all(|it| is_asked_for(it, levels - 1))
}
