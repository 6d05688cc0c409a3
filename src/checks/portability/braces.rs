//! What a word's bare text can set off before globbing: braces, a leading `=`, and `~`.

use super::frame;
use super::look::Look;
use crate::base::rule::Rule;
use crate::syntax::{Part, Role, Word, is_name};
use crate::targets::{Shell, Shells};

pub fn check(look: Look, word: &Word, role: Role) {
    let mut bare = word.parts.iter().filter_map(Part::bare);
    if role.is_split() && bare.any(|text| text.contains('{')) {
        brace_expansion(look, word);
    }
    let Some(start) = word.parts.first().and_then(Part::bare).filter(|_| look.is_crossed()) else {
        return;
    };
    if start.starts_with('=')
        && (start.len() > 1 || word.parts.len() > 1)
        && (role.is_split() || role == Role::Value)
    {
        equals(look, word, role);
    }
    if role == Role::Argument && start == "}" && word.parts.len() == 1 {
        let Some(clash) = look
            .only_parsed_by(Shells::BASH_SH)
            .and_then(|it| it.unless(|shell| look.site.has_option(shell, "ignorebraces")))
        else {
            return;
        };
        clash.report(Rule::ZshBrace, word.span, clash.syntax_error(word.span), "quote the `}`");
    }
    if role.is_split() {
        tilde(look, word, start);
    }
}

fn brace_expansion(look: Look, word: &Word) {
    // Expansions stand as `$`, and quoted text as `_`.
    let spell = |part: &Part| {
        part.bare().map_or(
            if part.text().is_some()
                || part.parameter().is_none()
                    && part.commands().is_none()
                    && !look.text(part.span).contains('$')
            {
                "_"
            } else {
                "$"
            }
            .to_owned(),
            str::to_owned,
        )
    };
    let text: String = word.parts.iter().map(spell).collect();
    let Some((before, rest)) = text.split_once('{') else { return };
    let Some((inside, _)) = rest.split_once('}') else { return };
    let bounds: Vec<&str> = inside.split("..").collect();
    let is_number = |text: &str| text.parse::<i64>().is_ok();
    let is_range = matches!(bounds.len(), 2 | 3)
        && !inside.contains(',')
        && bounds.iter().all(|it| is_number(it) || it.chars().count() == 1 || it.contains('$'));
    if !is_range && !rest.rsplit_once('}').is_some_and(|(all, _)| all.contains(',')) {
        return;
    }
    let (span, code) = (word.span, frame::fields(look.site, word.span));
    let is_meant_as_text =
        look.written_for() == Some(Shell::Sh) && !look.running.contains(Shell::Sh);
    if let Some(clash) =
        if is_meant_as_text { look.peculiar_to(Shells::SH) } else { look.only_in(Shells::BASH_ZSH) }
    {
        let message = format!(
            "sh has no brace expansion, so there {} stays one word, braces and all",
            look.quote(span)
        );
        clash
            .report(
                Rule::BraceExpansion,
                span,
                message,
                "write the words out, or use `seq`; quote braces that are text",
            )
            .running(&code);
    }
    let joins_name = before.ends_with('$')
        && word.parts.windows(2).any(|pair| {
            pair[0].parameter().is_some_and(|it| !it.braced)
                && pair[1].bare().is_some_and(|it| {
                    it.starts_with('{') && it[1..].starts_with(char::is_alphanumeric)
                })
        });
    let (in_zsh, elsewhere) = match &bounds[..] {
        _ if is_range && inside.contains('$') => {
            ("is a range", "stays one word, as braces expand before variables")
        }
        [from, _, _] if is_range && !is_number(from) => {
            ("stays as it is", "is a range of letters with a step")
        }
        [_, _, step] if is_range && step.starts_with('-') => {
            ("runs backwards", "ignores the sign of the step")
        }
        _ if joins_name => {
            ("expands the variable first", "makes the braces part of the variable's name")
        }
        _ if text.starts_with("{,") && text.ends_with('}')
            || before.is_empty() && text.ends_with(",}") =>
        {
            ("keeps the empty word", "drops the empty word")
        }
        _ => return,
    };
    let is_mistake = is_range && inside.contains('$') && look.site.name() != "eval";
    let clash = super::subscripts::between_bash_and_zsh(look, |shell| shell)
        .filter(|_| look.site.name() != "eval");
    let Some(clash) = clash.or_else(|| look.only_in(Shells::ZSH_SH).filter(|_| is_mistake)) else {
        return;
    };
    let advice = "use `seq` or `for ((…))`, or write the words out";
    clash
        .report(Rule::BraceExpansion, span, clash.contrast(span, in_zsh, elsewhere), advice)
        .running(code)
        .trying(&["3"]);
}

fn equals(look: Look, word: &Word, role: Role) {
    let Some(clash) = look.peculiar_to_zsh_unless("equals", false) else { return };
    let is_operator = matches!(look.site.name(), "[" | "test");
    let advice = match clash.reference {
        _ if is_operator => "use a single `=`",
        Shell::Zsh => "use `$(command -v name)`",
        _ => "quote the word",
    };
    let message = clash.contrast(
        word.span,
        "is the path of the command after the `=`, and stops the script if there is none",
        if is_operator { "is the operator" } else { "is plain text" },
    );
    clash
        .report(Rule::EqualsExpansion, word.span, message, advice)
        .running(frame::word(look.site, word, role));
}

fn tilde(look: Look, word: &Word, start: &str) {
    let is_assignment = start
        .split_once("=~")
        .is_some_and(|(name, path)| is_name(name) && (path.is_empty() || path.starts_with('/')));
    let user = start.strip_prefix('~').and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let is_named_folder = || {
        look.site.calls("hash").any(|hash| hash.text(hash.span()).contains(&format!(" {user}=")))
    };
    let (clash, in_zsh, elsewhere) = if is_assignment
        && !matches!(look.site.name(), "alias" | "eval")
    {
        let expands =
            |shell| Some(shell == Shell::Bash || look.site.has_option(shell, "magicequalsubst"));
        (look.differing(expands), "keeps the `~`", "has the home folder for the `~`")
    } else if matches!(user, "+" | "-") {
        (look.peculiar_to(Shells::SH), "is a working folder", "is plain text")
    } else if user.len() > 1 && user.starts_with(|c: char| c.is_ascii_digit()) {
        (
            look.peculiar_to_zsh_unless("nomatch", false),
            "stops the script, as there is no such user",
            "is plain text",
        )
    } else if !user.is_empty() && is_named_folder() {
        (look.peculiar_to(Shells::ZSH), "is a named folder", "is plain text")
    } else {
        return;
    };
    let Some(clash) = clash else { return };
    let message = if !clash.involves(Shell::Sh) {
        clash.contrast(word.span, in_zsh, elsewhere)
    } else {
        format!("the `~` in {} does not expand alike under sh", look.quote(word.span))
    };
    let mut probe = clash.report(
        Rule::TildeExpansion,
        word.span,
        message,
        "use `$HOME` or a variable; quote a `~` that is text",
    );
    probe.running(frame::fields(look.site, word.span));
    if is_named_folder() {
        probe.after(frame::only_in_zsh(&format!("hash -d {user}=/usr")));
    }
}
