//! How scripts spell shells in their own names and values.

use std::borrow::Borrow;

use super::{Dialect, Shells};

/// The words of a name or a value, such as `is` and `mac` of `isMac` and `IS_MAC`.
pub fn words_of(text: &str) -> impl Iterator<Item = String> {
    let starts_word = |a: &u8, b: &u8| a.is_ascii_lowercase() && b.is_ascii_uppercase();
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    let words = runs.flat_map(move |run| run.chunk_by(move |a, b| !starts_word(a, b)));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase())
}

/// The shells that a name or a value such as `is_zsh` or `*/bash` speaks of. It is empty for one
/// that only speaks of others, such as fish.
pub fn dialects_named(text: &str) -> Option<Shells> {
    let shells = |word: String| match word.as_str() {
        "csh" | "fish" | "ksh" | "mksh" | "nu" | "powershell" | "pwsh" | "tcsh" => {
            Some(Shells::NONE)
        }
        // It ends the name of every script.
        "sh" => None,
        name => Dialect::of_program(name.strip_suffix("rc").unwrap_or(name)).map(Shells::from),
    };
    words_of(text).filter_map(shells).reduce(|all, more| all | more)
}

/// Whether this is how a test framework, such as shUnit2 or bats-assert, compares two texts.
pub fn asserts_equality(name: &str) -> bool {
    let words: Vec<String> = words_of(name).collect();
    matches!(name, "is" | "isnt")
        || matches!(&words[..], [assert, .., last] if assert == "assert" && matches!(&**last, "eq" | "equal" | "equals" | "same"))
}

/// "a, b and c"
pub fn in_prose(names: &[impl Borrow<str>]) -> Option<String> {
    Some(match names.split_last()? {
        (only, []) => only.borrow().to_owned(),
        (last, rest) => format!("{} and {}", rest.join(", "), last.borrow()),
    })
}
