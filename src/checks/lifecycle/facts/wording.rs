//! What a script's messages and names say.

use super::trace::program;
use crate::semantic::Site;

/// The lower-case words of a text. `_`, `-` and other marks part them.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| !it.is_empty());
    words.map(str::to_ascii_lowercase).collect()
}

pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    words(text).iter().any(|word| wanted.contains(&word.as_str()))
}

/// Whether the command only tells the user something.
pub fn is_message(site: Site) -> bool {
    const SPEAKERS: &[&str] = &[
        "echo", "printf", "print", "log", "logger", "info", "say", "msg", "note", "notice", "ok",
        "success", "warn", "warning", "error", "err", "debug",
    ];
    has_word(site.name(), SPEAKERS)
}

/// The text that a command's arguments and assignments spell out, without their expansions.
pub fn literal_text(site: Site) -> String {
    let mut text = String::new();
    site.command().each_word(&mut |word, role| {
        let is_name = site.name_word().is_some_and(|name| std::ptr::eq(name, word));
        if !is_name && role != crate::syntax::Role::Target {
            word.each_part(&mut |part| text.push_str(&part.text().unwrap_or(" ".into())));
            text.push(' ');
        }
    });
    text
}

/// Whether the command is a test's own, by a word in its file's name or by a folder's whole name.
pub fn is_in_test(site: Site) -> bool {
    const MARKS: &[&str] = &["test", "tests", "spec", "fixture", "fixtures", "smoke"];
    let path = &site.unit.source.path;
    let mut folders = path.parent().into_iter().flatten();
    path.file_name().is_some_and(|name| has_word(&name.to_string_lossy(), MARKS))
        || folders.any(|folder| MARKS.iter().any(|mark| folder == *mark))
}

/// Whether the command runs something that does a job of its own, and takes its time.
pub fn is_work(site: Site) -> bool {
    const CHORES: &[&str] = &[
        "awk",
        "basename",
        "bash",
        "cat",
        "chmod",
        "clear",
        "cp",
        "cut",
        "dash",
        "date",
        "dirname",
        "grep",
        "head",
        "htop",
        "btop",
        "journalctl",
        "killall",
        "less",
        "ln",
        "ls",
        "mkdir",
        "mktemp",
        "more",
        "multitail",
        "mv",
        "pgrep",
        "pkill",
        "ps",
        "rm",
        "rmdir",
        "sed",
        "seq",
        "sh",
        "sleep",
        "sort",
        "stty",
        "tail",
        "tee",
        "tmux",
        "top",
        "touch",
        "tput",
        "tr",
        "watch",
        "wc",
        "zsh",
    ];
    let name = program(site);
    let runs_script = matches!(&*name, "bash" | "zsh" | "sh" | "dash")
        && site.launched().get(1).is_some_and(|it| !it.leading_text().0.starts_with('-'));
    let Some(first) = site.launched().first() else { return false };
    let is_shell = first.sole_parameter().is_some_and(|it| it.name == "SHELL") || name == "SHELL";
    runs_script
        || !is_shell
            && !crate::targets::is_builtin(&name)
            && !CHORES.contains(&&*name)
            && site.callee().is_none()
            && site.tmux_calls().is_empty()
}
