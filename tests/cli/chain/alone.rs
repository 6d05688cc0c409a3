//! A library that is checked alone gets what a full run gives it.

use serde_json::Value;

use super::{BASH, chain, items, shells};
use crate::support::Project;

/// Reported wherever the chain leads bash or sh.
const LIBRARY: &str = "#!/bin/zsh\nfiles=(*(N))\necho ${1:l}\n";

fn about(project: &Project, path: &str, args: &[&str]) -> Vec<Value> {
    let report = project.check(&[&["--no-run"], args].concat()).json();
    let all = items(&report, "files").iter().chain(items(&report, "findings"));
    all.filter(|it| it["path"] == path).cloned().collect()
}

#[track_caller]
fn assert_found_from(callers: &[(&str, &str)], library: &str, expected: &str) {
    let project = Project::with(callers);
    project.write(library, LIBRARY);
    let compare = |project: &Project| {
        assert_eq!(shells(&chain(project, &[library]), library), expected, "{callers:?}");
        assert_eq!(about(project, library, &[library]), about(project, library, &[]));
    };
    compare(&project);
    compare(&project.tracked());
}

#[test]
fn callers_are_found_however_they_spell_the_path() {
    let spellings = [
        ". \"${0%/*}/lib/util.sh\"",
        "for f in lib/*.sh; do source \"$f\" 2>/dev/null; done",
        "for f in lib/*.sh; do\n\t.\t$f /an/argument\ndone",
        "name=util; source \\\n  \"lib/$name.sh\"",
        "for f in lib/*.sh; do bash -e \"$f\"; done",
        "case $1 in *) . \"$(dirname \"$0\")/lib/${1#*/}.sh\" ;; esac",
        "eval '. lib/util.sh'",
    ];
    for code in spellings {
        assert_found_from(&[("main", &format!("{BASH}{code}\n"))], "lib/util.sh", "bash");
    }
    assert_found_from(&[("main", "#!/bin/sh\n. ./my\\ lib.sh\n")], "my lib.sh", "sh");
    assert_found_from(&[("dot_bashrc", ". ~/.aliases\n")], "dot_aliases", "bash");
}

#[test]
fn callers_of_callers_are_found() {
    for middle in [". ./util.sh", "eval '. ./util.sh'", "load() { . \"$1\"; }; load ./other.sh"] {
        let callers = [
            ("main", "#!/bin/bash\n. ./middle.sh\nn=util; load \"./$n.sh\"\n"),
            ("middle.sh", &format!("#!/bin/zsh\n{middle}\n")),
            ("other.sh", ""),
        ];
        assert_found_from(&callers, "util.sh", "bash");
    }
}

#[test]
fn of_several_callers_the_same_one_explains() {
    let callers = [
        ("a", "#!/bin/bash\nfor f in ./y*.sh; do . $f; done\n"),
        ("b", "#!/bin/bash\n. ./x.sh\n"),
        ("x.sh", ". ./util.sh\n"),
        ("y.sh", ". ./util.sh\n"),
        ("z", "#!/bin/sh\n. ./util.sh\n"),
    ];
    assert_found_from(&callers, "util.sh", "bash,sh");
}

#[test]
fn a_chain_of_300_files_is_followed_from_either_end() {
    let project = Project::with(&[("main", "#!/bin/bash\n. ./f001.sh\n"), ("f300.sh", LIBRARY)]);
    for number in 1..300 {
        project.write(&format!("f{number:03}.sh"), format!(". ./f{:03}.sh\n", number + 1));
    }
    let full = about(&project, "f300.sh", &[]);
    assert_eq!(full[0]["runs_under"], serde_json::json!(["bash"]));
    assert_eq!(about(&project, "f300.sh", &["main"]), full);
    assert_eq!(about(&project, "f300.sh", &["f300.sh"]), full);
    let tree = project.shdrift(&["chain"]).expect_status(0).stdout;
    assert!(tree.contains("sources f300.sh"), "{tree}");
    assert!(tree.lines().all(|line| line.chars().count() < 100), "{tree}");
}

#[test]
fn callers_are_not_reported_on() {
    let project =
        Project::with(&[("main", "#!/bin/bash\n. ./lib.sh\n. \"$1\"\n"), ("lib.sh", ":\n")]);
    assert_eq!(project.check(&["lib.sh"]).findings(), [""; 0]);
}
