//! What not every awk has, in a call of `awk`.

use super::call::{Call, Fault, quote};
use super::frame::{command_with, spell};
use super::regex::{self, Kind};
use crate::base::rule::Rule;
use crate::targets::Target;
use crate::targets::utilities::{Behaviour, UNKNOWN_WORDS};

const OF_GAWK: &str = "call `gawk` by its name, or keep to what POSIX gives awk";

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let mut at = 1;
    let program = loop {
        let word = *call.words.get(at).filter(|it| **it != UNKNOWN_WORDS)?;
        match word {
            "-f" => break call.written_file(call.words.get(at + 1)?)?,
            "-v" | "-F" => at += 1,
            "-i" => {
                return of_gawk(
                    call,
                    Behaviour::AwkOfGnu,
                    at,
                    "-i",
                    "awk has no option `-i`".into(),
                );
            }
            _ if word.starts_with("-v") || word.starts_with("-F") || word == "--" => {}
            _ if word.starts_with('-') => return None,
            _ => break word.to_owned(),
        }
        if word.starts_with("-v") && call.words.get(at)?.contains('\n') {
            return newline_in_value(call, at);
        }
        at += 1;
    };
    let tokens = tokens(&program);
    (0..tokens.len()).find_map(|position| {
        let (behaviour, excerpt, message) = extension(&tokens, position)?;
        let fault = of_gawk(call, behaviour, at, excerpt, message)?;
        let files: Vec<_> = (at + 1..call.words.len()).map(|at| (at, "")).collect();
        let patterns = tokens.iter().filter_map(|it| it.strip_prefix('/')?.strip_suffix('/'));
        let lines = patterns.map(|it| regex::example(&regex::tokens(it, true)));
        let input = spell(&lines.chain(["1 one".into()]).collect::<Vec<_>>().join("\n"));
        let is_steady = behaviour != Behaviour::AwkTimeFunctions;
        let quiet = if is_steady { "" } else { " >/dev/null" };
        let code =
            format!("printf '%s\\n' {input} | {}{quiet}\noutcome", command_with(call, &files));
        Some(fault.running(code))
    })
}

fn of_gawk<'p>(
    call: &Call<'_, 'p>,
    behaviour: Behaviour,
    at: usize,
    excerpt: &str,
    message: String,
) -> Option<Fault<'p>> {
    let (example, advice) = match behaviour {
        Behaviour::AwkSlashInBrackets => ("slash", r"put a backslash before it, as in `/[\/]/`"),
        Behaviour::AwkComparisonInPrint => ("comparison", "write `print (a == b)`"),
        Behaviour::AwkTimeFunctions => {
            ("function", "take the time from date, and pass it with `-v`")
        }
        Behaviour::AwkClassEscapes => ("function", regex::class_advice(excerpt.chars().last()?)),
        _ => ("function", OF_GAWK),
    };
    let fault = call.lacking(behaviour, Rule::AwkExtension, example, at)?;
    let is_linux = call.target == Target::Linux;
    let message = match is_linux {
        true => format!("awk lacks {} where it is mawk, as on Debian", quote(excerpt)),
        false => message,
    };
    let fault = Fault { excerpt: excerpt.to_owned(), is_told_with_others: true, ..fault };
    Some(fault.saying(message, advice).doubted_if(is_linux, "awk is often gawk on Linux"))
}

fn newline_in_value<'p>(call: &Call<'_, 'p>, at: usize) -> Option<Fault<'p>> {
    let fault =
        call.lacking(Behaviour::AwkNewlineInAssignment, Rule::AwkExtension, "newline", at)?;
    let assignment = spell(call.words[at].trim_start_matches("-v"));
    Some(fault.running(format!("awk -v {assignment} 'BEGIN {{}}'\noutcome")).saying(
        "awk rejects a newline in the value of `-v`",
        "put the text in the environment, and read `ENVIRON[\"name\"]`",
    ))
}

/// Names, strings, patterns with their slashes, and single signs. Comments are left out.
fn tokens(program: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii();
    let (mut tokens, mut rest) = (Vec::<&str>::new(), program);
    while let Some(first) = rest.chars().next() {
        let follows_value = tokens.last().is_some_and(|it| {
            it.ends_with(|c| is_name(c) || ")]\"".contains(c)) && !matches!(*it, "print" | "return")
        });
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' => closed_at(rest),
            '/' if !follows_value => closed_at(rest),
            _ if is_name(first) => rest.find(|c| !is_name(c)).unwrap_or(rest.len()),
            _ => 1,
        };
        let (token, after) = rest.split_at(length);
        tokens.extend((!matches!(first, '#' | ' ' | '\t')).then_some(token));
        rest = after;
    }
    tokens
}

/// The length of the string or pattern that the text starts with.
fn closed_at(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        at += match byte {
            _ if byte == bytes[0] => return at + 1,
            b'\\' => 2,
            b'[' if bytes[0] == b'/' => regex::bracket_length(&text[at..]).unwrap_or(1),
            _ => 1,
        };
    }
    text.len()
}

/// How many arguments the call has whose parenthesis starts these tokens.
fn argument_count(tokens: &[&str]) -> usize {
    let (mut depth, mut count) = (0, 1);
    for token in tokens {
        match *token {
            "(" | "[" => depth += 1,
            ")" | "]" if depth == 1 => break,
            ")" | "]" => depth -= 1,
            "," if depth == 1 => count += 1,
            _ => {}
        }
    }
    count
}

/// Whether the statement that goes on with these tokens has `==` or `!=` outside parentheses.
fn has_bare_comparison(tokens: &[&str]) -> bool {
    let mut depth = 0;
    for pair in tokens.windows(2) {
        match pair[0] {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            ";" | "}" | "\n" => break,
            "=" | "!" if depth == 0 && pair[1] == "=" => return true,
            _ => {}
        }
    }
    false
}

fn extension<'a>(tokens: &[&'a str], at: usize) -> Option<(Behaviour, &'a str, String)> {
    let (token, rest) = (tokens[at], &tokens[at + 1..]);
    let is_own =
        || tokens.windows(2).any(|it| matches!(it[0], "function" | "func") && it[1] == token);
    let is_call = rest.first() == Some(&"(");
    let no_function = || format!("awk has no function `{token}`, and fails");
    let (behaviour, message) = match token {
        "strftime" | "systime" | "mktime" if is_call => {
            (Behaviour::AwkTimeFunctions, no_function())
        }
        "gensub" | "and" | "or" | "xor" | "compl" | "lshift" | "rshift" if is_call => {
            (Behaviour::AwkGensubAndBits, no_function())
        }
        "asort" | "asorti" | "patsplit" | "strtonum" | "isarray" | "typeof" if is_call => {
            (Behaviour::AwkOfGnu, no_function())
        }
        "match" if is_call && argument_count(rest) > 2 => (
            Behaviour::AwkOfGnu,
            "awk's `match` takes no third argument, and fills no array".into(),
        ),
        "split" if is_call && argument_count(rest) > 3 => {
            (Behaviour::AwkOfGnu, "awk's `split` takes no fourth argument".into())
        }
        "print" | "printf" if has_bare_comparison(rest) => {
            let message = format!("awk rejects a comparison in `{token}` that has no parentheses");
            return Some((Behaviour::AwkComparisonInPrint, token, message));
        }
        "IGNORECASE" => (Behaviour::AwkIgnoreCase, "awk gives `IGNORECASE` no meaning".into()),
        "BEGINFILE" | "ENDFILE" | "FIELDWIDTHS" | "FPAT" | "PROCINFO" => {
            (Behaviour::AwkOfGnu, format!("awk gives `{token}` no meaning"))
        }
        "]" if rest.first() == Some(&"[") => {
            return Some((
                Behaviour::AwkOfGnu,
                "][",
                "awk has no arrays of arrays, and fails".into(),
            ));
        }
        _ => {
            let pattern = token.strip_prefix('/')?.strip_suffix('/')?;
            let has_slash = |it: &regex::Token| {
                it.kind == Kind::Bracket && it.text.replace("\\/", "").contains('/')
            };
            if let Some(bracket) = regex::tokens(pattern, true).into_iter().find(has_slash) {
                let message = format!(
                    "awk ends the pattern at the slash in {}, and fails",
                    quote(bracket.text)
                );
                return Some((Behaviour::AwkSlashInBrackets, bracket.text, message));
            }
            let is_class =
                |it: &regex::Token| matches!(it.kind, Kind::Escape('s' | 'S' | 'w' | 'W'));
            let escape = regex::tokens(pattern, true).into_iter().find(is_class)?.text;
            let message = format!("awk takes `{escape}` for a plain `{}`", &escape[1..]);
            return Some((Behaviour::AwkClassEscapes, escape, message));
        }
    };
    (!is_own()).then_some((behaviour, token, message))
}
