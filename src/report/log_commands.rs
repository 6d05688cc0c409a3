//! Keeps a script's text from acting as a command in the log of a GitHub workflow.
//!
//! The runner obeys `::command` at the start of a line, blanks aside, and `##[command]` anywhere.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The text, with a blank inside each thing that the runner would obey.
pub fn disarmed(text: &str) -> Cow<'_, str> {
    // A range, as in `${name##[a-z]}`, is the name of no command, and stays as it was written.
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"(?m)^(?:[^\S\n]|\x1b\[[0-9;]*m)*::";
        Regex::new(&format!(r"{start}|##\[(?:[A-Za-z]-[A-Za-z]|[A-Za-z])"))
            .expect("the pattern is valid")
    });
    COMMAND.replace_all(text, |found: &Captures| match (found[0].strip_suffix("::"), &found[0]) {
        (Some(indent), _) => format!("{indent}: :"),
        (None, range) if range.contains('-') => range.to_owned(),
        (None, command) => command.replace("##[", "## ["),
    })
}

#[cfg(test)]
#[test]
fn commands_are_broken_and_patterns_are_not() {
    assert_eq!(disarmed("a\n \u{a0}::error::b ###[group]c"), "a\n \u{a0}: :error::b ### [group]c");
    assert_eq!(disarmed(":::a"), ": ::a");
    let code = "${a##[a-z]} ${b##[0-9]} ${c##[[:space:]]} a::b";
    assert_eq!(disarmed(code), code);
}
