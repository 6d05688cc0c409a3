//! Other shells and tools than the modelled ones, made of the real ones and a wrapper.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{CLEARED_WHOLE, UNEXPLAINED, summary};
use crate::support::{Outcome, Project, SHDRIFT, text};

const AGREES: &str = "#!/bin/bash\nx=lower\necho \"${x:l}\" \"$1\"\n";

/// A folder of shells, which is all that `PATH` holds. A shell may read the `lib` beside its `bin`.
struct Machine(Project);

fn real(program: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut files = std::env::split_paths(&path).map(|folder| folder.join(program));
    files.find(|file| file.is_file()).unwrap_or_else(|| panic!("{program} is not installed"))
}

impl Machine {
    /// Each shell runs its line before any script. `LIB` in it is a folder for other tools.
    fn with(shells: &[(&str, &str)]) -> Machine {
        let machine = Machine(Project::with(&[("bin/.keep", ""), ("lib/.keep", "")]));
        for (shell, line) in shells {
            let line = line.replace("LIB", machine.0.path("lib").to_str().unwrap());
            match line.as_str() {
                "" => symlink(real(shell), machine.0.path(&format!("bin/{shell}"))).unwrap(),
                _ => machine.editing(shell, &format!("1s|^|{line}\\\n|")),
            }
        }
        machine
    }

    /// The shell runs each script as `sed` has changed it.
    fn editing(&self, shell: &str, edit: &str) {
        let (real, flags) = (real(shell), if shell == "zsh" { "-f" } else { "" });
        let wrapper = format!(
            "#!/bin/sh\nfor script; do :; done\nsed '{edit}' \"$script\" >\"$TMPDIR/probe.sh\"\n\
            exec '{}' {flags} \"$TMPDIR/probe.sh\"\n",
            real.display()
        );
        self.0.write(&format!("bin/{shell}"), wrapper);
    }

    fn with_bash(line: &str) -> Machine {
        Machine::with(&[("bash", line), ("zsh", ""), ("dash", "")])
    }

    fn shdrift(&self, script: &str, args: &[&str]) -> Outcome {
        let project = Project::with(&[("a.sh", script)]);
        Outcome::of(project.command(SHDRIFT).args(args).arg("a.sh").env("PATH", self.0.path("bin")))
    }

    fn check(&self, script: &str, shells: &str) -> Value {
        self.shdrift(script, &["check", "--format=json", "--shell", shells]).json()
    }
}

fn reason(report: &Value) -> &str {
    text(&report["findings"][0]["proof"]["reason"])
}

#[test]
fn a_dash_that_takes_pipefail_does_not_clear_it() {
    let machine = Machine::with(&[("bash", "")]);
    machine.editing("dash", "s/set -o pipefail/set +o noglob/g");
    let report = machine.check("#!/bin/sh\nset -o pipefail\necho ready\n", "sh");
    assert_eq!(summary(&report), ["builtin-option error inconclusive"]);
    assert!(reason(&report).contains("dash here is 0.5.12 with pipefail"), "{report:#}");

    // What the option has no part in is judged as anywhere.
    let report = machine.check("#!/bin/bash\ne=1+2\necho $((e))\n", "sh");
    assert_eq!(summary(&report), ["observed-difference warning differs"]);
}

#[test]
fn a_version_whose_changes_are_not_known_neither_clears_nor_raises() {
    let machine = Machine::with_bash("BASH_VERSION=3.2.57");
    for script in [AGREES, &format!("#!/bin/bash\n{CLEARED_WHOLE}\n")] {
        let report = machine.check(script, "bash,zsh");
        assert_ne!(report["findings"][0]["severity"], "note");
        assert!(reason(&report).contains("the bash here is 3.2.57"), "{report:#}");
    }
    let report = machine.check(&format!("#!/bin/bash\n{UNEXPLAINED}\n"), "bash,zsh");
    assert_eq!(summary(&report), [""; 0]);
    assert!(text(&report["hints"][0]).contains("the bash here is 3.2.57"), "{report:#}");
    assert_eq!(
        report["shells"][0],
        json!({"shell": "bash", "version": "3.2.57", "modelled": "5.2", "target": null, "stand_in": null})
    );
    let shown = machine.shdrift(AGREES, &["check", "--format=short"]).expect_status(1).stdout;
    assert!(shown.contains("Shells: bash 3.2.57, in place of 5.2; zsh 5.9"), "{shown}");
}

#[test]
fn a_near_version_decides_what_its_changes_do_not_touch() {
    let machine = Machine::with_bash("BASH_VERSION=4.4.23");
    assert_eq!(summary(&machine.check(AGREES, "bash")), ["zsh-modifier note same"]);
    let script = format!("#!/bin/bash\n{UNEXPLAINED}\n");
    assert_eq!(summary(&machine.check(&script, "zsh")), ["observed-difference warning differs"]);
    let script = format!("{script}typeset -A m; m=(a 1)\n");
    assert_eq!(summary(&machine.check(&script, "zsh")), [""; 0]);
}

#[test]
fn a_shell_is_asked_for_its_features_whatever_version_it_tells() {
    let machine = Machine::with_bash("shopt -s xpg_echo");
    let report = machine.check("#!/bin/zsh\necho 'a\\tb'\n", "bash");
    assert_eq!(summary(&report), ["echo-escapes warning inconclusive"]);
    assert!(reason(&report).contains("escapes in `echo`"), "{report:#}");

    // No row says which code notices that this `dash` is a bash, so it decides nothing.
    let machine = Machine::with(&[("bash", "")]);
    symlink(real("bash"), machine.0.path("bin/dash")).unwrap();
    let report = machine.check("#!/bin/sh\n[[ a ]] && echo yes\n", "sh");
    assert_eq!(report["findings"][0]["severity"], "error");
    assert!(reason(&report).contains("succeeds in it"), "{report:#}");
}

#[test]
fn an_old_shell_speaks_only_for_syntax_that_it_has() {
    let machine = Machine::with_bash("BASH_VERSION=3.2.57");
    let unclosed = "#!/bin/bash\nif true; then\n  echo a\n";
    assert_eq!(summary(&machine.check(unclosed, "bash")), ["syntax-error error differs"]);
    let report = machine.check(&unclosed.replace("echo a", "echo a |& cat"), "bash");
    assert_eq!(summary(&report), ["unparsed-region note inconclusive"]);
}

#[test]
fn a_missing_shell_hides_nothing_that_the_others_can_show() {
    let machine = Machine::with(&[("zsh", ""), ("dash", "")]);
    let report = machine.check("#!/bin/sh\nif true; then\n  echo a\n", "bash,sh");
    assert_eq!(summary(&report), ["syntax-error error differs"]);
    let machine = Machine::with(&[("bash", ""), ("zsh", "")]);
    let report = machine.check(&format!("#!/bin/bash\n{UNEXPLAINED}\n"), "zsh,sh");
    assert_eq!(summary(&report), ["observed-difference warning differs"]);
}

#[test]
fn a_tool_that_fails_in_every_shell_alike_is_no_agreement() {
    for (tool, code) in [("tr", "tr a-z A-Z"), ("cut", "cut -c 1")] {
        let machine = Machine::with(&[("bash", "PATH=LIB:$PATH"), ("zsh", "PATH=LIB:$PATH")]);
        machine.0.write(&format!("lib/{tool}"), "#!/bin/sh\nexit 101\n");
        let script = format!("#!/bin/bash\nx=$(echo Ab | {code} | cat)\necho \"${{x:l}}\"\n");
        let outcome = machine.shdrift(&script, &["check", "--format=json"]).expect_status(1);
        assert_ne!(outcome.json()["findings"][0]["proof"]["verdict"], "same");
        assert_eq!(outcome.stderr.contains("`tr` does not work"), tool == "tr", "{outcome:#?}");

        let compared =
            machine.shdrift(&script, &["compare", "--format=json"]).expect_status(2).json();
        assert_eq!(compared["verdict"], "inconclusive");
        assert!(text(&compared["reason"]).contains(tool), "{compared:#}");
        // Code that needs no tool is judged as anywhere.
        assert_eq!(summary(&machine.check(AGREES, "bash")), ["zsh-modifier note same"]);
    }
    let missing = Project::empty().shdrift(&["compare", "-c", "no-such-program; echo done"]);
    assert!(missing.expect_status(2).stdout.contains("inconclusive: a program is missing"));
}
