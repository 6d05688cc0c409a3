//! Uses of a changing value that do not show it: a pid that is only killed, a temporary file that
//! is only written and read.

use super::script::{bare_names_in, has_flag, has_merged_streams, program};
use crate::semantic::{Site, Slot, variables_in};
use crate::syntax::{Assigned, Binary, OperatorKind, Parameter, Part, Primary, Role, Unary, Word};
use crate::targets::Volatile;

/// How many assignments a value is followed through.
const MOST_DEPTH: usize = 4;

/// A word in its command.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub site: Site<'a>,
    pub word: &'a Word<'a>,
    pub role: Role,
    pub all: &'a [Site<'a>],
}

/// As in `${RANDOM:+set}`, `[ -n "$RANDOM" ]`, or a comparison with text that no number equals.
pub fn only_asks_if_set(place: Place, parameter: &Parameter) -> bool {
    let is_it = |word: &Word| word.span == place.word.span && word.sole_parameter().is_some();
    let is_text = |word: &Word| {
        word.constant().is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let asks = |primary: &Primary| match *primary {
        Primary::Word(operand)
        | Primary::Unary { kind: Unary::Empty | Unary::NonEmpty, operand, .. } => is_it(operand),
        Primary::Binary { kind: Binary::Equal | Binary::NotEqual, left, right, .. } => {
            is_it(left) && is_text(right)
        }
        Primary::Unary { .. } | Primary::Binary { .. } | Primary::Other(_) => false,
    };
    let keeps_value = matches!(parameter.operator_kind(), None | Some(OperatorKind::Default));
    parameter.marks == "+"
        || parameter.operator_kind() == Some(OperatorKind::Alternative)
        || keeps_value && place.site.command().primaries().iter().any(asks)
}

/// Whether a pid or a path only ever serves to name its process or file, so that any other would do.
pub fn is_opaque(place: Place, part: &Part, volatile: Volatile, depth: usize) -> bool {
    let Place { site, word, role, all } = place;
    let is_plain = |it: &Parameter| {
        it.is_unadorned()
            && matches!(
                it.operator_kind(),
                None | Some(OperatorKind::Default | OperatorKind::Require)
            )
    };
    let is_whole = word.flat_parts().any(|(it, _)| it.span == part.span)
        && part.parameter().is_none_or(is_plain)
        && !word.parts.iter().filter_map(Part::bare).any(|it| it.contains(['*', '?']));
    if !is_whole || volatile == Volatile::Value || depth > MOST_DEPTH {
        return false;
    }
    let simple = site.command().simple();
    let mut assignments =
        simple.into_iter().flat_map(|it| it.assignments.iter().chain(&it.declared));
    let holder =
        assignments.find(|it| matches!(it.value, Assigned::Scalar(it) if it.span == word.span));
    if let Some(holder) = holder {
        let is_passed_on =
            site.name() == "export" || site.words().len() > 1 && site.name() != "local";
        return !is_passed_on
            && all.iter().all(|&it| reads_opaquely(it, holder.name, volatile, all, depth));
    }
    // An error message would show it.
    if has_merged_streams(site, all) {
        return false;
    }
    let is_tested_file = site.command().primaries().iter().any(|it| {
        matches!(it, Primary::Unary { kind: Unary::File(_), operand, .. } if operand.span == word.span)
    });
    let name = program(site);
    let is_verbose = site.launched().iter().any(|it| has_flag(it, "v"));
    let takes_path = matches!(
        &*name,
        "." | "cat"
            | "chmod"
            | "cp"
            | "mkdir"
            | "mv"
            | "rm"
            | "rmdir"
            | "sort"
            | "source"
            | "tee"
            | "touch"
    );
    let names_file = role == Role::Target || is_tested_file || takes_path && !is_verbose;
    match volatile {
        Volatile::Value => false,
        Volatile::ProcessId => matches!(&*name, "kill" | "wait" | "disown"),
        Volatile::TemporaryName => names_file,
        // The sandbox takes the folder's random part out of what is printed whole.
        Volatile::Folder => {
            let prints = name == "echo" || name == "printf" && !is_verbose;
            names_file || name == "cd" || prints && is_opaque_output(site, volatile, all, depth)
        }
    }
}

fn reads_opaquely(site: Site, name: &str, volatile: Volatile, all: &[Site], depth: usize) -> bool {
    let names_it =
        |part: &Part| part.text().is_some_and(|it| bare_names_in(&it).any(|it| it == name));
    let mut is_safe =
        !site.reads("_") && (matches!(site.name(), "local" | "unset") || !site.any_part(names_it));
    site.command().each_word(&mut |word, role| {
        let mut opaque = 0;
        word.each_part(&mut |part| {
            let place = Place { site, word, role, all };
            let is_safe = |it: &Parameter| {
                it.name == name
                    && (only_asks_if_set(place, it) || is_opaque(place, part, volatile, depth + 1))
            };
            opaque += usize::from(part.parameter().is_some_and(is_safe));
        });
        is_safe &= variables_in(word, role).iter().filter(|it| **it == name).count() == opaque;
    });
    is_safe
}

/// [`is_opaque`], for the path that a command prints.
pub fn is_opaque_output(site: Site, volatile: Volatile, all: &[Site], depth: usize) -> bool {
    // A listing finds the name: here if `mktemp` has a template, and otherwise next door.
    let looks_around =
        |it: &Site| it.any_part(|it| it.text().is_some_and(|it| it.starts_with("..")));
    if volatile == Volatile::TemporaryName
        && (!site.flags("").operands.is_empty() || all.iter().any(looks_around))
    {
        return false;
    }
    let taken = site.lineage_in_scope().find(|it| {
        matches!(it.slot(), Slot::Stage(_) | Slot::Substitution(_))
            || it.command().redirects.iter().any(|it| it.diverts(1))
    });
    let (Some(Slot::Substitution(start)), Some(holder)) =
        (taken.map(Site::slot), taken.and_then(Site::parent))
    else {
        return volatile == Volatile::Folder && taken.is_none() && site.function().is_none();
    };
    let mut is_safe = false;
    holder.command().each_word(&mut |word, role| {
        let part = word.flat_parts().map(|it| it.0).find(|it| it.span.start == start);
        let place = Place { site: holder, word, role, all };
        is_safe |= part.is_some_and(|it| is_opaque(place, it, volatile, depth + 1));
    });
    is_safe
}
