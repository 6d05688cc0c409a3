//! The last line of a check that has no target.

use super::{CLEAN, CONFIG, DARWIN_BRANCH, WORKFLOW, faulty, init, workflow};
use crate::support::{Project, text};

fn hints(project: &Project, args: &[&str]) -> Vec<String> {
    let report = project.check(args).expect_status(0).json();
    report["hints"].as_array().unwrap().iter().map(|it| text(it).to_owned()).collect()
}

#[test]
fn it_names_the_evidence_and_the_way_on() {
    let hint = "Some code was not checked for macos (.github/workflows/ci.yml:8: the job runs on \
        macos-14). Run `shdrift init`, or pass `--target linux,macos`.";
    let project = faulty();
    assert_eq!(hints(&project, &[]), [hint]);
    project.write("broken.sh", "#!/bin/sh\n[[ $1 == a ]] && echo a\n");
    for format in ["--format=pretty", "--format=short"] {
        let printed = project.shdrift(&["check", format]).expect_status(1).stdout;
        assert!(printed.ends_with(&format!("\nHint: {hint}\n")), "{printed}");
    }
}

#[test]
fn a_sign_of_one_script_is_not_put_on_all() {
    let project = Project::with(&[("a.sh", CLEAN), ("setup.sh", "#!/bin/sh\napk add curl\n")]);
    assert!(hints(&project, &[]).concat().ends_with("or check setup.sh with `--target alpine`."));
    project.write("a.sh", DARWIN_BRANCH);
    let [both] = &hints(&project, &[])[..] else { panic!("not one line") };
    assert!(both.contains("macos (a.sh:2: ") && both.contains("alpine (setup.sh:2: "), "{both}");
}

#[test]
fn any_target_silences_it() {
    let project = faulty();
    assert_eq!(hints(&project, &["--target=linux"]), [""; 0]);
    init(&project, &["--baseline"]);
    assert_eq!(hints(&project, &[]), [""; 0]);
    project.write(CONFIG, "[[files]]\npaths = [\"tools\"]\ntargets = [\"linux\"]\n");
    assert_eq!(hints(&project, &[]), [""; 0]);
}

#[test]
fn it_does_not_advise_an_init_that_would_refuse() {
    let project = faulty();
    project.write(CONFIG, "");
    assert!(hints(&project, &[]).concat().contains(". Set `targets` in shdrift.toml, or"));
}

#[test]
fn the_hook_is_quiet() {
    let project = Project::with(&[("a.sh", DARWIN_BRANCH)]).tracked();
    assert_eq!(hints(&project, &["a.sh"]).len(), 1);
    assert_eq!(hints(&project, &["--only-shell-files", "a.sh"]), [""; 0]);
}

#[test]
fn nothing_is_said_where_hosts_have_placed_all_the_code() {
    let project = Project::with(&[
        (WORKFLOW, &workflow(&["ubuntu-latest", "macos-15"], "./test.sh")),
        ("test.sh", DARWIN_BRANCH),
        ("Dockerfile", "FROM alpine:3.22\nCOPY setup.sh /\nRUN sh /setup.sh\n"),
        ("setup.sh", "#!/bin/sh\napk add curl\n"),
        ("server.sh", "#!/bin/sh\napt-get install curl\n"),
    ])
    .tracked();
    assert_eq!(hints(&project, &[]), [""; 0]);
    project.write("release.sh", CLEAN);
    assert_eq!(hints(&project, &[]).len(), 1);
}

#[test]
fn linux_is_no_news() {
    let workflow = workflow(&["ubuntu-latest", "windows-latest"], "echo fine");
    assert_eq!(hints(&Project::with(&[(WORKFLOW, &workflow), ("a.sh", CLEAN)]), &[]), [""; 0]);
}
