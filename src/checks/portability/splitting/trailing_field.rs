//! A list that ends in a separator other than a blank, after which zsh finds one more, empty field.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::words::WordPlace;
use crate::checks::portability::{facts, frame};
use crate::checks::rewrite::quote;
use crate::semantic::{PieceKind, Site, Slot, Value};
use crate::syntax::{CommandKind, Part, Primary, Role, Word, unescape};
use crate::targets::{Feature, Shells};

/// For an unquoted expansion or substitution.
pub fn check(cx: CheckContext, part: &Part, place: WordPlace) {
    let site = cx.site;
    let is_list = place.role == Role::Item || site.name() == "set";
    let ends_word = place.word.span.end == part.span.end;
    if !cx.is_divided_on(Feature::TrailingEmptyField) || !place.is_split() || !is_list || !ends_word
    {
        return;
    }
    let Some(separators) = site.separators().map(|it| it.replace([' ', '\t', '\n'], "")) else {
        return;
    };
    let mut endings: Vec<char> =
        site.values_of_part(part).iter().filter_map(|it| ending(site, it)).collect();
    endings.extend(
        site.children_in(Slot::Substitution(part.span.start)).last().and_then(printed_last),
    );
    let Some(separator) = endings.into_iter().find(|it| separators.contains(*it)) else { return };
    // A variable that is not split at all is a finding of its own.
    let splitting = match part.parameter() {
        Some(_) => cx.involved().filter(|it| cx.has(it, Feature::WordSplitting)),
        None => Shells::ALL,
    };
    let diff = cx.among(splitting).differing_on(Feature::TrailingEmptyField);
    let Some(diff) = diff.filter(|_| !skips_empty(site)) else { return };
    let with = format!("gives one more, empty field after its last `{separator}`");
    let message = diff.contrast(part.span, &with, "does not");
    let advice = format!("skip empty fields, or cut the last `{separator}` off before splitting");
    let mut probe = diff.report(Rule::WordSplitting, part.span, message, advice);
    probe.running(frame::fields(site, part.span)).trying(&["ab"]);
    probe.or_running(format!("show $(printf '%s' {})", quote(&format!("one{separator}"))));
}

fn ending(site: Site, value: &Value) -> Option<char> {
    let last = value.pieces.iter().rfind(|it| !it.is_text() || !it.text.is_empty())?;
    match last.kind {
        PieceKind::Output(unit, node) => printed_last(site.project.site(unit, node)),
        _ => last.text.chars().last().filter(|_| last.is_text()),
    }
}

/// The last character that a command prints before any final newline, if its words show that.
fn printed_last(site: Site) -> Option<char> {
    let last_of = |word: &Word| {
        let text = word.flat_parts().last()?.0.text()?;
        text.trim_end_matches("\\n").chars().last()
    };
    match (site.name(), site.arguments()) {
        _ if matches!(site.kind(), CommandKind::Pipeline(_)) => printed_last(site.last_child()?),
        ("printf", [format, ..]) => last_of(format),
        ("echo", [.., last]) => last_of(last),
        ("find", [.., option, format]) if option.plain() == Some("-printf") => last_of(format),
        // Lines end in a newline, so the last one gets a separator too.
        ("tr", [from, to]) if unescape(&from.constant()?) == "\n" => last_of(to),
        ("sed", [.., script]) => {
            let script = script.constant()?;
            let delimiter = script.strip_prefix('s')?.chars().next()?;
            match script[1..].split(delimiter).collect::<Vec<_>>()[..] {
                ["", "." | r"\(.\)", new, "g"] | ["", "$", new, ""] => new.chars().last(),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Whether a loop looks out for an empty item.
fn skips_empty(site: Site) -> bool {
    let CommandKind::For(each) = site.kind() else { return false };
    let Some(name) = each.names.first().and_then(Word::plain) else { return false };
    let is_item = |word: &Word| word.sole_parameter().is_some_and(|it| it.name == name);
    let is_empty =
        |word: &Word| word.flat_parts().all(|(it, _)| it.text().is_some_and(|it| it.is_empty()));
    let rejects_empty = |primary: &Primary| match *primary {
        Primary::Word(operand) | Primary::Unary { operand, .. } => is_item(operand),
        Primary::Binary { left, right, .. } => is_item(left) && is_empty(right),
        Primary::Other(_) => false,
    };
    site.subtree().any(|it| match it.kind() {
        CommandKind::Case { subject, arms } if is_item(subject) => {
            let mut patterns = arms.iter().flat_map(|arm| arm.patterns);
            patterns.clone().any(is_empty) || !patterns.any(|it| it.plain() == Some("*"))
        }
        _ => {
            it.command().primaries().iter().any(rejects_empty)
                || facts::any_parameter(it, |it| {
                    it.name == name
                        && it.operator.is_some_and(|it| matches!(it.symbol, ":-" | ":+"))
                })
        }
    })
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use crate::checks::portability::tests::expect;
    let hits = &[
        r#"IFS=:; for a in $(printf '%s:' "$@"); do b; done"#,
        r#"IFS=#; for a in $(echo "$1" | sed 's:.:&#:g'); do b; done"#,
        r"IFS=,; set -- $(ls | tr '\n' ,)",
        r#"[ -z "$ZSH_VERSION" ] || setopt shwordsplit; x="$1:"; IFS=:; all=($x)"#,
    ];
    let misses = &[
        r#"IFS=:; for a in $(printf '%s:' "$@"); do [ -z "$a" ] || b; done"#,
        r#"IFS=:; for a in $(printf '%s:' "$@"); do [ -d "$a" ] && b; done"#,
        r#"IFS=' '; for a in $(printf '%s ' "$@"); do b; done"#,
        r#"IFS=:; for a in $(printf ':%s' "$@"); do b; done"#,
        r#"for a in $(printf '%s:' "$@"); do b; done"#,
    ];
    expect(Rule::WordSplitting, "bash under zsh", hits, misses);
}
