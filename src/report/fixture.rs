//! Made-up findings, for the tests of reports.

use std::sync::Arc;

use crate::base::finding::{Finding, Remark};
use crate::base::rule::Rule;
use crate::base::source::{Location, Source};

/// One error on each line of a file.
pub fn findings(path: &str, count: usize, cause: Option<&Remark>) -> Vec<Finding> {
    let finding = |location: Location| {
        let message = format!("wrong on line {}", location.line());
        Finding { cause: cause.cloned(), ..Finding::new(Rule::ZshModifier, location, message) }
    };
    lines(path, count).map(finding).collect()
}

/// On the first line of a file.
pub fn cause(path: &str, text: &str) -> Remark {
    Remark { location: lines(path, 1).next().unwrap(), text: text.to_owned() }
}

fn lines(path: &str, count: usize) -> impl Iterator<Item = Location> {
    let source = Arc::new(Source::new(path.into(), path.into(), b"code\n".repeat(count)));
    (1..=count).map(move |line| Location { source: source.clone(), span: source.line_span(line) })
}
