//! Options and operands of builtins that only some shells accept.

use super::context::CheckContext;
use super::facts::has_literal;
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, insert, replace};
use crate::semantic::{Site, Value};
use crate::syntax::{Condition, Flag, Part, PartKind, Primary, Word, is_declaration, is_name};
use crate::targets::{self, Builtin, Dialect, Feature, Shell, Shells, Target};

pub fn check(cx: CheckContext) {
    let (site, name) = (cx.site, cx.site.name());
    let with_value = match name {
        "read" if spelt_for(cx) == Some(Dialect::Zsh) => "du",
        "read" => "adinNptu",
        "set" => "oA",
        "printf" | "exec" => "va",
        "echo" | "[" | "test" => return,
        _ => "",
    };
    let flags = site.flags(with_value);
    let is_reported = flags.flags.iter().any(|flag| {
        if name == "set" && flag.letter == 'o' { set_option(cx, flag) } else { option(cx, flag) }
    });
    if !is_reported {
        operands(cx, flags.operands);
    }
    if name == "set"
        && cx.is_crossed()
        && flags.has('f')
        && has_later_pattern(cx)
        && let Some(diff) =
            cx.differing_by(|it| it.has(Feature::DashFStopsGlobbing) || cx.is_emulating(it))
    {
        let span = flags.get('f').map_or(site.span(), |flag| flag.word.span);
        let message = diff.contrast(span, "turns globbing off", "only skips the start-up files");
        diff.report(Rule::BuiltinOption, span, message, "use `set -o noglob`")
            .after("touch file")
            .running(format!("{}\nshow *", cx.text(site.span())));
    }
}

/// The dialect whose options the command is spelt with. `read -p "Name: "` and `read -n 1` are
/// bash's, whatever the file claims, since zsh would want a variable's name there.
fn spelt_for(cx: CheckContext) -> Option<Dialect> {
    let flags = cx.site.flags("du");
    let is_no_name = |word: &Word| {
        word.constant().is_some_and(|text| {
            !is_name(text.split('?').next().unwrap_or_default()) && !text.starts_with('?')
        })
    };
    let is_bash_read = cx.site.name() == "read"
        && flags.has_any("pn")
        && flags.operands.first().is_some_and(is_no_name);
    let claimed = cx.intended().or(cx.running.first()).map(Shell::dialect);
    if is_bash_read { Some(Dialect::Bash) } else { claimed }
}

fn option(cx: CheckContext, flag: &Flag) -> bool {
    let name = cx.site.name();
    // To other builtins, a word that begins with `+` is an operand.
    if flag.is_plus && name != "set" && !is_declaration(name) {
        return false;
    }
    // Of two meanings of one letter, that of the command's own dialect counts.
    let mut rows = targets::uneven_option(name, flag.letter);
    let is_own = |row: &Builtin| row.shells.usual().dialects().any(|it| Some(it) == spelt_for(cx));
    let Some(row) = rows.clone().find(is_own).or_else(|| rows.next()) else { return false };
    // The letters of a placeholder in embedded text are not the user's.
    if cx.site.unit.is_placeholder(Span { start: flag.word.span.end - 1, ..flag.word.span }) {
        return false;
    }
    let message = format!(
        "`{name}` has no `-{}` of this meaning, so it fails or does something else",
        flag.letter
    );
    report(cx, row.shells, flag.word.span, &message, row.advice)
}

fn set_option(cx: CheckContext, flag: &Flag) -> bool {
    let Some((word, name)) = flag.value.and_then(|word| Some((word, word.plain()?))) else {
        return false;
    };
    let row = targets::set_option(name).or(targets::uneven_builtin("setopt"));
    let Some(Builtin { shells: having, advice }) = row.filter(|_| !name.starts_with(['-', '+']))
    else {
        return false;
    };
    // `(set -o pipefail) 2>/dev/null && set -o pipefail` has asked first.
    let asks = |it: Site| it.name() == "set" && has_literal(it, name) && facts::is_tolerated(it);
    let has_asked = cx
        .site
        .lineage_in_scope()
        .filter_map(Site::parent)
        .take(2)
        .any(|it| it.children().next().is_some_and(|first| first.subtree().take(4).any(asks)));
    let has_later_dash = name == "pipefail"
        && cx
            .site
            .unit
            .whereabouts
            .always(Target::Linux, |it| it.machine.platform.may_have_pipefail);
    !has_asked
        && !has_later_dash
        && report(cx, having, word.span, &format!("`set -o {name}` is an error"), advice)
}

fn operands(cx: CheckContext, operands: &[Word]) {
    let site = cx.site;
    let first = operands.first();
    let text = first.map(|word| word.leading_text().0).unwrap_or_default();
    let span = first.map_or(site.span(), |word| word.span);
    let (feature, span, what, advice) = match site.name() {
        "read" if text.contains('?') => (
            Feature::ReadPromptOperand,
            span,
            "a prompt after `?` is an error",
            "print the prompt with `printf` first",
        ),
        "read" if first.is_none() && !site.flags("adinNptu").has('a') => {
            (Feature::ReadWithoutName, span, "`read` with no name is an error", "name a variable")
        }
        "cd" if operands.len() == 2 && operands.iter().all(|it| it.constant().is_some()) => (
            Feature::CdEditsPath,
            span,
            "`cd` with two arguments does not edit the path",
            "use `cd \"${PWD/old/new}\"`; under sh, spell the path out",
        ),
        "shift" if is_name(&text) && first.is_some_and(|it| it.plain().is_some()) => (
            Feature::ShiftArrays,
            span,
            "`shift` with a name is an error",
            "use `name=(\"${name[@]:1}\")`; under sh, keep the list in the positional parameters",
        ),
        "typeset" | "declare" | "local" | "integer" if text.parse::<u8>().is_ok() => (
            Feature::DeclarationWidth,
            span,
            "a base or width in a declaration is an error",
            "format the number with `printf`",
        ),
        "local" if text == "-" => (
            Feature::LocalDash,
            span,
            "`local -` does not save the options",
            "run the body in a subshell",
        ),
        "kill" => {
            let has_prefix = |it: &&Word| {
                it.plain().is_some_and(|it| it.trim_start_matches('-').starts_with("SIG"))
            };
            let Some(signal) = site.arguments().iter().take(2).find(has_prefix) else { return };
            let what = "a signal's name with `SIG` is an error";
            (Feature::SignalPrefix, signal.span, what, "leave out the `SIG`")
        }
        _ => return,
    };
    report(cx, feature.shells(), span, what, advice);
}

fn effect_of_rejection(site: Site) -> &'static str {
    match () {
        () if site.has_errexit() && !site.ignores_errexit() => {
            "it fails, and `set -e` stops the script"
        }
        () if is_declaration(site.name()) && site.flags("").has('A') => {
            "it fails, and the script goes on with every key as index 0"
        }
        () => "it fails, and the script goes on without its effect",
    }
}

fn report(cx: CheckContext, having: Shells, span: Span, what: &str, advice: &str) -> bool {
    let site = cx.site;
    // An error in a special builtin such as `set` ends zsh and sh, silenced or not.
    let is_fatal = site.name() == "set" && !site.lineage_in_scope().any(Site::starts_subshell);
    let Some(diff) = cx.lacking_row(having).filter(|it| {
        is_fatal || !facts::is_tolerated(cx.site) || !it.is_too_new() && !has_alternative(cx)
    }) else {
        return false;
    };
    let message = match diff.is_too_new() {
        true => diff.named_too_new(
            &format!("`{} {}`", site.name(), cx.text(span)),
            effect_of_rejection(site),
        ),
        false => format!("{what} under {}", diff.wrong),
    };
    let mut probe = diff.report(Rule::BuiltinOption, span, message, advice);
    probe.fixed_by(&[fix_read_prompt, fix_function_test]);
    let words = site
        .words()
        .first()
        .zip(site.words().last())
        .map_or(site.span(), |(first, last)| first.span.to(last.span));
    let prefix = cx.text(Span { start: site.span().start, end: words.end });
    match site.name() {
        "read" => {
            let shown = frame::assigned(site);
            let shown = if !diff.shells().all_have(Feature::Arrays) {
                shown.replace("[@]", "")
            } else {
                shown
            };
            probe.running(format!("{prefix} <<END\nyes please\nEND\noutcome{shown}")).trying(&["1"])
        }
        "kill" => probe.running(format!(
            "kill {} 2147483646 2>&1 | grep -ci 'no such process'",
            cx.text(Span { start: site.arguments()[0].span.start, end: span.end })
        )),
        "wait" | "disown" | "jobs" => {
            probe.after("(exit 3) &").running(format!("{prefix} >/dev/null\necho \"status $?\""))
        }
        "type" | "hash" => probe.running(format!("{prefix}\noutcome")).trying(&["ls"]),
        "exec" => probe.running(format!(
            "( {} true )\noutcome",
            cx.text(Span {
                start: words.start,
                end: site.flags("a").operands.first().map_or(words.end, |it| it.span.start)
            })
        )),
        _ => probe
            .trying(&["name"])
            .or_running(format!("{}\necho \"status $?\"", frame::spelt(site))),
    };
    let functions = site
        .arguments()
        .iter()
        .filter_map(|it| site.definitions(it.plain()?).next()?.function_name());
    for function in functions.filter(|it| is_name(it)) {
        probe.after(format!("{function}() {{ :; }}"));
        if site.name() == "export" {
            probe.then(format!("bash -c {function} 2>/dev/null\noutcome"));
        }
    }
    // In a shell with fractions, `-F` declares one. In the others it asks for a function.
    if site.flags("").has('F') && !diff.reference.has(Feature::Fractions) {
        probe.or_running(format!("{} {} no_such_function\noutcome", site.name(), cx.text(span)));
    }
    true
}

/// Whether a failure leads on to another try, as in `a 2>/dev/null || b`, or is a mere question.
fn has_alternative(cx: CheckContext) -> bool {
    let site = cx.site;
    let is_second_try = |it: Site| {
        let is_shrug = matches!(it.name(), "true" | ":") && !is_only_answer(site);
        it != site && (it.name() == site.name() || it.name() == "whence" || is_shrug)
    };
    site.name() == "set"
        || facts::chain_with_fallback(site).is_some_and(|chain| chain.children().any(is_second_try))
}

/// Whether the script goes by what this lookup of a name prints, and has no other way to ask.
/// Hiding its failure then only turns an error into a wrong answer.
pub fn is_only_answer(site: Site) -> bool {
    let is_lookup = |it: Site| match it.name() {
        "type" | "whence" | "compgen" => true,
        "declare" | "typeset" => it.flags("").has_any("fFp"),
        _ => false,
    };
    let option = |it: Site<'_>| it.arguments().first().and_then(Word::plain).map(str::to_owned);
    let is_other_way =
        |it: Site| is_lookup(it) && (it.name() != site.name() || option(it) != option(site));
    let earlier = site.before().take(3).flat_map(Site::subtree);
    is_lookup(site)
        && facts::is_output_read(site)
        && !earlier.chain(site.later_in_scope().take(20)).any(is_other_way)
}

/// zsh does not glob what variables hold, so only a pattern that the script spells can tell.
fn has_later_pattern(cx: CheckContext) -> bool {
    let is_pattern = |word: &Word| facts::has_bare(word, &['*', '?']);
    cx.site.later_in_scope().take(20).any(|it| it.arguments().iter().any(is_pattern))
}

pub fn words_span(site: Site) -> Option<Span> {
    let span = Span { end: site.words().last()?.span.end, ..site.span() };
    (!site.command().redirects.iter().any(|it| span.contains(it.span))).then_some(span)
}

/// `read -p prompt`, which prompts on standard error, and only at a terminal.
fn fix_read_prompt(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "read")?;
    let flags = site.flags("adinNptu");
    let flag = flags.get('p').filter(|_| flags.flags.iter().all(|it| "rsp".contains(it.letter)))?;
    let prompt = flag.value.filter(|it| it.span != flag.word.span)?;
    let others = flag.word.plain()?.strip_suffix('p')?;
    let before = site.words().iter().take_while(|word| word.span != flag.word.span).last()?;
    let removal = match others {
        "-" => replace(Span { start: before.span.end, end: prompt.span.end }, ""),
        _ => replace(flag.word.span.to(prompt.span), others),
    };
    let names = flags.operands.iter().map(Word::plain).collect::<Option<Vec<_>>>()?;
    let names = if names.is_empty() { vec!["REPLY"] } else { names };
    let shown: String = names.iter().map(|name| format!(" \"${{{name}-}}\"")).collect();
    let span = words_span(site)?;
    let asks = format!("{{ [ ! -t 0 ] || printf '%s' {} >&2; ", fault.text(prompt.span));
    let plan = Plan::new(span, format!("{CODE} <input\noutcome\nshow{shown}"))
        .when(r"printf ' one  t\\wo three \n' >input")
        .when(": >input");
    // The sandbox has no terminal to show that a prompt stays one word.
    let is_one_word =
        prompt.flat_parts().all(|(part, is_quoted)| is_quoted || part.text().is_some());
    let acts =
        |part: &Part| part.commands().is_some() || matches!(part.kind, PartKind::Arithmetic { .. });
    let plan =
        plan.unless(prompt.any_part(acts), "the prompt would only be expanded at a terminal");
    is_one_word
        .then(|| plan.offer_edits([insert(span.start, asks), removal, insert(span.end, "; }")]))
}

/// `[ "$(type -t name)" = function ]`
fn fix_function_test(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "type")?;
    let [option, name] = site.arguments() else { return None };
    let test = site.parent().filter(|it| it.command().redirects.is_empty())?;
    let Condition::Primary(Primary::Binary { left, operator, right, .. }) =
        test.command().condition()?
    else {
        return None;
    };
    let not = if operator.plain()? == "!=" { "! " } else { "" };
    let is_that_test = option.plain() == Some("-t")
        && left.sole_part().is_some()
        && right.constant()? == "function";
    let plan =
        Plan::new(test.span(), format!("{CODE}\noutcome")).when("").when("shdrift_asked() { :; }");
    let frame_name = fault.text(name.span);
    let plan = match name.constant() {
        Some(name) => plan.when(format!("{name}() {{ :; }}")),
        None => plan.trying(["shdrift_asked", "ls", "cd"].map(String::from)),
    };
    let may_be_option = |it: &Value| it.with_unknowns_as("-").starts_with('-');
    let plan = plan.unless(
        site.values(name).iter().any(may_be_option) && !site.diverts_errors(),
        "the name may begin with a dash, of which only `type` complains",
    );
    is_that_test.then(|| plan.offer(format!("{not}typeset -f -- {frame_name} >/dev/null 2>&1")))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["read -a x", "set -o pipefail"];
    expect(Rule::BuiltinOption, "bash under sh", hits, &["read -r x", "set -o errexit"]);
    let hits = &["x=$(type -t a 2>/dev/null || true)", "x=$(declare -F a 2>/dev/null) || :"];
    let misses = &[
        "type -t a >/dev/null 2>&1 || true",
        "x=$(type -t a 2>/dev/null || type -w a)",
        r#"x=$(type -t a 2>/dev/null || true); [ "$x" ] || x=$(whence -w a)"#,
    ];
    expect(Rule::BuiltinOption, "bash under zsh", hits, misses);
}
