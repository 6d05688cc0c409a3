//! The flagged code, underlined in a frame that ariadne draws.

use std::ops::Range;

use ariadne::{Color, Config, Label, ReportKind};
use bstr::ByteSlice;

use super::style::{self, paint};
use super::text::{clipped, place, visible};
use crate::base::finding::{Finding, Severity};
use crate::base::source::{Location, Span};

/// Columns that the line number and the frame take.
const MARGIN: usize = 12;

/// Characters that are kept before the flagged code when its line is too long.
const LEAD_IN: usize = 24;

/// The first line of the finding, cut down to the neighbourhood of the flagged code.
pub fn frame(finding: &Finding, width: usize) -> String {
    let start = finding.location.start();
    let (line, flagged) = window(finding, width - MARGIN);
    // ariadne numbers lines by counting them, and counts characters rather than bytes.
    let skipped = start.line - 1;
    let text = format!("{}{line}\n", "\n".repeat(skipped));
    let span = skipped + flagged.start..skipped + flagged.end;
    let color = match finding.severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
        Severity::Note => Color::Cyan,
    };
    let label = Label::new(span.clone()).with_color(color).with_message(label(finding));
    let mut drawn = Vec::new();
    ariadne::Report::build(ReportKind::Error, span)
        .with_config(Config::new().with_tab_width(4))
        .with_label(label)
        .finish()
        .write(ariadne::Source::from(text), &mut drawn)
        .expect("writing to memory cannot fail");
    reheaded(&drawn.to_str_lossy(), &format!("{}:{}", place(&finding.location), start.column))
}

/// ariadne's headline and place give way to ours: its column would count in the shortened line.
fn reheaded(drawn: &str, place: &str) -> String {
    let mut lines = drawn.lines().skip(1);
    let indent: String =
        lines.next().unwrap_or_default().chars().take_while(|&c| c == ' ').collect();
    let (open, close) = (paint(style::FAINT, "╭─["), paint(style::FAINT, "]"));
    let body: String = lines.skip(1).flat_map(|line| [line.trim_end(), "\n"]).collect();
    format!("{indent}{open} {place} {close}\n{body}")
}

fn label(finding: &Finding) -> String {
    let shells = match finding.shells.is_empty() {
        true => "here".to_owned(),
        false => format!("under {}", finding.shells),
    };
    let [first, last] = finding.location.source.lines_of(finding.location.span);
    if last > first { format!("{shells}, down to line {last}") } else { shells }
}

/// The visible line, and which of its characters are flagged.
fn window(finding: &Finding, room: usize) -> (String, Range<usize>) {
    let (source, span) = (&finding.location.source, finding.location.span);
    let line = source.line_span(finding.location.line());
    let end = span.end.min(line.end);
    let bytes = |start, end| &source.text[Span { start, end }.range()];
    let before = bytes(line.start, span.start).trim_ascii_start();
    let (flagged, after) = (bytes(span.start, end), bytes(end, line.end));

    let needed = flagged.chars().take(room).count() + LEAD_IN.min(after.len());
    let kept = room.saturating_sub(needed).max(LEAD_IN.min(room / 2));
    let cut = before.char_indices().rev().nth(kept).map(|(_, cut, _)| cut);
    let mut shown = match cut {
        Some(cut) => format!("…{}", shown_part(&before[cut..], 2 * kept)),
        None => shown_part(before, 2 * kept),
    };
    let start = shown.chars().count();
    shown += &shown_part(flagged, room.saturating_sub(start).max(LEAD_IN));
    let end = shown.chars().count();
    shown += &shown_part(after, room.saturating_sub(end).max(1));
    // An empty span at the end of a line still needs a character to point at.
    (shown + " ", start..end.max(start + 1))
}

/// Looks at no more of a long line than can be shown.
fn shown_part(code: &[u8], width: usize) -> String {
    let start: String =
        code.chars().take(2 * width + 2).map(|c| if c == '\t' { ' ' } else { c }).collect();
    clipped(&visible(&start), width)
}

/// The start of a line of code, for a list.
pub fn line_start(location: &Location, width: usize) -> String {
    let line = location.source.line_span(location.line());
    shown_part(location.source.text[line.range()].trim_ascii(), width)
}
