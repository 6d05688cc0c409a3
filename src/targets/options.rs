//! The options of builtins and of the shells themselves.

use super::shell::{ASH, BASH, DASH, ZSH, bash};
use super::{Builtin, KEEP_TO_BASH, KEEP_TO_ZSH, Program, Shells};

const ASK_FIRST: &str = "leave it out, or ask first: `(set -o name) 2>/dev/null && set -o name`";

const DECLARE: &[&str] = &["declare", "typeset", "local"];

/// The commands, the letters, the shells in which those work as meant, and the advice.
const OPTIONS: &[(&[&str], &str, Shells, &str)] = &[
    (&["read"], "p", BASH.and(DASH).and(ASH), "print the prompt with `printf` first"),
    (&["read"], "a", BASH, "read the line, then split it in a loop"),
    (&["read"], "n", BASH.and(ASH), "read the line and cut it, or use `dd`"),
    (&["read"], "N", bash(4, 1), "read the line and cut it, or use `dd`"),
    (&["read"], "e", BASH, "leave it out"),
    (&["read"], "i", bash(4, 0), "leave it out"),
    (&["read"], "A", ZSH, "read the line, then split it in a loop"),
    (&["read"], "kq", ZSH, "read the line, and look at its first character"),
    (&["read"], "zclEepn", ZSH, KEEP_TO_ZSH),
    (
        &["read"],
        "dstu",
        BASH.and(ZSH).and(ASH),
        "use `stty`, `timeout` or a redirection; sh's `read` has only `-r` and `-p`",
    ),
    (
        &["type"],
        "tP",
        BASH,
        "use `command -v`, or `typeset -f` for a function; under sh, use `command -v`",
    ),
    (&["type"], "wmsS", ZSH, "use `command -v`"),
    (&["type"], "apf", BASH.and(ZSH), "use `command -v`"),
    (DECLARE, "n", bash(4, 3), "pass the name, and use `eval`"),
    (DECLARE, "F", BASH, "use `typeset -f name >/dev/null`; under sh, use `command -v`"),
    (DECLARE, "I", bash(5, 1), "leave it out"),
    (DECLARE, "c", bash(4, 0), "leave it out"),
    (
        DECLARE,
        "A",
        bash(4, 0).and(ZSH),
        "look the keys up with a `case`, or keep a variable for each",
    ),
    (DECLARE, "lu", bash(4, 0).and(ZSH), "change the case with `tr`"),
    (DECLARE, "g", bash(4, 2).and(ZSH), "use a plain assignment, which is global"),
    (DECLARE, "FE", ZSH, "compute fractions with `awk`"),
    (DECLARE, "LRZ", ZSH, "pad with `printf`"),
    (DECLARE, "UThHm", ZSH, KEEP_TO_ZSH),
    (&["local"], "airx", BASH.and(ZSH), "use `local` with no option"),
    (&["export"], "f", BASH, "source the function's file in the child"),
    (&["export"], "n", BASH.and(ASH), "unset the variable, and assign it again"),
    (&["export"], "UT", ZSH, KEEP_TO_ZSH),
    (&["readonly"], "f", BASH, "leave the line out"),
    (&["unset"], "m", ZSH, "name each variable"),
    (&["unset"], "n", bash(4, 3), "avoid name references"),
    (&["unalias"], "ms", ZSH, KEEP_TO_ZSH),
    (&["alias"], "gsLm", ZSH, "use a function"),
    (&["alias"], "p", BASH, "leave it out"),
    (&["wait"], "n", bash(4, 3).and(ASH), "wait for each process id in turn"),
    (&["wait"], "f", bash(5, 0), "wait for each process id in turn"),
    (&["wait"], "p", bash(5, 1), "wait for each process id in turn"),
    (&["mapfile", "readarray"], "d", bash(4, 4), "fill the array in a loop over `read -d`"),
    (&["complete"], "DE", bash(4, 1), "ask first: `complete -D 2>/dev/null`"),
    (&["readonly"], "A", bash(4, 0).and(ZSH), "look the keys up with a `case`"),
    (&["disown"], "har", BASH, "use `disown` with no option, or `nohup`; under sh, use `nohup`"),
    (&["hash"], "tpl", BASH, "use `command -v`"),
    (&["hash"], "dfmL", ZSH, "keep the folder in a variable"),
    (&["hash"], "d", BASH, "use `hash -r`"),
    (&["cd", "pushd", "popd"], "qs", ZSH, "redirect the output instead"),
    (&["pushd", "popd"], "n", BASH, KEEP_TO_BASH),
    (&["printf"], "v", BASH.and(ZSH), "use `name=$(printf …)`"),
    (&["trap"], "P", bash(5, 3), "use `trap` with no option"),
    (&["trap"], "pl", BASH, "use `trap` or `kill -l` with no option"),
    (
        &["shift"],
        "p",
        ZSH,
        "use `set -- \"${@:1:$(($# - 1))}\"`; under sh, copy all but the last in a loop",
    ),
    (&["exec"], "a", BASH.and(ZSH).and(ASH), "use `env`, or a link with that name"),
    (&["exec"], "cl", BASH.and(ZSH), "use `env`, or a link with that name"),
    (&["enable"], "n", BASH, "call the program by its path, or through `env`"),
    (&["history"], "acrswp", BASH, KEEP_TO_BASH),
    (&["jobs"], "rs", BASH.and(ZSH), "collect each `$!` in a variable"),
    (
        &["ulimit"],
        "u",
        BASH.and(ZSH).and(ASH),
        "try dash's name too: `ulimit -u … 2>/dev/null || ulimit -p …`",
    ),
    (
        &["set"],
        "AGNJKLwy",
        ZSH,
        "use `name=(…)`, or `set -o` with a name that both shells have; under sh, use `set --`, or `set -o` with a name that both shells have",
    ),
    (&["set"], "BHPTp", BASH.and(ZSH), "leave it out"),
];

/// The meanings of a builtin's option that some shell lacks. One letter can have two.
pub fn uneven_option(command: &str, letter: char) -> impl Iterator<Item = Builtin> + Clone {
    let rows = OPTIONS.iter().filter(move |row| row.0.contains(&command) && row.1.contains(letter));
    rows.map(|&(_, _, shells, advice)| Builtin { shells, advice })
}

/// A name that `set -o` takes. One that is not listed is among those of `setopt`, or a mistake.
pub fn set_option(name: &str) -> Option<Builtin> {
    let (shells, advice) = match name {
        "allexport" | "errexit" | "ignoreeof" | "monitor" | "noclobber" | "noexec" | "noglob"
        | "notify" | "nounset" | "verbose" | "vi" | "xtrace" => (Shells::ALL, ""),
        "emacs" | "nolog" | "privileged" => (Shells::ALL.but(ASH), ASK_FIRST),
        "pipefail" => (BASH.and(ZSH).and(ASH), ASK_FIRST),
        "braceexpand" | "hashall" | "histexpand" | "onecmd" | "physical" => {
            (BASH.and(ZSH), ASK_FIRST)
        }
        "errtrace" => (BASH.and(ASH), KEEP_TO_BASH),
        "functrace" | "history" | "keyword" | "posix" | "interactive-comments" => {
            (BASH, KEEP_TO_BASH)
        }
        _ => return None,
    };
    Some(Builtin { shells, advice })
}

/// The versions of bash in which `shopt` takes a name, if some lack it.
pub fn shopt_option(name: &str) -> Option<Shells> {
    SHOPT_OPTIONS.iter().find(|row| row.1.split(' ').any(|it| it == name)).map(|row| row.0)
}

pub(super) const SHOPT_OPTIONS: &[(Shells, &str)] = &[
    (bash(4, 0), "autocd checkjobs dirspell globstar"),
    (bash(4, 2), "lastpipe direxpand"),
    (bash(4, 3), "globasciiranges complete_fullquote"),
    (bash(4, 4), "inherit_errexit"),
    (bash(5, 0), "assoc_expand_once localvar_inherit localvar_unset progcomp_alias"),
    (bash(5, 2), "globskipdots noexpand_translation patsub_replacement varredir_close"),
    (bash(5, 3), "array_expand_once bash_source_fullpath"),
];

impl Program {
    /// The command that sets an option, which is named as zsh would: `unset` is off under `set -u`.
    pub fn option_command(self, name: &str, is_on: bool) -> Option<String> {
        let sign = |is_on| if is_on { '-' } else { '+' };
        Some(match (self, name) {
            (_, "unset") => (!is_on).then(|| "set -u".to_owned())?,
            (Program::Zsh, _) => {
                format!("{} {name} 2>/dev/null", if is_on { "setopt" } else { "unsetopt" })
            }
            (_, "f") => format!("set {}f", sign(is_on)),
            (_, "glob" | "clobber") => format!("set {}o no{name}", sign(!is_on)),
            (
                Program::Bash | Program::AppleSh,
                "pipefail" | "posix" | "allexport" | "errtrace" | "braceexpand",
            ) => {
                format!("set {}o {name}", sign(is_on))
            }
            (Program::Bash | Program::AppleSh, _) => {
                let names = ["expand_aliases", "xpg_echo", "inherit_errexit", "patsub_replacement"];
                let spelt =
                    names.into_iter().find(|it| it.replace('_', "") == name).unwrap_or(name);
                format!("shopt {} {spelt} 2>/dev/null", if is_on { "-s" } else { "-u" })
            }
            (Program::Ash, "pipefail") => format!("set {}o {name}", sign(is_on)),
            (Program::Dash | Program::Ash, _) => return None,
        })
    }
}
