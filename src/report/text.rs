//! Making text from scripts and file names safe to show, and fitting it to a width.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use unicode_width::UnicodeWidthChar;

use super::Detail;
use crate::base::finding::Severity;
use crate::base::source::{Location, Source};

/// Columns of a message that are shown, since it may quote code of any length.
const LONGEST_SENTENCE: usize = 600;

/// Characters that a terminal obeys, or that reorder or hide the text around them.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// The text on one line, with control characters as their pictures (`␛`, `␊`) and the other
/// hidden ones as `<U+202E>`. Pictures, since `\t` would look like the two characters that a
/// shell may have printed instead.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\0'..='\x1f' => shown.extend(char::from_u32('␀' as u32 + c as u32)),
            '\x7f' => shown.push('␡'),
            _ if is_hidden(c) => shown.push_str(&format!("<U+{:04X}>", c as u32)),
            _ => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

pub fn visible_path(path: &Path) -> String {
    visible(&path.to_string_lossy()).into_owned()
}

/// A message, made visible and kept to a length that can be read.
pub fn sentence(text: &str) -> String {
    clipped(text, LONGEST_SENTENCE)
}

/// The visible text, with `…` for whatever lies beyond `width` columns.
pub fn clipped(text: &str, width: usize) -> String {
    let start = pieces(text, width).next().unwrap_or_default();
    format!("{}{}", visible(start), if start.len() < text.len() { "…" } else { "" })
}

/// In a brief report, the first lines and one that counts the rest.
pub fn cut(text: String, most: usize, detail: Detail) -> String {
    let rest = text.lines().count().saturating_sub(most);
    if detail == Detail::Full || rest < 2 {
        return text;
    }
    let start: String = text.split_inclusive('\n').take(most).collect();
    format!("{start}… {rest} more lines; --verbose shows all\n")
}

/// A message's parts, of which every second one is code that stood in backquotes.
pub fn split_at_code(text: &str) -> Vec<&str> {
    // If the code holds backquotes of its own, there is no telling where it ends.
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    if is_paired { text.split('`').collect() } else { vec![text] }
}

/// `path:line`.
pub fn place(location: &Location) -> String {
    format!("{}:{}", visible_path(&location.source.path), location.line())
}

/// The path that a code hosting site links to, wherever shdrift runs.
pub fn repository_path(source: &Source) -> &Path {
    source.path_in_project().unwrap_or(&source.path)
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// The lines before a row of a tree. Each stem says whether more rows follow at its level.
pub fn branches(stems: &[bool]) -> String {
    let Some((&goes_on, above)) = stems.split_last() else { return String::new() };
    let above: String = above.iter().map(|&goes_on| if goes_on { "│  " } else { "   " }).collect();
    above + if goes_on { "├─ " } else { "└─ " }
}

/// Items with the same key together, each group in its old order.
pub fn grouped<K: Ord, T>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> BTreeMap<K, Vec<T>> {
    let mut groups: BTreeMap<K, Vec<T>> = BTreeMap::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Cuts a line into pieces of at most `width` columns. An empty line is one empty piece.
pub fn pieces(line: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest?;
        let mut used = 0;
        let overflow = text.char_indices().find(|&(offset, c)| {
            used += c.width().unwrap_or(1);
            used > width && offset > 0
        });
        let (piece, tail) = text.split_at(overflow.map_or(text.len(), |(offset, _)| offset));
        rest = (!tail.is_empty()).then_some(tail);
        Some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_shown() {
        assert_eq!(visible("a\x1b[2J\r\n\u{9b}\u{202e}é🙂"), "a␛[2J␍␊<U+009B><U+202E>é🙂");
    }

    #[test]
    fn pieces_count_columns() {
        assert_eq!(pieces("a日本b", 3).collect::<Vec<_>>(), ["a日", "本b"]);
        assert_eq!(pieces("", 3).collect::<Vec<_>>(), [""]);
    }
}
