//! Between offsets in bytes and the protocol's lines and characters.

use lsp_types::{Position, Range};

use crate::base::source::{Source, Span};

/// What the client counts as one character.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Encoding> {
        [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32].into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        }
    }

    fn width(self, c: char) -> usize {
        match self {
            Encoding::Utf8 => c.len_utf8(),
            Encoding::Utf16 => c.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    /// Editors drop the byte order mark of a file that they open, so it only counts in a text that
    /// the client has sent.
    pub fn range(self, source: &Source, span: Span, is_from_client: bool) -> Range {
        let position = |offset: u32| {
            let line = source.line_of(offset);
            let before = Span { end: offset, ..source.line_span(line) }.of(&source.text);
            let has_mark = line == 1 && source.has_byte_order_mark && is_from_client;
            let characters = before.chars().chain(has_mark.then_some('\u{feff}'));
            let character: usize = characters.map(|c| self.width(c)).sum();
            Position { line: line as u32 - 1, character: character as u32 }
        };
        Range { start: position(span.start), end: position(span.end) }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(self, text: &str, position: Position) -> usize {
        let mut lines = text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(position.line as usize).map(str::len).sum();
        let line = lines.next().and_then(|it| it.lines().next()).unwrap_or_default();
        let mut passed = 0;
        let at = line.char_indices().find(|&(_, c)| {
            passed += self.width(c);
            passed > position.character as usize
        });
        start + at.map_or(line.len(), |(offset, _)| offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_counts_its_own_units() {
        let text = "\u{feff}a\r\né🙂x\r\n";
        let source = Source::new("a".into(), "a".into(), text.into());
        for (encoding, mark, before_x) in
            [(Encoding::Utf8, 3, 6), (Encoding::Utf16, 1, 3), (Encoding::Utf32, 1, 2)]
        {
            let range = encoding.range(&source, Span::new(0, 8), true);
            assert_eq!(range, Range::new(Position::new(0, mark), Position::new(1, before_x)));
            assert_eq!(&text[encoding.offset(text, range.start)..], "a\r\né🙂x\r\n");
            assert_eq!(&text[encoding.offset(text, range.end)..], "x\r\n");
            assert_eq!(encoding.range(&source, Span::new(0, 8), false).start.character, 0);
        }
    }

    #[test]
    fn a_position_that_is_not_in_the_text_is_moved_into_it() {
        let offset =
            |line, character| Encoding::Utf16.offset("a🙂\r\nb", Position::new(line, character));
        assert_eq!([offset(0, 2), offset(0, 99), offset(1, 99), offset(9, 0)], [1, 5, 8, 8]);
    }
}
