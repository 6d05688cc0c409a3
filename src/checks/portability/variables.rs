//! Variables that only some shells set, and `$0`.

use std::path::Path;

use super::context::CheckContext;
use super::facts::{self, has_literal};
use super::spot::{Quoting, Spot};
use super::words::Expansion;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::chain::is_for_any_shell;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::{EmbeddedAs, Site, Written, writes_of};
use crate::syntax::arithmetic::{Operand, OperandKind, Symbol};
use crate::syntax::{
    CommandKind, Condition, OperatorKind, Parameter, Part, Primary, Role, Word, is_name,
    is_name_byte,
};
use crate::targets::{self, Dialect, Feature, Shell, Shells, System};

/// How far after a read its fallback is looked for.
const MOST_LATER_COMMANDS: usize = 5;

/// Says whether the variable is one of a shell's own, which no array rule should judge.
pub fn check_read(cx: CheckContext, it: Expansion) -> bool {
    let name = it.parameter.name;
    if name == "0" && cx.is_crossed() {
        dollar_zero(cx, it);
    }
    if targets::uneven_variable(name).is_none() {
        return false;
    }
    // In `tmp$$-$RANDOM` the process id already makes the name unique.
    if name == "RANDOM" && it.place.word.mentions("$") {
        return true;
    }
    let has_fallback = matches!(
        it.parameter.operator_kind(),
        Some(OperatorKind::Default | OperatorKind::AssignDefault)
    ) || it.parameter.operator_kind() == Some(OperatorKind::Alternative)
        && is_presence_test(it);
    let is_own = if has_fallback {
        cx.site.all_writes(name).next().is_some()
    } else {
        check_name(cx, name, it.part.span, it.place.role)
    };
    // A shell with no arrays still rejects a subscript, and zsh numbers bash's captures from 1.
    let is_shifted =
        name == "BASH_REMATCH" && cx.running.iter().any(|it| cx.site.has_option(it, "bashrematch"));
    !(is_own || is_shifted || has_fallback && !cx.running.any_has(Feature::Arrays))
}

/// `${name+x}` asks whether the shell has the variable, and `${ZSH_VERSION:+…}` which shell it is.
fn is_presence_test(it: Expansion) -> bool {
    let has_colon = it.parameter.operator.as_ref().is_some_and(|it| it.symbol.starts_with(':'));
    let name = it.parameter.name;
    !has_colon
        || name.starts_with("BASH")
        || name.starts_with("ZSH")
        || name.starts_with(char::is_lowercase)
}

/// Reports the read of a variable that a running shell leaves empty. True if the script sets it.
pub fn check_name(cx: CheckContext, name: &str, span: Span, role: Role) -> bool {
    let site = cx.site;
    let Some(variable) = targets::uneven_variable(name) else { return false };
    if (cx.running - variable.shells).is_empty() && !cx.is_crossed() {
        return false;
    }
    let is_extended = |what| {
        matches!(what, Written::Array(_))
            && targets::reservation(name)
                .is_some_and(|it| it.shells.all_have(Feature::LowerCaseSpecials))
            && cx.is_written_for(Dialect::Zsh)
    };
    if site.all_writes(name).any(|it| !is_extended(it.write.what)) || site.is_given_by_host(name) {
        return true;
    }
    let Some(diff) = cx.lacking_row(variable.shells) else { return false };
    let is_provided = |shell: Shell| match name {
        "BASH_REMATCH" if site.has_option(shell, "bashrematch") => true,
        "EPOCHSECONDS" | "EPOCHREALTIME" => {
            shell.has(Feature::Modules)
                && (cx.intended() == Some(shell) || site.calls("zmodload").next().is_some())
        }
        _ => has_counterpart(site, name, shell),
    };
    let Some(diff) = diff
        .unless(|it| is_provided(it) || is_made_up_for(site, it) || is_answered_rightly(site, name))
        .filter(|_| is_shells_own(cx, name, variable.shells) && !asks_for_shell(cx, name, role))
    else {
        return false;
    };
    let rule = if is_from_zsh(variable.shells) { Rule::ZshVariable } else { Rule::BashVariable };
    let stops = diff.wrong.iter().any(|shell| site.option(shell, "unset") == Some(false));
    let effect = if stops {
        "so `set -u` stops the script"
    } else {
        "so the script goes on with an empty value"
    };
    let message = format!("`{name}` is not set under {}, {effect}", diff.wrong);
    let prelude = match name {
        "BASH_REMATCH" | "match" | "MATCH" | "mbegin" | "mend" | "MBEGIN" | "MEND" => {
            "[[ abcd =~ (a)(b)(c)(d) ]] 2>/dev/null; "
        }
        "PIPESTATUS" | "pipestatus" => "false | true | true; ",
        "argv" => "set -- a b; ",
        "COPROC" | "COPROC_PID" => "eval 'coproc sleep 1' 2>/dev/null; ",
        _ => "",
    };
    // Values such as paths and process ids differ from run to run.
    let shows = |code: &str| format!("{prelude}value=\"{code}\"\nshow \"${{value:+has a value}}\"");
    let is_second_try = matches!(name, "UID" | "EUID")
        && matches!(site.command().condition(), Some(Condition::Any(_) | Condition::All(_)))
        && !stops;
    let asks_if_run = name == "BASH_SOURCE"
        && site.is_test()
        && site.reads("0")
        && !stops
        && diff.wrong.iter().all(|it| is_for_any_shell(site.project, site.unit, it));
    let diff = diff
        .slight_if(is_second_try, "the test also asks in another way")
        .slight_if(asks_if_run, "the test still finds that the file is sourced");
    let mut probe = diff.report(rule, span, message, variable.advice);
    let spelt = cx.text(span);
    let is_bare = span.len() == name.len();
    probe.running(shows(&format!("{}{spelt}", if is_bare { "$" } else { "" })));
    probe.fixed_by(&[fix_lookup, fix_script_path, fix_special]);
    probe.or_running(format!(
        "# {spelt}\nwithin() {{ {prelude}show \"${{{name}+is set}}\"; }}\nwithin",
        spelt = spelt.replace('\n', " ")
    ));
    false
}

fn is_from_zsh(owners: Shells) -> bool {
    owners.dialects().eq([Dialect::Zsh])
}

/// Whether the name can only mean the shell's variable, and not one from the environment or
/// from a file that is out of sight.
fn is_shells_own(cx: CheckContext, name: &str, owners: Shells) -> bool {
    let is_distinctive = name.starts_with("BASH")
        || name.starts_with("ZSH_")
        || name.starts_with("func") && name != "functions"
        || matches!(name, "pipestatus" | "PIPESTATUS" | "FUNCNAME" | "RANDOM" | "SRANDOM")
        || matches!(name, "UID" | "EUID" | "OSTYPE" | "SECONDS" | "EPOCHSECONDS");
    let is_lower_case = name.starts_with(|c: char| c.is_ascii_lowercase());
    is_distinctive
        || cx.intended().is_some_and(|shell| owners.contains(shell))
        || cx.intended().is_none()
            && !(owners & cx.running).is_empty()
            && !is_lower_case
            && !is_from_zsh(owners)
        || (is_lower_case || matches!(name, "HOSTNAME" | "HOSTTYPE" | "MACHTYPE" | "ARGC"))
            && facts::is_self_contained(cx.site)
            && !facts::has_other_free_variable(cx.site, name)
}

/// Whether the read is a test of which shell this is, or of whether it has the variable.
fn asks_for_shell(cx: CheckContext, name: &str, role: Role) -> bool {
    let site = cx.site;
    let is_test = |site: Site| site.is_test() || matches!(site.kind(), CommandKind::Case { .. });
    let is_read = |(part, _): (&Part, _)| {
        part.parameter().is_some_and(|it| it.name == name && it.is_unadorned())
    };
    let tests_presence =
        |site: Site| facts::tested_for_text(site).any(|word| word.flat_parts().any(is_read));
    let is_version =
        matches!(name, "BASH_VERSION" | "ZSH_VERSION" | "ZSH_NAME" | "ZSH_EVAL_CONTEXT" | "BASH");
    let is_under_test = || {
        site.lineage_in_scope().filter_map(Site::parent).any(|it| {
            it.children()
                .next()
                .is_some_and(|first| first.subtree().take(4).any(tests_presence) && first != site)
        })
    };
    is_version
        && (is_test(site) && !facts::tests_file(site, "x")
            || name != "BASH"
            || role == Role::Arithmetic)
        || cx.running.iter().any(|it| targets::identity(name, it).is_some()) && tests_presence(site)
        || is_under_test()
        || site.function().is_some()
            && site
                .condition_where(&|it| tests_presence(it.site) && it.label().is_some_and(|it| it.1))
                .is_some()
}

/// Whether the command only stores the value, and a test of it then stores another, as in
/// `a=$BASH_SOURCE; [ -n "$a" ] || a=$0`.
fn is_made_up_for(site: Site, shell: Shell) -> bool {
    let [write] = &writes_of(site)[..] else { return false };
    let is_whole = matches!(write.what, Written::Scalar(word) if word.sole_parameter().is_some());
    let is_fallback = |later: Site| {
        let mut tests = later
            .subtree()
            .filter(|it| it.is_test() || matches!(it.kind(), CommandKind::Case { .. }));
        tests.next().is_some_and(|it| it.reads(&write.name))
            && later.writes_inside(&write.name).next().is_some()
            || facts::any_parameter(later, |it| {
                it.name == write.name
                    && matches!(
                        it.operator_kind(),
                        Some(OperatorKind::Default | OperatorKind::AssignDefault)
                    )
            })
    };
    is_whole
        && site.option(shell, "unset") != Some(false)
        && site
            .after()
            .take(MOST_LATER_COMMANDS)
            .find(|it| it.mentions(&write.name))
            .is_some_and(is_fallback)
}

/// A shell with no `OSTYPE` is on Linux, so an empty one does for a test of other systems.
fn is_answered_rightly(site: Site, name: &str) -> bool {
    let is_other = |word: &Word| {
        System::named(&site.text(word.span)).is_some_and(|it| it.other_sh().is_some())
    };
    let asks_for_others = match (site.kind(), &site.command().primaries()[..]) {
        (CommandKind::Case { arms, .. }, _) => {
            arms.iter().flat_map(|it| it.patterns).all(|it| is_other(it) || it.plain() == Some("*"))
        }
        (_, [Primary::Binary { right, .. }]) => is_other(right),
        _ => false,
    };
    name == "OSTYPE" && asks_for_others && site.option(site.main_shell(), "unset") != Some(false)
}

/// Whether the same command also reads what `shell` has in its place.
fn has_counterpart(site: Site, name: &str, shell: Shell) -> bool {
    let is_theirs = |it: &Parameter| {
        let owners = targets::uneven_variable(it.name).filter(|it| it.shells.contains(shell));
        let owners = owners.map(|it| it.shells.in_any_version());
        it.name != name && !it.name.ends_with("_VERSION") && owners == Some(shell.any_version())
    };
    let whole =
        site.parent().filter(|it| matches!(it.kind(), CommandKind::AndOr { .. })).unwrap_or(site);
    whole.subtree().take(8).any(|it| facts::any_parameter(it, is_theirs))
}

/// In a function or a sourced file, zsh gives that one's name; bash and sh give the script's.
fn dollar_zero(cx: CheckContext, it: Expansion) {
    let (site, span) = (cx.site, it.part.span);
    let is_sourced = site.unit.embedded_as().is_none_or(|host| host == EmbeddedAs::WrittenFile)
        && site.project.sourcing_sites(site.unit).next().is_some();
    if site.function().is_none() && !is_sourced {
        return;
    }
    let is_unused = |(at, parameter): &(Site, &Parameter)| {
        site.function().is_none() || at.reaching(parameter.name).is_closed
    };
    let statement = site
        .lineage_in_scope()
        .take_while(|it| {
            !matches!(
                it.kind(),
                CommandKind::If { .. } | CommandKind::Group(_) | CommandKind::Case { .. }
            ) && !it.is_loop()
        })
        .last()
        .unwrap_or(site);
    let names = |name| statement.subtree().any(|it| it.reads(name) || has_literal(it, name));
    let is_fallback = || !facts::fallbacks_around(site, span).is_empty();
    let is_adapted = names("ZSH_EVAL_CONTEXT")
        || names("ZSH_ARGZERO")
        || names("BASH_SOURCE") && !(site.function().is_some() && is_fallback());
    // At a prompt, bash has no useful name to put in a message either.
    let is_library = || {
        site.function().is_some() && site.unit.shebang.is_none()
            || cx.running.iter().all(|it| is_for_any_shell(site.project, site.unit, it))
    };
    let is_library_message = matches!(site.name(), "echo" | "printf" | "cat") && is_library();
    if is_adapted || is_library_message || facts::fallbacks_around(site, span).iter().any(is_unused)
    {
        return;
    }
    let Some(diff) = cx.differing_on(Feature::FunctionArgZero) else { return };
    let code = format!("show \"{}\"", cx.text(span));
    let (with, probe) = match site.function() {
        Some(function) => {
            let name = function.function_name().filter(|it| is_name(it)).unwrap_or("within");
            ("is the function's name", format!("{name}() {{ {code}; }}\n{name}"))
        }
        None => (
            "is the sourced file's name",
            format!(": \"$0\"\ncat > library.sh <<'END'\n{code}\nEND\n. ./library.sh"),
        ),
    };
    let advice = "take `${BASH_SOURCE[0]:-$0}` into a variable at the top of the file, and use that; under sh, take `$0` into a variable at the top of the script, or have the caller of a sourced file set one";
    let message = diff.contrast(span, with, "is the name of the script that was started");
    let folder = |it: Site| it.unit.source.real_path.parent().map(Path::to_owned);
    let has_same_folder = site.name() == "dirname"
        && site.function().is_none()
        && site.project.sourcing_sites(site.unit).all(|it| folder(it) == folder(site));
    diff.slight_if(has_same_folder, "both files are in one folder")
        .report(Rule::DollarZero, span, message, advice)
        .running(probe);
}

/// `$UID`, `$HOSTNAME`, `$status` and their like.
fn fix_special(fault: Fault) -> Option<Plan> {
    let spot = Spot::of(fault)?;
    let spelt = fault.text(fault.span);
    let name = match spot.part.parameter() {
        Some(parameter) if parameter.is_plain() => parameter.name,
        None if spot.quoting == Quoting::Arithmetic => &spelt,
        Some(_) | None => return None,
    };
    let form = match name {
        _ if fault.site.all_writes(name).next().is_some() || spot.quoting == Quoting::Regex => {
            return None;
        }
        "UID" => "$(id -ru)",
        "EUID" => "$(id -u)",
        "GID" => "$(id -rg)",
        "EGID" => "$(id -g)",
        "USERNAME" => "$(id -un)",
        // The environment may set these, and the shells then keep its value.
        "HOSTNAME" => "${HOSTNAME:-$(uname -n)}",
        "HOST" => "${HOST:-$(uname -n)}",
        "status" => "$?",
        "ARGC" => "$#",
        _ => return None,
    };
    let span = if spot.part.parameter().is_some() { spot.part.span } else { fault.span };
    Some(Plan::new(span, format!("(exit 3)\n{}", spot.frame())).offer(form))
}

/// `${BASH_SOURCE[0]}`, in a file that is run and in one that is sourced.
fn fix_script_path(fault: Fault) -> Option<Plan> {
    let (spot, parameter) = Spot::expansion(fault)?;
    let is_first = parameter.subscripts.iter().all(|it| it.plain() == Some("0"));
    if parameter.name != "BASH_SOURCE"
        || !is_first
        || !parameter.is_unadorned()
        || parameter.operator.is_some()
    {
        return None;
    }
    let show = format!("show \"{CODE}\"");
    let in_place = if fault.site.function().is_some() {
        format!("located() {{ {show}; }}; located")
    } else {
        show.clone()
    };
    let frame = match !fault.shells.all_have(Feature::NamesSourcedFile) && !fault.is_sourced() {
        true => in_place,
        false => format!("{show}\ncat >library.sh <<'END'\n{in_place}\nEND\n. ./library.sh"),
    };
    let compares = |it: Site| it.is_test() && it.mentions("0");
    let forms = ["${BASH_SOURCE[0]:-$0}", "${BASH_SOURCE:-$0}", "${BASH_SOURCE[0]:-${(%):-%x}}"];
    let plan = Plan::new(spot.part.span, frame).offer_each(forms.map(String::from));
    let plan = plan.unless(
        fault.site.project.sites(fault.site.unit).any(compares),
        "a comparison with `$0` asks whether the file is sourced, and a fallback would always say no",
    );
    Some(plan.unless(
        minds_being_piped(fault),
        "it is empty when the script is piped to bash, and a fallback would hide that",
    ))
}

/// Whether it matters that `BASH_SOURCE` is unset in a script that bash reads from a pipe, while
/// `$0` is `bash`. In a function it is always set, and the folder of either is `.`.
fn minds_being_piped(fault: Fault) -> bool {
    let site = fault.site;
    let is_strict =
        site.has_nounset() || site.possible_options(fault.reference).contains(&("unset", false));
    // `set -u` leaves the substitution empty, which only `cd` takes for `.`.
    let only_finds_folder = site.name() == "dirname"
        && (!is_strict || site.parent().is_some_and(|it| it.name() == "cd"));
    site.function().is_none()
        && !only_finds_folder
        && !fault.is_sourced()
        && !site.project.is_library(site.unit)
}

/// `(( ${+name} ))`, `(( $+commands[name] ))` and `(( $+functions[name] ))`
pub fn fix_lookup(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let CommandKind::Arithmetic(expression) = site.kind() else { return None };
    let expression = expression.arithmetic();
    let [only] = &expression.operands[..] else { return None };
    let is_negated = matches!(only.prefixes[..], [Symbol { text: "!", .. }]);
    let (expansion, unbraced_key) = match &only.kind {
        OperandKind::Joined(parts) => match &parts[..] {
            [name, Operand { kind: OperandKind::Subscript(key), .. }] => (name, Some(key)),
            _ => return None,
        },
        _ => (only, None),
    };
    let OperandKind::Expansion(part) = expansion.kind else { return None };
    let parameter = part.parameter().filter(|it| it.marks == "+" && it.operator.is_none())?;
    if only.prefixes.len() > usize::from(is_negated) || !site.command().redirects.is_empty() {
        return None;
    }
    let (table, plan) =
        (parameter.name, Plan::new(site.span(), format!("{CODE}\noutcome")).when(""));
    let unbraced_key =
        unbraced_key.map(|_| Span { start: part.span.end + 1, end: only.span.end - 1 });
    let Some(key) = parameter.subscripts.first().map(|it| it.span).or(unbraced_key) else {
        let test = format!("[ -{} \"${{{table}+x}}\" ]", if is_negated { 'z' } else { 'n' });
        return is_name(table).then(|| plan.when(format!("unset {table}")).offer(test));
    };
    let key = &*fault.text(Span { start: key.start.min(key.end), ..key });
    let is_word = key.bytes().all(|byte| is_name_byte(byte) || b"-.".contains(&byte));
    // `command -v` also finds what is not a program.
    let is_shadowed = || {
        targets::is_builtin(key) || site.definitions(key).next().is_some() || site.has_alias(key)
    };
    let not = if is_negated { "! " } else { "" };
    match table {
        _ if !is_word => None,
        "commands" if !is_shadowed() => Some(
            plan.when("PATH=/nowhere")
                .when(format!("mkdir -p bin; touch bin/{key}; chmod +x bin/{key}; PATH=$PWD/bin"))
                .offer(format!("{not}command -v {key} >/dev/null")),
        ),
        "functions" => Some(
            plan.when(format!("{key}() {{ :; }}"))
                .offer(format!("{not}typeset -f {key} >/dev/null")),
        ),
        _ => None,
    }
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#": "$FUNCNAME""#];
    expect(Rule::BashVariable, "bash under zsh", hits, &[r#"test  -n  "$BASH_SOURCE""#]);
    expect(Rule::DollarZero, "bash under zsh", &[r#"f() { g "$0"; }"#], &[r#"g "$0""#]);
}
