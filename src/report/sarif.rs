//! SARIF 2.1.0, for code scanning services and editors.

use std::os::unix::ffi::OsStrExt;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::text::{counted, place, repository_path, sentence, severity_name, visible_path};
use super::{Detail, Report, summary, uses};
use crate::base::finding::{Finding, Remark, Run, Verdict};
use crate::base::rule::Rule;
use crate::base::source::{Location, Source};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(report: &Report) -> Value {
    let kept: Vec<&Finding> = report.faults().chain(report.notes()).take(MOST_RESULTS).collect();
    let rules = kept.iter().map(|finding| finding.rule).sorted_by_key(|rule| rule.name);
    let rules: Vec<Rule> = rules.dedup().collect();
    let index = |finding: &Finding| rules.partition_point(|rule| rule.name < finding.rule.name);
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "shdrift",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules.iter().copied().map(descriptor)),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [invocation(report)],
            "results": Value::from_iter(kept.iter().map(|finding| result(finding, index(finding)))),
        }],
    })
}

fn descriptor(rule: Rule) -> Value {
    json!({
        "id": rule.name,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": severity_name(rule.severity)},
        "properties": {"tags": [rule.group]},
    })
}

fn invocation(report: &Report) -> Value {
    let notice = |level: &str, text: &str| json!({"level": level, "message": message(text)});
    let mut notices: Vec<Value> =
        report.problems.iter().map(|text| notice("error", text)).collect();
    for file in &report.not_covered {
        let text = format!("{} is not covered: {}", visible_path(&file.path), file.reason);
        notices.push(notice("note", &text));
    }
    for entry in &report.unmatched_baseline {
        let text = format!("the baseline's {} no longer matches", summary::entry_in_words(entry));
        notices.push(notice("note", &text));
    }
    notices.extend(report.hints.iter().map(|hint| notice("note", hint)));
    if let Some(over @ 1..) = report.findings.len().checked_sub(MOST_RESULTS) {
        let text = format!("{} beyond {MOST_RESULTS} left out", counted(over, "result"));
        notices.push(notice("warning", &text));
    }
    json!({"executionSuccessful": report.problems.is_empty(), "toolExecutionNotifications": notices})
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    let related = numbered_remarks(finding).map(|(remark, id)| {
        let mut location = remarked(&remark);
        location["id"] = id.into();
        location
    });
    let mut result = json!({
        "ruleId": finding.rule.name,
        "ruleIndex": rule_index,
        "level": severity_name(finding.severity),
        "message": {"text": full_message(finding)},
        "locations": [{"physicalLocation": physical(&finding.location)}],
        "relatedLocations": Value::from_iter(related),
        "properties": {"shells": finding.shells, "targets": finding.targets, "proof": finding.proof},
    });
    if !finding.chain.is_empty() {
        let last = Remark { location: finding.location.clone(), text: finding.message.clone() };
        let steps =
            finding.chain.iter().chain([&last]).map(|step| json!({"location": remarked(step)}));
        result["codeFlows"] = json!([{"threadFlows": [{"locations": Value::from_iter(steps)}]}]);
    }
    if let Some(fix) = fix(finding) {
        result["fixes"] = json!([fix]);
    }
    result
}

fn numbered_remarks(finding: &Finding) -> impl Iterator<Item = (Remark, usize)> {
    finding.chain.iter().cloned().chain(finding.other_places()).zip(1..)
}

/// Viewers show a related location only when the message links to it.
fn full_message(finding: &Finding) -> String {
    let mut lines = vec![literal(&finding.message)];
    lines.extend(finding.why.iter().map(|why| format!("Why: {}", literal(why))));
    lines.extend(uses::explained(finding, Detail::Brief));
    for (remark, id) in numbered_remarks(finding) {
        let place = braces_doubled(&brackets_escaped(&place(&remark.location)));
        lines.push(format!("[{place}]({id}) {}", literal(&remark.text)));
    }
    if finding.proof.verdict == Verdict::Differs {
        lines.extend(finding.proof.runs.iter().map(what_it_did));
    }
    if let Some(recording) = &finding.proof.recorded {
        let script = literal(recording.script.trim_end());
        lines.push(format!("Example, {}: {script}", super::pretty::RECORDED));
        lines.extend(recording.runs.iter().map(|run| format!("Recorded: {}", what_it_did(run))));
    }
    lines.extend((!finding.advice.is_empty()).then(|| literal(&finding.advice)));
    lines.join("\n")
}

fn what_it_did(run: &Run) -> String {
    let printed = literal(run.stdout.trim_end_matches('\n'));
    let stand_in = run.stand_in.as_ref().map(|it| format!(" (ran on a stand-in: {it})"));
    let (name, stand_in) = (run.name(), stand_in.unwrap_or_default());
    let left = run.files.iter().map(|it| format!("; it left {}: \"{}\"", it.path, it.content));
    let left = literal(&left.collect::<String>());
    format!("{name}{stand_in} printed \"{printed}\", with exit status {}{left}", run.status)
}

/// `None` too when the new code is not UTF-8, which SARIF's text cannot hold.
fn fix(finding: &Finding) -> Option<Value> {
    let source = &finding.location.source;
    let line_end = if source.crlf_offsets.is_empty() { "\n" } else { "\r\n" };
    let replacements = finding.fix.iter().map(|edit| {
        Some(json!({
            "deletedRegion": region(&Location { source: source.clone(), span: edit.span }),
            "insertedContent": {"text": str::from_utf8(&edit.replacement).ok()?.replace('\n', line_end)},
        }))
    });
    let replacements =
        replacements.collect::<Option<Vec<Value>>>().filter(|all| !all.is_empty())?;
    Some(json!({
        "description": {"text": "Use a form that was shown to work alike in each shell"},
        "artifactChanges": [{"artifactLocation": artifact(source), "replacements": replacements}],
    }))
}

fn remarked(remark: &Remark) -> Value {
    json!({"physicalLocation": physical(&remark.location), "message": message(&remark.text)})
}

fn physical(location: &Location) -> Value {
    json!({"artifactLocation": artifact(&location.source), "region": region(location)})
}

fn artifact(source: &Source) -> Value {
    let path = repository_path(source);
    let uri = percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_URI).to_string();
    json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
}

fn region(location: &Location) -> Value {
    let (start, end) = (location.start(), location.end());
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}

fn message(text: &str) -> Value {
    json!({"text": literal(text)})
}

/// In a message `{0}` is a placeholder and `[text](1)` a link.
fn literal(text: &str) -> String {
    let text = sentence(text);
    braces_doubled(&if text.contains("](") { brackets_escaped(&text) } else { text })
}

fn braces_doubled(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn brackets_escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
}
