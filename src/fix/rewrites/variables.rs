//! Variables that only some shells set.

use super::spot::{Context, Spot};
use crate::fix::plan::{CODE, Fault, Plan};
use crate::syntax::{self, CommandKind};
use crate::targets;
use crate::targets::Shell;

/// `$UID`, `$HOSTNAME`, `$status` and their like.
pub fn special(fault: Fault) -> Option<Plan> {
    let spot = Spot::of(fault)?;
    let spelt = fault.text(fault.span);
    let name = match spot.part.parameter() {
        Some(parameter) if parameter.is_plain() => parameter.name,
        None if spot.context == Context::Arithmetic => &spelt,
        Some(_) | None => return None,
    };
    let form = match name {
        _ if fault.site.all_writes(name).next().is_some() || spot.context == Context::Regex => {
            return None;
        }
        "UID" => "$(id -ru)",
        "EUID" => "$(id -u)",
        "GID" => "$(id -rg)",
        "EGID" => "$(id -g)",
        "USERNAME" => "$(id -un)",
        // The environment may set these, and the shells then keep its value.
        "HOSTNAME" => "${HOSTNAME:-$(uname -n)}",
        "HOST" => "${HOST:-$(uname -n)}",
        "status" => "$?",
        "ARGC" => "$#",
        _ => return None,
    };
    let span = if spot.part.parameter().is_some() { spot.part.span } else { fault.span };
    Some(Plan::new(span, format!("(exit 3)\n{}", spot.frame())).offer(form))
}

/// `${BASH_SOURCE[0]}`, in a file that is run and in one that is sourced.
pub fn script_path(fault: Fault) -> Option<Plan> {
    let (spot, _) = Spot::expansion(fault)?;
    let spelt = fault.text(spot.part.span);
    if !matches!(&*spelt, "${BASH_SOURCE[0]}" | "${BASH_SOURCE}" | "$BASH_SOURCE") {
        return None;
    }
    let show = format!("show \"{CODE}\"");
    let in_place = if fault.site.function().is_some() {
        format!("located() {{ {show}; }}; located")
    } else {
        show.clone()
    };
    // Nothing tells sh the name of a sourced file.
    let frame = match fault.includes(Shell::Sh) && !fault.is_sourced() {
        true => in_place,
        false => format!("{show}\ncat >library.sh <<'END'\n{in_place}\nEND\n. ./library.sh"),
    };
    // A comparison with `$0` asks whether the file is sourced, and the fallback would always say no.
    let compares = |it: crate::semantic::Site| {
        let is_test =
            matches!(it.kind(), CommandKind::Test(_)) || matches!(it.name(), "[" | "test");
        is_test && ["$0", "${0"].iter().any(|zero| it.text(it.span()).contains(zero))
    };
    let forms = ["${BASH_SOURCE[0]:-$0}", "${BASH_SOURCE:-$0}", "${BASH_SOURCE[0]:-${(%):-%x}}"];
    let plan = Plan::new(spot.part.span, frame).offer_each(forms.map(String::from));
    (!fault.site.project.sites(fault.site.unit).any(compares)).then_some(plan)
}

/// `(( ${+name} ))`, `(( $+commands[name] ))` and `(( $+functions[name] ))`
pub fn lookup(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let CommandKind::Arithmetic(expression) = site.kind() else { return None };
    let spelt = fault.text(expression.span);
    let (is_negated, asked) =
        spelt.trim().strip_prefix('!').map_or((false, spelt.trim()), |rest| (true, rest.trim()));
    let braced = asked.strip_prefix("${+").and_then(|it| it.strip_suffix('}'));
    let subject =
        braced.or(asked.strip_prefix("$+")).filter(|_| site.command().redirects.is_empty())?;
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome")).when("");
    let Some((table, key)) = subject.strip_suffix(']').and_then(|it| it.split_once('[')) else {
        let test = format!("[ -{} \"${{{subject}+x}}\" ]", if is_negated { 'z' } else { 'n' });
        return syntax::is_name(subject).then(|| plan.when(format!("unset {subject}")).offer(test));
    };
    let is_word = key.bytes().all(|byte| syntax::is_name_byte(byte) || b"-.".contains(&byte));
    // `command -v` also finds what is not a program.
    let is_shadowed = || {
        targets::is_builtin(key)
            || site.definitions(key).next().is_some()
            || fault.is_spelt_anywhere(&format!("alias {key}="))
    };
    let not = if is_negated { "! " } else { "" };
    match table {
        _ if !is_word => None,
        "commands" if !is_shadowed() => Some(
            plan.when("PATH=/nowhere")
                .when(format!("mkdir -p bin; touch bin/{key}; chmod +x bin/{key}; PATH=$PWD/bin"))
                .offer(format!("{not}command -v {key} >/dev/null")),
        ),
        "functions" => Some(
            plan.when(format!("{key}() {{ :; }}"))
                .offer(format!("{not}typeset -f {key} >/dev/null")),
        ),
        _ => None,
    }
}
