//! Questions to the model, each about the command `here` in a project held in memory.

use super::{Project, Site, Supposition};
use crate::chain::fixture;
use crate::targets::{Dialect, Shells};

/// Each case is a fixture, and the answer that `ask` must give.
#[track_caller]
fn expect(cases: &[(&str, &str)], ask: impl Fn(Site) -> String) {
    for (text, expected) in cases {
        let project = fixture::project(&format!("#!/bin/bash\n{text}\n"));
        assert_eq!(ask(named(&project, "here")), *expected, "in:\n{text}");
    }
}

fn named<'p>(project: &'p Project, name: &str) -> Site<'p> {
    let mut sites = project.units.iter().flat_map(|unit| project.sites(unit));
    sites.find(|site| site.name() == name).expect("the fixture has the command")
}

fn names<'p>(sites: impl IntoIterator<Item = Site<'p>>) -> String {
    sites.into_iter().map(Site::name).collect::<Vec<_>>().join(" ")
}

const ALL: &str = "bash, zsh and sh";

#[test]
fn guards_keep_shells_away() {
    let cases = [
        ("if [[ $BASH_VERSION =~ ^[45] ]]; then here; fi", "bash"),
        ("if (( ${#ZSH_VERSION} <= 0 )); then :; else here; fi", "zsh and sh"),
        ("[ -n \"$ZSH_VERSION\" ] || return; here", "zsh"),
        ("[ -n $ZSH_VERSION ] && here", ALL),
        ("die() { echo no; exit 1; }; test \"$BASH\" || die; here", "bash"),
        ("f() { [ -n \"$ZSH_VERSION\" ] && return 1; :; }; f || here", "zsh"),
        ("f() { here; }; command -v setopt && f", "zsh"),
        ("case $(ps -p $$ -o comm=) in *zsh) ;; *) here ;; esac", "bash and sh"),
        ("sh=other; [ \"$ZSH_NAME\" ] && sh=zsh; [ $sh = zsh ] || here", "bash and sh"),
        ("[ \"$ZSH_NAME\" ] && [ -f x ] && has=1; [ -n \"$has\" ] || here", ALL),
        (
            "name() { if [ \"$ZSH_NAME\" ]; then echo z; else echo b; fi; }; [ $(name) = z ] && here",
            "zsh",
        ),
        ("for x in a; do [ \"$BASH\" ] || continue; here; done", "bash"),
        ("for x in a; do [ \"$BASH\" ] || continue; done; here", ALL),
        ("( [ \"$BASH\" ] || exit ); here", ALL),
        ("[ \"$BASH\" ] && eval here", "bash"),
        (
            ". ./lib.sh; $is_zsh && here\n--- lib.sh\nis_zsh=false; [ \"$ZSH_NAME\" ] && is_zsh=true",
            "zsh",
        ),
        ("init() { z=${ZSH_NAME:+1}; }; f() { [ \"$z\" ] && here; }", "zsh"),
        (
            "name() { local n; [ \"$ZSH_NAME\" ] && n=z; echo \"$n\"; }; [ \"$(name)\" = z ] && here",
            "zsh",
        ),
        (
            ". ./lib.sh; [ \"$BASH\" ] || exit; n=0\n--- lib.sh\nf() { [ \"$n\" = 1 ] && here; }",
            ALL,
        ),
        ("[[ -f x ]] && here", ALL),
        ("debug=0; [ $debug = 1 ] && here", ALL),
        ("exit; here", "no known shell"),
        ("for p in a b; do t && exec $p; done; exit 2; here", "no known shell"),
        (". ./lib.sh; here\n--- lib.sh\n[ \"$BASH\" ] || exec bash \"$0\"", "bash"),
        ("need() { [ \"$ZSH_VERSION\" ] || exit; }; need; here", "zsh"),
        ("[ \"$(uname)\" = Darwin ] && here", "bash and zsh"),
        ("f() { here; }; complete -F f x", "bash"),
        ("f() { here; }; compdef f x; complete -F f x", "bash and zsh"),
        ("f() { COMPREPLY=(); here; }", "bash"),
        ("do_a() { here; }; [ \"$BASH\" ] && do_a; \"do_$1\"", ALL),
    ];
    expect(&cases, |site| site.reach().usual().to_string());
}

#[test]
fn a_test_of_the_version_lets_only_other_versions_in() {
    let cases = [
        ("(( BASH_VERSINFO[0] < 4 )) && here", "bash, but not the usual one"),
        ("(( BASH_VERSINFO[0] > 5 )) && here", "bash, but not the usual one"),
        ("(( BASH_VERSINFO[0] >= 4 )) && here", "bash"),
    ];
    expect(&cases, |site| {
        let usual = Shells::from(Dialect::Bash);
        let remark =
            if (site.exact_reach() & usual).is_empty() { ", but not the usual one" } else { "" };
        format!("{}{remark}", site.reach() & usual)
    });
}

#[test]
fn a_declaration_counts_for_the_shells_that_get_to_it() {
    let cases = [
        ("if t; then declare -A x; else x=a; fi; here", "Associative"),
        ("if ((${BASH_VERSINFO[0]} > 3)); then declare -A x; else x=a; here; fi", "Scalar"),
    ];
    expect(&cases, |site| format!("{:?}", site.shape("x")));
}

#[test]
fn values_come_along_every_path() {
    let cases = [
        ("x=a; x=b; here $x", "b"),
        ("x=a; t && x=b; here $x", "b a"),
        ("if t; then x=a; else x=b; fi; here $x", "b a"),
        ("x=a; if t; then x=b; exit; fi; here $x", "a"),
        ("x=a; (x=b); t | x=c; here $x", "a"),
        ("x=a; while t; do here $x; x=b; done", "a b"),
        ("x=a; while t; do y=$(here $x); x=b; done", "a b"),
        ("g() { x=b; }; f() { local x=a; g; here $x; }", "a b"),
        ("g() { x=b; }; f() { local x=a; here $x; g; }", "a"),
        ("x=a; while t; do x=b; t && break; x=c; done; here $x", "c b a"),
        ("x=a; for y in $(here $x); do x=b; done", "a"),
        ("for x in a b; do here $x; x=c; done", "a b"),
        ("case $1 in a) x=a ;& b) here $x ;; esac", "a $x"),
        ("f() { here $x; }; x=a; f; x=b", "b a"),
        ("f() { here $1; }; f a; f b", "a b"),
        ("x=a; exit; here $x", "a"),
        (". ./lib.sh; here $x\n--- lib.sh\n[ \"$loaded\" ] && return\nx=a", "a"),
    ];
    expect(&cases, |site| {
        site.values(&site.arguments()[0])
            .iter()
            .map(|it| it.outline())
            .collect::<Vec<_>>()
            .join(" ")
    });
}

#[test]
fn an_option_counts_where_every_path_sets_it() {
    let cases = [
        ("setopt shwordsplit; here", "true"),
        ("if t; then setopt shwordsplit; fi; here", "false"),
        ("if t; then setopt shwordsplit; else return; fi; here", "true"),
        ("f() { case $1 in a) setopt shwordsplit ;; *) return ;; esac; here; }", "true"),
        ("[ \"$ZSH_NAME\" ] && setopt shwordsplit; here", "true"),
        ("if [ \"$my_shell\" = z ]; then setopt shwordsplit; fi; here", "true"),
        ("(setopt shwordsplit); here", "false"),
        ("f() { setopt shwordsplit; }; f; here", "true"),
        ("f() { setopt localoptions shwordsplit; }; f; here", "false"),
        ("f() { here; }; emulate sh; f", "true"),
        (". ./lib.sh; here\n--- lib.sh\nsetopt shwordsplit", "true"),
    ];
    expect(&cases, |site| site.has_option(Dialect::Zsh.usual_shell(), "shwordsplit").to_string());
}

#[test]
fn a_status_is_tested_where_it_decides_something() {
    let cases = [
        ("here; t", "false false"),
        ("if here; then t; fi", "true false"),
        ("{ here; t; } || t", "false false"),
        ("{ t; here; } || t", "true false"),
        ("here || true", "true true"),
        ("here || :", "true true"),
    ];
    expect(&cases, |site| format!("{} {}", site.is_status_tested(), site.shrugs_off_failure()));
}

#[test]
fn a_status_comes_from_the_command_before() {
    let cases = [
        ("a; b; here", "b"),
        ("a && rc=0 || here", "a"),
        ("a; if here; then b; fi", "a"),
        ("a && b; here", ""),
    ];
    expect(&cases, |site| names(site.status_giver()));
}

#[test]
fn what_follows_ends_at_a_sure_exit() {
    let cases = [
        ("if t; then here; a; else b; fi; c; exit; d", "a c exit"),
        ("die() { exit; }; here; die; a", "die"),
    ];
    expect(&cases, |site| names(site.after()));
}

#[test]
fn a_supposed_result_decides_what_runs() {
    let cases = [
        ("here; rc=$?; if [ $rc -eq 3 ]; then a; else b; fi; c", "a c"),
        ("here; case $? in 0) a ;; 1) b ;; esac; c", "c"),
        ("here; (( $? > 1 )) && exit; a", "exit"),
        ("set -e; here; a", ""),
        ("until here; do a; done; b", "a"),
        ("here; if t; then a; else b; fi", "t a b"),
    ];
    expect(&cases, |site| {
        names(
            Supposition { site, call: None, status: 3, text: None, has_terminal: true }
                .consequences()
                .ran,
        )
    });
}
