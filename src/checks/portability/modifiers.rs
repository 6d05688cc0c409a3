//! `${name:letter}`: a modifier to zsh, and an offset to bash.

use super::look::Look;
use super::words::Expansion;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::Drift;
use crate::semantic::Value;
use crate::syntax::arithmetic::{self, TokenKind};
use crate::syntax::{Operator, Part, Word};
use crate::targets::{Shell, Shells};

/// `${name:…}`: a modifier to zsh if it begins with a letter, and always an offset to bash.
pub fn colon(look: Look, it: Expansion, operator: &Operator) -> bool {
    let span = it.part.span;
    let fields = [Some(&operator.operand), operator.second.as_ref()];
    let leading_name = |word: &Word| {
        word.parts
            .first()
            .and_then(Part::bare)
            .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_alphabetic() || c == '&'))
    };
    let Some(field) = fields.into_iter().flatten().find(|word| leading_name(word)) else {
        return false;
    };
    let text = look.text(Span { start: field.span.start - 1, end: span.end - 1 });
    let rest = &text[modifiers_length(&text)..];
    let is_modifier = rest.len() < text.len()
        && rest.trim_start_matches(|c: char| c.is_ascii_digit()).split(':').next() == Some("");
    let is_substitution = text.trim_start_matches([':', 'g']).strip_prefix('s').is_some_and(|it| {
        match it.chars().next() {
            // An offset can be followed by one colon at most.
            Some(':') => it.matches(':').count() > 1,
            Some(mark @ ('_' | '+' | '-' | '*')) => {
                look.written_for() == Some(Shell::Zsh) && it.matches(mark).count() > 1
            }
            first => first.is_some_and(|it| it.is_ascii_punctuation()),
        }
    });
    let is_modifier =
        is_modifier && (is_substitution || !text.trim_start_matches([':', 'g']).starts_with('s'));
    let is_number = || {
        let Some(TokenKind::Name(name)) = arithmetic::tokens(field).first().map(|token| token.kind)
        else {
            return false;
        };
        let is_numeric = |value: &Value| {
            value.constant().is_none_or(|it| it.is_empty() || it.trim().parse::<i64>().is_ok())
        };
        !look.site.reaching(name).assignments.is_empty()
            && look.site.values_of_variable(name).iter().all(is_numeric)
    };
    if is_modifier && (look.written_for() == Some(Shell::Zsh) || is_substitution || !is_number()) {
        return modifier(look, it, &text);
    }
    let Some(clash) = look.only_in(Shells::BASH_SH) else { return false };
    let message = format!(
        "under zsh a name after the colon in {} is a modifier, so it stops with an error or gives other text",
        look.quote(span)
    );
    clash
        .report(
            Rule::SubstringOffset,
            span,
            message,
            "put `$` before the name, as in `${name:$start:$length}`",
        )
        .running(it.place.shows(look, span))
        .after(offsets(look, operator));
    true
}

/// The names in an offset are read as numbers, which the slice does not take them for.
fn offsets(look: Look, operator: &Operator) -> String {
    let tokens =
        std::iter::once(&operator.operand).chain(&operator.second).flat_map(arithmetic::tokens);
    let names = tokens
        .filter_map(|token| if let TokenKind::Name(name) = token.kind { Some(name) } else { None });
    let value = |name| {
        look.site
            .values_of_variable(name)
            .iter()
            .find_map(|it| it.constant()?.parse::<i64>().ok())
            .unwrap_or(1)
    };
    names.map(|name| format!("{name}={}", value(name))).collect::<Vec<_>>().join("; ")
}

fn modifier(look: Look, it: Expansion, modifiers: &str) -> bool {
    let Some(clash) = look.only_in(Shells::ZSH) else { return false };
    let span = it.part.span;
    let letter = after_prefixes(modifiers.trim_start_matches(':')).chars().next().unwrap_or('s');
    let (effect, advice) = modifier_meaning(letter);
    let first: String = modifiers.chars().take(2).collect();
    let message = if !clash.wrong.contains(Shell::Bash) || letter == 's' {
        clash.bad_substitution(span, "applies a modifier")
    } else if look.site.option(Shell::Bash, "unset") == Some(false) {
        format!(
            "bash reads `{first}` as an offset, so the value is not {effect}: under `set -u` it stops with \"{letter}: unbound variable\""
        )
    } else {
        format!(
            "bash reads `{first}` as an offset, so the value is not {effect}, and the script goes on with it"
        )
    };
    let samples: &[&str] = match letter {
        'c' => &["ls"],
        'a' | 'A' | 'P' => &["/srv/app/../Report.TXT"],
        'Q' => &["'a b'"],
        'l' | 'u' => &["Mixed-Case"],
        _ => Drift::SAMPLES,
    };
    clash
        .report(Rule::ZshModifier, span, message, advice)
        .running(it.place.shows(look, span))
        .trying(samples);
    true
}

/// The length of the modifiers at the start of `text`, each with its colon.
pub fn modifiers_length(text: &str) -> usize {
    let mut done = 0;
    while let Some(rest) = text[done..].strip_prefix(':') {
        let body = after_prefixes(rest);
        let length = match body.as_bytes() {
            [b's', _, ..] => rest.len(),
            [
                b'a' | b'A' | b'c' | b'e' | b'h' | b'l' | b'P' | b'q' | b'Q' | b'r' | b't' | b'u'
                | b'&',
                ..,
            ] => rest.len() - body.len() + 1,
            _ => break,
        };
        done += 1 + length;
    }
    done
}

/// Without what says how often a modifier applies, such as `g` or `F[2]`.
fn after_prefixes(mut modifier: &str) -> &str {
    loop {
        modifier = modifier.trim_start_matches(['g', 'f', 'w']);
        let after_argument = modifier.strip_prefix(['F', 'W']).and_then(|argument| {
            let opener =
                argument.chars().next().filter(|&it| it.is_ascii_punctuation() && it != '_')?;
            let closer = "([{".find(opener).map_or(opener, |at| [')', ']', '}'][at]);
            Some(argument[1..].split_once(closer)?.1)
        });
        let Some(rest) = after_argument else { return modifier };
        modifier = rest;
    }
}

/// What a modifier does, and how to do that in any shell.
pub fn modifier_meaning(letter: char) -> (&'static str, &'static str) {
    match letter {
        'l' => ("lower-cased", "use `$(printf %s \"$name\" | tr '[:upper:]' '[:lower:]')`"),
        'u' => ("upper-cased", "use `$(printf %s \"$name\" | tr '[:lower:]' '[:upper:]')`"),
        'h' => ("cut to its folder", "use `$(dirname -- \"$name\")`"),
        't' => ("cut to its last segment", "use `${name##*/}`"),
        'r' => ("stripped of its extension", "use `${name%.*}`"),
        'e' => ("cut to its extension", "use `${name##*.}`"),
        'a' | 'A' | 'P' => ("made an absolute path", "use `$(realpath -- \"$name\")`"),
        'c' => ("looked up in PATH", "use `$(command -v \"$name\")`"),
        'q' | 'Q' => ("quoted or unquoted", "use `printf %q`, or `eval`"),
        _ => ("edited", "use `${name/old/new}`"),
    }
}
