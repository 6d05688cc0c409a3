//! `--fix` edits a host only where the new text maps back exactly.

use super::{WORKFLOW, make, npm_run, package, workflow};
use crate::support::Project;

fn fixed(path: &str, text: &str) -> Project {
    let project = Project::with(&[(path, text), ("env.sh", "# shdrift shell=sh\nNAME=web\n")]);
    let outcome = project.shdrift(&["check", "--fix"]);
    assert!(matches!(outcome.status, Some(0 | 1)), "{outcome:#?}");
    project
}

#[test]
fn a_fixed_recipe_works_under_make() {
    let makefile =
        "a:\n\t@source ./env.sh; \\\n\tif [[ $$NAME == web ]]; then echo \"é $$NAME\"; fi\n";
    let project = fixed("Makefile", makefile);
    let expected = "a:\n\t@. ./env.sh; \\\n\tif [ \"$$NAME\" = web ]; then echo \"é $$NAME\"; fi\n";
    assert_eq!(project.read("Makefile"), expected);
    assert_eq!(make(&project, &[]).expect_status(0).stdout, "é web\n");
}

#[test]
fn a_fixed_script_works_under_npm() {
    let project =
        fixed("package.json", &package("source ./env.sh && [[ $NAME == web ]] && echo \"$NAME\""));
    let expected = package(". ./env.sh && [ \"$NAME\" = web ] && echo \"$NAME\"");
    assert_eq!(project.read("package.json"), expected);
    assert_eq!(npm_run(&project, ".").expect_status(0).stdout, "web\n");
}

#[test]
fn all_else_in_the_file_stays_as_it_was_saved() {
    for (path, text) in [
        ("Dockerfile", "FROM debian:12\nRUN true \\\n  # é\n  && source ./env.sh".to_owned()),
        (WORKFLOW, workflow("ubuntu-24.04", "- shell: sh\n  run: 'echo ''é''; source ./env.sh'")),
    ] {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(fixed(path, &text).read(path), text.replace("source", "."));
    }
}

#[test]
fn text_that_does_not_map_back_exactly_is_left() {
    for (path, text) in [
        ("Makefile", "LOAD = source ./env.sh\na:\n\t$(LOAD); true\n".to_owned()),
        ("Makefile", "LOAD = source\na:\n\t$(LOAD) ./env.sh; true\n".to_owned()),
        ("Makefile", "a:\n\t[[ -n $(NAME) ]] && true\n".to_owned()),
        ("package.json", package("source ./env.sh").replace("source", "s\\u006furce")),
        (
            WORKFLOW,
            workflow("ubuntu-24.04", "- shell: sh\n  run: a && [[ -n ${{ inputs.a }} ]] && b"),
        ),
    ] {
        let project = fixed(path, &text);
        assert_eq!(project.read(path), text);
        project.check(&["--no-run"]).expect_status(1);
    }
}
