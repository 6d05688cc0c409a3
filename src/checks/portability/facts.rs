//! Facts about a command that several portability checks share.

use crate::base::source::Span;
use crate::semantic::{EmbeddedAs, Piece, PieceKind, Site, Slot, Value};
use crate::syntax::arithmetic::tokens;
use crate::syntax::{CommandKind, OperatorKind, Parameter, Part, PartKind, Role, Word};

/// Whether the script expects that this command may fail, and hides its complaint.
pub fn is_tolerated(site: Site) -> bool {
    site.redirects_in_force().any(|redirect| redirect.diverts(2)) && is_status_tested(site)
}

/// Whether something other than `set -e` acts on the command's failure.
pub fn is_status_tested(site: Site) -> bool {
    let Some(parent) = site.parent() else { return false };
    match (site.slot(), parent.kind()) {
        (Slot::Condition(_), _) | (_, CommandKind::Not(_)) => true,
        (Slot::Operand(n), CommandKind::AndOr { connectors, .. }) => {
            (n as usize) < connectors.len() || is_status_tested(parent)
        }
        (Slot::Body(_), CommandKind::Group(_) | CommandKind::Subshell(_)) => {
            is_status_tested(parent)
        }
        _ => false,
    }
}

/// Whether a substitution or a pipe takes the command's output.
pub fn is_output_read(site: Site) -> bool {
    let is_discarded = site.command().redirects.iter().any(|redirect| redirect.diverts(1));
    let is_piped = matches!(site.slot(), Slot::Stage(_)) && !is_last_stage(site);
    !is_discarded
        && (is_piped
            || site.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Substitution(_))))
}

/// `[[ … ]]`, `[ … ]` or `test`.
pub fn is_test(site: Site) -> bool {
    matches!(site.kind(), CommandKind::Test(_)) || matches!(site.name(), "[" | "test")
}

pub fn is_last_stage(site: Site) -> bool {
    let last_of = |site: Site| site.subtree().next_back().map(|last| last.node);
    site.parent().is_some_and(|pipeline| last_of(pipeline) == last_of(site))
}

/// Whether the command itself reads a variable, by an expansion or in arithmetic.
pub fn reads(site: Site, name: &str) -> bool {
    let in_arithmetic =
        |word: &Word| tokens(word).iter().any(|token| token.variable() == Some(name));
    let mut found = false;
    site.command().each_word(&mut |word, role| {
        found = found
            || role == Role::Arithmetic && in_arithmetic(word)
            || word.any_part(|part| match &part.kind {
                PartKind::Parameter(parameter) => parameter.name == name,
                PartKind::Arithmetic { expression, .. } => in_arithmetic(expression),
                _ => false,
            });
    });
    found
}

/// Whether all the code that shares this script's process is in sight, so that a name which it
/// never defines is not defined.
pub fn is_self_contained(site: Site) -> bool {
    let project = site.project;
    let mut family = project.family(site.unit);
    let is_resolved =
        |unit| project.edges_from(unit).all(|edge| !edge.shares_process() || edge.unit().is_some());
    project
        .family(site.unit)
        .any(|unit| unit.shebang.is_some() && project.sourcing_sites(unit).next().is_none())
        && family.all(is_resolved)
        && site.calls("eval").next().is_none()
}

/// The expansions whose fallback, as in `${name:-fallback}`, holds this span.
pub fn fallbacks_around(site: Site<'_>, span: Span) -> Vec<(Site<'_>, &Parameter<'_>)> {
    let mut found = Vec::new();
    for around in site.lineage_in_scope() {
        around.command().each_word(&mut |word, _| {
            word.each_part(&mut |part| {
                let holds = |it: &&Parameter| {
                    it.operator.as_ref().is_some_and(|it| {
                        it.kind == OperatorKind::Default && it.operand.span.contains(span)
                    })
                };
                found.extend(part.parameter().filter(holds).map(|parameter| (around, parameter)));
            });
        });
    }
    found
}

/// The first of a part's values that passes a test, with a word for whatever is unknown in it.
pub fn value_where(site: Site, part: &Part, test: impl Fn(&Value) -> bool) -> Option<String> {
    let spell = |piece: &Piece| match piece.kind {
        PieceKind::Text => piece.text.to_string(),
        PieceKind::Joined => "one two".to_owned(),
        _ => "value".to_owned(),
    };
    site.values_of_part(part)
        .iter()
        .find(|value| test(value))
        .map(|value| value.pieces.iter().map(spell).collect())
}

/// A value for a message.
pub fn shown(value: &str) -> String {
    let start: String = value.chars().take(30).collect();
    format!("`{start}{}`", if start.len() < value.len() { "…" } else { "" })
}

/// Whether the unit reads another lower-case variable that nothing in sight sets: a sign that it
/// is a module of something out of sight.
pub fn has_other_free_variable(site: Site, name: &str) -> bool {
    let is_free = |other: &str| {
        other != name
            && other.starts_with(|c: char| c.is_ascii_lowercase())
            && crate::targets::uneven_variable(other).is_none()
            && site.all_writes(other).next().is_none()
    };
    site.project.sites(site.unit).take(1000).any(|it| {
        let mut found = false;
        it.command().each_word(&mut |word, _| {
            found |= word.any_part(|part| part.parameter().is_some_and(|it| is_free(it.name)))
        });
        found
    })
}

/// Whether this is a try at a feature, as in `(eval '…') 2>/dev/null && …`, or runs only after one succeeded.
pub fn is_behind_feature_test(site: Site) -> bool {
    let is_try = |it: Site| {
        let is_small_subshell = matches!(it.kind(), CommandKind::Subshell(_))
            && it.subtree().len() <= 3
            && it.subtree().all(|inner| {
                inner.name().is_empty()
                    || crate::targets::is_builtin(inner.name()) && inner.name() != "cd"
            });
        (it.name() == "eval" || is_small_subshell) && is_tolerated(it)
    };
    let follows_try = |step: Site| match (step.slot(), step.parent()) {
        (Slot::Body(n), Some(parent)) => {
            parent.children_in(Slot::Condition(n)).last().is_some_and(is_try)
        }
        (Slot::Operand(1), Some(parent)) => parent.children().next().is_some_and(is_try),
        _ => false,
    };
    site.lineage_in_scope().any(|step| is_try(step) || follows_try(step))
        || site.unit.embedded_as() == Some(EmbeddedAs::Eval)
            && site.embedder().is_some_and(is_behind_feature_test)
}

/// The `a || b` that a command is part of.
pub fn chain_with_fallback(site: Site) -> Option<Site> {
    let chain = site.parent()?;
    let CommandKind::AndOr { connectors, .. } = chain.kind() else { return None };
    connectors.contains(&crate::syntax::Connector::Or).then_some(chain)
}
