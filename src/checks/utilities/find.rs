//! find: its paths, its primaries and their values.

use std::ops::Range;

use super::call::{Call, Fault, first_of, quote};
use super::frame::spell;
use super::regex::{self, Kind};
use crate::base::rule::Rule;
use crate::targets::Userland;
use crate::targets::utilities::{Behaviour, UNKNOWN, primary};
use crate::targets::{Target, Targets};

/// What Apple's find takes before its paths, besides the options that all have.
const LEADING: [&str; 5] = ["-E", "-X", "-d", "-s", "-x"];

fn paths(words: &[&str]) -> Range<usize> {
    let is_option = |it: &str| matches!(it, "-H" | "-L" | "-P" | "--") || LEADING.contains(&it);
    let start = (1..words.len()).find(|&at| !is_option(words[at])).unwrap_or(words.len());
    let starts_expression = |it: &str| it.starts_with('-') || matches!(it, "(" | "!");
    start..(start..words.len()).find(|&at| starts_expression(words[at])).unwrap_or(words.len())
}

/// Each word of the expression that starts with a dash, with the words that it takes.
fn primaries(words: &[&str]) -> Vec<(usize, Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), paths(words).end);
    while let Some(&word) = words.get(at) {
        let ends_command =
            |it: &usize| words[*it] == ";" || words[*it] == "+" && words[it - 1] == "{}";
        let end = match primary(word) {
            _ if runs_command(word) => {
                (at + 1..words.len()).find(ends_command).unwrap_or(words.len())
            }
            Some(primary) => words.len().min(at + 1 + primary.operands),
            None => at + 1,
        };
        found.extend(word.starts_with('-').then_some((at, at + 1..end)));
        at = end;
    }
    found
}

fn runs_command(word: &str) -> bool {
    matches!(word, "-exec" | "-execdir" | "-ok" | "-okdir")
}

/// The words of each command that it runs.
pub fn commands(words: &[&str]) -> Vec<Range<usize>> {
    primaries(words).into_iter().filter(|it| runs_command(words[it.0])).map(|it| it.1).collect()
}

/// For a probe: a sample folder in place of the paths, and `echo` in place of each command.
pub fn sampled(words: &[&str]) -> Vec<(usize, &'static str)> {
    let first = |range: Range<usize>, code| {
        range.clone().map(move |at| (at, if at == range.start { code } else { "" }))
    };
    let commands = commands(words).into_iter().flat_map(|it| first(it, "echo {}"));
    first(paths(words), "folder").chain(commands).collect()
}

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (words, paths) = (&call.words, paths(&call.words));
    if words.iter().any(|it| matches!(*it, "--version" | "-version" | "--help" | "-f")) {
        return None;
    }
    let leading = (1..paths.start).map(|at| (at, 0..0));
    let mut all = leading.chain(primaries(words));
    let fault = all.find_map(|(at, values)| unknown(call, at).or_else(|| value(call, at, values)));
    fault.or_else(|| {
        let fault = call.lacking(Behaviour::FindWithoutPath, Rule::UtilityOperand, "find-path", 0);
        let fault = fault.filter(|_| paths.is_empty())?;
        Some(fault.saying("find needs a path, and fails without one", "write `find .`"))
    })
}

fn unknown<'p>(call: &Call<'_, 'p>, at: usize) -> Option<Fault<'p>> {
    let name = call.words[at];
    let is_leading = at < paths(&call.words).start;
    // Before a path, only Apple's find has `-d`.
    let having = if is_leading && name == "-d" { Targets::MACOS } else { primary(name)?.having };
    let advice = match name {
        _ if having.contains(call.target) => return None,
        "-printf" | "-fprintf" => r"print with a command, as in `-exec basename {} \;`",
        "-executable" => "write `-perm -u+x`",
        "-readable" | "-writable" => r"write `-exec test -r {} \;`, or the same with -w",
        "-regextype" | "-E" | "-iregex" => {
            "match with `-name` or `-path`, or pipe the names to `grep -E`"
        }
        "-newermt" => "give a file that time with `touch -t`, and compare with `-newer`",
        "-d" => "write `-depth`",
        "-x" | "-mount" => "write `-xdev`",
        "-s" => "pipe the names to `sort`",
        "-execdir" => "write `-exec`",
        _ => super::options::DO_WITHOUT,
    };
    let working = first_of(having);
    let example = if working == Some(Target::Macos) { "macos-option" } else { "primary" };
    let fault = Fault::new(Rule::UtilityOption, example, at, working);
    Some(fault.saying(format!("find has no {}, and fails", quote(name)), advice))
}

fn value<'p>(call: &Call<'_, 'p>, at: usize, values: Range<usize>) -> Option<Fault<'p>> {
    let (name, value) = (call.words[at], *call.words.get(at + 1)?);
    let is_number =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || c == UNKNOWN);
    let (behaviour, advice) = match name {
        "-regex" | "-iregex" => return pattern(call, values.start),
        "-perm" if value.starts_with('/') => {
            (Behaviour::FindAnyBitSlash, "name one bit, as in `-perm -u+x`")
        }
        "-perm" if value.strip_prefix('+').is_some_and(is_number) => {
            (Behaviour::FindAnyBitPlus, "name one bit, as in `-perm -u+x`")
        }
        "-type" if value.contains(',') => {
            (Behaviour::FindTypeList, r"write `\( -type f -o -type l \)`")
        }
        "-depth" if value.trim_start_matches(['+', '-']).parse::<u32>().is_ok() => {
            (Behaviour::FindDepthNumber, "write `-mindepth 1 -maxdepth 1`, with that depth")
        }
        "-atime" | "-ctime" | "-mtime" if value.ends_with(['s', 'm', 'h', 'd', 'w']) => {
            (Behaviour::FindTimeUnits, "count in days with no unit, or in minutes with `-mmin`")
        }
        "-size" if value.ends_with(['M', 'G']) => {
            (Behaviour::FindLargeSizes, "count in kilobytes, as in `-size +1024k`")
        }
        _ => return None,
    };
    let fault = call.lacking(behaviour, Rule::UtilityOperand, "find-value", at + 1)?;
    let code = quote(&format!("{name} {value}"));
    Some(match (behaviour, call.target.userland()) {
        (Behaviour::FindTypeList, Userland::Apple) => {
            fault.silent().saying(format!("find heeds only the first letter of {code}"), advice)
        }
        _ => fault.saying(format!("find rejects {code}"), advice),
    })
}

/// GNU's find reads a pattern as Emacs does, and the others as a basic expression.
fn pattern<'p>(call: &Call<'_, 'p>, at: usize) -> Option<Fault<'p>> {
    if call.words.iter().any(|it| matches!(*it, "-E" | "-regextype")) {
        return None;
    }
    let mut tokens = regex::tokens(call.words.get(at)?, false);
    let is_repeat = |it: &regex::Token| matches!(it.text, "+" | "?");
    let (behaviour, token) = match tokens.iter().find(|it| is_repeat(it)) {
        Some(token) if Behaviour::FindRegexRepeats.is_lacked_by(call.target) => {
            (Behaviour::FindRegexRepeats, *token)
        }
        _ => (Behaviour::FindRegexBranches, *tokens.iter().find(|it| it.kind == Kind::Or)?),
    };
    let fault = call.lacking(behaviour, Rule::UtilityRegex, "find", at)?;
    tokens.iter_mut().filter(|it| is_repeat(it)).for_each(|it| it.kind = Kind::Repeat(1));
    let example = regex::example(&tokens);
    let name = example.rsplit('/').next().filter(|it| !it.is_empty()).unwrap_or("x");
    let message = format!("find takes {} in a pattern for a plain character", quote(token.text));
    let advice = "match with `-name` or `-path`, or pipe the names to `grep -E`";
    let code = format!("find . {} {}", call.words[at - 1], spell(call.words[at]));
    let fault = fault.silent().saying(message, advice).running(code);
    Some(fault.after(format!("touch {}", spell(&format!("./{name}")))))
}
