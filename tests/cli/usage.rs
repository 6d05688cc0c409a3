//! Help, mistakes on the command line, and closed pipes.

use crate::support::{Outcome, Project, SHDRIFT};

#[test]
fn every_command_has_an_example_in_its_help() {
    let project = Project::empty();
    let help = project.shdrift(&["--help"]).expect_status(0).stdout;
    let listing = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands: Vec<&str> = (listing.lines())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"explain"), "{help}");
    for command in commands {
        let help = project.shdrift(&[command, "--help"]).expect_status(0).stdout;
        let examples = help.split_once("Example").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("shdrift {command}")), "{help}");
    }
}

#[test]
fn a_mistake_is_one_line_that_names_it() {
    let project = Project::empty();
    project.shdrift(&["explain", "--verbos"]).expect_complaint(&["--verbos"]);
    project.shdrift(&["explian"]).expect_complaint(&["explian", "explain"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for args in [["explain"], ["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(Project::empty().command(SHDRIFT).args(args).stdout(writer));
        assert_eq!(outcome.expect_status(0).stderr, "");
    }
}

#[test]
fn a_repeated_flag_counts_the_last_time() {
    let outcome = Project::empty().shdrift(&["check", "--format=sarif", "--format=json"]);
    assert_eq!(outcome.expect_status(0).json()["schema"], 1);
}
