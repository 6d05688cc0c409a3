//! The runs that a job's matrix gives.

use itertools::Itertools;
use serde_json::{Map, Value};

/// GitHub refuses a larger matrix.
const MOST_RUNS: usize = 256;

/// Before `exclude` has taken some away.
const MOST_COMBINATIONS: usize = 4 * MOST_RUNS;

fn axes(matrix: &Map<String, Value>) -> impl Iterator<Item = (&String, &[Value])> {
    let axes = matrix.iter().filter(|it| it.0 != "include" && it.0 != "exclude");
    axes.map(|(name, it)| (name, it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)))
}

fn combinations(matrix: &Map<String, Value>) -> usize {
    let count = axes(matrix).map(|it| it.1.len()).reduce(usize::saturating_mul);
    count.unwrap_or(0).min(MOST_COMBINATIONS)
}

/// No fewer than [`runs`] works out, and cheap to know.
pub fn most_runs(matrix: &Value) -> usize {
    let included = matrix["include"].as_array().map_or(0, Vec::len).min(MOST_RUNS);
    (matrix.as_object().map_or(0, combinations) + included).max(1)
}

/// The variables of each run, or `None` where an expression decides them.
pub fn runs(matrix: &Value) -> Option<Vec<Value>> {
    let matrix = matrix.as_object()?;
    let list = |key: &str| matrix.get(key).map_or(Some(&[][..]), |it| Some(it.as_array()?));
    let combined = axes(matrix).map(|(name, values)| values.iter().map(move |it| (name, it)));
    let run = |pairs: Vec<(&String, &Value)>| -> Map<String, Value> {
        pairs.into_iter().map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    let mut runs =
        combined.multi_cartesian_product().take(combinations(matrix)).map(run).collect_vec();
    for excluded in list("exclude").unwrap_or_default().iter().take(MOST_RUNS) {
        runs.retain(|run| !has_all(run, excluded));
    }
    let originals = runs.len();
    for extra in list("include")?.iter().take(MOST_RUNS).filter_map(Value::as_object) {
        // It extends the runs in which it overwrites no value of an axis, or else is a new one.
        let fits = |run: &Map<String, Value>| {
            extra.iter().all(|(name, it)| !matrix.contains_key(name) || run.get(name) == Some(it))
        };
        let extended = runs[..originals].iter_mut().filter(|it| fits(it));
        if extended.map(|it| it.extend(extra.clone())).count() == 0 {
            runs.push(extra.clone());
        }
    }
    Some(runs.into_iter().take(MOST_RUNS).map(Value::Object).collect())
}

fn has_all(run: &Map<String, Value>, part: &Value) -> bool {
    let has = |(key, value): (&String, &Value)| match run.get(key) {
        Some(Value::Object(inner)) => has_all(inner, value),
        other => other == Some(value),
    };
    part.as_object().is_some_and(|it| it.iter().all(has))
}

#[cfg(test)]
#[test]
fn excludes_come_before_includes() {
    use serde_json::json;
    let matrix = json!({
        "os": ["a", "b"], "node": ["1", "2"],
        "exclude": [{ "os": "b", "node": "1" }],
        "include": [{ "os": "a", "extra": true }, { "os": "c" }],
    });
    let expected = json!([
        { "node": "1", "os": "a", "extra": true },
        { "node": "2", "os": "a", "extra": true },
        { "node": "2", "os": "b" },
        { "os": "c" },
    ]);
    assert_eq!(runs(&matrix).map(Value::from), Some(expected));
}
