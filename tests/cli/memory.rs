//! Trees are freed as a large project is checked, and nothing that is found depends on that.

use crate::support::{Outcome, Project, SHDRIFT};

/// About 50 kB of commands, so that a few such files are more than one thread holds at a time.
fn padding() -> String {
    "printf '%s\\n' \"a $1 b\" c d e >/dev/null\n".repeat(1250)
}

#[test]
fn answers_that_need_other_files_survive_the_freeing_of_trees() {
    let files = [
        (
            "a.sh",
            "#!/bin/bash\n. ./m.sh\n. \"$parts/$first\"\nis_zsh && . ./x.sh\neval \"$code\"\n",
        ),
        ("m.sh", "parts=. first=z.sh code='echo ${2:u}'\nis_zsh() { [ -n \"$ZSH_VERSION\" ]; }\n"),
        ("x.sh", "#!/bin/zsh\necho ${3:t}\n"),
        ("z.sh", "#!/bin/zsh\necho ${1:l}\n"),
    ];
    let project = Project::with(&files);
    let findings = |threads| {
        let mut command = project.command(SHDRIFT);
        command.args(["check", "--format", "json"]).env("RAYON_NUM_THREADS", threads);
        Outcome::of(&mut command).findings()
    };
    let expected = findings("1");
    let places: Vec<&str> = expected.iter().filter_map(|it| it.split(':').next()).collect();
    assert_eq!(places, ["m.sh", "z.sh"], "{expected:?}");

    for name in "bcdefghinopqrstu".chars() {
        project.write(&format!("{name}.sh"), format!("#!/bin/bash\n{}", padding()));
    }
    assert_eq!(findings("1"), expected);
    assert_eq!(findings("2"), expected);
}

/// Only Linux counts mapped memory against this limit.
#[cfg(target_os = "linux")]
#[test]
fn a_project_is_checked_in_less_memory_than_its_trees_would_take() {
    let project = Project::with(&[("lib.sh", "name=value\n")]);
    // These 4 MB have over 50 MB of trees.
    for number in 0..80 {
        project.write(&format!("{number}.sh"), format!("#!/bin/bash\n. ./lib.sh\n{}", padding()));
    }
    let mut command = project.command("sh");
    command.args(["-c", "ulimit -d 36000; exec \"$0\" check --no-run", SHDRIFT]);
    let outcome = Outcome::of(command.env("RAYON_NUM_THREADS", "1")).expect_status(0);
    assert!(outcome.stdout.contains("Checked 81 files"), "{outcome:#?}");
}
