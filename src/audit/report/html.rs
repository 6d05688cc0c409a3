//! The audit as one page that loads nothing and runs nothing. maud escapes all text put into it.

use std::fmt::Display;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::resources::Resource;
use super::{Audit, Gaps, NO_RESOURCES, TRIGGERS, drawing};
use crate::audit::harm;
use crate::base::finding::{Finding, Proof, Remark, Run, Verdict};
use crate::base::rule::Harm;
use crate::base::source::{Location, Span};
use crate::report::outline::{Cause, Length, Outline, Part};
use crate::report::text::{
    clipped, counted, cut, place, sentence, severity_name, split_at_code, visible,
};
use crate::report::{Detail, pretty, style, summary, uses};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// Of one rule's findings, and of a list of places, how many show before the rest is folded.
const MOST_OPEN: usize = 4;
const MOST_CARDS: usize = 200;
const MOST_CODE_LINES: usize = 8;
/// Of a probe or its output, in a brief report.
const MOST_PROOF_LINES: usize = 60;
const LONGEST_LINE: usize = 240;

pub fn render(audit: &Audit, detail: Detail) -> String {
    let title = format!("shdrift audit of {}", visible(&audit.subject));
    let groups: Vec<_> = harm::groups(&audit.report.findings).collect();
    let (totals, gaps) = (style::unstyled(&summary::totals(&audit.report, detail)), audit.gaps());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (title) }
                    @for line in totals.lines() { p { (prose(line)) } }
                    nav {
                        @for (harm, findings) in &groups {
                            (tile(&anchor(*harm), findings.len(), harm.title(), *harm != Harm::Note))
                        }
                        (tile("chain", audit.map.files().count(), "Files in the chain", false))
                        (tile("resources", audit.resources.len(), "Sessions, daemons and pid files", false))
                        (tile("gaps", gaps.values().map(Vec::len).sum(), "Not covered", false))
                    }
                }
                main {
                    @for (harm, findings) in &groups { (findings_of(*harm, findings, detail)) }
                    section #chain { h2 { "The chain" } (drawing::of(audit, detail)) }
                    section #resources { h2 { "Who starts and stops what" } (resources(&audit.resources)) }
                    section #gaps { h2 { "Not covered" } (not_covered(&gaps)) }
                }
                footer {
                    "Made by shdrift " (env!("CARGO_PKG_VERSION")) ". "
                    (prose("`shdrift explain RULE` shows a rule's safe form."))
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn anchor(harm: Harm) -> String {
    harm.title().to_lowercase().replace(' ', "-")
}

fn tile(anchor: &str, count: usize, title: &str, is_fault: bool) -> Markup {
    html! { a.tile.fault[is_fault] href={ "#" (anchor) } { b { (count) } (title) } }
}

/// One of our messages, in which backquotes mark code.
fn prose(text: &str) -> Markup {
    let text = sentence(text);
    let parts = split_at_code(&text);
    html! { @for (at, part) in parts.iter().enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// The first few, and the rest behind a click.
pub fn folded(items: &[Markup], most_open: usize, noun: &str) -> Markup {
    let open = if items.len() > most_open + 1 { most_open } else { items.len() };
    html! {
        @for item in &items[..open] { (item) }
        @if open < items.len() {
            details.rest {
                summary { (counted(items.len() - open, noun)) }
                @for item in &items[open..] { (item) }
            }
        }
    }
}

fn findings_of(harm: Harm, findings: &[Finding], detail: Detail) -> Markup {
    let outline = Outline::of(findings, detail);
    let show = |&(finding, length): &(&Finding, Length)| match length {
        Length::Full if harm != Harm::Note => card(finding, detail),
        Length::Full | Length::Line => line(finding),
    };
    // A click opens these, so there is room for more cards than in a terminal.
    let length = |index| {
        if index < MOST_CARDS || detail == Detail::Full { Length::Full } else { Length::Line }
    };
    let others = outline.others.shown.iter().enumerate();
    let others = others.map(|(index, &(finding, _))| (finding, length(index))).collect_vec();
    html! {
        section id=(anchor(harm)) {
            h2 { (harm.title()) }
            @for cause in &outline.causes {
                (heading(cause))
                @for shown in &cause.part.shown { (show(shown)) }
                (rest(&cause.part))
            }
            @for rule in others.iter().map(|it| it.0.rule).unique_by(|rule| rule.name) {
                h3 { code { (rule.name) } " " span.faint { (prose(rule.summary)) } }
                @let all = others.iter().filter(|it| it.0.rule == rule).map(show).collect_vec();
                (folded(&all, MOST_OPEN, "more finding"))
            }
            (rest(&outline.others))
        }
    }
}

fn heading(cause: &Cause) -> Markup {
    let location = &cause.remark.location;
    html! {
        h3 { "Cause: " span.place { (place(location)) } " " (prose(&cause.text())) }
        (excerpt(location))
        p { "This line gives " (cause.effects()) "." }
    }
}

fn rest(part: &Part) -> Markup {
    html! { @if let Some(rest) = part.rest() { p.faint { (rest) } } }
}

fn line(finding: &Finding) -> Markup {
    html! {
        p.note {
            span.place { (place(&finding.location)) } " " (prose(&finding.message))
            @if let Some(uses) = uses::list(finding, Detail::Brief) { " (" (uses) ")" }
        }
    }
}

fn card(finding: &Finding, detail: Detail) -> Markup {
    let severity = severity_name(finding.severity);
    let most_uses = if detail == Detail::Full { usize::MAX } else { 2 * MOST_OPEN };
    html! {
        article.(severity) {
            h4 {
                span.place { (place(&finding.location)) ":" (finding.location.start().column) }
                span.tag.(severity) { (severity) }
                @if finding.proof.verdict == Verdict::Differs {
                    span.tag.proven { "proven" @if finding.proof.stand_ins().is_some() { " on a stand-in" } }
                }
            }
            p { (prose(&finding.message)) }
            (excerpt(&finding.location))
            dl {
                @if let Some(uses) = uses::explained(finding, detail) {
                    @let others = finding.other_uses.iter().take(most_uses).map(excerpt).collect_vec();
                    dt { "Uses" } dd { (uses) (folded(&others, MOST_OPEN, "more use")) }
                }
                @if let Some(why) = &finding.why { dt { "Why" } dd { (prose(why)) } }
                (remarks("Chain", &finding.chain))
                (remarks("See", &finding.related))
                dt { "Proof" } dd { (proof(finding, detail)) }
                @if let Some(recording) = &finding.proof.recorded {
                    dt { "Example" } dd {
                        (pretty::RECORDED) span.faint { " · " (recording.source) }
                        pre { (block(&recording.script, detail)) }
                        div.runs { @for it in &recording.runs { (run(it, detail)) } }
                    }
                }
                @if !finding.advice.is_empty() {
                    dt { "Help" } dd { @for line in finding.advice.lines() { div { (prose(line)) } } }
                }
            }
        }
    }
}

/// The flagged lines, with the flagged code marked.
fn excerpt(Location { source, span }: &Location) -> Markup {
    let [first, last] = source.lines_of(*span);
    let line = |number: usize| {
        let whole = source.line_span(number);
        let [from, to] = [span.start, span.end].map(|at| at.clamp(whole.start, whole.end));
        let text = |start, end| Span { start, end }.of(&source.text).replace('\t', "    ");
        let before: Vec<char> = text(whole.start, from).chars().collect();
        let cut = before.len().saturating_sub(LONGEST_LINE);
        html! {
            span.number { (number) }
            @if cut > 0 { "…" }
            (visible(&String::from_iter(&before[cut..])))
            mark { (clipped(&text(from, to), LONGEST_LINE)) }
            (clipped(&text(to, whole.end), LONGEST_LINE)) "\n"
        }
    };
    html! { pre.code { @for number in (first..=last).take(MOST_CODE_LINES) { (line(number)) } } }
}

fn remarks(title: &str, remarks: &[Remark]) -> Markup {
    let remark =
        |it: &Remark| html! { div { span.place { (place(&it.location)) } " " (prose(&it.text)) } };
    let items: Vec<Markup> = remarks.iter().map(remark).collect();
    html! { @if !items.is_empty() { dt { (title) } dd { (folded(&items, 2 * MOST_OPEN, "more step")) } } }
}

fn proof(finding: &Finding, detail: Detail) -> Markup {
    let Proof { script, runs, .. } = &finding.proof;
    let verdict = style::unstyled(&pretty::proof(&finding.proof, LONGEST_LINE, Detail::Full));
    html! {
        (prose(verdict.lines().next().unwrap_or_default()))
        @if !runs.is_empty() { div.runs { @for it in runs { (run(it, detail)) } } }
        @if let Some(script) = script {
            details {
                summary { (prose("The probe; replay it with `shdrift compare FILE`")) }
                pre { (block(script, detail)) }
            }
        }
    }
}

fn block(text: &str, detail: Detail) -> String {
    cut(pretty::copyable(text), MOST_PROOF_LINES, detail)
}

fn run(run: &Run, detail: Detail) -> Markup {
    html! {
        figure {
            figcaption {
                b { (run.shell.name()) } " " (visible(&run.version))
                @if let Some(target) = run.target { " on " (target) }
                @if run.stand_in.is_some() { " (stand-in)" }
                span.faint { " · exit status " (run.status) }
            }
            pre {
                @if run.stdout.is_empty() { span.faint { "(no output)\n" } }
                span { (block(&run.stdout, detail)) }
                span.stderr { (block(&run.stderr, detail)) }
                @for file in &run.files {
                    span.faint { "leaves " (visible(&file.path)) ":\n" } (block(&file.content, detail))
                }
            }
        }
    }
}

fn resources(resources: &[Resource]) -> Markup {
    let cell = |items: Vec<Markup>| {
        html! {
            td { @if items.is_empty() { span.faint { "none in sight" } } (folded(&items, MOST_OPEN, "more place")) }
        }
    };
    html! {
        @if resources.is_empty() { p { (NO_RESOURCES) } } @else {
            p.faint { (TRIGGERS) }
            table {
                thead { tr { th { "What" } th { "Started at" } th { "Stopped at" } } }
                @for it in resources {
                    tr {
                        td {
                            span.faint { (it.kind_in_words()) } " " code { (sentence(&it.name)) }
                            @if let Some(socket) = it.socket_in_words() { div.faint { (socket) } }
                        }
                        (cell(places(&it.starts)))
                        (cell(it.stops.iter().map(|stop| html! {
                            div { span.tag.(stop.trigger) { (stop.trigger) } " " span.place { (stop.route()) } }
                        }).collect()))
                    }
                }
            }
        }
    }
}

fn not_covered(gaps: &Gaps) -> Markup {
    html! {
        @if gaps.is_empty() { p { (prose("Every script was parsed, and every `source` followed.")) } }
        @for (reason, all) in gaps { h3 { (reason) } (folded(&places(all), 2 * MOST_OPEN, "more place")) }
    }
}

fn places(places: &[impl Display]) -> Vec<Markup> {
    places.iter().map(|place| html! { div.place { (place.to_string()) } }).collect()
}
