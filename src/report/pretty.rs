//! The report for people: each fault with its code, its chain and what each shell printed.

use itertools::Itertools;
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::outline::{Cause, Length, Outline, Part};
use super::style::{self, paint};
use super::text::{place, sentence, visible};
use super::{Detail, Report, excerpt, short, side_by_side, summary, terminal_width, uses};
use crate::base::finding::{Finding, Proof, Remark, Verdict};
use crate::base::source::Location;

const MOST_OUTPUT_LINES: usize = 8;
const MOST_REMARKS: usize = 8;

/// The column where the values of `why:`, `proof:` and the like start.
const INDENT: usize = 9;

pub const RECORDED: &str = "recorded from the rule's own example; your code was not run";

const REPLAY: &str = "To replay a proof, save the probe that --verbose shows and run \
    `shdrift compare FILE`.";

pub fn render(report: &Report, detail: Detail) -> String {
    let mut text = findings(report, detail) + &summary::facts(report, detail);
    if let Some(first) = report.faults().next() {
        let mut hints = format!("To read about a rule, run `shdrift explain {}`.", first.rule.name);
        if report.faults().any(|finding| finding.proof.script.is_some()) {
            hints = format!("{hints}\n{REPLAY}");
            if report.faults().any(|finding| finding.proof.is_across_targets()) {
                hints += " For a proof on targets, add `--target`.";
            }
        }
        text += &(paint(style::FAINT, hints) + "\n");
    }
    text + &summary::hints(report, detail)
}

/// The causes, the other faults and then the notes, with an empty line after each part.
pub fn findings(report: &Report, detail: Detail) -> String {
    let width = terminal_width();
    let outline = match detail {
        Detail::Brief => Outline::of(report.faults(), detail),
        Detail::Full => Outline::of(&report.findings, detail),
    };
    let mut text = String::new();
    for cause in &outline.causes {
        text += &(heading(cause, width) + &part(&cause.part, width, detail));
    }
    if outline.has_both_parts() {
        text += &(paint(style::STRONG, "Other findings:") + "\n\n");
    }
    text += &part(&outline.others, width, detail);
    match detail {
        Detail::Brief if report.notes().next().is_some() => text + &short::notes(report) + "\n",
        Detail::Brief | Detail::Full => text,
    }
}

fn heading(cause: &Cause, width: usize) -> String {
    let (location, text) = (&cause.remark.location, paint(style::STRONG, cause.text()));
    let code = paint(style::FAINT, excerpt::line_start(location, width / 2));
    let at = field("at", &format!("{}  {code}", place(location)));
    format!("{}: {text}\n{at}{}\n", short::cause_tag(cause), field("gives", &cause.effects()))
}

fn part(part: &Part, width: usize, detail: Detail) -> String {
    let is_line_next = |index: usize| match part.shown.get(index + 1) {
        Some((_, length)) => *length == Length::Line,
        None => !part.folded.is_empty(),
    };
    let shown = |(index, &(finding, length)): (usize, &(&Finding, Length))| match length {
        Length::Full => in_detail(finding, width, detail) + "\n",
        Length::Line if is_line_next(index) => short::line(finding, detail),
        Length::Line => short::line(finding, detail) + "\n",
    };
    let text: String = part.shown.par_iter().enumerate().map(shown).collect();
    text + &part.rest().map(|rest| paint(style::FAINT, rest) + "\n\n").unwrap_or_default()
}

fn in_detail(finding: &Finding, width: usize, detail: Detail) -> String {
    let message = paint(style::STRONG, sentence(&finding.message));
    let mut text =
        format!("{}: {message}\n{}", short::tag(finding), excerpt::frame(finding, width));
    let room = width - INDENT;
    text += &field("why", &sentence(finding.why.as_deref().unwrap_or_default()));
    if detail == Detail::Full || !why_says_it_all(finding) {
        text += &field("chain", &remarks(&finding.chain, room, detail));
    }
    if let Some(uses) = uses::explained(finding, detail) {
        let remark = |it: &Location| Remark { location: it.clone(), text: String::new() };
        let others = finding.other_uses.iter().unique_by(|it| it.line()).map(remark).collect_vec();
        text += &field("uses", &format!("{uses}\n{}", remarks(&others, room, detail)));
    }
    text += &field("doubt", &sentence(finding.doubt.as_deref().unwrap_or_default()));
    text += &field("see", &remarks(&finding.related, room, detail));
    text += &field("proof", &proof(&finding.proof, room, detail));
    text += &field("example", &recorded(&finding.proof, room, detail));
    if let (Some(script), Detail::Full) = (&finding.proof.script, detail) {
        text += &field("probe", &copyable(script));
    }
    text += &field("help", &finding.advice.lines().map(sentence).join("\n"));
    if !finding.fix.is_empty() {
        text += &field("fix", "proven; --fix applies it, and --diff shows it");
    }
    let declined = finding.fix_declined.as_deref().map(|it| format!("none: {}", sentence(it)));
    text += &field("fix", &declined.unwrap_or_default());
    text
}

/// A chain that is only the file's own first line would repeat the reason.
fn why_says_it_all(finding: &Finding) -> bool {
    let is_own = |step: &Remark| step.location.source.path == finding.location.source.path;
    finding.why.is_some() && matches!(&finding.chain[..], [only] if is_own(only))
}

/// Nothing when the value is empty.
fn field(name: &str, value: &str) -> String {
    let label = paint(style::ACCENT, format_args!("{name:>width$}: ", width = INDENT - 2));
    let starts = std::iter::once(label).chain(std::iter::repeat(" ".repeat(INDENT)));
    starts.zip(value.lines()).map(|(start, line)| format!("{start}{line}\n")).collect()
}

/// Each place with its part and its code.
fn remarks(remarks: &[Remark], width: usize, detail: Detail) -> String {
    let hidden = match detail {
        Detail::Brief if remarks.len() > MOST_REMARKS => {
            MOST_REMARKS / 2..remarks.len() - MOST_REMARKS / 2
        }
        Detail::Brief | Detail::Full => 0..0,
    };
    let mut text = String::new();
    for (index, remark) in remarks.iter().enumerate() {
        if !hidden.contains(&index) {
            let (place, part) = (place(&remark.location), sentence(&remark.text));
            let code = excerpt::line_start(&remark.location, width - 3);
            let gap = |used: usize| if used <= width { "  " } else { "\n  " };
            let described = place.width() + 2 + part.width();
            let first = if part.is_empty() { "" } else { gap(described) };
            let second = gap(described + 2 + code.width());
            text += &format!("{place}{first}{part}{second}{}\n", paint(style::FAINT, code));
        } else if index == hidden.start {
            text += &format!("… {} more\n", hidden.len());
        }
    }
    text
}

/// Empty for a finding that was not run, since the summary gives the reasons once.
pub fn proof(proof: &Proof, width: usize, detail: Detail) -> String {
    let mut reason = proof.reason.as_deref().map(sentence);
    let mut text = match proof.verdict {
        // With one shell there is none to differ from, and the reason says what the run showed.
        Verdict::Differs | Verdict::Same if proof.runs.len() == 1 && reason.is_some() => {
            let style = if proof.verdict == Verdict::Same { style::GOOD } else { style::BAD };
            paint(style, reason.take().unwrap_or_default())
        }
        Verdict::Differs if proof.is_across_targets() => paint(style::BAD, "the targets differ"),
        Verdict::Differs => paint(style::BAD, "the shells differ"),
        Verdict::Same => paint(style::GOOD, "the shells agree"),
        Verdict::Inconclusive => paint(style::DOUBT, "inconclusive"),
        Verdict::NotRun if detail == Detail::Brief => return String::new(),
        Verdict::NotRun => "not run".to_owned(),
    };
    if let Some(names) = proof.stand_ins() {
        text += &format!(" (ran on a stand-in: {})", sentence(&names));
    }
    if let Some(reason) = reason {
        text += &format!(": {reason}");
    }
    if !proof.chosen.is_empty() {
        text += &format!(" (values chosen by shdrift: {})", sentence(&proof.chosen.join(", ")));
    }
    let most_lines = (detail == Detail::Brief).then_some(MOST_OUTPUT_LINES);
    text + "\n" + &side_by_side(&proof.runs, width, most_lines)
}

/// What the rule's own example once did. Empty if the proof holds none.
pub fn recorded(proof: &Proof, width: usize, detail: Detail) -> String {
    let Some(recording) = &proof.recorded else { return String::new() };
    let source = match detail {
        Detail::Full => format!("recorded with {}\n", recording.source),
        Detail::Brief => String::new(),
    };
    let code = copyable(&recording.script);
    let code: String = code.lines().map(|it| format!("  {}\n", paint(style::FAINT, it))).collect();
    let most_lines = (detail == Detail::Brief).then_some(MOST_OUTPUT_LINES);
    let table = side_by_side(&recording.runs, width, most_lines);
    format!("{}\n{source}{code}{table}", paint(style::DOUBT, RECORDED))
}

/// Keeps tabs and line feeds, which a copy of the script needs.
pub fn copyable(script: &str) -> String {
    let line = |line: &str| line.split('\t').map(visible).join("\t") + "\n";
    script.split_terminator('\n').map(line).collect()
}
