//! The flags and operators of parameter expansions.

use super::modifiers::{LOWER, UPPER, filtered, is_inert};
use super::spot::{Context, Spot, is_scalar, reference_to};
use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, quote, replace};
use crate::fix::values::is_settled;
use crate::semantic::Shape;
use crate::syntax::{self, Assigned, OperatorKind};

/// `${name,,}`, `${name^}`, `${name@U}`
pub fn case_conversion(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault).filter(|(_, it)| is_scalar(fault, it))?;
    let name = parameter.name;
    let spelt = fault.text(spot.span());
    let first_letter =
        |program| format!("{}${{{name}:1}}", filtered(&format!("${{{name}:0:1}}"), program));
    let form = match spelt.strip_prefix("${")?.strip_prefix(name)? {
        ",,}" | "@L}" => filtered(&reference_to(name), LOWER),
        "^^}" | "@U}" => filtered(&reference_to(name), UPPER),
        ",}" => first_letter(LOWER),
        "^}" | "@u}" => first_letter(UPPER),
        _ => return None,
    };
    Some(spot.offering_filters(name, vec![form]))
}

/// `${(L)name}`, `${+name}`, `${=name}`, `${(j:,:)list}`
pub fn flag(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault).filter(|(_, it)| it.operator.is_none())?;
    let (name, value) = (parameter.name, reference_to(parameter.name));
    let flags = parameter.flags.unwrap_or_default();
    if fault.site.shape(name) == Shape::Indexed && parameter.subscripts.is_empty() {
        return list_flag(spot, name, flags).filter(|_| parameter.marks.is_empty());
    }
    let form = match (flags, parameter.marks) {
        _ if !is_scalar(fault, parameter) || spot.span() != spot.part.span => return None,
        ("L", "") => filtered(&value, LOWER),
        ("U", "") => filtered(&value, UPPER),
        ("q", "") => format!("$(printf '%q' \"{value}\")"),
        ("", "=") if spot.context == Context::Split => {
            return Some(
                Plan::new(spot.span(), spot.frame()).offer(format!("$(printf '%s' \"{value}\")")),
            );
        }
        ("", "+") => {
            let form = if spot.context == Context::Arithmetic {
                "(${name+1}+0)"
            } else {
                "$((${name+1}+0))"
            };
            let plan = Plan::new(spot.span(), spot.frame()).offer(form.replace("name", name));
            return Some(plan.when("").when(format!("unset {name}")))
                .filter(|_| syntax::is_name(name));
        }
        _ => return None,
    };
    Some(spot.offering_filters(name, vec![form]))
}

fn list_flag(spot: Spot, name: &str, flags: &str) -> Option<Plan> {
    let form = match flags.as_bytes() {
        b"@" => format!("${{{name}[@]}}"),
        b"F" => format!("$(printf '%s\\n' \"${{{name}[@]}}\")"),
        [b'j', _, separator, _] => {
            format!(
                "$(IFS={}; printf '%s' \"${{{name}[*]}}\")",
                quote(&char::from(*separator).to_string())
            )
        }
        _ => return None,
    };
    Some(spot.offering([form]))
}

/// `$name:text` and `$name[text]`, where the text is no part of the expansion.
pub fn close_name(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| !it.braced && it.marks.is_empty())?;
    // Braces change nothing about splitting, so the value is shown whole.
    let plan = Plan::new(spot.span(), format!("show \"{CODE}\""))
        .when("")
        .when("set -- a b c d e f g h i j k l m");
    Some(plan.offer_edits([replace(spot.part.span, format!("${{{}}}", parameter.name))]))
}

/// zsh's `$10`
pub fn long_position(fault: Fault) -> Option<Plan> {
    let (spot, _) = Spot::expansion(fault)?;
    let position: u8 = fault.text(spot.span())[1..].parse().ok()?;
    let arguments: Vec<String> = (1..=position).map(|nth| format!("'word {nth}'")).collect();
    Some(
        spot.offering([format!("${{{position}}}")]).when(format!("set -- {}", arguments.join(" "))),
    )
}

/// `${name:start:length}`, where zsh takes the names for modifiers.
pub fn offsets(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault)?;
    let operator = parameter.operator.as_ref()?;
    let fields = std::iter::once(&operator.operand).chain(&operator.second);
    let named: Vec<_> = fields
        .map(|it| (it.span, fault.text(it.span)))
        .filter(|(_, text)| text.starts_with(char::is_alphabetic))
        .collect();
    let spelt = |is_short: bool| {
        named.iter().map(move |(span, text)| match is_short && syntax::is_name(text) {
            true => replace(*span, format!("${text}")),
            false => replace(*span, format!("$(({text}))")),
        })
    };
    let plan = Plan::new(spot.span(), format!("show \"{CODE}\""));
    Some(plan.offer_edits(spelt(true)).offer_edits(spelt(false)))
}

/// `${name/old/new}` under sh.
pub fn replacement(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| is_scalar(fault, it) && it.is_unadorned())?;
    let operator = parameter.operator.as_ref().filter(|it| it.kind == OperatorKind::Replace)?;
    let (name, old) = (parameter.name, fault.text(operator.operand.span));
    let new = operator.second.as_ref().map(|it| fault.text(it.span)).unwrap_or_default();
    let is_known = is_settled(fault.site, name) && operator.operand.constant().is_some();
    let trims: &[&str] = match operator.symbol {
        _ if !new.is_empty() => &[],
        "/#" => &["##"],
        "/%" => &["%%"],
        // Samples cannot show that a pattern only ever matches at one end.
        _ if is_known => &["%", "#"],
        _ => &[],
    };
    let mut forms: Vec<String> =
        trims.iter().map(|trim| format!("${{{name}{trim}{old}}}")).collect();
    if is_inert(&old) && is_inert(&new) && matches!(operator.symbol, "/" | "//") {
        let flag = if operator.symbol == "//" { "g" } else { "" };
        let program = format!("sed 's/{}/{new}/{flag}'", old.replace('.', r"\."));
        forms.push(filtered(&reference_to(name), &program));
    }
    let example = old.replace(['*', '?'], "x");
    Some(spot.offering_filters(name, forms).trying([format!("{example}a{example}\nb{example}")]))
}

/// `${name:2:3}` under sh.
pub fn substring(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| is_scalar(fault, it) && it.is_unadorned())?;
    let operator = parameter.operator.as_ref().filter(|it| it.kind == OperatorKind::Colon)?;
    let number =
        |word: &syntax::Word| fault.text(word.span).trim().parse::<u8>().ok().map(usize::from);
    let (name, start) = (parameter.name, number(&operator.operand)?);
    let value = reference_to(name);
    let forms = match &operator.second {
        None => vec![format!("${{{name}#{}}}", "?".repeat(start))],
        Some(length) => {
            let length = number(length)?;
            let cut = filtered(&value, &format!("cut -c {}-{}", start + 1, start + length));
            vec![format!("$(printf '%.{length}s' \"{value}\")"), cut]
        }
    };
    Some(spot.offering(forms))
}

/// `name+=text` under sh.
pub fn append(fault: Fault) -> Option<Plan> {
    let assignments = &fault.site.command().simple()?.assignments;
    let assignment = assignments.iter().find(|it| it.span == fault.span && it.appends)?;
    let Assigned::Scalar(value) = &assignment.value else { return None };
    let name = assignment.name;
    let is_text = !fault.site.has_attribute(name, 'i') && fault.site.shape(name) != Shape::Indexed;
    let operator = Span::new(
        fault.span.start as usize + name.len(),
        fault.span.start as usize + name.len() + 2,
    );
    let mut plan = Plan::new(fault.span, format!("{CODE}\nshow \"${name}\""));
    if !value.parts.is_empty() && !fault.text(value.span).starts_with('~') {
        plan = plan.standing_in(value.span, "more");
    }
    let plan = plan.offer_edits([replace(operator, format!("=${{{name}}}"))]);
    is_text.then(|| plan.offer_edits([replace(operator, format!("=${{{name}-}}"))]))
}
