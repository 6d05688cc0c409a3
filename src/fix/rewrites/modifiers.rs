//! zsh's modifiers, such as `${name:t:r}`.

use super::spot::{Spot, is_scalar, reference_to};
use crate::fix::plan::{Fault, Plan};

pub const LOWER: &str = "tr '[:upper:]' '[:lower:]'";
pub const UPPER: &str = "tr '[:lower:]' '[:upper:]'";

/// A value that has gone through a program.
pub fn filtered(value: &str, program: &str) -> String {
    format!("$(printf '%s' \"{value}\" | {program})")
}

pub fn rewrite(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault)?;
    let name = parameter.name;
    let spelt = fault.text(spot.span());
    let inside =
        if parameter.braced { spelt.strip_prefix("${")?.strip_suffix('}')? } else { &spelt[1..] };
    let modifiers =
        inside.strip_prefix(name)?.strip_prefix(':').filter(|_| is_scalar(fault, parameter))?;
    if let Some(plan) = substitution(spot, name, modifiers) {
        return Some(plan);
    }
    let trim = match modifiers {
        "t" => Some("##*/"),
        // No probe can vary `$0`, which may have no slash or dot.
        _ if name == "0" => None,
        "h" => Some("%/*"),
        "r" => Some("%.*"),
        "e" => Some("##*."),
        _ => None,
    };
    let mut forms = vec![reference_to(name)];
    for modifier in modifiers.split(':') {
        forms = forms.iter().flat_map(|value| applied(modifier, value)).take(6).collect();
    }
    let mut plan = spot.offering_filters(name, forms);
    let trims = spot.offering(trim.map(|trim| format!("${{{name}{trim}}}")));
    plan.candidates.splice(..0, trims.candidates);
    Some(plan)
}

fn applied(modifier: &str, value: &str) -> Vec<String> {
    // `-n` and `$p` keep `sed` to the last line, which is where a name with a line break ends.
    let sed = |script: &str| filtered(value, &format!("sed {script}"));
    match modifier {
        "l" => vec![filtered(value, LOWER)],
        "u" => vec![filtered(value, UPPER)],
        "h" => vec![format!("$(dirname -- \"{value}\")")],
        "t" => vec![
            format!("$(basename -- \"{value}\")"),
            format!("$(basename -- \"{value}\" | tr -d /)"),
        ],
        "r" => vec![sed(r"'$s|\.[^./]*$||'")],
        "e" => vec![sed(r"-n '$s|.*\.\([^./]*\)$|\1|p'")],
        "A" | "P" => vec![format!("$(realpath -- \"{value}\")")],
        "q" => vec![format!("$(printf '%q' \"{value}\")")],
        _ => Vec::new(),
    }
}

/// `:s/old/new/` and `:gs/old/new/`, for text in which no shell sees anything special.
fn substitution(spot: Spot, name: &str, modifiers: &str) -> Option<Plan> {
    let operator = if modifiers.starts_with('g') { "//" } else { "/" };
    let (old, new) = modifiers.trim_start_matches('g').strip_prefix("s/")?.split_once('/')?;
    let new = new.strip_suffix('/').unwrap_or(new);
    let plan = spot.offering([format!("${{{name}{operator}{old}/{new}}}")]);
    (is_inert(old) && is_inert(new)).then(|| plan.trying([format!("a{old}b{old}")]))
}

pub fn is_inert(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || " _-.,=+@".contains(c))
}
