//! Facts about a command that several portability checks share.

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::semantic::{
    Arriving, Assignment, Piece, PieceKind, Site, Slot, Value, Written, writes_of,
};
use crate::syntax::{
    CommandKind, Connector, Element, OperatorKind, Parameter, Part, PartKind, Primary, Unary, Word,
    is_name,
};
use crate::targets::{self, Shells};

/// Whether the script expects that this command may fail, and hides its complaint.
pub fn is_tolerated(site: Site) -> bool {
    site.diverts_errors() && site.is_status_tested()
}

/// Whether a substitution or a pipe takes the command's output.
pub fn is_output_read(site: Site) -> bool {
    let is_discarded = site.command().redirects.iter().any(|redirect| redirect.diverts(1));
    let is_piped = matches!(site.slot(), Slot::Stage(_)) && !is_last_stage(site);
    !is_discarded
        && (is_piped
            || site.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Substitution(_))))
}

pub fn is_last_stage(site: Site) -> bool {
    let last_of = |site: Site| site.subtree().next_back().map(|last| last.node);
    site.parent().is_some_and(|pipeline| last_of(pipeline) == last_of(site))
}

/// Whether all the code that shares this script's process is in sight, so that a name which it
/// never defines is not defined.
pub fn is_self_contained(site: Site) -> bool {
    let project = site.project;
    let mut family = project.family(site.unit);
    let is_resolved =
        |unit| project.edges_from(unit).all(|edge| !edge.shares_process() || edge.unit().is_some());
    project.family(site.unit).any(|unit| {
        unit.shebang.is_some()
            && project.sourcing_sites(unit).next().is_none()
            && !project.is_library(unit)
    }) && family.all(is_resolved)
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

/// The first value that passes a test, of those that arrive under the shells in which the code may
/// go wrong: all that run it, but for the one that they are compared with.
pub fn value_at_risk(
    site: Site,
    values: impl Fn(Arriving) -> Vec<Value>,
    test: impl Fn(&Value) -> bool,
) -> Option<Value> {
    let under = |shells| values(site.arriving(shells)).into_iter().find(&test);
    // Guards cost the most, and most code has no such value in any shell.
    under(Shells::NONE)?;
    let running = site.shells();
    under(running - site.unit.intended_shell().or(running.first()).into_iter().collect())
}

/// The first of a part's values that passes a test, with a word for whatever is unknown in it.
pub fn value_where(site: Site, part: &Part, test: impl Fn(&Value) -> bool) -> Option<String> {
    let spell = |piece: &Piece| match piece.kind {
        PieceKind::Text => piece.text.to_string(),
        PieceKind::Joined => "one two".to_owned(),
        _ => "value".to_owned(),
    };
    let value = value_at_risk(site, |it| it.values_of_part(part), test)?;
    Some(value.pieces.iter().map(spell).collect())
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
            && targets::uneven_variable(other).is_none()
            && site.all_writes(other).next().is_none()
    };
    site.project.sites(site.unit).take(1000).any(|it| any_parameter(it, |it| is_free(it.name)))
}

/// The `a || b` that a command is part of.
pub fn chain_with_fallback(site: Site) -> Option<Site> {
    let chain = site.parent()?;
    let CommandKind::AndOr { connectors, .. } = chain.kind() else { return None };
    connectors.contains(&Connector::Or).then_some(chain)
}

pub fn any_parameter(site: Site, test: impl Fn(&Parameter) -> bool) -> bool {
    site.any_part(|part| part.parameter().is_some_and(&test))
}

/// Whether a literal part of the command's own words holds this text.
pub fn has_literal(site: Site, text: &str) -> bool {
    site.any_part(|part| part.text().is_some_and(|it| it.contains(text)))
}

/// Whether the command tests a file with one of these letters, as in `-f`.
pub fn tests_file(site: Site, letters: &str) -> bool {
    let is_it = |it: &Primary| matches!(it, Primary::Unary { kind: Unary::File(c), .. } if letters.contains(*c));
    site.command().primaries().iter().any(is_it)
}

/// The operands of the command's `-n` and `-z`.
pub fn tested_for_text(site: Site<'_>) -> impl Iterator<Item = &Word<'_>> {
    site.command().primaries().into_iter().filter_map(|primary| match primary {
        Primary::Unary { kind: Unary::Empty | Unary::NonEmpty, operand, .. } => Some(operand),
        _ => None,
    })
}

/// The word with `_` for each part that is quoted or expanded.
pub fn bare_text(word: &Word) -> String {
    word.parts.iter().map(|part| part.bare().unwrap_or("_")).collect()
}

/// Whether a word has one of these characters outside quotes.
pub fn has_bare(word: &Word, characters: &[char]) -> bool {
    word.parts.iter().filter_map(Part::bare).any(|it| it.contains(characters))
}

/// The text of a part that is no expansion and has no quotes or escapes of its own.
pub fn literal<'p>(part: &Part<'p>) -> Option<&'p str> {
    if let PartKind::Bare(text) | PartKind::Text(text) = part.kind { Some(text) } else { None }
}

/// Whether a word begins with such a character, with no quote of its own around it.
pub fn opens_with(word: &Word, test: impl Fn(char) -> bool) -> bool {
    word.parts.first().and_then(literal).is_some_and(|it| it.starts_with(test))
}

/// Each name that a unit subscripts, with each quote that a key of it begins with.
pub type KeyQuotes = FxHashSet<(String, Option<char>)>;

pub fn quote_of(part: &Part) -> Option<char> {
    match part.kind {
        PartKind::SingleQuoted(_) => Some('\''),
        PartKind::DoubleQuoted { .. } => Some('"'),
        _ => literal(part)?.chars().next().filter(|it| "'\"".contains(*it)),
    }
}

pub fn key_quotes(site: Site) -> KeyQuotes {
    let mut found = KeyQuotes::default();
    let mut note = |name: &str, quote| _ = found.insert((name.to_owned(), quote));
    let first_quote = |key: &Word| key.parts.first().and_then(quote_of);
    for site in site.project.sites(site.unit) {
        for write in writes_of(site) {
            if let Written::Element(key, _) = write.what {
                note(&write.name, first_quote(key));
            }
        }
        // In `$name[key]`, in arithmetic and after `unset`, the brackets are text.
        let (mut expanded, mut open) = ("".to_owned(), None::<String>);
        site.any_part(|part| {
            open.take().inspect(|name| note(name, quote_of(part)));
            let text = std::mem::take(&mut expanded) + &part.text().unwrap_or_default();
            for (at, _) in text.match_indices('[') {
                let name = text[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
                match text[at + 1..].chars().next() {
                    // The quotes of what follows `'name['` are the word's, and no part of the key.
                    None if quote_of(part) == Some('\'') => note(name.unwrap_or_default(), None),
                    None => open = name.map(str::to_owned),
                    next => note(name.unwrap_or_default(), next.filter(|it| "'\"".contains(*it))),
                }
            }
            if let Some(it) = part.parameter() {
                it.subscripts.first().inspect(|key| note(it.name, first_quote(key)));
                expanded = if it.braced { "" } else { it.name }.to_owned();
            }
            false
        });
    }
    found
}

/// Whether the script spells every value that a variable can have here.
pub fn is_settled(site: Site, name: &str) -> bool {
    is_name(name)
        && is_surely_set(site, name)
        && !may_be_set_unseen(site, name)
        && site.values_of_variable(name).iter().all(|value| value.constant().is_some())
}

/// Whether code that shdrift cannot follow may set a variable, or change how it is stored.
pub fn may_be_set_unseen(site: Site, name: &str) -> bool {
    let function = site.function().filter(|_| site.is_local(name));
    let calls =
        |command| site.calls(command).filter(move |it| function.is_none_or(|f| f.contains(*it)));
    let is_computed = |word: &Word| word.constant().is_none();
    let may_name_it = |word: &Word| word.constant().is_none_or(|text| text.contains(name));
    let is_unresolved =
        |it: Site| it.edges().next().is_none() || it.edges().any(|edge| edge.unit().is_none());
    let declarations = ["declare", "typeset", "local", "export"].into_iter().flat_map(calls);
    // Whoever sources a library may set its globals before calling its functions.
    let is_librarys_global = function.is_none()
        && site
            .function()
            .is_some_and(|it| site.unit.shebang.is_none() || it.callers().next().is_none());
    is_librarys_global
        || calls("eval").any(|it| it.arguments().iter().any(may_name_it))
        || calls("trap").any(|it| has_literal(it, &format!("{name}=")))
        || calls(".").chain(calls("source")).any(is_unresolved)
        || calls("read").any(|it| it.flags("adinNptu").operands.iter().any(is_computed))
        || calls("printf").any(|it| it.flags("v").value('v').is_some_and(is_computed))
        || declarations
            .into_iter()
            .any(|it| it.flags("").has('n') || it.arguments().iter().any(is_computed))
        || "ulLRZ".chars().any(|letter| site.has_attribute(name, letter))
}

pub fn is_surely_set(site: Site, name: &str) -> bool {
    let reaching = site.reaching(name);
    let is_cleared = |it: &Assignment| match it.write.what {
        Written::Unset => true,
        Written::Declared => reaching.assignments.len() == 1,
        _ => false,
    };
    reaching.is_closed && !reaching.assignments.iter().any(is_cleared)
}

/// The literals that make up an array, if nothing else writes to it. It then has no gaps.
pub fn array_literals<'p>(site: Site<'p>, name: &str) -> Option<Vec<&'p [Element<'p>]>> {
    let reaching = site.reaching(name);
    let writes =
        reaching.assignments.iter().filter(|it| !matches!(it.write.what, Written::Declared));
    let literals = writes.map(|it| match it.write.what {
        Written::Array(elements) if elements.iter().all(|it| it.key.is_none()) => Some(elements),
        _ => None,
    });
    literals
        .collect::<Option<Vec<_>>>()
        .filter(|all| reaching.is_closed && !all.is_empty() && !may_be_set_unseen(site, name))
        .filter(|_| !may_lose_element(site, name))
}

/// Whether the script has `unset 'name[…]'`, which leaves a gap in bash and an empty element in zsh.
pub fn may_lose_element(site: Site, name: &str) -> bool {
    let is_element = |word: &Word| word.leading_text().0.starts_with(&format!("{name}["));
    site.calls("unset").flat_map(Site::arguments).any(is_element)
}
