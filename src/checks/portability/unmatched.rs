//! Patterns that match no file, which zsh takes for an error.

use super::facts::is_test;
use super::frame;
use super::globs::bare_text;
use super::look::Look;
use crate::base::rule::Rule;
use crate::semantic::{EmbeddedAs, Site, Slot, pattern_matches};
use crate::syntax::{CommandKind, Role, Word};
use crate::targets::{Shell, Shells};

pub fn no_match(look: Look, word: &Word, role: Role) {
    let (site, text) = (look.site, bare_text(word));
    let has_class = text.find('[').is_some_and(|at| text.len() > at + 1 && text != "[[");
    let is_name = site.words().first().is_some_and(|name| std::ptr::eq(name, word));
    let follows_parameter = word.parts.windows(2).any(|pair| {
        pair[0].parameter().is_some_and(|it| !it.braced)
            && pair[1].bare().is_some_and(|it| it.starts_with('['))
    });
    let is_typed = site.unit.embedded_as() == Some(EmbeddedAs::Keys);
    if !text.contains(['*', '?']) && !has_class
        || is_name
        || follows_parameter
        || is_typed
        || site.name() == "noglob"
    {
        return;
    }
    if look.written_for() == Some(Shell::Zsh) {
        return dropped_only_in_zsh(look, word);
    }
    let is_made = |pattern: &str| {
        site.calls_in_unit("touch")
            .filter(|it| it.node < site.node)
            .flat_map(Site::arguments)
            .filter_map(Word::plain)
            .any(|file| pattern_matches(pattern, file))
    };
    let Some(reason) =
        expects_no_match(site, word, role).filter(|_| !word.plain().is_some_and(is_made))
    else {
        return;
    };
    let outcome = |shell| {
        let is_off = |name| site.option(shell, name) == Some(false);
        Some(match shell {
            _ if is_off("glob") || shell != Shell::Zsh && site.has_option(shell, "f") => "kept",
            _ if site.has_option(shell, "nullglob") => "dropped",
            Shell::Zsh if !is_off("nomatch") => "fatal",
            _ => "kept",
        })
    };
    // A script that tests for the leftover pattern is right whether it is kept or dropped.
    let Some(clash) = look.differing(|shell| outcome(shell).map(|it| it == "fatal")) else {
        return;
    };
    let message = format!(
        "when {} matches no file, zsh stops with \"no matches found\", though {reason}",
        look.quote(word.span)
    );
    let advice =
        "quote it if it is text; else use `find`, or `setopt local_options no_nomatch` under zsh";
    clash
        .report(Rule::GlobNoMatch, word.span, message, advice)
        .running(frame::fields(site, word.span))
        .trying(&["folder"]);
}

/// Why the script seems to expect that a pattern may match nothing.
fn expects_no_match(site: Site, word: &Word, role: Role) -> Option<&'static str> {
    let (text, whole) = (bare_text(word), word.leading_text().0);
    let position = site.arguments().iter().position(|it| std::ptr::eq(it, word));
    let previous = position.and_then(|at| site.arguments().get(at.checked_sub(1)?)?.plain());
    let is_for_command = whole.starts_with('-')
        || whole.contains("://")
        || whole.contains(":/")
        || text.contains("=")
        || matches!(
            previous,
            Some(
                "-name"
                    | "-iname"
                    | "-path"
                    | "--include"
                    | "--exclude"
                    | "-e"
                    | "install"
                    | "remove"
                    | "purge"
                    | "--list"
                    | "-l"
            )
        )
        || matches!(
            site.name(),
            "tr" | "unset" | "apt" | "apt-get" | "yum" | "dnf" | "pip" | "pip3" | "expr" | "let"
        )
        || !text.contains('*')
            && !text.contains('/')
            && role == Role::Argument
            && (text.ends_with([']', '?']) || text.starts_with('[') || !text.contains(']'));
    if is_for_command {
        return Some("it is meant as text for the command");
    }
    let tests_existence = |it: Site| {
        let text = it.text(it.span());
        is_test(it)
            && (["-e ", "-f ", "-d ", "-r ", "-x ", "-L ", "-s "]
                .iter()
                .any(|flag| text.contains(flag))
                || text.contains('*'))
    };
    let opening = match site.kind() {
        CommandKind::For(_) => site.children_in(Slot::Body(0)).next(),
        _ if role == Role::Item || site.name() == "set" => site.later_siblings().next(),
        _ => Some(site),
    };
    let hides_failure =
        |it: Site| site.is_loop() && it.command().redirects.iter().any(|it| it.diverts(2));
    if opening
        .is_some_and(|first| hides_failure(first) || first.subtree().take(4).any(tests_existence))
    {
        return Some("the script tests for that case");
    }
    let is_silenced = site.redirects_in_force().any(|it| {
        it.diverts(2) && it.target.plain().is_some_and(|it| it == "/dev/null" || it == "1")
    });
    let is_forced = site.name() == "rm" && site.flags("").has('f');
    // zsh skips a whole command for one pattern, so its other files go unserved.
    if is_forced
        || is_silenced
            && site.flags("").operands.iter().filter(|it| bare_text(it).contains('*')).count() > 1
    {
        return Some("the command is meant to put up with that");
    }
    site.has_option(Shell::Bash, "nullglob").then_some("`nullglob` is on only in bash")
}

/// For a `setopt nullglob` that is guarded or silenced, with nothing in its place for bash.
fn dropped_only_in_zsh(look: Look, word: &Word) {
    let setter = look
        .site
        .option_setter(Shell::Zsh, "nullglob")
        .and_then(|(is_on, setter)| setter.filter(|_| is_on));
    let is_quiet = |it: Site| it.reach() != Shells::ALL || !it.command().redirects.is_empty();
    let is_tested = expects_no_match(look.site, word, Role::Item).is_some();
    let Some(clash) = look
        .differing(|shell| Some(look.site.has_option(shell, "nullglob")))
        .filter(|_| setter.is_some_and(is_quiet) && !is_tested)
    else {
        return;
    };
    let message = clash.contrast(
        word.span,
        "vanishes when it matches no file, as `nullglob` is on",
        "stays as it is spelt when it matches no file",
    );
    clash
        .report(
            Rule::GlobNoMatch,
            word.span,
            message,
            "give bash `shopt -s nullglob`, or test each name with `[ -e … ]`",
        )
        .running(frame::fields(look.site, word.span))
        .trying(&["folder"]);
}
