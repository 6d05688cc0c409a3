//! Writing arrays: literals, elements, appends and `unset`.

use bstr::ByteSlice;

use super::look::Look;
use super::subscripts::{self, between_bash_and_zsh, zsh_arrays};
use crate::base::rule::Rule;
use crate::semantic::{Shape, Site, Written};
use crate::syntax::{Assigned, Assignment, Word, arithmetic, is_name};
use crate::targets::{Shell, Shells};

pub fn check_assignment(look: Look, assignment: &Assignment) {
    let (span, name) = (assignment.span, assignment.name);
    let is_array = matches!(assignment.value, Assigned::Array(_));
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        if let Some(clash) = look.only_in(Shells::ZSH) {
            let message = format!(
                "under {} {} is a command that is not found, and `${name}` keeps its value",
                clash.wrong,
                look.quote(span)
            );
            clash
                .report(Rule::ArrayAssignment, span, message, "use `set --`, or a named variable")
                .running(format!("{}\nshow \"${name}\"", look.text(span)));
        }
        return;
    }
    if is_array || assignment.appends || assignment.subscript.is_some() {
        missing_in_sh(look, assignment, is_array);
    }
    let code = || format!("{}\nshow \"${{{name}[@]}}\"", look.text(span));
    if assignment.subscript.is_some() && is_array {
        if let Some(clash) =
            look.only_in(Shells::ZSH).and_then(|it| it.unless(|shell| shell == Shell::Sh))
        {
            let message =
                format!("bash cannot assign a list to an element, so {} fails", look.quote(span));
            clash
                .report(
                    Rule::ArrayAssignment,
                    span,
                    message,
                    "build the array anew from `${name[@]:offset:length}` parts",
                )
                .running(code());
        }
        return;
    }
    if !look.involved().contains(Shell::Zsh) || !look.is_crossed() && assignment.subscript.is_none()
    {
        return;
    }
    match (&assignment.subscript, &assignment.value) {
        (Some(subscript), _) => element(look, assignment, subscript, code()),
        (None, Assigned::Array(elements))
            if elements.iter().any(|it| it.key.as_ref().and_then(Word::plain) == Some("0")) =>
        {
            let is_table = look.site.has_attribute(name, 'A');
            let Some(clash) = zsh_arrays(look).filter(|_| !is_table) else { return };
            let message =
                "arrays start at 1 under zsh, so the key `[0]` stops the script with an error";
            clash
                .report(Rule::ArrayIndex, span, message, "list the elements without keys")
                .running(code());
        }
        (None, Assigned::Array(_)) if assignment.appends => appended_to_declared(look, assignment),
        (None, Assigned::Scalar(_))
            if look.site.name().is_empty() && look.site.shape(name) == Shape::Indexed =>
        {
            let latest = look.site.reaching(name).assignments.first().map(|it| it.site);
            let is_settled = latest.is_some_and(|it| it.function() == look.site.function());
            let Some(clash) = between_bash_and_zsh(look, |shell| shell).filter(|_| is_settled)
            else {
                return;
            };
            let (in_zsh, elsewhere) = match assignment.appends {
                true => ("adds an element", "lengthens the first element"),
                false => ("replaces the whole array", "replaces only the first element"),
            };
            let advice = "use parentheses: `name=(value)` or `name+=(value)`";
            clash
                .report(
                    Rule::ArrayAssignment,
                    span,
                    clash.contrast(span, in_zsh, elsewhere),
                    advice,
                )
                .running(code())
                .after(format!(": \"${{{name}[@]}}\""));
        }
        (None, _) => {}
    }
}

fn missing_in_sh(look: Look, assignment: &Assignment, is_array: bool) {
    let span = assignment.span;
    let clash = if is_array {
        look.only_parsed_by(Shells::BASH_ZSH)
    } else {
        look.only_in(Shells::BASH_ZSH)
    };
    let Some(clash) = clash else { return };
    let not_found = format!(
        "under sh {} is a command that is not found, so nothing is assigned",
        look.quote(span)
    );
    let (rule, message, advice) = match (is_array, assignment.subscript.is_some()) {
        (false, false) => (Rule::BashExpansion, not_found, "use `name=\"$name…\"`"),
        (false, true) => {
            (Rule::ArraySyntax, not_found, "use the positional parameters, or separate variables")
        }
        (true, _) => (
            Rule::ArraySyntax,
            clash.syntax_error(span),
            "use the positional parameters, or separate variables",
        ),
    };
    clash.report(rule, span, message, advice).running(format!("{}\noutcome", look.text(span)));
}

fn element(look: Look, assignment: &Assignment, subscript: &Word, code: String) {
    let (site, span, name) = (look.site, assignment.span, assignment.name);
    let tokens = arithmetic::tokens(subscript);
    let shape = site.shape(name);
    if shape == Shape::Associative {
        let key = look.text(subscript.span).replace(['"', '\''], "");
        return subscripts::quoted_key(
            look,
            name,
            subscript,
            span,
            format!("{}\nshow \"${{{name}[{key}]}}\"", look.text(span)),
        );
    }
    let is_scalar = site
        .reaching(name)
        .assignments
        .first()
        .is_some_and(|it| matches!(it.write.what, Written::Scalar(_)));
    if is_scalar && let Some(clash) = between_bash_and_zsh(look, |shell| shell) {
        let message = clash.contrast(
            span,
            "replaces characters of the string",
            "turns the string into an array",
        );
        clash
            .report(
                Rule::ZshSubscript,
                span,
                message,
                "put the string together from `${name:offset:length}` parts",
            )
            .running(code);
        return;
    }
    let can_be_zero = can_be_zero(site, name, subscript);
    let is_mistake = subscript.plain() == Some("0")
        && shape == Shape::Indexed
        && !site.has_option(Shell::Zsh, "ksharrays");
    let Some(clash) =
        zsh_arrays(look).or_else(|| look.only_in(Shells::BASH_SH).filter(|_| is_mistake))
    else {
        return;
    };
    let has_elements = site
        .reaching(name)
        .assignments
        .iter()
        .any(|it| matches!(it.write.what, Written::Array([_, ..]) | Written::InputArray));
    let shape = if can_be_zero { Shape::Indexed } else { shape };
    if !(can_be_zero || has_elements || leaves_gap(site, name, subscript))
        || !subscripts::counts_from_front(site, shape, &tokens)
    {
        return;
    }
    let message = match can_be_zero && clash.wrong.contains(Shell::Zsh) {
        true => format!(
            "arrays start at 1 under zsh, so with the index 0 {} stops the script with an error",
            look.quote(span)
        ),
        false => clash.contrast(span, "counts from 1", "counts from 0"),
    };
    let mut probe = clash.report(
        Rule::ArrayIndex,
        span,
        message,
        "add elements with `name+=(value)`, or work out the first index by shell",
    );
    probe.running(code);
    if let Some(counter) = tokens.first().and_then(|it| it.variable()).filter(|_| can_be_zero) {
        probe.given(counter, "0".to_owned());
    }
}

fn can_be_zero(site: Site, name: &str, subscript: &Word) -> bool {
    let values = match &arithmetic::tokens(subscript)[..] {
        [only] => {
            only.variable().map_or_else(|| site.values(subscript), |it| site.values_of_variable(it))
        }
        _ => Vec::new(),
    };
    let is_own_length = site.text(subscript.span).starts_with(&format!("${{#{name}["));
    is_own_length || values.iter().any(|value| value.constant().as_deref() == Some("0"))
}

/// zsh fills the gap below an index with empty elements; bash leaves it out.
fn leaves_gap(site: Site, name: &str, subscript: &Word) -> bool {
    let index = subscript.plain().and_then(|it| it.parse::<usize>().ok());
    let rest = &site.unit.source.text[site.span().end as usize..];
    index.is_some_and(|index| index > 1 + site.all_writes(name).count())
        && rest.contains_str(format!("{name}[@]"))
}

/// `local list; list+=(a)`: zsh has made `list` an empty string, which becomes the first element.
fn appended_to_declared(look: Look, assignment: &Assignment) {
    let (span, name) = (assignment.span, assignment.name);
    let writes = look.site.reaching(name).assignments;
    let first = writes
        .iter()
        .find(|it| it.write.replaces())
        .filter(|it| matches!(it.write.what, Written::Declared) && it.write.attributes.is_empty());
    let Some(clash) = first.and_then(|_| between_bash_and_zsh(look, |shell| shell)) else { return };
    let message = clash.contrast(
        span,
        "comes after an empty first element, since the declaration made a string",
        "starts the array",
    );
    let code = format!(
        "unset {name}\nadd() {{ local {name}; {}; show \"${{{name}[@]}}\"; }}\nadd",
        look.text(span)
    );
    clash.report(Rule::ArrayAssignment, span, message, "declare it with `local -a`").running(code);
}

pub fn check_unset(look: Look) {
    for word in look.site.flags("").operands {
        let text = word.leading_text().0;
        let Some((name, _)) = text.split_once('[').filter(|(name, _)| is_name(name)) else {
            continue;
        };
        // Without quotes it is a pattern to zsh, which the glob rules report.
        let is_quoted =
            !word.parts.iter().any(|part| part.bare().is_some_and(|it| it.contains('[')));
        let Some(clash) = between_bash_and_zsh(look, |shell| shell)
            .filter(|_| is_quoted && look.site.shape(name) == Shape::Indexed)
        else {
            continue;
        };
        let message = clash.contrast(
            look.site.span(),
            "leaves an empty element, counting from 1",
            "removes the element, counting from 0",
        );
        let code = format!("{}\nshow \"${{{name}[@]}}\"", look.text(look.site.span()));
        clash
            .report(
                Rule::ArrayAssignment,
                word.span,
                message,
                "build the array anew from `${name[@]:offset:length}` parts",
            )
            .running(code);
    }
}
