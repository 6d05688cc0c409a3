//! Options and operands of builtins that only some shells accept.

use super::frame;
use super::look::Look;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::Site;
use crate::syntax::{Flag, Word, is_name};
use crate::targets::{KEEP_TO_BASH, KEEP_TO_ZSH};
use crate::targets::{Shell, Shells};

const DECLARE: &[&str] = &["declare", "typeset", "local"];

/// The commands, the letters, the shells in which those work as meant, and the advice. Where two
/// rows have one letter, the row of the shell that the file is written for counts.
const OPTIONS: &[(&[&str], &str, Shells, &str)] = &[
    (&["read"], "p", Shells::BASH_SH, "print the prompt with `printf` first"),
    (&["read"], "a", Shells::BASH, "read the line, then split it in a loop"),
    (&["read"], "nN", Shells::BASH, "read the line and cut it, or use `dd`"),
    (&["read"], "ei", Shells::BASH, "leave it out"),
    (&["read"], "A", Shells::ZSH, "read the line, then split it in a loop"),
    (&["read"], "kq", Shells::ZSH, "read the line, and look at its first character"),
    (&["read"], "zclEepn", Shells::ZSH, KEEP_TO_ZSH),
    (
        &["read"],
        "dstu",
        Shells::BASH_ZSH,
        "use `stty`, `timeout` or a redirection; sh's `read` has only `-r` and `-p`",
    ),
    (&["type"], "tP", Shells::BASH, "use `command -v`, or `typeset -f` for a function"),
    (&["type"], "wmsS", Shells::ZSH, "use `command -v`"),
    (&["type"], "apf", Shells::BASH_ZSH, "use `command -v`"),
    (DECLARE, "n", Shells::BASH, "pass the name, and use `eval`"),
    (DECLARE, "F", Shells::BASH, "use `typeset -f name >/dev/null`"),
    (DECLARE, "Ic", Shells::BASH, "leave it out"),
    (DECLARE, "FE", Shells::ZSH, "compute fractions with `awk`"),
    (DECLARE, "LRZ", Shells::ZSH, "pad with `printf`"),
    (DECLARE, "UThHm", Shells::ZSH, KEEP_TO_ZSH),
    (&["local"], "aAilrux", Shells::BASH_ZSH, "use `local` with no option"),
    (&["export"], "f", Shells::BASH, "source the function's file in the child"),
    (&["export"], "n", Shells::BASH, "unset the variable, and assign it again"),
    (&["export"], "UT", Shells::ZSH, KEEP_TO_ZSH),
    (&["readonly"], "f", Shells::BASH, "leave the line out"),
    (&["unset"], "m", Shells::ZSH, "name each variable"),
    (&["unset"], "n", Shells::BASH, "avoid name references"),
    (&["unalias"], "ms", Shells::ZSH, KEEP_TO_ZSH),
    (&["alias"], "gsLm", Shells::ZSH, "use a function"),
    (&["alias"], "p", Shells::BASH, "leave it out"),
    (&["wait"], "nfp", Shells::BASH, "wait for each process id in turn"),
    (&["disown"], "har", Shells::BASH, "use `disown` with no option, or `nohup`"),
    (&["hash"], "tpl", Shells::BASH, "use `command -v`"),
    (&["hash"], "dfmL", Shells::ZSH, "keep the folder in a variable"),
    (&["hash"], "d", Shells::BASH, "use `hash -r`"),
    (&["cd", "pushd", "popd"], "qs", Shells::ZSH, "redirect the output instead"),
    (&["pushd", "popd"], "n", Shells::BASH, KEEP_TO_BASH),
    (&["printf"], "v", Shells::BASH_ZSH, "use `name=$(printf …)`"),
    (&["trap"], "pl", Shells::BASH, "use `trap` or `kill -l` with no option"),
    (&["shift"], "p", Shells::ZSH, "use `set -- \"${@:1:$#-1}\"`"),
    (&["exec"], "acl", Shells::BASH_ZSH, "use `env`, or a link with that name"),
    (&["enable"], "n", Shells::BASH, "call the program by its path, or through `env`"),
    (&["history"], "acrswp", Shells::BASH, KEEP_TO_BASH),
    (&["jobs"], "rs", Shells::BASH_ZSH, "collect each `$!` in a variable"),
    (&["ulimit"], "u", Shells::BASH_ZSH, "dash calls it `-p`"),
    (
        &["set"],
        "AGNJKLwy",
        Shells::ZSH,
        "use `name=(…)`, or `set -o` with a name that both shells have",
    ),
    (&["set"], "BHPTp", Shells::BASH_ZSH, "leave it out"),
];

const POSIX_SET_OPTIONS: &[&str] = &[
    "allexport",
    "emacs",
    "errexit",
    "ignoreeof",
    "monitor",
    "noclobber",
    "noexec",
    "noglob",
    "nolog",
    "notify",
    "nounset",
    "verbose",
    "vi",
    "xtrace",
];
const SHARED_SET_OPTIONS: &[&str] = &[
    "pipefail",
    "braceexpand",
    "hashall",
    "histexpand",
    "onecmd",
    "physical",
    "privileged",
    "interactive-comments",
];
const BASH_SET_OPTIONS: &[&str] = &["errtrace", "functrace", "history", "keyword", "posix"];

pub fn is_bash_set_option(name: &str) -> bool {
    [POSIX_SET_OPTIONS, SHARED_SET_OPTIONS, BASH_SET_OPTIONS]
        .iter()
        .any(|names| names.contains(&name))
}

pub fn check(look: Look) {
    let (site, name) = (look.site, look.site.name());
    let with_value = match name {
        "read" if native_shell(look) == Some(Shell::Zsh) => "du",
        "read" => "adinNptu",
        "set" => "oA",
        "printf" | "exec" => "va",
        "echo" | "[" | "test" => return,
        _ => "",
    };
    let flags = site.flags(with_value);
    let is_reported = flags.flags.iter().any(|flag| {
        if name == "set" && flag.letter == 'o' {
            set_option(look, flag)
        } else {
            option(look, flag)
        }
    });
    if !is_reported {
        operands(look, flags.operands);
    }
    if name == "set"
        && look.is_crossed()
        && flags.has('f')
        && has_later_pattern(look)
        && let Some(clash) = look.peculiar_to_zsh_unless("shglob", true)
    {
        let span = flags.get('f').map_or(site.span(), |flag| flag.word.span);
        let message = clash.contrast(span, "only skips the start-up files", "turns globbing off");
        clash
            .report(Rule::BuiltinOption, span, message, "use `set -o noglob`")
            .after("touch file")
            .running(format!("{}\nshow *", look.text(site.span())));
    }
}

/// The shell whose options the command is spelt with. `read -p "Name: "` and `read -n 1` are
/// bash's, whatever the file claims, since zsh would want a variable's name there.
fn native_shell(look: Look) -> Option<Shell> {
    let flags = look.site.flags("du");
    let is_no_name = |word: &Word| {
        word.constant().is_some_and(|text| {
            !is_name(text.split('?').next().unwrap_or_default()) && !text.starts_with('?')
        })
    };
    let is_bash_read = look.site.name() == "read"
        && flags.has_any("pn")
        && flags.operands.first().is_some_and(is_no_name);
    if is_bash_read { Some(Shell::Bash) } else { look.written_for().or(look.running.first()) }
}

fn option(look: Look, flag: &Flag) -> bool {
    let name = look.site.name();
    // To other builtins, a word that begins with `+` is an operand.
    if flag.is_plus && name != "set" && !crate::syntax::is_declaration(name) {
        return false;
    }
    let mut rows = OPTIONS.iter().filter(|(commands, letters, ..)| {
        commands.contains(&name) && letters.contains(flag.letter)
    });
    let is_native = |shells: Shells| native_shell(look).is_some_and(|it| shells.contains(it));
    let Some(&(_, _, having, advice)) =
        rows.clone().find(|row| is_native(row.2)).or_else(|| rows.next())
    else {
        return false;
    };
    // The letters of a placeholder in embedded text are not the user's.
    if look.site.unit.is_placeholder(Span { start: flag.word.span.end - 1, ..flag.word.span }) {
        return false;
    }
    let message = format!(
        "`{name}` has no `-{}` of this meaning, so it fails or does something else",
        flag.letter
    );
    report(look, having, flag.word.span, &message, advice)
}

fn set_option(look: Look, flag: &Flag) -> bool {
    let Some((word, name)) = flag.value.and_then(|word| Some((word, word.plain()?))) else {
        return false;
    };
    let (having, advice) = match name {
        _ if POSIX_SET_OPTIONS.contains(&name) || name.starts_with(['-', '+']) => return false,
        _ if SHARED_SET_OPTIONS.contains(&name) => (
            Shells::BASH_ZSH,
            "leave it out, or ask first: `(set -o name) 2>/dev/null && set -o name`",
        ),
        _ if BASH_SET_OPTIONS.contains(&name) => (Shells::BASH, KEEP_TO_BASH),
        _ => (Shells::ZSH, "guard it, and give bash its own `shopt` or `set -o`"),
    };
    // `(set -o pipefail) 2>/dev/null && set -o pipefail` has asked first.
    let asks = |it: Site| {
        it.name() == "set" && it.text(it.span()).contains(name) && super::facts::is_tolerated(it)
    };
    let has_asked = look
        .site
        .lineage_in_scope()
        .filter_map(Site::parent)
        .take(2)
        .any(|it| it.children().next().is_some_and(|first| first.subtree().take(4).any(asks)));
    !has_asked && report(look, having, word.span, &format!("`set -o {name}` is an error"), advice)
}

fn operands(look: Look, operands: &[Word]) {
    let site = look.site;
    let first = operands.first();
    let text = first.map(|word| word.leading_text().0).unwrap_or_default();
    let span = first.map_or(site.span(), |word| word.span);
    let (having, span, what, advice) = match site.name() {
        "read" if text.contains('?') => (
            Shells::ZSH,
            span,
            "a prompt after `?` is an error",
            "print the prompt with `printf` first",
        ),
        "read" if first.is_none() && !site.flags("adinNptu").has('a') => {
            (Shells::BASH_ZSH, span, "`read` with no name is an error", "name a variable")
        }
        "cd" if operands.len() == 2 && operands.iter().all(|it| it.constant().is_some()) => (
            Shells::ZSH,
            span,
            "`cd` with two arguments does not edit the path",
            "use `cd \"${PWD/old/new}\"`",
        ),
        "shift" if is_name(&text) && first.is_some_and(|it| it.plain().is_some()) => {
            (Shells::ZSH, span, "`shift` with a name is an error", "use `name=(\"${name[@]:1}\")`")
        }
        "typeset" | "declare" | "local" | "integer" if text.parse::<u8>().is_ok() => (
            Shells::ZSH,
            span,
            "a base or width in a declaration is an error",
            "format the number with `printf`",
        ),
        "local" if text == "-" => (
            Shells::BASH_SH,
            span,
            "`local -` does not save the options",
            "run the body in a subshell",
        ),
        "kill" => {
            match site.arguments().iter().take(2).find(|it| {
                it.plain().is_some_and(|it| it.trim_start_matches('-').starts_with("SIG"))
            }) {
                Some(signal) => (
                    Shells::BASH_ZSH,
                    signal.span,
                    "a signal's name with `SIG` is an error",
                    "leave out the `SIG`",
                ),
                None => return,
            }
        }
        _ => return,
    };
    report(look, having, span, what, advice);
}

fn report(look: Look, having: Shells, span: Span, what: &str, advice: &str) -> bool {
    let site = look.site;
    // An error in a special builtin such as `set` ends zsh and sh, silenced or not.
    let is_fatal = site.name() == "set" && !site.lineage_in_scope().any(Site::starts_subshell);
    let Some(clash) =
        look.only_in(having).filter(|_| is_fatal || !look.is_tolerated() || !has_alternative(look))
    else {
        return false;
    };
    let mut probe =
        clash.report(Rule::BuiltinOption, span, format!("{what} under {}", clash.wrong), advice);
    let words = site
        .words()
        .first()
        .zip(site.words().last())
        .map_or(site.span(), |(first, last)| first.span.to(last.span));
    let prefix = look.text(Span { start: site.span().start, end: words.end });
    match site.name() {
        "read" => {
            let shown = frame::assigned(site);
            let shown = if clash.involves(Shell::Sh) { shown.replace("[@]", "") } else { shown };
            probe.running(format!("{prefix} <<END\nyes please\nEND\noutcome{shown}")).trying(&["1"])
        }
        "kill" => probe.running(format!(
            "kill {} 2147483646 2>&1 | grep -ci 'no such process'",
            look.text(Span { start: site.arguments()[0].span.start, end: span.end })
        )),
        "wait" | "disown" | "jobs" => {
            probe.after("(exit 3) &").running(format!("{prefix} >/dev/null\necho \"status $?\""))
        }
        "type" | "hash" => probe.running(format!("{prefix}\noutcome")).trying(&["ls"]),
        "exec" => probe.running(format!(
            "( {} true )\noutcome",
            look.text(Span {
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
    if site.flags("").has('F') && clash.reference == Shell::Bash {
        probe.or_running(format!("{} {} no_such_function\noutcome", site.name(), look.text(span)));
    }
    true
}

/// Whether a failure leads on to another try, as in `a 2>/dev/null || b`, or is a mere question.
fn has_alternative(look: Look) -> bool {
    let site = look.site;
    let is_second_try = |it: Site| {
        it != site && (it.name() == site.name() || matches!(it.name(), "true" | ":" | "whence"))
    };
    site.name() == "set"
        || super::facts::chain_with_fallback(site)
            .is_some_and(|chain| chain.children().any(is_second_try))
}

/// zsh does not glob what variables hold, so only a pattern that the script spells can tell.
fn has_later_pattern(look: Look) -> bool {
    let is_pattern = |word: &Word| {
        word.parts.iter().any(|part| part.bare().is_some_and(|it| it.contains(['*', '?'])))
    };
    look.site.later_in_scope().take(20).any(|it| it.arguments().iter().any(is_pattern))
}
