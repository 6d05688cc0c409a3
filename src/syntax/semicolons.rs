//! Arguments that end in a quoted `;`, which tmux reads as an argument and a separator.

use bumpalo::Bump;

use super::{Few, Part, PartKind, Word};
use crate::base::source::Span;

/// The words with each such `;` as a word of its own, or `None` if there is none.
pub fn split_at_semicolons<'t>(words: &[Word<'t>], arena: &'t Bump) -> Option<&'t [Word<'t>]> {
    if !words.iter().any(is_glued) {
        return None;
    }
    let mut split = Vec::new();
    for word in words {
        if is_glued(word) {
            let parts = Few::new(&without_last_byte(&word.parts, arena), arena);
            let span =
                Span { end: parts.last().map_or(word.span.end, |it| it.span.end), ..word.span };
            let semicolon = Span { start: word.span.end - 1, ..word.span };
            split.extend([Word { span, parts }, Word::of_part(semicolon, PartKind::Escaped(";"))]);
        } else {
            split.push(*word);
        }
    }
    Some(arena.alloc_slice_copy(&split))
}

/// A backslash before the `;` makes it text to tmux.
fn is_glued(word: &Word) -> bool {
    ends_in_semicolon(&word.parts) && {
        let texts = word.flat_parts().map(|(part, _)| part.text().unwrap_or("$".into()));
        let text: String = texts.collect();
        text != ";" && !text.ends_with("\\;")
    }
}

fn ends_in_semicolon(parts: &[Part]) -> bool {
    match parts.last().map(|it| it.kind) {
        Some(PartKind::Escaped(text) | PartKind::SingleQuoted(text) | PartKind::Text(text)) => {
            text.ends_with(';')
        }
        Some(PartKind::DoubleQuoted { parts, .. }) => ends_in_semicolon(parts),
        _ => false,
    }
}

/// For parts that end in a semicolon.
fn without_last_byte<'t>(parts: &[Part<'t>], arena: &'t Bump) -> Vec<Part<'t>> {
    let mut parts = parts.to_vec();
    let Some(Part { span, kind }) = parts.pop() else { return parts };
    let shorter = Span { end: span.end - 1, ..span };
    parts.extend(match kind {
        PartKind::DoubleQuoted { parts, translated } => {
            let parts = arena.alloc_slice_copy(&without_last_byte(parts, arena));
            Some(Part { span, kind: PartKind::DoubleQuoted { parts, translated } })
        }
        PartKind::SingleQuoted(text) if text.len() > 1 => {
            Some(Part { span: shorter, kind: PartKind::SingleQuoted(&text[..text.len() - 1]) })
        }
        PartKind::Text(text) if text.len() > 1 => {
            Some(Part { span: shorter, kind: PartKind::Text(&text[..text.len() - 1]) })
        }
        _ => None,
    });
    parts
}
