//! Which lines a report shows around flagged code.

use std::ops::RangeInclusive;

use crate::base::source::Location;
use crate::report::text::clipped;

pub const AROUND_FINDING: usize = 2;
pub const LONGEST_LINE: usize = 240;
const MOST_FLAGGED_LINES: usize = 8;

/// The flagged lines and up to `around` on each side, with no blank line at either end.
pub fn lines(Location { source, span }: &Location, around: usize) -> RangeInclusive<usize> {
    let [first, last] = source.lines_of(*span);
    let last = last.min(first + MOST_FLAGGED_LINES - 1);
    let end = source.line_of(source.text.len() as u32);
    let has_text = |line: &usize| !source.line_span(*line).of(&source.text).trim().is_empty();
    let from = (first.saturating_sub(around).max(1)..first).find(has_text);
    let to = (last + 1..=end.min(last + around)).rfind(has_text);
    from.unwrap_or(first)..=to.unwrap_or(last)
}

/// As plain text, with `>` before the flagged lines.
pub fn numbered(location: &Location) -> String {
    let (source, lines) = (&location.source, lines(location, AROUND_FINDING));
    let ([first, last], width) = (source.lines_of(location.span), lines.end().to_string().len());
    let line = |number: usize| {
        let mark = if (first..=last).contains(&number) { '>' } else { ' ' };
        let text = source.line_span(number).of(&source.text).replace('\t', "    ");
        format!("{mark} {number:width$}  {}", clipped(&text, LONGEST_LINE)).trim_end().to_owned()
            + "\n"
    };
    lines.map(line).collect()
}
