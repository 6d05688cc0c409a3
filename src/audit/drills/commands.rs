//! Commands for the reader to paste into a shell.

use itertools::Itertools;
use serde::Serialize;

use crate::base::files::Files;
use crate::checks::lifecycle::inventory::entries::{self, Entry, Typed};
use crate::report::text::is_hidden;

#[derive(Serialize)]
pub struct Launcher {
    pub path: String,
    /// The whole command line.
    pub drill: String,
    stubs: Vec<String>,
    pub victim: Option<String>,
}

impl Launcher {
    pub fn of(launcher: entries::Launcher, files: &dyn Files) -> Launcher {
        let entries::Launcher { entry, programs: stubs, leaves } = launcher;
        // A stand-in's command line starts with its name. A script's starts with its interpreter.
        let start =
            if leaves.iter().all(|it| stubs.contains(it) || it == "tmux") { "^" } else { "" };
        let names = leaves.iter().map(|it| regex::escape(it).replace("\\-", "-")).join("|");
        let victim = match leaves.len() {
            0 => None,
            1 => Some(format!("{start}{names}")),
            _ => Some(format!("{start}({names})")),
        };
        let options = stubs.iter().map(|it| format!("--stub {} ", quoted(it)));
        let options = options.chain(victim.iter().map(|it| format!("--victim {} ", quoted(it))));
        let drill = format!("shdrift drill {}-- {}", options.format(""), script(&entry, files));
        Launcher { path: entry.path.to_string_lossy().into_owned(), drill, stubs, victim }
    }
}

/// As it is typed in the working folder.
pub fn typed(command: &Typed, files: &dyn Files) -> String {
    match command {
        Typed::Script(entry) => script(entry, files),
        Typed::Goal(runner, goal) => format!("{runner} {}", quoted(goal)),
    }
}

fn script(entry: &Entry, files: &dyn Files) -> String {
    let runs =
        entry.has_shebang && files.metadata(&entry.real_path).is_ok_and(|it| it.is_executable);
    let folder = if entry.path.is_absolute() || entry.path.starts_with("..") { "" } else { "./" };
    let path = format!("{folder}{}", entry.path.to_string_lossy());
    let shell = (!runs).then_some(entry.shell);
    shell
        .into_iter()
        .chain([&*path])
        .chain(entry.arguments.iter().map(|it| &**it))
        .map(quoted)
        .join(" ")
}

/// One word for the shell. What a report cannot show is written as escapes.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+".contains(c);
    if word.chars().all(is_plain) {
        return word.to_owned();
    }
    if !word.contains(|c| is_hidden(c) || c == '`') {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    let byte = |it: u8| match is_plain(it.into()) {
        true => char::from(it).to_string(),
        false => format!("\\x{it:02x}"),
    };
    format!("$'{}'", word.bytes().map(byte).format(""))
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn a_name_stays_one_word() {
        let words = ["./a-b.sh", "it's $(x)", "a\n`"].map(quoted);
        assert_eq!(words, ["./a-b.sh", r"'it'\''s $(x)'", r"$'a\x0a\x60'"]);
    }
}
