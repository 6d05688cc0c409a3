//! Reading arrays in ways that do not depend on where a shell starts counting.

use super::spot::{Context, Spot};
use crate::fix::plan::{Fault, Plan};
use crate::fix::values::array_literals;
use crate::semantic::{Shape, Written};
use crate::syntax;
use crate::targets::Shell;

/// `${list[2]}`, `$list[2]`, `${list[2,3]}`, `${text[2,3]}`, `$table[key]`
pub fn subscript(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(_, it)| it.is_unadorned() && it.operator.is_none())?;
    let (site, name) = (fault.site, parameter.name);
    let spelt = fault.text(spot.span());
    let inside =
        spelt.split_once('[')?.1.strip_suffix(if parameter.braced { "]}" } else { "]" })?;
    let subject = match site.shape(name) {
        _ if inside.contains(['(', '[']) && !inside.starts_with("$((") => return None,
        _ if matches!(inside, "@" | "*") => {
            return Some(spot.offering([format!("${{{name}[{inside}]}}")]));
        }
        Shape::Associative if syntax::is_name(inside) => {
            let plan = spot.offering([format!("${{{name}[{inside}]}}")]);
            return Some(plan.when(format!("{name}[{inside}]='one two'")));
        }
        Shape::Indexed if has_no_gaps(fault, name) => {
            vec![format!("{name}[@]"), format!("{name}[*]")]
        }
        Shape::Scalar => vec![name.to_owned()],
        Shape::Indexed | Shape::Associative | Shape::Unknown => return None,
    };
    let base =
        i64::from(fault.reference == Shell::Zsh && !site.has_option(Shell::Zsh, "ksharrays"));
    let range = match inside.split_once(',') {
        None => format!("{}:1", offset(inside, base)),
        Some((first, "-1")) => offset(first, base),
        Some((first, last)) => {
            let length =
                last.parse::<i64>().ok()?.checked_sub(first.parse().ok()?)?.checked_add(1)?;
            format!("{}:{length}", offset(first, base))
        }
    };
    Some(spot.offering(subject.iter().map(|it| format!("${{{it}:{range}}}"))))
}

/// An offset counts elements, so it stands for an index only where none is missing.
fn has_no_gaps(fault: Fault, name: &str) -> bool {
    let is_dense = |what| match what {
        Written::Array(elements) => elements.iter().all(|it| it.key.is_none()),
        Written::InputArray | Written::Words(_) | Written::Declared => true,
        _ => false,
    };
    let unsets_element =
        fault.site.calls("unset").any(|it| it.text(it.span()).contains(&format!("{name}[")));
    !unsets_element && fault.site.all_writes(name).all(|it| is_dense(it.write.what))
}

fn offset(index: &str, base: i64) -> String {
    let bare = index.strip_prefix('$').filter(|it| syntax::is_name(it)).unwrap_or(index);
    match index.parse::<i64>() {
        Ok(number @ ..0) => format!(" {number}"),
        Ok(number) => format!("{}", number - base),
        Err(_) if base == 0 && syntax::is_name(bare) => format!("${bare}"),
        Err(_) if base == 0 => format!("$(({index}))"),
        Err(_) => format!("$(({bare} - 1))"),
    }
}

/// `$list`, `${#list}` and `$#list`
pub fn bare_name(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault).filter(|(it, _)| it.span() == it.part.span)?;
    let (site, name) = (fault.site, parameter.name);
    let is_bare = parameter.operator.is_none()
        && parameter.flags.is_none()
        && parameter.subscripts.is_empty();
    let all = format!("${{{name}[@]}}");
    let forms = match (parameter.marks, site.shape(name)) {
        _ if !is_bare => return None,
        ("#", shape) => {
            let count = if shape == Shape::Scalar {
                format!("${{#{name}}}")
            } else {
                format!("${{#{name}[@]}}")
            };
            let plan = Plan::new(spot.span(), spot.frame()).offer(count);
            return matches!(shape, Shape::Scalar | Shape::Indexed).then_some(plan);
        }
        ("", Shape::Indexed) if fault.reference != Shell::Zsh && has_no_gaps(fault, name) => {
            vec![format!("${{{name}[@]:0:1}}"), format!("${{{name}[*]:0:1}}")]
        }
        ("", Shape::Indexed) if spot.context != Context::Split => vec![format!("${{{name}[*]}}")],
        // Before bash 4.4, `set -u` takes an empty array for an unset one.
        ("", Shape::Indexed)
            if site.option(Shell::Bash, "unset") == Some(false) && may_be_empty(fault, name) =>
        {
            return Some(
                Plan::new(spot.span(), spot.frame()).offer(format!("${{{name}[@]+\"{all}\"}}")),
            );
        }
        ("", Shape::Indexed) => vec![all],
        _ => return None,
    };
    Some(spot.offering(forms))
}

fn may_be_empty(fault: Fault, name: &str) -> bool {
    let has_element = |it: &&[syntax::Element]| it.iter().any(|it| it.value.constant().is_some());
    !array_literals(fault.site, name).is_some_and(|all| all.iter().all(has_element))
}
