//! No report lets a script's text act as a command in the log of a GitHub workflow.

use crate::support::{Outcome, Project, SHDRIFT};

const SCRIPT: &str = "#!/bin/bash
x='A
::error::B
  ::add-mask::C
D ##[error]E'
echo \"${x:l}\" '##[group]'
";

#[test]
fn no_format_has_a_line_that_the_runner_obeys() {
    let name = "::warning::##[error].sh";
    let project = Project::with(&[(name, SCRIPT)]);
    let mut runs = vec![vec!["compare", name], vec!["chain"], vec!["chain", "--format=short"]];
    for format in ["pretty", "short", "json", "sarif"] {
        runs.push(vec!["check", "--format", format]);
        runs.push(vec!["check", "--verbose", "--format", format]);
    }
    runs.extend(
        ["pretty", "markdown", "html"].map(|it| vec!["audit", "--verbose", "--format", it]),
    );
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for (args, colour) in runs.iter().flat_map(|it| [(it, "NO_COLOR"), (it, "CLICOLOR_FORCE")]) {
        let outcome = Outcome::of(project.command(SHDRIFT).args(args).env(colour, "1"));
        assert!(outcome.stdout.contains("error]"), "{args:?} shows none of it: {outcome:#?}");
        for line in outcome.stdout.lines().chain(outcome.stderr.lines()) {
            let starts_command = colours.replace_all(line, "").trim_start().starts_with("::");
            assert!(!starts_command && !line.contains("##["), "{args:?}: {line}");
        }
    }
    assert_eq!(project.check(&[]).json()["findings"][0]["path"], name);
}
