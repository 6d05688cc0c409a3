//! Builtins that a shell lacks, and the dispatch to each builtin's own checks.

use super::context::CheckContext;
use super::{
    arithmetic, arrays, builtin_behaviour, builtin_options, conditions, declarations, echo, facts,
    frame, traps,
};
use crate::base::rule::Rule;
use crate::chain::is_for_any_shell;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::{EmbeddedAs, Site};
use crate::syntax::{Word, is_declaration, is_name};
use crate::targets::{self, Builtin, Dialect, Feature, Shells};

/// Builtins whose names a script may well give to functions of its own.
#[rustfmt::skip]
const EVERYDAY_WORDS: &[&str] = &[
    "print", "where", "functions", "integer", "float", "private", "bye", "limit", "repeat",
    "disable", "sched", "complete", "bind", "caller", "help", "enable", "history", "suspend",
    "logout", "dirs", "-", "strftime", "fc", "chdir",
];

pub fn check(cx: CheckContext) {
    let (site, name) = (cx.site, cx.site.name());
    if site.words().len() > site.arguments().len() + 1
        && site.words()[0].plain() == Some("builtin")
        && let Some(Builtin { shells, advice }) = targets::uneven_builtin("builtin")
        && let Some(diff) = cx.lacking_row(shells)
    {
        let message =
            format!("`builtin` is not found under {}, so the command does not run", diff.wrong);
        diff.report(Rule::BashBuiltin, site.words()[0].span, message, advice);
    }
    if !targets::is_builtin(name) && name != "which" {
        return;
    }
    let suspects = cx.report_count();
    if let Some(builtin) = targets::uneven_builtin(name) {
        missing(cx, name, builtin);
    }
    // Where the builtin is missing, its options need no finding of their own.
    let having = targets::uneven_builtin(name).map_or(Shells::ALL, |builtin| builtin.shells);
    let cx = cx.among(having);
    builtin_options::check(cx);
    match name {
        "[" | "test" => conditions::check(cx),
        "echo" => echo::check_echo(cx),
        "printf" => echo::check_printf(cx),
        "trap" => traps::check(cx),
        "." | "source" => builtin_behaviour::source(cx),
        "alias" => builtin_behaviour::alias(cx),
        "shift" => builtin_behaviour::shift::check(cx),
        _ if is_declaration(name) => declarations::check(cx),
        _ if !cx.is_crossed() => {}
        "unset" => {
            arrays::check_unset(cx);
            declarations::check_unset(cx);
            builtin_behaviour::unset_before_definition(cx);
        }
        "which" | "type" | "jobs" | "pushd" | "popd" | "cd" | "umask" => {
            builtin_behaviour::output(cx)
        }
        "getopts" => builtin_behaviour::getopts(cx),
        "exit" => builtin_behaviour::negative_exit(cx),
        "return" => {
            builtin_behaviour::return_status(cx);
            builtin_behaviour::sourced_test(cx);
        }
        _ => {}
    }
    if cx.is_crossed() && site.words().first().and_then(Word::plain) == Some("command") {
        builtin_behaviour::behind_command(cx);
    }
    // Asked last, since it searches every file that shares the process.
    if cx.report_count() > suspects && site.callee().is_some() {
        cx.state.reported.borrow_mut().truncate(suspects);
    }
}

fn missing(cx: CheckContext, name: &str, Builtin { shells, advice }: Builtin) {
    let site = cx.site;
    let Some(diff) = cx.lacking_row(shells) else { return };
    let is_claimed = cx.intended().is_some_and(|shell| shells.contains(shell))
        || !(cx.running & shells).is_empty();
    // Keys may go to any program's prompt.
    let is_claimed = is_claimed && site.unit.embedded_as() != Some(EmbeddedAs::Keys);
    let has_zsh_flags = name == "print" && site.flags("").has_any("rlPn");
    let is_defined_out_of_sight = EVERYDAY_WORDS.contains(&name)
        && !is_claimed
        && !has_zsh_flags
        && !facts::is_self_contained(site);
    // zsh has bash's completion builtins once `bashcompinit` has run.
    let is_emulated =
        matches!(name, "complete" | "compgen") && site.calls("bashcompinit").next().is_some();
    // A silenced `setopt` is how scripts say "only where there is one". These are silenced for
    // what else they print, and the script needs their effect or their answer.
    let is_needed = matches!(
        name,
        "source"
            | "pushd"
            | "popd"
            | "let"
            | "declare"
            | "typeset"
            | "mapfile"
            | "readarray"
            | "compgen"
            | "print"
            | "where"
            | "whence"
    );
    let is_optional = !is_needed
        && site.command().redirects.iter().any(|it| it.diverts(2))
        && !diff.wrong.iter().any(|shell| site.has_option(shell, "errexit"));
    let is_answer_lost = || site.shrugs_off_failure() && builtin_options::is_only_answer(site);
    if is_defined_out_of_sight
        || is_optional
        || facts::is_tolerated(site) && !is_answer_lost()
        || has_fallback(site, diff.wrong)
        || is_emulated
        || site.has_alias(name)
    {
        return;
    }
    let Some(word) = site.name_word() else { return };
    let is_from_bash = shells.dialects().any(|it| it == Dialect::Bash);
    let rule = if is_from_bash { Rule::BashBuiltin } else { Rule::ZshBuiltin };
    let stops = diff.wrong.iter().all(|shell| site.has_option(shell, "errexit"))
        && !site.is_status_tested();
    let effect =
        if stops { "`set -e` stops the script" } else { "the script goes on without its effect" };
    let message = format!("`{name}` is not found under {}, and {effect}", diff.wrong);
    let is_slight = name == "disown" && !stops && !site.is_status_tested();
    let may_be_emulated = matches!(name, "complete" | "compgen")
        && diff
            .wrong
            .iter()
            .all(|it| it.has(Feature::Emulation) && is_for_any_shell(site.project, site.unit, it));
    let diff = diff
        .slight_if(is_slight, "a script's jobs outlive it all the same")
        .slight_if(may_be_emulated, "users may have run `bashcompinit`, which defines it");
    let mut probe = diff.report(rule, word.span, message, advice);
    if matches!(name, "mapfile" | "readarray") {
        let has_arrays = diff.shells().all_have(Feature::Arrays);
        let shown = if has_arrays { frame::assigned(site) } else { String::new() };
        let words = cx.text(word.span.to(site.words().last().unwrap_or(word).span));
        probe.running(format!("{words} <<END\none\ntwo\nEND\noutcome{shown}"));
    }
    probe.or_running(format!("command -v {name} >/dev/null\noutcome"));
    probe.fixed_by(&[fix_source, fix_mapfile, fix_option, arithmetic::fix_let, echo::fix_print]);
    if let Some(loader) = targets::loader(name) {
        probe.after(loader);
    }
}

/// Whether `a || b` goes on to the wrong shells' own builtin, or comes from it.
fn has_fallback(site: Site, wrong: Shells) -> bool {
    let Some(chain) = facts::chain_with_fallback(site) else { return false };
    let is_theirs = |it: Site| {
        targets::uneven_builtin(it.name())
            .is_some_and(|builtin| (wrong - builtin.shells).is_empty())
    };
    let is_same =
        |it: Site| is_declaration(site.name()) && it.name() == "local" && it.node < site.node;
    chain
        .children()
        .any(|other| other != site && other.subtree().any(|it| is_theirs(it) || is_same(it)))
}

fn fix_source(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "source")?;
    let (file, rest) = site.arguments().split_first()?;
    let has_slash = site.values(file).iter().all(|it| it.with_unknowns_as("").contains('/'));
    let frame = format!("echo 'echo sourced' >library.sh\n{CODE} ./library.sh\noutcome");
    let plan = Plan::new(fault.span, frame).offer(".").unless(
        !has_slash && fault.shells.any_has(Feature::DotDiffersFromSource),
        "zsh's `.` does not look for a bare name where its `source` does",
    );
    let plan = plan.unless(
        !has_slash && site.is_in_build_host(),
        "sh's `.` looks for a bare name only in PATH",
    );
    Some(plan.unless(!rest.is_empty(), "sh's `.` would drop the arguments"))
}

/// `mapfile -t name`
fn fix_mapfile(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let [option, array] = site.arguments() else { return None };
    let name = array.plain().filter(|it| is_name(it) && option.plain() == Some("-t"))?;
    if !matches!(site.name(), "mapfile" | "readarray") {
        return None;
    }
    let line = fault.fresh_name(&format!("{name}_line"));
    let reader =
        format!("while IFS= read -r {line} || [ -n \"${line}\" ]; do {name}+=(\"${line}\"); done");
    let frame = format!("{name}=(stale)\n{CODE} <input\noutcome\nshow \"${{{name}[@]}}\"");
    let inputs =
        [r"printf ' one  two \n\n*\nback\\slash\n' >input", "printf 'unended' >input", ": >input"];
    let plan =
        inputs.into_iter().fold(Plan::new(builtin_options::words_span(site)?, frame), Plan::when);
    Some(plan.offer(format!("{{ {name}=(); {reader}; }}")))
}

/// Options that bash and zsh both have: bash's name, zsh's, and code that shows the effect.
const OPTIONS: &[(&str, &str, &str)] = &[
    ("nullglob", "nullglob", "( show *.none ) 2>/dev/null || show '*.none'"),
    ("dotglob", "globdots", ": >.hidden.txt; show *.txt"),
    ("nocaseglob", "nocaseglob", ": >c3.TXT; show *.TXT"),
];

/// `setopt nullglob` and `shopt -s nullglob`
fn fix_option(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.command().redirects.is_empty())?;
    let words = site.arguments().iter().map(Word::plain).collect::<Option<Vec<_>>>()?;
    let (is_on, names) = match (site.name(), &words[..]) {
        ("shopt", [switch @ ("-s" | "-u"), names @ ..]) => (*switch == "-s", names),
        (command @ ("setopt" | "unsetopt"), names) => (command == "setopt", names),
        _ => return None,
    };
    let find = |name: &&str| {
        let name = name.to_lowercase().replace('_', "");
        OPTIONS.iter().find(|(in_bash, in_zsh, _)| name == *in_bash || name == *in_zsh)
    };
    let options = names.iter().map(find).collect::<Option<Vec<_>>>()?;
    // zsh would undo it when the function returns, and bash would not.
    if site.function().is_some()
        && fault.shells.iter().any(|it| site.has_option(it, "localoptions"))
    {
        return None;
    }
    let switched = |is_on: bool| {
        let (in_bash, in_zsh): (Vec<_>, Vec<_>) = options.iter().map(|it| (it.0, it.1)).unzip();
        let (zsh, bash) = if is_on { ("setopt", "-s") } else { ("unsetopt", "-u") };
        format!(
            "if {}; then {zsh} {}; else shopt {bash} {}; fi",
            Feature::Setopt.shells().test(),
            in_zsh.join(" "),
            in_bash.join(" ")
        )
    };
    let effects: Vec<&str> = options.iter().map(|it| it.2).collect();
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome\n{}", effects.join("\n")));
    Some(plan.when(switched(!is_on)).offer(switched(is_on)))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["whence a"];
    let misses = &["whence() { :; }; whence a", r#"[ -z "$ZSH_VERSION" ] || whence a"#];
    expect(Rule::ZshBuiltin, "zsh under bash", hits, misses);
    let hits = &["x=$(compgen -A function 2>/dev/null || true)"];
    expect(Rule::BashBuiltin, "bash under zsh", hits, &["x=$(compgen -c 2>/dev/null || ls /bin)"]);
}
