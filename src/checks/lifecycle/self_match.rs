//! `search-matches-itself`: a search of command lines finds the process that searches.

use super::CheckContext;
use super::facts::wording::is_in_test;
use crate::base::rule::Rule;
use crate::semantic::trace::program;
use crate::semantic::{EmbeddedAs, Site, Slot};
use crate::syntax::{CommandKind, Flags, Word};

const RULE: Rule = Rule::SearchMatchesItself;
const BRACKET: &str = "put one letter of the pattern in brackets, as in `'[s]erver'`";

pub fn check(context: &CheckContext) {
    if !["pgrep", "pkill", "ps "].iter().any(|it| context.spells(it)) {
        return;
    }
    for site in context.sites().filter(|it| !it.words().is_empty() && !is_in_test(*it)) {
        let found = match &*program(site) {
            "ps" => finds_own_grep(site),
            "pgrep" | "pkill" => finds_own_shell(site),
            _ => None,
        };
        if let Some((message, advice)) = found {
            context.report(RULE, site, message, advice);
        }
    }
}

/// `if ps aux | grep -q server`
fn finds_own_grep(ps: Site) -> Option<(&'static str, &'static str)> {
    let pipeline = ps.parent().filter(|_| ps.slot() == Slot::Stage(0))?;
    let [_, grep] = pipeline.children().collect::<Vec<_>>()[..] else { return None };
    let shows_all_lines = |word: &Word| {
        matches!(word.plain(), Some("aux" | "-aux" | "auxw" | "auxww" | "ax" | "axww" | "-ef"))
    };
    let flags = grep.flags("");
    let pattern = grep.constant(flags.operands.first().filter(|_| grep.name() == "grep")?)?;
    let is_always_true = matches!(ps.arguments(), [only] if shows_all_lines(only))
        && pipeline.is_status_tested()
        && !pipeline.shrugs_off_failure()
        && !flags.has_any("vx")
        && matches_itself(&pattern);
    is_always_true
        .then_some(("`ps` lists the `grep` too, so this finds a match when nothing runs", BRACKET))
}

fn finds_own_shell(search: Site) -> Option<(&'static str, &'static str)> {
    let flags = Flags::read(&search.launched()[1..], "PgGsFtuUd");
    let pattern =
        flags.operands.last().filter(|_| flags.has('f') && !flags.has_any("PgsFtxnoA"))?;
    let is_kill = program(search) == "pkill";
    let text = search.constant(pattern).filter(|it| matches_itself(it));
    if search.unit.embedded_as() == Some(EmbeddedAs::Shell) {
        // A shell replaces itself with its only command.
        let has_shell = search.parent().is_some() || search.later_siblings().next().is_some();
        let message =
            "the shell that runs this text has the pattern in its command line, and is matched too";
        return text.filter(|_| has_shell).map(|_| (message, BRACKET));
    }
    let file = search.unit.source.path.file_name()?.to_string_lossy();
    let names_script = search.unit.shebang.is_some()
        && search.project.sourcing_sites(search.unit).next().is_none()
        && (text.is_some_and(|it| it.len() > 3 && file.contains(&it))
            || pattern.sole_parameter().is_some_and(|it| it.name == "0"));
    // In `$(pgrep … | grep -v $$)`, the subshell has the script's command line and another pid.
    let is_in_subshell = search.parent().is_some_and(|it| {
        matches!((it.kind(), it.slot()), (CommandKind::Pipeline(_), Slot::Substitution(_)))
            && it.mentions("$")
    });
    let advice = "keep the pid in a file, or hold a lock: `exec 9>FILE; flock -n 9 || exit`";
    let message = match is_kill {
        true if search.after().next().is_some() => {
            "the pattern matches this script's own name, so the script kills itself here"
        }
        false if search.is_status_tested() || is_in_subshell => {
            "the pattern matches this script's own name, so there is a match when nothing else runs"
        }
        _ => return None,
    };
    names_script.then_some((message, advice))
}

/// Whether a regular expression surely matches its own text.
fn matches_itself(pattern: &str) -> bool {
    !pattern.is_empty() && !pattern.contains(['[', '^', '$', '\\', '+', '?', '{', '('])
}
