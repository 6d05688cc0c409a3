//! grep's patterns, and the option that means two things.

use super::call::{Call, Fault, quote};
use super::regex::{self, Kind, Token};
use crate::base::rule::Rule;
use crate::targets::utilities::{Behaviour, UNKNOWN_WORDS};

pub const LET_FIND_ACT: &str =
    r"let find act on the files, as in `find . -type f -exec grep -q text {} \; -print0`";

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let line = &call.line;
    if let Some(fault) = null_after_names(call) {
        return Some(fault);
    }
    // Unknown words may hold `-P` or `-F`, or the pattern itself.
    let is_unsure = |at: usize| call.words[..at].contains(&UNKNOWN_WORDS);
    if call.name == "fgrep" || line.has(&["F", "P", "fixed-strings", "perl-regexp"]) {
        return None;
    }
    let is_extended = call.name == "egrep" || line.has(&["E", "extended-regexp"]);
    let mut patterns = line.values(&["e", "regexp"]);
    if patterns.is_empty() && !line.has(&["f", "file"]) {
        patterns.extend(call.operands().first());
    }
    patterns.into_iter().filter(|it| !is_unsure(it.0)).find_map(|(at, pattern)| {
        let tokens = regex::tokens(pattern, is_extended);
        let fault = pattern_fault(call, at, &tokens, is_extended)?;
        let example = regex::example(&tokens).trim_start_matches(':').to_owned();
        Some(Fault { input: vec![example.repeat(2), example], ..fault })
    })
}

fn null_after_names<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let option = call.line.get(&["Z"]).filter(|_| call.line.has(&["l", "L"]))?;
    let fault =
        call.lacking(Behaviour::GrepNullAfterNames, Rule::UtilityOption, "meaning", option.at)?;
    let message = "`-Z` makes grep decompress its input, and the names still end in newlines";
    let code = format!("{} -lZ one file | tr '\\0' 0", call.name);
    Some(fault.silent().saying(message, LET_FIND_ACT).after("echo one >file").running(code))
}

fn pattern_fault<'p>(
    call: &Call<'_, 'p>,
    at: usize,
    tokens: &[Token],
    is_extended: bool,
) -> Option<Fault<'p>> {
    let lacking = |behaviour, example, excerpt: &str| {
        let fault = call.lacking(behaviour, Rule::UtilityRegex, example, at)?;
        Some(Fault { excerpt: excerpt.to_owned(), ..fault })
    };
    let starts_branch = |position: usize| {
        let before = position.checked_sub(1).map(|it| tokens[it].kind);
        matches!(before, None | Some(Kind::Open | Kind::Or))
    };
    let of_token = |(position, token): (usize, &Token)| {
        let code = quote(token.text);
        let next = |offset: usize| tokens.get(position + offset).map(|it| it.text);
        let fault = match token.kind {
            Kind::Escape(letter @ ('d' | 'D')) => {
                lacking(Behaviour::GrepDigitEscape, "digit", token.text)?.saying(
                    format!("grep takes {code} for the letter `{letter}`"),
                    regex::class_advice(letter),
                )
            }
            Kind::Escape('t') => lacking(Behaviour::GrepControlEscapes, "tab", token.text)?
                .saying("grep takes `\\t` for the letter `t`", regex::LITERAL_CONTROL),
            Kind::Escape('1'..='9') if is_extended => {
                lacking(Behaviour::GrepExtendedBackReference, "reference", token.text)?.saying(
                    format!("`grep -E` takes {code} for a plain digit"),
                    regex::BASIC_REFERENCE,
                )
            }
            // Only `-o` shows how much has matched.
            Kind::Repeat(_)
                if is_extended
                    && next(1) == Some("?")
                    && call.line.has(&["o", "only-matching"])
                    && call.is_divided_on(Behaviour::GrepShortestMatch)
                    && next(2).is_some()
                    && position > 0
                    && tokens[position - 1].text == "." =>
            {
                lacking(Behaviour::GrepShortestMatch, "shortest", "")?.saying(
                    "grep takes the longest match, even where a `?` follows the repeat",
                    regex::NAME_THE_END,
                )
            }
            Kind::Repeat(_) if is_extended && starts_branch(position) && next(1) != Some(":") => {
                let fault = lacking(Behaviour::GrepLeadingRepeat, "leading-repeat", "")?;
                let message = format!("grep rejects a {code} with nothing before it to repeat");
                return Some(fault.saying(message, "leave it out, or put a backslash before it"));
            }
            Kind::Bracket if regex::is_word_edge(token) => {
                lacking(Behaviour::BracketWordEdges, "word-edge", token.text)?
                    .saying(format!("grep rejects {code}"), "write `grep -w`")
            }
            Kind::Open if is_extended && next(1) == Some("?") && next(2) == Some(":") => {
                lacking(Behaviour::GrepPerlGroups, "perl-group", "(?:")?.saying(
                    "grep does not know `(?:`, so the group does not match",
                    "write a plain group",
                )
            }
            _ => return None,
        };
        Some(fault.silent())
    };
    tokens.iter().enumerate().find_map(of_token).or_else(|| {
        let bar = regex::empty_branch(tokens)?;
        let message = format!("grep rejects a {} with nothing on one side", quote(bar.text));
        Some(
            lacking(Behaviour::EmptyBranch, "empty-branch", "")?
                .saying(message, regex::OPTIONAL_GROUP),
        )
    })
}
