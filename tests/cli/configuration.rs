//! `shdrift.toml`, and the flags that win over it.

use serde_json::json;

use crate::support::{Outcome, Project, SHDRIFT};

const FAULTY: &str = "#!/bin/bash\nname=ITerm\necho \"${name:l}\"\n";
const ZSH_LIBRARY: &str = "name=ITerm\necho \"${name:l}\"\n";
const NONE: [&str; 0] = [];

fn findings(project: &Project, args: &[&str]) -> Vec<String> {
    project.check(&[&["--no-run"], args].concat()).findings()
}

#[test]
fn excludes_hold_unless_the_path_is_named() {
    let project = Project::with(&[
        ("shdrift.toml", "exclude = ['vendor/', 'lib/*.gen.sh']"),
        ("lib/a.gen.sh", FAULTY),
        ("lib/vendor/b.sh", FAULTY),
        ("lib/vendor/deep/shdrift.toml", "not toml"),
    ]);
    project.check(&[]).expect_status(0);
    project.check(&["lib"]).expect_status(0);
    assert_eq!(findings(&project, &["lib/a.gen.sh"]), ["lib/a.gen.sh:3 zsh-modifier"]);
    assert_eq!(findings(&project, &["lib/vendor"]), ["lib/vendor/b.sh:3 zsh-modifier"]);
}

#[test]
fn an_excluded_file_stays_quiet_when_a_checked_one_sources_it() {
    let project = Project::with(&[
        ("main.sh", "#!/bin/bash\nsource \"$(dirname \"$0\")/old/lib.zsh\"\n"),
        ("old/lib.zsh", ZSH_LIBRARY),
    ]);
    assert_eq!(findings(&project, &["main.sh"]), ["old/lib.zsh:2 zsh-modifier"]);
    project.write("shdrift.toml", "exclude = ['old']");
    assert_eq!(findings(&project, &["main.sh"]), NONE);
}

#[test]
fn each_file_has_the_configuration_nearest_above_it() {
    let project = Project::with(&[
        ("shdrift.toml", "ignore = ['zsh-modifier']"),
        ("deep/er/a.sh", FAULTY),
        ("strict/shdrift.toml", ""),
        ("strict/b.sh", FAULTY),
    ]);
    assert_eq!(findings(&project, &[]), ["strict/b.sh:3 zsh-modifier"]);
    Outcome::of(project.command(SHDRIFT).arg("check").current_dir(project.path("deep/er")))
        .expect_status(0);
    assert_eq!(findings(&project, &["--config", "strict/shdrift.toml"]).len(), 2);
}

#[test]
fn flags_win_and_a_rule_outranks_its_group() {
    let project = Project::with(&[("shdrift.toml", "ignore = ['zsh-modifier']"), ("a.sh", FAULTY)]);
    let is_reported = |args: &[&str]| !findings(&project, args).is_empty();
    assert!(!is_reported(&[]));
    assert!(is_reported(&["--select", "portability"]));
    assert!(is_reported(&["--select", "zsh-modifier", "--ignore", "portability"]));
    assert!(!is_reported(&["--select", "portability", "--ignore", "zsh-modifier"]));
    assert!(!is_reported(&["--select", "chain,lifecycle"]));
    project.write("shdrift.toml", "select = ['zsh-modifier']");
    assert!(is_reported(&[]));
    assert!(!is_reported(&["--ignore", "portability"]));
}

#[test]
fn severity_decides_the_exit_status() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    for (table, severity, status) in [
        ("portability = 'note'", "note", 0),
        ("portability = 'note'\nzsh-modifier = 'warning'", "warning", 1),
    ] {
        project.write("shdrift.toml", format!("[severity]\n{table}"));
        let report = project.check(&[]).expect_status(status).json();
        assert_eq!(report["findings"][0]["severity"], severity);
    }
}

#[test]
fn a_path_can_be_given_its_shells() {
    let config = "[[files]]\npaths = ['lib']\nwritten-for = 'zsh'\nruns-under = ['zsh', 'bash']\n\
        [[files]]\npaths = ['lib/old*']\nignore = ['portability']\n";
    let project = Project::with(&[
        ("shdrift.toml", config),
        ("lib/autoloaded", ZSH_LIBRARY),
        ("lib/old.sh", ZSH_LIBRARY),
        ("lib/README", "Not a script (really.\n"),
    ]);
    let file = &project.check(&["--no-run"]).json()["files"][0];
    assert_eq!(
        (&file["written_for"], &file["runs_under"]),
        (&json!("zsh"), &json!(["bash", "zsh"]))
    );
    assert_eq!(findings(&project, &[]), ["lib/autoloaded:2 zsh-modifier"]);
    assert_eq!(findings(&project, &["--shell", "zsh"]), NONE);
}

#[test]
fn source_paths_lead_into_the_project() {
    let project = Project::with(&[
        (
            "shdrift.toml",
            "[sources]\n'~/.zsh/' = 'wrong/'\n'~/.zsh/deep' = 'right'\n'$KIT' = 'kit'",
        ),
        ("wrong/deep/a.zsh", ZSH_LIBRARY),
        ("right/a.zsh", ZSH_LIBRARY),
        ("kit/b.zsh", ZSH_LIBRARY),
        ("other/b.zsh", ZSH_LIBRARY),
        ("main.sh", "#!/bin/bash\nsource \"$HOME/.zsh/deep/a.zsh\"\n. \"${KIT}/b.zsh\"\n"),
    ]);
    assert_eq!(findings(&project, &[]), ["kit/b.zsh:2 zsh-modifier", "right/a.zsh:2 zsh-modifier"]);
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_nearest_name() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    for (config, words) in [
        ("\nexlude = []", ["shdrift.toml:2", "`exlude`", "`exclude`"]),
        (
            "ignore = [\n'chain',\n'zsh-modifer']",
            ["shdrift.toml:3", "`zsh-modifer`", "`zsh-modifier`"],
        ),
        ("[severity]\nchain = 'warn'", ["shdrift.toml:2", "`warn`", "`warning`"]),
        ("[severity]\n\nchian = 'note'", ["shdrift.toml:3", "`chian`", "`chain`"]),
        ("[[files]]\npaths = []\nwritten_for = 'sh'", [":3", "`written_for`", "`written-for`"]),
        ("[[files]]\npaths = []\nruns-under = ['zhs']", ["shdrift.toml:3", "`zhs`", "`zsh`"]),
        ("exclude = 'vendor'", ["shdrift.toml:1", "vendor", "list"]),
        ("\n\nexclude = ['a[']", ["shdrift.toml:3", "`a[`", "pattern"]),
    ] {
        project.write("shdrift.toml", config);
        project.check(&[]).expect_complaint(&words);
    }
    project.check(&["--ignore", "zsh-modifer"]).expect_complaint(&["`zsh-modifier`"]);
}

#[test]
fn a_configuration_saved_on_windows_reads_the_same() {
    let project = Project::with(&[("a.sh", FAULTY)]);
    project.write("shdrift.toml", "\u{feff}# é\r\nignore = [\r\n\t'zsh-modifier',\r\n]\r\n");
    project.check(&[]).expect_status(0);
    project.write("shdrift.toml", b"\xFF\xFE#\0\n\0");
    project.check(&[]).expect_complaint(&["shdrift.toml", "UTF-8"]);
}
