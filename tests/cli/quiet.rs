//! Working code that looks like a fault, beside the fault that it looks like.

use crate::support::{Outcome, Project};

/// The rules that a script breaks, after its own shell has shown whether it `works`.
fn rules_broken(shell: &str, code: &str, works: bool) -> Vec<String> {
    let project = Project::with(&[("script", &format!("#!/usr/bin/env {shell}\n{code}\n"))]);
    let run = Outcome::of(project.command(shell).arg("script"));
    assert_eq!(run.stderr.is_empty() && run.status == Some(0), works, "{code}: {run:#?}");
    let findings = project.check(&["--no-run"]).json()["findings"].as_array().unwrap().clone();
    findings.iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
}

fn assert_quiet(shell: &str, scripts: &[&str]) {
    for code in scripts {
        assert_eq!(rules_broken(shell, code, true), [""; 0], "{code}");
    }
}

#[test]
fn text_that_is_never_put_together_is_not_blamed() {
    assert_quiet(
        "bash",
        &[
            "eval -- 'list=(a b)'",
            "pick() { printf -v \"$1\" list; }\nf() { local n; pick n; eval \"echo \\${#$n[@]}\"; }\nf",
            "f() { [ \"$1\" = -r ] && return; eval \"echo \\${#a_$1_b[@]}\"; }\nf -r; f x",
            "pick() { printf -v \"$1\" 7; }\nf() { local n; pick n; eval \"exec 8>&1 $n>&$n\"; }\nf",
            "for n in 1 2; do c+=\"(echo $n)\"; [ $n = 1 ] && c+='& ' || c+='; '; done\nbash -c \"$c\"",
        ],
    );
    assert_quiet("dash", &["f() { trap \"echo >&$1\" EXIT; }\nf \"$(echo 1 | cat)\""]);
}

#[test]
fn a_fault_in_joined_text_is_still_found() {
    let joined = "code='echo ${HOME:s/a/b/}'\neval \"true; $code\"";
    assert_eq!(rules_broken("bash", joined, false), ["zsh-modifier"]);
    assert_eq!(rules_broken("bash", "eval -- 'echo ${(U)HOME}'", false), ["zsh-parameter-flag"]);
    assert_eq!(rules_broken("dash", "n=list; eval \"$n=(a b)\"", false), ["array-syntax"]);
    assert_eq!(
        rules_broken("bash", "n=a; eval \"if true; then echo $n\"", false),
        ["unparsed-region"]
    );
    let foreign = "for name in A B; do dash -c \"echo \\${$name,,}\" || exit; done";
    assert_eq!(rules_broken("bash", foreign, false).len(), 1);
}

#[test]
fn modifiers_with_unusual_delimiters_are_no_offsets() {
    assert_quiet(
        "zsh",
        &["a=/b/c/d@e\necho ${a:gs:@::} ${a:s:b:c} ${a:s_b_c} ${a:F[2]h} ${a:F:2:h} ${a:W:/:t}"],
    );
    let offset = "a=abc; from=1; echo ${a:from:1}";
    assert_eq!(rules_broken("zsh", offset, false), ["substring-offset"]);
    assert_eq!(rules_broken("bash", "a=b@c; echo ${a:gs:@::}", false), ["zsh-modifier"]);
}

#[test]
fn asking_what_printf_can_do_is_no_fault() {
    assert_quiet(
        "dash",
        &[
            "if [ \"$(printf '\\x41')\" != A ]; then echo octal; fi",
            "if printf '%(%Y)T\\n' 0 2>/dev/null; then exit; fi",
        ],
    );
    assert_eq!(rules_broken("dash", "printf '%(%Y)T\\n' 0", false), ["printf-format"]);
}

#[test]
fn a_feature_that_was_tried_first_is_no_fault() {
    assert_quiet(
        "dash",
        &[
            "(shopt) 2>/dev/null\nif [ $? -eq 0 ]; then shopt -s nullglob; fi",
            "can() { (shopt) >/dev/null 2>&1; }\nif can; then pushd /; fi",
            "if dash -c 'let 1' 2>/dev/null; then let a=1; fi",
            "if set -o | grep -q posix; then set -o posix; fi",
            "case $(echo -e) in -e) ;; *) echo -e a ;; esac",
        ],
    );
    let fallback = "if (shopt) 2>/dev/null; then :; else let a=1; fi";
    assert_eq!(rules_broken("dash", fallback, false), ["bash-builtin"]);
}

#[test]
fn a_handler_that_begins_with_a_plus_is_no_option() {
    assert_quiet("zsh", &["+log() { :; }\ntrap '+log done' EXIT"]);
}
