//! Generated programs under bash 5 and under Apple's bash 3.2, which has to be at hand.

use rayon::prelude::*;

use super::{Bench, Case, score};
use crate::measure::{self, Direction, Finding, Mode, Rate, Shell};

/// A proof that sets bash against zsh, as that of `{1..$n}` does, claims nothing about bash 3.2.
fn is_proven_on_macos(finding: &Finding) -> bool {
    let runs = &finding.proof.runs;
    finding.proof.verdict == "differs"
        && runs.iter().all(|it| it.shell == Shell::Bash)
        && runs.iter().any(|it| it.target.as_deref() == Some("macos"))
}

/// Prints the rates, and fails for each program that does the same on both and still gets a proof.
pub fn report(seed: u64, count: usize) {
    let direction = Direction::BASH_ON_MACOS;
    let cases: Vec<Case> =
        Bench::new(direction).generate(seed, count).into_iter().flatten().collect();
    let texts: Vec<String> = cases.iter().map(|case| case.program.text()).collect();
    let proven: Vec<Vec<Finding>> = texts
        .par_chunks(250)
        .flat_map_iter(|it| direction.findings(it, Mode::WithProofs))
        .collect();
    let (mut shown, mut kept, mut false_proofs) = (Rate::default(), Rate::default(), 0);
    for ((case, text), findings) in cases.iter().zip(&texts).zip(&proven) {
        let has_proof = findings.iter().any(is_proven_on_macos);
        let differs = case.behaviour.differs();
        if differs && !case.alarms.is_empty() {
            shown.count(has_proof);
            kept.count(findings.iter().any(Finding::is_alarm));
        }
        // A complaint from 3.2 alone is a fault, even if the program then prints the same.
        let is_false = has_proof && !differs && case.behaviour.is_silent();
        false_proofs += usize::from(is_false);
        if is_false || case.is_disagreement() {
            let title = if is_false { "false proof" } else { case.title() };
            println!("{direction} {title}\n{}", measure::describe(text, &case.behaviour, findings));
        }
    }
    println!("SEED={seed} COUNT={count}");
    println!("{direction}: {}, {} discarded", score(&cases), count - cases.len());
    println!("of those caught: proven {shown}, not cleared {kept}; false proofs: {false_proofs}");
    assert_eq!(false_proofs, 0);
}
