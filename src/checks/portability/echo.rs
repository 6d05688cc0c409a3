//! `echo` and `printf`: backslashes, options and formats.

mod json;

use super::context::CheckContext;
use super::facts::{self, shown};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, insert, replace};
use crate::semantic::{Arriving, Site, Slot, Value};
use crate::syntax::{Redirect, RedirectKind, Word};
use crate::targets::{Feature, Shell};

/// The first escape that an `echo` which interprets them would change.
fn escape_in(text: &str) -> Option<&str> {
    let mut backslashes = text.match_indices('\\').filter_map(|(at, _)| text.get(at..at + 2));
    backslashes.find(|escape| {
        escape.ends_with(['a', 'b', 'c', 'e', 'f', 'n', 'r', 't', 'v', '0', '\\', 'x', 'u'])
    })
}

pub fn check_echo(cx: CheckContext) {
    let (site, arguments) = (cx.site, cx.site.arguments());
    let (options, texts) = arguments
        .split_at(arguments.iter().take_while(|word| letters(word, "neE").is_some()).count());
    let letters: String = options.iter().filter_map(Word::plain).collect();
    let command =
        || cx.text(site.words()[0].span.to(site.words()[site.words().len() - 1].span)).into_owned();
    if !letters.is_empty()
        && letters != "-n"
        && let Some(diff) = cx.lacking(Feature::EchoOptions)
    {
        let message =
            format!("under {} `echo` prints {} as text", diff.wrong, cx.quote(options[0].span));
        let advice = "use `printf '%b\\n'` or `printf '%s\\n'`";
        let is_last_word = site.later_siblings().next().is_some_and(|it| {
            it.exits() && it.arguments().first().is_some_and(|it| it.plain() != Some("0"))
        });
        diff.slight_if(is_last_word, "that only changes the message before a failure")
            .report(Rule::EchoOption, options[0].span, message, advice)
            .running(command())
            .fixed_by(&[fix_echo]);
        return;
    }
    if letters == "-n"
        && let Some(diff) = cx.lacking(Feature::EchoNoNewline)
    {
        let message = format!("under {} `echo` prints `-n` as text, and ends the line", diff.wrong);
        diff.report(Rule::EchoOption, options[0].span, message, "use `printf '%s'`")
            .running(command())
            .fixed_by(&[fix_echo]);
    }
    if let Some(dash) = texts.first().filter(|it| it.constant().as_deref() == Some("-"))
        && let Some(diff) = cx.differing_on(Feature::EchoDashEndsOptions)
    {
        let message =
            diff.contrast(dash.span, "ends the options, and is not printed", "is printed");
        diff.report(Rule::EchoOption, dash.span, message, "use `printf '%s\\n'`")
            .running(command())
            .fixed_by(&[fix_echo]);
    }
    let interprets = |shell: Shell| match letters.chars().rfind(|it| "eE".contains(*it)) {
        Some(letter) if shell.has(Feature::EchoOptions) => letter == 'e',
        Some(_) | None => cx.has(shell, Feature::EchoEscapes),
    };
    let has_escape = |value: &Value| escape_in(&value.with_unknowns_as(" ")).is_some();
    let is_program = site.words()[0].plain() == Some("command")
        && !cx.involved().all_have(Feature::CommandRunsBuiltins);
    if is_program {
        return;
    }
    let spelt = texts.iter().filter(|_| cx.is_crossed()).find_map(|word| {
        Some((word, facts::value_at_risk(site, |it| spread_values(it, word), has_escape)?))
    });
    let Some((word, value)) = spelt else {
        if let Some(word) = texts.iter().find(|it| letters.is_empty() && writes_lines(site, it))
            && let Some(diff) = cx.lacking(Feature::EchoEscapes)
        {
            let message = format!(
                "under {} `echo` keeps `\\n` as it is, so the file gets one line",
                diff.wrong
            );
            diff.report(Rule::EchoEscapes, word.span, message, "use `printf '%b\\n'`")
                .running(command());
        }
        if !letters.contains('e') {
            json::check(cx, texts, interprets);
        }
        return;
    };
    let Some(diff) = cx.differing_by(interprets) else { return };
    let text = value.with_unknowns_as(" ");
    let is_message = !facts::is_output_read(site)
        && site
            .redirects_in_force()
            .all(|it| !it.diverts(1) || it.kind == RedirectKind::DuplicateOutput);
    let is_passing_through =
        word.flat_parts().all(|(part, _)| part.text().is_none_or(|it| !it.contains('\\')));
    let is_colour = ["\\e[", "\\033[", "\\x1b[", "\\x1B["].iter().any(|it| text.contains(it));
    // Under one name, the escape was written for those that interpret it.
    let is_meant = diff.reference_has_it && diff.shells().dialects().count() == 1;
    let diff = diff.slight_if(
        is_message && is_passing_through && !is_colour && !is_meant,
        "that only changes a message",
    );
    let (turning, keeping) = diff.named_sides();
    let message = format!(
        "`echo` interprets {} under {turning}, and prints it as it is under {keeping}",
        shown(escape_in(&text).unwrap_or_default())
    );
    let advice = "use `printf '%s\\n'` to keep backslashes, or `printf '%b\\n'` to interpret them";
    let mut probe = diff.report(Rule::EchoEscapes, word.span, message, advice);
    probe.running(command()).trying(&[r"one\ttwo"]).fixed_by(&[fix_echo]);
    if let Some(parameter) = word.sole_parameter().filter(|it| it.is_plain()) {
        probe.given(if parameter.is_whole_list() { "@" } else { parameter.name }, text);
    }
}

/// Whether a host's `echo` writes a file whose lines it parts with `\n`, as dash lets it.
fn writes_lines(site: Site, word: &Word) -> bool {
    let to_file = |it: &Redirect| it.diverts(1) && it.kind != RedirectKind::DuplicateOutput;
    let is_tee = |it: Site| it.launched().first().and_then(Word::plain) == Some("tee");
    let is_saved = || {
        site.command().redirects.iter().any(to_file)
            || site.slot() == Slot::Stage(0)
                && site.parent().and_then(Site::last_child).is_some_and(is_tee)
    };
    // One inside quotes of its own is for the program that reads the file.
    let has_break = || {
        let text: String = word.flat_parts().filter_map(|it| it.0.text()).collect();
        text.split(['"', '\'']).step_by(2).any(|it| it.replace(r"\\", "").contains(r"\n"))
    };
    site.is_in_build_host() && is_saved() && has_break()
}

/// A word's values, and those of the arguments behind a `$*` in it.
fn spread_values(arriving: Arriving, word: &Word) -> Vec<Value> {
    let mut values = arriving.values(word);
    if word.mentions("*") {
        values.extend(arriving.values_of_variable("@"));
    }
    values
}

pub fn check_printf(cx: CheckContext) {
    // A shell with `%(…)T` has all the rest that a script written for it would use.
    if !cx.is_crossed() && cx.running.all_have(Feature::PrintfTime) {
        return;
    }
    let [format, values @ ..] = cx.site.flags("v").operands else { return };
    let text = format.leading_text().0.replace("%%", "").replace("\\\\", "");
    let has_hex =
        text.split("\\x").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit()))
            || text.contains("\\u");
    let (feature, what, advice) = match () {
        () if text.contains("%(") && text.contains(")T") => {
            (Feature::PrintfTime, "`%(…)T`", "use `date`")
        }
        () if text.contains("%'") => {
            (Feature::PrintfGrouping, "`%'d`", "group the digits with `sed`")
        }
        () if text.contains("%q") => (Feature::PrintfQuote, "`%q`", "quote the text with `sed`"),
        () if text.contains("$s") && text.contains("%1$") || text.contains("%2$") => {
            (Feature::PrintfNumbered, "numbered arguments", "put the arguments in order")
        }
        () if has_hex => (
            Feature::PrintfHexEscapes,
            "`\\x` or `\\u` escapes",
            "use octal escapes such as `\\033`",
        ),
        () => return numbers(cx, &text, values),
    };
    // `[ "$(printf '\x41')" = A ]` is how a script asks what its `printf` can do.
    let is_compared = values.is_empty() && cx.site.parent().is_some_and(|it| it.is_test());
    let Some(diff) = cx.lacking(feature).filter(|_| !is_compared && !facts::is_tolerated(cx.site))
    else {
        return;
    };
    let message = format!(
        "under {} `printf` has no {what}, so it fails or prints the format as it is",
        diff.wrong
    );
    diff.report(Rule::PrintfFormat, format.span, message, advice).trying(&["86400"]);
}

/// zsh reads the argument of `%d` as arithmetic; bash and sh read it as C does.
fn numbers(cx: CheckContext, format: &str, values: &[Word]) {
    let [value] = values else { return };
    let is_decimal = format.split('%').nth(1).is_some_and(|rest| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-').starts_with('d')
    });
    let is_uneven = |text: &String| {
        text.starts_with('0') && text.parse::<u64>().is_ok_and(|it| it > 7)
            || text.starts_with(char::is_alphabetic)
            || text.contains(['+', '*']) && !text.starts_with('+')
    };
    let is_at_risk = is_decimal
        && cx.is_divided_on(Feature::PrintfArithmetic)
        && cx.site.constant(value).is_some_and(|it| is_uneven(&it));
    let Some(diff) = is_at_risk.then(|| cx.differing_on(Feature::PrintfArithmetic)).flatten()
    else {
        return;
    };
    let message = diff.contrast(
        value.span,
        "is an arithmetic expression",
        "is a C number, octal after a leading zero",
    );
    let advice = "pass `$((…))`, with the base named as in `10#$name`; under sh, pass `$((…))`, and drop a leading zero with `${name#0}`";
    diff.report(Rule::PrintfFormat, value.span, message, advice);
}

fn fix_echo(fault: Fault) -> Option<Plan> {
    let arguments = fault.site.arguments();
    let options: Vec<&str> = arguments.iter().map_while(|word| letters(word, "neE")).collect();
    let ending = if options.concat().contains('n') { "" } else { r"\n" };
    printf(fault, &arguments[options.len()..], |conversion, count| {
        format!("{}{ending}", vec![conversion; count].join(" "))
    })
}

pub fn fix_print(fault: Fault) -> Option<Plan> {
    let arguments = Some(fault.site.arguments()).filter(|_| fault.site.name() == "print")?;
    let options: Vec<&str> = arguments.iter().map_while(|word| letters(word, "rnlu2")).collect();
    let (letters, mut texts) = (options.concat(), &arguments[options.len()..]);
    match texts.first().and_then(Word::plain) {
        Some("--" | "-") => texts = &texts[1..],
        Some(option) if option.starts_with('-') => return None,
        Some(_) | None => {}
    }
    let ending = if letters.contains('n') { "" } else { r"\n" };
    let mut plan = printf(fault, texts, |conversion, count| {
        let count = if letters.contains('l') { 1 } else { count };
        format!("{}{ending}", vec![conversion; count].join(" "))
    })?;
    if letters.contains('u') {
        // It would have to come after the command's own redirections.
        fault.site.command().redirects.is_empty().then_some(())?;
        plan.frame = format!("{{ {CODE}\n}} 2>&1 >/dev/null\noutcome");
        plan.candidates.iter_mut().for_each(|edits| edits.push(insert(plan.span.end, " >&2")));
    }
    Some(plan)
}

fn letters<'p>(word: &'p Word<'p>, known: &str) -> Option<&'p str> {
    let letters = word.plain()?.strip_prefix('-')?;
    (!letters.is_empty() && letters.chars().all(|c| known.contains(c))).then_some(letters)
}

/// Replaces the name and the options. `format` takes a conversion and the number of texts.
fn printf(fault: Fault, texts: &[Word], format: impl Fn(&str, usize) -> String) -> Option<Plan> {
    let site = fault.site;
    let (name, words) = (site.name_word()?, site.words());
    let head = name.span.to(words[words.len() - texts.len() - 1].span);
    let span = Span { end: words.last()?.span.end, ..head };
    let is_interrupted = site.command().redirects.iter().any(|it| span.contains(it.span));
    let mut plan = Plan::new(span, format!("{CODE}\noutcome"));
    let is_bare =
        |word: &&Word| word.parts.iter().all(|it| it.bare().is_some() || it.parameter().is_some());
    let unquoted = texts.iter().filter(is_bare).filter(|word| word.sole_parameter().is_some());
    let quotes: Vec<_> =
        unquoted.map(|word| replace(word.span, format!("\"{}\"", fault.text(word.span)))).collect();
    for added in [&[][..], &quotes] {
        for conversion in ["%s", "%b"] {
            let command = replace(head, format!("printf '{}'", format(conversion, texts.len())));
            plan = plan.offer_edits(added.iter().cloned().chain([command]));
        }
    }
    // No probe can know how many files a pattern matches, and so how many conversions it takes.
    let is_pattern = |word: &Word| facts::has_bare(word, &['*', '?', '[']);
    (!is_interrupted && !texts.iter().any(is_pattern)).then_some(plan)
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::EchoEscapes, "bash under zsh", &[r"echo 'a\tb'"], &[r"echo -E 'a\tb'"]);
    expect(Rule::PrintfFormat, "bash under sh", &["printf %q a"], &["printf %%q"]);
}
