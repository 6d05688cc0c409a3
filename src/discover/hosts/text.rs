//! Text in which each byte knows its place in a host file, through escapes and expansions.

use std::sync::Arc;

use crate::base::source::{Location, Source, Span};
use crate::base::source_map::SourceMap;
use crate::targets::{reservation, uneven_variable};

#[derive(Clone, Copy, Debug, Default)]
pub struct Byte {
    pub value: u8,
    /// Whether it is part of the name of a value that the host fills in, and that is not known.
    pub is_hole: bool,
    /// Its place among the files that one reader has read.
    pub file: u16,
    pub span: Span,
}

pub type Text = Vec<Byte>;

/// How a quoted string of a host spells what it cannot hold as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    None,
    Backslash,
    DoubledQuote,
}

pub fn of(source: &Source, file: u16, span: Span) -> Text {
    let byte = |at: usize| Byte {
        value: source.text[at],
        is_hole: false,
        file,
        span: Span::new(at, at + 1),
    };
    span.range().map(byte).collect()
}

/// Text that stands for all of `origin`.
pub fn made(text: &str, origin: &[Byte]) -> Text {
    let (first, span) = (origin.first().copied().unwrap_or_default(), span_of(origin));
    text.bytes().map(|value| Byte { value, is_hole: false, file: first.file, span }).collect()
}

pub fn hole(name: &str, origin: &[Byte]) -> Text {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('_');
    // A shell's own variable would bring its meaning with it.
    let is_taken = uneven_variable(name).is_some() || reservation(name).is_some();
    let name = match name {
        _ if name.is_empty() || name.len() > 40 => "VALUE".to_owned(),
        _ if is_taken => format!("{name}_"),
        _ => name.to_owned(),
    };
    made(&name, origin).into_iter().map(|it| Byte { is_hole: true, ..it }).collect()
}

/// The same text and holes, standing for all of `origin`.
pub fn moved(text: &[Byte], origin: &[Byte]) -> Text {
    let (file, span) = (origin.first().map_or(0, |it| it.file), span_of(origin));
    text.iter().map(|it| Byte { file, span, ..*it }).collect()
}

/// From the first byte to the last, if that lies after it in the same file.
pub fn span_of(text: &[Byte]) -> Span {
    match text {
        [first, .., last] if first.file == last.file && first.span.start < last.span.end => {
            first.span.to(last.span)
        }
        [first, ..] => first.span,
        [] => Span::default(),
    }
}

/// With the names of its holes.
pub fn string(text: &[Byte]) -> String {
    String::from_utf8_lossy(&text.iter().map(|it| it.value).collect::<Vec<_>>()).into_owned()
}

pub fn known(text: &[Byte]) -> Option<String> {
    text.iter().all(|it| !it.is_hole).then(|| string(text))
}

pub fn starts_with(text: &[Byte], start: &str) -> bool {
    text.len() >= start.len() && start.bytes().zip(text).all(|(a, b)| a == b.value)
}

pub fn find(text: &[Byte], wanted: &str) -> Option<usize> {
    (0..text.len()).find(|&at| starts_with(&text[at..], wanted))
}

pub fn trim_start(text: &[Byte]) -> &[Byte] {
    &text[text.iter().take_while(|it| it.value.is_ascii_whitespace()).count()..]
}

pub fn trim(text: &[Byte]) -> &[Byte] {
    let text = trim_start(text);
    &text[..text.len() - text.iter().rev().take_while(|it| it.value.is_ascii_whitespace()).count()]
}

pub fn words(text: &[Byte]) -> impl Iterator<Item = &[Byte]> {
    text.split(|it| it.value.is_ascii_whitespace()).filter(|it| !it.is_empty())
}

/// The first word, and what follows the blanks after it.
pub fn split_word(text: &[Byte]) -> (&[Byte], &[Byte]) {
    let text = trim_start(text);
    let (word, rest) =
        text.split_at(text.iter().take_while(|it| !it.value.is_ascii_whitespace()).count());
    (word, trim_start(rest))
}

/// Places a string that a parser has decoded and unindented in the `raw` text that spells it.
pub fn aligned(decoded: &str, mut raw: &[Byte], escapes: Escapes) -> Text {
    let (mut text, end) = (Text::with_capacity(decoded.len()), &raw[raw.len().saturating_sub(1)..]);
    for (at, character) in decoded.char_indices() {
        let wanted = &decoded[at..at + character.len_utf8()];
        loop {
            let length = match raw.first().map(|it| it.value) {
                None => 0,
                Some(b'\\') if escapes == Escapes::Backslash => match raw.get(1).map(|it| it.value)
                {
                    Some(b'\n') => {
                        raw = trim_start(&raw[2..]);
                        continue;
                    }
                    Some(b'x') => 4,
                    Some(b'u') => 6 * character.len_utf16(),
                    Some(b'U') => 10,
                    Some(_) | None => 2,
                },
                Some(b'\'') if escapes == Escapes::DoubledQuote && character == '\'' => 2,
                Some(_) if starts_with(raw, wanted) => {
                    text.extend_from_slice(raw.split_off(..wanted.len()).unwrap_or_default());
                    break;
                }
                Some(b'\n') if character == ' ' => 1,
                Some(byte) if character.is_whitespace() && !byte.is_ascii_whitespace() => 0,
                Some(_) => {
                    raw = &raw[1..];
                    continue;
                }
            };
            let origin = if raw.is_empty() { end } else { &raw[..length.clamp(1, raw.len())] };
            text.extend(made(wanted, origin));
            raw = &raw[length.min(raw.len())..];
            break;
        }
    }
    text
}

/// Follows a shell's quotes and comments, as far as that can be done byte by byte.
#[derive(Default)]
pub struct Quotes {
    /// What ends the string or the comment that is open.
    pub closer: Option<u8>,
    is_escaped: bool,
    is_in_word: bool,
}

impl Quotes {
    pub fn pass(&mut self, byte: u8) {
        match (self.closer, byte) {
            _ if self.is_escaped => self.is_escaped = false,
            (None | Some(b'"'), b'\\') => self.is_escaped = true,
            (None, b'"' | b'\'') => self.closer = Some(byte),
            (None, b'#') if !self.is_in_word => self.closer = Some(b'\n'),
            (Some(closer), _) if closer == byte => self.closer = None,
            _ => {}
        }
        self.is_in_word = !byte.is_ascii_whitespace();
    }
}

/// Whether a hole between these texts spells the name of a shell's variable, where no expansion
/// may stand: `${HOLE}`, `$HOLE`, `for HOLE in` and `HOLE_DIR=x command`.
fn is_part_of_name(before: &[u8], after: &[Byte], is_quoted: bool) -> bool {
    const LONGEST_NAME: usize = 200;
    let is_letter = |it: u8| it.is_ascii_alphanumeric() || it == b'_';
    let before = &before[before.len().saturating_sub(LONGEST_NAME)..];
    let lead = &before[..before.iter().rposition(|it| !is_letter(*it)).map_or(0, |at| at + 1)];
    let is_expanded = matches!(lead, [.., b'$', b'{'] | [.., b'$', b'{', b'#' | b'!'])
        || before.ends_with(b"$") && !before.ends_with(b"$$") && !before.ends_with(b"\\$");
    let follows = |start: &[u8], word: &str| {
        let rest = start.trim_ascii_end().strip_suffix(word.as_bytes());
        rest.is_some_and(|it| it.last().is_none_or(|it| b" \t\n;&|(".contains(it)))
    };
    let next = after.iter().take(LONGEST_NAME).position(|it| !is_letter(it.value));
    let after = next.map_or(&[][..], |at| &after[at..]);
    let last = lead.iter().rfind(|it| !b" \t".contains(it));
    let starts_command = last.is_none_or(|it| b"\n;&|(".contains(it))
        || ["do", "else", "export", "then"].iter().any(|it| follows(lead, it));
    is_expanded
        || !is_quoted && starts_command && starts_with(after, "=")
        || !is_quoted && follows(lead, "for") && starts_with(after, " in ")
}

/// The script that a shell gets, with a variable for each hole, and the spans of those.
pub fn into_script(text: &[Byte], files: &[Arc<Source>], own: &Source) -> (Source, Vec<Span>) {
    let (mut bytes, mut map, mut holes) = (Vec::new(), SourceMap::default(), Vec::new());
    let mut quotes = Quotes::default();
    let is_verbatim =
        |it: &Byte| !it.is_hole && files[usize::from(it.file)].text[it.span.range()] == [it.value];
    let belong_together = |a: &Byte, b: &Byte| match is_verbatim(a) {
        true => is_verbatim(b) && (a.file, a.span.end) == (b.file, b.span.start),
        false => (a.file, a.span, a.is_hole) == (b.file, b.span, b.is_hole),
    };
    let mut rest = text;
    for run in text.chunk_by(belong_together) {
        rest = &rest[run.len()..];
        let (start, source) = (bytes.len(), files[usize::from(run[0].file)].clone());
        map.push(start, Location { source, span: span_of(run) }, is_verbatim(&run[0]));
        if run[0].is_hole {
            let (before, after) = match quotes.closer {
                Some(b'\'') => ("'\"${", "}\"'"),
                _ if is_part_of_name(&bytes, rest, quotes.closer.is_some()) => ("", ""),
                _ => ("${", "}"),
            };
            bytes.extend(format!("{before}{}{after}", string(run)).bytes());
            holes.push(Span::new(start, bytes.len()));
        } else {
            bytes.extend(run.iter().map(|it| it.value));
        }
        run.iter().for_each(|it| quotes.pass(it.value));
    }
    // A replacement character is longer than the byte, and would shift the map.
    let chunks =
        bytes.utf8_chunks().map(|it| it.valid().to_owned() + &"_".repeat(it.invalid().len()));
    (own.embedded(chunks.collect(), map), holes)
}
