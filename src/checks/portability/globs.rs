//! Patterns: zsh's own operators and qualifiers, and bash's extended globs.

use super::examples::{example_match, files_for};
use super::frame;
use super::look::Look;
use super::unmatched::no_match;
use super::words::Expansion;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::syntax::{Operator, OperatorKind, Part, PartKind, Role, Word};
use crate::targets::{Shell, Shells};

pub fn check(look: Look, word: &Word, role: Role) {
    let special = word
        .parts
        .iter()
        .find(|part| matches!(part.kind, PartKind::NumberGlob | PartKind::Group { .. }));
    match special.map(|part| (part, &part.kind)) {
        Some((part, PartKind::Group { prefix, inner })) => {
            group(look, word, role, part, *prefix, inner)
        }
        Some((part, _)) => number_glob(look, word, role, part.span),
        None if look.is_crossed() && role != Role::Value && role != Role::TestOperand => {
            zsh_operators(look, word, role);
            negated_class(look, word, word.span, || frame::word(look.site, word, role));
            if role.is_split() {
                recursive(look, word);
                dot_entries(look, word);
                no_match(look, word, role);
            }
        }
        None => {}
    }
}

fn number_glob(look: Look, word: &Word, role: Role, span: Span) {
    let Some(clash) = look.only_parsed_by(Shells::ZSH) else { return };
    let message = match role {
        Role::Argument if word.span.end > span.end => format!(
            "under {} {} is two redirections, not a pattern for numbers",
            clash.wrong,
            look.quote(span)
        ),
        _ => clash.syntax_error(span),
    };
    let advice = "use `case $name in '' | *[!0-9]*) …`, or `[[ $name =~ ^[0-9]+$ ]]`";
    let mut probe = clash.report(Rule::NumberGlob, span, message, advice);
    probe.running(frame::word(look.site, word, role)).trying(&["4242", "text"]);
    if role.is_split() {
        probe.after(files_for(&example_match(&look.text(word.span))));
    }
}

/// Whether the text in final parentheses reads as glob qualifiers, such as `N.` or `om[1]`.
fn is_qualifier(inside: &str) -> bool {
    let is_simple = inside
        .chars()
        .all(|c| "/F.@=p*%rwxAIERWXsStUGNDnMT^-,oOmacLlkhdY+0123456789[]".contains(c));
    !inside.is_empty()
        && !inside.contains('|')
        && (is_simple
            || inside.starts_with("#q")
            || inside.contains(':')
            || inside.starts_with(['e', '+']))
}

fn group(look: Look, word: &Word, role: Role, part: &Part, prefix: Option<u8>, inner: &Word) {
    let site = look.site;
    let inside = look.text(inner.span);
    // bash takes `name=(…)` as an argument of these too.
    if matches!(site.name(), "eval" | "let" | "alias") && look.text(word.span).contains("=(") {
        return;
    }
    let qualifies = part.span.end == word.span.end
        && is_qualifier(&inside)
        && (!role.is_pattern() || inside.starts_with("#q"))
        && (prefix.is_some() || word.parts.len() > 1);
    let has_extglob = site.has_option(Shell::Bash, "extglob");
    let is_zsh_spelling = look.written_for() == Some(Shell::Zsh)
        && !site.has_option(Shell::Zsh, "kshglob")
        || qualifies
            && prefix == Some(b'*')
            && !has_extglob
            && (inside.contains(['N', '.', '/']) && inside.len() <= 4 || inside.contains("om"));
    if prefix.is_some() && !is_zsh_spelling {
        return extended_glob(look, word, role, part.span, has_extglob);
    }
    let reads_as_extglob = prefix.is_some() && (has_extglob || role == Role::TestPattern);
    let clash =
        if reads_as_extglob { look.only_in(Shells::ZSH) } else { look.only_parsed_by(Shells::ZSH) };
    let Some(clash) = clash else { return };
    let span = Span { start: part.span.start + u32::from(prefix.is_some()), ..part.span };
    let (rule, advice) = match qualifies {
        true => (
            Rule::GlobQualifier,
            "loop over the plain pattern and test each name, as in `[ -e \"$f\" ] || continue`; or use `find`",
        ),
        false => (
            Rule::ZshGlobOperator,
            "list the alternatives as separate patterns, or use `[[ … =~ … ]]`",
        ),
    };
    let message = match reads_as_extglob {
        true => format!(
            "under {} {} is an extended glob, and matches other text than in zsh",
            clash.wrong,
            look.quote(part.span)
        ),
        false => clash.syntax_error(span),
    };
    let mut probe = clash.report(rule, span, message, advice);
    probe.running(frame::word(site, word, role));
    if role.is_split() {
        let pattern =
            look.text(if qualifies { Span { end: span.start, ..word.span } } else { word.span });
        probe.trying(&["folder"]).after(files_for(&example_match(&pattern)));
    } else if reads_as_extglob {
        probe.or_running(format!(
            "[[ '{}' == {} ]]\noutcome",
            example_match(&look.text(word.span)),
            look.text(word.span)
        ));
    }
}

fn extended_glob(look: Look, word: &Word, role: Role, span: Span, has_extglob: bool) {
    let code = frame::word(look.site, word, role);
    let advice = "list the alternatives as separate patterns, or use `[[ … =~ … ]]`";
    if let Some(clash) = look.only_parsed_by(Shells::BASH_ZSH) {
        clash
            .report(Rule::ExtendedGlob, span, clash.syntax_error(span), advice)
            .running(&code)
            .after("command shopt -s extglob 2>/dev/null");
    }
    let is_on_in_bash =
        has_extglob || role == Role::TestPattern || look.written_for() != Some(Shell::Zsh);
    let understands = |shell| {
        if shell == Shell::Zsh { look.site.has_option(shell, "kshglob") } else { is_on_in_bash }
    };
    let Some(clash) = super::subscripts::between_bash_and_zsh(look, understands) else { return };
    let message = format!(
        "{} is an extended glob under {}; under {} it matches other text, or is an error",
        look.quote(span),
        clash.reference,
        clash.wrong
    );
    let example = example_match(&look.text(word.span));
    let mut probe = clash.report(Rule::ExtendedGlob, span, message, advice);
    probe.running(code).after("if [ -n \"${BASH_VERSION-}\" ]; then shopt -s extglob; fi");
    probe.or_running(format!("[[ '{example}' == {} ]]\noutcome", look.text(word.span)));
    if role.is_split() {
        probe.after(files_for(&example));
    }
}

/// The word with `_` for each part that is quoted or expanded.
pub fn bare_text(word: &Word) -> String {
    word.parts.iter().map(|part| part.bare().unwrap_or("_")).collect()
}

/// `^a`, `a~b` and `a#`, once `extendedglob` is on.
fn zsh_operators(look: Look, word: &Word, role: Role) {
    let text = bare_text(word).replace("[^", "[");
    let has_operator = text.contains('^')
        || text
            .get(1..)
            .is_some_and(|rest| rest.contains('#') || rest.contains('~') && text.contains('*'));
    if !has_operator {
        return;
    }
    let Some(clash) = look.differing(|shell| {
        Some(shell == Shell::Zsh && look.site.has_option(shell, "extendedglob"))
    }) else {
        return;
    };
    let message = clash.contrast(
        word.span,
        "has a pattern operator, as `extendedglob` is on",
        "has a plain `^`, `~` or `#`",
    );
    let mut probe = clash.report(
        Rule::ZshGlobOperator,
        word.span,
        message,
        "quote it if it is text; else filter with `case` or `[[ … =~ … ]]`",
    );
    probe.running(frame::word(look.site, word, role)).after(if role.is_split() {
        "touch a.c b.o"
    } else {
        ""
    });
}

/// dash takes only `!` for "none of".
fn negated_class(look: Look, pattern: &Word, span: Span, code: impl Fn() -> String) {
    let has_caret = pattern.parts.iter().filter_map(Part::bare).any(|text| text.contains('^'));
    let is_negated = has_caret && bare_text(pattern).contains("[^");
    let Some(clash) = is_negated.then(|| look.peculiar_to(Shells::SH)).flatten() else {
        return;
    };
    let message = format!(
        "`[^…]` in {} negates under bash and zsh; under sh it matches a `^`",
        look.quote(span)
    );
    clash.report(Rule::ExtendedGlob, span, message, "use `[!…]`").running(code());
}

/// The pattern of `${name#pattern}` or `${name/pattern/…}`.
pub fn check_operand(look: Look, it: Expansion, operator: &Operator) {
    if !matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace) {
        return;
    }
    let (span, text) = (it.part.span, bare_text(&operator.operand));
    let code = || frame::quoted(look.site, span);
    negated_class(look, &operator.operand, span, code);
    let outside_classes: String = text
        .split('[')
        .enumerate()
        .map(|(n, it)| if n == 0 { it } else { it.split_once(']').map_or(it, |(_, after)| after) })
        .collect();
    let is_extglob =
        ["+(", "*(", "?(", "@(", "!("].iter().any(|opener| outside_classes.contains(opener))
            && look.site.has_option(Shell::Bash, "extglob");
    let has_number =
        operator.operand.parts.iter().any(|part| matches!(part.kind, PartKind::NumberGlob));
    let has_repeat = outside_classes.get(1..).is_some_and(|it| it.contains('#'))
        && look.site.has_option(Shell::Zsh, "extendedglob");
    let (rule, clash, in_zsh, elsewhere) = if is_extglob {
        (
            Rule::ExtendedGlob,
            look.peculiar_to_zsh_unless("kshglob", true),
            "has a plain character and a group",
            "has an extended glob",
        )
    } else if has_number {
        (
            Rule::NumberGlob,
            look.peculiar_to(Shells::ZSH),
            "matches a number",
            "matches the characters themselves",
        )
    } else if has_repeat || outside_classes.contains(['(', ')']) && outside_classes != ")" {
        (
            Rule::ZshGlobOperator,
            look.peculiar_to_zsh_unless("shglob", true),
            "has pattern operators, and fails if they do not pair up",
            "matches the characters themselves",
        )
    } else {
        return;
    };
    let Some(clash) = clash else { return };
    let advice = "quote what is text; use `sed`, or several expansions, for the rest";
    let mut probe = clash.report(rule, span, clash.contrast(span, in_zsh, elsewhere), advice);
    probe.running(code());
    if look
        .site
        .values_of_variable(it.parameter.name)
        .iter()
        .any(|value| value.constant().is_none())
    {
        probe.given(it.parameter.name, example_match(&look.text(operator.operand.span)));
    }
}

/// bash from 5.2 on and zsh leave `.` and `..` out of every match; dash does not.
fn dot_entries(look: Look, word: &Word) {
    let text = bare_text(word);
    let Some(clash) =
        look.peculiar_to(Shells::SH).filter(|_| text == ".*" || text.ends_with("/.*"))
    else {
        return;
    };
    let message = format!("under sh {} also matches `.` and `..`", look.quote(word.span));
    let mut probe = clash.report(Rule::ExtendedGlob, word.span, message, "use `.[!.]*`");
    probe
        .running(frame::fields(look.site, word.span))
        .trying(&["folder"])
        .after(files_for(&example_match(&look.text(word.span))));
}

fn recursive(look: Look, word: &Word) {
    let text = bare_text(word);
    let has_folders = text.starts_with("**/") || text.contains("/**/") || text.contains("***/");
    if !has_folders && !text.ends_with("**") {
        return;
    }
    let recurses = |shell| {
        Some(match shell {
            Shell::Zsh => has_folders,
            Shell::Bash => look.site.has_option(shell, "globstar") && !text.contains("***"),
            _ => false,
        })
    };
    let Some(clash) = look.differing(recurses) else { return };
    let depth = |shell| if recurses(shell) == Some(true) { "to any depth" } else { "one level" };
    let (meant, other) = (depth(clash.reference), clash.wrong.first().map_or("", depth));
    let message = format!(
        "under {} `**` in {} goes down {other}; under {} it goes down {meant}",
        clash.wrong,
        look.quote(word.span),
        clash.reference
    );
    let example =
        example_match(&look.text(word.span).replace("***", "**").replace("**", "one/two"));
    let mut probe = clash.report(Rule::RecursiveGlob, word.span, message, "use `find`");
    probe
        .running(frame::fields(look.site, word.span))
        .trying(&["folder"])
        .after(files_for(&example));
}
