//! The targets that `init` writes, and what a check then reports.

use super::{CLEAN, CONFIG, DARWIN_BRANCH, GNU_GREP, GNU_SED, WORKFLOW, init, workflow};
use crate::support::Project;

const LINUX: &str = r#"targets = ["linux"]"#;
const BOTH: &str = r#"targets = ["linux", "macos"]"#;
const MACOS: &str = r#"targets = ["macos"]"#;
const ALPINE: &str = r#"targets = ["alpine"]"#;
const LAUNCHCTL: &str = "#!/bin/sh\nlaunchctl list\n";

fn initialised(files: &[(&str, &str)]) -> Project {
    let project = Project::with(files).tracked();
    init(&project, &["--no-baseline"]);
    project
}

/// The lines of the file that are no comments.
fn settings(project: &Project) -> Vec<String> {
    let text = project.read(CONFIG);
    text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).map(str::to_owned).collect()
}

fn findings(project: &Project) -> Vec<String> {
    project.check(&["--no-run"]).findings()
}

#[test]
fn the_example_of_the_manual() {
    let project = initialised(&[
        (WORKFLOW, &workflow(&["ubuntu-latest", "macos-14"], "echo fine")),
        ("Dockerfile", "FROM alpine:3.22\nCOPY docker/setup.sh /\nRUN sh /setup.sh\n"),
        ("docker/setup.sh", GNU_SED),
        ("release.sh", GNU_SED),
    ]);
    let config = project.read(CONFIG);
    assert!(include_str!("../../../docs/configuration.md").contains(&config), "{config}");
    assert_eq!(findings(&project), ["release.sh:2 sed-in-place"]);
}

#[test]
fn a_project_with_no_signs_is_for_linux() {
    for files in [&[][..], &[("a.sh", GNU_SED)]] {
        let project = Project::with(files);
        init(&project, &[]);
        assert_eq!(settings(&project), [LINUX]);
        project.check(&[]).expect_status(0);
    }
}

#[test]
fn a_branch_for_darwin_shows_macos() {
    for (name, text) in [
        ("a.sh", DARWIN_BRANCH),
        ("a.sh", "#!/bin/bash\ncase $OSTYPE in darwin*) a=1 ;; linux*) a=2 ;; *) exit 1 ;; esac\n"),
        ("a.sh", "#!/bin/sh\nif uname | grep -q Darwin; then echo mac; fi\n"),
        ("Makefile", "all:\nifeq ($(shell uname),Darwin)\nLIBS = -lc++\nendif\n"),
    ] {
        let project = initialised(&[(name, text)]);
        assert_eq!(settings(&project), [BOTH], "{text}");
        assert!(project.read(CONFIG).contains(&format!("# macos: {name}:2: ")), "{text}");
    }
}

#[test]
fn a_mention_of_darwin_does_not() {
    for (name, text) in [
        ("a.sh", "#!/bin/sh\n# uname prints Darwin on a Mac\necho Darwin\n"),
        ("a.sh", "#!/bin/sh\nif [ \"$GOOS\" = darwin ]; then echo cross; fi\n"),
        ("a.sh", "#!/bin/sh\nif [ \"$(uname)\" = Darwin ]; then\n  echo no >&2\n  exit 1\nfi\n"),
        ("vendor/a.sh", DARWIN_BRANCH),
    ] {
        assert_eq!(settings(&initialised(&[(name, text)])), [LINUX], "{text}");
    }
}

#[test]
fn a_project_that_shows_only_macs_is_not_for_linux() {
    let bsd_sed = ("edit.sh", "#!/bin/sh\nsed -i '' s/a/b/ file\n");
    let by_runner = initialised(&[(WORKFLOW, &workflow(&["macos-15"], "swift test")), bsd_sed]);
    let lint = workflow(&["ubuntu-latest"], "echo lint");
    let scripts = ["a.sh", "b.sh", "c.sh", "d.sh", "e.sh"].map(|name| (name, LAUNCHCTL));
    let by_scripts = initialised(&[&scripts[..], &[(WORKFLOW, &lint), bsd_sed]].concat());
    for project in [by_runner, by_scripts] {
        assert_eq!(settings(&project), [MACOS]);
        assert!(project.read(CONFIG).contains("# macos: "));
        assert_eq!(findings(&project), [""; 0]);
    }
}

#[test]
fn a_script_for_one_system_keeps_it_to_itself() {
    for (path, start, targets) in [
        ("tools/a.sh", "launchctl list", MACOS),
        ("tools/a.sh", "[ \"$(uname)\" = Darwin ] || exit 1", MACOS),
        ("macos/a.sh", "echo start", MACOS),
        ("tools/a.sh", "apk add curl", ALPINE),
        (
            "tools/a.sh",
            "[ -f /etc/alpine-release ] && echo musl",
            r#"targets = ["linux", "alpine"]"#,
        ),
    ] {
        let script = format!("#!/bin/sh\n{start}\ngrep -P 'a+?' file\n");
        let project = initialised(&[(path, &script), ("tools/other.sh", GNU_GREP)]);
        assert_eq!(
            settings(&project),
            [LINUX, "[[files]]", &format!("paths = [{path:?}]"), targets]
        );
        assert_eq!(findings(&project), [format!("{path}:3 utility-option")], "{start}");
    }
}

#[test]
fn an_image_speaks_for_the_scripts_that_it_copies() {
    let project = initialised(&[
        ("Dockerfile", "FROM alpine:3.22\nCOPY jobs/ /jobs/\nRUN apk add curl\n"),
        ("jobs/a.sh", GNU_GREP),
        ("jobs/b.sh", CLEAN),
        ("jobs/c.sh", CLEAN),
        ("release.sh", GNU_GREP),
    ]);
    assert_eq!(settings(&project), [LINUX, "[[files]]", r#"paths = ["/jobs"]"#, ALPINE]);
    assert_eq!(findings(&project), ["jobs/a.sh:2 utility-option"]);
}

#[test]
fn an_image_with_gnu_tools_is_no_stock_alpine() {
    for last in ["RUN sh /a.sh", "CMD [\"serve\"]"] {
        let dockerfile = format!("FROM alpine:3.22\nRUN apk add grep\nCOPY a.sh /\n{last}\n");
        let project = initialised(&[("Dockerfile", &dockerfile), ("a.sh", GNU_GREP)]);
        assert_eq!(settings(&project), [LINUX]);
        assert!(project.read(CONFIG).contains("# alpine: Dockerfile:1: "));
        assert_eq!(findings(&project), [""; 0]);
    }
}

#[test]
fn odd_names_stay_text() {
    let script = "#!/bin/sh\nlaunchctl list\ngrep -P 'a+?' file\n";
    for (name, look_alike) in [
        ("a\nexclude = [\"*\"]\n.sh", "b.sh"),
        ("*.sh", "b.sh"),
        ("[ab].sh", "b.sh"),
        ("{a,b}.sh", "b.sh"),
        ("\\b.sh", "b.sh"),
        ("!x/a.sh", "b.sh"),
        ("~/a.sh", "b.sh"),
        ("a.sh", "deep/a.sh"),
        ("\u{1b}[2J\u{202e}\r\u{7f}.sh", "b.sh"),
    ] {
        let project = initialised(&[(name, script), (look_alike, GNU_GREP)]);
        let config = project.read(CONFIG);
        assert!(!config.contains(['\u{1b}', '\u{202e}', '\r']), "{config}");
        assert_eq!(findings(&project), [format!("{name}:3 utility-option")], "{config}");
    }
    let runner = r#""macos-15\nexclude = ['*']""#;
    assert_eq!(settings(&initialised(&[(WORKFLOW, &workflow(&[runner], "echo fine"))])), [MACOS]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_outside_utf8_is_matched() {
    use std::os::unix::ffi::OsStrExt;

    let project = Project::empty();
    let path = project.root().join(std::ffi::OsStr::from_bytes(b"caf\xe9.sh"));
    std::fs::write(path, format!("{LAUNCHCTL}grep -P 'a+?' file\n")).unwrap();
    init(&project, &["--no-baseline"]);
    assert_eq!(findings(&project), ["caf\u{fffd}.sh:3 utility-option"]);
}
