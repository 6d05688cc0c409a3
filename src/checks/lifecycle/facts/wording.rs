//! What a command says and what it is called, and so what it seems to be for.

use crate::checks::lifecycle::vocabulary::{self, has_word, is_one_of};
use crate::semantic::Site;
use crate::semantic::trace::program;
use crate::syntax::Word;

/// Whether the command only tells the user something.
pub fn is_message(site: Site) -> bool {
    has_word(site.name(), vocabulary::SPEAKERS)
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

/// All that a word spells: its text, and the names of its variables.
pub fn names_in(word: &Word) -> String {
    let mut text = String::new();
    word.each_part(&mut |part| match (part.text(), part.parameter()) {
        (Some(literal), _) => text += &literal,
        (None, parameter) => text += &format!(" {} ", parameter.map_or("", |it| it.name)),
    });
    text
}

/// [`names_in`] all of a command's own words, and the variables that it sets.
pub fn names(site: Site) -> String {
    let mut names: Vec<String> =
        crate::semantic::writes_of(site).iter().map(|it| it.name.to_string()).collect();
    site.command().each_word(&mut |word, _| names.push(names_in(word)));
    names.join(" ")
}

/// Whether the command is a test's own, by a word in its file's name or by a folder's whole name.
pub fn is_in_test(site: Site) -> bool {
    let path = &site.unit.source.path;
    let mut folders = path.parent().into_iter().flatten();
    path.file_name().is_some_and(|name| has_word(&name.to_string_lossy(), vocabulary::TEST_MARKS))
        || folders.any(|folder| is_one_of(&folder.to_string_lossy(), vocabulary::TEST_MARKS))
}

/// Whether the command runs something that does a job of its own, and takes its time.
pub fn is_work(site: Site) -> bool {
    let name = program(site);
    let runs_script = matches!(&*name, "bash" | "zsh" | "sh" | "dash")
        && site.launched().get(1).is_some_and(|it| !it.leading_text().0.starts_with('-'));
    let Some(first) = site.launched().first() else { return false };
    let is_shell = first.sole_parameter().is_some_and(|it| it.name == "SHELL") || name == "SHELL";
    runs_script
        || !is_shell
            && !crate::targets::is_builtin(&name)
            && !is_one_of(&name, vocabulary::CHORES)
            && site.callee().is_none()
            && site.tmux_calls().is_empty()
}
