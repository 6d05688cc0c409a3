//! The paths that a file in a submodule gets in annotations, in SARIF and in a patch.

use crate::support::{Outcome, Project, SHDRIFT};

const FAULTY: &str = "#!/bin/sh\nif [ \"$1\" == a ]; then echo a; fi\n";

/// `a.sh` lies in a submodule of a submodule.
fn nested() -> Project {
    let [inner, middle, outer] =
        ["a.sh", "b", "c"].map(|it| Project::with(&[(it, FAULTY)]).tracked());
    let allow = ["-c", "protocol.file.allow=always", "submodule"];
    inner.git(&["commit", "-qm", "a"]);
    middle.git(&[&allow[..], &["add", inner.root().to_str().unwrap(), "deep"]].concat());
    middle.git(&["commit", "-qm", "b"]);
    outer.git(&[&allow[..], &["add", middle.root().to_str().unwrap(), "libs/my sub"]].concat());
    outer.git(&[&allow[..], &["update", "--init", "--recursive"]].concat());
    outer
}

/// Each folder, with the path of `a.sh` from there.
const PLACES: [(&str, &str); 4] = [
    (".", "libs/my sub/deep/a.sh"),
    ("libs", "my sub/deep/a.sh"),
    ("libs/my sub", "deep/a.sh"),
    ("libs/my sub/deep", "a.sh"),
];

fn check(project: &Project, folder: &str, args: &[&str]) -> Outcome {
    Outcome::of(project.command(SHDRIFT).arg("check").args(args).current_dir(project.path(folder)))
}

#[test]
fn annotations_and_sarif_start_at_the_outermost_project() {
    let project = nested();
    for (folder, file) in PLACES {
        let log = check(&project, folder, &["--no-run", "--format=github", file]).stdout;
        assert!(log.contains("::error file=libs/my sub/deep/a.sh,"), "in {folder}: {log}");
        let sarif = check(&project, folder, &["--no-run", "--format=sarif", file]).json();
        let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "libs/my%20sub/deep/a.sh", "in {folder}");
    }
}

#[test]
fn a_repository_that_is_no_submodule_is_its_own_project() {
    let project = Project::with(&[("own/a.sh", FAULTY)]);
    project.git(&["init", "-q"]);
    project.git(&["init", "-q", "own"]);
    let log = check(&project, "own", &["--no-run", "--format=github"]).stdout;
    assert!(log.contains("::error file=a.sh,"), "{log}");
}

#[test]
fn a_patch_applies_in_the_folder_where_it_was_made() {
    let project = nested();
    for (folder, file) in PLACES {
        project.write(PLACES[0].1, FAULTY);
        project.write("patch", check(&project, folder, &["--diff", file]).stdout);
        project.git(&["-C", folder, "apply", project.path("patch").to_str().unwrap()]);
        assert!(!project.read(PLACES[0].1).contains("=="), "in {folder}");
    }
}
