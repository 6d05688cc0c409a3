//! Builtins that only some shells have.

use crate::targets::Shells;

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
        "print" => (Shells::ZSH, "use `printf '%s\\n'`"),
        "setopt" | "unsetopt" => {
            (Shells::ZSH, "guard it, and give bash its own `shopt` or `set -o`")
        }
        "whence" | "where" => (Shells::ZSH, "use `command -v` or `type`"),
        "unfunction" => (Shells::ZSH, "use `unset -f`"),
        "functions" => (Shells::ZSH, "use `typeset -f`"),
        "rehash" => (Shells::ZSH, "use `hash -r`"),
        "integer" => (Shells::ZSH, "use `typeset -i`"),
        "float" => (Shells::ZSH, "compute fractions with `awk`"),
        "private" => (Shells::ZSH, "use `local`"),
        "bye" => (Shells::ZSH, "use `exit`"),
        "limit" | "unlimit" => (Shells::ZSH, "use `ulimit`"),
        "zparseopts" => (Shells::ZSH, "use `getopts`, or a `case` in a loop"),
        "vared" => (Shells::ZSH, "use `read`"),
        "echotc" | "echoti" => (Shells::ZSH, "use `tput`"),
        "noglob" => (Shells::ZSH, "quote the arguments"),
        "nocorrect" | "-" => (Shells::ZSH, "leave the word out"),
        "repeat" => (Shells::ZSH, "use a `for` or `while` loop"),
        "emulate" | "autoload" | "zmodload" | "zstyle" | "zle" | "bindkey" | "compdef"
        | "compadd" | "compctl" | "compset" | "compcall" | "compinit" | "bashcompinit"
        | "promptinit" | "zcompile" | "zformat" | "zregexparse" | "unhash" | "disable"
        | "sched" | "ttyctl" | "getln" | "pushln" | "add-zsh-hook" | "is-at-least" | "vcs_info"
        | "zmv" | "zargs" | "zstat" | "strftime" | "zselect" | "zsystem" | "sysread"
        | "syswrite" | "sysopen" | "zpty" | "zprof" | "zsocket" | "ztcp" | "pcre_compile"
        | "pcre_match" | "regexp-replace" => (Shells::ZSH, KEEP_TO_ZSH),
        "mapfile" | "readarray" => (Shells::BASH, "fill the array in a `while IFS= read -r` loop"),
        "shopt" => (Shells::BASH, "guard it, and give zsh its own `setopt`"),
        "complete" | "compgen" | "compopt" | "bind" | "caller" | "help" => {
            (Shells::BASH, KEEP_TO_BASH)
        }
        "source" => (Shells::BASH_ZSH, "use `.`"),
        "declare" | "typeset" => (Shells::BASH_ZSH, "use a plain assignment, or `local`"),
        "let" => (Shells::BASH_ZSH, "use `name=$((…))`"),
        "pushd" | "popd" | "dirs" => (Shells::BASH_ZSH, "use `cd` in a subshell"),
        "builtin" => (Shells::BASH_ZSH, "use `command`"),
        "disown" => (Shells::BASH_ZSH, "start the job with `nohup`"),
        "enable" | "fc" | "history" | "suspend" | "logout" => (Shells::BASH_ZSH, KEEP_TO_BASH),
        "chdir" => (Shells::ZSH_SH, "use `cd`"),
        _ => return None,
    };
    Some(Builtin { shells, advice })
}

/// A builtin of all three shells.
pub fn is_common_builtin(name: &str) -> bool {
    matches!(
        name,
        "." | ":"
            | "["
            | "alias"
            | "bg"
            | "break"
            | "cd"
            | "command"
            | "continue"
            | "echo"
            | "eval"
            | "exec"
            | "exit"
            | "export"
            | "false"
            | "fg"
            | "getopts"
            | "hash"
            | "jobs"
            | "kill"
            | "local"
            | "printf"
            | "pwd"
            | "read"
            | "readonly"
            | "return"
            | "set"
            | "shift"
            | "test"
            | "times"
            | "trap"
            | "true"
            | "type"
            | "ulimit"
            | "umask"
            | "unalias"
            | "unset"
            | "wait"
    )
}

pub fn is_builtin(name: &str) -> bool {
    is_common_builtin(name) || uneven_builtin(name).is_some()
}
