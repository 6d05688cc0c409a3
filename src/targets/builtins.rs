//! Builtins that only some shells have.

use super::Shells;
use super::shell::{ASH, BASH, DASH, ZSH, bash};

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    pub shells: Shells,
    pub advice: &'static str,
}

pub const KEEP_TO_ZSH: &str = "guard it with `[ -n \"${ZSH_VERSION-}\" ]`, or keep the file to zsh";
pub const KEEP_TO_BASH: &str =
    "guard it with `[ -n \"${BASH_VERSION-}\" ]`, or keep the file to bash";

/// A builtin, or a function that ships with zsh, that some shell lacks. Names that are also
/// common programs (`which`, `log`, `r`, `stat`, `time`) are left out.
pub fn uneven_builtin(name: &str) -> Option<Builtin> {
    let (shells, advice) = match name {
        "print" => (ZSH, "use `printf '%s\\n'`"),
        "setopt" | "unsetopt" => (
            ZSH,
            "guard it, and give bash its own `shopt` or `set -o`; under sh, guard it with `[ -n \"${ZSH_VERSION-}\" ]`",
        ),
        "whence" | "where" => (ZSH, "use `command -v` or `type`"),
        "unfunction" => (ZSH, "use `unset -f`"),
        "functions" => (ZSH, "use `typeset -f`; under sh, ask for one function with `command -v`"),
        "rehash" => (ZSH, "use `hash -r`"),
        "integer" => (ZSH, "use `typeset -i`; under sh, use `name=$((…))`"),
        "float" => (ZSH, "compute fractions with `awk`"),
        "private" => (ZSH, "use `local`"),
        "bye" => (ZSH, "use `exit`"),
        "limit" | "unlimit" => (ZSH, "use `ulimit`"),
        "zparseopts" => (ZSH, "use `getopts`, or a `case` in a loop"),
        "vared" => (ZSH, "use `read`"),
        "echotc" | "echoti" => (ZSH, "use `tput`"),
        "noglob" => (ZSH, "quote the arguments"),
        "nocorrect" | "-" => (ZSH, "leave the word out"),
        "repeat" => (ZSH, "use a `for` or `while` loop"),
        "emulate" | "autoload" | "zmodload" | "zstyle" | "zle" | "bindkey" | "compdef"
        | "compadd" | "compctl" | "compset" | "compcall" | "compinit" | "bashcompinit"
        | "promptinit" | "zcompile" | "zformat" | "zregexparse" | "unhash" | "disable"
        | "sched" | "ttyctl" | "getln" | "pushln" | "add-zsh-hook" | "is-at-least" | "vcs_info"
        | "zmv" | "zargs" | "zstat" | "strftime" | "zselect" | "zsystem" | "sysread"
        | "syswrite" | "sysopen" | "zpty" | "zprof" | "zsocket" | "ztcp" | "pcre_compile"
        | "pcre_match" | "regexp-replace" => (ZSH, KEEP_TO_ZSH),
        "mapfile" | "readarray" => (
            bash(4, 0),
            "fill the array in a `while IFS= read -r` loop; under sh, handle each line in a `while IFS= read -r` loop",
        ),
        "shopt" => (
            BASH,
            "guard it, and give zsh its own `setopt`; under sh, guard it with `[ -n \"${BASH_VERSION-}\" ]`",
        ),
        "complete" | "compgen" | "bind" | "caller" => (BASH, KEEP_TO_BASH),
        "compopt" => (bash(4, 0), "ask first: `type compopt >/dev/null 2>&1`"),
        "help" => (BASH.and(ASH), KEEP_TO_BASH),
        "source" => (BASH.and(ZSH).and(ASH), "use `.`"),
        "declare" | "typeset" => (BASH.and(ZSH), "use a plain assignment, or `local`"),
        "let" => (BASH.and(ZSH).and(ASH), "use `name=$((…))`"),
        "pushd" | "popd" | "dirs" => (BASH.and(ZSH), "use `cd` in a subshell"),
        "builtin" => (BASH.and(ZSH), "leave the word out, unless a function has that name"),
        "disown" => (BASH.and(ZSH), "start the job with `nohup`"),
        "history" => (BASH.and(ZSH).and(ASH), KEEP_TO_BASH),
        "enable" | "fc" | "suspend" | "logout" => (BASH.and(ZSH), KEEP_TO_BASH),
        "chdir" => (ZSH.and(DASH).and(ASH), "use `cd`"),
        _ => return None,
    };
    Some(Builtin { shells, advice })
}

/// A builtin of all three shells.
#[rustfmt::skip]
pub fn is_common_builtin(name: &str) -> bool {
    matches!(
        name,
        "." | ":" | "[" | "alias" | "bg" | "break" | "cd" | "command" | "continue" | "echo" | "eval"
        | "exec" | "exit" | "export" | "false" | "fg" | "getopts" | "hash" | "jobs" | "kill"
        | "local" | "printf" | "pwd" | "read" | "readonly" | "return" | "set" | "shift" | "test"
        | "times" | "trap" | "true" | "type" | "ulimit" | "umask" | "unalias" | "unset" | "wait"
    )
}

pub fn is_builtin(name: &str) -> bool {
    is_common_builtin(name) || uneven_builtin(name).is_some()
}

/// For a function that ships with a shell, the command that makes it known.
#[rustfmt::skip]
pub fn loader(name: &str) -> Option<String> {
    match name {
        "compdef" => Some(ZSH.only("autoload -Uz compinit; compinit -D -u")),
        "compinit" | "bashcompinit" | "promptinit" | "add-zsh-hook" | "is-at-least" | "vcs_info"
        | "zmv" | "zargs" | "regexp-replace" => Some(ZSH.only(&format!("autoload -Uz {name}"))),
        _ => None,
    }
}
