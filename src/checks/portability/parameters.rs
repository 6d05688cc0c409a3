//! The flags and operators of parameter expansions.

use super::look::Look;
use super::modifiers::{colon, modifier_meaning, modifiers_length};
use super::words::Expansion;
use super::{frame, globs};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::{Shape, edited};
use crate::syntax::{Operator, OperatorKind, Part, PartKind, Word};
use crate::targets::{Shell, Shells};

/// Reports an expansion that a running shell lacks, and says whether it did.
pub fn check_foreign(look: Look, it: Expansion) -> bool {
    let parameter = it.parameter;
    if parameter.is_unadorned() && parameter.operator.is_none() {
        return false;
    }
    if !parameter.braced {
        return unbraced_mark(look, it);
    }
    if let Some(operator) = parameter
        .operator
        .as_ref()
        .filter(|it| it.kind == OperatorKind::Colon && parameter.is_unadorned())
        && colon(look, it, operator)
    {
        return true;
    }
    let Some((rule, having, meaning, advice)) = foreign_form(it) else { return false };
    let Some(clash) = look.only_in(having) else { return false };
    let span = it.part.span;
    let mut probe = clash.report(rule, span, clash.bad_substitution(span, meaning), advice);
    probe.running(it.place.shows(look, span));
    if rule == Rule::IndirectExpansion {
        probe.trying(&["target"]).after("target=reached");
    }
    true
}

/// The rule, the shells that have the form, what it does there, and the advice.
fn foreign_form(it: Expansion) -> Option<(Rule, Shells, &'static str, &'static str)> {
    let Expansion { parameter, .. } = it;
    let marks = parameter.marks;
    let symbol = parameter.operator.as_ref().map_or("", |operator| operator.symbol);
    let flag = |meaning, advice| Some((Rule::ZshParameterFlag, Shells::ZSH, meaning, advice));
    let zsh_operator =
        |meaning, advice| Some((Rule::ZshParameterOperator, Shells::ZSH, meaning, advice));
    match parameter.operator_kind() {
        _ if parameter.flags.is_some() => flag("applies flags", flag_advice(parameter.flags?)),
        _ if parameter.nested.is_some() => Some((
            Rule::NestedExpansion,
            Shells::ZSH,
            "nests one expansion in another",
            "assign the inner value to a variable first",
        )),
        _ if marks.contains('+') => flag(
            "tells whether the name is set",
            "use `[ -n \"${name+x}\" ]`, or `command -v` for a command",
        ),
        _ if marks.contains('=') => {
            flag("splits the value into words", "keep the words in an array, or split with `read`")
        }
        _ if marks.contains('~') => {
            flag("makes the value a pattern", "spell the pattern out, or use `eval`")
        }
        _ if marks.contains('^') => {
            flag("repeats the word for each element", "build the words in a loop")
        }
        _ if marks == "!" && parameter.is_whole_list() => Some((
            Rule::IndirectExpansion,
            Shells::BASH,
            "lists the keys",
            "count with `${#name[@]}`, or keep the keys in an array of their own",
        )),
        Some(OperatorKind::Names) if marks == "!" => Some((
            Rule::IndirectExpansion,
            Shells::BASH,
            "lists variable names",
            "filter the output of `set`",
        )),
        _ if marks == "!" => Some((
            Rule::IndirectExpansion,
            Shells::BASH,
            "reads the variable that another one names",
            "use `eval \"value=\\${$name}\"`",
        )),
        Some(OperatorKind::Default) if parameter.name.is_empty() => {
            zsh_operator("gives its operand", "write the text itself")
        }
        Some(
            OperatorKind::Trim
            | OperatorKind::Replace
            | OperatorKind::Default
            | OperatorKind::Colon,
        ) if marks == "#" => {
            zsh_operator("gives the length of the result", "assign the result to a variable first")
        }
        Some(OperatorKind::ZshOnly) => match symbol {
            ":#" => zsh_operator("drops what matches a pattern", "filter with `case` in a loop"),
            "::=" => zsh_operator("always assigns", "use a plain assignment"),
            ":/" => zsh_operator("replaces a whole match", "use `case`"),
            _ => zsh_operator("combines two arrays", "compare the arrays in a loop"),
        },
        Some(OperatorKind::Case) => Some((
            Rule::CaseConversion,
            Shells::BASH,
            "changes the case",
            "use `tr '[:upper:]' '[:lower:]'`, or the reverse",
        )),
        Some(OperatorKind::Transform) => Some((
            Rule::ParameterTransform,
            Shells::BASH,
            "transforms the value",
            "use `printf %q`, `printf %b` or `tr`",
        )),
        Some(OperatorKind::Replace) => Some((
            Rule::BashExpansion,
            Shells::BASH_ZSH,
            "replaces text",
            "use `${name#…}` and `${name%…}`, or `sed`",
        )),
        Some(OperatorKind::Colon) => Some((
            Rule::BashExpansion,
            Shells::BASH_ZSH,
            "takes a part",
            "use `cut`, `${name#…}` or `shift`",
        )),
        _ => None,
    }
}

fn flag_advice(flags: &str) -> &'static str {
    match flags.trim_start_matches('@').chars().next() {
        Some('L' | 'U' | 'C') => "change the case with `tr`",
        Some('s' | 'f' | 'z' | '0') => "split with `IFS=… read -r`",
        Some('j' | 'F') => "join with `printf`, or with `IFS` and `\"${name[*]}\"`",
        Some('q') => "use `printf %q`",
        Some('P' | 'e') => "use `eval`",
        Some('k' | 'v') => "keep the keys in an array of their own",
        Some('o' | 'O' | 'u' | 'n') => "pipe `printf '%s\\n'` through `sort`",
        Some('l' | 'r') => "pad with `printf`",
        Some('%') => "use `${BASH_SOURCE[0]:-$0}` for the file's name, and `printf` for the rest",
        None => "use `\"${name[@]}\"`",
        Some(_) => "work the value out in plain commands",
    }
}

/// `$#name`, `$+name`, `$=name`, `$~name` and `$^name` are text to bash.
fn unbraced_mark(look: Look, it: Expansion) -> bool {
    let Expansion { part, parameter, .. } = it;
    let (marks, name) = (&parameter.marks, &parameter.name);
    let is_table =
        matches!(*name, "commands" | "functions" | "aliases" | "parameters" | "builtins");
    let is_evident = || {
        is_table
            || (*marks == "#" || !it.place.is_quoted && it.place.role.is_split())
                && look.site.all_writes(name).next().is_some()
    };
    let Some(clash) = look
        .peculiar_to(Shells::ZSH)
        .or_else(|| look.only_in(Shells::ZSH).filter(|_| is_evident()))
    else {
        return true;
    };
    let span = super::subscripts::unbraced_subscript(it).map_or(part.span, |(whole, _)| whole);
    let (in_zsh, elsewhere, advice) = match *marks {
        "#" => (
            format!("is the length of `{name}`"),
            format!("is `$#` followed by `{name}`"),
            "use `${#name}`, `${#name[@]}` or `${#}name`",
        ),
        "+" => (
            "tells whether the name is set".to_owned(),
            "stays as it is spelt".to_owned(),
            "use `[ -n \"${name+x}\" ]` or `command -v`; for the text, write `\\$`",
        ),
        _ => (
            format!("expands `{name}`"),
            "stays as it is spelt".to_owned(),
            "use an array or a loop; for the text, write `\\$`",
        ),
    };
    clash
        .report(Rule::UnbracedExpansion, span, clash.contrast(span, &in_zsh, &elsewhere), advice)
        .running(it.place.shows(look, span));
    true
}

/// What both shells accept, in a file that runs under a shell it was not written for.
pub fn check_ambiguous(look: Look, it: Expansion) {
    let Expansion { part, parameter, next, .. } = it;
    if parameter.marks == "#"
        && matches!(parameter.name, "@" | "*")
        && let Some(clash) = look.peculiar_to(Shells::SH)
    {
        let message = format!(
            "{} counts the arguments under bash and zsh, and their characters under sh",
            look.quote(part.span)
        );
        clash
            .report(Rule::BashExpansion, part.span, message, "use `$#`")
            .running(frame::quoted(look.site, part.span));
    }
    if let Some(operator) = &parameter.operator {
        globs::check_operand(look, it, operator);
        replacement(look, it, operator);
        whole_list(look, it, operator);
    }
    let Some(next) = next.filter(|next| {
        !parameter.braced && matches!(next.kind, PartKind::Bare(_) | PartKind::Text(_))
    }) else {
        return;
    };
    let text = look.text(next.span);
    let through = |length: usize| Span {
        start: part.span.start,
        end: next.span.end.min(next.span.start + length as u32),
    };
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (span, clash, in_zsh, elsewhere) = if modifiers_length(&text) > 0 {
        let clash = look.peculiar_to_zsh_unless("ksharrays", true);
        (
            through(modifiers_length(&text)),
            clash,
            "applies a modifier",
            "is the value with that text after it",
        )
    } else if digits > 0 && parameter.name.starts_with(|c: char| c.is_ascii_digit()) {
        (
            through(digits),
            look.peculiar_to(Shells::ZSH),
            "is one positional parameter",
            "ends after one digit",
        )
    } else {
        return;
    };
    let Some(clash) = clash else { return };
    let (rule, advice) = match clash.reference {
        Shell::Zsh if digits == 0 => {
            (Rule::ZshModifier, modifier_meaning(text.chars().nth(1).unwrap_or('s')).1)
        }
        _ => (Rule::UnbracedExpansion, "put braces where the name ends, as in `${name}:text`"),
    };
    let mut probe = clash.report(rule, span, clash.contrast(span, in_zsh, elsewhere), advice);
    probe.running(it.place.shows(look, span));
    if digits > 0 {
        probe.after("set -- a b c d e f g h i j k l m n o p");
    }
}

/// The second half of `${name/pattern/replacement}`.
fn replacement(look: Look, it: Expansion, operator: &Operator) {
    let Some(replacement) =
        operator.second.as_ref().filter(|_| operator.kind == OperatorKind::Replace)
    else {
        return;
    };
    let has = |test: fn(&Part) -> bool| replacement.parts.iter().any(test);
    let spelt = look.text(replacement.span);
    let (in_zsh, elsewhere, advice) = if has(|part| {
        part.bare().is_some_and(|text| text.contains('&'))
    }) {
        (
            "puts in a plain `&`",
            "puts in the match for `&`, from bash 5.2 on",
            "keep the replacement in a variable, and quote that",
        )
    } else if it.place.is_quoted
        && (spelt.contains('\'')
            || has(
                |part| matches!(&part.kind, PartKind::Escaped(c) if !["\\", "$", "\"", "`", "}", ""].contains(c)),
            ))
    {
        (
            "keeps the quotes and backslashes of the replacement",
            "removes them",
            "keep the replacement in a variable",
        )
    } else if it.place.is_quoted && spelt.starts_with('~') {
        (
            "puts in a plain `~`",
            "puts in the home folder for `~`",
            "keep the replacement in a variable",
        )
    } else if operator.symbol == "/#" && look.text(operator.operand.span).starts_with('%') {
        ("matches the whole value", "matches a leading `%`", "use `case`")
    } else {
        return;
    };
    let Some(clash) = super::subscripts::between_bash_and_zsh(look, |shell| shell)
        .filter(|_| operator.symbol == "/#" || may_change(look, it, operator))
    else {
        return;
    };
    let span = it.part.span;
    let mut probe = clash.report(
        Rule::PatternReplacement,
        span,
        clash.contrast(span, in_zsh, elsewhere),
        advice,
    );
    probe.running(it.place.shows(look, span));
    if let Some(example) = operator.operand.constant().filter(|_| {
        look.site.values_of_variable(it.parameter.name).iter().any(|it| it.constant().is_none())
    }) {
        probe.given(it.parameter.name, example.replace('*', "x"));
    }
}

/// An operator on all elements at once: each shell joins them at another moment.
fn whole_list(look: Look, it: Expansion, operator: &Operator) {
    let parameter = it.parameter;
    if !matches!(operator.kind, OperatorKind::Trim | OperatorKind::Replace)
        || !parameter.is_whole_list()
    {
        return;
    }
    let is_joined = it.place.is_quoted
        && parameter.subscripts.first().and_then(Word::plain).unwrap_or(parameter.name) == "*";
    let is_list =
        parameter.subscripts.is_empty() || look.site.shape(parameter.name) != Shape::Scalar;
    let each_element = |shell| Some(shell == Shell::Bash || shell == Shell::Zsh && !is_joined);
    let Some(clash) = look
        .differing(each_element)
        .filter(|_| is_list && operator.symbol != "//" && may_change(look, it, operator))
    else {
        return;
    };
    let span = it.part.span;
    let target =
        |shell| if each_element(shell) == Some(true) { "each element" } else { "the joined text" };
    let (meant, other) = (target(clash.reference), clash.wrong.first().map_or("", target));
    let message = format!(
        "under {} {} works on {other}; under {} it works on {meant}",
        clash.wrong,
        look.quote(span),
        clash.reference
    );
    clash
        .report(Rule::PatternReplacement, span, message, "change the elements one by one in a loop")
        .running(frame::quoted(look.site, span));
}

/// False where the script shows every value, and the pattern matches none.
fn may_change(look: Look, it: Expansion, operator: &Operator) -> bool {
    let stays = |text: String| edited(&text, operator) == Some(text);
    !look
        .site
        .values_of_variable(it.parameter.name)
        .iter()
        .all(|value| value.constant().is_some_and(stays))
}
