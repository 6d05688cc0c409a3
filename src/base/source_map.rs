//! The way back from shell text that was cut out of, or put together from, other text.

use super::source::{Location, Span};

/// Its segments cover the text, in order.
#[derive(Debug, Default)]
pub struct SourceMap(Vec<Segment>);

/// Text from `start` up to the next segment.
#[derive(Debug)]
struct Segment {
    start: u32,
    origin: Location,
    /// Whether it is the origin's text byte for byte.
    is_verbatim: bool,
}

impl SourceMap {
    pub fn push(&mut self, start: usize, origin: Location, is_verbatim: bool) {
        self.0.push(Segment { start: start as u32, origin, is_verbatim });
    }

    /// Of text that is put together from places far apart, this gives the first.
    fn origin_of(&self, span: Span) -> Option<Location> {
        let byte_at = |offset: u32| {
            let position = self.0.partition_point(|it| it.start <= offset).checked_sub(1)?;
            let Segment { start, origin, is_verbatim } = &self.0[position];
            let exact = (origin.span.start + offset - start).min(origin.span.end.saturating_sub(1));
            let byte = Span { start: exact, end: exact + 1 };
            Some((origin, if *is_verbatim { byte } else { origin.span }))
        };
        let (origin, first) = byte_at(span.start)?;
        let (last_origin, last) = byte_at(span.end.saturating_sub(1).max(span.start))?;
        // Quotes, escapes and the names of variables can make the origin longer than the text.
        let is_near = std::sync::Arc::ptr_eq(&origin.source, &last_origin.source)
            && last.end > first.start
            && first.to(last).len() <= 4 * span.len() + 80;
        let span = first.to(if is_near { last } else { origin.span });
        Some(Location { source: origin.source.clone(), span })
    }
}

impl Location {
    /// The part of `statement` that spells some of this text, one level out.
    pub fn origin_within(&self, statement: &Location) -> Option<Location> {
        let (Span { start, end }, segments) = (self.span, &self.source.map.0);
        let first = segments.partition_point(|it| it.start <= start).checked_sub(1)?;
        let count = segments[first..].partition_point(|it| it.start < end);
        let is_own = |at: &usize| {
            let Location { source, span } = &segments[*at].origin;
            source.real_path == statement.source.real_path && statement.span.contains(*span)
        };
        let mut own = (first..first + count).filter(is_own);
        let (first, last) = own.next().map(|first| (first, own.next_back().unwrap_or(first)))?;
        let end = segments.get(last + 1).map_or(end, |it| it.start.min(end));
        self.source.map.origin_of(Span { start: start.max(segments[first].start), end })
    }

    /// The place that spells this text byte for byte, one level out. An empty span takes the place
    /// of the byte after it, or else of the one before.
    pub fn exact_origin(&self) -> Option<Location> {
        let (Span { start, end }, segments) = (self.span, &self.source.map.0);
        let within = |at: u32| {
            let position = segments.partition_point(|it| it.start <= at).checked_sub(1)?;
            let segment = Some(&segments[position]).filter(|it| it.is_verbatim)?;
            let shifted = |offset: u32| segment.origin.span.start + offset - segment.start;
            let span = Span { start: shifted(start), end: shifted(end) };
            segment.origin.span.contains(span).then(|| Location { span, ..segment.origin.clone() })
        };
        within(start).or_else(|| within(start.checked_sub(1).filter(|_| start == end)?))
    }

    /// The place in a file that spells this text, through any levels of embedding.
    pub fn in_file(self) -> Location {
        self.source.map.origin_of(self.span).map_or(self, Location::in_file)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::base::source::Source;

    fn source(text: &str) -> Source {
        Source::new("a".into(), "a".into(), text.into())
    }

    /// `text`, of which each part from an offset on comes from a range of `outer`.
    fn inside(outer: &Arc<Source>, text: &str, parts: &[(usize, Span, bool)]) -> Arc<Source> {
        let mut map = SourceMap::default();
        for &(start, span, is_verbatim) in parts {
            map.push(start, Location { source: outer.clone(), span }, is_verbatim);
        }
        Arc::new(outer.embedded(text.to_owned(), map))
    }

    #[test]
    fn a_span_maps_back_through_two_levels() {
        let file = Arc::new(source(r#"sh -c "eval 'echo $name'""#));
        let parts = [(0, Span::new(7, 18), true), (11, Span::new(18, 23), false)];
        let middle = inside(&file, "eval 'echo NAME", &parts);
        let inner = inside(&middle, "echo NAME", &[(0, Span::new(6, 15), true)]);
        let spelt = |start, end| {
            Location { source: inner.clone(), span: Span::new(start, end) }
                .in_file()
                .text()
                .into_owned()
        };
        assert_eq!([spelt(0, 4), spelt(6, 7), spelt(1, 9)], ["echo", "$name", "cho $name"]);
    }
}
