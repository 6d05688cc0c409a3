//! Commands that run for long: coding agents and servers.

use super::wording::{is_message, is_work, names_in};
use crate::base::files::last_segment;
use crate::checks::lifecycle::vocabulary::{self, has_word, is_one_of};
use crate::semantic::trace::{outlines, program, spelling};
use crate::semantic::{Site, calls};
use crate::syntax::{Flags, Word};

/// How many commands of a job are searched for its work.
const MOST_COMMANDS: usize = 400;

/// The words from the program's name on, also behind `with_timeout 60` or `"$TIMEOUT" 60`.
fn command_line<'p>(site: Site<'p>) -> &'p [Word<'p>] {
    let words = site.launched();
    if words.is_empty() || !has_own_timeout(site) {
        return words;
    }
    let operands = Flags::read(&words[1..], "ks").operands;
    // The function may have the limit from elsewhere.
    let is_named = operands
        .first()
        .and_then(Word::plain)
        .is_some_and(|it| it.starts_with(char::is_alphabetic));
    operands.get(usize::from(!is_named)..).unwrap_or_default()
}

/// Whether the command is a function or a variable that stands for `timeout`.
fn has_own_timeout(site: Site) -> bool {
    let variable = site.launched().first().and_then(Word::sole_parameter);
    let name = variable.filter(|it| !it.is_whole_list()).map(|it| it.name);
    name.or(site.callee().map(|_| site.name())).is_some_and(|it| has_word(it, "timeout"))
}

/// Its program: the agent that a variable holds, or else as it is spelt.
pub fn name_of(site: Site) -> String {
    let Some(program) = command_line(site).first() else { return String::new() };
    let mut values = outlines(site, program).into_iter();
    let agent = values.find(|it| is_one_of(it, vocabulary::AGENT_PROGRAMS));
    agent.unwrap_or_else(|| spelling(site, program).replace("[@]", ""))
}

/// Whether it gives a coding agent a task. A look at its version or its settings is none.
pub fn is_agent(site: Site) -> bool {
    let Some(first) = command_line(site).first() else { return false };
    let is_named = |text: &str| {
        let name = last_segment(text.split_whitespace().next().unwrap_or_default());
        is_one_of(name, vocabulary::AGENT_PROGRAMS)
    };
    let by_variable = || {
        let name = first.sole_parameter().map_or("", |it| it.name);
        has_word(name, vocabulary::AGENT_PROGRAMS) && !has_word(name, vocabulary::NO_PROGRAMS)
    };
    (site.callee().is_none() || has_own_timeout(site))
        && (outlines(site, first).iter().any(|it| is_named(it)) || by_variable())
        && !is_agent_chore(command_line(site))
}

/// Whether an agent that is given this command line answers and ends.
pub fn is_agent_chore(line: &[Word]) -> bool {
    let mut first = line.iter().skip(1).take(2).filter_map(|it| it.plain());
    first.any(|it| is_one_of(it, vocabulary::AGENT_CHORES))
}

pub fn is_server(site: Site) -> bool {
    let is_name = |word: &&Word| {
        let mut texts = word.flat_parts().filter_map(|it| it.0.text());
        !word.leading_text().0.starts_with('-') && !texts.any(|it| it.trim().contains(' '))
    };
    let named = site.launched().iter().take(4).filter(is_name);
    let names =
        named.map(|it| last_segment(&names_in(it)).to_owned()).collect::<Vec<_>>().join(" ");
    let values = site.launched().first().map(|it| outlines(site, it)).unwrap_or_default();
    let is_called_server =
        values.iter().any(|it| last_segment(it).to_lowercase().contains("server"));
    is_follower(site)
        || is_work(site)
            && !is_message(site)
            && (is_called_server || has_word(&names, vocabulary::SERVERS))
            && !has_word(&names, vocabulary::RELEASES)
            && !site
                .launched()
                .iter()
                .filter_map(Word::plain)
                .any(|it| is_one_of(it, vocabulary::SERVER_CHORES))
            && !is_one_of(&program(site), vocabulary::CLIENTS)
            && !is_one_of(&program(site), vocabulary::TOOLS)
}

/// `tail -f`
pub fn is_follower(site: Site) -> bool {
    program(site) == "tail" && site.flags("ncs").has_any("fF")
}

/// `tail --pid`, which ends when that process has.
pub fn ends_with_process(site: Site) -> bool {
    program(site) == "tail"
        && site.arguments().iter().any(|it| it.leading_text().0.starts_with("--pid"))
}

/// The agent, or else the server, that a command runs in the end.
pub fn long_work(site: Site<'_>) -> Option<Site<'_>> {
    let commands = calls::first_with_scripts(MOST_COMMANDS, [site]);
    let commands = || commands.iter().copied().filter(|it| !it.words().is_empty());
    commands().find(|it| is_agent(*it)).or_else(|| commands().find(|it| is_server(*it)))
}

/// `timeout` moves its command into a process group of its own, unless it has `--foreground`.
pub fn is_under_timeout(site: Site) -> bool {
    let is_timeout = |word: &Word| matches!(word.plain(), Some("timeout" | "gtimeout"));
    let keeps_group = |it: Site| it.words().iter().any(|it| it.plain() == Some("--foreground"));
    (site.wrappers().iter().any(is_timeout) || has_own_timeout(site))
        && !calls::first_in_shell(MOST_COMMANDS, [site]).into_iter().any(keeps_group)
}

/// The limit that `timeout` gives the command, if the script spells it.
pub fn time_limit(site: Site) -> Option<u64> {
    let before = site.words().len() - command_line(site).len();
    site.words()[..before].iter().rev().find_map(|it| seconds(site, it))
}

/// A time as `sleep` and `timeout` take it.
pub fn seconds(site: Site, word: &Word) -> Option<u64> {
    let text = site.constant(word)?;
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit {
        "inf" | "infinity" => return Some(u64::MAX),
        "" | "s" => 1,
        "m" => 60,
        "h" => 3600,
        "d" => 86400,
        _ => return None,
    };
    Some(number.parse::<u64>().ok()?.saturating_mul(unit))
}
