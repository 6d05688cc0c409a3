//! Builtins that every shell has, and that do different things.

pub mod failed_redirect;
mod shadowed;
pub mod shift;

use super::context::{CheckContext, Divergence};
use super::facts::has_literal;
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::{Edge, Site, Slot, Unit};
use crate::syntax::{CommandKind, Word, is_name};
use crate::targets::{self, Feature, Shell};

/// zsh's `command` looks only for programs.
pub fn behind_command(cx: CheckContext) {
    let (site, name) = (cx.site, cx.site.name());
    let is_program_too = matches!(
        name,
        "echo" | "printf" | "test" | "[" | "true" | "false" | "pwd" | "kill" | "command" | "which"
    );
    let Some(diff) = cx
        .differing_on(Feature::CommandRunsBuiltins)
        .filter(|_| !is_program_too && targets::is_common_builtin(name))
    else {
        return;
    };
    let span = site.words()[0].span.to(site.words()[1].span);
    let message =
        diff.contrast(span, "runs the builtin", "looks for a program of that name, and finds none");
    let advice = "use `builtin`, or the bare name; under sh, use the bare name";
    diff.report(Rule::BuiltinBehaviour, span, message, advice).trying(&["/usr"]);
}

/// Whether the sourced file may read its arguments, and is given others than the caller's own.
fn needs_arguments(site: Site, arguments: &[Word]) -> bool {
    let reads_them = |unit: &Unit| {
        let is_positional = |name: &&str| {
            *name != "0" && name.starts_with(|c: char| c.is_ascii_digit() || "@*#".contains(c))
        };
        let mut top_level = site.project.sites(unit).filter(|it| it.function().is_none());
        top_level.any(|it| {
            matches!(it.name(), "shift" | "getopts" | "." | "source")
                || it.variables_read().iter().any(is_positional)
        })
    };
    let may_read = |edge: &Edge| edge.unit().is_none_or(|id| reads_them(site.project.unit(id)));
    let are_own = matches!(arguments, [all] if all.sole_parameter().is_some_and(|it| it.is_plain() && it.is_whole_list() && !is_name(it.name)));
    !are_own && (site.edges().next().is_none() || site.edges().any(may_read))
}

pub fn source(cx: CheckContext) {
    let site = cx.site;
    let Some((file, arguments)) = site.arguments().split_first() else { return };
    let spelt = cx.text(site.span());
    if site.name() == "."
        && facts::chain_with_fallback(site)
            .is_some_and(|chain| chain.children().next() == Some(site))
        && site.words().len() == site.arguments().len() + 1
        && site.command().redirects.iter().any(|it| it.diverts(2))
        && let Some(diff) =
            cx.differing_on(Feature::MissingSourceIsFatal).filter(|it| !it.reference_has_it)
    {
        let message = format!(
            "when the file is missing, `.` ends the script under {}, so the fallback never runs",
            diff.sides().0
        );
        let code = format!("{spelt} || echo 'the fallback runs'");
        let advice = "test the file with `[ -r … ]` first";
        diff.report(Rule::BuiltinBehaviour, site.span(), message, advice).running(code);
    }
    if site.name() == "."
        && !arguments.is_empty()
        && file.plain() != Some("--")
        && needs_arguments(site, arguments)
        && let Some(diff) = cx.lacking(Feature::SourceArguments)
    {
        let span = arguments[0].span.to(arguments[arguments.len() - 1].span);
        let message = format!(
            "under {} `.` drops its arguments, so the file sees those of its caller",
            diff.wrong
        );
        let code =
            format!("echo 'echo \"$# arguments\"' > library.sh\n. ./library.sh {}", cx.text(span));
        let advice = "use `set -- …` before it, or a variable";
        diff.report(Rule::SourceArguments, span, message, advice).running(code);
    }
    let Some(name) = file.plain().filter(|name| {
        !name.contains(['/', '~', '*']) && site.name() == "." && !name.starts_with('-')
    }) else {
        return;
    };
    let feature = Feature::SourceSearchesWorkingFolder;
    // A host starts in a known folder, so a hidden file or one of the project is meant to be there.
    let is_meant_here = site.is_in_build_host()
        && (name.starts_with('.') || site.edges().any(|it| it.unit().is_some()));
    let diff = if is_meant_here { cx.lacking(feature) } else { cx.differing_on(feature) };
    let Some(diff) = diff.filter(|it| it.reference_has_it) else { return };
    let message = format!(
        "under {} `.` looks for `{name}` only in PATH, and not in the working folder",
        diff.wrong
    );
    diff.report(Rule::SourceLookup, file.span, message, format!("use `./{name}`"))
        .after(format!("echo 'echo found' > {name}"))
        .running(spelt)
        .fixed_by(&[fix_source_lookup]);
}

/// Scripts expand aliases under zsh and sh, and under bash only with `expand_aliases`.
pub fn alias(cx: CheckContext) {
    let site = cx.site;
    if !cx.is_crossed()
        || site.unit.shebang.is_none()
        || site.project.sourcing_sites(site.unit).next().is_some()
    {
        return;
    }
    for word in site.arguments() {
        let text = word.leading_text().0;
        let Some((name, _)) = text.split_once('=') else { continue };
        let is_later_use =
            |it: &Site| it.node > site.node && it.lineage().last() != site.lineage().last();
        let is_bare = |it: &Site| it.words().first().and_then(Word::plain) == Some(name);
        let mut uses = site
            .calls_in_unit(name)
            .filter(is_bare)
            .chain(site.definitions(name).filter(|it| it.unit.id == site.unit.id));
        let Some(using) = uses.find(is_later_use) else { continue };
        let at_use = CheckContext { site: using, ..cx };
        let Some(diff) = at_use.differing_on(Feature::AliasesInScripts) else { continue };
        let span = using.name_word().map_or(using.span(), |it| it.span);
        let (with, without) = Feature::AliasesInScripts.sides();
        let message = format!(
            "`{name}` is an alias here under {with}; {without} does not expand aliases in a script"
        );
        let code = format!("{}\n{}\noutcome", cx.text(site.span()), frame::spelt(using));
        diff.report(Rule::AliasExpansion, span, message, "use a function").running(code);
    }
}

/// Builtins whose output the script reads, and that print something else in each shell.
pub fn output(cx: CheckContext) {
    let site = cx.site;
    if site.name() == "which" && shadowed::check_which(cx) {
        return;
    }
    let flags = site.flags("");
    let is_substituted = matches!(site.slot(), Slot::Substitution(_));
    let checks_status = site.parent().is_some_and(|it| {
        is_substituted
            && it.is_status_tested()
            && it.words().is_empty()
            && it.command().simple().is_some()
    });
    const QUIET: &str = "prints nothing in a script";
    let (feature, with, without, advice) = match site.name() {
        _ if !facts::is_output_read(site) => return,
        "which"
            if site.words().len() == site.arguments().len() + 1
                && !checks_status
                && expects_absence(site) =>
        {
            (
                Feature::WhichBuiltin,
                "prints \"not found\", or a function's text, to standard output",
                "prints a path or nothing",
                "use `command -v`",
            )
        }
        "type"
            if flags.flags.is_empty()
                && (cx.involved() - Feature::TypeNamesOrigin.shells())
                    .any_has(Feature::TypeFailsToStdout)
                && expects_wording(site) =>
        {
            (
                Feature::TypeFailsToStdout,
                "prints \"not found\" to standard output",
                "prints nothing for a missing command",
                "use `command -v`",
            )
        }
        "type" if flags.has('p') || flags.flags.is_empty() && expects_wording(site) => (
            Feature::TypeNamesOrigin,
            "words its answer in zsh's way, and prints failures to standard output",
            "words it in another way",
            "use `command -v`, or `typeset -f` for a function; under sh, use `command -v`",
        ),
        // At a prompt, zsh does list its jobs there.
        "jobs" if is_substituted && site.unit.shebang.is_some() => (
            Feature::JobsInSubstitution,
            "lists the jobs",
            "lists nothing, since a substitution has no jobs",
            "collect each `$!` in a variable",
        ),
        "pushd" | "popd" if !is_substituted => {
            (Feature::PrintsNewFolder, "prints the stack", QUIET, "add `>/dev/null`")
        }
        "cd" if site.arguments().first().and_then(Word::plain) == Some("-") => {
            (Feature::PrintsNewFolder, "prints the folder", QUIET, "use `cd \"$OLDPWD\"`")
        }
        _ => return,
    };
    let Some(diff) = cx.differing_on(feature) else { return };
    let message = diff.contrast(site.span(), with, without);
    let code = cx.text(site.span());
    let mut probe = diff.report(Rule::BuiltinBehaviour, site.span(), message, advice);
    probe.fixed_by(&[fix_which]);
    match site.name() {
        "jobs" => probe.running(format!(
            "command sleep 1 &\nvalue=$({code})\nshow \"${{value:+lists a job}}\"\nkill $!"
        )),
        "pushd" | "popd" | "cd" => {
            probe.after("cd /usr; cd /").running(format!("show \"$({code})\"")).trying(&["/usr"])
        }
        _ => probe.running(format!("show \"$({code})\"")).trying(&["no-such-program", "ls"]),
    };
    for function in
        flags.operands.iter().filter_map(|it| site.definitions(it.plain()?).next()?.function_name())
    {
        probe.after(format!("{function}() {{ :; }}"));
    }
}

/// Whether the script is ready for `which` to find nothing.
fn expects_absence(which: Site) -> bool {
    let Some(user) = which.parent() else { return false };
    let tests_emptiness = |it: Site| it.is_test() && !facts::tests_file(it, "xfe");
    tests_emptiness(user)
        || !user.is_test()
            && user
                .later_siblings()
                .take(1)
                .flat_map(|it| it.subtree().take(4))
                .any(tests_emptiness)
}

/// Whether the script looks at the words of `type`'s answer, or at its mere presence.
fn expects_wording(site: Site) -> bool {
    site.parent().is_some_and(|user| {
        let says = |text| user.subtree().any(|it| has_literal(it, text));
        let knows_both = says("an alias for") || says("is a function") == says("shell function");
        !knows_both || facts::tested_for_text(user).next().is_some()
    })
}

/// Some shells reset `OPTIND` for each call of a function, and others carry on from the last call.
pub fn getopts(cx: CheckContext) {
    let site = cx.site;
    let Some(function) = site.function() else { return };
    let resets = site.all_writes("OPTIND").next().is_some();
    let Some(diff) = cx
        .differing_on(Feature::OptindPersists)
        .filter(|_| !resets && function.callers().nth(1).is_some())
    else {
        return;
    };
    let (with, without) = Feature::OptindPersists.sides();
    let message = format!(
        "{with} does not reset `OPTIND` when the function is called again, so the second call skips its options; {without} do"
    );
    let letter = site
        .arguments()
        .first()
        .and_then(|it| it.leading_text().0.chars().find(char::is_ascii_alphabetic))
        .unwrap_or('a');
    let code = format!(
        "parse() {{ {}; outcome; }}\nparse -{letter} value\nparse -{letter} value",
        cx.text(site.span())
    );
    diff.report(Rule::BuiltinBehaviour, site.span(), message, "add `local OPTIND=1`").running(code);
}

/// `unset -f name` at the top level, to clear the way for the only definition of that name.
pub fn unset_before_definition(cx: CheckContext) {
    let site = cx.site;
    let flags = site.flags("");
    if !flags.has('f') || site.diverts_errors() || site.parent().is_some() {
        return;
    }
    let comes_later = |it: Site| it.unit.id == site.unit.id && it.node > site.node;
    let is_undefined = |word: &&Word| {
        word.plain().is_some_and(|name| {
            site.definitions(name).next().is_some() && site.definitions(name).all(comes_later)
        })
    };
    let Some(word) = flags.operands.iter().find(is_undefined) else { return };
    let diff = cx.differing_on(Feature::UnsetOfMissingFunction).filter(|it| it.reference_has_it);
    let Some(diff) = diff else { return };
    let message = format!(
        "{} is not defined yet, so under {} `unset -f` fails and prints an error",
        cx.quote(word.span),
        diff.wrong
    );
    diff.report(Rule::BuiltinBehaviour, word.span, message, "add `2>/dev/null || true`");
}

/// `(return 0 2>/dev/null)` asks bash whether the file is sourced; zsh and sh always say yes.
pub fn sourced_test(cx: CheckContext) {
    let site = cx.site;
    let is_alone =
        |it: &Site| matches!(it.kind(), CommandKind::Subshell(_)) && it.subtree().len() == 2;
    let Some(subshell) = site
        .parent()
        .filter(is_alone)
        .filter(|it| site.function().is_none() && it.is_status_tested())
    else {
        return;
    };
    let Some(diff) =
        cx.differing_on(Feature::ReturnNeedsCaller).filter(|_| site.unit.shebang.is_some())
    else {
        return;
    };
    if site.lineage().last().is_some_and(|it| it.mentions("ZSH_EVAL_CONTEXT")) {
        return;
    }
    let (with, without) = Feature::ReturnNeedsCaller.sides();
    let message = format!(
        "{} fails outside a sourced file only under {with}; under {without} it always succeeds",
        cx.quote(subshell.span())
    );
    let advice = "under zsh, look for `:file` in `$ZSH_EVAL_CONTEXT`";
    diff.report(Rule::BuiltinBehaviour, subshell.span(), message, advice)
        .running(format!("{}\noutcome", cx.text(subshell.span())));
}

pub fn return_status(cx: CheckContext) {
    let Some(word) = cx.site.arguments().first() else { return };
    let Some(text) = word.plain().filter(|text| text.parse::<u8>().is_err() && *text != "--")
    else {
        return;
    };
    let meaning =
        |it: Shell| [Feature::ArithmeticStatus, Feature::NegativeStatus].map(|that| it.has(that));
    let matters =
        |it: &Divergence| it.shells().any_has(Feature::ArithmeticStatus) || text.starts_with('-');
    let Some(diff) = cx.differing(meaning).filter(matters) else { return };
    let message = format!(
        "a status of {} is not a number from 0 to 255, and {} and {} make different things of it",
        cx.quote(word.span),
        diff.meant(),
        diff.wrong
    );
    let code = format!("within() {{ {}; }}\nwithin\necho \"status $?\"", cx.text(cx.site.span()));
    let advice = "return a number from 0 to 255";
    diff.report(Rule::BuiltinBehaviour, word.span, message, advice).running(code);
}

pub fn negative_exit(cx: CheckContext) {
    let is_negative = |word: &&Word| {
        word.plain().is_some_and(|it| it.parse::<i32>().is_ok_and(|status| status < 0))
    };
    let Some(word) = cx.site.arguments().first().filter(is_negative) else { return };
    let Some(diff) = cx.differing_on(Feature::NegativeStatus) else { return };
    let message =
        format!("{} rejects a negative status with an error, and exits with 2", diff.sides().1);
    let code = format!("( {} )\necho \"status $?\"", cx.text(cx.site.span()));
    let advice = "exit with a number from 0 to 255";
    diff.report(Rule::BuiltinBehaviour, word.span, message, advice).running(code);
}

/// `. name`, where the name is one of the project's files and not one in `PATH`.
fn fix_source_lookup(fault: Fault) -> Option<Plan> {
    fault.site.edges().find_map(|edge| edge.unit())?;
    let name = fault.text(fault.span);
    let plan = Plan::new(fault.span, format!("echo 'echo sourced' >{name}\n. {CODE}"));
    Some(plan.changing_arguments().offer(format!("./{name}")))
}

/// zsh's `which` is a builtin, and `command` passes it over for the program that bash runs.
fn fix_which(fault: Fault) -> Option<Plan> {
    let name = fault
        .site
        .name_word()
        .filter(|it| it.plain() == Some("which") && fault.site.arguments().len() == 1)?;
    let frame = format!(
        "helper() {{ :; }}\nfor asked in ls no-such-program helper cd; do show \"$({CODE} $asked)\"; done"
    );
    Some(Plan::new(name.span, frame).offer("command which"))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["command cd /", r#"[ -n "$(which a)" ]"#, r#"test -n "$(which a)""#];
    let misses = &["command echo", r#"[ -x "$(which a)" ]"#];
    expect(Rule::BuiltinBehaviour, "bash under zsh", hits, misses);
    expect(Rule::BuiltinBehaviour, "bash under sh", &[r#"test -n "$(type a)""#], &["type a"]);
    let misses = &["f() { :; }; unset -f f", "unset -f f", "unset -f f 2>/dev/null; f() { :; }"];
    expect(Rule::BuiltinBehaviour, "bash under zsh", &["unset -f f; f() { :; }"], misses);
}
