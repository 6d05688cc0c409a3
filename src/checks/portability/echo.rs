//! `echo` and `printf`: backslashes, options and formats.

use super::facts::shown;
use super::look::Look;
use crate::base::rule::Rule;
use crate::semantic::Value;
use crate::syntax::Word;
use crate::targets::{Shell, Shells};

/// The first escape that an `echo` which interprets them would change.
fn escape_in(text: &str) -> Option<&str> {
    let mut backslashes = text.match_indices('\\').filter_map(|(at, _)| text.get(at..at + 2));
    backslashes.find(|escape| {
        escape.ends_with(['a', 'b', 'c', 'e', 'f', 'n', 'r', 't', 'v', '0', '\\', 'x', 'u'])
    })
}

fn is_option(word: &Word) -> bool {
    word.plain()
        .and_then(|it| it.strip_prefix('-'))
        .is_some_and(|it| !it.is_empty() && it.chars().all(|c| "neE".contains(c)))
}

pub fn check_echo(look: Look) {
    let (site, arguments) = (look.site, look.site.arguments());
    let (options, texts) =
        arguments.split_at(arguments.iter().take_while(|word| is_option(word)).count());
    let letters: String = options.iter().filter_map(Word::plain).collect();
    let command = || {
        look.text(site.words()[0].span.to(site.words()[site.words().len() - 1].span)).into_owned()
    };
    if !letters.is_empty()
        && letters != "-n"
        && let Some(clash) = look.only_in(Shells::BASH_ZSH)
    {
        let message = format!("under sh `echo` prints {} as text", look.quote(options[0].span));
        clash
            .report(
                Rule::EchoOption,
                options[0].span,
                message,
                "use `printf '%b\\n'` or `printf '%s\\n'`",
            )
            .running(command());
        return;
    }
    if !look.is_crossed() {
        return;
    }
    if let Some(dash) = texts.first().filter(|it| it.constant().as_deref() == Some("-"))
        && let Some(clash) = look.peculiar_to(Shells::ZSH)
    {
        let message =
            clash.contrast(dash.span, "ends the options, and is not printed", "is printed");
        clash
            .report(Rule::EchoOption, dash.span, message, "use `printf '%s\\n'`")
            .running(command());
    }
    let interprets = |shell| {
        Some(match (shell, letters.rfind(['e', 'E']).map(|at| &letters[at..=at])) {
            (Shell::Sh, _) | (_, Some("e")) => true,
            (_, Some(_)) => false,
            (Shell::Bash, None) => site.has_option(shell, "xpgecho"),
            (_, None) => !site.has_option(shell, "bsdecho"),
        })
    };
    let has_escape = |value: &Value| escape_in(&value.with_unknowns_as(" ")).is_some();
    let is_program =
        site.words()[0].plain() == Some("command") && look.involved().contains(Shell::Zsh);
    let Some((word, value)) = texts
        .iter()
        .filter(|_| !is_program)
        .find_map(|word| Some((word, spread_values(look, word).into_iter().find(has_escape)?)))
    else {
        return;
    };
    let Some(clash) = look.differing(interprets) else { return };
    let text = value.with_unknowns_as(" ");
    let (turning, keeping) = if interprets(clash.reference) == Some(true) {
        (clash.reference.into(), clash.wrong)
    } else {
        (clash.wrong, clash.reference.into())
    };
    let message = format!(
        "`echo` interprets {} under {turning}, and prints it as it is under {keeping}",
        shown(escape_in(&text).unwrap_or_default())
    );
    let advice = "use `printf '%s\\n'` to keep backslashes, or `printf '%b\\n'` to interpret them";
    let mut probe = clash.report(Rule::EchoEscapes, word.span, message, advice);
    probe.running(command()).trying(&[r"one\ttwo"]);
    if let Some(parameter) = word.sole_parameter().filter(|it| it.is_plain()) {
        probe.given(if parameter.is_whole_list() { "@" } else { parameter.name }, text);
    }
}

/// A word's values, and those of the arguments behind a `$*` in it.
fn spread_values(look: Look, word: &Word) -> Vec<Value> {
    let mut values = look.site.values(word);
    if word.mentions("*") {
        values.extend(look.site.values_of_variable("@"));
    }
    values
}

pub fn check_printf(look: Look) {
    if look.running == Shells::BASH.usual() && !look.is_crossed() {
        return;
    }
    let [format, values @ ..] = look.site.flags("v").operands else { return };
    let text = format.leading_text().0.replace("%%", "").replace("\\\\", "");
    let has_hex =
        text.split("\\x").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit()))
            || text.contains("\\u");
    let (having, what, advice) = match () {
        () if text.contains("%(") && text.contains(")T") => (Shells::BASH, "`%(…)T`", "use `date`"),
        () if text.contains("%q") => (Shells::BASH_ZSH, "`%q`", "quote the text with `sed`"),
        () if text.contains("$s") && text.contains("%1$") || text.contains("%2$") => {
            (Shells::ZSH, "numbered arguments", "put the arguments in order")
        }
        () if has_hex => {
            (Shells::BASH_ZSH, "`\\x` or `\\u` escapes", "use octal escapes such as `\\033`")
        }
        () => return numbers(look, &text, values),
    };
    // `[ "$(printf '\x41')" = A ]` is how a script asks what its `printf` can do.
    let is_compared = values.is_empty() && look.site.parent().is_some_and(super::facts::is_test);
    let Some(clash) = look.only_in(having).filter(|_| !is_compared && !look.is_tolerated()) else {
        return;
    };
    let message = format!(
        "under {} `printf` has no {what}, so it fails or prints the format as it is",
        clash.wrong
    );
    clash.report(Rule::PrintfFormat, format.span, message, advice).trying(&["86400"]);
}

/// zsh reads the argument of `%d` as arithmetic; bash and sh read it as C does.
fn numbers(look: Look, format: &str, values: &[Word]) {
    let [value] = values else { return };
    let is_decimal = format.split('%').nth(1).is_some_and(|rest| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-').starts_with('d')
    });
    let is_uneven = |text: &String| {
        text.starts_with('0') && text.parse::<u64>().is_ok_and(|it| it > 7)
            || text.starts_with(char::is_alphabetic)
            || text.contains(['+', '*']) && !text.starts_with('+')
    };
    let Some(clash) = look
        .peculiar_to(Shells::ZSH)
        .filter(|_| is_decimal && look.site.constant(value).is_some_and(|it| is_uneven(&it)))
    else {
        return;
    };
    let message = clash.contrast(
        value.span,
        "is an arithmetic expression",
        "is a C number, octal after a leading zero",
    );
    clash.report(
        Rule::PrintfFormat,
        value.span,
        message,
        "pass `$((…))`, with the base named as in `10#$name`",
    );
}
