//! Reading arrays: subscripts, their base, and an array's name with none.

use bstr::ByteSlice;

use super::look::{Clash, Look};
use super::words::Expansion;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::{Assignment, PieceKind, Shape, Site, Value, Written};
use crate::syntax::arithmetic::{self, Token, TokenKind};
use crate::syntax::{self, OperatorKind, PartKind, Role, Word};
use crate::targets::{Shell, Shells};

pub const COUNT_FROM_EITHER: &str = "use `${name[@]:offset:1}`, which counts from 0 in both shells";

pub fn check(look: Look, it: Expansion) {
    match &*it.parameter.subscripts {
        [] => match unbraced_subscript(it) {
            Some((whole, inside)) => unbraced(look, it, whole, inside),
            None if look.is_crossed() => bare_array(look, it),
            None => {}
        },
        [subscript, more @ ..] => braced(look, it, subscript, !more.is_empty()),
    }
}

/// For `$name[…]`: the span of it all, and the text between the brackets as far as it is bare.
pub fn unbraced_subscript(it: Expansion<'_>) -> Option<(Span, &str)> {
    let is_positional = it.parameter.name.starts_with(|c: char| c.is_ascii_digit());
    let next = it.next.filter(|_| !it.parameter.braced && !is_positional)?;
    let (PartKind::Bare(text) | PartKind::Text(text)) = &next.kind else { return None };
    let inside = text.strip_prefix('[')?;
    let mut end = None;
    it.place.word.each_part(&mut |part| {
        if let PartKind::Bare(text) | PartKind::Text(text) = &part.kind
            && part.span.start >= next.span.start
            && let Some(at) = text
                .find("]]")
                .map(|at| at + 1)
                .filter(|_| inside.starts_with('['))
                .or(text.find(']'))
        {
            end.get_or_insert((part.span.start + at as u32 + 1).min(part.span.end));
        }
    });
    Some((
        Span { start: it.part.span.start, end: end.unwrap_or(next.span.start + 1) },
        inside.split(']').next()?,
    ))
}

fn unbraced(look: Look, it: Expansion, span: Span, inside: &str) {
    let is_array =
        || matches!(look.site.shape(it.parameter.name), Shape::Indexed | Shape::Associative);
    let is_evident = |_: &Clash| {
        !inside.starts_with([':', '[']) && look.written_for() != Some(Shell::Sh) && is_array()
    };
    let clash = look.peculiar_to_zsh_unless("ksharrays", true);
    let Some(clash) = clash.or_else(|| look.only_in(Shells::ZSH).filter(is_evident)) else {
        return;
    };
    let advice = match clash.reference {
        Shell::Zsh => "use `${name[key]}`; for a position, `${name[@]:offset:1}`",
        _ => "put braces where the name ends: `${name}[…]`",
    };
    let message =
        clash.contrast(span, "has a subscript", "is the value with the brackets after it");
    clash
        .report(Rule::UnbracedExpansion, span, message, advice)
        .running(super::frame::quoted(look.site, span));
}

fn braced(look: Look, it: Expansion, subscript: &Word, has_more: bool) {
    let (span, name) = (it.part.span, it.parameter.name);
    let shows = || it.place.shows(look, span);
    if let Some(clash) = look.only_in(Shells::BASH_ZSH) {
        let message =
            format!("sh has no arrays, so {} stops the script with an error", look.quote(span));
        clash
            .report(
                Rule::ArraySyntax,
                span,
                message,
                "use the positional parameters, or separate variables",
            )
            .running(shows());
    }
    if let Some(meaning) = zsh_only_meaning(look, it, subscript, has_more) {
        if let Some(clash) =
            look.only_in(Shells::ZSH).and_then(|it| it.unless(|shell| shell == Shell::Sh))
        {
            let message = format!(
                "{} {meaning} in zsh; under bash it is an error or another element",
                look.quote(span)
            );
            let advice = "use `${name[@]:offset:length}` or `${name:offset:length}`, or a loop";
            clash.report(Rule::ZshSubscript, span, message, advice).running(shows());
        }
        return;
    }
    let is_zero = subscript.plain() == Some("0");
    let may_be_slip = is_zero && look.running == Shells::ZSH.usual();
    if !look.is_crossed() && !may_be_slip {
        return;
    }
    match look.site.shape(name) {
        Shape::Scalar if it.parameter.marks == "#" || !it.parameter.is_whole_list() => {
            let Some(clash) = between_bash_and_zsh(look, |shell| shell == Shell::Zsh) else {
                return;
            };
            let message = clash.contrast(
                span,
                "takes the string for a list of characters",
                "takes the string for an array of one",
            );
            clash
                .report(
                    Rule::ZshSubscript,
                    span,
                    message,
                    "use `${name:offset:length}` or `${#name}`",
                )
                .running(shows());
        }
        Shape::Associative => quoted_key(look, name, subscript, span, shows()),
        _ if it.parameter.is_whole_list() => {}
        _ if name == "BASH_REMATCH" => {
            let code = format!("[[ abcd =~ (a)(b)(c)(d) ]]\n{}", shows());
            index(look, name, Shape::Indexed, &arithmetic::tokens(subscript), span, code);
        }
        shape => index(look, name, shape, &arithmetic::tokens(subscript), span, shows()),
    }
}

fn zsh_only_meaning(
    look: Look,
    it: Expansion,
    subscript: &Word,
    has_more: bool,
) -> Option<&'static str> {
    let text = look.text(subscript.span);
    let flags = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let is_flags = |(flags, after): (&str, &str)| {
        flags.starts_with(|c| "rRiIkKwfnbsep".contains(c))
            && (flags.contains(':') || flags.chars().all(|c| "rRiIkKwfep".contains(c)))
            && !after.is_empty()
            && (look.written_for() == Some(Shell::Zsh) || !after.starts_with([' ', '+', '%', '/']))
    };
    let is_range = || {
        subscript.parts.iter().filter_map(syntax::Part::bare).any(|it| it.contains(',')) && {
            let shape = look.site.shape(it.parameter.name);
            shape != Shape::Associative
                && (shape != Shape::Unknown
                    || look.is_meant_for(Shell::Zsh)
                    || !text.contains(|c: char| c.is_alphabetic()))
        }
    };
    match () {
        () if flags.is_some_and(is_flags) => Some("searches or picks words"),
        () if has_more => Some("takes a part of an element"),
        () if !syntax::is_name(it.parameter.name) => Some("subscripts a positional parameter"),
        () if is_range() => Some("is a range"),
        () => None,
    }
}

pub fn between_bash_and_zsh<T: PartialEq>(
    look: Look<'_>,
    meaning: impl Fn(Shell) -> T,
) -> Option<Clash<'_>> {
    look.differing(|shell| (shell != Shell::Sh).then(|| meaning(shell)))
}

/// The clash over whether arrays count from 1, and a bare name stands for all elements.
pub fn zsh_arrays(look: Look<'_>) -> Option<Clash<'_>> {
    between_bash_and_zsh(look, |shell| {
        shell == Shell::Zsh && !look.site.has_option(shell, "ksharrays")
    })
}

pub fn quoted_key(look: Look, name: &str, key: &Word, span: Span, code: String) {
    let is_quoted = key
        .parts
        .iter()
        .any(|part| matches!(part.kind, PartKind::SingleQuoted(_) | PartKind::DoubleQuoted { .. }));
    // Keys that are always quoted alike are found again in either shell.
    let is_also_used_bare = || {
        let is_literal = |it: Assignment| matches!(it.write.what, Written::Array([_, ..]));
        let (text, opening) = (&look.site.unit.source.text, format!("{name}["));
        let quote = text.get(key.span.start as usize);
        look.site.all_writes(name).any(is_literal)
            || text.find_iter(&opening).any(|at| text.get(at + opening.len()) != quote)
    };
    let Some(clash) =
        between_bash_and_zsh(look, |shell| shell).filter(|_| is_quoted && is_also_used_bare())
    else {
        return;
    };
    let message =
        clash.contrast(span, "has the quotes as part of the key", "has the key without them");
    clash
        .report(
            Rule::ArrayKey,
            span,
            message,
            "leave the quotes out; keep an awkward key in a variable",
        )
        .running(code);
}

/// Whether a subscript counts from the front, in a way that the script does not adapt to the shell.
pub fn counts_from_front(site: Site, shape: Shape, tokens: &[Token]) -> bool {
    let is_number = |name: &str| {
        let is_numeric = |value: &Value| {
            value.pieces.iter().any(|it| it.kind == PieceKind::Number)
                || value.constant().is_some_and(|it| it.parse::<u32>().is_ok())
        };
        site.values_of_variable(name).iter().any(is_numeric)
    };
    let is_negative = |name| {
        site.values_of_variable(name).iter().all(|it| it.with_unknowns_as("?").starts_with('-'))
    };
    let is_position = |token: &Token| match token.kind {
        TokenKind::Number(_) => true,
        _ => token.variable().is_some_and(is_number),
    };
    let mut names = tokens.iter().flat_map(|token| match token.kind {
        TokenKind::Expansion(part) => {
            let mut names = Vec::new();
            part.each_part(&mut |part| match &part.kind {
                PartKind::Parameter(parameter) => names.push(parameter.name),
                PartKind::Arithmetic { expression, .. } => {
                    names.extend(arithmetic::tokens(expression).iter().filter_map(Token::variable))
                }
                _ => {}
            });
            names
        }
        _ => token.variable().into_iter().collect(),
    });
    tokens.first().is_some_and(|first| first.operator() != Some("-"))
        && !matches!(tokens, [only] if only.variable().is_some_and(is_negative))
        && (shape == Shape::Indexed || tokens.iter().any(is_position))
        && !names.any(|name| name.ends_with("_VERSION") || site.is_set_by_shell(name))
}

/// `name[subscript]` as an element of an array whose first index is 0 in bash and 1 in zsh.
pub fn index(look: Look, name: &str, shape: Shape, subscript: &[Token], span: Span, code: String) {
    let site = look.site;
    let is_zero = matches!(subscript, [Token { kind: TokenKind::Number("0"), .. }]);
    let is_mistake = || {
        is_zero
            && !site.has_option(Shell::Zsh, "ksharrays")
            && !site.has_option(Shell::Zsh, "kshzerosubscript")
    };
    let own_mistake =
        || look.only_in(Shells::BASH_SH).filter(|_| shape == Shape::Indexed && is_mistake());
    let Some(clash) = zsh_arrays(look).or_else(own_mistake) else { return };
    // What is stored by index and fetched by the same index is found in any shell.
    let writes = site.reaching(name).assignments;
    let is_by_index = |what| {
        matches!(
            what,
            Written::Element(..)
                | Written::Fallback(_)
                | Written::Declared
                | Written::Unset
                | Written::Array([])
        )
    };
    let is_own_numbering =
        !is_zero && !writes.is_empty() && writes.iter().all(|it| is_by_index(it.write.what));
    let has_twin =
        || is_zero && site.text(site.span()).contains(&format!("{name}[0]:-${{{name}[1]"));
    if is_own_numbering
        || !counts_from_front(site, shape, subscript)
        || site.is_set_by_shell(name)
        || has_twin()
        || site.is_base_probe(name)
    {
        return;
    }
    let message = match is_zero && clash.wrong.contains(Shell::Zsh) {
        true => format!("arrays start at 1 under zsh, so {} is empty", look.quote(span)),
        false => clash.contrast(span, "counts from 1", "counts from 0"),
    };
    clash.report(Rule::ArrayIndex, span, message, COUNT_FROM_EITHER).running(code);
}

fn bare_array(look: Look, it: Expansion) {
    let Expansion { part, parameter, place, .. } = it;
    let name = parameter.name;
    let asks_if_set = matches!(
        parameter.operator_kind(),
        Some(OperatorKind::Alternative | OperatorKind::Require)
    );
    let is_tested_for_text =
        (place.role == Role::TestOperand || matches!(look.site.name(), "[" | "test")) && {
            let before =
                look.text(Span { start: look.site.span().start, end: place.word.span.start });
            before.trim_end().ends_with(" -n") || before.trim_end().ends_with(" -z")
        };
    let asks_if_empty = parameter.marks == "#" && {
        let after =
            look.text(Span { start: part.span.end, end: look.site.span().end.max(part.span.end) });
        let words: Vec<&str> = after.trim_start_matches('"').split_whitespace().take(2).collect();
        matches!(words[..], ["-gt" | "-eq" | "-ne" | ">" | "==" | "=" | "!=", "0"] | ["))"])
    };
    if !syntax::is_name(name)
        || asks_if_set
        || asks_if_empty
        || !look.involved().contains(Shell::Zsh)
    {
        return;
    }
    let shape = look.site.shape(name);
    if !matches!(shape, Shape::Indexed | Shape::Associative)
        || is_tested_for_text && shape == Shape::Indexed
    {
        return;
    }
    let has_one = |what| match what {
        Written::Array([only]) => shape == Shape::Indexed && is_one_word(&only.value),
        _ => false,
    };
    let writes = look.site.reaching(name).assignments;
    if parameter.marks != "#" && writes.iter().all(|it| has_one(it.write.what) && !it.write.appends)
    {
        return;
    }
    let Some(clash) = zsh_arrays(look) else { return };
    let (message, advice) = match parameter.marks {
        "#" => (
            clash.contrast(part.span, "counts the elements", "is the length of the first element"),
            "use `${#name[@]}` for the count",
        ),
        _ => (
            clash.contrast(part.span, "gives all the elements", "gives only the first element"),
            "use `\"${name[@]}\"` for all, or `${name[@]:0:1}` for the first",
        ),
    };
    clash.report(Rule::BareArray, part.span, message, advice).running(place.shows(look, part.span));
}

fn is_one_word(word: &Word) -> bool {
    let is_quoted =
        matches!(word.parts.first().map(|it| &it.kind), Some(PartKind::DoubleQuoted { .. }));
    word.plain().is_some_and(|text| !text.contains(['*', '{']))
        || is_quoted && word.sole_parameter().is_some_and(|it| !it.is_whole_list())
}
