//! `set -u`: what each bash takes for unset, and the status with which it then stops.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::{facts, frame};
use crate::semantic::{Site, Write, Written, calls, writes_of};
use crate::syntax::{OperatorKind, Parameter, Part, Word, is_declaration, is_name};
use crate::targets::{self, Feature};

/// How many commands after a declaration or a trap are searched for a read.
const SEARCHED_COMMANDS: usize = 400;

/// What every login has in its environment, and what bash sets itself.
const ALWAYS_SET: &[&str] = &[
    "HOME", "PATH", "USER", "LOGNAME", "SHELL", "PWD", "OLDPWD", "IFS", "TERM", "TMPDIR", "PPID",
    "OPTARG", "OPTIND", "LINENO", "REPLY", "PS4", "LANG",
];

pub fn check_word(cx: CheckContext, word: &Word) {
    let mut guarded: Vec<&Part> = Vec::new();
    word.each_part(&mut |part| {
        let Some(parameter) = part.parameter() else { return };
        // `${list[@]+"${list[@]}"}`
        if parameter.operator_kind() == Some(OperatorKind::Alternative) {
            guarded.push(part);
        }
        // With an operator, bash 3.2 has no complaint.
        let is_whole =
            parameter.is_whole_list() && parameter.braced && parameter.operator.is_none();
        match parameter.marks {
            _ if !is_whole || guarded.iter().any(|it| it.span.contains(part.span)) => {}
            "" => empty_list(cx, part, parameter),
            "#" if !parameter.subscripts.is_empty() => count_of_declared(cx, part, parameter.name),
            _ => {}
        }
    });
}

/// `${#list[@]}`, where `declare -a list` is all that has run. From bash 4.3 on, that sets nothing.
fn count_of_declared(cx: CheckContext, part: &Part, name: &str) {
    let site = cx.site;
    let declares = |it: &Write| {
        it.name == name && matches!(it.what, Written::Declared) && it.attributes.contains('a')
    };
    if !site.all_writes(name).any(|it| declares(it.write)) || !site.has_nounset() {
        return;
    }
    let origin = site.emptiness(name).filter(|it| !it.is_guess).and_then(|it| it.origin);
    let Some(declaration) = origin.filter(|it| writes_of(*it).iter().any(declares)) else { return };
    let Some(diff) = cx.unlike_old_bash(|it| !it.has(Feature::DeclaredArrayIsSet)) else { return };
    let message = format!(
        "from bash 4.3 on, line {} leaves `{name}` unset, so `set -u` stops the script at {} unless an element was added",
        declaration.location(declaration.span()).line(),
        cx.quote(part.span)
    );
    let mut probe =
        diff.report(Rule::EmptyArray, part.span, message, format!("give it a value: `{name}=()`"));
    probe.running(format!(
        "set -u\nunset {name}\ndeclare -a {name}\n{}",
        frame::quoted(site, part.span)
    ));
    probe.like("count").subject = Some(format!("#{name}"));
}

fn empty_list(cx: CheckContext, part: &Part, parameter: &Parameter) {
    let (site, name) = (cx.site, parameter.name);
    let is_array = !parameter.subscripts.is_empty();
    let feature = if is_array { Feature::EmptyArrayIsSet } else { Feature::BracedListIsSet };
    if cx.running.all_have(feature) || !site.may_set_option("unset") {
        return;
    }
    let Some((emptiness, diff)) = site
        .emptiness(name)
        .filter(|_| site.has_nounset())
        .and_then(|it| Some((it, cx.lacking(feature)?)))
    else {
        return;
    };
    let subject =
        if is_array { format!("`{name}` is empty") } else { "there are no arguments".to_owned() };
    let origin = emptiness.origin.filter(|it| it.unit.id == site.unit.id);
    let origin = origin.map(|it| format!(", as after line {}", it.location(it.span()).line()));
    let message = format!(
        "under {} `set -u` stops the script at {} when {subject}{}",
        diff.wrong,
        cx.quote(part.span),
        origin.unwrap_or_default()
    );
    let (advice, setup, example) = match parameter.subscripts.first().and_then(Word::plain) {
        Some("@") => {
            (format!("use `${{{name}[@]+\"${{{name}[@]}}\"}}`"), format!("{name}=()"), "array")
        }
        Some(_) => (format!("use `${{{name}[*]-}}`"), format!("{name}=()"), "array"),
        None => (format!("drop the braces: `\"${name}\"`"), "set --".to_owned(), "arguments"),
    };
    let diff = diff.unsure_if(emptiness.is_guess, "it may never be empty here");
    let mut probe = diff.report(Rule::EmptyArray, part.span, message, advice);
    probe.running(format!("set -u\n{setup}\n{}", frame::quoted(site, part.span))).like(example);
    probe.subject = Some(name.to_owned());
}

/// `local name`, which bash 3.2 sets to the empty text, and later versions leave unset.
pub fn check_declaration(cx: CheckContext) {
    let site = cx.site;
    let Some(function) = site.function().filter(|_| {
        is_declaration(site.name()) && site.may_set_option("unset") && site.words().len() > 1
    }) else {
        return;
    };
    for write in writes_of(site) {
        let name = write.name.as_str();
        if !matches!(write.what, Written::Declared)
            || !write.is_local
            || !write.attributes.is_empty()
        {
            continue;
        }
        let later = || site.later_in_scope().take(SEARCHED_COMMANDS);
        let sets = |it: Site| it.writes_inside(name).any(|write| write.site == it);
        // Most are followed by a plain assignment.
        let is_assigned = |it: Site| sets(it) && !it.reads(name) && it.parent() == site.parent();
        let first = later().find(|it| is_assigned(*it) || it.reads(name));
        let Some(reader) = first.filter(|it| needs(*it, name)) else { continue };
        let is_set_between = later()
            .take_while(|it| it.node < reader.node)
            .any(|it| sets(it) && !it.contains(reader));
        // After `[ … ] && name=value`, a test of it shows that the author expects it to be empty.
        let is_expected = || facts::tested_for_text(reader).any(|it| it.mentions(name));
        let names_it = |it: Site| {
            it != site && it.arguments().iter().any(|it| it.constant().is_some_and(|it| it == name))
        };
        let is_reached = || {
            let writes = reader.reaching(name).assignments;
            writes.iter().any(|it| it.site == site)
                && writes.iter().all(|it| it.site.function() == Some(function))
        };
        let is_unset = (!is_set_between && (sets(reader) || !reader.is_in_loop()) || is_expected())
            && is_reached()
            && !function.subtree().any(|it| names_it(it) && !sets(it))
            && !facts::may_be_set_unseen(reader, name)
            && reader.has_nounset();
        let found = is_unset.then(|| {
            CheckContext { site: reader, ..cx }
                .unlike_old_bash(|it| !it.has(Feature::DeclarationSetsEmpty))
        });
        let Some(diff) = found.flatten() else { continue };
        let keyword = site.name();
        let message = format!(
            "from bash 4.0 on, `{keyword} {name}` leaves it unset, so `set -u` stops the script on line {}",
            reader.location(reader.span()).line()
        );
        diff.report(
            Rule::BashBehaviour,
            write.span,
            message,
            format!("give it a value: `{keyword} {name}=`"),
        )
        .running(format!("set -u\nwithin() {{ {keyword} {name}; show \"${name}\"; }}\nwithin"))
        .like("local");
    }
}

/// Whether the command's own words stop it under `set -u` if the variable has no value.
fn needs(site: Site, name: &str) -> bool {
    let is_read = |it: &Parameter| it.name == name && !it.is_whole_list();
    facts::any_parameter(site, is_read)
        && !facts::any_parameter(site, |it| is_read(it) && !it.stops_if_unset())
}

pub fn check_exit_trap(cx: CheckContext) {
    let site = cx.site;
    let is_exit = |word: &Word| matches!(word.constant().as_deref(), Some("EXIT" | "0" | "exit"));
    let operands = Some(site).filter(|it| it.name() == "trap").map(|it| it.flags("").operands);
    let Some([handler, conditions @ ..]) = operands else { return };
    let is_reset = handler.constant().is_some_and(|it| it.is_empty() || it == "-");
    let is_at_risk = !cx.running.all_have(Feature::AbortKeepsStatus)
        && !is_reset
        && conditions.iter().any(is_exit)
        && facts::is_self_contained(site)
        && site.has_errexit();
    if !is_at_risk {
        return;
    }
    let later = calls::first_in_shell(SEARCHED_COMMANDS, site.after());
    let later = later
        .into_iter()
        .take_while(|it| it.name() != "trap" || !it.arguments().iter().any(is_exit));
    let mut found = later.filter(|it| !it.is_in_subshell()).filter_map(|reader| {
        let name = reader.variables_read().into_iter().find(|it| is_first_need(reader, it))?;
        let requires =
            |it: &Parameter| it.name == name && it.operator_kind() == Some(OperatorKind::Require);
        let stops = reader.has_nounset() || facts::any_parameter(reader, requires);
        (stops && reader.has_errexit()).then_some((reader, name))
    });
    let Some((reader, name)) = found.next() else { return };
    let Some(diff) = cx.lacking(Feature::AbortKeepsStatus) else { return };
    let message = format!(
        "without `${name}` the script stops on line {}; under {} this trap then makes its status 0",
        reader.location(reader.span()).line(),
        diff.wrong
    );
    let advice = format!("test it before the trap is set: `: \"${{{name}:?}}\"`");
    let missing = if is_name(name) { format!("unset {name}") } else { "set --".to_owned() };
    diff.report(Rule::ExitTrapStatus, site.span(), message, advice).running(format!(
        "(\nset -eu\n{missing}\ntrap : EXIT\n: \"${name}\"\n)\necho \"status $?\""
    ));
}

/// Whether the value has to come from outside the script, and no earlier command has looked at it.
fn is_first_need(reader: Site, name: &str) -> bool {
    let is_argument = name.parse().is_ok_and(|it: u8| it > 0) && reader.function().is_none();
    let is_from_shell = ALWAYS_SET.contains(&name) || targets::uneven_variable(name).is_some();
    let is_from_outside = is_argument
        || is_name(name)
            && name != "_"
            && !is_from_shell
            && reader.all_writes(name).next().is_none();
    let looks_at_it = |it: Site| match it.function() {
        Some(_) => !is_argument && it != reader && it.reads(name),
        None => it.node < reader.node && (it.reads(name) || is_argument && it.reads("#")),
    };
    is_from_outside && needs(reader, name) && !reader.project.sites(reader.unit).any(looks_at_it)
}

#[cfg(test)]
mod tests {
    use super::super::expect;
    use super::*;

    fn under_nounset(rule: Rule, targets: &str, hits: &[&str], misses: &[&str]) {
        let strict =
            |all: &[&str]| all.iter().map(|it| format!("set -eu\n{it}")).collect::<Vec<_>>();
        let (hits, misses) = (strict(hits), strict(misses));
        expect(
            rule,
            targets,
            &Vec::from_iter(hits.iter().map(String::as_str)),
            &Vec::from_iter(misses.iter().map(String::as_str)),
        );
    }

    #[test]
    fn an_array_that_some_path_leaves_empty() {
        let hits = [
            r#"a=(); [ -t 1 ] && a+=(-v); run "${a[@]}""#,
            r#"a=(); f() { [ -t 1 ] && a+=(-v); :; }; g() { run "${a[*]}"; }; f; g"#,
            r#"f() { local -a a; for x in "${a[@]}"; do :; done; }"#,
            r#"a=(); while read -r x; do a+=("$x"); done; run "${a[@]}""#,
            r#"a=(); for x; do a+=("$x"); done; run "${a[@]}""#,
            r#"a=(); for x in 1 2; do [ -f $x ] || continue; a+=($x); done; run "${a[@]}""#,
            r#"a=(); if [ ${#a[@]} = 0 ]; then echo none; fi; run "${a[@]}""#,
            r#"[ $# -ge 1 ] || exit; shift; a=("$@"); run "${a[@]}""#,
            r#"a=($(grep -l x ./*.c || :)); run "${a[@]}""#,
            r#"shopt -s nullglob; a=(*.txt); run "${a[@]}""#,
            r#"a=(); b=("${a[@]:1}" x); b=(); run "${b[@]}" "${b[@]}""#,
        ];
        let misses = [
            r#"a=(); a+=(-v); run "${a[@]}""#,
            r#"a=(); f() { a+=(-v); }; f; run "${a[@]}""#,
            r#"a=(); for x in 1 2; do a+=($x); done; run "${a[@]}""#,
            r#"a=(); [ -t 1 ] && a+=(-v); run ${a[@]+"${a[@]}"} "${a[*]:-}" ${#a[@]} "${!a[@]}""#,
            r#"a=(); [ -t 1 ] && a+=(-v); [ ${#a[@]} = 0 ] || run "${a[@]}""#,
            r#"a=(); [ -t 1 ] && a+=(-v); n=${#a[@]}; ((n)) && run "${a[@]}""#,
            r#"a=(); [ -t 1 ] && a+=(-v); ((${#a[@]})) || a=(x); run "${a[@]}""#,
            r#"a=(); on=0; if [ -t 1 ]; then a+=(-v); on=1; fi; [ $on = 0 ] || run "${a[@]}""#,
            r#"a=() n=0; f() { a+=("$1"); n=$((n + 1)); }; run || f x; [ $n = 0 ] || run "${a[@]}""#,
            r#"a=(); fill() { eval "$1=(x)"; }; fill a; run "${a[@]}""#,
            r#"[ $# -ge 2 ] || exit; shift; a=("$@"); run "${a[@]}""#,
            r#"f() { local a=("$@"); run "${a[@]}"; }; f x"#,
            r#"a=(*.txt); b=($(mine)); run "${a[@]}" "${b[@]}""#,
            r#"a=(); set +u; run "${a[@]}""#,
        ];
        under_nounset(Rule::EmptyArray, "macos", &hits, &misses);
    }

    #[test]
    fn the_count_of_an_array_that_is_only_declared() {
        let hits = ["declare -a a; [ -t 1 ] && a+=(x); echo ${#a[@]}"];
        let misses = ["declare -a a=(); echo ${#a[@]}", "declare -a a; a+=(x); echo ${#a[@]}"];
        under_nounset(Rule::EmptyArray, "linux and alpine", &hits, &misses);
    }

    #[test]
    fn braced_arguments_that_can_be_missing() {
        let hits = [r#"run "${@}""#, r#"f() { shift; run "${*}"; }; f a"#];
        let misses = [r#"run "$@" "${@:2}""#, r#"f() { run "${@}"; }; f a"#, r#"x=$1; run "${@}""#];
        under_nounset(Rule::EmptyArray, "macos", &hits, &misses);
    }

    #[test]
    fn a_local_that_is_read_before_it_is_set() {
        let hits = [
            r#"f() { local x; for y; do x="$x$y"; done; }; f"#,
            r#"f() { local x; [ -t 1 ] && x=a; [ -n "$x" ] && run; }; f"#,
        ];
        let misses = [
            r#"f() { local x; x=$(run); run "$x"; }; f"#,
            r#"f() { local x; run "${x-}"; }; f"#,
            r#"g() { x=1; }; f() { local x; g; run "$x"; }; f"#,
            r#"f() { local x; fill x; run "$x"; }; f"#,
            r#"f() { local x; while read -r x; do [ -n "$x" ] && run; done; }; f"#,
        ];
        under_nounset(Rule::BashBehaviour, "linux and alpine", &hits, &misses);
    }

    #[test]
    fn an_exit_trap_before_a_variable_of_the_environment() {
        let hits = [
            r#"trap 'rm -f a' EXIT; run "$TOKEN""#,
            r#"f() { run "$TOKEN"; }; trap 'rm -f a' EXIT; f"#,
            r#"set +u; trap 'rm -f a' EXIT; x=${1:?usage}"#,
        ];
        let misses = [
            r#": "${TOKEN:?}"; trap 'rm -f a' EXIT; run "$TOKEN""#,
            r#"trap 'rm -f a' EXIT; x=1; run "$HOME" "$x" "${TOKEN-}""#,
        ];
        under_nounset(Rule::ExitTrapStatus, "macos", &hits, &misses);
    }
}
