//! `trap-missing-function`: a handler calls a function that nothing defines.

use bstr::ByteSlice;

use super::CheckContext;
use super::vocabulary::{self, has_word, is_one_of};
use crate::base::rule::Rule;
use crate::semantic::{Destination, Site};
use crate::targets::is_builtin;

pub fn check(context: &CheckContext) {
    let (project, unit) = (context.project, context.unit);
    let is_unseen = |it: &crate::semantic::Edge| {
        it.shares_process() && !matches!(it.target, Destination::Unit(_))
    };
    let may_define_more = || {
        project.family(unit).any(|it| {
            project.edges_from(it).any(is_unseen) || it.calls("eval") || it.calls("autoload")
        }) || project.is_library(unit) && project.sourcing_sites(unit).next().is_none()
            || context
                .calls("source")
                .chain(context.calls("."))
                .any(|it| it.edges().next().is_none())
    };
    for trap in context.traps() {
        let Some(call) =
            trap.commands().into_iter().find(|it| is_missing(*it)).filter(|_| !may_define_more())
        else {
            continue;
        };
        let message = format!("nothing defines `{}`, so the handler fails here", call.name());
        context
            .report(
                Rule::TrapMissingFunction,
                call,
                message,
                "define the function, or call the one that was meant",
            )
            .relate(trap.site, "the trap");
    }
}

/// Whether it is named as only a function is, and no file of the project defines or looks for it.
fn is_missing(call: Site) -> bool {
    let name = call.name();
    let first_word = name.split('_').next().unwrap_or_default();
    let is_function_name = (name.contains('_') || has_word(name, "cleanup teardown"))
        && name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_' || it.is_ascii_digit())
        && !is_one_of(first_word, vocabulary::PROGRAM_PREFIXES);
    let is_looked_for = || call.conditions().any(|it| it.site.text(it.site.span()).contains(name));
    let is_elsewhere = || {
        call.project.units.iter().any(|unit| {
            unit.source.path.file_name().is_some_and(|it| it == name)
                || unit.source.text.contains_str(name)
                    && call.project.sites(unit).any(|it| it.function_name() == Some(name))
        })
    };
    is_function_name
        && !is_builtin(name)
        && !call.redefines(name)
        && !is_looked_for()
        && !is_elsewhere()
}
