//! Runs the checks on snippets, for the tests that stand beside them.

use crate::base::rule::Rule;
use crate::chain::fixture;
use crate::checks::{Probe, Suspect};
use crate::semantic::Project;
use crate::targets::Dialect;

/// `direction` says what the code is written for and what runs it: "zsh under bash,sh".
pub fn suspects(direction: &str, code: &str) -> Vec<Suspect> {
    let dialect = |name| Dialect::of_program(name).unwrap();
    let (written_for, running) = direction.split_once(" under ").unwrap();
    let mut project = Project::of_text(code, dialect(written_for));
    project.units[0].runs_under = running.split(',').map(dialect).collect();
    assert!(project.units[0].unparsed.is_empty(), "{code}");
    super::check(&project, &project.units[0])
}

/// The alarms of `--target linux,macos,alpine`, as "rule on targets". Code without a shebang is bash.
pub fn alarms_on_targets(code: &str) -> Vec<String> {
    let text =
        if code.starts_with("#!") { code.to_owned() } else { format!("#!/bin/bash\n{code}") };
    let settings = fixture::settings_with(&text, "--target linux,macos,alpine");
    let suspects = crate::checks::run(&fixture::project_of(&settings), &settings);
    let alarms = suspects
        .iter()
        .map(|it| &it.finding)
        .filter(|it| it.doubt.is_none() && !it.targets.is_empty());
    alarms.map(|it| format!("{} on {}", it.rule.name, it.targets)).collect()
}

/// Each hit has one finding, of this rule. No miss has any finding.
#[track_caller]
pub fn expect(rule: Rule, direction: &str, hits: &[&str], misses: &[&str]) {
    for code in hits.iter().chain(misses) {
        let found: Vec<Rule> = suspects(direction, code).iter().map(|it| it.finding.rule).collect();
        assert_eq!(found, Vec::from_iter(hits.contains(code).then_some(rule)), "{code}");
    }
}

#[test]
fn wrong_shells_are_grouped_by_what_they_do() {
    let code = "x=1; f() { local x; echo \"${x-unset}\"; }";
    assert_eq!(
        suspects("bash under zsh,sh", code)[0].finding.message,
        "after `local x` the variable is set and empty under zsh, and keeps the value from \
         outside under sh, and has no value under bash"
    );
    assert_eq!(
        suspects("bash under zsh,sh", "ls a=~")[0].finding.message,
        "under zsh and sh `a=~` keeps the `~`; under bash it has the home folder for the `~`"
    );
}

#[test]
fn a_probe_without_its_redirection_keeps_a_continued_line_whole() {
    let found = suspects("bash under zsh", "shopt -s extglob \\\n  >log");
    let Probe::Drift(probe) = &found[0].probe else { panic!("it has no probe") };
    assert_eq!(probe.code, "shopt -s extglob \\\n  \noutcome");
}

#[test]
fn behind_a_test_for_another_version_only_what_no_version_has_is_missing() {
    let hits = &["if ((BASH_VERSINFO[0] < 4)); then : ${(U)x}; fi"];
    expect(Rule::ZshParameterFlag, "bash under bash", hits, &[]);
    // The usual bash has `&` in replacements, but not the one that gets here.
    let (hit, miss) = (r#": "${1/a/&}""#, r#"[[ $BASH_VERSION == 5* ]] || : "${1/a/&}""#);
    expect(Rule::PatternReplacement, "bash under zsh", &[hit], &[miss]);
}
