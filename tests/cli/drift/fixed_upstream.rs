//! Holds the rules to the faults of `corpus/drift/fixed-upstream.jsonl`.

use std::sync::LazyLock;

use super::{Case, Evidence, Sample, check, corpus, observe};

/// The faults that no rule names, and why.
const NOT_CAUGHT: &[(&str, &str)] = &[(
    "generated-zsh-file-read-by-other-shell",
    "the file's name and its reader are both variables",
)];

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| observe(corpus::from_fixes));
static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| check(&SAMPLES));

fn why_not_caught(case: &Case) -> Option<&'static str> {
    let id = case.program().name.strip_prefix("broken/")?;
    NOT_CAUGHT.iter().find(|(listed, _)| *listed == id).map(|(_, reason)| *reason)
}

#[test]
fn every_label_is_what_the_shells_do() {
    assert_eq!(SAMPLES.len(), 2 * 14);
    for Sample { program, behaviour } in &*SAMPLES {
        assert_eq!(program.differs, behaviour.differs(), "{}", program.name);
    }
}

#[test]
fn a_named_rule_blames_each_fault_without_a_run_and_spares_its_twin() {
    for case in &*CASES {
        let (mistake, shown) = (case.mistake(Evidence::Static), case.describe());
        match why_not_caught(case) {
            None => assert_eq!(mistake, None, "{shown}"),
            Some(reason) => assert!(mistake.is_some(), "caught, though {reason}: {shown}"),
        }
    }
}

#[test]
fn each_alarm_is_proven() {
    for case in CASES.iter().filter(|it| it.program().differs && why_not_caught(it).is_none()) {
        let alarms = case.alarms(Evidence::Proofs);
        let mut blaming = alarms.iter().filter(|it| case.program().is_blamed_by(it));
        assert!(blaming.any(|it| it.proof.verdict == "differs"), "{}", case.describe());
    }
}
