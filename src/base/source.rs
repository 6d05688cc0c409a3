//! A file's bytes, and places in them.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use super::source_map::SourceMap;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Up to this many bytes are counted through to find a column; longer lines use checkpoints.
const CHECKPOINT_GAP: usize = 1024;

/// A range of bytes in [`Source::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        self.range().len()
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn of(self, text: &[u8]) -> Cow<'_, str> {
        String::from_utf8_lossy(&text[self.range()])
    }
}

/// Both start at 1; the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A file as shdrift analyses it: without a byte order mark, and with LF for each CRLF.
#[derive(Debug)]
pub struct Source {
    /// As reports show it: relative to the working folder, with no `./`.
    pub path: PathBuf,
    /// Absolute, with symlinks resolved: the file's identity.
    pub real_path: PathBuf,
    /// The root of the git work tree that holds the file.
    pub work_tree: Option<PathBuf>,
    /// The same, but for a file in a submodule that of the outermost superproject.
    pub project_root: Option<PathBuf>,
    pub text: Vec<u8>,
    pub has_byte_order_mark: bool,
    /// Offsets in `text` of the line feeds that follow a carriage return on disk.
    pub crlf_offsets: Vec<u32>,
    /// Where its text comes from. Empty for a file.
    pub(super) map: SourceMap,
    line_starts: OnceLock<Vec<u32>>,
    /// Offsets about [`CHECKPOINT_GAP`] apart, each with the number of characters before it.
    checkpoints: OnceLock<Vec<(u32, usize)>>,
}

impl Source {
    pub fn new(path: PathBuf, real_path: PathBuf, mut text: Vec<u8>) -> Source {
        let has_byte_order_mark = text.starts_with(BYTE_ORDER_MARK);
        if has_byte_order_mark {
            text.drain(..BYTE_ORDER_MARK.len());
        }
        let crlf_offsets: Vec<u32> = (text.find_iter("\r\n").enumerate())
            .map(|(removed, offset)| (offset - removed) as u32)
            .collect();
        if !crlf_offsets.is_empty() {
            text = text.replace("\r\n", "\n");
        }
        let (map, line_starts, checkpoints) = Default::default();
        Source {
            path,
            real_path,
            work_tree: None,
            project_root: None,
            text,
            has_byte_order_mark,
            crlf_offsets,
            map,
            line_starts,
            checkpoints,
        }
    }

    /// Shell text that lies in this file, under the file's path.
    pub fn embedded(&self, text: String, map: SourceMap) -> Source {
        // `new` would drop these and shift the map, and the parser would stop at a NUL.
        let text = text.replace(['\r', '\0'], " ").replace('\u{feff}', "   ");
        let source = Source::new(self.path.clone(), self.real_path.clone(), text.into());
        let (work_tree, project_root) = (self.work_tree.clone(), self.project_root.clone());
        Source { map, work_tree, project_root, ..source }
    }

    /// The path from the root of its project, as code hosting sites know it.
    pub fn path_in_project(&self) -> Option<&Path> {
        self.real_path.strip_prefix(self.project_root.as_ref()?).ok()
    }

    /// Where an offset of `text` lies in the file on disk.
    pub fn offset_on_disk(&self, offset: u32) -> usize {
        let mark = if self.has_byte_order_mark { BYTE_ORDER_MARK.len() } else { 0 };
        offset as usize + mark + self.crlf_offsets.partition_point(|&feed| feed < offset)
    }

    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The first and the last line that a span touches.
    pub fn lines_of(&self, span: Span) -> [usize; 2] {
        [span.start, span.end.saturating_sub(1).max(span.start)].map(|at| self.line_of(at))
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let before = Span { start: self.line_starts()[line - 1], end: offset };
        let characters = match before.len() {
            ..=CHECKPOINT_GAP => self.characters_in(before),
            _ => self.characters_before(before.end) - self.characters_before(before.start),
        };
        Position { line, column: characters + 1 }
    }

    fn characters_in(&self, span: Span) -> usize {
        span.of(&self.text).chars().count()
    }

    fn characters_before(&self, offset: u32) -> usize {
        let checkpoints = self.checkpoints.get_or_init(|| {
            let starts_character = |&offset: &usize| self.text[offset] & 0xC0 != 0x80;
            let offsets = (0..self.text.len()).step_by(CHECKPOINT_GAP).skip(1);
            let mut checkpoints = vec![(0, 0)];
            for end in offsets.filter_map(|at| (at - 3..=at).rfind(starts_character)) {
                let (start, count) = checkpoints[checkpoints.len() - 1];
                let passed = self.characters_in(Span::new(start as usize, end));
                checkpoints.push((end as u32, count + passed));
            }
            checkpoints
        });
        let (start, count) = checkpoints[checkpoints.partition_point(|&(at, _)| at <= offset) - 1];
        count + self.characters_in(Span { start, end: offset })
    }

    /// The line with this number, without its line feed.
    pub fn line_span(&self, line: usize) -> Span {
        let starts = self.line_starts();
        let end = starts.get(line).map_or(self.text.len() as u32, |next| next - 1);
        Span { start: starts[line - 1], end }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let later = memchr::memchr_iter(b'\n', &self.text).map(|feed| feed as u32 + 1);
            std::iter::once(0).chain(later).collect()
        })
    }
}

/// A span together with its file.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Location {
    /// A key that is the same for locations on one line.
    pub fn place(&self) -> (PathBuf, usize) {
        (self.source.real_path.clone(), self.line())
    }

    pub fn start(&self) -> Position {
        self.source.position(self.span.start)
    }

    /// Just past the last character.
    pub fn end(&self) -> Position {
        self.source.position(self.span.end)
    }

    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start)
    }

    pub fn text(&self) -> Cow<'_, str> {
        self.span.of(&self.source.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_on_a_long_line_count_characters() {
        let piece = b"a\xC3\xA9\xF0\x9F\x99\x82\xE9 \xA9";
        let source = Source::new("a".into(), "a".into(), [b"\n", &piece.repeat(999)[..]].concat());
        for count in 0..=999 {
            let position = source.position((1 + count * piece.len()) as u32);
            assert_eq!(position, Position { line: 2, column: 1 + count * 6 });
        }
    }
}
