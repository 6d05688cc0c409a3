//! Builtins that a shell lacks, and the way to the checks of each builtin.

use super::builtin_behaviour::{
    alias, behind_command, getopts, negative_exit, output, return_status, source, sourced_test,
};
use super::look::Look;
use super::{arrays, builtin_options, conditions, declarations, echo, facts, frame, traps};
use crate::base::rule::Rule;
use crate::semantic::Site;
use crate::syntax::{self};
use crate::targets::{self, Builtin};
use crate::targets::{Shell, Shells};

pub fn check(look: Look) {
    let (site, name) = (look.site, look.site.name());
    if site.words().len() > site.arguments().len() + 1
        && site.words()[0].plain() == Some("builtin")
        && let Some(clash) = look.only_in(Shells::BASH_ZSH)
    {
        clash.report(
            Rule::BashBuiltin,
            site.words()[0].span,
            "`builtin` is not found under sh, so the command does not run",
            "use `command`",
        );
    }
    if !targets::is_builtin(name) && name != "which" {
        return;
    }
    let suspects = look.suspects.borrow().len();
    if let Some(builtin) = targets::uneven_builtin(name) {
        missing(look, name, builtin);
    }
    // Where the builtin is missing, its options need no finding of their own.
    let having = targets::uneven_builtin(name).map_or(Shells::ALL, |builtin| builtin.shells);
    let look = Look { admitted: look.admitted & having, ..look };
    builtin_options::check(look);
    match name {
        "[" | "test" => conditions::check_test_command(look),
        "echo" => echo::check_echo(look),
        "printf" => echo::check_printf(look),
        "trap" => traps::check(look),
        "." | "source" => source(look),
        "alias" => alias(look),
        _ if !look.is_crossed() => {}
        "unset" => {
            arrays::check_unset(look);
            declarations::check_unset(look);
        }
        "which" | "type" | "jobs" | "pushd" | "popd" | "cd" | "umask" => output(look),
        "getopts" => getopts(look),
        "exit" => negative_exit(look),
        "return" => {
            return_status(look);
            sourced_test(look);
        }
        _ if syntax::is_declaration(name) => declarations::check(look),
        _ => {}
    }
    if look.is_crossed() && site.words().first().and_then(syntax::Word::plain) == Some("command") {
        behind_command(look);
    }
    // Asked last, since it searches every file that shares the process.
    if look.suspects.borrow().len() > suspects && site.callee().is_some() {
        look.suspects.borrow_mut().truncate(suspects);
    }
}

fn missing(look: Look, name: &str, Builtin { shells, advice }: Builtin) {
    let site = look.site;
    let Some(clash) = look.only_in(shells) else { return };
    let is_everyday_word = matches!(
        name,
        "print"
            | "where"
            | "functions"
            | "integer"
            | "float"
            | "private"
            | "bye"
            | "limit"
            | "repeat"
            | "disable"
            | "sched"
            | "complete"
            | "bind"
            | "caller"
            | "help"
            | "enable"
            | "history"
            | "suspend"
            | "logout"
            | "dirs"
            | "-"
            | "strftime"
            | "fc"
            | "chdir"
    );
    let is_claimed = look.written_for().is_some_and(|shell| shells.contains(shell))
        || look.written_for().is_none() && !(look.running & shells).is_empty();
    let has_zsh_flags = name == "print" && site.flags("").has_any("rlPn");
    let is_defined_out_of_sight =
        is_everyday_word && !is_claimed && !has_zsh_flags && !facts::is_self_contained(site);

    // zsh has bash's completion builtins once `bashcompinit` has run.
    let is_emulated =
        matches!(name, "complete" | "compgen") && site.calls("bashcompinit").next().is_some();
    // A silenced `setopt` is how scripts say "only where there is one".
    let is_setting = matches!(name, "setopt" | "unsetopt" | "emulate" | "shopt" | "zmodload");
    let is_optional = is_setting
        && site.command().redirects.iter().any(|it| it.diverts(2))
        && !clash.wrong.iter().any(|shell| site.has_option(shell, "errexit"));
    if is_defined_out_of_sight
        || is_optional
        || look.is_tolerated()
        || has_fallback(site, clash.wrong)
        || is_emulated
        || site.has_alias(name)
    {
        return;
    }
    let Some(word) = site.name_word() else { return };
    let rule = if shells.contains(Shell::Bash) { Rule::BashBuiltin } else { Rule::ZshBuiltin };
    let stops = clash.wrong.iter().all(|shell| site.has_option(shell, "errexit"))
        && !facts::is_status_tested(site);
    let effect =
        if stops { "`set -e` stops the script" } else { "the script goes on without its effect" };
    let message = format!("`{name}` is not found under {}, and {effect}", clash.wrong);
    let mut probe = clash.report(rule, word.span, message, advice);
    if matches!(name, "mapfile" | "readarray") {
        let shown = if clash.involves(Shell::Sh) { String::new() } else { frame::assigned(site) };
        let words = look.text(word.span.to(site.words().last().unwrap_or(word).span));
        probe.running(format!("{words} <<END\none\ntwo\nEND\noutcome{shown}"));
    }
    probe.or_running(format!("command -v {name} >/dev/null\noutcome"));
    if matches!(
        name,
        "compdef"
            | "compinit"
            | "bashcompinit"
            | "promptinit"
            | "add-zsh-hook"
            | "is-at-least"
            | "vcs_info"
            | "zmv"
            | "zargs"
            | "regexp-replace"
    ) {
        let load = if name == "compdef" {
            "autoload -Uz compinit; compinit -D -u".to_owned()
        } else {
            format!("autoload -Uz {name}")
        };
        probe.after(frame::only_in_zsh(&load));
    }
}

/// Whether `a || b` goes on to the wrong shells' own builtin, or comes from it.
fn has_fallback(site: Site, wrong: Shells) -> bool {
    let Some(chain) = facts::chain_with_fallback(site) else { return false };
    let is_theirs = |it: Site| {
        targets::uneven_builtin(it.name())
            .is_some_and(|builtin| (wrong - builtin.shells).is_empty())
    };
    chain.children().any(|other| other != site && other.subtree().any(is_theirs))
}
