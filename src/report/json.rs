//! The report for programs. Fields may be added; none is renamed or dropped within a schema.

use std::borrow::Cow;

use serde::Serialize;

use super::Report;
use crate::base::finding::{CheckedFile, Edit, Finding, Proof, Remark, Severity};
use crate::base::rule::Group;
use crate::base::source::{Location, Span};
use crate::targets::{Dialect, Shells};

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    files: Vec<JsonFile<'a>>,
    findings: Vec<JsonFinding<'a>>,
    not_covered: Vec<JsonNotCovered<'a>>,
    problems: &'a [String],
    ignored: usize,
    baselined: usize,
}

#[derive(Serialize)]
struct JsonFile<'a> {
    path: Cow<'a, str>,
    written_for: Option<Dialect>,
    runs_under: Shells,
    unparsed: Vec<[usize; 2]>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    group: Group,
    severity: Severity,
    path: Cow<'a, str>,
    #[serde(flatten)]
    range: Range,
    message: &'a str,
    advice: &'a str,
    shells: Shells,
    why: Option<&'a str>,
    chain: Vec<JsonRemark<'a>>,
    related: Vec<JsonRemark<'a>>,
    proof: &'a Proof,
    fix: Vec<Replacement<'a>>,
}

#[derive(Serialize)]
struct Range {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
struct JsonRemark<'a> {
    path: Cow<'a, str>,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

#[derive(Serialize)]
struct Replacement<'a> {
    #[serde(flatten)]
    range: Range,
    replacement: Cow<'a, str>,
}

#[derive(Serialize)]
pub struct JsonNotCovered<'a> {
    path: Cow<'a, str>,
    reason: &'a str,
}

impl<'a> Document<'a> {
    pub fn of(report: &'a Report) -> Document<'a> {
        Document {
            schema: SCHEMA,
            files: report.files.iter().map(file).collect(),
            findings: report.findings.iter().map(entry).collect(),
            not_covered: not_covered(report),
            problems: &report.problems,
            ignored: report.ignored,
            baselined: report.baselined,
        }
    }
}

pub fn not_covered(report: &Report) -> Vec<JsonNotCovered<'_>> {
    let files = report.not_covered.iter();
    files.map(|it| JsonNotCovered { path: it.path.to_string_lossy(), reason: &it.reason }).collect()
}

fn file(file: &CheckedFile) -> JsonFile<'_> {
    let lines = |span: &Span| {
        [span.start, span.end.saturating_sub(1).max(span.start)].map(|at| file.source.line_of(at))
    };
    JsonFile {
        path: file.source.path.to_string_lossy(),
        written_for: file.written_for,
        runs_under: file.runs_under,
        unparsed: file.unparsed.iter().map(lines).collect(),
    }
}

fn entry<'a>(finding: &'a Finding) -> JsonFinding<'a> {
    let replacement = |edit: &'a Edit| Replacement {
        range: range(&Location { span: edit.span, ..finding.location.clone() }),
        replacement: String::from_utf8_lossy(&edit.replacement),
    };
    let related = |remark: &'a Remark| JsonRemark { message: Some(&remark.text), ..step(remark) };
    JsonFinding {
        rule: finding.rule.name,
        group: finding.rule.group,
        severity: finding.severity,
        path: finding.location.source.path.to_string_lossy(),
        range: range(&finding.location),
        message: &finding.message,
        advice: &finding.advice,
        shells: finding.shells,
        why: finding.why.as_deref(),
        chain: finding.chain.iter().map(step).collect(),
        related: finding.related.iter().map(related).collect(),
        proof: &finding.proof,
        fix: finding.fix.iter().map(replacement).collect(),
    }
}

fn range(location: &Location) -> Range {
    let (start, end) = (location.start(), location.end());
    Range { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
}

fn step(remark: &Remark) -> JsonRemark<'_> {
    let path = remark.location.source.path.to_string_lossy();
    JsonRemark { path, line: remark.location.line(), message: None }
}
