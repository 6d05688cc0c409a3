//! The way back from a script that stands in for a file in another language.

use std::sync::Arc;

use crate::directive::Directives;
use crate::source::{Location, Source, Span};

pub struct Translation {
    pub original: Arc<Source>,
    /// They cover the script, in its order.
    pub stretches: Vec<Stretch>,
    /// Those in the original's comments.
    pub directives: Directives,
    /// What a directive in the original can cover, by its start.
    pub statements: Vec<Span>,
}

/// Text of the script, from `start` up to the next stretch.
pub struct Stretch {
    pub start: u32,
    pub original: Span,
    /// Whether it is the original's text byte for byte.
    pub is_verbatim: bool,
}

impl Translation {
    /// Of text that is put together from places far apart, this gives the first.
    pub(super) fn locate(&self, span: Span) -> Location {
        const FARTHEST: usize = 400;
        let byte_at = |offset: u32| {
            let at = self.stretches.partition_point(|it| it.start <= offset).saturating_sub(1);
            let Stretch { start, original, is_verbatim } = self.stretches[at];
            let exact = (original.start + offset - start).min(original.end.saturating_sub(1));
            (if is_verbatim { Span { start: exact, end: exact + 1 } } else { original }, original)
        };
        let (first, whole) = byte_at(span.start);
        let (last, _) = byte_at(span.end.saturating_sub(1).max(span.start));
        let is_near = last.end >= first.end && first.to(last).len() <= span.len() + FARTHEST;
        Location {
            source: self.original.clone(),
            span: first.to(if is_near { last } else { whole }),
        }
    }
}
