//! What `shdrift chain` prints.

use serde_json::json;

use super::chain;
use crate::support::Project;

fn project() -> Project {
    Project::with(&[
        ("a", "#!/bin/bash\n. ./lib.sh\n./tool.py\n./tool.py\n. \"$1\"\n"),
        ("shdrift.toml", "[[files]]\npaths = [\"b\"]\nruns-under = [\"bash\"]\n"),
        ("b", "#!/bin/zsh\n[[ -n $ZSH_VERSION ]] && . ./lib.sh\nsh ./alone.sh\n"),
        ("lib.sh", "#!/bin/zsh\n. ./ring.sh\n"),
        ("ring.sh", ". ./lib.sh\n"),
        ("tool.py", ""),
        ("alone.sh", ":\n"),
        ("spare.zsh", ":\n"),
        ("x.fish", ""),
    ])
}

#[test]
fn the_tree_draws_a_shared_part_once() {
    let expected = r#"a  [bash]
├─ 2 sources lib.sh  [bash and zsh, written for zsh]
│  └─ 2 sources ring.sh  [bash and zsh]
│     └─ 1 sources lib.sh  [bash and zsh, written for zsh]  (a cycle)
├─ 3 runs tool.py  [Python]  (and on 1 more line)
└─ 5 sources "$1"  (not followed: its path is only known when the script runs)

b  [bash and zsh, written for zsh]
├─ 2 sources lib.sh  [bash and zsh, written for zsh]  (only under zsh, see above)
└─ 3 runs alone.sh  [sh]  (with sh)

Linked to no other file, [zsh]:
  spare.zsh

7 files, 7 links. Not followed: 1 `source` line; `# shdrift source=PATH` above one names its file.
Not covered: x.fish (written for fish).
"#;
    assert_eq!(project().shdrift(&["chain"]).expect_status(0).stdout, expected);
}

#[test]
fn a_file_named_alone_is_shown_with_its_callers_and_no_more() {
    let expected =
        "alone.sh: sh\nb: bash and zsh, written for zsh\nb:3:1: runs alone.sh (with sh)\n";
    assert_eq!(project().shdrift(&["chain", "--format", "short", "alone.sh"]).stdout, expected);
}

#[test]
fn a_loop_over_many_files_is_folded_but_for_those_that_stand_out() {
    let project = Project::with(&[("main", "#!/bin/bash\nfor f in d/*.sh; do . $f; done\n")]);
    (10..40).for_each(|number| project.write(&format!("d/{number}.sh"), ""));
    project.write("d/odd.sh", "#!/bin/zsh\n");
    let brief = project.shdrift(&["chain"]).stdout;
    assert!(brief.contains("d/17.sh  [bash]  (and 22 more files like it)"), "{brief}");
    assert!(brief.contains("d/odd.sh") && !brief.contains("d/39.sh"), "{brief}");
    assert!(project.shdrift(&["chain", "--verbose"]).stdout.contains("d/39.sh"));
}

#[test]
fn json_has_files_and_links() {
    let chain = chain(&project(), &["b"]);
    let file = json!({
        "path": "b", "language": "shell", "written_for": "zsh", "runs_under": ["bash", "zsh"], "checked": true,
        "targets": {},
    });
    let link = json!({
        "path": "b", "line": 2, "column": 26, "kind": "source", "word": "./lib.sh", "target": "lib.sh",
        "unresolved": null, "interpreter": null, "guard": ["zsh"], "inside": null, "guessed": false,
    });
    assert_eq!(
        (&chain["schema"], &chain["files"][2], &chain["links"][1]),
        (&json!(1), &file, &link)
    );
}

#[test]
fn names_and_code_send_nothing_to_the_terminal() {
    let project = Project::with(&[("\x1b[2J.sh", "#!/bin/sh\n. \"$1\x1b[1m\"\n")]);
    for format in ["pretty", "short", "json"] {
        let text = project.shdrift(&["chain", "--format", format]).expect_status(0).stdout;
        assert!(!text.contains('\x1b') && text.contains("[2J") && text.contains("[1m"), "{text}");
    }
}

#[test]
fn a_missing_path_fails_and_the_rest_is_drawn() {
    let outcome = project().shdrift(&["chain", "gone.sh", "b"]).expect_complaint(&["gone.sh"]);
    assert!(outcome.stdout.contains("runs alone.sh"));
}
