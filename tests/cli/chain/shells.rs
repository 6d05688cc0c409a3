//! Which shells run each file.

use super::{BASH, ZSH, chain, shells};
use crate::support::Project;

/// The shells of `lib.sh`, whose shebang names zsh, when a bash script holds this code.
#[track_caller]
fn shells_of_library(code: &str, args: &[&str]) -> String {
    let project = Project::with(&[("main.sh", &format!("{BASH}{code}\n")), ("lib.sh", ZSH)]);
    shells(&chain(&project, args), "lib.sh")
}

#[test]
fn the_caller_decides_unless_it_executes_the_file() {
    assert_eq!(shells_of_library(". ./lib.sh", &[]), "bash");
    assert_eq!(shells_of_library("./lib.sh", &[]), "zsh");
    assert_eq!(shells_of_library("nohup env A=1 sh lib.sh &", &[]), "sh");
    assert_eq!(shells_of_library(". ./lib.sh; ./lib.sh", &[]), "bash,zsh");
    assert_eq!(shells_of_library("sh -c '. ./lib.sh'", &[]), "sh");
    assert_eq!(shells_of_library("tmux send-keys -t a '. ./lib.sh' Enter", &[]), "bash,zsh");
}

#[test]
fn what_if_replaces_the_shell_of_all_that_nothing_sources() {
    for code in [". ./lib.sh", "./lib.sh", "zsh lib.sh", ":"] {
        assert_eq!(shells_of_library(code, &["--shell", "sh"]), "sh", "{code}");
    }
    assert_eq!(shells_of_library(". ./lib.sh", &["--shell", "bash,zsh"]), "bash,zsh");
    assert_eq!(shells_of_library("zsh -c '. ./lib.sh'", &["--shell", "sh"]), "zsh");
}

#[test]
fn a_guard_keeps_a_shell_from_a_source() {
    let guarded = [
        r#"[ -n "$ZSH_VERSION" ] && . ./lib.sh"#,
        r#"if [ -n "${BASH_VERSION-}" ]; then :; else . ./lib.sh; fi"#,
        r#"is_zsh() { [ -n "$ZSH_VERSION" ]; }; if is_zsh; then . ./lib.sh; fi"#,
        r#"[ -z "$ZSH_VERSION" ] && return; . ./lib.sh"#,
    ];
    for code in guarded {
        assert_eq!(shells_of_library(code, &["--shell", "bash,zsh"]), "zsh", "{code}");
        assert_eq!(shells_of_library(code, &[]), "zsh", "{code}");
    }
    let unguarded = r#"[ -n "$HOME" ] && . ./lib.sh"#;
    assert_eq!(shells_of_library(unguarded, &["--shell", "bash,zsh"]), "bash,zsh");
}

#[test]
fn a_script_that_starts_itself_again_hands_on_the_new_shell() {
    let code = r#"[ -n "$ZSH_VERSION" ] || exec zsh "$0" "$@"; . ./lib.sh"#;
    assert_eq!(shells_of_library(code, &[]), "zsh");
    assert_eq!(shells_of_library(code, &["--shell", "sh"]), "zsh");
}

#[test]
fn a_file_with_no_shebang_runs_under_the_shell_that_executes_it() {
    // bash runs such a file itself; zsh hands it to /bin/sh.
    let project = Project::with(&[
        ("a.sh", "#!/bin/bash\n./from-bash.sh\n"),
        ("b.sh", "#!/bin/zsh\n./from-zsh.sh\n"),
        ("from-bash.sh", ":\n"),
        ("from-zsh.sh", ":\n"),
        ("loner.sh", ":\n"),
        ("loner.zsh", ":\n"),
    ]);
    let chain = chain(&project, &[]);
    let all = ["from-bash.sh", "from-zsh.sh", "loner.sh", "loner.zsh"];
    assert_eq!(all.map(|path| shells(&chain, path)), ["bash", "sh", "", "zsh"]);
}

#[test]
fn cycles_end() {
    let project = Project::with(&[
        ("entry.sh", "#!/bin/bash\n. ./a.sh\n"),
        ("a.sh", "#!/bin/zsh\n. ./b.sh\n"),
        ("b.sh", "#!/bin/zsh\n. ./a.sh\n"),
        ("ring1.sh", "#!/bin/sh\n. ./ring2.sh\n"),
        ("ring2.sh", ". ./ring1.sh\n"),
        ("self.sh", "#!/bin/zsh\n. \"$0\"\n"),
    ]);
    let all = ["a.sh", "b.sh", "ring1.sh", "ring2.sh", "self.sh"];
    let plain = chain(&project, &[]);
    assert_eq!(all.map(|path| shells(&plain, path)), ["bash", "bash", "sh", "sh", "zsh"]);
    let what_if = chain(&project, &["--shell", "bash"]);
    assert_eq!(all.map(|path| shells(&what_if, path)), ["bash"; 5]);
}

#[test]
fn directives_and_configuration_give_shells() {
    let project = Project::with(&[
        ("shdrift.toml", "[[files]]\npaths = [\"api.sh\"]\nruns-under = [\"bash\", \"zsh\"]\n"),
        ("api.sh", ". ./inner.sh\n"),
        ("inner.sh", ZSH),
        ("claims.sh", "# shdrift shell=zsh\n"),
        ("overrules.sh", "#!/bin/sh\n# shellcheck shell=bash\n"),
    ]);
    let chain = chain(&project, &[]);
    let all = ["api.sh", "inner.sh", "claims.sh", "overrules.sh"];
    assert_eq!(all.map(|path| shells(&chain, path)), ["bash,zsh", "bash,zsh", "zsh", "sh"]);
}
