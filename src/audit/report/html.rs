//! The audit as one page. maud escapes all text put into it.

use std::fmt::Display;

use itertools::Itertools;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashSet;

use super::context::{self, AROUND_FINDING, LONGEST_LINE};
use super::resources::{Place, Resource};
use super::{Audit, DRILLS, Gaps, MOST_LAUNCHERS, NO_RESOURCES, drawing};
use crate::audit::harm;
use crate::base::finding::{Finding, Proof, Remark, Run, Verdict};
use crate::base::rule::Harm;
use crate::base::source::{Location, Span};
use crate::report::document::document;
use crate::report::outline::{Cause, Length, Outline, Part};
use crate::report::text::{
    clipped, counted, cut, place, sentence, severity_name, split_at_code, visible,
};
use crate::report::{Detail, pretty, style, summary, uses};

/// Of one rule's findings, and of a list of places, how many show before the rest is folded.
const MOST_OPEN: usize = 4;
const MOST_CARDS: usize = 200;
/// Of a probe or its output, in a brief report.
const MOST_PROOF_LINES: usize = 60;

pub fn render(audit: &Audit, detail: Detail) -> String {
    let title = format!("shdrift audit of {}", visible(&audit.subject));
    let findings = audit.findings();
    let groups: Vec<_> = harm::groups(&findings).collect();
    let (totals, gaps) = (style::unstyled(&summary::totals(&audit.report, detail)), audit.gaps());
    let body = html! {
        header {
            h1 { (title) }
            p.faint {
                @if let Some(commit) = audit.commit_in_words() { (commit) " " }
                (totals.lines().next().unwrap_or_default())
            }
            (priorities(audit))
            nav {
                @for (harm, findings) in &groups {
                    (tile(&anchor(*harm), findings.len(), harm.title(), *harm == Harm::LosesWork))
                }
                @if !audit.launchers.is_empty() { (tile("drills", audit.launchers.len(), "Launchers to drill", false)) }
                (tile("resources", audit.resources.len(), "Sessions, daemons and pid files", false))
                (tile("gaps", gaps.values().map(Vec::len).sum(), "Not covered", false))
            }
        }
        main {
            @for (harm, findings) in &groups { (findings_of(audit, *harm, findings, detail)) }
            (drills(audit))
            section #chain { h2 { "The chain" } (drawing::of(audit, detail)) }
            section #resources { h2 { "Who starts and stops what" } (resources(audit)) }
            section #gaps { h2 { "Not covered" } (not_covered(&gaps)) }
        }
        footer {
            @for line in totals.lines().skip(1) { p { (prose(line)) } }
            "Made by shdrift " (env!("CARGO_PKG_VERSION")) ". "
            (prose("`shdrift explain RULE` shows a rule's safe form."))
        }
    };
    document(&title, "", body)
}

fn priorities(audit: &Audit) -> Markup {
    let priorities = audit.priorities();
    html! {
        @if !priorities.is_empty() {
            section #first {
                h2 { "Mend first" }
                ol {
                    @for it in priorities {
                        li {
                            (linked(audit, it.location)) ": " (prose(&it.text)) " "
                            a href={ "#" (id(it.finding)) } { "Details" }
                        }
                    }
                }
            }
        }
    }
}

fn drills(audit: &Audit) -> Markup {
    let results =
        audit.drill_results().iter().map(|it| html! { p.note { (prose(it)) } }).collect_vec();
    let commands =
        audit.launchers.iter().map(|it| html! { pre.command { (it.drill) } }).collect_vec();
    html! {
        @if !results.is_empty() || !commands.is_empty() {
            section #drills {
                h2 { "Drills" }
                (folded(&results, 2 * MOST_OPEN, "more result"))
                @if !commands.is_empty() { p.faint { (prose(DRILLS)) } }
                (folded(&commands, MOST_LAUNCHERS, "more launcher"))
            }
        }
    }
}

/// `path:line`, as a link where the repository's site has that line.
fn linked(audit: &Audit, location: &Location) -> Markup {
    match audit.link(location) {
        Some(address) => html! { a.place href=(address) { (place(location)) } },
        None => html! { span.place { (place(location)) } },
    }
}

fn anchor(harm: Harm) -> String {
    harm.title().to_lowercase().replace(' ', "-")
}

fn id(Finding { rule, location, .. }: &Finding) -> String {
    let path = location.source.path.to_string_lossy();
    format!(
        "{}-{}-{}",
        rule.name,
        utf8_percent_encode(&path, NON_ALPHANUMERIC),
        location.span.start
    )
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
fn folded(items: &[Markup], most_open: usize, noun: &str) -> Markup {
    first_of(items, if items.len() > most_open + 1 { most_open } else { items.len() }, noun)
}

fn first_of(items: &[Markup], open: usize, noun: &str) -> Markup {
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

fn findings_of(audit: &Audit, harm: Harm, findings: &[Finding], detail: Detail) -> Markup {
    let outline = Outline::of(findings, detail);
    let show = |&(finding, length): &(&Finding, Length)| match length {
        Length::Full if harm != Harm::Note => card(audit, finding, detail),
        Length::Full | Length::Line => line(audit, finding),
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
                (heading(audit, cause))
                @for shown in &cause.part.shown { (show(shown)) }
                (rest(&cause.part))
            }
            @for rule in others.iter().map(|it| it.0.rule).unique_by(|rule| rule.name) {
                h3 { code { (rule.name) } " " span.faint { (prose(rule.summary)) } }
                @let mut said = FxHashSet::default();
                @let (new, repeats): (Vec<_>, Vec<_>) = others.iter().filter(|it| it.0.rule == rule).partition(|(it, _)| {
                    said.insert((&it.location.source.path, &it.message)) || !audit.confirmations(it).is_empty()
                });
                @let all = new.iter().chain(&repeats).copied().map(show).collect_vec();
                (first_of(&all, new.len().min(MOST_OPEN), "more finding"))
            }
            (rest(&outline.others))
        }
    }
}

fn heading(audit: &Audit, cause: &Cause) -> Markup {
    let location = &cause.remark.location;
    html! {
        h3 { "Cause: " (linked(audit, location)) " " (prose(&cause.text())) }
        (excerpt(location, AROUND_FINDING))
        p { "This line gives " (cause.effects()) "." }
    }
}

fn rest(part: &Part) -> Markup {
    html! { @if let Some(rest) = part.rest() { p.faint { (rest) } } }
}

fn line(audit: &Audit, finding: &Finding) -> Markup {
    html! {
        p.note id=(id(finding)) {
            (linked(audit, &finding.location)) " " (prose(&finding.message))
            @if let Some(doubt) = &finding.doubt { span.faint { " (but " (prose(doubt)) ")" } }
            @for it in audit.confirmations(finding) { "; " (prose(&it.remark())) }
            @if let Some(uses) = uses::list(finding, Detail::Brief) { " (" (uses) ")" }
        }
    }
}

fn card(audit: &Audit, finding: &Finding, detail: Detail) -> Markup {
    let severity = severity_name(finding.severity);
    let most_uses = if detail == Detail::Full { usize::MAX } else { 2 * MOST_OPEN };
    let drills = audit.confirmations(finding);
    let is_drill = |remark: &&Remark| drills.iter().any(|it| it.remark() == remark.text);
    let related = finding.related.iter().filter(|it| !is_drill(it));
    // A chain that is only the file's own first line would repeat the reason.
    let is_own = |it: &Remark| it.location.source.path == finding.location.source.path;
    let is_said = finding.why.is_some() && matches!(&finding.chain[..], [only] if is_own(only));
    html! {
        article.(severity) id=(id(finding)) {
            h4 {
                (linked(audit, &finding.location))
                span.tag.(severity) { (severity) }
                @if !drills.is_empty() { span.tag.proven { "confirmed by a drill" } }
                @if finding.proof.verdict == Verdict::Differs {
                    span.tag.proven { "proven" @if finding.proof.stand_ins().is_some() { " on a stand-in" } }
                }
            }
            p { (prose(&finding.message)) }
            (excerpt(&finding.location, AROUND_FINDING))
            dl {
                @if let Some(uses) = uses::explained(finding, detail) {
                    @let others = finding.other_uses.iter().take(most_uses).map(|it| excerpt(it, 0)).collect_vec();
                    dt { "Uses" } dd { (uses) (folded(&others, MOST_OPEN, "more use")) }
                }
                @if let Some(why) = &finding.why { dt { "Why" } dd { (prose(why)) } }
                (remarks(audit, "Chain", finding.chain.iter().filter(|_| !is_said)))
                (remarks(audit, "See", related))
                @if !drills.is_empty() { dt { "Drill" } dd { @for it in &drills { div { (prose(&it.in_words())) } } } }
                // The footer says once why the others were not run.
                @if finding.proof.verdict != Verdict::NotRun { dt { "Proof" } dd { (proof(finding, detail)) } }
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

/// The flagged lines and those around them, with the flagged code marked.
fn excerpt(location: &Location, around: usize) -> Markup {
    let Location { source, span } = location;
    let lines = context::lines(location, around);
    // Deep indentation would leave no room on a phone.
    let indent = |number| {
        let line = &source.text[source.line_span(number).range()];
        line.iter().position(|it| !b" \t".contains(it))
    };
    let indent = lines.clone().filter_map(indent).min().unwrap_or(0) as u32;
    let line = |number: usize| {
        let mut whole = source.line_span(number);
        whole.start = whole.end.min(whole.start + indent);
        let [from, to] = match whole.end < span.start {
            true => [whole.start; 2],
            false => [span.start, span.end].map(|at| at.clamp(whole.start, whole.end)),
        };
        let text = |start, end| Span { start, end }.of(&source.text).replace('\t', "    ");
        let before: Vec<char> = text(whole.start, from).chars().collect();
        let cut = before.len().saturating_sub(LONGEST_LINE);
        html! {
            span.number { (number) }
            @if cut > 0 { "…" }
            (visible(&String::from_iter(&before[cut..])))
            @if from < to { mark { (clipped(&text(from, to), LONGEST_LINE)) } }
            (clipped(&text(to, whole.end), LONGEST_LINE)) "\n"
        }
    };
    html! { pre.code { @for number in lines { (line(number)) } } }
}

fn remarks<'a>(audit: &Audit, title: &str, remarks: impl Iterator<Item = &'a Remark>) -> Markup {
    let remark =
        |it: &Remark| html! { div { (linked(audit, &it.location)) " " (prose(&it.text)) } };
    let items: Vec<Markup> = remarks.map(remark).collect();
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

fn resources(audit: &Audit) -> Markup {
    let cell = |title: &str, items: Vec<Markup>| {
        html! {
            td data-title=(title) {
                @if items.is_empty() { span.faint { "none in sight" } } (folded(&items, MOST_OPEN, "more place"))
            }
        }
    };
    let at = |place: &Place| html! { @if let Some(it) = &place.location { (linked(audit, it)) } };
    let table = |resources: &[&Resource]| {
        html! {
                table {
                    thead { tr { th { "What" } th { "Started at" } th { "Stopped at" } } }
                    @for it in resources {
                        tr {
                            td {
                                span.faint { (it.kind_in_words()) } " " code { (sentence(&it.resolved_name)) }
                                @if let Some(socket) = it.socket_in_words() { div.faint { (socket) } }
                            }
                            (cell("Started at", it.starts.iter().map(|it| html! { div { (at(it)) } }).collect()))
                            (cell("Stopped at", it.stops.iter().map(|stop| html! {
                                div { span.tag.(stop.trigger) { (stop.trigger) } " " (at(&stop.place)) span.place { (stop.callers(1)) } }
                            }).collect()))
                        }
                    }
                }
        }
    };
    let (of_tests, own): (Vec<_>, Vec<_>) = audit.resources.iter().partition(|it| it.is_for_tests);
    html! {
        @if audit.resources.is_empty() { p { (NO_RESOURCES) } } @else {
            @if let Some(stop) = audit.stop_in_words() { p { (prose(&stop)) } }
            @if !own.is_empty() { (table(&own)) }
            @if !of_tests.is_empty() {
                details { summary { (of_tests.len()) " that only tests start" } (table(&of_tests)) }
            }
            p.faint { (audit.triggers()) }
        }
    }
}

fn not_covered(gaps: &Gaps) -> Markup {
    html! {
        @if gaps.is_empty() { p { (prose("Every script was parsed, and every `source` followed.")) } }
        @for (reason, all) in gaps { h3 { (reason) } (folded(&places(all), MOST_OPEN, "more place")) }
    }
}

fn places(places: &[impl Display]) -> Vec<Markup> {
    places.iter().map(|place| html! { div.place { (place.to_string()) } }).collect()
}
