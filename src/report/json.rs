//! The report for programs. Fields may be added; none is renamed or dropped within a schema.

use std::borrow::Cow;

use anyhow::Result;
use serde::{Serialize, Serializer};

use crate::base::finding::{Edit, Finding, OTHER_USE, Proof, Remark, Severity};
use crate::base::rule::Group;
use crate::base::source::Location;
use crate::targets::{Shells, Targets};

const SCHEMA: u32 = 1;

/// Prints the schema's number, and then the fields of `body`.
pub fn print(body: impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        schema: u32,
        #[serde(flatten)]
        body: T,
    }
    super::output::print_json(&Document { schema: SCHEMA, body })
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
    targets: Targets,
    why: Option<&'a str>,
    chain: Vec<JsonRemark<'a>>,
    cause: Option<JsonRemark<'a>>,
    related: Vec<JsonRemark<'a>>,
    other_uses: Vec<Range>,
    doubt: Option<&'a str>,
    proof: &'a Proof,
    fix: Vec<Replacement<'a>>,
    fix_declined: Option<&'a str>,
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

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        entry(self).serialize(serializer)
    }
}

fn entry<'a>(finding: &'a Finding) -> JsonFinding<'a> {
    let replacement = |edit: &'a Edit| Replacement {
        range: range(&Location { span: edit.span, ..finding.location.clone() }),
        replacement: String::from_utf8_lossy(&edit.replacement),
    };
    let related = |remark: &'a Remark| JsonRemark { message: Some(&remark.text), ..step(remark) };
    let other_use = |at: &'a Location| JsonRemark { message: Some(OTHER_USE), ..place(at) };
    JsonFinding {
        rule: finding.rule.name,
        group: finding.rule.group,
        severity: finding.severity,
        path: finding.location.source.path.to_string_lossy(),
        range: range(&finding.location),
        message: &finding.message,
        advice: &finding.advice,
        shells: finding.shells,
        targets: finding.targets,
        why: finding.why.as_deref(),
        chain: finding.chain.iter().map(step).collect(),
        cause: finding.cause.as_ref().map(step),
        related: (finding.related.iter().map(related))
            .chain(finding.other_uses.iter().map(other_use))
            .collect(),
        other_uses: finding.other_uses.iter().map(range).collect(),
        doubt: finding.doubt.as_deref(),
        proof: &finding.proof,
        fix: finding.fix.iter().map(replacement).collect(),
        fix_declined: finding.fix_declined.as_deref(),
    }
}

fn range(location: &Location) -> Range {
    let (start, end) = (location.start(), location.end());
    Range { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
}

fn step(remark: &Remark) -> JsonRemark<'_> {
    place(&remark.location)
}

fn place(location: &Location) -> JsonRemark<'_> {
    JsonRemark {
        path: location.source.path.to_string_lossy(),
        line: location.line(),
        message: None,
    }
}
